/* A mesh sink as the writer of a chain. */
#include "meshes/writing/sink.h"

#include <isoslab_patches.h>

#include <stdlib.h>

/* NULL if out of memory. A value that is no label becomes 0 here, and the contour refuses it. */
static int64_t *labels_of_isovalues(const isoslab_contour_options *contour, size_t surface_count) {
  int64_t *labels = calloc(surface_count, sizeof *labels);
  for (size_t i = 0; labels && contour->isovalues && i < contour->isovalue_count; ++i) {
    const double value = contour->isovalues[i];
    if (value >= 0 && value < 0x1p64)
      labels[i] = (int64_t)(uint64_t)value;
    else if (value < 0 && value >= -0x1p63)
      labels[i] = (int64_t)value;
  }
  return labels;
}

static isoslab_status open_for_chain(void *user, const isoslab_contour_options *contour,
                                     isoslab_type sample_type, uint64_t memory_bytes) {
  isoslab_sink *sink = user;
  isoslab_sink_options options = sink->chain_options;
  /* There are no isovalues until they are found, nor for a volume without labels. */
  options.surface_count = contour->isovalue_count > 0 ? contour->isovalue_count : 1;
  options.with_normals = contour->normals != ISOSLAB_NORMALS_NONE;
  options.memory_bytes = memory_bytes;
  options.has_unsigned_labels = sample_type == ISOSLAB_UINT64;
  options.group_names = isoslab_patch_names();
  options.group_count = contour->with_patches ? ISOSLAB_PATCH_COUNT : 0;
  int64_t *labels = NULL;
  if (!contour->by_label)
    options.isovalues = contour->isovalue_count > 1 ? contour->isovalues : NULL;
  else if (contour->wide_labels && contour->isovalue_count > 0)
    options.wide_labels = contour->wide_labels;
  else
    options.wide_labels = labels = labels_of_isovalues(contour, options.surface_count);
  const isoslab_status status = isoslab_sink_open(sink, sink->chain_path, &options);
  const bool lacks_labels = contour->by_label && !options.wide_labels;
  free(labels);
  return lacks_labels ? output_fail(sink->output, ISOSLAB_ERROR_MEMORY, "out of memory") : status;
}

static isoslab_status write_for_chain(void *user, size_t surface, const isoslab_mesh *piece) {
  isoslab_sink *sink = user;
  if (sink->file.options.format == ISOSLAB_MESH_STL && piece->point_count > 0 &&
      piece->point_type == ISOSLAB_FLOAT64)
    return output_fail(sink->output, ISOSLAB_ERROR_LIMIT,
                       "STL holds float32, in which points this far from the origin would run "
                       "together; write .ply, .obj or .vtp, which keep float64");
  /* The file takes none of the volume's arrays, which come before the patches. */
  isoslab_mesh own = *piece;
  if (own.cell_array_count > 1) {
    own.cell_arrays += own.cell_array_count - 1;
    own.cell_array_count = 1;
  }
  return isoslab_sink_write(sink, surface, &own);
}

static isoslab_status finish_for_chain(void *user, isoslab_progress_fn progress,
                                       void *progress_user) {
  isoslab_sink *sink = user;
  sink->file.options.progress = progress;
  sink->file.options.progress_user = progress_user;
  return isoslab_sink_finish(sink);
}

static const char *error_for_chain(void *sink) {
  return isoslab_sink_error(sink);
}

isoslab_status isoslab_sink_writer(isoslab_sink *sink, const char *path, const char *space,
                                   const char *unit, int thread_count, isoslab_writer *writer) {
  if (!writer || writer->struct_size < ISOSLAB_SIZE_THROUGH(isoslab_writer, user))
    return output_fail(sink->output, ISOSLAB_ERROR_ARGUMENT,
                       "start from isoslab_writer_defaults()");
  sink->chain_path = path;
  sink->chain_options = isoslab_sink_defaults();
  sink->chain_options.space = space;
  sink->chain_options.unit = unit;
  sink->chain_options.thread_count = thread_count;
  writer->least_bytes = isoslab_sink_minimum_bytes;
  writer->open = open_for_chain;
  writer->write = write_for_chain;
  writer->finish = finish_for_chain;
  writer->error = error_for_chain;
  writer->user = sink;
  return ISOSLAB_OK;
}
