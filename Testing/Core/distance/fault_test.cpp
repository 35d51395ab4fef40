// A GPU that fails on one rank, at any point.
#include "Core/faults.h"
#include "fields.h"

namespace {

class DistanceOnFaultyGpu : public FaultyGpuTest {
protected:
  // Rank 1 has enough nodes for "auto" to take the GPU.
  Field onRanks(const char *device) const {
    return distanceOnRanks("cpu", {4, 64, 4}, seed.c, options, [&](RankCall &call) {
      if (call.rank == 1)
        isoslab_set_device(call.context, device);
    });
  }

  Volume seed = oneNode({128, 128, 72}, {5, 5, 2});
  isoslab_distance_options options = from(ISOSLAB_FROM_NODES);
};

TEST_F(DistanceOnFaultyGpu, EndsAllRanksOrStartsThemAgain) {
  options.maximum_distance = 6;
  // A budget of one byte shows when the GPU has opened.
  Context waiter("auto");
  isoslab_set_device_budget(waiter, 1);
  ASSERT_TRUE(eventually([&] { return !distanceOf(waiter, seed.c, options).warning.empty(); }));
  for (const int exact : {0, 1}) {
    options.exact = exact;
    const Field expected = distanceOf(Context("cpu"), seed.c, options);
    for (const auto &[call, after] : {std::pair{"clCreateBuffer", 0},
                                      {"clEnqueueNDRangeKernel", 1},
                                      {"clEnqueueReadBuffer", 2}}) {
      fail(call, after);
      EXPECT_TRUE(failsWith(onRanks("opencl"), ISOSLAB_ERROR_DEVICE, call));
      fail(call, after + 1);
      const Field field = onRanks("auto");
      EXPECT_TRUE(sameField(field, expected)) << call;
      EXPECT_NE(field.warning.find("using cpu instead"), std::string::npos) << call;
    }
  }
}

} // namespace
