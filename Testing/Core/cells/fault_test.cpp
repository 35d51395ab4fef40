// Unstructured grids on a GPU that fails or lacks double precision, through the mock loader.
#include "../faults.h"
#include "grids.h"

namespace {

using CellFaults = FaultyGpuTest;

TEST_F(CellFaults, ANamedDeviceFailsWithTheReasonAndThenWorksAgain) {
  Input input(randomGrid(Kind::Mixed, 6, 1));
  Options options({50, 20});
  Mesh expected = referenceMesh(input.withArrays().c, options);
  for (const char *call : {"clCreateBuffer", "clEnqueueWriteBuffer", "clEnqueueNDRangeKernel",
                           "clEnqueueReadBuffer"}) {
    for (int attempt = 0; attempt < 8; attempt++) {
      input.withHandles().c.cells_per_batch = attempt % 2 * 50;
      Context context("opencl");
      fail(call, attempt / 2);
      EXPECT_TRUE(failsWith(contour(context, input.c, options), ISOSLAB_ERROR_DEVICE,
                            std::string("opencl:0 failed in ") + call));
      fail("", 0);
      EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected)) << call;
    }
  }
}

TEST_F(CellFaults, AutoKeepsSmallGridsOnTheCpuAndFinishesThereWithAWarning) {
  Grid grid = randomGrid(Kind::Tetrahedra, 6, 2);
  Context context("auto");
  ASSERT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
  Options options({50, 20});
  Mesh expected = contour(context, Input(grid).c, options.withEverything());
  EXPECT_EQ(expected.device, "cpu");

  grid.types.resize(1 << 22); // empty cells, but enough for "auto" to want a GPU
  grid.offsets.resize(grid.types.size() + 1, grid.offsets.back());
  Input input(grid);
  input.withHandles();
  int fallbackCount = 0;
  for (int after = 0;; after += 11, fallbackCount++) {
    fail("clEnqueueNDRangeKernel", after);
    Mesh mesh = contour(context, input.c, options);
    ASSERT_TRUE(sameBytes(mesh, expected)) << after;
    if (mesh.device + mesh.warning == "opencl:0")
      break;
    ASSERT_EQ(mesh.device, "cpu");
    ASSERT_NE(mesh.warning.find("opencl:0 failed"), std::string::npos) << mesh.warning;
  }
  EXPECT_GT(fallbackCount, 4); // so some came after the first surface
}

TEST_F(CellFaults, AWeakDeviceNeedsDoubleOnlyForDoubleWork) {
  inNewProcess([] {
    setenv("FAULTY_OPENCL_WEAK", "1", 1);
    Context context("opencl");
    Grid grid = randomGrid(Kind::Mixed, 4, 3);
    EXPECT_TRUE(isClosed(contour(context, Input(grid, {ISOSLAB_INT64}).withArrays().c,
                                 Options({50}).withEverything())));
    EXPECT_TRUE(failsWith(
        contour(context, Input(grid, {ISOSLAB_FLOAT32, ISOSLAB_FLOAT64}).c, Options({50})),
        ISOSLAB_ERROR_DEVICE, "no double precision"));
  });
}

} // namespace
