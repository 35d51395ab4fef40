// Automatic isovalues, caps, components and labels in the contour filters.
#include "plug.h"

#include <vtkAppendFilter.h>
#include <vtkFloatArray.h>
#include <vtkMassProperties.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkUnsignedCharArray.h>

#include <set>

namespace {

using Closing = PlugTest;

double VolumeOf(vtkPolyData *mesh) {
  vtkNew<vtkMassProperties> mass;
  mass->SetInputData(mesh);
  return mass->GetVolume();
}

double ThresholdOf(vtkIsoslabContour *contour) {
  contour->AutomaticIsovalueOn();
  contour->Update();
  return NumberOf(contour->GetOutputDataObject(0), "IsoslabIsovalue");
}

Image TwoLevels(int low, int high) {
  return MakeImage({0, 9, 0, 9, 0, 9}, [=](int x, int, int) { return x < 5 ? low : high; });
}

// Two boxes that touch, and a single sample in a corner.
double Organs(int x, int y, int z) {
  if (x + y + z == 0) {
    return 9;
  }
  return y < 3 || z < 3 ? 0 : (x < 4 ? 1 : 5);
}

TEST_F(Closing, TheThresholdIsOfAllCellsWhateverHoldsThem) {
  EXPECT_EQ(ThresholdOf(MakeFilter(TwoLevels(0, 255), 1)), 127.5);

  vtkNew<vtkAppendFilter> cells;
  cells->SetInputData(TwoLevels(10, 20));
  EXPECT_EQ(ThresholdOf(ContourOf(cells)), 15);

  vtkNew<vtkMultiBlockDataSet> blocks;
  blocks->SetBlock(0, TwoLevels(0, 10));
  blocks->SetBlock(1, TwoLevels(200, 210));
  EXPECT_EQ(ThresholdOf(MakeFilter(blocks, 1)), 105);
}

TEST_F(Closing, HiddenPointsDoNotCountForTheThreshold) {
  // Without the air around them, the split falls between the pores and the solid.
  const Image image = MakeImage({0, 29, 0, 29, 0, 3}, [](int x, int y, int) {
    return std::hypot(x - 15, y - 15) > 10 ? 0 : (x < 15 ? 200 : 220);
  });
  const Prepare prepare = MakePrepare(nullptr);
  prepare->SetInputData(image);
  EXPECT_EQ(ThresholdOf(ContourOf(prepare)), 100);
  prepare->SetCylinderToManual();
  prepare->SetCylinderCenter(15, 15);
  prepare->SetCylinderRadius(9);
  EXPECT_EQ(ThresholdOf(ContourOf(prepare)), 210);
}

TEST_F(Closing, GhostRowsOfAPictureDoNotCountForTheThreshold) {
  for (const std::array<int, 6> &extent : {std::array{0, 9, 0, 9, 4, 4}, {0, 9, 4, 4, 0, 9}}) {
    const Image piece = MakeImage(
        extent, [](int x, int y, int z) { return std::max(y, z) > 7 ? 250 : (x < 5 ? 0 : 10); });
    AddCellArray(piece, vtkNew<vtkUnsignedCharArray>(), vtkDataSetAttributes::GhostArrayName(),
                 [](int, int y, int z) { return std::max(y, z) >= 8; });
    EXPECT_EQ(ThresholdOf(MakeFilter(piece, 1)), 5);
  }
}

TEST_F(Closing, SlabsAndPiecesShareOneThresholdAndCloseUp) {
  const auto contour = [this](int budget) {
    Filter filter = ContourOf(this->MakeReader());
    filter->AutomaticIsovalueOn();
    filter->SetCapBoundariesToBelow();
    filter->SetHostMemoryBudget(budget);
    return filter;
  };
  const Mesh whole = Surface(contour(0));
  this->Reads.clear();
  EXPECT_TRUE(SameBytes(Surface(contour(1)), whole));
  EXPECT_LT(this->ThickestRead(), 90);

  vtkNew<vtkIsoslabContourFile> file;
  file->SetReader(this->MakeReader());
  file->AutomaticIsovalueOn();
  file->SetCapBoundariesToBelow();
  std::vector<Mesh> blocks;
  std::vector<Mesh> layers;
  for (int piece = 0; piece < 3; ++piece) {
    const Filter filter = contour(piece % 2);
    filter->AutomaticIsovalueOff(); // which takes ranks
    filter->SetValue(0, NumberOf(whole, "IsoslabIsovalue"));
    EXPECT_GT(blocks.emplace_back(PieceOf(filter, piece, 3))->GetNumberOfPolys(), 0);
    EXPECT_GT(layers.emplace_back(PieceOf(file, piece, 3))->GetNumberOfPolys(), 0);
  }
  EXPECT_TRUE(SameTriangles(blocks, whole));
  EXPECT_TRUE(SameTriangles(layers, whole));
}

TEST_F(Closing, TheTwoPhasesAreWatertightAndFillTheBox) {
  const Filter contour = MakeFilter(MakeImage({-3, 20, 0, 15, 2, 20}, Waves), WavesIsovalue);
  EXPECT_FALSE(IsWatertight(Surface(contour)));
  contour->SetCapBoundariesToAbove();
  const Mesh above = Surface(contour);
  contour->SetCapBoundariesToBelow();
  const Mesh below = Surface(contour);
  EXPECT_TRUE(IsWatertight(above));
  EXPECT_TRUE(IsWatertight(below));
  EXPECT_NEAR(VolumeOf(above) + VolumeOf(below), 23 * 15 * 18, 0.01);
}

TEST_F(Closing, SmallComponentsAreDropped) {
  const Filter contour = MakeFilter(MakeImage({0, 9, 0, 9, 0, 9}, Organs), 0.5);
  EXPECT_EQ(Surface(contour)->GetBounds()[2], 0);
  contour->SetMinimumComponentSize(2);
  const Mesh large = Surface(contour);
  EXPECT_GT(large->GetBounds()[2], 2);
  contour->SetMinimumComponentSize(0);
  contour->KeepLargestComponentOn();
  EXPECT_TRUE(SameBytes(Surface(contour), large));
}

TEST_F(Closing, LabelsAreACellArray) {
  const Filter contour = MakeFilter(MakeImage({0, 9, 0, 9, 0, 9}, Organs, VTK_SHORT), 5);
  const auto labels = [&contour] {
    const Mesh mesh = Surface(contour);
    vtkDataArray *array = mesh->GetCellData()->GetArray("Label");
    std::set<double> found;
    for (vtkIdType i = 0; array && i < mesh->GetNumberOfPolys(); ++i) {
      found.insert(array->GetTuple1(i));
    }
    return found;
  };
  EXPECT_TRUE(labels().empty());
  contour->SetContourLabelsToListed();
  EXPECT_EQ(labels(), std::set<double>{5});
  EXPECT_TRUE(IsWatertight(contour->GetOutput()));
  EXPECT_EQ(contour->GetOutput()->GetBounds()[0], 3.5);
  contour->SetNumberOfContours(0);
  contour->SetContourLabelsToAll();
  EXPECT_EQ(labels(), (std::set<double>{1, 5, 9}));
}

TEST_F(Closing, LabelsLeaveTheOtherCellScalarsInPlace) {
  const Image image = MakeImage({0, 9, 0, 9, 0, 9}, Organs, VTK_SHORT);
  AddCellArray(image, vtkNew<vtkFloatArray>(), "density", Waves);
  image->GetCellData()->SetActiveScalars("density");
  const Filter contour = MakeFilter(image, 5);
  contour->SetContourLabelsToListed();
  const Mesh mesh = Surface(contour);
  EXPECT_STREQ(mesh->GetCellData()->GetScalars()->GetName(), "Label");
  EXPECT_TRUE(mesh->GetCellData()->HasArray("density"));
}

TEST_F(Closing, LabelsOnCellsAreRefused) {
  const Image image = MakeImage({0, 9, 0, 9, 0, 9}, Waves);
  AddCellArray(image, vtkNew<vtkUnsignedCharArray>(), "organs", Organs);
  vtkNew<vtkMultiBlockDataSet> blocks;
  blocks->SetBlock(0, image);
  for (vtkDataObject *input : std::initializer_list<vtkDataObject *>{image, blocks}) {
    const Filter contour = MakeFilter(input, 1);
    contour->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_CELLS, "organs");
    contour->SetContourLabelsToAll();
    this->ExpectFailure(contour, "Labels must be on points");
  }
}

TEST_F(Closing, TheFirstPieceMakesComponentsAlone) {
  const auto contour = [this] {
    Filter filter = ContourOf(this->MakeReader());
    filter->KeepLargestComponentOn();
    return filter;
  };
  EXPECT_TRUE(SameBytes(PieceOf(contour(), 0, 3), Surface(contour())));
  this->Reads.clear();
  EXPECT_EQ(PieceOf(contour(), 2, 3)->GetNumberOfPolys(), 0);
  EXPECT_EQ(this->ThickestRead(), 1);
}

TEST_F(Closing, WhatCannotBeDoneRightIsRefused) {
  Filter contour = MakeFilter(TwoLevels(7, 7), 1);
  contour->AutomaticIsovalueOn();
  this->ExpectFailure(contour, "constant: every voxel is 7");
  contour->SetContourLabelsToAll();
  this->ExpectFailure(contour, "AutomaticIsovalue or ContourLabels");

  contour = ContourOf(this->MakeReader());
  contour->KeepLargestComponentOn();
  contour->SetHostMemoryBudget(1);
  this->ExpectFailure(contour, "Isoslab Contour File");

  vtkNew<vtkMultiBlockDataSet> blocks;
  blocks->SetBlock(0, TwoLevels(0, 10));
  blocks->SetBlock(1, TwoLevels(0, 10));
  contour = MakeFilter(blocks, 5);
  contour->KeepLargestComponentOn();
  this->ExpectFailure(contour, "single image");

  vtkNew<vtkAppendFilter> cells;
  cells->SetInputData(TwoLevels(0, 10));
  contour = ContourOf(cells);
  contour->SetCapBoundariesToAbove();
  this->ExpectFailure(contour, "CapBoundaries needs");

  contour = ContourOf(this->MakeReader());
  contour->AutomaticIsovalueOn();
  EXPECT_EQ(PieceOf(contour, 0, 2)->GetNumberOfPolys(), 0);
  const std::vector<std::string> messages = this->TakeMessages();
  ASSERT_EQ(messages.size(), 1);
  EXPECT_NE(messages[0].find("one piece"), std::string::npos);
}

} // namespace
