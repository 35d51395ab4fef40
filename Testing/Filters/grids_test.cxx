// One ball in every kind of 3D dataset: the settings and the ghosts mean the same on each route.
#include "grids.h"

#include <vtkCommand.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkMath.h>
#include <vtkRectilinearGrid.h>
#include <vtkStructuredGrid.h>

#include <algorithm>
#include <cmath>

namespace {

constexpr Vector Centre{10, 10, 10};

class GridKindTest : public VTKTest, public testing::WithParamInterface<Kind> {
protected:
  Filter Contour() { return MakeFilter(Convert(this->Ball, GetParam()), BallIsovalue); }

  // The mesh is the ball's, without the cells whose x index is from `first` to `last`.
  void ExpectGap(int first, int last) {
    const Mesh mesh = Surface(this->Contour());
    const Mesh whole = FlyingEdges(MakeBall(), BallIsovalue);
    vtkIdType expected = 0;
    for (vtkIdType i = 0; i < whole->GetNumberOfPolys(); ++i) {
      expected += CentreOf(whole, i)[0] < first || CentreOf(whole, i)[0] > last + 1;
    }
    EXPECT_EQ(mesh->GetNumberOfPolys(), expected);
    EXPECT_TRUE(FacesAwayFrom(mesh, Centre));
    EXPECT_FALSE(mesh->GetCellGhostArray() || mesh->GetPointGhostArray());
  }

  const Image Ball = MakeBall();
};

TEST_P(GridKindTest, GivesTheImagesSurfaceAndSaysWhere) {
  const Mesh mesh = Surface(this->Contour());
  EXPECT_EQ(mesh->GetNumberOfPolys(), BallTriangles);
  EXPECT_TRUE(SamePlaces(mesh, FlyingEdges(this->Ball, BallIsovalue), this->Ball, 1e-5));
  EXPECT_TRUE(FacesAwayFrom(mesh, Centre));
  EXPECT_EQ(DeviceOf(mesh), "cpu");
}

TEST_P(GridKindTest, FacesLowerValuesWhenMirrored) {
  this->Ball->SetSpacing(-1, 1, 1);
  EXPECT_TRUE(FacesAwayFrom(Surface(this->Contour()), {-10, 10, 10}));
}

TEST_P(GridKindTest, AddsOnlyTheArraysThatAreAskedFor) {
  AddPointArray(this->Ball, vtkNew<vtkFloatArray>(), "waves", Waves);
  AddCellArray(this->Ball, vtkNew<vtkFloatArray>(), "waves", Waves);
  const Filter filter = this->Contour();
  filter->ComputeNormalsOff();
  filter->ComputeScalarsOff();
  filter->InterpolateAttributesOff();
  filter->SetOutputPointsPrecision(vtkAlgorithm::DOUBLE_PRECISION);
  const Mesh mesh = Surface(filter);
  EXPECT_EQ(mesh->GetPointData()->GetNumberOfArrays() + mesh->GetCellData()->GetNumberOfArrays(),
            0);
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_DOUBLE);
}

TEST_P(GridKindTest, ScalarsAreTheIsovaluesAndGradientsPointUphill) {
  const Filter filter = this->Contour();
  filter->SetValue(1, 50.25);
  filter->ComputeGradientsOn();
  const Mesh mesh = Surface(filter);
  vtkDataArray *scalars = mesh->GetPointData()->GetScalars("field");
  vtkDataArray *gradients = mesh->GetPointData()->GetVectors("Gradients");
  ASSERT_TRUE(scalars && gradients);
  EXPECT_EQ(scalars->GetDataType(), VTK_FLOAT);
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_FLOAT);
  for (vtkIdType i = 0; i < mesh->GetNumberOfPoints(); ++i) {
    const Vector point = PointOf(mesh, i);
    const bool isInner = vtkMath::Distance2BetweenPoints(point.data(), Centre.data()) < 36;
    ASSERT_EQ(scalars->GetTuple1(i), isInner ? BallIsovalue : 50.25);
    ASSERT_NEAR(gradients->GetComponent(i, 0), -2 * (point[0] - 10), 2.5);
  }
}

TEST_P(GridKindTest, ContoursAComponentOrACellArray) {
  vtkNew<vtkDoubleArray> pair;
  pair->SetNumberOfComponents(2);
  AddCellArray(this->Ball, pair, "pair", [](int x, int, int) { return x; });
  const Filter filter = this->Contour();
  filter->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_CELLS, "pair");
  filter->SetArrayComponent(1);
  filter->SetValue(0, 5.25);
  const Mesh mesh = Surface(filter);
  EXPECT_NEAR(AreaOf(mesh), 400, 1e-3);
  EXPECT_NEAR(mesh->GetBounds()[0], 4.75, 1e-5);
  EXPECT_NEAR(mesh->GetBounds()[1], 4.75, 1e-5);
}

TEST_P(GridKindTest, GhostAndHiddenCellsGiveNothing) {
  for (const int flag : {vtkDataSetAttributes::DUPLICATECELL, vtkDataSetAttributes::HIDDENCELL,
                         vtkDataSetAttributes::REFINEDCELL}) {
    AddGhosts(this->Ball, vtkDataObject::CELL, flag, [](int x, int, int) { return x == 8; });
    this->ExpectGap(8, 8);
  }
}

TEST_P(GridKindTest, CellsAroundAHiddenPointGiveNothing) {
  AddGhosts(this->Ball, vtkDataObject::POINT, vtkDataSetAttributes::HIDDENPOINT,
            [](int x, int, int) { return x == 8; });
  this->ExpectGap(7, 8);
}

TEST_P(GridKindTest, CellsAroundNaNGiveNothing) {
  for (vtkIdType i = 8; i < this->Ball->GetNumberOfPoints(); i += 21) {
    this->Ball->GetPointData()->GetScalars()->SetTuple1(i, std::nan(""));
  }
  this->ExpectGap(7, 8);
}

TEST_P(GridKindTest, BadSettingsAreOneError) {
  const Filter filter = this->Contour();
  filter->SetMaximumTriangles(100);
  this->ExpectFailure(filter, "824 triangles");
  filter->SetMaximumTriangles(BallTriangles - 1);
  this->ExpectFailure(filter, "824 triangles");
  filter->SetMaximumTriangles(BallTriangles);
  EXPECT_EQ(Surface(filter)->GetNumberOfPolys(), BallTriangles);
  filter->SetDevice("cuda:15");
  this->ExpectFailure(filter, "cuda");
}

TEST_P(GridKindTest, AbortGivesAnEmptyOutputAndNoError) {
  const Filter filter = this->Contour();
  Observe(filter, vtkCommand::ProgressEvent, [&] { filter->SetAbortExecute(1); });
  EXPECT_EQ(Surface(filter)->GetNumberOfPoints(), 0);
}

INSTANTIATE_TEST_SUITE_P(, GridKindTest,
                         testing::Values(Kind::Uniform, Kind::Rectilinear, Kind::Curvilinear,
                                         Kind::Explicit, Kind::Hexahedra, Kind::Polyhedra,
                                         Kind::Mixed),
                         [](const auto &test) { return NameOf(test.param); });

using StructuredTest = DeviceTest;

TEST_P(StructuredTest, MovedCoordinatesAreNoticed) {
  const DataSet data = Convert(MakeBall(), Kind::Rectilinear);
  const Filter filter = OnDevice(data, BallIsovalue);
  const double before = Surface(filter)->GetBounds()[0];
  vtkDataArray *x = vtkRectilinearGrid::SafeDownCast(data)->GetXCoordinates();
  for (vtkIdType i = 0; i < x->GetNumberOfTuples(); ++i) {
    x->SetTuple1(i, 2.0 * i);
  }
  x->Modified(); // which the grid's own time does not include
  filter->Modified();
  EXPECT_NEAR(Surface(filter)->GetBounds()[0], 2 * before, 1e-5);
}

TEST_P(StructuredTest, AxesMayDifferInType) {
  const DataSet data = Convert(MakeBall(), Kind::Rectilinear);
  auto *grid = vtkRectilinearGrid::SafeDownCast(data);
  vtkNew<vtkDoubleArray> y;
  y->DeepCopy(grid->GetYCoordinates());
  grid->SetYCoordinates(y);
  const Mesh mesh = Surface(OnDevice(grid, BallIsovalue));
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_DOUBLE);
  EXPECT_TRUE(SamePoints(mesh, FlyingEdges(MakeBall(), BallIsovalue), 1e-5));
}

TEST_P(StructuredTest, TooFewCoordinatesAreAnError) {
  const DataSet rectilinear = Convert(MakeBall(), Kind::Rectilinear);
  vtkRectilinearGrid::SafeDownCast(rectilinear)->GetZCoordinates()->SetNumberOfTuples(5);
  this->ExpectFailure(OnDevice(rectilinear, BallIsovalue), "5 z coordinates");

  const DataSet curvilinear = Convert(MakeBall(), Kind::Curvilinear);
  vtkStructuredGrid::SafeDownCast(curvilinear)->SetExtent(0, 20, 0, 20, 0, 30);
  this->ExpectFailure(OnDevice(curvilinear, BallIsovalue), "9261 points");
}

INSTANTIATE_ON_DEVICES(StructuredTest, "cpu", "opencl", "cuda");

} // namespace
