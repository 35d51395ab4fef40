"""A state that the first release saved, with every proxy in it."""

import json
import os
import shutil
from pathlib import Path

import support
from paraview import simple


class State(support.TestCase):
    def test_each_proxy_gives_what_it_gave(self):
        released = Path(self.real_file("../released/state.pvsm")).parent
        for file in released.iterdir():
            shutil.copyfile(file, self.folder / file.name)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        expected = json.loads(Path("state.json").read_text())
        porosity = expected.pop("porosity")

        simple.LoadState("state.pvsm")
        # The reader comes first: once Isoslab Prepare has asked for its crop, it holds only that.
        found = {name: support.counts(simple.FindSource(name)) for name in expected}
        self.assertEqual(found, {name: tuple(counts) for name, counts in expected.items()})
        summary = support.output_of(simple.FindSource("measure"))
        self.assertEqual(summary.GetColumnByName("porosity").GetValue(0), porosity)


if __name__ == "__main__":
    support.main()
