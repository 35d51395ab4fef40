#include "reports/page.h"

#include "common/output.h"
#include "platform/extensions.h"
#include "reports/figures.h"

#include <math.h>

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1120px;"
    "margin:0 auto;padding:24px;print-color-adjust:exact;-webkit-print-color-adjust:exact}"
    "h1{font-size:24px;margin:0;overflow-wrap:anywhere}"
    "h2{font-size:17px;margin:26px 0 8px;break-after:avoid}"
    "p,dd,figcaption,footer,.note,.tiles span{color:#566070}p{margin:6px 0}"
    "footer{margin-top:24px;font-size:13px}dt{font-weight:600}dd{margin:0 0 8px}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "th,td{text-align:left;padding:4px 14px 4px 0;border-bottom:1px solid #e3e7ec}"
    "th{font-weight:600}.facts th{width:22%}.note{width:46%}sup{line-height:0}"
    "tr,figure,section,dl div{break-inside:avoid}"
    ".tiles{display:flex;flex-wrap:wrap;gap:12px;margin-top:18px}"
    ".tiles div{flex:1 1 140px;padding:10px 14px;background:#f1f5fa;border-radius:6px}"
    ".tiles span{display:block;font-size:13px}.tiles b{font-size:21px}"
    ".charts{display:grid;gap:0 32px;grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),"
    "1fr))}@media print{.charts{grid-template-columns:1fr 1fr}body{font-size:12px;padding:0}}"
    ".slices{display:grid;gap:16px;grid-template-columns:repeat(auto-fit,minmax(200px,1fr));"
    "align-items:end}.slices figure{max-width:540px}"
    "figure{margin:0}img{display:block;image-rendering:pixelated}"
    ".scale{box-sizing:border-box;height:7px;margin-top:5px;border:2px solid #1c2430;border-top:0}"
    ".swatch{display:inline-block;width:.8em;height:.8em;margin-right:6px}"
    ".pores{text-align:center}.pores img{margin:auto;max-width:100%;image-rendering:auto}"
    "svg text{font-size:12px;fill:#39424e;text-anchor:middle}svg .end{text-anchor:end}"
    ".grid{stroke:#e3e7ec}.axis{stroke:#566070}.pore{fill:#1f6fd0}.solid{fill:#98a1ad}"
    ".line{fill:none;stroke:#1f6fd0;stroke-width:2;stroke-linecap:round;stroke-linejoin:round}"
    ".marker{stroke:#c2410c;stroke-width:1.5;stroke-dasharray:5 3}";

isoslab_status page_check(const report_page *page, isoslab_status status) {
  return status == ISOSLAB_OK
             ? status
             : output_fail(page->output, status, "%s", isoslab_error(page->context));
}

isoslab_status page_run_chain(const report_page *page, isoslab_chain chain, uint64_t held_bytes,
                              isoslab_result **result) {
  isoslab_reader reader = page->reader ? *page->reader : isoslab_reader_defaults();
  reader.least_bytes += held_bytes;
  chain.reader = &reader;
  chain.volume = chain.volume ? chain.volume : &page->volume;
  return isoslab_run(page->context, &chain, result);
}

int page_thin_axis(const report_page *page) {
  int axis = 2;
  while (axis >= 0 && page->image.dims[axis] > 1)
    --axis;
  return axis;
}

void page_find_corner(const report_page *page, int64_t corner[3]) {
  const isoslab_preparation *steps = page->volume.preparation;
  for (int axis = 0; axis < 3; ++axis) {
    corner[axis] = page->volume.start[axis];
    if (steps && steps->has_crop)
      corner[axis] = IO_MAX(corner[axis], steps->crop_start[axis]);
    corner[axis] += steps ? steps->border[axis] : 0;
  }
}

static void print_title(const report_page *page, const char *title) {
  fprintf(page->stream, "%s %s", title, *page->name ? "" : "a scan");
  isoslab_print_escaped(page->stream, page->name, ISOSLAB_MARKUP_XML);
}

isoslab_status page_begin(report_page *page, const char *title) {
  page->name = page->name ? page->name : "";
  page->unit = page->unit ? page->unit : "";
  if (page->scan_dims[0] == 0)
    memcpy(page->scan_dims, page->volume.dims, sizeof page->scan_dims);
  page->image = isoslab_volume_defaults();
  ISOSLAB_TRY(
      page_check(page, isoslab_describe_prepared(page->context, &page->volume, &page->image)));
  if (!(page->stream = isoslab_open_memstream(&page->text, &page->size)))
    return output_fail(page->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
        "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\"><title>",
        page->stream);
  print_title(page, title);
  fprintf(page->stream, "</title>\n<style>%s</style></head><body>\n<h1>", style);
  print_title(page, title);
  fputs("</h1>\n", page->stream);
  return ISOSLAB_OK;
}

isoslab_status page_finish(report_page *page) {
  isoslab_output *output = page->output;
  const isoslab_reader *reader = page->reader;
  if (page->stream)
    fprintf(page->stream, "<footer>Made by Isoslab %s.</footer></body></html>\n",
            isoslab_version());
  if (!output_close_stream(page->stream))
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
  const isoslab_status checked = reader && reader->check ? reader->check(reader->user) : ISOSLAB_OK;
  if (checked != ISOSLAB_OK)
    output_fail(output, checked, "%s",
                reader->error ? reader->error(reader->user) : "the input has changed");
  if (output_status(output) == ISOSLAB_OK &&
      isoslab_output_write(output, 0, page->text, page->size) == ISOSLAB_OK)
    isoslab_output_commit(output);
  free(page->text);
  return output_status(output);
}

static void print_figure(const report_page *page, const isoslab_figure *figure) {
  const int thin_axis = page_thin_axis(page);
  figure_print_markup(page->stream, figure, page->unit, thin_axis < 0 ? 0 : 1 << thin_axis);
}

void page_print_highlights(const report_page *page, const isoslab_figure *figures, size_t count) {
  fputs("<div class=\"tiles\">\n", page->stream);
  for (const isoslab_figure *figure = figures; figure < figures + count; ++figure) {
    fprintf(page->stream, "<div><span>%s</span><b>", figure->label);
    print_figure(page, figure);
    fputs("</b></div>\n", page->stream);
  }
  fputs("</div>\n", page->stream);
}

void page_print_figures(const report_page *page, const char *title, const isoslab_figure *figures,
                        size_t count) {
  fprintf(page->stream, "<h2>%s</h2><table class=\"facts\">\n", title);
  for (const isoslab_figure *figure = figures; figure < figures + count; ++figure) {
    fprintf(page->stream, "<tr><th scope=\"row\">%s</th><td>", figure->label);
    print_figure(page, figure);
    fprintf(page->stream, "</td><td class=\"note\">%s</td></tr>\n",
            figure->note ? figure->note : "");
  }
  fputs("</table>\n", page->stream);
}

static void print_dims(FILE *stream, const int64_t dims[3]) {
  fprintf(stream, "%" PRId64 " &#215; %" PRId64 " &#215; %" PRId64 " voxels", dims[0], dims[1],
          dims[2]);
}

static void print_lengths(const report_page *page, const int64_t dims[3], const double spacing[3]) {
  for (int axis = 0; axis < 3; ++axis)
    fprintf(page->stream, "%s%g", axis ? " &#215; " : "", fabs((double)dims[axis] * spacing[axis]));
  figure_print_unit(page->stream, page->unit, 1);
}

void page_print_box(const report_page *page, const int64_t dims[3]) {
  print_dims(page->stream, dims);
  fputs(", ", page->stream);
  print_lengths(page, dims, page->image.spacing);
}

static void begin_row(const report_page *page, const char *label) {
  fprintf(page->stream, "</td></tr>\n<tr><th scope=\"row\">%s</th><td>", label);
}

static void print_crop(const report_page *page, const isoslab_preparation *steps) {
  int64_t first[3], last[3];
  page_find_corner(page, first);
  bool is_whole = true;
  for (int axis = 0; axis < 3; ++axis) {
    last[axis] = first[axis] + page->image.dims[axis] * steps->downsample - 1;
    is_whole &= last[axis] - first[axis] + 1 == page->scan_dims[axis];
  }
  if (!is_whole || steps->cylinder == ISOSLAB_CYLINDER_NONE)
    fputs(is_whole ? "None" : "Voxels", page->stream);
  for (int axis = 0; axis < 3 && !is_whole; ++axis)
    fprintf(page->stream, "%s %c %" PRId64 " to %" PRId64, axis ? "," : "", 'x' + axis, first[axis],
            last[axis]);
  if (steps->cylinder != ISOSLAB_CYLINDER_NONE)
    fprintf(page->stream, "%s the cylinder of radius %.2f voxels about (%.2f, %.2f)",
            is_whole ? "To" : ", within", steps->cylinder_radius, steps->cylinder_centre[0],
            steps->cylinder_centre[1]);
}

static void print_steps(FILE *stream, const isoslab_preparation *steps) {
  if (steps->has_label)
    fprintf(stream, "Label %.17g singled out. ", steps->label);
  if (steps->downsample > 1)
    fprintf(stream, "Downsampled by %d. ", steps->downsample);
  if (steps->beam_hardening)
    fputs("Corrected for beam hardening. ", stream);
  if (steps->median)
    fputs("Median filtered over 3 &#215; 3 &#215; 3 voxels. ", stream);
  if (steps->smooth_sigma > 0)
    fprintf(stream, "Smoothed by a Gaussian with sigma %g voxels.", steps->smooth_sigma);
  if (!steps->has_label && steps->downsample <= 1 && !steps->beam_hardening && !steps->median &&
      !(steps->smooth_sigma > 0))
    fputs("None", stream);
}

void page_print_scan(const report_page *page) {
  FILE *stream = page->stream;
  const isoslab_volume *source = &page->volume;
  const isoslab_preparation steps =
      source->preparation ? *source->preparation : isoslab_preparation_defaults();
  fputs("<h2>Scan</h2><table class=\"facts\">\n<tr><th scope=\"row\">Size</th><td>", stream);
  print_dims(stream, page->scan_dims);
  fprintf(stream, " of %s", isoslab_type_name(source->type));
  begin_row(page, "Voxel size");
  print_lengths(page, (const int64_t[]){1, 1, 1}, source->spacing);
  if (!*page->unit)
    fputs("; the scan names no unit of length", stream);
  begin_row(page, "Crop");
  print_crop(page, &steps);
  begin_row(page, "Preparation");
  print_steps(stream, &steps);
  begin_row(page, "Measured region");
  page_print_box(page, page->image.dims);
  fputs("</td></tr></table>\n", stream);
}
