/* A TIFF that both ImageJ and libtiff read at any size: all pages' directories, and then all
 * samples in one run. ImageJ takes no BigTIFF, and needs only the first directory. libtiff needs
 * all, and accepts BigTIFF's 64-bit type for the offset of a page that starts beyond 4 GiB. */
#include "volumes/fields/field.h"

#include "common/decimal.h"
#include "common/frame.h"

#include <math.h>

enum { ASCII = 2, SHORT = 3, LONG = 4, RATIONAL = 5, LONG8 = 16 };
enum { UNSIGNED = 1, SIGNED = 2, FLOAT = 3 };
/* The file's first bytes: its signature, the two resolutions, and the description. */
enum { RESOLUTIONS_OFFSET = 8, DESCRIPTION_OFFSET = 24, FIRST_DIRECTORY_OFFSET = 1024 };
enum { TAG_COUNT = 14, TAG_SIZE = 12, DIRECTORY_SIZE = 2 + TAG_COUNT * TAG_SIZE + 4 };
/* Each later page has its directory, and then its samples' offset in 64 bits. */
enum { LATER_PAGES_OFFSET = 2048, PAGE_SIZE = DIRECTORY_SIZE + 8 };
_Static_assert(PAGE_SIZE *ISOSLAB_MAX_AXIS_LENGTH < UINT32_MAX / 4 * 3,
               "directories fit in 32 bits");

typedef struct fraction {
  uint32_t above, below;
} fraction;

/* The last convergent of the continued fraction that fits; some readers take its parts as signed.
 */
static fraction as_fraction(double number) {
  double above[2] = {0, 1}, below[2] = {1, 0}, rest = number;
  while (fabs(above[1] - number * below[1]) > 1e-15 * above[1] || below[1] == 0 || above[1] == 0) {
    const double whole = floor(rest);
    const double next[2] = {whole * above[1] + above[0], whole * below[1] + below[0]};
    if (!(next[0] <= INT32_MAX && next[1] <= INT32_MAX))
      break;
    above[0] = above[1];
    below[0] = below[1];
    above[1] = next[0];
    below[1] = next[1];
    rest = 1 / (rest - whole);
  }
  return (fraction){(uint32_t)above[1], (uint32_t)below[1]};
}

const char *tiff_find_problem(const isoslab_field_file *field) {
  const isoslab_volume *grid = field->grid;
  if (grid->dims[0] * grid->dims[1] * isoslab_type_size(grid->type) > UINT32_MAX)
    return "a TIFF file cannot hold a slice of 4 GiB; choose another format";
  for (int axis = 0; axis < 2; ++axis) {
    const double spacing = fabs(grid->spacing[axis]);
    const fraction resolution = as_fraction(1 / spacing);
    if (!(fabs(resolution.above * spacing - resolution.below) < 1e-6 * resolution.below))
      return "a TIFF file cannot hold this spacing; give it in another unit, or choose another "
             "format";
  }
  return NULL;
}

static void print_value(field_part *part, const char *key, const double *numbers, int count) {
  header_print(part, "%s=", key);
  header_print_numbers(part, numbers, count, ',');
  header_print(part, "\n");
}

/* ImageJ's origin is the pixel that lies at 0. It drops the keys that it does not know. */
static void print_description(field_part *part, const isoslab_volume *grid) {
  static const char *const origin_keys[] = {"xorigin", "yorigin", "zorigin"};
  const frame_words frame = frame_describe(part->field->space, part->field->unit);
  header_print(part, "ImageJ=1.11a\nimages=%d\nslices=%d\n", (int)grid->dims[2],
               (int)grid->dims[2]);
  if (*frame.unit)
    header_print(part, "unit=%s\n", frame.unit);
  print_value(part, "spacing", &grid->spacing[2], 1);
  header_print(part, "loop=false\n");
  for (int axis = 0; axis < 3; ++axis)
    if (grid->origin[axis] != 0)
      print_value(part, origin_keys[axis], &(double){-grid->origin[axis] / grid->spacing[axis]}, 1);
  print_value(part, "isoslab_pixel", grid->spacing, 2);
  if (!field_is_upright(grid))
    print_value(part, "isoslab_direction", grid->direction, 9);
  if (*frame.space)
    header_print(part, "isoslab_space=%s\n", frame.space);
  header_put(part, "", 1);
}

static void pad_to(field_part *part, uint64_t offset) {
  while (part->offset < offset)
    header_put(part, "", 1);
}

static uint64_t directory_offset(int64_t page) {
  return page ? LATER_PAGES_OFFSET + (page - 1) * PAGE_SIZE : FIRST_DIRECTORY_OFFSET;
}

static uint64_t samples_offset(const field_part *part) {
  return (directory_offset(part->field->grid->dims[2]) + 15) / 16 * 16;
}

/* Only the first page has a description. */
static void put_page(field_part *part, int64_t page, uint64_t description_size) {
  const int64_t *dims = part->field->grid->dims;
  const uint64_t slice_size = part->total / dims[2];
  const uint64_t start = samples_offset(part) + page * slice_size;
  const bool is_far = start > UINT32_MAX;
  const uint64_t kind = part->type >= ISOSLAB_FLOAT32 ? FLOAT : part->type % 2 ? UNSIGNED : SIGNED;
  const struct {
    uint16_t tag, type;
    uint64_t count, value;
  } tags[] = {
      {254, LONG, 1, 0},
      {256, LONG, 1, dims[0]},
      {257, LONG, 1, dims[1]},
      {258, SHORT, 1, 8 * isoslab_type_size(part->type)},
      {259, SHORT, 1, 1}, /* not compressed */
      {262, SHORT, 1, 1}, /* 0 is black */
      {270, ASCII, description_size, DESCRIPTION_OFFSET},
      {273, is_far ? LONG8 : LONG, 1, is_far ? directory_offset(page) + DIRECTORY_SIZE : start},
      {277, SHORT, 1, 1},
      {278, LONG, 1, dims[1]},
      {279, LONG, 1, slice_size},
      {282, RATIONAL, 1, RESOLUTIONS_OFFSET},
      {283, RATIONAL, 1, RESOLUTIONS_OFFSET + sizeof(fraction)},
      {296, SHORT, 1, 1}, /* the description has the unit */
      {339, SHORT, 1, kind}};
  _Static_assert(IO_COUNT(tags) == TAG_COUNT + 1, "all but the description are counted");
  pad_to(part, directory_offset(page));
  header_put(part, &(uint16_t){TAG_COUNT + (description_size > 0)}, 2);
  for (size_t i = 0; i < IO_COUNT(tags); ++i) {
    const uint32_t words[] = {tags[i].tag | (uint32_t)tags[i].type << 16, (uint32_t)tags[i].count,
                              (uint32_t)tags[i].value};
    header_put(part, words, tags[i].count ? sizeof words : 0);
  }
  header_put(part, &(uint32_t){page + 1 < dims[2] ? (uint32_t)directory_offset(page + 1) : 0}, 4);
  header_put(part, &start, is_far ? sizeof start : 0);
}

static void put_header(field_part *part) {
  const isoslab_volume grid = field_plain_grid(part->field->grid);
  const fraction resolutions[] = {as_fraction(1 / grid.spacing[0]),
                                  as_fraction(1 / grid.spacing[1])};
  header_put(part, "II*", 4);
  header_put(part, &(uint32_t){FIRST_DIRECTORY_OFFSET}, 4);
  header_put(part, resolutions, sizeof resolutions);
  print_description(part, &grid); /* Its 15 numbers and its words take under 700 bytes. */
  const uint64_t description_size = part->offset - DESCRIPTION_OFFSET;
  for (int64_t page = 0; page < grid.dims[2]; ++page)
    put_page(part, page, page ? 0 : description_size);
  pad_to(part, samples_offset(part));
}

void write_tiff(field_part *part) {
  if (part->first == 0)
    put_header(part);
  part->offset = samples_offset(part);
  field_write_samples(part);
}
