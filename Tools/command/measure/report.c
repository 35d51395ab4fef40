#include "report.h"

#include "chart.h"
#include "platform/extensions.h"

#include <inttypes.h>
#include <stdlib.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1120px;"
    "margin:0 auto;padding:24px}"
    "h1{font-size:24px;margin:0;overflow-wrap:anywhere}h2{font-size:17px;margin:22px 0 8px}"
    "p,figcaption,footer,td+td{color:#566070}p{margin:6px 0}footer{margin-top:24px;font-size:13px}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "th,td{text-align:left;padding:4px 14px 4px 0;border-bottom:1px solid #e3e7ec}"
    "th{font-weight:600}sup{line-height:0}"
    ".charts{display:grid;gap:0 32px;grid-template-columns:repeat(auto-fit,minmax(min(420px,100%),"
    "1fr))}"
    ".slices{display:grid;gap:16px;grid-template-columns:repeat(auto-fit,minmax(240px,1fr));"
    "align-items:end}"
    "figure{margin:0}img{display:block;max-width:540px;image-rendering:pixelated}"
    ".pores{text-align:center}.pores img{margin:auto;max-width:100%;image-rendering:auto}"
    "svg text{font-size:12px;fill:#39424e;text-anchor:middle}svg .end{text-anchor:end}"
    ".grid{stroke:#e3e7ec}.axis{stroke:#566070}.pore{fill:#1f6fd0}.solid{fill:#98a1ad}"
    ".line{fill:none;stroke:#1f6fd0;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}"
    ".marker{stroke:#c2410c;stroke-width:1.5;stroke-dasharray:5 3}";

static void print_steps(FILE *page, const isoslab_preparation *steps) {
  if (steps->downsample > 1)
    fprintf(page, " Downsampled by %d.", steps->downsample);
  if (steps->cylinder != ISOSLAB_CYLINDER_NONE)
    fprintf(page, " Within the cylinder of radius %.2f about (%.2f, %.2f).", steps->cylinder_radius,
            steps->cylinder_centre[0], steps->cylinder_centre[1]);
  if (steps->beam_hardening)
    fputs(" Corrected for beam hardening.", page);
  if (steps->median)
    fputs(" Median filtered.", page);
  if (steps->smooth_sigma > 0)
    fprintf(page, " Smoothed with sigma %g.", steps->smooth_sigma);
}

static void print_head(FILE *page, const findings *found) {
  fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
        "<title>Pore space of ",
        page);
  isoslab_print_escaped(page, found->input, ISOSLAB_MARKUP_XML);
  fprintf(page, "</title>\n<style>%s</style></head><body>\n<h1>Pore space of ", style);
  isoslab_print_escaped(page, found->input, ISOSLAB_MARKUP_XML);
  const isoslab_volume *image = &found->image;
  fprintf(page,
          "</h1><p>%" PRId64 " &#215; %" PRId64 " &#215; %" PRId64
          " voxels of %s, spaced %g &#215; %g "
          "&#215; %g ",
          image->dims[0], image->dims[1], image->dims[2], isoslab_type_name(image->type),
          image->spacing[0], image->spacing[1], image->spacing[2]);
  isoslab_print_escaped(page, *found->unit ? found->unit : "units", ISOSLAB_MARKUP_XML);
  fputc('.', page);
  print_steps(page, found->preparation);
  fputs("</p>\n", page);
}

static void print_numbers(FILE *page, const findings *found) {
  fputs("<h2>Numbers</h2><table>\n", page);
  for (const figure *line = found->figures; line < found->figures + found->figure_count; ++line) {
    fprintf(page, "<tr><th scope=\"row\">%s</th><td>", line->label);
    print_figure(page, found, line, 1);
    fprintf(page, "</td><td>%s</td></tr>\n", line->note ? line->note : "");
  }
  fputs("</table>\n", page);
  if (!found->paths) {
    fputs("<p>The wall distances and the tortuosity are left out: ", page);
    isoslab_print_escaped(page, found->why_no_paths, ISOSLAB_MARKUP_XML);
    fputs(".</p>\n", page);
  }
}

/* Returns false if out of memory. */
static bool print_pores(FILE *page, const findings *found, const pore_picture *drawn) {
  if (*drawn->why_missing) {
    fputs("<p>The picture of the pore space is left out: ", page);
    isoslab_print_escaped(page, drawn->why_missing, ISOSLAB_MARKUP_XML);
    fputs(".</p>\n", page);
  }
  if (!drawn->picture)
    return true;
  fputs("<h2>Pore space</h2><figure class=\"pores\"><img alt=\"The pores in three dimensions\" "
        "src=\"",
        page);
  if (isoslab_print_png_url(page, drawn->picture) != ISOSLAB_OK)
    return false;
  const int64_t *dims = drawn->dims;
  const bool is_whole = memcmp(dims, found->image.dims, sizeof drawn->dims) == 0;
  fprintf(page,
          "\"><figcaption>%s %s %" PRId64 " &#215; %" PRId64 " &#215; %" PRId64
          " voxels; z up</figcaption></figure>\n",
          drawn->is_empty ? "There are no pores in" : "The pores of",
          is_whole ? "all" : "the central", dims[0], dims[1], dims[2]);
  return true;
}

/* Returns false if out of memory. */
static bool print_sections(FILE *page, const section *cuts, size_t count) {
  static const char *const directions[] = {"y right, z up", "x right, z up", "x right, y up"};
  fputs("<h2>Central slices, with the pores in blue</h2><div class=\"slices\">\n", page);
  for (const section *cut = cuts; cut < cuts + count; ++cut) {
    fprintf(
        page,
        "<figure><img alt=\"The slice across %c\" style=\"aspect-ratio:%.6f;width:%.2f%%\" src=\"",
        'x' + cut->axis, cut->aspect, cut->aspect < 1 ? 100 * cut->aspect : 100);
    if (!section_print_url(page, cut))
      return false;
    fprintf(page, "\"><figcaption>%c = %" PRId64 "; %s</figcaption></figure>\n", 'x' + cut->axis,
            cut->index, directions[cut->axis]);
  }
  fputs("</div>\n", page);
  return true;
}

static double count_at(const void *counts, size_t index) {
  return (double)((const uint64_t *)counts)[index];
}

static double porosity_at(const void *measures, size_t slice) {
  return 100 * slice_porosity(measures, slice);
}

static double pore_share_at(const void *data, size_t size_class) {
  const isoslab_measures *measures = data;
  return 100 * (double)measures->size_class_voxels[size_class] / (double)measures->pore_voxels;
}

static void print_charts(FILE *page, const findings *found) {
  const isoslab_measures *measures = found->measures;
  const isoslab_histogram *histogram = measures->histogram;
  const char *size_label = "Size in voxels, up to twice this";
  const chart charts[] = {
      {"Histogram", "Value", "Voxels", histogram->bin_count, count_at, histogram->counts,
       .first_x = histogram->lowest, .step_x = histogram->bin_width, .marker_label = "threshold",
       .marker_x = measures->threshold, .pores_are_above = pores_are_above(found)},
      {"Porosity profile", "Slice (z)", "Porosity, %", measures->slice_count, porosity_at, measures,
       .first_x = (double)measures->first_slice, .step_x = 1, .is_line = 1},
      {"Components by size", size_label, "Components", measures->size_class_count, count_at,
       measures->size_class_components, .step_x = 1, .x_is_exponent = 1},
      {"Pore volume by component size", size_label, "Share of the pores, %",
       measures->size_class_count, pore_share_at, measures, .step_x = 1, .x_is_exponent = 1}};
  fputs("<div class=\"charts\">\n", page);
  for (size_t i = 0; i < COUNT_OF(charts); ++i)
    if (!charts[i].is_line || measures->slice_count > 1)
      print_chart(page, &charts[i]);
  const isoslab_paths *paths = found->paths;
  if (paths && paths->wall_bin_count > 0)
    print_chart(page,
                &(chart){"Distance to the pore wall", "Distance", "Pore voxels",
                         paths->wall_bin_count, count_at, paths->wall_bin_voxels,
                         .first_x = paths->wall_bin_width / 2, .step_x = paths->wall_bin_width});
  fputs("</div>\n", page);
}

outcome report_write(isoslab_output *output, const findings *found, const pore_picture *drawn,
                     const section *cuts, size_t cut_count) {
  char *text = NULL;
  size_t size = 0;
  FILE *page = isoslab_open_memstream(&text, &size);
  if (!page)
    return out_of_memory();
  print_head(page, found);
  print_numbers(page, found);
  const bool has_pictures =
      print_pores(page, found, drawn) && print_sections(page, cuts, cut_count);
  print_charts(page, found);
  fprintf(page, "<footer>Made by Isoslab %s.</footer></body></html>\n", isoslab_version());
  const int is_cut_short = !has_pictures || ferror(page);
  outcome result = fclose(page) != 0 || is_cut_short ? out_of_memory() : SUCCEEDED;
  if (result == SUCCEEDED && (isoslab_output_write(output, 0, text, size) != ISOSLAB_OK ||
                              isoslab_output_commit(output) != ISOSLAB_OK))
    result = complain(FAILED, "%s", isoslab_output_error(output));
  free(text);
  return result;
}
