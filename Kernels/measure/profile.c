#include "measure/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LAST = ISOSLAB_CELLS - 1 };

/* A Gaussian falls to half its height this many standard deviations from its centre. */
#define HALF_WIDTH 1.1774
/* A peak must stand above its saddle by this many standard errors, */
#define SIGNIFICANCE 4.5
/* by this share of its height, */
#define LEAST_PROMINENCE 0.1
/* and with this share of all voxels. */
#define LEAST_SHARE 0.001

static double overlap(int cell, double from, double to) {
  return fmax(0, fmin(to, cell + 0.5) - fmax(from, cell - 0.5));
}

double isoslab_voxels_between(const isoslab_profile *profile, double from, double to) {
  double sum = 0;
  for (int cell = 0; cell <= LAST; cell++)
    sum += profile->voxels[cell] * overlap(cell, from, to);
  return sum;
}

/* Returns the median gap between filled bins. If a scan's few levels were stretched, its
 * histogram looks like a comb, and each filled bin is a tooth. */
static double tooth_gap(const uint64_t *counts, isoslab_bin_range bins) {
  size_t low = 1, high = bins.last - bins.first;
  while (low < high) {
    size_t gap = low + (high - low) / 2, wider = 0, all = 0;
    for (size_t bin = bins.first + 1, before = bins.first; bin <= bins.last; bin++)
      if (counts[bin]) {
        wider += bin - before > gap;
        all++;
        before = bin;
      }
    if (2 * wider >= all)
      low = gap + 1;
    else
      high = gap;
  }
  return (double)low;
}

/* Each inner bin is spread halfway to its neighbours, but not across a real gap. */
static void spread_inner_bins(isoslab_profile *profile, const uint64_t *counts, double reach) {
  isoslab_bin_range bins = profile->bins;
  for (size_t before = bins.first, bin = bins.first, after = bin + 1; after <= bins.last; after++) {
    if (!counts[after])
      continue;
    double place = (double)(bin - bins.first);
    double from = (place - fmin((double)(bin - before) / 2, reach)) / profile->bins_per_cell;
    double to = (place + fmin((double)(after - bin) / 2, reach)) / profile->bins_per_cell;
    for (int cell = (int)(from + 0.5); bin > bins.first && cell <= LAST && cell - 0.5 < to; cell++)
      profile->voxels[cell] += (double)counts[bin] * overlap(cell, from, to) / (to - from);
    before = bin;
    bin = after;
  }
}

/* Cells within `margin` of an end are taken as unknown, so the curve does not droop there. */
static void smooth(const isoslab_profile *profile, const double *voxels, double margin,
                   double *curve) {
  double kernel[ISOSLAB_CELLS];
  for (int step = 0; step <= LAST; step++)
    kernel[step] = exp(-fmin(0.5 * step * step / (profile->blur * profile->blur), 100));
  for (int cell = 0; cell <= LAST; cell++) {
    double sum = 0, weight = 0;
    for (int other = 0; other <= LAST; other++) {
      double share = kernel[cell > other ? cell - other : other - cell];
      sum += share * voxels[other];
      weight += share * overlap(other, margin, LAST - margin);
    }
    curve[cell] = weight > 0 ? sum / weight : 0;
  }
}

void isoslab_make_profile(isoslab_profile *profile, const uint64_t *counts,
                          isoslab_bin_range bins) {
  *profile = (isoslab_profile){bins, .bins_per_cell = (double)(bins.last - bins.first) / LAST};
  for (size_t bin = bins.first; bin <= bins.last; bin++)
    profile->total += (double)counts[bin];
  double gap = tooth_gap(counts, bins), tooth = gap / profile->bins_per_cell;
  profile->blur = fmax(fmax(2, 0.6 * tooth), 40 * pow(profile->total, -0.2));
  spread_inner_bins(profile, counts, gap);
  smooth(profile, profile->voxels, tooth / 2, profile->inner_curve);
  /* The curve covers only the inner half of the first and the last tooth. */
  double first = (double)counts[bins.first], last = (double)counts[bins.last], all[ISOSLAB_CELLS];
  for (int cell = 0; cell <= LAST; cell++)
    all[cell] =
        profile->voxels[cell] +
        (first * overlap(cell, 0, tooth / 2) + last * overlap(LAST - cell, 0, tooth / 2)) / tooth;
  smooth(profile, all, 0, profile->curve);
  profile->voxels[0] += first;
  profile->voxels[LAST] += last;
}

int isoslab_find_valley(const isoslab_profile *profile, int from, int to) {
  int lowest = from;
  for (int cell = from; cell <= to; cell++)
    lowest = profile->curve[cell] < profile->curve[lowest] ? cell : lowest;
  return lowest;
}

/* How far a curve stays above a share of its height at `at`; infinite if it does so to its end. */
static double reach_above(const double *curve, int at, int step, double share) {
  double height = share * curve[at];
  for (int cell = at + step; cell >= 0 && cell <= LAST; cell += step)
    if (curve[cell] < height)
      return (cell - at) * step - (height - curve[cell]) / (curve[cell - step] - curve[cell]);
  return INFINITY;
}

static double width_at(const double *curve, int at) {
  double half = fmin(reach_above(curve, at, -1, 0.5), reach_above(curve, at, 1, 0.5));
  return fmin(half / HALF_WIDTH, LAST / 2.0);
}

/* Smoothing averages over 2 sqrt(pi) blur cells, and over half as many at an end. */
static double standard_error(const isoslab_profile *profile, int at, double height) {
  bool is_at_end = at < profile->blur || at > LAST - profile->blur;
  return sqrt(height / ((is_at_end ? 1.77 : 3.54) * profile->blur));
}

int isoslab_find_shoulder(const isoslab_profile *profile, int from, int step, double depth) {
  const double *curve = profile->inner_curve;
  double least = LEAST_SHARE * profile->total / profile->blur;
  double margin = 3 * profile->blur; /* smoothing flattens the curve at its ends */
  for (int near = from, far;; near = far) {
    double best_slope = -INFINITY;
    far = -1;
    for (int cell = near + step; step < 0 ? cell >= margin : cell <= LAST - margin; cell += step) {
      if (curve[cell] < least || curve[near] < least)
        continue;
      double slope = log(curve[cell] / curve[near]) / ((cell - near) * step);
      far = slope > best_slope ? cell : far;
      best_slope = fmax(best_slope, slope);
    }
    for (int cell = near + step; far >= 0 && cell != far; cell += step) {
      double hull = curve[near] * exp(best_slope * (cell - near) * step), sag = hull - curve[cell];
      if (sag > depth * hull && sag > SIGNIFICANCE * standard_error(profile, far, 2 * hull))
        return far;
    }
    if (far < 0)
      return -1;
  }
}

/* Returns the curve's lowest value between a peak and the next higher point on one side, or -1
 * if there is no higher point. */
static double saddle_towards(const double *curve, int at, int step) {
  double lowest = curve[at];
  for (int cell = at + step; cell >= 0 && cell <= LAST; cell += step) {
    if (curve[cell] > curve[at] || (step < 0 && curve[cell] == curve[at]))
      return lowest;
    lowest = fmin(lowest, curve[cell]);
  }
  return -1;
}

static bool stands_out(const isoslab_profile *profile, const double *curve, int at) {
  double left = saddle_towards(curve, at, -1), right = saddle_towards(curve, at, 1);
  double saddle = fmax(left, right), rise = curve[at] - saddle, voxels = 0;
  if (saddle < 0)
    return true;
  for (int step = -1; step <= 1; step += 2)
    for (int cell = at + (step > 0); cell >= 0 && cell <= LAST && curve[cell] > saddle;
         cell += step)
      voxels += curve[cell] - saddle;
  double error = standard_error(profile, at, curve[at] + saddle);
  return rise > SIGNIFICANCE * error && rise > LEAST_PROMINENCE * curve[at] &&
         voxels > LEAST_SHARE * profile->total;
}

/* Voxels that mix two populations lie between them, and pile up a little at some mixtures. */
static bool is_mixture(const isoslab_profile *profile, const isoslab_peak *peak) {
  const double *curve = profile->curve;
  double height = curve[peak->at];
  double saddle = fmax(curve[isoslab_find_valley(profile, peak[-1].at, peak->at)],
                       curve[isoslab_find_valley(profile, peak->at, peak[1].at)]);
  return saddle > 0.25 * height && 3 * height < fmax(curve[peak[-1].at], curve[peak[1].at]);
}

/* Whether the voxels at an end are only the tail of the next peak, which the scanner clipped. */
static bool is_clipped_tail(const isoslab_profile *profile, int end, isoslab_peak next) {
  double distance = fabs((double)(next.at - end)), width = width_at(profile->inner_curve, next.at);
  if (profile->inner_curve[next.at] < profile->curve[next.at] / 2 ||
      profile->inner_curve[next.at] < profile->inner_curve[end])
    return false;
  double tail = 1.25 * width * profile->inner_curve[next.at] * erfc(distance / width / sqrt(2));
  return distance < 3.5 * width && profile->voxels[end] < 4 * tail + 0.002 * profile->total;
}

static isoslab_peak peak_of(const isoslab_profile *profile, const double *curve, int at) {
  double width = width_at(curve, at);
  return (isoslab_peak){at, width, sqrt(fmax(width * width - profile->blur * profile->blur, 0))};
}

/* A peak at an end is either noise that was clipped, which falls off like a Gaussian, or the pure
 * level of a segmented scan, from which mixed voxels fall off more slowly or not at all. */
static isoslab_peak describe_peak(const isoslab_profile *profile, int at) {
  int step = at < LAST / 2 ? 1 : -1, end = step > 0 ? 0 : LAST, top = at;
  isoslab_peak peak = peak_of(profile, profile->curve, at);
  if (profile->curve[end] < 0.8 * profile->curve[at])
    return peak;
  const double *inner = profile->inner_curve;
  for (int cell = at; abs(cell - end) < LAST / 4 && inner[cell] >= 0.8 * inner[top]; cell += step)
    top = inner[cell] > inner[top] ? cell : top;
  double half = reach_above(inner, top, step, 0.5);
  if (isfinite(half) && reach_above(inner, top, step, 0.25) < 1.9 * half &&
      inner[top] * half > 0.15 * profile->voxels[end])
    return peak_of(profile, inner, top);
  return abs(at - end) < 3 * profile->blur && peak.width < LAST / 2.0
             ? (isoslab_peak){end, peak.width, 0}
             : peak;
}

int isoslab_find_peaks(const isoslab_profile *profile, isoslab_peak peaks[ISOSLAB_CELLS]) {
  int count = 0;
  for (int cell = 0; cell <= LAST; cell++)
    if (stands_out(profile, profile->curve, cell))
      peaks[count++] = (isoslab_peak){.at = cell};
  for (int i = 1; i + 1 < count;) {
    if (is_mixture(profile, &peaks[i])) {
      memmove(peaks + i, peaks + i + 1, (size_t)(--count - i) * sizeof *peaks);
      i = 1;
    } else {
      i++;
    }
  }
  if (count > 1 && peaks[count - 1].at == LAST && is_clipped_tail(profile, LAST, peaks[count - 2]))
    count--;
  if (count > 1 && peaks[0].at == 0 && is_clipped_tail(profile, 0, peaks[1]))
    memmove(peaks, peaks + 1, (size_t)--count * sizeof *peaks);
  for (int i = 0; i < count; i++)
    peaks[i] = describe_peak(profile, peaks[i].at);
  return count;
}
