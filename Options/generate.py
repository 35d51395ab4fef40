"""Makes the front ends' parts from declaration.py.

generate.py          rewrites what is committed: the command's flags, so that it builds without
                     Python, and the tables in the docs.
generate.py FOLDER   fills in the templates of the VTK classes, the plugin and the Python package.
                     CMake does this.

In a template, @WRITER A B@ stands for what that function of writers.py makes of the lists A and B,
where A.Name is only the option with that property. @include FILE@ stands for a file beside it. In
the docs, <!-- options: WRITER A B --> stands above a table.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

import declaration
import writers
from model import Option

ROOT = Path(__file__).resolve().parents[1]
TEMPLATES = ["Options/*.in", "Filters/*.h.in", "Plugin/*.xml.in"]
FLAGS = ROOT / "Tools/command/declared_flags.h"
FLAG_LISTS = [
    "CONTOUR",
    "PICTURE",
    "SIMPLIFY",
    "CROP",
    "PREPARATION",
    "SAVING",
    "DEVICES",
    "READING",
    "STEP",
    "MEASURE",
    "PORE_SIZES",
    "FLOW",
    "START",
    "SPEEDS",
    "GRID",
    "FIELD",
    "DEPTHS",
    "NORMALISING",
    "BEAMLINE",
]
FLAGS_FILE = """\
/* Written by Options/generate.py from Options/declaration.py. Do not edit.
 * Each macro gives rows of a flag table. In the settings' `type`, `path` leads to the members. */
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#pragma once

{}

// NOLINTEND(bugprone-macro-parentheses)
"""


def select(name: str) -> list[Option]:
    group, _, wanted = name.partition(".")
    options: list[Option] = getattr(declaration, group)
    return [{option.property: option for option in options}[wanted]] if wanted else options


def write(request: str) -> str:
    writer, *names = request.split()
    return str(getattr(writers, writer)([option for name in names for option in select(name)]))


def filled_in(template: Path) -> str:
    def replace(match: re.Match[str]) -> str:
        indent, request = match.groups()
        writer, name = request.split(maxsplit=1)
        text = filled_in(template.with_name(name)) if writer == "include" else write(request)
        return "\n".join(line and indent + line for line in text.splitlines())

    return re.sub(r"(?m)^( *)@(\w+ [^@]+)@$", replace, template.read_text(encoding="utf-8"))


def committed_files() -> dict[Path, str]:
    """What they should hold."""
    macros = [f"#define {n}_FLAGS(type, path) \\\n{write(f'flag_rows {n}')}" for n in FLAG_LISTS]
    files = {FLAGS: FLAGS_FILE.format("\n\n".join(macros))}
    for page in sorted(ROOT.glob("docs/*.md")):
        text, count = re.subn(
            r"(?m)^(<!-- options: (.+) -->\n)(\|.*\n)*",
            lambda match: f"{match[1]}{write(match[2])}\n",
            page.read_text(encoding="utf-8"),
        )
        if count:
            files[page] = text
    return files


def built_files(folder: Path) -> dict[Path, str]:
    templates = [template for pattern in TEMPLATES for template in ROOT.glob(pattern)]
    return {folder / template.stem: filled_in(template) for template in templates}


def main() -> None:
    files = built_files(Path(sys.argv[1])) if sys.argv[1:] else committed_files()
    for path, text in files.items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_bytes(text.encode())


if __name__ == "__main__":
    main()
