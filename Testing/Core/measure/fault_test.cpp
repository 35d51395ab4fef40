// A GPU that fails in the middle of a measurement, through the mock loader.
#include "Core/faults.h"
#include "measured.h"

namespace {

using MeasureFaults = FaultyGpuTest;

TEST_F(MeasureFaults, ANamedDeviceFailsAndAutoStartsAgainOnTheCpu) {
  Volume volume = streakyVolume({128, 128, 64}, ISOSLAB_UINT8, 1, 40); // "auto" wants a GPU for it
  Pores pores(0);
  pores.use_otsu = 1;
  pores.slices_per_slab = 16;
  Measured expected(Context("cpu"), volume.c, pores, true);
  Context named("opencl"), automatic("auto");
  ASSERT_EQ(Measured(named, volume.c, pores).all(), expected.all());
  for (const char *call : {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
    for (int after : {0, 5, 9}) {
      fail(call, after);
      EXPECT_TRUE(Measured(named, volume.c, pores).failsWith(ISOSLAB_ERROR_DEVICE, call));
      fail("", 0);
    }
  }
  ASSERT_TRUE(eventually([&] {
    Measured(automatic, volume.c, pores).all();
    return std::string(isoslab_last_report(automatic)->device) != "cpu";
  }));
  fail("clEnqueueReadBuffer", 9);
  Measured found(automatic, volume.c, pores, true);
  EXPECT_EQ(found.all(), expected.all());
  EXPECT_TRUE(found.labels == expected.labels);
  EXPECT_NE(std::string(isoslab_warning(automatic)).find("using cpu instead"), std::string::npos);
}

} // namespace
