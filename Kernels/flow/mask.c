/* Reads and prepares this rank's slices in batches, and keeps one bit for each voxel. */
#include "flow/flow_job.h"

#include "measure/plug.h"
#include "measure/side.h"
#include "runtime/reading.h"
#include "volume/classify.h"
#include "volume/inputs.h"
#include "volume/threshold.h"

/* Samples that are classified at a time. */
enum { PIECE_WORDS = 32, PIECE = 64 * PIECE_WORDS, GRAIN = 1 << 17 };
#define LARGEST_BATCH (256 * ISOSLAB_MIB)

typedef struct batch {
  flow_job *job;
  isoslab_simd simd;
  int64_t first_slice;
  const char *samples;
  uint8_t *outside; /* the cylinder's flags, or NULL */
} batch;

static void hide(uint64_t *counted, const uint8_t *flags, uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    counted[i / 64] &= ~((uint64_t)((flags[i] & ISOSLAB_POINT_HIDDEN) != 0) << i % 64);
}

/* Sorts `count` samples from x on in a row of the batch. */
static void sort_piece(const batch *own, uint64_t row, uint64_t x, uint64_t count, uint64_t *pores,
                       uint64_t *counted) {
  const flow_job *job = own->job;
  const isoslab_volume *image = &job->image, *volume = &job->volume;
  const uint64_t at = row * image->dims[0] + x, word_count = isoslab_divide_up(count, 64);
  const char *samples = own->samples + at * isoslab_type_size(image->type);
  const isoslab_threshold limit = isoslab_threshold_of(image->type, job->options.threshold);
  memset(counted, 255, word_count * sizeof *counted);
  counted[word_count - 1] >>= 64 * word_count - count;
  if (!limit.can_cross)
    memset(pores, job->options.threshold <= 0 ? 255 : 0, word_count * sizeof *pores);
  else if (isoslab_classify(own->simd, image->type, samples, count, limit.bits, pores))
    isoslab_classify(own->simd, image->type, samples, count, isoslab_number_threshold(image->type),
                     counted);
  if (own->outside)
    hide(counted, own->outside + at, count);
  if (volume->point_flags) {
    const int64_t y = (int64_t)row % image->dims[1] + image->start[1] - volume->start[1];
    const int64_t z =
        (int64_t)row / image->dims[1] + own->first_slice + image->start[2] - volume->start[2];
    hide(counted,
         volume->point_flags + (z * volume->dims[1] + y) * volume->dims[0] + x +
             (image->start[0] - volume->start[0]),
         count);
  }
  for (uint64_t i = 0; i < word_count; i++)
    pores[i] = (job->options.pore == ISOSLAB_PHASE_ABOVE ? pores[i] : ~pores[i]) & counted[i];
}

static void set_bit(uint64_t *words, uint64_t x) {
  words[x / 64] |= UINT64_C(1) << x % 64;
}

/* Gives each bit of `word`, which starts at x, `refine` bits in the row. */
static void store_word(uint64_t *row, uint64_t x, uint64_t word, int refine) {
  if (refine == 1)
    row[x / 64] = word;
  for (; refine > 1 && word; word &= word - 1)
    for (int k = 0; k < refine; k++)
      set_bit(row, (x + isoslab_lowest_bit(word)) * refine + k);
}

static void sort_rows(void *user, uint64_t begin, uint64_t end) {
  const batch *own = user;
  flow_job *job = own->job;
  flow_mask *mask = &job->mask;
  const uint64_t width = job->image.dims[0], height = job->image.dims[1], last = job->dims[0] - 1;
  const uint32_t corner = isoslab_corner_length((uint32_t)width);
  const isoslab_chord middle = {corner, (uint32_t)width - corner};
  flow_mask sums = {0};
  for (uint64_t row = begin; row < end; row++) {
    const int64_t z = own->first_slice + (int64_t)(row / height);
    const bool is_own = z >= job->first_slice && z < job->end_slice;
    const bool is_near_end = isoslab_is_near_end(row % height, height);
    uint64_t *words = flow_mask_row(job, (int64_t)(row % height), z);
    memset(words, 0, mask->row_words * sizeof *words);
    for (uint64_t x = 0; x < width; x += PIECE) {
      uint64_t pores[PIECE_WORDS], counted[PIECE_WORDS];
      const uint64_t count = isoslab_min(width - x, PIECE);
      sort_piece(own, row, x, count, pores, counted);
      for (uint64_t i = 0; 64 * i < count; i++) {
        store_word(words, x + 64 * i, pores[i], job->refine[0]);
        if (!is_own)
          continue;
        const uint64_t corners = is_near_end ? ~isoslab_chord_bits(middle, x / 64 + i) : 0;
        sums.pore_count += isoslab_popcount(pores[i]);
        sums.counted_count += isoslab_popcount(counted[i]);
        sums.corner_pore_count += corners ? isoslab_popcount(pores[i] & corners) : 0;
        sums.corner_counted_count += corners ? isoslab_popcount(counted[i] & corners) : 0;
      }
    }
    if (flow_has_axis(job, 0) && words[last / 64] >> last % 64 & 1)
      set_bit(words, last + 1); /* a phantom */
  }
  isoslab_atomic_add(&mask->pore_count, sums.pore_count);
  isoslab_atomic_add(&mask->counted_count, sums.counted_count);
  isoslab_atomic_add(&mask->corner_pore_count, sums.corner_pore_count);
  isoslab_atomic_add(&mask->corner_counted_count, sums.corner_counted_count);
}

static isoslab_status fetch(flow_job *job, const isoslab_volume *volume, int64_t count, void *room,
                            batch *own) {
  const isoslab_volume *image = &job->image;
  own->samples = room;
  if (volume->preparation) {
    const int64_t start[3] = {image->start[0], image->start[1], image->start[2] + own->first_slice};
    const int64_t dims[3] = {image->dims[0], image->dims[1], count};
    return isoslab_note_call(
        &job->calls, isoslab_prepare(job->context, volume, start, dims, room, own->outside));
  }
  if (volume->read)
    return isoslab_read_slices(volume, own->first_slice, count, room, job->fault);
  own->samples = (const char *)volume->samples + own->first_slice * image->dims[0] *
                                                     image->dims[1] *
                                                     isoslab_type_size(image->type);
  return ISOSLAB_OK;
}

static isoslab_status read_batches(flow_job *job, const isoslab_volume *volume, uint64_t thickness,
                                   batch own, void *room, uint64_t held_bytes) {
  const flow_mask *mask = &job->mask;
  isoslab_team *team = isoslab_team_create(isoslab_thread_count(job->context));
  if (!team)
    return isoslab_out_of_memory(job->fault, sizeof(isoslab_thread));
  for (int64_t count = 0; own.first_slice < mask->end_slice; own.first_slice += count) {
    count = (int64_t)isoslab_min(thickness, mask->end_slice - own.first_slice);
    const double done = (double)(own.first_slice + count - mask->first_slice) /
                        (double)(mask->end_slice - mask->first_slice);
    isoslab_next_call(&job->calls, FLOW_READING_PROGRESS * done, held_bytes);
    if (!isoslab_relay_progress(&job->calls, 0))
      isoslab_record_fault(job->fault, ISOSLAB_CANCELLED, "cancelled");
    if (job->fault->status != ISOSLAB_OK || fetch(job, volume, count, room, &own) != ISOSLAB_OK)
      break;
    isoslab_parallel_for(team, count * job->image.dims[1],
                         isoslab_divide_up(GRAIN, job->image.dims[0]), sort_rows, &own);
  }
  isoslab_team_destroy(team);
  return job->fault->status;
}

static isoslab_status read_own_slices(flow_job *job, const isoslab_volume *volume,
                                      uint64_t *held_bytes) {
  flow_mask *mask = &job->mask;
  const bool has_slices = job->first_slice < job->end_slice;
  mask->first_slice = job->first_slice - (has_slices && job->first_slice > 0);
  mask->end_slice = job->end_slice + (job->end_slice < job->image.dims[2]);
  mask->row_words = job->dims[0] / 64 + 1;
  const uint64_t depth = mask->end_slice - mask->first_slice;
  const uint64_t area = job->image.dims[0] * job->image.dims[1];
  mask->bits.size = depth * job->image.dims[1] * mask->row_words * sizeof(uint64_t);

  const isoslab_preparation *steps = volume->preparation;
  const uint64_t sample_size = steps || volume->read ? isoslab_type_size(job->image.type) : 0;
  const uint64_t flag_size = steps && steps->cylinder != ISOSLAB_CYLINDER_NONE;
  const uint64_t budget = job->calls.host_bytes, slice_size = area * (sample_size + flag_size);
  const uint64_t spare = budget - isoslab_min(mask->bits.size, budget);
  const uint64_t thickness = isoslab_min(
      depth, isoslab_max(isoslab_min(spare / 4, LARGEST_BATCH) / isoslab_max(slice_size, 1), 1));
  *held_bytes =
      isoslab_working_cost(mask->bits.size) + isoslab_working_cost(thickness * slice_size) + 1;
  if (*held_bytes >= budget || job->calls.is_planning) {
    job->calls.report.needed_host_bytes = 1;
    return ISOSLAB_ERROR_BUDGET;
  }
  isoslab_block *room = NULL;
  isoslab_pool *pool = job->context->pool;
  ISOSLAB_TRY(isoslab_working_block(pool, mask->bits.size, &mask->bits.block, job->fault));
  ISOSLAB_TRY(isoslab_working_block(pool, thickness * slice_size, &room, job->fault));
  mask->bits.host = isoslab_block_data(mask->bits.block);
  job->host_bytes = isoslab_working_cost(mask->bits.size);
  batch own = {job, isoslab_simd_level(), .first_slice = mask->first_slice};
  if (flag_size && room)
    own.outside = (uint8_t *)room->data + thickness * area * sample_size;
  read_batches(job, volume, thickness, own, isoslab_block_data(room), *held_bytes);
  isoslab_block_release(room);
  return job->fault->status;
}

static isoslab_status read_prepared(flow_job *job, uint64_t *held_bytes) {
  job->fitted = isoslab_preparation_defaults();
  ISOSLAB_TRY(isoslab_check_volume_data(&job->volume, job->fault));
  if (job->volume.preparation && !job->calls.is_planning) {
    ISOSLAB_TRY(isoslab_note_call(
        &job->calls, isoslab_fit_preparation(job->context, &job->volume, &job->fitted)));
    job->volume.preparation = &job->fitted;
  }
  isoslab_volume volume = job->volume;
  if (volume.component_count > 1)
    volume.preparation = &job->fitted; /* which picks the component */
  return read_own_slices(job, &volume, held_bytes);
}

static isoslab_status check_default_side(flow_job *job) {
  const flow_mask *mask = &job->mask;
  if (job->options.pore != ISOSLAB_PHASE_DEFAULT ||
      !isoslab_is_mostly_pore(mask->pore_count, mask->counted_count))
    return ISOSLAB_OK;
  isoslab_histogram *histogram = NULL;
  isoslab_context *context =
      isoslab_next_call(&job->calls, FLOW_READING_PROGRESS, job->host_bytes + 1);
  if (isoslab_note_call(&job->calls, isoslab_make_histogram(context, &job->volume, &histogram)) ==
      ISOSLAB_OK)
    isoslab_check_default_side(histogram, mask->pore_count, mask->counted_count, job->fault);
  isoslab_histogram_destroy(histogram);
  return job->fault->status;
}

/* The pores are not counted yet, so this assumes those of a porous rock. */
static void restate_budget(flow_job *job, uint64_t held_bytes) {
  uint64_t *needed = &job->calls.report.needed_host_bytes;
  if (*needed == 0)
    return;
  const uint64_t area = job->dims[0] * job->dims[1];
  const uint64_t depth = (job->mask.end_slice - job->mask.first_slice) * job->refine[2];
  job->host_bytes = held_bytes;
  const uint64_t bytes = flow_foresee_bytes(job, depth * (area / 3 + 2 * ISOSLAB_GROUP));
  isoslab_clear_fault(job->fault);
  flow_refuse_host_budget(job, isoslab_max(bytes, 2 * (*needed + held_bytes)), needed);
  *needed = *needed > job->calls.host_bytes ? *needed : 0; /* a plan may lack nothing */
}

isoslab_status flow_read_mask(flow_job *job) {
  flow_mask *mask = &job->mask;
  uint64_t held_bytes = 0;
  if (read_prepared(job, &held_bytes) == ISOSLAB_ERROR_BUDGET)
    restate_budget(job, held_bytes);
  ISOSLAB_TRY(flow_agree(job));
  uint64_t *const counts[] = {&mask->pore_count, &mask->counted_count, &mask->corner_pore_count,
                              &mask->corner_counted_count};
  for (size_t i = 0; i < sizeof counts / sizeof(void *); i++)
    flow_add_up(job, (int64_t *)counts[i], 1);
  const int64_t narrowest = (int64_t)isoslab_min(job->image.dims[0], job->image.dims[1]);
  flow_choose_axes(job, isoslab_corner_length(narrowest) > 0 && mask->corner_counted_count == 0);
  if (mask->counted_count == 0)
    isoslab_record_fault(job->fault, ISOSLAB_ERROR_ARGUMENT,
                         "no voxel counts: all are NaN, hidden or outside the cylinder");
  else if (job->ranks.rank == 0)
    check_default_side(job);
  return flow_agree(job);
}

isoslab_status flow_warn_of_plug(flow_job *job) {
  const flow_mask *mask = &job->mask;
  const struct isoslab_sums sums = {.counted = mask->counted_count,
                                    .pores = mask->pore_count,
                                    .corner_counted = mask->corner_counted_count,
                                    .corner_pores = mask->corner_pore_count};
  isoslab_recipe recipe;
  if (job->ranks.rank == 0 &&
      isoslab_make_recipe(job->context, &job->volume, &recipe) == ISOSLAB_OK)
    isoslab_warn_of_plug(job->context, &recipe, &sums);
  return flow_agree(job);
}
