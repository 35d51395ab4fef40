#include "contour_survey.h"

#include "preparation.h"

void contour_survey_open(contour_survey *survey, const surface_choice *surface,
                         const isoslab_volume *volume) {
  *survey = (contour_survey){.volume = *volume,
                             .options = surface->options,
                             .rule = surface->rule,
                             .fitted = isoslab_preparation_defaults()};
}

void contour_survey_close(contour_survey *survey) {
  isoslab_free(survey->found_labels);
}

/* The core refuses beam hardening for labels, and should do so before anything is read. */
int contour_survey_needs_fit(const contour_survey *survey) {
  const isoslab_preparation *steps = survey->volume.preparation;
  return steps && steps != &survey->fitted &&
         (steps->beam_hardening ? !survey->options.by_label
                                : steps->cylinder == ISOSLAB_CYLINDER_AUTO);
}

isoslab_status contour_survey_fit(contour_survey *survey, isoslab_context *context) {
  const isoslab_status status = isoslab_fit_preparation(context, &survey->volume, &survey->fitted);
  if (status == ISOSLAB_OK)
    survey->volume.preparation = &survey->fitted;
  return status;
}

int contour_survey_needs_values(const contour_survey *survey) {
  return survey->options.isovalue_count == 0;
}

isoslab_status contour_survey_find_values(contour_survey *survey, isoslab_context *context) {
  isoslab_contour_options *options = &survey->options;
  if (options->by_label) {
    const isoslab_status status = isoslab_list_wide_labels(
        context, &survey->volume, &survey->found_labels, &options->isovalue_count);
    options->wide_labels = survey->found_labels;
    return status;
  }
  const isoslab_status status =
      isoslab_find_threshold(context, &survey->volume, survey->rule, &survey->threshold);
  options->isovalues = &survey->threshold;
  options->isovalue_count = status == ISOSLAB_OK;
  return status;
}

static void raise_need(const isoslab_context *context, uint64_t *need) {
  const uint64_t latest = isoslab_last_report(context)->needed_host_bytes;
  if (latest > *need)
    *need = latest;
}

/* With a budget of one byte, each call states its need before it reads anything. */
uint64_t contour_survey_host_need(contour_survey *survey, isoslab_context *context) {
  uint64_t need = 0;
  raise_need(context, &need);
  isoslab_set_host_budget(context, 1);
  if (contour_survey_needs_fit(survey)) {
    survey->fitted = *survey->volume.preparation;
    survey->volume.preparation = &survey->fitted;
    preparation_pretend_fit(&survey->fitted, &survey->volume);
  }
  if (contour_survey_needs_values(survey)) {
    contour_survey_find_values(survey, context);
    raise_need(context, &need);
    survey->threshold = 1.0; /* serves as a label too */
    survey->options.isovalues = &survey->threshold;
    survey->options.wide_labels = NULL;
    survey->options.isovalue_count = 1;
  }
  isoslab_mesh *mesh = NULL;
  isoslab_contour(context, &survey->volume, &survey->options, &mesh);
  isoslab_mesh_destroy(mesh);
  raise_need(context, &need);
  return need;
}
