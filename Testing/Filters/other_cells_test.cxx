// What goes to VTK's own contour: flat grids, surfaces, lines and hyper-tree grids.
#include "grids.h"

#include <vtkCellArray.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkGenericCell.h>
#include <vtkHyperTreeGrid.h>
#include <vtkHyperTreeGridContour.h>
#include <vtkHyperTreeGridNonOrientedGeometryCursor.h>
#include <vtkMath.h>

#include <cmath>
#include <numeric>

namespace {

using OtherCellsTest = VTKTest;

void SetScalarsToX(vtkDataSet *data) {
  vtkNew<vtkDoubleArray> x;
  x->SetName("x");
  for (vtkIdType i = 0; i < data->GetNumberOfPoints(); ++i) {
    x->InsertNextValue(data->GetPoint(i)[0]);
  }
  data->GetPointData()->SetScalars(x);
}

// Adds a cell on points of its own, which lie at its parametric coordinates, raised by `z`.
void AddUnitCell(vtkUnstructuredGrid *grid, int type, double z) {
  vtkNew<vtkGenericCell> model;
  model->SetCellType(type);
  vtkNew<vtkIdList> ids;
  for (vtkIdType i = 0; i < model->GetNumberOfPoints(); ++i) {
    const double *place = model->GetParametricCoords() + 3 * i;
    ids->InsertNextId(grid->GetPoints()->InsertNextPoint(place[0], place[1], place[2] + z));
  }
  grid->InsertNextCell(type, ids);
}

TEST_F(OtherCellsTest, FlatGridsGiveContoursLines) {
  for (const std::array<int, 6> &extent : {std::array{0, 30, 2, 20, 3, 3},
                                           {0, 30, 4, 4, 0, 20},
                                           {7, 7, -5, 20, 0, 30},
                                           {2, 2, 3, 3, 0, 60}}) {
    const Image image = MakeImage(extent, Waves);
    AddPointArray(image, vtkNew<vtkFloatArray>(), "sum",
                  [](int x, int y, int z) { return x + y + z; });
    const Mesh expected = Surface(MakePeer(Convert(image, Kind::Curvilinear), WavesIsovalue));
    for (const Kind kind : {Kind::Plain, Kind::Rectilinear, Kind::Curvilinear}) {
      const Mesh mesh = Surface(MakeFilter(Convert(image, kind), WavesIsovalue));
      EXPECT_TRUE(SamePlaces(mesh, expected, image, 1e-5)) << NameOf(kind);
      EXPECT_EQ(mesh->GetNumberOfLines(), expected->GetNumberOfLines());
      EXPECT_EQ(mesh->GetNumberOfVerts(), expected->GetNumberOfVerts());
      EXPECT_EQ(mesh->GetPointData()->GetNormals(), nullptr);
      EXPECT_EQ(DeviceOf(mesh), "vtk");
    }
  }
}

TEST_F(OtherCellsTest, AFlatImageFarAwayGetsDoublePoints) {
  const Image image = MakeImage({0, 30, 0, 30, 0, 0}, Waves);
  const Filter filter = MakeFilter(image, WavesIsovalue);
  EXPECT_EQ(Surface(filter)->GetPoints()->GetDataType(), VTK_FLOAT);
  image->SetOrigin(5e6, 0, 0);
  image->SetSpacing(0.01, 0.01, 0.01);
  EXPECT_EQ(Surface(filter)->GetPoints()->GetDataType(), VTK_DOUBLE);
}

TEST_F(OtherCellsTest, AnInfiniteSampleGivesFinitePoints) {
  const Image image = MakeImage({0, 2, 0, 2, 0, 0}, [](int, int, int) { return 0; });
  image->GetPointData()->GetScalars()->SetTuple1(4, INFINITY);
  const Mesh mesh = Surface(MakeFilter(image, 1));
  ASSERT_EQ(mesh->GetNumberOfPoints(), 4);
  for (vtkIdType i = 0; i < 4; ++i) {
    EXPECT_TRUE(std::isfinite(vtkMath::Norm(PointOf(mesh, i).data())));
  }
}

TEST_F(OtherCellsTest, ASurfaceGivesLinesAndThoseGivePoints) {
  const Mesh sphere = FlyingEdges(MakeBall(), BallIsovalue);
  SetScalarsToX(sphere);
  const Mesh circle = Surface(MakeFilter(sphere, 10.25));
  EXPECT_TRUE(SamePlaces(circle, Surface(MakePeer(sphere, 10.25)), sphere, 1e-5));
  EXPECT_EQ(circle->GetNumberOfLines(), circle->GetNumberOfPoints());

  circle->GetPointData()->SetScalars(circle->GetPoints()->GetData());
  const Filter filter = MakeFilter(circle, 10.25);
  filter->SetArrayComponent(1);
  EXPECT_EQ(Surface(filter)->GetNumberOfVerts(), 2);
}

TEST_F(OtherCellsTest, BadInputIsOneError) {
  const Mesh sphere = FlyingEdges(MakeBall(), BallIsovalue);
  const Filter filter = MakeFilter(sphere, std::nan(""));
  this->ExpectFailure(filter, "NaN");
  filter->SetValue(0, 1);
  for (const char *device : {"abacus", "opencl:15"}) {
    filter->SetDevice(device);
    this->ExpectFailure(filter, std::string(device, 6));
  }
  filter->SetDevice("cpu");
  sphere->GetPolys()->GetConnectivityArray()->SetTuple1(3, 5000);
  this->ExpectFailure(filter, "Cell 1 has point id 5000");
}

TEST_F(OtherCellsTest, AGridOfAllSortsLosesNoCell) {
  const std::vector<int> types{
      VTK_QUADRATIC_QUAD, VTK_LINE, VTK_TETRA,           VTK_QUADRATIC_TRIANGLE,
      VTK_WEDGE,          VTK_QUAD, VTK_QUADRATIC_TETRA, VTK_TRIQUADRATIC_HEXAHEDRON};
  const auto grid = Grid::New();
  grid->SetPoints(vtkNew<vtkPoints>());
  grid->Allocate();
  vtkNew<vtkFloatArray> heights;
  heights->SetName("height");
  for (const int type : types) {
    AddUnitCell(grid, type, 2.0 * heights->GetNumberOfValues());
    heights->InsertNextValue(2.0F * heights->GetNumberOfValues());
  }
  grid->GetCellData()->AddArray(heights);
  SetScalarsToX(grid);

  const Mesh mesh = Surface(MakeFilter(grid, 0.3));
  const Mesh expected = Surface(MakePeer(grid, 0.3));
  EXPECT_EQ(DeviceOf(mesh), "cpu,vtk");
  EXPECT_TRUE(SamePlaces(mesh, expected, grid, 1e-6));
  EXPECT_EQ(mesh->GetNumberOfCells(), expected->GetNumberOfCells());
  vtkDataArray *carried = mesh->GetCellData()->GetArray("height");
  ASSERT_TRUE(carried && mesh->GetPointData()->GetNormals());
  for (vtkIdType cell = 0; cell < mesh->GetNumberOfCells(); ++cell) {
    EXPECT_NEAR(mesh->GetCell(cell)->GetBounds()[4], carried->GetTuple1(cell) + 0.5, 0.51);
  }
  for (vtkIdType point = 0; point < mesh->GetNumberOfPoints(); ++point) {
    EXPECT_LT(mesh->GetPointData()->GetNormals()->GetComponent(point, 0), -0.5) << point;
  }
}

// 4^3 trees, each divided once, with values that fall away from (2, 2, 2).
vtkSmartPointer<vtkHyperTreeGrid> MakeTrees() {
  auto trees = vtkSmartPointer<vtkHyperTreeGrid>::New();
  trees->SetDimensions(5, 5, 5);
  trees->SetBranchFactor(2);
  vtkNew<vtkDoubleArray> axis;
  axis->SetNumberOfValues(5);
  std::iota(axis->GetPointer(0), axis->GetPointer(5), 0);
  trees->SetXCoordinates(axis);
  trees->SetYCoordinates(axis);
  trees->SetZCoordinates(axis);
  vtkNew<vtkDoubleArray> field;
  vtkNew<vtkDoubleArray> height;
  field->SetName("field");
  height->SetName("height");
  vtkNew<vtkHyperTreeGridNonOrientedGeometryCursor> cursor;
  const auto sample = [&] {
    Vector point;
    cursor->GetPoint(point.data());
    field->InsertValue(cursor->GetGlobalNodeIndex(),
                       -vtkMath::Distance2BetweenPoints(point.data(), Vector{2, 2, 2}.data()));
    height->InsertValue(cursor->GetGlobalNodeIndex(), point[2]);
  };
  for (vtkIdType tree = 0; tree < 64; ++tree) {
    trees->InitializeNonOrientedGeometryCursor(cursor, tree, true);
    cursor->SetGlobalIndexStart(9 * tree);
    sample();
    cursor->SubdivideLeaf();
    for (unsigned char child = 0; child < 8; ++child) {
      cursor->ToChild(child);
      sample();
      cursor->ToParent();
    }
  }
  trees->GetCellData()->SetScalars(field);
  trees->GetCellData()->AddArray(height);
  return trees;
}

TEST_F(OtherCellsTest, AHyperTreeGridGivesVTKsSurface) {
  const auto trees = MakeTrees();
  vtkNew<vtkHyperTreeGridContour> peer;
  peer->SetInputData(trees);
  peer->SetValue(0, -1.3);
  peer->Update();
  const Filter filter = MakeFilter(trees, -1.3);
  const Mesh mesh = Surface(filter);
  EXPECT_TRUE(SamePoints(mesh, peer->GetPolyDataOutput(), 1e-6));
  EXPECT_TRUE(FacesAwayFrom(mesh, {2, 2, 2}));
  EXPECT_EQ(DeviceOf(mesh), "vtk");
  EXPECT_EQ(trees->GetCellData()->GetNumberOfArrays(), 2);
  vtkDataArray *height = mesh->GetPointData()->GetArray("height");
  ASSERT_NE(height, nullptr);
  for (vtkIdType i = 0; i < mesh->GetNumberOfPoints(); ++i) {
    ASSERT_NEAR(height->GetTuple1(i), PointOf(mesh, i)[2], 1e-5);
    ASSERT_EQ(mesh->GetPointData()->GetScalars("field")->GetTuple1(i), -1.3);
  }
  filter->SetMaximumTriangles(1);
  this->ExpectFailure(filter, std::to_string(mesh->GetNumberOfPolys()));
  trees->GetCellData()->GetScalars()->SetNumberOfTuples(10);
  trees->Modified();
  this->ExpectFailure(filter, "'field' has 10 tuples");
}

} // namespace
