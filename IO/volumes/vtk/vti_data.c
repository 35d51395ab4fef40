#include "volumes/vtk/vti_data.h"

#include "volumes/bytes.h"

#include <stdlib.h>

#define BASE64_BATCH 8192 /* groups of four characters */
/* Beyond what zlib, LZ4 or LZMA can do. */
#define BEST_RATIO 16384

static uint64_t encoded_size(const vti_storage *storage, uint64_t size) {
  return storage->encoding == VTI_BASE64 ? (size + 2) / 3 * 4 : size;
}

/* Sums of comparisons need no table, so the compiler does many characters at once. */
static bool decode_groups(uint8_t *text, size_t count, uint8_t *restrict bytes) {
  uint8_t is_good = 1;
  for (size_t i = 0; i < 4 * count; ++i) {
    const uint8_t c = text[i], upper = c - 'A', lower = c - 'a', digit = c - '0';
    is_good &= (upper < 26) | (lower < 26) | (digit < 10) | (c == '+') | (c == '/') | (c == '=');
    text[i] = (upper < 26) * upper | (lower < 26) * (lower + 26) | (digit < 10) * (digit + 52) |
              (c == '+') * 62 | (c == '/') * 63;
  }
  for (size_t i = 0; i < count; ++i, text += 4, bytes += 3) {
    bytes[0] = (uint8_t)(text[0] << 2 | text[1] >> 4);
    bytes[1] = (uint8_t)(text[1] << 4 | text[2] >> 2);
    bytes[2] = (uint8_t)(text[2] << 6 | text[3]);
  }
  return is_good;
}

/* Reads bytes that are counted from the storage's offset, before any base64. */
static isoslab_status read_stored(const input_file *file, const vti_storage *storage,
                                  uint64_t offset, size_t size, uint8_t *bytes,
                                  isoslab_fault *fault) {
  if (storage->encoding == VTI_RAW)
    return input_read(file, storage->offset + offset, size, bytes, fault);
  for (size_t part; size; offset += part, bytes += part, size -= part) {
    uint8_t text[4 * BASE64_BATCH], decoded[3 * BASE64_BATCH];
    const size_t lead = offset % 3, count = IO_MIN((lead + size + 2) / 3, BASE64_BATCH);
    ISOSLAB_TRY(input_read(file, storage->offset + offset / 3 * 4, 4 * count, text, fault));
    if (!decode_groups(text, count, decoded))
      return FAIL_FILE(fault, file->path, "its base64 data is damaged, cut short or in lines");
    part = IO_MIN(size, 3 * count - lead);
    memcpy(bytes, decoded + lead, part);
  }
  return ISOSLAB_OK;
}

static isoslab_status read_counts(const input_file *file, const vti_storage *storage, size_t first,
                                  size_t count, uint64_t *counts, isoslab_fault *fault) {
  const size_t size = storage->count_size;
  uint8_t *bytes = (uint8_t *)counts;
  ISOSLAB_TRY(read_stored(file, storage, first * size, count * size, bytes, fault));
  while (count--)
    counts[count] = bytes_to_unsigned(bytes + count * size, size, storage->big_endian);
  return ISOSLAB_OK;
}

/* In base64, the header is either padded and on its own, or in one run with the samples. */
static isoslab_status pass_header(const input_file *file, vti_data *data, uint64_t size,
                                  uint64_t stored_size, isoslab_fault *fault) {
  vti_storage *storage = &data->storage;
  char last = '=';
  if (storage->encoding == VTI_BASE64)
    ISOSLAB_TRY(
        input_read(file, storage->offset + encoded_size(storage, size) - 1, 1, &last, fault));
  if (last == '=')
    storage->offset += encoded_size(storage, size);
  else
    data->skipped = size;
  return input_require(file, storage->offset, encoded_size(storage, data->skipped + stored_size),
                       fault);
}

#define FAIL_SIZE(data, fault)                                                                     \
  FAIL_FILE(fault, (data)->path,                                                                   \
            "size does not match: its array does not have the %" PRIu64                            \
            " bytes that its extent needs",                                                        \
            (data)->size)

/* The header has the count of blocks, their size, the last one's, and each one's packed size. */
static isoslab_status index_blocks(const input_file *file, vti_data *data, isoslab_fault *fault) {
  const vti_storage *storage = &data->storage;
  if (!storage->codec->decode)
    return FAIL_ABSENT(fault, data->path, storage->codec->name, storage->codec->library);
  uint64_t sizes[3];
  ISOSLAB_TRY(read_counts(file, storage, 0, 3, sizes, fault));
  const uint64_t count = sizes[0], block_size = sizes[1];
  if (!block_size || count != (data->size - 1) / block_size + 1 ||
      (sizes[2] ? sizes[2] : block_size) != data->size - (count - 1) * block_size)
    return FAIL_SIZE(data, fault);
  ISOSLAB_TRY(input_require(file, 0, IO_MAX(count * 4, data->size / BEST_RATIO), fault));
  uint64_t *starts = data->block_starts = calloc(count + 1, sizeof *starts);
  if (!starts)
    return FAIL_MEMORY(fault, data->path);
  data->block_count = count;
  data->block_size = IO_MIN(block_size, data->size);
  ISOSLAB_TRY(read_counts(file, storage, 3, count, starts + 1, fault));
  for (uint64_t i = 1; i <= count; ++i) {
    ISOSLAB_TRY(input_require(file, starts[i - 1], starts[i], fault));
    data->largest_block = IO_MAX(data->largest_block, starts[i]);
    starts[i] += starts[i - 1];
  }
  return pass_header(file, data, (3 + count) * storage->count_size, starts[count], fault);
}

static isoslab_status index_file(const input_file *file, vti_data *data, isoslab_fault *fault) {
  vti_storage *storage = &data->storage;
  ISOSLAB_TRY(input_require(file, storage->offset, 0, fault));
  if (storage->encoding == VTI_TEXT)
    return input_require(file, storage->offset, data->size / isoslab_type_size(data->type), fault);
  if (storage->codec)
    return index_blocks(file, data, fault);
  uint64_t size;
  ISOSLAB_TRY(read_counts(file, storage, 0, 1, &size, fault));
  return size == data->size ? pass_header(file, data, storage->count_size, size, fault)
                            : FAIL_SIZE(data, fault);
}

isoslab_status vti_find_size(vti_data *data, const input_file *file, isoslab_fault *fault) {
  uint64_t sizes[3];
  ISOSLAB_TRY(read_counts(file, &data->storage, 0, data->storage.codec ? 3 : 1, sizes, fault));
  data->size = sizes[0];
  if (data->storage.codec && sizes[0] > 0)
    data->size = (sizes[0] - 1) * sizes[1] + (sizes[2] ? sizes[2] : sizes[1]);
  return ISOSLAB_OK;
}

isoslab_status vti_index_data(vti_data *data, isoslab_fault *fault) {
  input_file file;
  ISOSLAB_TRY(input_open(&file, data->path, fault));
  const isoslab_status status = index_file(&file, data, fault);
  input_close(&file);
  return status;
}

void vti_cursor_close(vti_cursor *cursor) {
  if (cursor->data)
    input_close(&cursor->file);
  stream_close(cursor->text);
  free(cursor->block);
  *cursor = (vti_cursor){0};
}

isoslab_status vti_cursor_turn(vti_cursor *cursor, const vti_data *data, isoslab_fault *fault) {
  if (cursor->data == data)
    return ISOSLAB_OK;
  vti_cursor_close(cursor);
  ISOSLAB_TRY(input_open(&cursor->file, data->path, fault));
  cursor->data = data;
  cursor->block_number = UINT64_MAX;
  if (data->storage.encoding == VTI_TEXT)
    return stream_open(&cursor->text, data->path, data->storage.offset, &markup_text_codec,
                       data->type, fault);
  if (data->block_count && !(cursor->block = malloc(data->block_size + data->largest_block)))
    return FAIL_MEMORY(fault, data->path);
  return ISOSLAB_OK;
}

uint64_t vti_cursor_bytes(const vti_data *data) {
  if (data->storage.encoding == VTI_TEXT)
    return sizeof(sample_stream);
  /* LZMA's dictionary grows to the size of a block. */
  return data->block_count
             ? 2 * data->block_size + data->largest_block + data->storage.codec->working_bytes
             : 0;
}

static isoslab_status load_block(vti_cursor *cursor, uint64_t number, isoslab_fault *fault) {
  const vti_data *data = cursor->data;
  const uint64_t start = data->block_starts[number], size = data->block_starts[number + 1] - start;
  uint8_t *packed = cursor->block + data->block_size;
  cursor->block_number = UINT64_MAX;
  ISOSLAB_TRY(
      read_stored(&cursor->file, &data->storage, data->skipped + start, size, packed, fault));
  if (!data->storage.codec->decode(
          packed, size, cursor->block,
          IO_MIN(data->block_size, data->size - number * data->block_size)))
    return FAIL_FILE(fault, data->path, "its %s data is damaged", data->storage.codec->name);
  cursor->block_number = number;
  return ISOSLAB_OK;
}

isoslab_status vti_cursor_fetch(void *user, uint64_t offset, size_t size, void *bytes,
                                isoslab_fault *fault) {
  vti_cursor *cursor = user;
  const vti_data *data = cursor->data;
  if (cursor->text)
    return stream_fetch(cursor->text, offset, size, bytes, fault);
  if (!data->block_count)
    return read_stored(&cursor->file, &data->storage, data->skipped + offset, size, bytes, fault);
  for (size_t done = 0, part; done < size; done += part, offset += part) {
    if (offset / data->block_size != cursor->block_number)
      ISOSLAB_TRY(load_block(cursor, offset / data->block_size, fault));
    part = IO_MIN(size - done, data->block_size - offset % data->block_size);
    memcpy((uint8_t *)bytes + done, cursor->block + offset % data->block_size, part);
  }
  return ISOSLAB_OK;
}
