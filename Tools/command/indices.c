#include "indices.h"

#include "platform/extensions.h"
#include "platform/files.h"
#include "platform/threads.h"
#include "replacing.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <json.h>
#include <stdlib.h>

enum { FORMAT_COUNT = 2, LONGEST_EXTENSION = 7 };

static const char blanks[] = " \t\r\n";

static const char *path_of(const output_set *outputs, int format) {
  return format == ISOSLAB_INDEX_PVD ? outputs->pvd : outputs->series;
}

/* The series of one name share their .pvd, whatever their formats. */
static bool is_step_extension(const output_set *outputs, const char *extension) {
  char manifest[ISOSLAB_PATH_SIZE + 32];
  snprintf(manifest, sizeof manifest, "%s%s.manifest", outputs->stem, extension);
  return has_extension(outputs->steps[0], extension) ||
         (isoslab_mesh_format_of(extension) != ISOSLAB_MESH_UNKNOWN &&
          isoslab_path_exists(manifest));
}

static bool is_step(const output_set *outputs, const char *stem, const char *name) {
  const size_t length = strlen(stem);
  if (strncmp(name, stem, length) != 0 || name[length] != '_')
    return false;
  const char *number = name + length + 1;
  const size_t digits = strspn(number, "0123456789");
  return digits >= 4 && number[digits] == '.' && strlen(number + digits) <= LONGEST_EXTENSION &&
         is_step_extension(outputs, number + digits);
}

/* `stem` is escaped as in the text, which this spoils. */
static bool xml_lists_only_steps(const output_set *outputs, const char *stem, char *text) {
  size_t count = 0;
  while ((text = strstr(text, "file"))) {
    text += strlen("file");
    text += strspn(text, blanks);
    if (*text != '=')
      continue;
    text += 1 + strspn(text + 1, blanks);
    char *end = *text == '"' || *text == '\'' ? strchr(text + 1, *text) : NULL;
    if (!end)
      return false;
    *end = '\0';
    if (!is_step(outputs, stem, text + 1))
      return false;
    text = end + 1;
    ++count;
  }
  return count > 0;
}

static bool pvd_is_ours(const output_set *outputs) {
  char *stem = NULL, *text = NULL;
  size_t stem_size = 0, text_size = 0;
  FILE *escaped = isoslab_open_memstream(&stem, &stem_size);
  if (!escaped)
    return false;
  isoslab_print_escaped(escaped, name_within_folder(outputs->stem), ISOSLAB_MARKUP_XML);
  FILE *stream = fclose(escaped) == 0 ? fopen(outputs->pvd, "re") : NULL;
  const bool result = stream && getdelim(&text, &text_size, '\0', stream) > 0 &&
                      xml_lists_only_steps(outputs, stem, text);
  if (stream)
    fclose(stream);
  free(text);
  free(stem);
  return result;
}

static bool series_is_ours(const output_set *outputs) {
  json_object *index = json_object_from_file(outputs->series);
  const json_object *files = json_object_object_get(index, "files");
  const size_t count =
      json_object_is_type(files, json_type_array) ? json_object_array_length(files) : 0;
  bool result = count > 0;
  for (size_t i = 0; i < count && result; ++i) {
    const char *name =
        json_object_get_string(json_object_object_get(json_object_array_get_idx(files, i), "name"));
    result = name && is_step(outputs, name_within_folder(outputs->stem), name);
  }
  json_object_put(index);
  return result;
}

static bool may_replace(const output_set *outputs, int format) {
  return format == ISOSLAB_INDEX_PVD ? outputs->names_index || pvd_is_ours(outputs)
                                     : series_is_ours(outputs);
}

outcome indices_check(const output_set *outputs) {
  for (int format = 0; format < FORMAT_COUNT; ++format) {
    const char *path = path_of(outputs, format);
    if (!path || !isoslab_path_exists(path))
      continue;
    file_head head;
    file_head_read(&head, path);
    if (!head.exists)
      return complain(FAILED, "cannot write %s: it is not a regular file", path);
    if (!may_replace(outputs, format))
      return replacing_refuse(path, "the index of the series");
    if (replacing_check_allowed(path) != SUCCEEDED)
      return FAILED;
  }
  return SUCCEEDED;
}

void indices_remove(const output_set *outputs) {
  /* Every worker comes here, and json-c keeps a file's error in one buffer for all threads. */
  static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
  isoslab_lock(&mutex);
  for (int format = 0; format < FORMAT_COUNT; ++format) {
    const char *path = path_of(outputs, format);
    if (path && may_replace(outputs, format))
      isoslab_remove_file(path);
  }
  isoslab_unlock(&mutex);
}

outcome indices_write(const output_set *outputs, const input_set *inputs) {
  if (!outputs->pvd)
    return SUCCEEDED;
  const size_t count = outputs->step_count;
  const char **files = calloc(count, sizeof(char *));
  double *times = calloc(count, sizeof *times);
  isoslab_output *file = isoslab_output_create();
  /* Another program may have written an index meanwhile. */
  outcome result = files && times && file ? indices_check(outputs) : out_of_memory();
  for (size_t step = 0; step < count && result == SUCCEEDED; ++step) {
    files[step] = name_within_folder(outputs->steps[step]);
    times[step] = inputs->steps[step].time;
  }
  for (int format = 0; format < FORMAT_COUNT && result == SUCCEEDED; ++format) {
    const char *path = path_of(outputs, format);
    if (path && isoslab_write_index(file, path, (isoslab_index_format)format, files, times, count))
      result = complain(FAILED, "%s", isoslab_output_error(file));
  }
  isoslab_output_destroy(file);
  free(times);
  free(files);
  return result;
}
