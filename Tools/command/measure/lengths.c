#include "lengths.h"

#include <inttypes.h>

enum { LENGTH_FIGURES = 7 };

isoslab_path_options lengths_options(const findings *found) {
  isoslab_path_options options = isoslab_path_defaults();
  options.threshold = found->measures->threshold;
  options.pore = pores_are_above(found) ? ISOSLAB_PHASE_ABOVE : ISOSLAB_PHASE_BELOW;
  for (int axis = 0; axis < 3; ++axis)
    options.skip_axis[axis] = found->measures->connected_porosity[axis] == 0;
  return options;
}

static void list_figures(const isoslab_paths *paths, figure lines[LENGTH_FIGURES]) {
  const double *mean = paths->tortuosity, *least = paths->least_tortuosity;
  const figure listed[LENGTH_FIGURES] = {
      {"wall_distance_mean", "Wall distance, mean", FIGURE_NUMBER, .values = {paths->wall_mean},
       .length_power = 1, .note = "from pore voxels to the nearest solid one"},
      {"wall_distance_p10", "Wall distance, 10%", FIGURE_NUMBER,
       .values = {paths->wall_percentile_10}, .length_power = 1},
      {"wall_distance_median", "Wall distance, median", FIGURE_NUMBER,
       .values = {paths->wall_median}, .length_power = 1},
      {"wall_distance_p90", "Wall distance, 90%", FIGURE_NUMBER,
       .values = {paths->wall_percentile_90}, .length_power = 1},
      {"wall_distance_max", "Wall distance, largest", FIGURE_NUMBER,
       .values = {paths->wall_maximum}, .length_power = 1},
      {"tortuosity", "Tortuosity", FIGURE_NUMBER, .values = {mean[0], mean[1], mean[2]},
       .has_axes = 1, .note = "geodesic, from face to face"},
      {"least_tortuosity", "Least tortuosity", FIGURE_NUMBER,
       .values = {least[0], least[1], least[2]}, .has_axes = 1, .note = "of the shortest way"}};
  memcpy(lines, listed, sizeof listed);
}

void lengths_add(findings *found) {
  if (!found->paths)
    return;
  figure lines[LENGTH_FIGURES];
  list_figures(found->paths, lines);
  for (int i = 0; i < LENGTH_FIGURES; ++i)
    findings_add(found, lines[i]);
}

void lengths_print_json(const findings *found) {
  const isoslab_paths *paths = found->paths;
  if (!paths) {
    figure lines[LENGTH_FIGURES];
    list_figures(&(isoslab_paths){0}, lines);
    for (int i = 0; i < LENGTH_FIGURES; ++i)
      printf("\"%s\": null, ", lines[i].key);
    printf("\"wall_distance_distribution\": null, \"distances_skipped\": ");
    print_json_string(found->why_no_paths);
    printf(", ");
    return;
  }
  printf("\"wall_distance_distribution\": [");
  for (size_t bin = 0; bin < paths->wall_bin_count; ++bin) {
    printf("%s{\"from\": ", bin ? ", " : "");
    print_json_number((double)bin * paths->wall_bin_width);
    printf(", \"to\": ");
    print_json_number((double)(bin + 1) * paths->wall_bin_width);
    printf(", \"voxels\": %" PRIu64 "}", paths->wall_bin_voxels[bin]);
  }
  printf("], \"distances_skipped\": null, ");
}
