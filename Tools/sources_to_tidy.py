"""Prints the sources that clang-tidy must check, the largest first.

Usage: sources_to_tidy.py BUILD_FOLDER BASE_COMMIT

Those are the sources that differ from the commit. A header that differs is checked through the
sources that include it in its own folder, or else through one elsewhere. All sources are checked if
the commit is unknown, or if the checks have changed since. The folder must hold a complete build by
Ninja, which knows what each source includes.
"""

from __future__ import annotations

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


def headers_by_source(build: Path) -> dict[Path, set[Path]]:
    """Ninja lists each object's source first, and then its headers."""
    found = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        names = [line.strip() for line in record.splitlines() if line.startswith(" ")]
        own = [(build / name).resolve() for name in names if not name.startswith("/usr/")]
        if own:
            found[own[0]] = set(own[1:])
    return found


def main() -> None:
    headers = headers_by_source(Path(sys.argv[1]))
    changed = changed_since(sys.argv[2])
    tracked = listed_by_git("ls-files", "*.c", "*.cpp", "*.cxx")
    # A source that this build leaves out is checked with the flags of its neighbours.
    sources = {path for path in tracked & changed if path in headers or path.name != "cuda.c"}
    for header in changed:
        users = [path for path in tracked if header in headers.get(path, ())]
        # The analyser follows a header's code only where it is called, which is mostly beside it.
        beside = [path for path in users if path.parent == header.parent]
        sources.update(beside)
        if users and sources.isdisjoint(users):
            sources.add(min(users, key=lambda path: (path.suffix != ".c", path)))
    for path in sorted(sources, key=lambda path: -path.stat().st_size):
        print(path)


if __name__ == "__main__":
    main()
