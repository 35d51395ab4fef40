#include "meshes/writing/mesh_store.h"

#include <stdlib.h>

/* The spools of a list. Narrow ids are those of the triangles before the first with 64-bit ones. */
enum { POSITIONS = 0, NORMALS = 1, NARROW_IDS = 0, WIDE_IDS = 1, ROWS = 2 };

enum {
  NORMAL_SIZE = 3 * sizeof(float),
  NARROW_SIZE = 3 * sizeof(int32_t),
  WIDE_SIZE = 3 * sizeof(int64_t),
  TRIANGLE_BATCH = 2048,
  ROW_BUFFER_SIZE = 32 << 10
};

static size_t list_count(const mesh_store *store, mesh_element element) {
  return store->surface_count * (element == MESH_TRIANGLES ? store->group_count : 1);
}

static void widen(const int32_t *narrow, size_t triangle_count, int64_t *wide) {
  for (size_t i = 0; i < 3 * triangle_count; ++i)
    wide[i] = narrow[i];
}

/* ---- Adding ---- */

/* Takes elements first + picks[i] of a piece, or without picks first + i. */
static void add_rows(mesh_store *store, mesh_element element, stored_list *list,
                     const isoslab_mesh *piece, uint64_t first, const uint16_t *picks,
                     uint64_t count) {
  const size_t size = store->arrays->row_sizes[element];
  char rows[ROW_BUFFER_SIZE];
  for (uint64_t i = 0, used = 0; i < count && size > 0; ++i) {
    mesh_arrays_pack_row(store->arrays, element, piece, first + (picks ? picks[i] : i),
                         rows + used);
    used += size;
    if (used + size > sizeof rows || i + 1 == count) {
      spool_append(&store->space, &list->spools[ROWS], rows, used);
      used = 0;
    }
  }
}

void mesh_store_add_points(mesh_store *store, size_t surface, const isoslab_mesh *piece, int keep) {
  stored_list *list = &store->lists[MESH_POINTS][surface];
  const uint64_t count = piece->point_count;
  list->count += count;
  store->count[MESH_POINTS] += count;
  if (!keep)
    return;
  spool_append(&store->space, &list->spools[POSITIONS], piece->points,
               count * mesh_position_size(store));
  if (store->with_normals)
    spool_append(&store->space, &list->spools[NORMALS], piece->normals, count * NORMAL_SIZE);
  add_rows(store, MESH_POINTS, list, piece, 0, NULL, count);
}

static void add_ids(mesh_store *store, stored_list *list, const void *ids, isoslab_type type,
                    uint64_t count) {
  list->count += count;
  store->count[MESH_TRIANGLES] += count;
  if (type == ISOSLAB_INT64) {
    spool_append(&store->space, &list->spools[WIDE_IDS], ids, count * WIDE_SIZE);
  } else if (list->spools[WIDE_IDS].size == 0) {
    spool_append(&store->space, &list->spools[NARROW_IDS], ids, count * NARROW_SIZE);
  } else {
    int64_t wide[3 * TRIANGLE_BATCH];
    for (uint64_t done = 0; done < count; done += TRIANGLE_BATCH) {
      const size_t batch = IO_MIN(count - done, TRIANGLE_BATCH);
      widen((const int32_t *)ids + 3 * done, batch, wide);
      spool_append(&store->space, &list->spools[WIDE_IDS], wide, batch * WIDE_SIZE);
    }
  }
}

/* Gathers a batch group by group, since groups take turns often and short appends are slow. */
static void add_by_group(mesh_store *store, size_t surface, const isoslab_mesh *piece,
                         uint64_t first, size_t count) {
  const size_t size = piece->index_type == ISOSLAB_INT64 ? WIDE_SIZE : NARROW_SIZE;
  const char *from = (const char *)piece->triangles + first * size;
  uint16_t left[TRIANGLE_BATCH], picks[TRIANGLE_BATCH];
  int64_t ids[3 * TRIANGLE_BATCH];
  for (size_t i = 0; i < count; ++i)
    left[i] = (uint16_t)i;
  while (count > 0) {
    const size_t group = mesh_arrays_group_of(store->arrays, piece, first + left[0]);
    if (group >= store->group_count) {
      output_fail(store->space.output, ISOSLAB_ERROR_ARGUMENT,
                  "a triangle is of group %zu, and only %zu have names", group, store->group_count);
      return;
    }
    size_t picked = 0;
    for (size_t i = 0; i < count; ++i)
      if (mesh_arrays_group_of(store->arrays, piece, first + left[i]) == group) {
        memcpy((char *)ids + picked * size, from + left[i] * size, size);
        picks[picked++] = left[i];
      } else {
        left[i - picked] = left[i];
      }
    count -= picked;
    stored_list *list = &store->lists[MESH_TRIANGLES][surface * store->group_count + group];
    add_ids(store, list, ids, piece->index_type, picked);
    add_rows(store, MESH_TRIANGLES, list, piece, first, picks, picked);
  }
}

void mesh_store_add_triangles(mesh_store *store, size_t surface, const isoslab_mesh *piece) {
  const uint64_t count = piece->triangle_count;
  if (store->arrays->group_count > 0) {
    for (uint64_t done = 0; done < count; done += TRIANGLE_BATCH)
      add_by_group(store, surface, piece, done, IO_MIN(count - done, TRIANGLE_BATCH));
    return;
  }
  stored_list *list = &store->lists[MESH_TRIANGLES][surface];
  add_ids(store, list, piece->triangles, piece->index_type, count);
  add_rows(store, MESH_TRIANGLES, list, piece, 0, NULL, count);
}

void mesh_store_seal(mesh_store *store) {
  spool_space_seal(&store->space);
  for (int element = 0; element < 2; ++element) {
    stored_list *lists = store->lists[element];
    for (size_t i = 1; i < list_count(store, element); ++i)
      lists[i].first = lists[i - 1].first + lists[i - 1].count;
  }
}

void mesh_store_close(mesh_store *store) {
  spool_space_close(&store->space);
  for (int element = 0; element < 2; ++element) {
    stored_list *lists = store->lists[element];
    for (size_t i = 0; lists && i < list_count(store, element); ++i)
      for (size_t which = 0; which < IO_COUNT(lists[i].spools); ++which)
        spool_free(&lists[i].spools[which]);
    free(lists);
  }
}

/* ---- Reading ---- */

list_run mesh_store_first_run(const mesh_store *store, mesh_element element, uint64_t first,
                              size_t count) {
  /* The last list that starts at or before `first`, which passes over empty ones. */
  const stored_list *lists = store->lists[element];
  size_t low = 0;
  for (size_t high = list_count(store, element); high - low > 1;) {
    const size_t middle = low + (high - low) / 2;
    if (lists[middle].first <= first)
      low = middle;
    else
      high = middle;
  }
  const size_t groups = element == MESH_TRIANGLES ? store->group_count : 1;
  const uint64_t start = first - lists[low].first;
  return (list_run){&lists[low], low / groups, low % groups, start,
                    IO_MIN(count, lists[low].count - start)};
}

void mesh_store_read_points(const mesh_store *store, uint64_t first, size_t count, void *positions,
                            float *normals) {
  const size_t size = mesh_position_size(store);
  for (size_t done = 0; done < count;) {
    const list_run run = mesh_store_first_run(store, MESH_POINTS, first + done, count - done);
    if (positions)
      spool_read(&store->space, &run.list->spools[POSITIONS], run.start * size, run.count * size,
                 (char *)positions + done * size);
    if (normals)
      spool_read(&store->space, &run.list->spools[NORMALS], run.start * NORMAL_SIZE,
                 run.count * NORMAL_SIZE, normals + 3 * done);
    done += run.count;
  }
}

/* Returns how many triangles it read, which may be fewer than the run has. */
static size_t read_own_ids(const mesh_store *store, list_run run, int64_t *ids) {
  const spool *spools = run.list->spools;
  const uint64_t narrow_count = spools[NARROW_IDS].size / NARROW_SIZE;
  if (run.start >= narrow_count) {
    spool_read(&store->space, &spools[WIDE_IDS], (run.start - narrow_count) * WIDE_SIZE,
               run.count * WIDE_SIZE, ids);
    return run.count;
  }
  int32_t narrow[3 * TRIANGLE_BATCH];
  const size_t count = IO_MIN(IO_MIN(run.count, narrow_count - run.start), TRIANGLE_BATCH);
  spool_read(&store->space, &spools[NARROW_IDS], run.start * NARROW_SIZE, count * NARROW_SIZE,
             narrow);
  widen(narrow, count, ids);
  return count;
}

void mesh_store_read_triangles(const mesh_store *store, uint64_t first, size_t count,
                               int64_t *ids) {
  while (count > 0) {
    const list_run run = mesh_store_first_run(store, MESH_TRIANGLES, first, count);
    const size_t done = read_own_ids(store, run, ids);
    const uint64_t base = mesh_points_of(store, run.surface)->first;
    const uint64_t last = mesh_points_of(store, run.surface)->count - 1;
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

void mesh_store_read_rows(const mesh_store *store, mesh_element element, uint64_t first,
                          size_t count, row_span span, char *out, size_t stride) {
  const size_t size = store->arrays->row_sizes[element];
  char rows[ROW_BUFFER_SIZE];
  for (size_t done = 0; done < count && span.size > 0;) {
    const list_run run = mesh_store_first_run(store, element, first + done,
                                              IO_MIN(count - done, sizeof rows / size));
    spool_read(&store->space, &run.list->spools[ROWS], run.start * size, run.count * size, rows);
    for (size_t i = 0; i < run.count; ++i, ++done)
      memcpy(out + done * stride, rows + i * size + span.offset, span.size);
  }
}
