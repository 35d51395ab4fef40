#!/usr/bin/env bash
# Runs the formatters and linters over all tracked code. Usage: lint.sh [BUILD_FOLDER]
# clang-tidy needs a complete build by Ninja in that folder. It is slow, so it leaves out the sources
# and headers that have not changed since the commit in .ci/tidy-base passed it.
# ISOSLAB_TIDY_BASE names another commit, and ISOSLAB_TIDY_BASE=none checks everything.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(realpath "${1:-build}")

python_tools=$build/lint-environment
if [[ ! -x $python_tools/bin/mypy ]]; then
  /usr/bin/python3 -m venv "$python_tools"
  "$python_tools/bin/pip" install -q ruff==0.17.8 mypy==2.5.0 'numpy>=2,<3'
fi

tracked() { git ls-files -z -- "$@"; }

echo "clang-format"
tracked '*.c' '*.h' '*.cpp' '*.cxx' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run -Werror
echo "shellcheck"
tracked '*.sh' .ci/run | xargs -0 shellcheck
echo "ruff"
"$python_tools/bin/ruff" check .
"$python_tools/bin/ruff" format --check .
echo "mypy"
tracked '*.py' ':!Testing' ':!Options' | xargs -0 "$python_tools/bin/mypy" --strict
tracked 'Options/*.py' | xargs -0 "$python_tools/bin/mypy" --strict
tracked 'Testing/Benchmarks/*.py' | xargs -0 "$python_tools/bin/mypy" --strict

# Kernel headers are checked as the C that the cpu back end makes of them.
base=${ISOSLAB_TIDY_BASE:-$(cat .ci/tidy-base)}
/usr/bin/python3 Tools/sources_to_tidy.py "$build" "$base" >"$build/sources-to-tidy.txt"
echo "clang-tidy, on the $(wc -l <"$build/sources-to-tidy.txt") sources that changes since $base reach"
xargs -r -d '\n' -n 1 -P "$(nproc)" clang-tidy -p "$build" --quiet <"$build/sources-to-tidy.txt" 2>&1 |
  { grep -Ev '^[0-9]+ warnings? generated' || true; }
