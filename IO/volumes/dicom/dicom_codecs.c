#include "volumes/dicom/dicom_codecs.h"

#include "platform/extensions.h"
#include "volumes/bytes.h"
#include "volumes/dicom/coded_picture.h"

#define ITEM_HEADER_BYTES 8

#if ISOSLAB_WITH_GDCM
static bool decode_jpeg(const coded_picture *picture, void *samples) {
  return (picture->precision <= 8 ? decode_jpeg8
          : picture->is_predicted ? decode_jpeg16
                                  : decode_jpeg12)(picture, samples);
}
#else
#define decode_jpeg NULL
#endif
#if !ISOSLAB_WITH_CHARLS
#define decode_jpeg_ls NULL
#endif
#if !ISOSLAB_WITH_OPENJPEG
#define decode_jpeg_2000 NULL
#endif

static const struct {
  const char *name, *library;
  bool (*decode)(const coded_picture *picture, void *samples);
} codecs[] = {[DICOM_RLE] = {"run-length DICOM", NULL, NULL},
              [DICOM_JPEG] = {"DICOM in JPEG", "GDCM", decode_jpeg},
              [DICOM_JPEG_LS] = {"DICOM in JPEG-LS", "CharLS", decode_jpeg_ls},
              [DICOM_JPEG_2000] = {"DICOM in JPEG 2000", "OpenJPEG", decode_jpeg_2000}};

/* ---- Run lengths: a segment for each byte of each channel, the high byte first ---- */

static bool unpack_segment(const uint8_t *next, const uint8_t *end, uint8_t *bytes, size_t count,
                           size_t stride) {
  for (size_t done = 0; done < count;) {
    if (end - next < 2)
      return false;
    const int code = *next++;
    if (code == 128)
      continue;
    const bool repeats = code > 128;
    const size_t length = IO_MIN((size_t)(repeats ? 257 - code : code + 1), count - done);
    if (!repeats && length > (size_t)(end - next))
      return false;
    for (size_t i = 0; i < length; ++i)
      bytes[(done + i) * stride] = next[repeats ? 0 : i];
    next += repeats ? 1 : length;
    done += length;
  }
  return true;
}

/* Without `samples`, it only checks that the segments can be long enough. */
static bool decode_runs(const uint8_t *packed, size_t size, const dicom_pixels *pixels,
                        size_t count, int64_t channel, uint8_t *samples) {
  enum { TABLE_BYTES = 64, MOST_SEGMENTS = 15, BEST_RATIO = 64 };
  const size_t width = isoslab_type_size(pixels->type), segments = width * pixels->channel_count;
  if (size < TABLE_BYTES + count / BEST_RATIO || segments > MOST_SEGMENTS ||
      bytes_to_unsigned(packed, 4, false) != segments)
    return false;
  for (size_t byte = 0; byte < width && samples; ++byte) {
    const size_t segment = channel * width + byte;
    const size_t start = bytes_to_unsigned(packed + 4 + 4 * segment, 4, false);
    const size_t end =
        segment + 1 < segments ? bytes_to_unsigned(packed + 8 + 4 * segment, 4, false) : size;
    if (start > end || end > size ||
        !unpack_segment(packed + start, packed + end,
                        samples + (ISOSLAB_IS_BIG_ENDIAN ? byte : width - 1 - byte), count, width))
      return false;
  }
  return true;
}

/* ---- The headers of JPEG, which must fit the file before a decoder allocates by them ---- */

static unsigned big_number(const uint8_t *bytes, size_t size) {
  return (unsigned)bytes_to_unsigned(bytes, size, true);
}

static bool read_jpeg_header(coded_picture *picture, bool is_ls) {
  enum { FIRST_FRAME = 0xc0, PREDICTED_FRAME = 0xc3, LS_FRAME = 0xf7, FRAME_BYTES = 13 };
  const uint8_t *bytes = picture->bytes;
  for (size_t at = 2; at + FRAME_BYTES <= picture->size && bytes[at] == 0xff;) {
    const uint8_t marker = bytes[at + 1], *content = bytes + at + 4;
    if (is_ls ? marker == LS_FRAME : marker >= FIRST_FRAME && marker <= PREDICTED_FRAME) {
      picture->is_predicted = marker == PREDICTED_FRAME;
      picture->precision = content[0];
      picture->height = big_number(content + 1, 2);
      picture->width = big_number(content + 3, 2);
      return content[5] == 1 && picture->precision >= 2 && picture->precision <= 16;
    }
    at += marker == 0xff ? 1 : 2 + big_number(bytes + at + 2, 2);
  }
  return false;
}

/* Also skips the boxes of a JP2 file, which some writers leave around the codestream. */
static bool read_jpeg_2000_header(coded_picture *picture) {
  enum { SIZES = 8, OFFSETS = 16, TILE = 24, COMPONENTS = 40, DEPTH = 42, SAMPLING = 43, END = 45 };
  enum { LEAST_TILE_BYTES = 14 };
  const uint8_t *bytes = isoslab_memmem(picture->bytes, picture->size, "\xff\x4f\xff\x51", 4);
  if (!bytes || (picture->size -= (size_t)(bytes - picture->bytes)) < END)
    return false;
  picture->bytes = bytes;
  picture->width = big_number(bytes + SIZES, 4) - big_number(bytes + OFFSETS, 4);
  picture->height = big_number(bytes + SIZES + 4, 4) - big_number(bytes + OFFSETS + 4, 4);
  picture->precision = (bytes[DEPTH] & 127u) + 1;
  picture->is_signed = bytes[DEPTH] >> 7;
  const uint64_t tile_size =
      (uint64_t)big_number(bytes + TILE, 4) * big_number(bytes + TILE + 4, 4);
  return tile_size &&
         (uint64_t)picture->width * picture->height / tile_size <=
             picture->size / LEAST_TILE_BYTES &&
         big_number(bytes + COMPONENTS, 2) == 1 && big_number(bytes + SAMPLING, 2) == 0x0101;
}

static bool read_picture_header(const uint8_t *bytes, size_t size, const dicom_pixels *pixels,
                                const int64_t *dims, coded_picture *picture) {
  enum { MOST_PADDING = 16 };
  size_t end = size;
  while (end >= 2 && size - end < MOST_PADDING && big_number(bytes + end - 2, 2) != 0xffd9)
    --end;
  *picture = (coded_picture){.bytes = bytes, .size = end};
  if (end < 2 || size - end == MOST_PADDING ||
      !(pixels->coding == DICOM_JPEG_2000
            ? read_jpeg_2000_header(picture)
            : read_jpeg_header(picture, pixels->coding == DICOM_JPEG_LS)))
    return false;
  picture->sample_size = picture->precision <= 8 ? 1 : picture->precision <= 16 ? 2 : 4;
  return picture->width == dims[0] && picture->height == dims[1] && picture->precision < 32 &&
         picture->sample_size <= isoslab_type_size(pixels->type) &&
         dims[0] * dims[1] * picture->sample_size < INT32_MAX;
}

/* ---- Frames ---- */

/* A picture may have fewer bytes a sample than its file allocates. */
static void widen(const coded_picture *picture, isoslab_type type, uint8_t *samples) {
  sample_conversion conversion = {.type = type, .scale = {1, 0}};
  if (picture->sample_size < isoslab_type_size(type) &&
      source_find_type(picture->is_signed && source_kind_of(type) == SAMPLE_SIGNED
                           ? SAMPLE_SIGNED
                           : SAMPLE_UNSIGNED,
                       picture->sample_size, &conversion.stored))
    conversion_apply(&conversion, samples, (size_t)picture->width * picture->height);
}

/* Drops the headers between a frame's fragments. Returns the size that is left. */
static size_t join_fragments(uint8_t *bytes, size_t size) {
  size_t kept = 0;
  for (size_t at = ITEM_HEADER_BYTES, length; at <= size; at += length + ITEM_HEADER_BYTES) {
    length = IO_MIN(bytes_to_unsigned(bytes + at - 4, 4, false), size - at);
    memmove(bytes + kept, bytes + at, length);
    kept += length;
  }
  return kept;
}

static bool decode_bytes(uint8_t *bytes, const dicom_pixels *pixels, const int64_t *dims,
                         int64_t channel, uint8_t *samples) {
  const size_t size = join_fragments(bytes, pixels->size);
  if (pixels->coding == DICOM_RLE)
    return decode_runs(bytes, size, pixels, (size_t)(dims[0] * dims[1]), channel, samples);
  coded_picture picture;
  if (!read_picture_header(bytes, size, pixels, dims, &picture) ||
      (samples && !codecs[pixels->coding].decode(&picture, samples)))
    return false;
  if (samples)
    widen(&picture, pixels->type, samples);
  return true;
}

isoslab_status dicom_decode(const input_file *file, const dicom_pixels *pixels, const int64_t *dims,
                            int64_t channel, uint8_t *samples, isoslab_fault *fault) {
  const char *name = codecs[pixels->coding].name;
  if (pixels->coding != DICOM_RLE && !codecs[pixels->coding].decode)
    return FAIL_ABSENT(fault, file->path, name, codecs[pixels->coding].library);
  uint8_t *bytes = malloc(pixels->size);
  if (!bytes)
    return FAIL_MEMORY(fault, file->path);
  isoslab_status status = input_read(file, pixels->offset, pixels->size, bytes, fault);
  if (!status && !decode_bytes(bytes, pixels, dims, channel, samples))
    status = FAIL_FILE(fault, file->path,
                       "it is %s, but damaged, or not of %" PRId64 " x %" PRId64 " %s samples",
                       name, dims[0], dims[1], isoslab_type_name(pixels->type));
  free(bytes);
  return status;
}

isoslab_status dicom_check_frame(const char *path, const dicom_pixels *pixels, const int64_t *dims,
                                 isoslab_fault *fault) {
  input_file file;
  ISOSLAB_TRY(input_open(&file, path, fault));
  const isoslab_status status = dicom_decode(&file, pixels, dims, 0, NULL, fault);
  input_close(&file);
  return status;
}

/* Progressive JPEG holds a frame's coefficients. OpenJPEG copies the packed bytes, and holds each
 * sample in 32 bits, twice. */
uint64_t dicom_decoding_bytes(const dicom_pixels *pixels, const int64_t *dims) {
  const uint64_t count = dims[0] * dims[1];
  const uint64_t both_ends = pixels->size + count * isoslab_type_size(pixels->type);
  switch (pixels->coding) {
  case DICOM_RLE: return both_ends;
  case DICOM_JPEG_2000: return both_ends + 2 * pixels->size + 8 * count + (2 << 20);
  case DICOM_JPEG: return both_ends + 4 * count + (256 << 10);
  default: return both_ends + (256 << 10);
  }
}
