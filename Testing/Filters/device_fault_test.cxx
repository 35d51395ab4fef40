// A device that fails in the middle of an update, by way of the core tests' mock OpenCL loader.
#include "support.h"

#include <isoslab.h>

#include <cstdlib>

namespace {

class DeviceFaultTest : public VTKTest {
protected:
  void SetUp() override {
    VTKTest::SetUp();
    setenv("ISOSLAB_OPENCL_LIBRARY", FAULTY_OPENCL, 1);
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

} // namespace
