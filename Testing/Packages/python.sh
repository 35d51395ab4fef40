#!/usr/bin/env bash
# Installs the Python package in each way that users do, and uses it away from the checkout.
# Usage: python.sh PVPYTHON...    The one wheel's script plugin is tested in each of them.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset PYTHONPATH LD_LIBRARY_PATH
export PYTHONDONTWRITEBYTECODE=1
# With these, every build sees the same paths and compiler, and ccache serves it.
export TMPDIR=$work CCACHE_BASEDIR=$work SKBUILD_BUILD_DIR=build CC=${CC:-cc}

say() { printf '\n-- %s\n' "$1"; }

# check ENVIRONMENT: the library and the command, with all that they load.
check() { "$1/bin/python" "$root/Testing/Packages/check_installation.py"; }
run_tests() { "$1/bin/python" -m pytest -q -rs -p no:cacheprovider "$root/Testing/Python"; }

say "building the source archive, and from it the wheel"
/usr/bin/python3 -m venv tools
tools/bin/pip install -q build
CMAKE_ARGS="-DISOSLAB_WERROR=ON -DISOSLAB_CUDA=ON -DISOSLAB_CUDA_ARCH=sm_90" \
  tools/bin/python -m build --outdir dist "$root" >build.log 2>&1 || { cat build.log && false; }
du -h dist/isoslab-*-py3-none-linux_*.whl dist/isoslab-*.tar.gz

export CMAKE_ARGS="-DISOSLAB_WERROR=ON -DISOSLAB_CUDA=OFF"
for source in dist/*.tar.gz "git+file://$root" dist/*.whl; do
  say "pip install $source"
  rm -rf user
  /usr/bin/python3 -m venv --without-pip user
  tools/bin/pip --python user/bin/python install -q --no-cache-dir --no-compile "$source"
  check user
done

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
done
