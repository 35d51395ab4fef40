/* PLY, as text or in either byte order: its vertices, faces and triangle strips. */
#include "meshes/reading/reader.h"

#include <math.h>

enum { MAX_ELEMENTS = 64, MAX_PROPERTIES = 1024 };

typedef enum ply_encoding { PLY_UNKNOWN, PLY_TEXT, PLY_LITTLE, PLY_BIG } ply_encoding;
typedef enum element_kind { OTHER_ELEMENT, VERTICES, FACES, STRIPS } element_kind;
typedef enum property_role {
  ROLE_X,
  ROLE_Y,
  ROLE_Z,
  ROLE_CORNERS,
  ROLE_ARRAY,
  ROLE_GROUP,
  ROLE_NONE
} property_role;

typedef struct ply_property {
  bool is_list;
  isoslab_type length_type, type;
  property_role role;
  size_t array;  /* among the reader's */
  uint64_t bits; /* of its latest value */
} ply_property;

typedef struct ply_element {
  element_kind kind;
  int64_t count;
  ply_property *properties;
  size_t property_count;
  unsigned roles; /* a bit for each that a property has */
} ply_element;

typedef struct ply_file {
  isoslab_mesh_reader *reader;
  ply_encoding encoding;
  ply_element elements[MAX_ELEMENTS];
  ply_property properties[MAX_PROPERTIES];
  size_t element_count, property_count;
  uint64_t bits; /* of the latest binary number */
} ply_file;

static isoslab_status parse_type(isoslab_mesh_reader *reader, isoslab_type *type) {
  static const char *const names[] = {
      "char|int8",   "uchar|uint8", "short|int16", "ushort|uint16", "int|int32",
      "uint|uint32", "int64",       "uint64",      "float|float32", "double|float64"};
  for (*type = ISOSLAB_INT8; *type <= ISOSLAB_FLOAT64; ++*type)
    if (text_is_one_of(reader->word, names[*type]))
      return ISOSLAB_OK;
  return FAIL_LINE(reader, "has \"%.40s\" where a type belongs", reader->word);
}

static isoslab_status parse_element(ply_file *ply) {
  isoslab_mesh_reader *reader = ply->reader;
  if (ply->element_count == MAX_ELEMENTS)
    return FAIL_LIMIT(&reader->fault, reader->file.path, "it exceeds the limit of %d elements",
                      MAX_ELEMENTS);
  ply_element *element = &ply->elements[ply->element_count++];
  const char *name = word_on_line(reader);
  element->kind = text_is_one_of(name, "vertex")      ? VERTICES
                  : text_is_one_of(name, "face")      ? FACES
                  : text_is_one_of(name, "tristrips") ? STRIPS
                                                      : OTHER_ELEMENT;
  element->properties = ply->properties + ply->property_count;
  if (!word_on_line(reader) || !text_to_integer(reader->word, &element->count) ||
      element->count < 0)
    return FAIL_LINE(reader, "has \"%.40s\" where a count belongs", reader->word);
  return ISOSLAB_OK;
}

static property_role role_of(const char *name, element_kind kind, bool is_list) {
  if (is_list && (kind == FACES || kind == STRIPS))
    return text_is_one_of(name, "vertex_indices|vertex_index") ? ROLE_CORNERS : ROLE_NONE;
  static const char *const axes[] = {"x", "y", "z"};
  for (int axis = 0; axis < 3 && kind == VERTICES && !is_list; ++axis)
    if (text_is_one_of(name, axes[axis]))
      return (property_role)axis;
  return ROLE_NONE;
}

/* Isoslab lists a file's groups as comments of the form "Patch 0 wall". */
static isoslab_status parse_comment(isoslab_mesh_reader *reader) {
  growing_array *names = &reader->attributes.group_names;
  char name[READ_NAME_SIZE] = "";
  int64_t number = -1;
  if (!text_is_one_of(word_on_line(reader), "Patch") || !word_on_line(reader) ||
      !text_to_integer(reader->word, &number) || number != (int64_t)names->count ||
      number == ISOSLAB_MAX_GROUP_NAMES || !*words_name_on_line(reader))
    return ISOSLAB_OK;
  snprintf(name, sizeof name, "%.*s", ISOSLAB_MAX_NAME_LENGTH, reader->word);
  return reader_append(reader, names, name, sizeof name);
}

static isoslab_status take_as_array(isoslab_mesh_reader *reader, ply_property *property,
                                    element_kind kind) {
  const char *name = reader->word;
  if (kind == VERTICES && text_is_one_of(name, "nx|ny|nz")) {
    reader->attributes.has_normals = true;
    return ISOSLAB_OK;
  }
  const bool has_groups = reader->attributes.group_names.count > 0;
  property->role =
      kind == FACES && has_groups && text_equal(name, "Patch") ? ROLE_GROUP : ROLE_ARRAY;
  property->array = reader->attributes.arrays.count;
  return property->role == ROLE_ARRAY
             ? reader_add_array(reader, kind == FACES, name, property->type)
             : ISOSLAB_OK;
}

static isoslab_status parse_property(ply_file *ply) {
  isoslab_mesh_reader *reader = ply->reader;
  if (ply->element_count == 0)
    return FAIL_LINE(reader, "has a property before any element");
  if (ply->property_count == MAX_PROPERTIES)
    return FAIL_LIMIT(&reader->fault, reader->file.path, "it exceeds the limit of %d properties",
                      MAX_PROPERTIES);
  ply_element *element = &ply->elements[ply->element_count - 1];
  ply_property *property = &ply->properties[ply->property_count++];
  ++element->property_count;
  property->is_list = text_is_one_of(word_on_line(reader), "list");
  if (property->is_list) {
    word_on_line(reader);
    ISOSLAB_TRY(parse_type(reader, &property->length_type));
    word_on_line(reader);
  }
  ISOSLAB_TRY(parse_type(reader, &property->type));
  property->role = role_of(word_on_line(reader), element->kind, property->is_list);
  element->roles |= 1U << property->role;
  const bool is_carried = reader->wants_attributes && property->role == ROLE_NONE &&
                          *reader->word && !property->is_list &&
                          (element->kind == VERTICES || element->kind == FACES);
  return is_carried ? take_as_array(reader, property, element->kind) : ISOSLAB_OK;
}

/* The first line shows whether a lone CR ends lines. If so, an LF after the last one is data. */
static isoslab_status parse_header(ply_file *ply) {
  isoslab_mesh_reader *reader = ply->reader;
  if (!text_is_one_of(word_in_file(reader), "ply"))
    return FAIL_MESH(reader, "damaged: it does not start as a .ply file");
  words_skip_line(reader);
  const bool has_line_feeds =
      reader->ahead == '\n' ||
      (cursor_fill(&reader->cursor) && reader->cursor.buffer[reader->cursor.next] == '\n');
  for (const char *word; (word = word_in_file(reader)); words_skip_line(reader)) {
    if (text_equal(word, "end_header")) {
      words_skip_line(reader);
      if (ply->encoding != PLY_TEXT && has_line_feeds && reader->ahead == '\r')
        cursor_byte(&reader->cursor);
      return ply->encoding ? ISOSLAB_OK
                           : FAIL_MESH(reader, "damaged: its header names no known format");
    }
    if (text_equal(word, "format")) {
      word = word_on_line(reader);
      ply->encoding = text_is_one_of(word, "ascii")                  ? PLY_TEXT
                      : text_is_one_of(word, "binary_little_endian") ? PLY_LITTLE
                      : text_is_one_of(word, "binary_big_endian")    ? PLY_BIG
                                                                     : PLY_UNKNOWN;
    } else if (text_equal(word, "element")) {
      ISOSLAB_TRY(parse_element(ply));
    } else if (text_equal(word, "property")) {
      ISOSLAB_TRY(parse_property(ply));
    } else if (text_equal(word, "comment") && reader->wants_attributes) {
      ISOSLAB_TRY(parse_comment(reader));
    } /* Some exporters add a line with their name, without marking it as a comment. */
  }
  return FAIL_MESH(reader, "truncated: it ends before \"end_header\"");
}

static isoslab_status read_number(ply_file *ply, isoslab_type type, double *number) {
  isoslab_mesh_reader *reader = ply->reader;
  if (ply->encoding == PLY_TEXT) {
    if (!word_in_file(reader))
      return FAIL_CURSOR(&reader->cursor, &reader->fault);
    return text_to_double(reader->word, number)
               ? ISOSLAB_OK
               : FAIL_LINE(reader, "has \"%.40s\" where a number belongs", reader->word);
  }
  const int width = 8 * (int)isoslab_type_size(type);
  union {
    uint64_t bits;
    float narrow; /* the host is little-endian */
    double wide;
  } value = {0};
  if (!cursor_read(&reader->cursor, &value.bits, width / 8))
    return FAIL_CURSOR(&reader->cursor, &reader->fault);
  if (ply->encoding == PLY_BIG)
    value.bits = __builtin_bswap64(value.bits) >> (64 - width);
  ply->bits = value.bits;
  *number = type == ISOSLAB_FLOAT32   ? value.narrow
            : type == ISOSLAB_FLOAT64 ? value.wide
            : type % 2                ? (double)value.bits
                       : (double)((int64_t)(value.bits << (64 - width)) >> (64 - width));
  return ISOSLAB_OK;
}

static isoslab_status read_whole_number(ply_file *ply, isoslab_type type, int64_t least,
                                        int64_t *whole) {
  double number;
  ISOSLAB_TRY(read_number(ply, type, &number));
  if (!(number >= (double)least && number < 0x1p53) || number != floor(number))
    return FAIL_MESH(ply->reader, "damaged: it has %g for a list's length or a vertex number",
                     number);
  *whole = (int64_t)number;
  return ISOSLAB_OK;
}

/* Every other triangle of a strip is turned over, and -1 starts a new strip. */
static isoslab_status read_strips(ply_file *ply, isoslab_type type, int64_t length) {
  int64_t ids[3] = {0};
  for (int64_t i = 0, run = 0; i < length; ++i) {
    ids[0] = ids[1];
    ids[1] = ids[2];
    ISOSLAB_TRY(read_whole_number(ply, type, -1, &ids[2]));
    run = ids[2] < 0 ? 0 : run + 1;
    for (int corner = 0; corner < 3 && run >= 3; ++corner)
      ISOSLAB_TRY(reader_add_corner(ply->reader, ids[run % 2 ? corner : 2 - corner]));
    ISOSLAB_TRY(reader_end_face(ply->reader));
  }
  return ISOSLAB_OK;
}

static isoslab_status read_list(ply_file *ply, const ply_property *property, element_kind kind) {
  int64_t length, id;
  double ignored;
  ISOSLAB_TRY(read_whole_number(ply, property->length_type, 0, &length));
  if (property->role == ROLE_CORNERS && kind == STRIPS)
    return read_strips(ply, property->type, length);
  for (int64_t i = 0; i < length; ++i)
    if (property->role == ROLE_CORNERS) {
      ISOSLAB_TRY(read_whole_number(ply, property->type, 0, &id));
      ISOSLAB_TRY(reader_add_corner(ply->reader, id));
    } else {
      ISOSLAB_TRY(read_number(ply, property->type, &ignored));
    }
  return reader_end_face(ply->reader);
}

/* Gives the number that was just read as a value of its type, with all 64 bits of an integer. */
static isoslab_status keep_bits(ply_file *ply, ply_property *property, double number) {
  isoslab_mesh_reader *reader = ply->reader;
  int64_t whole = 0;
  if (ply->encoding != PLY_TEXT)
    property->bits = ply->bits;
  else if (property->type == ISOSLAB_FLOAT32)
    memcpy(&property->bits, &(float){(float)number}, sizeof(float));
  else if (property->type == ISOSLAB_FLOAT64)
    memcpy(&property->bits, &number, sizeof number);
  else if (text_to_integer(reader->word, &whole) ||
           (fabs(number) < 0x1p53 && number == floor(number)))
    property->bits = (uint64_t)(whole ? whole : (int64_t)number);
  else
    return FAIL_LINE(reader, "has \"%.40s\" where a whole number belongs", reader->word);
  return ISOSLAB_OK;
}

static isoslab_status read_element(ply_file *ply, const ply_element *element) {
  if (element->kind == VERTICES && (element->roles & 7) != 7)
    return FAIL_MESH(ply->reader, "its vertices lack one of the properties x, y and z");
  for (int64_t i = 0; i < element->count && element->property_count > 0; ++i) {
    double values[ROLE_NONE + 1] = {0};
    for (size_t p = 0; p < element->property_count; ++p) {
      ply_property *property = &element->properties[p];
      ISOSLAB_TRY(property->is_list ? read_list(ply, property, element->kind)
                                    : read_number(ply, property->type, &values[property->role]));
      if (property->role == ROLE_ARRAY)
        ISOSLAB_TRY(keep_bits(ply, property, values[ROLE_ARRAY]));
    }
    if (element->kind == VERTICES)
      ISOSLAB_TRY(reader_add_point(ply->reader, values));
    for (size_t p = 0; p < element->property_count && ply->reader->wants_attributes; ++p) {
      const ply_property *property = &element->properties[p];
      if (property->role == ROLE_ARRAY)
        ISOSLAB_TRY(reader_fill_array(ply->reader, property->array, &property->bits));
      else if (property->role == ROLE_GROUP)
        ISOSLAB_TRY(reader_fill_group(ply->reader, values[ROLE_GROUP]));
    }
  }
  return ISOSLAB_OK;
}

/* More than padding means that a count is too low, and faces would be lost. */
static bool has_more_data(ply_file *ply) {
  if (ply->encoding == PLY_TEXT)
    return word_in_file(ply->reader) != NULL;
  int byte;
  do
    byte = cursor_byte(&ply->reader->cursor);
  while (byte == 0 || text_is_blank(byte));
  return byte >= 0;
}

isoslab_status read_ply(isoslab_mesh_reader *reader) {
  ISOSLAB_TRY(words_start(reader));
  ply_file ply = {.reader = reader};
  ISOSLAB_TRY(parse_header(&ply));
  for (size_t i = 0; i < ply.element_count; ++i)
    ISOSLAB_TRY(read_element(&ply, &ply.elements[i]));
  return has_more_data(&ply) ? FAIL_MESH(reader, "damaged: it holds more than its header declares")
                             : ISOSLAB_OK;
}
