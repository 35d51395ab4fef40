#include "support.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <random>

namespace {

template <class Visit> void withType(isoslab_type type, Visit visit) {
  switch (type) { // NOLINTNEXTLINE(bugprone-branch-clone): the types differ
  case ISOSLAB_INT8: return visit(int8_t());
  case ISOSLAB_UINT8: return visit(uint8_t());
  case ISOSLAB_INT16: return visit(int16_t());
  case ISOSLAB_UINT16: return visit(uint16_t());
  case ISOSLAB_INT32: return visit(int32_t());
  case ISOSLAB_UINT32: return visit(uint32_t());
  case ISOSLAB_INT64: return visit(int64_t());
  case ISOSLAB_UINT64: return visit(uint64_t());
  case ISOSLAB_FLOAT32: return visit(float());
  case ISOSLAB_FLOAT64: return visit(double());
  }
}

Vector vectorAt(const Bytes &bytes, isoslab_type type, size_t index) {
  return {valueAt(bytes.data(), type, 3 * index), valueAt(bytes.data(), type, 3 * index + 1),
          valueAt(bytes.data(), type, 3 * index + 2)};
}

void appendBytes(Bytes &to, const void *from, size_t size) {
  if (from)
    to.insert(to.end(), static_cast<const unsigned char *>(from),
              static_cast<const unsigned char *>(from) + size);
}

} // namespace

double valueAt(const void *data, isoslab_type type, size_t index) {
  double value = 0;
  withType(type, [&](auto zero) { value = static_cast<const decltype(zero) *>(data)[index]; });
  return value;
}

Volume::Volume(Dims dims, isoslab_type type, const std::function<double(int, int, int)> &field,
               int components)
    : bytes(dims[0] * dims[1] * dims[2] * components * isoslab_type_size(type)) {
  std::copy(dims.begin(), dims.end(), c.dims);
  c.type = type;
  c.component_count = components;
  c.samples = bytes.data();
  withType(type, [&](auto zero) {
    auto *sample = as<decltype(zero)>();
    for (int z = 0; z < dims[2]; z++)
      for (int y = 0; y < dims[1]; y++)
        for (int x = 0; x < dims[0] * components; x++)
          *sample++ = static_cast<decltype(zero)>(field(x / components, y, z));
  });
}

Volume randomVolume(Dims dims, isoslab_type type, unsigned seed, bool closed, int components) {
  std::mt19937 random(seed);
  auto field = [&](int x, int y, int z) {
    bool onBorder = !x || !y || !z || x == dims[0] - 1 || y == dims[1] - 1 || z == dims[2] - 1;
    return closed && onBorder ? 0.0 : double(random() % 100);
  };
  return {dims, type, field, components};
}

Volume ballVolume(int length, double radius, isoslab_type type) {
  double centre = (length - 1) / 2.0 + 0.1;
  return {{length, length, length}, type, [=](int x, int y, int z) {
            return radius - std::hypot(x - centre, y - centre, z - centre);
          }};
}

Bytes randomFlags(size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Bytes flags(count);
  for (auto &flag : flags)
    flag = random() % 8 == 0 ? 1 << random() % 8 : 0;
  return flags;
}

Vector Mesh::point(size_t index) const {
  return vectorAt(points, pointType, index);
}

Vector Mesh::normal(size_t index) const {
  return vectorAt(normals, ISOSLAB_FLOAT32, index);
}

int64_t Mesh::id(size_t triangle, int corner) const {
  return int64_t(valueAt(triangles.data(), indexType, 3 * triangle + corner));
}

Vector Mesh::areaVector(size_t triangle) const {
  Vector first = point(id(triangle, 0));
  Vector twice = cross(point(id(triangle, 1)) - first, point(id(triangle, 2)) - first);
  return {twice[0] / 2, twice[1] / 2, twice[2] / 2};
}

double Mesh::area() const {
  double sum = 0;
  for (size_t i = 0; i < triangleCount; i++)
    sum += std::sqrt(dot(areaVector(i), areaVector(i)));
  return sum;
}

double Mesh::enclosedVolume() const {
  double sum = 0;
  for (size_t i = 0; i < triangleCount; i++)
    sum += dot(point(id(i, 0)) - point(0), areaVector(i)) / 3;
  return sum;
}

void Mesh::append(const isoslab_mesh &piece, size_t scalarSize,
                  const std::vector<size_t> &tupleSizes) {
  pointType = piece.point_type;
  indexType = piece.index_type;
  pointCount += piece.point_count;
  triangleCount += piece.triangle_count;
  appendBytes(points, piece.points, piece.point_count * 3 * isoslab_type_size(pointType));
  appendBytes(normals, piece.normals, piece.point_count * 3 * sizeof(float));
  appendBytes(gradients, piece.gradients, piece.point_count * 3 * sizeof(float));
  appendBytes(scalars, piece.scalars, piece.point_count * scalarSize);
  appendBytes(triangles, piece.triangles, piece.triangle_count * 3 * isoslab_type_size(indexType));
  appendBytes(offsets, piece.offsets, (piece.triangle_count + 1) * isoslab_type_size(indexType));
  appendBytes(labels, piece.labels, piece.triangle_count * sizeof(int32_t));
  arrays.resize(tupleSizes.size());
  for (size_t i = 0; i < piece.point_array_count; i++)
    appendBytes(arrays[i], piece.point_arrays[i], piece.point_count * tupleSizes[i]);
  for (size_t i = 0, at = piece.point_array_count; i < piece.cell_array_count; i++, at++)
    appendBytes(arrays[at], piece.cell_arrays[i], piece.triangle_count * tupleSizes[at]);
}

Options::Options(std::vector<double> levels, isoslab_method how)
    : isoslab_contour_options(isoslab_contour_defaults()), values(std::move(levels)) {
  isovalues = values.data();
  isovalue_count = values.size();
  method = how;
}

Options &Options::withEverything() {
  with_gradients = with_scalars = with_offsets = 1;
  return *this;
}

Context::Context(const std::string &device)
    : context(isoslab_context_create(), isoslab_context_destroy) {
  EXPECT_EQ(isoslab_set_device(*this, device.c_str()), ISOSLAB_OK) << isoslab_error(*this);
}

Mesh Context::collect(isoslab_status status, isoslab_mesh *mesh, const isoslab_volume &volume) {
  Mesh result;
  result.status = status;
  result.error = isoslab_error(*this);
  result.warning = isoslab_warning(*this);
  result.report = *isoslab_last_report(*this);
  result.device = result.report.device;
  EXPECT_EQ(status == ISOSLAB_OK, mesh != nullptr);
  EXPECT_EQ(status == ISOSLAB_OK, result.error.empty());
  if (!mesh)
    return result;
  std::vector<size_t> tupleSizes;
  for (size_t i = 0; i < volume.point_array_count + volume.cell_array_count; i++) {
    const isoslab_array &array = i < volume.point_array_count
                                     ? volume.point_arrays[i]
                                     : volume.cell_arrays[i - volume.point_array_count];
    tupleSizes.push_back(isoslab_type_size(array.type) * array.component_count);
  }
  result.append(*mesh, isoslab_type_size(volume.type), tupleSizes);
  isoslab_mesh_destroy(mesh);
  return result;
}

Mesh Context::contour(const isoslab_volume &volume, const isoslab_contour_options &options) {
  isoslab_mesh *mesh = nullptr;
  isoslab_status status = isoslab_contour(*this, &volume, &options, &mesh);
  return collect(status, mesh, volume);
}

Mesh referenceMesh(const isoslab_volume &volume, const isoslab_contour_options &options) {
  return Context("reference").contour(volume, options);
}

testing::AssertionResult sameBytes(const Mesh &actual, const Mesh &expected) {
  if (actual.status != ISOSLAB_OK || expected.status != ISOSLAB_OK)
    return testing::AssertionFailure() << "failed: " << actual.error << " / " << expected.error;
  if (actual.pointCount != expected.pointCount || actual.triangleCount != expected.triangleCount)
    return testing::AssertionFailure()
           << actual.pointCount << " points and " << actual.triangleCount << " triangles, not "
           << expected.pointCount << " and " << expected.triangleCount;
  const std::pair<const char *, Bytes Mesh::*> members[] = {
      {"points", &Mesh::points},   {"normals", &Mesh::normals},     {"gradients", &Mesh::gradients},
      {"scalars", &Mesh::scalars}, {"triangles", &Mesh::triangles}, {"offsets", &Mesh::offsets},
      {"labels", &Mesh::labels}};
  for (auto [name, member] : members) {
    const Bytes &a = actual.*member, &b = expected.*member;
    if (a != b)
      return testing::AssertionFailure()
             << name << " differ from byte "
             << std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
  }
  return actual.arrays == expected.arrays
             ? testing::AssertionSuccess()
             : testing::AssertionFailure() << "the other arrays differ";
}

testing::AssertionResult isSound(const Mesh &mesh) {
  if (mesh.status != ISOSLAB_OK)
    return testing::AssertionFailure() << "failed: " << mesh.error;
  std::vector<bool> used(mesh.pointCount);
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++)
    used.at(mesh.id(i / 3, i % 3)) = true;
  for (size_t i = 0; i < mesh.pointCount; i++) {
    Vector point = mesh.point(i);
    Vector gradient =
        mesh.gradients.empty() ? Vector{} : vectorAt(mesh.gradients, ISOSLAB_FLOAT32, i);
    if (!used[i])
      return testing::AssertionFailure() << "point " << i << " has no triangle";
    for (int axis = 0; axis < 3; axis++)
      if (!std::isfinite(point[axis]) || !std::isfinite(gradient[axis]))
        return testing::AssertionFailure() << "point " << i << " or its gradient is not finite";
    if (!mesh.normals.empty() && !(std::abs(dot(mesh.normal(i), mesh.normal(i)) - 1) < 1e-6))
      return testing::AssertionFailure() << "normal " << i << " is not of unit length";
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult isClosed(const Mesh &mesh) {
  if (auto sound = isSound(mesh); !sound)
    return sound;
  std::vector<std::pair<int64_t, int64_t>> edges, reversed;
  for (size_t i = 0; i < 3 * mesh.triangleCount; i++) {
    edges.emplace_back(mesh.id(i / 3, i % 3), mesh.id(i / 3, (i + 1) % 3));
    reversed.emplace_back(edges.back().second, edges.back().first);
  }
  std::sort(edges.begin(), edges.end());
  std::sort(reversed.begin(), reversed.end());
  if (std::adjacent_find(edges.begin(), edges.end()) != edges.end())
    return testing::AssertionFailure() << "an edge is used twice in one direction";
  return edges == reversed ? testing::AssertionSuccess()
                           : testing::AssertionFailure() << "an edge has only one triangle";
}

testing::AssertionResult failsWith(isoslab_status status, const std::string &error,
                                   isoslab_status expected, const std::string &words) {
  if (status == expected && error.find(words) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "status " << status << ": \"" << error << "\"";
}

void goWithout(const std::string &device, const std::string &problem) {
  const char *required = std::getenv("ISOSLAB_REQUIRE_DEVICES");
  if (required && std::string(required).find(device) != std::string::npos)
    FAIL() << device << " is required: " << problem;
  GTEST_SKIP() << device << ": " << problem;
}

void forEachInstructionSet(const std::function<void()> &checks) {
  for (const char *simd : {"plain", "avx2", "best"}) {
    SCOPED_TRACE(simd);
    setenv("ISOSLAB_SIMD", simd, 1);
    checks();
  }
  unsetenv("ISOSLAB_SIMD");
}

void DeviceTest::SetUp() {
  if (const char *problem = isoslab_backend_problem(GetParam().c_str()))
    goWithout(GetParam(), problem);
}
