// Volumes, meshes and checks that the tests of the VTK classes share.
#ifndef ISOSLAB_TESTING_FILTERS_SUPPORT_H
#define ISOSLAB_TESTING_FILTERS_SUPPORT_H

#include <vtkIsoslabContour.h>

#include <vtkCellData.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkSmartPointer.h>

#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

using Image = vtkSmartPointer<vtkImageData>;
using Mesh = vtkSmartPointer<vtkPolyData>;
using Filter = vtkSmartPointer<vtkIsoslabContour>;
using Vector = std::array<double, 3>;
using Field = std::function<double(int x, int y, int z)>;

/// An image whose active scalars, named "field", are `field` of each sample's indices.
Image MakeImage(std::array<int, 6> extent, const Field &field, int vtkType = VTK_FLOAT);
/// 21^3 samples that fall away from the centre. At BallIsovalue they give the counts below.
Image MakeBall(int vtkType = VTK_FLOAT);
constexpr double BallIsovalue = 75.5;
constexpr vtkIdType BallPoints = 414;
constexpr vtkIdType BallTriangles = 824;
/// Whole numbers from 0 to 255 whose surface at WavesIsovalue runs through all of any extent.
double Waves(int x, int y, int z);
constexpr double WavesIsovalue = 127.5;

/// Adds an array whose components are `field`, `field` + 1, ... of each point's or cell's indices.
void AddPointArray(vtkImageData *image, vtkAbstractArray *array, const char *name,
                   const Field &field);
void AddCellArray(vtkImageData *image, vtkAbstractArray *array, const char *name,
                  const Field &field);

/// A filter on "cpu". The input may be null.
Filter MakeFilter(vtkDataObject *input, double isovalue);
/// Updates, and returns an output that later updates leave alone.
Mesh Surface(vtkPolyDataAlgorithm *algorithm);
Mesh PieceOf(vtkPolyDataAlgorithm *algorithm, int piece, int pieceCount);
Mesh FlyingEdges(vtkImageData *image, double isovalue);

/// Also for bits, and for strings that spell numbers.
double ValueOf(vtkAbstractArray *array, vtkIdType index);
Vector PointOf(vtkPolyData *mesh, vtkIdType point);
Vector CentreOf(vtkPolyData *mesh, vtkIdType triangle);
std::string DeviceOf(vtkDataObject *mesh);
vtkIdType CountOf(vtkDataObject *mesh, const char *fieldName);

/// Points, triangles and every point and cell array, byte for byte.
testing::AssertionResult SameBytes(vtkPolyData *actual, vtkPolyData *expected);
/// The same counts, and the same points in any order.
testing::AssertionResult SamePoints(vtkPolyData *actual, vtkPolyData *expected, double tolerance);
/// The pieces' triangles, as a set of exact coordinates and normals, are those of `whole`.
testing::AssertionResult SameTriangles(const std::vector<Mesh> &pieces, vtkPolyData *whole);

/// Calls `action` at each `event` of `object`.
void Observe(vtkObject *object, unsigned long event, std::function<void()> action);

/// Collects VTK's errors and warnings, and fails the test over any that it has not claimed.
class VTKTest : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;

  /// Updates, and checks for an empty output and exactly one error, which contains `text`.
  std::string ExpectFailure(vtkAlgorithm *algorithm, const std::string &text);
  /// Returns the host budget, in MiB, that the error asks for.
  int ExpectBudgetFailure(vtkAlgorithm *algorithm);
  std::vector<std::string> TakeMessages();

  /// A path in a folder that is removed after the test.
  std::string TemporaryPath(const std::string &name);

private:
  std::vector<std::string> Messages;
  std::filesystem::path Folder;
};

/// Runs on the device that its parameter names, and skips if there is none.
class DeviceTest : public VTKTest, public testing::WithParamInterface<const char *> {
protected:
  void SetUp() override;
  static Filter OnDevice(vtkDataObject *input, double isovalue);
};

#define INSTANTIATE_ON_DEVICES(suite, ...)                                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__),                                  \
                           [](const auto &test) { return test.param; })

#endif
