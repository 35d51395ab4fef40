// Budgets, residency, limits, progress and cancellation on unstructured grids.
#include "Core/watcher.h"
#include "grids.h"

#include <algorithm>

namespace {

class CellControl : public DeviceTest {};
FOR_ALL_DEVICES(CellControl);

class CellsOnGpu : public DeviceTest {
protected:
  // Checks the mesh too.
  uint64_t uploadedFor(const Input &input, double isovalue) {
    Mesh mesh = contour(context, input.c, Options({isovalue}));
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(input.c, Options({isovalue}))));
    return mesh.report.uploaded_bytes;
  }
};
FOR_DEVICES(CellsOnGpu, "cuda", "opencl");

TEST_P(CellsOnGpu, AreSharedWithAnotherContext) {
  Input input(randomGrid(Kind::Tetrahedra, 6, 1));
  Context other(GetParam());
  EXPECT_GT(contour(other, input.withHandles().c, Options({40})).report.uploaded_bytes, 0U);
  EXPECT_EQ(uploadedFor(input, 50), 0U);
  input.c.samples_handle = isoslab_new_handle();
  EXPECT_EQ(uploadedFor(input, 50), input.samples.size());
}

TEST_P(CellsOnGpu, UploadOnlyWhatHasANewHandle) {
  Input input(randomGrid(Kind::Tetrahedra, 10, 1));
  const uint64_t samples = input.samples.size();
  const uint64_t all = samples + input.positions.size() + 4 * input.c.connectivity_count;
  EXPECT_EQ(uploadedFor(input, 50), all);
  EXPECT_EQ(uploadedFor(input, 50), all); // no handles, so nothing is kept
  EXPECT_EQ(uploadedFor(input.withHandles(), 98), all);
  EXPECT_EQ(uploadedFor(input, 97), 0U);

  std::reverse(reinterpret_cast<float *>(input.samples.data()),
               reinterpret_cast<float *>(input.samples.data() + samples));
  input.c.samples_handle = isoslab_new_handle();
  EXPECT_EQ(uploadedFor(input, 50), samples);
  input.c.type = ISOSLAB_UINT8; // the same memory, read in another way
  EXPECT_EQ(uploadedFor(input, 50), samples / 4);
  input.c.type = ISOSLAB_FLOAT32;
  input.c.samples_handle = 0;
  EXPECT_EQ(uploadedFor(input, 50), samples);
  EXPECT_EQ(uploadedFor(input, 50), samples);

  reinterpret_cast<float *>(input.positions.data())[0] += 0.125F;
  input.c.handle = isoslab_new_handle();
  EXPECT_EQ(uploadedFor(input, 50), all);
}

TEST_P(CellsOnGpu, KeepTheGridWhileTheSurfaceGrows) {
  Input input(randomGrid(Kind::Mixed, 10, 2));
  EXPECT_GT(uploadedFor(input.withHandles(), 1000), 0U);
  for (double isovalue : {99, 90, 50, 99})
    EXPECT_EQ(uploadedFor(input, isovalue), 0U);
}

TEST_P(CellsOnGpu, UploadAgainAfterOtherWork) {
  Input input(randomGrid(Kind::Mixed, 8, 3));
  uint64_t all = uploadedFor(input.withHandles(), 50);
  Volume volume = randomVolume({9, 9, 9}, ISOSLAB_FLOAT32, 1);
  volume.c.handle = isoslab_new_handle();
  for (int round = 0; round < 2; round++) {
    EXPECT_TRUE(sameBytes(context.contour(volume.c, Options({50})),
                          referenceMesh(volume.c, Options({50}))));
    EXPECT_EQ(uploadedFor(input, 50), all);
  }
  input.c.cells_per_batch = 100;
  uploadedFor(input, 50);
  input.c.cells_per_batch = 0;
  EXPECT_EQ(uploadedFor(input, 50), all);
}

TEST_P(CellsOnGpu, StayWithinAnyDeviceBudget) {
  Input input(randomGrid(Kind::Mixed, 22, 4), {ISOSLAB_FLOAT64, ISOSLAB_FLOAT64});
  Options options({99, 80}); // in between, the first fits and the second does not
  Mesh expected = referenceMesh(input.withArrays().withHandles().c, options.withEverything());
  isoslab_set_device_budget(context, 1);
  Mesh refused = contour(context, input.c, options);
  ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "the smallest that works"));
  uint64_t smallest = refused.report.needed_device_bytes;
  isoslab_set_device_budget(context, smallest - 1);
  EXPECT_EQ(contour(context, input.c, options).status, ISOSLAB_ERROR_BUDGET);
  isoslab_set_device_budget(context, smallest);
  EXPECT_TRUE(
      sameBytes(contour(context, input.c, Options({99})), referenceMesh(input.c, Options({99}))));

  ASSERT_LT(128 * 1024, input.positions.size());
  std::vector<uint64_t> batchCounts;
  for (uint64_t budget = 128 * 1024; budget < 32 * MiB; budget += budget / 2) {
    isoslab_set_device_budget(context, budget);
    Mesh mesh = contour(context, input.c, options);
    EXPECT_TRUE(sameBytes(mesh, expected)) << budget;
    EXPECT_LE(mesh.report.peak_device_bytes, budget);
    batchCounts.push_back(mesh.report.slab_count);
  }
  EXPECT_GT(batchCounts.front(), 50U);
  EXPECT_EQ(batchCounts.back(), 2U);
}

TEST_P(CellControl, TheStatedHostBudgetIsTheSmallestThatWorks) {
  Input input(randomGrid(Kind::Mixed, 14, 5));
  Options options({99, 50, 90});
  Mesh expected = referenceMesh(input.c, options.withEverything());
  for (uint64_t batch : {0, 1000}) {
    input.c.cells_per_batch = batch;
    isoslab_set_host_budget(context, 1);
    Mesh refused = contour(context, input.c, options);
    ASSERT_TRUE(failsWith(refused, ISOSLAB_ERROR_BUDGET, "the smallest that works"));
    uint64_t smallest = refused.report.needed_host_bytes;
    for (uint64_t budget : {smallest / 30, smallest / 3, smallest - 1, smallest, 5 * smallest}) {
      isoslab_set_host_budget(context, budget);
      Mesh mesh = contour(context, input.c, options);
      EXPECT_LE(mesh.report.peak_host_bytes, budget);
      EXPECT_EQ(mesh.report.needed_host_bytes, budget < smallest ? smallest : 0);
      EXPECT_EQ(bool(sameBytes(mesh, expected)), budget >= smallest) << mesh.error;
    }
  }
}

TEST_P(CellControl, CountsAloneAndStopsAtTheMaximum) {
  Grid grid = randomGrid(Kind::Mixed, 8, 6);
  grid.cellFlags = randomFlags(grid.types.size(), 1);
  Input input(grid);
  Options options({30, 60});
  Mesh expected = referenceMesh(input.c, options);
  options.maximum_triangles = expected.triangleCount;
  EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected));
  options.maximum_triangles = 10;
  EXPECT_TRUE(failsWith(contour(context, input.c, options), ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                        std::to_string(expected.triangleCount)));
  options.maximum_triangles = 0;
  options.count_only = 1;
  Mesh counted = contour(context, input.c, options);
  EXPECT_EQ(counted.pointCount, expected.pointCount);
  EXPECT_EQ(counted.triangleCount, expected.triangleCount);
  EXPECT_TRUE(counted.points.empty() && counted.triangles.empty());
}

TEST_P(CellControl, ReportsProgressAndWorksAgainAfterCancelling) {
  Input input(randomGrid(Kind::Mixed, 10, 7));
  Options options({30, 60});
  Mesh expected = referenceMesh(input.c, options);
  for (uint64_t batch : {0, 300}) {
    input.c.cells_per_batch = batch;
    for (double cancelAt : {0.0, 0.05, 0.15, 0.3, 0.6, 0.9}) {
      Watcher cancelling{cancelAt, {}}, patient;
      isoslab_set_progress(context, Watcher::look, &cancelling);
      EXPECT_EQ(contour(context, input.withHandles().c, options).status, ISOSLAB_CANCELLED)
          << cancelAt;
      isoslab_set_progress(context, Watcher::look, &patient);
      EXPECT_TRUE(sameBytes(contour(context, input.c, options), expected));
      EXPECT_GT(patient.fractions.size(), 5U);
      EXPECT_TRUE(std::is_sorted(patient.fractions.begin(), patient.fractions.end()));
      EXPECT_EQ(patient.fractions.back(), 1);
    }
  }
}

TEST_P(CellControl, ProfilingTimesEachStage) {
  isoslab_set_profiling(context, 1);
  isoslab_report report =
      contour(context, Input(randomGrid(Kind::Mixed, 6, 8)).c, Options({50})).report;
  for (double seconds : {report.classify_seconds, report.count_seconds, report.cut_seconds,
                         report.weld_seconds, report.emit_seconds})
    EXPECT_GT(seconds, 0);
}

} // namespace
