/* Binary STL. A facet holds its corners' coordinates, so points are looked up in the store. */
#include "meshes/writing/mesh_file.h"

#include <math.h>

enum { TITLE_SIZE = 80, FACET_SIZE = 50, PAGE_POINTS = 512, PAGE_COUNT = 8 };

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

/* A triangle without area gets a zero normal, which readers take as "work it out". */
static char *put_facet(double corners[3][3], uint16_t attribute, char *out) {
  double u[3], v[3];
  float numbers[4][3];
  for (int axis = 0; axis < 3; ++axis) {
    u[axis] = corners[1][axis] - corners[0][axis];
    v[axis] = corners[2][axis] - corners[0][axis];
    for (int corner = 0; corner < 3; ++corner)
      numbers[1 + corner][axis] = (float)corners[corner][axis];
  }
  const double normal[3] = {u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                            u[0] * v[1] - u[1] * v[0]};
  const double square = normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2];
  const double scale = isnormal(square) ? 1.0 / sqrt(square) : 0.0;
  for (int axis = 0; axis < 3; ++axis)
    numbers[0][axis] = scale > 0.0 ? (float)(normal[axis] * scale) : 0.0F;
  memcpy(out, numbers, sizeof numbers);
  memcpy(out + sizeof numbers, &attribute, sizeof attribute);
  return out + FACET_SIZE;
}

static char *encode_facets(const mesh_file *file, triangle_batch batch, char *out) {
  const int64_t *ids = batch.ids;
  const uint16_t attribute = file->labels.values ? (uint16_t)file->labels.values[batch.surface] : 0;
  point_cache cache;
  cache.store = &file->store;
  cache.clock = 0;
  for (int slot = 0; slot < PAGE_COUNT; ++slot) {
    cache.numbers[slot] = -1;
    cache.last_use[slot] = 0;
  }
  for (size_t i = 0; i < batch.count; ++i) {
    double corners[3][3];
    for (int corner = 0; corner < 3; ++corner)
      look_up(&cache, *ids++, corners[corner]);
    out = put_facet(corners, attribute, out);
  }
  return out;
}

static void finish(mesh_file *file) {
  const uint32_t count = (uint32_t)file->store.count[MESH_TRIANGLES];
  /* The title is padded with zeros. With spaces, VTK would take an empty mesh for a text file. */
  _Static_assert(sizeof file->frame.title == TITLE_SIZE, "the title is the header");
  char title[TITLE_SIZE] = "";
  memcpy(title, file->frame.title, strlen(file->frame.title));
  block_writer_copy(file->writer, title, sizeof title);
  block_writer_copy(file->writer, &count, sizeof count);
  mesh_file_put_lists(file, encode_facets, FACET_SIZE);
}

const mesh_encoder stl_encoder = {
    .limit = {INT64_MAX, UINT32_MAX}, .has_short_labels = 1, .finish = finish};
