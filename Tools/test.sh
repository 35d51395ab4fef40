#!/usr/bin/env bash
# Installs what is missing, builds everything and runs all tests. Arguments go to CMake.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ISOSLAB_BUILD_DIR:-$root/build}

"$root/Tools/install-dependencies.sh" test
# Debian lacks these readers and writers, which the tests compare with.
python=$build/test-environment/bin/python
if ! "$python" -c 'import SimpleITK, dask, hdf5plugin, lib3mf, nrrd, tetgen, trimesh, zarr' 2>/dev/null; then
  /usr/bin/python3 -m venv --system-site-packages "$build/test-environment"
  "$python" -m pip install -q 'numpy<2' SimpleITK dask hdf5plugin lib3mf pynrrd tetgen trimesh 'zarr>=3'
fi
cmake -S "$root" -B "$build" -DISOSLAB_VTK=ON -DISOSLAB_TESTS=ON \
  -DISOSLAB_TEST_PYTHON="$python" -DISOSLAB_SOURCE_PYTHON="$python" "$@"
cmake --build "$build" --parallel "$(nproc)"
# Tests of windows and ranks spend much of their time waiting.
ctest --test-dir "$build" --parallel $(($(nproc) + 1)) --output-on-failure --no-tests=error
