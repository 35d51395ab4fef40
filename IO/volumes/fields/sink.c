/* The volume sink's public functions, its formats, and the steps that its ranks share. */
#include "volumes/fields/sink.h"

#include "platform/machine.h"

#include <stdlib.h>

/* For stacks, batches of text and the like. */
#define SHARED_BYTES (UINT64_C(512) * 1024)

static const char *netcdf_find_problem(const isoslab_field_file *field) {
  return field->grid->type == ISOSLAB_FLOAT32
             ? NULL
             : "Isoslab writes only float32 samples as NetCDF; choose another format";
}

static const volume_format volume_formats[] = {
    {".tif", &file_encoder, write_tiff, tiff_find_problem},
    {".tiff", &file_encoder, write_tiff, tiff_find_problem},
    {".nrrd", &file_encoder, write_nrrd, NULL},
    {".nii", &file_encoder, write_nifti, nifti_find_problem},
    {".nii.gz", &gzip_encoder, NULL, nifti_find_problem},
    {".zarr", &zarr_encoder, NULL, NULL},
    {".zarr/", &zarr_encoder, NULL, NULL}, /* as a shell completes it */
    {".vti", &file_encoder, write_vti, NULL},
    {".raw", &raw_encoder, field_write_samples, NULL},
    {".nc", &file_encoder, write_netcdf, netcdf_find_problem}};

static const volume_format *format_for(const char *path) {
  for (size_t i = 0; path && i < IO_COUNT(volume_formats); ++i) {
    const size_t length = strlen(volume_formats[i].ending);
    if (strlen(path) >= length &&
        text_equal(path + strlen(path) - length, volume_formats[i].ending))
      return &volume_formats[i];
  }
  return NULL;
}

int isoslab_path_names_volume_output(const char *path) {
  return format_for(path) != NULL;
}

/* ---- Ranks ---- */

void sink_check(isoslab_volume_sink *sink, const isoslab_output *output) {
  if (output_status(output) != ISOSLAB_OK)
    isoslab_record_fault(&sink->fault, output_status(output), "%s", isoslab_output_error(output));
}

static void add_up(isoslab_volume_sink *sink, int64_t *values, size_t count) {
  const isoslab_ranks *ranks = &sink->ranks;
  const isoslab_status status =
      ranks->rank_count > 1 ? ranks->sum(ranks->user, values, count) : ISOSLAB_OK;
  if (status != ISOSLAB_OK)
    sink_fail(sink, status, "the ranks have lost touch");
}

bool sink_agree(isoslab_volume_sink *sink) {
  int64_t failure_count = !sink_is_well(sink);
  add_up(sink, &failure_count, 1);
  if (failure_count && sink_is_well(sink))
    sink->fault.status = ISOSLAB_ERROR_IO; /* The rank that failed has the message. */
  return sink_is_well(sink);
}

bool sink_sum(isoslab_volume_sink *sink, int64_t *values, size_t count) {
  if (sink_agree(sink))
    add_up(sink, values, count);
  return sink_is_well(sink);
}

int64_t *sink_gather(isoslab_volume_sink *sink, const int64_t *values, size_t count) {
  int64_t *all = calloc(sink->ranks.rank_count * count, sizeof *all);
  if (all)
    memcpy(all + sink->ranks.rank * count, values, count * sizeof *all);
  else
    sink_fail(sink, ISOSLAB_ERROR_MEMORY, "out of memory");
  if (sink_sum(sink, all, sink->ranks.rank_count * count))
    return all;
  free(all);
  return NULL;
}

bool sink_open_output(isoslab_volume_sink *sink) {
  uint64_t ticket = 0;
  if (sink->ranks.rank_count == 1)
    isoslab_output_open(sink->output, sink->path);
  else if (sink->ranks.rank == 0)
    isoslab_output_open_shared(sink->output, sink->path, &ticket);
  if (sink->ranks.rank == 0)
    sink_check(sink, sink->output);
  if (!sink_sum(sink, (int64_t *)&ticket, 1))
    return false;
  if (sink->ranks.rank > 0)
    isoslab_output_join(sink->output, sink->path, ticket);
  sink_check(sink, sink->output);
  return sink_agree(sink);
}

bool sink_commit_output(isoslab_volume_sink *sink) {
  sink_check(sink, sink->output);
  for (int turn = 0; turn < 2; ++turn) {
    /* Rank 0 names the file, once the others have closed their parts. */
    if (sink_is_well(sink) && (sink->ranks.rank == 0) == turn)
      isoslab_output_commit(sink->output);
    sink_check(sink, sink->output);
    if (!sink_agree(sink))
      return false;
  }
  return true;
}

/* ---- The sink ---- */

static void discard(isoslab_volume_sink *sink) {
  isoslab_close_file(sink->gzip.scratch);
  free(sink->gzip.pieces);
  sink->gzip = (gzip_stream){.scratch = ISOSLAB_NO_FILE};
  sink->loose.count = 0;
  isoslab_discard_folder_draft(&sink->folder);
  output_discard(sink->output);
  output_discard(sink->header_output);
  sink->format = NULL;
}

isoslab_volume_sink *isoslab_volume_sink_create(void) {
  isoslab_volume_sink *sink = calloc(1, sizeof *sink);
  if (!sink)
    return NULL;
  sink->gzip.scratch = ISOSLAB_NO_FILE;
  isoslab_init_folder_draft(&sink->folder);
  sink->team = isoslab_team_create(ISOSLAB_MAX_THREADS);
  sink->output = isoslab_output_create();
  sink->header_output = isoslab_output_create();
  if (sink->team && sink->output && sink->header_output)
    return sink;
  isoslab_volume_sink_destroy(sink);
  return NULL;
}

void isoslab_volume_sink_destroy(isoslab_volume_sink *sink) {
  if (!sink)
    return;
  if (sink->format)
    discard(sink);
  isoslab_output_destroy(sink->output);
  isoslab_output_destroy(sink->header_output);
  isoslab_team_destroy(sink->team);
  free(sink);
}

const char *isoslab_volume_sink_error(const isoslab_volume_sink *sink) {
  return sink ? sink->fault.message : "out of memory";
}

static isoslab_status refuse(isoslab_volume_sink *sink, const char *problem) {
  return SINK_FAIL(&sink->fault, sink, ISOSLAB_ERROR_ARGUMENT, "%s", problem);
}

static isoslab_status adopt_ranks(isoslab_volume_sink *sink, const isoslab_ranks *given) {
  isoslab_ranks ranks = isoslab_ranks_defaults();
  ISOSLAB_TRY(ADOPT_IF_GIVEN(&ranks, given, user, "ranks", &sink->fault));
  if (ranks.rank < 0 || ranks.rank >= ranks.rank_count || (ranks.rank_count > 1 && !ranks.sum))
    return refuse(sink, "ranks need a rank below their count, and a sum function");
  sink->ranks = ranks;
  return ISOSLAB_OK;
}

static isoslab_status choose_slices(isoslab_volume_sink *sink) {
  const isoslab_ranks *ranks = &sink->ranks;
  const int64_t start = sink->image.start[2], length = sink->image.dims[2];
  const int64_t count = ranks->rank_count > 1 ? ranks->slice_count : length;
  const int64_t first = ranks->rank_count > 1 && count ? ranks->first_slice : start;
  if (count < 0 || first < start || first > start + length - count)
    return refuse(sink, "this rank's slices are off the grid");
  sink->next_slice = first - start;
  sink->end_slice = sink->next_slice + count;
  return ISOSLAB_OK;
}

static bool copy_text(char *to, size_t size, const char *text) {
  return snprintf(to, size, "%s", text ? text : "") < (int)size;
}

static isoslab_status adopt(isoslab_volume_sink *sink, const char *path,
                            const isoslab_volume *image, const isoslab_volume_sink_options *given) {
  isoslab_volume_sink_options options = isoslab_volume_sink_defaults();
  const bool path_fits = copy_text(sink->path, sizeof sink->path, path);
  sink->ranks = isoslab_ranks_defaults();
  sink->image = isoslab_volume_defaults();
  ISOSLAB_TRY(ADOPT_IF_GIVEN(&options, given, ranks, "sink's options struct", &sink->fault));
  ISOSLAB_TRY(adopt_ranks(sink, options.ranks));
  ISOSLAB_TRY(ADOPT_IF_GIVEN(&sink->image, image, is_on_device, "volume", &sink->fault));
  const volume_format *format = format_for(path);
  if (!format)
    return refuse(sink, "a volume's name ends in .tif, .nrrd, .nii.gz, .nii, .zarr, .vti, .raw or "
                        ".nc");
  if (!path_fits || !copy_text(sink->name, sizeof sink->name, options.name) ||
      !copy_text(sink->unit, sizeof sink->unit, options.unit) ||
      !copy_text(sink->space, sizeof sink->space, options.space))
    return refuse(sink, "its path, name, unit or space is too long");
  if (options.thread_count < 0 || options.thread_count > ISOSLAB_MAX_THREADS)
    return refuse(sink, "the thread count is out of range");
  sink->thread_count = options.thread_count ? options.thread_count : isoslab_core_count();
  sink->field = (isoslab_field_file){
      .grid = &sink->image, .name = sink->name, .unit = sink->unit, .space = sink->space};
  const double *spacing = sink->image.spacing;
  const char *problem = field_find_problem(&sink->field);
  if (!problem && ((unsigned)sink->image.type > ISOSLAB_FLOAT64 || spacing[0] == 0 ||
                   spacing[1] == 0 || spacing[2] == 0))
    problem = "a volume needs a known type, and no spacing of 0";
  if (!problem && format->find_problem)
    problem = format->find_problem(&sink->field);
  if (problem)
    return refuse(sink, problem);
  sink->slice_size = sink->image.dims[0] * sink->image.dims[1] * isoslab_type_size(image->type);
  sink->format = format;
  return choose_slices(sink);
}

isoslab_status isoslab_volume_sink_open(isoslab_volume_sink *sink, const char *path,
                                        const isoslab_volume *image,
                                        const isoslab_volume_sink_options *options,
                                        uint64_t memory_bytes) {
  if (!sink)
    return ISOSLAB_ERROR_ARGUMENT;
  discard(sink);
  isoslab_clear_fault(&sink->fault);
  adopt(sink, path, image, options);
  if (sink_agree(sink) && sink->format) {
    const volume_encoder *encoder = sink->format->encoder;
    if (memory_bytes && encoder->thread_bytes) {
      const uint64_t fitting =
          (memory_bytes - IO_MIN(memory_bytes, SHARED_BYTES)) / encoder->thread_bytes(&sink->image);
      sink->thread_count = (int)IO_MAX(1, IO_MIN(fitting, (uint64_t)sink->thread_count));
    }
    encoder->open(sink);
    sink_agree(sink);
  }
  if (!sink_is_well(sink))
    discard(sink);
  return sink->fault.status;
}

isoslab_status sink_check_open(isoslab_volume_sink *sink) {
  if (!sink)
    return ISOSLAB_ERROR_ARGUMENT;
  if (!sink->format)
    isoslab_record_fault(&sink->fault, ISOSLAB_ERROR_ARGUMENT, "the sink is not open");
  return sink->format ? ISOSLAB_OK : sink->fault.status;
}

isoslab_status isoslab_volume_sink_write(isoslab_volume_sink *sink, int64_t slice_count,
                                         const void *samples) {
  ISOSLAB_TRY(sink_check_open(sink));
  if (slice_count < 0 || slice_count > sink->end_slice - sink->next_slice ||
      (slice_count > 0 && !samples))
    refuse(sink, "the slices are missing or off the grid");
  if (sink_is_well(sink) && slice_count > 0) {
    sink->format->encoder->write(sink, slice_count, samples);
    sink->next_slice += slice_count;
  }
  return sink->fault.status;
}

void isoslab_volume_sink_cancel(isoslab_volume_sink *sink) {
  if (sink)
    isoslab_record_fault(&sink->fault, ISOSLAB_CANCELLED, "cancelled");
}

/* Each rank must start where the one before has ended. */
static bool has_all_slices(isoslab_volume_sink *sink) {
  const bool is_alone = sink->ranks.rank_count == 1;
  const int64_t count = is_alone ? sink->end_slice : sink->ranks.slice_count;
  int64_t *ranges = sink_gather(sink, (int64_t[]){sink->end_slice - count, sink->next_slice}, 2);
  if (!ranges)
    return false;
  int64_t end = 0;
  for (int64_t i = 0; i < 2 * (int64_t)sink->ranks.rank_count; i += 2)
    if (ranges[i] < ranges[i + 1])
      end = ranges[i] == end ? ranges[i + 1] : -1;
  free(ranges);
  if (end != sink->image.dims[2] && sink->ranks.rank == 0)
    refuse(sink, "not all of its slices were written, or not in the order of the ranks");
  return sink_agree(sink);
}

isoslab_status isoslab_volume_sink_finish(isoslab_volume_sink *sink) {
  ISOSLAB_TRY(sink_check_open(sink));
  const volume_encoder *encoder = sink->format->encoder;
  if (has_all_slices(sink))
    encoder->finish(sink);
  discard(sink);
  return sink->fault.status;
}

/* ---- As a chain's writer ---- */

static uint64_t least_for_chain(void *user, const isoslab_volume *image) {
  const volume_format *format = format_for(((const isoslab_volume_sink *)user)->chain_path);
  return SHARED_BYTES +
         (format && format->encoder->thread_bytes ? format->encoder->thread_bytes(image) : 0);
}

static isoslab_status open_for_chain(void *user, const isoslab_volume *image,
                                     uint64_t memory_bytes) {
  isoslab_volume_sink *sink = user;
  return isoslab_volume_sink_open(sink, sink->chain_path, image, &sink->chain_options,
                                  memory_bytes);
}

static isoslab_status write_for_chain(void *sink, int64_t slice_count, const void *samples) {
  return isoslab_volume_sink_write(sink, slice_count, samples);
}

static isoslab_status finish_for_chain(void *sink) {
  return isoslab_volume_sink_finish(sink);
}

static const char *error_for_chain(void *sink) {
  return isoslab_volume_sink_error(sink);
}

isoslab_status isoslab_volume_sink_writer(isoslab_volume_sink *sink, const char *path,
                                          const isoslab_volume_sink_options *options,
                                          isoslab_image_writer *writer) {
  if (!sink)
    return ISOSLAB_ERROR_ARGUMENT;
  discard(sink);
  isoslab_clear_fault(&sink->fault);
  if (!writer || writer->struct_size < ISOSLAB_SIZE_THROUGH(isoslab_image_writer, user))
    return FAIL_ARGUMENT(&sink->fault, NULL, "start from isoslab_image_writer_defaults()");
  sink->chain_path = path;
  sink->chain_options = isoslab_volume_sink_defaults();
  ISOSLAB_TRY(
      ADOPT_IF_GIVEN(&sink->chain_options, options, ranks, "sink's options struct", &sink->fault));
  writer->least_bytes = least_for_chain;
  writer->open = open_for_chain;
  writer->write = write_for_chain;
  writer->finish = finish_for_chain;
  writer->error = error_for_chain;
  writer->user = sink;
  return ISOSLAB_OK;
}
