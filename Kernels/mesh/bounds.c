/* The stage that finds the box around a mesh. */
#include "mesh/bounds.h"

#include "mesh/stage.h"
#include "runtime/system.h"

/* Fewer points are not worth a box of their own. */
#define SMALLEST_SHARE 4096

typedef union box_list {
  float floats[6 * ISOSLAB_BOX_COUNT];
  double doubles[6 * ISOSLAB_BOX_COUNT];
} box_list;

typedef struct box_search {
  const isoslab_mesh_part *part;
  uint64_t share; /* points for each box */
  box_list boxes;
} box_search;

static isoslab_stage_needs state_needs(const uint64_t counts[2]) {
  (void)counts;
  return (isoslab_stage_needs){.work_size = sizeof(box_list)};
}

static void find_box(void *user, uint64_t begin, uint64_t end) {
  box_search *search = user;
  const isoslab_part_layout layout = search->part->layout;
  uint64_t at = 6 * (begin / search->share);
  /* The compiler keeps a box of the function's own in registers. */
  if (layout.has_double_points) {
    double box[6];
    isoslab_find_box_double(&layout, search->part->memory, begin, end, 1, box);
    memcpy(search->boxes.doubles + at, box, sizeof box);
  } else {
    float box[6];
    isoslab_find_box_float(&layout, search->part->memory, begin, end, 1, box);
    memcpy(search->boxes.floats + at, box, sizeof box);
  }
}

static isoslab_status find_boxes_on_gpu(box_search *search, uint64_t box_count) {
  const isoslab_mesh_part *part = search->part;
  bool is_double = part->layout.has_double_points;
  uint64_t item_count = box_count * ISOSLAB_GROUP;
  ISOSLAB_LAUNCH(part->gpu, is_double ? "find_boxes_double" : "find_boxes_float", item_count,
                 ISOSLAB_ARGUMENT(part->layout), ISOSLAB_ARGUMENT(part->memory),
                 ISOSLAB_ARGUMENT(item_count));
  isoslab_gpu_fetch(part->gpu, &search->boxes, part->memory, part->layout.starts[ISOSLAB_PART_WORK],
                    6 * box_count * (is_double ? sizeof(double) : sizeof(float)));
  return isoslab_forward_fault(&part->worker->fault, &part->gpu->fault);
}

static isoslab_status run(const isoslab_mesh_part *part) {
  uint64_t count = part->layout.point_count - part->layout.after_count;
  if (count == 0)
    return ISOSLAB_OK;
  box_search search = {
      .part = part,
      .share = isoslab_max(isoslab_divide_up(count, ISOSLAB_BOX_COUNT), SMALLEST_SHARE)};
  uint64_t box_count = isoslab_divide_up(count, search.share);
  if (part->gpu)
    ISOSLAB_TRY(find_boxes_on_gpu(&search, box_count));
  else
    isoslab_parallel_for(part->worker->team, count, search.share, find_box, &search);
  double *bounds = part->builder->bounds;
  for (uint64_t i = 0; i < 6 * box_count; i++) {
    /* Adding 0 turns -0 into 0, so that the order of the points does not show. */
    double value =
        (part->layout.has_double_points ? search.boxes.doubles[i] : search.boxes.floats[i]) + 0.0;
    bounds[i % 6] = ISOSLAB_FARTHER(i, value, bounds[i % 6]);
  }
  return ISOSLAB_OK;
}

const isoslab_mesh_stage isoslab_bounds_stage = {.state_needs = state_needs, .run = run};
