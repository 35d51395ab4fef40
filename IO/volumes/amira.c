/* Amira and Avizo lattices: a text header that declares numbered data sections, which follow it. */
#include "volumes/stored_array.h"
#include "volumes/text_header.h"
#include "volumes/voxel_size.h"

#include <stdlib.h>

enum { LATTICE, BOX, COORDINATES, UNIT };
static const char *const field_names[] = {"Lattice", "BoundingBox", "CoordType", "Coordinates",
                                          "",        NULL};

#define MOST_SECTIONS 64

typedef struct amira_section {
  char name[64];
  int64_t number, component_count;
  int64_t packed_size; /* 0 if it is not compressed */
  bool is_on_lattice, has_type;
  isoslab_type type;
  const stream_codec *codec;
} amira_section;

typedef struct amira_file {
  text_header *header;
  bool is_text, big_endian;
  int64_t lengths[4];
  int section_count;
  amira_section sections[MOST_SECTIONS];
} amira_file;

/* ---- HxByteRLE: a count, with its high bit set if that many bytes follow, and else one ---- */

typedef struct run_state {
  size_t left;
  int value; /* -1 while bytes are copied */
} run_state;

static void *copy_run(void *state) {
  run_state *copy = malloc(sizeof *copy);
  return copy ? memcpy(copy, state, sizeof *copy) : NULL;
}

static isoslab_status decode_runs(sample_stream *stream, uint8_t *bytes, size_t size,
                                  size_t *decoded, isoslab_fault *fault) {
  if (!stream->state && !(stream->state = calloc(1, sizeof(run_state))))
    return FAIL_MEMORY(fault, stream->file.path);
  run_state *run = stream->state;
  for (*decoded = 0; *decoded < size;) {
    if (!run->left) {
      const int count = cursor_byte(&stream->cursor);
      run->value = count & 128 ? -1 : cursor_byte(&stream->cursor);
      if (count < 0 || (count < 128 && run->value < 0))
        break;
      run->left = count & 127;
    }
    const size_t part = IO_MIN(run->left, size - *decoded);
    if (run->value >= 0)
      memset(bytes + *decoded, run->value, part);
    else if (!cursor_read(&stream->cursor, bytes + *decoded, part))
      break;
    run->left -= part;
    *decoded += part;
  }
  return ISOSLAB_OK;
}

static const stream_codec run_codec = {.name = "HxByteRLE",
                                       .best_ratio = 64,
                                       .decode = decode_runs,
                                       .copy = copy_run,
                                       .release = free};

/* ---- The header ---- */

/* "Lattice { float[3] Data } @1(HxZip,4711)", in which the brackets are optional. */
static isoslab_status read_declaration(amira_file *file, char *line) {
  static const char *const type_names[] = {"sbyte", "byte|ubyte", "short",  "ushort", "int",
                                           "uint",  "int64",      "uint64", "float",  "double"};
  if (file->section_count == MOST_SECTIONS)
    return FAIL_HEADER(file->header, "it has more than %d data sections", MOST_SECTIONS);
  amira_section *section = &file->sections[file->section_count++];
  const bool has_components = strchr(line, '[');
  for (char *mark = line; (mark = strpbrk(mark, "{}[]()=@,"));)
    *mark = ' ';
  const char *words[7];
  for (size_t i = 0; i < IO_COUNT(words); ++i) {
    const char *word = i == 2 && !has_components ? "1" : text_next_word(&line);
    words[i] = word ? word : "";
  }
  section->is_on_lattice = text_equal(words[0], "Lattice");
  for (size_t type = 0; type < IO_COUNT(type_names); ++type)
    if (text_is_one_of(words[1], type_names[type])) {
      section->type = (isoslab_type)type;
      section->has_type = true;
    }
  snprintf(section->name, sizeof section->name, "%s", words[3]);
  section->codec = text_equal(words[5], "HxZip")       ? &deflate_codec
                   : text_equal(words[5], "HxByteRLE") ? &run_codec
                                                       : NULL;
  if (!text_to_integer(words[2], &section->component_count) || section->component_count < 1 ||
      section->component_count > UINT8_MAX || !text_to_integer(words[4], &section->number) ||
      (*words[5] && (!section->codec || !text_to_integer(words[6], &section->packed_size) ||
                     section->packed_size < 1)))
    return FAIL_HEADER(file->header,
                       "line %" PRId64 " does not declare plain, HxZip or HxByteRLE data",
                       file->header->line_number);
  return ISOSLAB_OK;
}

static isoslab_status store_parameter(text_header *header, char *line, int64_t depth) {
  char *name = text_next_word(&line);
  if (name && text_equal(name, "define"))
    name = text_next_word(&line);
  /* The unit lies in a group of its own. Other groups, such as a log, repeat the names. */
  if (!name || depth > 1 + text_equal(name, "Coordinates"))
    return ISOSLAB_OK;
  for (char *mark = line; (mark = strchr(mark, '"'));)
    *mark = ' ';
  return header_store(header, name, line);
}

/* Parameters end at a comma, a closing brace or the end of a line. Quoted text may span lines. */
static isoslab_status store_parameters(text_header *header, char *line, int64_t *depth,
                                       bool *is_quoted) {
  char *start = *is_quoted ? NULL : line;
  for (char *next = line;; ++next) {
    const char mark = *next;
    *is_quoted ^= mark == '"';
    if (mark && (*is_quoted || !strchr("{},", mark)))
      continue;
    *next = '\0';
    if (start && mark != '{')
      ISOSLAB_TRY(store_parameter(header, start, *depth));
    if (!mark)
      return ISOSLAB_OK;
    *depth += (mark == '{') - (mark == '}');
    start = next + 1;
  }
}

/* Reads up to the line that opens the first section, and gives that section's number. */
static isoslab_status read_lines(amira_file *file, int64_t *first_section) {
  text_header *header = file->header;
  char *line;
  ISOSLAB_TRY(header_next_line(header, &line));
  file->is_text = line && strstr(line, "ASCII");
  if (!line || *line != '#' || (!file->is_text && !strstr(line, "BINARY")))
    return FAIL_HEADER(header, "it does not start as an AmiraMesh or Avizo file");
  file->big_endian = !strstr(line, "LITTLE-ENDIAN");
  bool is_quoted = false;
  for (int64_t depth = 0;;) {
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line)
      return FAIL_HEADER(header, "truncated: it ends before its data");
    if (!is_quoted && *line == '#')
      continue;
    if (!depth && *line == '@' && text_to_integer(line + 1, first_section))
      return ISOSLAB_OK;
    /* "Field { float f } Linear(@1)" only says how to interpolate. */
    if (!depth && strchr(line, '@') && !strstr(line, "(@") && !strchr(line, '"'))
      ISOSLAB_TRY(read_declaration(file, line));
    else
      ISOSLAB_TRY(store_parameters(header, line, &depth, &is_quoted));
  }
}

static isoslab_status choose_section(amira_file *file, const amira_section **chosen) {
  text_list names = {0};
  const amira_section *listed[MOST_SECTIONS];
  for (int i = 0; i < file->section_count && !names.out_of_memory; ++i)
    if (file->sections[i].is_on_lattice && file->sections[i].has_type) {
      listed[names.count] = &file->sections[i];
      text_list_add(&names, "%s", file->sections[i].name);
    }
  size_t index;
  ISOSLAB_TRY(source_choose_array(file->header->source, &names, NULL, &index));
  *chosen = listed[index];
  return ISOSLAB_OK;
}

static isoslab_status skip_section(const amira_file *file, int64_t number) {
  text_header *header = file->header;
  const amira_section *section = file->sections, *end = section + file->section_count;
  while (section < end && section->number != number)
    ++section;
  if (section == end || (!section->codec && !(section->is_on_lattice && section->has_type)))
    return FAIL_HEADER(header, "the size of its section @%" PRId64 " is unknown", number);
  const uint64_t size = section->codec
                            ? (uint64_t)section->packed_size
                            : file->lengths[0] * file->lengths[1] * file->lengths[2] *
                                  section->component_count * isoslab_type_size(section->type);
  return header_skip(header, size);
}

/* Leaves the cursor at the first byte of the wanted section. */
static isoslab_status find_section(const amira_file *file, int64_t number, int64_t wanted) {
  text_header *header = file->header;
  while (number != wanted) {
    if (!file->is_text)
      ISOSLAB_TRY(skip_section(file, number));
    for (int byte; (byte = cursor_byte(&header->cursor)) != '@';)
      if (byte < 0)
        return FAIL_CURSOR(&header->cursor, &header->source->fault);
    char *line;
    header->start = cursor_offset(&header->cursor);
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line || !text_to_integer(line, &number))
      return FAIL_HEADER(header, "damaged: its section @%" PRId64 " is missing", wanted);
  }
  return ISOSLAB_OK;
}

/* The box runs through the centres of the outer samples. */
static isoslab_status read_grid(const amira_file *file) {
  text_header *header = file->header;
  double box[6] = {0};
  voxel_size voxel = {0};
  ISOSLAB_TRY(header_numbers(header, BOX, 6, box));
  for (int axis = 0; axis < 3; ++axis) {
    const double span = box[2 * axis + 1] - box[2 * axis];
    if (header->values[BOX] && file->lengths[axis] > 1 && !(span > 0))
      return FAIL_FIELD(header, BOX, "a low and a high end for each axis");
    header->source->info.origin[axis] = box[2 * axis];
    voxel_size_set(&voxel, axis, span / (double)IO_MAX(file->lengths[axis] - 1, 1),
                   header->values[UNIT] ? header->values[UNIT] : "");
  }
  voxel_size_apply(header->source, &voxel);
  return ISOSLAB_OK;
}

static isoslab_status read_file(text_header *header) {
  isoslab_source *source = header->source;
  amira_file file = {.header = header, .lengths = {1, 1, 1, 1}};
  int64_t first_section;
  const amira_section *section;
  ISOSLAB_TRY(read_lines(&file, &first_section));
  if (!header->values[LATTICE])
    return FAIL_HEADER(header, "it is an Amira file without a lattice, so it holds no volume");
  if (header->values[COORDINATES] && !text_equal(header->values[COORDINATES], "uniform"))
    return FAIL_FIELD(header, COORDINATES, "uniform");
  ISOSLAB_TRY(header_integers(header, LATTICE, header_word_count(header, LATTICE) == 2 ? 2 : 3,
                              file.lengths));
  ISOSLAB_TRY(choose_section(&file, &section));
  ISOSLAB_TRY(source_set_shape(source, header->file.path, section->type, file.lengths));
  ISOSLAB_TRY(read_grid(&file));
  array_layout layout = {.codec = file.is_text ? &text_codec : section->codec,
                         .channels = {.count = section->component_count},
                         .big_endian = file.big_endian,
                         .may_have_more = true};
  ISOSLAB_TRY(source_choose_channel(source, header->file.path, section->component_count, NULL,
                                    &layout.channels.chosen));
  ISOSLAB_TRY(find_section(&file, first_section, section->number));
  ISOSLAB_TRY(header_end(header, &layout.offset));
  ISOSLAB_TRY(
      input_require(&header->file, layout.offset, (uint64_t)section->packed_size, &source->fault));
  return stored_array_open(source, &layout);
}

isoslab_status amira_open(isoslab_source *source) {
  source->info.format = "Amira";
  return header_run(source, field_names, read_file);
}
