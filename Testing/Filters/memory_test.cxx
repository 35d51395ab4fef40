// Who owns the mesh, what stays on the device, and for how long.
#include "process_memory.h"
#include "support.h"

#include <isoslab_draw.h>
#include <vtkIsoslabArrayHandle.h>

#include <vtkCellArray.h>
#include <vtkFloatArray.h>

#include <unistd.h>

#include <thread>

namespace {

Image MakeWaves(int length) {
  return MakeImage({0, length - 1, 0, length - 1, 0, length - 1}, Waves);
}

Mesh DeepCopy(vtkPolyData *mesh) {
  auto copy = Mesh::New();
  copy->DeepCopy(mesh);
  return copy;
}

// Each back end hands out a different kind of memory.
class VolumeTest : public DeviceTest {
protected:
  const Image Volume = MakeWaves(64);
  Filter Contour = OnDevice(this->Volume, WavesIsovalue);
};

using DrawnMeshTest = VolumeTest;
INSTANTIATE_ON_DEVICES(DrawnMeshTest, "cuda", "opencl");

TEST_P(DrawnMeshTest, OnlyAnArrayThatWasModifiedIsUploaded) {
  const Mesh mesh = Surface(this->Contour);
  vtkDataArray *points = mesh->GetPoints()->GetData();
  vtkDataArray *ids = mesh->GetPolys()->GetConnectivityArray();
  vtkDataArray *normals = mesh->GetPointData()->GetNormals();
  isoslab_context *mapper = isoslab_context_create();
  isoslab_set_device(mapper, GetParam());
  const auto uploadedBytes = [&] {
    isoslab_drawn_mesh drawn = isoslab_drawn_mesh_defaults();
    drawn.point_count = mesh->GetNumberOfPoints();
    drawn.triangle_count = mesh->GetNumberOfPolys();
    drawn.points = points->GetVoidPointer(0);
    drawn.triangles = ids->GetVoidPointer(0);
    drawn.normals = static_cast<const float *>(normals->GetVoidPointer(0));
    drawn.points_handle = isoslab_vtk::HandleOf(points);
    drawn.triangles_handle = isoslab_vtk::HandleOf(ids);
    drawn.normals_handle = isoslab_vtk::HandleOf(normals);
    isoslab_view view = isoslab_view_defaults();
    view.width = view.height = 1;
    isoslab_images *images = nullptr;
    EXPECT_EQ(isoslab_draw(mapper, &view, &drawn, 1, &images), ISOSLAB_OK);
    isoslab_images_destroy(images);
    return static_cast<vtkIdType>(isoslab_last_report(mapper)->uploaded_bytes);
  };
  EXPECT_EQ(uploadedBytes(), 0);
  normals->Modified();
  EXPECT_EQ(uploadedBytes(), 12 * mesh->GetNumberOfPoints());
  EXPECT_EQ(uploadedBytes(), 0);
  isoslab_context_destroy(mapper);
}

using OwnershipTest = VolumeTest;

TEST_P(OwnershipTest, MeshOutlivesLaterUpdatesAndTheFilterAndDiesOnAnotherThread) {
  Mesh mesh = Surface(this->Contour);
  const Mesh expected = DeepCopy(mesh);
  for (const double isovalue : {126.5, 128.5, 129.5}) {
    this->Contour->SetValue(0, isovalue);
    this->Contour->Update();
  }
  this->Contour = nullptr;
  EXPECT_TRUE(SameBytes(mesh, expected));
  std::thread([&mesh] { mesh = nullptr; }).join();
}

TEST_P(OwnershipTest, VTKMayGrowShrinkAndResetAMesh) {
  const Mesh expected = DeepCopy(Surface(this->Contour));
  this->Contour->Modified();
  const Mesh edited = Surface(this->Contour);
  this->Contour->Modified();
  const Mesh sibling = Surface(this->Contour);

  const vtkIdType point = edited->GetPoints()->InsertNextPoint(-1, -2, -3);
  const vtkIdType triangle = edited->GetPolys()->InsertNextCell({0, 1, point});
  EXPECT_EQ(triangle, expected->GetNumberOfPolys());
  EXPECT_EQ(CentreOf(edited, triangle - 1), CentreOf(expected, triangle - 1));
  EXPECT_EQ(PointOf(edited, point), (Vector{-1, -2, -3}));
  edited->GetPointData()->GetNormals()->Resize(10);
  edited->GetPointData()->GetScalars()->Allocate(10 * point);
  edited->Squeeze();
  EXPECT_TRUE(SameBytes(sibling, expected));

  sibling->GetPolys()->Reset();
  sibling->GetPolys()->InsertNextCell({0, 1, 2, 3});
  this->Contour->Modified();
  EXPECT_TRUE(SameBytes(Surface(this->Contour), expected));
}

TEST_P(OwnershipTest, ConnectivityIsNotWidenedByACopy) {
  EXPECT_FALSE(Surface(this->Contour)->GetPolys()->IsStorage64Bit());
}

TEST_P(OwnershipTest, MemoryIsFlatOver200Isovalues) {
  const auto sweep = [this](int count) {
    for (int i = 0; i < count; ++i) {
      this->Contour->SetValue(0, 100 + 55.0 * i / count);
      this->Contour->Update();
    }
    return ProcessMemory().residentBytes;
  };
  const int64_t warm = sweep(20);
  const int64_t meshBytes = int64_t{1024} * this->Contour->GetOutput()->GetActualMemorySize();
  // Leaking even the smallest array of each mesh would come to more than 10 meshes.
  EXPECT_LT(sweep(200) - warm, 5 * meshBytes);
}

INSTANTIATE_ON_DEVICES(OwnershipTest, "cpu", "opencl", "cuda");

class ResidencyTest : public VolumeTest {
protected:
  // Checks the mesh against a new filter's, and tells whether the update sent the volume again.
  bool Uploads() {
    const Mesh mesh = Surface(this->Contour);
    const Filter fresh = MakeFilter(this->Volume, this->Contour->GetValue(0));
    fresh->SetArrayComponent(this->Contour->GetArrayComponent());
    EXPECT_TRUE(SameBytes(mesh, Surface(fresh)));
    return this->Contour->GetLastReport()->uploaded_bytes > 0;
  }

  // As an edit through NumPy, which VTK does not notice.
  void EditUnnoticed() {
    auto *samples = static_cast<float *>(this->Volume->GetScalarPointer());
    std::reverse(samples, samples + this->Volume->GetNumberOfPoints() / 2);
  }
};

TEST_P(ResidencyTest, NewIsovalueUploadsNothing) {
  EXPECT_TRUE(this->Uploads());
  this->Contour->SetValue(0, 100.5);
  EXPECT_FALSE(this->Uploads());
  EXPECT_GT(CountOf(this->Contour->GetOutput(), "IsoslabPeakDeviceBytes"), 4 * 64 * 64 * 64);
}

TEST_P(ResidencyTest, MarkingTheArrayOrOnlyTheDatasetUploadsAgain) {
  this->Contour->Update();
  this->EditUnnoticed();
  this->Volume->GetPointData()->GetScalars()->Modified();
  EXPECT_TRUE(this->Uploads());
  this->EditUnnoticed();
  this->Volume->Modified();
  EXPECT_TRUE(this->Uploads());
}

TEST_P(ResidencyTest, AnotherExtentArrayOrComponentUploadsAgain) {
  this->Contour->Update();
  this->Volume->SetExtent(0, 31, 0, 127, 0, 63);
  EXPECT_TRUE(this->Uploads());

  vtkNew<vtkFloatArray> pair;
  pair->SetNumberOfComponents(2);
  AddPointArray(this->Volume, pair, "pair", Waves);
  this->Volume->GetPointData()->SetActiveScalars("pair");
  EXPECT_TRUE(this->Uploads());
  this->Contour->SetArrayComponent(1);
  EXPECT_TRUE(this->Uploads());
}

TEST_P(ResidencyTest, ACellArrayStaysResidentToo) {
  this->Volume->GetPointData()->Initialize();
  AddCellArray(this->Volume, vtkNew<vtkFloatArray>(), "density", Waves);
  this->Volume->GetCellData()->SetActiveScalars("density");
  this->Contour->Update();
  this->Contour->SetValue(0, 100.5);
  EXPECT_FALSE(this->Uploads());
}

TEST_P(ResidencyTest, TwoFiltersOnOneVolumeUploadItOnce) {
  EXPECT_TRUE(this->Uploads());
  const Filter second = OnDevice(this->Volume, 100.5);
  EXPECT_TRUE(SameBytes(Surface(second), Surface(MakeFilter(this->Volume, 100.5))));
  EXPECT_EQ(second->GetLastReport()->uploaded_bytes, 0U);

  this->EditUnnoticed();
  this->Volume->Modified();
  EXPECT_TRUE(SameBytes(Surface(second), Surface(MakeFilter(this->Volume, 100.5))));
  EXPECT_GT(second->GetLastReport()->uploaded_bytes, 0U);
  EXPECT_FALSE(this->Uploads());
}

TEST_P(ResidencyTest, DeviceBudgetCutsTheVolumeIntoSlabs) {
  this->Contour->SetDeviceMemoryBudget(1);
  EXPECT_TRUE(this->Uploads());
  EXPECT_GT(CountOf(this->Contour->GetOutput(), "IsoslabSlabs"), 1);
  EXPECT_LE(CountOf(this->Contour->GetOutput(), "IsoslabPeakDeviceBytes"), 1 << 20);
}

INSTANTIATE_ON_DEVICES(ResidencyTest, "opencl", "cuda");

} // namespace
