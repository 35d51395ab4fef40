// A GPU that has no room or fails, through the mock loader.
#include "Core/faults.h"

#include "isoslab_flow.h"

namespace {

using FlowFaults = FaultyGpuTest;

TEST_F(FlowFaults, ANamedDeviceFailsAndAutoGoesOnWithTheCpu) {
  const Volume volume = randomVolume({40, 36, 24}, ISOSLAB_UINT8, 1); // "auto" wants a GPU for it
  isoslab_flow_options options = isoslab_flow_defaults();
  options.threshold = 60;
  options.axes = ISOSLAB_AXIS_Y;
  options.tolerance = 0.1;
  const auto permeability = [&](isoslab_context *context) {
    isoslab_flow_result *result = nullptr;
    isoslab_flow(context, &volume.c, &options, &result);
    const double found = result ? result->permeability[1] : -1;
    isoslab_flow_result_destroy(result);
    return found;
  };
  const auto fellBack = [](isoslab_context *context, const char *cause) {
    const std::string warning = isoslab_warning(context);
    return warning.find(cause) != std::string::npos &&
           warning.find("using cpu") != std::string::npos;
  };
  const double expected = permeability(Context("cpu"));
  ASSERT_GT(expected, 0);
  const Context cramped("auto"), named("opencl");
  isoslab_set_device_budget(cramped, 500000);
  ASSERT_TRUE(eventually([&] {
    EXPECT_EQ(permeability(cramped), expected);
    return fellBack(cramped, "device memory budget");
  }));
  for (const auto &[call, after] : {std::pair{"clCreateBuffer", 9},
                                    {"clEnqueueNDRangeKernel", 400},
                                    {"clEnqueueReadBuffer", 20}}) {
    fail(call, after);
    EXPECT_EQ(permeability(named), -1);
    EXPECT_NE(std::string(isoslab_error(named)).find(call), std::string::npos);
    fail(call, after + 1);
    const Context automatic("auto");
    EXPECT_EQ(permeability(automatic), expected);
    EXPECT_TRUE(fellBack(automatic, call)) << isoslab_warning(automatic);
  }
}

} // namespace
