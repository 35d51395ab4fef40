/* NRRD (.nrrd, .nhdr), after Teem's "Definition of NRRD File Format". */
#include "paths.h"
#include "stored_array.h"
#include "text_header.h"

#include <math.h>
#include <stdio.h>

enum {
  RANK,
  LENGTHS,
  TYPE,
  ENCODING,
  ENDIAN,
  KINDS,
  SPACINGS,
  MINIMA,
  MAXIMA,
  CENTERS,
  UNITS,
  DIRECTIONS,
  ORIGIN,
  SPACE,
  SPACE_UNITS,
  LINE_SKIP,
  BYTE_SKIP,
  DATA_FILE,
  FIELD_COUNT
};

static const char *const field_names[FIELD_COUNT + 1] = {
    [RANK] = "dimension",      [LENGTHS] = "sizes",
    [TYPE] = "type",           [ENCODING] = "encoding",
    [ENDIAN] = "endian",       [KINDS] = "kinds",
    [SPACINGS] = "spacings",   [MINIMA] = "axis mins",
    [MAXIMA] = "axis maxs",    [CENTERS] = "centers|centerings",
    [UNITS] = "units",         [DIRECTIONS] = "space directions",
    [ORIGIN] = "space origin", [SPACE_UNITS] = "space units",
    [LINE_SKIP] = "line skip", [BYTE_SKIP] = "byte skip",
    [SPACE] = "space",         [DATA_FILE] = "data file"};

static const char *const type_names[] = {
    [ISOSLAB_INT8] = "signed char|int8|int8_t",
    [ISOSLAB_UINT8] = "uchar|unsigned char|uint8|uint8_t",
    [ISOSLAB_INT16] = "short|short int|signed short|signed short int|int16|int16_t",
    [ISOSLAB_UINT16] = "ushort|unsigned short|unsigned short int|uint16|uint16_t",
    [ISOSLAB_INT32] = "int|signed int|int32|int32_t",
    [ISOSLAB_UINT32] = "uint|unsigned int|uint32|uint32_t",
    [ISOSLAB_INT64] = "long long|long long int|signed long long|signed long long int|int64|int64_t",
    [ISOSLAB_UINT64] = "ulonglong|unsigned long long|unsigned long long int|uint64|uint64_t",
    [ISOSLAB_FLOAT32] = "float|float32",
    [ISOSLAB_FLOAT64] = "double|float64"};

/* Which of the file's axes are x, y, z and time; -1 for one that it lacks. */
typedef struct nrrd_axes {
  int rank;
  int64_t lengths[HEADER_MAX_AXES];
  int of[4];
} nrrd_axes;

static isoslab_status read_fields(text_header *header) {
  char *line;
  do
    SOURCE_TRY(header_next_line(header, &line));
  while (line && !*line);
  if (!text_is_one_of(line, "NRRD0001|NRRD0002|NRRD0003|NRRD0004|NRRD0005|NRRD00.01"))
    return FAIL_HEADER(header, "it does not start with NRRD0001 to NRRD0005");
  /* An empty line starts attached data, which a .nhdr file does not have. */
  const bool is_detached = text_equal(path_extension(header->file.path), "nhdr");
  while (!header_starts_list(header->values[DATA_FILE])) {
    SOURCE_TRY(header_next_line(header, &line));
    if (!line || (!*line && !is_detached))
      break;
    if (!*line || *line == '#')
      continue;
    char *colon = strchr(line, ':');
    if (!colon)
      return FAIL_HEADER(header, "line %" PRId64 " is not \"field: value\"", header->line_number);
    *colon = '\0';
    if (colon[1] != '=') /* "key:=value" is for other programs */
      SOURCE_TRY(header_store(header, line, colon + 1));
  }
  return ISOSLAB_OK;
}

static isoslab_status find_spatial_axes(text_header *header, int rank, bool *is_spatial) {
  char *words[HEADER_MAX_AXES];
  SOURCE_TRY(header_words(header, KINDS, rank, words));
  for (int axis = 0; axis < rank; ++axis)
    is_spatial[axis] = !words[axis] || text_is_one_of(words[axis], "domain|space|none|???");
  SOURCE_TRY(header_words(header, DIRECTIONS, rank, words));
  for (int axis = 0; axis < rank; ++axis)
    is_spatial[axis] &= !text_is_one_of(words[axis], "none");
  return ISOSLAB_OK;
}

static isoslab_status read_shape(text_header *header, nrrd_axes *axes) {
  bool is_spatial[HEADER_MAX_AXES];
  SOURCE_TRY(header_axes(header, RANK, LENGTHS, &axes->rank, axes->lengths));
  SOURCE_TRY(find_spatial_axes(header, axes->rank, is_spatial));
  int64_t lengths[4] = {1, 1, 1, 1};
  int count = 0;
  for (int role = 0; role < 4; ++role)
    axes->of[role] = -1;
  for (int axis = 0; axis < axes->rank; ++axis) {
    if (axes->lengths[axis] == 1 && (!is_spatial[axis] || count == 4))
      continue;
    if (count == 4 || (!is_spatial[axis] && axis < axes->rank - 1 && count < 3))
      return FAIL_HEADER(header,
                         "axis %d holds %" PRId64 " components, where only x, y, z and then time "
                         "can be read; save the component to contour on its own",
                         axis, axes->lengths[axis]);
    axes->of[count] = axis;
    lengths[count++] = axes->lengths[axis];
  }
  isoslab_type type;
  SOURCE_TRY(header_type(header, TYPE, type_names, &type));
  return source_set_shape(header->source, header->file.path, type, lengths);
}

/* Geometry given axis by axis, where "nan" stands for unknown. */
static isoslab_status read_axis_geometry(text_header *header, const nrrd_axes *axes) {
  double spacings[HEADER_MAX_AXES], minima[HEADER_MAX_AXES], maxima[HEADER_MAX_AXES];
  for (int axis = 0; axis < HEADER_MAX_AXES; ++axis)
    spacings[axis] = minima[axis] = maxima[axis] = NAN;
  char *centers[HEADER_MAX_AXES];
  SOURCE_TRY(header_numbers(header, SPACINGS, axes->rank, spacings));
  SOURCE_TRY(header_numbers(header, MINIMA, axes->rank, minima));
  SOURCE_TRY(header_numbers(header, MAXIMA, axes->rank, maxima));
  SOURCE_TRY(header_words(header, CENTERS, axes->rank, centers));
  for (int role = 0; role < 4 && axes->of[role] >= 0; ++role) {
    const int axis = axes->of[role];
    const bool is_cell = text_is_one_of(centers[axis], "cell");
    const int64_t intervals = axes->lengths[axis] - !is_cell;
    double step = spacings[axis];
    if (isnan(step) && intervals)
      step = (maxima[axis] - minima[axis]) / (double)intervals;
    if (isnan(step))
      step = 1;
    const double first = isnan(minima[axis]) ? 0 : minima[axis] + (is_cell ? step / 2 : 0);
    if (role == 3) {
      source_set_even_times(header->source, first, step);
    } else {
      header->source->info.spacing[role] = step;
      header->source->info.origin[role] = first;
    }
  }
  return ISOSLAB_OK;
}

/* "x,y", "x,y,z" or "x,y,z,t". */
static bool parse_vector(char *text, double vector[4]) {
  int count = 0;
  memset(vector, 0, 4 * sizeof *vector);
  for (char *part; (part = strsep(&text, ",")); ++count)
    if (count == 4 || !text_to_double(part, &vector[count]))
      return false;
  return count >= 2;
}

/* A single slice has no third direction; its normal serves. */
static void complete_directions(double *m) {
  m[2] = m[3] * m[7] - m[6] * m[4];
  m[5] = m[6] * m[1] - m[0] * m[7];
  m[8] = m[0] * m[4] - m[3] * m[1];
}

static isoslab_status read_space_geometry(text_header *header, const nrrd_axes *axes) {
  isoslab_source_info *info = &header->source->info;
  char *words[HEADER_MAX_AXES];
  double origin[4] = {0}, vector[4];
  SOURCE_TRY(header_words(header, ORIGIN, 1, words));
  if (words[0] && !parse_vector(words[0], origin))
    return FAIL_FIELD(header, ORIGIN, "a vector such as (0,1.5,0)");
  if (words[0] && !isnan(origin[0]))
    memcpy(info->origin, origin, sizeof info->origin);
  SOURCE_TRY(header_words(header, DIRECTIONS, axes->rank, words));
  int direction_count = 0;
  for (int role = 0; role < 4 && axes->of[role] >= 0; ++role) {
    char *word = words[axes->of[role]];
    if (!word || text_is_one_of(word, "none"))
      continue;
    if (!parse_vector(word, vector))
      return FAIL_FIELD(header, DIRECTIONS, "vectors such as (0,1.5,0)");
    if (role == 3) {
      source_set_even_times(header->source, origin[3], vector[3]);
      continue;
    }
    const double length = hypot(hypot(vector[0], vector[1]), vector[2]);
    info->spacing[role] = length;
    for (int row = 0; row < 3 && length > 0; ++row)
      info->direction[3 * row + role] = vector[row] / length;
    ++direction_count;
  }
  if (direction_count == 2)
    complete_directions(info->direction);
  return ISOSLAB_OK;
}

static void read_unit(text_header *header, const nrrd_axes *axes) {
  const bool of_space = header->values[SPACE_UNITS];
  char *cursor = header->values[of_space ? SPACE_UNITS : UNITS];
  const char *unit = NULL;
  for (int axis = 0; cursor && axis <= (of_space ? 0 : axes->of[0]); ++axis)
    unit = text_next_word(&cursor);
  if (unit)
    source_set_unit(header->source, unit);
}

static isoslab_status read_encoding(const text_header *header, array_layout *layout) {
  static const struct {
    const char *names;
    const stream_codec *codec;
  } encodings[] = {{"raw", NULL},
                   {"gzip|gz", &deflate_codec},
                   {"bzip2|bz2", &bzip2_codec},
                   {"ascii|text|txt", &text_codec},
                   {"hex", &hex_codec}};
  size_t index = 0;
  while (!text_is_one_of(header->values[ENCODING], encodings[index].names))
    if (++index == SOURCE_COUNT(encodings))
      return FAIL_FIELD(header, ENCODING, "raw, gzip, bzip2, ascii or hex");
  layout->codec = encodings[index].codec;
  layout->big_endian = text_is_one_of(header->values[ENDIAN], "big");
  if (layout->codec != &text_codec && isoslab_type_size(header->source->info.type) > 1 &&
      !text_is_one_of(header->values[ENDIAN], "little|big"))
    return FAIL_FIELD(header, ENDIAN, "little or big");
  return ISOSLAB_OK;
}

static isoslab_status open_data(text_header *header) {
  array_layout layout = {0};
  SOURCE_TRY(read_encoding(header, &layout));
  SOURCE_TRY(header_integers(header, LINE_SKIP, 1, &layout.skipped_lines));
  SOURCE_TRY(header_integers(header, BYTE_SKIP, 1, &layout.skipped_bytes));
  layout.may_have_more = layout.skipped_lines || layout.skipped_bytes;
  if (header->values[DATA_FILE]) {
    layout.first_file = 1;
    SOURCE_TRY(header_add_data_files(header, DATA_FILE));
  } else {
    layout.offset = cursor_offset(&header->cursor);
    if (layout.offset == header->file.size)
      return FAIL_HEADER(header, "truncated: it has neither samples nor a \"data file\" field");
  }
  return stored_array_open(header->source, &layout);
}

static isoslab_status read_header(text_header *header) {
  nrrd_axes axes;
  SOURCE_TRY(read_fields(header));
  SOURCE_TRY(read_shape(header, &axes));
  SOURCE_TRY(read_axis_geometry(header, &axes));
  SOURCE_TRY(read_space_geometry(header, &axes));
  read_unit(header, &axes);
  if (text_is_one_of(header->values[SPACE],
                     "right-anterior-superior|RAS|left-anterior-superior|LAS|"
                     "left-posterior-superior|LPS|scanner-xyz|3D-right-handed|3D-left-handed"))
    snprintf(header->source->space, sizeof header->source->space, "%s", header->values[SPACE]);
  return open_data(header);
}

isoslab_status nrrd_open(isoslab_source *source) {
  source->info.format = "NRRD";
  return header_run(source, field_names, read_header);
}
