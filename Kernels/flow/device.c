/* Runs operations and moves data, on whichever device the job has. */
#include "flow/flow_job.h"

flow_step flow_step_over(const flow_job *job, const flow_level *level, flow_colours colours) {
  flow_step step = job->constants;
  const int32_t first = flow_layer_start(level, level->first);
  step.to_black = level->half;
  step.first = first + (colours == FLOW_BLACK ? level->half : 0);
  step.count = flow_layer_start(level, level->end) - first;
  step.colour_count = colours == FLOW_BOTH ? 2 : 1;
  return step;
}

flow_step flow_voxel_step(const flow_job *job, double a, double b, double c) {
  flow_step step = flow_step_over(job, job->levels, FLOW_BOTH);
  step.a = (float)a;
  step.b = (float)b;
  step.c = (float)c;
  return step;
}

void flow_run(flow_job *job, flow_operation operation, flow_step step, flow_array *const *arrays) {
#define LIST_KERNEL(name, array_count, has_sum) "run_" #name,
  static const char *const kernels[] = {FLOW_OPERATIONS(LIST_KERNEL)};
  if (job->fault->status != ISOSLAB_OK)
    return;
  void *addresses[FLOW_MOST_ARRAYS] = {0};
  size_t count = 0;
  for (; count < FLOW_MOST_ARRAYS && arrays[count]; count++)
    addresses[count] = job->gpu ? arrays[count]->device->handle : arrays[count]->host;
  if (!job->gpu) {
    flow_run_on_host(job, operation, &step, addresses);
    return;
  }
  isoslab_argument arguments[2 + FLOW_MOST_ARRAYS] = {
      ISOSLAB_ARGUMENT(step), ISOSLAB_ARGUMENT(job->group_sums.device->handle)};
  for (size_t i = 0; i < count; i++)
    arguments[2 + i] = (isoslab_argument)ISOSLAB_ARGUMENT(addresses[i]);
  isoslab_gpu_launch(job->gpu, kernels[operation],
                     step.colour_count * isoslab_round_up(step.count, ISOSLAB_GROUP), arguments,
                     2 + count);
}

void flow_zero(flow_job *job, flow_array *vector) {
  const flow_step all = {.count = (int32_t)(vector->size / sizeof(float)), .colour_count = 1};
  FLOW_RUN(job, clear, all, vector);
}

static void sum_slices(flow_job *job, uint64_t slice_count) {
  if (!job->gpu) {
    flow_sum_slices_on_host(job);
    return;
  }
  ISOSLAB_LAUNCH(job->gpu, "sum_slices", slice_count * ISOSLAB_GROUP,
                 ISOSLAB_ARGUMENT(job->slice_starts.device->handle),
                 ISOSLAB_ARGUMENT(job->group_sums.device->handle),
                 ISOSLAB_ARGUMENT(job->slice_sums.device->handle));
  flow_download(job, &job->slice_sums, 0, job->slice_sums.host, slice_count * sizeof(float));
}

/* Each slice's sum travels as its bits, to which the other ranks add zeros. */
isoslab_status flow_total(flow_job *job, double *total) {
  const flow_level *voxels = job->levels;
  if (job->fault->status == ISOSLAB_OK)
    sum_slices(job, voxels->end - voxels->first);
  const float *own = job->slice_sums.host;
  int64_t *words = job->words.host;
  for (int64_t z = 0; z < voxels->layer_count; z++)
    words[z] =
        z >= voxels->first && z < voxels->end ? isoslab_bits_of_float(own[z - voxels->first]) : 0;
  words[voxels->layer_count] = job->fault->status != ISOSLAB_OK;
  flow_add_up(job, words, voxels->layer_count + 1);
  *total = 0;
  for (int64_t z = 0; z < voxels->layer_count; z++)
    *total += isoslab_float_from_bits((uint32_t)words[z]);
  return words[voxels->layer_count] || job->is_over ? flow_agree(job) : ISOSLAB_OK;
}

void flow_upload(flow_job *job, flow_array *array, uint64_t offset, const void *from,
                 uint64_t size) {
  isoslab_gpu_order(job->gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
  isoslab_gpu_upload(job->gpu, array->device->handle, offset, from, size, 1, 1);
  isoslab_gpu_order(job->gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  /* Memory that an earlier call has pinned is read in place, and must not change meanwhile. */
  if (isoslab_pinned_run(from, job->worker->device) > 0)
    isoslab_gpu_finish(job->gpu);
}

void flow_download(flow_job *job, flow_array *array, uint64_t offset, void *to, uint64_t size) {
  isoslab_gpu *gpu = job->gpu;
  if (size > gpu->chunk_size) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, to, array->device->handle, offset, size);
    isoslab_gpu_finish(gpu);
  } else if (size > 0) {
    isoslab_gpu_fetch(gpu, to, array->device->handle, offset, size);
  }
  isoslab_forward_fault(job->fault, &gpu->fault);
}

void flow_publish(flow_job *job, flow_array *array) {
  if (array->device)
    flow_upload(job, array, 0, array->host, array->size);
}

float *flow_view(flow_job *job, flow_array *vector) {
  if (!job->gpu)
    return vector->host;
  flow_download(job, vector, 0, job->staging.host, vector->size);
  return job->staging.host;
}

typedef struct layer_loop {
  flow_job *job;
  int level;
  int64_t first;
  flow_layer_fn body;
  void *user;
} layer_loop;

static void run_layers(void *user, uint64_t begin, uint64_t end) {
  const layer_loop *loop = user;
  for (uint64_t i = begin; i < end; i++)
    loop->body(loop->job, loop->level, loop->first + (int64_t)i, loop->user);
}

void flow_for_layers(flow_job *job, int level, int64_t first, int64_t end, flow_layer_fn body,
                     void *user) {
  if (job->fault->status == ISOSLAB_OK)
    isoslab_parallel_for(job->worker->team, end - first, 1, run_layers,
                         &(layer_loop){job, level, first, body, user});
}

void flow_for_made_layers(flow_job *job, int level, flow_layer_fn body, void *user) {
  const flow_level *finer = &job->levels[level - 1];
  const int64_t first = (finer->first + 1) / 2, end = (finer->end + 1) / 2;
  const int64_t step = flow_adopts_scraps(level) ? 1 : end - first;
  for (int64_t layer = first; layer < end; layer += step)
    flow_for_layers(job, level, layer, layer + step, body, user);
}

void flow_progress(flow_job *job, double fraction) {
  isoslab_progress(job->worker,
                   job->progress_from + fraction * (job->progress_to - job->progress_from));
  isoslab_forward_fault(job->fault, &job->worker->fault);
}
