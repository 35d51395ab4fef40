#include "settings.h"

#include "outputs.h"
#include "platform/files.h"
#include "terminal.h"

static const char *take_output(void *settings, const char *value) {
  return outputs_take_volume(&((prepare_settings *)settings)->output, value);
}

static const char *take_iso(void *settings, const char *value) {
  threshold_choice *threshold = &((prepare_settings *)settings)->threshold;
  return threshold->is_given ? "one threshold" : take_threshold(threshold, value);
}

TAKE_AS(take_components, prepare_settings, wants_components, 1)
TAKE_AS(note_phase, prepare_settings, phase_flag, "--phase")
TAKE_AS(note_connectivity, prepare_settings, phase_flag, "--connectivity")
TAKE_AS(note_largest, prepare_settings, phase_flag, "--largest")
TAKE_AS(note_size, prepare_settings, phase_flag, "--min-size")

static void choose_content(prepare_settings *settings) {
  if (settings->wants_components && !settings->threshold.is_given)
    settings->threshold.rule = ISOSLAB_THRESHOLD_AUTO;
  settings->options.threshold = settings->threshold.value;
  settings->options.content = settings->wants_components     ? ISOSLAB_IMAGE_COMPONENTS
                              : settings->threshold.is_given ? ISOSLAB_IMAGE_SEGMENTED
                                                             : ISOSLAB_IMAGE_PREPARED;
}

outcome prepare_parse(prepare_settings *settings, int count, char **arguments) {
  static const flag flags[] = {SAVING_FLAGS(prepare_settings, options.), {0}};
  const char *after_output = word_after_output(count, arguments);
  settings->options = isoslab_image_defaults();
  const flag_group groups[] = {
      {"What to save", flags, settings},         preparation_flag_group(&settings->preparation),
      input_flag_group(&settings->inputs),       step_flag_group(&settings->inputs),
      resource_flag_group(&settings->resources), json_flag_group(&settings->json)};
  outcome result = flags_parse(&prepare_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&settings->inputs, arguments, count);
  if (result != SUCCEEDED)
    return result;
  if (inputs_count(&settings->inputs) > 1)
    return complain(MISUSED, "'isoslab prepare' takes one volume, but got %d", count);
  if (!settings->output)
    return complain(MISUSED, "name the output with -o; it may end in " VOLUME_ENDINGS);
  /* A shell turns -o scan*.tif into an output and inputs. */
  if (arguments[0] == after_output && has_extension(after_output, strrchr(settings->output, '.')) &&
      isoslab_path_exists(settings->output))
    return complain(MISUSED,
                    "the output %s may be the first file of a glob after -o; to replace it, put "
                    "the input before -o",
                    settings->output);
  choose_content(settings);
  if (settings->phase_flag && settings->options.content == ISOSLAB_IMAGE_PREPARED)
    return complain(MISUSED, "%s needs --iso or --components", settings->phase_flag);
  return SUCCEEDED;
}
