#!/usr/bin/env bash
# Installs the Debian 12 packages that are missing. Usage: install-dependencies.sh [build|test|ci]
set -euo pipefail

packages=(
  build-essential cmake ninja-build opencl-c-headers ocl-icd-libopencl1
  # File formats and MPI.
  libtiff-dev libpng-dev zlib1g-dev libbz2-dev libhdf5-openmpi-dev libnetcdf-dev libopenmpi-dev
  libjson-c-dev libblosc-dev libdeflate-dev libzstd-dev liblzf-dev libgdcm-dev libnifti2-dev
  libcharls-dev libopenjp2-7-dev
  # For the Python package's bindings and its PNG files.
  python3-pycparser python3-pil
  # ParaView, and all that its CMake package looks for.
  paraview paraview-dev python3-paraview python3-dev python3-numpy xsltproc
  qtbase5-dev qttools5-dev libqt5svg5-dev libqt5opengl5-dev qtxmlpatterns5-dev-tools
  libutfcpp-dev libdouble-conversion-dev liblz4-dev liblzma-dev libglew-dev libgdal-dev
  libgl2ps-dev libtheora-dev libavcodec-dev libavformat-dev libavutil-dev libswscale-dev
  libjpeg-dev libfreetype-dev libexpat1-dev libxml2-dev libxt-dev libxcursor-dev libgl-dev
  # Rendering without a screen.
  xvfb xauth libgl1-mesa-dri
)
for_tests=(
  libgtest-dev pkgconf pocl-opencl-icd oclgrind openmpi-bin netcdf-bin tetgen
  python3-pytest python3-ipython python3-tifffile python3-h5py python3-netcdf4
  python3-scipy python3-skimage python3-scikit-fmm python3-meshio python3-xarray python3-venv
  python3-pydicom python3-nibabel python3-mrcfile libgdcm-tools
)
for_ci=(clang-format clang-tidy shellcheck git qemu-user ccache dpkg-dev file)
if [[ $(uname -m) != aarch64 ]]; then
  for_ci+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
fi

case ${1:-build} in
build) ;;
test) packages+=("${for_tests[@]}") ;;
ci) packages+=("${for_tests[@]}" "${for_ci[@]}") ;;
*)
  echo "Usage: $0 [build|test|ci]" >&2
  exit 2
  ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing is installed. The build needs the likes of: ${packages[*]}"
  exit 0
fi
missing=()
for package in "${packages[@]}"; do
  if ! dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed'; then
    missing+=("$package")
  fi
done
if [[ ${#missing[@]} -gt 0 ]]; then
  echo "Installing: ${missing[*]}"
  as_root=()
  [[ $EUID -eq 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  # --no-remove: ParaView's packages conflict with VTK's, and it is the user who must choose.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}"
fi
