/* The darkest population is the first peak of the histogram or, where pores are too few or too
 * small to make one, a long tail below it. Blur and noise leave voxels between the levels of the
 * two populations. The share of these that is pore is estimated, and the threshold gives that
 * porosity.
 */
#include "measure/profile.h"

#include <math.h>

enum { LAST = ISOSLAB_CELLS - 1, MOST_LABELS = 8 };

/* At each end, one voxel in this many may be an outlier. */
#define OUTLIER_RARITY 800
/* A tail starts this many widths from its peak, and holds at least this share of the voxels. */
#define TAIL_START 3
#define TAIL_SHARE 0.003
#define TAIL_VOXELS 30
/* Only a peak with this share of the voxels can be the solid around a tail of pores. */
#define MATRIX_SHARE 0.4

/* The positions of two populations' pure voxels, and their widths. */
typedef struct levels {
  double dark, bright, dark_width, bright_width;
} levels;

static uint64_t sum_of(const uint64_t *counts, size_t begin, size_t end) {
  uint64_t sum = 0;
  for (size_t bin = begin; bin < end; bin++)
    sum += counts[bin];
  return sum;
}

static isoslab_bin_range trim(const uint64_t *counts, size_t bin_count, uint64_t outliers) {
  isoslab_bin_range bins = {0, bin_count - 1};
  for (uint64_t sum = counts[bins.first]; sum <= outliers;)
    sum += counts[++bins.first];
  for (uint64_t sum = counts[bins.last]; sum <= outliers;)
    sum += counts[--bins.last];
  return bins;
}

isoslab_bin_range isoslab_core_bins(const uint64_t *counts, size_t bin_count) {
  return trim(counts, bin_count, sum_of(counts, 0, bin_count) / OUTLIER_RARITY);
}

/* ---- Segmented scans ---- */

/* A scan with only a few labels is split after the first one. Downsampling makes mixtures of two
 * labels, which must not count as labels. They show as several values that are rarer
 * than the pure ones on both sides. */
static bool split_labels(const uint64_t *counts, isoslab_bin_range bins, isoslab_split *split) {
  size_t labels[MOST_LABELS], count = 0, widest = 0;
  uint64_t most_inner = 0;
  for (size_t bin = bins.first; bin <= bins.last; bin++) {
    if (!counts[bin])
      continue;
    if (count == MOST_LABELS)
      return false;
    if (count > 0 && bin - labels[count - 1] > widest)
      widest = bin - labels[count - 1];
    if (count > 0 && bin < bins.last && counts[bin] > most_inner)
      most_inner = counts[bin];
    labels[count++] = bin;
  }
  bool is_mixed = most_inner < counts[bins.first] && most_inner < counts[bins.last];
  bool is_noise = widest == 1 && most_inner > 20 * counts[bins.first];
  if (count < 2 || (count > 4 && (is_mixed || is_noise)))
    return false;
  size_t above = 1;
  while (count > 3 && above + 1 < count && 16 * (labels[above] - labels[above - 1]) < widest)
    above++;
  *split = (isoslab_split){labels[above - 1], labels[above]};
  return true;
}

/* ---- Levels ---- */

/* The mean distance from `start` of the voxels beyond it. */
static double mean_excess(const isoslab_profile *profile, double start, int step, double *voxels) {
  double moment = 0;
  *voxels = 0;
  for (int cell = 0; cell <= LAST; cell++) {
    double distance = (cell - start) * step;
    double part = profile->voxels[cell] * fmin(fmax(distance + 0.5, 0), 1);
    *voxels += part;
    moment += part * fmax(distance, 0);
  }
  return *voxels > 0 ? moment / *voxels : 0;
}

/* Noise falls off faster and faster, so the voxels far from its peak lie closer together than
 * those near it. In the tail of a second population they lie further apart. A bright tail must
 * show this more clearly, since the noise of counts and magnitudes is skewed to the bright side.
 * Returns the tail's level, or NaN if there is no such tail. */
static double level_of_tail(const isoslab_profile *profile, isoslab_peak peak, int step) {
  double start = peak.at + step * TAIL_START * peak.width, half, voxels;
  double near = mean_excess(profile, peak.at + (peak.noise > 0 ? step : 0), step, &half);
  double far = mean_excess(profile, start, step, &voxels);
  if (voxels >= fmax(TAIL_VOXELS, TAIL_SHARE * profile->total) &&
      far >= (step < 0 ? 0.6 : 1.3) * near) {
    /* Noise moves the purest voxels beyond their true level. The more voxels there are, the
     * further the extreme ones lie. */
    double spread = sqrt(2 * log(fmax(voxels / profile->total * OUTLIER_RARITY / 8, 1)));
    double level = (step < 0 ? 0 : LAST) - step * spread * peak.noise;
    return step < 0 ? fmin(level, start) : fmax(level, start);
  }
  int shoulder = isoslab_find_shoulder(profile, peak.at, step, step < 0 ? 0.1 : 0.2);
  if (shoulder < 0 || (shoulder - peak.at) * step < 2 * peak.width)
    return NAN;
  return shoulder - step * peak.noise / 2;
}

/* Beside a level without noise, a broad rise towards the other end is made of mixed voxels. */
static void flatten_rise(const isoslab_profile *profile, isoslab_peak *peak, int end,
                         isoslab_peak other) {
  if (other.noise == 0 && peak->width > LAST / 8.0 &&
      profile->curve[end] > profile->curve[peak->at] / 2)
    *peak = (isoslab_peak){end, peak->width, 0};
}

/* With is_whole, a bright tail counts too. */
static bool find_levels(const isoslab_profile *profile, bool is_whole, levels *found) {
  isoslab_peak peaks[ISOSLAB_CELLS];
  int count = isoslab_find_peaks(profile, peaks);
  if (count == 2) {
    flatten_rise(profile, &peaks[0], 0, peaks[1]);
    flatten_rise(profile, &peaks[1], LAST, peaks[0]);
  }
  double at = peaks[0].at, width = peaks[0].noise;
  double end = count > 1 ? isoslab_find_valley(profile, peaks[0].at, peaks[1].at) : ISOSLAB_CELLS;
  *found = (levels){level_of_tail(profile, peaks[0], -1), at, width, width};
  if (!isnan(found->dark) &&
      isoslab_voxels_between(profile, -1, end) > MATRIX_SHARE * profile->total)
    return true;
  if (count > 1)
    *found = (levels){at, peaks[1].at, width, peaks[1].noise};
  else
    *found = (levels){at, is_whole ? level_of_tail(profile, peaks[0], 1) : NAN, width, width};
  return !isnan(found->bright);
}

/* ---- The split ---- */

static double beyond(double distance, double width) {
  return width > 0 ? erfc(distance / width / sqrt(2)) / 2 : 0;
}

/* Blur keeps the sum of the values, so the pore share of a mixed voxel follows from how dark it
 * is. Voxels within the noise of a level count as pure. */
static double estimate_pores(const isoslab_profile *profile, levels pure) {
  double span = pure.bright - pure.dark, middle = pure.dark + span / 2;
  double below = isoslab_voxels_between(profile, -1, middle);
  double width = fmin(pure.dark_width, pure.bright_width);
  if (width == 0) /* a clipped level hides its noise */
    width = fmax(pure.dark_width, pure.bright_width);
  double reach = fmax(span / 2 - 2.5 * width, 0), pores = below;
  for (int cell = 0; cell <= LAST; cell++) {
    double offset = cell - middle;
    if (fabs(offset) < reach)
      pores +=
          profile->voxels[cell] * (0.5 - offset / (2 * reach) - fmin(fmax(0.5 - offset, 0), 1));
  }
  /* Noise carries voxels across the middle, and more of them from the larger population. */
  double above = isoslab_voxels_between(profile, middle, pure.bright + span / 2);
  return pores + (below - above) * beyond(span / 2, width);
}

/* Finds the gaps between filled bins that have about `pores` voxels below them, and splits at
 * the one nearest to `middle`. */
static isoslab_split split_at(const uint64_t *counts, isoslab_bin_range bins, double pores,
                              double slack, double middle) {
  isoslab_split best = {0, 0};
  double least_miss = INFINITY, least_distance = INFINITY, below = (double)counts[bins.first];
  for (size_t before = bins.first, bin = before + 1; bin <= bins.last; bin++) {
    if (!counts[bin])
      continue;
    double miss = fmax(fabs(below - pores), slack);
    double distance = fmax((double)before - middle, middle - (double)bin);
    if (miss < least_miss || (miss == least_miss && distance < least_distance)) {
      best = (isoslab_split){before, bin};
      least_miss = miss;
      least_distance = distance;
    }
    below += (double)counts[bin];
    before = bin;
  }
  return best;
}

/* In a scan without noise, the purest voxels of a thin tail are wrongly cut off as outliers.
 * Returns how many more cells the tail continues for without a gap. */
static double length_beyond(const isoslab_profile *profile, const uint64_t *counts,
                            size_t bin_count, int step) {
  size_t end = step < 0 ? profile->bins.first : profile->bins.last, length = 0;
  if (profile->voxels[step < 0 ? 0 : LAST] * OUTLIER_RARITY > profile->total)
    return 0;
  for (size_t next = 1; next <= (step < 0 ? end : bin_count - 1 - end) &&
                        (double)(next - length) <= profile->blur * profile->bins_per_cell;
       next++)
    length = counts[step < 0 ? end - next : end + next] ? next : length;
  return (double)length / profile->bins_per_cell;
}

static bool split_populations(const uint64_t *counts, size_t bin_count, isoslab_bin_range bins,
                              bool is_whole, isoslab_split *split) {
  isoslab_profile profile;
  levels pure;
  isoslab_make_profile(&profile, counts, bins);
  if (!find_levels(&profile, is_whole, &pure))
    return false;
  if (pure.dark_width == 0 && pure.dark == 0)
    pure.dark -= length_beyond(&profile, counts, bin_count, -1);
  if (pure.bright_width == 0 && pure.bright == LAST)
    pure.bright += length_beyond(&profile, counts, bin_count, 1);
  double pores = estimate_pores(&profile, pure), middle = (pure.dark + pure.bright) / 2;
  *split = split_at(counts, bins, pores, 0.01 * fmin(pores, profile.total - pores),
                    (double)bins.first + middle * profile.bins_per_cell);
  return true;
}

/* A very dense mineral squeezes both pores and solid into the first few cells. So where most voxels
 * lie in a small part of the range, that part is looked at first. */
static bool split_bulk(const uint64_t *counts, isoslab_bin_range bins, isoslab_split *split) {
  uint64_t total = sum_of(counts, bins.first, bins.last + 1);
  size_t bulk = 0;
  for (uint64_t sum = 0; sum < total - total / 4; bulk++)
    sum += counts[bins.first + bulk];
  bool is_one_level = sum_of(counts, bins.first, bins.first + bulk / 8) > total / 2;
  if (8 * bulk > bins.last - bins.first || bulk < 16 || is_one_level)
    return false;
  for (bins.last = bins.first + bulk + bulk / 2; !counts[bins.last];)
    bins.last--;
  return bins.first < bins.last && split_populations(counts, bins.last + 1, bins, false, split);
}

bool isoslab_darkest_split(const uint64_t *counts, size_t bin_count, isoslab_split *split) {
  isoslab_bin_range bins = isoslab_core_bins(counts, bin_count);
  if (bins.first == bins.last) /* the outliers are all that there is to separate */
    bins = trim(counts, bin_count, 0);
  return bins.first < bins.last &&
         (split_labels(counts, bins, split) || split_bulk(counts, bins, split) ||
          split_populations(counts, bin_count, bins, true, split));
}
