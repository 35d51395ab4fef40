/* TIFF files as slices and as volumes. */
#include "imagej.h"
#include "stored_array.h"
#include "tiff_page.h"

#include <stdio.h>
#include <stdlib.h>

static const char *description_of(const tiff_file *file) {
  const char *description = NULL;
  TIFFGetField(file->tiff, TIFFTAG_IMAGEDESCRIPTION, &description);
  return description ? description : "";
}

/* Past 4 GB, ImageJ describes only the first page and lets the others' samples follow it. A slice
 * that another program cut from a stack keeps the description too, but no samples follow it. */
static bool is_imagej_run(const tiff_file *file, const tiff_page *first) {
  const picture_info *picture = &first->picture;
  const int64_t count = imagej_image_count(description_of(file));
  const uint64_t size = picture->width * picture->height * isoslab_type_size(picture->type);
  const uint64_t padded_end = (first->packed_offset + size + 1) / 2 * 2;
  if (count < 2 || !first->packed_offset || TIFFIsBigTIFF(file->tiff) ||
      TIFFCurrentDirOffset(file->tiff) > first->packed_offset || file->input->size <= padded_end)
    return false;
  return TIFFLastDirectory(file->tiff) || (uint64_t)count > UINT32_MAX / size;
}

static isoslab_status describe_first(tiff_file *file, tiff_page *page) {
  SOURCE_TRY(tiff_describe_page(file, page));
  if (imagej_wrote(description_of(file)))
    page->picture.format = "ImageJ TIFF";
  return ISOSLAB_OK;
}

/* Other programs' resolutions are for printing, usually 72 or 96 dpi, so only ImageJ's counts. */
static void calibrate_from(const tiff_file *file, isoslab_source *source) {
  float x = 0, y = 0;
  TIFFGetField(file->tiff, TIFFTAG_XRESOLUTION, &x);
  TIFFGetField(file->tiff, TIFFTAG_YRESOLUTION, &y);
  if (imagej_wrote(description_of(file)))
    imagej_calibrate(source, description_of(file), (double[]){x, y});
}

/* ---- As a slice ---- */

static isoslab_status inspect(input_file *input, picture_info *picture, source_failure *failure) {
  tiff_file file;
  tiff_page page;
  SOURCE_TRY(tiff_open(&file, input, 0, failure));
  isoslab_status status = describe_first(&file, &page);
  *picture = page.picture;
  picture->is_volume = !status && is_imagej_run(&file, &page);
  if (!status && !picture->is_volume)
    status = tiff_next_page(&file, picture, &picture->is_volume);
  tiff_close(&file);
  return status;
}

static isoslab_status decode_at(input_file *input, uint64_t directory, const picture_info *expected,
                                const source_region *slice, source_failure *failure) {
  tiff_file file;
  SOURCE_TRY(tiff_open(&file, input, directory, failure));
  const isoslab_status status = tiff_decode_page(&file, expected, slice);
  tiff_close(&file);
  return status;
}

static isoslab_status decode(input_file *input, const picture_info *expected,
                             const source_region *slice, source_failure *failure) {
  return decode_at(input, 0, expected, slice, failure);
}

static isoslab_status calibrate(input_file *input, isoslab_source *source) {
  tiff_file file;
  SOURCE_TRY(tiff_open(&file, input, 0, &source->failure));
  calibrate_from(&file, source);
  tiff_close(&file);
  return ISOSLAB_OK;
}

const picture_codec tiff_codec = {inspect, decode, calibrate};

/* ---- As a volume ---- */

typedef struct page_place {
  uint64_t directory, samples; /* file offsets; `samples` is the page's packed_offset */
} page_place;

typedef struct tiff_volume {
  picture_info picture;
  bool swapped;
  page_place *pages;
  int64_t page_count, capacity;
} tiff_volume;

static void close_volume(void *state) {
  tiff_volume *volume = state;
  free(volume->pages);
  free(volume);
}

static isoslab_status read_pages(const isoslab_source *source, const source_region *region,
                                 source_failure *failure) {
  const tiff_volume *volume = source->reader.state;
  input_file input;
  SOURCE_TRY(input_open(&input, source->files.items[0], failure));
  isoslab_status status = ISOSLAB_OK;
  for (int64_t z = 0; z < region->count[2] && !status; ++z) {
    const source_region slice = region_part(region, 2, z, 1);
    const page_place *page = &volume->pages[region_plane(&slice)];
    const packed_samples stored = packed_samples_in_file(&input, page->samples, volume->swapped);
    status = page->samples ? region_fetch(&slice, &stored, failure)
                           : decode_at(&input, page->directory, &volume->picture, &slice, failure);
  }
  input_close(&input);
  return status;
}

static isoslab_status add_page(isoslab_source *source, tiff_file *file) {
  source_reader *reader = &source->reader;
  tiff_volume *volume = reader->state;
  tiff_page page;
  char name[32];
  snprintf(name, sizeof name, "page %" PRId64, volume->page_count + 1);
  SOURCE_TRY(tiff_describe_page(file, &page));
  SOURCE_TRY(picture_check_match(file->input->path, name, &page.picture, "page 1", &volume->picture,
                                 file->failure));
  if (volume->page_count == volume->capacity) {
    volume->capacity = 2 * volume->capacity + 64;
    page_place *pages = realloc(volume->pages, volume->capacity * sizeof *pages);
    if (!pages)
      return FAIL_MEMORY(file->failure, file->input->path);
    volume->pages = pages;
  }
  volume->pages[volume->page_count++] =
      (page_place){TIFFCurrentDirOffset(file->tiff), page.packed_offset};
  reader->thread_bytes = SOURCE_MAX(reader->thread_bytes, page.picture.working_bytes);
  if (!page.packed_offset)
    reader->split = SPLIT_SLICES;
  return ISOSLAB_OK;
}

static isoslab_status list_pages(isoslab_source *source, tiff_file *file, const picture_info *first,
                                 int64_t *page_count) {
  tiff_volume *volume = calloc(1, sizeof *volume);
  if (!volume)
    return FAIL_MEMORY(file->failure, file->input->path);
  source->reader = (source_reader){read_pages, close_volume, volume, SPLIT_ROWS, 0, 0};
  volume->picture = *first;
  volume->swapped = TIFFIsByteSwapped(file->tiff);
  for (bool found = true; found;) {
    SOURCE_TRY(add_page(source, file));
    SOURCE_TRY(tiff_next_page(file, first, &found));
  }
  *page_count = volume->page_count;
  return ISOSLAB_OK;
}

/* Read as one stack, the channels or time steps of an OME-TIFF would pass for slices. */
static isoslab_status check_ome(const tiff_file *file, const char *description,
                                int64_t page_count) {
  const char *depth = strstr(description, "<OME") ? strstr(description, " SizeZ=\"") : NULL;
  const int64_t slice_count = depth ? strtoll(strchr(depth, '"') + 1, NULL, 10) : 0;
  if (slice_count > 1 && slice_count < page_count)
    return FAIL_FILE(file->failure, file->input->path,
                     "this OME-TIFF holds several channels, times or images of %" PRId64
                     " slices; save the one to contour on its own",
                     slice_count);
  return ISOSLAB_OK;
}

static isoslab_status open_pages(isoslab_source *source, tiff_file *file, const char *description) {
  tiff_page first;
  SOURCE_TRY(describe_first(file, &first));
  calibrate_from(file, source);
  const picture_info *picture = &first.picture;
  int64_t lengths[4] = {picture->width, picture->height, imagej_image_count(description), 1};
  const bool is_run = is_imagej_run(file, &first);
  if (!is_run)
    SOURCE_TRY(list_pages(source, file, picture, &lengths[2]));
  SOURCE_TRY(check_ome(file, description, lengths[2]));
  SOURCE_TRY(imagej_wrote(description)
                 ? imagej_set_shape(source, description, picture->type, lengths)
                 : source_set_shape(source, file->input->path, picture->type, lengths));
  if (is_run) {
    const array_layout layout = {.offset = first.packed_offset,
                                 .big_endian = TIFFIsBigEndian(file->tiff),
                                 .may_have_more = true};
    SOURCE_TRY(stored_array_open(source, &layout));
  }
  return picture_finish_open(source, picture);
}

isoslab_status tiff_volume_open(isoslab_source *source) {
  input_file input;
  tiff_file file;
  SOURCE_TRY(input_open(&input, source->files.items[0], &source->failure));
  isoslab_status status = tiff_open(&file, &input, 0, &source->failure);
  if (!status) {
    /* libtiff frees its own copy on leaving the first page. */
    char *description = strdup(description_of(&file));
    status = description ? open_pages(source, &file, description)
                         : FAIL_MEMORY(&source->failure, input.path);
    free(description);
    tiff_close(&file);
  }
  input_close(&input);
  return status;
}
