/* NetCDF's 64-bit offset format (CDF-2), after "The NetCDF File Format" in Unidata's user guide.
 * Unlike NetCDF-4, processes can write it side by side without a library. Its last variable may
 * have any size. */
#include "platform/machine.h"
#include "volumes/fields/field.h"

enum { TYPE_CHAR = 2, TYPE_FLOAT = 5, TYPE_DOUBLE = 6 };
enum { LIST_DIMENSIONS = 10, LIST_VARIABLES = 11, LIST_ATTRIBUTES = 12 };

static const char *const axis_names[] = {"x", "y", "z"};

/* Coordinate variables can mirror an axis, but not turn it. */
typedef struct netcdf_axes {
  double corner[3], step[3];
  bool is_turned;
} netcdf_axes;

static netcdf_axes find_axes(const isoslab_volume *grid) {
  netcdf_axes axes = {.is_turned = false};
  field_corner(grid, axes.corner);
  for (int i = 0; i < 9; ++i)
    axes.is_turned |= i % 4 != 0 && grid->direction[i] != 0;
  for (int axis = 0; axis < 3; ++axis)
    axes.step[axis] = grid->spacing[axis] * (axes.is_turned ? 1 : grid->direction[4 * axis]);
  return axes;
}

static void put_word(field_part *part, uint64_t word) {
  const uint32_t big = isoslab_big_endian_32((uint32_t)word);
  header_put(part, &big, sizeof big);
}

static void put_long(field_part *part, uint64_t bits) {
  put_word(part, bits >> 32);
  put_word(part, bits);
}

static void put_double(field_part *part, double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  put_long(part, bits);
}

static void put_text(field_part *part, const char *text) {
  put_word(part, strlen(text));
  header_put(part, text, strlen(text));
  header_put(part, "\0\0\0", -strlen(text) % 4);
}

static void put_list(field_part *part, int tag, int count) {
  put_word(part, count ? tag : 0);
  put_word(part, count);
}

static void put_attribute(field_part *part, const char *name, const double *numbers, int count) {
  put_text(part, name);
  put_word(part, TYPE_DOUBLE);
  put_word(part, count);
  for (int i = 0; i < count; ++i)
    put_double(part, numbers[i]);
}

static void put_storage(field_part *part, int type, uint64_t size, uint64_t *offset) {
  put_word(part, type);
  put_word(part, size < UINT32_MAX ? size : UINT32_MAX);
  put_long(part, *offset);
  *offset += size;
}

/* `offset` is that of the first variable's data. */
static void put_header(field_part *part, const netcdf_axes *axes, uint64_t offset) {
  const isoslab_field_file *field = part->field;
  const bool has_unit = field->unit && *field->unit;
  header_put(part, "CDF\2", 4);
  put_word(part, 0); /* records */
  put_list(part, LIST_DIMENSIONS, 3);
  for (int axis = 0; axis < 3; ++axis) {
    put_text(part, axis_names[axis]);
    put_word(part, field->grid->dims[axis]);
  }
  put_list(part, LIST_ATTRIBUTES, 0);
  put_list(part, LIST_VARIABLES, 4);
  for (int axis = 0; axis < 3; ++axis) {
    put_text(part, axis_names[axis]);
    put_word(part, 1);
    put_word(part, axis);
    put_list(part, LIST_ATTRIBUTES, 1 + has_unit);
    put_attribute(part, "delta", &axes->step[axis], 1);
    if (has_unit) {
      put_text(part, "units");
      put_word(part, TYPE_CHAR);
      put_text(part, field->unit);
    }
    put_storage(part, TYPE_DOUBLE, field->grid->dims[axis] * sizeof(double), &offset);
  }
  put_text(part, field->name);
  put_word(part, 3);
  for (int axis = 2; axis >= 0; --axis)
    put_word(part, axis);
  put_list(part, LIST_ATTRIBUTES, axes->is_turned);
  if (axes->is_turned)
    put_attribute(part, "direction_matrix", field->grid->direction, 9);
  put_storage(part, TYPE_FLOAT, part->total, &offset);
}

void write_netcdf(field_part *part) {
  const netcdf_axes axes = find_axes(part->field->grid);
  field_part dry_run = {.field = part->field, .first = 1}; /* only measures the header */
  put_header(&dry_run, &axes, 0);
  put_header(part, &axes, dry_run.offset);
  for (int axis = 0; axis < 3; ++axis)
    for (int64_t i = 0; i < part->field->grid->dims[axis]; ++i)
      put_double(part, axes.corner[axis] + (double)i * axes.step[axis]);

  uint32_t words[FIELD_BATCH];
  for (uint64_t done = 0; done < part->count && output_status(part->output) == ISOSLAB_OK;
       done += sizeof words) {
    const size_t size = IO_MIN(part->count - done, sizeof words);
    memcpy(words, (const char *)part->samples + done, size);
    for (size_t i = 0; i < size / sizeof *words; ++i)
      words[i] = isoslab_big_endian_32(words[i]);
    isoslab_output_write(part->output, part->offset + part->first + done, words, size);
  }
}
