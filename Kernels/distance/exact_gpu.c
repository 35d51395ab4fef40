/* The exact transform's passes on a GPU. Only one bit for each node is uploaded. If the grid is
 * too large for the device, slabs of slices are downloaded and then uploaded again as slabs of
 * columns. */
#include "distance/exact.h"

enum { CODES = ISOSLAB_FIELD_BUFFER, SIDES = ISOSLAB_SIDES_BUFFER, SITES = ISOSLAB_WORK_BUFFER };
/* So many lines keep a large GPU busy. */
#define BUSY_LINES (UINT64_C(1) << 18)

static uint64_t node_capacity(const isoslab_distance_job *job, isoslab_plan plan) {
  return isoslab_max(plan.unit_count * job->slice, (uint64_t)job->dims[2]);
}

/* The sites decide how many lines run at once. They get a fifth of the memory, and more if the grid
 * is small or the budget has much to spare. */
static uint64_t site_capacity(const isoslab_distance_job *job, isoslab_plan plan) {
  const uint64_t nodes = node_capacity(job, plan);
  const uint64_t longest = isoslab_max((uint64_t)job->dims[1], (uint64_t)job->dims[2]);
  const uint64_t ample = isoslab_min(nodes, BUSY_LINES * longest);
  const uint64_t ample_size = ample * ISOSLAB_SITE_SIZE(job->metric);
  const bool has_room = 4 * (nodes * sizeof(uint32_t) + ample_size) <= job->worker->device_budget &&
                        ample_size <= job->worker->device->largest_buffer;
  const bool is_whole = plan.unit_count == (uint64_t)job->slice_count;
  return isoslab_max(isoslab_max(nodes / 12, longest),
                     has_room && is_whole ? ample : isoslab_min(nodes, plan.chunk_size / 2));
}

void isoslab_state_gpu_transform_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                       isoslab_needs *needs) {
  needs->buffers[CODES] = node_capacity(job, plan) * sizeof(uint32_t);
  needs->buffers[SIDES] =
      plan.unit_count * (uint64_t)job->dims[1] * job->row_words * sizeof(uint32_t);
  needs->buffers[SITES] = site_capacity(job, plan) * ISOSLAB_SITE_SIZE(job->metric);
}

static void launch_lines(isoslab_distance_job *job, uint32_t axis, uint64_t stride,
                         uint64_t line_count) {
  isoslab_gpu *gpu = job->worker->gpu;
  void *codes = isoslab_device_field(job), *sites = gpu->buffers[SITES].handle;
  int32_t length = (int32_t)job->dims[axis];
  uint64_t most = site_capacity(job, job->provision.plan) / (uint64_t)length;
  if (most > ISOSLAB_GROUP)
    most -= most % 32; /* keeps the loads aligned */
  for (uint64_t first = 0; first < line_count; first += most) {
    uint64_t count = isoslab_min(most, line_count - first);
    ISOSLAB_LAUNCH(gpu, job->metric.is_narrow ? "transform_narrow_lines" : "transform_lines", count,
                   ISOSLAB_ARGUMENT(job->metric), ISOSLAB_ARGUMENT(axis), ISOSLAB_ARGUMENT(codes),
                   ISOSLAB_ARGUMENT(stride), ISOSLAB_ARGUMENT(length), ISOSLAB_ARGUMENT(first),
                   ISOSLAB_ARGUMENT(count), ISOSLAB_ARGUMENT(sites));
  }
}

static void end_upload(isoslab_distance_job *job) {
  isoslab_gpu_order(job->worker->gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  isoslab_end_distance_stage(job, &job->report.upload_seconds);
}

static void end_kernels(isoslab_distance_job *job) {
  isoslab_gpu_order(job->worker->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_end_distance_stage(job, &job->report.solve_seconds);
}

static isoslab_status end_download(isoslab_distance_job *job) {
  ISOSLAB_TRY(isoslab_drain(job->worker));
  isoslab_end_distance_stage(job, &job->report.download_seconds);
  return ISOSLAB_OK;
}

static void launch_slices(isoslab_distance_job *job, uint64_t first, uint64_t count) {
  isoslab_gpu *gpu = job->worker->gpu;
  void *codes = isoslab_device_field(job), *sides = gpu->buffers[SIDES].handle;
  uint64_t row_count = count * (uint64_t)job->dims[1];
  int32_t length = (int32_t)job->dims[0];
  if (!job->options.keep_on_device)
    isoslab_gpu_upload(gpu, sides, 0, isoslab_row_sides(job, (int64_t)first * job->dims[1]),
                       row_count * job->row_words, sizeof(uint32_t), 1);
  end_upload(job);
  ISOSLAB_LAUNCH(gpu, "transform_rows", 32 * row_count, ISOSLAB_ARGUMENT(job->metric),
                 ISOSLAB_ARGUMENT(sides), ISOSLAB_ARGUMENT(row_count), ISOSLAB_ARGUMENT(length),
                 ISOSLAB_ARGUMENT(codes));
  launch_lines(job, 1, (uint64_t)length, count * (uint64_t)length);
}

static isoslab_status download_slices(isoslab_distance_job *job, uint64_t first, uint64_t count) {
  isoslab_gpu *gpu = job->worker->gpu;
  isoslab_gpu_download(gpu, job->field + first * job->slice, gpu->buffers[CODES].handle, 0,
                       count * job->slice * sizeof(uint32_t));
  return end_download(job);
}

isoslab_status isoslab_transform_whole_on_gpu(isoslab_distance_job *job) {
  launch_slices(job, 0, (uint64_t)job->dims[2]);
  launch_lines(job, 2, job->slice, job->slice);
  end_kernels(job);
  if (job->options.keep_on_device)
    return ISOSLAB_OK;
  isoslab_touch_field(job); /* while the kernels run */
  ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_SLICES_DONE));
  return download_slices(job, 0, (uint64_t)job->dims[2]);
}

isoslab_status isoslab_transform_slices_on_gpu(isoslab_distance_job *job) {
  uint64_t total = (uint64_t)job->slice_count, most = job->provision.plan.unit_count;
  job->context->report.slab_count = isoslab_divide_up(total, most);
  for (uint64_t first = 0; first < total; first += most) {
    uint64_t count = isoslab_min(most, total - first);
    double done = (ISOSLAB_SLICES_DONE - ISOSLAB_SEEDED) * (double)first / (double)total;
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_SEEDED + done));
    launch_slices(job, first, count);
    end_kernels(job);
    ISOSLAB_TRY(download_slices(job, first, count));
  }
  return ISOSLAB_OK;
}

/* A strip is `width` columns of the host's field, which the device holds packed. */
typedef struct strip {
  uint32_t *codes;
  uint64_t stride, width;
} strip;

static void copy_strip(const strip *own, uint32_t *to_packed, const uint32_t *from_packed,
                       uint64_t begin, uint64_t end) {
  for (uint64_t at = begin, run; at < end; at += run) {
    uint32_t *codes = own->codes + at / own->width * own->stride + at % own->width;
    run = isoslab_min(own->width - at % own->width, end - at);
    if (to_packed)
      memcpy(to_packed + (at - begin), codes, run * sizeof *codes);
    else
      memcpy(codes, from_packed + (at - begin), run * sizeof *codes);
  }
}

static void pack_strip(void *user, void *elements, uint64_t begin, uint64_t end) {
  copy_strip(user, elements, elements, begin, end);
}

static void unpack_strip(const isoslab_unpacking *self, const void *elements, uint64_t begin,
                         uint64_t end) {
  copy_strip(self->user, NULL, (const uint32_t *)elements + begin, self->destination + begin,
             self->destination + end);
}

isoslab_status isoslab_transform_columns_on_gpu(isoslab_distance_job *job, uint32_t *codes,
                                                uint64_t count) {
  isoslab_gpu *gpu = job->worker->gpu;
  void *buffer = gpu->buffers[CODES].handle;
  const uint64_t length = (uint64_t)job->dims[2], step = gpu->chunk_size / sizeof *codes;
  const uint64_t most = node_capacity(job, job->provision.plan) / length;
  for (uint64_t first = 0; first < count; first += most) {
    strip own = {codes + first, count, isoslab_min(most, count - first)};
    uint64_t node_count = own.width * length;
    double done = ISOSLAB_SLICES_DONE + 0.4 * (double)first / (double)count;
    ISOSLAB_TRY(isoslab_progress(job->worker, job->ranks.rank_count == 1 ? done : ISOSLAB_POLL));
    isoslab_gpu_pack(gpu, buffer, 0, 0,
                     (isoslab_packing){pack_strip, node_count, sizeof *codes, &own});
    end_upload(job);
    launch_lines(job, 2, own.width, own.width);
    end_kernels(job);
    for (uint64_t node = 0; node < node_count; node += step)
      isoslab_gpu_unpack(gpu, buffer, node * sizeof *codes,
                         (isoslab_unpacking){.unpack = unpack_strip,
                                             .count = isoslab_min(step, node_count - node),
                                             .element_size = sizeof *codes,
                                             .user = &own,
                                             .destination = node});
    ISOSLAB_TRY(end_download(job));
  }
  return ISOSLAB_OK;
}
