"""Ranks of pvbatch and pvserver give the triangles and normals of a single process."""

import json
import os
import socket

import parallel_scenes
import support
from paraview import simple

SCENES = str(support.HERE / "parallel_scenes.py")
ON_ONE_RANK = (
    "one cell",
    "one cell from file",
    "serial reader",
    "automatic on one rank",
    "largest",
    "prepared file",
)


def on_ranks(count, program):
    return [os.environ["MPIEXEC"], "-n", str(count), os.environ[program]]


class Parallel(support.TestCase):
    def setUp(self):
        super().setUp()
        waves = support.write_waves(self.folder / "waves.nrrd", (90, 86, 110))
        small = simple.IsoslabVolumeReader(FileName=waves, SampleRate=[4, 4, 4])
        simple.SaveData(str(self.folder / "waves.vtk"), small)
        header = b"NRRD0004\ntype: uint8\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n"
        (self.folder / "cell.nrrd").write_bytes(header + b"\xff" + bytes(7))
        parallel_scenes.write_grids(self.folder)
        self.expected = parallel_scenes.describe_all(self.folder)

    def check(self, command, rank_count):
        self.assert_ends_cleanly(support.start(command))
        surfaces = json.loads((self.folder / "surfaces.json").read_text())
        for name, expected in self.expected.items():
            with self.subTest(name):
                shares = surfaces[name]["triangles"]
                self.assertEqual(sum(shares), expected["triangles"][0])
                self.assertEqual(surfaces[name]["digest"], expected["digest"])
                busy_count = 1 if name in ON_ONE_RANK else rank_count
                self.assertEqual(sum(share > 0 for share in shares), busy_count, shares)

    def check_batch(self, rank_count):
        self.check([*on_ranks(rank_count, "PVBATCH"), SCENES, self.folder], rank_count)

    def test_1_rank(self):
        self.check_batch(1)

    def test_2_ranks(self):
        self.check_batch(2)

    def test_3_ranks(self):
        self.check_batch(3)

    def test_client_and_server(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        command = [*on_ranks(2, "PVSERVER"), f"--server-port={port}", "--hostname=localhost"]
        with support.start(command) as server:
            try:
                self.assertTrue(any("Accepting connection" in line for line in server.stdout))
                self.check([os.environ["PVPYTHON"], SCENES, self.folder, port], 2)
                self.assert_ends_cleanly(server)
            finally:
                support.stop(server)


if __name__ == "__main__":
    support.main()
