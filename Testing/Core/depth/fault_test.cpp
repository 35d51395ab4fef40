// A GPU that fails in the middle of a wire scan, through the mock loader.
#include "../faults.h"
#include "scans.h"

namespace {

using DepthFaults = FaultyGpuTest;

TEST_F(DepthFaults, ANamedDeviceFailsWithTheReasonAndAutoStartsAgainOnTheCpu) {
  Scan scan = randomScan({256, 64, 66}, ISOSLAB_UINT8, 1); // enough for "auto" to want a GPU
  isoslab_depth_options options = depths(0, 20, 5);
  options.rows_per_chunk = 4;
  const Stack expected = resolve(Context("cpu"), scan.served(), options);
  for (const char *call :
       {"clEnqueueWriteBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
    Context named("opencl");
    fail(call, 9);
    EXPECT_TRUE(
        failsWith(resolve(named, scan, options, Delivery::ByRows), ISOSLAB_ERROR_DEVICE, call));
    fail("", 0);
    EXPECT_TRUE(sameBytes(resolve(named, scan, options), expected));
  }
  Context automatic("auto");
  scan.c.roi_start[1] = 2040; // whose warning must not hide the fallback's
  const Stack overhanging = resolve(Context("cpu"), scan, options);
  int attempt = 0;
  EXPECT_TRUE(eventually([&] {
    fail("clEnqueueNDRangeKernel", 9 + attempt++ % 2);
    const Stack stack = resolve(automatic, scan, options, Delivery::ByRows);
    EXPECT_TRUE(sameBytes(stack, overhanging));
    return stack.warning.find("opencl:0 failed") != std::string::npos;
  }));
}

} // namespace
