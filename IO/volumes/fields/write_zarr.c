#include "volumes/fields/write_zarr.h"

#include "common/decimal.h"
#include "common/length_unit.h"
#include "volumes/fields/field.h"

/* The best codec of the build. */
#if ISOSLAB_WITH_BLOSC
#include <blosc.h>

#define BLOCK_SIZE 262144
#define COMPRESSOR                                                                                 \
  "{\"id\": \"blosc\", \"cname\": \"zstd\", \"clevel\": 1, \"shuffle\": 1, \"blocksize\": 262144}"

size_t zarr_pack(const uint8_t *chunk, size_t size, size_t sample_size, uint8_t *packed) {
  const int result = blosc_compress_ctx(1, BLOSC_SHUFFLE, sample_size, size, chunk, packed,
                                        zarr_packed_room(size), BLOSC_ZSTD_COMPNAME, BLOCK_SIZE, 1);
  return (size_t)IO_MAX(result, 0);
}
#elif ISOSLAB_WITH_ZLIB
#include <zlib.h>

#define COMPRESSOR "{\"id\": \"zlib\", \"level\": 1}"

size_t zarr_pack(const uint8_t *chunk, size_t size, size_t sample_size, uint8_t *packed) {
  (void)sample_size;
  uLongf packed_size = zarr_packed_room(size);
  return compress2(packed, &packed_size, chunk, size, Z_BEST_SPEED) == Z_OK ? packed_size : 0;
}
#else
#define COMPRESSOR "null"

size_t zarr_pack(const uint8_t *chunk, size_t size, size_t sample_size, uint8_t *packed) {
  (void)sample_size;
  memcpy(packed, chunk, size);
  return size;
}
#endif

size_t zarr_packed_room(size_t size) {
  return size + size / 64 + 64;
}

zarr_tiling zarr_tile(const isoslab_volume *image) {
  zarr_tiling tiling = {.size = isoslab_type_size(image->type)};
  const int64_t longest = tiling.size <= 2 ? 1024 : 512;
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t length = IO_MAX(image->dims[axis], 1);
    tiling.lengths[axis] = (length - 1) / ((length - 1) / longest + 1) + 1;
    tiling.counts[axis] = (length - 1) / tiling.lengths[axis] + 1;
    tiling.size *= tiling.lengths[axis];
  }
  return tiling;
}

void zarr_print_group(FILE *stream, const isoslab_field_file *field) {
  (void)field;
  fputs("{\"zarr_format\": 2}\n", stream);
}

void zarr_print_array(FILE *stream, const isoslab_field_file *field) {
  const isoslab_volume *image = field->grid;
  const zarr_tiling tiling = zarr_tile(image);
  const size_t size = isoslab_type_size(image->type);
  fprintf(stream,
          "{\n  \"zarr_format\": 2,\n  \"shape\": [%" PRId64 ", %" PRId64 ", %" PRId64 "],\n"
          "  \"chunks\": [1, %" PRId64 ", %" PRId64 "],\n  \"dtype\": \"%c%c%zu\",\n"
          "  \"order\": \"C\",\n  \"fill_value\": 0,\n  \"filters\": null,\n"
          "  \"compressor\": " COMPRESSOR ",\n  \"dimension_separator\": \"/\"\n}\n",
          image->dims[2], image->dims[1], image->dims[0], tiling.lengths[1], tiling.lengths[0],
          size == 1 ? '|' : '<', *isoslab_type_name(image->type), size);
}

static void print_numbers(FILE *stream, const char *key, const double *numbers, int count) {
  fprintf(stream, "\"%s\": [", key);
  for (int i = 0; i < count; ++i) {
    char text[DECIMAL_ROOM];
    const int length = (int)(decimal_from_double(numbers[i] + 0.0, text) - text); /* no -0 */
    fprintf(stream, "%s%.*s", i ? ", " : "", length, text);
  }
  fputc(']', stream);
}

static void print_text(FILE *stream, const char *key, const char *text) {
  if (!text || !*text)
    return;
  fprintf(stream, ", \"%s\": \"", key);
  isoslab_print_escaped(stream, text, ISOSLAB_MARKUP_JSON);
  fputc('"', stream);
}

/* OME-Zarr's name for a unit, or NULL. */
static const char *ome_unit(const char *unit) {
  static const char *const names[] = {"picometer",  "angstrom",   "nanometer", "micrometer",
                                      "millimeter", "centimeter", "decimeter", "meter",
                                      "kilometer",  "inch",       "foot"};
  for (size_t i = 0; unit && i < IO_COUNT(names); ++i)
    if (length_unit_ratio(unit, names[i]) == 1)
      return names[i];
  return NULL;
}

/* OME-Zarr 0.4 has no place for a direction or a space, so those are under a key of our own. */
void zarr_print_attributes(FILE *stream, const isoslab_field_file *field) {
  const isoslab_volume grid = field_plain_grid(field->grid);
  const char *unit = ome_unit(field->unit);
  fputs(OWN_ATTRIBUTES_START "\"has_all_chunks\": true, ", stream);
  print_numbers(stream, "direction", grid.direction, 9);
  print_text(stream, "space", field->space);
  print_text(stream, "unit", unit ? NULL : field->unit);
  fputs("},\n  \"multiscales\": [{\n    \"version\": \"0.4\"", stream);
  print_text(stream, "name", field->name);
  fputs(",\n    \"axes\": [", stream);
  for (int axis = 2; axis >= 0; --axis) {
    fprintf(stream, "\n      {\"name\": \"%c\", \"type\": \"space\"", "xyz"[axis]);
    print_text(stream, "unit", unit);
    fputs(axis ? "}," : "}],\n", stream);
  }
  fputs("    \"datasets\": [{\"path\": \"0\", \"coordinateTransformations\": [\n"
        "      {\"type\": \"scale\", ",
        stream);
  print_numbers(stream, "scale", (double[]){grid.spacing[2], grid.spacing[1], grid.spacing[0]}, 3);
  fputs("},\n      {\"type\": \"translation\", ", stream);
  print_numbers(stream, "translation", (double[]){grid.origin[2], grid.origin[1], grid.origin[0]},
                3);
  fputs("}]}]\n  }]\n}\n", stream);
}
