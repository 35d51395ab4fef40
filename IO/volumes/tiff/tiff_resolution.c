#include "volumes/tiff/tiff_resolution.h"

#include <float.h>
#include <math.h>

/* tifffile's additions to the units of the standard. */
enum { RESUNIT_MILLIMETRE = 4, RESUNIT_MICROMETRE = 5 };
#define MILLIMETRES_AN_INCH 25.4

uint64_t tiff_resolution_unit(const tiff_file *file) {
  return tiff_array_item(file, tiff_find_array(file, TIFFTAG_RESOLUTIONUNIT), 0);
}

static float pixels_a_unit(const tiff_file *file, int axis) {
  float resolution = 0;
  TIFFGetField(file->tiff, axis ? TIFFTAG_YRESOLUTION : TIFFTAG_XRESOLUTION, &resolution);
  return resolution;
}

/* libtiff keeps a resolution as a float. The shortest decimal length that gives the same float is
 * the writer's, so that 0.3 does not become 0.30000001 beside a z spacing of 0.3. */
static double pixel_length(float resolution, double unit_length) {
  if (!(resolution > 0) || !isfinite(resolution))
    return 0;
  const double length = unit_length / resolution;
  double scale = 1;
  for (int decimals = 0; decimals <= DBL_DIG; ++decimals) {
    const double rounded = round(length * scale) / scale;
    if (rounded > 0 && (float)(unit_length / rounded) == resolution)
      return rounded;
    scale *= 10;
  }
  return length;
}

static voxel_size scaled(const tiff_file *file, double unit_length, const char *unit) {
  voxel_size voxel = {0};
  for (int axis = 0; axis < 2; ++axis)
    voxel_size_set(&voxel, axis, pixel_length(pixels_a_unit(file, axis), unit_length), unit);
  return voxel;
}

voxel_size tiff_resolution_in(const tiff_file *file, const char *unit) {
  return scaled(file, 1, unit);
}

/* Converters restate a screen's or a printer's dots an inch by the centimetre. */
static bool is_for_printing(double pixels_a_centimetre) {
  static const double usual[] = {72, 75, 96, 100, 120, 144, 150, 200, 240, 300, 400, 600, 1200};
  for (size_t i = 0; i < IO_COUNT(usual); ++i)
    if (fabs(pixels_a_centimetre - usual[i] * 10 / MILLIMETRES_AN_INCH) < 0.015)
      return true;
  return pixels_a_centimetre == 1;
}

voxel_size tiff_resolution(const tiff_file *file) {
  const float x = pixels_a_unit(file, 0), y = pixels_a_unit(file, 1);
  const uint64_t unit = tiff_resolution_unit(file);
  /* ITK takes every spacing for millimetres, and that of an image which has none is 1. */
  const bool is_from_itk = text_starts_with(tiff_text(file, TIFFTAG_SOFTWARE), "InsightToolkit") &&
                           (x != (float)MILLIMETRES_AN_INCH || y != x);
  if (!(x > 0))
    return (voxel_size){0};
  if (unit == RESUNIT_INCH && is_from_itk)
    return scaled(file, MILLIMETRES_AN_INCH, "mm");
  if (unit == RESUNIT_CENTIMETER && !is_for_printing(x))
    return scaled(file, 1e4, "µm");
  if (unit == RESUNIT_MILLIMETRE || unit == RESUNIT_MICROMETRE)
    return scaled(file, 1, unit == RESUNIT_MILLIMETRE ? "mm" : "µm");
  return (voxel_size){0};
}
