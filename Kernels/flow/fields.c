/* Spreads the pores' values over the caller's arrays. A refined voxel gets the mean of its parts.
 */
#include "flow/flow_job.h"

#include <math.h>

typedef struct field_part {
  float *field;
  int component_count;
  bool is_first;       /* it clears the field */
  const float *values; /* may be NULL */
  const int32_t *next; /* for velocities: the voxel whose low face is this one's high face */
  float factors[3];    /* for each component */
} field_part;

static void add_slice(flow_job *job, int level, int64_t slice, void *user) {
  const field_part *part = user;
  const flow_level *voxels = &job->levels[level];
  const int64_t width = job->image.dims[0], count = part->component_count;
  const int64_t size = width * job->image.dims[1] * count;
  float *field = part->field + (slice - job->first_slice) * size;
  if (part->is_first)
    memset(field, 0, size * sizeof *field);
  if (!part->values)
    return;
  FLOW_FOR_NODES(voxel, voxels, slice * job->refine[2], (slice + 1) * job->refine[2]) {
    if (!(((const uint16_t *)job->faces.host)[voxel] & FLOW_IS_PORE))
      continue;
    const uint32_t place = ((const uint32_t *)voxels->places.host)[voxel];
    const uint32_t x = (uint32_t)flow_coordinate(job, place, 0, 0) / job->refine[0];
    const uint32_t y = (uint32_t)flow_coordinate(job, place, 0, 1) / job->refine[1];
    const float value = part->next ? (part->values[voxel] + part->values[part->next[voxel]]) / 2
                                   : part->values[voxel];
    for (int64_t k = 0; k < count; k++)
      field[(y * width + x) * count + k] += part->factors[k] * value;
  }
}

static void add_part(flow_job *job, field_part *part) {
  for (int k = 0; k < 3; k++)
    part->factors[k] /= (float)(job->refine[0] * job->refine[1] * job->refine[2]);
  flow_for_layers(job, 0, job->first_slice, job->end_slice, add_slice, part);
}

void flow_store_zeros(flow_job *job, float *field, int component_count) {
  field_part part = {.component_count = component_count, .is_first = true};
  if ((part.field = field))
    add_part(job, &part);
}

void flow_store_scalars(flow_job *job, flow_array *vector, double scale, float *field) {
  field_part part = {.component_count = 1, .is_first = true, .factors = {(float)scale}};
  if (!(part.field = field))
    return;
  part.values = flow_view(job, vector);
  add_part(job, &part);
}

void flow_store_velocity(flow_job *job, float *field) {
  const double scale =
      flow_viscosity(job) * job->unit * job->options.pressure_drop / job->options.viscosity;
  for (int axis = 0; axis < 3 && field; axis++) {
    field_part part = {.component_count = 3,
                       .is_first = axis == 0,
                       .values = flow_view(job, &job->solution[axis]),
                       .next = flow_links(job, 2 * axis + 1)};
    part.field = field;
    for (int row = 0; row < 3; row++)
      part.factors[row] =
          (float)(copysign(scale, job->image.spacing[axis]) * job->image.direction[3 * row + axis]);
    add_part(job, &part);
  }
}

size_t isoslab_list_flow_fields(isoslab_flow_options *options, int axes,
                                isoslab_flow_field fields[ISOSLAB_MAX_FLOW_FIELDS]) {
  size_t count = 0;
  for (int axis = 3; axis-- > 0;) {
    const isoslab_flow_field kinds[] = {{"Velocity", 3, &options->velocity[axis]},
                                        {"Pressure", 1, &options->pressure[axis]},
                                        {"Potential", 1, &options->potential[axis]}};
    for (int kind = 0; kind < 3 && axes >> axis & 1; kind++) {
      if ((kind == 2) != (options->only == ISOSLAB_FLOW_CONDUCTION))
        continue;
      fields[count] = kinds[kind];
      if (axes != 1 << axis)
        fields[count].name[strlen(kinds[kind].name)] = (char)('X' + axis);
      count++;
    }
  }
  return count;
}
