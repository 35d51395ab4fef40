/* A volume of one picture file for each slice. */
#include "common/paths.h"
#include "volumes/detection.h"
#include "volumes/skyscan_log.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Leaves the file open only on success. */
static isoslab_status open_picture(const char *path, input_file *file, const picture_codec **codec,
                                   isoslab_fault *fault) {
  ISOSLAB_TRY(input_open(file, path, fault));
  const file_format *format = NULL;
  isoslab_status status = format_of_file(file, &format, fault);
  if (!status && !(*codec = format->codec))
    status = FAIL_FILE(fault, path, "it is %s, not a picture", format->name);
  if (status)
    input_close(file);
  return status;
}

static isoslab_status read_slices(const isoslab_source *source, const source_region *region,
                                  isoslab_fault *fault) {
  /* A scanner's log may come before the slices. */
  char *const *paths = source->files.items + (source->files.count - (size_t)region->dims[2]);
  for (int64_t z = 0; z < region->count[2]; ++z) {
    const source_region slice = region_part(region, 2, z, 1);
    input_file file;
    const picture_codec *codec;
    ISOSLAB_TRY(open_picture(paths[slice.first[2]], &file, &codec, fault));
    const isoslab_status status = codec->decode(&file, source->reader.state, &slice, fault);
    input_close(&file);
    ISOSLAB_TRY(status);
  }
  return ISOSLAB_OK;
}

static isoslab_status inspect_slice(const char *path, picture_info *picture, isoslab_fault *fault) {
  input_file file;
  const picture_codec *codec;
  ISOSLAB_TRY(open_picture(path, &file, &codec, fault));
  isoslab_status status = codec->inspect(&file, picture, fault);
  if (!status && picture->has_pages)
    status = FAIL_FILE(fault, path,
                       "it has several pages, so it is a volume and not a slice; name it alone");
  input_close(&file);
  return status;
}

static isoslab_status calibrate(isoslab_source *source, const char *path) {
  input_file file;
  const picture_codec *codec;
  ISOSLAB_TRY(open_picture(path, &file, &codec, &source->fault));
  const isoslab_status status = codec->calibrate ? codec->calibrate(&file, source) : ISOSLAB_OK;
  input_close(&file);
  ISOSLAB_TRY(status);
  const bool has_size =
      source->options.has_spacing || *source->unit || source->info.spacing[0] != 1;
  return has_size ? ISOSLAB_OK : skyscan_calibrate(source);
}

typedef struct stack_survey {
  const isoslab_source *source;
  const char *model_path;
  atomic_uint_least64_t working_bytes;
  atomic_bool rows_are_independent;
} stack_survey;

static isoslab_status survey_slice(void *user, int64_t index, isoslab_fault *fault) {
  stack_survey *survey = user;
  const char *path = survey->source->files.items[index];
  picture_info picture;
  ISOSLAB_TRY(inspect_slice(path, &picture, fault));
  if (!picture.rows_are_independent)
    survey->rows_are_independent = false;
  uint_least64_t most = survey->working_bytes;
  while (most < picture.working_bytes &&
         !atomic_compare_exchange_weak(&survey->working_bytes, &most, picture.working_bytes)) {
  }
  return picture_check_match(path, "this one", &picture, path_name(survey->model_path),
                             survey->source->reader.state, fault);
}

isoslab_status picture_stack_open(isoslab_source *source) {
  const int64_t slice_count = (int64_t)source->files.count;
  /* The middle slice is the model. Slices that differ tend to be at the ends, and the message
   * should name those. */
  const char *model_path = source->files.items[slice_count / 2];
  picture_info *model = malloc(sizeof *model);
  if (!model)
    return FAIL_MEMORY(&source->fault, model_path);
  source->reader = (source_reader){read_slices, free, model, SPLIT_SLICES, 0, 0};
  ISOSLAB_TRY(inspect_slice(model_path, model, &source->fault));
  ISOSLAB_TRY(picture_choose_channel(source, model_path, model));
  ISOSLAB_TRY(source_set_shape(source, model_path, model->type,
                               (int64_t[]){model->width, model->height, slice_count, 1}));

  /* Every header is read now: a bad slice should not end a job after an hour. */
  stack_survey survey = {source, model_path, 0, true};
  ISOSLAB_TRY(isoslab_run_tasks(source->team, source_thread_count(source), slice_count,
                                survey_slice, &survey, &source->fault));
  source->reader.thread_bytes = survey.working_bytes;
  source->reader.split = survey.rows_are_independent ? SPLIT_ROWS : SPLIT_SLICES;
  ISOSLAB_TRY(calibrate(source, model_path));
  return picture_finish_open(source, model);
}
