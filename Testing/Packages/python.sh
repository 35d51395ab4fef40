#!/usr/bin/env bash
# Builds the wheel, installs it, and uses it away from the checkout.
# Usage: python.sh PVPYTHON...    The one wheel's script plugin is tested in each of them.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH
export PYTHONDONTWRITEBYTECODE=1

say() { printf '\n-- %s\n' "$1"; }

# check ENVIRONMENT: the library and the command, with all that they load.
check() { "$1/bin/python" "$root/Testing/Packages/check_installation.py"; }
run_tests() { "$1/bin/python" -m pytest -q -rs -p no:cacheprovider "$root/Testing/Python"; }

# The one build shows that git has all that the archive needs, and the archive all that the wheel does.
say "making the source archive of a clone"
git clone -q "$root" clone
/usr/bin/python3 -m venv tools
tools/bin/pip install -q build
tools/bin/python -m build --sdist --outdir dist clone >build.log 2>&1 || { cat build.log && false; }

say "building the wheel from it"
mkdir source
tar -xf dist/*.tar.gz -C source --strip-components 1
# The compiler then sees the same relative paths as in the checkout, and ccache serves it.
CMAKE_ARGS="-DISOSLAB_WERROR=ON -DISOSLAB_CUDA=ON -DISOSLAB_CUDA_ARCH=sm_90" \
  CCACHE_BASEDIR=$work/source SKBUILD_BUILD_DIR=build CC=${CC:-cc} \
  tools/bin/pip wheel -q --no-deps --wheel-dir dist ./source
rm -rf clone source
du -h dist/isoslab-*-py3-none-linux_*.whl dist/isoslab-*.tar.gz

say "installing the wheel"
/usr/bin/python3 -m venv --without-pip user
tools/bin/pip --python user/bin/python install -q --no-compile dist/*.whl
check user

say "the wheel with the newest NumPy"
tools/bin/pip --python user/bin/python install -q --no-compile pytest scikit-image
run_tests user

say "the wheel in the oldest Python and NumPy"
micromamba create -q -y -p "$work/oldest" --override-channels -c conda-forge python=3.9 pip
oldest/bin/python -m pip install -q --root-user-action ignore dist/*.whl 'numpy==1.23.*' pytest
check oldest
run_tests oldest

for pvpython in "$@"; do
  say "the wheel in $("$pvpython" --version)"
  ISOSLAB_SCRIPT_PLUGIN=$(user/bin/isoslab paraview-plugin) \
    "$pvpython" --dr "$root/Testing/ParaView/script_test.py" Alone
  # Through the wheel's HDF5, if the real scans are there.
  ISOSLAB_SCRIPT_PLUGIN=$(user/bin/isoslab paraview-plugin) \
    "$pvpython" --dr "$root/Testing/ParaView/script_test.py" WireScans || (($? == 77))
done
