/* Runs the exact transform. Each rank does x and y within its own slices. For z, the ranks
 * divide the whole columns among themselves, a few at a time. */
#include "distance/exact.h"

#include <inttypes.h>

/* Sets the weights for this scale and returns their worst relative error. That is infinite if
 * sums could overflow. */
static double set_weights(isoslab_distance_job *job, int root_bits) {
  double error = 0, largest_sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    double weight = ldexp(job->steps[axis] * job->steps[axis], 2 * root_bits);
    largest_sum += weight * (double)job->dims[axis] * (double)job->dims[axis];
    error = fmax(error, fabs(round(weight) - weight) / weight);
  }
  if (largest_sum > 0x1p61)
    return INFINITY;
  for (int axis = 0; axis < 3; axis++)
    job->metric.weights[axis] = llround(ldexp(job->steps[axis] * job->steps[axis], 2 * root_bits));
  job->metric.is_narrow = largest_sum < 0x1p30;
  job->metric.root_scale = ldexpf(1, -root_bits);
  return error;
}

isoslab_status isoslab_choose_metric(isoslab_distance_job *job) {
  if (job->slice > ISOSLAB_MAX_EXACT_SLICE)
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_LIMIT,
                        "a slice has %" PRIu64 " nodes; the exact transform takes at most 2^29",
                        job->slice);
  uint32_t inside = !job->options.invert;
  job->metric = (isoslab_metric){.unit = (float)job->unit,
                                 .maximum = (float)job->options.maximum_distance,
                                 .x_bits = isoslab_highest_bit((uint64_t)job->dims[0]) + 1,
                                 .zero_side = job->is_signed ? ISOSLAB_NO_SIDE : inside,
                                 .negative_side = job->is_signed ? inside : ISOSLAB_NO_SIDE};
  /* Small weights divide faster, so this stops at the first scale that is within 2^-40 of the true
   * spacing. */
  double error = INFINITY;
  for (int root_bits = 0; error > 0x1p-40; root_bits++) {
    double next = set_weights(job, root_bits);
    if (isinf(next))
      break;
    error = next;
  }
  if (error > 0x1p-20)
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_LIMIT,
                        "the grid is too long for the exact transform with these spacings");
  return ISOSLAB_OK;
}

static uint64_t columns_at_once(const isoslab_distance_job *job, isoslab_plan plan) {
  return isoslab_min(isoslab_divide_up(plan.chunk_size, (uint64_t)job->dims[2]),
                     isoslab_divide_up(job->slice, (uint64_t)job->ranks.rank_count));
}

void isoslab_state_exact_needs(const isoslab_distance_job *job, isoslab_plan plan,
                               isoslab_needs *needs) {
  if (job->ranks.rank_count > 1) {
    uint64_t row_size = columns_at_once(job, plan) * sizeof(uint32_t);
    needs->blocks[ISOSLAB_DISTANCE_COLUMNS] = row_size * (uint64_t)job->dims[2];
    needs->blocks[ISOSLAB_DISTANCE_PACKED] = row_size * isoslab_max((uint64_t)job->slice_count, 1);
  }
  if (job->worker->gpu)
    isoslab_state_gpu_transform_needs(job, plan, needs);
  else
    isoslab_state_host_transform_needs(job, needs);
}

/* In one round, each rank gets `width` columns, as long as there are any. */
typedef struct column_round {
  isoslab_distance_job *job;
  uint64_t first, width;
} column_round;

static uint64_t columns_of(const column_round *round, int rank) {
  uint64_t first = round->first + (uint64_t)rank * round->width;
  return first < round->job->slice ? isoslab_min(round->width, round->job->slice - first) : 0;
}

/* Copies this rank's part of another rank's columns, between the field and a packed array. */
static void copy_packed(const column_round *round, int rank, uint32_t *packed, bool is_packing) {
  const isoslab_distance_job *job = round->job;
  uint64_t count = columns_of(round, rank), first = round->first + (uint64_t)rank * round->width;
  for (uint64_t z = 0; z < (uint64_t)job->slice_count && count > 0; z++) {
    uint32_t *own = job->field + z * job->slice + first, *slice = packed + z * count;
    memcpy(is_packing ? slice : own, is_packing ? own : slice, count * sizeof *own);
  }
}

/* Gathers this rank's columns, or hands them back. */
static isoslab_status move_columns(const column_round *round, bool is_gathering) {
  isoslab_distance_job *job = round->job;
  uint32_t *columns = isoslab_distance_block(job, ISOSLAB_DISTANCE_COLUMNS);
  uint32_t *packed = isoslab_distance_block(job, ISOSLAB_DISTANCE_PACKED);
  const int own = job->ranks.rank, rank_count = job->ranks.rank_count;
  const uint64_t count = columns_of(round, own);
  ISOSLAB_TRY(isoslab_agree(job, NULL, 0));
  copy_packed(round, own, columns + (uint64_t)job->first_slices[own] * count, is_gathering);
  for (int shift = 1; shift < rank_count; shift++) {
    int taker = (own + shift) % rank_count, giver = (own + rank_count - shift) % rank_count;
    const int64_t *range = job->first_slices + giver;
    uint32_t *part = columns + (uint64_t)range[0] * count;
    uint64_t part_size = (uint64_t)(range[1] - range[0]) * count * sizeof *part;
    uint64_t packed_size = (uint64_t)job->slice_count * columns_of(round, taker) * sizeof *packed;
    if (is_gathering) {
      copy_packed(round, taker, packed, true);
      ISOSLAB_TRY(isoslab_exchange(job, taker, packed, packed_size, giver, part, part_size));
    } else {
      ISOSLAB_TRY(isoslab_exchange(job, giver, part, part_size, taker, packed, packed_size));
      copy_packed(round, taker, packed, false);
    }
  }
  job->report.exchange_count++;
  isoslab_end_distance_stage(job, &job->report.exchange_seconds);
  return ISOSLAB_OK;
}

static isoslab_status transform_columns(isoslab_distance_job *job, uint32_t *codes,
                                        uint64_t count) {
  return job->worker->gpu ? isoslab_transform_columns_on_gpu(job, codes, count)
                          : isoslab_transform_columns_on_host(job, codes, count);
}

static isoslab_status transform_shared_columns(isoslab_distance_job *job) {
  int64_t width = (int64_t)columns_at_once(job, job->provision.plan);
  ISOSLAB_TRY(isoslab_agree(job, &width, 1));
  for (column_round round = {job, 0, (uint64_t)width}; round.first < job->slice;
       round.first += round.width * (uint64_t)job->ranks.rank_count) {
    double done = (double)round.first / (double)job->slice;
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_SLICES_DONE + 0.4 * done));
    ISOSLAB_TRY(move_columns(&round, true));
    ISOSLAB_TRY(transform_columns(job, isoslab_distance_block(job, ISOSLAB_DISTANCE_COLUMNS),
                                  columns_of(&round, job->ranks.rank)));
    ISOSLAB_TRY(move_columns(&round, false));
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_transform_exactly(isoslab_distance_job *job) {
  bool is_alone = job->ranks.rank_count == 1;
  if (job->worker->gpu && is_alone && job->provision.plan.unit_count == (uint64_t)job->dims[2])
    return isoslab_transform_whole_on_gpu(job);
  isoslab_touch_field(job);
  ISOSLAB_TRY(job->worker->gpu ? isoslab_transform_slices_on_gpu(job)
                               : isoslab_transform_slices_on_host(job));
  return is_alone ? transform_columns(job, job->field, job->slice) : transform_shared_columns(job);
}
