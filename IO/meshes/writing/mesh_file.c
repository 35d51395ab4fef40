#include "meshes/writing/mesh_file.h"

#include "common/decimal.h"
#include "platform/extensions.h"

enum { BYTES_BETWEEN_REPORTS = 64 << 20 };

typedef struct list_source {
  const mesh_file *file;
  const isoslab_mesh *piece;
  triangle_encode_fn encode_triangles;
} list_source;

void mesh_file_put_items(mesh_file *file, block_encode_fn encode, const void *user, uint64_t first,
                         uint64_t count, size_t item_size) {
  const isoslab_sink_options *options = &file->options;
  const uint64_t stride = BYTES_BETWEEN_REPORTS / item_size;
  for (uint64_t done = 0; done < count && output_status(file->output) == ISOSLAB_OK;) {
    const uint64_t part = count - done < stride ? count - done : stride;
    block_writer_encode(file->writer, encode, user, first + done, part, item_size);
    done += part;
    file->items_done += part;
    const double fraction = (double)file->items_done / (double)file->items_expected;
    if (options->progress && !options->progress(options->progress_user, fraction))
      output_fail(file->output, ISOSLAB_CANCELLED, "cancelled");
  }
}

static char *encode_piece_points(const void *user, uint64_t first, size_t count, char *out) {
  const list_source *source = user;
  const mesh_store *store = &source->file->store;
  const char *positions = (const char *)source->piece->points + first * mesh_position_size(store);
  const float *normals = store->with_normals ? source->piece->normals + 3 * first : NULL;
  return source->file->encoder->encode_points(source->file,
                                              (point_batch){positions, normals, count, 0, 0}, out);
}

void mesh_file_put_piece_points(mesh_file *file, const isoslab_mesh *piece) {
  const list_source source = {.file = file, .piece = piece};
  block_writer_encode(file->writer, encode_piece_points, &source, 0, piece->point_count,
                      file->encoder->point_size);
}

static char *encode_stored_points(const void *user, uint64_t first, size_t count, char *out) {
  const mesh_file *file = ((const list_source *)user)->file;
  double positions[3 * MESH_BATCH];
  float normal_buffer[3 * MESH_BATCH];
  float *normals = file->store.with_normals ? normal_buffer : NULL;
  for (size_t done = 0; done < count;) {
    const list_run run =
        mesh_store_first_run(&file->store, MESH_POINTS, first + done, mesh_batch(count - done));
    mesh_store_read_points(&file->store, first + done, run.count, positions, normals);
    const point_batch batch = {positions, normals, run.count, run.surface, first + done};
    out = file->encoder->encode_points(file, batch, out);
    done += run.count;
  }
  return out;
}

static char *encode_stored_triangles(const void *user, uint64_t first, size_t count, char *out) {
  const list_source *source = user;
  const mesh_file *file = source->file;
  int64_t ids[3 * MESH_BATCH];
  for (size_t done = 0; done < count;) {
    const list_run run =
        mesh_store_first_run(&file->store, MESH_TRIANGLES, first + done, mesh_batch(count - done));
    mesh_store_read_triangles(&file->store, first + done, run.count, ids);
    if (output_status(file->output) != ISOSLAB_OK)
      break;
    const triangle_batch batch = {.ids = ids,
                                  .count = run.count,
                                  .surface = run.surface,
                                  .group = run.group,
                                  .first = first + done,
                                  .starts_group = run.start == 0,
                                  .ends_group = run.start + run.count == run.list->count};
    out = source->encode_triangles(file, batch, out);
    done += run.count;
  }
  return out;
}

void mesh_file_put_triangles(mesh_file *file, triangle_encode_fn encode, size_t triangle_size) {
  const list_source source = {.file = file, .encode_triangles = encode};
  mesh_file_put_items(file, encode_stored_triangles, &source, 0, file->store.count[MESH_TRIANGLES],
                      triangle_size);
}

void mesh_file_put_lists(mesh_file *file, triangle_encode_fn encode, size_t triangle_size) {
  const list_source source = {.file = file};
  const mesh_store *store = &file->store;
  file->items_expected = store->count[MESH_TRIANGLES];
  if (file->encoder->encode_points) {
    const uint64_t streamed = mesh_file_streams(file, 0) ? mesh_points_of(store, 0)->count : 0;
    const uint64_t stored = store->count[MESH_POINTS] - streamed;
    file->items_expected += stored;
    mesh_file_put_items(file, encode_stored_points, &source, streamed, stored,
                        file->encoder->point_size + file->arrays.row_sizes[MESH_POINTS]);
  }
  mesh_file_put_triangles(file, encode, triangle_size);
}

mesh_name mesh_surface_name(const mesh_file *file, size_t surface) {
  mesh_name name = {"surface"};
  if (file->labels.values)
    *labels_print(&file->labels, surface, isoslab_stpcpy(name.text, "label_")) = '\0';
  else if (file->options.isovalues)
    *decimal_from_double(file->options.isovalues[surface], isoslab_stpcpy(name.text, "isovalue_")) =
        '\0';
  return name;
}

mesh_name mesh_group_name(const mesh_file *file, size_t surface, size_t group) {
  mesh_name name = mesh_surface_name(file, surface);
  if (file->arrays.group_count == 0)
    return name;
  char *end = name.text;
  if (file->labels.values || file->options.isovalues)
    end = isoslab_stpcpy(end + strlen(end), "_");
  isoslab_stpcpy(end, file->arrays.group_words[group]);
  return name;
}
