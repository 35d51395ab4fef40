/* An array's shapes, type, fill value and keys. */
#include "volumes/zarr/zarr_array.h"

#include <math.h>
#include <stdlib.h>

static bool are_positive(const int64_t *lengths, int count) {
  while (count > 0 && lengths[count - 1] > 0)
    --count;
  return count == 0;
}

static isoslab_status read_shapes(zarr_array *array, const zarr_node *node, isoslab_fault *fault) {
  const json_object *shape = zarr_member(node->metadata, "shape");
  const json_object *grid = zarr_member(node->metadata, "chunk_grid");
  if (zarr_length(shape) < 2 || zarr_length(shape) > ZARR_MAX_RANK)
    return FAIL_FILE(fault, node->folder, "the array has %zu axes, and a volume has 2 to %d",
                     zarr_length(shape), ZARR_MAX_RANK);
  if (node->version == 3 && strcmp(zarr_member_text(grid, "name"), "regular") != 0)
    return FAIL_FILE(fault, node->folder, "its chunk grid is \"%s\"; Isoslab reads regular ones",
                     zarr_member_text(grid, "name"));
  array->rank = (int)zarr_length(shape);
  const json_object *chunks = node->version == 2
                                  ? zarr_member(node->metadata, "chunks")
                                  : zarr_member(zarr_member(grid, "configuration"), "chunk_shape");
  if (!zarr_integers(shape, array->rank, array->shape) ||
      !zarr_integers(chunks, array->rank, array->file_shape) ||
      !are_positive(array->shape, array->rank) || !are_positive(array->file_shape, array->rank))
    return FAIL_FILE(fault, node->folder,
                     "its shape and its chunks must each be %d lengths above 0", array->rank);
  memcpy(array->chunk, array->file_shape, sizeof array->chunk);
  return ISOSLAB_OK;
}

/* Version 2 has NumPy's codes, such as "<u2", and version 3 its names. */
static isoslab_status read_type(zarr_array *array, const zarr_node *node, isoslab_fault *fault) {
  static const struct {
    const char *code, *name;
    isoslab_type type;
  } types[] = {{"i1", "int8", ISOSLAB_INT8},       {"u1", "uint8", ISOSLAB_UINT8},
               {"i2", "int16", ISOSLAB_INT16},     {"u2", "uint16", ISOSLAB_UINT16},
               {"i4", "int32", ISOSLAB_INT32},     {"u4", "uint32", ISOSLAB_UINT32},
               {"i8", "int64", ISOSLAB_INT64},     {"u8", "uint64", ISOSLAB_UINT64},
               {"f4", "float32", ISOSLAB_FLOAT32}, {"f8", "float64", ISOSLAB_FLOAT64},
               {"f2", "float16", ISOSLAB_FLOAT32}, {"b1", "bool", ISOSLAB_UINT8}};
  json_object *given = zarr_member(node->metadata, node->version == 2 ? "dtype" : "data_type");
  const char *text = zarr_text(given);
  for (size_t i = 0; *text && i < IO_COUNT(types); ++i)
    if (node->version == 2 ? strchr("<>|", *text) && !strcmp(text + 1, types[i].code)
                           : !strcmp(text, types[i].name)) {
      array->type = types[i].type;
      array->stored_size = (size_t)(types[i].code[1] - '0');
      array->codecs.is_big_endian = *text == '>';
      return ISOSLAB_OK;
    }
  return FAIL_FILE(fault, node->folder,
                   "its samples are %.100s, and a volume has integers or real numbers",
                   json_object_to_json_string(given));
}

static bool read_integer_fill(zarr_array *array, const json_object *value) {
  const bool is_signed = source_kind_of(array->type) == SAMPLE_SIGNED;
  const int spare_bits = 64 - 8 * (int)array->stored_size;
  const double real = json_object_get_double(value);
  const int64_t number = json_object_get_int64(value);
  const uint64_t bits = is_signed ? (uint64_t)number : json_object_get_uint64(value);
  memcpy(array->fill, (const char *)&bits + (ISOSLAB_IS_BIG_ENDIAN ? spare_bits / 8 : 0),
         array->stored_size);
  return real == floor(real) &&
         (is_signed ? number >= INT64_MIN >> spare_bits && number <= INT64_MAX >> spare_bits
                    : number >= 0 && bits <= UINT64_MAX >> spare_bits);
}

/* Version 3 may give a float's bits, as "0x7fc00000". */
static bool read_named_fill(const zarr_array *array, const char *text, double *value) {
  if (!strncmp(text, "0x", 2) && strlen(text) == 2 + 2 * array->stored_size) {
    char *end;
    const uint64_t bits = strtoull(text, &end, 16);
    float narrow = zarr_widen_half((uint16_t)bits);
    if (array->stored_size == sizeof narrow)
      memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    *value = narrow;
    if (array->stored_size == sizeof *value)
      memcpy(value, &bits, sizeof *value);
    return !*end;
  }
  *value = *text == 'N' ? NAN : *text == '-' ? -INFINITY : INFINITY;
  return text_is_one_of(text, "NaN|Infinity|-Infinity");
}

static double round_to_half(double value) {
  if (!(fabs(value) < 65520))
    return value * INFINITY;
  const double step = ldexp(1, IO_MAX(value == 0 ? 0 : ilogb(value), -14) - 10);
  return nearbyint(value / step) * step;
}

static bool read_fill(zarr_array *array, json_object *given) {
  const json_type kind = json_object_get_type(given);
  const bool is_number =
      kind == json_type_int || kind == json_type_double || kind == json_type_boolean;
  array->has_fill = kind != json_type_null;
  if (!array->has_fill)
    return true;
  if (source_kind_of(array->type) != SAMPLE_FLOAT)
    return is_number && read_integer_fill(array, given);
  double value = json_object_get_double(given);
  if (!is_number && !read_named_fill(array, zarr_text(given), &value))
    return false;
  const float narrow = (float)(array->stored_size == 2 ? round_to_half(value) : value);
  memcpy(array->fill, array->type == ISOSLAB_FLOAT32 ? (const void *)&narrow : &value,
         isoslab_type_size(array->type));
  return true;
}

static isoslab_status read_keys(zarr_array *array, const zarr_node *node, isoslab_fault *fault) {
  const json_object *encoding = zarr_member(node->metadata, "chunk_key_encoding");
  const char *name = node->version == 2 ? "v2" : zarr_member_text(encoding, "name");
  const char *separator =
      node->version == 2 ? zarr_member_text(node->metadata, "dimension_separator")
                         : zarr_member_text(zarr_member(encoding, "configuration"), "separator");
  if (!text_is_one_of(name, "default|v2") || !text_is_one_of(separator, "|.|/"))
    return FAIL_FILE(fault, node->folder,
                     "Isoslab does not know the chunk keys \"%s\" with the separator \"%s\"", name,
                     separator);
  array->has_key_prefix = text_is_one_of(name, "default");
  /* Early OME-Zarr nests its chunks without saying so. */
  char first[ISOSLAB_PATH_SIZE];
  ISOSLAB_TRY(zarr_join(first, node->folder, "0", fault));
  const bool is_nested = *separator ? strchr(separator, '/') != NULL
                                    : array->has_key_prefix || isoslab_is_folder(first);
  array->key_separator = is_nested ? '/' : '.';
  return ISOSLAB_OK;
}

static isoslab_status count_samples(zarr_array *array, isoslab_fault *fault) {
  const int64_t most_samples = ZARR_MAX_CHUNK_BYTES / (int64_t)isoslab_type_size(array->type);
  array->chunk_samples = array->shard_chunks = 1;
  for (int axis = 0; axis < array->rank; ++axis) {
    const int64_t chunk = array->chunk[axis];
    if (chunk < 1 || array->file_shape[axis] % chunk)
      return FAIL_FILE(fault, array->folder, "its chunks do not divide its shards");
    if (chunk > most_samples / array->chunk_samples)
      return FAIL_LIMIT(fault, array->folder, "its chunks exceed the limit of %" PRId64 " MiB",
                        ZARR_MAX_CHUNK_BYTES >> 20);
    if (array->file_shape[axis] / chunk > ZARR_MAX_SHARD_CHUNKS / array->shard_chunks)
      return FAIL_LIMIT(fault, array->folder, "its shards exceed the limit of %" PRId64 " chunks",
                        ZARR_MAX_SHARD_CHUNKS);
    array->chunk_samples *= chunk;
    array->shard_chunks *= array->file_shape[axis] / chunk;
  }
  return ISOSLAB_OK;
}

isoslab_status zarr_describe_array(zarr_array *array, const zarr_node *node, isoslab_fault *fault) {
  memcpy(array->folder, node->folder, sizeof array->folder);
  if (zarr_length(zarr_member(node->metadata, "storage_transformers")))
    return FAIL_FILE(fault, node->folder, "Isoslab does not read storage transformers");
  ISOSLAB_TRY(read_shapes(array, node, fault));
  ISOSLAB_TRY(read_type(array, node, fault));
  json_object *fill = zarr_member(node->metadata, "fill_value");
  if (!read_fill(array, fill))
    return FAIL_FILE(fault, node->folder, "its fill value %.100s does not fit its type",
                     json_object_to_json_string(fill));
  ISOSLAB_TRY(read_keys(array, node, fault));
  ISOSLAB_TRY(zarr_choose_codecs(array, node, fault));
  return count_samples(array, fault);
}
