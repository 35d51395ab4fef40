// Makes wire scans by casting rays from point sources. It shares no code with the reconstruction
// and knows no tangent: a ray is blocked if it passes within a radius of the wire's axis.
#pragma once

#include "isoslab.h"

#include <array>
#include <cmath>

namespace forward {

using Point = std::array<double, 3>;

inline double inner(const Point &a, const Point &b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline Point across(const Point &a, const Point &b) {
  Point result;
  for (int i = 0; i < 3; i++)
    result[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
  return result;
}

// By the series of the rotation's exponential.
inline Point turned(const double rotation[3], Point term) {
  Point sum = term;
  for (int n = 1; n < 40; n++) {
    term = across({rotation[0] / n, rotation[1] / n, rotation[2] / n}, term);
    for (int i = 0; i < 3; i++)
      sum[i] += term[i];
  }
  return sum;
}

// The main detector and the wire of beamline 34-ID-E on 6 April 2023.
inline isoslab_wire_geometry beamline() {
  return {sizeof(isoslab_wire_geometry),
          {2048, 2048},
          {409600, 409600},
          {28828, 2715, 512993},
          {-1.20161887, -1.21404493, -1.21852276},
          101.5,
          {0, 1.5, 0},
          {0.0045, -0.00684, -3.375e-05},
          {0.99999608, 0, 0.0028000002}};
}

class Rays {
public:
  Rays(const isoslab_wire_geometry &setup, const isoslab_wire_scan &region)
      : geometry(setup), scan(region),
        axis(turned(setup.wire_rotation,
                    {setup.wire_axis[0], setup.wire_axis[1], setup.wire_axis[2]})),
        basis{turned(setup.detector_rotation, {1, 0, 0}),
              turned(setup.detector_rotation, {0, 1, 0}),
              turned(setup.detector_rotation, {0, 0, 1})} {}

  Point wireCentre(const double raw[3]) const {
    const double *origin = geometry.wire_origin;
    return turned(geometry.wire_rotation,
                  {raw[0] - origin[0], raw[1] - origin[1], raw[2] - origin[2]});
  }

  // The unit normal of the plane that holds the wire's direction and the ray from a depth.
  Point normal(double row, double column, double depth) const {
    Point ray{0, 0, -depth};
    for (int i = 0; i < 3; i++) {
      double length = geometry.detector_translation[i];
      if (i < 2) {
        double edge = scan.roi_start[i] + ((i ? row : column) + 0.5) * scan.binning[i];
        length += geometry.detector_size[i] * (edge / geometry.pixel_counts[i] - 0.5);
      }
      for (int j = 0; j < 3; j++)
        ray[j] += length * basis[i][j];
    }
    Point result = across(ray, axis);
    double length = std::sqrt(inner(result, result));
    return {result[0] / length, result[1] / length, result[2] / length};
  }

  // How far that ray passes from the wire's axis, with a sign.
  static double miss(const Point &normal, const Point &wire, double depth) {
    return inner(normal, wire) - normal[2] * depth;
  }

private:
  isoslab_wire_geometry geometry;
  isoslab_wire_scan scan;
  Point axis;
  std::array<Point, 3> basis;
};

} // namespace forward
