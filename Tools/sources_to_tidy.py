"""Prints the sources that clang-tidy must check, the largest first.

Usage: sources_to_tidy.py BUILD_FOLDER BASE_COMMIT

Those are the compiled sources that differ from the commit, or that include a file that does. They
are all sources if the commit is unknown, or if the checks have changed since. The folder must hold
a complete build by Ninja, which knows what each source includes.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def listed_by_git(*arguments: str) -> set[Path]:
    names = output_of("git", arguments[0], "-z", *arguments[1:]).split("\0")
    return {Path(name).resolve() for name in names if name}


def changed_since(base: str) -> set[Path]:
    try:
        changed = listed_by_git("diff", "--name-only", base, "--")
    except subprocess.CalledProcessError:
        return listed_by_git("ls-files")
    has_new_checks = any(path.name == ".clang-tidy" for path in changed)
    return listed_by_git("ls-files") if has_new_checks else changed


def including(build: Path, changed: set[Path]) -> set[Path]:
    """Ninja lists each object's source first, and then its headers."""
    found = set()
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        names = [line.strip() for line in record.splitlines() if line.startswith(" ")]
        own = [(build / name).resolve() for name in names if not name.startswith("/usr/")]
        if not changed.isdisjoint(own):
            found.add(own[0])
    return found


def main() -> None:
    build = Path(sys.argv[1])
    commands = json.loads((build / "compile_commands.json").read_text())
    compiled = {Path(command["file"]).resolve() for command in commands}
    changed = changed_since(sys.argv[2])
    sources = listed_by_git("ls-files", "*.c", "*.cpp", "*.cxx")
    # A source that this build leaves out is checked with the flags of its neighbours.
    sources &= changed | (including(build, changed) & compiled)
    if not any(path.name == "cuda.c" for path in compiled):
        sources = {path for path in sources if path.name != "cuda.c"}
    for path in sorted(sources, key=lambda path: -path.stat().st_size):
        print(path)


if __name__ == "__main__":
    main()
