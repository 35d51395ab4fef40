/* Makes sense of a TIFF page's tags. */
#include "tiff_page.h"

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
  return FAIL_FILE(file->failure, file->input->path,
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

static isoslab_status read_pixels(const tiff_file *file, int compression, tiff_page *page) {
  TIFF *tiff = file->tiff;
  picture_info *picture = &page->picture;
  const int bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
  const int channel_count = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
  const int photometric = read_photometric(tiff, compression);
  const bool is_rgb = photometric == PHOTOMETRIC_RGB && channel_count >= 3;
  if (photometric > PHOTOMETRIC_PALETTE)
    return FAIL_COLOUR(file->failure, file->input->path);
  if (channel_count > (is_rgb ? 4 : 2))
    return FAIL_FILE(file->failure, file->input->path,
                     "it has %d channels a pixel; save the one to contour on its own",
                     channel_count);
  isoslab_type type;
  SOURCE_TRY(read_type(file, bits, &type));
  (is_rgb ? picture_set_rgb : picture_set_grey)(picture, bits, channel_count);
  if (photometric == PHOTOMETRIC_PALETTE)
    read_palette(tiff, bits, picture);
  picture->type = type;
  picture->white_is_zero = photometric == PHOTOMETRIC_MINISWHITE;
  page->plane_count = 1;
  if (short_tag(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE) {
    page->plane_count = is_rgb ? 3 : 1;
    picture->pixels.channel_count = 1;
  }
  return ISOSLAB_OK;
}

static isoslab_status read_block_shape(const tiff_file *file, tiff_page *page) {
  TIFF *tiff = file->tiff;
  const picture_info *picture = &page->picture;
  page->is_tiled = TIFFIsTiled(tiff);
  if (page->is_tiled) {
    page->block_width = long_tag(tiff, TIFFTAG_TILEWIDTH, 0);
    page->block_height = long_tag(tiff, TIFFTAG_TILELENGTH, 0);
  } else {
    const int64_t rows = long_tag(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
    page->block_width = picture->width;
    page->block_height = SOURCE_MIN(rows, picture->height);
  }
  SOURCE_TRY(
      source_check_slice(file->input->path, page->block_width, page->block_height, file->failure));
  page->block_size = picture_packed_size(picture, page->block_width) * page->block_height;
  if (page->block_size > LARGEST_BLOCK_BYTES)
    return FAIL_LIMIT(file->failure, file->input->path,
                      "its strips or tiles exceed the limit of %" PRId64 " bytes",
                      LARGEST_BLOCK_BYTES);
  if (page->block_size != (page->is_tiled ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff)))
    return FAIL_TIFF(file);
  return ISOSLAB_OK;
}

/* Checks that every block is inside the file, and whether they form one run of samples. */
static isoslab_status survey_blocks(const tiff_file *file, tiff_page *page) {
  TIFF *tiff = file->tiff;
  picture_info *picture = &page->picture;
  const uint32_t count = page->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
  const uint64_t start = TIFFGetStrileOffset(tiff, 0);
  bool is_packed = !page->is_compressed && !page->is_tiled && !page->flip_x && !page->flip_y &&
                   !picture->pixels.is_rgb && !picture->has_alpha && picture_is_plain(picture) &&
                   short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
  uint64_t largest = 0;
  for (uint32_t block = 0; block < count; ++block) {
    const uint64_t offset = TIFFGetStrileOffset(tiff, block);
    const uint64_t size = TIFFGetStrileByteCount(tiff, block);
    if (!offset || !size)
      return FAIL_FILE(file->failure, file->input->path,
                       "damaged or truncated TIFF: strip or tile %" PRIu32 " is missing", block);
    SOURCE_TRY(input_require(file->input, offset, size, file->failure));
    is_packed &= offset == start + (uint64_t)block * page->block_size;
    largest = SOURCE_MAX(largest, size);
  }
  const size_t sample_size = isoslab_type_size(picture->type);
  picture->rows_are_independent = is_packed;
  if (!is_packed) {
    picture->working_bytes = LIBRARY_BYTES + largest + page->plane_count * page->block_size +
                             2 * page->block_width * sample_size;
    return ISOSLAB_OK;
  }
  page->packed_offset = start;
  picture->working_bytes = region_fetch_bytes(picture->width, sample_size);
  return input_require(file->input, start, picture->width * picture->height * sample_size,
                       file->failure);
}

isoslab_status tiff_describe_page(tiff_file *file, tiff_page *page) {
  TIFF *tiff = file->tiff;
  const char *path = file->input->path;
  const int compression = short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  const int orientation = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  *page = (tiff_page){
      .picture = {.format = "TIFF",
                  .width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0),
                  .height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0)},
      .is_compressed = compression != COMPRESSION_NONE,
      .flip_x = orientation == ORIENTATION_TOPRIGHT || orientation == ORIENTATION_BOTRIGHT,
      .flip_y = orientation == ORIENTATION_BOTLEFT || orientation == ORIENTATION_BOTRIGHT};
  SOURCE_TRY(source_check_slice(path, page->picture.width, page->picture.height, file->failure));
  if (!TIFFIsCODECConfigured((uint16_t)compression)) {
    const TIFFCodec *codec = TIFFFindCODEC((uint16_t)compression);
    return FAIL_FILE(file->failure, path, "this libtiff has no codec for its compression, %d (%s)",
                     compression, codec ? codec->name : "unknown");
  }
  if (orientation > ORIENTATION_BOTLEFT)
    return FAIL_FILE(file->failure, path,
                     "its orientation, %d, swaps rows and columns; save it upright", orientation);
  SOURCE_TRY(read_pixels(file, compression, page));
  SOURCE_TRY(read_block_shape(file, page));
  return survey_blocks(file, page);
}
