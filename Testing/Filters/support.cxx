#include "support.h"

#include <isoslab.h>

#include <vtkBitArray.h>
#include <vtkCallbackCommand.h>
#include <vtkCellArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkLogger.h>
#include <vtkOutputWindow.h>
#include <vtkStaticPointLocator.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

namespace {

// Cells have one index fewer along each axis.
void Fill(vtkImageData *image, int shrink, vtkAbstractArray *array, const char *name,
          const Field &field) {
  const int *extent = image->GetExtent();
  array->SetName(name);
  array->SetNumberOfTuples(shrink ? image->GetNumberOfCells() : image->GetNumberOfPoints());
  vtkIdType index = 0;
  const auto last = [&](size_t axis) {
    return extent[2 * axis + 1] - (extent[2 * axis + 1] > extent[2 * axis] ? shrink : 0);
  };
  for (int z = extent[4]; z <= last(2); ++z) {
    for (int y = extent[2]; y <= last(1); ++y) {
      for (int x = extent[0]; x <= last(0); ++x) {
        for (int component = 0; component < array->GetNumberOfComponents(); ++component) {
          array->SetVariantValue(index++, field(x, y, z) + component);
        }
      }
    }
  }
}

Mesh Detach(vtkPolyData *output) {
  auto mesh = Mesh::New();
  mesh->ShallowCopy(output);
  return mesh;
}

std::array<vtkIdType, 3> CornersOf(vtkPolyData *mesh, vtkIdType triangle) {
  vtkIdType count = 0;
  const vtkIdType *ids = nullptr;
  mesh->GetPolys()->GetCellAtId(triangle, count, ids);
  return {ids[0], ids[1], ids[2]};
}

bool SameArray(vtkAbstractArray *actual, vtkAbstractArray *expected) {
  if (!actual || actual->GetDataType() != expected->GetDataType() ||
      actual->GetNumberOfValues() != expected->GetNumberOfValues()) {
    return false;
  }
  if (actual->IsNumeric() && actual->GetDataType() != VTK_BIT) {
    return std::memcmp(actual->GetVoidPointer(0), expected->GetVoidPointer(0),
                       actual->GetNumberOfValues() * actual->GetDataTypeSize()) == 0;
  }
  for (vtkIdType i = 0; i < actual->GetNumberOfValues(); ++i) {
    if (ValueOf(actual, i) != ValueOf(expected, i)) {
      return false;
    }
  }
  return true;
}

using Triangle = std::array<double, 18>;

void AppendTriangles(vtkPolyData *mesh, std::vector<Triangle> &triangles) {
  for (vtkIdType i = 0; i < mesh->GetNumberOfPolys(); ++i) {
    double *values = triangles.emplace_back().data();
    for (const vtkIdType corner : CornersOf(mesh, i)) {
      mesh->GetPoint(corner, values);
      mesh->GetPointData()->GetNormals()->GetTuple(corner, values + 3);
      values += 6;
    }
  }
}

class MessageCollector : public vtkOutputWindow {
public:
  explicit MessageCollector(std::vector<std::string> &messages) : Messages(messages) {
    this->InitializeObjectBase();
  }
  void DisplayText(const char *text) override { this->Messages.emplace_back(text); }

private:
  std::vector<std::string> &Messages;
};

} // namespace

Image MakeImage(std::array<int, 6> extent, const Field &field, int vtkType) {
  auto image = Image::New();
  image->SetExtent(extent.data());
  image->AllocateScalars(vtkType, 1);
  Fill(image, 0, image->GetPointData()->GetScalars(), "field", field);
  return image;
}

Image MakeBall(int vtkType) {
  const auto ball = [](int x, int y, int z) {
    return std::max(0, 100 - (x - 10) * (x - 10) - (y - 10) * (y - 10) - (z - 10) * (z - 10));
  };
  return MakeImage({0, 20, 0, 20, 0, 20}, ball, vtkType);
}

double Waves(int x, int y, int z) {
  return std::round(127.5 + 42 * (std::sin(0.31 * x + 0.1 * z) + std::sin(0.23 * y + 0.07 * x) +
                                  std::sin(0.37 * z + 0.13 * y)));
}

void AddPointArray(vtkImageData *image, vtkAbstractArray *array, const char *name,
                   const Field &field) {
  Fill(image, 0, array, name, field);
  image->GetPointData()->AddArray(array);
}

void AddCellArray(vtkImageData *image, vtkAbstractArray *array, const char *name,
                  const Field &field) {
  Fill(image, 1, array, name, field);
  image->GetCellData()->AddArray(array);
}

Filter MakeFilter(vtkDataObject *input, double isovalue) {
  auto filter = Filter::New();
  filter->SetInputData(input);
  filter->SetValue(0, isovalue);
  filter->SetDevice("cpu");
  return filter;
}

Mesh Surface(vtkPolyDataAlgorithm *algorithm) {
  algorithm->Update();
  return Detach(algorithm->GetOutput());
}

Mesh PieceOf(vtkPolyDataAlgorithm *algorithm, int piece, int pieceCount) {
  algorithm->UpdatePiece(piece, pieceCount, 0);
  return Detach(algorithm->GetOutput());
}

Mesh FlyingEdges(vtkImageData *image, double isovalue) {
  vtkNew<vtkFlyingEdges3D> peer;
  peer->SetInputData(image);
  peer->SetValue(0, isovalue);
  peer->ComputeNormalsOff();
  return Surface(peer);
}

double ValueOf(vtkAbstractArray *array, vtkIdType index) {
  auto *bits = vtkBitArray::SafeDownCast(array);
  return bits ? bits->GetValue(index) : array->GetVariantValue(index).ToDouble();
}

Vector PointOf(vtkPolyData *mesh, vtkIdType point) {
  Vector position;
  mesh->GetPoint(point, position.data());
  return position;
}

Vector CentreOf(vtkPolyData *mesh, vtkIdType triangle) {
  Vector centre{};
  for (const vtkIdType corner : CornersOf(mesh, triangle)) {
    for (size_t axis = 0; axis < 3; ++axis) {
      centre[axis] += PointOf(mesh, corner)[axis] / 3;
    }
  }
  return centre;
}

std::string DeviceOf(vtkDataObject *mesh) {
  vtkAbstractArray *array = mesh->GetFieldData()->GetAbstractArray("IsoslabDevice");
  return array ? array->GetVariantValue(0).ToString() : std::string();
}

vtkIdType CountOf(vtkDataObject *mesh, const char *fieldName) {
  vtkAbstractArray *array = mesh->GetFieldData()->GetAbstractArray(fieldName);
  return array ? array->GetVariantValue(0).ToTypeInt64() : -1;
}

testing::AssertionResult SameBytes(vtkPolyData *actual, vtkPolyData *expected) {
  if (expected->GetNumberOfPolys() == 0 ||
      actual->GetNumberOfPolys() != expected->GetNumberOfPolys()) {
    return testing::AssertionFailure()
           << actual->GetNumberOfPolys() << " triangles for " << expected->GetNumberOfPolys();
  }
  if (!SameArray(actual->GetPoints()->GetData(), expected->GetPoints()->GetData())) {
    return testing::AssertionFailure() << "the points differ";
  }
  if (!SameArray(actual->GetPolys()->GetConnectivityArray(),
                 expected->GetPolys()->GetConnectivityArray()) ||
      !SameArray(actual->GetPolys()->GetOffsetsArray(), expected->GetPolys()->GetOffsetsArray())) {
    return testing::AssertionFailure() << "the triangles differ";
  }
  for (const int association : {vtkDataObject::POINT, vtkDataObject::CELL}) {
    vtkFieldData *arrays = expected->GetAttributes(association);
    for (int i = 0; i < arrays->GetNumberOfArrays(); ++i) {
      if (!SameArray(actual->GetAttributes(association)->GetAbstractArray(i),
                     arrays->GetAbstractArray(i))) {
        return testing::AssertionFailure() << arrays->GetArrayName(i) << " differs";
      }
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult SamePoints(vtkPolyData *actual, vtkPolyData *expected, double tolerance) {
  if (expected->GetNumberOfPolys() == 0 ||
      actual->GetNumberOfPolys() != expected->GetNumberOfPolys() ||
      actual->GetNumberOfPoints() != expected->GetNumberOfPoints()) {
    return testing::AssertionFailure()
           << actual->GetNumberOfPoints() << " points and " << actual->GetNumberOfPolys()
           << " triangles for " << expected->GetNumberOfPoints() << " and "
           << expected->GetNumberOfPolys();
  }
  vtkNew<vtkStaticPointLocator> locator;
  locator->SetDataSet(expected);
  locator->BuildLocator();
  // Each point takes a partner of its own, so that none of the expected points can be missing.
  std::vector<bool> taken(expected->GetNumberOfPoints());
  vtkNew<vtkIdList> candidates;
  for (vtkIdType i = 0; i < actual->GetNumberOfPoints(); ++i) {
    locator->FindPointsWithinRadius(tolerance, PointOf(actual, i).data(), candidates);
    const vtkIdType *partner = std::find_if(candidates->begin(), candidates->end(),
                                            [&](vtkIdType j) { return !taken[j]; });
    if (partner == candidates->end()) {
      return testing::AssertionFailure()
             << "no partner for the point " << testing::PrintToString(PointOf(actual, i));
    }
    taken[*partner] = true;
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult SameTriangles(const std::vector<Mesh> &pieces, vtkPolyData *whole) {
  std::vector<Triangle> actual;
  std::vector<Triangle> expected;
  for (const Mesh &piece : pieces) {
    AppendTriangles(piece, actual);
  }
  AppendTriangles(whole, expected);
  std::sort(actual.begin(), actual.end());
  std::sort(expected.begin(), expected.end());
  if (expected.empty() || actual != expected) {
    return testing::AssertionFailure()
           << actual.size() << " triangles differ from the " << expected.size() << " expected";
  }
  return testing::AssertionSuccess();
}

void Observe(vtkObject *object, unsigned long event, std::function<void()> action) {
  using Action = std::function<void()>;
  vtkNew<vtkCallbackCommand> command;
  command->SetClientData(new Action(std::move(action)));
  command->SetClientDataDeleteCallback([](void *data) { delete static_cast<Action *>(data); });
  command->SetCallback(
      [](vtkObject *, unsigned long, void *data, void *) { (*static_cast<Action *>(data))(); });
  object->AddObserver(event, command);
}

void VTKTest::SetUp() {
  vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
  vtkOutputWindow::SetInstance(
      vtkSmartPointer<vtkOutputWindow>::Take(new MessageCollector(this->Messages)));
}

void VTKTest::TearDown() {
  vtkOutputWindow::SetInstance(nullptr);
  for (const std::string &message : this->Messages) {
    ADD_FAILURE() << "unexpected message: " << message;
  }
  if (!this->Folder.empty()) {
    std::filesystem::remove_all(this->Folder);
  }
}

std::string VTKTest::ExpectFailure(vtkAlgorithm *algorithm, const std::string &text) {
  algorithm->Update();
  EXPECT_NE(algorithm->GetErrorCode(), 0U);
  EXPECT_EQ(algorithm->GetOutputDataObject(0)->GetNumberOfElements(vtkDataObject::POINT), 0);
  const std::vector<std::string> messages = this->TakeMessages();
  EXPECT_EQ(messages.size(), 1U) << testing::PrintToString(messages);
  std::string message = messages.empty() ? "" : messages.front();
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "ERROR", message);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, message);
  return message;
}

int VTKTest::ExpectBudgetFailure(vtkAlgorithm *algorithm) {
  const std::string lead = "needs at least ";
  const std::string message = this->ExpectFailure(algorithm, lead);
  return std::stoi(message.substr(message.find(lead) + lead.size()));
}

std::vector<std::string> VTKTest::TakeMessages() {
  return std::exchange(this->Messages, {});
}

std::string VTKTest::TemporaryPath(const std::string &name) {
  if (this->Folder.empty()) {
    std::string pattern = std::filesystem::temp_directory_path() / "isoslab-XXXXXX";
    if (!mkdtemp(pattern.data())) {
      throw std::runtime_error("Cannot create " + pattern);
    }
    this->Folder = pattern;
  }
  return this->Folder / name;
}

void DeviceTest::SetUp() {
  VTKTest::SetUp();
  if (std::string(GetParam()) != "cpu" && isoslab_backend_problem(GetParam())) {
    GTEST_SKIP() << isoslab_backend_problem(GetParam());
  }
}

Filter DeviceTest::OnDevice(vtkDataObject *input, double isovalue) {
  Filter filter = MakeFilter(input, isovalue);
  filter->SetDevice(GetParam());
  return filter;
}
