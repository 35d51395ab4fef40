#include "prepare/fit.h"
#include "volume/otsu.h"

#include <math.h>

void isoslab_observe(isoslab_regression *regression, double s, double t, double value,
                     double weight) {
  const double terms[4] = {1, s, t, value};
  for (int row = 0; row < 4; row++)
    for (int column = 0; column < 4; column++)
      regression->products[row][column] += weight * terms[row] * terms[column];
}

double isoslab_regress(isoslab_regression regression, double coefficients[3]) {
  double(*m)[4] = regression.products, scales[3] = {m[0][0], m[1][1], m[2][2]};
  bool is_used[3];
  for (int pivot = 0; pivot < 3; pivot++) {
    is_used[pivot] = m[pivot][pivot] > 1e-11 * scales[pivot];
    for (int row = pivot + 1; row < 4 && is_used[pivot]; row++) {
      double factor = m[row][pivot] / m[pivot][pivot];
      for (int column = pivot; column < 4; column++)
        m[row][column] -= factor * m[pivot][column];
    }
  }
  for (int row = 2; row >= 0; row--) {
    double rest = m[row][3];
    for (int column = row + 1; column < 3; column++)
      rest -= m[row][column] * coefficients[column];
    coefficients[row] = is_used[row] ? rest / m[row][row] : 0;
  }
  return fmax(m[3][3], 0);
}

enum { BINS = 1024 };

static void count_bins(const float *values, size_t count, double low, double high, uint64_t *bins) {
  memset(bins, 0, BINS * sizeof *bins);
  for (size_t i = 0; i < count; i++)
    if (values[i] >= low && values[i] <= high)
      bins[(size_t)((values[i] - low) / (high - low) * (BINS - 1) + 0.5)]++;
}

bool isoslab_split_values(const float *values, size_t count, float *threshold) {
  double low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < count; i++) {
    low = isfinite(values[i]) && values[i] < low ? values[i] : low;
    high = isfinite(values[i]) && values[i] > high ? values[i] : high;
  }
  if (!(low < high))
    return false;
  uint64_t bins[BINS];
  count_bins(values, count, low, high, bins);
  /* The most extreme values are left out, since a few grains of metal would be a class of their
   * own. */
  size_t first = 0, last = BINS - 1;
  for (uint64_t seen = bins[first]; seen <= count / 200 && first < last;)
    seen += bins[++first];
  for (uint64_t seen = bins[last]; seen <= count / 200 && first < last;)
    seen += bins[--last];
  double step = (high - low) / (BINS - 1);
  high = low + ((double)last + 0.5) * step;
  low += ((double)first - 0.5) * step;
  count_bins(values, count, low, high, bins);
  isoslab_split split;
  if (!isoslab_otsu_split(bins, BINS, &split))
    return false;
  *threshold =
      (float)(low + (double)(split.last_below + split.first_above) / 2 * (high - low) / (BINS - 1));
  return true;
}
