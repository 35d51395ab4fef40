// The ranges that come with a mesh.
#include "../cells/grids.h"
#include "../ranges.h"

namespace {

using Ranges = DeviceTest;
FOR_ALL_DEVICES(Ranges);

TEST_P(Ranges, EveryArrayOfAnImageHasThem) {
  const Dims dims{23, 17, 14};
  Volume volume = randomVolume(dims, ISOSLAB_UINT8, 5);
  volume.c.origin[1] = -8.5;
  volume.c.spacing[2] = 0.37;
  Volume floats = randomVolume(dims, ISOSLAB_FLOAT32, 6, false, 3);
  const Volume doubles = randomVolume(dims, ISOSLAB_FLOAT64, 7, false, 3);
  const Volume shorts = randomVolume(dims, ISOSLAB_INT16, 8, false, 4);
  const isoslab_array arrays[] = {
      arrayOf(floats.c.samples, ISOSLAB_FLOAT32, 3),  arrayOf(floats.c.samples, ISOSLAB_FLOAT32),
      arrayOf(doubles.c.samples, ISOSLAB_FLOAT64, 3), arrayOf(doubles.c.samples, ISOSLAB_FLOAT64),
      arrayOf(floats.c.samples, ISOSLAB_FLOAT32, 2),  arrayOf(shorts.c.samples, ISOSLAB_INT16, 4)};
  volume.c.point_arrays = volume.c.cell_arrays = arrays;
  volume.c.point_array_count = volume.c.cell_array_count = std::size(arrays);
  for (int variant = 0; variant < 4; variant++) {
    SCOPED_TRACE(variant);
    Options options({80.5, 300, 49.5});
    if (variant % 2)
      options.withEverything().cap = ISOSLAB_CAP_BELOW;
    options.precision = variant == 1 ? ISOSLAB_PRECISION_DOUBLE : ISOSLAB_PRECISION_AUTO;
    options.slices_per_slab = variant;
    // Arrays that are not finite throughout have no ranges, and the others keep theirs.
    for (size_t i = 0; variant >= 2 && i < 3 * floats.sampleCount(); i += 501)
      floats.as<float>()[i] = variant == 2 ? NAN : -INFINITY;
    const auto check = [&] {
      EXPECT_GT(contourCheckingRanges(context, volume.c, options).pointCount, 5000U);
    };
    GetParam() == "cpu" ? forEachInstructionSet(check) : check();
  }
}

// A GPU's pieces grow, so later launches use slots that earlier ones did not.
TEST_P(Ranges, PiecesSlabsAndWorkersAreJoined) {
  const Volume volume =
      randomVolume({70, 64, GetParam() == "reference" ? 8 : 56}, ISOSLAB_UINT8, 9);
  Options options({49.5});
  options.with_gradients = 1;
  EXPECT_EQ(contourCheckingRanges(context, volume.c, options).error, "");
  Context shared(GetParam() + ",cpu");
  EXPECT_GT(contourCheckingRanges(shared, volume.c, options).report.slab_count, 1U);
  // Nothing of that mesh is left in the next one's ranges.
  EXPECT_TRUE(isClosed(contourCheckingRanges(context, ballVolume(12, 4).c, Options({0}))));
}

TEST_P(Ranges, LabelsAndComponentsHaveThem) {
  const Volume volume({20, 18, 16}, ISOSLAB_UINT8, [](int x, int y, int z) {
    return x < 3 || (x + y + z) % 11 == 0 ? 0 : x == y ? 9 : 1 + x / 8 + z / 9;
  });
  for (bool byLabel : {true, false}) {
    Options options(byLabel ? std::vector<double>{} : std::vector<double>{1.5, 2.5});
    options.by_label = byLabel;
    options.largest_component = !byLabel;
    options.with_scalars = 1;
    const Mesh mesh = contourCheckingRanges(context, volume.c, options);
    EXPECT_TRUE(sameBytes(mesh, referenceMesh(volume.c, options)));
  }
}

TEST_P(Ranges, AnUnstructuredSurfaceHasThem) {
  Grid grid = randomGrid(Kind::Mixed, 6, 1);
  Input input(grid);
  Options options({20.5, 61.5});
  options.withEverything().with_ranges = 1;
  for (uint64_t batch : {0, 40}) {
    input.c.cells_per_batch = batch;
    if (batch == 0)
      input.withArrays();
    isoslab_mesh *mesh = nullptr;
    ASSERT_EQ(isoslab_contour_unstructured(context, &input.c, &options, &mesh), ISOSLAB_OK);
    EXPECT_GT(mesh->point_count, 300U);
    expectRightRanges(mesh, input.c);
    isoslab_mesh_destroy(mesh);
  }
}

TEST_P(Ranges, ABallHasItsBoundsOnlyIfTheyAreAskedFor) {
  const Volume ball = ballVolume(24, 9);
  Options options({0});
  for (options.with_ranges = 0; options.with_ranges < 2; options.with_ranges++) {
    isoslab_mesh *mesh = nullptr;
    ASSERT_EQ(isoslab_contour(context, &ball.c, &options, &mesh), ISOSLAB_OK);
    const std::vector<double> ranges = statedRanges(mesh, mesh->points, 3);
    EXPECT_EQ(ranges.size(), options.with_ranges ? 8U : 0U);
    for (size_t side = 0; side + 2 < ranges.size(); side += 2)
      EXPECT_NEAR(ranges[side + 1] - ranges[side], 18, 0.1);
    isoslab_mesh_destroy(mesh);
  }
  EXPECT_EQ(contourCheckingRanges(context, ball.c, Options({1000})).pointCount, 0U);
}

using RangesOnCuda = DeviceTest;
FOR_DEVICES(RangesOnCuda, "cuda");

TEST_P(RangesOnCuda, AMeshOnTheDeviceHasThem) {
  const Volume volume = randomVolume({90, 80, 70}, ISOSLAB_UINT8, 2);
  Options options({49.5, 70.5});
  const Mesh expected = Context("cpu").contour(volume.c, options);
  options.keep_on_device = options.with_ranges = 1;
  isoslab_mesh *mesh = nullptr;
  ASSERT_EQ(isoslab_contour(context, &volume.c, &options, &mesh), ISOSLAB_OK);
  EXPECT_EQ(statedRanges(mesh, mesh->points, 3),
            rangesOf(expected.points.data(), ISOSLAB_FLOAT32, 3, expected.pointCount));
  EXPECT_EQ(statedRanges(mesh, mesh->normals, 3),
            rangesOf(expected.normals.data(), ISOSLAB_FLOAT32, 3, expected.pointCount));
  isoslab_mesh_destroy(mesh);
}

} // namespace
