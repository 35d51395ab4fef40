/* Numbers what is left of a finished mesh, and hands it out with its arrays. */
#include "pipeline/finish_job.h"

#include "mesh/builder.h"
#include "mesh/tuples.h"
#include "runtime/counts.h"
#include "runtime/system.h"

enum { GRAIN = 1 << 15, MOST_RUNS = 1024 };

/* The scratch holds each point's new id, and then the old ids of what is left, by kind. */
typedef struct listing {
  const isoslab_finish_job *job;
  uint32_t *new_ids, *kept[2];
  int kind;
  bool keeps_all[2]; /* and so lists nothing */
  uint64_t run_length;
  uint32_t firsts[MOST_RUNS + 1];

  isoslab_builder builder;
  const isoslab_element_range *range;
} listing;

static void start_listing(listing *task, const isoslab_finish_job *job) {
  task->job = job;
  task->new_ids = job->mesh.scratch;
  task->kept[0] = task->new_ids + job->mesh.point_count;
  task->kept[1] = task->kept[0] + job->mesh.point_count;
}

static void clear_points(void *user, uint64_t begin, uint64_t end) {
  memset(((listing *)user)->new_ids + begin, 0xff, (end - begin) * sizeof(uint32_t));
}

static void mark_points(void *user, uint64_t begin, uint64_t end) {
  const listing *task = user;
  const uint32_t *triangles = task->job->mesh.triangles;
  uint32_t *new_ids = task->new_ids;
  for (const uint32_t *ids = triangles + 3 * begin; ids < triangles + 3 * end; ids += 3)
    if (ids[0] != ISOSLAB_GONE)
      for (int corner = 0; corner < 3; corner++)
        __atomic_store_n(&new_ids[ids[corner]], 0, __ATOMIC_RELAXED);
}

static bool is_left(const listing *task, uint64_t index) {
  return (task->kind ? task->job->mesh.triangles[3 * index] : task->new_ids[index]) != ISOSLAB_GONE;
}

static void count_run(void *user, uint64_t begin, uint64_t end) {
  listing *task = user;
  uint32_t count = 0;
  for (uint64_t i = begin; i < end; i++)
    count += is_left(task, i);
  task->firsts[begin / task->run_length] = count;
}

static void list_run(void *user, uint64_t begin, uint64_t end) {
  const listing *task = user;
  uint32_t at = task->firsts[begin / task->run_length];
  for (uint64_t i = begin; i < end; i++) {
    if (!is_left(task, i))
      continue;
    if (task->kind == 0)
      task->new_ids[i] = at;
    task->kept[task->kind][at++] = (uint32_t)i;
  }
}

void isoslab_list_what_is_left(const isoslab_finish_job *job, uint64_t counts[2]) {
  isoslab_team *team = isoslab_team_of(job);
  listing task;
  start_listing(&task, job);
  isoslab_parallel_for(team, job->mesh.point_count, GRAIN, clear_points, &task);
  isoslab_parallel_for(team, job->mesh.triangle_count, GRAIN, mark_points, &task);
  for (task.kind = 0; task.kind < 2; task.kind++) {
    uint64_t count = task.kind ? job->mesh.triangle_count : job->mesh.point_count;
    task.run_length = isoslab_max(isoslab_divide_up(count, MOST_RUNS), GRAIN);
    isoslab_parallel_for(team, count, task.run_length, count_run, &task);
    counts[task.kind] =
        isoslab_scan_counts(team, task.firsts, isoslab_divide_up(count, task.run_length));
    if (counts[task.kind] < count)
      isoslab_parallel_for(team, count, task.run_length, list_run, &task);
  }
}

static const char *source_of(const isoslab_finish_job *job, size_t column) {
  switch (column) {
  case ISOSLAB_COLUMN_POINTS: return job->mesh.points;
  case ISOSLAB_COLUMN_NORMALS: return (const char *)job->normals;
  default:
    return column >= ISOSLAB_COLUMN_ARRAYS ? job->arrays[column - ISOSLAB_COLUMN_ARRAYS].data
                                           : NULL;
  }
}

static void emit_range(void *user, uint64_t begin, uint64_t end) {
  const listing *task = user;
  const isoslab_builder *builder = &task->builder;
  const uint64_t first = task->range->first;
  const uint32_t *kept = task->kept[task->kind] + first;
  for (size_t column = 0; column < builder->column_count; column++) {
    const char *from = source_of(task->job, column);
    char *to = from && builder->columns[column].kind == task->kind
                   ? isoslab_column_at(builder, column, task->range->at)
                   : NULL;
    size_t size = builder->columns[column].element_size;
    if (to && task->keeps_all[task->kind])
      memcpy(to + begin * size, from + (first + begin) * size, (end - begin) * size);
    else
      for (uint64_t i = begin; to && i < end; i++)
        memcpy(to + i * size, from + kept[i] * size, size);
  }
  if (task->kind == 0)
    return;
  void *ids = isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, task->range->at);
  const uint32_t *triangles = task->job->mesh.triangles;
  if (task->keeps_all[0] && task->keeps_all[1] && !builder->has_wide_ids) {
    memcpy((uint32_t *)ids + 3 * begin, triangles + 3 * (first + begin),
           3 * (end - begin) * sizeof *triangles);
    return;
  }
  for (uint64_t i = 3 * begin; i < 3 * end; i++) {
    uint32_t id = triangles[3 * (task->keeps_all[1] ? first + i / 3 : kept[i / 3]) + i % 3];
    id = task->keeps_all[0] ? id : task->new_ids[id];
    if (builder->has_wide_ids)
      ((int64_t *)ids)[i] = id;
    else
      ((int32_t *)ids)[i] = (int32_t)id;
  }
}

static void emit(void *user, int kind, const isoslab_element_range *range) {
  listing *task = user;
  task->kind = kind;
  task->range = range;
  isoslab_parallel_for(isoslab_team_of(task->job), range->count, GRAIN / 4, emit_range, task);
}

isoslab_status isoslab_give_mesh(isoslab_finish_job *job, isoslab_mesh **result) {
  isoslab_context *context = job->context;
  const isoslab_triangle_mesh *given = &job->given;
  listing task;
  start_listing(&task, job);
  isoslab_mesh_batch batch = {
      .share_done = 1, .progress_from = 1, .progress_to = 1, .emit = emit, .user = &task};
  isoslab_list_what_is_left(job, batch.counts);
  batch.reach = batch.counts[0];
  task.keeps_all[0] = batch.counts[0] == job->mesh.point_count;
  task.keeps_all[1] = batch.counts[1] == job->mesh.triangle_count;

  isoslab_array *patches = &job->arrays[given->point_array_count + given->cell_array_count];
  *patches = (isoslab_array){.data = job->patches, .type = ISOSLAB_UINT8, .component_count = 1};
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &(double){0};
  options.isovalue_count = 1;
  options.normals = job->options.with_normals ? ISOSLAB_NORMALS_FACES : ISOSLAB_NORMALS_NONE;
  options.with_offsets = job->options.with_offsets;
  options.wide_indices = job->options.wide_indices;
  isoslab_worker host = {.context = context, .team = isoslab_team_of(job)};
  isoslab_status status = isoslab_builder_init(
      &task.builder, context, &options, given->point_type, ISOSLAB_FLOAT32, job->arrays,
      given->point_array_count, given->cell_array_count + (job->options.with_patches != 0));
  if (status == ISOSLAB_OK && isoslab_builder_add(&task.builder, &host, &batch) != ISOSLAB_OK)
    status = isoslab_forward_fault(&context->fault, &host.fault);
  if (status == ISOSLAB_OK)
    status = isoslab_builder_finish(&task.builder, result);
  isoslab_builder_destroy(&task.builder);
  return status;
}
