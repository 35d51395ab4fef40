/* What a chain has measured, as figures for people and as a report. isoslab.h has the conventions.
 */
#ifndef ISOSLAB_FINDINGS_H
#define ISOSLAB_FINDINGS_H

#include "isoslab_sink.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum isoslab_figure_kind {
  ISOSLAB_FIGURE_COUNT = 0,
  ISOSLAB_FIGURE_NUMBER = 1,
  ISOSLAB_FIGURE_SHARE = 2,   /* is shown in percent */
  ISOSLAB_FIGURE_PRESSURE = 3 /* in pascals */
} isoslab_figure_kind;

/* One line of results. A value that is not finite is undefined. */
typedef struct isoslab_figure {
  const char *key; /* in JSON */
  const char *label;
  isoslab_figure_kind kind;
  double values[3];
  int has_axes;       /* then there is a value for each of x, y and z */
  int length_power;   /* from -1 to 3: 2 for an area */
  const char *note;   /* may be NULL */
  const char *suffix; /* may be NULL; a unit that is no power of the length, such as "mD" */
} isoslab_figure;

/* Prints the values with their unit, but not the label or the note. `unit` is that of length, and
 * may be "". Bit a of `hidden_axes` leaves out the value for axis a. */
ISOSLAB_API void isoslab_print_figure(FILE *stream, const isoslab_figure *figure, const char *unit,
                                      int hidden_axes);

#define ISOSLAB_MAX_FIGURES 32

/* A chain that has ended in measures, phases or flow. */
typedef struct isoslab_findings {
  size_t struct_size;
  const isoslab_chain *chain;
  const isoslab_result *result;
  const char *name;         /* of the scan, such as its file's; may be NULL */
  const char *unit;         /* of length; may be NULL or "" */
  const char *why_no_paths; /* may be NULL; replaces the result's */
  int64_t scan_dims[3];     /* if the chain's volume is a crop of the scan; else zeros */
} isoslab_findings;

static inline isoslab_findings isoslab_findings_defaults(void) {
  isoslab_findings findings;
  memset(&findings, 0, sizeof findings);
  findings.struct_size = sizeof findings;
  return findings;
}

/* Stores the single numbers, and returns how many there are. */
ISOSLAB_API size_t isoslab_list_figures(const isoslab_findings *findings,
                                        isoslab_figure figures[ISOSLAB_MAX_FIGURES]);

/* The part of the host budget that the slices of this prepared image take in a report. */
ISOSLAB_API uint64_t isoslab_report_bytes(const isoslab_volume *image);

/* Writes the report, an HTML page that needs no other file, to an output that is open, and commits
 * it. Measures must have their histogram. The chain's volume is read again for the pictures, by
 * several calls on the context, each with its own progress. A failure is the output's. If the host
 * budget has no room for the picture of the pores, the page says so, and so does `warning`, which
 * is otherwise "" and may be NULL. */
ISOSLAB_API isoslab_status isoslab_write_report(isoslab_context *context,
                                                const isoslab_findings *findings,
                                                isoslab_output *output, char *warning,
                                                size_t warning_size);

#ifdef __cplusplus
}
#endif

#endif
