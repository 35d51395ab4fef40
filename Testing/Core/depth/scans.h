// Wire scans and calls for the tests of depths.
#pragma once

#include "../support.h"
#include "forward_model.h"

// Images with their description, which points at them; so it moves and is never copied.
struct Scan {
  // The wire moves at 45 degrees, and its leading edge passes depths -75 to 175.
  Scan(Dims dims, isoslab_type type, const std::function<double(int, int, int)> &value);
  Scan(Scan &&) = default;
  // Swaps the images for a read function.
  Scan &served();

  Volume images;
  std::vector<double> positions, monitor;
  isoslab_wire_geometry geometry = forward::beamline();
  isoslab_wire_scan c = isoslab_wire_scan_defaults();
};

// Whole numbers from 0 to 99, a few of them 120.
Scan randomScan(Dims dims, isoslab_type type, unsigned seed);

struct Source {
  double depth;
  std::function<double(int, int)> amplitude; // by column and row
};

// Replaces a float64 scan's images by what its pixels see of the sources, on a background of 10.
void shine(Scan &scan, const std::vector<Source> &sources);

isoslab_depth_options depths(double start, double end, double resolution = 1);

struct Stack {
  double at(size_t depth, size_t pixel) const {
    return valueAt(bytes.data(), type, depth * pixelCount + pixel);
  }

  isoslab_status status = ISOSLAB_OK;
  std::string error, warning;
  isoslab_report report{};
  isoslab_depth_summary summary = isoslab_depth_summary_defaults();
  isoslab_type type = ISOSLAB_FLOAT32;
  size_t pixelCount = 0;
  Bytes bytes;
  std::vector<double> profile;
};

enum class Delivery { InMemory, ByRows };

Stack resolve(isoslab_context *context, const Scan &scan, isoslab_depth_options options,
              Delivery delivery = Delivery::InMemory);
Stack referenceStack(const Scan &scan, const isoslab_depth_options &options);

testing::AssertionResult sameBytes(const Stack &actual, const Stack &expected);
