// Bad input gives one clear error and an empty output, and the next update works.
#include "process_memory.h"
#include "sanitizer.h"
#include "support.h"

#include <vtkCommand.h>
#include <vtkFloatArray.h>
#include <vtkStringArray.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace {

class FailureTest : public VTKTest {
protected:
  // After a good update, so that there is an old mesh to get rid of.
  void SetUp() override {
    VTKTest::SetUp();
    this->ExpectBall();
  }

  void ExpectBall() {
    EXPECT_EQ(Surface(this->Contour)->GetNumberOfPolys(), BallTriangles);
    EXPECT_EQ(this->Contour->GetErrorCode(), 0U);
  }

  void ContourBy(const char *name) {
    this->Contour->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, name);
  }

  const Image Ball = MakeBall();
  const Filter Contour = MakeFilter(this->Ball, BallIsovalue);
};

TEST_F(FailureTest, NoArray) {
  this->Ball->GetPointData()->SetActiveScalars(nullptr);
  this->Ball->Modified();
  this->ExpectFailure(this->Contour, "no array to contour");
  this->ContourBy("missing");
  this->ExpectFailure(this->Contour, "no point array named 'missing'");
  this->ContourBy("field");
  this->ExpectBall();
}

TEST_F(FailureTest, ArrayOfStrings) {
  AddPointArray(this->Ball, vtkNew<vtkStringArray>(), "label", Waves);
  this->ContourBy("label");
  this->ExpectFailure(this->Contour, "'label' does not hold numbers");
}

TEST_F(FailureTest, ArrayOfTheWrongLength) {
  vtkNew<vtkFloatArray> stub;
  stub->SetName("short");
  stub->InsertNextValue(1);
  this->Ball->GetPointData()->AddArray(stub);
  this->ExpectBall();
  EXPECT_EQ(this->TakeMessages().size(), 1U);
  this->Contour->InterpolateAttributesOff();
  this->ExpectBall();
  this->ContourBy("short");
  this->ExpectFailure(this->Contour, "'short' has 1 tuples, but the input needs 9261");
}

TEST_F(FailureTest, MissingComponent) {
  this->Contour->SetArrayComponent(1);
  this->ExpectFailure(this->Contour, "omponent");
  this->Contour->SetArrayComponent(0);
  this->ExpectBall();
}

TEST_F(FailureTest, NaNIsovalue) {
  this->Contour->SetValue(0, std::nan(""));
  this->ExpectFailure(this->Contour, "sovalue");
  this->Contour->SetValue(0, BallIsovalue);
  this->ExpectBall();
}

TEST_F(FailureTest, UnknownOrMissingDevice) {
  for (const std::string device : {"abacus", "cuda:15", "opencl:15"}) {
    this->Contour->SetDevice(device.c_str());
    this->ExpectFailure(this->Contour, device.substr(0, device.find(':')));
    EXPECT_FALSE(this->Contour->OpenDevices());
    EXPECT_EQ(this->TakeMessages().size(), 1U);
  }
  this->Contour->SetDevice(nullptr);
  this->ExpectBall();
}

TEST_F(FailureTest, TooManyTriangles) {
  this->Contour->SetMaximumTriangles(BallTriangles - 1);
  this->ExpectFailure(this->Contour, "824");
  this->Contour->SetMaximumTriangles(BallTriangles);
  this->ExpectBall();
  this->Contour->SetMaximumTriangles((vtkTypeInt64{1} << 32) + 1);
  this->ExpectBall();
}

TEST_F(FailureTest, TooSmallABudget) {
  const auto wide = Image::New();
  wide->SetDimensions(4096, 4096, 2);
  wide->AllocateScalars(VTK_UNSIGNED_CHAR, 1);
  wide->GetPointData()->GetScalars()->Fill(0);
  this->Contour->SetInputData(wide);
  this->Contour->SetHostMemoryBudget(1);
  this->ExpectFailure(this->Contour, "budget");
  this->Contour->SetInputData(this->Ball);
  this->Contour->SetHostMemoryBudget(0);
  this->ExpectBall();
}

TEST_F(FailureTest, FailedAllocation) {
  if (IsSanitized())
    GTEST_SKIP() << "a sanitizer cannot work under a limit on address space";
  // Every edge is crossed, which makes a mesh of about 150 MB.
  const auto checkers = [](int x, int y, int z) { return (x + y + z) % 2 * 100; };
  this->Contour->SetInputData(MakeImage({0, 99, 0, 99, 0, 99}, checkers));
  rlimit original{};
  ASSERT_EQ(getrlimit(RLIMIT_AS, &original), 0);
  const rlimit tight{rlim_t(ProcessMemory().addressBytes) + (16 << 20), original.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_AS, &tight), 0);
  this->Contour->Update();
  ASSERT_EQ(setrlimit(RLIMIT_AS, &original), 0);
  this->ExpectFailure(this->Contour, "emory");
  this->Contour->Modified();
  EXPECT_EQ(Surface(this->Contour)->GetNumberOfPoints(), 3 * 99 * 100 * 100);
}

using ProgressTest = FailureTest;

TEST_F(ProgressTest, RisesToOneInSteps) {
  std::vector<double> seen;
  Observe(this->Contour, vtkCommand::ProgressEvent,
          [&] { seen.push_back(this->Contour->GetProgress()); });
  this->Contour->SetSlicesPerSlab(2);
  this->ExpectBall();
  ASSERT_FALSE(seen.empty());
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_EQ(seen.back(), 1);
  EXPECT_GE(std::count_if(seen.begin(), seen.end(), [](double f) { return f > 0 && f < 1; }), 3);
}

TEST_F(ProgressTest, AbortGivesAnEmptyOutputAndNoError) {
  double abortAt = 0;
  Observe(this->Contour, vtkCommand::ProgressEvent, [&] {
    if (this->Contour->GetProgress() >= abortAt && this->Contour->GetProgress() < 1) {
      this->Contour->SetAbortExecute(1);
    }
  });
  this->Contour->SetSlicesPerSlab(1);
  for (const double fraction : {0.0, 0.4, 0.8}) {
    abortAt = fraction;
    this->Contour->Modified();
    EXPECT_EQ(Surface(this->Contour)->GetNumberOfPoints(), 0) << fraction;
    abortAt = 2;
    this->Contour->SetAbortExecute(0);
    this->ExpectBall();
  }
}

} // namespace
