// No two points of a surface are equal as floats, so merging them changes nothing.
#include "Core/floats.h"
#include "shells.h"

#include <random>

namespace {

using Merging = DeviceTest;
FOR_ALL_DEVICES(Merging);

const Dims dims = {11, 8, 7};

// Most samples are 1, or within rounding of it. The others are as far from it as the type allows.
Volume tiedVolume(isoslab_type type, unsigned seed) {
  std::mt19937 random(seed);
  const std::vector<double> whole = {0, 1, 1, 2},
                            real = {0,        1, 1,     1 - 0x1p-24, 1 + 0x1p-23, 1 + 1e-12,
                                    1 - 1e-5, 2, -1e30, HUGE_VAL,    -HUGE_VAL};
  const auto &values = type == ISOSLAB_UINT8 ? whole : real;
  return {dims, type, [&](int, int, int) { return values[random() % values.size()]; }};
}

void expectDistinctPoints(Context &context, const std::function<void(isoslab_volume &)> &place) {
  unsigned seed = 0;
  for (isoslab_type type : {ISOSLAB_UINT8, ISOSLAB_FLOAT32, ISOSLAB_FLOAT64})
    for (isoslab_method method : bothMethods)
      for (isoslab_cap cap : {ISOSLAB_CAP_NONE, ISOSLAB_CAP_ABOVE, ISOSLAB_CAP_BELOW}) {
        Volume volume = tiedVolume(type, ++seed);
        place(volume.c);
        Options options({seed % 2 ? 1 : 1 + 1e-9}, method);
        options.cap = cap;
        Mesh mesh = context.contour(volume.c, options);
        ASSERT_TRUE(hasDistinctFloats(mesh)) << "seed " << seed;
        ASSERT_TRUE(sameBytes(mesh, referenceMesh(volume.c, options))) << "seed " << seed;
      }
}

TEST_P(Merging, LeavesImagesAlone) {
  const std::array<double, 9> directions[] = {
      {1, 0, 0, 0, 1, 0, 0, 0, 1},
      {2. / 3, -1. / 3, 2. / 3, 2. / 3, 2. / 3, -1. / 3, -1. / 3, 2. / 3, 2. / 3},
      {1, 0.9, 0, 0, 0.2, 0.4, 0.2, 0, -1}};
  for (const auto &direction : directions)
    for (Vector origin : {Vector{0, 0, 0}, {-3, 1000.1, -250}})
      for (Vector spacing : {Vector{1, 1, 1}, {0.7, -0.031, 5.345}})
        expectDistinctPoints(context, [&](isoslab_volume &volume) {
          std::copy(direction.begin(), direction.end(), volume.direction);
          std::copy(origin.begin(), origin.end(), volume.origin);
          std::copy(spacing.begin(), spacing.end(), volume.spacing);
        });
}

TEST_P(Merging, LeavesTheFarEndOfALongImageAlone) {
  expectDistinctPoints(context, [](isoslab_volume &volume) {
    std::copy(dims.begin(), dims.end(), volume.whole_dims);
    volume.whole_dims[0] += volume.start[0] = 300000;
    volume.spacing[0] = 0.37;
  });
}

template <class T> void expectDistinctOnGrids(Context &context, isoslab_type type, double origin) {
  std::vector<T> axes[3], positions;
  for (int i = 0; i < dims[0]; i++) {
    axes[0].push_back(T(origin + i * i / 4.0));
    axes[1].push_back(T(origin - std::sqrt(i)));
    axes[2].push_back(T(-5 + 1.7 * i));
  }
  for (int i = 0; i < dims[0] * dims[1] * dims[2]; i++) {
    const int64_t x = i % dims[0], y = i / dims[0] % dims[1], z = i / dims[0] / dims[1];
    const double radius = double(9 + x), angle = double(y) / 9;
    positions.insert(positions.end(), {T(origin + radius * std::cos(angle)),
                                       T(radius * std::sin(angle)), T(double(z) + radius / 5)});
  }
  expectDistinctPoints(context, [&](isoslab_volume &volume) {
    volume.position_type = type;
    for (int axis = 0; axis < 3; axis++)
      volume.coordinates[axis] = axes[axis].data();
  });
  expectDistinctPoints(context, [&](isoslab_volume &volume) {
    volume.position_type = type;
    volume.positions = positions.data();
  });
}

TEST_P(Merging, LeavesOtherGridsAlone) {
  for (double origin : {0, 30000})
    expectDistinctOnGrids<float>(context, ISOSLAB_FLOAT32, origin);
  expectDistinctOnGrids<double>(context, ISOSLAB_FLOAT64, 100);
}

TEST_P(Merging, MovesOnlyPointsAtSamplesAndOnlyALittle) {
  Volume ramp({100, 2, 2}, ISOSLAB_FLOAT32, [](int x, int, int) { return x; });
  auto placeOf = [&](double isovalue, isoslab_precision precision) {
    Options options({isovalue});
    options.precision = precision;
    return context.contour(ramp.c, options).point(0)[0] - ramp.c.origin[0];
  };
  const double step = 0x1p-17; // of a float between 64 and 128
  for (isoslab_precision precision : {ISOSLAB_PRECISION_AUTO, ISOSLAB_PRECISION_DOUBLE}) {
    EXPECT_EQ(placeOf(70, precision), 70 - 3 * step);
    EXPECT_EQ(placeOf(70 + step, precision), 70 + 3 * step);
    EXPECT_EQ(placeOf(70 + 4 * step, precision), 70 + 4 * step);
  }
  ramp.c.origin[0] = 1e5; // double points do not pay for what float cannot tell here
  EXPECT_LT(placeOf(70, ISOSLAB_PRECISION_DOUBLE), 70);
  EXPECT_GT(placeOf(70, ISOSLAB_PRECISION_DOUBLE), 70 - 1e-10);
}

} // namespace
