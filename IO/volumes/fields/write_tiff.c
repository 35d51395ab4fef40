/* ImageJ's TIFF: the first page's directory, all samples in one run, and then the other pages'
 * directories. Past 4 GB those are left out, as ImageJ does. */
#include "volumes/fields/field.h"

#include "common/decimal.h"
#include "common/frame.h"

#include <math.h>

enum { ASCII = 2, SHORT = 3, LONG = 4, RATIONAL = 5 };
enum { UNSIGNED = 1, SIGNED = 2, FLOAT = 3 };
/* The file's first bytes: its signature, the two resolutions, and the description. */
enum { RESOLUTIONS_OFFSET = 8, DESCRIPTION_OFFSET = 24, FIRST_DIRECTORY_OFFSET = 1024 };
enum { TAG_COUNT = 14, TAG_SIZE = 12, DIRECTORY_SIZE = 2 + TAG_COUNT * TAG_SIZE + 4 };
enum { SAMPLES_OFFSET = 2048 };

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
  if (grid->dims[0] * grid->dims[1] * isoslab_type_size(grid->type) > UINT32_MAX - SAMPLES_OFFSET)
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

/* Only the first page has a description. */
static void put_directory(field_part *part, int64_t page, uint64_t description_size,
                          uint64_t next_offset) {
  const int64_t *dims = part->field->grid->dims;
  const uint64_t slice_size = part->total / dims[2];
  const uint64_t kind = part->type >= ISOSLAB_FLOAT32 ? FLOAT : part->type % 2 ? UNSIGNED : SIGNED;
  const struct {
    uint16_t tag, type;
    uint64_t count, value;
  } tags[] = {{254, LONG, 1, 0},
              {256, LONG, 1, dims[0]},
              {257, LONG, 1, dims[1]},
              {258, SHORT, 1, 8 * isoslab_type_size(part->type)},
              {259, SHORT, 1, 1}, /* not compressed */
              {262, SHORT, 1, 1}, /* 0 is black */
              {270, ASCII, description_size, DESCRIPTION_OFFSET},
              {273, LONG, 1, SAMPLES_OFFSET + page * slice_size},
              {277, SHORT, 1, 1},
              {278, LONG, 1, dims[1]},
              {279, LONG, 1, slice_size},
              {282, RATIONAL, 1, RESOLUTIONS_OFFSET},
              {283, RATIONAL, 1, RESOLUTIONS_OFFSET + sizeof(fraction)},
              {296, SHORT, 1, 1}, /* the description has the unit */
              {339, SHORT, 1, kind}};
  _Static_assert(IO_COUNT(tags) == TAG_COUNT + 1, "all but the description are counted");
  header_put(part, &(uint16_t){TAG_COUNT + (description_size > 0)}, 2);
  for (size_t i = 0; i < IO_COUNT(tags); ++i) {
    const uint32_t words[] = {tags[i].tag | (uint32_t)tags[i].type << 16, (uint32_t)tags[i].count,
                              (uint32_t)tags[i].value};
    header_put(part, words, tags[i].count ? sizeof words : 0);
  }
  header_put(part, &(uint32_t){(uint32_t)next_offset}, 4);
}

void write_tiff(field_part *part) {
  const isoslab_volume grid = field_plain_grid(part->field->grid);
  const uint64_t samples_end = SAMPLES_OFFSET + part->total;
  const uint64_t tail_offset = samples_end + samples_end % 2;
  const int64_t page_count =
      tail_offset + grid.dims[2] * DIRECTORY_SIZE <= UINT32_MAX ? grid.dims[2] : 1;
  const fraction resolutions[] = {as_fraction(1 / grid.spacing[0]),
                                  as_fraction(1 / grid.spacing[1])};
  header_put(part, "II*", 4);
  header_put(part, &(uint32_t){FIRST_DIRECTORY_OFFSET}, 4);
  header_put(part, resolutions, sizeof resolutions);
  print_description(part, &grid); /* Its 15 numbers and its words take under 700 bytes. */
  const uint64_t description_size = part->offset - DESCRIPTION_OFFSET;
  pad_to(part, FIRST_DIRECTORY_OFFSET);
  put_directory(part, 0, description_size, page_count > 1 ? tail_offset : 0);
  pad_to(part, SAMPLES_OFFSET);
  field_write_samples(part);
  if (part->first + part->count < part->total)
    return;
  /* The tail goes out as the header of a part without samples. */
  part->first = part->count = 0;
  part->offset = samples_end;
  pad_to(part, tail_offset);
  for (int64_t page = 1; page < page_count; ++page)
    put_directory(part, page, 0, page + 1 < page_count ? part->offset + DIRECTORY_SIZE : 0);
}
