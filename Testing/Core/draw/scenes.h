// Meshes, cameras and calls for the tests of drawing.
#pragma once

#include "../support.h"
#include "isoslab_draw.h"

#include <cmath>
#include <random>

struct Camera {
  int width = 64, height = 48;
  Vector eye{1.2, 0.9, 3}, target{0, 0, 0};
  double nearest = 0.5, farthest = 8;
  double halfHeight = 0.4; // at distance 1, or anywhere if it is parallel
  bool isParallel = false;
  double shift = 0; // of the window to the right, in half widths

  // Right, up and backwards.
  std::array<Vector, 3> axes() const {
    const auto unit = [](const Vector &v) {
      const double length = std::sqrt(dot(v, v));
      return Vector{v[0] / length, v[1] / length, v[2] / length};
    };
    const Vector back = unit(eye - target), right = unit(cross({0, 1, 0}, back));
    return {right, cross(back, right), back};
  }

  operator isoslab_view() const {
    isoslab_view view = isoslab_view_defaults();
    view.width = width;
    view.height = height;
    view.with_mesh_numbers = view.with_triangle_ids = 1;
    const auto rows = axes();
    for (size_t i = 0; i < 3; i++) {
      std::copy_n(rows[i].begin(), 3, view.world_to_eye + 4 * i);
      view.world_to_eye[4 * i + 3] = -dot(rows[i], eye);
    }
    double *clip = view.eye_to_clip, length = farthest - nearest;
    clip[5] = 1 / halfHeight;
    clip[0] = clip[5] * height / width;
    clip[isParallel ? 3 : 2] = isParallel ? -shift : shift;
    clip[10] = isParallel ? -2 / length : -(farthest + nearest) / length;
    clip[11] = isParallel ? -(farthest + nearest) / length : -2 * farthest * nearest / length;
    clip[14] = isParallel ? 0 : -1;
    clip[15] = isParallel ? 1 : 0;
    return view;
  }
};

struct Surface {
  Surface() = default;
  explicit Surface(const Mesh &mesh) {
    for (size_t i = 0; i < mesh.pointCount; i++)
      for (int axis = 0; axis < 3; axis++) {
        points.push_back(mesh.point(i)[axis]);
        if (!mesh.normals.empty())
          normals.push_back(float(mesh.normal(i)[axis]));
      }
    for (size_t i = 0; i < 3 * mesh.triangleCount; i++)
      ids.push_back(mesh.id(i / 3, int(i % 3)));
  }

  // It points at this surface, and is valid until the next call with narrow types.
  isoslab_drawn_mesh describe(bool isWide = false) {
    isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
    mesh.point_count = points.size() / 3;
    mesh.triangle_count = ids.size() / 3;
    narrowPoints.assign(points.begin(), points.end());
    narrowIds.assign(ids.begin(), ids.end());
    mesh.points = isWide ? static_cast<const void *>(points.data()) : narrowPoints.data();
    mesh.triangles = isWide ? static_cast<const void *>(ids.data()) : narrowIds.data();
    mesh.point_type = isWide ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32;
    mesh.index_type = isWide ? ISOSLAB_INT64 : ISOSLAB_INT32;
    mesh.normals = normals.empty() ? nullptr : normals.data();
    mesh.values = values.empty() ? nullptr : values.data();
    return mesh;
  }

  std::vector<double> points;
  std::vector<int64_t> ids;
  std::vector<float> normals, values, narrowPoints;
  std::vector<int32_t> narrowIds;
};

// Separate triangles around 0. Their sizes range evenly in the logarithm from 0.01 to `largest`.
inline Surface randomTriangles(int count, double largest, unsigned seed) {
  std::mt19937 random(seed);
  const auto any = [&] { return double(random() % 4096) / 2048 - 1; };
  Surface soup;
  for (int triangle = 0; triangle < count; triangle++) {
    const Vector centre{any(), any(), any()}, facing{any(), any(), any() < 0 ? -1.0 : 1.0};
    const double size = 0.01 * std::pow(largest / 0.01, (any() + 1) / 2);
    for (int corner = 0; corner < 3; corner++) {
      soup.ids.push_back(3 * triangle + corner);
      soup.values.push_back(float(any()));
      for (int axis = 0; axis < 3; axis++) {
        soup.points.push_back(float(centre[axis] + size * any()));
        soup.normals.push_back(float(facing[axis] + 0.4 * any()));
      }
    }
  }
  return soup;
}

inline isoslab_drawn_mesh withHandle(isoslab_drawn_mesh mesh, isoslab_handle handle) {
  mesh.points_handle = mesh.triangles_handle = mesh.normals_handle = mesh.values_handle = handle;
  return mesh;
}

// A copy of the images, or the error.
struct Images {
  Images(isoslab_context *context, isoslab_status outcome, const isoslab_images *images)
      : status(outcome), error(isoslab_error(context)), warning(isoslab_warning(context)),
        report(*isoslab_last_report(context)), device(report.device) {
    EXPECT_EQ(images != nullptr, status == ISOSLAB_OK);
    const auto copy = [images](auto &to, const auto *from) {
      to.resize(from ? size_t(images->width) * images->height : 0);
      std::copy_n(reinterpret_cast<const char *>(from), to.size() * sizeof *from,
                  reinterpret_cast<char *>(to.data()));
    };
    if (images) {
      copy(depths, images->depths);
      copy(normals, images->normals);
      copy(valueBits, images->values);
      copy(meshes, images->mesh_numbers);
      copy(triangles, images->triangle_ids);
    }
  }

  float value(size_t pixel) const {
    float found;
    memcpy(&found, &valueBits.at(pixel), sizeof found);
    return found;
  }
  size_t count(uint32_t bit = ISOSLAB_PIXEL_COVERED) const {
    return std::count_if(normals.begin(), normals.end(), [bit](uint32_t n) { return n & bit; });
  }

  isoslab_status status;
  std::string error, warning;
  isoslab_report report;
  std::string device;
  std::vector<float> depths;
  std::vector<uint32_t> normals, valueBits, meshes;
  std::vector<uint64_t> triangles;
};

inline Images draw(isoslab_context *context, const isoslab_view &view,
                   const std::vector<isoslab_drawn_mesh> &meshes) {
  isoslab_images *made = nullptr;
  const isoslab_status status = isoslab_draw(context, &view, meshes.data(), meshes.size(), &made);
  Images images(context, status, made);
  isoslab_images_destroy(made);
  return images;
}

inline Images drawContour(isoslab_context *context, const isoslab_view &view,
                          const isoslab_volume &volume, isoslab_contour_options options) {
  options.view = &view;
  options.count_only = 1;
  isoslab_mesh *mesh = nullptr;
  const isoslab_status status = isoslab_contour(context, &volume, &options, &mesh);
  Images images(context, status, mesh ? mesh->images : nullptr);
  isoslab_mesh_destroy(mesh);
  return images;
}

inline testing::AssertionResult sameBytes(const Images &actual, const Images &expected) {
  if (actual.status != ISOSLAB_OK || expected.status != ISOSLAB_OK)
    return testing::AssertionFailure() << actual.error << expected.error;
  if (expected.count() == 0)
    return testing::AssertionFailure() << "nothing was drawn";
  const char *which = actual.triangles != expected.triangles   ? "triangle ids"
                      : actual.meshes != expected.meshes       ? "mesh numbers"
                      : actual.depths != expected.depths       ? "depths"
                      : actual.normals != expected.normals     ? "normals"
                      : actual.valueBits != expected.valueBits ? "values"
                                                               : nullptr;
  return which ? testing::AssertionFailure() << "the " << which << " differ"
               : testing::AssertionSuccess();
}

// Looks at a volume of about this length from outside.
inline Camera cameraFor(double length) {
  return {.eye = {1.3 * length, 1.1 * length, 2.2 * length},
          .target = {length / 2, length / 2, length / 2},
          .nearest = length / 2,
          .farthest = 4 * length};
}
