/* NIfTI-1, or NIfTI-2 if an axis is too long for it. The geometry is an sform, which can hold a
 * shear; the offsets below are those of nifti1.h and nifti2.h. */
#include "volumes/fields/field.h"

#include "common/frame.h"
#include "common/length_unit.h"

#include <math.h>

enum { SCANNER_SPACE = 1, METRE = 1, MILLIMETRE = 2, MICROMETRE = 3 };

static const int16_t type_codes[] = {256, 2, 4, 512, 8, 768, 1024, 1280, 16, 64};

typedef struct header_layout {
  int32_t size;
  char magic[8];
  size_t magic_at, magic_size;
  size_t integer_size, real_size, code_size, unit_size;
  size_t type_at, dims_at, spacing_at, offset_at, slope_at, unit_at, sform_code_at, sform_at;
} header_layout;

static const header_layout layouts[] = {
    {348, "n+1", 344, 4, 2, 4, 2, 1, 70, 40, 76, 108, 112, 123, 254, 280},
    {540,
     {'n', '+', '2', 0, '\r', '\n', 032, '\n'},
     4,
     8,
     8,
     8,
     4,
     4,
     12,
     16,
     104,
     168,
     176,
     500,
     348,
     400}};

static const header_layout *layout_for(const isoslab_volume *grid) {
  return &layouts[IO_MAX(IO_MAX(grid->dims[0], grid->dims[1]), grid->dims[2]) > INT16_MAX];
}

typedef struct nifti_geometry {
  int unit;
  double spacing[4]; /* after the sign of the quaternion, which is not used */
  double rows[12];
} nifti_geometry;

/* NIfTI knows three units, so another one becomes the nearest of them. Its space is always RAS. */
static nifti_geometry geometry_of(const isoslab_field_file *field) {
  const isoslab_volume grid = field_plain_grid(field->grid);
  const char *unit = field->unit ? field->unit : "";
  const double millimetres = length_unit_ratio(unit, "mm");
  nifti_geometry geometry = {.spacing = {1}};
  double scale = 1;
  if (millimetres > 0) {
    geometry.unit = millimetres < 1 ? MICROMETRE : millimetres < 1000 ? MILLIMETRE : METRE;
    scale = length_unit_ratio(unit, (const char *[]){"m", "mm", "um"}[geometry.unit - METRE]);
  }
  const frame_words frame = frame_describe(field->space, NULL);
  for (int row = 0; row < 3; ++row) {
    const double factor = frame.space[row] && frame.space[row] != "RAS"[row] ? -scale : scale;
    geometry.spacing[1 + row] = scale * grid.spacing[row];
    for (int axis = 0; axis < 3; ++axis)
      geometry.rows[4 * row + axis] = factor * grid.direction[3 * row + axis] * grid.spacing[axis];
    geometry.rows[4 * row + 3] = factor * grid.origin[row];
  }
  return geometry;
}

const char *nifti_find_problem(const isoslab_field_file *field) {
  const nifti_geometry geometry = geometry_of(field);
  for (int axis = 0; axis < 3 && layout_for(field->grid)->real_size == sizeof(float); ++axis) {
    const double origin = geometry.rows[4 * axis + 3], spacing = geometry.spacing[1 + axis];
    if (!isnormal((float)spacing) || !(fabs((float)origin - origin) <= spacing / 4))
      return "NIfTI's 32-bit numbers cannot hold this spacing and origin; choose another format";
  }
  return NULL;
}

static void put_integer(uint8_t *at, size_t size, int64_t number) {
  for (size_t i = 0; i < size; ++i)
    at[i] = (uint8_t)(number >> 8 * i);
}

static void put_reals(uint8_t *at, size_t size, const double *numbers, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    const double wide = numbers[i] + 0.0; /* no -0 */
    const float narrow = (float)wide;
    memcpy(at + i * size, size == sizeof wide ? (const void *)&wide : &narrow, size);
  }
}

size_t nifti_make_header(const isoslab_field_file *field, uint8_t header[NIFTI_HEADER_ROOM]) {
  const isoslab_volume *grid = field->grid;
  const header_layout *layout = layout_for(grid);
  const nifti_geometry geometry = geometry_of(field);
  const size_t size = layout->size + 4; /* Four zeros say that no extension follows. */
  memset(header, 0, NIFTI_HEADER_ROOM);
  put_integer(header, 4, layout->size);
  memcpy(header + layout->magic_at, layout->magic, layout->magic_size);
  put_integer(header + layout->type_at, 2, type_codes[grid->type]);
  put_integer(header + layout->type_at + 2, 2, 8 * (int64_t)isoslab_type_size(grid->type));
  for (size_t i = 0; i < 8; ++i)
    put_integer(header + layout->dims_at + i * layout->integer_size, layout->integer_size,
                i == 0   ? 3
                : i <= 3 ? grid->dims[i - 1]
                         : 1);
  put_reals(header + layout->spacing_at, layout->real_size, geometry.spacing, 4);
  if (layout == layouts)
    put_reals(header + layout->offset_at, layout->real_size, &(double){(double)size}, 1);
  else
    put_integer(header + layout->offset_at, layout->integer_size, (int64_t)size);
  put_reals(header + layout->slope_at, layout->real_size, &(double){1}, 1);
  put_integer(header + layout->unit_at, layout->unit_size, geometry.unit);
  put_integer(header + layout->sform_code_at, layout->code_size, SCANNER_SPACE);
  put_reals(header + layout->sform_at, layout->real_size, geometry.rows, 12);
  return size;
}

void write_nifti(field_part *part) {
  uint8_t header[NIFTI_HEADER_ROOM];
  header_put(part, header, nifti_make_header(part->field, header));
  field_write_samples(part);
}
