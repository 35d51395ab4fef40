/* Copies the outlines of a grid's polyhedra to a GPU.
 *
 * Host threads make them straight into pinned memory. So that any thread can start anywhere, a
 * first pass notes where each of a fixed number of groups of cells starts. */
#include "cells/device.h"
#include "runtime/counts.h"

enum { GROUP_COUNT = 4096 };

/* Elements between two looks at cancellation. */
#define UPLOAD_ROUND (UINT64_C(1) << 25)

typedef struct packer {
  const isoslab_cell_job *job;
  uint64_t group_size;
  uint32_t firsts[GROUP_COUNT + 1];
  atomic_bool has_changed;
} packer;

typedef struct workspace {
  isoslab_face_list list;
  isoslab_fault fault;
} workspace;

static uint32_t half_edge_count(const isoslab_cell_job *job, uint64_t index, workspace *space) {
  if (index >= job->grid.cell_count || !isoslab_is_polyhedron(job, index))
    return 0;
  if (!job->survey.has_mended_faces)
    return isoslab_count_face_points(job, index, &space->fault);
  isoslab_read_polyhedron(job, index, &space->list, &space->fault);
  return space->list.count;
}

static void count_groups(void *user, uint64_t begin, uint64_t end) {
  packer *task = user;
  workspace space;
  space.fault = (isoslab_fault){0};
  for (uint64_t group = begin; group < end; group++) {
    uint32_t count = 0;
    for (uint64_t i = 0; i < task->group_size; i++)
      count += half_edge_count(task->job, group * task->group_size + i, &space);
    task->firsts[group] = count;
  }
}

static void pack_firsts(void *user, void *elements, uint64_t begin, uint64_t end) {
  const packer *task = user;
  workspace space;
  space.fault = (isoslab_fault){0};
  uint64_t group = begin / task->group_size;
  uint32_t first = task->firsts[group];
  for (uint64_t index = group * task->group_size; index < end; index++) {
    if (index >= begin)
      ((uint32_t *)elements)[index - begin] = first;
    first += half_edge_count(task->job, index, &space);
  }
}

static void pack_half_edges(void *user, void *elements, uint64_t begin, uint64_t end) {
  packer *task = user;
  workspace space;
  space.fault = (isoslab_fault){0};
  uint64_t group = 0;
  for (uint64_t step = GROUP_COUNT / 2; step > 0; step /= 2)
    group += task->firsts[group + step] <= begin ? step : 0;
  uint64_t first = task->firsts[group], count = 0;
  for (uint64_t index = group * task->group_size; first < end && index < task->job->grid.cell_count;
       index++, first += count) {
    count = half_edge_count(task->job, index, &space);
    if (count == 0 || first + count <= begin)
      continue;
    if (!task->job->survey.has_mended_faces)
      isoslab_read_polyhedron(task->job, index, &space.list, &space.fault);
    if (space.list.count != count) {
      task->has_changed = true;
      return;
    }
    uint64_t from = isoslab_max(first, begin), to = isoslab_min(first + count, end);
    memcpy((uint32_t *)elements + (from - begin), space.list.half_edges + (from - first),
           (to - from) * sizeof(uint32_t));
  }
}

static isoslab_status send(const isoslab_cell_device *device, void *buffer,
                           isoslab_packing packing) {
  for (uint64_t done = 0, count = packing.count; done < count; done += packing.count) {
    ISOSLAB_TRY(
        isoslab_progress(device->worker, isoslab_job_share(device->job, ISOSLAB_SELECT_SHARE, 0)));
    packing.count = isoslab_min(count - done, UPLOAD_ROUND);
    isoslab_gpu_pack(device->worker->gpu, buffer, done * packing.element_size, done, packing);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_upload_polyhedra(const isoslab_cell_device *device) {
  const isoslab_cell_job *job = device->job;
  const isoslab_buffer *buffers = device->worker->gpu->buffers;
  bool lacks_firsts = !buffers[ISOSLAB_ARRAY_first_half_edges].is_filled;
  bool lacks_half_edges = !buffers[ISOSLAB_ARRAY_half_edges].is_filled;
  if (job->survey.half_edge_count == 0 || !(lacks_firsts || lacks_half_edges))
    return ISOSLAB_OK;
  packer task = {.job = job, .group_size = isoslab_divide_up(job->grid.cell_count, GROUP_COUNT)};
  isoslab_parallel_for(device->worker->team, GROUP_COUNT, 1 + GROUP_COUNT / task.group_size,
                       count_groups, &task);
  uint64_t count = isoslab_scan_counts(device->worker->team, task.firsts, GROUP_COUNT);
  task.has_changed = count != job->survey.half_edge_count;
  if (lacks_firsts)
    ISOSLAB_TRY(
        send(device, ISOSLAB_BUFFER(device, first_half_edges),
             (isoslab_packing){pack_firsts, job->grid.cell_count + 1, sizeof(uint32_t), &task}));
  if (lacks_half_edges && !task.has_changed)
    ISOSLAB_TRY(send(device, ISOSLAB_BUFFER(device, half_edges),
                     (isoslab_packing){pack_half_edges, count, sizeof(uint32_t), &task}));
  return task.has_changed ? isoslab_refuse_changed_faces(job, &device->worker->fault) : ISOSLAB_OK;
}
