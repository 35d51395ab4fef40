// vtkIsoslabPrepare, alone and in a pipeline.
#include "plug.h"

#include <vtkMultiBlockDataSet.h>
#include <vtkTIFFReader.h>
#include <vtkTIFFWriter.h>
#include <vtkUnsignedCharArray.h>

namespace {

using Preparing = PlugTest;

void AskForEveryStep(vtkIsoslabPrepare *prepare) {
  prepare->SetCropBorder(1, 2, 3);
  prepare->SetDownsample(2);
  prepare->SetCylinderToAutomatic();
  prepare->BeamHardeningOn();
  prepare->MedianOn();
  prepare->SetSmoothSigma(0.7);
}

Image Output(vtkIsoslabPrepare *prepare, const std::array<int, 6> *extent = nullptr) {
  if (extent) {
    prepare->UpdateExtent(extent->data());
  } else {
    prepare->UpdateWholeExtent();
  }
  auto image = Image::New();
  image->DeepCopy(prepare->GetOutput());
  return image;
}

bool IsHidden(vtkImageData *image, vtkIdType point) {
  vtkUnsignedCharArray *flags = image->GetPointGhostArray();
  return flags && flags->GetValue(point) & vtkDataSetAttributes::HIDDENPOINT;
}

testing::AssertionResult IsPartOf(vtkImageData *part, vtkImageData *whole) {
  const int *e = part->GetExtent();
  for (int z = e[4]; z <= e[5]; ++z) {
    for (int y = e[2]; y <= e[3]; ++y) {
      for (int x = e[0]; x <= e[1]; ++x) {
        int at[3] = {x, y, z};
        const vtkIdType mine = part->ComputePointId(at);
        const vtkIdType theirs = whole->ComputePointId(at);
        if (part->GetPointData()->GetScalars()->GetTuple1(mine) !=
                whole->GetPointData()->GetScalars()->GetTuple1(theirs) ||
            IsHidden(part, mine) != IsHidden(whole, theirs)) {
          return testing::AssertionFailure() << "they differ at " << x << " " << y << " " << z;
        }
      }
    }
  }
  return testing::AssertionResult(part->GetNumberOfPoints() > 0);
}

TEST_F(Preparing, ACropReadsOnlyItsBoxAndKeepsTypeAndPlace) {
  const Prepare prepare = MakePrepare(this->MakeReader());
  prepare->UseCropBoxOn();
  prepare->SetCropBox(10, 40, -5, 500, 50, 60);
  prepare->SetCropBorder(0, 2, 1);
  const Image output = Output(prepare);
  EXPECT_EQ(this->Reads, (std::vector<std::array<int, 6>>{{10, 40, 2, 93, 51, 59}}));
  EXPECT_EQ(output->GetScalarType(), VTK_UNSIGNED_CHAR);
  EXPECT_EQ(output->GetBounds()[2], 4);
  EXPECT_EQ(output->GetPointGhostArray(), nullptr);
  EXPECT_TRUE(IsPartOf(output, this->Whole));
}

TEST_F(Preparing, ADownsampledRampKeepsItsValuesInSpace) {
  const Image ramp = MakeImage({-7, 12, 3, 15, -9, 0}, [](int x, int, int z) { return x + 4 * z; });
  ramp->SetOrigin(100, 0, 50);
  const Prepare prepare = MakePrepare(nullptr);
  prepare->SetInputData(ramp);
  prepare->SetDownsample(3);
  const Image output = Output(prepare);
  ASSERT_EQ(output->GetNumberOfPoints(), 6 * 4 * 3);
  EXPECT_STREQ(output->GetPointData()->GetScalars()->GetName(), "field");
  for (vtkIdType i = 0; i < output->GetNumberOfPoints(); ++i) {
    const double *place = output->GetPoint(i);
    EXPECT_NEAR(output->GetPointData()->GetScalars()->GetTuple1(i),
                place[0] - 100 + 4 * (place[2] - 50), 1e-4);
  }
}

TEST_F(Preparing, TheCylindersOutsideIsHidden) {
  const Prepare prepare = MakePrepare(this->MakeReader());
  prepare->SetCylinderToManual();
  prepare->SetCylinderCenter(50, 40);
  prepare->SetCylinderRadius(20.5);
  const Image output = Output(prepare);
  for (int i = 0; i < 100 * 96; ++i) {
    const int row = i / 100;
    ASSERT_EQ(IsHidden(output, i), std::hypot(i % 100 - 50, row - 40) > 20.5) << i;
  }
  prepare->SetCylinderToAutomatic();
  const Image found = Output(prepare);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(NumberOf(found, "IsoslabCylinder", i), PlugCircle[i], i < 2 ? 1 : 3);
  }
}

TEST_F(Preparing, SlabsAndSubExtentsAreThoseOfTheWhole) {
  const Reader loaded = this->MakeReader();
  loaded->Update();
  const Prepare inMemory = MakePrepare(loaded);
  AskForEveryStep(inMemory);
  const Image whole = Output(inMemory);
  ASSERT_EQ(whole->GetNumberOfPoints(), 49 * 46 * 87);

  const Prepare prepare = MakePrepare(this->MakeReader());
  AskForEveryStep(prepare);
  const std::array<int, 6> first{5, 30, 0, 45, 10, 12};
  const std::array<int, 6> second{0, 48, 20, 21, 80, 86};
  EXPECT_TRUE(IsPartOf(Output(prepare, &first), whole));
  EXPECT_TRUE(IsPartOf(Output(prepare, &second), whole));
}

TEST_F(Preparing, AnInputBeyondTheBudgetComesInSlabs) {
  const auto prepareWithin = [this](int budget) {
    const Prepare prepare = MakePrepare(this->MakeReader());
    prepare->SetDownsample(4);
    prepare->SetCylinderToAutomatic();
    prepare->SetHostMemoryBudget(budget);
    this->Reads.clear();
    return Output(prepare);
  };
  const Image expected = prepareWithin(0);
  const Image streamed = prepareWithin(1);
  EXPECT_LE(this->ThickestRead() * 100 * 96, 1 << 19);
  EXPECT_EQ(streamed->GetNumberOfPoints(), expected->GetNumberOfPoints());
  EXPECT_TRUE(IsPartOf(streamed, expected));
}

TEST_F(Preparing, AStreamingContourFitsOnceAndGivesTheSameMesh) {
  const auto contourWithin = [this](int budget) {
    const Prepare prepare = MakePrepare(this->MakeReader());
    prepare->SetCylinderToAutomatic();
    prepare->SetSmoothSigma(0.5);
    const Filter contour = ContourOf(prepare);
    contour->AutomaticIsovalueOn();
    contour->SetCapBoundariesToBelow();
    contour->SetHostMemoryBudget(budget);
    return Surface(contour);
  };
  const Mesh expected = contourWithin(0);
  this->Reads.clear();
  const Mesh streamed = contourWithin(4);
  EXPECT_GT(CountOf(streamed, "IsoslabSlabs"), 1);
  EXPECT_TRUE(SameBytes(streamed, expected));
  EXPECT_LT(this->ThickestRead(), 90);
  const auto isOneSlice = [](const auto &extent) { return extent[4] == extent[5]; };
  EXPECT_EQ(std::count_if(this->Reads.begin(), this->Reads.end(), isOneSlice), 32);
}

TEST_F(Preparing, PiecesMakeUpTheWhole) {
  const auto contour = [this] {
    const Prepare prepare = MakePrepare(this->MakeReader());
    AskForEveryStep(prepare);
    Filter filter = ContourOf(prepare);
    filter->SetCapBoundariesToAbove();
    return filter;
  };
  std::vector<Mesh> pieces;
  for (int piece = 0; piece < 5; ++piece) {
    EXPECT_GT(pieces.emplace_back(PieceOf(contour(), piece, 5))->GetNumberOfPolys(), 0);
  }
  EXPECT_TRUE(SameTriangles(pieces, Surface(contour())));
}

TEST_F(Preparing, ContourFileGivesTheMeshOfThePipeline) {
  const Prepare prepare = MakePrepare(this->MakeReader());
  AskForEveryStep(prepare);
  const Filter contour = ContourOf(prepare);
  vtkNew<vtkIsoslabContourFile> file;
  file->SetReader(this->MakeReader());
  file->SetPreparation(prepare);
  file->SetDevice("cpu");
  for (vtkIsoslabContourAlgorithm *each :
       std::initializer_list<vtkIsoslabContourAlgorithm *>{contour, file}) {
    each->AutomaticIsovalueOn();
    each->SetCapBoundariesToBelow();
    each->KeepLargestComponentOn();
  }
  const Mesh expected = Surface(contour);
  EXPECT_TRUE(IsWatertight(expected));
  EXPECT_TRUE(SameBytes(Surface(file), expected));
  EXPECT_TRUE(SameBytes(PieceOf(file, 0, 2), expected));
  EXPECT_EQ(PieceOf(file, 1, 2)->GetNumberOfPolys(), 0);
}

TEST_F(Preparing, ANewCropOfAMultiPageTIFFHasTheRightPages) {
  const std::string path = this->TemporaryPath("plug.tif");
  vtkNew<vtkTIFFWriter> writer;
  writer->SetInputData(MakeImage({0, 9, 0, 9, 0, 29}, Waves, VTK_UNSIGNED_CHAR));
  writer->SetFileName(path.c_str());
  writer->Write();
  vtkNew<vtkTIFFReader> all;
  vtkNew<vtkTIFFReader> parts;
  all->SetFileName(path.c_str());
  parts->SetFileName(path.c_str());
  all->Update();
  const Prepare prepare = MakePrepare(parts);
  prepare->UseCropBoxOn();
  for (const int first : {10, 20, 0}) {
    prepare->SetCropBox(0, 9, 0, 9, first, first + 5);
    EXPECT_TRUE(IsPartOf(Output(prepare), all->GetOutput())) << first;
  }
}

TEST_F(Preparing, EachFailureIsOneErrorAndCanBeMended) {
  const Prepare prepare = MakePrepare(this->MakeReader());
  prepare->SetCropBorder(0, 48, 0);
  this->ExpectFailure(prepare, "The crop is empty");
  prepare->SetCropBorder(0, 0, 80);
  prepare->SetSmoothSigma(-1);
  this->ExpectFailure(prepare, "sigma is -1");
  prepare->SetSmoothSigma(0);
  prepare->SetCylinderToManual();
  prepare->SetCylinderCenter(500, 500);
  prepare->SetCylinderRadius(30);
  this->ExpectFailure(prepare, "outside the image");
  prepare->SetCylinderCenter(50, 50);
  EXPECT_EQ(Output(prepare)->GetNumberOfPoints(), 100 * 96 * 20);

  const Prepare second = MakePrepare(prepare);
  this->ExpectFailure(second, "hidden points");
  vtkNew<vtkMultiBlockDataSet> blocks;
  blocks->SetBlock(0, this->Whole);
  second->SetInputDataObject(blocks);
  this->ExpectFailure(second, "composite");
}

} // namespace
