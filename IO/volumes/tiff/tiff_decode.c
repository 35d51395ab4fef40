/* The pixels of a TIFF page. */
#include "volumes/tiff/tiff_page.h"

#include <stdlib.h>

typedef struct page_decoder {
  tiff_file *file;
  tiff_page page;
  const source_region *slice;
  int first_plane;
  int64_t layer;
  tiff_array strip_offsets, strip_sizes; /* of a page with layers */
  size_t stride;                         /* between the blocks of two planes */
  uint8_t *blocks;                       /* one for each plane */
  uint8_t *scratch, *mirrored;           /* a block's row of samples each */
} page_decoder;

/* A block's place in the stored picture, cut at its edges. */
typedef struct block_extent {
  int64_t x, y, width, height;
} block_extent;

/* libtiff reads only the first layer of a page's strips or of a tile, but decodes the others when
 * it is handed their bytes. `block` is libtiff's number for it. */
static isoslab_status decode_stored(tiff_file *file, uint32_t block, uint64_t offset,
                                    uint64_t stored_size, uint8_t *bytes, tmsize_t size) {
  ISOSLAB_TRY(input_require(file->input, offset, stored_size, file->fault));
  uint8_t *stored = malloc(stored_size + 1);
  if (!stored)
    return FAIL_MEMORY(file->fault, file->input->path);
  isoslab_status status = input_read(file->input, offset, stored_size, stored, file->fault);
  if (!status &&
      (!TIFFReadFromUserBuffer(file->tiff, block, stored, (tmsize_t)stored_size, bytes, size) ||
       file->complaint[0]))
    status = FAIL_TIFF(file);
  free(stored);
  return status;
}

static isoslab_status decode_block(const page_decoder *decoder, block_extent block, int plane,
                                   uint8_t *bytes) {
  tiff_file *file = decoder->file;
  TIFF *tiff = file->tiff;
  const tiff_page *page = &decoder->page;
  const uint32_t x = (uint32_t)block.x, y = (uint32_t)block.y;
  const tmsize_t size = (tmsize_t)(page->block_size / page->block_height) *
                        (page->is_tiled ? page->block_height * page->block_depth : block.height);
  plane += decoder->first_plane;
  file->complaint[0] = '\0';
  if (!page->is_tiled && page->depth > 1) {
    const uint32_t in_layer = (uint32_t)(y / page->block_height);
    const uint64_t strip = tiff_first_strip(page, plane, decoder->layer) + in_layer;
    return decode_stored(file, in_layer, tiff_array_item(file, decoder->strip_offsets, strip),
                         tiff_array_item(file, decoder->strip_sizes, strip), bytes, size);
  }
  const uint32_t number = page->is_tiled
                              ? TIFFComputeTile(tiff, x, y, (uint32_t)decoder->layer, plane)
                              : TIFFComputeStrip(tiff, y, plane);
  if (page->block_depth > 1)
    return decode_stored(file, number, TIFFGetStrileOffset(tiff, number),
                         TIFFGetStrileByteCount(tiff, number), bytes, size);
  const tmsize_t decoded =
      (page->is_tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, number, bytes, size);
  return decoded == size && !file->complaint[0] ? ISOSLAB_OK : FAIL_TIFF(file);
}

static block_extent upright(const tiff_page *page, block_extent block) {
  if (page->flip_x)
    block.x = page->picture.width - block.x - block.width;
  if (page->flip_y)
    block.y = page->picture.height - block.y - block.height;
  return block;
}

/* NULL if the row is not grey. */
static const uint8_t *row_samples(const page_decoder *decoder, int64_t row, int64_t width) {
  const tiff_page *page = &decoder->page;
  const uint8_t *packed = decoder->blocks + decoder->layer % page->block_depth * page->block_size +
                          row * (page->block_size / page->block_height);
  const size_t packed_size = picture_packed_size(&page->picture, width);
  for (int plane = 1; plane < page->plane_count; ++plane)
    if (memcmp(packed, packed + plane * decoder->stride, packed_size) != 0)
      return NULL;
  const uint8_t *samples = picture_samples(&page->picture, packed, width, decoder->scratch);
  if (!samples || !page->flip_x)
    return samples;
  const size_t size = decoder->slice->sample_size;
  for (int64_t i = 0; i < width; ++i)
    memcpy(decoder->mirrored + i * size, samples + (width - 1 - i) * size, size);
  return decoder->mirrored;
}

static isoslab_status put_block(const page_decoder *decoder, block_extent block) {
  const tiff_page *page = &decoder->page;
  const source_region *slice = decoder->slice;
  const block_extent place = upright(page, block);
  /* RGB is checked for colour across the whole width. */
  if (!region_wants(slice, 1, place.y, place.height) ||
      !(page->picture.pixels.is_rgb || region_wants(slice, 0, place.x, place.width)))
    return ISOSLAB_OK;
  uint8_t *in_place = region_rows(slice, place.y, place.height);
  if (in_place && !page->is_tiled && !page->flip_x && !page->flip_y && page->plane_count == 1 &&
      picture_is_plain(&page->picture))
    return decode_block(decoder, block, 0, in_place);
  for (int plane = 0; plane < page->plane_count; ++plane)
    ISOSLAB_TRY(decode_block(decoder, block, plane, decoder->blocks + plane * decoder->stride));
  for (int64_t row = 0; row < block.height; ++row) {
    const int64_t y = place.y + (page->flip_y ? block.height - 1 - row : row);
    if (!region_wants(slice, 1, y, 1))
      continue;
    const uint8_t *samples = row_samples(decoder, row, block.width);
    if (!samples)
      return FAIL_COLOUR(decoder->file->fault, decoder->file->input->path);
    region_put(slice, place.x, y, block.width, samples);
  }
  return ISOSLAB_OK;
}

static isoslab_status put_blocks(const page_decoder *decoder) {
  const tiff_page *page = &decoder->page;
  const int64_t width = page->picture.width, height = page->picture.height;
  for (int64_t y = 0; y < height; y += page->block_height)
    for (int64_t x = 0; x < width; x += page->block_width)
      ISOSLAB_TRY(put_block(decoder, (block_extent){x, y, IO_MIN(page->block_width, width - x),
                                                    IO_MIN(page->block_height, height - y)}));
  return ISOSLAB_OK;
}

static isoslab_status decode_blocks(page_decoder *decoder) {
  tiff_file *file = decoder->file;
  const tiff_page *page = &decoder->page;
  /* Planes are compared byte by byte, which the padding after packed bits would upset. */
  if (page->plane_count > 1 && page->picture.pixels.bits % 8)
    return FAIL_COLOUR(file->fault, file->input->path);
  if (page->depth > 1) {
    decoder->strip_offsets = tiff_find_array(file, TIFFTAG_STRIPOFFSETS);
    decoder->strip_sizes = tiff_find_array(file, TIFFTAG_STRIPBYTECOUNTS);
  }
  decoder->stride = page->block_size * page->block_depth;
  const size_t blocks_size = page->plane_count * decoder->stride;
  const size_t row_size = page->block_width * decoder->slice->sample_size;
  decoder->blocks = malloc(blocks_size + 2 * row_size);
  if (!decoder->blocks)
    return FAIL_MEMORY(file->fault, file->input->path);
  decoder->scratch = decoder->blocks + blocks_size;
  decoder->mirrored = decoder->scratch + row_size;
  const isoslab_status status = put_blocks(decoder);
  free(decoder->blocks);
  return status;
}

void tiff_remove_offset(const source_region *region) {
  const size_t count = region_sample_count(region);
  uint8_t *high_bytes = region->samples + !ISOSLAB_IS_BIG_ENDIAN;
  for (size_t i = 0; i < count; ++i)
    high_bytes[2 * i] ^= 0x80;
}

isoslab_status tiff_decode_page(tiff_file *file, tiff_part part, const picture_info *expected,
                                const source_region *slice) {
  page_decoder decoder = {.file = file, .slice = slice, .layer = part.layer};
  tiff_page *page = &decoder.page;
  ISOSLAB_TRY(tiff_describe_page(file, part, page));
  ISOSLAB_TRY(picture_follow(file->input->path, &page->picture, expected, file->fault));
  decoder.first_plane = page->is_separate ? page->picture.channel : 0;
  const packed_samples stored = packed_samples_in_file(
      file->input, page->run_offset + page->run_size / page->sample_count * decoder.first_plane,
      TIFFIsByteSwapped(file->tiff));
  ISOSLAB_TRY(page->is_packed ? region_fetch(slice, &stored, file->fault)
                              : decode_blocks(&decoder));
  if (page->is_offset)
    tiff_remove_offset(slice);
  return ISOSLAB_OK;
}
