#include "volumes/hdf5/hdf5_filters.h"

#include "common/errors.h"
#include "volumes/bytes.h"

#include <stdlib.h>

#if ISOSLAB_WITH_ZSTD
#include <zstd.h>
#endif

/* Their numbers in the HDF Group's register. */
enum { LZF = 32000, BLOSC = 32001, LZ4 = 32004, BITSHUFFLE = 32008, ZSTD = 32015 };
enum { LZF_CHUNK_SIZE = 2 };
enum { SHUFFLE_ELEMENT_SIZE = 2, SHUFFLE_BLOCK_LENGTH, SHUFFLE_CODEC };
/* LZ4 and bitshuffle start with the sizes of the chunk and of a block, and each block with its
 * own. */
enum { TOTAL_BYTES = 8, LENGTH_BYTES = 4, HEADER_BYTES = TOTAL_BYTES + LENGTH_BYTES };

static bool copy_block(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  if (packed_size == size)
    memcpy(bytes, packed, size);
  return packed_size == size;
}

static const block_codec plain_block = {"plain", "", 0, copy_block};

hdf5_filter hdf5_filter_at(hid_t properties, int index) {
  hdf5_filter filter = {0};
  size_t count = IO_COUNT(filter.values);
  filter.id = H5Pget_filter2(properties, (unsigned)index, NULL, &count, filter.values,
                             sizeof filter.name - 1, filter.name, NULL);
  return filter;
}

const block_codec *hdf5_filter_codec(const hdf5_filter *filter) {
  static const block_codec *const after_shuffle[] = {&plain_block, NULL, &lz4_block, &zstd_block};
  const unsigned choice = filter->values[SHUFFLE_CODEC];
  switch (filter->id) {
  case H5Z_FILTER_DEFLATE: return &zlib_block;
  case LZF: return &lzf_block;
  case BLOSC: return &blosc_block;
  case LZ4: return &lz4_block;
  case ZSTD: return &zstd_block;
  case BITSHUFFLE: return choice < IO_COUNT(after_shuffle) ? after_shuffle[choice] : NULL;
  default: return NULL;
  }
}

typedef struct packed_chunk {
  const uint8_t *next;
  size_t left;
} packed_chunk;

/* NULL if the chunk ends first. */
static const uint8_t *take(packed_chunk *chunk, size_t size) {
  if (size > chunk->left)
    return NULL;
  chunk->left -= size;
  return (chunk->next += size) - size;
}

static const uint8_t *take_block(packed_chunk *chunk, size_t *size) {
  const uint8_t *length = take(chunk, LENGTH_BYTES);
  *size = length ? bytes_to_unsigned(length, LENGTH_BYTES, true) : 0;
  return length ? take(chunk, *size) : NULL;
}

/* Returns the size of a block, or 0 if the chunk is not of this size. */
static size_t take_header(packed_chunk *chunk, size_t size) {
  const uint8_t *header = take(chunk, HEADER_BYTES);
  return header && bytes_to_unsigned(header, TOTAL_BYTES, true) == size
             ? bytes_to_unsigned(header + TOTAL_BYTES, LENGTH_BYTES, true)
             : 0;
}

static bool decode_lz4_blocks(packed_chunk chunk, uint8_t *bytes, size_t size) {
  const size_t block_size = take_header(&chunk, size);
  for (size_t done = 0, packed_size; block_size && done < size; done += block_size) {
    const size_t part = IO_MIN(block_size, size - done);
    const uint8_t *block = take_block(&chunk, &packed_size);
    if (!block || !(packed_size == part ? copy_block : lz4_block.decode)(block, packed_size,
                                                                         bytes + done, part))
      return false;
  }
  return block_size > 0;
}

/* Bit j of byte i becomes bit i of byte j. */
static inline uint64_t transpose_bits(uint64_t square) {
  uint64_t swapped = (square ^ square >> 7) & UINT64_C(0x00aa00aa00aa00aa);
  square ^= swapped ^ swapped << 7;
  swapped = (square ^ square >> 14) & UINT64_C(0x0000cccc0000cccc);
  square ^= swapped ^ swapped << 14;
  swapped = (square ^ square >> 28) & UINT64_C(0x00000000f0f0f0f0);
  return square ^ swapped ^ swapped << 28;
}

/* A block has a row for each bit of an element, which holds that bit of all elements. */
static void unshuffle_bits(const uint8_t *restrict rows, size_t size, size_t element_size,
                           uint8_t *restrict elements) {
  const size_t row_size = size / element_size / 8;
  for (size_t byte = 0; byte < element_size; ++byte)
    for (size_t column = 0; column < row_size; ++column) {
      uint64_t square = 0;
      for (size_t bit = 0; bit < 8; ++bit)
        square |= (uint64_t)rows[(8 * byte + bit) * row_size + column] << 8 * bit;
      square = transpose_bits(square);
      for (size_t i = 0; i < 8; ++i)
        elements[(8 * column + i) * element_size + byte] = (uint8_t)(square >> 8 * i);
    }
}

/* Blocks hold a multiple of eight elements, and the last few elements follow as they are. */
static bool decode_bitshuffle(const hdf5_filter *filter, packed_chunk chunk, uint8_t *bytes,
                              size_t size) {
  enum { USUAL_BLOCK_BYTES = 8192, LEAST_USUAL_LENGTH = 128 };
  const block_codec *codec = hdf5_filter_codec(filter);
  const size_t element_size = filter->values[SHUFFLE_ELEMENT_SIZE];
  if (!element_size)
    return false;
  size_t length = filter->values[SHUFFLE_BLOCK_LENGTH];
  if (!length)
    length = IO_MAX(USUAL_BLOCK_BYTES / element_size / 8 * 8, LEAST_USUAL_LENGTH);
  const bool is_plain = codec == &plain_block;
  const size_t block_size = is_plain ? length * element_size : take_header(&chunk, size);
  const size_t shuffled_size = size - size % (8 * element_size);
  uint8_t *rows = malloc(IO_MIN(block_size, size) + 1);
  bool is_good = rows && block_size && block_size % (8 * element_size) == 0;
  for (size_t done = 0; is_good && done < shuffled_size; done += block_size) {
    const size_t part = IO_MIN(block_size, shuffled_size - done);
    size_t packed_size = part;
    const uint8_t *block = is_plain ? take(&chunk, part) : take_block(&chunk, &packed_size);
    is_good = block && codec->decode(block, packed_size, rows, part);
    if (is_good)
      unshuffle_bits(rows, part, element_size, bytes + done);
  }
  free(rows);
  return is_good && copy_block(chunk.next, chunk.left, bytes + shuffled_size, size - shuffled_size);
}

bool hdf5_filter_decode(const hdf5_filter *filter, const uint8_t *packed, size_t packed_size,
                        uint8_t *bytes, size_t size) {
  const block_codec *codec = hdf5_filter_codec(filter);
  const packed_chunk chunk = {packed, packed_size};
  if (!codec || !codec->decode)
    return false;
  return filter->id == BITSHUFFLE ? decode_bitshuffle(filter, chunk, bytes, size)
         : filter->id == LZ4      ? decode_lz4_blocks(chunk, bytes, size)
                                  : codec->decode(packed, packed_size, bytes, size);
}

/* The library does not tell a filter how large its result is. */
static uint64_t declared_size(const hdf5_filter *filter, const uint8_t *packed, size_t size) {
  if (filter->id == LZF)
    return filter->values[LZF_CHUNK_SIZE];
  if (hdf5_filter_codec(filter) == &plain_block)
    return size;
#if ISOSLAB_WITH_ZSTD
  if (filter->id == ZSTD)
    return ZSTD_getFrameContentSize(packed, size);
#endif
  if (size < HEADER_BYTES)
    return 0;
  return filter->id == BLOSC ? bytes_to_unsigned(packed + 4, 4, false)
                             : bytes_to_unsigned(packed, TOTAL_BYTES, true);
}

static size_t run_filter(H5Z_filter_t id, unsigned flags, size_t count, const unsigned *values,
                         size_t packed_size, size_t *room, void **buffer) {
  hdf5_filter filter = {.id = id};
  for (size_t i = 0; i < IO_MIN(count, IO_COUNT(filter.values)); ++i)
    filter.values[i] = values[i];
  const uint64_t size = flags & H5Z_FLAG_REVERSE ? declared_size(&filter, *buffer, packed_size) : 0;
  void *bytes = size && size <= UINT32_MAX ? H5allocate_memory(size, false) : NULL;
  if (!bytes || !hdf5_filter_decode(&filter, *buffer, packed_size, bytes, size)) {
    H5free_memory(bytes);
    return 0;
  }
  H5free_memory(*buffer);
  *buffer = bytes;
  return *room = size;
}

#define DEFINE_FILTER(id)                                                                          \
  static size_t run_##id(unsigned flags, size_t count, const unsigned *values, size_t size,        \
                         size_t *room, void **buffer) {                                            \
    return run_filter(id, flags, count, values, size, room, buffer);                               \
  }
DEFINE_FILTER(LZF)
DEFINE_FILTER(BLOSC)
DEFINE_FILTER(LZ4)
DEFINE_FILTER(BITSHUFFLE)
DEFINE_FILTER(ZSTD)

void hdf5_register_filters(void) {
  static const struct {
    H5Z_filter_t id;
    const char *name;
    H5Z_func_t run;
  } filters[] = {{LZF, "lzf", run_LZF},
                 {BLOSC, "blosc", run_BLOSC},
                 {LZ4, "lz4", run_LZ4},
                 {BITSHUFFLE, "bitshuffle", run_BITSHUFFLE},
                 {ZSTD, "zstd", run_ZSTD}};
  for (size_t i = 0; i < IO_COUNT(filters); ++i)
    if (hdf5_filter_codec(&(hdf5_filter){.id = filters[i].id})->decode &&
        H5Zfilter_avail(filters[i].id) <= 0)
      H5Zregister(&(H5Z_class2_t){.version = H5Z_CLASS_T_VERS,
                                  .id = filters[i].id,
                                  .decoder_present = 1,
                                  .name = filters[i].name,
                                  .filter = filters[i].run});
}
