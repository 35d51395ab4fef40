#!/usr/bin/env bash
# Makes the Debian package, installs it on this system, uses it with no settings, and removes it.
# Usage: debian.sh BUILD_FOLDER
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$(realpath "${1:?Usage: $0 BUILD_FOLDER}")
if dpkg-query -W -f '${Status}' isoslab 2>/dev/null | grep -q 'ok installed'; then
  echo "$0: the package isoslab is installed, and this test would remove it" >&2
  exit 1
fi
as_root=()
[[ $EUID -eq 0 ]] || as_root=(sudo)
work=$(mktemp -d)
trap '"${as_root[@]}" dpkg --purge isoslab; rm -rf "$work"' EXIT
cd "$work"
unset PV_PLUGIN_PATH PYTHONPATH LD_LIBRARY_PATH
export PYTHONDONTWRITEBYTECODE=1

cpack --config "$build/CPackConfig.cmake" -B .
dpkg-deb --field isoslab_*.deb Depends | grep 'paraview (>= '
"${as_root[@]}" dpkg --install isoslab_*.deb

/usr/bin/isoslab contour "$root/Data/ball.nrrd" --iso 75.5 --json | grep '"triangles": *824'
read -ra flags <<<"$(pkg-config --cflags --libs isoslab)"
cc "$root/Examples/C/paraboloid.c" "${flags[@]}"
./a.out | grep '824 triangles'
/usr/bin/python3 -c 'import isoslab, isoslab_vtk; print(isoslab.devices())' | grep cpu
/usr/bin/pvpython -c "
from paraview import simple
ball = simple.IsoslabVolumeReader(FileName='$root/Data/ball.nrrd')
surface = simple.IsoslabContour(Input=ball, Isosurfaces=[75.5])
surface.UpdatePipeline()
print(surface.GetVTKClassName(), surface.GetDataInformation().GetNumberOfCells())
" | grep 'vtkIsoslabContour 824'
