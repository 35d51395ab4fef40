#include "volumes/block_codecs.h"

#include <limits.h>

#define KIB UINT64_C(1024)

#if ISOSLAB_WITH_ZLIB && ISOSLAB_WITH_DEFLATE
#include <libdeflate.h>

/* It is faster than zlib at whole blocks. No zlib header starts as gzip's does. */
static bool decode_zlib(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
  const bool is_gzip = packed_size > 0 && *packed == 0x1f;
  const bool is_whole =
      inflater && (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
                      inflater, packed, packed_size, bytes, size, NULL) == LIBDEFLATE_SUCCESS;
  libdeflate_free_decompressor(inflater);
  return is_whole;
}
#elif ISOSLAB_WITH_ZLIB
#include <zlib.h>

static bool decode_zlib(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  enum { EITHER_WRAPPER = 32 };
  z_stream inflater = {.next_in = (Bytef *)packed,
                       .avail_in = (uInt)packed_size,
                       .next_out = bytes,
                       .avail_out = (uInt)size};
  if (packed_size > UINT_MAX || size > UINT_MAX ||
      inflateInit2(&inflater, MAX_WBITS + EITHER_WRAPPER) != Z_OK)
    return false;
  const bool is_whole = inflate(&inflater, Z_FINISH) == Z_STREAM_END && !inflater.avail_out;
  inflateEnd(&inflater);
  return is_whole;
}
#else
#define decode_zlib NULL
#endif

#if ISOSLAB_WITH_ZSTD
#include <zstd.h>

static bool decode_zstd(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  return ZSTD_decompress(bytes, size, packed, packed_size) == size;
}
#else
#define decode_zstd NULL
#endif

#if ISOSLAB_WITH_LZ4
#include <lz4.h>

static bool decode_lz4(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  return packed_size <= INT_MAX && size <= INT_MAX &&
         LZ4_decompress_safe((const char *)packed, (char *)bytes, (int)packed_size, (int)size) ==
             (int)size;
}
#else
#define decode_lz4 NULL
#endif

#if ISOSLAB_WITH_LZF
#include <lzf.h>

static bool decode_lzf(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  return packed_size && packed_size <= UINT_MAX && size <= UINT_MAX &&
         lzf_decompress(packed, (unsigned)packed_size, bytes, (unsigned)size) == size;
}
#else
#define decode_lzf NULL
#endif

#if ISOSLAB_WITH_LZMA
#include <lzma.h>

/* The highest preset reserves 65 MiB, of which a block touches no more than its own size. */
static bool decode_xz(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  uint64_t limit = 96 * KIB * KIB;
  size_t used = 0, decoded = 0;
  return lzma_stream_buffer_decode(&limit, 0, NULL, packed, &used, packed_size, bytes, &decoded,
                                   size) == LZMA_OK &&
         decoded == size;
}
#else
#define decode_xz NULL
#endif

#if ISOSLAB_WITH_BLOSC
#include <blosc.h>

static bool decode_blosc(const uint8_t *packed, size_t packed_size, uint8_t *bytes, size_t size) {
  size_t declared = 0;
  return blosc_cbuffer_validate(packed, packed_size, &declared) == 0 && declared == size &&
         blosc_decompress_ctx(packed, bytes, size, 1) == (int)size;
}
#else
#define decode_blosc NULL
#endif

const block_codec zlib_block = {"zlib", "zlib", 64 * KIB, decode_zlib};
const block_codec zstd_block = {"zstd", "libzstd", 192 * KIB, decode_zstd};
const block_codec lz4_block = {"LZ4", "liblz4", 0, decode_lz4};
const block_codec lzf_block = {"LZF", "liblzf", 0, decode_lzf};
const block_codec xz_block = {"LZMA", "liblzma", 128 * KIB, decode_xz};
const block_codec blosc_block = {"Blosc", "libblosc", 4 * KIB *KIB, decode_blosc};
