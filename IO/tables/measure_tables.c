/* The tables of Isoslab Measure. */
#include "tables/table.h"

#include <isoslab_pores.h>

#include <math.h>

enum { MOST_BINS = 256 };

static void add_summary(table_draft *draft, const isoslab_measures *measures) {
  table_add_number(draft, "porosity", measures->porosity);
  table_add_axes(draft, "connected_porosity", measures->connected_porosity);
  table_add_number(draft, "percolating_porosity", measures->percolating_porosity);
  table_add_number(draft, "isolated_porosity", measures->isolated_porosity);
  table_add_number(draft, "threshold", measures->threshold);
  table_add_count(draft, "counted_voxels", measures->counted_voxels);
  table_add_count(draft, "pore_voxels", measures->pore_voxels);
  table_add_number(draft, "bulk_volume", measures->bulk_volume);
  table_add_number(draft, "surface_area", measures->surface_area);
  table_add_number(draft, "specific_surface", measures->specific_surface);
  table_add_count(draft, "components", measures->component_count);
  table_add_count(draft, "largest_component_voxels", measures->largest_component_voxels);
  table_add_whole(draft, "euler_number", measures->euler_number);
  table_add_number(draft, "mesh_area", measures->mesh_area);
  table_add_whole(draft, "dimension", measures->dimension);
}

static void add_path_summary(table_draft *draft, const isoslab_paths *paths) {
  table_add_number(draft, "wall_distance_mean", paths->wall_mean);
  table_add_number(draft, "wall_distance_p10", paths->wall_percentile_10);
  table_add_number(draft, "wall_distance_median", paths->wall_median);
  table_add_number(draft, "wall_distance_p90", paths->wall_percentile_90);
  table_add_number(draft, "wall_distance_max", paths->wall_maximum);
  table_add_axes(draft, "tortuosity", paths->tortuosity);
  table_add_axes(draft, "least_tortuosity", paths->least_tortuosity);
}

static void add_slices(table_draft *draft, const isoslab_measures *measures) {
  for (size_t z = 0; z < measures->slice_count; ++z) {
    const uint64_t counted = measures->slice_counted_voxels[z];
    const uint64_t pores = measures->slice_pore_voxels[z];
    table_add_whole(draft, "slice", measures->first_slice + (int64_t)z);
    table_add_number(draft, "porosity", counted ? (double)pores / (double)counted : NAN);
    table_add_count(draft, "pore_voxels", pores);
    table_add_count(draft, "counted_voxels", counted);
  }
}

static void add_sizes(table_draft *draft, const isoslab_measures *measures) {
  for (size_t k = 0; k < measures->size_class_count; ++k) {
    table_add_count(draft, "min_voxels", UINT64_C(1) << k);
    table_add_count(draft, "max_voxels", (UINT64_C(2) << k) - 1);
    table_add_count(draft, "components", measures->size_class_components[k]);
    table_add_count(draft, "voxels", measures->size_class_voxels[k]);
  }
}

static void add_histogram(table_draft *draft, const isoslab_histogram *histogram,
                          isoslab_type sample_type) {
  uint64_t counts[MOST_BINS];
  isoslab_histogram joined;
  isoslab_join_bins(histogram, MOST_BINS, sample_type < ISOSLAB_FLOAT32 ? 1 : 0, counts, &joined);
  for (size_t bin = 0; bin < joined.bin_count; ++bin) {
    table_add_number(draft, "value", joined.lowest + (double)bin * joined.bin_width);
    table_add_count(draft, "voxels", counts[bin]);
  }
}

static void add_wall_distances(table_draft *draft, const isoslab_paths *paths) {
  for (size_t bin = 0; bin < paths->wall_bin_count; ++bin) {
    table_add_number(draft, "distance", (double)bin * paths->wall_bin_width);
    table_add_count(draft, "voxels", paths->wall_bin_voxels[bin]);
  }
}

static void add_size_summary(table_draft *draft, const isoslab_pore_sizes *sizes) {
  table_add_number(draft, "pore_radius_mean", sizes->radius_mean);
  table_add_number(draft, "pore_radius_p10", sizes->radius_percentile_10);
  table_add_number(draft, "pore_radius_median", sizes->radius_median);
  table_add_number(draft, "pore_radius_p90", sizes->radius_percentile_90);
  table_add_number(draft, "pore_radius_max", sizes->radius_maximum);
  table_add_number(draft, "breakthrough_radius", sizes->breakthrough_radius);
  table_add_number(draft, "breakthrough_pressure", sizes->breakthrough_pressure);
}

static void add_pore_sizes(table_draft *draft, const isoslab_pore_sizes *sizes) {
  uint64_t sum = 0;
  for (size_t i = 0; i < sizes->radius_count; ++i) {
    sum += sizes->voxels[i];
    table_add_number(draft, "radius", sizes->radii[i]);
    table_add_count(draft, "voxels", sizes->voxels[i]);
    table_add_number(draft, "fraction", (double)sizes->voxels[i] / (double)sizes->pore_voxels);
    table_add_number(draft, "cumulative_fraction", (double)sum / (double)sizes->pore_voxels);
  }
}

/* In the order of the experiment, by rising pressure. */
static void add_drainage(table_draft *draft, const isoslab_pore_sizes *sizes) {
  for (size_t i = sizes->radius_count; i-- > 0;) {
    table_add_number(draft, "radius", sizes->radii[i]);
    table_add_number(draft, "pressure", sizes->pressures[i]);
    table_add_number(draft, "saturation",
                     (double)sizes->drained_voxels[i] / (double)sizes->pore_voxels);
    table_add_count(draft, "voxels", sizes->drained_voxels[i]);
  }
}

static void add_phases(table_draft *draft, const isoslab_phases *all) {
  for (size_t i = 0; i < all->phase_count; ++i) {
    const isoslab_labelled_phase *phase = &all->phases[i];
    table_add_whole(draft, "label", phase->label);
    table_add_number(draft, "fraction", phase->fraction);
    table_add_count(draft, "voxels", phase->voxels);
    table_add_number(draft, "volume", phase->volume);
    table_add_number(draft, "surface_area", phase->surface_area);
    table_add_number(draft, "specific_surface", phase->specific_surface);
    table_add_count(draft, "components", phase->component_count);
    table_add_count(draft, "largest_component_voxels", phase->largest_component_voxels);
    table_add_whole(draft, "euler_number", phase->euler_number);
    table_add_axes(draft, "connected_fraction", phase->connected_fraction);
  }
}

static void add_contacts(table_draft *draft, const isoslab_phases *all) {
  for (size_t i = 0; i < all->contact_count; ++i) {
    table_add_whole(draft, "first_label", all->contacts[i].labels[0]);
    table_add_whole(draft, "second_label", all->contacts[i].labels[1]);
    table_add_number(draft, "area", all->contacts[i].area);
  }
}

isoslab_table *isoslab_tabulate_measures(const isoslab_result *result, const char *name,
                                         isoslab_type sample_type) {
  table_draft draft = {0};
  const isoslab_measures *measures = result->measures;
  if (measures && strcmp(name, "Summary") == 0)
    add_summary(&draft, measures);
  if (result->paths && strcmp(name, "Summary") == 0)
    add_path_summary(&draft, result->paths);
  if (measures && strcmp(name, "Slices") == 0)
    add_slices(&draft, measures);
  if (measures && strcmp(name, "Sizes") == 0)
    add_sizes(&draft, measures);
  if (measures && measures->histogram && strcmp(name, "Histogram") == 0)
    add_histogram(&draft, measures->histogram, sample_type);
  if (result->paths && strcmp(name, "WallDistances") == 0)
    add_wall_distances(&draft, result->paths);
  if (result->pore_sizes && strcmp(name, "Summary") == 0)
    add_size_summary(&draft, result->pore_sizes);
  if (result->pore_sizes && strcmp(name, "PoreSizes") == 0)
    add_pore_sizes(&draft, result->pore_sizes);
  if (result->pore_sizes && strcmp(name, "Drainage") == 0)
    add_drainage(&draft, result->pore_sizes);
  if (result->phases && strcmp(name, "Summary") == 0)
    add_phases(&draft, result->phases);
  if (result->phases && strcmp(name, "Contacts") == 0)
    add_contacts(&draft, result->phases);
  return table_finish(&draft);
}
