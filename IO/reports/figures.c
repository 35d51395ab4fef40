#include "reports/figures.h"

#include "common/length_unit.h"

#include <math.h>
#include <stdbool.h>

static void print_grouped(FILE *stream, double value) {
  char digits[32];
  const int length = snprintf(digits, sizeof digits, "%.0f", fabs(value));
  if (value < 0)
    fputc('-', stream);
  for (int i = 0; i < length; ++i) {
    if (i > 0 && (length - i) % 3 == 0)
      fputc(',', stream);
    fputc(digits[i], stream);
  }
}

/* A page has four digits, or all of a number that is not too long. */
static void print_number(FILE *stream, double value, bool is_markup) {
  const double size = fabs(value);
  if (!is_markup)
    fprintf(stream, "%.7g", value);
  else if (size >= 1000 && size < 1e6)
    print_grouped(stream, value);
  else if (size == 0 || (size >= 1e-3 && size < 1000))
    fprintf(stream, "%.4g", value);
  else {
    const double exponent = floor(log10(size * (1 + 5e-5)));
    fprintf(stream, "%.4g &#215; 10<sup>%.0f</sup>", value / pow(10, exponent), exponent);
  }
}

static void print_value(FILE *stream, isoslab_figure_kind kind, double value, bool is_markup) {
  if (!isfinite(value))
    fputs("undefined", stream);
  else if (kind == ISOSLAB_FIGURE_COUNT && fabs(value) < 1e20)
    print_grouped(stream, value);
  else if (kind == ISOSLAB_FIGURE_SHARE)
    fprintf(stream, "%.3f%%", 100 * value);
  else if (kind == ISOSLAB_FIGURE_PRESSURE)
    fprintf(stream, "%.4g %s",
            value / (value < 1e3   ? 1
                     : value < 1e6 ? 1e3
                                   : 1e6),
            value < 1e3   ? "Pa"
            : value < 1e6 ? "kPa"
                          : "MPa");
  else
    print_number(stream, value, is_markup);
}

/* Returns whether any is defined. */
static bool print_values(FILE *stream, const isoslab_figure *figure, int hidden_axes,
                         bool is_markup) {
  /* A bare number, such as a threshold, keeps its digits on a page too. */
  const bool is_measured = figure->has_axes || figure->length_power != 0 || figure->suffix;
  bool is_defined = false;
  for (int axis = 0, printed = 0; axis < (figure->has_axes ? 3 : 1); ++axis) {
    if (figure->has_axes && hidden_axes >> axis & 1)
      continue;
    if (figure->has_axes)
      fprintf(stream, "%s%c ", printed++ ? ", " : "", 'x' + axis);
    print_value(stream, figure->kind, figure->values[axis], is_markup && is_measured);
    is_defined |= isfinite(figure->values[axis]);
  }
  return is_defined;
}

void isoslab_print_figure(FILE *stream, const isoslab_figure *figure, const char *unit,
                          int hidden_axes) {
  if (!print_values(stream, figure, hidden_axes, false))
    return;
  if (figure->suffix)
    fprintf(stream, " %s", figure->suffix);
  if (figure->length_power != 0)
    fprintf(stream, " %s", unit && *unit ? unit : "unit");
  if (figure->length_power != 0 && figure->length_power != 1)
    fprintf(stream, "^%d", figure->length_power);
}

static void print_unit_name(FILE *stream, const char *unit, bool is_plural) {
  if (!*unit)
    fputs(is_plural ? "units" : "unit", stream);
  else if (length_unit_ratio(unit, "um") == 1)
    fputs("&#181;m", stream);
  else
    isoslab_print_escaped(stream, unit, ISOSLAB_MARKUP_XML);
}

void figure_print_unit(FILE *stream, const char *unit, int power) {
  fputc(' ', stream);
  print_unit_name(stream, unit, power == 1);
  if (power != 1)
    fprintf(stream, "<sup>%d</sup>", power);
}

void figure_print_markup(FILE *stream, const isoslab_figure *figure, const char *unit,
                         int hidden_axes) {
  if (!print_values(stream, figure, hidden_axes, true))
    return;
  if (figure->suffix) {
    fputc(' ', stream);
    isoslab_print_escaped(stream, figure->suffix, ISOSLAB_MARKUP_XML);
  }
  if (figure->length_power != 0)
    figure_print_unit(stream, unit, figure->length_power);
}
