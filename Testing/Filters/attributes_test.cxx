// Point and cell arrays on their way from each kind of grid to the mesh.
#include "grids.h"

#include <vtkBitArray.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkIdTypeArray.h>
#include <vtkSOADataArrayTemplate.h>
#include <vtkShortArray.h>
#include <vtkStringArray.h>
#include <vtkVariantArray.h>

#include <cmath>

namespace {

using Array = vtkSmartPointer<vtkAbstractArray>;

// Linear, so that interpolation is exact, and different at every sample.
double Ramp(double x, double y, double z) {
  return x + 21 * y + 441 * z;
}

double Parity(double x, double y, double z) {
  return std::fmod(x + y + z, 2);
}

class AttributesTest : public VTKTest, public testing::WithParamInterface<Kind> {
protected:
  // No point lies half-way between two samples at this isovalue.
  Mesh Contour() { return Surface(MakeFilter(Convert(this->Ball, GetParam()), 75.25)); }

  // In a mixed grid, points repeat where the core's cells meet VTK's.
  static vtkIdType PointCount(vtkPolyData *mesh) {
    return GetParam() == Kind::Mixed ? std::max(BallPoints, mesh->GetNumberOfPoints()) : BallPoints;
  }

  static void ExpectValues(vtkAbstractArray *array, vtkAbstractArray *source, vtkIdType tupleCount,
                           const std::function<double(vtkIdType)> &expected) {
    ASSERT_NE(array, nullptr);
    ASSERT_EQ(array->GetDataType(), source->GetDataType());
    ASSERT_EQ(array->GetNumberOfTuples(), tupleCount);
    const int width = source->GetNumberOfComponents();
    ASSERT_EQ(array->GetNumberOfComponents(), width);
    for (vtkIdType i = 0; i < array->GetNumberOfValues(); ++i) {
      const vtkIdType tuple = i / width;
      ASSERT_NEAR(ValueOf(array, i), expected(tuple) + i % width, 0.01) << source->GetClassName();
    }
  }

  const Image Ball = MakeBall();
};

TEST_P(AttributesTest, NumbersAreInterpolatedInEitherLayout) {
  for (const Array &array : std::vector<Array>{
           vtkSmartPointer<vtkFloatArray>::New(), vtkSmartPointer<vtkDoubleArray>::New(),
           vtkSmartPointer<vtkSOADataArrayTemplate<double>>::New()}) {
    array->SetNumberOfComponents(2);
    array->SetComponentName(1, "second");
    AddPointArray(this->Ball, array, "ramp", Ramp);
    const Mesh mesh = this->Contour();
    vtkAbstractArray *carried = mesh->GetPointData()->GetAbstractArray("ramp");
    ExpectValues(carried, array, PointCount(mesh), [&mesh](vtkIdType i) {
      const Vector p = PointOf(mesh, i);
      return Ramp(p[0], p[1], p[2]);
    });
    EXPECT_STREQ(carried->GetComponentName(1), "second");
  }
}

TEST_P(AttributesTest, IdsStringsAndBitsTakeTheNearerSample) {
  for (const Array &array : std::vector<Array>{
           vtkSmartPointer<vtkIdTypeArray>::New(), vtkSmartPointer<vtkStringArray>::New(),
           vtkSmartPointer<vtkVariantArray>::New(), vtkSmartPointer<vtkBitArray>::New()}) {
    const auto field = array->GetDataType() == VTK_BIT ? Parity : Ramp;
    AddPointArray(this->Ball, array, "label", field);
    const Mesh mesh = this->Contour();
    ExpectValues(mesh->GetPointData()->GetAbstractArray("label"), array, PointCount(mesh),
                 [&](vtkIdType i) {
                   const Vector p = PointOf(mesh, i);
                   return field(std::round(p[0]), std::round(p[1]), std::round(p[2]));
                 });
  }
}

TEST_P(AttributesTest, CellArraysOfEveryKindAreCopied) {
  for (const Array &array : std::vector<Array>{
           vtkSmartPointer<vtkShortArray>::New(), vtkSmartPointer<vtkStringArray>::New(),
           vtkSmartPointer<vtkSOADataArrayTemplate<float>>::New(),
           vtkSmartPointer<vtkBitArray>::New()}) {
    const bool isBits = array->GetDataType() == VTK_BIT;
    const auto field = isBits ? Parity : Ramp;
    array->SetNumberOfComponents(isBits ? 1 : 3);
    AddCellArray(this->Ball, array, "zone", field);
    const Mesh mesh = this->Contour();
    ExpectValues(mesh->GetCellData()->GetAbstractArray("zone"), array, BallTriangles,
                 [&](vtkIdType i) {
                   const Vector p = CentreOf(mesh, i);
                   return field(std::floor(p[0]), std::floor(p[1]), std::floor(p[2]));
                 });
  }
}

TEST_P(AttributesTest, ActiveArraysStayActiveAndGlobalIdsAreDropped) {
  vtkNew<vtkFloatArray> velocity;
  velocity->SetNumberOfComponents(3);
  AddPointArray(this->Ball, velocity, "velocity", Ramp);
  this->Ball->GetPointData()->SetActiveVectors("velocity");
  AddPointArray(this->Ball, vtkNew<vtkIdTypeArray>(), "ids", Ramp);
  this->Ball->GetPointData()->SetActiveGlobalIds("ids");
  AddCellArray(this->Ball, vtkNew<vtkShortArray>(), "zone", Ramp);
  this->Ball->GetCellData()->SetActiveScalars("zone");

  const Mesh mesh = this->Contour();
  EXPECT_STREQ(mesh->GetPointData()->GetScalars()->GetName(), "field");
  EXPECT_STREQ(mesh->GetPointData()->GetVectors()->GetName(), "velocity");
  EXPECT_STREQ(mesh->GetCellData()->GetScalars()->GetName(), "zone");
  EXPECT_EQ(mesh->GetPointData()->GetArray("ids"), nullptr);
}

TEST_P(AttributesTest, ComputedNormalsReplaceAnArrayOfThatName) {
  const Mesh expected = this->Contour();
  AddPointArray(this->Ball, vtkNew<vtkFloatArray>(), "Normals", Ramp);
  const Mesh mesh = this->Contour();
  ASSERT_EQ(mesh->GetPointData()->GetNumberOfArrays(), 2);
  EXPECT_EQ(mesh->GetPointData()->GetNormals()->GetComponent(5, 2),
            expected->GetPointData()->GetNormals()->GetComponent(5, 2));
}

TEST_P(AttributesTest, CanBeSwitchedOff) {
  AddPointArray(this->Ball, vtkNew<vtkFloatArray>(), "ramp", Ramp);
  AddCellArray(this->Ball, vtkNew<vtkFloatArray>(), "zone", Ramp);
  const Filter filter = MakeFilter(Convert(this->Ball, GetParam()), BallIsovalue);
  filter->InterpolateAttributesOff();
  const Mesh mesh = Surface(filter);
  EXPECT_EQ(mesh->GetPointData()->GetNumberOfArrays(), 2);
  EXPECT_EQ(mesh->GetCellData()->GetNumberOfArrays(), 0);
}

TEST_P(AttributesTest, AnEmptyMeshHasThemToo) {
  AddPointArray(this->Ball, vtkNew<vtkStringArray>(), "label", Ramp);
  AddCellArray(this->Ball, vtkNew<vtkFloatArray>(), "zone", Ramp);
  const Mesh mesh = Surface(MakeFilter(this->Ball, 1000));
  EXPECT_NE(mesh->GetPointData()->GetAbstractArray("label"), nullptr);
  EXPECT_NE(mesh->GetCellData()->GetAbstractArray("zone"), nullptr);
}

INSTANTIATE_TEST_SUITE_P(, AttributesTest,
                         testing::Values(Kind::Plain, Kind::Curvilinear, Kind::Explicit,
                                         Kind::Hexahedra, Kind::Polyhedra, Kind::Mixed),
                         [](const auto &test) { return NameOf(test.param); });

} // namespace
