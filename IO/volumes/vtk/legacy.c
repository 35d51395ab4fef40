/* Images in VTK's legacy format. Its arrays follow one another with no index, so those before the
 * wanted one are skipped by their sizes, or word by word if they are text. */
#include "common/growing_array.h"
#include "volumes/stored_array.h"
#include "volumes/text_header.h"
#include "volumes/vtk/vtk_image.h"

enum { LENGTHS, EXTENT, SPACING, ORIGIN, DIRECTION };
static const char *const field_names[] = {
    "DIMENSIONS", "EXTENT", "SPACING|ASPECT_RATIO", "ORIGIN", "DIRECTION", "", NULL};

typedef enum array_place { OF_DATASET, OF_POINTS, OF_CELLS } array_place;

typedef struct legacy_array {
  array_place place;
  isoslab_type type;
  int64_t tuple_count, component_count;
  bool is_colour; /* bytes, which text gives as fractions of 255 */
  uint64_t offset;
} legacy_array;

typedef struct legacy_file {
  text_header *header;
  bool is_text;
  array_place place;
  int64_t tuple_count;
  int64_t field_arrays_left;
  text_list names;
  legacy_array *arrays; /* one for each name */
  const char *active;   /* the name of the first scalars */
  bool is_found;        /* the last array is the one to read */
} legacy_file;

#define FAIL_LINE(file, keyword)                                                                   \
  FAIL_HEADER((file)->header,                                                                      \
              "damaged, or not an image: it has a bad line that starts with %.40s", keyword)

/* The next line that is not blank. Samples do not count towards the limit of a header's size. */
static isoslab_status next_line(text_header *header, char **line) {
  header->start = cursor_offset(&header->cursor);
  do
    ISOSLAB_TRY(header_next_line(header, line));
  while (*line && !**line);
  return ISOSLAB_OK;
}

static isoslab_status skip_words(text_header *header, uint64_t count) {
  for (bool in_word = false; count;) {
    const int byte = cursor_byte(&header->cursor);
    if (byte < 0 && !in_word)
      return FAIL_CURSOR(&header->cursor, &header->source->fault);
    const bool is_blank = byte < 0 || text_is_blank(byte);
    count -= in_word && is_blank;
    in_word = !is_blank;
  }
  return ISOSLAB_OK;
}

/* In binary, the two high bits of a string's length tell whether it has 8, 4, 2 or 1 bytes. */
static isoslab_status skip_strings(const legacy_file *file, uint64_t count) {
  input_cursor *cursor = &file->header->cursor;
  for (; count; --count) {
    int byte = cursor_byte(cursor);
    uint64_t length = byte & 63;
    for (int more = byte < 0 ? 0 : (8 >> (byte >> 6)) - 1;
         byte >= 0 && (file->is_text ? byte != '\n' : more-- > 0);)
      length = length << 8 | (uint8_t)(byte = cursor_byte(cursor));
    if (byte < 0)
      return FAIL_CURSOR(cursor, &file->header->source->fault);
    if (!file->is_text)
      ISOSLAB_TRY(header_skip(file->header, length));
  }
  return ISOSLAB_OK;
}

/* A name has its blanks and other odd bytes as %XX. */
static void decode_name(char *name) {
  char *to = name;
  for (const char *from = name; *from; ++from) {
    const bool is_coded = *from == '%' && strspn(from + 1, TEXT_DIGITS "abcdefABCDEF") >= 2;
    *to++ = is_coded ? (char)strtol((char[]){from[1], from[2], 0}, NULL, 16) : *from;
    from += 2 * is_coded;
  }
  *to = '\0';
}

static isoslab_status list_array(legacy_file *file, const char *name, const legacy_array *array,
                                 bool is_scalars) {
  isoslab_source *source = file->header->source;
  const size_t index = file->names.count;
  legacy_array *arrays = array_with_room(file->arrays, index, sizeof *arrays);
  if (arrays)
    file->arrays = arrays;
  text_list_add(&file->names, "%s", name);
  if (!arrays || file->names.out_of_memory)
    return FAIL_MEMORY(&source->fault, file->header->file.path);
  arrays[index] = *array;
  if (is_scalars && (!file->active || array->place == OF_POINTS))
    file->active = file->names.items[index];
  const char *wanted = source->options.dataset;
  file->is_found = wanted ? !strcmp(wanted, name) : is_scalars && array->place == OF_POINTS;
  return ISOSLAB_OK;
}

static isoslab_status pass_array(legacy_file *file, const char *name, const char *type_name,
                                 legacy_array array, bool is_scalars) {
  static const char *const type_names[] = {"char|signed_char",
                                           "unsigned_char",
                                           "short",
                                           "unsigned_short",
                                           "int|vtkIdType|vtktypeint32",
                                           "unsigned_int|vtktypeuint32",
                                           "long|vtktypeint64",
                                           "unsigned_long|vtktypeuint64",
                                           "float",
                                           "double"};
  text_header *header = file->header;
  if (array.tuple_count < 0 || array.component_count < 1 ||
      array.tuple_count > ISOSLAB_MAX_SAMPLES / array.component_count)
    return FAIL_HEADER(header, "the size of its array %.80s is out of range", name);
  const uint64_t count = array.tuple_count * array.component_count;
  if (text_is_one_of(type_name, "string|utf8_string"))
    return skip_strings(file, count);
  const bool is_bits = text_equal(type_name, "bit");
  size_t type = 0;
  while (!is_bits && !text_is_one_of(type_name, type_names[type]))
    if (++type == IO_COUNT(type_names))
      return FAIL_HEADER(header, "its array %.80s has the unknown type %.40s", name, type_name);
  array.type = (isoslab_type)type;
  ISOSLAB_TRY(header_end(header, &array.offset));
  if (array.place != OF_DATASET && !is_bits)
    ISOSLAB_TRY(list_array(file, name, &array, is_scalars));
  if (file->is_found)
    return ISOSLAB_OK;
  return file->is_text ? skip_words(header, count)
                       : header_skip(header, is_bits ? (count + 7) / 8
                                                     : count * isoslab_type_size(array.type));
}

/* Scalars may be followed by a line that names their colours. */
static isoslab_status skip_table_name(text_header *header) {
  static const char keyword[] = "LOOKUP_TABLE";
  const uint64_t offset = cursor_offset(&header->cursor);
  char start[sizeof keyword] = "", *line;
  cursor_read(&header->cursor, start, sizeof start - 1);
  cursor_start(&header->cursor, &header->file, offset);
  return text_equal(start, keyword) ? next_line(header, &line) : ISOSLAB_OK;
}

static int64_t count_in(const char *word) {
  int64_t count;
  return text_to_integer(word, &count) ? count : -1;
}

static isoslab_status read_array(legacy_file *file, char words[4][256]) {
  static const struct {
    const char *keywords;
    int component_count;
  } attributes[] = {{"SCALARS|GLOBAL_IDS|PEDIGREE_IDS|EDGE_FLAGS", 1},
                    {"VECTORS|NORMALS", 3},
                    {"TENSORS6", 6},
                    {"TENSORS", 9}};
  legacy_array array = {.place = file->place, .tuple_count = file->tuple_count};
  const bool is_in_field = file->field_arrays_left > 0;
  char *name = words[!is_in_field];
  decode_name(name);
  if (is_in_field) {
    --file->field_arrays_left;
    array.component_count = count_in(words[1]);
    array.tuple_count = count_in(words[2]);
    return text_equal(name, "NULL_ARRAY") ? ISOSLAB_OK
                                          : pass_array(file, name, words[3], array, false);
  }
  if (text_equal(words[0], "LOOKUP_TABLE"))
    return pass_array(file, name, "unsigned_char",
                      (legacy_array){.tuple_count = count_in(words[2]), .component_count = 4},
                      false);
  array.is_colour = text_equal(words[0], "COLOR_SCALARS");
  if (array.is_colour || text_equal(words[0], "TEXTURE_COORDINATES")) {
    array.component_count = count_in(words[2]);
    return pass_array(file, name, array.is_colour ? "unsigned_char" : words[3], array,
                      array.is_colour);
  }
  for (size_t i = 0; i < IO_COUNT(attributes); ++i) {
    if (!text_is_one_of(words[0], attributes[i].keywords))
      continue;
    const bool is_scalars = text_equal(words[0], "SCALARS");
    array.component_count =
        is_scalars && *words[3] ? count_in(words[3]) : attributes[i].component_count;
    if (is_scalars)
      ISOSLAB_TRY(skip_table_name(file->header));
    return pass_array(file, name, words[2], array, is_scalars);
  }
  return FAIL_LINE(file, words[0]);
}

static isoslab_status read_statement(legacy_file *file, char *line) {
  text_header *header = file->header;
  char words[4][256] = {""}, *keyword = text_next_word(&line);
  for (int field = 0; field <= DIRECTION && !file->field_arrays_left; ++field)
    if (text_is_one_of(keyword, field_names[field]))
      return header_store(header, keyword, line);
  for (char *word = keyword, (*to)[256] = words; word && to < words + IO_COUNT(words);
       word = text_next_word(&line))
    snprintf(*to++, sizeof *to, "%s", word);
  if (text_equal(words[0], "METADATA")) {
    do
      ISOSLAB_TRY(header_next_line(header, &line));
    while (line && *line);
  } else if (text_equal(words[0], "DATASET")) {
    if (!text_equal(words[1], "STRUCTURED_POINTS"))
      return FAIL_HEADER(
          header, "it is a VTK %.40s, and only STRUCTURED_POINTS are read as volumes", words[1]);
  } else if (text_is_one_of(words[0], "POINT_DATA|CELL_DATA")) {
    file->place = text_equal(words[0], "POINT_DATA") ? OF_POINTS : OF_CELLS;
    file->tuple_count = count_in(words[1]);
  } else if (text_equal(words[0], "FIELD") && !file->field_arrays_left) {
    file->field_arrays_left = IO_MAX(count_in(words[2]), 0);
  } else {
    return read_array(file, words);
  }
  return ISOSLAB_OK;
}

static isoslab_status read_statements(legacy_file *file) {
  text_header *header = file->header;
  char *line;
  ISOSLAB_TRY(header_next_line(header, &line));
  if (!line || !text_starts_with(line, "# vtk DataFile"))
    return FAIL_HEADER(header, "it does not start as a VTK file");
  ISOSLAB_TRY(header_next_line(header, &line)); /* its title */
  ISOSLAB_TRY(next_line(header, &line));
  if (!text_is_one_of(line, "ASCII|BINARY"))
    return FAIL_HEADER(header, "damaged or truncated: its third line is not ASCII or BINARY");
  file->is_text = text_equal(line, "ASCII");
  while (!file->is_found) {
    ISOSLAB_TRY(next_line(header, &line));
    if (!line)
      break;
    if (*line != '#')
      ISOSLAB_TRY(read_statement(file, line));
  }
  return ISOSLAB_OK;
}

static isoslab_status read_grid(text_header *header, vtk_grid *grid) {
  int64_t lengths[3] = {0};
  if (!header->values[LENGTHS] && !header->values[EXTENT])
    return FAIL_FIELD(header, LENGTHS, "given");
  ISOSLAB_TRY(header_integers(header, LENGTHS, 3, lengths));
  for (int axis = 0; axis < 3; ++axis)
    grid->extent[2 * axis + 1] = IO_MAX(lengths[axis], 0) - 1;
  ISOSLAB_TRY(header_integers(header, EXTENT, 6, grid->extent));
  ISOSLAB_TRY(header_numbers(header, SPACING, 3, grid->spacing));
  ISOSLAB_TRY(header_numbers(header, ORIGIN, 3, grid->origin));
  return header_numbers(header, DIRECTION, 9, grid->direction);
}

static isoslab_status open_array(legacy_file *file) {
  text_header *header = file->header;
  isoslab_source *source = header->source;
  vtk_grid grid = vtk_default_grid();
  size_t index;
  ISOSLAB_TRY(read_statements(file));
  ISOSLAB_TRY(read_grid(header, &grid));
  ISOSLAB_TRY(source_choose_array(source, &file->names, file->active, &index));
  const legacy_array *array = &file->arrays[index];
  ISOSLAB_TRY(vtk_set_grid(source, &grid, array->type, array->place == OF_CELLS));
  const int64_t *dims = source->info.dims;
  if (array->tuple_count != dims[0] * dims[1] * dims[2])
    return FAIL_HEADER(header, "its array has %" PRId64 " values, but its dimensions need %" PRId64,
                       array->tuple_count, dims[0] * dims[1] * dims[2]);
  array_layout layout = {.channels = {.count = array->component_count},
                         .big_endian = true,
                         .offset = array->offset,
                         .may_have_more = true};
  if (file->is_text)
    layout.codec = array->is_colour ? &fraction_codec : &text_codec;
  ISOSLAB_TRY(source_choose_channel(source, header->file.path, array->component_count, NULL,
                                    &layout.channels.chosen));
  return stored_array_open(source, &layout);
}

static isoslab_status read_file(text_header *header) {
  legacy_file file = {.header = header};
  const isoslab_status status = open_array(&file);
  text_list_clear(&file.names);
  free(file.arrays);
  return status;
}

isoslab_status legacy_vtk_open(isoslab_source *source) {
  source->info.format = "VTK";
  return header_run(source, field_names, read_file);
}
