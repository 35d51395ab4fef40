/* Compressed blocks that are decoded whole, to a size that is known. */
#ifndef ISOSLAB_IO_BLOCK_CODECS_H
#define ISOSLAB_IO_BLOCK_CODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct block_codec {
  const char *name;
  const char *library;    /* what a build needs for it */
  uint64_t working_bytes; /* of the library's state */
  /* False unless the block decodes to exactly `size` bytes. Any thread may call it. NULL if the
   * build lacks the library. */
  bool (*decode)(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size);
} block_codec;

/* zlib_block also takes gzip. lz4_block is LZ4's block format, with no frame. */
extern const block_codec zlib_block, zstd_block, lz4_block, lzf_block, xz_block, blosc_block;

#endif
