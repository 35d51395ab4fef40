#include "lengths.h"

enum { LENGTH_FIGURES = 7 };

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

static json_object *json_distribution(const isoslab_paths *paths) {
  json_object *bins = json_list();
  for (size_t i = 0; i < paths->wall_bin_count; ++i) {
    json_object *bin = json_map();
    json_add(bin, "from", json_number((double)i * paths->wall_bin_width));
    json_add(bin, "to", json_number((double)(i + 1) * paths->wall_bin_width));
    json_add(bin, "voxels", json_count(paths->wall_bin_voxels[i]));
    json_append(bins, bin);
  }
  return bins;
}

void lengths_add_json(json_object *map, const findings *found) {
  const isoslab_paths *paths = found->paths;
  figure lines[LENGTH_FIGURES];
  list_figures(&(isoslab_paths){0}, lines);
  for (int i = 0; i < LENGTH_FIGURES && !paths; ++i)
    json_add(map, lines[i].key, NULL);
  json_add(map, "wall_distance_distribution", paths ? json_distribution(paths) : NULL);
  json_add(map, "distances_skipped", paths ? NULL : json_text(found->why_no_paths));
}
