/* VTK XML image data, inline in base64: ParaView 5.11 with a recent expat cannot read appended
 * data. The encoded stream is a 64-bit byte count and then the samples. */
#include "volumes/fields/field.h"

#include "common/base64.h"

#include <inttypes.h>

enum { PREFIX_SIZE = sizeof(uint64_t), BATCH_SIZE = FIELD_BATCH * sizeof(float) };

static const char *const type_names[] = {"Int8",   "UInt8", "Int16",  "UInt16",  "Int32",
                                         "UInt32", "Int64", "UInt64", "Float32", "Float64"};

bool vti_starts_group(uint64_t offset) {
  return offset == 0 || (PREFIX_SIZE + offset) % 3 == 0;
}

static void print_image(field_part *part, const vti_array *array) {
  const isoslab_volume *grid = part->field->grid;
  char extent[128] = "";
  for (int axis = 0; axis < 3; ++axis)
    snprintf(extent + strlen(extent), sizeof extent / 3, "%s%d %d", axis ? " " : "",
             (int)grid->start[axis], (int)(grid->start[axis] + grid->dims[axis] - 1));
  header_print(part,
               "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\" version=\"1.0\" "
               "byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
               "<ImageData WholeExtent=\"%s\" Origin=\"",
               extent);
  header_print_numbers(part, grid->origin, 3, ' ');
  header_print(part, "\" Spacing=\"");
  header_print_numbers(part, grid->spacing, 3, ' ');
  header_print(part, "\" Direction=\"");
  header_print_numbers(part, grid->direction, 9, ' ');
  header_print(part, "\">\n<Piece Extent=\"%s\">\n<PointData", extent);
  if (array->scalars)
    header_print(part, " Scalars=\"%s\"", array->scalars);
  if (array->vectors)
    header_print(part, " Vectors=\"%s\"", array->vectors);
  header_print(part, ">");
}

static void print_header(field_part *part) {
  const vti_array only = {part->field->name, 1, true, true, .scalars = part->field->name};
  const vti_array *array = part->array ? part->array : &only;
  if (array->is_first)
    print_image(part, array);
  header_print(part, "%s\n<DataArray type=\"%s\" Name=\"%s\" ",
               array->is_first ? "" : "\n</DataArray>", type_names[part->type], array->name);
  if (array->component_count > 1)
    header_print(part, "NumberOfComponents=\"%d\" ", array->component_count);
  header_print(part, "format=\"binary\">\n");
}

uint64_t vti_end_of_array(field_part part) {
  part.first = part.total; /* so that nothing is written */
  print_header(&part);
  return part.offset + (PREFIX_SIZE + part.total + 2) / 3 * 4;
}

/* Copies what the batch at `offset` of the stream has of the `size` bytes at `place`. */
static void copy_overlap(uint8_t *batch, uint64_t offset, uint64_t place, const void *data,
                         uint64_t size) {
  const uint64_t first = place > offset ? place : offset;
  const uint64_t end = place + size < offset + BATCH_SIZE ? place + size : offset + BATCH_SIZE;
  if (first < end)
    memcpy(batch + (first - offset), (const char *)data + (first - place), end - first);
}

/* A part writes the groups of three bytes that start within it. */
void write_vti(field_part *part) {
  static const char tail[] = "\n</DataArray>\n</PointData>\n</Piece>\n</ImageData>\n</VTKFile>\n";
  print_header(part);
  const uint64_t total_size = part->total;
  const uint64_t begin = PREFIX_SIZE + part->first;
  const uint64_t end = begin + part->count;
  const bool is_last = part->first + part->count == part->total;
  const uint64_t groups_end = is_last ? end : (end + 2) / 3 * 3;
  for (uint64_t offset = part->first ? (begin + 2) / 3 * 3 : 0;
       offset < end && output_status(part->output) == ISOSLAB_OK; offset += BATCH_SIZE) {
    uint8_t batch[BATCH_SIZE] = {0};
    char text[BATCH_SIZE / 3 * 4];
    copy_overlap(batch, offset, 0, &total_size, PREFIX_SIZE);
    copy_overlap(batch, offset, begin, part->samples, end - begin);
    copy_overlap(batch, offset, end, &part->following, sizeof part->following);
    const size_t size = groups_end - offset < BATCH_SIZE ? groups_end - offset : BATCH_SIZE;
    const size_t length = base64_put(batch, size, text) - text;
    isoslab_output_write(part->output, part->offset + offset / 3 * 4, text, length);
  }
  if (is_last && (!part->array || part->array->is_last))
    isoslab_output_write(part->output, part->offset + (end + 2) / 3 * 4, tail, sizeof tail - 1);
}
