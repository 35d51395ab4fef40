// Points, attributes and area against vtkContourFilter on the meshes of real simulations.
#include "grids.h"

#include <vtkCellDataToPointData.h>
#include <vtkDataSetReader.h>
#include <vtkExodusIIReader.h>
#include <vtkGenericEnSightReader.h>
#include <vtkMultiBlockPLOT3DReader.h>
#include <vtkXMLRectilinearGridReader.h>
#include <vtkXMLUnstructuredGridReader.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <set>

namespace {

namespace fs = std::filesystem;
using Reader = vtkSmartPointer<vtkAlgorithm>;

template <typename Class> vtkSmartPointer<Class> Open(const fs::path &path) {
  auto reader = vtkSmartPointer<Class>::New();
  reader->SetFileName(path.c_str());
  return reader;
}

Reader OpenByExtension(const fs::path &path) {
  const std::string extension = path.extension();
  if (extension == ".vtk") {
    return Open<vtkDataSetReader>(path);
  }
  if (extension == ".vtu") {
    return Open<vtkXMLUnstructuredGridReader>(path);
  }
  if (extension == ".vtr") {
    return Open<vtkXMLRectilinearGridReader>(path);
  }
  if (extension == ".case") {
    auto reader = vtkSmartPointer<vtkGenericEnSightReader>::New();
    reader->SetCaseFileName(path.c_str());
    return reader;
  }
  if (extension == ".bin") {
    auto reader = vtkSmartPointer<vtkMultiBlockPLOT3DReader>::New();
    reader->SetXYZFileName(path.c_str());
    reader->SetQFileName((path.parent_path() / "combq.bin").c_str());
    return reader;
  }
  auto reader = Open<vtkExodusIIReader>(path);
  reader->UpdateInformation();
  reader->SetAllArrayStatus(vtkExodusIIReader::NODAL, 1);
  reader->SetTimeStep(reader->GetNumberOfTimeSteps() - 1);
  return reader;
}

struct Sample {
  const char *File;
  const char *Array;
  bool OnCells;
  std::array<double, 3> Isovalues;
  double Area; // at the first
};

const Sample Samples[] = {
    {"post.vtk", "Pressure", false, {0.8, 0.6, 1.1}, 11.12337},
    {"disk_out_ref.ex2", "Temp", false, {500, 350, 800}, 210.4349},
    {"mug.e", "convected", false, {0.5, 0.2, 0.9}, 3.412371},
    {"can.vtu", "EQPS", true, {0.5, 0.1, 1.2}, 73.83182},
    {"notch_stress.vtk", "Nodal Stress-normed", false, {4e6, 1e6, 2e6}, 5.614019e-4},
    {"combxyz.bin", "Density", false, {0.3, 0.25, 0.5}, 579.6584},
    {"office.binary.vtk", "scalars", false, {-0.5, -0.6, -1}, 34.94838},
    {"RectGrid2.vtk", "scalars", false, {1.5, 0.5, 2.5}, 2.162406},
    {"cth.vtr", "Volume Fraction for Armor Plate", true, {0.5, 0.1, 0.9}, 65.17279},
    {"ensight/elements.case", "pointScalars", false, {50.5, 20.5, 70.5}, 0.08906748},
};

class RealMeshTest : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    const char *root = std::getenv("ISOSLAB_DATA_DIR");
    this->Folder = fs::path(root ? root : "") / "meshes";
    if (!fs::exists(this->Folder)) {
      GTEST_SKIP() << "ISOSLAB_DATA_DIR does not hold meshes/";
    }
  }

  Filter Connect(const Reader &reader, const Sample &sample) {
    Filter filter = OnDevice(nullptr, sample.Isovalues[0]);
    filter->SetInputConnection(reader->GetOutputPort());
    filter->SetInputArrayToProcess(0, 0, 0, sample.OnCells, sample.Array);
    return filter;
  }

  // Compares each leaf of an updated filter, and returns their area.
  static double Compare(vtkIsoslabContour *filter, const Sample &sample) {
    const auto inputs = LeavesOf(filter->GetInputDataObject(0, 0));
    const auto outputs = LeavesOf(filter->GetOutputDataObject(0));
    EXPECT_EQ(inputs.size(), outputs.size());
    double area = 0;
    double expectedArea = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      auto *input = vtkDataSet::SafeDownCast(inputs[i]);
      if (!input) {
        continue;
      }
      vtkNew<vtkCellDataToPointData> averages;
      averages->SetInputData(input);
      if (sample.OnCells) {
        averages->Update();
      }
      const auto peer =
          MakePeer(sample.OnCells ? averages->GetOutput() : input, filter->GetValue(0));
      peer->SetInputArrayToProcess(0, 0, 0, vtkDataObject::FIELD_ASSOCIATION_POINTS, sample.Array);
      const Mesh expected = Surface(peer);
      auto *mesh = vtkPolyData::SafeDownCast(outputs.at(i));
      if (mesh->GetNumberOfCells() + expected->GetNumberOfCells() > 0) {
        EXPECT_TRUE(SamePlaces(mesh, expected, input, PlaceTolerance(input))) << "leaf " << i;
      }
      EXPECT_EQ(mesh->GetNumberOfLines(), expected->GetNumberOfLines());
      EXPECT_EQ(mesh->GetNumberOfVerts(), expected->GetNumberOfVerts());
      area += AreaOf(mesh);
      expectedArea += AreaOf(expected);
    }
    EXPECT_NEAR(area, expectedArea, AreaTolerance * expectedArea);
    return area;
  }

  // Beside rounding, a point keeps up to 32 float steps from a node along each axis.
  static double PlaceTolerance(vtkDataSet *input) {
    const double *bounds = input->GetBounds();
    const auto [least, most] = std::minmax_element(bounds, bounds + 6);
    return 2e-6 * input->GetLength() + 32 * std::sqrt(3.0) * FLT_EPSILON * std::max(-*least, *most);
  }

  void CompareFiles(bool onCells) {
    for (const Sample &sample : Samples) {
      if (sample.OnCells != onCells) {
        continue;
      }
      const Reader reader = OpenByExtension(this->Folder / sample.File);
      reader->Update();
      // VTK's readers remark on some of these files, and some builds cannot read appended XML.
      if (!this->TakeMessages().empty() && reader->IsA("vtkXMLReader")) {
        GTEST_SKIP() << "this VTK cannot read " << sample.File;
      }
      const Filter filter = this->Connect(reader, sample);
      for (const double isovalue : sample.Isovalues) {
        SCOPED_TRACE(testing::Message() << sample.File << " at " << isovalue);
        filter->SetValue(0, isovalue);
        filter->Update();
        const double area = Compare(filter, sample);
        EXPECT_GT(filter->GetOutputDataObject(0)->GetNumberOfElements(vtkDataObject::CELL), 0);
        if (isovalue == sample.Isovalues[0]) {
          EXPECT_NEAR(area, sample.Area, AreaTolerance * sample.Area);
        }
      }
    }
  }

  // Outside tetrahedra, area depends on how a cut polygon is split.
  static constexpr double AreaTolerance = 0.02;
  fs::path Folder;
};

TEST_P(RealMeshTest, PointArraysMatchContour) {
  this->CompareFiles(false);
}

TEST_P(RealMeshTest, CellArraysMatchContour) {
  this->CompareFiles(true);
}

TEST_P(RealMeshTest, TetrahedraGiveContoursCounts) {
  const Reader reader = OpenByExtension(this->Folder / "post.vtk");
  const Mesh mesh = Surface(this->Connect(reader, Samples[0]));
  EXPECT_EQ(mesh->GetNumberOfPolys(), 1683);
  EXPECT_NEAR(AreaOf(mesh), Samples[0].Area, 1e-4);
}

TEST_P(RealMeshTest, EveryStepOfTheMugMatchesContour) {
  const Reader reader = OpenByExtension(this->Folder / "mug.e");
  auto *steps = vtkExodusIIReader::SafeDownCast(reader);
  ASSERT_EQ(steps->GetNumberOfTimeSteps(), 21);
  const Filter filter = this->Connect(reader, Samples[2]);
  std::set<double> areas;
  for (int step = 0; step < 21; ++step) {
    SCOPED_TRACE(step);
    steps->SetTimeStep(step);
    filter->Update();
    areas.insert(Compare(filter, Samples[2]));
  }
  EXPECT_EQ(areas.size(), 21U);
}

INSTANTIATE_ON_DEVICES(RealMeshTest, "cpu", "opencl", "cuda");

} // namespace
