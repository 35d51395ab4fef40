#include "volumes/region.h"

#include "runtime/team.h"

#include <stdlib.h>

/* Reading across a gap of this size costs about as much as another system call. */
#define LARGEST_GAP_BYTES 8192

source_region region_part(const source_region *region, int axis, int64_t first, int64_t count) {
  source_region part = *region;
  const int64_t stride = region->count[0] * (axis == 2 ? region->count[1] : 1);
  part.first[axis] += first * region->rate[axis];
  part.count[axis] = count;
  part.samples += (size_t)(first * stride) * region->sample_size;
  return part;
}

int64_t region_count_below(const source_region *region, int axis, int64_t index) {
  const int64_t distance = index - region->first[axis], rate = region->rate[axis];
  if (distance <= 0)
    return 0;
  const int64_t count = rate == 1 ? distance : (distance + rate - 1) / rate;
  return IO_MIN(count, region->count[axis]);
}

bool region_wants(const source_region *region, int axis, int64_t first, int64_t count) {
  return region_count_below(region, axis, first + count) > region_count_below(region, axis, first);
}

uint8_t *region_rows(const source_region *region, int64_t y, int64_t row_count) {
  const int64_t row = region_count_below(region, 1, y);
  if (!region_spans(region, 0) || region_count_below(region, 1, y + row_count) - row != row_count)
    return NULL;
  return region->samples + (size_t)(row * region->count[0]) * region->sample_size;
}

void region_put(const source_region *region, int64_t x, int64_t y, int64_t count,
                const uint8_t *samples) {
  const int64_t begin = region_count_below(region, 0, x), rate = region->rate[0];
  const int64_t kept = region_count_below(region, 0, x + count) - begin;
  if (!kept || !region_wants(region, 1, y, 1))
    return;
  const size_t size = region->sample_size;
  uint8_t *to =
      region->samples + (region_count_below(region, 1, y) * region->count[0] + begin) * size;
  const uint8_t *from = samples + (region->first[0] + begin * rate - x) * size;
  isoslab_gather(to, from, kept, size, rate);
}

#define SWAP_EACH(bits, bytes, count)                                                              \
  for (size_t i = 0; i < (count); ++i) {                                                           \
    uint##bits##_t value;                                                                          \
    memcpy(&value, (bytes) + i * sizeof value, sizeof value);                                      \
    value = __builtin_bswap##bits(value);                                                          \
    memcpy((bytes) + i * sizeof value, &value, sizeof value);                                      \
  }

void region_swap_bytes(uint8_t *bytes, size_t count, size_t size) {
  if (size == 2)
    SWAP_EACH(16, bytes, count)
  if (size == 4)
    SWAP_EACH(32, bytes, count)
  if (size == 8)
    SWAP_EACH(64, bytes, count)
}

static isoslab_status fetch_from_file(void *file, uint64_t offset, size_t size, void *bytes,
                                      isoslab_fault *fault) {
  return input_read(file, offset, size, bytes, fault);
}

packed_samples packed_samples_in_file(input_file *file, uint64_t offset, bool swapped) {
  return (packed_samples){fetch_from_file, file, offset, swapped};
}

uint64_t region_fetch_bytes(int64_t width, size_t sample_size) {
  return IO_MAX(REGION_BAND_BYTES, width * sample_size);
}

/* `band` is NULL if the wanted samples are one run of bytes. */
static isoslab_status fetch_slice(const source_region *slice, const packed_samples *stored,
                                  uint64_t offset, uint8_t *band, isoslab_fault *fault) {
  const size_t size = slice->sample_size, row_size = slice->dims[0] * size;
  offset += slice->first[1] * row_size + slice->first[0] * size;
  if (!band)
    return stored->fetch(stored->user, offset, region_sample_count(slice) * size, slice->samples,
                         fault);
  const int64_t span = region_last(slice, 0) + 1 - slice->first[0];
  const size_t stride = slice->rate[1] * row_size;
  const int64_t band_rows =
      stride - span * size > LARGEST_GAP_BYTES ? 1 : (int64_t)IO_MAX(1, REGION_BAND_BYTES / stride);
  for (int64_t row = 0; row < slice->count[1]; row += band_rows) {
    const int64_t row_count = IO_MIN(band_rows, slice->count[1] - row);
    ISOSLAB_TRY(stored->fetch(stored->user, offset + row * stride,
                              (row_count - 1) * stride + span * size, band, fault));
    for (int64_t i = 0; i < row_count; ++i)
      region_put(slice, slice->first[0], slice->first[1] + (row + i) * slice->rate[1], span,
                 band + i * stride);
  }
  return ISOSLAB_OK;
}

isoslab_status region_fetch(const source_region *region, const packed_samples *stored,
                            isoslab_fault *fault) {
  const size_t size = region->sample_size;
  const bool whole_rows = region_spans(region, 0) && region->rate[1] == 1;
  uint8_t *band = whole_rows ? NULL : malloc(region_fetch_bytes(region->dims[0], size));
  if (!whole_rows && !band)
    return FAIL_MEMORY(fault, NULL);
  const bool one_run = whole_rows && region_spans(region, 1) && region->rate[2] == 1;
  const int64_t step = one_run ? region->count[2] : 1;
  const uint64_t stride = region->rate[2] * region->dims[1] * region->dims[0] * size;
  isoslab_status status = ISOSLAB_OK;
  for (int64_t z = 0; z < region->count[2] && !status; z += step) {
    const source_region part = region_part(region, 2, z, step);
    status = fetch_slice(&part, stored, stored->offset + z * stride, band, fault);
    if (!status && stored->swapped)
      region_swap_bytes(part.samples, region_sample_count(&part), size);
  }
  free(band);
  return status;
}
