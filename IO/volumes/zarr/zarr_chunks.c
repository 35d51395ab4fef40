/* Finds a chunk in its file, and decodes it. */
#include "volumes/zarr/zarr_array.h"

#include <math.h>

enum { CHECKSUM_SIZE = 4, ENTRY_SIZE = 16 };

/* ---- CRC-32C, eight bytes at a time ---- */

static uint32_t crc_tables[8][256];

static void make_crc_tables(void) {
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t crc = byte;
    for (int bit = 1; bit <= 64; ++bit) {
      crc = crc >> 1 ^ (crc & 1 ? UINT32_C(0x82F63B78) : 0);
      if (bit % 8 == 0)
        crc_tables[bit / 8 - 1][byte] = crc;
    }
  }
}

static uint64_t little_endian(const uint8_t *bytes, size_t size) {
  uint64_t number = 0;
  memcpy(&number, bytes, size);
  return isoslab_little_endian_64(number);
}

static uint32_t extend_crc(uint32_t crc, const uint8_t *bytes, size_t size) {
  static isoslab_once once = ISOSLAB_ONCE_INIT;
  isoslab_call_once(&once, make_crc_tables);
  crc = ~crc;
  for (; size >= 8; size -= 8, bytes += 8) {
    const uint64_t word = little_endian(bytes, 8) ^ crc;
    crc = 0;
    for (int i = 0; i < 8; ++i)
      crc ^= crc_tables[7 - i][word >> 8 * i & 255];
  }
  for (; size > 0; --size)
    crc = crc >> 8 ^ crc_tables[0][(crc ^ *bytes++) & 255];
  return ~crc;
}

/* ---- Files ---- */

void zarr_file_path(const zarr_array *array, const int64_t place[4], char path[ISOSLAB_PATH_SIZE]) {
  int64_t indices[ZARR_MAX_RANK] = {0};
  for (int role = 0; role < ROLE_COUNT; ++role) {
    const zarr_axis *axis = &array->axes[role];
    if (axis->index >= 0)
      indices[axis->index] = (role < 4 ? place[role] : array->channel) / axis->file_length;
  }
  size_t used = strlen(array->folder); /* zarr_join() has left room for the rest */
  memcpy(path, array->folder, used);
  used += snprintf(path + used, ISOSLAB_PATH_SIZE - used, "%s", array->has_key_prefix ? "/c" : "");
  for (int i = 0; i < array->rank; ++i)
    used += snprintf(path + used, ISOSLAB_PATH_SIZE - used, "%c%" PRId64,
                     i || array->has_key_prefix ? array->key_separator : '/', indices[i]);
}

size_t zarr_chunk_size(const zarr_array *array) {
  return (size_t)array->chunk_samples * isoslab_type_size(array->type);
}

size_t zarr_packed_limit(const zarr_array *array) {
  const size_t size = (size_t)array->chunk_samples * array->stored_size;
  return CHECKSUM_SIZE + (array->codecs.compressor ? size + size / 8 + 4096 : 0);
}

/* Where a chunk's bytes lie in its file. In a shard, both are all ones if it is not stored. */
typedef struct stored_range {
  uint64_t offset, size;
} stored_range;

static isoslab_status check_index(const input_file *file, uint64_t offset, uint64_t size,
                                  isoslab_fault *fault) {
  uint8_t bytes[16384];
  uint32_t crc = 0;
  for (uint64_t done = 0; done < size; done += sizeof bytes) {
    const size_t count = IO_MIN(sizeof bytes, size - done);
    ISOSLAB_TRY(input_read(file, offset + done, count, bytes, fault));
    crc = extend_crc(crc, bytes, count);
  }
  ISOSLAB_TRY(input_read(file, offset + size, CHECKSUM_SIZE, bytes, fault));
  return crc == little_endian(bytes, CHECKSUM_SIZE)
             ? ISOSLAB_OK
             : FAIL_FILE(fault, file->path,
                         "damaged or truncated: the shard's index fails its checksum");
}

static isoslab_status find_in_shard(const zarr_array *array, const int64_t place[4],
                                    const input_file *file, atomic_uchar *state,
                                    stored_range *range, isoslab_fault *fault) {
  const zarr_codecs *codecs = &array->index_codecs;
  const uint64_t size = (uint64_t)array->shard_chunks * ENTRY_SIZE;
  const uint64_t stored_size = size + (codecs->has_checksum ? CHECKSUM_SIZE : 0);
  ISOSLAB_TRY(input_require(file, 0, stored_size, fault));
  const uint64_t offset = array->is_index_first ? 0 : file->size - stored_size;
  if (codecs->has_checksum && atomic_load(state) != FILE_CHECKED) {
    ISOSLAB_TRY(check_index(file, offset, size, fault));
    atomic_store(state, FILE_CHECKED);
  }
  uint64_t entry = 0;
  for (int role = 0; role < ROLE_COUNT; ++role) {
    const zarr_axis *axis = &array->axes[role];
    entry += (role < 4 ? place[role] : array->channel) % axis->file_length / axis->chunk *
             axis->index_stride;
  }
  ISOSLAB_TRY(input_read(file, offset + entry * ENTRY_SIZE, ENTRY_SIZE, range, fault));
  if (codecs->is_big_endian != ISOSLAB_IS_BIG_ENDIAN)
    region_swap_bytes((uint8_t *)range, 2, sizeof(uint64_t));
  return ISOSLAB_OK;
}

static isoslab_status unpack(const zarr_array *array, const input_file *file, stored_range range,
                             uint8_t *bytes, isoslab_fault *fault) {
  const zarr_codecs *codecs = &array->codecs;
  const size_t size = (size_t)array->chunk_samples * array->stored_size;
  const size_t extra = codecs->has_checksum ? CHECKSUM_SIZE : 0;
  uint8_t *packed = codecs->compressor ? bytes + zarr_chunk_size(array) : bytes;
  if (codecs->compressor ? range.size <= extra || range.size > zarr_packed_limit(array)
                         : range.size != size + extra)
    return FAIL_FILE(fault, file->path,
                     "damaged or truncated: %" PRIu64 " bytes are stored for a chunk of %zu",
                     range.size, size);
  if (range.offset > file->size || range.size > file->size - range.offset)
    return FAIL_FILE(fault, file->path, "damaged or truncated: a chunk lies beyond its end");
  ISOSLAB_TRY(input_read(file, range.offset, range.size, packed, fault));
  const size_t packed_size = range.size - extra;
  if (extra && extend_crc(0, packed, packed_size) != little_endian(packed + packed_size, extra))
    return FAIL_FILE(fault, file->path, "damaged or truncated: a chunk fails its checksum");
  if (codecs->compressor && !codecs->compressor->decode(packed, packed_size, bytes, size))
    return FAIL_FILE(fault, file->path,
                     "damaged or truncated: its %s data does not decode to a chunk of %zu bytes",
                     codecs->compressor->name, size);
  return ISOSLAB_OK;
}

float zarr_widen_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                     : exponent     ? (float)(fraction + 1024) * 0x1p-25F * (float)(1 << exponent)
                                    : (float)fraction * 0x1p-24F;
  return bits >> 15 ? -size : size;
}

static void convert(const zarr_array *array, uint8_t *bytes) {
  const size_t count = (size_t)array->chunk_samples;
  if (array->codecs.is_big_endian != ISOSLAB_IS_BIG_ENDIAN)
    region_swap_bytes(bytes, count, array->stored_size);
  for (size_t i = array->stored_size < isoslab_type_size(array->type) ? count : 0; i-- > 0;) {
    uint16_t half;
    memcpy(&half, bytes + i * sizeof half, sizeof half);
    const float wide = zarr_widen_half(half);
    memcpy(bytes + i * sizeof wide, &wide, sizeof wide);
  }
}

isoslab_status zarr_decode_chunk(const zarr_array *array, const int64_t place[4], uint8_t *bytes,
                                 bool *is_stored, isoslab_fault *fault) {
  int64_t number = 0;
  for (int role = ROLE_TIME; role >= ROLE_X; --role)
    number = number * array->axes[role].file_count + place[role] / array->axes[role].file_length;
  *is_stored = atomic_load(&array->file_states[number]) != FILE_ABSENT;
  if (!*is_stored)
    return ISOSLAB_OK;
  char path[ISOSLAB_PATH_SIZE];
  input_file file;
  zarr_file_path(array, place, path);
  ISOSLAB_TRY(input_open(&file, path, fault));
  stored_range range = {0, file.size};
  isoslab_status status =
      array->is_sharded
          ? find_in_shard(array, place, &file, &array->file_states[number], &range, fault)
          : ISOSLAB_OK;
  *is_stored = range.offset != UINT64_MAX || range.size != UINT64_MAX;
  if (!status && *is_stored)
    status = unpack(array, &file, range, bytes, fault);
  input_close(&file);
  if (!status && *is_stored)
    convert(array, bytes);
  return status;
}
