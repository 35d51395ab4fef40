/* STL: binary, or with groups text, since only that has named solids. A facet holds its corners'
 * coordinates, so points are looked up in the store. */
#include "common/decimal.h"
#include "meshes/writing/mesh_file.h"
#include "platform/extensions.h"

#include <math.h>

enum { TITLE_SIZE = 80, FACET_SIZE = 50, PAGE_POINTS = 512, PAGE_COUNT = 8 };
enum { TEXT_SIZE = 128 + 12 * DECIMAL_ROOM + 2 * sizeof(mesh_name) };

/* Triangles come in the order of their cells, so their points lie in a few places that advance
 * steadily: the two rows around the cell in each of its two slices. A cache of a few pages is
 * therefore enough. */
typedef struct point_cache {
  const mesh_store *store;
  int64_t numbers[PAGE_COUNT];
  uint64_t last_use[PAGE_COUNT];
  uint64_t clock;
  union {
    float floats[3 * PAGE_POINTS];
    double doubles[3 * PAGE_POINTS];
  } pages[PAGE_COUNT];
} point_cache;

static int load_page(point_cache *cache, int64_t number) {
  int oldest = 0;
  for (int slot = 1; slot < PAGE_COUNT; ++slot)
    if (cache->last_use[slot] < cache->last_use[oldest])
      oldest = slot;
  const uint64_t first = (uint64_t)number * PAGE_POINTS;
  const uint64_t left = cache->store->count[MESH_POINTS] - first;
  mesh_store_read_points(cache->store, first, left < PAGE_POINTS ? left : PAGE_POINTS,
                         &cache->pages[oldest], NULL);
  cache->numbers[oldest] = number;
  return oldest;
}

static inline void look_up(point_cache *cache, uint64_t id, double point[3]) {
  const int64_t number = (int64_t)(id / PAGE_POINTS);
  /* No early exit: which page a corner needs is too random for the branch predictor. */
  int slot = -1;
  for (int i = 0; i < PAGE_COUNT; ++i)
    slot += (i + 1) * (cache->numbers[i] == number);
  if (slot < 0)
    slot = load_page(cache, number);
  cache->last_use[slot] = ++cache->clock;
  const size_t start = 3 * (id % PAGE_POINTS);
  for (int axis = 0; axis < 3; ++axis)
    point[axis] = cache->store->point_type == ISOSLAB_FLOAT64
                      ? cache->pages[slot].doubles[start + axis]
                      : cache->pages[slot].floats[start + axis];
}

/* The normal, and then the corners. */
typedef struct facet {
  float vectors[4][3];
} facet;

static void require_apart(const mesh_store *store, const double a[3], const double b[3]) {
  bool differ = false, stay_apart = false;
  for (int axis = 0; axis < 3; ++axis) {
    differ |= a[axis] != b[axis];
    stay_apart |= (float)a[axis] != (float)b[axis];
  }
  if (differ && !stay_apart)
    output_fail(store->space.output, ISOSLAB_ERROR_LIMIT,
                "STL holds float32, in which these points would run together; write .ply, .obj or "
                ".vtp, which keep float64");
}

/* A triangle without area gets a zero normal, which readers take as "work it out". */
static inline facet make_facet(point_cache *cache, const int64_t ids[3]) {
  double corners[3][3], u[3], v[3];
  facet made;
  for (int corner = 0; corner < 3; ++corner)
    look_up(cache, ids[corner], corners[corner]);
  for (int corner = 0; corner < 3 && cache->store->point_type == ISOSLAB_FLOAT64; ++corner)
    require_apart(cache->store, corners[corner], corners[(corner + 1) % 3]);
  for (int axis = 0; axis < 3; ++axis) {
    u[axis] = corners[1][axis] - corners[0][axis];
    v[axis] = corners[2][axis] - corners[0][axis];
    for (int corner = 0; corner < 3; ++corner)
      made.vectors[1 + corner][axis] = (float)corners[corner][axis];
  }
  const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                            u[0] * v[1] - u[1] * v[0]};
  const double square = normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2];
  const double scale = isnormal(square) ? 1.0 / sqrt(square) : 0.0;
  for (int axis = 0; axis < 3; ++axis)
    made.vectors[0][axis] = scale > 0.0 ? (float)(normal[axis] * scale) : 0.0F;
  return made;
}

static void start_cache(point_cache *cache, const mesh_store *store) {
  cache->store = store;
  cache->clock = 0;
  for (int slot = 0; slot < PAGE_COUNT; ++slot) {
    cache->numbers[slot] = -1;
    cache->last_use[slot] = 0;
  }
}

static char *encode_records(const mesh_file *file, triangle_batch batch, char *out) {
  const uint16_t attribute = file->labels.values ? (uint16_t)file->labels.values[batch.surface] : 0;
  point_cache cache;
  start_cache(&cache, &file->store);
  for (size_t i = 0; i < batch.count; ++i) {
    const facet made = make_facet(&cache, batch.ids + 3 * i);
    memcpy(out + i * FACET_SIZE, &made, sizeof made);
    memcpy(out + i * FACET_SIZE + sizeof made, &attribute, sizeof attribute);
  }
  for (size_t i = 0; i < file->arrays.counts[MESH_TRIANGLES]; ++i) {
    const mesh_array *array = &file->arrays.lists[MESH_TRIANGLES][i];
    if (strcmp(array->name, "Label") == 0 && array->type == ISOSLAB_UINT16 &&
        array->component_count == 1)
      mesh_store_read_rows(&file->store, MESH_TRIANGLES, batch.first, batch.count, array->span,
                           out + sizeof(facet), FACET_SIZE);
  }
  return out + batch.count * FACET_SIZE;
}

static char *put_name(const mesh_file *file, triangle_batch batch, const char *keyword, char *out) {
  const mesh_name name = mesh_group_name(file, batch.surface, batch.group);
  return isoslab_stpcpy(isoslab_stpcpy(isoslab_stpcpy(out, keyword), name.text), "\n");
}

static char *encode_text(const mesh_file *file, triangle_batch batch, char *out) {
  static const char *const openings[] = {"facet normal", "\nouter loop\nvertex", "\nvertex",
                                         "\nvertex"};
  point_cache cache;
  start_cache(&cache, &file->store);
  if (batch.starts_group)
    out = put_name(file, batch, "solid ", out);
  for (size_t i = 0; i < batch.count; ++i) {
    const facet made = make_facet(&cache, batch.ids + 3 * i);
    for (int line = 0; line < 4; ++line) {
      out = isoslab_stpcpy(out, openings[line]);
      for (int axis = 0; axis < 3; ++axis) {
        *out++ = ' ';
        out = decimal_from_float(made.vectors[line][axis], out);
      }
    }
    out = isoslab_stpcpy(out, "\nendloop\nendfacet\n");
  }
  return batch.ends_group ? put_name(file, batch, "endsolid ", out) : out;
}

static void finish(mesh_file *file) {
  const uint32_t count = (uint32_t)file->store.count[MESH_TRIANGLES];
  if (file->arrays.group_count > 0 && count > 0) {
    mesh_file_put_lists(file, encode_text, TEXT_SIZE);
    return;
  }
  /* The title is padded with zeros. With spaces, VTK would take an empty mesh for a text file. */
  _Static_assert(sizeof file->frame.title == TITLE_SIZE, "the title is the header");
  char title[TITLE_SIZE] = "";
  memcpy(title, file->frame.title, strlen(file->frame.title));
  block_writer_copy(file->writer, title, sizeof title);
  block_writer_copy(file->writer, &count, sizeof count);
  mesh_file_put_lists(file, encode_records, FACET_SIZE);
}

const mesh_encoder stl_encoder = {
    .limit = {INT64_MAX, UINT32_MAX}, .has_short_labels = 1, .has_arrays = 1, .finish = finish};
