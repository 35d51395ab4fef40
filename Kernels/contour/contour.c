/* Contours a volume as it is given, part by part or whole. A whole volume is a stream of one part.
 */
#include "contour/contour.h"

#include "contour/contour_job.h"
#include "finish/finish.h"
#include "volume/inputs.h"

#include <inttypes.h>
#include <stdlib.h>

struct isoslab_contour_stream {
  isoslab_context *context;
  isoslab_contour_options options;
  int64_t first_layer, next_layer, end_layer; /* as z indices */
  isoslab_finisher *finisher;                 /* if there is one, it takes the parts instead */
  bool has_builder, has_finished_part;
  isoslab_builder builder;
  isoslab_job first_job; /* to compare later parts with; its pointers are stale */
  double isovalues[];
};

static isoslab_status open_stream(isoslab_context *context, const isoslab_contour_options *options,
                                  isoslab_contour_stream **stream) {
  isoslab_contour_options own;
  ISOSLAB_TRY(isoslab_adopt_options(&own, options, &context->fault));
  size_t values_size = own.isovalue_count * sizeof(double);
  if (!(*stream = calloc(1, sizeof **stream + values_size)))
    return isoslab_out_of_memory(&context->fault, sizeof **stream + values_size);
  if (values_size)
    memcpy((*stream)->isovalues, own.isovalues, values_size);
  own.isovalues = (*stream)->isovalues;
  (*stream)->options = own;
  (*stream)->context = context;
  return ISOSLAB_OK;
}

static bool matches_first_part(const isoslab_contour_stream *stream, const isoslab_job *job) {
  const isoslab_job *first = &stream->first_job;
  const isoslab_volume *a = &first->volume, *b = &job->volume;
  isoslab_grid grid = job->grid;
  grid.oz = first->grid.oz;
  grid.has_flags = first->grid.has_flags;
  grid.is_masked = first->grid.is_masked;
  bool matches = memcmp(&grid, &first->grid, sizeof grid) == 0 &&
                 a->point_array_count == b->point_array_count &&
                 a->cell_array_count == b->cell_array_count;
  for (int i = 0; i < 9; i++)
    matches = matches && a->direction[i] == b->direction[i] &&
              a->origin[i % 3] == b->origin[i % 3] && a->spacing[i % 3] == b->spacing[i % 3] &&
              a->whole_start[i % 3] == b->whole_start[i % 3];
  for (size_t i = 0; matches && i < a->point_array_count + a->cell_array_count; i++)
    matches = first->arrays[i].type == job->arrays[i].type &&
              first->arrays[i].component_count == job->arrays[i].component_count;
  return matches;
}

static isoslab_status set_layers(const isoslab_contour_stream *stream, isoslab_job *job,
                                 int64_t layer_count) {
  isoslab_fault *fault = &stream->context->fault;
  int64_t start = job->volume.start[2], slice_count = job->volume.dims[2];
  if (layer_count < 0 || layer_count > stream->end_layer - stream->next_layer)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the part has %" PRId64 " layers, and %" PRId64 " are left", layer_count,
                        stream->end_layer - stream->next_layer);
  job->bottom = stream->first_layer - start;
  job->top = stream->end_layer - start;
  job->begin = stream->next_layer - start;
  job->end = job->begin + layer_count;
  int64_t lowest = job->begin - (job->begin > job->bottom),
          highest = job->end + (job->end < job->top);
  if (layer_count > 0 && (lowest < 0 || highest >= slice_count))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the part must hold slices %" PRId64 " to %" PRId64 ", and holds %" PRId64
                        " to %" PRId64,
                        start + lowest, start + highest, start, start + slice_count - 1);
  job->halo_begin = job->begin - (job->begin > 0);
  job->halo_end = job->end + 1 + (job->end + 1 < slice_count);
  return ISOSLAB_OK;
}

/* Takes over job->arrays if this is the first part. */
static isoslab_status run_part(isoslab_contour_stream *stream, isoslab_job *job,
                               int64_t layer_count) {
  isoslab_context *context = stream->context;
  if (stream->has_builder && !matches_first_part(stream, job))
    return ISOSLAB_FAIL(
        &context->fault, ISOSLAB_ERROR_ARGUMENT,
        "the part differs from the first in its type, arrays, geometry, or x and y extent");
  ISOSLAB_TRY(set_layers(stream, job, layer_count));
  if (!stream->has_builder) {
    stream->has_builder = true;
    stream->first_job = *job;
    ISOSLAB_TRY(isoslab_start_mesh(&stream->builder, context, job, job->volume.type));
  }
  if (job->volume.is_on_device)
    ISOSLAB_TRY(isoslab_check_on_device(
        context, job->volume.samples,
        job->grid.slice * job->volume.dims[2] * isoslab_type_size(job->volume.type), "samples"));
  stream->next_layer += layer_count;
  return isoslab_run_job(context, job, &stream->builder);
}

static isoslab_status check_part(const isoslab_contour_stream *stream, const isoslab_volume *part) {
  if (isoslab_needs_recipe(&stream->options, part) || stream->options.keep_on_device)
    return ISOSLAB_FAIL(&stream->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "a volume given part by part takes no preparation, components or labels, "
                        "and its mesh cannot stay on a device");
  return ISOSLAB_OK;
}

/* If is_whole is set, the part is the whole volume and all its layers are contoured. */
static isoslab_status add(isoslab_contour_stream *stream, const isoslab_volume *part,
                          int64_t layer_count, bool is_whole) {
  ISOSLAB_TRY(stream->context->fault.status);
  isoslab_job job = isoslab_new_job(&stream->options, &stream->builder);
  isoslab_status status = isoslab_adopt_volume(&job, part, &stream->context->fault);
  if (status == ISOSLAB_OK && !is_whole)
    status = check_part(stream, &job.volume);
  if (status == ISOSLAB_OK && is_whole) {
    layer_count = job.volume.dims[2] > 0 ? job.volume.dims[2] - 1 : 0;
    stream->first_layer = stream->next_layer = job.volume.start[2];
    stream->end_layer = stream->first_layer + layer_count;
  }
  if (status == ISOSLAB_OK)
    status = run_part(stream, &job, layer_count);
  if (job.arrays != stream->first_job.arrays)
    free(job.arrays);
  return status;
}

static isoslab_status add_to_finisher(isoslab_contour_stream *stream, const isoslab_volume *part,
                                      int64_t layer_count) {
  ISOSLAB_TRY(stream->context->fault.status);
  isoslab_volume checked;
  ISOSLAB_TRY(isoslab_adopt_extent(&checked, part, &stream->context->fault));
  ISOSLAB_TRY(check_part(stream, &checked));
  const int64_t layers[2] = {stream->first_layer, stream->end_layer - stream->first_layer};
  ISOSLAB_TRY(isoslab_finish_part(stream->finisher, layers, &checked, layer_count));
  stream->next_layer += layer_count;
  stream->has_finished_part = true;
  return ISOSLAB_OK;
}

static isoslab_status finish(isoslab_contour_stream *stream, isoslab_mesh **mesh) {
  isoslab_context *context = stream->context;
  ISOSLAB_TRY(context->fault.status);
  if (!mesh)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_CANCELLED, "cancelled");
  if (stream->next_layer < stream->end_layer)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the stream ended with %" PRId64 " layers missing",
                        stream->end_layer - stream->next_layer);
  if (stream->has_finished_part)
    return isoslab_finish_parts(stream->finisher, mesh);
  if (!stream->has_builder)
    ISOSLAB_TRY(isoslab_builder_init(&stream->builder, context, &stream->options, ISOSLAB_FLOAT32,
                                     ISOSLAB_FLOAT32, NULL, 0, 0));
  return isoslab_builder_finish(&stream->builder, mesh);
}

static isoslab_status close_stream(isoslab_contour_stream *stream, isoslab_mesh **mesh) {
  isoslab_status status = finish(stream, mesh);
  isoslab_finisher_close(stream->finisher);
  isoslab_builder_destroy(&stream->builder);
  free(stream->first_job.arrays);
  return status;
}

isoslab_status isoslab_contour_begin(isoslab_context *context,
                                     const isoslab_contour_options *options, int64_t first_layer,
                                     int64_t layer_count, isoslab_contour_stream **stream) {
  if (!stream)
    return isoslab_refuse_call(context, "the place for the stream is NULL");
  *stream = NULL;
  if (layer_count < 0 || layer_count >= ISOSLAB_MAX_AXIS_LENGTH ||
      first_layer < -ISOSLAB_INDEX_LIMIT || first_layer > ISOSLAB_INDEX_LIMIT)
    return isoslab_refuse_call(
        context, "a stream has from 0 to 2^24 - 1 layers, and starts within 2^52 of 0");
  ISOSLAB_TRY(isoslab_begin_call(context));
  open_stream(context, options, stream);
  if (!*stream)
    return isoslab_end_call(context);
  if (isoslab_reshapes(&(*stream)->options))
    isoslab_finisher_open(context, &(*stream)->options, &(*stream)->finisher);
  (*stream)->first_layer = (*stream)->next_layer = first_layer;
  (*stream)->end_layer = first_layer + layer_count;
  return ISOSLAB_OK;
}

isoslab_status isoslab_contour_add(isoslab_contour_stream *stream, const isoslab_volume *part,
                                   int64_t layer_count) {
  if (!stream)
    return ISOSLAB_ERROR_ARGUMENT;
  return stream->finisher ? add_to_finisher(stream, part, layer_count)
                          : add(stream, part, layer_count, false);
}

isoslab_status isoslab_contour_end(isoslab_contour_stream *stream, isoslab_mesh **mesh) {
  if (mesh)
    *mesh = NULL;
  if (!stream)
    return ISOSLAB_ERROR_ARGUMENT;
  isoslab_context *context = stream->context;
  isoslab_status status = close_stream(stream, mesh);
  free(stream);
  isoslab_end_call(context);
  return status;
}

isoslab_status isoslab_contour_plain(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_contour_options *options, isoslab_mesh **mesh) {
  isoslab_contour_stream stream = {.context = context, .options = *options};
  add(&stream, volume, 0, true);
  return close_stream(&stream, mesh);
}
