/* NRRD (.nrrd, .nhdr), after Teem's "Definition of NRRD File Format". */
#include "common/paths.h"
#include "platform/extensions.h"
#include "volumes/stored_array.h"
#include "volumes/text_header.h"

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
  array_channels channels;
} nrrd_axes;

static isoslab_status read_fields(text_header *header) {
  char *line;
  do
    ISOSLAB_TRY(header_next_line(header, &line));
  while (line && !*line);
  if (!text_is_one_of(line, "NRRD0001|NRRD0002|NRRD0003|NRRD0004|NRRD0005|NRRD00.01"))
    return FAIL_HEADER(header, "it does not start with NRRD0001 to NRRD0005");
  /* An empty line starts attached data, which a .nhdr file does not have. */
  const bool is_detached = text_equal(path_extension(header->file.path), "nhdr");
  while (!header_starts_list(header->values[DATA_FILE])) {
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line || (!*line && !is_detached))
      break;
    if (!*line || *line == '#')
      continue;
    char *colon = strchr(line, ':');
    if (!colon)
      return FAIL_HEADER(header, "line %" PRId64 " is not \"field: value\"", header->line_number);
    *colon = '\0';
    if (colon[1] != '=') /* "key:=value" is for other programs */
      ISOSLAB_TRY(header_store(header, line, colon + 1));
  }
  return ISOSLAB_OK;
}

typedef enum axis_kind { AXIS_SPACE, AXIS_SEQUENCE, AXIS_COMPONENTS, AXIS_COLOURS } axis_kind;

static isoslab_status read_kinds(text_header *header, int rank, axis_kind *kinds) {
  char *words[HEADER_MAX_AXES];
  ISOSLAB_TRY(header_words(header, KINDS, rank, words));
  for (int axis = 0; axis < rank; ++axis)
    kinds[axis] = !words[axis] || text_is_one_of(words[axis], "domain|space|none|???") ? AXIS_SPACE
                  : text_is_one_of(words[axis], "time|list")            ? AXIS_SEQUENCE
                  : text_is_one_of(words[axis], "RGB-color|RGBA-color") ? AXIS_COLOURS
                                                                        : AXIS_COMPONENTS;
  ISOSLAB_TRY(header_words(header, DIRECTIONS, rank, words));
  for (int axis = 0; axis < rank; ++axis)
    if (kinds[axis] == AXIS_SPACE && text_is_one_of(words[axis], "none"))
      kinds[axis] = AXIS_SEQUENCE;
  return ISOSLAB_OK;
}

/* An axis that is a sequence means time if it follows x, y and z, and slices if it is the last
 * one after x and y. But it holds the channels if the user asks for a channel and no other axis
 * has any. */
static bool holds_channels(const text_header *header, const nrrd_axes *axes, const axis_kind *kinds,
                           int axis, int faster_count) {
  if (kinds[axis] != AXIS_SEQUENCE)
    return kinds[axis] != AXIS_SPACE;
  const bool is_last = axis == axes->rank - 1;
  if (faster_count != 3 && !(is_last && faster_count < 3))
    return true;
  const isoslab_source_options *options = &header->source->options;
  return is_last && options->has_channel && axes->channels.count == 1;
}

static isoslab_status read_shape(text_header *header, nrrd_axes *axes) {
  static const char *const colours[] = {"red", "green", "blue", "alpha"};
  axis_kind kinds[HEADER_MAX_AXES];
  ISOSLAB_TRY(header_axes(header, RANK, LENGTHS, &axes->rank, axes->lengths));
  ISOSLAB_TRY(read_kinds(header, axes->rank, kinds));
  int64_t lengths[4] = {1, 1, 1, 1};
  int count = 0;
  bool has_colours = false;
  array_channels *channels = &axes->channels;
  *channels = (array_channels){.count = 1};
  for (int role = 0; role < 4; ++role)
    axes->of[role] = -1;
  for (int axis = 0; axis < axes->rank; ++axis) {
    const int64_t length = axes->lengths[axis];
    if (length < 1)
      return FAIL_FIELD(header, LENGTHS, "lengths of at least 1");
    if (length == 1 && (kinds[axis] != AXIS_SPACE || count == 4))
      continue;
    const bool is_channels = holds_channels(header, axes, kinds, axis, count);
    if (is_channels ? channels->count > 1 : count == 4)
      return FAIL_HEADER(header,
                         "axis %d holds %" PRId64 " components, where only x, y, z, time and one "
                         "axis of channels can be read",
                         axis, length);
    if (is_channels) {
      *channels = (array_channels){.count = length, .place = count};
      has_colours = kinds[axis] == AXIS_COLOURS && length <= (int64_t)IO_COUNT(colours);
    } else {
      axes->of[count] = axis;
      lengths[count++] = length;
    }
  }
  ISOSLAB_TRY(source_choose_channel(header->source, header->file.path, channels->count,
                                    has_colours ? colours : NULL, &channels->chosen));
  isoslab_type type;
  ISOSLAB_TRY(header_type(header, TYPE, type_names, &type));
  return source_set_shape(header->source, header->file.path, type, lengths);
}

/* Geometry given axis by axis, where "nan" stands for unknown. */
static isoslab_status read_axis_geometry(text_header *header, const nrrd_axes *axes,
                                         bool has_spacing[4]) {
  double spacings[HEADER_MAX_AXES], minima[HEADER_MAX_AXES], maxima[HEADER_MAX_AXES];
  for (int axis = 0; axis < HEADER_MAX_AXES; ++axis)
    spacings[axis] = minima[axis] = maxima[axis] = NAN;
  char *centers[HEADER_MAX_AXES];
  ISOSLAB_TRY(header_numbers(header, SPACINGS, axes->rank, spacings));
  ISOSLAB_TRY(header_numbers(header, MINIMA, axes->rank, minima));
  ISOSLAB_TRY(header_numbers(header, MAXIMA, axes->rank, maxima));
  ISOSLAB_TRY(header_words(header, CENTERS, axes->rank, centers));
  for (int role = 0; role < 4 && axes->of[role] >= 0; ++role) {
    const int axis = axes->of[role];
    /* Teem and ITK take samples for cells unless told otherwise. */
    const bool is_cell = !text_is_one_of(centers[axis], "node");
    const int64_t intervals = axes->lengths[axis] - !is_cell;
    double step = spacings[axis];
    if (isnan(step) && intervals)
      step = (maxima[axis] - minima[axis]) / (double)intervals;
    has_spacing[role] = !isnan(step);
    const double shift = is_cell && has_spacing[role] ? step / 2 : 0;
    const double first = isnan(minima[axis]) ? 0 : minima[axis] + shift;
    if (!has_spacing[role])
      step = 1;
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
  for (char *part; (part = isoslab_strsep(&text, ",")); ++count)
    if (count == 4 || !text_to_double(part, &vector[count]))
      return false;
  return count >= 2;
}

/* A single slice has no third direction, so its normal is used. */
static void complete_directions(double *m) {
  m[2] = m[3] * m[7] - m[6] * m[4];
  m[5] = m[6] * m[1] - m[0] * m[7];
  m[8] = m[0] * m[4] - m[3] * m[1];
}

static isoslab_status read_space_geometry(text_header *header, const nrrd_axes *axes,
                                          const double factors[3], bool has_spacing[4]) {
  isoslab_source_info *info = &header->source->info;
  char *words[HEADER_MAX_AXES];
  double origin[4] = {0}, vector[4];
  ISOSLAB_TRY(header_words(header, ORIGIN, 1, words));
  if (words[0] && !parse_vector(words[0], origin))
    return FAIL_FIELD(header, ORIGIN, "a vector such as (0,1.5,0)");
  if (words[0] && !isnan(origin[0]))
    for (int row = 0; row < 3; ++row)
      info->origin[row] = origin[row] * factors[row];
  ISOSLAB_TRY(header_words(header, DIRECTIONS, axes->rank, words));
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
    for (int row = 0; row < 3; ++row)
      vector[row] *= factors[row];
    has_spacing[role] = true;
    source_set_step(header->source, role, vector);
    ++direction_count;
  }
  if (direction_count == 2)
    complete_directions(info->direction);
  return ISOSLAB_OK;
}

/* "units" has one for each axis, and "space units" one for each coordinate of space. */
static void read_units(text_header *header, const nrrd_axes *axes, double factors[3]) {
  const bool of_space = header->values[SPACE_UNITS];
  char *cursor = header->values[of_space ? SPACE_UNITS : UNITS];
  const char *words[HEADER_MAX_AXES] = {0}, *units[3];
  for (int axis = 0; cursor && axis < HEADER_MAX_AXES; ++axis)
    words[axis] = text_next_word(&cursor);
  for (int role = 0; role < 3; ++role)
    units[role] = of_space ? words[role] : axes->of[role] < 0 ? NULL : words[axes->of[role]];
  if (of_space)
    source_choose_unit(header->source, units, factors);
  else
    source_convert_units(header->source, units);
}

static isoslab_status read_geometry(text_header *header, const nrrd_axes *axes) {
  bool has_spacing[4] = {false};
  double factors[3] = {1, 1, 1};
  ISOSLAB_TRY(read_axis_geometry(header, axes, has_spacing));
  read_units(header, axes, factors);
  ISOSLAB_TRY(read_space_geometry(header, axes, factors, has_spacing));
  if (has_spacing[0] && !has_spacing[2])
    source_assume_z_spacing(header->source);
  return ISOSLAB_OK;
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
    if (++index == IO_COUNT(encodings))
      return FAIL_FIELD(header, ENCODING, "raw, gzip, bzip2, ascii or hex");
  layout->codec = encodings[index].codec;
  layout->big_endian = text_is_one_of(header->values[ENDIAN], "big");
  if (layout->codec != &text_codec && isoslab_type_size(header->source->info.type) > 1 &&
      !text_is_one_of(header->values[ENDIAN], "little|big"))
    return FAIL_FIELD(header, ENDIAN, "little or big");
  return ISOSLAB_OK;
}

static isoslab_status open_data(text_header *header, array_channels channels) {
  array_layout layout = {.channels = channels};
  ISOSLAB_TRY(read_encoding(header, &layout));
  ISOSLAB_TRY(header_integers(header, LINE_SKIP, 1, &layout.skipped_lines));
  ISOSLAB_TRY(header_integers(header, BYTE_SKIP, 1, &layout.skipped_bytes));
  layout.may_have_more = layout.skipped_lines || layout.skipped_bytes;
  if (header->values[DATA_FILE]) {
    layout.first_file = 1;
    ISOSLAB_TRY(header_add_data_files(header, DATA_FILE));
  } else {
    ISOSLAB_TRY(header_end(header, &layout.offset));
    if (layout.offset == header->file.size)
      return FAIL_HEADER(header, "truncated: it has neither samples nor a \"data file\" field");
  }
  return stored_array_open(header->source, &layout);
}

static isoslab_status read_header(text_header *header) {
  nrrd_axes axes;
  ISOSLAB_TRY(read_fields(header));
  ISOSLAB_TRY(read_shape(header, &axes));
  ISOSLAB_TRY(read_geometry(header, &axes));
  if (text_is_one_of(header->values[SPACE],
                     "right-anterior-superior|RAS|left-anterior-superior|LAS|"
                     "left-posterior-superior|LPS|scanner-xyz|3D-right-handed|3D-left-handed"))
    snprintf(header->source->space, sizeof header->source->space, "%s", header->values[SPACE]);
  return open_data(header, axes.channels);
}

isoslab_status nrrd_open(isoslab_source *source) {
  source->info.format = "NRRD";
  return header_run(source, field_names, read_header);
}
