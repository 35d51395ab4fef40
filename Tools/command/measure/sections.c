#include "sections.h"

#include <isoslab_sink.h>

#include <math.h>

/* Pixel values: 0 for a voxel that does not count, then the greys of the solid and of the pores. */
enum { GREYS = 127, FIRST_SOLID = 1, FIRST_PORE = FIRST_SOLID + GREYS };

size_t section_scratch_size(const isoslab_volume *image) {
  const int64_t *dims = image->dims;
  int64_t most = 0;
  for (int axis = 0; axis < 3; ++axis)
    if (dims[axis] * dims[(axis + 1) % 3] > most)
      most = dims[axis] * dims[(axis + 1) % 3];
  return (size_t)most * (isoslab_type_size(image->type) + 1);
}

static double sample_at(const void *samples, isoslab_type type, size_t at) {
  switch (type) {
  case ISOSLAB_INT8: return ((const int8_t *)samples)[at];
  case ISOSLAB_UINT8: return ((const uint8_t *)samples)[at];
  case ISOSLAB_INT16: return ((const int16_t *)samples)[at];
  case ISOSLAB_UINT16: return ((const uint16_t *)samples)[at];
  case ISOSLAB_INT32: return ((const int32_t *)samples)[at];
  case ISOSLAB_UINT32: return ((const uint32_t *)samples)[at];
  case ISOSLAB_INT64: return (double)((const int64_t *)samples)[at];
  case ISOSLAB_UINT64: return (double)((const uint64_t *)samples)[at];
  case ISOSLAB_FLOAT32: return ((const float *)samples)[at];
  default: return ((const double *)samples)[at];
  }
}

static uint8_t pixel_of(const findings *found, double sample) {
  if (isnan(sample))
    return 0;
  const isoslab_histogram *range = found->measures->histogram;
  const double share = (sample / 2 - range->lowest / 2) / (range->highest / 2 - range->lowest / 2);
  const int is_pore = (sample >= found->measures->threshold) == pores_are_above(found);
  return (is_pore ? FIRST_PORE : FIRST_SOLID) + (int)(fmin(fmax(share, 0), 1) * (GREYS - 1));
}

static uint32_t pixels_along(int64_t length) {
  return length < MAX_PICTURE_SIDE ? (uint32_t)length : MAX_PICTURE_SIDE;
}

isoslab_status section_cut(section *cut, int axis, isoslab_context *context,
                           const isoslab_volume *volume, const findings *found, void *scratch) {
  const isoslab_volume *image = &found->image;
  int64_t start[3], dims[3];
  memcpy(start, image->start, sizeof start);
  memcpy(dims, image->dims, sizeof dims);
  cut->axis = axis;
  cut->index = start[axis] += dims[axis] / 2;
  dims[axis] = 1;
  const int across = axis == 0 ? 1 : 0, up = axis == 2 ? 1 : 2;
  const int64_t width = dims[across], height = dims[up];
  uint8_t *flags = (uint8_t *)scratch + width * height * isoslab_type_size(image->type);
  const isoslab_status status = isoslab_prepare(context, volume, start, dims, scratch, flags);
  if (status != ISOSLAB_OK)
    return status;

  cut->aspect =
      fabs((double)width * image->spacing[across] / ((double)height * image->spacing[up]));
  cut->width = pixels_along(width);
  cut->height = pixels_along(height);
  for (int64_t y = 0; y < cut->height; ++y)
    for (int64_t x = 0; x < cut->width; ++x) {
      const size_t at = (height - 1 - y * height / cut->height) * width + x * width / cut->width;
      cut->pixels[y * cut->width + x] =
          flags[at] ? 0 : pixel_of(found, sample_at(scratch, image->type, at));
    }
  return ISOSLAB_OK;
}

bool section_print_url(FILE *stream, const section *cut) {
  static const int tint[3] = {0, 120, 255};
  uint8_t palette[3 * 256] = {0};
  for (int level = 0; level < GREYS; ++level)
    for (int channel = 0; channel < 3; ++channel) {
      const int grey = 20 + level * 205 / (GREYS - 1);
      palette[3 * (FIRST_SOLID + level) + channel] = (uint8_t)grey;
      palette[3 * (FIRST_PORE + level) + channel] = (uint8_t)((2 * grey + 3 * tint[channel]) / 5);
    }
  return isoslab_print_picture_url(stream, cut->pixels, cut->width, cut->height, palette) ==
         ISOSLAB_OK;
}
