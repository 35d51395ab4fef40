#!/usr/bin/env bash
# Makes a conda-forge environment with ParaView 6.0 and its VTK 9.5, unless it is there.
set -euo pipefail
environment=${1:?Usage: $0 FOLDER}
finished=$environment/isoslab-$(cksum <"${BASH_SOURCE[0]}" | cut -d ' ' -f 1)
[[ -e $finished ]] && exit 0
if ! command -v micromamba >/dev/null; then
  echo "$0: this needs micromamba" >&2
  exit 1
fi

# ParaView 6.0.1 does not solve by itself, so this names what it loads and what its CMake package
# looks for. Its programmable filter fails with NumPy 2.4.
micromamba create -q -y -p "$environment" --override-channels -c conda-forge \
  python=3.13 'python_abi=3.13=*_cp313' pip qt6-main=6.10.1 icu=75 double-conversion=3.3 \
  libboost-headers=1.88 libprotobuf=6.31.1 hdf5=1.14.6 libnetcdf=4.9.3 fmt=12.0 jsoncpp=1.9.6 \
  proj=9.7 pugixml=1.15 gl2ps=1.4.2 libharu=2.4 lz4-c=1.10 libtheora=1.1 numpy=2.3 \
  matplotlib-base loguru wslink libglu libzip cli11 eigen nlohmann_json utfcpp tbb-devel \
  libxml2-devel expat zlib liblzma-devel freetype libgl-devel

{
  echo @EXPLICIT
  for build in vtk-base=9.5.2=py313h0134e64_2 vtk-io-ffmpeg=9.5.2=h0227780_0 \
    paraview=6.0.1=py313h2dafebf_5; do
    micromamba search --json --override-channels -c conda-forge "$build" |
      "$environment/bin/python" -c \
        'import json, sys; print(json.load(sys.stdin)["result"]["pkgs"][0]["url"])'
  done
} >"$environment/explicit.txt"
micromamba install -q -y -p "$environment" --file "$environment/explicit.txt"
touch "$finished"
