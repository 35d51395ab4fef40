#!/usr/bin/env bash
# Makes a conda-forge environment with VTK 9.7 and PyVista, unless it is there.
set -euo pipefail
environment=${1:?Usage: $0 FOLDER}
finished=$environment/isoslab-$(cksum <"${BASH_SOURCE[0]}" | cut -d ' ' -f 1)
[[ -e $finished ]] && exit 0

# VTK's CMake package does not load without vtk-io-ffmpeg.
micromamba create -y -p "$environment" --override-channels -c conda-forge --no-pyc \
  vtk=9.7 vtk-io-ffmpeg pyvista=0.49 >/dev/null
touch "$finished"
