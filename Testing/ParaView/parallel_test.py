"""Ranks of pvbatch and pvserver give the triangles and normals of a single process."""

import json
import os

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
        self.check([*support.on_ranks(rank_count), SCENES, self.folder], rank_count)

    def test_1_rank(self):
        self.check_batch(1)

    def test_2_ranks(self):
        self.check_batch(2)

    def test_3_ranks(self):
        self.check_batch(3)

    def test_client_and_server(self):
        with self.server(2) as port:
            self.check([os.environ["PVPYTHON"], SCENES, self.folder, port], 2)


if __name__ == "__main__":
    support.main()
