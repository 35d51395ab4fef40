#!/usr/bin/env bash
# Installs what is missing, builds everything and runs all tests. Arguments go to CMake.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ISOSLAB_BUILD_DIR:-$root/build}

"$root/Tools/install-dependencies.sh" test
cmake -S "$root" -B "$build" -DISOSLAB_VTK=ON -DISOSLAB_TESTS=ON "$@"
cmake --build "$build" --parallel "$(nproc)"
ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error
