/* 3MF, the 3D Manufacturing Format. A surface is an object, and its groups are triangle sets. */
#include "common/decimal.h"
#include "common/length_unit.h"
#include "meshes/writing/zip_writer.h"
#include "platform/extensions.h"

#define XML_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define PACKAGE "http://schemas.openxmlformats.org/package/2006/"
#define SCHEMAS "http://schemas.microsoft.com/3dmanufacturing/"
#define MODEL "3D/3dmodel.model"
#define PRINT(zip, ...) TEXT_PRINT(zip_put_text, zip, __VA_ARGS__)

/* The longest lines, by mesh_element. A number takes up to 34 characters, and an id 10. */
enum { VERTEX_SIZE = 25 + 3 * 34, TRIANGLE_SIZE = 30 + 3 * 10 };
static const size_t chunk_lengths[2] = {(ZIP_CHUNK_SIZE - DECIMAL_ROOM) / VERTEX_SIZE,
                                        (ZIP_CHUNK_SIZE - DECIMAL_ROOM) / TRIANGLE_SIZE};

/* The points or the triangles of one surface. */
typedef struct element_range {
  const mesh_store *store;
  mesh_element element;
  uint64_t first, count;
  uint64_t first_point;
} element_range;

static element_range range_of(const mesh_store *store, size_t surface, mesh_element element) {
  const stored_list *points = mesh_points_of(store, surface);
  const uint64_t triangle_count = mesh_triangle_count(store, surface);
  if (element == MESH_POINTS)
    return (element_range){store, element, points->first, triangle_count ? points->count : 0, 0};
  return (element_range){store, element, mesh_triangles_of(store, surface, 0)->first,
                         triangle_count, points->first};
}

static uint64_t chunk_count(const element_range *range) {
  return (range->count + chunk_lengths[range->element] - 1) / chunk_lengths[range->element];
}

/* Gives the chunk's length. */
static size_t read_chunk(const element_range *range, uint64_t chunk, void *elements) {
  const size_t length = chunk_lengths[range->element];
  const size_t count = IO_MIN(range->count - chunk * length, length);
  if (range->element == MESH_POINTS)
    mesh_store_read_points(range->store, range->first + chunk * length, count, elements, NULL);
  else
    mesh_store_read_triangles(range->store, range->first + chunk * length, count, elements);
  return count;
}

static char *make_vertices(const void *user, uint64_t chunk, char *out) {
  static const char *const openings[] = {"<vertex x=\"", "\" y=\"", "\" z=\""};
  const element_range *range = user;
  union {
    float floats[3 * ZIP_CHUNK_SIZE / VERTEX_SIZE];
    double doubles[3 * ZIP_CHUNK_SIZE / VERTEX_SIZE];
  } positions;
  const size_t count = read_chunk(range, chunk, &positions);
  for (size_t i = 0; i < 3 * count; i += 3) {
    for (size_t axis = 0; axis < 3; ++axis) {
      out = isoslab_stpcpy(out, openings[axis]);
      out = range->store->point_type == ISOSLAB_FLOAT64
                ? decimal_from_double(positions.doubles[i + axis], out)
                : decimal_from_float(positions.floats[i + axis], out);
    }
    out = isoslab_stpcpy(out, "\"/>\n");
  }
  return out;
}

static char *make_triangles(const void *user, uint64_t chunk, char *out) {
  static const char *const openings[] = {"<triangle v1=\"", "\" v2=\"", "\" v3=\""};
  const element_range *range = user;
  int64_t ids[3 * ZIP_CHUNK_SIZE / TRIANGLE_SIZE];
  const size_t count = read_chunk(range, chunk, ids);
  for (size_t i = 0; i < 3 * count; i += 3) {
    for (size_t corner = 0; corner < 3; ++corner)
      out = decimal_from_integer((uint32_t)((uint64_t)ids[i + corner] - range->first_point),
                                 isoslab_stpcpy(out, openings[corner]));
    out = isoslab_stpcpy(out, "\"/>\n");
  }
  return out;
}

static uint64_t hash_edge(uint64_t from, uint64_t to) {
  uint64_t hash = (from << 32 ^ to) * UINT64_C(0x9E3779B97F4A7C15);
  hash = (hash ^ hash >> 32) * UINT64_C(0xD6E8FEB86659FD93);
  return hash ^ hash >> 32;
}

/* On a closed surface each edge has a partner that runs the other way, so the hashes cancel. */
static bool is_closed(const element_range *triangles) {
  uint64_t sum = 0;
  for (uint64_t chunk = 0; chunk < chunk_count(triangles); ++chunk) {
    int64_t ids[3 * ZIP_CHUNK_SIZE / TRIANGLE_SIZE];
    const size_t count = read_chunk(triangles, chunk, ids);
    for (size_t i = 0; i < 3 * count; ++i) {
      const int64_t next = ids[i % 3 == 2 ? i - 2 : i + 1];
      sum += hash_edge(ids[i], next) - hash_edge(next, ids[i]);
    }
  }
  return sum == 0;
}

/* A set could list a range in one line, but the consortium's own library does not read that. */
static char *make_references(const void *user, uint64_t chunk, char *out) {
  const element_range *set = user;
  const size_t length = chunk_lengths[MESH_TRIANGLES];
  for (uint64_t i = chunk * length; i < set->count && i < (chunk + 1) * length; ++i)
    out = isoslab_stpcpy(
        decimal_from_integer(set->first + i, isoslab_stpcpy(out, "<t:ref index=\"")), "\"/>\n");
  return out;
}

/* It counts from its surface's first triangle. */
static element_range set_of(const mesh_store *store, size_t surface, size_t group) {
  const stored_list *list = mesh_triangles_of(store, surface, group);
  return (element_range){store, MESH_TRIANGLES,
                         list->first - mesh_triangles_of(store, surface, 0)->first, list->count, 0};
}

static void put_triangle_sets(zip_writer *zip, size_t surface) {
  const mesh_file *file = zip->file;
  PRINT(zip, "<t:trianglesets>\n");
  for (size_t group = 0; group < file->arrays.group_count; ++group) {
    const element_range set = set_of(&file->store, surface, group);
    if (set.count == 0)
      continue;
    PRINT(zip, "<t:triangleset name=\"%s\" identifier=\"group%zu\">\n",
          file->arrays.group_words[group], group);
    zip_put_chunks(zip, make_references, &set, chunk_count(&set));
    PRINT(zip, "</t:triangleset>\n");
  }
  PRINT(zip, "</t:trianglesets>\n");
}

/* The format takes only a closed surface as a model. */
static void put_object(zip_writer *zip, size_t surface) {
  const mesh_file *file = zip->file;
  const element_range points = range_of(&file->store, surface, MESH_POINTS);
  const element_range triangles = range_of(&file->store, surface, MESH_TRIANGLES);
  PRINT(zip, "<object id=\"%zu\" name=\"%s\" type=\"%s\">\n<mesh>\n<vertices>\n", surface + 1,
        mesh_surface_name(file, surface).text, is_closed(&triangles) ? "model" : "surface");
  zip_put_chunks(zip, make_vertices, &points, chunk_count(&points));
  PRINT(zip, "</vertices>\n<triangles>\n");
  zip_put_chunks(zip, make_triangles, &triangles, chunk_count(&triangles));
  PRINT(zip, "</triangles>\n");
  if (file->arrays.group_count > 0)
    put_triangle_sets(zip, surface);
  PRINT(zip, "</mesh>\n</object>\n");
}

/* A unit that the format lacks becomes the next smaller one that it has, or its smallest, and the
 * objects are scaled. A mesh without a unit is in millimetres, as printers assume. */
static const char *choose_unit(const char *unit, double *scale) {
  static const char *const units[] = {"micron", "millimeter", "centimeter",
                                      "inch",   "foot",       "meter"};
  size_t chosen = IO_COUNT(units) - 1;
  while ((*scale = length_unit_ratio(unit, units[chosen])) < 1 && chosen > 0)
    --chosen;
  if (*scale > 0)
    return units[chosen];
  *scale = 1;
  return "millimeter";
}

static void put_model(zip_writer *zip) {
  const mesh_file *file = zip->file;
  const mesh_store *store = &file->store;
  double scale;
  const char *unit = choose_unit(file->frame.unit, &scale);
  PRINT(zip,
        XML_START "<model unit=\"%s\" xml:lang=\"en-US\" xmlns=\"" SCHEMAS "core/2015/02\"%s>\n"
                  "<metadata name=\"Application\">Isoslab</metadata>\n",
        unit, file->arrays.group_count ? " xmlns:t=\"" SCHEMAS "trianglesets/2021/07\"" : "");
  if (*file->frame.space)
    PRINT(zip, "<metadata name=\"Description\">SPACE=%s</metadata>\n", file->frame.space);
  PRINT(zip, "<resources>\n");
  for (size_t surface = 0; surface < store->surface_count; ++surface)
    if (mesh_triangle_count(store, surface) > 0)
      put_object(zip, surface);
  PRINT(zip, "</resources>\n<build>\n");
  char factor[DECIMAL_ROOM + 1], transform[4 * DECIMAL_ROOM] = "";
  *decimal_from_double(scale, factor) = '\0';
  if (scale != 1)
    snprintf(transform, sizeof transform, " transform=\"%s 0 0 0 %s 0 0 0 %s 0 0 0\"", factor,
             factor, factor);
  for (size_t surface = 0; surface < store->surface_count; ++surface)
    if (mesh_triangle_count(store, surface) > 0)
      PRINT(zip, "<item objectid=\"%zu\"%s/>\n", surface + 1, transform);
  PRINT(zip, "</build>\n</model>\n");
}

static void finish(mesh_file *file) {
  const mesh_store *store = &file->store;
  for (size_t surface = 0; surface < store->surface_count; ++surface)
    for (size_t i = 0; i < 2 + file->arrays.group_count; ++i) {
      const element_range range =
          i < 2 ? range_of(store, surface, (mesh_element)i) : set_of(store, surface, i - 2);
      file->items_expected += chunk_count(&range);
    }
  /* Older readers lack Zip64, so it is used only where the text may need it. */
  const uint64_t most_bytes =
      store->count[MESH_POINTS] * VERTEX_SIZE +
      store->count[MESH_TRIANGLES] * TRIANGLE_SIZE * (file->arrays.group_count ? 2 : 1) +
      (store->surface_count * store->group_count + 1) * 1024;
  zip_writer zip = {.file = file,
                    .is_wide = file->options.wide_indices || most_bytes >= UINT32_MAX};
  zip_start_entry(&zip, "[Content_Types].xml");
  PRINT(&zip, XML_START "<Types xmlns=\"" PACKAGE "content-types\">\n"
                        "<Default Extension=\"rels\" ContentType=\"application/"
                        "vnd.openxmlformats-package.relationships+xml\"/>\n"
                        "<Default Extension=\"model\" ContentType=\"application/"
                        "vnd.ms-package.3dmanufacturing-3dmodel+xml\"/>\n</Types>\n");
  zip_start_entry(&zip, "_rels/.rels");
  PRINT(&zip, XML_START "<Relationships xmlns=\"" PACKAGE "relationships\">\n"
                        "<Relationship Target=\"/" MODEL "\" Id=\"rel0\" Type=\"" SCHEMAS
                        "2013/01/3dmodel\"/>\n</Relationships>\n");
  zip_start_entry(&zip, MODEL);
  put_model(&zip);
  zip_finish(&zip);
}

const mesh_encoder three_mf_encoder = {.limit = {INT32_MAX, INT32_MAX}, .finish = finish};
