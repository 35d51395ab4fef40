/* Visits the dirty tiles on the CPU roughly in the order in which the front reaches them.
 *
 * With speeds and walls, ways turn often. Sweeps over the whole grid then run far ahead of the true
 * front, and have to correct those values dozens of times. Here each round takes only the tiles
 * that were woken at the earliest times, much as in delta-stepping (Meyer and Sanders, 2003), and
 * sweeps each in the direction that leads away from what woke it. The result is the same, because
 * the update has only one fixed point. */
#include "distance/cpu_tiles.h"

#include <stdlib.h>

/* A dirty tile's key is the bits of the least time that woke it, with the direction of its next
 * sweep in the lowest three. */
enum { DIRECTIONS = 8 };
#define CLEAN UINT32_MAX

/* A round takes about one in this many dirty tiles, or more if threads would be idle. */
#define ROUND_DIVISOR 5
/* The number of keys from which a round's limit is estimated. */
#define KEY_SAMPLES 64
/* The number of batches between two reports of progress. */
#define STEP_BATCHES 1024

typedef struct tile_queue {
  const isoslab_solver *solver;
  uint32_t *keys;  /* one for each tile */
  uint64_t *dirty; /* the dirty tiles' numbers, each doubled and with the tile's colour added */
  uint64_t dirty_count;

  /* The tiles that are being visited, sorted by direction, and where each direction starts. */
  isoslab_tile *taken;
  uint64_t first_tiles[DIRECTIONS + 1], first_batches[DIRECTIONS + 1];
  uint64_t done_batches;
} tile_queue;

/* Tiles are coloured like a chessboard, so those of one colour share no face. */
static void wake(tile_queue *queue, isoslab_tile at, float time, uint32_t backwards) {
  uint64_t number = isoslab_tile_number(&queue->solver->box, at);
  uint32_t key = isoslab_bits_of_float(time) / DIRECTIONS * DIRECTIONS + backwards;
  if (queue->keys[number] == CLEAN)
    queue->dirty[queue->dirty_count++] =
        2 * number + (uint64_t)(at.index[0] + at.index[1] + at.index[2]) % 2;
  if (key < queue->keys[number])
    queue->keys[number] = key;
}

static void wake_around(tile_queue *queue, isoslab_tile at, uint32_t backwards) {
  if (at.wakes & ISOSLAB_WAKES_ITSELF)
    wake(queue, at, at.earliest, backwards ^ at.wakes >> ISOSLAB_TURN_SHIFT);
  for (uint32_t bit = 0; bit < 6; bit++)
    if (at.wakes >> bit & 1) {
      isoslab_tile other = at;
      other.index[bit / 2] += isoslab_neighbour_step(bit, backwards);
      bool is_behind = bit % 2 == 0;
      wake(queue, other, at.earliest, backwards ^ (uint32_t)is_behind << bit / 2);
    }
}

static int compare_keys(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) -
         (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Returns the greatest key that the next round takes. It is no less than some dirty tile's. */
static uint32_t choose_limit(const tile_queue *queue) {
  const uint64_t count = queue->dirty_count;
  const uint64_t batches = 2 * (DIRECTIONS + 2 * (queue->solver->job->thread_count - 1));
  const uint64_t wanted = isoslab_max(count / ROUND_DIVISOR, batches * ISOSLAB_TILE_LANES);
  if (wanted >= count)
    return CLEAN;
  uint32_t samples[KEY_SAMPLES];
  for (uint64_t i = 0; i < KEY_SAMPLES; i++)
    samples[i] = queue->keys[queue->dirty[i * count / KEY_SAMPLES] / 2];
  qsort(samples, KEY_SAMPLES, sizeof *samples, compare_keys);
  return samples[wanted * KEY_SAMPLES / count];
}

static bool is_due(const tile_queue *queue, uint64_t entry, uint32_t colour, uint32_t limit) {
  return entry % 2 == colour && queue->keys[entry / 2] <= limit;
}

/* Moves the tiles of one colour whose keys are within the limit from `dirty` to `taken`. */
static void take_tiles(tile_queue *queue, uint32_t colour, uint32_t limit) {
  uint64_t counts[DIRECTIONS] = {0}, left = 0;
  for (uint64_t i = 0; i < queue->dirty_count; i++)
    counts[queue->keys[queue->dirty[i] / 2] % DIRECTIONS] +=
        is_due(queue, queue->dirty[i], colour, limit);
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    queue->first_tiles[direction + 1] = queue->first_tiles[direction] + counts[direction];
    queue->first_batches[direction + 1] =
        queue->first_batches[direction] + isoslab_divide_up(counts[direction], ISOSLAB_TILE_LANES);
  }
  const isoslab_box *box = &queue->solver->box;
  const uint64_t row = (uint64_t)box->tiles[0], layer = isoslab_layer_tiles(box);
  for (uint64_t i = 0; i < queue->dirty_count; i++) {
    const uint64_t entry = queue->dirty[i], number = entry / 2;
    if (!is_due(queue, entry, colour, limit)) {
      queue->dirty[left++] = entry;
      continue;
    }
    const uint32_t direction = queue->keys[number] % DIRECTIONS;
    queue->taken[queue->first_tiles[direction + 1] - counts[direction]--] =
        (isoslab_tile){.index = {(int32_t)(number % row), (int32_t)(number % layer / row),
                                 (int32_t)(number / layer)}};
    queue->keys[number] = CLEAN;
  }
  queue->dirty_count = left;
}

static void visit_batches(void *user, uint64_t begin, uint64_t end) {
  const tile_queue *queue = user;
  uint32_t direction = 0;
  for (uint64_t batch = queue->done_batches + begin; batch < queue->done_batches + end; batch++) {
    while (batch >= queue->first_batches[direction + 1])
      direction++;
    uint64_t first = queue->first_tiles[direction] +
                     (batch - queue->first_batches[direction]) * ISOSLAB_TILE_LANES;
    uint64_t count = isoslab_min(queue->first_tiles[direction + 1] - first, ISOSLAB_TILE_LANES);
    isoslab_visit_tiles(queue->solver, queue->taken + first, count, direction);
  }
}

static isoslab_status visit_taken(tile_queue *queue) {
  isoslab_distance_job *job = queue->solver->job;
  const uint64_t batch_count = queue->first_batches[DIRECTIONS];
  /* The number of visits is not known ahead. Porous rock takes about six for each tile. */
  const double visits =
      (double)job->report.tile_visit_count / (double)isoslab_tile_count(&queue->solver->box);
  for (queue->done_batches = 0; queue->done_batches < batch_count;
       queue->done_batches += STEP_BATCHES) {
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_SEEDED + 0.8 * visits / (visits + 2)));
    isoslab_parallel_for(job->worker->team,
                         isoslab_min(batch_count - queue->done_batches, STEP_BATCHES), 1,
                         visit_batches, queue);
  }
  for (uint32_t direction = 0; direction < DIRECTIONS; direction++)
    for (uint64_t i = queue->first_tiles[direction]; i < queue->first_tiles[direction + 1]; i++)
      wake_around(queue, queue->taken[i], direction);
  job->report.tile_visit_count += queue->first_tiles[DIRECTIONS];
  return ISOSLAB_OK;
}

static isoslab_status visit_until_clean(isoslab_solver *solver) {
  isoslab_distance_job *job = solver->job;
  const int32_t *tiles = solver->box.tiles;
  tile_queue queue = {.solver = solver,
                      .keys = isoslab_distance_block(job, ISOSLAB_DISTANCE_FLAGS),
                      .dirty = isoslab_distance_block(job, ISOSLAB_DISTANCE_QUEUE),
                      .taken = isoslab_distance_block(job, ISOSLAB_DISTANCE_LEVEL)};
  memset(queue.keys, 0xff, isoslab_tile_count(&solver->box) * sizeof *queue.keys);
  /* Any tile may hold a seed. */
  for (int32_t k = 0; k < tiles[2]; k++)
    for (int32_t j = 0; j < tiles[1]; j++)
      for (int32_t i = 0; i < tiles[0]; i++)
        wake(&queue, (isoslab_tile){.index = {i, j, k}}, 0, 0);
  while (queue.dirty_count > 0) {
    const uint32_t limit = choose_limit(&queue);
    for (uint32_t colour = 0; colour < 2; colour++) {
      take_tiles(&queue, colour, limit);
      ISOSLAB_TRY(visit_taken(&queue));
    }
    job->report.sweep_count++;
  }
  solver->is_dirty = false;
  return ISOSLAB_OK;
}

void isoslab_state_queue_eikonal_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  const isoslab_box box = isoslab_sweep_box(job, job->slice_count);
  const uint64_t count = isoslab_tile_count(&box);
  needs->blocks[ISOSLAB_DISTANCE_FLAGS] = count * sizeof(uint32_t);
  needs->blocks[ISOSLAB_DISTANCE_QUEUE] = count * sizeof(uint64_t);
  needs->blocks[ISOSLAB_DISTANCE_LEVEL] = isoslab_divide_up(count, 2) * sizeof(isoslab_tile);
}

const isoslab_sweeper isoslab_queue_sweeper = {.relax = visit_until_clean,
                                               .finish = isoslab_finish_on_host};
