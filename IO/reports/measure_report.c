/* The report on a scan's measures or phases. */
#include "reports/measure_report.h"

#include "common/output.h"
#include "reports/figures.h"
#include "reports/flow_report.h"
#include "reports/pore_picture.h"

#include <math.h>

static void print_highlights(const report_page *page, const isoslab_findings *findings) {
  static const char *const keys[] = {"porosity", "percolating_porosity", "specific_surface",
                                     "pore_radius_median", "breakthrough_pressure"};
  isoslab_figure figures[ISOSLAB_MAX_FIGURES], chosen[IO_COUNT(keys)];
  const size_t count = isoslab_list_figures(findings, figures);
  size_t chosen_count = 0;
  for (size_t key = 0; key < IO_COUNT(keys); ++key)
    for (size_t i = 0; i < count; ++i)
      if (strcmp(figures[i].key, keys[key]) == 0 && isfinite(figures[i].values[0]))
        chosen[chosen_count++] = figures[i];
  page_print_highlights(page, chosen, chosen_count);
}

static void print_pore_sizes(const report_page *page, const isoslab_pore_sizes *sizes) {
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  size_t count = list_pore_sizes(sizes, figures);
  /* Without an outlet there is no breakthrough, whose figures come last. */
  while (sizes->inlet == ISOSLAB_INLET_ALL && strstr(figures[count - 1].key, "breakthrough"))
    --count;
  page_print_figures(page, "Pore sizes and drainage", figures, count);
  if (sizes->radius_count == 0)
    fprintf(page->stream, "<p>The scan has no %s.</p>\n",
            sizes->pore_voxels ? "solid, so nothing bounds the size of its pores" : "pores");
  else if (sizes->drained_voxels[0] == 0)
    fputs("<p>No pore reaches the inlet, so drainage fills nothing.</p>\n", page->stream);
  print_pore_size_charts(page, sizes);
}

static void print_paths(const report_page *page, const isoslab_findings *findings) {
  const isoslab_paths *paths = findings->result->paths;
  const char *why =
      findings->why_no_paths ? findings->why_no_paths : findings->result->why_no_paths;
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  if (paths) {
    page_print_figures(page, "Wall distances and tortuosity", figures, list_paths(paths, figures));
  } else if (why) {
    fputs("<p>The wall distances and the tortuosity are left out: ", page->stream);
    isoslab_print_escaped(page->stream, why, ISOSLAB_MARKUP_XML);
    fputs(".</p>\n", page->stream);
  }
}

static void print_size_methods(FILE *stream, const isoslab_result *result) {
  const isoslab_pore_sizes *sizes = result->pore_sizes;
  fputs("<div><dt>Pore sizes</dt><dd>A voxel's pore radius, or local thickness, is that of the "
        "largest ball within the pores that covers it. Radii are rounded down to those of the "
        "charts, and shares are by volume. The faces of the region are no walls.</dd></div>\n"
        "<div><dt>Drainage</dt><dd>A liquid that does not wet the solid enters through ",
        stream);
  const int face = (int)sizes->inlet - ISOSLAB_INLET_X_MIN;
  if (sizes->inlet == ISOSLAB_INLET_ALL)
    fputs("all faces", stream);
  else
    fprintf(stream, "the face at the %s %c", face % 2 ? "highest" : "lowest", 'x' + face / 2);
  if (result->preparation && result->preparation->cylinder != ISOSLAB_CYLINDER_NONE)
    fputs(" of the region; the cylinder's side is sealed", stream);
  fprintf(
      stream,
      ". At each radius it fills the balls of that size which can get there, and nothing is "
      "trapped. Pressures follow from Washburn's equation, with a surface tension of %g N/m and a "
      "contact angle of %g&#176;%s.</dd></div>\n",
      sizes->surface_tension, sizes->contact_angle,
      sizes->surface_tension == isoslab_pore_size_defaults().surface_tension ? ", as for mercury"
                                                                             : "");
}

static void print_methods(FILE *stream, const isoslab_result *result) {
  fputs("<h2>Methods</h2><dl><div><dt>Porosity</dt><dd>Each voxel is pore or solid, by the "
        "threshold. Pores smaller than a voxel are not resolved, so porosity and surface can be "
        "lower than a laboratory finds them.</dd></div>\n",
        stream);
  if (result->pore_sizes)
    print_size_methods(stream, result);
  if (result->paths)
    fputs(
        "<div><dt>Tortuosity</dt><dd>The length of the shortest way through the pores from face to "
        "face, over the straight distance. It is lower than a diffusive or hydraulic "
        "tortuosity.</dd></div>\n",
        stream);
  fputs("</dl>\n", stream);
}

static isoslab_status print_measures(const report_page *page, const isoslab_findings *findings,
                                     char *warning, size_t warning_size) {
  const isoslab_result *result = findings->result;
  const isoslab_measure_options *options = findings->chain->measure;
  const section_style style = {result->measures->threshold, options->pore == ISOSLAB_PHASE_ABOVE,
                               .histogram = result->measures->histogram};
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  print_highlights(page, findings);
  page_print_scan(page);
  if (page_thin_axis(page) < 0 && result->measures->pore_voxels > 0)
    ISOSLAB_TRY(pore_picture_print(page, &style, options->connectivity, warning, warning_size));
  ISOSLAB_TRY(sections_print(page, &style));
  page_print_figures(page, "Porosity, surface and connectivity", figures,
                     list_pore_space(findings, figures));
  if (result->pore_sizes)
    print_pore_sizes(page, result->pore_sizes);
  print_paths(page, findings);
  print_pore_space_charts(page, result, style.pores_are_above);
  print_methods(page->stream, result);
  return ISOSLAB_OK;
}

static void print_cell(const report_page *page, isoslab_figure_kind kind, double value, int power) {
  const isoslab_figure figure = {.kind = kind, .values = {value}, .length_power = power};
  fputs("<td>", page->stream);
  figure_print_markup(page->stream, &figure, page->unit, 0);
  fputs("</td>", page->stream);
}

static void print_phase_tables(const report_page *page, const isoslab_phases *all) {
  FILE *stream = page->stream;
  const bool is_plane = all->dimension == 2;
  fprintf(stream,
          "<h2>Phases</h2><table>\n<tr><th>Label</th><th>Fraction</th><th>%s</th><th>%s</th>"
          "<th>Specific %s</th><th>Components</th><th>In the largest</th></tr>\n",
          is_plane ? "Area" : "Volume", is_plane ? "Perimeter" : "Surface area",
          is_plane ? "perimeter" : "surface");
  for (size_t i = 0; i < all->phase_count; ++i) {
    const isoslab_labelled_phase *phase = &all->phases[i];
    fprintf(stream,
            "<tr><th scope=\"row\"><i class=\"swatch\" style=\"background:#%06x\"></i>%" PRId64
            "</th>",
            (unsigned)phase_colour(i), phase->label);
    print_cell(page, ISOSLAB_FIGURE_SHARE, phase->fraction, 0);
    print_cell(page, ISOSLAB_FIGURE_NUMBER, phase->volume, all->dimension);
    print_cell(page, ISOSLAB_FIGURE_NUMBER, phase->surface_area, all->dimension - 1);
    print_cell(page, ISOSLAB_FIGURE_NUMBER, phase->specific_surface, -1);
    print_cell(page, ISOSLAB_FIGURE_COUNT, (double)phase->component_count, 0);
    print_cell(page, ISOSLAB_FIGURE_SHARE,
               (double)phase->largest_component_voxels / (double)phase->voxels, 0);
    fputs("</tr>\n", stream);
  }
  fprintf(stream, "</table>\n<h2>Contact %s</h2><table class=\"facts\">\n",
          is_plane ? "lengths" : "areas");
  for (const isoslab_contact *pair = all->contacts; pair < all->contacts + all->contact_count;
       ++pair) {
    fprintf(stream, "<tr><th scope=\"row\">%" PRId64 " and %" PRId64 "</th>", pair->labels[0],
            pair->labels[1]);
    print_cell(page, ISOSLAB_FIGURE_NUMBER, pair->area, all->dimension - 1);
    fputs("</tr>\n", stream);
  }
  fputs(
      "</table>\n<p>Surfaces and contacts are estimated without the voxels' stair-steps, and leave "
      "out the faces of the region.</p>\n",
      stream);
}

static isoslab_status print_phases(const report_page *page, const isoslab_findings *findings) {
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  page_print_highlights(page, figures, isoslab_list_figures(findings, figures));
  page_print_scan(page);
  ISOSLAB_TRY(sections_print(page, &(section_style){.phases = findings->result->phases}));
  print_phase_tables(page, findings->result->phases);
  return ISOSLAB_OK;
}

isoslab_status isoslab_write_report(isoslab_context *context, const isoslab_findings *given,
                                    isoslab_output *output, char *warning, size_t warning_size) {
  isoslab_findings findings = isoslab_findings_defaults();
  isoslab_fault fault = {0};
  if (!output)
    return ISOSLAB_ERROR_ARGUMENT;
  warning_size = warning ? warning_size : 0;
  if (warning_size > 0)
    *warning = '\0';
  if (ADOPT_IF_GIVEN(&findings, given, scan_dims, "findings", &fault) != ISOSLAB_OK)
    return output_fail(output, fault.status, "%s", fault.message);
  const isoslab_result *result = findings.result;
  if (!context || !findings.chain || !result ||
      !(result->phases || result->flow || (result->measures && result->measures->histogram)))
    return output_fail(
        output, ISOSLAB_ERROR_ARGUMENT,
        "a report needs a chain that has found phases, flow, or measures with a histogram");
  report_page page = {context,
                      output,
                      findings.name,
                      findings.unit,
                      isoslab_volume_defaults(),
                      .reader = findings.chain->reader};
  if (ADOPT_IF_GIVEN(&page.volume, findings.chain->volume, is_on_device, "volume", &fault) !=
      ISOSLAB_OK)
    return output_fail(output, fault.status, "%s", fault.message);
  memcpy(page.scan_dims, findings.scan_dims, sizeof page.scan_dims);
  page.volume.preparation = result->preparation;
  if (page_begin(&page, result->phases ? "Phases of"
                        : result->flow ? "Flow through"
                                       : "Pore space of") == ISOSLAB_OK) {
    if (result->phases)
      print_phases(&page, &findings);
    else if (result->flow)
      print_flow(&page, &findings, warning, warning_size);
    else
      print_measures(&page, &findings, warning, warning_size);
  }
  return page_finish(&page);
}
