/* What `contour` and `simplify` say of a mesh that they have smoothed or simplified. */
#ifndef ISOSLAB_COMMAND_FINISHING_H
#define ISOSLAB_COMMAND_FINISHING_H

#include "json_output.h"
#include "terminal.h"

#include <math.h>

static inline void finishing_add_to_json(json_object *summary, const isoslab_report *report) {
  json_add(summary, "error_bound", json_number(report->error_bound));
  json_add(summary, "points_before", json_count(report->point_count_before));
  json_add(summary, "triangles_before", json_count(report->triangle_count_before));
}

/* The bound is rounded up, so that it still holds. `unit` may be "". */
static inline void finishing_print(const isoslab_report *report, const char *unit) {
  const double bound = report->error_bound;
  const double scale = bound > 0 ? pow(10, 2 - floor(log10(bound))) : 1;
  printf(", from %s triangles within %.3g%s%s",
         count_for_people(report->triangle_count_before).text,
         ceil(bound * scale * (1 - 1e-12)) / scale, *unit ? " " : "", unit);
}

#endif
