/* The critical diameter: the widest ball that gets from one end to the other. The device finds the
 * pores' widths, and the host floods them from the inlet, the widest first. */
#include "flow/flow_job.h"

#include <stdlib.h>

/* Widths are told apart to a tenth of a voxel. */
enum { CLASSES_PER_VOXEL = 10 };
/* Distances cost as many passes as they are long, so they are first cut off here. */
enum { FIRST_RADIUS = 5, RADIUS_GROWTH = 4 };
/* What the queue holds for a voxel, other than the next one of its class. */
enum { UNSEEN = 0, FLOODED = -1, LAST = -2 };

static const float *find_widths(flow_job *job, int radius) {
  flow_array *from = &job->scalars[0], *to = &job->scalars[1];
  FLOW_RUN(job, fill_pores, flow_voxel_step(job, (double)radius * radius, 0, 0), &job->faces, from);
  for (int axis = 0; axis < 3; axis++)
    for (int k = 0; k < radius && flow_has_axis(job, axis); k++) {
      flow_step step = flow_voxel_step(job, 2 * k + 1, 0, 0);
      step.axis = axis;
      if (axis == 2)
        flow_exchange(job, job->levels, from, FLOW_BOTH);
      FLOW_RUN(job, erode, step, &job->links, &job->faces, from, to);
      flow_array *const done = to;
      to = from;
      from = done;
      flow_progress(job, 0);
    }
  flow_exchange(job, job->levels, from, FLOW_BOTH);
  FLOW_RUN(job, find_width, flow_voxel_step(job, 0, 0, 0), &job->links, &job->faces, from, to);
  return flow_view(job, to);
}

typedef struct flood {
  const float *widths;
  int32_t *queue, *heads; /* a list of voxels for each class */
  int32_t level;          /* the class that is being flooded */
} flood;

static inline void enqueue(const flood *own, int32_t voxel) {
  if (own->queue[voxel] != UNSEEN)
    return;
  const int32_t width = (int32_t)(own->widths[voxel] * CLASSES_PER_VOXEL + 0.5F);
  int32_t *head = &own->heads[width < own->level ? width : own->level];
  own->queue[voxel] = *head;
  *head = voxel;
}

/* Floods the present class within this rank's slab, and tells whether that reaches the outlet. */
static bool spread(const flow_job *job, const flood *own) {
  const flow_step red = flow_step_over(job, job->levels, FLOW_RED);
  const uint16_t *faces = job->faces.host;
  const int outlet = 2 * job->axis + 1;
  for (int32_t *head = &own->heads[own->level]; *head != LAST;) {
    const int32_t voxel = *head;
    *head = own->queue[voxel];
    own->queue[voxel] = FLOODED;
    if (FLOW_SIDE(faces[voxel], outlet) == FLOW_END_FACE)
      return true;
    /* The side towards the outlet is queued last, and so is followed first. */
    for (int turn = 1; turn <= 6; turn++) {
      const int side = (outlet + turn) % 6;
      const int32_t next = flow_links(job, side)[voxel];
      const uint32_t offset = next - red.first - (next >= red.to_black ? red.to_black : 0);
      if (FLOW_SIDE(faces[voxel], side) == 1 && offset < (uint32_t)red.count)
        enqueue(own, next);
    }
  }
  return false;
}

static void take_from_neighbours(flow_job *job, const flood *own) {
  const flow_level *voxels = job->levels;
  if (voxels->is_whole || voxels->first == voxels->end)
    return;
  flow_exchange_on_host(job, voxels, &job->queue, sizeof(int32_t));
  for (int side = 4; side < 6; side++) {
    const int64_t z = side == 4 ? voxels->first : voxels->end - 1;
    FLOW_FOR_NODES(voxel, voxels, z, z + 1)
    if (own->queue[flow_links(job, side)[voxel]] == FLOODED &&
        ((const uint16_t *)job->faces.host)[voxel] & FLOW_IS_PORE)
      enqueue(own, voxel);
  }
}

static void flood_pores(flow_job *job, flood *own) {
  const uint16_t *faces = job->faces.host;
  const int inlet = FLOW_IS_PORE | FLOW_END_FACE << 4 * job->axis;
  memset(own->queue, UNSEEN, job->queue.size);
  for (int32_t level = 0; level <= own->level; level++)
    own->heads[level] = LAST;
  FLOW_FOR_NODES(voxel, job->levels, job->levels->first, job->levels->end)
  if ((faces[voxel] & inlet) == inlet)
    enqueue(own, voxel);
  for (bool is_through = false; !is_through && own->level > 0 && !job->is_over;) {
    is_through = spread(job, own);
    take_from_neighbours(job, own);
    int32_t level = own->level;
    while (level > 0 && own->heads[level] == LAST)
      level--;
    int64_t votes[2] = {!is_through, -level};
    flow_take_least(job, votes, 2);
    is_through = !votes[0];
    own->level = is_through ? own->level : (int32_t)-votes[1];
  }
}

isoslab_status flow_find_critical_diameter(flow_job *job, double *diameter) {
  for (int radius = FIRST_RADIUS;; radius *= RADIUS_GROWTH) {
    flood own = {find_widths(job, radius), job->queue.host, NULL, 2 * radius * CLASSES_PER_VOXEL};
    if (!(own.heads = malloc((own.level + 1) * sizeof *own.heads)))
      isoslab_out_of_memory(job->fault, (own.level + 1) * sizeof *own.heads);
    if (flow_agree(job) == ISOSLAB_OK && own.heads)
      flood_pores(job, &own);
    free(own.heads);
    *diameter = (double)own.level / CLASSES_PER_VOXEL;
    if (job->fault->status != ISOSLAB_OK || *diameter < 2 * radius - 1)
      return flow_agree(job);
  }
}
