/* MetaImage (.mhd, .mha), as ITK's MetaIO writes it. */
#include "common/paths.h"
#include "volumes/stored_array.h"
#include "volumes/text_header.h"

enum {
  OBJECT_TYPE,
  RANK,
  LENGTHS,
  TYPE,
  CHANNELS,
  SPACING,
  ELEMENT_SIZE,
  ORIGIN,
  MATRIX,
  UNIT,
  BINARY,
  BIG_ENDIAN_DATA,
  COMPRESSED,
  COMPRESSED_SIZE,
  HEADER_SIZE,
  DATA_FILE,
  FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT + 1] = {
    [OBJECT_TYPE] = "ObjectType",
    [RANK] = "NDims",
    [LENGTHS] = "DimSize",
    [TYPE] = "ElementType",
    [CHANNELS] = "ElementNumberOfChannels",
    [SPACING] = "ElementSpacing",
    [ELEMENT_SIZE] = "ElementSize",
    [ORIGIN] = "Offset|Position|Origin",
    [MATRIX] = "TransformMatrix|Rotation|Orientation",
    [UNIT] = "DistanceUnits",
    [BINARY] = "BinaryData",
    [BIG_ENDIAN_DATA] = "BinaryDataByteOrderMSB|ElementByteOrderMSB",
    [COMPRESSED] = "CompressedData",
    [COMPRESSED_SIZE] = "CompressedDataSize",
    [HEADER_SIZE] = "HeaderSize",
    [DATA_FILE] = "ElementDataFile"};

/* MET_LONG has 32 bits on every system. */
static const char *const type_names[] = {
    [ISOSLAB_INT8] = "MET_CHAR",          [ISOSLAB_UINT8] = "MET_UCHAR",
    [ISOSLAB_INT16] = "MET_SHORT",        [ISOSLAB_UINT16] = "MET_USHORT",
    [ISOSLAB_INT32] = "MET_INT|MET_LONG", [ISOSLAB_UINT32] = "MET_UINT|MET_ULONG",
    [ISOSLAB_INT64] = "MET_LONG_LONG",    [ISOSLAB_UINT64] = "MET_ULONG_LONG",
    [ISOSLAB_FLOAT32] = "MET_FLOAT",      [ISOSLAB_FLOAT64] = "MET_DOUBLE"};

static bool is_attached(const text_header *header) {
  return text_is_one_of(header->values[DATA_FILE], "LOCAL");
}

/* The data file should come last, but people add lines after it. */
static isoslab_status read_fields(text_header *header) {
  while (!is_attached(header) && !header_starts_list(header->values[DATA_FILE])) {
    char *line;
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line)
      break;
    if (!*line || *line == '#' || text_starts_with(line, "//"))
      continue;
    char *separator = strpbrk(line, "=:");
    if (!separator)
      return FAIL_HEADER(header, "line %" PRId64 " is not \"Field = value\"", header->line_number);
    *separator = '\0';
    ISOSLAB_TRY(header_store(header, line, separator + 1));
  }
  return ISOSLAB_OK;
}

static isoslab_status read_flag(const text_header *header, int field, bool *flag) {
  const char *value = header->values[field];
  if (value && !text_is_one_of(value, "True|T|1|False|F|0"))
    return FAIL_FIELD(header, field, "True or False");
  if (value)
    *flag = text_is_one_of(value, "True|T|1");
  return ISOSLAB_OK;
}

static isoslab_status read_shape(text_header *header, int *rank, array_channels *channels) {
  int64_t lengths[HEADER_MAX_AXES];
  isoslab_type type;
  if (header->values[OBJECT_TYPE] && !text_is_one_of(header->values[OBJECT_TYPE], "Image"))
    return FAIL_FIELD(header, OBJECT_TYPE, "Image");
  ISOSLAB_TRY(header_axes(header, RANK, LENGTHS, rank, lengths));
  if (*rank > 4)
    return FAIL_FIELD(header, RANK, "2, 3 or 4");
  ISOSLAB_TRY(header_integers(header, CHANNELS, 1, &channels->count));
  if (channels->count < 1)
    return FAIL_FIELD(header, CHANNELS, "at least 1");
  ISOSLAB_TRY(source_choose_channel(header->source, header->file.path, channels->count, NULL,
                                    &channels->chosen));
  ISOSLAB_TRY(header_type(header, TYPE, type_names, &type));
  return source_set_shape(header->source, header->file.path, type, lengths);
}

static isoslab_status read_geometry(text_header *header, int rank) {
  isoslab_source *source = header->source;
  double spacing[4] = {1, 1, 1, 1}, origin[4] = {0}, matrix[4 * 4] = {0};
  const int spacing_field = header->values[SPACING] ? SPACING : ELEMENT_SIZE;
  /* A slice that was cut from a volume may keep the volume's geometry. */
  const bool is_slice = rank == 2;
  const int grid_rank = is_slice && header_word_count(header, spacing_field) == 3 ? 3 : rank;
  const int origin_rank = is_slice && header_word_count(header, ORIGIN) == 3 ? 3 : rank;
  const int matrix_rank = is_slice && header_word_count(header, MATRIX) == 9 ? 3 : rank;
  ISOSLAB_TRY(header_numbers(header, spacing_field, grid_rank, spacing));
  ISOSLAB_TRY(header_numbers(header, ORIGIN, origin_rank, origin));
  ISOSLAB_TRY(header_numbers(header, MATRIX, matrix_rank * matrix_rank, matrix));
  source_set_itk_grid(source, grid_rank, spacing, origin);
  source->info.origin[2] = origin[2];
  if (header->values[MATRIX])
    source_set_itk_directions(source, matrix_rank, matrix);
  if (text_is_one_of(header->values[UNIT], "um|mm|cm"))
    source_set_unit(source, header->values[UNIT]);
  return ISOSLAB_OK;
}

/* Detects a truncated file on opening, and not only when a read reaches its end. */
static isoslab_status check_compressed_size(text_header *header, const array_layout *layout) {
  isoslab_source *source = header->source;
  int64_t size = 0;
  ISOSLAB_TRY(header_integers(header, COMPRESSED_SIZE, 1, &size));
  if (size <= 0 || source->files.count != layout->first_file + 1)
    return ISOSLAB_OK;
  const char *path = source->files.items[layout->first_file];
  const input_file data = {path, -1, path_size(path)};
  return input_require(&data, layout->offset, (uint64_t)size, &source->fault);
}

static isoslab_status open_data(text_header *header, array_channels channels) {
  array_layout layout = {.channels = channels};
  bool is_binary = true, is_compressed = false;
  int64_t header_size = 0;
  ISOSLAB_TRY(read_flag(header, BINARY, &is_binary));
  ISOSLAB_TRY(read_flag(header, COMPRESSED, &is_compressed));
  ISOSLAB_TRY(read_flag(header, BIG_ENDIAN_DATA, &layout.big_endian));
  ISOSLAB_TRY(header_integers(header, HEADER_SIZE, 1, &header_size));
  layout.codec = is_compressed ? &deflate_codec : is_binary ? NULL : &text_codec;
  if (!header->values[DATA_FILE])
    return FAIL_FIELD(header, DATA_FILE, "given");
  if (is_attached(header)) {
    ISOSLAB_TRY(header_end(header, &layout.offset));
  } else {
    layout.first_file = 1;
    ISOSLAB_TRY(header_add_data_files(header, DATA_FILE));
  }
  /* HeaderSize counts from the start of the file, also when that holds this header. */
  if (header_size > 0)
    layout.offset = (uint64_t)header_size;
  else
    layout.skipped_bytes = header_size;
  layout.may_have_more = header_size > 0;
  if (is_compressed)
    ISOSLAB_TRY(check_compressed_size(header, &layout));
  return stored_array_open(header->source, &layout);
}

static isoslab_status read_header(text_header *header) {
  int rank;
  array_channels channels = {.count = 1};
  ISOSLAB_TRY(read_fields(header));
  ISOSLAB_TRY(read_shape(header, &rank, &channels));
  ISOSLAB_TRY(read_geometry(header, rank));
  return open_data(header, channels);
}

isoslab_status metaimage_open(isoslab_source *source) {
  source->info.format = "MetaImage";
  return header_run(source, field_names, read_header);
}
