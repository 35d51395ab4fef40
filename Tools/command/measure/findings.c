#include "findings.h"

#include "lengths.h"

#include <isoslab_sink.h>

#include <math.h>
#include <stdlib.h>

void findings_add(findings *found, figure line) {
  if (found->figure_count < MAX_FIGURES)
    found->figures[found->figure_count++] = line;
}

int pores_are_above(const findings *found) {
  return found->options.pore == ISOSLAB_PHASE_ABOVE;
}

int thin_axis(const findings *found) {
  int axis = 2;
  while (axis >= 0 && found->image.dims[axis] > 1)
    --axis;
  return axis;
}

void findings_add_measures(findings *found) {
  const isoslab_measures *m = found->measures;
  static const char *const rule_notes[] = {[ISOSLAB_THRESHOLD_OTSU] = "by Otsu's method",
                                           [ISOSLAB_THRESHOLD_AUTO] =
                                               "between the darkest population and the rest"};
  const int is_plane = m->dimension == 2;
  const double *connected = m->connected_porosity;
  const figure lines[] = {
      {"threshold", "Threshold", FIGURE_NUMBER, .values = {m->threshold},
       .note = rule_notes[found->options.threshold_rule]},
      {"counted_voxels", "Counted voxels", FIGURE_COUNT, .values = {(double)m->counted_voxels}},
      {"pore_voxels", "Pore voxels", FIGURE_COUNT, .values = {(double)m->pore_voxels},
       .note = pores_are_above(found) ? "at or above the threshold" : "below the threshold"},
      {"porosity", "Porosity", FIGURE_SHARE, .values = {m->porosity}},
      {"connected_porosity", "Connected porosity", FIGURE_SHARE,
       .values = {connected[0], connected[1], connected[2]}, .has_axes = 1,
       .note = found->preparation->cylinder == ISOSLAB_CYLINDER_NONE
                   ? "joins two opposite faces"
                   : "joins two opposite faces of the image, if the cylinder reaches them"},
      {"percolating_porosity", "Percolating porosity", FIGURE_SHARE,
       .values = {m->percolating_porosity}, .note = "connected along any axis"},
      {"isolated_porosity", "Isolated porosity", FIGURE_SHARE, .values = {m->isolated_porosity},
       .note = "does not reach the outside"},
      {"bulk_volume", is_plane ? "Bulk area" : "Bulk volume", FIGURE_NUMBER,
       .values = {m->bulk_volume}, .length_power = m->dimension,
       .note = is_plane ? "one slice, measured in 2D" : NULL},
      {"surface_area", is_plane ? "Perimeter" : "Surface area", FIGURE_NUMBER,
       .values = {m->surface_area}, .length_power = m->dimension - 1,
       .note = m->surface_area == m->mesh_area ? "without caps" : "without caps or stair-steps"},
      {"mesh_area", is_plane ? "Contour length" : "Mesh area", FIGURE_NUMBER,
       .values = {m->mesh_area}, .length_power = m->dimension - 1,
       .note = "of the contour at the threshold"},
      {"specific_surface", is_plane ? "Specific perimeter" : "Specific surface", FIGURE_NUMBER,
       .values = {m->specific_surface}, .length_power = -1,
       .note = is_plane ? "per bulk area" : "per bulk volume"},
      {"components", "Components", FIGURE_COUNT, .values = {(double)m->component_count},
       .note = found->options.connectivity == 6 ? "connectivity 6" : "connectivity 26"},
      {"largest_component_voxels", "Largest component", FIGURE_COUNT,
       .values = {(double)m->largest_component_voxels}, .note = "voxels"},
      {"euler_number", "Euler number", FIGURE_COUNT, .values = {(double)m->euler_number}}};
  for (size_t i = 0; i < COUNT_OF(lines); ++i)
    findings_add(found, lines[i]);
}

double slice_porosity(const isoslab_measures *measures, size_t slice) {
  const uint64_t counted = measures->slice_counted_voxels[slice];
  return counted ? (double)measures->slice_pore_voxels[slice] / (double)counted : NAN;
}

static void print_value(FILE *stream, figure_kind kind, double value) {
  if (!isfinite(value))
    fputs("undefined", stream);
  else if (kind == FIGURE_COUNT)
    fprintf(stream, "%s%s", value < 0 ? "-" : "", count_for_people((uint64_t)fabs(value)).text);
  else if (kind == FIGURE_SHARE)
    fprintf(stream, "%.3f%%", 100 * value);
  else
    fprintf(stream, "%.7g", value);
}

void print_figure(FILE *stream, const findings *found, const figure *line, int is_markup) {
  for (int axis = 0, printed = 0; axis < (line->has_axes ? 3 : 1); ++axis) {
    if (line->has_axes && axis == thin_axis(found))
      continue;
    if (line->has_axes)
      fprintf(stream, "%s%c ", printed++ ? ", " : "", 'x' + axis);
    print_value(stream, line->kind, line->values[axis]);
  }
  if (line->length_power == 0 || !isfinite(line->values[0]))
    return;
  const char *unit = *found->unit ? found->unit : "unit";
  fputc(' ', stream);
  if (is_markup)
    isoslab_print_escaped(stream, unit, ISOSLAB_MARKUP_XML);
  else
    fputs(unit, stream);
  if (line->length_power != 1)
    fprintf(stream, is_markup ? "<sup>%d</sup>" : "^%d", line->length_power);
}

void findings_print_text(const findings *found) {
  for (const figure *line = found->figures; line < found->figures + found->figure_count; ++line) {
    printf("%-23s", line->label);
    print_figure(stdout, found, line, 0);
    if (line->note)
      printf("  (%s)", line->note);
    putchar('\n');
  }
  if (!found->paths)
    printf("%-23sleft out: %s\n", "Distances, tortuosity", found->why_no_paths);
  const isoslab_preparation *steps = found->preparation;
  if (steps->cylinder != ISOSLAB_CYLINDER_NONE)
    printf("%-23s%.2f,%.2f,%.2f\n", "Cylinder", steps->cylinder_centre[0],
           steps->cylinder_centre[1], steps->cylinder_radius);
  printf("%-23s%s, %.2f s\n", "Device", found->device, found->seconds);
}

static json_object *json_figure(const figure *line) {
  if (!line->has_axes)
    return json_number(line->values[0]);
  json_object *axes = json_map();
  for (int axis = 0; axis < 3; ++axis)
    json_add(axes, (const char[]){(char)('x' + axis), '\0'}, json_number(line->values[axis]));
  return axes;
}

static void add_tables(json_object *map, const isoslab_measures *measures) {
  json_object *porosities = json_list(), *sizes = json_list();
  for (size_t slice = 0; slice < measures->slice_count; ++slice)
    json_append(porosities, json_number(slice_porosity(measures, slice)));
  for (size_t k = 0; k < measures->size_class_count; ++k) {
    json_object *size_class = json_map();
    json_add(size_class, "min_voxels", json_count(UINT64_C(1) << k));
    json_add(size_class, "max_voxels", json_count((UINT64_C(2) << k) - 1));
    json_add(size_class, "components", json_count(measures->size_class_components[k]));
    json_add(size_class, "voxels", json_count(measures->size_class_voxels[k]));
    json_append(sizes, size_class);
  }
  json_add(map, "porosity_per_slice", porosities);
  json_add(map, "size_distribution", sizes);
}

void findings_print_json(const findings *found) {
  json_object *map = json_map();
  for (size_t i = 0; i < found->figure_count; ++i)
    json_add(map, found->figures[i].key, json_figure(&found->figures[i]));
  add_tables(map, found->measures);
  lengths_add_json(map, found);
  json_add(map, "dimension", json_count(found->measures->dimension));
  json_add(map, "unit", json_text(found->unit));
  const isoslab_preparation *steps = found->preparation;
  const double circle[] = {steps->cylinder_centre[0], steps->cylinder_centre[1],
                           steps->cylinder_radius};
  if (steps->cylinder != ISOSLAB_CYLINDER_NONE)
    json_add(map, "cylinder", json_numbers(circle, 3));
  json_add(map, "device", json_text(found->device));
  json_add(map, "slabs", json_count(found->slab_count));
  json_add(map, "seconds", json_rounded(found->seconds, 6));
  json_print(map);
}
