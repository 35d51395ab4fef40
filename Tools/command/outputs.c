#include "outputs.h"

#include "platform/files.h"
#include "terminal.h"

#include <isoslab_volume_sink.h>

#include "platform/extensions.h"
#include "platform/text.h"
#include <stdarg.h>
#include <stdlib.h>

int has_extension(const char *path, const char *extension) {
  const char *dot = strrchr(path, '.');
  return dot && strcasecmp(dot, extension) == 0;
}

const char *name_within_folder(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

__attribute__((format(printf, 3, 4))) static outcome name_file(char **name, const input_set *inputs,
                                                               const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = isoslab_vasprintf(name, format, arguments);
  va_end(arguments);
  if (length < 0) {
    *name = NULL;
    return out_of_memory();
  }
  return inputs_check_output(inputs, *name);
}

outcome outputs_name(output_set *outputs, const char *path, const char *xml_extension,
                     const input_set *inputs) {
  outputs->steps = calloc(inputs->step_count, sizeof(char *));
  if (!outputs->steps)
    return out_of_memory();
  outputs->step_count = inputs->step_count;
  const int names_index = xml_extension && has_extension(path, ".pvd");
  if (inputs->step_count == 1 && !names_index)
    return name_file(&outputs->steps[0], inputs, "%s", path);

  if (xml_extension && !isoslab_print_escaped(NULL, name_within_folder(path), ISOSLAB_MARKUP_XML))
    return complain(MISUSED, "the name of a series must be UTF-8 without control characters, "
                             "since it goes into an XML index");
  const int stem = (int)(strrchr(path, '.') - path);
  outputs->names_index = names_index;
  if (!(outputs->stem = isoslab_strndup(path, stem)))
    return out_of_memory();
  const char *extension = names_index ? xml_extension : path + stem;
  outcome result = name_file(&outputs->manifest, inputs, "%.*s%s.manifest", stem, path, extension);
  if (result == SUCCEEDED && xml_extension)
    result =
        name_file(&outputs->pvd, inputs, "%.*s%s", stem, path, names_index ? path + stem : ".pvd");
  if (result == SUCCEEDED && xml_extension && !has_extension(extension, xml_extension))
    result = name_file(&outputs->series, inputs, "%s.series", path);
  for (size_t step = 0; step < inputs->step_count && result == SUCCEEDED; ++step)
    result = name_file(&outputs->steps[step], inputs, "%.*s_%04zu%s", stem, path, step, extension);
  return result;
}

outcome outputs_open(const char *path, isoslab_output **output) {
  if (!(*output = isoslab_output_create()))
    return out_of_memory();
  return isoslab_output_open(*output, path) == ISOSLAB_OK
             ? SUCCEEDED
             : complain(FAILED, "%s", isoslab_output_error(*output));
}

void outputs_free(output_set *outputs) {
  for (size_t step = 0; step < outputs->step_count; ++step)
    free(outputs->steps[step]);
  free(outputs->steps);
  free(outputs->stem);
  free(outputs->manifest);
  free(outputs->pvd);
  free(outputs->series);
}

const char *word_after_output(int count, char **arguments) {
  const char *word = NULL;
  for (int i = 0; i + 2 < count; ++i)
    if (strcmp(arguments[i], "-o") == 0 || strcmp(arguments[i], "--output") == 0)
      word = arguments[i + 2];
  return word;
}

const char *outputs_take_volume(const char **output, const char *value) {
  *output = value;
  return isoslab_path_names_volume_output(value) ? NULL : "a name that ends in " VOLUME_ENDINGS;
}

/* A Zarr store is a folder, and is known by its array's metadata. */
outcome outputs_check_volume(const input_set *inputs, const char *path) {
  char array[ISOSLAB_PATH_SIZE];
  snprintf(array, sizeof array, "%s/0/.zarray", path);
  return inputs_check_output(inputs, isoslab_is_folder(path) ? array : path);
}
