// A GPU that fails, through the mock loader, and what "auto" does about it.
#include "faults.h"
#include "streams.h"

#include <atomic>

namespace {

class Faults : public FaultyGpuTest {
protected:
  Volume ball = ballVolume(104, 40); // large enough for "auto" to want a GPU
};

TEST_F(Faults, ANamedDeviceFailsWithTheReasonAndThenWorksAgain) {
  Volume volume = randomVolume({30, 30, 30}, ISOSLAB_UINT8, 1);
  volume.c.handle = isoslab_new_handle();
  Options options({50});
  options.slices_per_slab = 2;
  Mesh expected = referenceMesh(volume.c, options);
  for (const char *call : {"clCreateCommandQueue", "clCreateBuffer", "clCreateKernel",
                           "clEnqueueWriteBuffer", "clEnqueueCopyBuffer", "clEnqueueNDRangeKernel",
                           "clEnqueueReadBuffer", "clFlush", "clRetainEvent", "clWaitForEvents"}) {
    for (int after : {0, 2}) {
      Context context("opencl");
      ASSERT_TRUE(sameBytes(Context("opencl").contour(volume.c, options), expected));
      fail(call, after);
      EXPECT_TRUE(failsWith(context.contour(volume.c, options), ISOSLAB_ERROR_DEVICE,
                            std::string("opencl:0 failed in ") + call));
      fail("", 0);
      EXPECT_TRUE(sameBytes(context.contour(volume.c, options), expected)) << call;
    }
  }
}

TEST_F(Faults, AContextReleasesAllDriverObjectsAlsoAfterAFailure) {
  ASSERT_EQ(isoslab_open_devices(Context("opencl")), ISOSLAB_OK); // the device itself stays open
  const auto *live = static_cast<const volatile long *>(
      dlsym(dlopen(FAULTY_OPENCL, RTLD_NOW), "faulty_opencl_live_objects"));
  const long before = *live;
  {
    Context context("opencl");
    Options options({0});
    options.slices_per_slab = 30;
    for (int after : {1000, 7, 1001}) {
      fail("clEnqueueNDRangeKernel", after);
      EXPECT_EQ(context.contour(ball.c, options).status,
                after == 7 ? ISOSLAB_ERROR_DEVICE : ISOSLAB_OK);
    }
    EXPECT_GT(*live, before);
  }
  EXPECT_EQ(*live, before);
}

TEST_F(Faults, OneFailingDeviceStopsTheOthers) {
  Options options({0});
  options.slices_per_slab = 1;
  fail("clEnqueueNDRangeKernel", 0);
  EXPECT_TRUE(failsWith(Context("opencl,reference").contour(Reader(ball).volume, options),
                        ISOSLAB_ERROR_DEVICE, "failed in"));
}

TEST_F(Faults, MemoryThatCannotBePinnedStillWorks) {
  inNewProcess([&] {
    setenv("FAULTY_OPENCL_CARDS", "NVIDIA V100", 1);
    fail("pin", 0);
    Context context("opencl");
    for (int call = 0; call < 2; call++)
      EXPECT_TRUE(sameBytes(context.contour(ball.c, Options({0})),
                            Context("cpu").contour(ball.c, Options({0}))));
  });
}

TEST_F(Faults, OnlyNvidiasDriverGetsBuffersOverHostMemory) {
  inNewProcess([&] {
    setenv("FAULTY_OPENCL_CARDS", "Intel Arc,NVIDIA V100", 1);
    const auto *wrapped = static_cast<const std::atomic<size_t> *>(
        dlsym(dlopen(FAULTY_OPENCL, RTLD_NOW), "faulty_opencl_wrapped_bytes"));
    const Mesh expected = Context("cpu").contour(ball.c, Options({0}));
    for (const std::string device : {"opencl:0", "opencl:1"}) {
      Context context(device.c_str());
      for (int call = 0; call < 3; call++)
        EXPECT_TRUE(sameBytes(context.contour(ball.c, Options({0})), expected));
      EXPECT_EQ(*wrapped > 0, device == "opencl:1");
    }
  });
}

TEST_F(Faults, AutoAnswersOnTheCpuUntilTheGpuIsOpenAndForSmallJobs) {
  inNewProcess([&] {
    Context context("auto");
    Mesh first = context.contour(ball.c, Options({0}));
    EXPECT_EQ(first.device, "cpu");
    EXPECT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
    Mesh second = context.contour(ball.c, Options({0}));
    EXPECT_EQ(second.device, "opencl:0");
    EXPECT_TRUE(sameBytes(first, second));
    EXPECT_EQ(context.contour(ballVolume(30, 9).c, Options({0})).device, "cpu");
  });
}

TEST_F(Faults, ListingDevicesLeavesTheEnvironmentWhole) {
  inNewProcess([&] {
    setenv("OCL_ICD_FILENAMES", "first.so:second.so", 1);
    EXPECT_GT(isoslab_device_count(), 2U);
    EXPECT_STREQ(getenv("OCL_ICD_FILENAMES"), "first.so:second.so");
  });
}

TEST_F(Faults, TheProcessCanExitWhileTheGpuOpens) {
  inNewProcess([&] { EXPECT_EQ(Context("auto").contour(ball.c, Options({0})).device, "cpu"); });
}

TEST_F(Faults, ExitWaitsForTheCompilerBeforeItsDestructorsRun) {
  inNewProcess([&] {
    setenv("FAULTY_OPENCL_SLOW", "1", 1);
    const auto *isBuilding = static_cast<const std::atomic<bool> *>(
        dlsym(dlopen(FAULTY_OPENCL, RTLD_NOW), "faulty_opencl_is_building"));
    EXPECT_EQ(Context("auto").contour(ball.c, Options({0})).device, "cpu");
    EXPECT_TRUE(eventually([&] { return isBuilding->load(); }));
  });
}

TEST_F(Faults, AutoFinishesOnTheCpuWithAWarning) {
  Context context("auto");
  ASSERT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
  Options options({0, 15});
  options.slices_per_slab = 20;
  Mesh expected = Context("cpu").contour(ball.c, options.withEverything());
  for (int after : {0, 9, 40}) {
    fail("clEnqueueNDRangeKernel", after);
    Mesh mesh = context.contour(ball.c, options);
    EXPECT_TRUE(sameBytes(mesh, expected));
    EXPECT_EQ(mesh.device, "cpu");
    EXPECT_NE(mesh.warning.find("opencl:0 failed"), std::string::npos) << mesh.warning;
  }
  fail("clEnqueueReadBuffer", 12); // pieces that were written are not written again
  Options streamed({0});
  streamed.slices_per_slab = 20;
  Writer writer(streamed, ISOSLAB_FLOAT32);
  EXPECT_EQ(context.contour(Reader(ball).volume, streamed).device, "cpu");
  EXPECT_TRUE(sameBytes(writer.surfaces[0], Context("cpu").contour(ball.c, Options({0}))));

  fail("", 0);
  Mesh mesh = context.contour(ball.c, options);
  EXPECT_EQ(mesh.device + mesh.warning, "opencl:0");
}

TEST_F(Faults, AutoWarnsOnceOfAGpuThatDoesNotOpen) {
  inNewProcess([&] {
    fail("clBuildProgram", 0);
    Context context("auto");
    EXPECT_EQ(isoslab_open_devices(context), ISOSLAB_OK);
    EXPECT_NE(std::string(isoslab_warning(context)).find("could not compile"), std::string::npos);
    Mesh mesh = context.contour(ball.c, Options({0}));
    EXPECT_EQ(mesh.device + mesh.warning, "cpu");
  });
}

TEST_F(Faults, AWeakDeviceSaysSoAndNeedsDoubleOnlyForDoubleWork) {
  inNewProcess([&] {
    setenv("FAULTY_OPENCL_WEAK", "1", 1);
    const isoslab_device_info *info = isoslab_device_at(2);
    ASSERT_TRUE(info && info->caveat && !info->has_float64);
    Context context("opencl"), automatic("auto");
    Options options({50});
    EXPECT_TRUE(
        isClosed(context.contour(randomVolume({9, 9, 9}, ISOSLAB_INT64, 1, true).c, options)));
    EXPECT_TRUE(failsWith(context.contour(ballVolume(9, 3, ISOSLAB_FLOAT64).c, options),
                          ISOSLAB_ERROR_DEVICE, "no double precision"));
    isoslab_open_devices(automatic);
    EXPECT_EQ(automatic.contour(ball.c, options).device, "cpu");
  });
}

} // namespace
