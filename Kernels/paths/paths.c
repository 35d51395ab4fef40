/* The public call for wall distances and tortuosity. */
#include "paths/pore_paths.h"

#include <stdlib.h>

static isoslab_status measure(pore_paths *job, void *result) {
  isoslab_paths *paths = *(isoslab_paths **)result = calloc(1, sizeof *paths);
  if (!paths)
    return isoslab_out_of_memory(&job->calls.fault, sizeof *paths);
  isoslab_paths_next_call(job, 0.25);
  ISOSLAB_TRY(isoslab_paths_measure_wall(job, paths));
  return isoslab_paths_measure_tortuosity(job, paths);
}

isoslab_status isoslab_measure_paths(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_path_options *options, isoslab_paths **paths) {
  if (paths)
    *paths = NULL;
  if (!volume || !options || !paths)
    return isoslab_refuse_call(context, "the volume, the options or the result pointer is NULL");
  const paths_task task = {.has_speeds = true, .measure = measure, .user = paths};
  const isoslab_status status = isoslab_paths_run(context, volume, options, &task);
  if (status != ISOSLAB_OK) {
    free(*paths);
    *paths = NULL;
  }
  return status;
}

void isoslab_paths_destroy(isoslab_paths *paths) {
  free(paths);
}
