/* The critical diameter: the widest ball that gets from one end to the other. The device finds the
 * pores' widths, and the host joins them into sets, the widest first, until the two ends meet. */
#include "flow/flow_job.h"

#include <math.h>
#include <stdatomic.h>

/* Widths are told apart to a tenth of a voxel. */
enum { CLASSES_PER_VOXEL = 10 };
/* Distances cost as many passes as they are long, so they are first cut off here. */
enum { FIRST_RADIUS = 5, RADIUS_GROWTH = 4 };
/* Two items that stand for no voxel. */
enum { INLET = 1, OUTLET = 2 };

static void *find_widths(flow_job *job, int radius) {
  flow_array *from = &job->scalars[0], *to = &job->scalars[1];
  FLOW_RUN(job, fill_pores, flow_voxel_step(job, (double)radius * radius, 0, 0), &job->faces, from);
  for (int axis = 0; axis < 3; axis++)
    for (int k = 0; k < radius && flow_has_axis(job, axis); k++) {
      flow_step step = flow_voxel_step(job, 2 * k + 1, 0, 0);
      step.axis = axis;
      if (axis == 2)
        flow_exchange(job, job->levels, from, FLOW_BOTH);
      FLOW_RUN(job, erode, step, &job->links, &job->faces, from, to);
      flow_array *const done = to;
      to = from;
      from = done;
      flow_progress(job, 0);
    }
  flow_exchange(job, job->levels, from, FLOW_BOTH);
  FLOW_RUN(job, find_width, flow_voxel_step(job, 0, 0, 0), &job->links, &job->faces, from, to);
  return flow_view(job, to);
}

/* Threads join sets without locks. A voxel points at a lower one of its set or at itself, and at 0
 * until its class has come. */
typedef struct flood {
  int32_t *next; /* lists the voxels of a class in a layer; it first holds the widths */
  atomic_int *sets;
  flow_array heads; /* int32: of those lists */
  int class_count, level;
} flood;

static int32_t *heads_of(const flow_job *job, const flood *own, int64_t z) {
  return (int32_t *)own->heads.host + (z - job->levels->first) * own->class_count;
}

static void list_layer(flow_job *job, int index, int64_t z, void *user) {
  const flood *own = user;
  int32_t *heads = heads_of(job, own, z);
  FLOW_FOR_NODES(voxel, &job->levels[index], z, z + 1) {
    float width;
    memcpy(&width, &own->next[voxel], sizeof width);
    int32_t *head = &heads[isoslab_min(lrintf(width * CLASSES_PER_VOXEL), own->level)];
    own->next[voxel] = *head;
    *head = voxel;
  }
}

static int32_t lower_of(const flood *own, int32_t voxel) {
  return atomic_load_explicit(&own->sets[voxel], memory_order_relaxed);
}

static int32_t find_root(const flood *own, int32_t voxel) {
  for (int32_t lower; (lower = lower_of(own, voxel)) != voxel; voxel = lower) {
    const int32_t lowest = lower_of(own, lower);
    if (lowest != lower)
      atomic_store_explicit(&own->sets[voxel], lowest, memory_order_relaxed);
  }
  return voxel;
}

/* Tells whether they were apart. */
static bool join(const flood *own, int32_t a, int32_t b) {
  for (;;) {
    a = find_root(own, a);
    b = find_root(own, b);
    int higher = a > b ? a : b;
    if (a == b || atomic_compare_exchange_strong(&own->sets[higher], &higher, a > b ? b : a))
      return a != b;
  }
}

static void admit_class(flow_job *job, int index, int64_t z, void *user) {
  (void)index;
  const flood *own = user;
  for (int32_t voxel = heads_of(job, own, z)[own->level]; voxel; voxel = own->next[voxel])
    atomic_store_explicit(&own->sets[voxel], voxel, memory_order_relaxed);
}

static void join_class(flow_job *job, int index, int64_t z, void *user) {
  const flood *own = user;
  const flow_level *voxels = &job->levels[index];
  for (int32_t voxel = heads_of(job, own, z)[own->level]; voxel; voxel = own->next[voxel])
    for (int side = 0; side < 6; side++) {
      const int32_t other = flow_links(job, side)[voxel];
      const bool leaves_slab = side == 4 ? z == voxels->first : side == 5 && z + 1 == voxels->end;
      if (FLOW_SIDE(((const uint16_t *)job->faces.host)[voxel], side) == FLOW_END_FACE)
        join(own, voxel, side % 2 ? OUTLET : INLET);
      else if (!leaves_slab && lower_of(own, other))
        join(own, voxel, other);
    }
}

/* Joins the inlet to what it has reached in the next slabs, and tells whether that was news. */
static bool join_neighbours(flow_job *job, const flood *own) {
  const flow_level *voxels = job->levels;
  const int64_t borders[2] = {voxels->first, voxels->end - 1};
  if (voxels->is_whole || voxels->first == voxels->end)
    return false;
  for (int end = 0; end < 2; end++)
    FLOW_FOR_NODES(voxel, voxels, borders[end], borders[end] + 1) {
      if (lower_of(own, voxel) && find_root(own, voxel) == INLET)
        own->sets[voxel] = INLET;
    }
  flow_exchange_on_host(job, voxels, &job->sets, sizeof(int32_t));
  bool is_news = false;
  for (int end = 0; end < 2; end++)
    FLOW_FOR_NODES(voxel, voxels, borders[end], borders[end] + 1) {
      if (own->sets[flow_links(job, 4 + end)[voxel]] == INLET && lower_of(own, voxel))
        is_news |= join(own, voxel, INLET);
    }
  return is_news;
}

/* Leaves own->level at the class that joins the ends. */
static isoslab_status flood_pores(flow_job *job, flood *own) {
  const flow_level *voxels = job->levels;
  flow_take(job, &own->heads, (voxels->end - voxels->first) * own->class_count * sizeof(int32_t),
            true);
  ISOSLAB_TRY(flow_agree(job));
  flow_zero_on_host(job, &job->sets);
  own->sets[INLET] = INLET;
  own->sets[OUTLET] = OUTLET;
  flow_for_layers(job, 0, voxels->first, voxels->end, list_layer, own);
  for (; own->level > 0; own->level--) {
    flow_for_layers(job, 0, voxels->first, voxels->end, admit_class, own);
    flow_for_layers(job, 0, voxels->first, voxels->end, join_class, own);
    int64_t votes[2] = {1, 0}; /* for news, and for a way through */
    while (votes[0] && !job->is_over) {
      votes[0] = join_neighbours(job, own);
      votes[1] = find_root(own, OUTLET) == INLET;
      flow_add_up(job, votes, 2);
    }
    flow_progress(job, 1);
    ISOSLAB_TRY(flow_agree(job));
    if (votes[1])
      break;
  }
  return ISOSLAB_OK;
}

/* No ball is wider than the image's narrowest side but the one that it passes along. */
uint64_t flow_throat_bytes(const flow_job *job) {
  uint64_t width = 0, radius = FIRST_RADIUS;
  for (int axis = 0; axis < 3; axis++) {
    const int a = (axis + 1) % 3, b = (axis + 2) % 3;
    if (job->axes >> axis & 1)
      width = isoslab_max(width, isoslab_min(flow_has_axis(job, a) ? job->dims[a] : INT64_MAX,
                                             flow_has_axis(job, b) ? job->dims[b] : INT64_MAX));
  }
  while (2 * radius - 1 <= width)
    radius *= RADIUS_GROWTH;
  return isoslab_working_cost(((job->end_slice - job->first_slice) * job->refine[2] + 3) *
                              (2 * radius * CLASSES_PER_VOXEL + 1) * sizeof(int32_t));
}

isoslab_status flow_find_critical_diameter(flow_job *job, double *diameter) {
  for (int radius = FIRST_RADIUS;; radius *= RADIUS_GROWTH) {
    const int widest = 2 * radius * CLASSES_PER_VOXEL;
    flood own = {find_widths(job, radius), job->sets.host, {0}, widest + 1, widest};
    const isoslab_status status = flood_pores(job, &own);
    flow_drop(job, &own.heads);
    *diameter = (double)own.level / CLASSES_PER_VOXEL;
    if (status != ISOSLAB_OK || *diameter < 2 * radius - 1)
      return status;
  }
}
