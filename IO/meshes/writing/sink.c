/* The mesh sink's public functions. They check options and pieces, and divide the memory. */
#include "meshes/writing/sink.h"
#include "common/formats.h"
#include "platform/machine.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
  DEFAULT_BYTES = 64 << 20,
  MIN_BLOCKS = 2,
  MIN_BLOCK_SIZE = 32 << 10,
  MAX_BLOCK_SIZE = 512 << 10,
  WRITER_COUNT = 2,        /* of the output and of the spill file */
  STACK_BYTES = 256 << 10, /* what an encoder touches of its thread's stack */
  BYTES_PER_SURFACE = 2 * sizeof(stored_list) + 512 /* with its spools' indices */
};

uint64_t isoslab_sink_minimum_bytes(size_t surface_count) {
  return WRITER_COUNT * MIN_BLOCKS * MIN_BLOCK_SIZE + (uint64_t)surface_count * BYTES_PER_SURFACE;
}

isoslab_sink *isoslab_sink_create(void) {
  isoslab_sink *sink = calloc(1, sizeof *sink);
  if (sink)
    sink->output = isoslab_output_create();
  if (sink && sink->output)
    return sink;
  free(sink);
  return NULL;
}

/* Waits for the writers, so their failures show afterwards. */
static void close_file(mesh_file *file) {
  if (!file->encoder)
    return;
  mesh_store_close(&file->store);
  block_writer_destroy(file->writer);
  isoslab_team_destroy(file->team);
  free((void *)file->options.isovalues);
  free(file->labels.values);
  mesh_arrays_free(&file->arrays);
  file->encoder = NULL;
}

static void abandon_file(isoslab_sink *sink) {
  if (sink->file.encoder)
    output_fail(sink->output, ISOSLAB_CANCELLED, "abandoned"); /* drops the queued blocks */
  close_file(&sink->file);
  output_discard(sink->output);
}

void isoslab_sink_destroy(isoslab_sink *sink) {
  if (!sink)
    return;
  abandon_file(sink);
  isoslab_output_destroy(sink->output);
  free(sink);
}

const char *isoslab_sink_error(const isoslab_sink *sink) {
  return isoslab_output_error(sink->output);
}

static size_t list_count(const isoslab_sink_options *options) {
  return options->surface_count * IO_MAX(options->group_count, 1);
}

static isoslab_status settle_options(isoslab_output *output, const char *path,
                                     const isoslab_sink_options *given,
                                     isoslab_sink_options *options) {
  *options = isoslab_sink_defaults();
  isoslab_fault fault = {ISOSLAB_OK};
  if (ADOPT_IF_GIVEN(options, given, labels, "sink's options struct", &fault) != ISOSLAB_OK)
    return output_fail(output, fault.status, "%s", fault.message);
  if (options->format == ISOSLAB_MESH_UNKNOWN)
    options->format = isoslab_mesh_format_of(path);
  const file_format *format = format_by_mesh_id(options->format);
  if (!format->name)
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT,
                       "the format must be .ply, .stl, .obj, .vtp, .glb or .3mf");
  if (!format->mesh_encoder)
    return output_fail(output, ISOSLAB_ERROR_IO,
                       "cannot write %s: this Isoslab was built without %s", format->name,
                       format->library);
  if (options->group_count > ISOSLAB_MAX_GROUP_NAMES ||
      IO_MAX(options->point_array_count, options->cell_array_count) > ISOSLAB_MAX_ARRAYS)
    return output_fail(output, ISOSLAB_ERROR_LIMIT,
                       "the limits are %d groups and %d arrays of a kind", ISOSLAB_MAX_GROUP_NAMES,
                       ISOSLAB_MAX_ARRAYS);
  if (options->surface_count < 1 || options->surface_count > ISOSLAB_MAX_ISOVALUES)
    return output_fail(output, ISOSLAB_ERROR_LIMIT, "%zu surfaces are not within 1 to %d",
                       options->surface_count, ISOSLAB_MAX_ISOVALUES);
  if (options->thread_count < 0)
    return output_fail(output, ISOSLAB_ERROR_ARGUMENT, "thread_count is %d, but cannot be negative",
                       options->thread_count);
  if (options->thread_count == 0)
    options->thread_count = isoslab_core_count();
  if (options->memory_bytes == 0)
    options->memory_bytes = DEFAULT_BYTES;
  const uint64_t minimum = isoslab_sink_minimum_bytes(list_count(options));
  if (options->memory_bytes < minimum)
    return output_fail(output, ISOSLAB_ERROR_BUDGET, "it takes at least %" PRIu64 " bytes",
                       minimum);
  return ISOSLAB_OK;
}

typedef struct memory_plan {
  block_ring ring;
  int thread_count;
  uint64_t spool_bytes;
} memory_plan;

static uint64_t clamp(uint64_t value, uint64_t low, uint64_t high) {
  return value < low ? low : value > high ? high : value;
}

/* Blocks and threads get their memory first. Spools get the rest, which only saves writing to
 * the spill file. */
static memory_plan plan_memory(const isoslab_sink_options *options) {
  uint64_t left = options->memory_bytes - list_count(options) * BYTES_PER_SURFACE;
  const uint64_t most_threads = clamp(left / 4 / STACK_BYTES, 1, SINK_MAX_BLOCKS);
  memory_plan plan = {.thread_count = (int)clamp(options->thread_count, 1, most_threads)};
  left -= (uint64_t)(plan.thread_count - 1) * STACK_BYTES;

  const uint64_t wanted_blocks = clamp(2 * (uint64_t)plan.thread_count, 8, SINK_MAX_BLOCKS);
  size_t size = MAX_BLOCK_SIZE;
  while (size > MIN_BLOCK_SIZE && WRITER_COUNT * wanted_blocks * size > left)
    size /= 2;
  plan.ring = (block_ring){clamp(left / WRITER_COUNT / size, MIN_BLOCKS, wanted_blocks), size};
  plan.spool_bytes = left - WRITER_COUNT * plan.ring.block_count * size;
  return plan;
}

static void *copy_or_null(const void *data, size_t size) {
  void *copy = data ? malloc(size) : NULL;
  return copy ? memcpy(copy, data, size) : NULL;
}

static void open_file(mesh_file *file, isoslab_output *output,
                      const isoslab_sink_options *options) {
  const size_t surface_count = options->surface_count;
  const memory_plan plan = plan_memory(options);
  *file = (mesh_file){.encoder = format_by_mesh_id(options->format)->mesh_encoder,
                      .options = *options,
                      .output = output};
  file->team = isoslab_team_create(plan.thread_count);
  file->store =
      (mesh_store){.space = {.output = output,
                             .team = file->team,
                             .memory_left = plan.spool_bytes,
                             .ring = plan.ring,
                             .spill = ISOSLAB_NO_FILE},
                   .lists = {calloc(surface_count, sizeof(stored_list)),
                             calloc(list_count(options), sizeof(stored_list))},
                   .surface_count = surface_count,
                   .group_count = IO_MAX(options->group_count, 1),
                   .arrays = &file->arrays,
                   .point_type = ISOSLAB_FLOAT32,
                   .with_normals = options->with_normals && file->encoder->has_point_normals};
  file->options.isovalues = copy_or_null(options->isovalues, surface_count * sizeof(double));
  file->frame = frame_describe(options->space, options->unit);
  if (!labels_adopt(&file->labels, options) || !file->team || !file->store.lists[MESH_POINTS] ||
      !file->store.lists[MESH_TRIANGLES] || (options->isovalues && !file->options.isovalues))
    output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory");
  mesh_arrays_adopt(&file->arrays, options, file->encoder->has_arrays, output);
  if (file->labels.values && file->encoder->has_short_labels && options->group_count == 0 &&
      !file->labels.fit_16_bits)
    output_fail(output, ISOSLAB_ERROR_LIMIT,
                "a .%s file holds only labels from 0 to 65535; write .vtp instead",
                format_by_mesh_id(file->options.format)->extensions);
  file->writer = block_writer_create(output, output_handle(output), file->team, plan.ring);
  if (output_status(output) == ISOSLAB_OK && file->encoder->header_size)
    block_writer_seek(file->writer, file->encoder->header_size(file));
}

isoslab_status isoslab_sink_open(isoslab_sink *sink, const char *path,
                                 const isoslab_sink_options *options) {
  abandon_file(sink);
  isoslab_sink_options settled;
  if (isoslab_output_open(sink->output, path) == ISOSLAB_OK &&
      settle_options(sink->output, path, options, &settled) == ISOSLAB_OK)
    open_file(&sink->file, sink->output, &settled);
  if (output_status(sink->output) != ISOSLAB_OK)
    abandon_file(sink);
  return output_status(sink->output);
}

static isoslab_status check_open(isoslab_sink *sink) {
  return sink->file.encoder ? output_status(sink->output)
                            : output_fail(sink->output, ISOSLAB_ERROR_ARGUMENT, "it is not open");
}

static const char *flaw_of(const mesh_store *store, size_t surface, const isoslab_mesh *piece) {
  if (!piece || surface >= store->surface_count)
    return "is missing, or of a surface beyond surface_count";
  if (piece->point_count > 0) {
    if (!piece->points || (store->with_normals && !piece->normals))
      return "lacks its points or normals";
    if (piece->point_type != ISOSLAB_FLOAT32 && piece->point_type != ISOSLAB_FLOAT64)
      return "has points that are neither float32 nor float64";
    if (store->count[MESH_POINTS] > 0 && piece->point_type != store->point_type)
      return "has points of another type than those before";
  }
  if (piece->triangle_count > 0 && (!piece->triangles || (piece->index_type != ISOSLAB_INT32 &&
                                                          piece->index_type != ISOSLAB_INT64)))
    return "lacks int32 or int64 triangles";
  if ((piece->point_count > 0 && !mesh_arrays_are_in(store->arrays, MESH_POINTS, piece)) ||
      (piece->triangle_count > 0 && !mesh_arrays_are_in(store->arrays, MESH_TRIANGLES, piece)))
    return "lacks one of the arrays, or the groups";
  return NULL;
}

static isoslab_status check_room(const mesh_file *file, mesh_element element, uint64_t count) {
  const uint64_t limit = file->encoder->limit[element];
  if (count <= limit - file->store.count[element])
    return ISOSLAB_OK;
  return output_fail(file->output, ISOSLAB_ERROR_LIMIT,
                     "the mesh has more than the %" PRIu64 " %s that a .%s file can hold%s", limit,
                     element == MESH_POINTS ? "points" : "triangles",
                     format_by_mesh_id(file->options.format)->extensions,
                     limit <= UINT32_MAX ? "; write .vtp instead" : "");
}

isoslab_status isoslab_sink_write(void *sink, size_t surface, const isoslab_mesh *piece) {
  mesh_file *file = &((isoslab_sink *)sink)->file;
  const isoslab_status status = check_open(sink);
  if (status != ISOSLAB_OK)
    return status;
  const char *flaw = flaw_of(&file->store, surface, piece);
  if (flaw)
    return output_fail(file->output, ISOSLAB_ERROR_ARGUMENT, "a piece %s", flaw);
  if (check_room(file, MESH_POINTS, piece->point_count) != ISOSLAB_OK ||
      check_room(file, MESH_TRIANGLES, piece->triangle_count) != ISOSLAB_OK)
    return output_status(file->output);

  if (piece->point_count > 0) {
    const int is_streamed = mesh_file_streams(file, surface);
    file->store.point_type = piece->point_type;
    if (is_streamed)
      mesh_file_put_piece_points(file, piece);
    mesh_store_add_points(&file->store, surface, piece, !is_streamed);
  }
  if (piece->triangle_count > 0)
    mesh_store_add_triangles(&file->store, surface, piece);
  return output_status(file->output);
}

isoslab_status isoslab_sink_finish(isoslab_sink *sink) {
  if (check_open(sink) == ISOSLAB_OK) {
    mesh_store_seal(&sink->file.store);
    sink->file.encoder->finish(&sink->file);
  }
  close_file(&sink->file);
  return isoslab_output_commit(sink->output);
}
