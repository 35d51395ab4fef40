// Volumes, calls and mesh checks for the core's tests.
#pragma once

#include "isoslab.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

using Bytes = std::vector<unsigned char>;
using Dims = std::array<int64_t, 3>;
using Vector = std::array<double, 3>;

inline Vector operator-(const Vector &a, const Vector &b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
inline double dot(const Vector &a, const Vector &b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline Vector cross(const Vector &a, const Vector &b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

double valueAt(const void *data, isoslab_type type, size_t index);

inline isoslab_array arrayOf(const void *data, isoslab_type type, int components = 1) {
  isoslab_array array = isoslab_array_defaults();
  array.data = data;
  array.type = type;
  array.component_count = components;
  return array;
}

// Samples with their description, which points at them; so it moves and is never copied.
struct Volume {
  Volume(Dims dims, isoslab_type type, const std::function<double(int, int, int)> &field,
         int components = 1);
  Volume(Volume &&) = default;
  template <class T> T *as() { return reinterpret_cast<T *>(bytes.data()); }
  size_t sampleCount() const { return c.dims[0] * c.dims[1] * c.dims[2]; }
  size_t cellCount() const { return (c.dims[0] - 1) * (c.dims[1] - 1) * (c.dims[2] - 1); }

  Bytes bytes;
  isoslab_volume c = isoslab_volume_defaults();
};

// Whole numbers from 0 to 99. With `closed`, the border is 0.
Volume randomVolume(Dims dims, isoslab_type type, unsigned seed, bool closed = false,
                    int components = 1);
// The radius less the distance from the centre, so the ball is inside at isovalue 0.
Volume ballVolume(int length, double radius, isoslab_type type = ISOSLAB_FLOAT32);
// Sparse flags, with bits that mean nothing among them.
Bytes randomFlags(size_t count, unsigned seed);

// A copy of a mesh, or the error.
struct Mesh {
  Vector point(size_t index) const;
  Vector normal(size_t index) const;
  int64_t id(size_t triangle, int corner) const;
  Vector areaVector(size_t triangle) const;
  double area() const;
  double enclosedVolume() const;
  void append(const isoslab_mesh &piece, size_t scalarSize, const std::vector<size_t> &tupleSizes);

  isoslab_status status = ISOSLAB_OK;
  std::string error, warning, device;
  isoslab_report report{};
  uint64_t pointCount = 0, triangleCount = 0;
  isoslab_type pointType = ISOSLAB_FLOAT32, indexType = ISOSLAB_INT32;
  Bytes points, normals, gradients, scalars, triangles, offsets, labels;
  std::vector<Bytes> arrays;
};

struct Options : isoslab_contour_options {
  explicit Options(std::vector<double> levels, isoslab_method how = ISOSLAB_MARCHING_CUBES);
  Options(const Options &) = delete;
  Options &withEverything();
  std::vector<double> values;
};

class Context {
public:
  explicit Context(const std::string &device);
  operator isoslab_context *() const { return context.get(); }
  Mesh contour(const isoslab_volume &volume, const isoslab_contour_options &options);
  // Copies and destroys what a call gave.
  Mesh collect(isoslab_status status, isoslab_mesh *mesh, const isoslab_volume &volume);

private:
  std::unique_ptr<isoslab_context, void (*)(isoslab_context *)> context;
};

Mesh referenceMesh(const isoslab_volume &volume, const isoslab_contour_options &options);

testing::AssertionResult sameBytes(const Mesh &actual, const Mesh &expected);
// Every point is used, normals have unit length, and nothing is NaN or infinite.
testing::AssertionResult isSound(const Mesh &mesh);
// Sound, and every edge has exactly two triangles, of opposite direction.
testing::AssertionResult isClosed(const Mesh &mesh);
testing::AssertionResult failsWith(isoslab_status status, const std::string &error,
                                   isoslab_status expected, const std::string &words);
inline testing::AssertionResult failsWith(isoslab_status status, const isoslab_context *context,
                                          isoslab_status expected, const std::string &words) {
  return failsWith(status, isoslab_error(context), expected, words);
}
// For anything with a status and an error.
template <class Outcome>
testing::AssertionResult failsWith(const Outcome &outcome, isoslab_status expected,
                                   const std::string &words) {
  return failsWith(outcome.status, outcome.error, expected, words);
}

// Skips the test, or fails it if the device is named in the variable ISOSLAB_REQUIRE_DEVICES.
void goWithout(const std::string &device, const std::string &problem);
// Runs checks once under each instruction set of "cpu".
void forEachInstructionSet(const std::function<void()> &checks);

// A test for each device. See goWithout() for one that is absent.
class DeviceTest : public testing::TestWithParam<std::string> {
protected:
  void SetUp() override;
  bool onGpu() const { return GetParam() == "cuda" || GetParam() == "opencl"; }
  Context context{GetParam()};
};

#define FOR_DEVICES(suite, ...)                                                                    \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values(__VA_ARGS__),                                \
                           [](const auto &test) { return test.param; })
#define FOR_ALL_DEVICES(suite) FOR_DEVICES(suite, "reference", "cpu", "cuda", "opencl")

constexpr isoslab_method bothMethods[] = {ISOSLAB_MARCHING_CUBES, ISOSLAB_MARCHING_TETRAHEDRA};
constexpr uint64_t MiB = 1 << 20;
