#!/usr/bin/env bash
# Installs what is missing, builds, contours a volume in pvpython and saves a picture.
set -euo pipefail

if [[ $# -gt 2 || ${1:-} == -h || ${1:-} == --help ]]; then
  cat <<USAGE
Usage: $0 [FILE [ISOVALUE]]

Contours FILE (a volume, a folder of slices, or a zip of either), or else a generated rock sample.
The default isovalue is the middle of the data's range. The picture is saved as demo.png in the
build folder, which is \$ISOSLAB_BUILD_DIR or else build/ in the repository.
USAGE
  [[ $# -le 2 ]] && exit 0
  exit 2
fi
if [[ $# -gt 0 && ! -e $1 ]]; then
  echo "$0: $1 does not exist" >&2
  exit 1
fi

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ISOSLAB_BUILD_DIR:-$root/build}

"$root/Tools/install-dependencies.sh"
cmake -S "$root" -B "$build" -DISOSLAB_VTK=ON
cmake --build "$build" --target Isoslab --parallel "$(nproc)"
plugins=("$build"/lib*/paraview-*/plugins/Isoslab/Isoslab.so)

if [[ $# -eq 0 ]]; then
  pvpython "$root/Data/generate.py" rock "$build/rock.nrrd"
  set -- "$build/rock.nrrd"
fi

screen=()
if [[ -z ${DISPLAY:-} ]]; then
  screen=(xvfb-run -a -s '-noreset -screen 0 1280x1024x24')
fi
"${screen[@]}" pvpython --force-offscreen-rendering "$root/Tools/demo.py" \
  "${plugins[0]}" "$build/demo.png" "$@"
