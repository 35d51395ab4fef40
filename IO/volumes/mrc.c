/* MRC and CCP4 maps, after the MRC2014 specification. Samples stay in the file's order, and the
 * direction matrix takes its columns, rows and sections to the axes of the cell. */
#include "volumes/bytes.h"
#include "volumes/file_start.h"
#include "volumes/stored_array.h"

#include <math.h>

/* The header's words, from 0. Those that have one for each axis come in threes. */
enum {
  LENGTHS = 0,
  MODE = 3,
  STARTS = 4,
  INTERVALS = 7,
  CELL_LENGTHS = 10,
  CELL_ANGLES = 13,
  AXIS_MAP = 16,
  MAXIMUM = 20,
  SPACE_GROUP = 22,
  EXTENSION_BYTES = 23,
  IMOD_STAMP = 38,
  IMOD_FLAGS = 39,
  ORIGIN = 49,
  HEADER_BYTES = 1024
};
enum { MODE_BYTES = 0, MODE_SHORTS = 1, MODE_FLOATS = 2, MODE_USHORTS = 6, MODE_HALVES = 12 };

typedef struct mrc_header {
  file_start start;
  bool big_endian;
} mrc_header;

static int32_t integer_at(const mrc_header *header, int word) {
  return (int32_t)bytes_to_unsigned(header->start.bytes + 4 * word, 4, header->big_endian);
}

static double real_at(const mrc_header *header, int word) {
  return bytes_to_real(header->start.bytes + 4 * word, 4, header->big_endian);
}

/* Some writers leave the map at zero, which stands for 1, 2, 3. */
static bool read_axis_map(const mrc_header *header, int axes[3]) {
  unsigned seen = 0;
  for (int i = 0; i < 3; ++i) {
    const uint32_t number = (uint32_t)integer_at(header, AXIS_MAP + i);
    if (number > 3)
      return false;
    axes[i] = number ? (int)number - 1 : i;
    seen |= 1u << axes[i];
  }
  return seen == 7;
}

/* Old files have no stamp for their byte order, and others a wrong one. */
static bool is_plausible(const mrc_header *header, int axes[3]) {
  for (int i = 0; i < 3; ++i)
    if ((uint32_t)integer_at(header, LENGTHS + i) >= ISOSLAB_MAX_AXIS_LENGTH)
      return false;
  return (uint32_t)integer_at(header, MODE) <= UINT8_MAX && read_axis_map(header, axes);
}

/* The standard's bytes are signed. IMOD's are only if a flag says so, and other programs give
 * themselves away by their maximum. */
static bool has_unsigned_bytes(const mrc_header *header) {
  enum { STAMP = 1146047817, IS_SIGNED = 1 };
  return integer_at(header, IMOD_STAMP) == STAMP ? !(integer_at(header, IMOD_FLAGS) & IS_SIGNED)
                                                 : real_at(header, MAXIMUM) > INT8_MAX;
}

static isoslab_status read_shape(isoslab_source *source, const mrc_header *header) {
  enum { FIRST_STACK_GROUP = 401, LAST_STACK_GROUP = 630 };
  const char *path = source->files.items[0];
  isoslab_type type;
  switch (integer_at(header, MODE)) {
  case MODE_BYTES: type = has_unsigned_bytes(header) ? ISOSLAB_UINT8 : ISOSLAB_INT8; break;
  case MODE_SHORTS: type = ISOSLAB_INT16; break;
  case MODE_FLOATS: type = ISOSLAB_FLOAT32; break;
  case MODE_USHORTS:
  case MODE_HALVES: type = ISOSLAB_UINT16; break;
  default:
    return FAIL_FILE(&source->fault, path,
                     "its mode is %d; only the real samples of modes 0, 1, 2, 6 and 12 can be read",
                     integer_at(header, MODE));
  }
  int64_t lengths[4] = {1, 1, 1, 1};
  for (int i = 0; i < 3; ++i)
    lengths[i] = integer_at(header, LENGTHS + i);
  const int32_t group = integer_at(header, SPACE_GROUP), depth = integer_at(header, INTERVALS + 2);
  if (group >= FIRST_STACK_GROUP && group <= LAST_STACK_GROUP) {
    if (depth < 1 || lengths[2] % depth)
      return FAIL_FILE(&source->fault, path, "its sections do not divide into volumes of %d",
                       depth);
    lengths[3] = lengths[2] / depth;
    lengths[2] = depth;
  }
  return source_set_shape(source, path, type, lengths);
}

static double cosine_of(double degrees) {
  return degrees == 90 || degrees == 0 ? 0 : cos(degrees * (M_PI / 180));
}

/* As crystallographers place a cell: a along x, and b in the plane of x and y. */
static void find_cell_axes(const mrc_header *header, double axes[3][3]) {
  const double alpha = cosine_of(real_at(header, CELL_ANGLES));
  const double beta = cosine_of(real_at(header, CELL_ANGLES + 1));
  const double gamma = cosine_of(real_at(header, CELL_ANGLES + 2));
  const double sine = sqrt(1 - gamma * gamma), lean = (alpha - beta * gamma) / sine;
  const double found[3][3] = {
      {1, 0, 0}, {gamma, sine, 0}, {beta, lean, sqrt(1 - beta * beta - lean * lean)}};
  memcpy(axes, found, sizeof found);
}

static void read_grid(isoslab_source *source, const mrc_header *header, const int map[3]) {
  isoslab_source_info *info = &source->info;
  double axes[3][3], voxel[3];
  find_cell_axes(header, axes);
  bool has_origin = false;
  for (int axis = 0; axis < 3; ++axis) {
    const int32_t intervals = integer_at(header, INTERVALS + axis);
    voxel[axis] = intervals > 0 ? real_at(header, CELL_LENGTHS + axis) / intervals : 0;
    /* Before 2000 these words held other things. */
    if (file_start_has(&header->start, 208, "MAP", 3))
      info->origin[axis] = real_at(header, ORIGIN + axis);
    has_origin |= info->origin[axis] != 0;
  }
  if (voxel[0] > 0)
    source_set_unit(source, "Å");
  for (int i = 0; i < 3; ++i) {
    const int axis = map[i];
    info->spacing[i] = voxel[axis] > 0 ? voxel[axis] : voxel[0] > 0 ? voxel[0] : 1;
    const double shift = has_origin ? 0 : integer_at(header, STARTS + i) * info->spacing[i];
    for (int row = 0; row < 3; ++row) {
      info->direction[3 * row + i] = axes[axis][row];
      info->origin[row] += axes[axis][row] * shift;
    }
  }
  if (voxel[0] > 0 && !(voxel[2] > 0) && map[2] == 2)
    source_assume_z_spacing(source);
}

isoslab_status mrc_open(isoslab_source *source) {
  const char *path = source->files.items[0];
  mrc_header header = {.big_endian = false};
  int map[3];
  source->info.format = "MRC";
  ISOSLAB_TRY(file_start_of(path, HEADER_BYTES, &header.start, &source->fault));
  header.big_endian = !is_plausible(&header, map);
  if (!is_plausible(&header, map))
    return FAIL_FILE(&source->fault, path,
                     "damaged, or of another format: its lengths, mode or order of axes are not "
                     "those of an MRC file");
  ISOSLAB_TRY(read_shape(source, &header));
  read_grid(source, &header, map);
  const array_layout layout = {
      .codec = header.start.codec,
      .big_endian = header.big_endian,
      .skipped_bytes = HEADER_BYTES + (int64_t)(uint32_t)integer_at(&header, EXTENSION_BYTES),
      .is_half = integer_at(&header, MODE) == MODE_HALVES};
  return stored_array_open(source, &layout);
}
