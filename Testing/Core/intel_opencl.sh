#!/usr/bin/env bash
# Runs each algorithm's kernels on Intel's OpenCL runtime for CPUs, which it installs from
# conda-forge into the build folder. The runtime must also pass the library's own trials.
# Usage: intel_opencl.sh BUILD_FOLDER [GTEST_FILTER]
set -euo pipefail
build=$(realpath "$1")
filter=${2:-'*WithEveryFeatureAtOnce/opencl'}
runtime=${ISOSLAB_INTEL_OPENCL:-$build/intel-opencl}
if [[ ! -d $runtime/etc/OpenCL/vendors ]]; then
  micromamba create --yes --quiet --prefix "$runtime" --override-channels --channel conda-forge intel-opencl-rt
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The loader sees this driver alone, and no verdict from an earlier run counts.
export OCL_ICD_VENDORS=$runtime/etc/OpenCL/vendors/intel-ocl-cpu.icd
export LD_LIBRARY_PATH=$build/lib:$runtime/lib
export ISOSLAB_CACHE_DIR=$work/cache ISOSLAB_REQUIRE_DEVICES=opencl
unset OCL_ICD_FILENAMES ISOSLAB_TRUST_OPENCL
for part in core cell prepare measure distance path flow depth stage simplify finish draw slice_and_average; do
  "$build/bin/isoslab_${part}_tests" --gtest_filter="$filter" | tee "$work/log"
  grep -q '\[       OK \]' "$work/log"
done
