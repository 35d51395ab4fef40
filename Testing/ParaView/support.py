"""What the ParaView tests share. They run in pvpython, with ISOSLAB_PLUGIN naming the plugin."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

import numpy as np
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkOutputWindow, vtkStringOutputWindow
from vtkmodules.vtkFiltersCore import vtkTriangleFilter

HERE = Path(__file__).resolve().parent
BALL = str(HERE.parents[1] / "Data" / "ball.nrrd")
BALL_ISOVALUE = 75.5
BALL_COUNTS = (414, 824)
BEREA_COUNTS = (8185614, 16308592)
SKIPPED = 77


def load_plugin(remote=True):
    simple.LoadPlugin(os.environ["ISOSLAB_PLUGIN"], remote=remote, ns=vars(simple))


def join_session(port=None):
    """For a script that runs alone, or as the client of the server at `port`."""
    if port:
        simple.Connect("localhost", int(port))
        load_plugin(remote=False)
    load_plugin()


def on_ranks(count, program="PVBATCH"):
    return [os.environ["MPIEXEC"], "-n", str(count), os.environ[program]]


def child_environment(**additions):
    """For starting another ParaView program, which must not join this process's MPI job."""
    inherited = ("OMPI_", "ORTE_", "PMIX_", "PMI_", "PRTE_")
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(inherited)},
        # Open MPI otherwise refuses containers, and more ranks than cores.
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        **additions,
    }


def start(command, **additions):
    """Starts a program whose stdout also carries its errors."""
    return subprocess.Popen(
        command,
        env=child_environment(**additions),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def stop(process):
    """Also ends its children: xvfb-run would leave the window and the X server behind."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)


def output_of(proxy, port=0):
    """This process's own data after an update, not a copy."""
    proxy.UpdatePipeline()
    return proxy.GetClientSideObject().GetOutputDataObject(port)


def source_of(data):
    source = simple.TrivialProducer()
    source.GetClientSideObject().SetOutput(data)
    source.UpdatePipeline()
    return source


def area_of(data):
    total = 0
    for mesh in (leaf for leaf in leaves(data) if leaf.GetNumberOfPolys()):
        triangles = vtkTriangleFilter()
        triangles.SetInputData(mesh)
        triangles.Update()
        ids = vtk_to_numpy(triangles.GetOutput().GetPolys().GetConnectivityArray())
        points = vtk_to_numpy(mesh.GetPoints().GetData()).astype(float)
        a, b, c = (points[ids[corner::3]] for corner in range(3))
        total += np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
    return total


def field(proxy, name):
    return output_of(proxy).GetFieldData().GetAbstractArray(name).GetValue(0)


def counts(proxy, time=None):
    """Points and cells after an update."""
    proxy.UpdatePipeline(time)
    information = proxy.GetDataInformation()
    return information.GetNumberOfPoints(), information.GetNumberOfCells()


def rows_of(mesh):
    """A row of corner coordinates and normals for each triangle."""
    corners = vtk_to_numpy(mesh.GetPolys().GetConnectivityArray())
    points = vtk_to_numpy(mesh.GetPoints().GetData())
    normals = vtk_to_numpy(mesh.GetPointData().GetArray("Normals"))
    return np.hstack([points, normals])[corners].reshape(-1, 18)


def triangles(proxy):
    """The rows from all ranks, in mesh order."""
    return np.vstack([rows_of(mesh) for mesh in leaves(servermanager.Fetch(proxy))])


def sorted_rows(rows):
    return rows[np.lexsort(rows.T)]


def leaves(data):
    """The datasets in `data` that have cells."""
    if not data.IsA("vtkCompositeDataSet"):
        yield data
        return
    leaf = data.NewIterator()
    leaf.InitTraversal()
    while not leaf.IsDoneWithTraversal():
        if leaf.GetCurrentDataObject().GetNumberOfCells():
            yield leaf.GetCurrentDataObject()
        leaf.GoToNextItem()


def write_waves(path, dimensions, phase=0.0):
    """Writes float samples as NRRD. Their surface at 127.5 runs through the whole volume."""
    z, y, x = np.indices(dimensions[::-1])
    samples = 127.5 + 42 * (np.sin(0.31 * x + phase) + np.sin(0.23 * y + 1) + np.sin(0.37 * z + 2))
    sizes = " ".join(map(str, dimensions))
    header = (
        f"NRRD0004\ntype: float\ndimension: 3\nsizes: {sizes}\nendian: little\nencoding: raw\n\n"
    )
    Path(path).write_bytes(header.encode() + samples.astype("<f4").tobytes())
    return str(path)


class TestCase(unittest.TestCase):
    """Gives each test a folder and an empty pipeline, and fails it over unclaimed VTK messages."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.take_messages()

    def tearDown(self):
        sources = simple.GetSources().items()
        for source in sorted(sources, key=lambda item: -int(item[0][1])):
            simple.Delete(source[1])
        self.assertEqual(self.take_messages(), "")

    def take_messages(self):
        text = self.window.GetOutput() if hasattr(self, "window") else ""
        self.window = vtkStringOutputWindow()
        vtkOutputWindow.SetInstance(self.window)
        return text

    def assert_fails(self, proxy, text):
        self.assertEqual(counts(proxy), (0, 0))
        messages = self.take_messages()
        self.assertEqual(messages.count("ERROR"), 1, messages)
        self.assertIn(text, messages)

    def assert_ends(self, process):
        """With status 0. Returns what it printed."""
        with process:
            try:
                output = process.communicate(timeout=300)[0]
            finally:
                stop(process)
        self.assertEqual(process.returncode, 0, output[-6000:])
        return output

    def assert_ends_cleanly(self, process):
        self.assertNotIn("ERR", self.assert_ends(process))

    @contextlib.contextmanager
    def server(self, rank_count, with_plugin=False):
        """Gives the port of a pvserver, which must end cleanly after its one client."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = str(probe.getsockname()[1])
        options = [f"--server-port={port}", "--hostname=localhost"]
        folder = str(Path(os.environ["ISOSLAB_PLUGIN"]).parent)
        additions = {"PV_PLUGIN_PATH": folder} if with_plugin else {}
        with start([*on_ranks(rank_count, "PVSERVER"), *options], **additions) as server:
            try:
                self.assertTrue(any("Accepting connection" in line for line in server.stdout))
                yield port
                self.assert_ends_cleanly(server)
            finally:
                stop(server)

    def skip_without(self, backend, reason):
        """Fails instead if ISOSLAB_REQUIRE_DEVICES names that back end."""
        self.assertNotIn(backend, os.environ.get("ISOSLAB_REQUIRE_DEVICES", ""), reason)
        self.skipTest(reason)

    def real_file(self, name):
        path = Path(os.environ.get("ISOSLAB_DATA_DIR", "")) / name
        if not path.exists():
            self.skipTest(f"ISOSLAB_DATA_DIR does not hold {name}")
        return str(path)

    def unzip_berea(self):
        with zipfile.ZipFile(self.real_file("rock/berea.zip")) as zipped:
            return zipped.extract("berea.tif", self.folder)


def main():
    load_plugin()
    # pvpython would send sys.stderr to VTK's output window, which the tests capture.
    runner = unittest.TextTestRunner(stream=sys.__stdout__, verbosity=2)
    result = unittest.main(exit=False, testRunner=runner).result
    sys.__stdout__.flush()
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
