#!/usr/bin/env bash
# Runs a test program's all-kernels cases on Oclgrind. Usage: oclgrind.sh TEST_PROGRAM
set -euo pipefail
if ! command -v oclgrind >/dev/null; then
  echo "skipped: needs oclgrind"
  exit 77
fi
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# The launcher preloads its library. Isoslab loads OpenCL by name, so it is told that name.
# Its interpreter cannot take what its own optimiser and inliner make, so both are off. It takes a
# plain read beside atomic writes for a race, so kernels that mean to do that are told not to.
# shellcheck disable=SC2016
ISOSLAB_TRUST_OPENCL=1 ISOSLAB_REQUIRE_DEVICES=opencl oclgrind --data-races --check-api --log "$log" \
  --build-options '-cl-opt-disable -Dalways_inline=noinline -DISOSLAB_ONLY_ATOMIC_SHARING' \
  sh -c 'ISOSLAB_OPENCL_LIBRARY=${LD_PRELOAD%%:*} exec "$@"' sh \
  "$1" --gtest_filter='*WithEveryFeatureAtOnce/opencl' | tee /dev/stderr | grep -c '\[       OK \]'

# Its exit code stays 0 whatever it finds.
head -n 60 "$log"
test ! -s "$log"
