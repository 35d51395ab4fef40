#include "reports/sections.h"

#include "common/output.h"
#include "common/typed_value.h"
#include "reports/chart.h"
#include "reports/figures.h"

#include <math.h>
#include <stdlib.h>

/* Pixel values: 0 for a voxel that does not count, then the greys of the solid and of the pores. */
enum { GREYS = 127, FIRST_SOLID = 1, FIRST_PORE = FIRST_SOLID + GREYS };
enum { MOST_PIXELS_ACROSS = 512, PHASE_COLOURS = 12 };

typedef struct section {
  const report_page *page;
  const section_style *style;
  int axis, across, up; /* it lies across the first */
  void *samples;
  uint8_t *flags;
  double lowest, highest;
  uint32_t width, height;
  uint8_t pixels[MOST_PIXELS_ACROSS * MOST_PIXELS_ACROSS]; /* packed, top row first */
} section;

uint64_t isoslab_report_bytes(const isoslab_volume *image) {
  int64_t most = 0;
  for (int axis = 0; axis < 3; ++axis)
    most = IO_MAX(most, image->dims[axis] * image->dims[(axis + 1) % 3]);
  return (uint64_t)most * (isoslab_type_size(image->type) + 1);
}

uint32_t phase_colour(size_t index) {
  static const uint32_t colours[PHASE_COLOURS] = {0x1f6fd0, 0xd9d2c0, 0xe07b28, 0x2f9e6b,
                                                  0x8e5bb5, 0xe8c33b, 0xb8323c, 0x58c1d6,
                                                  0x6b4f3a, 0xe79ac1, 0x39424e, 0x9fbf4a};
  return colours[index % PHASE_COLOURS];
}

/* The sample under a pixel; NaN if it does not count. */
static double sample_at(const section *cut, uint32_t pixel) {
  const isoslab_volume *image = &cut->page->image;
  const int64_t width = image->dims[cut->across], height = image->dims[cut->up];
  const int64_t x = pixel % cut->width, y = pixel / cut->width;
  const int64_t at = (height - 1 - y * height / cut->height) * width + x * width / cut->width;
  return cut->flags[at] ? NAN : typed_value(cut->samples, image->type, at);
}

static int compare_label(const void *sample, const void *phase) {
  const double a = *(const double *)sample;
  const double b = (double)((const isoslab_labelled_phase *)phase)->label;
  return (a > b) - (a < b);
}

static uint8_t pixel_of(const section *cut, double sample) {
  const section_style *style = cut->style;
  if (isnan(sample))
    return 0;
  if (style->phases) {
    const isoslab_labelled_phase *all = style->phases->phases;
    const isoslab_labelled_phase *phase =
        bsearch(&sample, all, style->phases->phase_count, sizeof *all, compare_label);
    return phase ? (uint8_t)(1 + (phase - all) % PHASE_COLOURS) : 0;
  }
  const double share = (sample / 2 - cut->lowest / 2) / (cut->highest / 2 - cut->lowest / 2);
  const bool is_pore = (sample >= style->threshold) == style->pores_are_above;
  return (is_pore ? FIRST_PORE : FIRST_SOLID) + (int)(fmin(fmax(share, 0), 1) * (GREYS - 1));
}

static isoslab_status read_section(section *cut) {
  const isoslab_volume *image = &cut->page->image;
  const int64_t *dims = image->dims;
  isoslab_chain chain = isoslab_chain_defaults();
  memcpy(chain.prepared_start, image->start, sizeof image->start);
  memcpy(chain.prepared_dims, dims, sizeof image->dims);
  chain.prepared_start[cut->axis] += dims[cut->axis] / 2;
  chain.prepared_dims[cut->axis] = 1;
  chain.prepared_samples = cut->samples;
  chain.prepared_flags = cut->flags =
      (uint8_t *)cut->samples + dims[cut->across] * dims[cut->up] * isoslab_type_size(image->type);
  isoslab_result *result = NULL;
  const isoslab_status status =
      page_run_chain(cut->page, chain, isoslab_report_bytes(image), &result);
  isoslab_result_destroy(result);
  return page_check(cut->page, status);
}

static void shade(section *cut) {
  const isoslab_histogram *histogram = cut->style->histogram;
  cut->width = (uint32_t)IO_MIN(cut->page->image.dims[cut->across], MOST_PIXELS_ACROSS);
  cut->height = (uint32_t)IO_MIN(cut->page->image.dims[cut->up], MOST_PIXELS_ACROSS);
  cut->lowest = histogram ? histogram->lowest : NAN;
  cut->highest = histogram ? histogram->highest : NAN;
  for (uint32_t pixel = 0; pixel < cut->width * cut->height && !histogram; ++pixel) {
    cut->lowest = fmin(cut->lowest, sample_at(cut, pixel));
    cut->highest = fmax(cut->highest, sample_at(cut, pixel));
  }
  for (uint32_t pixel = 0; pixel < cut->width * cut->height; ++pixel)
    cut->pixels[pixel] = pixel_of(cut, sample_at(cut, pixel));
}

static void fill_palette(const section_style *style, uint8_t palette[3 * 256]) {
  static const int tint[3] = {0, 120, 255};
  for (int level = 0; level < GREYS; ++level)
    for (int channel = 0; channel < 3; ++channel) {
      const int grey = 20 + level * 205 / (GREYS - 1);
      palette[3 * (FIRST_SOLID + level) + channel] =
          (uint8_t)(style->phases ? phase_colour(level) >> (16 - 8 * channel) : (uint32_t)grey);
      palette[3 * (FIRST_PORE + level) + channel] = (uint8_t)((2 * grey + 3 * tint[channel]) / 5);
    }
}

/* In the scan's own slices, as the crop is stated. */
static void print_place(const report_page *page, int axis) {
  const int step = page->volume.preparation ? page->volume.preparation->downsample : 1;
  int64_t corner[3];
  page_find_corner(page, corner);
  const int64_t first = corner[axis] + page->image.dims[axis] / 2 * step;
  fprintf(page->stream, "Slice %c = %" PRId64, 'x' + axis, first);
  if (step > 1)
    fprintf(page->stream, " to %" PRId64, first + step - 1);
}

/* The bar's width is a share of the figure's, as the picture's is, so the two scale together. */
static isoslab_status print_section(const section *cut) {
  static const char *const directions[] = {"y right, z up", "x right, z up", "x right, y up"};
  const report_page *page = cut->page;
  const isoslab_volume *image = &page->image;
  const double width = fabs((double)image->dims[cut->across] * image->spacing[cut->across]);
  const double height = fabs((double)image->dims[cut->up] * image->spacing[cut->up]);
  const double side = fmax(width, height), bar = round_step(side / 6);
  uint8_t palette[3 * 256] = {0};
  fill_palette(cut->style, palette);
  fprintf(
      page->stream,
      "<figure><img alt=\"The slice across %c\" style=\"aspect-ratio:%.6f;width:%.2f%%\" src=\"",
      'x' + cut->axis, width / height, 100 * width / side);
  if (isoslab_print_picture_url(page->stream, cut->pixels, cut->width, cut->height, palette) !=
      ISOSLAB_OK)
    return output_fail(page->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  fprintf(page->stream, "\"><div class=\"scale\" style=\"width:%.2f%%\"></div><figcaption><b>%g",
          100 * bar / side, bar);
  figure_print_unit(page->stream, page->unit, 1);
  fputs("</b><br>", page->stream);
  print_place(page, cut->axis);
  fprintf(page->stream, "; %s</figcaption></figure>\n", directions[cut->axis]);
  return ISOSLAB_OK;
}

static isoslab_status print_sections(section *cut) {
  const int thin_axis = page_thin_axis(cut->page);
  FILE *stream = cut->page->stream;
  fprintf(stream, "<h2>%s%s</h2><div class=\"slices\">\n",
          thin_axis < 0 ? "Central slices" : "The image",
          cut->style->phases ? "" : ", with the pores in blue");
  for (cut->axis = 2; cut->axis >= 0; --cut->axis) {
    if (thin_axis >= 0 && cut->axis != thin_axis)
      continue;
    cut->across = cut->axis == 0 ? 1 : 0;
    cut->up = cut->axis == 2 ? 1 : 2;
    ISOSLAB_TRY(read_section(cut));
    shade(cut);
    ISOSLAB_TRY(print_section(cut));
  }
  fputs("</div>\n", stream);
  return ISOSLAB_OK;
}

isoslab_status sections_print(const report_page *page, const section_style *style) {
  section *cut = calloc(1, sizeof *cut);
  const uint64_t size = isoslab_report_bytes(&page->image);
  void *samples = malloc(IO_MAX(size, 1));
  if (cut) {
    cut->page = page;
    cut->style = style;
    cut->samples = samples;
  }
  const isoslab_status status =
      cut && samples ? print_sections(cut)
                     : output_fail(page->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  free(samples);
  free(cut);
  return status;
}
