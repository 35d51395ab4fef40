/* A histogram takes up to three passes: for the range, for the counts, and for the values that lie
 * nearest to a split within their bins. */
#include "measure/histogram.h"

#include "measure/darkest.h"
#include "measure/keys.h"
#include "runtime/system.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

_Static_assert(ISOSLAB_BIN_LIMIT == ISOSLAB_MAX_BINS, "kernels and callers must agree");

/* The word after the last bin tells ranks of a failure. */
#define COUNT_WORDS (ISOSLAB_MAX_BINS + 1)
/* The bins are refined if outliers make the range more than this many times as wide. */
#define MOST_STRETCH 32

typedef struct owned_histogram {
  isoslab_histogram public;
  uint64_t counts[]; /* the automatic rule has a second set */
} owned_histogram;

/* The volume is one recipe, or else parts. */
typedef struct histogram_task {
  isoslab_context *context;
  isoslab_type type;
  const isoslab_recipe *recipe;
  isoslab_parts parts;
  isoslab_ranks ranks;
  double progress, progress_to;
  double progress_step; /* of one pass */
  isoslab_threshold_rule rule;
  double threshold; /* by that rule */
} histogram_task;

static isoslab_status pass_over_part(const histogram_task *task, size_t index,
                                     isoslab_key_pass *pass) {
  isoslab_fault *fault = &task->context->fault;
  isoslab_volume part = isoslab_volume_defaults();
  isoslab_status status = task->parts.get(task->parts.user, index, &part);
  if (status != ISOSLAB_OK)
    return ISOSLAB_FAIL(fault, status, "part %zu of the volume could not be had", index);
  isoslab_recipe recipe;
  ISOSLAB_TRY(isoslab_make_recipe(task->context, &part, &recipe));
  if (recipe.result.type != task->type)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "part %zu of the volume is %s, and not %s",
                        index, isoslab_type_name(recipe.result.type),
                        isoslab_type_name(task->type));
  if (!pass->counts)
    return isoslab_pass_over_keys(task->context, &recipe, pass);
  isoslab_key_pass own = *pass;
  if (!(own.counts = calloc(own.binning.bin_count, sizeof *own.counts)))
    return isoslab_out_of_memory(fault, own.binning.bin_count * sizeof *own.counts);
  status = isoslab_pass_over_keys(task->context, &recipe, &own);
  for (uint32_t bin = 0; bin < own.binning.bin_count; bin++)
    pass->counts[bin] += own.counts[bin];
  free(own.counts);
  return status;
}

/* Combines the results of all ranks. A rank that has failed takes part too, so that none waits
 * in vain, and an extra value at the end tells the others. */
static isoslab_status combine_ranks(const histogram_task *task, isoslab_key_pass *pass) {
  isoslab_fault *fault = &task->context->fault;
  /* With the sign bit flipped, keys keep their order as signed numbers. */
  int64_t keys[3] = {(int64_t)(pass->found.least ^ ISOSLAB_KEY_SIGN),
                     (int64_t)(~pass->found.greatest ^ ISOSLAB_KEY_SIGN)};
  int64_t *values = pass->counts ? (int64_t *)pass->counts : keys;
  size_t count = pass->counts ? pass->binning.bin_count : 2;
  values[count] = fault->status == ISOSLAB_OK ? 0 : -1;
  isoslab_status status =
      (pass->counts ? task->ranks.sum : task->ranks.minimum)(task->ranks.user, values, count + 1);
  if (status != ISOSLAB_OK || values[count] < 0)
    isoslab_record_fault(fault, status ? status : ISOSLAB_ERROR_IO,
                         "another rank failed to make its part of the histogram");
  pass->found = (isoslab_key_range){(uint64_t)keys[0] ^ ISOSLAB_KEY_SIGN,
                                    ~((uint64_t)keys[1] ^ ISOSLAB_KEY_SIGN)};
  return fault->status;
}

static isoslab_status run_pass(histogram_task *task, isoslab_key_pass *pass) {
  size_t count = task->recipe ? 1 : task->parts.count;
  pass->found = isoslab_no_keys();
  isoslab_status status = ISOSLAB_OK;
  for (size_t i = 0; i < count && status == ISOSLAB_OK; i++) {
    pass->progress_from = task->progress;
    pass->progress_to = task->progress =
        fmin(task->progress + task->progress_step / (double)count, task->progress_to);
    status = task->recipe ? isoslab_pass_over_keys(task->context, task->recipe, pass)
                          : pass_over_part(task, i, pass);
  }
  if (task->recipe) /* The ranks that share a call learn of a failure in another way. */
    ISOSLAB_TRY(status);
  return task->ranks.rank_count > 1 ? combine_ranks(task, pass) : status;
}

static bool is_integer(isoslab_type type) {
  return type < ISOSLAB_FLOAT32;
}

static long double value_of(isoslab_type type, uint64_t key) {
  if (is_integer(type))
    return type % 2 ? (long double)key : (long double)(int64_t)(key ^ ISOSLAB_KEY_SIGN);
  return type == ISOSLAB_FLOAT32 ? isoslab_float_of_key(key) : isoslab_double_of_key(key);
}

static isoslab_status refuse_nothing(isoslab_context *context) {
  return ISOSLAB_FAIL(
      &context->fault, ISOSLAB_ERROR_ARGUMENT,
      "there is no histogram: no voxel is finite, unhidden and within the cylinder");
}

static void choose_float_width(isoslab_type type, isoslab_binning *binning) {
  bool is_narrow = type == ISOSLAB_FLOAT32;
  double low = (double)value_of(type, binning->keys.least);
  double high = (double)value_of(type, binning->keys.greatest);
  binning->is_halved = !(high - low <= (is_narrow ? FLT_MAX : DBL_MAX));
  int exponent;
  frexp(binning->is_halved ? high / 2 - low / 2 : high - low, &exponent);
  double width =
      fmax(ldexp(1.0 / ISOSLAB_MAX_BINS, exponent), is_narrow ? FLT_TRUE_MIN : DBL_TRUE_MIN);
  binning->width = is_narrow ? isoslab_bits_of_float((float)width) : isoslab_bits_of_double(width);
}

static double width_of(isoslab_type type, const isoslab_binning *binning) {
  if (is_integer(type))
    return ldexp(1, (int)binning->shift);
  return (binning->is_halved ? 2.0 : 1.0) * (type == ISOSLAB_FLOAT32
                                                 ? isoslab_threshold_float(binning->width)
                                                 : isoslab_threshold_double(binning->width));
}

static isoslab_binning bins_over(isoslab_type type, isoslab_key_range keys) {
  isoslab_binning binning = {keys, .bin_count = ISOSLAB_MAX_BINS};
  if (!is_integer(type))
    choose_float_width(type, &binning);
  while (is_integer(type) && (keys.greatest - keys.least) >> binning.shift >= ISOSLAB_MAX_BINS)
    binning.shift++;
  binning.bin_count = isoslab_bin_of(type, &binning, keys.greatest) + 1;
  return binning;
}

static isoslab_status choose_bins(histogram_task *task, isoslab_binning *binning) {
  if (isoslab_type_size(task->type) <= 2) {
    uint32_t count = 1u << 8 * isoslab_type_size(task->type);
    uint64_t least = task->type % 2 ? 0 : ISOSLAB_KEY_SIGN - count / 2;
    *binning = (isoslab_binning){{least, least + count - 1}, .bin_count = count};
    return ISOSLAB_OK;
  }
  isoslab_key_pass range = {.limits = {0, UINT64_MAX}};
  ISOSLAB_TRY(run_pass(task, &range));
  if (range.found.least > range.found.greatest)
    return refuse_nothing(task->context);
  *binning = bins_over(task->type, range.found);
  return ISOSLAB_OK;
}

/* The greatest key that falls into `bin` or an earlier one. */
static uint64_t end_of_bin(isoslab_type type, const isoslab_binning *binning, size_t bin) {
  uint64_t low = binning->keys.least, high = binning->keys.greatest;
  while (high - low > 1) {
    uint64_t middle = low + (high - low) / 2;
    *(isoslab_bin_of(type, binning, middle) <= bin ? &low : &high) = middle;
  }
  return low;
}

static bool has_bin_for_each_value(isoslab_type type, const isoslab_binning *binning) {
  return is_integer(type) && binning->shift == 0;
}

static isoslab_status place_threshold(histogram_task *task, const isoslab_binning *binning,
                                      isoslab_split split, double *threshold) {
  uint64_t end = end_of_bin(task->type, binning, split.last_below);
  isoslab_key_pass nearest = {.limits = {end + 1, end},
                              .found = {binning->keys.least + split.first_above, end}};
  if (!has_bin_for_each_value(task->type, binning))
    ISOSLAB_TRY(run_pass(task, &nearest));
  long double below = value_of(task->type, nearest.found.greatest);
  long double above = value_of(task->type, nearest.found.least);
  *threshold = (double)(below / 2 + above / 2);
  if (*threshold <= below) /* no double lies between the two */
    *threshold = (double)above;
  return ISOSLAB_OK;
}

/* Outliers can stretch the bins until all other voxels share a few. Those are then counted again in
 * bins of their own range, and the outliers fall into the first and the last. */
static isoslab_status refine_bins(histogram_task *task, isoslab_key_pass *pass) {
  isoslab_binning *binning = &pass->binning;
  while (!has_bin_for_each_value(task->type, binning)) {
    isoslab_bin_range core = isoslab_core_bins(pass->counts, binning->bin_count);
    if (core.last - core.first >= binning->bin_count / MOST_STRETCH)
      break;
    isoslab_key_pass range = {.limits = binning->keys};
    if (core.first > 0)
      range.limits.least = end_of_bin(task->type, binning, core.first - 1) + 1;
    if (core.last + 1 < binning->bin_count)
      range.limits.greatest = end_of_bin(task->type, binning, core.last);
    ISOSLAB_TRY(run_pass(task, &range));
    if (range.found.least >= range.found.greatest)
      break;
    *binning = bins_over(task->type, range.found);
    memset(pass->counts, 0, ISOSLAB_MAX_BINS * sizeof *pass->counts);
    ISOSLAB_TRY(run_pass(task, pass));
  }
  return ISOSLAB_OK;
}

/* `pass` has a copy of the histogram's counts, of which Otsu's split is given. */
static isoslab_status split_darkest(histogram_task *task, isoslab_key_pass *pass,
                                    isoslab_split otsu) {
  const isoslab_key_range whole = pass->binning.keys;
  isoslab_split split;
  ISOSLAB_TRY(refine_bins(task, pass));
  if (!isoslab_darkest_split(pass->counts, pass->binning.bin_count, &split))
    return ISOSLAB_FAIL(&task->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is nothing to separate: the histogram shows one population of "
                        "values. Give a threshold, or reduce the noise by smoothing");
  if (memcmp(&whole, &pass->binning.keys, sizeof whole) == 0 && split.last_below == otsu.last_below)
    return ISOSLAB_OK;
  return place_threshold(task, &pass->binning, split, &task->threshold);
}

static isoslab_status find_thresholds(histogram_task *task, isoslab_key_pass pass,
                                      isoslab_histogram *histogram) {
  isoslab_fault *fault = &task->context->fault;
  isoslab_split otsu;
  histogram->threshold = NAN;
  if (!isoslab_otsu_split(pass.counts, pass.binning.bin_count, &otsu))
    return task->rule == ISOSLAB_THRESHOLD_GIVEN
               ? ISOSLAB_OK
               : ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                              "the volume is constant: every voxel is %.9g, so there is nothing "
                              "to separate",
                              histogram->lowest);
  ISOSLAB_TRY(place_threshold(task, &pass.binning, otsu, &histogram->threshold));
  task->threshold = histogram->threshold;
  if (task->rule < ISOSLAB_THRESHOLD_AUTO)
    return ISOSLAB_OK;
  uint64_t *copy = pass.counts + COUNT_WORDS;
  pass.counts = memcpy(copy, pass.counts, pass.binning.bin_count * sizeof *copy);
  return split_darkest(task, &pass, otsu);
}

/* The task's threshold starts as 0, so nothing is left to do for a level set. */
static bool is_level_set(const histogram_task *task, isoslab_key_range keys) {
  return task->rule == ISOSLAB_THRESHOLD_ZERO_OR_AUTO && value_of(task->type, keys.least) < 0 &&
         value_of(task->type, keys.greatest) > 0;
}

static isoslab_status fill_histogram(histogram_task *task, owned_histogram *own) {
  isoslab_key_pass pass = {.counts = own->counts};
  const isoslab_binning *binning = &pass.binning;
  ISOSLAB_TRY(choose_bins(task, &pass.binning));
  if (isoslab_type_size(task->type) > 2 && is_level_set(task, binning->keys))
    return ISOSLAB_OK;
  ISOSLAB_TRY(run_pass(task, &pass));
  isoslab_histogram *histogram = &own->public;
  size_t first = 0, last = 0;
  for (size_t bin = 0; bin < binning->bin_count; bin++) {
    first += histogram->voxel_count == 0 && own->counts[bin] == 0;
    last = own->counts[bin] ? bin : last;
    histogram->voxel_count += own->counts[bin];
  }
  if (histogram->voxel_count == 0)
    return refuse_nothing(task->context);
  isoslab_key_range keys = binning->keys;
  if (isoslab_type_size(task->type) <= 2)
    keys = (isoslab_key_range){keys.least + first, keys.least + last};
  histogram->lowest = (double)value_of(task->type, keys.least);
  histogram->highest = (double)value_of(task->type, keys.greatest);
  histogram->bin_width = width_of(task->type, binning);
  histogram->counts = own->counts + first;
  histogram->bin_count = last + 1 - first;
  return is_level_set(task, keys) ? ISOSLAB_OK : find_thresholds(task, pass, histogram);
}

static isoslab_status make_histogram(histogram_task *task, double progress_to,
                                     isoslab_histogram **histogram) {
  task->progress_step = progress_to / (isoslab_type_size(task->type) <= 2 ? 1 : 3);
  task->progress_to = progress_to;
  size_t size = sizeof(owned_histogram) +
                (task->rule >= ISOSLAB_THRESHOLD_AUTO ? 2 : 1) * sizeof(uint64_t[COUNT_WORDS]);
  owned_histogram *own = calloc(1, size);
  if (!own)
    return isoslab_out_of_memory(&task->context->fault, size);
  isoslab_status status = fill_histogram(task, own);
  if (status == ISOSLAB_OK)
    *histogram = &own->public;
  else
    free(own);
  return status;
}

isoslab_status isoslab_histogram_of_recipe(isoslab_context *context, const isoslab_recipe *recipe,
                                           isoslab_threshold_rule rule, double progress_to,
                                           isoslab_histogram **histogram, double *threshold) {
  histogram_task task = {
      .context = context, .type = recipe->result.type, .recipe = recipe, .rule = rule};
  if (context->ranks)
    task.ranks = *context->ranks;
  ISOSLAB_TRY(make_histogram(&task, progress_to, histogram));
  if (rule != ISOSLAB_THRESHOLD_GIVEN)
    *threshold = task.threshold;
  return ISOSLAB_OK;
}

void isoslab_histogram_destroy(isoslab_histogram *histogram) {
  free(histogram);
}

void isoslab_join_bins(const isoslab_histogram *histogram, size_t most_bins, double least_width,
                       uint64_t *counts, isoslab_histogram *joined) {
  const isoslab_histogram fine = *histogram;
  *joined = fine;
  int shift = 0;
  for (; joined->bin_count > isoslab_max(most_bins, 1) || joined->bin_width < least_width;
       joined->bin_width *= 2) {
    shift += joined->bin_count > 1;
    joined->bin_count = (joined->bin_count + 1) / 2;
  }
  joined->counts = memset(counts, 0, joined->bin_count * sizeof *counts);
  for (size_t bin = 0; bin < fine.bin_count; bin++)
    counts[bin >> shift] += fine.counts[bin];
}

static void histogram_of_volume(isoslab_context *context, const isoslab_volume *volume,
                                isoslab_threshold_rule rule, isoslab_histogram **histogram,
                                double *threshold) {
  isoslab_recipe recipe;
  if (isoslab_make_recipe(context, volume, &recipe) == ISOSLAB_OK)
    isoslab_histogram_of_recipe(context, &recipe, rule, 1, histogram, threshold);
}

static isoslab_status histogram_of_parts(isoslab_context *context, const isoslab_parts *parts,
                                         isoslab_threshold_rule rule, isoslab_histogram **histogram,
                                         double *threshold) {
  histogram_task task = {.context = context, .parts = isoslab_parts_defaults(), .rule = rule};
  ISOSLAB_TRY(isoslab_adopt_struct(&task.parts, sizeof task.parts, parts,
                                   ISOSLAB_SIZE_THROUGH(isoslab_parts, user), "list of parts",
                                   &context->fault));
  if (task.parts.ranks)
    ISOSLAB_TRY(isoslab_adopt_struct(&task.ranks, sizeof task.ranks, task.parts.ranks,
                                     ISOSLAB_SIZE_THROUGH(isoslab_ranks, user), "ranks struct",
                                     &context->fault));
  if (task.ranks.rank_count > 1 && (!task.ranks.minimum || !task.ranks.sum))
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "several ranks need the functions `minimum` and `sum`");
  task.type = task.parts.type;
  if (!isoslab_type_size(task.type) || (task.parts.count > 0 && !task.parts.get))
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the parts need a sample type and a function that gets them");
  ISOSLAB_TRY(make_histogram(&task, 1, histogram));
  *threshold = task.threshold;
  return ISOSLAB_OK;
}

isoslab_status isoslab_make_histogram(isoslab_context *context, const isoslab_volume *volume,
                                      isoslab_histogram **histogram) {
  if (!histogram)
    return isoslab_refuse_call(context, "the place for the histogram is NULL");
  *histogram = NULL;
  ISOSLAB_TRY(isoslab_begin_call(context));
  histogram_of_volume(context, volume, ISOSLAB_THRESHOLD_GIVEN, histogram, NULL);
  return isoslab_end_call(context);
}

static isoslab_status threshold_call(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_parts *parts, isoslab_threshold_rule rule,
                                     double *threshold) {
  if (!threshold)
    return isoslab_refuse_call(context, "the place for the threshold is NULL");
  *threshold = NAN;
  if (rule < ISOSLAB_THRESHOLD_OTSU || rule > ISOSLAB_THRESHOLD_ZERO_OR_AUTO)
    return isoslab_refuse_call(
        context, "the threshold rule must be 1 (Otsu), 2 (automatic) or 3 (zero or automatic)");
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_histogram *histogram = NULL;
  if (parts)
    histogram_of_parts(context, parts, rule, &histogram, threshold);
  else
    histogram_of_volume(context, volume, rule, &histogram, threshold);
  isoslab_histogram_destroy(histogram);
  return isoslab_end_call(context);
}

isoslab_status isoslab_find_threshold(isoslab_context *context, const isoslab_volume *volume,
                                      isoslab_threshold_rule rule, double *threshold) {
  return threshold_call(context, volume, NULL, rule, threshold);
}

isoslab_status isoslab_find_threshold_of_parts(isoslab_context *context, const isoslab_parts *parts,
                                               isoslab_threshold_rule rule, double *threshold) {
  return threshold_call(context, NULL, parts, rule, threshold);
}

isoslab_status isoslab_otsu(isoslab_context *context, const isoslab_volume *volume,
                            double *threshold) {
  return isoslab_find_threshold(context, volume, ISOSLAB_THRESHOLD_OTSU, threshold);
}

isoslab_status isoslab_otsu_of_parts(isoslab_context *context, const isoslab_parts *parts,
                                     double *threshold) {
  return isoslab_find_threshold_of_parts(context, parts, ISOSLAB_THRESHOLD_OTSU, threshold);
}
