#include "volumes/tiff/ome_xml.h"

#include "common/growing_array.h"

#include <expat.h>
#include <stdio.h>

#define NAMESPACE_END '|'
#define UUID_BYTES 80

typedef struct ome_parser {
  XML_Parser expat;
  ome_document *document;
  const char *path;
  isoslab_fault *fault;
  isoslab_status status;
  int depth;
  bool in_pixels, in_block, in_uuid;
  char image_name[256];
  char own_uuid[UUID_BYTES], uuid[UUID_BYTES];
  size_t uuid_length;
} ome_parser;

static const char *attribute(const char **attributes, const char *name, const char *fallback) {
  for (; *attributes; attributes += 2)
    if (!strcmp(*attributes, name))
      return attributes[1];
  return fallback;
}

/* 0 if it is absent. */
static double read_real(const char **attributes, const char *name) {
  double value;
  return text_to_double(attribute(attributes, name, ""), &value) ? value : 0;
}

/* If the attribute is absent, `value` stays as it is, and must still be in range. */
static isoslab_status read_integer(const ome_parser *parser, const char **attributes,
                                   const char *name, int64_t least, int64_t *value) {
  const char *text = attribute(attributes, name, NULL);
  if ((text && !(text_to_integer(text, value) && *value <= INT32_MAX)) || *value < least)
    return FAIL_FILE(parser->fault, parser->path,
                     "in its OME-XML, %s is '%s', not a whole number from %" PRId64 " to %d", name,
                     text ? text : "", least, INT32_MAX);
  return ISOSLAB_OK;
}

static isoslab_status read_order(const ome_parser *parser, const char **attributes,
                                 ome_image *image) {
  const char *order = attribute(attributes, "DimensionOrder", "");
  if (strlen(order) != 2 + AXIS_COUNT ||
      !text_is_one_of(order, "XYZCT|XYZTC|XYCZT|XYCTZ|XYTZC|XYTCZ"))
    return FAIL_FILE(parser->fault, parser->path,
                     "in its OME-XML, DimensionOrder is '%s', not XY and then Z, C and T", order);
  for (int i = 0; i < AXIS_COUNT; ++i) {
    const int letter = text_lower(order[2 + i]);
    image->order[i] = letter == 'z' ? AXIS_Z : letter == 't' ? AXIS_TIME : AXIS_CHANNEL;
  }
  return ISOSLAB_OK;
}

static isoslab_status start_pixels(ome_parser *parser, const char **attributes) {
  static const char *const sizes[] = {"SizeZ", "SizeT", "SizeC"};
  static const char *const physical[3][2] = {{"PhysicalSizeX", "PhysicalSizeXUnit"},
                                             {"PhysicalSizeY", "PhysicalSizeYUnit"},
                                             {"PhysicalSizeZ", "PhysicalSizeZUnit"}};
  ome_document *document = parser->document;
  ome_image image = {.lengths = {1, 1, 1}, .interval = read_real(attributes, "TimeIncrement")};
  ISOSLAB_TRY(read_integer(parser, attributes, "SizeX", 1, &image.width));
  ISOSLAB_TRY(read_integer(parser, attributes, "SizeY", 1, &image.height));
  ISOSLAB_TRY(read_order(parser, attributes, &image));
  for (int axis = 0; axis < 3; ++axis) {
    ISOSLAB_TRY(read_integer(parser, attributes, sizes[axis], 1, &image.lengths[axis]));
    const double length = read_real(attributes, physical[axis][0]);
    if (length > 0)
      voxel_size_set(&image.voxel, axis, length, attribute(attributes, physical[axis][1], "µm"));
  }
  ome_image *images = array_with_room(document->images, document->image_count, sizeof image);
  if (!images)
    return FAIL_MEMORY(parser->fault, parser->path);
  document->images = images;
  images[document->image_count++] = image;
  text_list_add(&document->image_names, "%s", parser->image_name);
  parser->in_pixels = true;
  return document->image_names.out_of_memory ? FAIL_MEMORY(parser->fault, parser->path)
                                             : ISOSLAB_OK;
}

/* A channel without a name is called after its dye or its wavelength. */
static isoslab_status start_channel(const ome_parser *parser, const char **attributes) {
  static const char *const keys[] = {"Name", "Fluor", "EmissionWavelength", "ExcitationWavelength"};
  ome_image *image = &parser->document->images[parser->document->image_count - 1];
  const char *name = "";
  for (size_t i = 0; i < IO_COUNT(keys) && !*name; ++i)
    name = attribute(attributes, keys[i], "");
  text_list_add(&image->channel_names, "%s", name);
  return read_integer(parser, attributes, "SamplesPerPixel", 0, &image->samples_a_pixel);
}

static isoslab_status start_block(ome_parser *parser, const char **attributes) {
  static const char *const firsts[] = {"FirstZ", "FirstT", "FirstC"};
  ome_document *document = parser->document;
  ome_block block = {.image = document->image_count - 1,
                     .count = attribute(attributes, "IFD", NULL) ? 1 : INT64_MAX};
  for (int axis = 0; axis < AXIS_COUNT; ++axis)
    ISOSLAB_TRY(read_integer(parser, attributes, firsts[axis], 0, &block.first[axis]));
  ISOSLAB_TRY(read_integer(parser, attributes, "IFD", 0, &block.page));
  ISOSLAB_TRY(read_integer(parser, attributes, "NumPlanes", 0, &block.count)); /* its older name */
  ISOSLAB_TRY(read_integer(parser, attributes, "PlaneCount", 0, &block.count));
  ome_block *blocks = array_with_room(document->blocks, document->block_count, sizeof block);
  if (!blocks)
    return FAIL_MEMORY(parser->fault, parser->path);
  document->blocks = blocks;
  blocks[document->block_count++] = block;
  parser->in_block = true;
  return ISOSLAB_OK;
}

static isoslab_status keep_name(const ome_parser *parser, const char *name, char **copy) {
  free(*copy);
  *copy = *name ? strdup(name) : NULL;
  return *name && !*copy ? FAIL_MEMORY(parser->fault, parser->path) : ISOSLAB_OK;
}

static char **last_file_name(const ome_parser *parser) {
  return &parser->document->blocks[parser->document->block_count - 1].file_name;
}

/* The elements nest as OME, Image, Pixels, TiffData and UUID. */
static isoslab_status start_element(ome_parser *parser, const char *name, const char **attributes) {
  const int depth = parser->depth;
  if (depth == 1)
    snprintf(parser->own_uuid, UUID_BYTES, "%s", attribute(attributes, "UUID", ""));
  if (depth == 2 && !strcmp(name, "Image"))
    snprintf(parser->image_name, sizeof parser->image_name, "%s",
             attribute(attributes, "Name", ""));
  if (depth == 2 && !strcmp(name, "BinaryOnly"))
    return keep_name(parser, attribute(attributes, "MetadataFile", ""),
                     &parser->document->metadata_file);
  if (depth == 3 && !strcmp(name, "Pixels"))
    return start_pixels(parser, attributes);
  if (depth == 4 && parser->in_pixels && !strcmp(name, "Channel"))
    return start_channel(parser, attributes);
  if (depth == 4 && parser->in_pixels && !strcmp(name, "TiffData"))
    return start_block(parser, attributes);
  if (depth == 5 && parser->in_block && !strcmp(name, "UUID")) {
    parser->in_uuid = true;
    parser->uuid_length = 0;
    return keep_name(parser, attribute(attributes, "FileName", ""), last_file_name(parser));
  }
  parser->document->folds_axis_into_z |= !strcmp(name, "ModuloAlongZ");
  return ISOSLAB_OK;
}

static void on_start(void *user, const char *name, const char **attributes) {
  ome_parser *parser = user;
  const char *end = strrchr(name, NAMESPACE_END);
  ++parser->depth;
  if (!parser->status && (parser->status = start_element(parser, end ? end + 1 : name, attributes)))
    XML_StopParser(parser->expat, XML_FALSE);
}

static void on_text(void *user, const char *text, int length) {
  ome_parser *parser = user;
  for (int i = 0; parser->in_uuid && i < length && parser->uuid_length < UUID_BYTES - 1; ++i)
    if (!text_is_blank(text[i]))
      parser->uuid[parser->uuid_length++] = text[i];
}

/* A file keeps its UUID when it is renamed. */
static void on_end(void *user, const char *name) {
  ome_parser *parser = user;
  (void)name;
  parser->uuid[parser->uuid_length] = '\0';
  if (parser->in_uuid && *parser->uuid && text_equal(parser->uuid, parser->own_uuid))
    keep_name(parser, "", last_file_name(parser));
  --parser->depth;
  parser->in_pixels &= parser->depth >= 3;
  parser->in_block &= parser->depth >= 4;
  parser->in_uuid = false;
}

isoslab_status ome_parse(const char *xml, size_t size, const char *path, ome_document *document,
                         isoslab_fault *fault) {
  *document = (ome_document){0};
  if (size > ISOSLAB_MAX_HEADER_BYTES)
    return FAIL_LIMIT(fault, path, "its OME-XML exceeds the limit of %" PRId64 " bytes",
                      ISOSLAB_MAX_HEADER_BYTES);
  ome_parser parser = {.expat = XML_ParserCreateNS(NULL, NAMESPACE_END),
                       .document = document,
                       .path = path,
                       .fault = fault};
  if (!parser.expat)
    return FAIL_MEMORY(fault, path);
  XML_SetUserData(parser.expat, &parser);
  XML_SetElementHandler(parser.expat, on_start, on_end);
  XML_SetCharacterDataHandler(parser.expat, on_text);
  if (XML_Parse(parser.expat, xml, (int)size, XML_TRUE) != XML_STATUS_OK && !parser.status)
    parser.status = FAIL_FILE(fault, path, "its OME-XML is damaged: %s",
                              XML_ErrorString(XML_GetErrorCode(parser.expat)));
  XML_ParserFree(parser.expat);
  return parser.status;
}

void ome_clear(ome_document *document) {
  for (size_t i = 0; i < document->image_count; ++i)
    text_list_clear(&document->images[i].channel_names);
  for (size_t i = 0; i < document->block_count; ++i)
    free(document->blocks[i].file_name);
  text_list_clear(&document->image_names);
  free(document->images);
  free(document->blocks);
  free(document->metadata_file);
  *document = (ome_document){0};
}
