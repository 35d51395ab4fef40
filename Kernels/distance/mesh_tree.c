/* A tree of bounding boxes over a mesh, and the exact distances from the grid's faces that it
 * gives.
 *
 * The tree halves the triangles at each level, so node n has children 2 n and 2 n + 1, and no node
 * stores its range. */
#include "distance/solid.h"

#define LEAF_SIZE 4
/* Nodes of a row that are searched one after another, each starting from the last one's triangle.
 */
#define RUN_LENGTH 64

typedef struct item {
  float centre[3];
  uint32_t triangle;
} item;

typedef isoslab_bounds bounds;

typedef struct tree {
  isoslab_distance_job *job;
  bounds *boxes;
  item *items;
  uint64_t first_run;
} tree;

typedef struct search {
  double point[3], square;
  uint32_t triangle, tried;
} search;

static uint64_t box_count(uint64_t triangle_count) {
  uint64_t count = 2;
  for (; triangle_count > LEAF_SIZE; count *= 2)
    triangle_count = isoslab_divide_up(triangle_count, 2);
  return count;
}

uint64_t isoslab_tree_size(uint64_t triangle_count) {
  return box_count(triangle_count) * sizeof(bounds) + triangle_count * sizeof(item);
}

static tree tree_of(const isoslab_distance_job *job) {
  bounds *boxes = isoslab_distance_block(job, ISOSLAB_DISTANCE_TREE);
  return (tree){(isoslab_distance_job *)job, boxes,
                (item *)(boxes + box_count(job->options.triangle_count)), 0};
}

static void list_triangle(isoslab_distance_job *job, uint64_t triangle) {
  double corners[3][3];
  isoslab_locate_corners(job, triangle, corners);
  item *own = tree_of(job).items + triangle;
  own->triangle = (uint32_t)triangle;
  for (int axis = 0; axis < 3; axis++)
    own->centre[axis] =
        (float)((corners[0][axis] + corners[1][axis] + corners[2][axis]) * job->steps[axis]);
}

/* Hoare's selection: no item before `middle` is then greater than one from there on. */
static void halve(item *items, int64_t first, int64_t last, int64_t middle, int axis) {
  while (first < last) {
    float pivot = items[middle].centre[axis];
    int64_t up = first, down = last;
    while (up <= down) {
      while (items[up].centre[axis] < pivot)
        up++;
      while (items[down].centre[axis] > pivot)
        down--;
      if (up <= down) {
        item held = items[up];
        items[up++] = items[down];
        items[down--] = held;
      }
    }
    first = down < middle ? up : first;
    last = middle < up ? down : last;
  }
}

/* A level is made by all threads, each node from its own range of items. */
typedef struct level {
  tree own;
  int depth;
} level;

/* Finds the items of a node. Returns false if there is no such node, because an ancestor is a
 * leaf. */
static bool find_range(const level *task, uint64_t index, uint64_t *begin, uint64_t *end) {
  *begin = 0;
  *end = task->own.job->options.triangle_count;
  for (int bit = task->depth; bit-- > 0;) {
    if (*end - *begin <= LEAF_SIZE)
      return false;
    *(index >> bit & 1 ? begin : end) = *begin + (*end - *begin) / 2;
  }
  return true;
}

static void halve_nodes(void *user, uint64_t first, uint64_t stop) {
  const level *task = user;
  item *items = task->own.items;
  for (uint64_t index = first, begin, end; index < stop; index++) {
    if (!find_range(task, index, &begin, &end) || end - begin <= LEAF_SIZE)
      continue;
    bounds box = isoslab_no_bounds();
    for (const item *at = items + begin; at < items + end; at++)
      isoslab_include_point(&box, (double[3]){at->centre[0], at->centre[1], at->centre[2]});
    int widest = 0;
    for (int axis = 1; axis < 3; axis++)
      if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest])
        widest = axis;
    halve(items, (int64_t)begin, (int64_t)end - 1, (int64_t)(begin + (end - begin) / 2), widest);
  }
}

static void bound_nodes(void *user, uint64_t first, uint64_t stop) {
  const level *task = user;
  const tree *own = &task->own;
  for (uint64_t index = first, begin, end; index < stop; index++) {
    if (!find_range(task, index, &begin, &end))
      continue;
    uint64_t node = (UINT64_C(1) << task->depth) + index;
    bounds box = isoslab_no_bounds();
    for (uint64_t i = begin; i < end && end - begin <= LEAF_SIZE; i++) {
      double corners[3][3];
      isoslab_locate_corners(own->job, own->items[i].triangle, corners);
      for (int corner = 0; corner < 3; corner++)
        isoslab_include_point(&box, corners[corner]);
    }
    for (uint64_t child = 2 * node; child < 2 * node + 2 && end - begin > LEAF_SIZE; child++) {
      isoslab_include_point(&box, own->boxes[child].low);
      isoslab_include_point(&box, own->boxes[child].high);
    }
    own->boxes[node] = box;
  }
}

static isoslab_status make_level(level *task, isoslab_range_fn body) {
  const isoslab_distance_job *job = task->own.job;
  uint64_t count = UINT64_C(1) << task->depth;
  isoslab_parallel_for(job->worker->team, count,
                       isoslab_divide_up(8192 * count, job->options.triangle_count), body, task);
  return isoslab_progress(job->worker, ISOSLAB_POLL);
}

isoslab_status isoslab_build_tree(isoslab_distance_job *job) {
  ISOSLAB_TRY(isoslab_for_triangles(job, list_triangle));
  level task = {tree_of(job), 0};
  for (; UINT64_C(2) << task.depth < box_count(job->options.triangle_count); task.depth++)
    ISOSLAB_TRY(make_level(&task, halve_nodes));
  for (; task.depth >= 0; task.depth--)
    ISOSLAB_TRY(make_level(&task, bound_nodes));
  return ISOSLAB_OK;
}

static bool overlap(const bounds *a, const bounds *b, double margin) {
  bool is_apart = false;
  for (int axis = 0; axis < 3; axis++)
    is_apart |= (a->low[axis] > b->high[axis] + margin) | (b->low[axis] > a->high[axis] + margin);
  return !is_apart;
}

bool isoslab_search_box(const isoslab_distance_job *job, const bounds *box, double margin,
                        bool (*visit)(void *user, uint32_t triangle), void *user) {
  const tree own = tree_of(job);
  struct range {
    uint64_t node, begin, end;
  } waiting[34], at = {1, 0, job->options.triangle_count};
  for (int count = 0;; at = waiting[--count]) {
    bool is_near;
    while ((is_near = overlap(&own.boxes[at.node], box, margin)) && at.end - at.begin > LEAF_SIZE) {
      uint64_t middle = at.begin + (at.end - at.begin) / 2;
      waiting[count++] = (struct range){2 * at.node + 1, middle, at.end};
      at = (struct range){2 * at.node, at.begin, middle};
    }
    for (uint64_t i = at.begin; is_near && i < at.end; i++)
      if (visit(user, own.items[i].triangle))
        return true;
    if (count == 0)
      return false;
  }
}

static double square_to_box(const tree *own, uint64_t node, const double point[3]) {
  const bounds *box = &own->boxes[node];
  double gaps[3];
  for (int axis = 0; axis < 3; axis++) {
    double under = box->low[axis] * own->job->steps[axis] - point[axis];
    double over = point[axis] - box->high[axis] * own->job->steps[axis];
    gaps[axis] = under > 0 ? under : over > 0 ? over : 0;
  }
  return isoslab_dot(gaps, gaps);
}

static bool is_nearer(void *user, const isoslab_triangle *part) {
  const search *nearest = user;
  return isoslab_square_distance(part, nearest->point) < nearest->square;
}

static void try_part(void *user, const isoslab_triangle *part, bool is_buried) {
  search *nearest = user;
  double square = is_buried ? INFINITY : isoslab_square_distance(part, nearest->point);
  if (square < nearest->square) {
    nearest->square = square;
    nearest->triangle = nearest->tried;
  }
}

static void try_triangle(const tree *own, uint32_t index, search *nearest) {
  nearest->tried = index;
  isoslab_carve_face(own->job, index, &(isoslab_carving){is_nearer, try_part, nearest});
}

static void descend(const tree *own, uint64_t node, uint64_t begin, uint64_t end, search *nearest) {
  if (end - begin <= LEAF_SIZE) {
    for (uint64_t i = begin; i < end; i++)
      try_triangle(own, own->items[i].triangle, nearest);
    return;
  }
  const uint64_t ends[3] = {begin, begin + (end - begin) / 2, end};
  const double squares[2] = {square_to_box(own, 2 * node, nearest->point),
                             square_to_box(own, 2 * node + 1, nearest->point)};
  for (unsigned turn = 0; turn < 2; turn++) {
    unsigned child = turn ^ (squares[1] < squares[0]);
    if (squares[child] < nearest->square)
      descend(own, 2 * node + child, ends[child], ends[child + 1], nearest);
  }
}

static void seed_runs(void *user, uint64_t begin, uint64_t end) {
  const tree *own = user;
  isoslab_distance_job *job = own->job;
  const int64_t *dims = job->dims, runs_in_row = (dims[0] + RUN_LENGTH - 1) / RUN_LENGTH;
  for (uint64_t run = own->first_run + begin; run < own->first_run + end; run++) {
    int64_t row = (int64_t)run / runs_in_row, first = (int64_t)run % runs_in_row * RUN_LENGTH;
    int64_t y = row % dims[1], z = job->first_slice + row / dims[1];
    bool is_on_face = y == 0 || y == dims[1] - 1 || z == 0 || z == dims[2] - 1;
    search nearest = {{0, (double)y * job->steps[1], (double)z * job->steps[2]}, 0, 0, 0};
    for (int64_t x = first; x < first + RUN_LENGTH && x < dims[0]; x++) {
      if (!is_on_face && x > 0 && x < dims[0] - 1)
        continue;
      nearest.point[0] = (double)x * job->steps[0];
      nearest.square = INFINITY;
      try_triangle(own, nearest.triangle, &nearest);
      descend(own, 1, 0, job->options.triangle_count, &nearest);
      if (nearest.square < INFINITY)
        isoslab_seed_node(job, (uint64_t)(row * dims[0] + x), 0, sqrt(nearest.square));
    }
  }
}

isoslab_status isoslab_seed_border(isoslab_distance_job *job) {
  tree own = tree_of(job);
  const uint64_t step = 8192, run_count = (uint64_t)(job->slice_count * job->dims[1]) *
                                          isoslab_divide_up((uint64_t)job->dims[0], RUN_LENGTH);
  for (; own.first_run < run_count; own.first_run += step) {
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
    isoslab_parallel_for(job->worker->team, isoslab_min(step, run_count - own.first_run), 8,
                         seed_runs, &own);
  }
  return ISOSLAB_OK;
}
