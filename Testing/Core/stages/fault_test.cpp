// A GPU that fails while a mesh and its ranges are made.
#include "../faults.h"
#include "../ranges.h"

namespace {

using RangeFaults = FaultyGpuTest;

TEST_F(RangeFaults, AutoGivesTheSameMeshAndRangesOnTheCpu) {
  const Volume ball = ballVolume(104, 40);
  const Mesh expected = Context("cpu").contour(ball.c, Options({0}));
  for (const char *call : {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
    for (int after : {1, 8, 15}) {
      Context context("auto");
      ASSERT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
      Options options({0});
      options.slices_per_slab = 10;
      fail(call, after);
      const Mesh mesh = contourCheckingRanges(context, ball.c, options);
      fail("", 0);
      EXPECT_NE(mesh.warning.find(call), std::string::npos) << call << " after " << after;
      EXPECT_TRUE(sameBytes(mesh, expected)) << call << " after " << after;
    }
  }
}

} // namespace
