#include "volumes/dicom/dicom_header.h"

#include "common/growing_array.h"
#include "platform/extensions.h"
#include "volumes/bytes.h"

#include <math.h>

#define PREAMBLE_BYTES 128
#define TEXT_BYTES 256

enum {
  STORAGE_CLASS = 0x00020002,
  TRANSFER_SYNTAX = 0x00020010,
  DIRECTORY_RECORDS = 0x00041220,
  IMAGE_TYPE = 0x00080008,
  SOP_CLASS = 0x00080016,
  MODALITY = 0x00080060,
  SERIES = 0x0020000e,
  PHOTOMETRIC = 0x00280004,
  FRAME_INDICES = 0x00280009,
  MODALITY_TABLE = 0x00283000,
  DETECTORS = 0x00540022,
  FRAME_OFFSETS = 0x3004000c,
  SHARED_GROUPS = 0x52009229,
  FRAME_GROUPS = 0x52009230
};

typedef struct number_field {
  uint32_t tag;
  int place, count;
  size_t size; /* of an unsigned integer, or 8 for a double; 0 if it is text */
} number_field;

static const number_field number_fields[] = {
    {0x00180050, DICOM_THICKNESS, 1, 0},     {0x00180086, DICOM_ECHO, 1, 0},
    {0x00180088, DICOM_SLICE_SPACING, 1, 0}, {0x00181060, DICOM_MILLISECONDS, 1, 0},
    {0x00181063, DICOM_FRAME_TIME, 1, 0},    {0x00189082, DICOM_ECHO, 1, 8},
    {0x00200011, DICOM_SERIES, 1, 0},        {0x00200012, DICOM_ACQUISITION, 1, 0},
    {0x00200013, DICOM_INSTANCE, 1, 0},      {0x00200032, DICOM_POSITION, 3, 0},
    {0x00200037, DICOM_ORIENTATION, 6, 0},   {0x00200100, DICOM_TIME_NUMBER, 1, 0},
    {0x00201002, DICOM_IMAGE_COUNT, 1, 0},   {0x00209128, DICOM_TIME_NUMBER, 1, 4},
    {0x00209153, DICOM_MILLISECONDS, 1, 8},  {0x00280002, DICOM_CHANNELS, 1, 2},
    {0x00280006, DICOM_IS_PLANAR, 1, 2},     {0x00280008, DICOM_FRAME_COUNT, 1, 0},
    {0x00280010, DICOM_ROWS, 1, 2},          {0x00280011, DICOM_COLUMNS, 1, 2},
    {0x00280030, DICOM_SPACING, 2, 0},       {0x00280100, DICOM_BITS_ALLOCATED, 1, 2},
    {0x00280101, DICOM_BITS_STORED, 1, 2},   {0x00280102, DICOM_HIGH_BIT, 1, 2},
    {0x00280103, DICOM_IS_SIGNED, 1, 2},     {0x00281052, DICOM_INTERCEPT, 1, 0},
    {0x00281053, DICOM_SLOPE, 1, 0},         {0x00540081, DICOM_IMAGE_COUNT, 1, 2},
    {0x3004000e, DICOM_SLOPE, 1, 0}};

/* The functional groups of echo, heartbeat, content, position, orientation, measures and scale. */
static const uint32_t wanted_groups[] = {0x00189114, 0x00189118, 0x00209111, 0x00209113,
                                         0x00209116, 0x00289110, 0x00289145};

/* FNV-1a. */
uint64_t dicom_hash(const char *text) {
  uint64_t hash = UINT64_C(0xcbf29ce484222325);
  for (const char *c = text; *c; ++c)
    hash = (hash ^ (uint8_t)*c) * UINT64_C(0x100000001b3);
  return *text ? hash : 0;
}

/* Keeps the start of a long value. */
static isoslab_status read_text(dicom_input *input, const dicom_element *element, char *text,
                                size_t room) {
  const size_t size = IO_MIN(element->length, room - 1);
  ISOSLAB_TRY(dicom_peek(input, text, size));
  text[size] = '\0';
  return dicom_skip(input, element->length);
}

/* Some writers use a decimal comma. Returns how many numbers it found. */
static size_t parse_numbers(char *text, double *numbers, size_t most) {
  size_t count = 0;
  for (char *comma = text; (comma = strchr(comma, ','));)
    *comma = '.';
  for (char *word; count < most && (word = isoslab_strsep(&text, "\\")); ++count)
    if (!text_to_double(word, &numbers[count]) || !isfinite(numbers[count]))
      break;
  return count;
}

static isoslab_status read_numbers(dicom_input *input, const dicom_element *element,
                                   const number_field *field, double *numbers) {
  char text[TEXT_BYTES];
  double found[6];
  ISOSLAB_TRY(read_text(input, element, text, sizeof text));
  if (field->size ? !element->length : !*text_trim(text))
    return ISOSLAB_OK;
  if (field->size ? element->length < field->size
                  : parse_numbers(text, found, (size_t)field->count) < (size_t)field->count)
    return FAIL_DICOM(input, "damaged: its element (%04X,%04X) lacks a number", field->tag >> 16,
                      field->tag & 0xffff);
  const uint8_t *bytes = (const uint8_t *)text;
  if (field->size)
    *found = field->size == 8 ? bytes_to_real(bytes, 8, input->big_endian)
                              : (double)bytes_to_unsigned(bytes, field->size, input->big_endian);
  memcpy(numbers + field->place, found, field->count * sizeof *found);
  return ISOSLAB_OK;
}

/* Where the numbers within a sequence go. */
typedef struct number_target {
  dicom_header *header;
  double *numbers;
  int count;
} number_target;

static isoslab_status visit_numbers(void *user, const dicom_element *element, int64_t item,
                                    int depth) {
  const number_target *target = user;
  dicom_input *input = &target->header->input;
  if (item > 0)
    return dicom_skip_value(input, element, depth);
  for (size_t i = 0; i < IO_COUNT(number_fields); ++i)
    if (number_fields[i].tag == element->tag && number_fields[i].place < target->count)
      return read_numbers(input, element, &number_fields[i], target->numbers);
  for (size_t i = 0; i < IO_COUNT(wanted_groups); ++i)
    if (wanted_groups[i] == element->tag)
      return dicom_walk_sequence(input, element, depth, visit_numbers, user);
  target->header->has_table |= element->tag == MODALITY_TABLE && element->length > 8;
  return dicom_skip_value(input, element, depth);
}

static isoslab_status visit_frame(void *user, const dicom_element *element, int64_t item,
                                  int depth) {
  dicom_header *header = user;
  if (item >= DICOM_MOST_FRAMES)
    return FAIL_LIMIT(header->input.fault, header->input.cursor.file->path, "more than %d frames",
                      DICOM_MOST_FRAMES);
  while (header->own_count <= (size_t)item) {
    dicom_frame *own = array_with_room(header->own, header->own_count, sizeof *own);
    if (!own)
      return FAIL_MEMORY(header->input.fault, header->input.cursor.file->path);
    header->own = own;
    for (int i = 0; i < DICOM_FRAME_NUMBER_COUNT; ++i)
      own[header->own_count].numbers[i] = NAN;
    ++header->own_count;
  }
  number_target target = {header, header->own[item].numbers, DICOM_FRAME_NUMBER_COUNT};
  return visit_numbers(&target, element, 0, depth);
}

static isoslab_status read_offsets(dicom_header *header, const dicom_element *element) {
  const size_t room = IO_MIN(element->length, DICOM_MOST_FRAMES) + 1;
  char *text = malloc(room);
  free(header->offsets);
  header->offsets = malloc(room * sizeof *header->offsets);
  const isoslab_status status =
      text && header->offsets ? read_text(&header->input, element, text, room)
                              : FAIL_MEMORY(header->input.fault, header->input.cursor.file->path);
  header->offset_count = status ? 0 : parse_numbers(text, header->offsets, room);
  free(text);
  return status;
}

static void take_syntax(dicom_header *header, const char *uid) {
  static const char *const codings[] = {[DICOM_PLAIN] = "|.1|.2",
                                        [DICOM_DEFLATED] = ".1.99",
                                        [DICOM_RLE] = ".5",
                                        [DICOM_JPEG] = ".4.50|.4.51|.4.53|.4.55|.4.57|.4.70",
                                        [DICOM_JPEG_LS] = ".4.80|.4.81",
                                        [DICOM_JPEG_2000] = ".4.90|.4.91"};
  static const char root[] = "1.2.840.10008.1.2";
  header->is_foreign_syntax = true;
  for (size_t i = 0; i < IO_COUNT(codings) && text_starts_with(uid, root); ++i)
    if (text_is_one_of(uid + strlen(root), codings[i])) {
      header->coding = (dicom_coding)i;
      header->is_foreign_syntax = false;
    }
}

static void take_text(dicom_header *header, uint32_t tag, const char *text) {
  static const char *const modalities[] = {"CT", "MR", "PT", "NM", "US", "XA", "SEG", "RTDOSE"};
  static const char *const colours[] = {"MONOCHROME2", "MONOCHROME1", "PALETTE COLOR", "RGB"};
  dicom_file *file = header->file;
  switch (tag) {
  case TRANSFER_SYNTAX: take_syntax(header, text); break;
  case SERIES: file->series = dicom_hash(text); break;
  case IMAGE_TYPE:
    file->image_type = dicom_hash(text);
    header->is_mosaic = strstr(text, "MOSAIC");
    break;
  case MODALITY:
    for (size_t i = 0; i < IO_COUNT(modalities); ++i)
      if (!strcmp(text, modalities[i]))
        file->modality = modalities[i];
    break;
  case PHOTOMETRIC:
    header->is_foreign_colour = true;
    for (size_t i = 0; i < IO_COUNT(colours); ++i)
      if (text_equal(text, colours[i])) {
        file->colours = (dicom_colours)i;
        header->is_foreign_colour = false;
      }
    break;
  default: file->sop_class = dicom_hash(text);
  }
}

static isoslab_status read_element(dicom_header *header, const dicom_element *element) {
  dicom_input *input = &header->input;
  number_target target = {header, header->numbers, DICOM_NUMBER_COUNT};
  char text[TEXT_BYTES];
  switch (element->tag) {
  case STORAGE_CLASS:
  case TRANSFER_SYNTAX:
  case IMAGE_TYPE:
  case SOP_CLASS:
  case MODALITY:
  case SERIES:
  case PHOTOMETRIC:
    ISOSLAB_TRY(read_text(input, element, text, sizeof text));
    take_text(header, element->tag, text_trim(text));
    return ISOSLAB_OK;
  case FRAME_INDICES: header->has_several_indices = element->length > 4; break;
  case FRAME_OFFSETS: return read_offsets(header, element);
  case DETECTORS:
  case SHARED_GROUPS: return dicom_walk_sequence(input, element, 0, visit_numbers, &target);
  case FRAME_GROUPS: return dicom_walk_sequence(input, element, 0, visit_frame, header);
  default: break;
  }
  return visit_numbers(&target, element, 0, 0);
}

/* The group of the file's own elements is explicit and little-endian. Old files lack it, and the
 * preamble too. */
static isoslab_status read_file_group(dicom_header *header) {
  dicom_input *input = &header->input;
  uint8_t bytes[PREAMBLE_BYTES + 4];
  ISOSLAB_TRY(dicom_peek(input, bytes, sizeof bytes));
  if (!memcmp(bytes + PREAMBLE_BYTES, "DICM", 4))
    input->position = sizeof bytes;
  for (;;) {
    dicom_element element;
    ISOSLAB_TRY(dicom_peek(input, bytes, 2));
    if (bytes_to_unsigned(bytes, 2, false) != 2)
      return ISOSLAB_OK;
    ISOSLAB_TRY(dicom_next(input, &element));
    ISOSLAB_TRY(read_element(header, &element));
  }
}

/* The first element shows the byte order and the kind of representation more surely than the
 * transfer syntax, which some files lack or misstate. */
static isoslab_status start_data_set(dicom_header *header) {
  dicom_input *input = &header->input;
  const char *path = input->cursor.file->path;
  if (header->coding == DICOM_DEFLATED) {
    if (!bare_deflate_codec.decode)
      return FAIL_ABSENT(input->fault, path, "deflated DICOM", bare_deflate_codec.library);
    header->stream_start = input->position;
    input->position = 0;
    ISOSLAB_TRY(stream_open(&input->inflated, path, header->stream_start, &bare_deflate_codec,
                            ISOSLAB_UINT8, input->fault));
  }
  uint8_t bytes[6];
  ISOSLAB_TRY(dicom_peek(input, bytes, sizeof bytes));
  input->big_endian = !bytes[0] && bytes[1];
  input->is_implicit = !dicom_is_representation(bytes + 4);
  return ISOSLAB_OK;
}

isoslab_status dicom_read_header(dicom_header *header) {
  for (int i = 0; i < DICOM_NUMBER_COUNT; ++i)
    header->numbers[i] = NAN;
  ISOSLAB_TRY(read_file_group(header));
  ISOSLAB_TRY(start_data_set(header));
  while (!dicom_is_at_end(&header->input)) {
    dicom_element element;
    ISOSLAB_TRY(dicom_next(&header->input, &element));
    if (element.tag == DICOM_FLOAT_PIXELS || element.tag == DICOM_DOUBLE_PIXELS ||
        element.tag == DICOM_INTEGER_PIXELS)
      header->pixels = element;
    if (header->pixels.tag || element.tag == DIRECTORY_RECORDS)
      break;
    ISOSLAB_TRY(read_element(header, &element));
  }
  return ISOSLAB_OK;
}
