// A device that fails in the middle of an update, by way of the core tests' mock OpenCL loader.
#include "support.h"

#include <isoslab.h>

#include <vtkCommand.h>

#include <cstdlib>
#include <thread>

namespace {

class DeviceFaultTest : public VTKTest {
protected:
  void SetUp() override {
    VTKTest::SetUp();
    setenv("ISOSLAB_OPENCL_LIBRARY", FAULTY_OPENCL, 1);
    setenv("ISOSLAB_TRUST_OPENCL", "1", 1); // or its trials would meet the failures first
    setenv("ISOSLAB_CACHE_DIR", "", 1);     // or PoCL would compile every kernel, to be stored
    if (isoslab_backend_problem("opencl")) {
      GTEST_SKIP() << isoslab_backend_problem("opencl");
    }
  }

  void TearDown() override {
    Repair();
    VTKTest::TearDown();
  }

  static void Break(const char *call) { setenv("FAULTY_OPENCL_CALL", call, 1); }
  static void Repair() { unsetenv("FAULTY_OPENCL_CALL"); }
};

TEST_F(DeviceFaultTest, NamedDeviceGivesOneErrorAndWorksAgainOnceRepaired) {
  for (const char *call : {"clCreateBuffer", "clEnqueueNDRangeKernel", "clEnqueueReadBuffer"}) {
    SCOPED_TRACE(call);
    const Filter filter = MakeFilter(MakeBall(), BallIsovalue);
    filter->SetDevice("opencl");
    Break(call);
    this->ExpectFailure(filter, "opencl");
    Repair();
    filter->Modified();
    EXPECT_EQ(Surface(filter)->GetNumberOfPolys(), BallTriangles);
  }
}

TEST_F(DeviceFaultTest, LaterTimeStepsNeedNoNewKernelsOrDeviceBuffers) {
  const Filter filter = MakeFilter(MakeBall(), BallIsovalue);
  filter->SetDevice("opencl");
  filter->Update();
  for (const char *call : {"clBuildProgram", "clCreateKernel", "clCreateBuffer"}) {
    Break(call);
    filter->SetInputData(MakeBall());
    EXPECT_EQ(Surface(filter)->GetNumberOfPolys(), BallTriangles) << call;
    EXPECT_GT(filter->GetLastReport()->uploaded_bytes, 0U);
  }
}

TEST_F(DeviceFaultTest, AutoFinishesOnTheCPUWithAWarning) {
  if (!isoslab_backend_problem("cuda")) {
    GTEST_SKIP() << "auto prefers CUDA to the mock";
  }
  // Large enough to repay a GPU.
  const Filter filter = MakeFilter(MakeImage({0, 199, 0, 199, 0, 199}, Waves), WavesIsovalue);
  const Mesh expected = Surface(filter);
  filter->SetDevice("auto");
  ASSERT_TRUE(filter->OpenDevices());
  Break("clEnqueueNDRangeKernel");
  const Mesh mesh = Surface(filter);
  EXPECT_TRUE(SameBytes(mesh, expected));
  EXPECT_EQ(DeviceOf(mesh), "cpu");
  EXPECT_EQ(filter->GetErrorCode(), 0U);
  const std::vector<std::string> messages = this->TakeMessages();
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "Warning", messages[0]);
}

// Their kernels are compiled in the background, which OpenDevices() does not wait for.
bool AutoTakesHistogramsToTheGPU(vtkImageData *image) {
  isoslab_volume volume = isoslab_volume_defaults();
  volume.samples = image->GetScalarPointer();
  volume.type = ISOSLAB_FLOAT32;
  std::copy_n(image->GetDimensions(), 3, volume.dims);
  isoslab_context *context = isoslab_context_create();
  bool isOnGPU = false;
  for (int attempt = 0; attempt < 300 && !isOnGPU; ++attempt) {
    double threshold = 0;
    isoslab_otsu(context, &volume, &threshold);
    isOnGPU = isoslab_last_report(context)->uploaded_bytes > 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
  isoslab_context_destroy(context);
  return isOnGPU;
}

TEST_F(DeviceFaultTest, AWarningOfTheAutomaticIsovalueIsKept) {
  if (!isoslab_backend_problem("cuda")) {
    GTEST_SKIP() << "auto prefers CUDA to the mock";
  }
  const Image image = MakeImage({0, 127, 0, 127, 0, 127}, Waves);
  const Filter filter = MakeFilter(image, WavesIsovalue);
  filter->SetDevice("auto");
  filter->AutomaticIsovalueOn();
  ASSERT_TRUE(filter->OpenDevices() && AutoTakesHistogramsToTheGPU(image));
  Break("clEnqueueNDRangeKernel");
  Observe(filter, vtkCommand::ProgressEvent, [algorithm = filter.Get()] {
    if (algorithm->GetProgress() > 0.1) {
      Repair(); // in the middle of the histogram, so the contour has nothing to warn of
    }
  });
  EXPECT_GT(Surface(filter)->GetNumberOfPolys(), 0);
  const std::vector<std::string> messages = this->TakeMessages();
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "using cpu instead", messages[0]);
}

} // namespace
