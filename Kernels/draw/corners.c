/* Checks and reads the caller's meshes. */
#include "draw/canvas.h"
#include "volume/inputs.h"

#include <inttypes.h>
#include <math.h>

/* More than any memory holds, and few enough that no size overflows. */
#define MOST_ELEMENTS (UINT64_C(1) << 44)

static isoslab_status check_values(const isoslab_drawn_mesh *mesh, isoslab_fault *fault) {
  ISOSLAB_TRY(isoslab_check_tuples(mesh->values, mesh->value_type, mesh->component_count,
                                   "the mesh's values", fault));
  if ((unsigned)mesh->value_rule > ISOSLAB_VALUE_COLOUR)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%d is not a rule for values",
                        (int)mesh->value_rule);
  if (mesh->value_rule == ISOSLAB_VALUE_COLOUR &&
      (mesh->value_type != ISOSLAB_UINT8 || mesh->component_count > 4))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "colours are 1 to 4 components of uint8, not %d of %s",
                        mesh->component_count, isoslab_type_name(mesh->value_type));
  if (mesh->value_rule == ISOSLAB_VALUE_COMPONENT &&
      (mesh->component < 0 || mesh->component >= mesh->component_count))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is no component %d: the values have components 0 to %d",
                        mesh->component, mesh->component_count - 1);
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_drawn_mesh(isoslab_drawn_mesh *own, const isoslab_drawn_mesh *list,
                                        size_t index, isoslab_fault *fault) {
  *own = isoslab_drawn_mesh_defaults();
  /* The caller's elements may be shorter than ours, so the list is walked by their own size. */
  const void *given = list ? (const char *)list + index * list->struct_size : NULL;
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_drawn_mesh, model_to_world), "mesh",
                                   fault));
  if (own->point_type != ISOSLAB_FLOAT32 && own->point_type != ISOSLAB_FLOAT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "a mesh's points are float32 or float64");
  if (own->index_type != ISOSLAB_INT32 && own->index_type != ISOSLAB_INT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "a mesh's ids are int32 or int64");
  if (own->point_count > MOST_ELEMENTS || own->triangle_count > MOST_ELEMENTS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "mesh %zu has %" PRIu64 " points and %" PRIu64
                        " triangles; the limit for each is 2^44",
                        index, own->point_count, own->triangle_count);
  if (own->triangle_count > 0 && (!own->points || !own->triangles))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the points or triangles of mesh %zu are NULL", index);
  ISOSLAB_TRY(isoslab_check_tuples(own->points, own->point_type, 3, "the mesh's points", fault));
  ISOSLAB_TRY(isoslab_check_tuples(own->triangles, own->index_type, 3, "the mesh's ids", fault));
  ISOSLAB_TRY(isoslab_check_tuples(own->normals, ISOSLAB_FLOAT32, 3, "the mesh's normals", fault));
  ISOSLAB_TRY(isoslab_check_matrix(own->model_to_world, "model_to_world", fault));
  return own->values ? check_values(own, fault) : ISOSLAB_OK;
}

isoslab_status isoslab_refuse_ids(const isoslab_drawn_mesh *mesh, size_t mesh_number,
                                  isoslab_fault *fault) {
  uint64_t place = 0;
  while (place + 1 < 3 * mesh->triangle_count && isoslab_id_at(mesh, place) < mesh->point_count)
    place++;
  return ISOSLAB_FAIL(
      fault, ISOSLAB_ERROR_ARGUMENT,
      "triangle %" PRIu64 " of mesh %zu has point id %" PRId64 ", and there are %" PRIu64 " points",
      place / 3, mesh_number, (int64_t)isoslab_id_at(mesh, place), mesh->point_count);
}

static uint32_t colour_of(const uint8_t *tuple, int count) {
  const int step = count > 2;
  const uint8_t bytes[4] = {tuple[0], tuple[step], tuple[step + step],
                            count % 2 ? 255 : tuple[count - 1]};
  uint32_t colour;
  memcpy(&colour, bytes, sizeof colour);
  return colour;
}

static inline uint32_t value_bits(double value, double shift, double scale) {
  const float scaled = (float)((value - shift) * scale);
  return isnan(scaled) ? ISOSLAB_NAN_BITS : isoslab_bits_of_float(scaled);
}

#define DEFINE_CONVERSION(code, T)                                                                 \
  static void convert_##T(const isoslab_drawn_mesh *mesh, uint64_t begin, uint64_t count,          \
                          uint32_t *values) {                                                      \
    const uint64_t stride = (uint64_t)mesh->component_count;                                       \
    const T *tuples = (const T *)mesh->values + begin * stride;                                    \
    const double shift = mesh->value_shift, scale = mesh->value_scale;                             \
    if (mesh->value_rule == ISOSLAB_VALUE_COMPONENT) {                                             \
      tuples += mesh->component;                                                                   \
      for (uint64_t i = 0; i < count; i++)                                                         \
        values[i] = value_bits((double)tuples[i * stride], shift, scale);                          \
      return;                                                                                      \
    }                                                                                              \
    for (uint64_t i = 0; i < count; i++, tuples += stride) {                                       \
      double sum = 0;                                                                              \
      for (uint64_t j = 0; j < stride; j++)                                                        \
        sum += (double)tuples[j] * (double)tuples[j];                                              \
      values[i] = value_bits(sqrt(sum), shift, scale);                                             \
    }                                                                                              \
  }
ISOSLAB_ALL_TYPES(DEFINE_CONVERSION)

void isoslab_convert_values(const isoslab_drawn_mesh *mesh, uint64_t begin, uint64_t end,
                            uint32_t *values) {
  if (mesh->value_rule == ISOSLAB_VALUE_COLOUR) {
    for (uint64_t i = begin; i < end; i++)
      values[i - begin] = colour_of((const uint8_t *)mesh->values + i * mesh->component_count,
                                    mesh->component_count);
    return;
  }
#define CONVERSION_CASE(code, T)                                                                   \
  case code: convert_##T(mesh, begin, end - begin, values); break;
  switch (mesh->value_type) { ISOSLAB_ALL_TYPES(CONVERSION_CASE) }
}

void isoslab_gather_corners(const isoslab_drawn_mesh *mesh, const isoslab_projection *view,
                            uint64_t triangle, isoslab_corners *corners) {
  isoslab_gather_points(mesh, view, triangle, corners->points);
  for (uint64_t i = 0; i < 3; i++) {
    const uint64_t id = isoslab_id_at(mesh, 3 * triangle + i);
    const uint64_t normal = mesh->has_cell_normals ? triangle : id;
    const uint64_t value = mesh->has_cell_values ? triangle : id;
    for (uint64_t axis = 0; axis < 3; axis++)
      corners->normals[3 * i + axis] = mesh->normals ? mesh->normals[3 * normal + axis] : 0;
    corners->values[i] = 0;
    if (mesh->values)
      isoslab_convert_values(mesh, value, value + 1, &corners->values[i]);
  }
}
