/* The pixels of a TIFF page. */
#include "tiff_page.h"

#include <stdlib.h>

typedef struct page_decoder {
  tiff_file *file;
  tiff_page page;
  const source_region *slice;
  uint8_t *blocks;             /* one for each plane */
  uint8_t *scratch, *mirrored; /* a block's row of samples each */
} page_decoder;

/* A block's place in the stored picture, cut at its edges. */
typedef struct block_extent {
  int64_t x, y, width, height;
} block_extent;

static isoslab_status decode_block(const page_decoder *decoder, block_extent block, int plane,
                                   uint8_t *bytes) {
  tiff_file *file = decoder->file;
  const tiff_page *page = &decoder->page;
  const uint32_t x = (uint32_t)block.x, y = (uint32_t)block.y;
  const tmsize_t size = (tmsize_t)(page->block_size / page->block_height) *
                        (page->is_tiled ? page->block_height : block.height);
  file->complaint[0] = '\0';
  const tmsize_t decoded =
      page->is_tiled
          ? TIFFReadEncodedTile(file->tiff, TIFFComputeTile(file->tiff, x, y, 0, plane), bytes,
                                size)
          : TIFFReadEncodedStrip(file->tiff, TIFFComputeStrip(file->tiff, y, plane), bytes, size);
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
  const uint8_t *packed = decoder->blocks + row * (page->block_size / page->block_height);
  const size_t packed_size = picture_packed_size(&page->picture, width);
  for (int plane = 1; plane < page->plane_count; ++plane)
    if (memcmp(packed, packed + plane * page->block_size, packed_size) != 0)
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
    SOURCE_TRY(decode_block(decoder, block, plane, decoder->blocks + plane * page->block_size));
  for (int64_t row = 0; row < block.height; ++row) {
    const int64_t y = place.y + (page->flip_y ? block.height - 1 - row : row);
    if (!region_wants(slice, 1, y, 1))
      continue;
    const uint8_t *samples = row_samples(decoder, row, block.width);
    if (!samples)
      return FAIL_COLOUR(decoder->file->failure, decoder->file->input->path);
    region_put(slice, place.x, y, block.width, samples);
  }
  return ISOSLAB_OK;
}

static isoslab_status put_blocks(const page_decoder *decoder) {
  const tiff_page *page = &decoder->page;
  const int64_t width = page->picture.width, height = page->picture.height;
  for (int64_t y = 0; y < height; y += page->block_height)
    for (int64_t x = 0; x < width; x += page->block_width)
      SOURCE_TRY(put_block(decoder, (block_extent){x, y, SOURCE_MIN(page->block_width, width - x),
                                                   SOURCE_MIN(page->block_height, height - y)}));
  return ISOSLAB_OK;
}

isoslab_status tiff_decode_page(tiff_file *file, const picture_info *expected,
                                const source_region *slice) {
  page_decoder decoder = {.file = file, .slice = slice};
  const tiff_page *page = &decoder.page;
  SOURCE_TRY(tiff_describe_page(file, &decoder.page));
  SOURCE_TRY(picture_check_unchanged(file->input->path, &page->picture, expected, file->failure));
  if (page->packed_offset) {
    const packed_samples stored =
        packed_samples_in_file(file->input, page->packed_offset, TIFFIsByteSwapped(file->tiff));
    return region_fetch(slice, &stored, file->failure);
  }
  /* Planes are compared byte by byte, which the padding after packed bits would upset. */
  if (page->plane_count > 1 && page->picture.pixels.bits % 8)
    return FAIL_COLOUR(file->failure, file->input->path);
  const size_t blocks_size = page->plane_count * page->block_size;
  const size_t row_size = page->block_width * slice->sample_size;
  decoder.blocks = malloc(blocks_size + 2 * row_size);
  if (!decoder.blocks)
    return FAIL_MEMORY(file->failure, file->input->path);
  decoder.scratch = decoder.blocks + blocks_size;
  decoder.mirrored = decoder.scratch + row_size;
  const isoslab_status status = put_blocks(&decoder);
  free(decoder.blocks);
  return status;
}
