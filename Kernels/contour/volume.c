/* Turns a caller's volume into a job's grid. */
#include "contour/cases.h"
#include "contour/job.h"
#include "mesh/inputs.h"

isoslab_status isoslab_adopt_volume(isoslab_job *job, const isoslab_volume *volume,
                                    isoslab_fault *fault) {
  isoslab_volume *own = &job->volume;
  ISOSLAB_TRY(isoslab_adopt_extent(own, volume, fault));
  ISOSLAB_TRY(isoslab_check_volume_data(own, fault));
  ISOSLAB_TRY(isoslab_adopt_arrays(&job->arrays, own->point_arrays, own->point_array_count,
                                   own->cell_arrays, own->cell_array_count, fault));
  job->table = isoslab_case_table(job->options->method);
  bool has_flags = own->point_flags || own->cell_flags;
  job->grid = (isoslab_grid){.slice = (uint64_t)(own->dims[0] * own->dims[1]),
                             .nx = (uint32_t)own->dims[0],
                             .ny = (uint32_t)own->dims[1],
                             .ox = (uint32_t)(own->start[0] - own->whole_start[0]),
                             .oy = (uint32_t)(own->start[1] - own->whole_start[1]),
                             .oz = (uint32_t)(own->start[2] - own->whole_start[2]),
                             .type = own->type,
                             .edge_count = job->options->method == ISOSLAB_MARCHING_CUBES ? 3 : 7,
                             .is_masked = has_flags,
                             .has_flags = has_flags,
                             .has_face_normals = job->options->normals == ISOSLAB_NORMALS_FACES};
  return isoslab_set_geometry(job, fault);
}
