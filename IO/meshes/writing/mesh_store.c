#include "meshes/writing/mesh_store.h"

#include <stdlib.h>

enum {
  NORMAL_SIZE = 3 * sizeof(float),
  NARROW_SIZE = 3 * sizeof(int32_t),
  WIDE_SIZE = 3 * sizeof(int64_t),
  WIDENING_BATCH = 2048
};

static size_t smaller(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static void widen(const int32_t *narrow, size_t triangle_count, int64_t *wide) {
  for (size_t i = 0; i < 3 * triangle_count; ++i)
    wide[i] = narrow[i];
}

static void count_elements(mesh_store *store, size_t surface, mesh_element element,
                           uint64_t count) {
  store->surfaces[surface].count[element] += count;
  store->count[element] += count;
}

void mesh_store_add_points(mesh_store *store, size_t surface, const isoslab_mesh *piece, int keep) {
  stored_surface *stored = &store->surfaces[surface];
  count_elements(store, surface, MESH_POINTS, piece->point_count);
  if (keep)
    spool_append(&store->space, &stored->positions, piece->points,
                 piece->point_count * mesh_position_size(store));
  if (keep && store->with_normals)
    spool_append(&store->space, &stored->normals, piece->normals, piece->point_count * NORMAL_SIZE);
}

void mesh_store_add_triangles(mesh_store *store, size_t surface, const isoslab_mesh *piece) {
  stored_surface *stored = &store->surfaces[surface];
  const uint64_t count = piece->triangle_count;
  count_elements(store, surface, MESH_TRIANGLES, count);
  if (piece->index_type == ISOSLAB_INT64) {
    spool_append(&store->space, &stored->wide_ids, piece->triangles, count * WIDE_SIZE);
  } else if (stored->wide_ids.size == 0) {
    spool_append(&store->space, &stored->narrow_ids, piece->triangles, count * NARROW_SIZE);
  } else {
    int64_t wide[3 * WIDENING_BATCH];
    for (uint64_t done = 0; done < count; done += WIDENING_BATCH) {
      const size_t batch = smaller(count - done, WIDENING_BATCH);
      widen((const int32_t *)piece->triangles + 3 * done, batch, wide);
      spool_append(&store->space, &stored->wide_ids, wide, batch * WIDE_SIZE);
    }
  }
}

void mesh_store_seal(mesh_store *store) {
  spool_space_seal(&store->space);
  for (size_t i = 1; i < store->surface_count; ++i) {
    const stored_surface *previous = &store->surfaces[i - 1];
    for (int element = 0; element < 2; ++element)
      store->surfaces[i].first[element] = previous->first[element] + previous->count[element];
  }
}

void mesh_store_close(mesh_store *store) {
  spool_space_close(&store->space);
  for (size_t i = 0; store->surfaces && i < store->surface_count; ++i) {
    spool_free(&store->surfaces[i].positions);
    spool_free(&store->surfaces[i].normals);
    spool_free(&store->surfaces[i].narrow_ids);
    spool_free(&store->surfaces[i].wide_ids);
  }
  free(store->surfaces);
}

surface_run mesh_store_first_run(const mesh_store *store, mesh_element element, uint64_t first,
                                 size_t count) {
  /* The last surface that starts at or before `first`, which passes over empty ones. */
  size_t low = 0;
  for (size_t high = store->surface_count; high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    if (store->surfaces[middle].first[element] <= first)
      low = middle;
    else
      high = middle;
  }
  const stored_surface *surface = &store->surfaces[low];
  const uint64_t start = first - surface->first[element];
  return (surface_run){surface, start, smaller(count, surface->count[element] - start)};
}

void mesh_store_read_points(const mesh_store *store, uint64_t first, size_t count, void *positions,
                            float *normals) {
  const size_t size = mesh_position_size(store);
  for (size_t done = 0; done < count;) {
    const surface_run run = mesh_store_first_run(store, MESH_POINTS, first + done, count - done);
    if (positions)
      spool_read(&store->space, &run.surface->positions, run.start * size, run.count * size,
                 (char *)positions + done * size);
    if (normals)
      spool_read(&store->space, &run.surface->normals, run.start * NORMAL_SIZE,
                 run.count * NORMAL_SIZE, normals + 3 * done);
    done += run.count;
  }
}

/* Returns how many triangles it read, which may be fewer than the run has. */
static size_t read_own_ids(const mesh_store *store, surface_run run, int64_t *ids) {
  const uint64_t narrow_count = run.surface->narrow_ids.size / NARROW_SIZE;
  if (run.start >= narrow_count) {
    spool_read(&store->space, &run.surface->wide_ids, (run.start - narrow_count) * WIDE_SIZE,
               run.count * WIDE_SIZE, ids);
    return run.count;
  }
  int32_t narrow[3 * WIDENING_BATCH];
  const size_t count = smaller(smaller(run.count, narrow_count - run.start), WIDENING_BATCH);
  spool_read(&store->space, &run.surface->narrow_ids, run.start * NARROW_SIZE, count * NARROW_SIZE,
             narrow);
  widen(narrow, count, ids);
  return count;
}

void mesh_store_read_triangles(const mesh_store *store, uint64_t first, size_t count,
                               int64_t *ids) {
  while (count > 0) {
    const surface_run run = mesh_store_first_run(store, MESH_TRIANGLES, first, count);
    const size_t done = read_own_ids(store, run, ids);
    const uint64_t base = run.surface->first[MESH_POINTS];
    const uint64_t last = run.surface->count[MESH_POINTS] - 1;
    /* The sign bit marks an id below 0 or above `last`; unlike a comparison, this vectorises. */
    uint64_t marks = 0;
    for (size_t i = 0; i < 3 * done; ++i) {
      const uint64_t id = (uint64_t)ids[i];
      marks |= id | (last - id);
      ids[i] = (int64_t)(id + base);
    }
    if (marks >> 63)
      output_fail(store->space.output, ISOSLAB_ERROR_ARGUMENT,
                  "a triangle names a point that its surface does not have");
    ids += 3 * done;
    first += done;
    count -= done;
  }
}
