/* The arrays of a mesh: where each lives in the public struct, and those that need no device. */
#include "mesh/builder.h"

#include "isoslab_draw.h"
#include "mesh/ranges.h"
#include "volume/threshold.h"

#include <math.h>
#include <stdlib.h>

#define FILL_GRAIN (UINT64_C(1) << 17)

void **isoslab_mesh_member(isoslab_mesh *mesh, size_t column) {
  switch (column) {
  case ISOSLAB_COLUMN_POINTS: return &mesh->points;
  case ISOSLAB_COLUMN_NORMALS: return (void **)&mesh->normals;
  case ISOSLAB_COLUMN_GRADIENTS: return (void **)&mesh->gradients;
  case ISOSLAB_COLUMN_SCALARS: return &mesh->scalars;
  case ISOSLAB_COLUMN_TRIANGLES: return &mesh->triangles;
  case ISOSLAB_COLUMN_OFFSETS: return &mesh->offsets;
  case ISOSLAB_COLUMN_LABELS: return (void **)&mesh->labels;
  case ISOSLAB_COLUMN_WIDE_LABELS: return (void **)&mesh->wide_labels;
  default: return &mesh->point_arrays[column - ISOSLAB_COLUMN_ARRAYS]; /* cell arrays follow */
  }
}

isoslab_mesh isoslab_empty_mesh(const isoslab_builder *builder, void **arrays) {
  return (isoslab_mesh){.point_type = builder->point_type,
                        .index_type = builder->has_wide_ids ? ISOSLAB_INT64 : ISOSLAB_INT32,
                        .point_arrays = arrays,
                        .point_array_count = builder->point_array_count,
                        .cell_arrays = arrays + builder->point_array_count,
                        .cell_array_count = builder->cell_array_count,
                        .device = builder->device ? builder->device->name : NULL};
}

isoslab_handle isoslab_mesh_handle(const isoslab_mesh *mesh) {
  return mesh ? ((const isoslab_whole_mesh *)mesh)->handle : 0;
}

void isoslab_mesh_destroy(isoslab_mesh *mesh) {
  if (!mesh)
    return;
  for (size_t i = 0; i < ISOSLAB_COLUMN_ARRAYS + mesh->point_array_count + mesh->cell_array_count;
       i++) {
    if (mesh->device)
      isoslab_release_device_array(((isoslab_whole_mesh *)mesh)->device_arrays[i]);
    else
      isoslab_free(*isoslab_mesh_member(mesh, i));
  }
  free(((isoslab_whole_mesh *)mesh)->ranges);
  isoslab_images_destroy(mesh->images);
  free(mesh);
}

typedef struct filling {
  void *data;
  isoslab_type type;
  double value;
  uint64_t at;
  const int64_t *label; /* if not NULL, it replaces the value */
} filling;

static void fill_constant(void *user, uint64_t begin, uint64_t end) {
  filling task = *(const filling *)user;
#define CONSTANT_CASE(code, T)                                                                     \
  case code: {                                                                                     \
    const T value = task.label ? (T)task.label[0] : (T)task.value;                                 \
    for (uint64_t i = task.at + begin; i < task.at + end; i++)                                     \
      ((T *)task.data)[i] = value;                                                                 \
    break;                                                                                         \
  }
  switch (task.type) { ISOSLAB_ALL_TYPES(CONSTANT_CASE) }
}

/* Caps have points even for an isovalue that the type cannot hold. */
static double nearest_within(isoslab_type type, double value) {
  if (type >= ISOSLAB_FLOAT32)
    return value;
  isoslab_integer_range range = isoslab_range_of(type);
  return fmin(fmax(value, range.lowest), nextafter(range.end, 0));
}

void isoslab_fill_scalars(const isoslab_builder *builder, isoslab_team *team, size_t surface,
                          uint64_t at, uint64_t count) {
  const isoslab_column *column = &builder->columns[ISOSLAB_COLUMN_SCALARS];
  filling task = {.data = column->data, .type = builder->scalar_type, .at = at};
  if (builder->options->wide_labels)
    task.label = &builder->options->wide_labels[surface];
  else
    task.value = nearest_within(task.type, builder->options->isovalues[surface]);
  if (column->element_size)
    isoslab_parallel_for(team, count, FILL_GRAIN, fill_constant, &task);
  isoslab_note_constant(builder, ISOSLAB_COLUMN_SCALARS, at, count);
}

void isoslab_fill_labels(const isoslab_builder *builder, isoslab_team *team, size_t surface,
                         uint64_t at, uint64_t count) {
  if (!builder->options->wide_labels)
    return;
  bool is_wide = builder->columns[ISOSLAB_COLUMN_WIDE_LABELS].element_size;
  filling task = {builder->columns[ISOSLAB_COLUMN_LABELS + is_wide].data,
                  is_wide ? ISOSLAB_INT64 : ISOSLAB_INT32, 0, at,
                  &builder->options->wide_labels[surface]};
  isoslab_parallel_for(team, count, FILL_GRAIN, fill_constant, &task);
  isoslab_note_constant(builder, ISOSLAB_COLUMN_LABELS + is_wide, at, count);
}

static void fill_multiples(void *user, uint64_t begin, uint64_t end) {
  filling task = *(const filling *)user;
  begin += task.at;
  end += task.at;
  if (task.type == ISOSLAB_INT64) {
    for (uint64_t i = begin; i < end; i++)
      ((uint64_t *)task.data)[i] = 3 * i;
  } else {
    uint32_t offset = 3 * (uint32_t)begin;
    for (uint64_t i = begin; i < end; i++, offset += 3)
      ((uint32_t *)task.data)[i] = offset;
  }
}

void isoslab_fill_offsets(const isoslab_builder *builder, isoslab_team *team, uint64_t at,
                          uint64_t count) {
  const isoslab_column *column = &builder->columns[ISOSLAB_COLUMN_OFFSETS];
  filling task = {column->data, builder->has_wide_ids ? ISOSLAB_INT64 : ISOSLAB_INT32, 0, at, NULL};
  if (column->element_size)
    isoslab_parallel_for(team, count, FILL_GRAIN, fill_multiples, &task);
}
