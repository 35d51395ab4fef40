/* The field writer's public function, and what its formats share in writing a header. */
#include "volumes/fields/field.h"

#include "common/decimal.h"
#include "common/formats.h"

#include <math.h>

enum { LONGEST_NAME = 64 };

static void flush_header(field_part *part) {
  if (part->first == 0)
    isoslab_output_write(part->output, part->offset - part->header_size, part->header,
                         part->header_size);
  part->header_size = 0;
}

void header_put(field_part *part, const void *data, size_t size) {
  for (size_t i = 0; i < size; ++i, ++part->offset) {
    if (part->header_size == sizeof part->header)
      flush_header(part);
    part->header[part->header_size++] = ((const char *)data)[i];
  }
}

void header_print_numbers(field_part *part, const double *numbers, int count, char separator) {
  for (int i = 0; i < count; ++i) {
    char text[DECIMAL_ROOM];
    header_put(part, &separator, i > 0);
    header_put(part, text, decimal_from_double(numbers[i] + 0.0, text) - text); /* no -0 */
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

isoslab_volume field_plain_grid(const isoslab_volume *grid) {
  isoslab_volume plain = isoslab_volume_defaults();
  plain.type = grid->type;
  field_corner(grid, plain.origin);
  for (int axis = 0; axis < 3; ++axis) {
    plain.dims[axis] = grid->dims[axis];
    plain.spacing[axis] = fabs(grid->spacing[axis]);
    for (int i = axis; i < 9; i += 3)
      plain.direction[i] = grid->spacing[axis] < 0 ? -grid->direction[i] : grid->direction[i];
  }
  return plain;
}

bool field_is_upright(const isoslab_volume *grid) {
  for (int i = 0; i < 9; ++i)
    if (grid->direction[i] != (i % 4 == 0))
      return false;
  return true;
}

void field_write_samples(field_part *part) {
  flush_header(part);
  isoslab_output_write(part->output, part->offset + part->first, part->samples, part->count);
}

void field_write_part(field_part *part, void (*write)(field_part *part)) {
  write(part);
  flush_header(part);
}

static bool is_name(const char *text) {
  size_t length = 0;
  while (text && (text[length] | 32) >= 'a' && (text[length] | 32) <= 'z')
    ++length;
  return length > 0 && length <= LONGEST_NAME && !text[length];
}

static bool is_grid(const isoslab_volume *grid) {
  if (!grid || grid->struct_size < ISOSLAB_SIZE_THROUGH(isoslab_volume, is_on_device))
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

const char *field_find_problem(const isoslab_field_file *field) {
  return is_name(field->name) && is_grid(field->grid)
             ? NULL
             : "a field needs a name of letters, and a finite grid within the limits";
}

isoslab_status isoslab_write_field(isoslab_output *output, const isoslab_field_file *field,
                                   int64_t first_slice, int64_t slice_count, const float *samples,
                                   float following) {
  isoslab_field_file own = isoslab_field_file_defaults();
  isoslab_fault fault = {ISOSLAB_OK};
  if (ADOPT_IF_GIVEN(&own, field, space, "field file", &fault) != ISOSLAB_OK)
    return output_fail(output, fault.status, "%s", fault.message);
  field = &own;
  const file_format *format = format_by_field_id(field->format);
  const char *problem = format->write_field ? field_find_problem(field) : "a field needs a format";
  if (problem)
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, "%s", problem);
  const int64_t *dims = field->grid->dims;
  if (first_slice < 0 || slice_count < 0 || slice_count > dims[2] - first_slice ||
      (slice_count > 0 && !samples))
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, "the slices are missing or off the grid");
  if (slice_count == 0)
    return output_status(output);
  const uint64_t slice = dims[0] * dims[1] * sizeof(float);
  field_part part = {.output = output,
                     .field = field,
                     .type = ISOSLAB_FLOAT32,
                     .first = first_slice * slice,
                     .count = slice_count * slice,
                     .total = dims[2] * slice,
                     .samples = samples,
                     .following = following};
  field_write_part(&part, format->write_field);
  return output_status(output);
}
