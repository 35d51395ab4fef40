#include "indices.h"

#include "platform/files.h"
#include "replacing.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <stdlib.h>

enum { FORMAT_COUNT = 2, LONGEST_EXTENSION = 7 };

static const char blanks[] = " \t\r\n";

/* What comes before the quoted name of a step. */
static const struct {
  const char *key;
  char separator;
  isoslab_markup markup;
} syntaxes[FORMAT_COUNT] = {[ISOSLAB_INDEX_PVD] = {"file", '=', ISOSLAB_MARKUP_XML},
                            [ISOSLAB_INDEX_SERIES] = {"\"name\"", ':', ISOSLAB_MARKUP_JSON}};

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
static bool lists_only_steps(const output_set *outputs, int format, const char *stem, char *text) {
  size_t count = 0;
  while ((text = strstr(text, syntaxes[format].key))) {
    text += strlen(syntaxes[format].key);
    text += strspn(text, blanks);
    if (*text != syntaxes[format].separator)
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

static bool is_ours(const output_set *outputs, int format) {
  char *stem = NULL, *text = NULL;
  size_t stem_size = 0, text_size = 0;
  FILE *escaped = open_memstream(&stem, &stem_size);
  if (!escaped)
    return false;
  isoslab_print_escaped(escaped, name_within_folder(outputs->stem), syntaxes[format].markup);
  FILE *stream = fclose(escaped) == 0 ? fopen(path_of(outputs, format), "re") : NULL;
  const bool result = stream && getdelim(&text, &text_size, '\0', stream) > 0 &&
                      lists_only_steps(outputs, format, stem, text);
  if (stream)
    fclose(stream);
  free(text);
  free(stem);
  return result;
}

static bool may_replace(const output_set *outputs, int format) {
  return (format == ISOSLAB_INDEX_PVD && outputs->names_index) || is_ours(outputs, format);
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
  for (int format = 0; format < FORMAT_COUNT; ++format) {
    const char *path = path_of(outputs, format);
    if (path && may_replace(outputs, format))
      isoslab_remove_file(path);
  }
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
