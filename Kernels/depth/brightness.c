/* What the first frame decides: which pixels are kept, and how each is scaled.
 *
 * Ranks are found digit by digit, in passes over the frame, so that it need not fit the budget. */
#include "depth/depth_job.h"

#include <math.h>

enum { DIGIT_BITS = 11, DIGIT_COUNT = 1 << DIGIT_BITS };
#define SIGN_BIT (UINT64_C(1) << 63)

/* Converts samples to double. One that is not finite becomes 0, so that its pixel is left out. */
static void widen(isoslab_type type, const void *samples, uint64_t first, uint32_t count,
                  double *values) {
#define WIDEN_CASE(code, T)                                                                        \
  case code:                                                                                       \
    for (uint32_t i = 0; i < count; i++) {                                                         \
      double value = (double)ISOSLAB_AT(T, samples, first + i);                                    \
      values[i] = (code) < ISOSLAB_FLOAT32 || isfinite(value) ? value : 0;                         \
    }                                                                                              \
    return;
  switch (type) { ISOSLAB_ALL_TYPES(WIDEN_CASE) }
  memset(values, 0, count * sizeof *values);
}

typedef struct survey {
  const isoslab_depth_job *job;
  void *buffer;
  int64_t buffer_rows;
  bool holds_frame;
  isoslab_fault *fault;
} survey;

typedef void (*visit_fn)(void *user, const double *values, uint32_t count);

static isoslab_status visit_frame(survey *self, visit_fn visit, void *user) {
  const isoslab_wire_scan *scan = &self->job->scan;
  const int64_t width = scan->dims[0], height = scan->dims[1];
  for (int64_t row = 0, rows; row < height; row += rows) {
    rows = scan->read && self->buffer_rows < height - row ? self->buffer_rows : height - row;
    if (scan->read && !self->holds_frame) {
      isoslab_status status = scan->read(scan->read_user, 1, 1, row, rows, self->buffer);
      if (status != ISOSLAB_OK)
        return ISOSLAB_FAIL(self->fault, status, "image 1 could not be read");
      self->holds_frame = rows == height;
    }
    uint64_t first = scan->read ? 0 : (uint64_t)(width * height);
    for (uint64_t done = 0, count; done < (uint64_t)(rows * width); done += count) {
      double values[ISOSLAB_LONGEST_RUN];
      count = isoslab_min(ISOSLAB_LONGEST_RUN, (uint64_t)(rows * width) - done);
      widen(scan->type, scan->read ? self->buffer : scan->images, first + done, (uint32_t)count,
            values);
      visit(user, values, (uint32_t)count);
    }
  }
  return ISOSLAB_OK;
}

/* Keys are the bits of doubles, changed so that they sort as the values do. */
typedef struct digit_pass {
  uint64_t key, known_bits;
  int shift;
  uint64_t counts[DIGIT_COUNT];
} digit_pass;

static void count_digits(void *user, const double *values, uint32_t count) {
  digit_pass *pass = user;
  for (uint32_t i = 0; i < count; i++) {
    uint64_t bits = isoslab_bits_of_double(values[i]),
             key = bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
    pass->counts[key >> pass->shift & (DIGIT_COUNT - 1)] += (key & pass->known_bits) == pass->key;
  }
}

/* Finds the value that has `rank` others before it in rising order. */
static isoslab_status find_ranked(survey *self, uint64_t rank, double *value) {
  /* The leading 27 bits of a double tell 16-bit integers apart. */
  const int lowest_bit = isoslab_type_size(self->job->scan.type) <= 2 ? 37 : 0;
  digit_pass pass = {.shift = 64};
  while (pass.shift > lowest_bit) {
    pass.shift = pass.shift > DIGIT_BITS ? pass.shift - DIGIT_BITS : 0;
    memset(pass.counts, 0, sizeof pass.counts);
    ISOSLAB_TRY(visit_frame(self, count_digits, &pass));
    uint64_t digit = 0;
    while (digit + 1 < DIGIT_COUNT && rank >= pass.counts[digit])
      rank -= pass.counts[digit++];
    pass.key |= digit << pass.shift;
    pass.known_bits = UINT64_MAX << pass.shift;
  }
  *value = isoslab_double_from_bits((pass.key & SIGN_BIT ? pass.key ^ SIGN_BIT : ~pass.key) &
                                    pass.known_bits);
  return ISOSLAB_OK;
}

/* These sums are over the values below `top`, each with `top` subtracted. */
typedef struct moments {
  double top, sum, square_sum;
} moments;

static void add_moments(void *user, const double *values, uint32_t count) {
  moments *dim = user;
  for (uint32_t i = 0; i < count; i++) {
    double below = isoslab_sweep_min_double(values[i] - dim->top, 0);
    dim->sum += below;
    dim->square_sum += below * below;
  }
}

/* The mean of the dimmer half, plus five sample standard deviations. */
static isoslab_status find_threshold(survey *self, uint64_t pixel_count, double *threshold) {
  uint64_t half = isoslab_max(pixel_count / 2, 1);
  moments dim = {0};
  ISOSLAB_TRY(find_ranked(self, half - 1, &dim.top));
  ISOSLAB_TRY(visit_frame(self, add_moments, &dim));
  double mean = dim.sum / (double)half;
  double variance = half > 1 ? (dim.square_sum - mean * dim.sum) / (double)(half - 1) : 0;
  *threshold = dim.top + mean + 5 * sqrt(fmax(variance, 0));
  return ISOSLAB_OK;
}

static double first_gain(const isoslab_depth_job *job) {
  return job->scan.monitor ? job->monitor_mean / job->scan.monitor[2] : 1.0;
}

isoslab_status isoslab_find_brightness_cutoff(isoslab_depth_job *job, void *buffer,
                                              uint64_t buffer_size, isoslab_fault *fault) {
  const isoslab_depth_options *options = &job->options;
  uint64_t row_size = job->sweep.column_count * isoslab_type_size(job->scan.type);
  uint64_t pixel_count = (uint64_t)job->sweep.column_count * job->row_count;
  survey self = {job, buffer, (int64_t)(buffer_size / row_size), false, fault};
  double dimmest_kept = 1; /* this leaves out the same pixels as the dimmest value would */
  if (options->percent < 100) {
    uint64_t rank = (uint64_t)((double)pixel_count * (100 - options->percent) / 100);
    ISOSLAB_TRY(find_ranked(&self, isoslab_min(rank, pixel_count - 1), &dimmest_kept));
  }
  job->summary.cutoff = fmax(1, trunc(dimmest_kept));
  job->summary.threshold = options->exponent > 0 ? options->threshold : 0;
  if (options->exponent > 0 && options->threshold == 0) {
    ISOSLAB_TRY(find_threshold(&self, pixel_count, &job->summary.threshold));
    job->summary.threshold *= first_gain(job);
  }
  return ISOSLAB_OK;
}

void isoslab_weigh_run(isoslab_depth_job *job, const isoslab_depth_chunk *chunk, uint64_t run,
                       void *weights) {
  isoslab_depth_run place = isoslab_locate_run(job, run);
  double values[ISOSLAB_LONGEST_RUN] = {0}, exponent = job->options.exponent;
  widen(job->scan.type, chunk->images, place.first_pixel, place.column_count, values);
  uint64_t kept_count = 0;
  for (uint32_t i = 0; i < job->sweep.run_length; i++) {
    bool is_kept = values[i] >= job->summary.cutoff;
    double weight = is_kept;
    if (is_kept && exponent > 0)
      weight = pow(fmax(values[i] * first_gain(job), job->summary.threshold), -exponent);
    if (job->uses_double)
      ((double *)weights)[i] = weight;
    else
      ((float *)weights)[i] = (float)weight;
    kept_count += is_kept;
  }
  atomic_fetch_add(&job->kept_pixel_count, kept_count);
}
