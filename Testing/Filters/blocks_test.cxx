// Composite datasets, leaf by leaf.
#include "grids.h"

#include <vtkCellArray.h>
#include <vtkCommand.h>
#include <vtkDataAssembly.h>
#include <vtkInformation.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkNonOverlappingAMR.h>
#include <vtkPartitionedDataSet.h>
#include <vtkPartitionedDataSetCollection.h>
#include <vtkTable.h>
#include <vtkUniformGrid.h>

#include <algorithm>

namespace {

class BlocksTest : public DeviceTest {
protected:
  // Twelve balls of three kinds.
  BlocksTest() {
    for (unsigned int i = 0; i < BallCount; ++i) {
      constexpr Kind kinds[] = {Kind::Hexahedra, Kind::Plain, Kind::Curvilinear};
      this->Ball->SetOrigin(30.0 * i, 0, 0);
      this->Blocks->SetBlock(i, Convert(this->Ball, kinds[i % 3]));
      this->Blocks->GetMetaData(i)->Set(vtkCompositeDataSet::NAME(), "ball " + std::to_string(i));
    }
  }

  vtkDataObject *Update(vtkDataObject *input) {
    this->Contour->SetInputData(input);
    this->Contour->Update();
    return this->Contour->GetOutputDataObject(0);
  }

  // The output has the class and the places of vtkContourFilter's.
  vtkDataObject *ExpectLikeContour(vtkDataObject *input) {
    vtkDataObject *output = this->Update(input);
    const auto peer = MakePeer(input, BallIsovalue);
    peer->Update();
    EXPECT_STREQ(output->GetClassName(), peer->GetOutputDataObject(0)->GetClassName());
    EXPECT_EQ(CellCounts(output), CellCounts(peer->GetOutputDataObject(0)));
    return output;
  }

  static std::vector<vtkIdType> CellCounts(vtkDataObject *data) {
    std::vector<vtkIdType> counts;
    for (vtkDataObject *leaf : LeavesOf(data)) {
      counts.push_back(leaf ? leaf->GetNumberOfElements(vtkDataObject::CELL) : -1);
    }
    return counts;
  }

  static constexpr unsigned int BallCount = 12;
  const Image Ball = MakeBall();
  vtkNew<vtkMultiBlockDataSet> Blocks;
  const Filter Contour = OnDevice(this->Blocks, BallIsovalue);
};

TEST_P(BlocksTest, EachLeafIsContouredAsIfAlone) {
  this->Blocks->SetBlock(BallCount, MakeImage({0, 60, 0, 60, 0, 60}, Waves)); // not a small one
  const Grid lagrange = ConvertToGrid(this->Ball);
  lagrange->SetCells(VTK_LAGRANGE_HEXAHEDRON, ConvertToGrid(this->Ball)->GetCells());
  this->Blocks->SetBlock(BallCount + 1, lagrange);
  auto *output = vtkMultiBlockDataSet::SafeDownCast(this->Update(this->Blocks));
  ASSERT_NE(output, nullptr);
  for (unsigned int i = 0; i < BallCount + 2; ++i) {
    EXPECT_TRUE(SameBytes(vtkPolyData::SafeDownCast(output->GetBlock(i)),
                          Surface(MakeFilter(this->Blocks->GetBlock(i), BallIsovalue))));
  }
  EXPECT_EQ(DeviceOf(output->GetBlock(0)).find(GetParam()), 0U);
  EXPECT_EQ(DeviceOf(output->GetBlock(BallCount + 1)), "vtk");
  EXPECT_EQ(DeviceOf(output), DeviceOf(output->GetBlock(0)) + ",vtk");
  EXPECT_GE(CountOf(output, "IsoslabSlabs"), BallCount);
}

TEST_P(BlocksTest, NestingNamesAndEmptyPlacesStay) {
  const Image bare = MakeBall();
  bare->GetPointData()->Initialize();
  this->Blocks->SetBlock(1, bare);
  this->Blocks->SetBlock(2, nullptr);
  vtkNew<vtkMultiBlockDataSet> outer;
  outer->SetBlock(1, this->Blocks);
  auto *output = vtkMultiBlockDataSet::SafeDownCast(this->ExpectLikeContour(outer));
  auto *inner = vtkMultiBlockDataSet::SafeDownCast(output->GetBlock(1));
  EXPECT_STREQ(inner->GetMetaData(5U)->Get(vtkCompositeDataSet::NAME()), "ball 5");

  outer->SetBlock(0, vtkNew<vtkTable>());
  EXPECT_EQ(this->Update(outer)->GetNumberOfElements(vtkDataObject::CELL),
            (BallCount - 2) * BallTriangles);
}

TEST_P(BlocksTest, PartitionsAndTheirAssemblyStay) {
  vtkNew<vtkPartitionedDataSet> partitions;
  partitions->SetPartition(0, this->Ball);
  partitions->SetPartition(1, this->Blocks->GetBlock(1));
  this->ExpectLikeContour(partitions);

  vtkNew<vtkPartitionedDataSetCollection> collection;
  collection->SetPartitionedDataSet(0, partitions);
  collection->SetPartition(1, 0, this->Blocks->GetBlock(0));
  vtkNew<vtkDataAssembly> assembly;
  assembly->AddDataSetIndex(assembly->AddNode("wing"), 1);
  collection->SetDataAssembly(assembly);
  auto *output = vtkPartitionedDataSetCollection::SafeDownCast(this->ExpectLikeContour(collection));
  ASSERT_TRUE(output && output->GetDataAssembly());
  EXPECT_EQ(output->GetDataAssembly()->SerializeToXML(vtkIndent()),
            assembly->SerializeToXML(vtkIndent()));
}

TEST_P(BlocksTest, AMRLevelsStay) {
  vtkNew<vtkNonOverlappingAMR> levels;
  const int blockCounts[] = {1, 2};
  levels->Initialize(2, blockCounts);
  for (unsigned int i = 0; i < 3; ++i) {
    levels->SetDataSet(i > 0, i / 2,
                       vtkUniformGrid::SafeDownCast(Convert(this->Ball, Kind::Uniform)));
  }
  EXPECT_EQ(this->ExpectLikeContour(levels)->GetNumberOfElements(vtkDataObject::CELL),
            3 * BallTriangles);
}

TEST_P(BlocksTest, TheOutputFollowsTheClassOfTheInput) {
  EXPECT_TRUE(this->Update(this->Blocks)->IsA("vtkMultiBlockDataSet"));
  EXPECT_TRUE(this->Update(this->Ball)->IsA("vtkPolyData"));
  EXPECT_TRUE(this->Update(this->Blocks)->IsA("vtkMultiBlockDataSet"));
}

TEST_P(BlocksTest, BadLeavesGiveOneErrorAndNoSurface) {
  this->Contour->Update();
  for (const unsigned int block : {6, 9}) {
    auto *grid = vtkUnstructuredGrid::SafeDownCast(this->Blocks->GetBlock(block));
    grid->GetCells()->GetConnectivityArray()->SetTuple1(0, -7);
    grid->Modified();
  }
  this->Blocks->Modified();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "'ball ",
                      this->ExpectFailure(this->Contour, "point id -7"));
  EXPECT_EQ(LeavesOf(this->Contour->GetOutputDataObject(0)).size(), BallCount);
}

TEST_P(BlocksTest, AnArrayThatNoLeafHasIsAnError) {
  this->Contour->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, "typo");
  this->ExpectFailure(this->Contour, "'typo'");
}

TEST_P(BlocksTest, MaximumTrianglesCountsOverAllLeaves) {
  constexpr vtkIdType total = BallCount * BallTriangles;
  for (const vtkIdType limit : {vtkIdType{1}, 2 * BallTriangles, total - 1}) {
    this->Contour->SetMaximumTriangles(limit);
    this->ExpectFailure(this->Contour, std::to_string(total) + " triangles");
  }
  this->Contour->SetMaximumTriangles(total);
  EXPECT_EQ(this->Update(this->Blocks)->GetNumberOfElements(vtkDataObject::CELL), total);
}

TEST_P(BlocksTest, ProgressRisesOnceAndAnAbortLeavesNothing) {
  this->Contour->SetHostMemoryBudget(64); // one leaf after another, so that the steps are certain
  std::vector<double> seen;
  double abortAt = 2;
  Observe(this->Contour, vtkCommand::ProgressEvent, [&] {
    seen.push_back(this->Contour->GetProgress());
    if (seen.back() >= abortAt) {
      this->Contour->SetAbortExecute(1);
    }
  });
  this->Contour->Update();
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_GT(std::unique(seen.begin(), seen.end()) - seen.begin(), BallCount);
  abortAt = 0.5;
  this->Contour->Modified();
  EXPECT_EQ(this->Update(this->Blocks)->GetNumberOfElements(vtkDataObject::POINT), 0);
}

INSTANTIATE_ON_DEVICES(BlocksTest, "cpu", "opencl", "cuda");

} // namespace
