// Slices of every kind of grid: against areas that are known, and with the bytes of `reference`.
#include "grids.h"

#include <cmath>

namespace {

struct Plane : Options {
  Plane(Vector origin, Vector normal, std::vector<double> offsets = {0},
        isoslab_method how = ISOSLAB_MARCHING_CUBES)
      : Options(std::move(offsets), how) {
    by_plane = 1;
    std::copy(origin.begin(), origin.end(), plane_origin);
    std::copy(normal.begin(), normal.end(), plane_normal);
  }
};

enum class Layout { Image, Turned, Rectilinear, Curvilinear };
constexpr Layout allLayouts[] = {Layout::Image, Layout::Turned, Layout::Rectilinear,
                                 Layout::Curvilinear};

// The box from 0 to dims - 1, with no samples. Turned swaps x and y. Both others bunch their inner
// points up along x, and a curvilinear grid has doubles.
struct Box {
  Box(Dims dims, Layout layout) {
    if (layout == Layout::Turned) {
      std::swap(dims[0], dims[1]);
      const double direction[9] = {0, 1, 0, 1, 0, 0, 0, 0, 1};
      std::copy_n(direction, 9, c.direction);
    }
    std::copy(dims.begin(), dims.end(), c.dims);
    for (size_t axis = 0; axis < 3; axis++)
      for (int64_t i = 0; i < dims[axis]; i++)
        axes[axis].push_back(axis == 0 ? float(i * i) / float(dims[0] - 1) : float(i));
    for (size_t axis = 0; axis < 3 && layout == Layout::Rectilinear; axis++)
      c.coordinates[axis] = axes[axis].data();
    if (layout != Layout::Curvilinear)
      return;
    for (float z : axes[2])
      for (float y : axes[1])
        for (float x : axes[0])
          positions.insert(positions.end(), {x, y, z});
    c.positions = positions.data();
    c.position_type = ISOSLAB_FLOAT64;
  }
  Box(const Box &) = delete;

  isoslab_volume c = isoslab_volume_defaults();
  std::vector<float> axes[3];
  std::vector<double> positions;
};

class Slices : public DeviceTest {};
FOR_ALL_DEVICES(Slices);

TEST_P(Slices, WithEveryFeatureAtOnce) {
  Plane plane({2, 1.5, 2}, {1, -2, 0.5}, {0, 1.25});
  for (Layout layout : allLayouts) {
    Box box({6, 4, 5}, layout);
    const Bytes flags = randomFlags(60, 1);
    const Volume carried = randomVolume({6, 4, 5}, ISOSLAB_FLOAT32, 2);
    const isoslab_array array = arrayOf(carried.c.samples, ISOSLAB_FLOAT32);
    box.c.cell_flags = flags.data();
    box.c.point_arrays = &array;
    box.c.point_array_count = 1;
    plane.slices_per_slab = 0;
    const Mesh expected = referenceMesh(box.c, plane);
    ASSERT_GT(expected.triangleCount, 20U);
    plane.slices_per_slab = layout == Layout::Turned ? 0 : 2;
    EXPECT_TRUE(sameBytes(context.contour(box.c, plane), expected));
  }
  Input input(randomGrid(Kind::Mixed, 4, 3));
  input.withArrays().c.samples = nullptr;
  const Mesh expected = referenceMesh(input.c, plane);
  ASSERT_GT(expected.triangleCount, 20U);
  for (const uint64_t batch : {0, 40}) {
    input.c.cells_per_batch = batch;
    EXPECT_TRUE(sameBytes(contour(context, input.c, plane), expected));
  }
}

// The cpu back end makes only the samples near the plane, in rows of several spans.
TEST_P(Slices, OfLongRowsHaveTheBytesOfTheReference) {
  for (Layout layout : allLayouts) {
    const Box box({layout == Layout::Image ? 4100 : 200, 9, 7}, layout);
    for (isoslab_method method : bothMethods)
      for (const Vector normal : {Vector{1, 0, 0}, {0, -1, 0}, {0.01, 1, -0.3}, {-1, 9, 14}}) {
        const Plane plane({124, 4, 3}, normal, {0, -2.5, 3880}, method);
        const Mesh expected = referenceMesh(box.c, plane);
        ASSERT_GT(expected.triangleCount, 0U);
        EXPECT_TRUE(sameBytes(context.contour(box.c, plane), expected));
      }
  }
}

void expectKnownAreas(const std::function<Mesh(const Plane &)> &slice) {
  const Mesh hexagon = slice(Plane({3, 3, 3}, {1, 1, 1}));
  EXPECT_NEAR(hexagon.area(), 27 * std::sqrt(3.0), 1e-4);
  for (size_t i = 0; i < hexagon.pointCount; i++)
    ASSERT_NEAR(dot(hexagon.point(i), {1, 1, 1}), 9, 4e-6);
  EXPECT_NEAR(slice(Plane({0, 0, 1}, {0, 0, 2}, {1, 3, 100})).area(), 72, 1e-4);

  // As in VTK, the outer face that the normal points out of is cut, and the other is not.
  const Mesh face = slice(Plane({6, 0, 0}, {1, 0, 0}));
  EXPECT_NEAR(face.area(), 36, 1e-4);
  for (size_t i = 0; i < face.pointCount; i++)
    ASSERT_EQ(face.point(i)[0], 6);
  EXPECT_EQ(slice(Plane({0, 0, 0}, {1, 0, 0})).triangleCount, 0U);
}

TEST_P(Slices, OfACubeHaveKnownAreas) {
  for (Layout layout : allLayouts) {
    const Box box({7, 7, 7}, layout);
    expectKnownAreas([&](const Plane &plane) { return context.contour(box.c, plane); });
  }
  for (Kind kind : allKinds) {
    const Input input(randomGrid(kind, 6, 4));
    expectKnownAreas([&](const Plane &plane) { return contour(context, input.c, plane); });
  }
}

TEST_P(Slices, UploadNothingAfterAContourOfTheSameGridOrAnotherSlice) {
  Input input(randomGrid(Kind::Tetrahedra, 6, 5));
  Context other(GetParam());
  const Mesh surface = contour(other, input.withHandles().c, Options({50}));
  EXPECT_EQ(surface.report.uploaded_bytes > 0, onGpu());
  Box box({7, 7, 7}, Layout::Curvilinear);
  box.c.handle = isoslab_new_handle();
  EXPECT_EQ(context.contour(box.c, Plane({1, 1, 1}, {1, 2, 3})).report.uploaded_bytes > 0, onGpu());
  const Mesh moved = context.contour(box.c, Plane({0, 2.5, 0}, {0, 1, 0}));
  EXPECT_EQ(moved.report.uploaded_bytes, 0U);
  EXPECT_NEAR(moved.area(), 36, 1e-4);
  for (const double x : {1.5, 4.25}) {
    const Mesh slice = contour(context, input.c, Plane({x, 0, 0}, {1, 0, 0}));
    EXPECT_EQ(slice.report.uploaded_bytes, 0U);
    EXPECT_NEAR(slice.point(0)[0], x, 1e-6);
  }
  EXPECT_TRUE(sameBytes(contour(other, input.c, Options({50})), surface));
}

TEST(Slice, NeedsTheHostBudgetThatItsErrorStates) {
  const Input input(randomGrid(Kind::Hexahedra, 12, 6));
  const Plane plane({6, 6, 6}, {1, 2, 3});
  Context context("cpu");
  isoslab_set_host_budget(context, 1);
  const Mesh refused = contour(context, input.c, plane);
  ASSERT_EQ(refused.status, ISOSLAB_ERROR_BUDGET);
  isoslab_set_host_budget(context, refused.report.needed_host_bytes - 1);
  EXPECT_EQ(contour(context, input.c, plane).status, ISOSLAB_ERROR_BUDGET);
  isoslab_set_host_budget(context, refused.report.needed_host_bytes);
  const Mesh mesh = contour(context, input.c, plane);
  EXPECT_TRUE(sameBytes(mesh, referenceMesh(input.c, plane)));
  EXPECT_LE(mesh.report.peak_host_bytes, refused.report.needed_host_bytes);
}

TEST(Slice, RefusesWhatIsNoPlane) {
  const Box box({3, 3, 3}, Layout::Image);
  Context context("cpu");
  EXPECT_TRUE(failsWith(context.contour(box.c, Plane({0, 0, 0}, {0, 0, 0})), ISOSLAB_ERROR_ARGUMENT,
                        "must not be zero"));
  EXPECT_TRUE(failsWith(context.contour(box.c, Plane({NAN, 0, 0}, {1, 0, 0})),
                        ISOSLAB_ERROR_ARGUMENT, "must be finite"));
  Plane capped({1, 1, 1}, {1, 0, 0});
  capped.cap = ISOSLAB_CAP_ABOVE;
  EXPECT_TRUE(failsWith(context.contour(box.c, capped), ISOSLAB_ERROR_ARGUMENT, "takes no caps"));
}

} // namespace
