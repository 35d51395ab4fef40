#include "volumes/dicom/dicom_input.h"

#include "volumes/bytes.h"

#define DEEPEST_SEQUENCE 32

isoslab_status dicom_peek(dicom_input *input, void *bytes, size_t size) {
  input_cursor *cursor = &input->cursor;
  if (input->inflated) {
    ISOSLAB_TRY(stream_bookmark(input->inflated, input->position, input->fault));
    return stream_fetch(input->inflated, input->position, size, bytes, input->fault);
  }
  if (input->position - cursor->buffer_offset <= cursor->end)
    cursor->next = input->position - cursor->buffer_offset;
  else
    cursor_start(cursor, cursor->file, input->position);
  return cursor_read(cursor, bytes, size) ? ISOSLAB_OK : FAIL_CURSOR(cursor, input->fault);
}

static isoslab_status take(dicom_input *input, void *bytes, size_t size) {
  ISOSLAB_TRY(input->inflated
                  ? stream_fetch(input->inflated, input->position, size, bytes, input->fault)
                  : dicom_peek(input, bytes, size));
  input->position += size;
  return ISOSLAB_OK;
}

isoslab_status dicom_skip(dicom_input *input, uint64_t size) {
  input->position += size;
  return input->inflated ? stream_fetch(input->inflated, input->position, 0, NULL, input->fault)
                         : input_require(input->cursor.file, input->position, 0, input->fault);
}

bool dicom_is_at_end(dicom_input *input) {
  uint8_t byte;
  return input->inflated ? dicom_peek(input, &byte, 1) != ISOSLAB_OK
                         : input->position == input->cursor.file->size;
}

isoslab_status dicom_next(dicom_input *input, dicom_element *element) {
  const bool big = input->big_endian;
  uint8_t bytes[8];
  ISOSLAB_TRY(take(input, bytes, sizeof bytes));
  const uint32_t group = (uint32_t)bytes_to_unsigned(bytes, 2, big);
  *element = (dicom_element){group << 16 | (uint32_t)bytes_to_unsigned(bytes + 2, 2, big),
                             (uint32_t)bytes_to_unsigned(bytes + 4, 4, big), ""};
  /* Some writers put implicit elements into an explicit file. */
  if (input->is_implicit || group == DICOM_ITEM >> 16 || !dicom_is_representation(bytes + 4))
    return ISOSLAB_OK;
  memcpy(element->representation, bytes + 4, 2);
  element->length = (uint32_t)bytes_to_unsigned(bytes + 6, 2, big);
  if (strstr("OB OD OF OL OV OW SQ SV UC UN UR UT UV", element->representation)) {
    ISOSLAB_TRY(take(input, bytes, 4));
    element->length = (uint32_t)bytes_to_unsigned(bytes, 4, big);
  }
  return ISOSLAB_OK;
}

static uint64_t end_of(const dicom_input *input, const dicom_element *element) {
  return element->length == DICOM_UNDEFINED_LENGTH ? UINT64_MAX : input->position + element->length;
}

#define FAIL_NESTING(input)                                                                        \
  FAIL_DICOM(input, "damaged: its sequences do not nest, before byte %" PRIu64, (input)->position)

static isoslab_status walk_item(dicom_input *input, const dicom_element *item, int64_t number,
                                int depth, dicom_visitor visit, void *user) {
  const uint64_t end = end_of(input, item);
  if (!visit && end != UINT64_MAX)
    return dicom_skip(input, item->length);
  while (input->position < end) {
    dicom_element element;
    ISOSLAB_TRY(dicom_next(input, &element));
    if (element.tag == DICOM_ITEM_END)
      return ISOSLAB_OK;
    ISOSLAB_TRY(visit ? visit(user, &element, number, depth)
                      : dicom_skip_value(input, &element, depth));
  }
  return input->position == end ? ISOSLAB_OK : FAIL_NESTING(input);
}

static isoslab_status walk_items(dicom_input *input, uint64_t end, int depth, dicom_visitor visit,
                                 void *user) {
  for (int64_t number = 0; input->position < end; ++number) {
    dicom_element item;
    ISOSLAB_TRY(dicom_next(input, &item));
    if (item.tag == DICOM_SEQUENCE_END)
      return ISOSLAB_OK;
    if (item.tag != DICOM_ITEM || depth > DEEPEST_SEQUENCE)
      return FAIL_NESTING(input);
    ISOSLAB_TRY(walk_item(input, &item, number, depth, visit, user));
  }
  return input->position == end ? ISOSLAB_OK : FAIL_NESTING(input);
}

isoslab_status dicom_walk_sequence(dicom_input *input, const dicom_element *sequence, int depth,
                                   dicom_visitor visit, void *user) {
  const bool is_implicit = input->is_implicit, big_endian = input->big_endian;
  /* What a program passed on without knowing it is implicit and little-endian. */
  if (!strcmp(sequence->representation, "UN")) {
    input->is_implicit = true;
    input->big_endian = false;
  }
  const isoslab_status status = walk_items(input, end_of(input, sequence), depth + 1, visit, user);
  input->is_implicit = is_implicit;
  input->big_endian = big_endian;
  return status;
}

isoslab_status dicom_skip_value(dicom_input *input, const dicom_element *element, int depth) {
  return element->length == DICOM_UNDEFINED_LENGTH
             ? dicom_walk_sequence(input, element, depth, NULL, NULL)
             : dicom_skip(input, element->length);
}
