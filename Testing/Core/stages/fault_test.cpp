// A GPU that fails while a mesh passes through a stage.
#include "../faults.h"
#include "../streams.h"
#include "bounds.h"

namespace {

using StageFaults = FaultyGpuTest;

TEST_F(StageFaults, AutoGivesTheSamePiecesAndBoundsOnTheCpu) {
  const Volume ball = ballVolume(104, 40);
  const Mesh expected = Context("cpu").contour(ball.c, Options({0}));
  for (const char *call :
       {"clEnqueueNDRangeKernel", "clEnqueueCopyBuffer", "clEnqueueReadBuffer"}) {
    for (int after : {1, 8, 15}) {
      Context context("auto");
      ASSERT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
      Options options({0});
      options.slices_per_slab = 10;
      Writer writer(options, ball.c.type);
      fail(call, after);
      const auto [mesh, bounds] = contourWithBounds(context, ball.c, options);
      fail("", 0);
      EXPECT_NE(mesh.warning.find(call), std::string::npos) << call << " after " << after;
      EXPECT_TRUE(sameBytes(writer.surfaces[0], expected)) << call << " after " << after;
      EXPECT_EQ(bounds, boundsOf(expected));
    }
  }
}

} // namespace
