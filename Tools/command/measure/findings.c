#include "findings.h"

#include "json_output.h"

#include <isoslab_pores.h>
#include <isoslab_table.h>

#include <inttypes.h>
#include <math.h>

static const char *why_no_paths(const isoslab_findings *found) {
  return found->why_no_paths ? found->why_no_paths : found->result->why_no_paths;
}

static const isoslab_preparation *cylinder_of(const isoslab_result *result) {
  const isoslab_preparation *steps = result->preparation;
  return steps && steps->cylinder != ISOSLAB_CYLINDER_NONE ? steps : NULL;
}

static void print_area(const findings *found, double area) {
  const isoslab_figure figure = {.kind = ISOSLAB_FIGURE_NUMBER,
                                 .values = {area},
                                 .length_power = found->public.result->phases->dimension - 1};
  isoslab_print_figure(stdout, &figure, found->public.unit, 0);
}

static void print_phases(const findings *found, const isoslab_phases *all) {
  char label[64];
  for (size_t i = 0; i < all->phase_count; ++i) {
    const isoslab_labelled_phase *phase = &all->phases[i];
    printf("Phase %-16" PRId64 " %.3f%%, %s ", phase->label, 100 * phase->fraction,
           all->dimension == 2 ? "perimeter" : "area");
    print_area(found, phase->surface_area);
    printf(", %s component%s\n", count_for_people(phase->component_count).text,
           phase->component_count == 1 ? "" : "s");
  }
  for (const isoslab_contact *pair = all->contacts; pair < all->contacts + all->contact_count;
       ++pair) {
    snprintf(label, sizeof label, "Contact of %" PRId64 " and %" PRId64, pair->labels[0],
             pair->labels[1]);
    printf("%-22s ", label);
    print_area(found, pair->area);
    putchar('\n');
  }
}

void findings_print_text(const findings *found) {
  const isoslab_result *result = found->public.result;
  int thin_axis = 4;
  for (int axis = 2; axis >= 0 && found->image.dims[axis] > 1; --axis)
    thin_axis /= 2;
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  const size_t count = isoslab_list_figures(&found->public, figures);
  for (const isoslab_figure *line = figures; line < figures + count; ++line) {
    printf("%-23s", line->label);
    isoslab_print_figure(stdout, line, found->public.unit, thin_axis);
    if (line->note)
      printf("  (%s)", line->note);
    putchar('\n');
  }
  if (result->pore_sizes)
    printf("%-23s%s\n", "Inlet", isoslab_inlet_name(result->pore_sizes->inlet));
  if (result->phases)
    print_phases(found, result->phases);
  else if (!result->paths)
    printf("%-23sleft out: %s\n", "Distances, tortuosity", why_no_paths(&found->public));
  const isoslab_preparation *steps = cylinder_of(result);
  if (steps)
    printf("%-23s%.2f,%.2f,%.2f\n", "Cylinder", steps->cylinder_centre[0],
           steps->cylinder_centre[1], steps->cylinder_radius);
  printf("%-23s%s, %.2f s\n", "Device", found->device, found->seconds);
}

/* Figures that were left out are null. */
static void add_figures(json_object *map, const isoslab_findings *found, bool are_left_out) {
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  const size_t count = isoslab_list_figures(found, figures);
  for (const isoslab_figure *line = figures; line < figures + count; ++line)
    json_add(map, line->key,
             are_left_out     ? NULL
             : line->has_axes ? json_axes(line->values)
                              : json_number(line->values[0]));
}

/* Adds a table as a list of its rows. Returns false if out of memory. */
static bool add_table(json_object *map, const char *key, const isoslab_result *result,
                      const char *name) {
  isoslab_table *table = isoslab_tabulate_measures(result, name, ISOSLAB_UINT8);
  if (!table)
    return false;
  json_object *rows = json_list();
  for (size_t row = 0; table->column_count > 0 && row < table->columns->row_count; ++row) {
    json_object *values = json_map();
    for (size_t i = 0; i < table->column_count; ++i) {
      const isoslab_column *column = &table->columns[i];
      json_add(values, column->name,
               column->type == ISOSLAB_INT64 ? json_whole(((const int64_t *)column->values)[row])
                                             : json_number(((const double *)column->values)[row]));
    }
    json_append(rows, values);
  }
  json_add(map, key, rows);
  isoslab_table_destroy(table);
  return true;
}

static json_object *json_wall_distances(const isoslab_paths *paths) {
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

static void add_paths(json_object *map, const isoslab_findings *found) {
  isoslab_paths *paths = found->result->paths, none = {0};
  if (!paths)
    add_figures(map, &(isoslab_findings){.result = &(isoslab_result){.paths = &none}}, true);
  json_add(map, "wall_distance_distribution", paths ? json_wall_distances(paths) : NULL);
  json_add(map, "distances_skipped", paths ? NULL : json_text(why_no_paths(found)));
}

static bool add_measures(json_object *map, const isoslab_findings *found) {
  const isoslab_result *result = found->result;
  const isoslab_measures *measures = result->measures;
  json_object *porosities = json_list();
  for (size_t z = 0; z < measures->slice_count; ++z) {
    const double counted = (double)measures->slice_counted_voxels[z];
    json_append(porosities,
                json_number(counted > 0 ? (double)measures->slice_pore_voxels[z] / counted : NAN));
  }
  json_add(map, "porosity_per_slice", porosities);
  const bool is_whole = add_table(map, "size_distribution", result, "Sizes");
  add_paths(map, found);
  json_add(map, "dimension", json_count(measures->dimension));
  if (!result->pore_sizes)
    return is_whole;
  json_add(map, "inlet", json_text(isoslab_inlet_name(result->pore_sizes->inlet)));
  return is_whole && add_table(map, "pore_size_distribution", result, "PoreSizes") &&
         add_table(map, "drainage_curve", result, "Drainage");
}

static bool add_phases(json_object *map, const isoslab_result *result) {
  json_add(map, "dimension", json_count(result->phases->dimension));
  return add_table(map, "phases", result, "Summary") &&
         add_table(map, "contacts", result, "Contacts");
}

outcome findings_print_json(const findings *found) {
  const isoslab_result *result = found->public.result;
  json_object *map = json_map();
  add_figures(map, &found->public, false);
  if (!(result->phases ? add_phases(map, result) : add_measures(map, &found->public))) {
    json_object_put(map);
    return out_of_memory();
  }
  json_add(map, "unit", json_text(found->public.unit));
  const isoslab_preparation *steps = cylinder_of(result);
  if (steps) {
    const double circle[] = {steps->cylinder_centre[0], steps->cylinder_centre[1],
                             steps->cylinder_radius};
    json_add(map, "cylinder", json_numbers(circle, 3));
  }
  json_add(map, "device", json_text(found->device));
  json_add(map, "slabs", json_count(found->slab_count));
  json_add(map, "seconds", json_rounded(found->seconds, 6));
  json_print(map);
  return SUCCEEDED;
}
