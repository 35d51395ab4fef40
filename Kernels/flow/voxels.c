/* Numbers the pore voxels, and finds each one's neighbours. Every pore on one of the image's high
 * faces gets a phantom beyond it, so that the same numbers serve all axes. */
#include "flow/flow_job.h"

#include "runtime/loops.h"

#include <inttypes.h>

#define EVEN_BITS UINT64_C(0x5555555555555555)

/* The voxels of a refined row, with phantoms. */
typedef struct voxel_row {
  const uint64_t *words;
  int64_t length; /* bits from here on do not count */
} voxel_row;

static voxel_row row_at(const flow_job *job, int64_t y, int64_t z) {
  const int64_t *dims = job->dims;
  const int beyond = (y == dims[1]) + (z == dims[2]);
  if (y < 0 || z < 0 || y >= dims[1] + flow_has_axis(job, 1) || z >= job->levels->layer_count ||
      beyond > 1)
    return (voxel_row){NULL, 0};
  return (voxel_row){flow_mask_row(job, (y - (y == dims[1])) / job->refine[1],
                                   (z - (z == dims[2])) / job->refine[2]),
                     dims[0] + !beyond};
}

ISOSLAB_INLINE uint64_t word_at(voxel_row row, int64_t index) {
  const int64_t left = row.length - 64 * index;
  if (index < 0 || left <= 0)
    return 0;
  return left < 64 ? row.words[index] & ((UINT64_C(1) << left) - 1) : row.words[index];
}

/* The bits of a row's words that have this colour. */
static uint64_t colour_bits(int64_t y, int64_t z, int colour) {
  return EVEN_BITS << ((y + z + colour) & 1);
}

typedef struct numbering {
  flow_job *job;
  int64_t first_layer, row_count;
  flow_array row_starts; /* int32: for each colour, counted from the slice's start */
} numbering;

static int32_t *row_start(const numbering *own, int64_t y, int64_t z) {
  return (int32_t *)own->row_starts.host + 2 * ((z - own->first_layer) * own->row_count + y);
}

static void count_slice(flow_job *job, int level, int64_t z, void *user) {
  const numbering *own = user;
  const flow_level *voxels = &job->levels[level];
  int32_t counts[2] = {0, 0};
  for (int64_t y = 0; y < own->row_count; y++) {
    const voxel_row row = row_at(job, y, z);
    memcpy(row_start(own, y, z), counts, sizeof counts);
    for (int64_t index = 0; 64 * index < row.length; index++)
      for (int colour = 0; colour < 2; colour++)
        counts[colour] +=
            (int32_t)isoslab_popcount(word_at(row, index) & colour_bits(y, z, colour));
  }
  for (int colour = 0; colour < 2 && z >= voxels->first && z < voxels->end; colour++)
    ((int64_t *)job->words.host)[2 * z + colour] = counts[colour];
}

static int32_t first_item(const numbering *own, voxel_row row, int64_t y, int64_t z, int colour) {
  const flow_level *voxels = own->job->levels;
  return row.length
             ? colour * voxels->half + flow_layer_start(voxels, z) + row_start(own, y, z)[colour]
             : 0;
}

/* Gives the item after the row's last of this colour. All neighbours have the other colour. */
ISOSLAB_INLINE int32_t link_row(const numbering *own, int64_t y, int64_t z, int colour) {
  static const int steps[4][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
  const flow_job *job = own->job;
  const int64_t plane = flow_node_count(job->levels), width = job->dims[0];
  int32_t *links = job->links.host;
  uint32_t *places = job->levels->places.host;
  uint16_t *faces = job->faces.host;
  const uint64_t chosen = colour_bits(y, z, colour);
  const voxel_row row = row_at(job, y, z);
  voxel_row beside[4];
  int32_t item = first_item(own, row, y, z, colour), along = first_item(own, row, y, z, !colour);
  int32_t next[4], real_sides = 0xFFF;
  for (int k = 0; k < 4; k++) {
    beside[k] = row_at(job, y + steps[k][0], z + steps[k][1]);
    next[k] = first_item(own, beside[k], y + steps[k][0], z + steps[k][1], !colour);
  }
  real_sides &= ~((y + 1 == job->dims[1]) << 6 | (z + 1 == job->dims[2]) << 10);
  const bool is_real = y < job->dims[1] && z < job->dims[2];
  const uint32_t row_place = (uint32_t)y << job->x_bits;

  for (int64_t index = 0; 64 * index < row.length; index++) {
    const uint64_t word = word_at(row, index);
    const uint64_t before = word << 1 | word_at(row, index - 1) >> 63;
    const uint64_t after = word >> 1 | word_at(row, index + 1) << 63;
    uint64_t around[4];
    for (int k = 0; k < 4; k++)
      around[k] = word_at(beside[k], index) & chosen;
    for (uint64_t left = word & chosen; left; left &= left - 1, item++) {
      const uint32_t bit = isoslab_lowest_bit(left);
      const uint64_t below = (UINT64_C(1) << bit) - 1;
      const int64_t x = 64 * index + bit;
      const int32_t following = along + (int32_t)isoslab_popcount(word & ~chosen & below);
      const int32_t has_low = (int32_t)(before >> bit & 1), has_high = (int32_t)(after >> bit & 1);
      int32_t open = has_low | (has_high & (x + 1 < width)) << 2;
      links[item] = -has_low & (following - 1);
      links[plane + item] = -has_high & following;
      ISOSLAB_UNROLL
      for (int k = 0; k < 4; k++) {
        const int32_t has = (int32_t)(around[k] >> bit & 1);
        links[(2 + k) * plane + item] =
            -has & (next[k] + (int32_t)isoslab_popcount(around[k] & below));
        open |= has << (4 + 2 * k);
      }
      faces[item] = (uint16_t)(is_real && x < width ? (open & real_sides) | FLOW_IS_PORE : 0);
      places[item] = row_place | (uint32_t)x;
    }
    along += (int32_t)isoslab_popcount(word & ~chosen);
    for (int k = 0; k < 4; k++)
      next[k] += (int32_t)isoslab_popcount(around[k]);
  }
  return item;
}

/* Makes items that stand for no voxel of this rank's. */
static void blank(const flow_job *job, int32_t first, int32_t end) {
  const size_t count = end - first;
  for (int side = 0; side < 6; side++)
    memset((int32_t *)job->links.host + side * flow_node_count(job->levels) + first, 0,
           count * sizeof(int32_t));
  memset((uint16_t *)job->faces.host + first, 0, count * sizeof(uint16_t));
  memset((uint32_t *)job->levels->places.host + first, 0, count * sizeof(uint32_t));
}

ISOSLAB_INLINE void link_slices(void *user, uint64_t begin, uint32_t count) {
  const numbering *own = user;
  const flow_level *voxels = own->job->levels;
  for (int64_t z = voxels->first + (int64_t)begin; count-- > 0; z++)
    for (int colour = 0; colour < 2; colour++) {
      int32_t end = colour * voxels->half + flow_layer_start(voxels, z);
      for (int64_t y = 0; y < own->row_count; y++)
        end = (int32_t)isoslab_max(end, link_row(own, y, z, colour));
      blank(own->job, end, colour * voxels->half + flow_layer_start(voxels, z + 1));
    }
}

static isoslab_range_fn choose_linking(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(choose_linking, link_slices, link_slices)

/* The first coarse level that is no larger is solved by its inverse. That takes time to find, but
 * each level that it replaces would double a cycle's launches. */
static uint64_t most_dense_nodes(const flow_job *job) {
  return flow_pore_count(job) < 2000000 ? 256 : 640;
}

isoslab_status flow_lay_out(flow_job *job, int index) {
  flow_level *level = &job->levels[index];
  int64_t *counts = job->words.host;
  flow_take(job, &level->starts, (level->layer_count + 1) * sizeof(int32_t), false);
  ISOSLAB_TRY(flow_agree(job));
  if (index == 0 || !level[-1].is_whole)
    flow_add_up(job, counts, 2 * level->layer_count);
  const uint64_t step = index == 0 ? ISOSLAB_GROUP : 1;
  uint64_t total = step;
  for (int64_t z = 0; z < level->layer_count; z++) {
    counts[z] = (int64_t)isoslab_round_up(isoslab_max(counts[2 * z], counts[2 * z + 1]), step);
    total += counts[z];
  }
  if (index > 0 && job->dense_level == 0 && 2 * total <= most_dense_nodes(job))
    job->dense_level = index;
  level->is_whole = job->ranks.rank_count == 1 || index >= job->split_levels || job->dense_level;
  if (level->is_whole) {
    level->first = 0;
    level->end = level->layer_count;
  }
  int32_t *starts = level->starts.host;
  total = step + (index > 0 && index == job->dense_level ? -total % (FLOW_DENSE_STEP / 2) : 0);
  for (int64_t z = 0; z < level->layer_count; z++) {
    starts[z] = (int32_t)total;
    total += level->first < level->end && z >= level->first - 1 && z <= level->end ? counts[z] : 0;
  }
  level->half = starts[level->layer_count] = (int32_t)total;
  if (2 * total > ISOSLAB_MAX_FLOW_PORES)
    isoslab_record_fault(job->fault, ISOSLAB_ERROR_LIMIT,
                         "one process would hold %" PRIu64 " pore voxels, and the limit is %" PRId64
                         "; crop the scan, refine it less, or share it among more MPI ranks",
                         2 * total, ISOSLAB_MAX_FLOW_PORES);
  return flow_agree(job);
}

static isoslab_status link_voxels(flow_job *job, numbering *own) {
  flow_level *voxels = job->levels;
  const uint64_t count = flow_node_count(voxels), slice_count = voxels->end - voxels->first;
  job->foreseen_bytes = flow_foresee_bytes(job, count);
  flow_take(job, &job->links, 6 * count * sizeof(int32_t), false);
  flow_take(job, &job->faces, count * sizeof(uint16_t), false);
  flow_take(job, &voxels->places, count * sizeof(uint32_t), false);
  flow_take(job, &job->slice_starts, (slice_count + 1) * sizeof(int32_t), true);
  flow_take(job, &job->slice_sums, slice_count * sizeof(float), true);
  ISOSLAB_TRY(flow_agree(job));
  memcpy(job->slice_starts.host, (int32_t *)voxels->starts.host + voxels->first,
         (slice_count + 1) * sizeof(int32_t));
  for (int32_t base = 0; base <= voxels->half; base += voxels->half) {
    blank(job, base, base + flow_layer_start(voxels, voxels->first));
    blank(job, base + flow_layer_start(voxels, voxels->end), base + voxels->half);
  }
  isoslab_parallel_for(job->worker->team, slice_count, 1, choose_linking(job->simd), own);
  return ISOSLAB_OK;
}

isoslab_status flow_number_voxels(flow_job *job) {
  flow_level *voxels = job->levels;
  const int64_t depth = job->image.dims[2];
  voxels->layer_count = job->dims[2] + flow_has_axis(job, 2);
  voxels->first =
      job->first_slice < depth ? job->first_slice * job->refine[2] : voxels->layer_count;
  voxels->end = job->end_slice < depth ? job->end_slice * job->refine[2] : voxels->layer_count;
  const bool has_slices = voxels->first < voxels->end;
  numbering own = {job, voxels->first - (has_slices && voxels->first > 0),
                   .row_count = job->dims[1] + flow_has_axis(job, 1)};
  const int64_t end = voxels->end + (voxels->end < voxels->layer_count);
  job->foreseen_bytes = flow_foresee_bytes(job, flow_pore_count(job) / job->ranks.rank_count);
  flow_take(job, &job->words, (2 * voxels->layer_count + 1) * sizeof(int64_t), true);
  flow_take(job, &own.row_starts, 2 * (end - own.first_layer) * own.row_count * sizeof(int32_t),
            false);
  flow_for_layers(job, 0, own.first_layer, end, count_slice, &own);
  isoslab_status status = flow_lay_out(job, 0);
  if (status == ISOSLAB_OK)
    status = link_voxels(job, &own);
  flow_drop(job, &own.row_starts);
  flow_drop(job, &job->mask.bits);
  return status;
}
