/* The job's arrays, within the budgets of the host and of the GPU. */
#include "flow/flow_job.h"

#include <inttypes.h>

#define SMALLEST_CHUNK (64 * ISOSLAB_KIB)
#define LARGEST_CHUNK (4 * ISOSLAB_MIB)
#define ZEROING_GRAIN (2 * ISOSLAB_MIB)

/* Whole words, so that the ranks can add arrays up, and never nothing. */
static uint64_t padded(uint64_t size) {
  return isoslab_round_up(isoslab_max(size, 1), sizeof(int64_t));
}

static void zero_bytes(void *bytes, uint64_t begin, uint64_t end) {
  memset((char *)bytes + begin, 0, end - begin);
}

void flow_zero_on_host(flow_job *job, flow_array *array) {
  isoslab_parallel_for(job->worker->team, array->size, ZEROING_GRAIN, zero_bytes, array->host);
}

/* What the pores take shows only as their levels are built, so `bytes` errs on the safe side. */
void flow_refuse_host_budget(flow_job *job, uint64_t bytes, uint64_t *needed_bytes) {
  *needed_bytes = bytes;
  isoslab_record_fault(job->fault, ISOSLAB_ERROR_BUDGET,
                       "the host memory budget is too small: the pores need about %" PRIu64 " MiB",
                       isoslab_divide_up(bytes, ISOSLAB_MIB));
}

void flow_take(flow_job *job, flow_array *array, uint64_t size, bool is_zeroed) {
  isoslab_context *context = job->context;
  if (job->fault->status != ISOSLAB_OK)
    return;
  array->size = padded(size);
  const uint64_t bytes = job->host_bytes + isoslab_working_cost(array->size);
  if (bytes > context->host_allowance) {
    flow_refuse_host_budget(job, isoslab_max(bytes + bytes / 4, job->foreseen_bytes),
                            &context->report.needed_host_bytes);
  } else if (isoslab_working_block(context->pool, array->size, &array->block, job->fault) ==
             ISOSLAB_OK) {
    job->host_bytes = bytes;
    array->host = array->block->data;
    if (is_zeroed)
      flow_zero_on_host(job, array);
    else
      isoslab_block_touch(array->block, job->worker->team);
  }
}

void flow_drop(flow_job *job, flow_array *array) {
  job->host_bytes -= array->block ? isoslab_working_cost(array->size) : 0;
  isoslab_block_release(array->block);
  array->host = array->block = NULL;
}

/* Lists the arrays that have four bytes for each voxel, and gives their number. */
enum { MOST_VECTORS = 24 };
static int list_vectors(flow_job *job, flow_array *vectors[MOST_VECTORS]) {
  bool has_fields = false;
  int count = 0;
  vectors[count++] = &job->potential;
  for (int axis = 0; axis < 3; axis++) {
    has_fields |= job->axes >> axis & 1 && flow_wants_stokes_fields(job, axis);
    vectors[count++] = &job->scalars[axis];
  }
  if (!flow_has_stokes(job))
    return count;
  vectors[count++] = &job->walls;
  for (int i = 0; i < 6; i++)
    vectors[count++] = &job->velocities[i / 3][i % 3];
  for (int i = 0; i < 11 && has_fields; i++)
    vectors[count++] = i < 3 ? &job->solution[i] : &job->directions[(i - 3) / 4][(i - 3) % 4];
  return count;
}

uint64_t flow_foresee_bytes(flow_job *job, uint64_t voxel_count) {
  /* Links, places, parents and faces; the residual and the sets; the coarse levels of rock
   * take 25.
   */
  enum { TABLE_BYTES = 34, WORK_BYTES = 6, COARSE_BYTES = 40 };
  flow_array *vectors[MOST_VECTORS];
  const uint64_t vector_count = job->gpu ? 1 : list_vectors(job, vectors);
  return job->host_bytes + ISOSLAB_MIB + flow_throat_bytes(job) +
         voxel_count * (TABLE_BYTES + WORK_BYTES + COARSE_BYTES + vector_count * sizeof(float));
}

/* Tables are made on the host. The others are work space, which starts as zeros. */
typedef struct array_list {
  size_t count;
  struct listed {
    flow_array *array;
    bool is_table;
  } entries[16 * FLOW_MOST_LEVELS];
} array_list;

static void add_table(array_list *list, flow_array *array) {
  list->entries[list->count++] = (struct listed){array, true};
}

static void add_vector(array_list *list, flow_array *array, uint64_t count) {
  array->size = padded(count * sizeof(float));
  list->entries[list->count++] = (struct listed){array, false};
}

/* All that the operations use. */
static void list_arrays(flow_job *job, array_list *list) {
  const uint64_t voxel_count = flow_node_count(job->levels);
  flow_array *vectors[MOST_VECTORS];
  list->count = 0;
  for (int i = list_vectors(job, vectors); i-- > 0;)
    add_vector(list, vectors[i], voxel_count);
  add_vector(list, &job->group_sums, voxel_count / ISOSLAB_GROUP);
  flow_array *const tables[] = {&job->links, &job->faces, &job->inverse, &job->slice_starts,
                                &job->slice_sums};
  for (size_t i = 0; i < sizeof tables / sizeof(void *); i++)
    add_table(list, tables[i]);
  uint64_t most_red = 0;
  for (flow_level *level = job->levels + 1; level <= job->levels + job->dense_level; level++) {
    flow_array *const own[] = {&level[-1].parents, &level->rows,          &level->edges,
                               &level->weights,    &level->child_rows,    &level->children,
                               &level->ground,     &level->start_factors, &level->rhs};
    for (size_t i = 0; i < sizeof own / sizeof(void *); i++)
      add_table(list, own[i]);
    add_vector(list, &level->x, flow_node_count(level));
    most_red = isoslab_max(most_red, level[-1].half);
  }
  add_vector(list, &job->residual, most_red);
}

/* The arrays that only the host uses while solving, and their sizes. */
enum { SCRATCH_COUNT = 3 };
static void list_scratch(flow_job *job, flow_array *arrays[SCRATCH_COUNT],
                         uint64_t sizes[SCRATCH_COUNT]) {
  uint64_t widest = 0;
  for (const flow_level *level = job->levels; !level->is_whole; level++)
    for (int64_t z = 0; z < level->layer_count; z++)
      widest = isoslab_max(widest, flow_layer_start(level, z + 1) - flow_layer_start(level, z));
  const uint64_t vector_size = flow_node_count(job->levels) * sizeof(float);
  arrays[0] = &job->sets;
  sizes[0] = flow_has_stokes(job) ? vector_size : 0;
  arrays[1] = &job->staging;
  sizes[1] = job->gpu ? vector_size : 0;
  arrays[2] = &job->messages;
  sizes[2] = job->gpu ? 2 * widest * sizeof(float) : 0;
}

static void state_no_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                           isoslab_needs *needs) {
  (void)user, (void)worker, (void)plan, (void)needs;
}

/* The planner provides the staging ring, from what the arrays leave of both budgets. */
static isoslab_status provide_ring(flow_job *job, uint64_t host_bytes, uint64_t device_bytes,
                                   isoslab_provision *provision) {
  const isoslab_workload ring = {.unit_count = 1,
                                 .unit_limit = 1,
                                 .smallest_chunk = SMALLEST_CHUNK,
                                 .largest_chunk = LARGEST_CHUNK,
                                 .state_needs = state_no_needs,
                                 .held_host_bytes = host_bytes};
  job->worker->device_budget -= device_bytes;
  const isoslab_status status = isoslab_provide(job->context, &ring, provision);
  job->worker->device_budget += device_bytes;
  return status;
}

static isoslab_status check_budgets(flow_job *job, const array_list *list, uint64_t scratch_bytes,
                                    isoslab_provision *provision) {
  isoslab_context *context = job->context;
  uint64_t host_bytes = job->host_bytes + scratch_bytes, device_bytes = 0;
  for (const struct listed *entry = list->entries; entry < list->entries + list->count; entry++) {
    if (job->gpu && entry->array->size > job->worker->device->largest_buffer)
      return ISOSLAB_FAIL(job->fault, ISOSLAB_ERROR_DEVICE,
                          "device %s cannot hold the pores' %" PRIu64 " MiB in one buffer",
                          job->worker->device->name, entry->array->size / ISOSLAB_MIB);
    device_bytes += job->gpu ? entry->array->size : 0;
    host_bytes += job->gpu || entry->is_table ? 0 : isoslab_working_cost(entry->array->size);
  }
  const uint64_t ring_size = job->gpu ? ISOSLAB_RING_LENGTH * SMALLEST_CHUNK : 0;
  const bool lacks_host = host_bytes + ring_size > context->host_allowance;
  const bool lacks_device = job->gpu && device_bytes + ring_size > job->worker->device_budget;
  if (lacks_host || lacks_device)
    return isoslab_refuse_budgets(context, lacks_host ? host_bytes + ring_size : 0,
                                  lacks_device ? device_bytes + ring_size : 0);
  if (!job->gpu)
    return ISOSLAB_OK;
  ISOSLAB_TRY(provide_ring(job, host_bytes, device_bytes, provision));
  context->report.peak_device_bytes = device_bytes + isoslab_gpu_held(job->gpu);
  return ISOSLAB_OK;
}

isoslab_status flow_place(flow_job *job, isoslab_provision *provision) {
  array_list list;
  flow_array *scratch[SCRATCH_COUNT];
  uint64_t sizes[SCRATCH_COUNT], scratch_bytes = flow_has_stokes(job) ? flow_throat_bytes(job) : 0;
  list_arrays(job, &list);
  list_scratch(job, scratch, sizes);
  for (int i = 0; i < SCRATCH_COUNT; i++)
    scratch_bytes += isoslab_working_cost(padded(sizes[i]));
  ISOSLAB_TRY(check_budgets(job, &list, scratch_bytes, provision));
  for (int i = 0; i < SCRATCH_COUNT; i++)
    flow_take(job, scratch[i], sizes[i], false);
  for (size_t i = 0; i < list.count && job->fault->status == ISOSLAB_OK; i++) {
    flow_array *array = list.entries[i].array;
    if (job->gpu && !(array->device = isoslab_new_device_array(job->gpu->link, array->size)))
      isoslab_forward_fault(job->fault, &job->gpu->fault);
    else if (!job->gpu && !list.entries[i].is_table)
      flow_take(job, array, array->size, true);
  }
  for (size_t i = 0; i < list.count && job->gpu && job->fault->status == ISOSLAB_OK; i++)
    (list.entries[i].is_table ? flow_publish : flow_zero)(job, list.entries[i].array);
  if (job->gpu)
    isoslab_forward_fault(job->fault, &job->gpu->fault);
  return job->fault->status;
}

void flow_unplace(flow_job *job) {
  array_list list;
  list_arrays(job, &list);
  for (const struct listed *entry = list.entries; entry < list.entries + list.count; entry++) {
    isoslab_release_device_array(entry->array->device);
    entry->array->device = NULL;
    if (!entry->is_table)
      flow_drop(job, entry->array);
  }
  flow_drop(job, &job->sets);
  flow_drop(job, &job->staging);
  flow_drop(job, &job->messages);
}

void flow_drop_tables(flow_job *job) {
  for (flow_level *level = job->levels; level < job->levels + FLOW_MOST_LEVELS; level++) {
    flow_array *const own[] = {&level->starts,  &level->places,        &level->parents,
                               &level->reach,   &level->rows,          &level->edges,
                               &level->weights, &level->child_rows,    &level->children,
                               &level->ground,  &level->start_factors, &level->rhs};
    for (size_t i = 0; i < sizeof own / sizeof(void *); i++)
      flow_drop(job, own[i]);
  }
  flow_array *const tables[] = {&job->links,  &job->faces,        &job->inverse,
                                &job->matrix, &job->slice_starts, &job->slice_sums,
                                &job->words,  &job->mask.bits};
  for (size_t i = 0; i < sizeof tables / sizeof(void *); i++)
    flow_drop(job, tables[i]);
}
