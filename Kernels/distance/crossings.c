/* Seeds the nodes on both sides of a level set with their distance to its tangent plane. */
#include "distance/distance_job.h"

typedef struct crossing_task {
  isoslab_distance_job *job;
  isoslab_level_set set;
  int64_t window_first, first;
} crossing_task;

isoslab_level_set isoslab_level_set_in(const isoslab_distance_job *job, isoslab_window window) {
  return (isoslab_level_set){window.samples,
                             window.stride,
                             window.type,
                             job->options.source != ISOSLAB_FROM_LEVEL_SET,
                             job->options.isovalue,
                             {job->dims[0], job->dims[1], job->dims[2]},
                             {job->steps[0], job->steps[1], job->steps[2]}};
}

static void seed_crossing(const crossing_task *task, const int64_t at[3]) {
  isoslab_distance_job *job = task->job;
  const int64_t slice = (int64_t)job->slice, in_slice = at[1] * job->dims[0] + at[0];
  isoslab_seed_node(
      job, (uint64_t)((at[2] - job->first_slice) * slice + in_slice), 0,
      isoslab_crossing_distance(&task->set, (at[2] - task->window_first) * slice + in_slice, at));
}

static void seed_rows(void *user, uint64_t begin, uint64_t end) {
  const crossing_task *task = user;
  const isoslab_distance_job *job = task->job;
  const int64_t *dims = job->dims, words = (int64_t)job->row_words;
  const uint32_t last_bit = 1U << (dims[0] - 1) % 32;
  for (int64_t index = (int64_t)begin; index < (int64_t)end; index++) {
    int64_t y = index % dims[1], z = task->first + index / dims[1];
    const uint32_t *row = isoslab_row_sides(job, (z - job->first_slice) * dims[1] + y);
    const uint32_t *south = y > 0 ? row - words : row, *north = y + 1 < dims[1] ? row + words : row;
    const uint32_t *below = z > 0 ? row - words * dims[1] : row;
    const uint32_t *above = z + 1 < dims[2] ? row + words * dims[1] : row;
    for (int64_t word = 0; word < words; word++) {
      uint32_t own = row[word];
      bool is_last = word + 1 == words;
      uint32_t west = own << 1 | (word > 0 ? row[word - 1] >> 31 : own & 1);
      uint32_t east = own >> 1 | (is_last ? own & last_bit : row[word + 1] << 31);
      uint32_t crossed = (own ^ west) | (own ^ east) | (own ^ south[word]) | (own ^ north[word]) |
                         (own ^ below[word]) | (own ^ above[word]);
      if (is_last)
        crossed &= last_bit | (last_bit - 1);
      for (; crossed; crossed &= crossed - 1)
        seed_crossing(task, (int64_t[]){word * 32 + isoslab_lowest_bit(crossed), y, z});
    }
  }
}

void isoslab_seed_crossings(isoslab_distance_job *job, isoslab_window window, int64_t first,
                            int64_t end) {
  isoslab_parallel_for(
      job->worker->team, (uint64_t)((end - first) * job->dims[1]), isoslab_row_grain(job),
      seed_rows, &(crossing_task){job, isoslab_level_set_in(job, window), window.first, first});
}
