/* NRRD with raw data, attached or in a file of its own. */
#include "volumes/fields/field.h"

#include "common/frame.h"

/* Tests whether the text is ASCII, as the format demands, and has nothing that would end a
 * field. */
static bool is_plain(const char *text) {
  size_t length = 0;
  while (text && text[length] >= ' ' && text[length] <= '~' && !strchr("\"\\", text[length]))
    ++length;
  return length > 0 && length < 64 && !text[length];
}

static void print_vector(field_part *part, const double vector[3]) {
  header_print(part, " (");
  header_print_numbers(part, vector, 3, ',');
  header_print(part, ")");
}

static void print_fields(field_part *part) {
  const isoslab_field_file *field = part->field;
  const isoslab_volume *grid = field->grid;
  header_print(part, "content: %s\ntype: %s\ndimension: 3\n", field->name,
               part->type == ISOSLAB_FLOAT32   ? "float"
               : part->type == ISOSLAB_FLOAT64 ? "double"
                                               : isoslab_type_name(part->type));
  if (is_plain(field->space))
    header_print(part, "space: %s\n", field->space);
  else
    header_print(part, "space dimension: 3\n");
  header_print(part, "sizes: %d %d %d\nspace directions:", (int)grid->dims[0], (int)grid->dims[1],
               (int)grid->dims[2]);
  double vector[3];
  for (int axis = 0; axis < 3; ++axis) {
    for (int row = 0; row < 3; ++row)
      vector[row] = grid->direction[3 * row + axis] * grid->spacing[axis];
    print_vector(part, vector);
  }
  header_print(part, "\nspace origin:");
  field_corner(grid, vector);
  print_vector(part, vector);
  const frame_words frame = frame_describe(NULL, field->unit);
  if (*frame.unit)
    header_print(part, "\nspace units: \"%s\" \"%s\" \"%s\"", frame.unit, frame.unit, frame.unit);
  header_print(part, "\nkinds: domain domain domain\nendian: little\nencoding: raw\n");
}

void write_nrrd(field_part *part) {
  header_print(part, "NRRD0004\n");
  print_fields(part);
  header_print(part, "\n");
  field_write_samples(part);
}

void write_nrrd_header_for(field_part *part, const char *data_name) {
  header_print(part, OWN_HEADER_START);
  print_fields(part);
  header_print(part, "data file: ./%s\n", data_name);
  field_write_samples(part);
}
