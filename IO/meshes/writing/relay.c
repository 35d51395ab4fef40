#include "isoslab_relay.h"

#include "meshes/writing/spool.h"
#include "platform/memory.h"

#include <stdlib.h>

enum { POINTS, TRIANGLES };
enum { LEAST_MESSAGE = 32 << 10, MOST_MESSAGE = 8 << 20, LEAST_BLOCK = 32 << 10 };
/* A message holds no more elements than would fit with doubles, or with wide ids. */
enum { MOST_ELEMENT_SIZE = 3 * sizeof(double) + 3 * sizeof(float) };

/* Precedes the two arrays of some elements, in the spool and in a message. Points have positions
 * and normals, and triangles have ids and patches. The second array may take no bytes. */
typedef struct record {
  uint64_t surface, kind, count;
  uint64_t sizes[2]; /* of an element in each array */
} record;

struct isoslab_relay {
  isoslab_writer inner;
  const isoslab_ranks *ranks;
  const char *path;
  int thread_count;
  isoslab_output *output; /* has the failure, and the place of the spill file */
  spool_space space;
  spool kept;
  bool with_patches;
  size_t surface_count, message_size;
  int64_t *own_points, *first_points, *all_points; /* for each surface */
};

static uint64_t least_bytes(size_t surface_count) {
  return isoslab_sink_minimum_bytes(surface_count) + LEAST_MESSAGE +
         3 * sizeof(int64_t) * surface_count;
}

static void release(isoslab_relay *relay) {
  spool_space_close(&relay->space);
  spool_free(&relay->kept);
  isoslab_team_destroy(relay->space.team);
  free(relay->own_points);
  relay->space = (spool_space){.output = relay->output, .spill = ISOSLAB_NO_FILE};
  relay->kept = (spool){0};
  relay->own_points = NULL;
}

static isoslab_status open_spool(isoslab_relay *relay, uint64_t memory_bytes) {
  char path[ISOSLAB_PATH_SIZE + 32];
  snprintf(path, sizeof path, "%s.rank%d", relay->path, relay->ranks->rank);
  ISOSLAB_TRY(isoslab_output_open(relay->output, path));
  block_ring *ring = &relay->space.ring;
  *ring = (block_ring){4, memory_bytes >= 16 << 20 ? 16 * LEAST_BLOCK : LEAST_BLOCK};
  relay->space.memory_left = memory_bytes - ring->block_count * ring->block_size;
  relay->space.team = isoslab_team_create(memory_bytes >= 16 << 20 ? relay->thread_count : 1);
  return relay->space.team ? ISOSLAB_OK
                           : output_fail(relay->output, ISOSLAB_ERROR_MEMORY, "out of memory");
}

static isoslab_status open_relay(void *user, const isoslab_contour_options *options,
                                 isoslab_type sample_type, uint64_t memory_bytes) {
  isoslab_relay *relay = user;
  release(relay);
  const size_t count = relay->surface_count = options->isovalue_count ? options->isovalue_count : 1;
  const uint64_t spare = (memory_bytes - least_bytes(count)) / 8;
  relay->with_patches = options->with_patches;
  relay->message_size = LEAST_MESSAGE + (spare < MOST_MESSAGE ? spare : MOST_MESSAGE);
  if (!(relay->own_points = calloc(3 * count, sizeof(int64_t))))
    return output_fail(relay->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  relay->first_points = relay->own_points + count;
  relay->all_points = relay->first_points + count;
  memory_bytes -= relay->message_size + 3 * sizeof(int64_t) * count;
  return relay->ranks->rank == 0
             ? relay->inner.open(relay->inner.user, options, sample_type, memory_bytes)
             : open_spool(relay, memory_bytes);
}

static void keep(isoslab_relay *relay, record head, const void *first, const void *second) {
  if (head.count == 0)
    return;
  spool_append(&relay->space, &relay->kept, &head, sizeof head);
  spool_append(&relay->space, &relay->kept, first, head.count * head.sizes[0]);
  spool_append(&relay->space, &relay->kept, second, head.count * head.sizes[1]);
}

static isoslab_status write_piece(void *user, size_t surface, const isoslab_mesh *piece) {
  isoslab_relay *relay = user;
  relay->own_points[surface] += (int64_t)piece->point_count;
  if (relay->ranks->rank == 0)
    return relay->inner.write(relay->inner.user, surface, piece);
  const record points = {
      surface,
      POINTS,
      piece->point_count,
      {3 * isoslab_type_size(piece->point_type), piece->normals ? 3 * sizeof(float) : 0}};
  const record triangles = {surface,
                            TRIANGLES,
                            piece->triangle_count,
                            {3 * isoslab_type_size(piece->index_type), relay->with_patches}};
  keep(relay, points, piece->points, piece->normals);
  keep(relay, triangles, piece->triangles,
       relay->with_patches && triangles.count ? piece->cell_arrays[piece->cell_array_count - 1]
                                              : NULL);
  return output_status(relay->output);
}

/* Makes the ids count from the surface's first point on any rank. */
static void shift_ids(const isoslab_relay *relay, record *head, char *ids) {
  const int64_t first = relay->first_points[head->surface];
  const uint64_t count = 3 * head->count;
  if (head->sizes[0] == 3 * sizeof(int64_t)) {
    for (uint64_t i = 0; i < count; i++)
      ((int64_t *)ids)[i] += first;
  } else if (relay->all_points[head->surface] <= INT32_MAX) {
    for (uint64_t i = 0; i < count; i++)
      ((int32_t *)ids)[i] += (int32_t)first;
  } else {
    for (uint64_t i = count; i-- > 0;) {
      int32_t narrow;
      memcpy(&narrow, ids + i * sizeof narrow, sizeof narrow);
      memcpy(ids + i * sizeof first, &(int64_t){narrow + first}, sizeof first);
    }
    head->sizes[0] = 3 * sizeof(int64_t);
  }
}

/* A place in the spool: so many elements into the record at an offset. */
typedef struct cursor {
  uint64_t offset, done;
} cursor;

/* Returns the message's size, which is 0 after the last. */
static int64_t pack(const isoslab_relay *relay, cursor *at, char *message, uint64_t room) {
  if (at->offset == relay->kept.size)
    return 0;
  record whole;
  spool_read(&relay->space, &relay->kept, at->offset, sizeof whole, &whole);
  record head = whole;
  const uint64_t most = (room - sizeof head) / MOST_ELEMENT_SIZE, left = whole.count - at->done;
  head.count = left < most ? left : most;
  uint64_t from = at->offset + sizeof whole, size = sizeof head;
  for (int i = 0; i < 2; i++) {
    spool_read(&relay->space, &relay->kept, from + at->done * whole.sizes[i],
               head.count * whole.sizes[i], message + size);
    if (i == 0 && head.kind == TRIANGLES)
      shift_ids(relay, &head, message + size);
    from += whole.count * whole.sizes[i];
    size += head.count * head.sizes[i];
  }
  memcpy(message, &head, sizeof head);
  *at = head.count == left ? (cursor){from, 0} : (cursor){at->offset, at->done + head.count};
  return (int64_t)size;
}

static isoslab_status unpack(const isoslab_relay *relay, char *message) {
  const record head = *(const record *)message;
  char *first = message + sizeof head;
  void *second = head.sizes[1] ? first + head.count * head.sizes[0] : NULL;
  const bool is_wide = head.sizes[0] == 3 * sizeof(int64_t);
  const isoslab_mesh points = {.point_count = head.count,
                               .point_type = is_wide ? ISOSLAB_FLOAT64 : ISOSLAB_FLOAT32,
                               .points = first,
                               .normals = second};
  const isoslab_mesh triangles = {.triangle_count = head.count,
                                  .index_type = is_wide ? ISOSLAB_INT64 : ISOSLAB_INT32,
                                  .triangles = first,
                                  .cell_arrays = &second,
                                  .cell_array_count = second != NULL};
  return relay->inner.write(relay->inner.user, head.surface,
                            head.kind == POINTS ? &points : &triangles);
}

/* Sums the points of the ranks before `end`. */
static isoslab_status count_points(const isoslab_relay *relay, int end, int64_t *counts) {
  for (size_t i = 0; i < relay->surface_count; i++)
    counts[i] = relay->ranks->rank < end ? relay->own_points[i] : 0;
  return relay->ranks->sum(relay->ranks->user, counts, relay->surface_count);
}

static isoslab_status hand_over(isoslab_relay *relay, int sender, char *message, uint64_t room) {
  const isoslab_ranks *ranks = relay->ranks;
  const bool sends = ranks->rank == sender, receives = ranks->rank == 0;
  ISOSLAB_TRY(count_points(relay, sender, relay->first_points));
  for (cursor at = {0};;) {
    int64_t size = sends ? pack(relay, &at, message, room) : 0;
    ISOSLAB_TRY(output_status(relay->output));
    ISOSLAB_TRY(ranks->sum(ranks->user, &size, 1));
    if (size == 0)
      return ISOSLAB_OK;
    ISOSLAB_TRY(ranks->exchange(ranks->user, sends ? 0 : -1, message, (size_t)size,
                                receives ? sender : -1, message, (size_t)size));
    if (receives)
      ISOSLAB_TRY(unpack(relay, message));
  }
}

static isoslab_status gather(isoslab_relay *relay, char *message) {
  const isoslab_ranks *ranks = relay->ranks;
  int64_t room = (int64_t)relay->message_size;
  spool_space_seal(&relay->space);
  ISOSLAB_TRY(output_status(relay->output));
  ISOSLAB_TRY(ranks->minimum(ranks->user, &room, 1));
  ISOSLAB_TRY(count_points(relay, ranks->rank_count, relay->all_points));
  for (int sender = 1; sender < ranks->rank_count; sender++)
    ISOSLAB_TRY(hand_over(relay, sender, message, (uint64_t)room));
  return ISOSLAB_OK;
}

static isoslab_status finish_relay(void *user, isoslab_progress_fn progress, void *progress_user) {
  isoslab_relay *relay = user;
  char *message = isoslab_map_memory(relay->message_size);
  const isoslab_status status =
      message ? gather(relay, message)
              : output_fail(relay->output, ISOSLAB_ERROR_MEMORY, "out of memory");
  isoslab_unmap_memory(message, relay->message_size);
  release(relay);
  return status == ISOSLAB_OK && relay->ranks->rank == 0
             ? relay->inner.finish(relay->inner.user, progress, progress_user)
             : status;
}

static const char *error_of(void *user) {
  const isoslab_relay *relay = user;
  const char *own = isoslab_output_error(relay->output);
  return *own ? own : relay->inner.error(relay->inner.user);
}

isoslab_relay *isoslab_relay_create(isoslab_writer *writer, const char *path,
                                    const isoslab_ranks *ranks, int thread_count) {
  isoslab_relay *relay = malloc(sizeof *relay);
  isoslab_output *output = isoslab_output_create();
  if (!relay || !output) {
    free(relay);
    isoslab_output_destroy(output);
    return NULL;
  }
  *relay =
      (isoslab_relay){*writer, ranks, path, thread_count, output, .space.spill = ISOSLAB_NO_FILE};
  *writer = (isoslab_writer){sizeof *writer, least_bytes, open_relay, write_piece,
                             finish_relay,   error_of,    relay};
  return relay;
}

void isoslab_relay_destroy(isoslab_relay *relay) {
  if (!relay)
    return;
  release(relay);
  isoslab_output_destroy(relay->output);
  free(relay);
}
