#include "json_output.h"

#include "platform/extensions.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <math.h>
#include <stdlib.h>

static void require_memory(bool has_memory) {
  if (!has_memory)
    exit(out_of_memory());
}

static json_object *checked(json_object *value) {
  require_memory(value != NULL);
  return value;
}

json_object *json_whole(int64_t value) {
  return checked(json_object_new_int64(value));
}

json_object *json_count(uint64_t value) {
  return json_whole((int64_t)value);
}

static short_text digits_of(double value, int digit_count) {
  short_text digits;
  snprintf(digits.text, sizeof digits.text, "%.*g", digit_count, value);
  return digits;
}

json_object *json_rounded(double value, int digit_count) {
  const short_text digits = digits_of(value, digit_count);
  return isfinite(value) ? checked(json_object_new_double_s(value, digits.text)) : NULL;
}

json_object *json_number(double value) {
  int digit_count = 15;
  while (digit_count < 17 && strtod(digits_of(value, digit_count).text, NULL) != value)
    ++digit_count;
  return json_rounded(value, digit_count);
}

json_object *json_text(const char *text) {
  char *quoted = NULL;
  size_t size = 0;
  FILE *stream = isoslab_open_memstream(&quoted, &size);
  require_memory(stream != NULL);
  fputc('"', stream);
  isoslab_print_escaped(stream, text, ISOSLAB_MARKUP_JSON);
  fputc('"', stream);
  require_memory(fclose(stream) == 0);
  json_object *value = checked(json_tokener_parse(quoted));
  free(quoted);
  return value;
}

json_object *json_list(void) {
  return checked(json_object_new_array());
}

void json_append(json_object *list, json_object *value) {
  require_memory(json_object_array_add(list, value) == 0);
}

json_object *json_numbers(const double *values, size_t count) {
  json_object *list = json_list();
  for (size_t i = 0; i < count; ++i)
    json_append(list, json_number(values[i]));
  return list;
}

json_object *json_axes(const double values[3]) {
  json_object *axes = json_map();
  for (int axis = 0; axis < 3; ++axis)
    json_add(axes, (const char[]){(char)('x' + axis), '\0'}, json_number(values[axis]));
  return axes;
}

json_object *json_dims(const int64_t dims[3]) {
  return json_numbers((const double[]){(double)dims[0], (double)dims[1], (double)dims[2]}, 3);
}

json_object *json_map(void) {
  return checked(json_object_new_object());
}

void json_add(json_object *map, const char *key, json_object *value) {
  require_memory(json_object_object_add(map, key, value) == 0);
}

void json_print(json_object *map) {
  const char *line =
      json_object_to_json_string_ext(map, JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);
  require_memory(line != NULL);
  puts(line);
  json_object_put(map);
}
