#include "volumes/tiff/tiff_volume.h"

#include "common/growing_array.h"

#include <stdio.h>

typedef struct page_place {
  uint64_t directory, samples; /* file offsets; `samples` is 0 unless the page is packed */
  uint32_t file;
  bool swapped, is_separate;
} page_place;

typedef struct tiff_volume {
  tiff_axes axes; /* without the names */
  tiff_style style;
  tiff_page model; /* the first page */
  int64_t page_planes;
  page_place *pages;
  size_t page_count;
} tiff_volume;

static void close_volume(void *state) {
  tiff_volume *volume = state;
  free(volume->pages);
  free(volume);
}

static page_place place_of(const tiff_volume *volume, int64_t page) {
  page_place place = volume->pages[volume->axes.is_run ? 0 : page];
  if (volume->axes.is_run)
    place.samples += page * volume->model.run_size;
  return place;
}

/* A page's planes are the layers of its first sample, then those of the next. */
static tiff_part part_of(const tiff_volume *volume, int64_t plane) {
  const tiff_page *model = &volume->model;
  const int channel = volume->axes.samples_are_planes ? (int)(plane / model->depth)
                      : model->picture.has_channel    ? model->picture.channel
                                                      : TIFF_ALL;
  return (tiff_part){channel, plane % model->depth};
}

static isoslab_status read_plane(const tiff_volume *volume, input_file *input, page_place page,
                                 tiff_part part, const source_region *slice, isoslab_fault *fault) {
  const tiff_page *model = &volume->model;
  if (page.samples) {
    const int64_t plane =
        (page.is_separate ? IO_MAX(part.channel, 0) : 0) * model->depth + part.layer;
    const uint64_t size = slice->dims[0] * slice->dims[1] * slice->sample_size;
    const packed_samples stored =
        packed_samples_in_file(input, page.samples + plane * size, page.swapped);
    ISOSLAB_TRY(region_fetch(slice, &stored, fault));
    if (model->is_offset)
      tiff_remove_offset(slice);
    return ISOSLAB_OK;
  }
  tiff_file file;
  ISOSLAB_TRY(tiff_open(&file, input, page.directory, fault));
  file.style = volume->style;
  const isoslab_status status = tiff_decode_page(&file, part, &model->picture, slice);
  tiff_close(&file);
  return status;
}

static isoslab_status read_planes(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  const tiff_volume *volume = source->reader.state;
  input_file input;
  const char *open_path = NULL;
  isoslab_status status = ISOSLAB_OK;
  for (int64_t z = 0; z < region->count[2] && !status; ++z) {
    const source_region slice = region_part(region, 2, z, 1);
    const int64_t plane = tiff_axes_plane(&volume->axes, slice.first[2], slice.time_step);
    const page_place page = place_of(volume, plane / volume->page_planes);
    const char *path = source->files.items[page.file];
    if (!open_path || path != open_path) {
      if (open_path)
        input_close(&input);
      ISOSLAB_TRY(input_open(&input, path, fault));
      open_path = path;
    }
    status = read_plane(volume, &input, page, part_of(volume, plane % volume->page_planes), &slice,
                        fault);
  }
  if (open_path)
    input_close(&input);
  return status;
}

isoslab_status tiff_volume_start(isoslab_source *source, const tiff_axes *axes, tiff_style style) {
  tiff_volume *volume = calloc(1, sizeof *volume);
  if (!volume)
    return FAIL_MEMORY(&source->fault, source->files.items[0]);
  source->reader = (source_reader){read_planes, close_volume, volume, SPLIT_ROWS, 0, 0};
  volume->axes = *axes;
  volume->axes.channel_names = (text_list){0};
  volume->style = style;
  return ISOSLAB_OK;
}

static int64_t planes_in(const tiff_volume *volume, const tiff_page *page) {
  return page->depth * (volume->axes.samples_are_planes ? page->sample_count : 1);
}

static isoslab_status take_model(isoslab_source *source, tiff_file *file) {
  tiff_volume *volume = source->reader.state;
  picture_info *picture = &volume->model.picture;
  ISOSLAB_TRY(tiff_describe_page(file, TIFF_WHOLE_PAGE, &volume->model));
  volume->page_planes = planes_in(volume, &volume->model);
  if (volume->axes.samples_are_planes) {
    picture_take_channel(picture, 0);
    picture->has_alpha = false;
  } else if (volume->axes.lengths[AXIS_CHANNEL] == 1) {
    ISOSLAB_TRY(picture_choose_channel(source, file->input->path, picture));
  } else if (picture->colour_count > 1 && !picture->pixels.is_rgb) {
    return FAIL_FILE(file->fault, file->input->path,
                     "it has channels both in its pages and in its pixels; save one on its own");
  }
  return ISOSLAB_OK;
}

isoslab_status tiff_volume_add_page(isoslab_source *source, tiff_file *file, size_t file_index,
                                    int64_t page_index) {
  source_reader *reader = &source->reader;
  tiff_volume *volume = reader->state;
  const char *path = file->input->path;
  file->style = volume->style;
  if (!volume->page_count)
    ISOSLAB_TRY(take_model(source, file));
  tiff_page page;
  char name[32];
  snprintf(name, sizeof name, "page %" PRId64, page_index + 1);
  ISOSLAB_TRY(tiff_describe_page(file, (tiff_part){part_of(volume, 0).channel, TIFF_ALL}, &page));
  ISOSLAB_TRY(picture_check_match(path, name, &page.picture,
                                  source->files.count > 1 ? "the first slice" : "page 1",
                                  &volume->model.picture, file->fault));
  if (page.depth != volume->model.depth || planes_in(volume, &page) != volume->page_planes)
    return FAIL_FILE(file->fault, path, "%s holds %" PRId64 " slices, but the first %" PRId64, name,
                     planes_in(volume, &page), volume->page_planes);
  page_place *pages = array_with_room(volume->pages, volume->page_count, sizeof *pages);
  if (!pages)
    return FAIL_MEMORY(file->fault, path);
  volume->pages = pages;
  pages[volume->page_count++] =
      (page_place){TIFFCurrentDirOffset(file->tiff), page.is_packed ? page.run_offset : 0,
                   (uint32_t)file_index, TIFFIsByteSwapped(file->tiff), page.is_separate};
  reader->thread_bytes = IO_MAX(reader->thread_bytes, page.picture.working_bytes);
  if (!page.is_packed)
    reader->split = SPLIT_SLICES;
  return ISOSLAB_OK;
}

isoslab_status tiff_volume_make_run(isoslab_source *source, const input_file *input,
                                    int64_t plane_count) {
  tiff_volume *volume = source->reader.state;
  const uint64_t start = volume->pages[0].samples;
  const uint64_t count = (uint64_t)((plane_count - 1) / volume->page_planes + 1);
  if (!start)
    return FAIL_FILE(&source->fault, input->path,
                     "only its first page is described, and such a file must be plain grey");
  const uint64_t held = (input->size - start) / volume->model.run_size;
  if (held < count)
    return FAIL_FILE(&source->fault, input->path,
                     "truncated: it holds %" PRIu64 " of its %" PRIu64 " pictures", held, count);
  volume->page_count = count;
  return ISOSLAB_OK;
}

int64_t tiff_volume_plane_count(const isoslab_source *source) {
  const tiff_volume *volume = source->reader.state;
  return (int64_t)volume->page_count * volume->page_planes;
}

isoslab_status tiff_volume_finish(isoslab_source *source, const tiff_axes *axes,
                                  const char *format) {
  tiff_volume *volume = source->reader.state;
  picture_info *picture = &volume->model.picture;
  volume->axes = *axes;
  volume->axes.channel_names = (text_list){0};
  picture->format = format;
  const int64_t lengths[4] = {picture->width, picture->height, axes->lengths[AXIS_Z],
                              axes->lengths[AXIS_TIME]};
  ISOSLAB_TRY(source_set_shape(source, source->files.items[0], picture->type, lengths));
  if (axes->interval > 0)
    source_set_even_times(source, 0, axes->interval);
  return picture_finish_open(source, picture);
}
