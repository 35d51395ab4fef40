/* What isoslab flow prints. */
#include "job.h"

#include "json_output.h"
#include "ranks.h"

static void print_text(const isoslab_findings *findings, const isoslab_figure *figures,
                       size_t count) {
  const isoslab_flow_result *flow = findings->result->flow;
  for (const isoslab_figure *line = figures; line < figures + count; ++line) {
    printf("%-23s", line->label);
    isoslab_print_figure(stdout, line, findings->unit, ~flow->axes);
    printf(line->note ? "  (%s)\n" : "\n", line->note);
  }
  for (int axis = 0; axis < 3; ++axis)
    if (flow->connected_porosity[axis] == 0)
      printf("%-23salong %c\n", "No way through", 'x' + axis);
}

void flow_print_summary(const flow_run *run, const isoslab_findings *findings, const char *device,
                        double seconds) {
  isoslab_figure figures[ISOSLAB_MAX_FIGURES];
  const size_t count = isoslab_list_figures(findings, figures);
  const isoslab_preparation *steps = findings->result->preparation;
  const bool is_round = steps && steps->cylinder != ISOSLAB_CYLINDER_NONE;
  const double circle[] = {is_round ? steps->cylinder_centre[0] : 0,
                           is_round ? steps->cylinder_centre[1] : 0,
                           is_round ? steps->cylinder_radius : 0};
  if (!run->settings->json) {
    print_text(findings, figures, count);
    if (is_round)
      printf("%-23s%.2f,%.2f,%.2f\n", "Cylinder", circle[0], circle[1], circle[2]);
    printf("%-23s%s, %.2f s\n", "Device", device, seconds);
    return;
  }
  json_object *map = json_map();
  for (const isoslab_figure *line = figures; line < figures + count; ++line)
    json_add(map, line->key,
             line->has_axes ? json_axes(line->values) : json_number(line->values[0]));
  json_add(map, "refine", json_count(run->options.refine));
  json_add(map, "tolerance", json_number(run->options.tolerance));
  json_add(map, "dimension", json_count(findings->result->flow->dimension));
  json_add(map, "unit", json_text(findings->unit));
  if (is_round)
    json_add(map, "cylinder", json_numbers(circle, 3));
  json_add(map, "device", json_text(device));
  json_add(map, "ranks", json_count(rank_count()));
  json_add(map, "seconds", json_rounded(seconds, 6));
  json_print(map);
}
