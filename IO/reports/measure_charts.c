/* The charts of the report on a scan's measures. */
#include "reports/measure_report.h"

#include "common/errors.h"
#include "reports/chart.h"

#include <math.h>

static double count_at(const void *counts, size_t index) {
  return (double)((const uint64_t *)counts)[index];
}

static double porosity_at(const void *data, size_t slice) {
  const isoslab_measures *measures = data;
  const uint64_t counted = measures->slice_counted_voxels[slice];
  return counted ? 100 * (double)measures->slice_pore_voxels[slice] / (double)counted : NAN;
}

static double component_share_at(const void *data, size_t size_class) {
  const isoslab_measures *measures = data;
  return 100 * (double)measures->size_class_voxels[size_class] / (double)measures->pore_voxels;
}

void print_pore_space_charts(const report_page *page, const isoslab_result *result,
                             bool pores_are_above) {
  const isoslab_measures *measures = result->measures;
  const isoslab_histogram *histogram = measures->histogram;
  const int slice_step = result->preparation ? result->preparation->downsample : 1;
  int64_t corner[3];
  page_find_corner(page, corner);
  const char *size_label = "Size in voxels, up to twice this";
  const chart charts[] = {
      {"Histogram", "Value", "Voxels", histogram->bin_count, count_at, histogram->counts,
       .first_x = histogram->lowest, .step_x = histogram->bin_width, .marker_label = "threshold",
       .marker_x = measures->threshold, .marker_parts_pores = 1,
       .pores_are_above = pores_are_above},
      {"Porosity profile", "Slice (z)", "Porosity, %", measures->slice_count, porosity_at, measures,
       .first_x = (double)corner[2] + (slice_step - 1) / 2.0, .step_x = slice_step, .is_line = 1},
      {"Connected components by size", size_label, "Components", measures->size_class_count,
       count_at, measures->size_class_components, .step_x = 1, .x_is_exponent = 1},
      {"Pore volume by component size", size_label, "Share of the pores, %",
       measures->size_class_count, component_share_at, measures, .step_x = 1, .x_is_exponent = 1}};
  fputs("<div class=\"charts\">\n", page->stream);
  for (size_t i = 0; i < IO_COUNT(charts); ++i)
    if (!charts[i].is_line || measures->slice_count > 1)
      print_chart(page->stream, &charts[i]);
  const isoslab_paths *paths = result->paths;
  if (paths && paths->wall_bin_count > 0)
    print_chart(page->stream, &(chart){"Distance to the pore wall", "Distance", "Pore voxels",
                                       paths->wall_bin_count, count_at, paths->wall_bin_voxels,
                                       .first_x = paths->wall_bin_width / 2,
                                       .step_x = paths->wall_bin_width, .x_unit = page->unit});
  fputs("</div>\n", page->stream);
}

static double radius_at(const void *sizes, size_t index) {
  return ((const isoslab_pore_sizes *)sizes)->radii[index];
}

static double kilopascals_at(const void *sizes, size_t index) {
  return ((const isoslab_pore_sizes *)sizes)->pressures[index] / 1000;
}

static double share_at(const void *data, size_t index) {
  const isoslab_pore_sizes *sizes = data;
  return 100 * (double)sizes->voxels[index] / (double)sizes->pore_voxels;
}

static double share_up_to(const void *sizes, size_t index) {
  double sum = 0;
  for (size_t i = 0; i <= index; ++i)
    sum += share_at(sizes, i);
  return sum;
}

static double saturation_at(const void *data, size_t index) {
  const isoslab_pore_sizes *sizes = data;
  return 100 * (double)sizes->drained_voxels[index] / (double)sizes->pore_voxels;
}

void print_pore_size_charts(const report_page *page, const isoslab_pore_sizes *sizes) {
  const size_t count = sizes->radius_count;
  const double step = count > 1 ? sizes->radii[1] - sizes->radii[0] : sizes->radii[0];
  const char *breakthrough = isnan(sizes->breakthrough_radius) ? NULL : "breakthrough";
  const chart charts[] = {
      {"Pore size distribution", "Pore radius", "Share of the pores, %", count, share_at, sizes,
       .x_at = radius_at, .step_x = step, .x_unit = page->unit, .marker_label = "median",
       .marker_x = sizes->radius_median},
      {"Cumulative pore sizes", "Pore radius", "Share of the pores up to this, %", count,
       share_up_to, sizes, .x_at = radius_at, .step_x = step, .x_unit = page->unit, .is_line = 1},
      {"Drainage curve by radius", "Entry radius", "Share of the pores filled, %", count,
       saturation_at, sizes, .x_at = radius_at, .step_x = step, .x_unit = page->unit, .is_line = 1,
       .marker_label = breakthrough, .marker_x = sizes->breakthrough_radius},
      {"Drainage curve by pressure", "Capillary pressure, kPa", "Share of the pores filled, %",
       count, saturation_at, sizes, .x_at = kilopascals_at, .is_line = 1, .x_is_logarithmic = 1,
       .marker_label = breakthrough, .marker_x = sizes->breakthrough_pressure / 1000}};
  fputs("<div class=\"charts\">\n", page->stream);
  for (size_t i = 0; i < IO_COUNT(charts) && count > 0; ++i)
    if (isnormal(charts[i].x_at(sizes, 0)))
      print_chart(page->stream, &charts[i]);
  fputs("</div>\n", page->stream);
}
