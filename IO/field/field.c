/* The field writer's public face, and the heads of its files. */
#include "field.h"

#include "../sink/decimal.h"
#include "../versioned.h"

#include <math.h>
#include <stdarg.h>
#include <strings.h>

enum { LONGEST_NAME = 64 };

static const struct {
  const char *extension;
  void (*write)(field_part *part);
} formats[] = {[ISOSLAB_FIELD_NRRD] = {".nrrd", write_nrrd},
               [ISOSLAB_FIELD_NETCDF] = {".nc", write_netcdf},
               [ISOSLAB_FIELD_VTI] = {".vti", write_vti}};
enum { FORMAT_END = sizeof formats / sizeof formats[0] };

isoslab_field_format isoslab_field_format_of(const char *path) {
  const char *extension = path ? strrchr(path, '.') : NULL;
  for (int format = 1; extension && format < FORMAT_END; ++format)
    if (strcasecmp(extension, formats[format].extension) == 0)
      return (isoslab_field_format)format;
  return ISOSLAB_FIELD_UNKNOWN;
}

static void flush_head(field_part *part) {
  if (part->first == 0)
    isoslab_output_write(part->output, part->offset - part->head_size, part->head, part->head_size);
  part->head_size = 0;
}

void head_put(field_part *part, const void *data, size_t size) {
  for (size_t i = 0; i < size; ++i, ++part->offset) {
    if (part->head_size == sizeof part->head)
      flush_head(part);
    part->head[part->head_size++] = ((const char *)data)[i];
  }
}

void head_print(field_part *part, const char *format, ...) {
  char text[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  head_put(part, text, strlen(text));
}

void head_print_numbers(field_part *part, const double *numbers, int count, char separator) {
  for (int i = 0; i < count; ++i) {
    char text[DECIMAL_ROOM];
    head_put(part, &separator, i > 0);
    head_put(part, text, decimal_from_double(numbers[i] + 0.0, text) - text); /* no -0 */
  }
}

void field_corner(const isoslab_volume *grid, double corner[3]) {
  for (int row = 0; row < 3; ++row) {
    corner[row] = grid->origin[row];
    for (int axis = 0; axis < 3; ++axis)
      corner[row] +=
          grid->direction[3 * row + axis] * (grid->spacing[axis] * (double)grid->start[axis]);
  }
}

static bool is_name(const char *text) {
  size_t length = 0;
  while (text && (text[length] | 32) >= 'a' && (text[length] | 32) <= 'z')
    ++length;
  return length > 0 && length <= LONGEST_NAME && !text[length];
}

static bool is_grid(const isoslab_volume *grid) {
  if (!grid || grid->struct_size < offsetof(isoslab_volume, point_flags))
    return false;
  double corner[3];
  field_corner(grid, corner); /* not finite if any part of the geometry is not */
  for (int axis = 0; axis < 3; ++axis)
    if (grid->dims[axis] < 1 || grid->dims[axis] > ISOSLAB_MAX_AXIS_LENGTH ||
        grid->start[axis] < INT32_MIN || grid->start[axis] > INT32_MAX - grid->dims[axis] ||
        !isfinite(corner[axis]))
      return false;
  return grid->dims[0] * grid->dims[1] <= ISOSLAB_MAX_SAMPLES / grid->dims[2];
}

isoslab_status isoslab_write_field(isoslab_output *output, const isoslab_field_file *field,
                                   int64_t first_slice, int64_t slice_count, const float *samples,
                                   float following) {
  isoslab_field_file own = isoslab_field_file_defaults();
  if (!adopt_struct(&own, sizeof own, field, SIZE_THROUGH(isoslab_field_file, unit), false))
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, STRUCT_REFUSAL);
  field = &own;
  if (field->format < 1 || (int)field->format >= FORMAT_END || !is_name(field->name) ||
      !is_grid(field->grid))
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT,
                       "a field needs a format, a name of letters, and a finite grid within the "
                       "limits");
  const int64_t *dims = field->grid->dims;
  if (first_slice < 0 || slice_count < 0 || slice_count > dims[2] - first_slice ||
      (slice_count > 0 && !samples))
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the slices are missing or off the grid");
  if (slice_count == 0)
    return output_status(output);
  const uint64_t slice = dims[0] * dims[1];
  field_part part = {.output = output,
                     .field = field,
                     .first = first_slice * slice,
                     .count = slice_count * slice,
                     .total = dims[2] * slice,
                     .samples = samples,
                     .following = following};
  formats[field->format].write(&part);
  flush_head(&part);
  return output_status(output);
}
