// Unstructured grids: their forms of storage, bad meshes, and what stays on the device.
#include "grids.h"

#include <vtkCellArray.h>
#include <vtkDoubleArray.h>
#include <vtkFloatArray.h>
#include <vtkIntArray.h>
#include <vtkMultiBlockDataSet.h>
#include <vtkSOADataArrayTemplate.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVersionMacros.h>

namespace {

vtkDataArray *TypesOf(vtkUnstructuredGrid *grid) {
#if VTK_VERSION_NUMBER >= VTK_VERSION_CHECK(9, 6, 0)
  return grid->GetCellTypes();
#else
  return grid->GetCellTypesArray();
#endif
}

class UnstructuredTest : public DeviceTest {
protected:
  const Grid Ball = ConvertToGrid(MakeBall());
  const Filter Contour = OnDevice(this->Ball, BallIsovalue);
  static constexpr vtkIdType CrossedCell = 5 + 20 * 10 + 400 * 10;
};

TEST_P(UnstructuredTest, StorageDoesNotChangeTheMesh) {
  const Mesh expected = Surface(MakeFilter(this->Ball, BallIsovalue));
  EXPECT_TRUE(SameBytes(Surface(this->Contour), expected));
  EXPECT_EQ(DeviceOf(this->Contour->GetOutput()).find(GetParam()), 0U);

  ASSERT_TRUE(this->Ball->GetCells()->ConvertTo32BitStorage());
  vtkNew<vtkSOADataArrayTemplate<float>> split;
  split->DeepCopy(this->Ball->GetPoints()->GetData());
  this->Ball->GetPoints()->SetData(split);
  EXPECT_TRUE(SameBytes(Surface(this->Contour), expected));

  vtkNew<vtkDoubleArray> wide;
  wide->DeepCopy(split);
  this->Ball->GetPoints()->SetData(wide);
  const Mesh mesh = Surface(this->Contour);
  EXPECT_EQ(mesh->GetPoints()->GetDataType(), VTK_DOUBLE);
  EXPECT_TRUE(SamePoints(mesh, expected, 1e-5));
}

TEST_P(UnstructuredTest, GlobalIdsChooseTheDiagonals) {
  this->Contour->SetMethodToMarchingTetrahedra();
  const Mesh local = Surface(this->Contour);
  vtkNew<vtkIntArray> ids;
  for (int i = 0; i < this->Ball->GetNumberOfPoints(); ++i) {
    ids->InsertNextValue(i * 7919 % 9261);
  }
  this->Ball->GetPointData()->SetGlobalIds(ids);
  EXPECT_FALSE(SamePlaces(Surface(this->Contour), local, nullptr, 1e-5));
  this->Ball->GetPointData()->SetGlobalIds(nullptr);
  EXPECT_TRUE(SameBytes(Surface(this->Contour), local));
}

TEST_P(UnstructuredTest, AnEmptyGridIsNoError) {
  this->Contour->Update();
  this->Ball->Initialize();
  EXPECT_EQ(Surface(this->Contour)->GetNumberOfPoints(), 0);
}

TEST_P(UnstructuredTest, APointIdOutOfRangeIsOneError) {
  vtkNew<vtkFloatArray> onCells;
  onCells->SetName("density");
  onCells->SetNumberOfTuples(this->Ball->GetNumberOfCells());
  onCells->Fill(1);
  this->Ball->GetCellData()->AddArray(onCells);
  for (const char *array : {"field", "density"}) {
    this->Contour->SetInputArrayToProcess(
        0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS_THEN_CELLS, array);
    for (const int id : {9261, -1}) {
      this->Ball->GetCells()->GetConnectivityArray()->SetTuple1(8 * 7, id);
      this->Ball->Modified();
      this->ExpectFailure(this->Contour, "ell 7 has point id " + std::to_string(id));
    }
  }
}

TEST_P(UnstructuredTest, ACellOfTheWrongSizeOrTypeIsOneError) {
  for (const auto &[type, text] : {std::pair{int{VTK_TETRA}, "with 8 points"},
                                   {VTK_QUADRATIC_HEXAHEDRON, "with 8 points; it must have 20"},
                                   {200, "has type 200"}}) {
    TypesOf(this->Ball)->SetTuple1(CrossedCell, type);
    this->Ball->Modified();
    this->ExpectFailure(this->Contour, text);
  }
  TypesOf(this->Ball)->SetTuple1(CrossedCell, VTK_HEXAHEDRON);
  this->Ball->Modified();
  EXPECT_EQ(Surface(this->Contour)->GetNumberOfPolys(), BallTriangles);
}

TEST_P(UnstructuredTest, AnArrayOfTheWrongLengthIsOneError) {
  TypesOf(this->Ball)->SetNumberOfTuples(10);
  this->ExpectFailure(this->Contour, "cell types");
  this->Ball->GetPointData()->GetScalars()->SetNumberOfTuples(10);
  this->Ball->Modified();
  this->ExpectFailure(this->Contour, "'field' has 10 tuples");
}

INSTANTIATE_ON_DEVICES(UnstructuredTest, "cpu", "opencl", "cuda");

class MeshResidencyTest : public UnstructuredTest {
protected:
  enum class Sent { Nothing, Samples, Mesh };

  // Checks the output against a new filter's, and tells what the update uploaded.
  Sent Update() {
    this->Contour->Update();
    vtkDataObject *output = this->Contour->GetOutputDataObject(0);
    EXPECT_TRUE(SameBytes(vtkPolyData::SafeDownCast(LeavesOf(output)[0]),
                          Surface(MakeFilter(this->Ball, this->Contour->GetValue(0)))));
    const vtkIdType bytes = CountOf(output, "IsoslabUploadedBytes");
    const vtkIdType sampleBytes = 4 * this->Ball->GetNumberOfPoints();
    return bytes == 0 ? Sent::Nothing : bytes <= sampleBytes ? Sent::Samples : Sent::Mesh;
  }

  // As through NumPy: SetComponent() marks nothing.
  void Edit(vtkDataArray *array, vtkIdType index, double change) {
    array->SetComponent(index, 0, array->GetComponent(index, 0) + change);
  }
  static constexpr vtkIdType CrossedPoint = 5 + 21 * 10 + 441 * 10;
};

TEST_P(MeshResidencyTest, TheMeshStaysAcrossIsovaluesAndTimeSteps) {
  EXPECT_EQ(this->Update(), Sent::Mesh);
  this->Contour->SetValue(0, 75.25);
  EXPECT_EQ(this->Update(), Sent::Nothing);

  vtkDataArray *samples = this->Ball->GetPointData()->GetScalars();
  this->Edit(samples, CrossedPoint, -1);
  samples->Modified();
  EXPECT_EQ(this->Update(), Sent::Samples);

  // As a reader that keeps its mesh and makes its output anew.
  vtkNew<vtkUnstructuredGrid> step;
  step->ShallowCopy(this->Ball);
  this->Edit(samples, CrossedPoint, -1);
  this->Ball->Initialize();
  this->Ball->ShallowCopy(step);
  EXPECT_EQ(this->Update(), Sent::Samples);
}

TEST_P(MeshResidencyTest, AnEditIsSeenWhateverIsMarked) {
  this->Ball->AllocateCellGhostArray();
  this->Update();
  const std::tuple<vtkDataArray *, vtkIdType, double> edits[] = {
      {this->Ball->GetPoints()->GetData(), CrossedPoint, 0.125},
      {this->Ball->GetCells()->GetConnectivityArray(), 8 * CrossedCell, -1},
      {this->Ball->GetCellGhostArray(), CrossedCell, vtkDataSetAttributes::DUPLICATECELL}};
  for (const auto &[array, index, change] : edits) {
    this->Edit(array, index, change);
    this->Ball->Modified();
    EXPECT_EQ(this->Update(), Sent::Mesh);
    this->Edit(array, index, -change);
    array->Modified();
    this->Contour->Modified();
    EXPECT_EQ(this->Update(), Sent::Mesh);
  }
}

TEST_P(MeshResidencyTest, AnOnlyBlockStaysToo) {
  vtkNew<vtkMultiBlockDataSet> blocks;
  blocks->SetBlock(0, this->Ball);
  this->Contour->SetInputData(blocks);
  EXPECT_EQ(this->Update(), Sent::Mesh);
  this->Contour->SetValue(0, 75.25);
  EXPECT_EQ(this->Update(), Sent::Nothing);
  this->Edit(this->Ball->GetPoints()->GetData(), CrossedPoint, 0.125);
  blocks->Modified();
  EXPECT_EQ(this->Update(), Sent::Mesh);
}

INSTANTIATE_ON_DEVICES(MeshResidencyTest, "opencl", "cuda");

} // namespace
