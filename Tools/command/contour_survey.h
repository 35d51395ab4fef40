/* The passes over a step that come before its surface: the fit of its preparation, and the search
 * for its threshold or its labels. */
#ifndef ISOSLAB_COMMAND_CONTOUR_SURVEY_H
#define ISOSLAB_COMMAND_CONTOUR_SURVEY_H

#include "contour_flags.h"

/* Its first two members are ready for isoslab_contour(), and point into the rest. */
typedef struct contour_survey {
  isoslab_volume volume;
  isoslab_contour_options options;

  isoslab_preparation fitted;
  isoslab_threshold_rule rule;
  double threshold;
  int64_t *found_labels;
} contour_survey;

/* Reads nothing. Close it in the end. */
void contour_survey_open(contour_survey *survey, const surface_choice *surface,
                         const isoslab_volume *volume);
void contour_survey_close(contour_survey *survey);

/* Run each pass only if its `needs` is true. It is one call to the core. */
int contour_survey_needs_fit(const contour_survey *survey);
isoslab_status contour_survey_fit(contour_survey *survey, isoslab_context *context);
int contour_survey_needs_values(const contour_survey *survey);
isoslab_status contour_survey_find_values(contour_survey *survey, isoslab_context *context);

/* After a call found the host budget too small: the most that it or a later call needs. It spoils
 * the survey and the context's budget. */
uint64_t contour_survey_host_need(contour_survey *survey, isoslab_context *context);

#endif
