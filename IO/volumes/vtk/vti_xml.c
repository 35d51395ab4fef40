/* expat is given the tags alone. It would be slow on inline samples, and appended ones are no XML.
 */
#include "volumes/vtk/vti_xml.h"

#include "common/growing_array.h"
#include "common/paths.h"

#include <expat.h>

#define MOST_ARRAYS (1 << 20)

typedef struct vti_parser {
  vti_document *document;
  const char *wanted;
  input_cursor cursor;
  XML_Parser expat;
  isoslab_fault *fault;
  isoslab_status status;
  vti_storage storage; /* what all arrays share */
  int64_t extent[6];   /* of the current piece */
  int depth;
  vtk_section section;
  bool of_mesh, has_grid, is_done;
} vti_parser;

#define FAIL_XML(parser, ...) FAIL_FILE((parser)->fault, (parser)->cursor.file->path, __VA_ARGS__)

static const char *attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2)
    if (!strcmp(*attributes, name))
      return attributes[1];
  return NULL;
}

/* Fills `reals` or `integers`, and leaves them as they are if the attribute is absent. */
static isoslab_status read_numbers(const vti_parser *parser, const char **attributes,
                                   const char *name, int count, double *reals, int64_t *integers) {
  const char *value = attribute(attributes, name);
  if (!value)
    return ISOSLAB_OK;
  char copy[1024], *rest = copy, *word;
  snprintf(copy, sizeof copy, "%s", value);
  int found = 0;
  while (found < count && (word = text_next_word(&rest)) &&
         (reals ? text_to_double(word, &reals[found]) : text_to_integer(word, &integers[found])))
    ++found;
  if (found < count || text_next_word(&rest))
    return FAIL_XML(parser, "its %s is \"%.200s\", but must be %d numbers", name, value, count);
  return ISOSLAB_OK;
}

static isoslab_status start_file(vti_parser *parser, const char **attributes) {
  const char *type = attribute(attributes, "type"), *packer = attribute(attributes, "compressor");
  if (parser->of_mesh && !text_is_one_of(type, "PolyData"))
    return FAIL_XML(parser, "it is a VTK %.40s, and only PolyData is read as a mesh",
                    type ? type : "file of no type");
  if (!parser->of_mesh && !text_is_one_of(type, "ImageData|PImageData"))
    return FAIL_XML(parser, "it is a VTK %.40s, and only ImageData is read as a volume",
                    type ? type : "file of no type");
  vti_storage *storage = &parser->storage;
  storage->big_endian = text_is_one_of(attribute(attributes, "byte_order"), "BigEndian");
  storage->count_size = text_is_one_of(attribute(attributes, "header_type"), "UInt64") ? 8 : 4;
  storage->codec = text_is_one_of(packer, "vtkZLibDataCompressor")   ? &zlib_block
                   : text_is_one_of(packer, "vtkLZ4DataCompressor")  ? &lz4_block
                   : text_is_one_of(packer, "vtkLZMADataCompressor") ? &xz_block
                                                                     : NULL;
  return packer && *packer && !storage->codec
             ? FAIL_XML(parser, "its compressor %.80s is unknown", packer)
             : ISOSLAB_OK;
}

static isoslab_status start_image(vti_parser *parser, const char **attributes) {
  vtk_grid *grid = &parser->document->grid;
  if (attribute(attributes, "TimeValues"))
    return FAIL_XML(parser, "it holds several time steps; save one file for each");
  parser->has_grid = attribute(attributes, "WholeExtent");
  ISOSLAB_TRY(read_numbers(parser, attributes, "WholeExtent", 6, NULL, grid->extent));
  ISOSLAB_TRY(read_numbers(parser, attributes, "Origin", 3, grid->origin, NULL));
  ISOSLAB_TRY(read_numbers(parser, attributes, "Spacing", 3, grid->spacing, NULL));
  return read_numbers(parser, attributes, "Direction", 9, grid->direction, NULL);
}

static const char *const section_names[VTK_NO_SECTION] = {"PointData|PPointData",
                                                          "CellData|PCellData",
                                                          "Points",
                                                          "Verts",
                                                          "Lines",
                                                          "Polys",
                                                          "Strips",
                                                          "FieldData"};

static vtk_section section_of(const vti_parser *parser, const char *name) {
  for (int section = 0; section < (parser->of_mesh ? VTK_NO_SECTION : VTK_POINTS); ++section)
    if (text_is_one_of(name, section_names[section]))
      return (vtk_section)section;
  return VTK_NO_SECTION;
}

static isoslab_status start_mesh_piece(vti_parser *parser, const char **attributes) {
  if (parser->has_grid)
    return FAIL_XML(parser, "it has several pieces; merge them, or use Isoslab Simplify");
  parser->has_grid = true;
  for (int section = VTK_POINTS; section < VTK_STRINGS; ++section) {
    char name[32];
    int64_t *count = &parser->document->counts[section];
    snprintf(name, sizeof name, "NumberOf%s", section_names[section]);
    ISOSLAB_TRY(read_numbers(parser, attributes, name, 1, NULL, count));
    if (*count < 0 || *count > ISOSLAB_MAX_GRID_CELLS)
      return FAIL_XML(parser, "its %s is out of range", name);
  }
  return ISOSLAB_OK;
}

static isoslab_status start_piece(vti_parser *parser, const char **attributes) {
  const char *source = attribute(attributes, "Source");
  if (source)
    return paths_add_named(parser->cursor.file->path, source, &parser->document->sources,
                           parser->fault);
  memcpy(parser->extent, parser->document->grid.extent, sizeof parser->extent);
  return read_numbers(parser, attributes, "Extent", 6, NULL, parser->extent);
}

static isoslab_status start_data(vti_parser *parser, const char **attributes, bool of_cells) {
  const char *scalars = attribute(attributes, "Scalars");
  char **active = &parser->document->active;
  if (!scalars || !*scalars || (*active && of_cells))
    return ISOSLAB_OK;
  free(*active);
  *active = strdup(scalars);
  return *active ? ISOSLAB_OK : FAIL_MEMORY(parser->fault, parser->cursor.file->path);
}

/* Returns the offset of the next byte that is not blank, and stops there. */
static uint64_t skip_blanks(input_cursor *cursor) {
  while (cursor_fill(cursor) && text_is_blank(cursor->buffer[cursor->next]))
    ++cursor->next;
  return cursor_offset(cursor);
}

static isoslab_status start_array(vti_parser *parser, const char **attributes) {
  vti_document *document = parser->document;
  const char *name = attribute(attributes, "Name"), *format = attribute(attributes, "format");
  vti_array array = {.component_count = 1,
                     .section = parser->section,
                     .of_cells = parser->section == VTK_CELL_DATA,
                     .is_appended = text_is_one_of(format, "appended"),
                     .storage = parser->storage};
  const char *type = attribute(attributes, "type");
  if (array.section == VTK_STRINGS && !text_is_one_of(type, "String"))
    return ISOSLAB_OK;
  while (array.section != VTK_STRINGS && !text_is_one_of(type, isoslab_type_name(array.type)))
    if (array.type++ == ISOSLAB_FLOAT64)
      return ISOSLAB_OK;
  int64_t offset = -1;
  if (array.section != VTK_STRINGS)
    ISOSLAB_TRY(
        read_numbers(parser, attributes, "NumberOfComponents", 1, NULL, &array.component_count));
  ISOSLAB_TRY(read_numbers(parser, attributes, "offset", 1, NULL, &offset));
  if (array.component_count < 1 || array.component_count > UINT16_MAX ||
      (array.is_appended && offset < 0) || document->array_count == MOST_ARRAYS)
    return FAIL_XML(parser, "its arrays, or their components or offsets, are out of range");
  array.storage.encoding = text_is_one_of(format, "ascii") ? VTI_TEXT : VTI_BASE64;
  array.storage.offset = array.is_appended ? (uint64_t)offset : skip_blanks(&parser->cursor);
  memcpy(array.extent, parser->extent, sizeof array.extent);
  vti_array *arrays = array_with_room(document->arrays, document->array_count, sizeof array);
  if (arrays)
    document->arrays = arrays;
  if (!arrays || !(array.name = strdup(name ? name : "Scalars")))
    return FAIL_MEMORY(parser->fault, parser->cursor.file->path);
  arrays[document->array_count++] = array;
  /* Text has no size to check, so only the end of the XML shows that it is whole. */
  const char *wanted = parser->wanted ? parser->wanted : array.of_cells ? NULL : document->active;
  parser->is_done = !parser->of_mesh && text_is_one_of(format, "binary") && wanted &&
                    !strcmp(wanted, array.name) &&
                    !memcmp(array.extent, document->grid.extent, sizeof array.extent);
  return ISOSLAB_OK;
}

static isoslab_status start_appended(vti_parser *parser, const char **attributes) {
  const vti_document *document = parser->document;
  const bool is_raw = text_is_one_of(attribute(attributes, "encoding"), "raw");
  const uint64_t start = skip_blanks(&parser->cursor) + 1;
  if (cursor_byte(&parser->cursor) != '_')
    return FAIL_XML(parser, "damaged or truncated: its appended data does not start with _");
  for (size_t i = 0; i < document->array_count; ++i) {
    vti_array *array = &document->arrays[i];
    if (array->is_appended) {
      array->storage.encoding = is_raw ? VTI_RAW : VTI_BASE64;
      array->storage.offset += start;
      array->is_appended = false;
    }
  }
  parser->is_done = true;
  return ISOSLAB_OK;
}

static isoslab_status start_element(vti_parser *parser, const char *name, const char **attributes) {
  if (!parser->depth++)
    return strcmp(name, "VTKFile") ? FAIL_XML(parser, "it is XML, but no VTK file")
                                   : start_file(parser, attributes);
  if (text_is_one_of(name, "ImageData|PImageData"))
    return start_image(parser, attributes);
  if (text_equal(name, "Piece"))
    return (parser->of_mesh ? start_mesh_piece : start_piece)(parser, attributes);
  if (section_of(parser, name) != VTK_NO_SECTION) {
    parser->section = section_of(parser, name);
    return start_data(parser, attributes, parser->section != VTK_POINT_DATA);
  }
  if (parser->section != VTK_NO_SECTION && text_is_one_of(name, "DataArray|PDataArray|Array"))
    return start_array(parser, attributes);
  return text_equal(name, "AppendedData") ? start_appended(parser, attributes) : ISOSLAB_OK;
}

static void on_start(void *user, const char *name, const char **attributes) {
  vti_parser *parser = user;
  if (!parser->status)
    parser->status = start_element(parser, name, attributes);
}

static void on_end(void *user, const char *name) {
  vti_parser *parser = user;
  if (section_of(parser, name) != VTK_NO_SECTION)
    parser->section = VTK_NO_SECTION;
  parser->is_done |= !--parser->depth;
}

static bool skip_to_tag(input_cursor *cursor) {
  while (cursor_fill(cursor)) {
    const uint8_t *tag = memchr(cursor->buffer + cursor->next, '<', cursor->end - cursor->next);
    cursor->next = tag ? (size_t)(tag - cursor->buffer) : cursor->end;
    if (tag)
      return true;
  }
  return false;
}

/* Reads up to the > that is neither in quotes nor in a comment. Returns 0 if there is none. */
static size_t read_tag(input_cursor *cursor, char *tag, size_t room) {
  int quote = 0;
  for (size_t length = 0; length < room;) {
    const int byte = cursor_byte(cursor);
    if (byte < 0)
      break;
    tag[length++] = (char)byte;
    if (length >= 4 && !memcmp(tag, "<!--", 4)) {
      if (!memcmp(tag + length - 3, "-->", 3))
        return length;
    } else if (quote ? byte == quote : byte == '"' || byte == '\'') {
      quote ^= byte;
    } else if (!quote && byte == '>') {
      return length;
    }
  }
  return 0;
}

static isoslab_status parse(vti_parser *parser) {
  XML_SetUserData(parser->expat, parser);
  XML_SetElementHandler(parser->expat, on_start, on_end);
  while (!parser->is_done) {
    char tag[16384];
    const size_t length =
        skip_to_tag(&parser->cursor) ? read_tag(&parser->cursor, tag, sizeof tag) : 0;
    if (!length)
      return FAIL_XML(parser, "damaged or truncated: its XML is not complete");
    const bool is_good = XML_Parse(parser->expat, tag, (int)length, XML_FALSE) == XML_STATUS_OK;
    ISOSLAB_TRY(parser->status);
    if (!is_good)
      return FAIL_XML(parser, "its XML is damaged before byte %" PRIu64 ": %s",
                      cursor_offset(&parser->cursor),
                      XML_ErrorString(XML_GetErrorCode(parser->expat)));
  }
  return parser->has_grid || parser->of_mesh
             ? ISOSLAB_OK
             : FAIL_XML(parser, "it has no image with a WholeExtent");
}

static isoslab_status read_document(const char *path, const char *wanted, bool of_mesh,
                                    vti_document *document, isoslab_fault *fault) {
  *document = (vti_document){.grid = vtk_default_grid()};
  input_file file;
  ISOSLAB_TRY(input_open(&file, path, fault));
  vti_parser parser = {.document = document,
                       .wanted = wanted,
                       .expat = XML_ParserCreate(NULL),
                       .fault = fault,
                       .section = VTK_NO_SECTION,
                       .of_mesh = of_mesh};
  cursor_start_text(&parser.cursor, &file);
  const isoslab_status status = !parser.expat ? FAIL_MEMORY(fault, path)
                                : input_is_utf16(&file)
                                    ? FAIL_FILE(fault, path, "it is UTF-16; save it as UTF-8")
                                    : parse(&parser);
  XML_ParserFree(parser.expat);
  input_close(&file);
  return status;
}

isoslab_status vti_read_document(const char *path, const char *wanted, vti_document *document,
                                 isoslab_fault *fault) {
  return read_document(path, wanted, false, document, fault);
}

isoslab_status vtp_read_document(const char *path, vti_document *document, isoslab_fault *fault) {
  return read_document(path, NULL, true, document, fault);
}

void vti_free_document(vti_document *document) {
  for (size_t i = 0; i < document->array_count; ++i)
    free(document->arrays[i].name);
  free(document->arrays);
  free(document->active);
  text_list_clear(&document->sources);
}
