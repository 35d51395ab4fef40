// Calls of isoslab/prepare.h, for tests.
#pragma once

#include "Core/support.h"

struct Steps : isoslab_preparation {
  Steps() : isoslab_preparation(isoslab_preparation_defaults()) {}
  Steps &within(double x, double y, double radius) {
    cylinder = ISOSLAB_CYLINDER_GIVEN;
    cylinder_centre[0] = x;
    cylinder_centre[1] = y;
    cylinder_radius = radius;
    return *this;
  }
  Steps &cropped(Dims start, Dims dims) {
    has_crop = 1;
    std::copy(start.begin(), start.end(), crop_start);
    std::copy(dims.begin(), dims.end(), crop_dims);
    return *this;
  }
};

// A box of the prepared image, by default all of it, or the error.
struct Prepared {
  Prepared(isoslab_context *context, isoslab_volume volume, const Steps &steps,
           const Dims *start = nullptr, const Dims *dims = nullptr) {
    volume.preparation = &steps;
    status = isoslab_describe_prepared(context, &volume, &image);
    if (status == ISOSLAB_OK) {
      for (int axis = 0; axis < 3 && start; axis++) {
        image.start[axis] = (*start)[axis];
        image.dims[axis] = (*dims)[axis];
      }
      flags.resize(image.dims[0] * image.dims[1] * image.dims[2]);
      samples.resize(flags.size() * isoslab_type_size(image.type));
      status =
          isoslab_prepare(context, &volume, image.start, image.dims, samples.data(), flags.data());
    }
    error = isoslab_error(context);
  }
  size_t index(int64_t x, int64_t y, int64_t z) const {
    return (z * image.dims[1] + y) * image.dims[0] + x;
  }
  double at(int64_t x, int64_t y, int64_t z) const {
    return valueAt(samples.data(), image.type, index(x, y, z));
  }
  testing::AssertionResult failsWith(isoslab_status expected, const std::string &words) const {
    return ::failsWith(status, error, expected, words);
  }

  isoslab_status status;
  std::string error;
  isoslab_volume image = isoslab_volume_defaults();
  Bytes samples, flags;
};

// Serves a volume of one component through a read function.
struct Served {
  explicit Served(const Volume &volume) : from(volume), c(volume.c), reads(volume.c.dims[2]) {
    c.samples = nullptr;
    c.read_user = this;
    c.read = [](void *user, int64_t first, int64_t count, void *samples) {
      auto &self = *static_cast<Served *>(user);
      size_t size = self.from.bytes.size() / self.reads.size();
      memcpy(samples, self.from.bytes.data() + first * size, count * size);
      for (int64_t z = first; z < first + count; z++)
        self.reads[z]++;
      return first + count > self.readable ? ISOSLAB_ERROR_IO : ISOSLAB_OK;
    };
  }
  const Volume &from;
  isoslab_volume c;
  std::vector<int> reads;
  int64_t readable = INT64_MAX;
};
