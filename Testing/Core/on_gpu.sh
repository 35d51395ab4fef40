#!/usr/bin/env bash
# On a host with an NVIDIA GPU: runs test programs with no device allowed to skip, and their
# all-kernels cases under compute-sanitizer. Usage: on_gpu.sh TEST_PROGRAM...
set -euo pipefail
export ISOSLAB_REQUIRE_DEVICES="cuda opencl"
for program in "$@"; do
  "$program" --gtest_brief=1 --gtest_filter='-*/reference'
  for tool in memcheck racecheck initcheck synccheck; do
    filter='*WithEveryFeatureAtOnce/cuda'
    if [[ $tool == memcheck ]]; then
      filter+=':*Random*/cuda:*Widths*/cuda:*EveryType/cuda:*LengthTwo/cuda:*BadInput*/cuda'
    fi
    echo "compute-sanitizer $tool:"
    compute-sanitizer --tool "$tool" --error-exitcode 1 --print-limit 5 \
      "$program" --gtest_brief=1 --gtest_filter="$filter"
  done
done
