/* Binary glTF 2.0. A surface is a mesh, with a primitive for each of its groups. Positions keep
 * their unit, and the root node scales them to glTF's metres. */
#include "common/decimal.h"
#include "common/length_unit.h"
#include "meshes/writing/mesh_file.h"

#include <math.h>

enum { HEADER_SIZE = 20, CHUNK_HEADER_SIZE = 8, TUPLE_SIZE = 12 };

typedef struct glb_file {
  mesh_file *file;
  double origin[3]; /* is taken off float64 positions, so that float32 keeps their detail */
  uint64_t json_size;
  size_t pending_size;
  char pending[16384];
} glb_file;

/* ---- The buffer: all positions, all normals, all ids ---- */

static void read_positions(const glb_file *glb, uint64_t first, size_t count, float *positions) {
  const mesh_store *store = &glb->file->store;
  if (store->point_type == ISOSLAB_FLOAT32) {
    mesh_store_read_points(store, first, count, positions, NULL);
    return;
  }
  double wide[3 * MESH_BATCH];
  mesh_store_read_points(store, first, count, wide, NULL);
  for (size_t i = 0; i < 3 * count; ++i)
    positions[i] = (float)(wide[i] - glb->origin[i % 3]);
}

static char *encode_positions(const void *glb, uint64_t first, size_t count, char *out) {
  for (size_t done = 0; done < count; done += MESH_BATCH)
    read_positions(glb, first + done, mesh_batch(count - done), (float *)out + 3 * done);
  return out + count * TUPLE_SIZE;
}

static char *encode_normals(const void *store, uint64_t first, size_t count, char *out) {
  mesh_store_read_points(store, first, count, NULL, (float *)out);
  return out + count * TUPLE_SIZE;
}

static char *encode_ids(const mesh_file *file, triangle_batch batch, char *out) {
  const uint64_t base = mesh_points_of(&file->store, batch.surface)->first;
  for (size_t i = 0; i < 3 * batch.count; ++i)
    ((uint32_t *)out)[i] = (uint32_t)((uint64_t)batch.ids[i] - base);
  return out + batch.count * TUPLE_SIZE;
}

/* ---- The JSON chunk. Its names are words that need no escapes. ---- */

static void flush(glb_file *glb) {
  block_writer_copy(glb->file->writer, glb->pending, glb->pending_size);
  glb->pending_size = 0;
}

static void put_text(glb_file *glb, const char *text, size_t size) {
  if (size > sizeof glb->pending - glb->pending_size)
    flush(glb);
  memcpy(glb->pending + glb->pending_size, text, size);
  glb->pending_size += size;
  glb->json_size += size;
}

#define PRINT(glb, ...) TEXT_PRINT(put_text, glb, __VA_ARGS__)

static void put_vector(glb_file *glb, const char *name, const double vector[3]) {
  PRINT(glb, ",\"%s\":[", name);
  for (int axis = 0; axis < 3; ++axis) {
    char text[DECIMAL_ROOM];
    put_text(glb, text, decimal_from_double(vector[axis], text) - text);
    PRINT(glb, "%c", axis < 2 ? ',' : ']');
  }
}

static void put_bounds(glb_file *glb, const stored_list *points) {
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  bool is_finite = true;
  for (uint64_t done = 0; done < points->count; done += MESH_BATCH) {
    float positions[3 * MESH_BATCH] = {0};
    const size_t count = mesh_batch(points->count - done);
    read_positions(glb, points->first + done, count, positions);
    for (size_t i = 0; i < 3 * count; i += 3)
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = IO_MIN(low[axis], positions[i + axis]);
        high[axis] = IO_MAX(high[axis], positions[i + axis]);
        is_finite &= isfinite(positions[i + axis]) != 0;
      }
  }
  if (!is_finite)
    output_fail(glb->file->output, ISOSLAB_ERROR_LIMIT,
                "a .glb file holds only positions that are finite in float32");
  put_vector(glb, "min", low);
  put_vector(glb, "max", high);
}

/* glTF allows nothing to be empty. */
#define FOR_EACH_SURFACE(surface, store)                                                           \
  for (size_t surface = 0; (surface) < (store)->surface_count; ++(surface))                        \
    if (mesh_triangle_count(store, surface) > 0)
#define FOR_EACH_GROUP(group, store, surface)                                                      \
  for (size_t group = 0; (group) < (store)->group_count; ++(group))                                \
    if (mesh_triangles_of(store, surface, group)->count > 0)

static const char *comma_after(size_t count) {
  return count > 0 ? "," : "";
}

static void put_nodes(glb_file *glb) {
  const mesh_file *file = glb->file;
  const double metres = length_unit_ratio(file->frame.unit, "m");
  PRINT(glb, ",\"scene\":0,\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"name\":\"%s\"",
        file->frame.title);
  if (metres > 0)
    put_vector(glb, "scale", (const double[]){metres, metres, metres});
  size_t count = 0;
  PRINT(glb, ",\"children\":[");
  FOR_EACH_SURFACE(surface, &file->store) {
    PRINT(glb, "%s%zu", comma_after(count), count + 1);
    ++count;
  }
  PRINT(glb, "]}");
  count = 0;
  FOR_EACH_SURFACE(surface, &file->store) {
    PRINT(glb, ",{\"name\":\"%s\",\"mesh\":%zu", mesh_surface_name(file, surface).text, count++);
    if (file->store.point_type == ISOSLAB_FLOAT64)
      put_vector(glb, "translation", glb->origin);
    PRINT(glb, "}");
  }
  PRINT(glb, "]");
}

/* A surface's accessors are its positions, its normals, and the ids of each group. */
static void put_meshes(glb_file *glb) {
  const mesh_store *store = &glb->file->store;
  size_t accessor = 0, material = 0;
  PRINT(glb, ",\"meshes\":[");
  FOR_EACH_SURFACE(surface, store) {
    const size_t positions = accessor, first_material = material;
    PRINT(glb, "%s{\"name\":\"%s\",\"primitives\":[", comma_after(accessor),
          mesh_surface_name(glb->file, surface).text);
    accessor += store->with_normals ? 2 : 1;
    FOR_EACH_GROUP(group, store, surface) {
      PRINT(glb, "%s{\"attributes\":{\"POSITION\":%zu", comma_after(material - first_material),
            positions);
      if (store->with_normals)
        PRINT(glb, ",\"NORMAL\":%zu", positions + 1);
      PRINT(glb, "},\"indices\":%zu,\"material\":%zu}", accessor++, material++);
    }
    PRINT(glb, "]}");
  }
  PRINT(glb, "]");
}

/* Without a material, a viewer would show dark metal. */
static void put_materials(glb_file *glb) {
  static const char *const colours[] = {"0.72,0.66,0.55", "0.10,0.32,0.68", "0.85,0.33,0.06",
                                        "0.10,0.50,0.20", "0.68,0.08,0.10", "0.38,0.20,0.60",
                                        "0.80,0.62,0.06", "0.08,0.55,0.60"};
  const mesh_store *store = &glb->file->store;
  size_t count = 0;
  PRINT(glb, ",\"materials\":[");
  FOR_EACH_SURFACE(surface, store) {
    FOR_EACH_GROUP(group, store, surface) {
      PRINT(glb,
            "%s{\"name\":\"%s\",\"doubleSided\":true,\"pbrMetallicRoughness\":{"
            "\"baseColorFactor\":[%s,1],\"metallicFactor\":0,\"roughnessFactor\":0.7}}",
            comma_after(count++), mesh_group_name(glb->file, surface, group).text,
            colours[(surface + group) % IO_COUNT(colours)]);
    }
  }
  PRINT(glb, "]");
}

/* Leaves the accessor open. View 0 has the positions and normals, and view 1 the ids. */
static void start_accessor(glb_file *glb, bool has_ids, uint64_t first, uint64_t count) {
  PRINT(glb,
        "{\"bufferView\":%d,\"byteOffset\":%" PRIu64 ",\"count\":%" PRIu64 ",\"componentType\":%s",
        has_ids, first * TUPLE_SIZE, has_ids ? 3 * count : count,
        has_ids ? "5125,\"type\":\"SCALAR\"" : "5126,\"type\":\"VEC3\"");
}

static void put_accessors(glb_file *glb) {
  const mesh_store *store = &glb->file->store;
  size_t count = 0;
  PRINT(glb, ",\"accessors\":[");
  FOR_EACH_SURFACE(surface, store) {
    const stored_list *points = mesh_points_of(store, surface);
    PRINT(glb, "%s", comma_after(count++));
    start_accessor(glb, false, points->first, points->count);
    put_bounds(glb, points);
    if (store->with_normals) {
      PRINT(glb, "},");
      start_accessor(glb, false, store->count[MESH_POINTS] + points->first, points->count);
    }
    FOR_EACH_GROUP(group, store, surface) {
      const stored_list *triangles = mesh_triangles_of(store, surface, group);
      PRINT(glb, "},");
      start_accessor(glb, true, triangles->first, triangles->count);
    }
    PRINT(glb, "}");
  }
  PRINT(glb, "]");
}

static void put_json(glb_file *glb, uint64_t points_size, uint64_t ids_size) {
  PRINT(glb, "{\"asset\":{\"version\":\"2.0\",\"generator\":\"Isoslab\"}");
  if (ids_size > 0) {
    put_nodes(glb);
    put_meshes(glb);
    put_materials(glb);
    put_accessors(glb);
    PRINT(glb,
          ",\"bufferViews\":[{\"buffer\":0,\"byteLength\":%" PRIu64
          ",\"byteStride\":%d,\"target\":34962},{\"buffer\":0,\"byteOffset\":%" PRIu64
          ",\"byteLength\":%" PRIu64 ",\"target\":34963}],\"buffers\":[{\"byteLength\":%" PRIu64
          "}]",
          points_size, TUPLE_SIZE, points_size, ids_size, points_size + ids_size);
  } else {
    PRINT(glb, ",\"scene\":0,\"scenes\":[{}]");
  }
  PRINT(glb, "}%*s", (int)(3 - glb->json_size % 4), "");
  flush(glb);
}

static void finish(mesh_file *file) {
  const mesh_store *store = &file->store;
  const uint64_t point_count = store->count[MESH_POINTS];
  const uint64_t tuple_count = store->with_normals ? 2 * point_count : point_count;
  const uint64_t ids_size = store->count[MESH_TRIANGLES] * TUPLE_SIZE;
  const uint64_t buffer_size = ids_size > 0 ? tuple_count * TUPLE_SIZE + ids_size : 0;
  glb_file glb = {.file = file};
  if (store->point_type == ISOSLAB_FLOAT64)
    mesh_store_read_points(store, 0, 1, glb.origin, NULL);
  block_writer_seek(file->writer, HEADER_SIZE);
  put_json(&glb, tuple_count * TUPLE_SIZE, ids_size);
  const uint64_t size =
      HEADER_SIZE + glb.json_size + (buffer_size > 0 ? CHUNK_HEADER_SIZE + buffer_size : 0);
  if (size > UINT32_MAX)
    output_fail(file->output, ISOSLAB_ERROR_LIMIT,
                "the mesh takes %" PRIu64 " bytes, and a .glb file holds less than 4 GiB; simplify "
                "it, or write .vtp instead",
                size);
  if (buffer_size > 0) {
    block_writer_copy(file->writer, (const uint32_t[]){(uint32_t)buffer_size, 0x004E4942 /* BIN */},
                      CHUNK_HEADER_SIZE);
    file->items_expected = tuple_count + store->count[MESH_TRIANGLES];
    mesh_file_put_items(file, encode_positions, &glb, 0, point_count, TUPLE_SIZE);
    mesh_file_put_items(file, encode_normals, store, 0, tuple_count - point_count, TUPLE_SIZE);
    mesh_file_put_triangles(file, encode_ids, TUPLE_SIZE);
  }
  const uint32_t header[] = {0x46546C67 /* glTF */, 2, (uint32_t)size, (uint32_t)glb.json_size,
                             0x4E4F534A /* JSON */};
  block_writer_seek(file->writer, 0);
  block_writer_copy(file->writer, header, sizeof header);
}

const mesh_encoder glb_encoder = {.limit = {UINT32_MAX / TUPLE_SIZE, UINT32_MAX / TUPLE_SIZE},
                                  .has_point_normals = 1,
                                  .finish = finish};
