/* All that depends on the axis: which pores take part, and where they open to the two ends. The
 * others stay in every vector, as zeros. */
#include "flow/flow_job.h"

/* The bits of `faces` that mark end faces. */
#define END_FACES 0xAAA

static void reach_from_voxels(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *voxels = job->levels;
  const int32_t *parents = voxels->parents.host;
  const uint32_t *places = voxels->places.host;
  uint8_t *reach = job->levels[index].reach.host;
  for (int64_t z = 2 * layer; z < 2 * layer + 2; z++)
    FLOW_FOR_NODES(voxel, voxels, z, z + 1) {
      int touched = 0;
      for (int axis = 0; axis < 3; axis++) {
        const int64_t at = flow_coordinate(job, places[voxel], z, axis);
        touched |= ((at == 0) | (at == job->dims[axis] - 1) << 1) << 2 * axis;
      }
      if (touched && parents[voxel])
        reach[parents[voxel]] |= (uint8_t)touched;
    }
}

static void reach_up(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host;
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2)
  if (parents[node])
    ((uint8_t *)level->reach.host)[parents[node]] |= ((const uint8_t *)finer->reach.host)[node];
}

static void reach_down(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host;
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2)
  ((uint8_t *)finer->reach.host)[node] |= ((const uint8_t *)level->reach.host)[parents[node]];
}

void flow_find_reach(flow_job *job) {
  for (int index = 1; index < job->level_count; index++) {
    flow_for_made_layers(job, index, index == 1 ? reach_from_voxels : reach_up, NULL);
    flow_join(job, &job->levels[index], &job->levels[index].reach);
  }
  for (int index = job->level_count - 1; index > 1; index--)
    flow_for_made_layers(job, index, reach_down, NULL);
}

static bool takes_part(const flow_job *job, const flow_level *level, int32_t node) {
  return FLOW_SIDE(((const uint8_t *)level->reach.host)[node], job->axis) == 3;
}

static float *host_potential(const flow_job *job) {
  return job->gpu ? job->staging.host : job->potential.host;
}

static void open_voxels(flow_job *job, int index, int64_t layer, void *voxel_count) {
  const flow_level *voxels = job->levels, *level = &job->levels[index];
  const int axis = job->axis;
  const int64_t length = job->dims[axis];
  const int32_t *parents = voxels->parents.host;
  const int32_t *previous = flow_links(job, 2 * axis);
  const uint32_t *places = voxels->places.host;
  uint16_t *faces = job->faces.host;
  float *potential = host_potential(job), *ground = level->ground.host;
  const float slope = 1 / (float)length;
  int64_t count = 0;
  for (int64_t z = 2 * layer; z < 2 * layer + 2; z++)
    FLOW_FOR_NODES(voxel, voxels, z, z + 1) {
      const int64_t at = flow_coordinate(job, places[voxel], z, axis);
      const bool is_active = takes_part(job, level, parents[voxel]);
      int ends = 0;
      if (is_active && (at == 0 || at == length - 1)) {
        ends = at == 0 ? FLOW_END_FACE : FLOW_END_FACE << 2;
        ground[parents[voxel]] += FLOW_END_FACE * job->constants.weights[axis];
      } else if (at == length && takes_part(job, level, parents[previous[voxel]])) {
        ends = FLOW_END_FACE;
      }
      faces[voxel] = (uint16_t)((faces[voxel] & ~END_FACES) | ends << 4 * axis);
      potential[voxel] = is_active ? ((float)(length - at) - 0.5F) * slope : 0;
      count += is_active;
    }
  isoslab_atomic_add((int64_t *)voxel_count, count);
}

static void ground_up(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host;
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2)
  if (parents[node])
    ((float *)level->ground.host)[parents[node]] += ((const float *)finer->ground.host)[node];
}

static void set_start_factors(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index];
  const uint32_t *rows = level->rows.host;
  const int32_t end = flow_layer_start(level, layer + 1);
  for (int32_t red = flow_layer_start(level, layer); red < end; red++) {
    float diagonal = ((const float *)level->ground.host)[red];
    for (uint32_t edge = rows[red]; edge < rows[red + 1]; edge++)
      diagonal += ((const float *)level->weights.host)[edge];
    ((float *)level->start_factors.host)[red] = flow_divide(1, diagonal);
  }
}

enum { ROWS_AT_A_TIME = 32 };

typedef struct elimination {
  double *matrix;
  int64_t count, pivot;
} elimination;

static void eliminate(void *user, uint64_t begin, uint64_t end) {
  const elimination step = *(const elimination *)user;
  const double *pivots = step.matrix + step.pivot * step.count;
  for (uint64_t i = begin; i < end; i++) {
    double *row = step.matrix + i * step.count;
    const double factor = row[step.pivot];
    if (row == pivots || factor == 0)
      continue;
    row[step.pivot] = 0;
    for (int64_t j = 0; j < step.count; j++)
      row[j] -= factor * pivots[j];
  }
}

/* By Gauss and Jordan. The matrix is positive definite on the nodes that take part. */
static void invert_dense_level(flow_job *job) {
  const flow_level *level = &job->levels[job->dense_level];
  const int64_t count = flow_node_count(level);
  const uint32_t *rows = level->rows.host;
  double *matrix = memset(job->matrix.host, 0, job->matrix.size);
  for (int32_t i = 0; i < count; i++) {
    if (!takes_part(job, level, i))
      continue;
    matrix[i * count + i] = ((const float *)level->ground.host)[i];
    for (uint32_t edge = rows[i]; edge < rows[i + 1]; edge++) {
      const float weight = ((const float *)level->weights.host)[edge];
      matrix[i * count + i] += weight;
      matrix[i * count + ((const int32_t *)level->edges.host)[edge]] -= weight;
    }
  }
  for (int32_t k = 0; k < count; k++) {
    double *pivots = matrix + k * count;
    if (!takes_part(job, level, k))
      continue;
    const double scale = 1 / pivots[k];
    pivots[k] = 1;
    for (int64_t j = 0; j < count; j++)
      pivots[j] *= scale;
    isoslab_parallel_for(job->worker->team, count, ROWS_AT_A_TIME, eliminate,
                         &(elimination){matrix, count, k});
  }
  for (int64_t i = 0; i < count; i++)
    for (int64_t j = 0; j < count; j++)
      ((float *)job->inverse.host)[i * count + j] =
          (float)((matrix[i * count + j] + matrix[j * count + i]) / 2);
}

static void publish_potential(flow_job *job) {
  const flow_step red = flow_step_over(job, job->levels, FLOW_RED);
  for (int64_t first = red.first; job->gpu && first < flow_node_count(job->levels);
       first += red.to_black)
    flow_upload(job, &job->potential, first * sizeof(float), host_potential(job) + first,
                red.count * sizeof(float));
  flow_exchange(job, job->levels, &job->potential, FLOW_BOTH);
}

isoslab_status flow_open_ends(flow_job *job, int64_t *voxel_count) {
  *voxel_count = 0;
  for (int index = 1; index <= job->dense_level; index++) {
    flow_level *level = &job->levels[index];
    flow_zero_on_host(job, &level->ground);
    flow_for_made_layers(job, index, index == 1 ? open_voxels : ground_up, voxel_count);
    flow_join(job, level, &level->ground);
    flow_for_layers(job, index, level->first, level->end, set_start_factors, NULL);
    flow_publish(job, &level->ground);
    flow_publish(job, &level->start_factors);
  }
  flow_exchange_on_host(job, job->levels, &job->faces, sizeof(uint16_t));
  flow_publish(job, &job->faces);
  publish_potential(job);
  invert_dense_level(job);
  flow_publish(job, &job->inverse);
  flow_add_up(job, voxel_count, 1);
  return flow_agree(job);
}
