/* Makes sense of a TIFF page's tags. */
#include "volumes/tiff/tiff_page.h"

/* The tables and windows of libtiff's codecs. */
#define LIBRARY_BYTES (256 * 1024)
#define LARGEST_BLOCK_BYTES (INT64_C(1) << 32)

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t fallback) {
  TIFFGetField(tiff, tag, &fallback);
  return fallback;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t fallback) {
  TIFFGetField(tiff, tag, &fallback);
  return fallback;
}

isoslab_status tiff_next_page(tiff_file *file, const picture_info *first, bool *found) {
  TIFF *tiff = file->tiff;
  for (*found = false; !*found && !TIFFLastDirectory(tiff);) {
    file->complaint[0] = '\0';
    if (!TIFFReadDirectory(tiff))
      return FAIL_TIFF(file);
    const uint32_t kind = long_tag(tiff, TIFFTAG_SUBFILETYPE, 0);
    /* Some programs mark every page as reduced. */
    const bool is_thumbnail =
        (kind & FILETYPE_REDUCEDIMAGE) && long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0) != first->width;
    *found = !is_thumbnail && !(kind & FILETYPE_MASK);
  }
  return ISOSLAB_OK;
}

static isoslab_status read_type(const tiff_file *file, int bits, isoslab_type *type) {
  const int format = short_tag(file->tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
  const int stored_bits = is_unsigned && bits >= 1 && bits < 16 ? (bits + 7) / 8 * 8 : bits;
  const sample_kind kind = is_unsigned                  ? SAMPLE_UNSIGNED
                           : format == SAMPLEFORMAT_INT ? SAMPLE_SIGNED
                                                        : SAMPLE_FLOAT;
  if (format <= SAMPLEFORMAT_VOID && stored_bits % 8 == 0 &&
      source_find_type(kind, (size_t)stored_bits / 8, type))
    return ISOSLAB_OK;
  return FAIL_FILE(file->fault, file->input->path,
                   "cannot read TIFF samples of %d bits in sample format %d", bits, format);
}

static void read_palette(TIFF *tiff, int bits, picture_info *picture) {
  uint16_t *levels[3];
  if (bits > 8 || !TIFFGetField(tiff, TIFFTAG_COLORMAP, &levels[0], &levels[1], &levels[2])) {
    picture->has_labels = true;
    picture->pixels.is_mapped = false;
    return;
  }
  /* Levels should have 16 bits, but old programs wrote 8. */
  const int count = 1 << bits, channel_count = picture->pixels.channel_count;
  int shift = 0;
  for (int i = 0; i < 3 * count; ++i)
    shift = levels[i % 3][i / 3] > UINT8_MAX ? 8 : shift;
  uint8_t colours[3 * 256];
  for (int i = 0; i < 3 * count; ++i)
    colours[i] = (uint8_t)(levels[i % 3][i / 3] >> shift);
  picture_set_palette(picture, bits, colours, count);
  picture->pixels.channel_count = channel_count;
}

/* JPEG stores RGB as YCbCr, and libtiff converts it back on request. */
static int read_photometric(TIFF *tiff, int compression) {
  const int photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const bool converts = photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
                        TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  return converts ? PHOTOMETRIC_RGB : photometric;
}

static bool is_alpha(TIFF *tiff) {
  uint16_t count = 0, *kinds = NULL;
  return TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count == 1 &&
         kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

static isoslab_status read_pixels(const tiff_file *file, int compression, tiff_page *page) {
  TIFF *tiff = file->tiff;
  picture_info *picture = &page->picture;
  const int bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
  const int count = page->sample_count = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  const int photometric = read_photometric(tiff, compression);
  const bool is_rgb = photometric == PHOTOMETRIC_RGB && (count == 3 || count == 4);
  if (photometric > PHOTOMETRIC_PALETTE)
    return FAIL_FILE(
        file->fault, file->input->path,
        "it is true colour, and not RGB; convert it to grey or to a palette of labels");
  isoslab_type type;
  ISOSLAB_TRY(read_type(file, bits, &type));
  (is_rgb ? picture_set_rgb : picture_set_grey)(picture, bits, count);
  if (photometric == PHOTOMETRIC_PALETTE && file->style.ignores_palette) {
    picture->ignores_palette = true;
    picture->pixels.is_mapped = false;
  } else if (photometric == PHOTOMETRIC_PALETTE) {
    read_palette(tiff, bits, picture);
  }
  if (!is_rgb && count > 1) {
    picture->has_alpha = is_alpha(tiff);
    picture->colour_count = count - picture->has_alpha;
  }
  page->is_offset = file->style.is_offset && type == ISOSLAB_UINT16;
  picture->type = page->is_offset ? ISOSLAB_INT16 : type;
  picture->white_is_zero = photometric == PHOTOMETRIC_MINISWHITE;
  page->is_separate = count > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) ==
                                       PLANARCONFIG_SEPARATE;
  if (page->is_separate)
    picture->pixels.channel_count = 1;
  return ISOSLAB_OK;
}

/* libtiff knows only the first layer's strips, and may have cut those up. */
static bool has_hidden_strips(const tiff_page *page) {
  return page->depth > 1 && !page->is_tiled;
}

static isoslab_status read_block_shape(const tiff_file *file, tiff_page *page) {
  TIFF *tiff = file->tiff;
  const picture_info *picture = &page->picture;
  page->is_tiled = TIFFIsTiled(tiff);
  page->block_depth = 1;
  if (page->is_tiled) {
    page->block_width = long_tag(tiff, TIFFTAG_TILEWIDTH, 0);
    page->block_height = long_tag(tiff, TIFFTAG_TILELENGTH, 0);
    page->block_depth = long_tag(tiff, TIFFTAG_TILEDEPTH, 1);
  } else {
    const uint64_t rows =
        has_hidden_strips(page)
            ? tiff_array_item(file, tiff_find_array(file, TIFFTAG_ROWSPERSTRIP), 0)
            : long_tag(tiff, TIFFTAG_ROWSPERSTRIP, 0);
    page->block_width = picture->width;
    page->block_height = rows && rows < (uint64_t)picture->height ? (int64_t)rows : picture->height;
  }
  ISOSLAB_TRY(
      source_check_slice(file->input->path, page->block_width, page->block_height, file->fault));
  page->block_size = picture_packed_size(picture, page->block_width) * page->block_height;
  if (page->block_depth < 1 || page->block_size > (size_t)(LARGEST_BLOCK_BYTES / page->block_depth))
    return FAIL_LIMIT(file->fault, file->input->path,
                      "its strips or tiles exceed the limit of %" PRId64 " bytes",
                      LARGEST_BLOCK_BYTES);
  if (!has_hidden_strips(page) &&
      page->block_size != (page->is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)))
    return FAIL_TIFF(file);
  return ISOSLAB_OK;
}

uint64_t tiff_first_strip(const tiff_page *page, int plane, int64_t layer) {
  const uint64_t count = (page->picture.height + page->block_height - 1) / page->block_height;
  return (uint64_t)(plane * page->depth + layer) * count;
}

/* Checks that every block is inside the file, and finds the largest and whether they form a run. */
static isoslab_status survey_blocks(const tiff_file *file, tiff_page *page, uint64_t *largest) {
  TIFF *tiff = file->tiff;
  const int plane_count = page->is_separate ? page->sample_count : 1;
  const uint64_t count =
      page->is_tiled ? TIFFNumberOfTiles(tiff) : tiff_first_strip(page, plane_count, 0);
  const uint64_t layer_strips = tiff_first_strip(page, 0, 1);
  const uint64_t layer_size = page->block_size / page->block_height * page->picture.height;
  const uint64_t start = TIFFGetStrileOffset(tiff, 0);
  const bool is_hidden = has_hidden_strips(page);
  tiff_array offsets = {0}, sizes = {0};
  if (is_hidden) {
    offsets = tiff_find_array(file, TIFFTAG_STRIPOFFSETS);
    sizes = tiff_find_array(file, TIFFTAG_STRIPBYTECOUNTS);
  }
  bool is_run = !page->is_compressed && !page->is_tiled;
  for (uint64_t block = 0; block < count; ++block) {
    const uint64_t offset = is_hidden ? tiff_array_item(file, offsets, block)
                                      : TIFFGetStrileOffset(tiff, (uint32_t)block);
    const uint64_t size = is_hidden ? tiff_array_item(file, sizes, block)
                                    : TIFFGetStrileByteCount(tiff, (uint32_t)block);
    if (!offset || !size)
      return FAIL_FILE(file->fault, file->input->path,
                       "damaged or truncated TIFF: strip or tile %" PRIu64 " is missing", block);
    ISOSLAB_TRY(input_require(file->input, offset, size, file->fault));
    is_run &= offset ==
              start + block / layer_strips * layer_size + block % layer_strips * page->block_size;
    *largest = IO_MAX(*largest, size);
  }
  if (!is_run)
    return ISOSLAB_OK;
  page->run_offset = start;
  page->run_size = (uint64_t)(plane_count * page->depth) * layer_size;
  return input_require(file->input, start, page->run_size, file->fault);
}

static void plan_decoding(const tiff_file *file, tiff_page *page, uint64_t largest_block) {
  picture_info *picture = &page->picture;
  const size_t sample_size = isoslab_type_size(picture->type);
  page->plane_count = page->is_separate && picture->pixels.is_rgb ? 3 : 1;
  page->is_packed =
      page->run_offset && !page->flip_x && !page->flip_y && !picture->pixels.is_rgb &&
      picture_is_plain(picture) &&
      short_tag(file->tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  picture->rows_are_independent = page->is_packed;
  picture->working_bytes = page->is_packed
                               ? region_fetch_bytes(picture->width, sample_size)
                               : LIBRARY_BYTES + largest_block +
                                     page->plane_count * page->block_size * page->block_depth +
                                     2 * page->block_width * sample_size;
}

isoslab_status tiff_describe_page(tiff_file *file, tiff_part part, tiff_page *page) {
  TIFF *tiff = file->tiff;
  const char *path = file->input->path;
  const int compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  const int orientation = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  *page = (tiff_page){
      .picture = {.format = "TIFF",
                  .width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                  .height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0)},
      .depth = long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1),
      .is_compressed = compression != COMPRESSION_NONE,
      .flip_x = orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT,
      .flip_y = orientation == ORIENTATION_BOTLEFT || orientation == ORIENTATION_BOTRIGHT};
  ISOSLAB_TRY(source_check_slice(path, page->picture.width, page->picture.height, file->fault));
  if (!TIFFIsCODECConfigured((uint16_t)compression)) {
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
    return FAIL_FILE(file->fault, path, "this libtiff has no codec for its compression, %d (%s)",
                     compression, codec ? codec->name : "unknown");
  }
  if (orientation > ORIENTATION_BOTLEFT)
    return FAIL_FILE(file->fault, path,
                     "its orientation, %d, swaps rows and columns; save it upright", orientation);
  ISOSLAB_TRY(read_pixels(file, compression, page));
  if (page->depth < 1 || page->depth > ISOSLAB_MAX_AXIS_LENGTH)
    return FAIL_LIMIT(file->fault, path,
                      "a page has %" PRId64 " layers; the limits are 1 and %" PRId64, page->depth,
                      (int64_t)ISOSLAB_MAX_AXIS_LENGTH);
  if (part.channel >= page->sample_count || part.layer >= page->depth)
    return FAIL_FILE(file->fault, path, "a page has fewer channels or layers than the volume");
  if (part.channel != TIFF_ALL)
    picture_take_channel(&page->picture, part.channel);
  ISOSLAB_TRY(read_block_shape(file, page));
  uint64_t largest_block = 0;
  /* All layers were checked on opening; doing so for each one would be quadratic. */
  if (part.layer == TIFF_ALL || page->depth == 1)
    ISOSLAB_TRY(survey_blocks(file, page, &largest_block));
  plan_decoding(file, page, largest_block);
  return ISOSLAB_OK;
}
