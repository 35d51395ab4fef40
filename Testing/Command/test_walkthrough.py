"""The commands of docs/pore-space.md print what the page says, on the real scans."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from meshes import enclosed_volume, is_closed, read_ply
from running import IS_SANITIZED, run
from scans import unzipped

PAGE = Path(__file__).resolve().parents[2] / "docs" / "pore-space.md"
STEPS = re.findall(r"```sh\n([^`]*)```\n\n```text\n([^`]*)```", PAGE.read_text())


def test_every_command_is_followed_by_its_output():
    assert len(STEPS) == PAGE.read_text().count("```sh") > 0


@pytest.mark.skipif(IS_SANITIZED, reason="whole scans take too long under a sanitizer")
@pytest.mark.parametrize(("command", "shown"), STEPS, ids=range(len(STEPS)))
def test_the_page_is_true(device, command, shown):
    if "soil/" in command:
        unzipped("rock/soil_bean_bucket_100.zip").parent.rename("soil")
    else:
        unzipped("rock/berea.zip")
    first, *others = map(shlex.split, command.replace("\\\n", "").splitlines())
    words = [*first[1:], "--device", device]
    printed = run(*words).stdout
    for other in others:
        if not shutil.which(other[0]):
            pytest.skip(f"no {other[0]}")
        printed += subprocess.run(other, capture_output=True, text=True, check=True).stdout
    for line in shown.splitlines():
        assert re.search(rf"^{re.escape(line)}( |$)", printed, re.MULTILINE), printed
    if words[0] == "contour" and not others:
        run(*words, "-o", "same.ply")
        mesh = read_ply("same.ply")
        assert is_closed(mesh)
        assert enclosed_volume(mesh) > 0
