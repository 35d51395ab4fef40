/* Reads frames, and turns their stored numbers into values. */
#include "volumes/dicom/dicom_codecs.h"
#include "volumes/dicom/dicom_stack.h"
#include "volumes/stream.h"

#include <stdlib.h>

typedef struct dicom_reader {
  int64_t channel;
  dicom_pixels planes[];
} dicom_reader;

/* The bits around the stored ones may hold an overlay, or no sign. */
#define KEEP_BITS(type, shifted)                                                                   \
  for (size_t i = 0; i < count; ++i) {                                                             \
    type number;                                                                                   \
    memcpy(&number, samples + i * sizeof number, sizeof number);                                   \
    number = (type)((type)(((shifted) & (type)mask) ^ (type)sign) - (type)sign);                   \
    memcpy(samples + i * sizeof number, &number, sizeof number);                                   \
  }

static void keep_stored_bits(const dicom_pixels *pixels, uint8_t *samples, size_t count) {
  const size_t size = isoslab_type_size(pixels->type);
  if ((size_t)pixels->bits == 8 * size)
    return;
  const int shift = pixels->shift;
  const uint64_t mask = (UINT64_C(1) << pixels->bits) - 1;
  const uint64_t sign = source_kind_of(pixels->type) == SAMPLE_SIGNED ? mask / 2 + 1 : 0;
  if (size == 1)
    KEEP_BITS(uint8_t, number >> shift)
  /* This is the usual case, and without a shift it stays in vectors of 16 bits. */
  if (size == 2 && !shift)
    KEEP_BITS(uint16_t, number)
  if (size == 2 && shift)
    KEEP_BITS(uint16_t, number >> shift)
  if (size == 4)
    KEEP_BITS(uint32_t, number >> shift)
  if (size == 8)
    KEEP_BITS(uint64_t, number >> shift)
}

static isoslab_status read_plain(const dicom_pixels *pixels, int64_t channel, input_file *file,
                                 source_region slice, isoslab_fault *fault) {
  packed_samples stored =
      packed_samples_in_file(file, pixels->offset, pixels->big_endian != ISOSLAB_IS_BIG_ENDIAN);
  if (pixels->is_planar) {
    stored.offset += channel * (pixels->size / pixels->channel_count);
  } else {
    slice.first[0] = slice.first[0] * pixels->channel_count + channel;
    slice.rate[0] *= pixels->channel_count;
    slice.dims[0] *= pixels->channel_count;
  }
  sample_stream *stream = NULL;
  if (pixels->coding == DICOM_DEFLATED) {
    ISOSLAB_TRY(stream_open(&stream, file->path, pixels->stream_start, &bare_deflate_codec,
                            pixels->type, fault));
    stored.fetch = stream_fetch;
    stored.user = stream;
  }
  const isoslab_status status = region_fetch(&slice, &stored, fault);
  stream_close(stream);
  return status;
}

static isoslab_status read_coded(const dicom_pixels *pixels, int64_t channel,
                                 const input_file *file, const source_region *slice,
                                 isoslab_fault *fault) {
  const size_t row_size = slice->dims[0] * slice->sample_size;
  uint8_t *in_place = region_rows(slice, 0, slice->dims[1]);
  uint8_t *own = in_place ? NULL : malloc(row_size * slice->dims[1]);
  if (!in_place && !own)
    return FAIL_MEMORY(fault, file->path);
  const isoslab_status status =
      dicom_decode(file, pixels, slice->dims, channel, in_place ? in_place : own, fault);
  for (int64_t y = 0; own && !status && y < slice->dims[1]; ++y)
    region_put(slice, 0, y, slice->dims[0], own + y * row_size);
  free(own);
  return status;
}

static isoslab_status read_planes(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  const dicom_reader *reader = source->reader.state;
  for (int64_t z = 0; z < region->count[2]; ++z) {
    source_region slice = region_part(region, 2, z, 1);
    const dicom_pixels *pixels = &reader->planes[region_plane(&slice)];
    slice.sample_size = isoslab_type_size(pixels->type);
    input_file file;
    ISOSLAB_TRY(input_open(&file, source->files.items[pixels->file], fault));
    const isoslab_status status = pixels->coding < DICOM_RLE
                                      ? read_plain(pixels, reader->channel, &file, slice, fault)
                                      : read_coded(pixels, reader->channel, &file, &slice, fault);
    input_close(&file);
    ISOSLAB_TRY(status);
    const sample_conversion conversion = {pixels->type, source->info.type, false, pixels->scale};
    keep_stored_bits(pixels, slice.samples, region_sample_count(&slice));
    conversion_apply(&conversion, slice.samples, region_sample_count(&slice));
  }
  return ISOSLAB_OK;
}

static isoslab_status describe_colours(isoslab_source *source, const dicom_stack *stack,
                                       int64_t *channel) {
  static const char *const names[] = {"red", "green", "blue"};
  const dicom_colours colours = stack->model->colours;
  source->info.has_labels = colours == DICOM_PALETTE;
  if (colours == DICOM_PALETTE)
    text_list_add(&source->notes, "Colour palette: samples are its indices, which are labels.");
  if (colours == DICOM_INVERTED)
    text_list_add(&source->notes, "MONOCHROME1: samples keep their values, so the lowest is what "
                                  "viewers show as white.");
  return source_choose_channel(source, stack->origin, colours == DICOM_RGB ? 3 : 1,
                               colours == DICOM_RGB ? names : NULL, channel);
}

isoslab_status dicom_start_reading(isoslab_source *source, const dicom_stack *stack) {
  const size_t size = sizeof(dicom_reader) + stack->count * sizeof(dicom_pixels);
  dicom_reader *state = malloc(size);
  if (!state)
    return FAIL_MEMORY(&source->fault, stack->origin);
  source_reader *reader = &source->reader;
  *reader = (source_reader){read_planes, free, state, SPLIT_ROWS, size, 0};
  ISOSLAB_TRY(describe_colours(source, stack, &state->channel));
  const isoslab_type stored = source->info.type;
  const int64_t *dims = source->info.dims;
  value_range range = {0};
  unsigned checked_codings = 0;
  for (size_t i = 0; i < stack->count; ++i) {
    const dicom_pixels *pixels = &stack->frames[i]->pixels;
    const char *path = source->files.items[pixels->file];
    /* Some scanners store a slice as signed only if it has negative numbers. */
    if (isoslab_type_size(pixels->type) != isoslab_type_size(stored) ||
        (pixels->type != stored && IO_MAX(pixels->type, stored) > ISOSLAB_UINT32))
      return FAIL_FILE(&source->fault, path, "slices differ in type: it is %s, but the first is %s",
                       isoslab_type_name(pixels->type), isoslab_type_name(stored));
    range.is_scaled |= pixels->type != stored;
    range_add(&range, pixels->type, pixels->bits, pixels->scale);
    state->planes[i] = *pixels;
    uint64_t bytes = region_fetch_bytes(dims[0] * pixels->channel_count, isoslab_type_size(stored));
    if (pixels->coding == DICOM_DEFLATED)
      bytes += sizeof(sample_stream) + bare_deflate_codec.working_bytes;
    if (pixels->coding >= DICOM_RLE) {
      bytes = dicom_decoding_bytes(pixels, dims);
      if (!(checked_codings >> pixels->coding & 1))
        ISOSLAB_TRY(dicom_check_frame(path, pixels, dims, &source->fault));
      checked_codings |= 1u << pixels->coding;
    }
    if (pixels->coding != DICOM_PLAIN)
      reader->split = SPLIT_SLICES;
    reader->thread_bytes = IO_MAX(reader->thread_bytes, bytes);
  }
  source->info.type = range_type(&range, stored);
  return ISOSLAB_OK;
}
