/* The single numbers of a chain's measures, with their names. */
#include "reports/flow_report.h"
#include "reports/measure_report.h"

#include "common/errors.h"
#include "reports/figures.h"

#include <math.h>

#define COUNT(value) ISOSLAB_FIGURE_COUNT, .values = {(double)(value)}
#define SHARE(value) ISOSLAB_FIGURE_SHARE, .values = {value}
#define LENGTH(value, power) ISOSLAB_FIGURE_NUMBER, .values = {value}, .length_power = (power)
#define STORE(listed) (memcpy(figures, listed, sizeof(listed)), IO_COUNT(listed))

static isoslab_figure bulk_figure(int dimension, double volume) {
  return (isoslab_figure){"bulk_volume", dimension == 2 ? "Bulk area" : "Bulk volume",
                          LENGTH(volume, dimension),
                          .note = dimension == 2 ? "one slice, measured in 2D" : NULL};
}

static const char *threshold_note(const isoslab_chain *chain) {
  const isoslab_threshold_rule rule =
      chain->threshold_rule ? chain->threshold_rule : chain->measure->threshold_rule;
  if (rule == ISOSLAB_THRESHOLD_AUTO)
    return "between the darkest population and the rest";
  return rule == ISOSLAB_THRESHOLD_OTSU || chain->measure->use_otsu ? "by Otsu's method" : NULL;
}

size_t list_pore_space(const isoslab_findings *findings, isoslab_figure *figures) {
  const isoslab_measures *m = findings->result->measures;
  const isoslab_measure_options *options = findings->chain->measure;
  const isoslab_preparation *steps = findings->result->preparation;
  const bool is_plane = m->dimension == 2;
  const isoslab_figure listed[] = {
      {"threshold", "Threshold", LENGTH(m->threshold, 0), .note = threshold_note(findings->chain)},
      {"counted_voxels", "Counted voxels", COUNT(m->counted_voxels)},
      {"pore_voxels", "Pore voxels", COUNT(m->pore_voxels),
       .note = options->pore == ISOSLAB_PHASE_ABOVE ? "at or above the threshold"
                                                    : "below the threshold"},
      {"porosity", "Porosity", SHARE(m->porosity)},
      {"connected_porosity", "Connected porosity", ISOSLAB_FIGURE_SHARE,
       BY_AXIS(m->connected_porosity),
       .note = steps && steps->cylinder != ISOSLAB_CYLINDER_NONE
                   ? "joins two opposite faces of the image, if the cylinder reaches them"
                   : "joins two opposite faces"},
      {"percolating_porosity", "Percolating porosity", SHARE(m->percolating_porosity),
       .note = "connected along any axis"},
      {"isolated_porosity", "Isolated porosity", SHARE(m->isolated_porosity),
       .note = "does not reach the outside"},
      bulk_figure(m->dimension, m->bulk_volume),
      {"surface_area", is_plane ? "Perimeter" : "Surface area",
       LENGTH(m->surface_area, m->dimension - 1),
       .note = m->surface_area == m->mesh_area ? "without caps" : "without caps or stair-steps"},
      {"mesh_area", is_plane ? "Contour length" : "Mesh area",
       LENGTH(m->mesh_area, m->dimension - 1), .note = "of the contour at the threshold"},
      {"specific_surface", is_plane ? "Specific perimeter" : "Specific surface",
       LENGTH(m->specific_surface, -1), .note = is_plane ? "per bulk area" : "per bulk volume"},
      {"components", "Components", COUNT(m->component_count),
       .note = options->connectivity == 6 ? "connectivity 6" : "connectivity 26"},
      {"largest_component_voxels", "Largest component", COUNT(m->largest_component_voxels),
       .note = "voxels"},
      {"euler_number", "Euler number", COUNT(m->euler_number)}};
  return STORE(listed);
}

size_t list_paths(const isoslab_paths *paths, isoslab_figure *figures) {
  const isoslab_figure listed[] = {
      {"wall_distance_mean", "Wall distance, mean", LENGTH(paths->wall_mean, 1),
       .note = "from pore voxels to the nearest solid one"},
      {"wall_distance_p10", "Wall distance, 10%", LENGTH(paths->wall_percentile_10, 1)},
      {"wall_distance_median", "Wall distance, median", LENGTH(paths->wall_median, 1)},
      {"wall_distance_p90", "Wall distance, 90%", LENGTH(paths->wall_percentile_90, 1)},
      {"wall_distance_max", "Wall distance, largest", LENGTH(paths->wall_maximum, 1)},
      {"tortuosity", "Tortuosity", ISOSLAB_FIGURE_NUMBER, BY_AXIS(paths->tortuosity),
       .note = "geodesic, from face to face"},
      {"least_tortuosity", "Least tortuosity", ISOSLAB_FIGURE_NUMBER,
       BY_AXIS(paths->least_tortuosity), .note = "of the shortest way"}};
  return STORE(listed);
}

size_t list_pore_sizes(const isoslab_pore_sizes *sizes, isoslab_figure *figures) {
  const bool lacks_unit = !isnan(sizes->breakthrough_radius) && isnan(sizes->breakthrough_pressure);
  const isoslab_figure listed[] = {
      {"pore_radius_mean", "Pore radius, mean", LENGTH(sizes->radius_mean, 1),
       .note = "of the largest ball that covers each pore voxel"},
      {"pore_radius_p10", "Pore radius, 10%", LENGTH(sizes->radius_percentile_10, 1)},
      {"pore_radius_median", "Pore radius, median", LENGTH(sizes->radius_median, 1)},
      {"pore_radius_p90", "Pore radius, 90%", LENGTH(sizes->radius_percentile_90, 1)},
      {"pore_radius_max", "Pore radius, largest", LENGTH(sizes->radius_maximum, 1)},
      {"breakthrough_radius", "Breakthrough radius", LENGTH(sizes->breakthrough_radius, 1),
       .note = "of the largest ball that gets from the inlet to the opposite face"},
      {"breakthrough_pressure", "Breakthrough pressure", ISOSLAB_FIGURE_PRESSURE,
       .values = {sizes->breakthrough_pressure},
       .note = lacks_unit ? "it needs the unit of length" : NULL}};
  return STORE(listed);
}

size_t isoslab_list_figures(const isoslab_findings *findings,
                            isoslab_figure figures[ISOSLAB_MAX_FIGURES]) {
  const isoslab_result *result = findings->result;
  const isoslab_phases *phases = result->phases;
  if (result->flow)
    return list_flow(findings, figures);
  if (phases) {
    const isoslab_figure listed[] = {
        {"counted_voxels", "Counted voxels", COUNT(phases->counted_voxels)},
        bulk_figure(phases->dimension, phases->bulk_volume)};
    return STORE(listed);
  }
  size_t count = result->measures ? list_pore_space(findings, figures) : 0;
  count += result->paths ? list_paths(result->paths, figures + count) : 0;
  return count + (result->pore_sizes ? list_pore_sizes(result->pore_sizes, figures + count) : 0);
}
