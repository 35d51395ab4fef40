/* Has the workers cut the crossed cells, in batches that each takes in turn.
 *
 * The host would have to read a cell to send it, so it also selects, and only crossed cells cross
 * the bus. Each takes its corners' positions and samples along, and the device holds nothing else.
 * Polyhedra stay on the host, since making an outline to send takes longer than cutting it. */
#include "cells/device.h"

enum { CUT_GRAIN = 1 << 10 };

/* A batch has room for this many for each cell, if some are not linear. It goes in several turns if
 * it has more. */
enum { USUAL_TRIANGLES = 12 };

typedef struct batches {
  isoslab_cell_job *job;
  atomic_uint_least64_t taken_count;
} batches;

static uint32_t batch_stride(const isoslab_cell_job *job) {
  return job->survey.only_type ? isoslab_type_point_count(job->survey.only_type)
                               : (uint32_t)isoslab_max(job->survey.most_points, 8);
}

static uint64_t triangle_room(const isoslab_cell_job *job, uint64_t cell_count) {
  return isoslab_has_other_cells(job) ? cell_count * USUAL_TRIANGLES + ISOSLAB_MOST_LAYOUT_TRIANGLES
                                      : cell_count * isoslab_most_cell_triangles(job);
}

void isoslab_state_batch_needs(const isoslab_cell_job *job, uint64_t cell_count,
                               isoslab_needs *needs) {
  uint64_t working[ISOSLAB_ARRAY_COUNT], corner_count = cell_count * batch_stride(job);
  isoslab_size_working_arrays(
      job, (isoslab_surface_size){cell_count, triangle_room(job, cell_count)}, working);
  uint64_t *sizes = needs->buffers;
  size_t last = job->survey.most_points > 0 ? ISOSLAB_ARRAY_sorted_uses : ISOSLAB_ARRAY_edges;
  for (size_t i = ISOSLAB_ARRAY_crossed; i <= last; i++)
    sizes[i] = working[i];
  sizes[ISOSLAB_ARRAY_shapes] = ISOSLAB_SHAPES_SIZE;
  sizes[ISOSLAB_ARRAY_positions] = corner_count * job->position_size;
  sizes[ISOSLAB_ARRAY_connectivity] = corner_count * sizeof(uint32_t);
  sizes[ISOSLAB_ARRAY_global_ids] = job->arrays.global_ids ? corner_count * sizeof(int64_t) : 0;
  sizes[ISOSLAB_ARRAY_samples] = corner_count * isoslab_type_size(job->grid.type);
}

/* A value for each corner: the element of `host` for its point or, without that, the point's id. */
typedef struct gathering {
  const isoslab_cell_job *job;
  void *buffer; /* NULL if the job does without it */
  const char *host;
  size_t size, stride; /* bytes */
} gathering;

ISOSLAB_INLINE void gather_sized(gathering task, char *next, uint64_t begin, uint64_t end,
                                 size_t size) {
  const isoslab_cell_pass pass = task.job->pass;
  const isoslab_cell_arrays arrays = task.job->arrays;
  uint32_t stride = batch_stride(task.job);
  for (uint64_t number = begin; number < end; number++) {
    isoslab_cell cell = isoslab_crossed_cell(&pass, &arrays, (uint32_t)number);
    uint32_t count =
        isoslab_point_count(&pass, &arrays, cell, isoslab_entry_index(arrays.crossed[number]));
    for (uint32_t corner = 0; corner < stride; corner++, next += size) {
      uint32_t id = isoslab_corner_id(&pass, &arrays, cell, corner < count ? corner : 0);
      if (task.host)
        memcpy(next, task.host + id * task.stride, size);
      else
        memcpy(next, &id, sizeof id);
    }
  }
}

static void gather_corners(void *user, void *elements, uint64_t begin, uint64_t end) {
  const gathering *task = user;
  switch (task->size) { /* a constant size turns memcpy into moves */
  case 4: gather_sized(*task, elements, begin, end, 4); break;
  case 12: gather_sized(*task, elements, begin, end, 12); break;
  default: gather_sized(*task, elements, begin, end, task->size);
  }
}

static void send_batch(const isoslab_cell_device *device, uint64_t first, uint64_t count) {
  const isoslab_cell_job *job = device->job;
  const isoslab_cell_arrays *arrays = &job->arrays;
  isoslab_gpu *gpu = device->worker->gpu;
  gathering tasks[] = {{job, ISOSLAB_BUFFER(device, connectivity), NULL, sizeof(uint32_t), 0},
                       {job, ISOSLAB_BUFFER(device, positions), arrays->positions,
                        job->position_size, job->position_size},
                       {job, ISOSLAB_BUFFER(device, samples), arrays->samples,
                        isoslab_type_size(job->grid.type), job->tuple_size},
                       {job, ISOSLAB_BUFFER(device, global_ids), (const char *)arrays->global_ids,
                        sizeof(int64_t), sizeof(int64_t)}};
  for (gathering *task = tasks; task < tasks + sizeof tasks / sizeof *tasks; task++)
    if (task->buffer)
      isoslab_gpu_pack(
          gpu, task->buffer, 0, first,
          (isoslab_packing){gather_corners, count, batch_stride(job) * task->size, task});
  isoslab_gpu_upload(gpu, ISOSLAB_BUFFER(device, crossed), 0, arrays->crossed + first, count,
                     sizeof *arrays->crossed, 1);
  isoslab_gpu_upload(gpu, ISOSLAB_BUFFER(device, first_triangles), 0,
                     arrays->first_triangles + first, count + 1, sizeof *arrays->first_triangles,
                     1);
}

static void fetch_batch(const isoslab_cell_device *device, uint64_t first, uint64_t count) {
  const isoslab_cell_arrays *arrays = &device->job->arrays;
  isoslab_gpu *gpu = device->worker->gpu;
  isoslab_gpu_download(gpu, arrays->edges + 3 * first, ISOSLAB_BUFFER(device, edges), 0,
                       3 * count * sizeof *arrays->edges);
  if (arrays->normals)
    isoslab_gpu_download(gpu, arrays->normals + first, ISOSLAB_BUFFER(device, normals), 0,
                         count * sizeof *arrays->normals);
  if (arrays->gradients)
    isoslab_gpu_download(gpu, arrays->gradients + first, ISOSLAB_BUFFER(device, gradients), 0,
                         count * sizeof *arrays->gradients);
}

static void cut_on_gpu(isoslab_cell_device *device, uint64_t first, uint64_t count) {
  isoslab_gpu *gpu = device->worker->gpu;
  const uint32_t *first_triangles = device->job->arrays.first_triangles + first;
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS); /* the batch before has the buffers */
  isoslab_gpu_order(gpu, ISOSLAB_DOWNLOADS, ISOSLAB_KERNELS);
  send_batch(device, first, count);
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_UPLOAD);
  device->pass.crossed_count = (uint32_t)count;
  device->pass.triangle_base = first_triangles[0];
  isoslab_launch_cut(device);
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_CUT);
  fetch_batch(device, first_triangles[0], first_triangles[count] - first_triangles[0]);
  isoslab_end_stage(device->worker, ISOSLAB_STAGE_DOWNLOAD);
}

/* There is always room for one cell that is not a polyhedron. */
static void cut_in_turns(isoslab_cell_device *device, uint64_t first, uint64_t end) {
  const isoslab_cell_job *job = device->job;
  const uint32_t *first_triangles = job->arrays.first_triangles;
  uint64_t room = triangle_room(job, job->provision.plan.unit_count);
  while (first < end) {
    if (isoslab_entry_type(job->arrays.crossed[first]) == ISOSLAB_POLYHEDRON) {
      first++;
      continue;
    }
    uint64_t count = end - first;
    while (first_triangles[first + count] - first_triangles[first] > room)
      count /= 2;
    cut_on_gpu(device, first, count);
    first += count;
  }
}

static isoslab_cell_device prepare_gpu(isoslab_cell_job *job, isoslab_worker *worker) {
  isoslab_needs needs = {0};
  isoslab_state_batch_needs(job, job->provision.plan.unit_count, &needs);
  isoslab_cell_device device = isoslab_open_cell_device(job, worker, needs.buffers);
  device.pass.is_batch = true;
  device.pass.cell_stride = batch_stride(job);
  isoslab_upload_shapes(&device);
  return device;
}

static isoslab_status cut_batches(isoslab_worker *worker, void *user) {
  batches *shared = user;
  isoslab_cell_job *job = shared->job;
  isoslab_cell_device device = worker->gpu ? prepare_gpu(job, worker) : (isoslab_cell_device){0};
  uint64_t length = job->provision.plan.unit_count, total = job->size.crossed_count;
  for (uint64_t first; (first = length * shared->taken_count++) < total;) {
    uint64_t count = isoslab_min(length, total - first);
    isoslab_share whole = ISOSLAB_CUT_SHARE;
    double each = (whole.to - whole.from) / (double)total;
    isoslab_share share = {whole.from + each * (double)first,
                           whole.from + each * (double)(first + count)};
    if (device.worker) {
      ISOSLAB_TRY(isoslab_progress(worker, isoslab_job_share(job, share, 0)));
      cut_in_turns(&device, first, first + count);
    } else {
      ISOSLAB_TRY(isoslab_run_loop(
          job, worker, (isoslab_cell_loop){isoslab_cut_on_cpu, first, count, CUT_GRAIN, share}));
      isoslab_end_stage(worker, ISOSLAB_STAGE_CUT);
    }
  }
  return ISOSLAB_OK;
}

/* After the batches, whose downloads cover the polyhedra's triangles too. */
static isoslab_status cut_polyhedra(isoslab_worker *worker, void *user) {
  isoslab_cell_job *job = user;
  if (worker->index > 0)
    return ISOSLAB_OK;
  isoslab_share share = {ISOSLAB_CUT_SHARE.to, ISOSLAB_CUT_SHARE.to};
  ISOSLAB_TRY(isoslab_run_loop(job, worker,
                               (isoslab_cell_loop){isoslab_cut_polyhedra_on_cpu, 0,
                                                   job->size.crossed_count, CUT_GRAIN / 2, share}));
  isoslab_end_stage(worker, ISOSLAB_STAGE_CUT);
  return ISOSLAB_OK;
}

isoslab_status isoslab_cut_in_batches(isoslab_cell_job *job) {
  job->context->report.slab_count +=
      isoslab_divide_up(job->size.crossed_count, job->provision.plan.unit_count);
  ISOSLAB_TRY(isoslab_run_workers(job->context, cut_batches, NULL, &(batches){.job = job}));
  return job->survey.has_polyhedra ? isoslab_run_workers(job->context, cut_polyhedra, NULL, job)
                                   : ISOSLAB_OK;
}
