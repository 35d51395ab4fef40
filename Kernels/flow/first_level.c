/* The rows of level 1, which take most of the time of all levels. Nearly every node has at most one
 * neighbour on each side, so the voxels are taken in their own order and need no search. */
#include "flow/flow_job.h"

void flow_count_further_edges(flow_job *job, int level, int64_t layer, void *first_targets) {
  const flow_level *voxels = job->levels;
  const int32_t *parents = voxels->parents.host;
  const uint32_t *places = voxels->places.host;
  uint32_t *counts = job->levels[level].rows.host, *node_places = job->levels[level].places.host;
  for (int64_t z = 2 * layer; z < 2 * layer + 2; z++)
    FLOW_FOR_NODES(voxel, voxels, z, z + 1) {
      const int32_t node = parents[voxel];
      if (!node)
        continue;
      int32_t *targets = (int32_t *)first_targets + (int64_t)node * FLOW_LEAST_EDGES;
      node_places[node] = places[voxel];
      ISOSLAB_UNROLL
      for (int axis = 0; axis < 3; axis++) {
        const int side = flow_outer_side(job, places[voxel], z & 1, axis);
        const int32_t other = parents[flow_links(job, side)[voxel]];
        const int32_t first = targets[side] ? targets[side] : other;
        targets[side] = first;
        if ((other != first) & (other != 0))
          counts[node]++; /* A neighbour that is met twice leaves an empty place. */
      }
    }
}

void flow_fill_first_rows(flow_job *job, int level, int64_t layer, void *unused) {
  (void)unused;
  const flow_level *voxels = job->levels, *nodes = &job->levels[level];
  const int32_t *parents = voxels->parents.host;
  const uint32_t *places = voxels->places.host, *child_rows = nodes->child_rows.host;
  for (int64_t z = 2 * layer; z < 2 * layer + 2; z++)
    FLOW_FOR_NODES(voxel, voxels, z, z + 1) {
      const int32_t node = parents[voxel];
      if (!node)
        continue;
      const uint32_t place = places[voxel], row = ((const uint32_t *)nodes->rows.host)[node];
      int32_t *targets = (int32_t *)nodes->edges.host + row;
      float *weights = (float *)nodes->weights.host + row;
      /* Each of a block's four rows has one red voxel. */
      if (voxel < voxels->half)
        ((int32_t *)nodes->children
             .host)[child_rows[node] + 2 * (z & 1) + (flow_coordinate(job, place, z, 1) & 1)] =
            voxel;
      ISOSLAB_UNROLL
      for (int axis = 0; axis < 3; axis++) {
        int at = flow_outer_side(job, place, z & 1, axis);
        const int32_t other = parents[flow_links(job, at)[voxel]];
        if ((targets[at] != other) & (targets[at] != 0) & (other != 0))
          for (at = FLOW_LEAST_EDGES; targets[at] && targets[at] != other;)
            at++;
        targets[at] |= other;
        weights[at] += job->constants.weights[axis] * (float)(other != 0);
      }
    }
}
