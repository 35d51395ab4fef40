/* Fills the bins on the cpu. Triangles that follow each other share most of their bins, so a batch
 * takes its places in each bin with one atomic addition. */
#include "finish/cpu_steps.h"

#include "runtime/system.h"

enum { TRIANGLES = 64, MOST_BINS = 8, ENTRIES = 2048, SLOTS = 2048 };

typedef struct box_in_bin {
  isoslab_tick_box box;
  uint32_t second;
} box_in_bin;

typedef struct batch {
  uint32_t count, bins[ENTRIES], triangles[ENTRIES];
  uint64_t boxes[ENTRIES];
} batch;

/* For a set of axes, a byte for each of its subsets. */
static const uint8_t subsets[8][MOST_BINS] = {
    {0},    {0, 1},       {0, 2},       {0, 1, 2, 3},
    {0, 4}, {0, 1, 4, 5}, {0, 2, 4, 6}, {0, 1, 2, 3, 4, 5, 6, 7}};

ISOSLAB_INLINE isoslab_lanes smaller(isoslab_lanes a, isoslab_lanes b) {
#if defined(__x86_64__)
  return __builtin_ia32_minps(a, b);
#else
  return (isoslab_lanes){SMALLER(a[0], b[0]), SMALLER(a[1], b[1]), SMALLER(a[2], b[2]), 0};
#endif
}

ISOSLAB_INLINE isoslab_lanes larger(isoslab_lanes a, isoslab_lanes b) {
#if defined(__x86_64__)
  return __builtin_ia32_maxps(a, b);
#else
  return (isoslab_lanes){LARGER(a[0], b[0]), LARGER(a[1], b[1]), LARGER(a[2], b[2]), 0};
#endif
}

/* Gives the lowest and the highest corner of the box that a triangle sweeps. */
ISOSLAB_INLINE void bound(const isoslab_smoother *own, const uint32_t *ids, float *corners) {
  isoslab_lanes low = isoslab_way_in_lanes(own, own->points, 0, own->result, ids[0]), high = low;
  ISOSLAB_UNROLL
  for (uint32_t i = 1; i < 6; i++) {
    const isoslab_lanes at =
        isoslab_way_in_lanes(own, own->points, 0, i < 3 ? own->result : own->start, ids[i % 3]);
    low = smaller(low, at);
    high = larger(high, at);
  }
  memcpy(corners, &low, sizeof low);
  memcpy(corners + 4, &high, sizeof high);
}

ISOSLAB_INLINE void add_triangles(const isoslab_smoother *own, uint32_t first, uint32_t count,
                                  bool only_counts, batch *entries) {
  float corners[8 * TRIANGLES];
  uint32_t ticks[8 * TRIANGLES], triangles[TRIANGLES], left = 0;
  for (uint32_t triangle = first; triangle < first + count; triangle++) {
    const uint32_t *ids = own->triangles + 3 * (uint64_t)triangle;
    if (ids[0] >= own->set.point_count) {
      own->is_changed[triangle] = 0; /* it has gone, but the rounds read words of these */
      continue;
    }
    bound(own, ids, corners + 8 * (size_t)left);
    triangles[left++] = triangle;
  }
  for (uint32_t i = 0; i < 8 * left; i++)
    ticks[i] = isoslab_tick_of(corners[i] * own->set.ticks);

  box_in_bin boxes[TRIANGLES], copies[MOST_BINS * TRIANGLES];
  uint8_t owners[MOST_BINS * TRIANGLES], seconds[MOST_BINS * TRIANGLES];
  size_t added = 0;
  for (size_t i = 0; i < left; i++) {
    isoslab_tick_box *box = &boxes[i].box;
    memcpy(box->low, ticks + 8 * i, sizeof box->low);
    memcpy(box->high, ticks + 8 * i + 4, sizeof box->high);
    box->level = isoslab_level_of(box);
    const uint32_t axes = isoslab_straddled_axes(box, box->level);
    isoslab_note_level(own, triangles[i], box->level, only_counts);
    memset(owners + added, (int)i, MOST_BINS);
    memcpy(seconds + added, subsets[axes], MOST_BINS);
    added += 0x84424221U >> 4 * axes & 15;
  }
  const size_t at = entries->count;
  for (size_t i = 0; i < added; i++) {
    copies[i] = boxes[owners[i]];
    copies[i].second = seconds[i];
    if (!only_counts)
      entries->triangles[at + i] = triangles[owners[i]];
  }
  for (size_t i = 0; i < added; i++) {
    const isoslab_binned_box binned =
        isoslab_box_in_bin(own, &copies[i].box, copies[i].box.level, copies[i].second);
    entries->bins[at + i] = binned.bin;
    if (!only_counts)
      entries->boxes[at + i] = binned.entry;
  }
  entries->count += (uint32_t)added;
}

/* Entries of one bin form a group. A bin whose slot another has taken starts a second group. */
ISOSLAB_INLINE void enter_batch(const isoslab_smoother *own, bool only_counts, batch *entries) {
  uint16_t slots[SLOTS] = {0}, groups[ENTRIES];
  uint32_t bins[ENTRIES + 1], sizes[ENTRIES + 1], group_count = 1;
  uint32_t *counters = only_counts ? own->bin_sizes : own->bin_ends;
  bins[0] = ~0U;
  for (uint32_t i = 0; i < entries->count; i++) {
    const uint32_t bin = entries->bins[i];
    uint32_t group = slots[bin % SLOTS];
    if (bins[group] != bin) {
      slots[bin % SLOTS] = (uint16_t)(group = group_count++);
      bins[group] = bin;
      sizes[group] = 0;
      __builtin_prefetch(counters + bin, 1);
    }
    sizes[group]++;
    groups[i] = (uint16_t)group;
  }
  uint32_t *places = sizes;
  for (uint32_t group = 1; group < group_count; group++) {
    places[group] = isoslab_atomic_add(counters + bins[group], sizes[group]);
    if (!only_counts) {
      __builtin_prefetch(own->boxes + places[group], 1);
      __builtin_prefetch(own->boxed + places[group], 1);
    }
  }
  for (uint32_t i = 0; !only_counts && i < entries->count; i++) {
    const uint32_t at = places[groups[i]]++;
    own->boxes[at] = entries->boxes[i];
    own->boxed[at] = entries->triangles[i];
  }
  entries->count = 0;
}

ISOSLAB_INLINE void enter_boxes(void *user, uint64_t begin, uint32_t count, bool only_counts) {
  const isoslab_smoother own = *(const isoslab_smoother *)user;
  batch entries;
  entries.count = 0;
  for (uint32_t done = 0; done < count; done += TRIANGLES) {
    add_triangles(&own, (uint32_t)begin + done, (uint32_t)isoslab_min(TRIANGLES, count - done),
                  only_counts, &entries);
    if (entries.count > ENTRIES - MOST_BINS * TRIANGLES || done + TRIANGLES >= count)
      enter_batch(&own, only_counts, &entries);
  }
}

ISOSLAB_INLINE void count_boxes(void *user, uint64_t begin, uint32_t count) {
  enter_boxes(user, begin, count, true);
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_count_boxes, count_boxes, count_boxes)

ISOSLAB_INLINE void list_boxes(void *user, uint64_t begin, uint32_t count) {
  enter_boxes(user, begin, count, false);
}
ISOSLAB_DEFINE_LOOP(isoslab_tuned_list_boxes, list_boxes, list_boxes)
