/* Exact distances from the grid's faces to a mesh, through a tree of bounding boxes.
 *
 * The tree halves the triangles at each level, so node n has children 2 n and 2 n + 1, and no node
 * stores its range. */
#include "distance/mesh.h"

#define LEAF_SIZE 4
/* Nodes of a row that are searched one after another, each starting from the last one's triangle.
 */
#define RUN_LENGTH 64

typedef struct item {
  float centre[3];
  uint32_t triangle;
} item;

typedef struct bounds {
  double low[3], high[3];
} bounds;

typedef struct tree {
  isoslab_distance_job *job;
  bounds *boxes;
  item *items;
  uint64_t first_run;
} tree;

typedef struct search {
  double point[3], square;
  uint32_t triangle;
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

static const bounds no_bounds = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void include(bounds *box, int axis, double value) {
  box->low[axis] = value < box->low[axis] ? value : box->low[axis];
  box->high[axis] = value > box->high[axis] ? value : box->high[axis];
}

static tree tree_of(isoslab_distance_job *job) {
  bounds *boxes = isoslab_distance_block(job, ISOSLAB_DISTANCE_TREE);
  return (tree){job, boxes, (item *)(boxes + box_count(job->options.triangle_count)), 0};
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

static bounds build(const tree *own, uint64_t node, uint64_t begin, uint64_t end) {
  bounds box = no_bounds;
  if (end - begin <= LEAF_SIZE) {
    for (uint64_t i = begin; i < end; i++) {
      double corners[3][3];
      isoslab_locate_corners(own->job, own->items[i].triangle, corners);
      for (int k = 0; k < 9; k++)
        include(&box, k % 3, corners[k / 3][k % 3] * own->job->steps[k % 3]);
    }
    return own->boxes[node] = box;
  }
  for (uint64_t i = begin; i < end; i++)
    for (int axis = 0; axis < 3; axis++)
      include(&box, axis, own->items[i].centre[axis]);
  int widest = 0;
  for (int axis = 1; axis < 3; axis++)
    if (box.high[axis] - box.low[axis] > box.high[widest] - box.low[widest])
      widest = axis;
  uint64_t middle = begin + (end - begin) / 2;
  halve(own->items, (int64_t)begin, (int64_t)end - 1, (int64_t)middle, widest);
  box = build(own, 2 * node, begin, middle);
  bounds second = build(own, 2 * node + 1, middle, end);
  for (int axis = 0; axis < 3; axis++) {
    include(&box, axis, second.low[axis]);
    include(&box, axis, second.high[axis]);
  }
  return own->boxes[node] = box;
}

static double square_to_box(const bounds *box, const double point[3]) {
  double gaps[3];
  for (int axis = 0; axis < 3; axis++) {
    double under = box->low[axis] - point[axis], over = point[axis] - box->high[axis];
    gaps[axis] = under > 0 ? under : over > 0 ? over : 0;
  }
  return isoslab_dot(gaps, gaps);
}

static void try_triangle(const tree *own, uint32_t index, search *nearest) {
  isoslab_triangle triangle;
  isoslab_load_triangle(own->job, index, &triangle);
  double square = isoslab_square_distance(&triangle, nearest->point);
  if (square < nearest->square) {
    nearest->square = square;
    nearest->triangle = index;
  }
}

static void descend(const tree *own, uint64_t node, uint64_t begin, uint64_t end, search *nearest) {
  if (end - begin <= LEAF_SIZE) {
    for (uint64_t i = begin; i < end; i++)
      try_triangle(own, own->items[i].triangle, nearest);
    return;
  }
  const uint64_t ends[3] = {begin, begin + (end - begin) / 2, end};
  const double squares[2] = {square_to_box(&own->boxes[2 * node], nearest->point),
                             square_to_box(&own->boxes[2 * node + 1], nearest->point)};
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
    search nearest = {{0, (double)y * job->steps[1], (double)z * job->steps[2]}, 0, 0};
    for (int64_t x = first; x < first + RUN_LENGTH && x < dims[0]; x++) {
      if (!is_on_face && x > 0 && x < dims[0] - 1)
        continue;
      nearest.point[0] = (double)x * job->steps[0];
      nearest.square = INFINITY;
      try_triangle(own, nearest.triangle, &nearest);
      descend(own, 1, 0, job->options.triangle_count, &nearest);
      isoslab_seed_node(job, (uint64_t)(row * dims[0] + x), 0, sqrt(nearest.square));
    }
  }
}

isoslab_status isoslab_seed_border(isoslab_distance_job *job) {
  ISOSLAB_TRY(isoslab_for_triangles(job, list_triangle));
  tree own = tree_of(job);
  build(&own, 1, 0, job->options.triangle_count);
  const uint64_t step = 8192, run_count = (uint64_t)(job->slice_count * job->dims[1]) *
                                          isoslab_divide_up((uint64_t)job->dims[0], RUN_LENGTH);
  for (; own.first_run < run_count; own.first_run += step) {
    ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
    isoslab_parallel_for(job->worker->team, isoslab_min(step, run_count - own.first_run), 8,
                         seed_runs, &own);
  }
  return ISOSLAB_OK;
}
