#include "volumes/picture.h"

#include <stdio.h>
#include <stdlib.h>

void picture_set_grey(picture_info *picture, int bits, int channel_count) {
  pixel_layout *pixels = &picture->pixels;
  *pixels = (pixel_layout){.bits = bits, .channel_count = channel_count, .is_mapped = bits < 8};
  picture->type = bits <= 8 ? ISOSLAB_UINT8 : ISOSLAB_UINT16;
  picture->colour_count = 1;
  picture->has_alpha = channel_count > 1;
  for (int value = 0; bits < 8 && value < 1 << bits; ++value)
    pixels->map[value] = (uint8_t)(value * 255 / ((1 << bits) - 1));
}

void picture_set_rgb(picture_info *picture, int bits, int channel_count) {
  picture_set_grey(picture, bits, channel_count);
  picture->colour_count = 3;
  picture->has_alpha = channel_count > 3;
  picture->pixels.is_rgb = true;
  for (int colour = 0; colour < 3; ++colour)
    picture->pixels.rgb_channels[colour] = colour;
}

void picture_set_palette(picture_info *picture, int bits, const uint8_t *colours, int count) {
  pixel_layout *pixels = &picture->pixels;
  *pixels = (pixel_layout){.bits = bits, .channel_count = 1};
  picture->type = ISOSLAB_UINT8;
  picture->colour_count = 1;
  for (int index = 0; index < count; ++index, colours += 3) {
    picture->has_labels |= colours[0] != colours[1] || colours[0] != colours[2];
    pixels->is_mapped |= colours[0] != index;
    pixels->map[index] = colours[0];
  }
  pixels->is_mapped &= !picture->has_labels;
}

void picture_take_channel(picture_info *picture, int channel) {
  pixel_layout *pixels = &picture->pixels;
  const int place = pixels->channel_count == 1      ? 0
                    : pixels->is_rgb && channel < 3 ? pixels->rgb_channels[channel]
                                                    : channel;
  for (int colour = 0; colour < 3; ++colour)
    pixels->rgb_channels[colour] = place;
  pixels->is_rgb = false;
  picture->has_channel = true;
  picture->channel = channel;
}

static bool has_distinct_channels(const picture_info *picture) {
  return picture->colour_count > 1 && !picture->pixels.is_rgb;
}

isoslab_status picture_choose_channel(isoslab_source *source, const char *path,
                                      picture_info *picture) {
  static const char *const colours[] = {"red", "green", "blue"};
  const bool is_rgb = picture->pixels.is_rgb;
  if (!has_distinct_channels(picture) && !(is_rgb && source->options.has_channel))
    return ISOSLAB_OK;
  int64_t channel;
  ISOSLAB_TRY(source_choose_channel(source, path, picture->colour_count, is_rgb ? colours : NULL,
                                    &channel));
  picture_take_channel(picture, (int)channel);
  return ISOSLAB_OK;
}

bool picture_is_plain(const picture_info *picture) {
  const pixel_layout *pixels = &picture->pixels;
  return pixels->channel_count == 1 && !pixels->is_mapped &&
         (size_t)pixels->bits == 8 * isoslab_type_size(picture->type);
}

size_t picture_packed_size(const picture_info *picture, int64_t pixel_count) {
  return ((size_t)pixel_count * picture->pixels.channel_count * picture->pixels.bits + 7) / 8;
}

static inline bool pick_channel(const pixel_layout *pixels, const uint8_t *packed, int64_t count,
                                uint8_t *restrict samples, size_t size) {
  const size_t stride = pixels->channel_count * size;
  const uint8_t *first = packed + pixels->rgb_channels[0] * size;
  const uint8_t *second = packed + pixels->rgb_channels[1] * size;
  const uint8_t *third = packed + pixels->rgb_channels[2] * size;
  unsigned difference = 0;
  for (int64_t i = 0; i < count; ++i)
    for (size_t byte = 0, at = i * stride; byte < size; ++byte, ++at) {
      samples[i * size + byte] = first[at];
      difference |= (first[at] ^ second[at]) | (first[at] ^ third[at]);
    }
  return !difference;
}

static inline unsigned bits_at(const uint8_t *packed, size_t first_bit, int bits) {
  const size_t end_bit = first_bit + bits;
  unsigned window = 0;
  for (size_t byte = first_bit / 8; byte * 8 < end_bit; ++byte)
    window = window << 8 | packed[byte];
  return window >> (-end_bit % 8) & ((1u << bits) - 1);
}

static bool unpack_bits(const pixel_layout *pixels, const uint8_t *packed, int64_t count,
                        uint8_t *restrict samples) {
  const int bits = pixels->bits;
  for (int64_t i = 0; i < count; ++i) {
    const size_t at = ((size_t)i * pixels->channel_count + pixels->rgb_channels[0]) * bits;
    const uint16_t value = (uint16_t)bits_at(packed, at, bits);
    if (pixels->is_rgb && (value != bits_at(packed, at + bits, bits) ||
                           value != bits_at(packed, at + 2 * bits, bits)))
      return false;
    if (bits < 8)
      samples[i] = (uint8_t)value;
    else
      memcpy(samples + i * sizeof value, &value, sizeof value);
  }
  return true;
}

/* Segmented scans are often one bit deep, which is worth doing a byte at a time. */
static void expand_single_bits(const pixel_layout *pixels, const uint8_t *packed, int64_t count,
                               uint8_t *samples) {
  const uint64_t ones = UINT64_C(0x0101010101010101);
  const uint8_t clear = pixels->is_mapped ? pixels->map[0] : 0;
  const uint8_t change = clear ^ (pixels->is_mapped ? pixels->map[1] : 1);
  int64_t i = 0;
  for (; i + 8 <= count; i += 8) {
    /* The product has bit 7 - n of the byte at the top of its byte n. */
    const uint64_t bits = (packed[i / 8] * UINT64_C(0x8040201008040201)) >> 7 & ones;
    const uint64_t eight = isoslab_little_endian_64(clear * ones ^ change * bits);
    memcpy(samples + i, &eight, sizeof eight);
  }
  for (; i < count; ++i)
    samples[i] = clear ^ change * bits_at(packed, (size_t)i, 1);
}

const uint8_t *picture_samples(const picture_info *picture, const uint8_t *packed, int64_t count,
                               uint8_t *scratch) {
  const pixel_layout *pixels = &picture->pixels;
  if (pixels->bits == 1 && pixels->channel_count == 1) {
    expand_single_bits(pixels, packed, count, scratch);
    return scratch;
  }
  const uint8_t *values = packed;
  if (pixels->bits % 8 || pixels->channel_count > 1) {
    const bool is_grey = pixels->bits % 8 ? unpack_bits(pixels, packed, count, scratch)
                         : pixels->bits == 8
                             ? pick_channel(pixels, packed, count, scratch, 1)
                             : pick_channel(pixels, packed, count, scratch, pixels->bits / 8);
    if (!is_grey)
      return NULL;
    values = scratch;
  }
  if (!pixels->is_mapped)
    return values;
  for (int64_t i = 0; i < count; ++i)
    scratch[i] = pixels->map[values[i]];
  return scratch;
}

isoslab_status picture_put_row(const picture_info *picture, const source_region *slice, int64_t y,
                               const uint8_t *packed, uint8_t *scratch, const char *path,
                               isoslab_fault *fault) {
  if (!region_wants(slice, 1, y, 1))
    return ISOSLAB_OK;
  uint8_t *in_place = region_rows(slice, y, 1);
  const uint8_t *samples =
      picture_samples(picture, packed, picture->width, in_place ? in_place : scratch);
  if (!samples)
    return FAIL_COLOUR(fault, path);
  if (samples != in_place)
    region_put(slice, 0, y, picture->width, samples);
  return ISOSLAB_OK;
}

typedef struct picture_summary {
  char text[96];
} picture_summary;

static picture_summary summarise(const picture_info *picture) {
  picture_summary summary;
  snprintf(summary.text, sizeof summary.text, "%" PRId64 " x %" PRId64 " %s%s", picture->width,
           picture->height, isoslab_type_name(picture->type),
           picture->has_labels      ? " with a colour palette"
           : picture->white_is_zero ? " WhiteIsZero"
                                    : "");
  return summary;
}

isoslab_status picture_check_match(const char *path, const char *name, const picture_info *picture,
                                   const char *expected_name, const picture_info *expected,
                                   isoslab_fault *fault) {
  const bool same_size = picture->width == expected->width && picture->height == expected->height;
  if (picture->colour_count != expected->colour_count &&
      (has_distinct_channels(picture) || has_distinct_channels(expected)))
    return FAIL_FILE(fault, path, "slices differ in their channels: %s has %d, but %s has %d", name,
                     picture->colour_count, expected_name, expected->colour_count);
  if (same_size && picture->type == expected->type && picture->has_labels == expected->has_labels &&
      picture->white_is_zero == expected->white_is_zero)
    return ISOSLAB_OK;
  return FAIL_FILE(fault, path, "slices differ in %s: %s is %s, but %s is %s",
                   same_size ? "type" : "size", name, summarise(picture).text, expected_name,
                   summarise(expected).text);
}

isoslab_status picture_follow(const char *path, picture_info *picture, const picture_info *expected,
                              isoslab_fault *fault) {
  ISOSLAB_TRY(
      picture_check_match(path, "it has changed and", picture, "the volume", expected, fault));
  if (expected->has_channel && !picture->has_channel)
    picture_take_channel(picture, expected->channel);
  return ISOSLAB_OK;
}

/* Rows are checked whole, so it is enough to keep one column. */
static isoslab_status check_grey(isoslab_source *source) {
  const int64_t *dims = source->info.dims;
  source_region column = {.first = {0, 0, dims[2] / 2},
                          .count = {1, dims[1], 1},
                          .rate = {1, 1, 1},
                          .dims = {dims[0], dims[1], dims[2]},
                          .sample_size = isoslab_type_size(source->info.type)};
  column.samples = calloc((size_t)dims[1], column.sample_size);
  if (!column.samples)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  const isoslab_status status = source->reader.read(source, &column, &source->fault);
  free(column.samples);
  return status;
}

isoslab_status picture_finish_open(isoslab_source *source, const picture_info *picture) {
  text_list *notes = &source->notes;
  source->info.format = picture->format;
  source->info.has_labels = picture->has_labels;
  if (picture->white_is_zero)
    text_list_add(notes, "WhiteIsZero: samples keep their stored values, as in ImageJ, so 0 is "
                         "what viewers show as white.");
  if (picture->ignores_palette)
    text_list_add(notes, "Its palette is only a display table: samples keep their stored values.");
  else if (picture->has_labels)
    text_list_add(notes, "Colour palette: samples are its indices, which are labels.");
  else if (picture->pixels.bits < 8)
    text_list_add(notes, "%d-bit pixels are read as grey levels from 0 to 255.",
                  picture->pixels.bits);
  if (picture->has_alpha)
    text_list_add(notes, "The alpha channel is ignored.");
  if (!picture->pixels.is_rgb)
    return ISOSLAB_OK;
  text_list_add(notes, "RGB pixels are read as their grey level.");
  return check_grey(source);
}
