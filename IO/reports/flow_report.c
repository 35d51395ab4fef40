/* The figures of flow and conduction, and the report on them. */
#include "reports/flow_report.h"

#include "common/errors.h"
#include "isoslab_flow.h"
#include "isoslab_units.h"
#include "reports/chart.h"
#include "reports/figures.h"
#include "reports/pore_picture.h"

#include <math.h>

static double threshold_of(const isoslab_findings *findings) {
  const double found = findings->result->threshold;
  return isnan(found) ? findings->chain->flow->threshold : found;
}

/* 0 if the unit is not known. */
static double millidarcies_in(const char *unit) {
  const double metres = isoslab_unit_in_metres(unit);
  return metres * metres / ISOSLAB_MILLIDARCY;
}

size_t list_flow(const isoslab_findings *findings, isoslab_figure *figures) {
  const isoslab_flow_result *flow = findings->result->flow;
  const isoslab_flow_options *options = findings->chain->flow;
  const bool has_stokes = options->only != ISOSLAB_FLOW_CONDUCTION;
  const bool has_conduction = options->only != ISOSLAB_FLOW_STOKES;
  const double factor = millidarcies_in(findings->unit);
  double millidarcies[3], biases[3], iterations[3];
  for (int axis = 0; axis < 3; ++axis) {
    const int count = (has_stokes ? flow->stokes_iterations : flow->conduction_iterations)[axis];
    millidarcies[axis] = factor * flow->permeability[axis];
    biases[axis] = round(100 * isoslab_permeability_bias(flow->critical_diameter[axis]));
    iterations[axis] = flow->axes >> axis & 1 ? (double)count : NAN;
  }
  const struct {
    bool is_shown;
    isoslab_figure figure;
  } all[] = {
      {true, {"porosity", "Porosity", ISOSLAB_FIGURE_SHARE, .values = {flow->porosity}}},
      {true,
       {"connected_porosity", "Connected porosity", ISOSLAB_FIGURE_SHARE,
        BY_AXIS(flow->connected_porosity), .note = "joins both ends"}},
      {has_stokes,
       {"permeability", "Permeability", ISOSLAB_FIGURE_NUMBER, BY_AXIS(flow->permeability),
        .length_power = 2}},
      {has_stokes && factor > 0,
       {"permeability_millidarcy", "Permeability", ISOSLAB_FIGURE_NUMBER, BY_AXIS(millidarcies),
        .suffix = "mD"}},
      {has_stokes,
       {"critical_diameter", "Critical diameter", ISOSLAB_FIGURE_NUMBER,
        BY_AXIS(flow->critical_diameter), .suffix = "voxels",
        .note = options->refine > 1 ? "of the controlling throat, after refining"
                                    : "of the controlling throat"}},
      {has_stokes,
       {"permeability_bias_percent", "Likely too high by", ISOSLAB_FIGURE_COUNT, BY_AXIS(biases),
        .suffix = "%", .note = "as in sandstone with such throats; refining lowers it"}},
      {has_conduction,
       {"formation_factor", "Formation factor", ISOSLAB_FIGURE_NUMBER,
        BY_AXIS(flow->formation_factor)}},
      {has_conduction,
       {"diffusive_tortuosity", "Diffusive tortuosity", ISOSLAB_FIGURE_NUMBER,
        BY_AXIS(flow->diffusive_tortuosity), .note = "formation factor x porosity"}},
      {true,
       {"threshold", "Threshold", ISOSLAB_FIGURE_NUMBER, .values = {threshold_of(findings)},
        .note = options->pore == ISOSLAB_PHASE_ABOVE ? "pores are at or above it"
                                                     : "pores are below it"}},
      {true, {"iterations", "Iterations", ISOSLAB_FIGURE_COUNT, BY_AXIS(iterations)}}};
  size_t count = 0;
  for (size_t i = 0; i < IO_COUNT(all); ++i)
    if (all[i].is_shown)
      figures[count++] = all[i].figure;
  return count;
}

/* The empty suffix marks a bare number as measured, so that the page rounds it. */
static isoslab_figure along(isoslab_figure figure, int axis) {
  if (figure.has_axes && figure.kind == ISOSLAB_FIGURE_NUMBER && !figure.length_power &&
      !figure.suffix)
    figure.suffix = "";
  figure.values[0] = figure.values[figure.has_axes ? axis : 0];
  figure.has_axes = 0;
  return figure;
}

static const isoslab_figure *find(const isoslab_figure *figures, size_t count, const char *key) {
  for (size_t i = 0; i < count; ++i)
    if (strcmp(figures[i].key, key) == 0)
      return &figures[i];
  return NULL;
}

static void print_highlights(const report_page *page, const isoslab_flow_result *flow,
                             const isoslab_figure *figures, size_t count) {
  const isoslab_figure *headline = find(figures, count, "permeability_millidarcy");
  headline = headline ? headline : find(figures, count, "permeability");
  headline = headline ? headline : find(figures, count, "formation_factor");
  isoslab_figure tiles[4] = {figures[0]};
  char labels[3][40];
  size_t tile_count = 1;
  for (int axis = 0; axis < 3 && headline; ++axis)
    if (flow->axes >> axis & 1) {
      snprintf(labels[axis], sizeof *labels, "%s along %c", headline->label, 'x' + axis);
      tiles[tile_count] = along(*headline, axis);
      tiles[tile_count++].label = labels[axis];
    }
  page_print_highlights(page, tiles, tile_count);
}

static void print_results(const report_page *page, const isoslab_flow_result *flow,
                          const isoslab_figure *figures, size_t count) {
  FILE *stream = page->stream;
  fputs("<h2>Results</h2><table>\n<tr><td></td>", stream);
  for (int axis = 0; axis < 3; ++axis)
    if (flow->axes >> axis & 1)
      fprintf(stream, "<th scope=\"col\">Along %c</th>", 'x' + axis);
  fputs("<td></td></tr>\n", stream);
  for (const isoslab_figure *figure = figures; figure < figures + count; ++figure) {
    fprintf(stream, "<tr><th scope=\"row\">%s</th>", figure->label);
    for (int axis = 0; axis < 3; ++axis)
      if (flow->axes >> axis & 1) {
        const isoslab_figure cell = along(*figure, axis);
        fputs("<td>", stream);
        figure_print_markup(stream, &cell, page->unit, 0);
        fputs("</td>", stream);
      }
    fprintf(stream, "<td class=\"note\">%s</td></tr>\n", figure->note ? figure->note : "");
  }
  fputs("</table>\n", stream);
  for (int axis = 0; axis < 3; ++axis)
    if (flow->connected_porosity[axis] == 0)
      fprintf(stream, "<p>No way through the pores joins the two ends along %c.</p>\n", 'x' + axis);
}

static double bias_at(const void *data, size_t index) {
  (void)data;
  return 100 * isoslab_permeability_bias(2 + (double)index / 4);
}

typedef struct history {
  const double *estimates;
  double last;
} history;

static double share_at(const void *data, size_t index) {
  const history *own = data;
  return 100 * fmax(own->estimates[index], 0) / own->last;
}

static void print_charts(const report_page *page, const isoslab_flow_result *flow) {
  double narrowest = INFINITY;
  fputs("<div class=\"charts\">\n", page->stream);
  for (int axis = 0; axis < 3; ++axis) {
    if (flow->stokes_iterations[axis] == 0)
      continue;
    char title[32];
    snprintf(title, sizeof title, "Convergence along %c", 'x' + axis);
    const history own = {flow->permeability_history[axis], flow->permeability[axis]};
    print_chart(page->stream, &(chart){title, "Iteration", "Permeability, % of the result",
                                       (size_t)flow->stokes_iterations[axis], share_at, &own,
                                       .first_x = 1, .step_x = 1, .is_line = 1});
    narrowest = fmin(narrowest, flow->critical_diameter[axis]);
  }
  if (isfinite(narrowest))
    print_chart(page->stream,
                &(chart){"Bias of coarse throats", "Critical diameter, voxels",
                         "Permeability too high by, %", 4 * (26 - 2) + 1, bias_at, .first_x = 2,
                         .step_x = 0.25, .is_line = 1, .marker_x = narrowest,
                         .marker_label = narrowest >= 2 && narrowest <= 26 ? "this scan:" : NULL});
  fputs("</div>\n", page->stream);
}

static void print_methods(FILE *stream, const isoslab_flow_options *options, int dimension) {
  fprintf(
      stream,
      "<h2>Methods</h2><dl><div><dt>Boundaries</dt><dd>Each axis is solved by itself, in %d "
      "dimensions, on the pores that touch both of its ends. The pressure or potential is fixed "
      "on those ends, and the other sides are sealed. Each result is within %g%% of the exact "
      "solution on these voxels.",
      dimension, 100 * options->tolerance);
  if (options->refine > 1)
    fprintf(stream, " Each voxel was split %d ways a side.", options->refine);
  fputs("</dd></div>\n", stream);
  if (options->only != ISOSLAB_FLOW_CONDUCTION)
    fputs("<div><dt>Permeability</dt><dd>From Stokes flow without slip, on a staggered grid: "
          "viscosity &#215; mean velocity &#215; length / pressure drop.</dd></div>\n"
          "<div><dt>Resolution</dt><dd>The critical diameter is the narrowest place on the widest "
          "way through. Throats that are few voxels wide let too much through. The stated bias is "
          "a fit to cubes of Berea sandstone with critical diameters from 2 to 27 voxels, against "
          "the same voxels split ever finer; single cubes differ from it by up to a third. It has "
          "not been taken off the results, and does not cover what the scan itself fails to "
          "resolve.</dd></div>\n",
          stream);
  if (options->only != ISOSLAB_FLOW_STOKES)
    fputs("<div><dt>Formation factor</dt><dd>The conductance of the region, were it all fluid, "
          "over that of its pores. The solid does not conduct.</dd></div>\n",
          stream);
  fputs("</dl>\n", stream);
}

isoslab_status print_flow(const report_page *page, const isoslab_findings *findings, char *warning,
                          size_t warning_size) {
  const isoslab_flow_result *flow = findings->result->flow;
  const isoslab_flow_options *options = findings->chain->flow;
  const section_style style = {threshold_of(findings),
                               .pores_are_above = options->pore == ISOSLAB_PHASE_ABOVE};
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  const size_t count = list_flow(findings, figures);
  print_highlights(page, flow, figures, count);
  page_print_scan(page);
  print_results(page, flow, figures, count);
  if (flow->dimension == 3 && flow->porosity > 0)
    ISOSLAB_TRY(pore_picture_print(page, &style, 6, warning, warning_size));
  ISOSLAB_TRY(sections_print(page, &style));
  print_charts(page, flow);
  print_methods(page->stream, options, flow->dimension);
  return ISOSLAB_OK;
}
