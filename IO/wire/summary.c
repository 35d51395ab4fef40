/* The summary file, with the tags and spacing that the beamline's tools read. */
#include "platform/text.h"
#include "wire/result.h"

#include <math.h>

/* On one line whatever it holds, so that it cannot pass for another tag. */
static void print_text(FILE *stream, const char *text) {
  for (; *text; ++text)
    fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
}

static void print_text_line(FILE *stream, const char *tag, const char *text) {
  fputs(tag, stream);
  print_text(stream, text);
  fputc('\n', stream);
}

static void print_vector(FILE *stream, const char *tag, const double *values, double scale,
                         int digits, const char *comment) {
  fprintf(stream, "%s{%.*f,%.*f,%.*f}\t// %s\n", tag, digits, values[0] * scale, digits,
          values[1] * scale, digits, values[2] * scale, comment);
}

static void print_detector(FILE *stream, const wire_geometry *geometry, int number) {
  const isoslab_wire_geometry *core = &geometry->core;
  fprintf(stream, "\n// Detectors\n$Ndetectors\t\t%d\t\t\t\t\t\t\t// in the geometry file\n\n",
          geometry->detector_count);
  fprintf(stream, "$d%d_Nx\t\t\t%" PRId64 "\t\t\t\t\t\t// unbinned pixels\n", number,
          core->pixel_counts[0]);
  fprintf(stream, "$d%d_Ny\t\t\t%" PRId64 "\n", number, core->pixel_counts[1]);
  fprintf(stream, "$d%d_sizeX\t\t%.3f\t\t\t\t\t\t// mm\n", number, core->detector_size[0] / 1000);
  fprintf(stream, "$d%d_sizeY\t\t%.3f\n$d%d", number, core->detector_size[1] / 1000, number);
  print_vector(stream, "_R\t\t\t", core->detector_rotation, 1, 8, "rotation (radian)");
  fprintf(stream, "$d%d", number);
  print_vector(stream, "_P\t\t\t", core->detector_translation, 1e-3, 3, "translation (mm)");
  const char *const texts[][2] = {{"_timeMeasured\t", geometry->time_measured},
                                  {"_geoNote\t", geometry->note},
                                  {"_detectorID\t", geometry->detector_id}};
  for (size_t i = 0; i < IO_COUNT(texts); ++i)
    if (*texts[i][1]) {
      fprintf(stream, "$d%d", number);
      print_text_line(stream, texts[i][0], texts[i][1]);
    }
}

static void print_geometry(FILE *stream, const wire_geometry *geometry, int detector) {
  const isoslab_wire_geometry *core = &geometry->core;
  fputs("\n// Sample\n", stream);
  print_vector(stream, "$SampleOrigin\t", geometry->sample_origin, 1, 2, "micron");
  print_vector(stream, "$SampleRot\t\t", geometry->sample_rotation, 1, 8, "radian");
  print_detector(stream, geometry, detector);
  fprintf(stream, "\n// Wire\n$wireDia\t\t%.2f\t\t\t\t\t\t// micron\n", core->wire_diameter);
  fprintf(stream, "$wireKnife\t\t%g\t\t\t\t\t\t\t// 1 for a wire on a knife edge\n",
          geometry->knife);
  print_vector(stream, "$wireOrigin\t\t", core->wire_origin, 1, 2, "micron");
  print_vector(stream, "$wireRot\t\t", core->wire_rotation, 1, 8, "radian");
  print_vector(stream, "$wireAxis\t\t", core->wire_axis, 1, 6, "direction of the wire");
  fprintf(stream, "$wireF\t\t\t%.2f\t\t\t\t\t\t// micron\n\n", geometry->constant_f);
}

static void print_number(FILE *stream, const char *tag, double value, const char *comment) {
  fprintf(stream, "%s%.15g\t\t\t\t// %s\n", tag, value, comment);
}

static void print_options(FILE *stream, const wire_result *result) {
  static const int edges[] = {
      [ISOSLAB_EDGE_LEADING] = 1, [ISOSLAB_EDGE_TRAILING] = 0, [ISOSLAB_EDGE_BOTH] = -1};
  const isoslab_wire_source *source = result->source;
  const isoslab_depth_options *options = &result->options;
  print_text_line(stream, "$ws_infile\t\t\t\t", source->scan_path);
  print_text_line(stream, "$ws_outfile\t\t\t\t", result->output);
  print_text_line(stream, "$ws_geofile\t\t\t\t", source->geometry_path);
  fputs("$ws_fileExtension\t\th5\n", stream);
  print_number(stream, "$ws_detectorNumber\t\t", source->detector, "in the geometry file");
  print_number(stream, "$ws_depthStart\t\t\t", isoslab_depth_at(options, 0), "micron");
  print_number(stream, "$ws_depthEnd\t\t\t",
               isoslab_depth_at(&result->options, result->depth_count - 1), "micron");
  print_number(stream, "$ws_depthResolution\t\t", options->resolution, "micron");
  print_number(stream, "$ws_firstInputIndex\t\t", 0, "a scan is one file");
  print_number(stream, "$ws_lastInputIndex\t\t", 0, "a scan is one file");
  if (*source->monitor_name)
    print_text_line(stream, "$ws_normalization\t\t", source->monitor_name);
  print_number(stream, "$ws_wireEdge\t\t\t", edges[options->edge],
               "1 leading, 0 trailing, -1 both");
  print_number(stream, "$ws_outputPixelType\t\t", isoslab_depth_type_code(options->output_type),
               isoslab_type_name(options->output_type));
  print_number(stream, "$ws_percentOfPixels\t\t", options->percent, "the brightest");
  print_number(stream, "$ws_MiB_RAM\t\t\t\t", ceil((double)result->host_budget / (1 << 20)),
               "the host budget");
  print_number(stream, "$cosmic_filter\t\t\t", options->remove_cosmic_rays != 0, "1 if it was on");
  print_number(stream, "$ws_verbose\t\t\t\t", 0, "not recorded");
  print_number(stream, "$ws_compatible\t\t\t", options->compatible != 0,
               "1 for the beamline program's arithmetic, 0 for the corrected one");
  print_number(stream, "$norm_exponent\t\t\t", options->exponent, "0 for none");
  print_number(stream, "$norm_threshold\t\t\t",
               options->exponent > 0 ? result->summary->threshold : NAN, "for the exponent");
  print_number(stream, "$norm_rescale\t\t\t", result->summary->rescale, "factor of integer output");
  /* What the beamline's tags cannot say, and a repeat of the run needs. */
  if (options->exponent > 0 && options->threshold == 0)
    print_number(stream, "$ws_autoThreshold\t\t", 1, "the threshold comes from the scan");
  if (isoslab_depth_type_code(options->output_type) < 0)
    print_text_line(stream, "$ws_outputTypeName\t\t", isoslab_type_name(options->output_type));
  if (options->precision != ISOSLAB_PRECISION_AUTO)
    print_text_line(stream, "$ws_precision\t\t\t",
                    options->precision == ISOSLAB_PRECISION_FLOAT ? "float" : "double");
}

static void print_scan(FILE *stream, const wire_result *result) {
  const isoslab_wire_source *source = result->source;
  const isoslab_wire_scan *scan = &source->scan;
  print_number(stream, "$scanNum\t\t\t\t", isnan(source->scan_number) ? -1 : source->scan_number,
               "-1 if the scan has none");
  for (int axis = 0; axis < 2; ++axis) {
    const int64_t start = scan->roi_start[axis], binning = scan->binning[axis];
    const char name = "xy"[axis];
    fprintf(stream, "$start%c\t\t\t\t\t%" PRId64 "\t\t\t\t// unbinned pixels\n", name, start);
    fprintf(stream, "$end%c\t\t\t\t\t%" PRId64 "\t\t\t// unbinned pixels\n", name,
            start + scan->dims[axis] * binning - 1);
    fprintf(stream, "$group%c\t\t\t\t\t%" PRId64 "\t\t\t\t// binning\n", name, binning);
  }
  /* H and F are y and z turned by 45 degrees. */
  const double *at = source->sample_position;
  const double positions[] = {at[0], at[1], at[2], (at[2] + at[1]) * M_SQRT1_2,
                              (at[2] - at[1]) * M_SQRT1_2};
  for (size_t i = 0; i < IO_COUNT(positions); ++i)
    if (isfinite(positions[i]))
      fprintf(stream, "$%c1\t\t\t\t\t\t%g\t\t\t// sample position (micron)\n", "XYZHF"[i],
              positions[i]);
  print_number(stream, "$rows_at_one_time\t\t", (double)result->summary->rows_per_chunk,
               "in a chunk");
  fprintf(stream, "$executionTime\t\t%.3f\t\t\t// seconds\n\n", result->seconds);
}

static void print_profile(FILE *stream, const wire_result *result) {
  const double *profile = result->options.profile;
  int64_t peak = 0;
  for (int64_t index = 0; index < result->depth_count; ++index)
    peak = profile[index] > profile[peak] ? index : peak;
  print_number(stream, "$array0peakIndex\t\t", (double)peak, "of the brightest depth");
  print_number(stream, "$array0peakDepth\t\t", isoslab_depth_at(&result->options, peak), "micron");
  fprintf(stream, "$array0\t3,%" PRId64 ",Index,depth(micron),Intensity\n", result->depth_count);
  for (int64_t index = 0; index < result->depth_count; ++index)
    fprintf(stream, "%" PRId64 "\t%.10g\t%g\n", index, isoslab_depth_at(&result->options, index),
            profile[index]);
}

void wire_print_summary(FILE *stream, const wire_result *result) {
  void *locale = isoslab_use_c_locale();
  fputs("$filetype\tgeometryFileN;depthSortedInfo\n", stream);
  print_geometry(stream, &result->source->geometry, result->source->detector);
  print_options(stream, result);
  print_scan(stream, result);
  print_profile(stream, result);
  isoslab_restore_locale(locale);
}
