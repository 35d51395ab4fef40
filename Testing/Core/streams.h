// A read function over a volume in memory, and a write function that puts the pieces together.
#pragma once

#include "support.h"

struct Reader {
  explicit Reader(const Volume &source) : volume(source.c), samples(source.bytes) {
    volume.samples = nullptr;
    volume.read_user = this;
    volume.read = [](void *user, int64_t first, int64_t count, void *to) {
      auto *self = static_cast<Reader *>(user);
      size_t sliceSize = self->samples.size() / self->volume.dims[2];
      for (int64_t slice = first; slice < first + count; slice++)
        self->slicesRead.push_back(slice);
      memcpy(to, self->samples.data() + first * sliceSize, count * sliceSize);
      return first + count > self->failFrom ? ISOSLAB_ERROR_IO : ISOSLAB_OK;
    };
  }

  isoslab_volume volume;
  const Bytes &samples;
  std::vector<int64_t> slicesRead;
  int64_t failFrom = INT64_MAX;
};

struct Writer {
  Writer(isoslab_contour_options &options, isoslab_type scalarType)
      : surfaces(options.isovalue_count), scalarSize(isoslab_type_size(scalarType)) {
    options.write_user = this;
    options.write = [](void *user, size_t surface, const isoslab_mesh *piece) {
      auto *self = static_cast<Writer *>(user);
      self->surfaces.at(surface).append(*piece, self->scalarSize, {});
      return ++self->pieceCount < self->failAt ? ISOSLAB_OK : ISOSLAB_ERROR_IO;
    };
  }

  std::vector<Mesh> surfaces;
  size_t scalarSize, pieceCount = 0, failAt = SIZE_MAX;
};
