// All algorithms share a GPU's buffers, so none may trust what another has overwritten.
#include "Core/distance/fields.h"
#include "Core/measure/measured.h"

#include <map>

namespace {

using Turns = DeviceTest;
FOR_DEVICES(Turns, "cuda", "opencl");

using Numbers = std::vector<double>;

Numbers numbersOf(const Mesh &mesh) {
  EXPECT_GT(mesh.pointCount, 0U) << mesh.error;
  return {mesh.points.begin(), mesh.points.end()};
}

Numbers oneTetrahedron(Context &context, isoslab_handle handle) {
  static const float positions[] = {0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1}, samples[] = {9, 70, 80, 0};
  static const int64_t corners[] = {0, 1, 2, 3};
  isoslab_unstructured grid = isoslab_unstructured_defaults();
  grid.handle = grid.samples_handle = handle;
  grid.point_count = grid.sample_count = grid.connectivity_count = 4;
  grid.cell_count = 1;
  grid.positions = positions;
  grid.samples = samples;
  grid.connectivity = corners;
  const Options options({50});
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour_unstructured(context, &grid, &options, &mesh);
  return numbersOf(context.collect(status, mesh, isoslab_volume_defaults()));
}

TEST_P(Turns, LeaveNoStaleResidentInput) {
  Volume volume = randomVolume({19, 14, 17}, ISOSLAB_FLOAT32, 1);
  volume.c.handle = isoslab_new_handle();
  const isoslab_handle gridHandle = isoslab_new_handle();
  Steps smoothing;
  smoothing.smooth_sigma = 0.5;
  isoslab_volume smooth = volume.c;
  smooth.preparation = &smoothing;
  const auto distances = [&](int exact) {
    return [&volume, exact](Context &on) {
      isoslab_distance_options options = from(ISOSLAB_FROM_LEVEL_SET, 50.5);
      options.exact = exact;
      const Field field = distanceOf(on, volume.c, options);
      EXPECT_EQ(field.error, "");
      return Numbers(field.values.begin(), field.values.end());
    };
  };
  const std::map<std::string, std::function<Numbers(Context &)>> algorithms = {
      {"contour", [&](Context &on) { return numbersOf(on.contour(volume.c, Options({50}))); }},
      {"smooth", [&](Context &on) { return numbersOf(on.contour(smooth, Options({50}))); }},
      {"cells", [&](Context &on) { return oneTetrahedron(on, gridHandle); }},
      {"measure", [&](Context &on) { return Measured(on, volume.c, Pores(50)).all(); }},
      {"eikonal", distances(0)},
      {"exact", distances(1)}};
  Context reference("reference");
  for (const auto &[name, algorithm] : algorithms) {
    const Numbers expected = algorithm(reference);
    for (const auto &[otherName, other] : algorithms) {
      algorithm(context);
      other(context);
      EXPECT_TRUE(algorithm(context) == expected) << name << " after " << otherName;
    }
  }
}

} // namespace
