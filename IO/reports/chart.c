#include "reports/chart.h"

#include "reports/figures.h"

#include <math.h>

enum { WIDTH = 520, HEIGHT = 280, LEFT = 66, RIGHT = 500, TOP = 22, BOTTOM = 234 };
enum { MAX_BARS = 256, MAX_POINTS = 1024, MAX_TICKS = 7, MAX_DOTS = 64 };

typedef struct layout {
  const chart *plot;
  size_t group, count; /* values in a bar or point, and the number of those */
  double low_x, high_x, high_y;
} layout;

static double value_of_group(const layout *frame, size_t index) {
  const chart *plot = frame->plot;
  double sum = 0, count = 0;
  for (size_t i = index * frame->group; i < (index + 1) * frame->group && i < plot->count; ++i) {
    const double value = plot->value(plot->data, i);
    sum += isnan(value) ? 0 : value;
    count += !isnan(value);
  }
  return count == 0 ? NAN : plot->is_line ? sum / count : sum;
}

/* Where a group starts; `index` may be fractional. */
static double x_of_group(const layout *frame, double index) {
  return frame->plot->first_x + (index * (double)frame->group - 0.5) * frame->plot->step_x;
}

static double middle_of_group(const layout *frame, size_t index) {
  const chart *plot = frame->plot;
  return plot->x_at ? plot->x_at(plot->data, index) : x_of_group(frame, (double)index + 0.5);
}

static double pixel_x(const layout *frame, double x) {
  if (frame->plot->x_is_logarithmic)
    return LEFT + (RIGHT - LEFT) * log(x / frame->low_x) / log(frame->high_x / frame->low_x);
  const double share = (x / 2 - frame->low_x / 2) / (frame->high_x / 2 - frame->low_x / 2);
  return LEFT + (RIGHT - LEFT) * fmin(fmax(share, 0), 1);
}

static double pixel_y(const layout *frame, double y) {
  return BOTTOM - (BOTTOM - TOP) * y / frame->high_y;
}

double round_step(double least) {
  const double power = pow(10, floor(log10(least)));
  return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double tick_step(double span) {
  return round_step(span / (MAX_TICKS - 1));
}

static void print_tick_text(FILE *stream, double value, double step) {
  static const char *const suffixes[] = {"k", "M", "G", "T"};
  const char *suffix = "";
  for (int i = 0; i < 4 && step >= 500 && step < 1e15 && value != 0; ++i) {
    value /= 1000;
    step /= 1000;
    suffix = suffixes[i];
  }
  fprintf(stream, "%.7g%s</text>", value + 0.0, suffix);
}

static void print_axes(FILE *stream, const layout *frame) {
  const chart *plot = frame->plot;
  double step = tick_step(frame->high_y);
  for (int i = 0; i <= MAX_TICKS && i * step <= frame->high_y; ++i) {
    const double y = pixel_y(frame, i * step);
    fprintf(stream,
            "<path class=\"grid\" d=\"M%d %.1fH%d\"/><text x=\"%d\" y=\"%.1f\" class=\"end\">",
            LEFT, y, RIGHT, LEFT - 6, y + 4);
    print_tick_text(stream, i * step, step);
  }
  step = tick_step(frame->high_x - frame->low_x);
  if (plot->step_x == 1)
    step = fmax(step, 1);
  const double factor = frame->high_x > 200 * frame->low_x ? 9 : 1.5;
  double x = 0;
  for (int i = 0; i <= MAX_TICKS; ++i) {
    x = !plot->x_is_logarithmic ? (ceil(frame->low_x / step) + i) * step
                                : round_step(i ? x * factor : frame->low_x);
    if (!(x <= frame->high_x))
      break;
    fprintf(stream, "<path class=\"axis\" d=\"M%.1f %dv5\"/><text x=\"%.1f\" y=\"%d\">",
            pixel_x(frame, x), BOTTOM, pixel_x(frame, x), BOTTOM + 19);
    if (plot->x_is_exponent)
      fprintf(stream, "2<tspan dy=\"-5\" font-size=\"10\">%.0f</tspan></text>", x + 0.0);
    else
      print_tick_text(stream, x, plot->x_is_logarithmic ? x / 2 : step);
  }
  fprintf(stream, "<path class=\"axis\" d=\"M%d %dH%d\"/><text x=\"%d\" y=\"%d\">%s%s", LEFT,
          BOTTOM, RIGHT, (LEFT + RIGHT) / 2, HEIGHT - 6, plot->x_label, plot->x_unit ? "," : "");
  if (plot->x_unit)
    figure_print_unit(stream, plot->x_unit, 1);
  fprintf(stream, "</text><text transform=\"translate(14 %d)rotate(-90)\">%s</text>\n",
          (TOP + BOTTOM) / 2, plot->y_label);
}

static void print_bars(FILE *stream, const layout *frame) {
  const chart *plot = frame->plot;
  for (size_t i = 0; i < frame->count; ++i) {
    const double value = value_of_group(frame, i), middle = middle_of_group(frame, i);
    if (!(value > 0))
      continue;
    const double half = (double)frame->group * plot->step_x / 2;
    const double room = pixel_x(frame, middle + half) - pixel_x(frame, middle - half);
    const double width = room > 8 ? fmin(room - 2, 60) : fmax(room, 3);
    const double height = fmax(BOTTOM - pixel_y(frame, value), 1);
    const int is_pore =
        !plot->marker_parts_pores || (middle >= plot->marker_x) == plot->pores_are_above;
    fprintf(stream, "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"/>",
            is_pore ? "pore" : "solid", pixel_x(frame, middle) - width / 2, BOTTOM - height, width,
            height);
  }
}

/* "h0" makes a dot of a point that stands alone. */
static void print_line(FILE *stream, const layout *frame) {
  fputs("<path class=\"line\" d=\"", stream);
  int is_drawing = 0;
  for (size_t i = 0; i < frame->count; ++i) {
    const double value = value_of_group(frame, i);
    if (!isnan(value))
      fprintf(stream, is_drawing ? "L%.1f %.1f" : "M%.1f %.1fh0",
              pixel_x(frame, middle_of_group(frame, i)), pixel_y(frame, value));
    is_drawing = !isnan(value);
  }
  fputs("\"/>", stream);
  for (size_t i = 0; i < frame->count && frame->plot->x_at && frame->count <= MAX_DOTS; ++i)
    if (!isnan(value_of_group(frame, i)))
      fprintf(stream, "<circle class=\"pore\" cx=\"%.1f\" cy=\"%.1f\" r=\"3\"/>",
              pixel_x(frame, middle_of_group(frame, i)), pixel_y(frame, value_of_group(frame, i)));
}

static void span_places(layout *frame) {
  const chart *plot = frame->plot;
  const double first = middle_of_group(frame, 0), last = middle_of_group(frame, plot->count - 1);
  const double low = fmin(first, last), high = fmax(first, last);
  frame->low_x = plot->x_is_logarithmic ? low / 1.6 : fmin(low - plot->step_x / 2, 0);
  frame->high_x = plot->x_is_logarithmic ? high * 1.6 : high + plot->step_x / 2;
}

void print_chart(FILE *stream, const chart *plot) {
  const size_t most = plot->is_line ? MAX_POINTS : MAX_BARS;
  layout frame = {plot, .group = 1};
  while (plot->count > frame.group * most && !plot->x_at)
    frame.group *= 2;
  frame.count = (plot->count + frame.group - 1) / frame.group;
  frame.low_x = x_of_group(&frame, 0);
  frame.high_x = x_of_group(&frame, frame.count ? (double)frame.count : 1);
  if (plot->x_at && plot->count > 0)
    span_places(&frame);
  for (size_t i = 0; i < frame.count; ++i)
    frame.high_y = fmax(frame.high_y, 1.05 * value_of_group(&frame, i));
  if (frame.high_y == 0)
    frame.high_y = 1;

  fprintf(stream,
          "<section><h2>%s</h2><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
          plot->title, WIDTH, HEIGHT, plot->title);
  print_axes(stream, &frame);
  (plot->is_line ? print_line : print_bars)(stream, &frame);
  if (plot->marker_label) {
    const double x = pixel_x(&frame, plot->marker_x);
    fprintf(stream,
            "<path class=\"marker\" d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%d\">%s %.*g</text>", x,
            TOP - 4, BOTTOM, fmin(x, WIDTH - 80), TOP - 9, plot->marker_label, plot->x_at ? 4 : 7,
            plot->marker_x);
  }
  fputs("</svg></section>\n", stream);
}
