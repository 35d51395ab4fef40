// A ray caster in double precision, which shares nothing with the library's way of drawing.
#pragma once

#include "scenes.h"

struct Hit {
  int64_t triangle = -1;
  double distance = INFINITY, nextDistance = INFINITY; // along the view's axis
  double depth = 1, value = 0;
  Vector normal{}; // in eye coordinates
  bool isBack = false;
};

class RayCaster {
public:
  // The surface is in world coordinates.
  RayCaster(const Camera &view, const Surface &drawn) : camera(view), surface(drawn) {
    for (int64_t id : surface.ids) {
      const double *point = &surface.points[3 * id];
      corners.push_back(turn(Vector{point[0], point[1], point[2]} - camera.eye));
    }
  }

  // x and y are in pixels from the image's lower left corner.
  Hit cast(double x, double y) const {
    const double halfWidth = camera.halfHeight * camera.width / camera.height;
    const double right = (2 * x / camera.width - 1 + camera.shift) * halfWidth;
    const double up = (2 * y / camera.height - 1) * camera.halfHeight;
    const Vector from = camera.isParallel ? Vector{right, up, 0} : Vector{0, 0, 0};
    const Vector along = camera.isParallel ? Vector{0, 0, -1} : Vector{right, up, -1};
    Hit hit;
    for (size_t i = 0; i < corners.size(); i += 3) {
      // The method of Möller and Trumbore.
      const Vector a = corners[i + 1] - corners[i], b = corners[i + 2] - corners[i];
      const Vector p = cross(along, b), offset = from - corners[i], q = cross(offset, a);
      const double determinant = dot(a, p), u = dot(offset, p) / determinant;
      const double v = dot(along, q) / determinant, distance = dot(b, q) / determinant;
      if (!(u >= 0 && v >= 0 && u + v <= 1 && distance >= camera.nearest &&
            distance <= camera.farthest))
        continue;
      hit.nextDistance = std::min(hit.nextDistance, std::max(distance, hit.distance));
      if (distance >= hit.distance)
        continue;
      hit.triangle = int64_t(i / 3);
      hit.distance = distance;
      hit.isBack = determinant < 0;
      hit.normal = cross(a, b);
      blend(hit, {1 - u - v, u, v});
    }
    return hit;
  }

private:
  Vector turn(const Vector &v) const { return {dot(axes[0], v), dot(axes[1], v), dot(axes[2], v)}; }

  void blend(Hit &hit, const Vector &weights) const {
    hit.depth = (hit.distance - camera.nearest) / (camera.farthest - camera.nearest) *
                (camera.isParallel ? 1 : camera.farthest / hit.distance);
    Vector normal{};
    hit.value = 0;
    for (int corner = 0; corner < 3; corner++) {
      const int64_t id = surface.ids[3 * hit.triangle + corner];
      hit.value += surface.values.empty() ? 0 : weights[corner] * surface.values[id];
      for (int axis = 0; axis < 3 && !surface.normals.empty(); axis++)
        normal[axis] += weights[corner] * surface.normals[3 * id + axis];
    }
    if (!surface.normals.empty())
      hit.normal = turn(normal);
  }

  Camera camera;
  const Surface &surface;
  std::array<Vector, 3> axes = camera.axes();
  std::vector<Vector> corners;
};

// Corners are snapped, so each pixel is held against four rays a hundredth of a pixel around its
// centre. It is passed over if those disagree on the triangle, or two triangles are as near.
inline void expectAsRays(const Images &images, const Camera &camera, const Surface &surface,
                         int step = 1) {
  ASSERT_EQ(images.status, ISOSLAB_OK) << images.error;
  const RayCaster caster(camera, surface);
  int triedCount = 0, sureCount = 0, hitCount = 0;
  for (int pixel = 0; pixel < camera.width * camera.height; pixel += step, triedCount++) {
    const int column = pixel % camera.width, row = pixel / camera.width;
    const Hit hit = caster.cast(column + 0.5, row + 0.5);
    bool isSure = true;
    double depthError = 1e-5;
    for (int i = 0; i < 4; i++) {
      const Hit near = caster.cast(column + (i % 2 ? 0.51 : 0.49), row + (i / 2 ? 0.51 : 0.49));
      isSure &= near.triangle == hit.triangle && !(near.nextDistance - near.distance < 1e-3);
      depthError = std::max(depthError, std::abs(near.depth - hit.depth));
    }
    if (!isSure)
      continue;
    sureCount++;
    const uint32_t packed = images.normals[pixel];
    ASSERT_EQ(packed >> 30, hit.triangle < 0 ? 0U : hit.isBack ? 3U : 1U) << "pixel " << pixel;
    ASSERT_NEAR(images.depths[pixel], hit.depth, depthError) << "pixel " << pixel;
    if (hit.triangle < 0)
      continue;
    hitCount++;
    ASSERT_EQ(int64_t(images.triangles[pixel]), hit.triangle) << "pixel " << pixel;
    if (!surface.values.empty()) {
      ASSERT_NEAR(images.value(pixel), hit.value, 2e-3) << "pixel " << pixel;
    }
    float found[3];
    isoslab_unpack_normal(packed, found);
    const Vector normal{found[0], found[1], found[2]};
    ASSERT_GT(dot(normal, hit.normal) /
                  std::sqrt(dot(normal, normal) * dot(hit.normal, hit.normal)),
              std::cos(2e-3))
        << "pixel " << pixel;
  }
  EXPECT_GT(sureCount, 0.9 * triedCount);
  EXPECT_GT(hitCount, 0.1 * triedCount);
}
