// Bad input and cancelling end the call on all ranks alike.
#include "fields.h"

namespace {

class DistanceCall : public DeviceTest {};
FOR_ALL_DEVICES(DistanceCall);

// Alone and on three ranks.
void expectRefusal(const isoslab_volume &volume, const isoslab_distance_options &options,
                   const std::string &words, isoslab_status status = ISOSLAB_ERROR_ARGUMENT) {
  EXPECT_TRUE(failsWith(distanceOf(Context("cpu"), volume, options), status, words));
  EXPECT_TRUE(failsWith(distanceOnRanks("cpu", {2, volume.dims[2] - 4, 2}, volume, options), status,
                        words));
}

constexpr Dims small = {7, 8, 9};

Volume constantBut(double value, double exception) {
  return {small, ISOSLAB_FLOAT64, [=](int x, int y, int z) {
            return Dims{x, y, z} == Dims{1, 2, 8} ? exception : value;
          }};
}

TEST(DistanceErrors, NoSeeds) {
  const Volume zeros = constantBut(0, 0), ones = constantBut(1, 1);
  for (const auto source : {ISOSLAB_FROM_LEVEL_SET, ISOSLAB_FROM_MASK, ISOSLAB_FROM_NODES,
                            ISOSLAB_FROM_POINTS, ISOSLAB_FROM_MESH, ISOSLAB_FROM_VALUES})
    expectRefusal(zeros.c, from(source, 5), "no seeds");
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  expectRefusal(ones.c, options, "no seeds");
  options.exact = 1;
  expectRefusal(zeros.c, options, "no seeds");
  expectRefusal(ones.c, options, "no seeds");
  options.is_unsigned = 1;
  expectRefusal(zeros.c, options, "no seeds");
  EXPECT_EQ(referenceField(ones.c, options).values, std::vector<float>(ones.sampleCount(), 0));
  options = from(ISOSLAB_FROM_NODES);
  options.speed = &zeros.c;
  expectRefusal(ones.c, options, "walls");
}

TEST(DistanceErrors, BadSamplesAndSpeeds) {
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  expectRefusal(constantBut(0, NAN).c, options, "the sample at (1, 2, 8) is nan");
  expectRefusal(constantBut(1, NAN).c, from(ISOSLAB_FROM_VALUES), "value at (1, 2, 8) is nan");
  expectRefusal(constantBut(1, -2).c, from(ISOSLAB_FROM_VALUES), "value at (1, 2, 8) is -2");
  for (const double bad : {-1.0, 1e-10, 2e9, double{NAN}, double{inf}}) {
    const Volume speed = constantBut(1, bad);
    options.speed = &speed.c;
    expectRefusal(oneNode(small, {}).c, options, "the speed at (1, 2, 8)");
  }
}

TEST(DistanceErrors, MismatchedGrids) {
  Volume speed = oneNode({8, 7, 9}, {});
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  options.speed = &speed.c;
  expectRefusal(oneNode(small, {}).c, options,
                "the speed is 8 x 7 x 9, and the volume is 7 x 8 x 9");
  speed.c.spacing[1] = 2;
  expectRefusal(oneNode({8, 7, 9}, {}).c, options, "the spacing along y is 2");
}

TEST(DistanceErrors, OpenAndDamagedMeshes) {
  Surface box;
  box.addBox({1, 1, 1}, {5, 5, 5});
  // Without one triangle, without a face that no row passes through, and as a tube.
  for (const int missing : {1, 2, 4}) {
    Surface open = box;
    open.triangles.resize(12 - missing);
    isoslab_distance_options options = open.options();
    expectRefusal(gridOf(small), options, "the mesh is open");
    options.is_unsigned = 1;
    EXPECT_EQ(referenceField(gridOf(small), options).at(2, 3, 2), 1);
  }
  for (const int32_t id : {-1, 8}) {
    Surface damaged = box;
    damaged.triangles[5][1] = id;
    expectRefusal(gridOf(small), damaged.options(), "triangle 5 names point " + std::to_string(id));
  }
  box.points[3][1] = NAN;
  expectRefusal(gridOf(small), box.options(), "point 3 of the mesh is not finite");
  box.points[3][1] = 1e7;
  expectRefusal(gridOf(small), box.options(), "2^20", ISOSLAB_ERROR_LIMIT);
}

TEST(DistanceErrors, BadOptionsAndGeometry) {
  const Volume mask = oneNode(small, {});
  const isoslab_preparation preparation = isoslab_preparation_defaults();
  const Surface beyond{{{1, 1, 1}, {1, 7.5, 1}}, {}}, within{{{1, 1, 1}}, {}};
  const double early = -1;
#define EXPECT_REFUSAL(change, ...)                                                                \
  {                                                                                                \
    isoslab_volume volume = mask.c;                                                                \
    isoslab_distance_options options = from(ISOSLAB_FROM_LEVEL_SET, 0.5);                          \
    change;                                                                                        \
    expectRefusal(volume, options, __VA_ARGS__);                                                   \
  }
  EXPECT_REFUSAL(options.isovalue = NAN, "isovalue")
  EXPECT_REFUSAL(options.maximum_distance = -1, "maximum distance")
  EXPECT_REFUSAL((options.exact = 1, options.speed = &mask.c), "takes no speed")
  EXPECT_REFUSAL((options = within.options(), options.exact = 1), "exact transform")
  EXPECT_REFUSAL(options.inside = &mask.c, "inside mask")
  EXPECT_REFUSAL(options = beyond.options(), "seed point 1 lies outside the grid along y")
  EXPECT_REFUSAL((options = within.options(), options.start_times = &early), "starts at -1")
  EXPECT_REFUSAL(volume.samples = nullptr, "neither")
  EXPECT_REFUSAL(volume.preparation = &preparation, "preparation")
  EXPECT_REFUSAL(volume.positions = &early, "must be an image")
  EXPECT_REFUSAL(volume.dims[0] = 0, "no nodes")
  EXPECT_REFUSAL(volume.spacing[2] = 0, "spacing along z")
  EXPECT_REFUSAL(volume.spacing[2] = 1001, "ratio", ISOSLAB_ERROR_LIMIT)
  EXPECT_REFUSAL(volume.direction[1] = 0.5, "perpendicular")

  Context context("cpu");
  isoslab_distance_options options = from(ISOSLAB_FROM_MASK);
  float place = 0;
  EXPECT_EQ(isoslab_distance(context, &mask.c, &options, nullptr), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_distance(context, &mask.c, nullptr, &place), ISOSLAB_ERROR_ARGUMENT);
  EXPECT_EQ(isoslab_distance(context, nullptr, &options, &place), ISOSLAB_ERROR_ARGUMENT);
  const isoslab_volume wide = gridOf({1 << 15, 1 << 15, 1});
  options.exact = 1;
  EXPECT_EQ(isoslab_distance(context, &wide, &options, &place), ISOSLAB_ERROR_LIMIT);
}

TEST(DistanceErrors, OneRanksTroubleEndsAll) {
  const Volume mask = oneNode(small, {});
  auto with = [&](const std::function<void(RankCall &)> &trouble) {
    return distanceOnRanks("cpu", {3, 3, 3}, mask.c, from(ISOSLAB_FROM_MASK), [&](RankCall &call) {
      if (call.rank == 2)
        trouble(call);
    });
  };
  const isoslab_status argument = ISOSLAB_ERROR_ARGUMENT;
  EXPECT_TRUE(failsWith(with([](RankCall &call) { call.options.exact = 1; }), argument,
                        "different grids or options"));
  EXPECT_TRUE(failsWith(with([](RankCall &call) { call.ranks.slice_count--; }), argument,
                        "8 of the grid's 9"));
  EXPECT_TRUE(
      failsWith(with([](RankCall &call) { call.ranks.first_slice++, call.ranks.slice_count--; }),
                argument, "do not follow"));
  EXPECT_TRUE(
      failsWith(with([](RankCall &call) { call.volume.dims[2]--; }), argument, "slices 5 to 8"));
  EXPECT_TRUE(failsWith(with([](RankCall &call) { isoslab_set_device(call.context, "cuda:15"); }),
                        ISOSLAB_ERROR_DEVICE, "cuda"));
  EXPECT_TRUE(failsWith(with([](RankCall &call) { isoslab_set_host_budget(call.context, 1); }),
                        ISOSLAB_ERROR_BUDGET, "host"));
  EXPECT_TRUE(failsWith(with([](RankCall &call) {
                          call.volume.samples = nullptr;
                          call.volume.read = [](void *, int64_t, int64_t, void *) {
                            return ISOSLAB_ERROR_IO;
                          };
                        }),
                        ISOSLAB_ERROR_IO, "could not be read"));
}

TEST_P(DistanceCall, CanBeCancelledAtAnyPointOnAnyRank) {
  for (const unsigned seed : {0, 6}) {
    const Problem problem(seed, {21, 13, 19});
    for (double when : {0.0, 0.1, 0.4}) {
      const isoslab_progress_fn stop = [](void *user, double done) -> int {
        return done < *static_cast<double *>(user);
      };
      const Field field = distanceOnRanks(
          GetParam(), {6, 6, 7}, problem.volume.c, problem.options, [&](RankCall &call) {
            isoslab_set_progress(call.context, call.rank == 1 ? stop : nullptr, &when);
          });
      EXPECT_TRUE(failsWith(field, ISOSLAB_CANCELLED, "cancelled")) << seed << " " << when;
      isoslab_set_progress(context, stop, &when);
      EXPECT_TRUE(failsWith(distanceOf(context, problem.volume.c, problem.options),
                            ISOSLAB_CANCELLED, "cancelled"));
      isoslab_set_progress(context, nullptr, nullptr);
    }
    EXPECT_TRUE(sameField(distanceOf(context, problem.volume.c, problem.options),
                          referenceField(problem.volume.c, problem.options)));
  }
}

} // namespace
