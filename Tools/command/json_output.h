/* What --json prints, built with json-c. NULL stands for null, and a container owns what is added
 * to it. If memory runs out here, the process ends with an error. */
#ifndef ISOSLAB_COMMAND_JSON_OUTPUT_H
#define ISOSLAB_COMMAND_JSON_OUTPUT_H

#include "command.h"

#include <json.h>

json_object *json_count(uint64_t value);
json_object *json_whole(int64_t value);
/* It has the fewest digits that keep the value, and is null if that is not finite. */
json_object *json_number(double value);
json_object *json_rounded(double value, int digit_count);
/* Bytes that are not UTF-8 become U+FFFD. */
json_object *json_text(const char *text);

json_object *json_list(void);
json_object *json_numbers(const double *values, size_t count);
json_object *json_dims(const int64_t dims[3]);
/* A map with the keys x, y and z. */
json_object *json_axes(const double values[3]);
void json_append(json_object *list, json_object *value);

json_object *json_map(void);
void json_add(json_object *map, const char *key, json_object *value);

/* Prints one line on stdout, and frees the map. */
void json_print(json_object *map);

#endif
