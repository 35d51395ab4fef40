"""Runs the examples of the README and the manual against the installed tree."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import stand_ins
from running import MPI_ENVIRONMENT

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["ISOSLAB_PREFIX"])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(<!-- not run: .+ -->\n)?```(\w*)\n((?s:.*?))^```", re.MULTILINE)
ENVIRONMENT = {**os.environ, **MPI_ENVIRONMENT, "PATH": f"{PREFIX}/bin:{os.environ['PATH']}"}

# An example goes into main(), where its own variables hide these.
C_SURROUNDINGS = """
#include <stdio.h>
#include <stdlib.h>
%(includes)s
static float samples[21 * 21 * 21] = {[4630] = 200};
int main(void) {
  isoslab_context *context = isoslab_context_create();
  isoslab_volume volume = isoslab_volume_defaults();
  volume.samples = samples;
  volume.type = ISOSLAB_FLOAT32;
  volume.dims[0] = volume.dims[1] = volume.dims[2] = 21;
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = (double[]){100};
  options.isovalue_count = 1;
  isoslab_mesh *mesh, *counts;
  {
%(example)s
  }
}
"""
CPP_SURROUNDINGS = """
#include <vtkIsoslabVolumeReader.h>
#include <vtkNew.h>
%(includes)s
int main() {
  vtkNew<vtkIsoslabVolumeReader> reader;
  reader->SetFileName("scan.nrrd");
  {
%(example)s
  }
}
"""


def examples(page, language):
    blocks = FENCE.findall(page.read_text())
    return [text for exemption, kind, text in blocks if kind == language and not exemption]


def commands(page):
    """Those that call isoslab. The others build, test or time the project."""
    lines = "".join(examples(page, "sh")).replace("\\\n", "").splitlines()
    calls = [line for line in lines if re.search(r"(^|[ /(])isoslab ", line.split(" #")[0])]
    return [re.sub(r"\S*bin/isoslab ", "isoslab ", line) for line in calls]


def pages_with(find):
    found = [pytest.param(page, id=page.name) for page in PAGES if find(page)]
    assert found
    return pytest.mark.parametrize("page", found)


def run(folder, *command):
    result = subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result


@pages_with(commands)
def test_commands(page, tmp_path):
    for line in commands(page):
        run(tmp_path, "bash", "-eo", "pipefail", "-c", stand_ins.provide(line, tmp_path))


@pages_with(lambda page: examples(page, "python"))
def test_python(page, tmp_path):
    """A page's examples are one script."""
    script = stand_ins.provide("\n".join(examples(page, "python")), tmp_path)
    (tmp_path / "example.py").write_text(script)
    if "paraview" in script:
        python = [
            "xvfb-run",
            "-a",
            "-s",
            "-noreset -screen 0 1024x768x24",
            os.environ["PVPYTHON"],
            "--dr",
        ]
    else:
        python = [sys.executable]
    assert "ERR" not in run(tmp_path, *python, "example.py").stderr


def test_c_cpp_and_cmake(tmp_path):
    """An example shows a failure by its exit code or on stderr."""
    headers = "".join(f"#include <{path.name}>\n" for path in (PREFIX / "include").glob("*.h"))
    project = ["cmake_minimum_required(VERSION 3.21)", "project(Examples C CXX)"]
    programs = []

    def add(suffix, source, linking):
        name = f"example{len(programs)}"
        programs.append(name)
        (tmp_path / f"{name}.{suffix}").write_text(stand_ins.provide(source, tmp_path))
        project.append(f"add_executable({name} {name}.{suffix})")
        project.append(re.sub(r"\bapp\b", name, linking))

    def linking(target):
        return f"find_package(Isoslab REQUIRED)\ntarget_link_libraries(app Isoslab::{target})"

    def in_cpp(example):
        classes = set(re.findall(r"\bvtk[A-Z]\w+", example))
        includes = "".join(f"#include <{name}.h>\n" for name in classes)
        return CPP_SURROUNDINGS % {"includes": includes, "example": example}

    # The CMake examples come first, so that each has to find its targets.
    for page in PAGES:
        for example in examples(page, "cmake"):
            add("cpp", in_cpp("reader->Update();"), example)
    for page in PAGES:
        for example in examples(page, "c"):
            add("c", C_SURROUNDINGS % {"includes": headers, "example": example}, linking("IO"))
        for example in examples(page, "cpp"):
            add("cpp", in_cpp(example), linking("Filters"))
    (tmp_path / "CMakeLists.txt").write_text("\n".join(project))
    run(tmp_path, "cmake", ".", f"-DCMAKE_PREFIX_PATH={PREFIX}", "-DCMAKE_C_FLAGS=-Werror")
    run(tmp_path, "cmake", "--build", ".")
    assert programs
    for name in programs:
        assert run(tmp_path, f"./{name}").stderr == ""
