/* The headers that industrial CT leaves beside a .vol file: Volume Graphics' .vgi, Nikon's .xtekct
 * and Phoenix's .pcr. All are lines of key=value in sections. */
#include "common/paths.h"
#include "volumes/companions.h"
#include "volumes/stored_array.h"
#include "volumes/text_header.h"
#include "volumes/voxel_size.h"

/* Stores each value under the name "[section]key". Of the groups in braces that .vgi files have,
 * only the first volume and its placement count, which may have any number. */
static isoslab_status read_sections(text_header *header) {
  char section[64] = "", name[160], *line;
  for (bool is_wanted = true;;) {
    ISOSLAB_TRY(header_next_line(header, &line));
    if (!line)
      return ISOSLAB_OK;
    char *value = strchr(line, '=');
    if (text_is_one_of(line, "{volume2}|[file2]"))
      return FAIL_HEADER(header, "it describes several volumes or files; open one of them as raw "
                                 "data, or its slices as a stack");
    if (*line == '{') {
      is_wanted = text_equal(line, "{volume1}") || text_starts_with(line, "{volumeprimitive");
    } else if (*line == '[') {
      snprintf(section, sizeof section, "%.*s", (int)strcspn(line, "]") + 1, line);
    } else if (value && is_wanted) {
      *value++ = '\0';
      snprintf(name, sizeof name, "%s%s", section, line);
      ISOSLAB_TRY(header_store(header, name, value));
    }
  }
}

static isoslab_status require(const text_header *header, int first, int count) {
  for (int field = first; field < first + count; ++field)
    if (!header->values[field])
      return FAIL_FIELD(header, field, "given");
  return ISOSLAB_OK;
}

/* The scanner's computer may write a decimal comma. */
static isoslab_status read_lengths(text_header *header, int field, int count, double *lengths) {
  for (char *comma = header->values[field]; comma && (comma = strchr(comma, ','));)
    *comma = '.';
  ISOSLAB_TRY(header_numbers(header, field, count, lengths));
  for (int i = 0; i < count; ++i)
    if (header->values[field] && !(lengths[i] > 0))
      return FAIL_FIELD(header, field, "above 0");
  return ISOSLAB_OK;
}

static isoslab_status read_counts(text_header *header, int first, int64_t lengths[3]) {
  ISOSLAB_TRY(require(header, first, 3));
  for (int axis = 0; axis < 3; ++axis)
    ISOSLAB_TRY(header_integers(header, first + axis, 1, &lengths[axis]));
  return ISOSLAB_OK;
}

/* A header names its samples by their path on the scanner's computer, and both files may have been
 * moved or renamed since. A .vol file of the header's own name comes first: a renamed copy still
 * names the original. `name` may be NULL. */
static isoslab_status add_samples(text_header *header, const char *name, const char *folder) {
  text_list *files = &header->source->files;
  const char *path = header->file.path;
  isoslab_fault ignored;
  if (companion_add(path, "vol", files))
    return ISOSLAB_OK;
  if (!name)
    return FAIL_HEADER(header, "its samples, a .vol file of its name, are missing");
  const char *last = path_name(name), *backslash = strrchr(last, '\\');
  last = backslash ? backslash + 1 : last;
  char inner[ISOSLAB_PATH_SIZE];
  snprintf(inner, sizeof inner, "%s/%s", folder && *folder ? folder : ".", last);
  if (*last && (!paths_add_named(path, last, files, &ignored) ||
                !paths_add_named(path, inner, files, &ignored) ||
                !paths_add_named(path, name, files, &ignored)))
    return ISOSLAB_OK;
  return FAIL_HEADER(header, "its samples, %.200s, are missing; was the scan reconstructed?", last);
}

static isoslab_status open_samples(text_header *header, const double spacing[3], const char *unit,
                                   array_layout layout) {
  voxel_size voxel = {0};
  for (int axis = 0; axis < 3; ++axis)
    voxel_size_set(&voxel, axis, spacing[axis], spacing[0] > 0 && unit ? unit : "");
  voxel_size_apply(header->source, &voxel);
  if (!(spacing[0] > 0) && !header->source->options.has_spacing)
    text_list_add(&header->source->notes, "The header gives no voxel size.");
  layout.first_file = 1;
  return stored_array_open(header->source, &layout);
}

/* ---- Volume Graphics ---- */

enum {
  VGI_SIZE,
  VGI_TYPE,
  VGI_BITS,
  VGI_FORMAT,
  VGI_SKIP,
  VGI_ENDIAN,
  VGI_STEP,
  VGI_UNIT,
  VGI_NAME
};

/* [representation] has a size and a type too, but those are what the viewer converts to. */
static isoslab_status read_vgi(text_header *header) {
  char *const *values = header->values;
  int64_t lengths[4] = {1, 1, 1, 1}, bits = 0;
  double spacing[3] = {0};
  array_layout layout = {0};
  ISOSLAB_TRY(read_sections(header));
  ISOSLAB_TRY(require(header, VGI_SIZE, 3));
  if (values[VGI_FORMAT] && !text_is_one_of(values[VGI_FORMAT], "raw"))
    return FAIL_FIELD(header, VGI_FORMAT, "raw");
  ISOSLAB_TRY(header_integers(header, VGI_SIZE, 3, lengths));
  ISOSLAB_TRY(header_integers(header, VGI_BITS, 1, &bits));
  ISOSLAB_TRY(header_integers(header, VGI_SKIP, 1, &layout.skipped_bytes));
  ISOSLAB_TRY(read_lengths(header, VGI_STEP, 3, spacing));
  layout.big_endian = values[VGI_ENDIAN] && text_starts_with(values[VGI_ENDIAN], "big");
  if (!text_is_one_of(values[VGI_TYPE], "float|unsigned integer|signed integer|integer"))
    return FAIL_FIELD(header, VGI_TYPE, "float, unsigned integer or signed integer");
  const sample_kind kind = text_starts_with(values[VGI_TYPE], "f")   ? SAMPLE_FLOAT
                           : text_starts_with(values[VGI_TYPE], "u") ? SAMPLE_UNSIGNED
                                                                     : SAMPLE_SIGNED;
  isoslab_type type;
  if (bits % 8 || !source_find_type(kind, (size_t)bits / 8, &type))
    return FAIL_FIELD(header, VGI_BITS, "8, 16, 32 or 64, as its type allows");
  ISOSLAB_TRY(source_set_shape(header->source, header->file.path, type, lengths));
  ISOSLAB_TRY(add_samples(header, values[VGI_NAME], NULL));
  return open_samples(header, spacing, values[VGI_UNIT], layout);
}

isoslab_status vgi_open(isoslab_source *source) {
  static const char *const fields[] = {"[file1]Size",           "[file1]Datatype",
                                       "[file1]BitsPerElement", "[file1]FileFormat",
                                       "[file1]SkipHeader",     "[file1]Endian",
                                       "[geometry]resolution",  "[geometry]unit",
                                       "[file1]Name",           NULL};
  source->info.format = "VGI";
  return header_run(source, fields, read_vgi);
}

/* ---- Nikon ---- */

enum { NIKON_COUNTS, NIKON_STEPS = 3, NIKON_UNIT = 6, NIKON_FOLDER, NIKON_NAME };

/* The codes of its OutputType are not published, so the file's size tells the type. */
static isoslab_status read_xtekct(text_header *header) {
  isoslab_source *source = header->source;
  char *const *values = header->values;
  int64_t lengths[4] = {1, 1, 1, 1};
  double spacing[3] = {0};
  ISOSLAB_TRY(read_sections(header));
  ISOSLAB_TRY(read_counts(header, NIKON_COUNTS, lengths));
  for (int axis = 0; axis < 3; ++axis)
    ISOSLAB_TRY(read_lengths(header, NIKON_STEPS + axis, 1, &spacing[axis]));
  ISOSLAB_TRY(source_set_shape(source, header->file.path, ISOSLAB_FLOAT32, lengths));
  char name[ISOSLAB_PATH_SIZE];
  snprintf(name, sizeof name, "%s.vol", values[NIKON_NAME] ? values[NIKON_NAME] : "");
  ISOSLAB_TRY(add_samples(header, values[NIKON_NAME] ? name : NULL, values[NIKON_FOLDER]));
  const uint64_t count = lengths[0] * lengths[1] * lengths[2];
  const uint64_t size = path_size(source->files.items[1]);
  if (size == count || size == 2 * count) {
    source->info.type = size == count ? ISOSLAB_UINT8 : ISOSLAB_UINT16;
    text_list_add(&source->notes, "The type of the samples follows from their file's size.");
  }
  return open_samples(header, spacing, values[NIKON_UNIT] ? values[NIKON_UNIT] : "mm",
                      (array_layout){0});
}

isoslab_status xtekct_open(isoslab_source *source) {
  static const char *const fields[] = {"[XTekCT]VoxelsX",    "[XTekCT]VoxelsY",
                                       "[XTekCT]VoxelsZ",    "[XTekCT]VoxelSizeX",
                                       "[XTekCT]VoxelSizeY", "[XTekCT]VoxelSizeZ",
                                       "[XTekCT]Units",      "[XTekCT]OutputFolderName",
                                       "[XTekCT]OutputName", NULL};
  source->info.format = "Nikon XTekCT";
  return header_run(source, fields, read_xtekct);
}

/* ---- Phoenix ---- */

enum { PCR_COUNTS, PCR_FORMAT = 3, PCR_STEP, PCR_NAME };

static isoslab_status read_pcr(text_header *header) {
  int64_t lengths[4] = {1, 1, 1, 1}, format = 0;
  double step = 0;
  ISOSLAB_TRY(read_sections(header));
  ISOSLAB_TRY(read_counts(header, PCR_COUNTS, lengths));
  ISOSLAB_TRY(header_integers(header, PCR_FORMAT, 1, &format));
  ISOSLAB_TRY(read_lengths(header, PCR_STEP, 1, &step));
  if (format != 1 && format != 5 && format != 10)
    return FAIL_FIELD(header, PCR_FORMAT, "1 (uint8), 5 (uint16) or 10 (float32)");
  const isoslab_type type = format == 1   ? ISOSLAB_UINT8
                            : format == 5 ? ISOSLAB_UINT16
                                          : ISOSLAB_FLOAT32;
  ISOSLAB_TRY(source_set_shape(header->source, header->file.path, type, lengths));
  ISOSLAB_TRY(add_samples(header, header->values[PCR_NAME], NULL));
  return open_samples(header, (double[]){step, step, step}, "mm", (array_layout){0});
}

isoslab_status pcr_open(isoslab_source *source) {
  static const char *const fields[] = {"[VolumeData]Volume_SizeX",
                                       "[VolumeData]Volume_SizeY",
                                       "[VolumeData]Volume_SizeZ",
                                       "[VolumeData]Format",
                                       "[VolumeData]VoxelSizeRec",
                                       "[VolumeData]VOL_File",
                                       NULL};
  source->info.format = "Phoenix PCR";
  return header_run(source, fields, read_pcr);
}
