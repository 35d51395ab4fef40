/* Keeps each surface's pieces until all surfaces have passed a height, and then moves them into the
 * store band by band.
 *
 * A band takes a surface's points up to the first that lies half a layer above its cut, and its
 * triangles up to the first that needs another point. That does not depend on how the pieces were
 * cut. Points come in the order of their slices, so all layers below the cut but one are complete.
 */
#include "finish/finisher.h"

#include <math.h>
#include <stdlib.h>

#define PARCEL_ELEMENTS 8192

/* Some elements of one kind. Their arrays follow each other, and ids have only their low halves. */
typedef struct isoslab_parcel {
  struct isoslab_parcel *next;
  uint64_t first, size; /* the surface's elements before it, and its bytes */
  uint32_t count;
  double first_key, greatest_key; /* a point's key is its height, and a triangle's its last point */
  double data[];
} parcel;

/* Which of a piece's arrays fills a column of the store, with the bytes of one of its elements. */
static size_t size_in_piece(const isoslab_finisher *own, size_t column, size_t *member) {
  const size_t size = own->store.columns[column].element_size;
  switch (column) {
  case ISOSLAB_STORED_PLACES: *member = ISOSLAB_COLUMN_POINTS; return size;
  case ISOSLAB_STORED_NORMALS:
    *member = ISOSLAB_COLUMN_NORMALS;
    return isoslab_reshapes(&own->options) ? 0 : size;
  case ISOSLAB_STORED_GRADIENTS: *member = ISOSLAB_COLUMN_GRADIENTS; return size / own->sides;
  case ISOSLAB_STORED_TRIANGLES: *member = ISOSLAB_COLUMN_TRIANGLES; return size;
  default:
    *member = ISOSLAB_COLUMN_ARRAYS + column - ISOSLAB_STORED_ARRAYS;
    return column >= ISOSLAB_STORED_ARRAYS ? size : 0;
  }
}

/* ---- Parcels ---- */

uint64_t isoslab_queued_bytes(const isoslab_finisher *own, const uint64_t counts[2]) {
  uint64_t size = (1 + (counts[0] + counts[1]) / PARCEL_ELEMENTS) * sizeof(parcel);
  for (size_t i = 0, member; i < own->column_count; i++)
    size += counts[own->store.columns[i].kind] * size_in_piece(own, i, &member);
  return size;
}

static parcel *new_parcel(isoslab_finisher *own, int kind, uint32_t count) {
  parcel *made = count == PARCEL_ELEMENTS ? own->spare_parcels[kind] : NULL;
  const uint64_t size =
      isoslab_queued_bytes(own, (const uint64_t[]){kind ? 0 : count, kind ? count : 0});
  if (made) {
    own->spare_parcels[kind] = made->next;
  } else if (isoslab_hold_bytes(own, size, false) != ISOSLAB_OK) {
    return NULL;
  } else if (!(made = malloc(size))) {
    isoslab_out_of_memory(&own->context->fault, size);
    return NULL;
  }
  *made = (parcel){.size = size, .count = count};
  own->queued_bytes += size;
  return made;
}

static void free_parcel(isoslab_finisher *own, parcel *old) {
  isoslab_hold_bytes(own, old->size, true);
  free(old);
}

/* Where surfaces take turns, about as many parcels come as go. */
static void retire_parcel(isoslab_finisher *own, int kind, parcel *old) {
  own->queued_bytes -= old->size;
  if (old->count < PARCEL_ELEMENTS || !own->takes_turns || !own->has_windows) {
    free_parcel(own, old);
    return;
  }
  old->next = own->spare_parcels[kind];
  own->spare_parcels[kind] = old;
}

/* Drops the parcels after `last`, or all if that is NULL. */
static void drop_parcels(isoslab_finisher *own, isoslab_queue_pair *queue, int kind, parcel *last) {
  parcel **link = last ? &last->next : &queue->first[kind];
  while (*link) {
    parcel *old = *link;
    *link = old->next;
    queue->received[kind] = isoslab_min(queue->received[kind], old->first);
    retire_parcel(own, kind, old);
  }
  queue->last[kind] = last;
}

void isoslab_free_spare_parcels(isoslab_finisher *own) {
  for (int kind = 0; kind < 2; kind++)
    for (parcel *old; (old = own->spare_parcels[kind]); free_parcel(own, old))
      own->spare_parcels[kind] = old->next;
}

void isoslab_empty_queues(isoslab_finisher *own) {
  for (int kind = 0; kind < 2; kind++)
    for (size_t surface = 0; own->queues && surface < own->options.isovalue_count; surface++)
      drop_parcels(own, &own->queues[surface], kind, NULL);
  isoslab_free_spare_parcels(own);
}

/* ---- Receiving ---- */

typedef struct delivery {
  const isoslab_finisher *own;
  isoslab_mesh piece;
  int kind;
  uint64_t piece_first; /* the surface's elements before the piece */
  parcel *parcels[64];
} delivery;

/* Keeps the low halves of the ids, and gives the greatest. */
static uint64_t copy_ids(const delivery *task, uint64_t first, uint64_t count, uint32_t *to) {
  uint64_t greatest = 0;
  if (task->piece.index_type == ISOSLAB_INT64) {
    const uint64_t *from = (const uint64_t *)task->piece.triangles + 3 * first;
    for (uint64_t i = 0; i < 3 * count; i++) {
      to[i] = (uint32_t)from[i];
      greatest = isoslab_max(greatest, from[i]);
    }
    return greatest;
  }
  const uint32_t *from = (const uint32_t *)task->piece.triangles + 3 * first;
  uint32_t narrow = 0;
  for (uint64_t i = 0; i < 3 * count; i++)
    narrow = (to[i] = from[i]) > narrow ? from[i] : narrow;
  return narrow;
}

static void fill_parcel(delivery *task, parcel *made) {
  const isoslab_finisher *own = task->own;
  const uint64_t first = made->first - task->piece_first;
  char *to = (char *)made->data;
  for (size_t i = 0, member; i < own->column_count; i++) {
    const size_t size =
        own->store.columns[i].kind == task->kind ? size_in_piece(own, i, &member) : 0;
    if (size > 0 && i != ISOSLAB_STORED_TRIANGLES)
      memcpy(to, (const char *)*isoslab_mesh_member(&task->piece, member) + first * size,
             made->count * size);
    to += made->count * size;
  }
  if (task->kind == 1) {
    made->first_key = (double)copy_ids(task, first, 1, (uint32_t *)made->data);
    made->greatest_key = (double)copy_ids(task, first, made->count, (uint32_t *)made->data);
    return;
  }
  double greatest = made->first_key = isoslab_height_of(own, made->data, 0);
  for (uint32_t i = 1; i < made->count; i++)
    greatest = isoslab_larger_double(isoslab_height_of(own, made->data, i), greatest);
  made->greatest_key = greatest;
}

static void fill_parcels(void *user, uint64_t begin, uint64_t end) {
  for (uint64_t i = begin; i < end; i++)
    fill_parcel(user, ((delivery *)user)->parcels[i]);
}

/* Drops the parcels that no band up to the ceiling needs. A later pass brings them again. */
static void cut_queue(isoslab_finisher *own, isoslab_queue_pair *queue) {
  for (int kind = 0; kind < 2 && (kind == 0 || queue->is_cut[0]); kind++) {
    const double bound = kind ? (double)queue->received[0] : own->front.ceiling + 2;
    parcel *last = NULL, *next = queue->first[kind];
    for (; next && (next->first_key < bound || next->first < queue->taken[kind]); next = next->next)
      last = next;
    queue->is_cut[kind] |= next != NULL;
    drop_parcels(own, queue, kind, last);
  }
}

/* Surfaces that come one after another must wait for the last. They get a part of the budget, and
 * the ceiling is lowered until they fit or only one band is left. */
static void keep_below_ceiling(isoslab_finisher *own, isoslab_queue_pair *queue) {
  isoslab_frontier *front = &own->front;
  if (front->ceiling < INFINITY)
    cut_queue(own, queue);
  while (own->queued_bytes > own->context->host_allowance / ISOSLAB_QUEUE_SHARE) {
    const double bands = floor((fmin(front->ceiling, own->top) - front->cut) / ISOSLAB_BAND_LAYERS);
    if (bands < 2)
      return;
    front->ceiling = front->cut + ISOSLAB_BAND_LAYERS * floor(0.75 * bands);
    for (size_t surface = 0; surface < own->options.isovalue_count; surface++)
      cut_queue(own, &own->queues[surface]);
  }
}

isoslab_status isoslab_queue_piece(isoslab_finisher *own, size_t surface,
                                   const isoslab_mesh *piece) {
  isoslab_queue_pair *queue = &own->queues[surface];
  const int kind = piece->triangle_count > 0;
  delivery task = {own, *piece, kind, queue->seen[kind], {0}};
  const bool waits = own->has_windows && !own->takes_turns;
  const size_t most = waits ? 4 : sizeof task.parcels / sizeof(void *);
  queue->seen[kind] += kind ? piece->triangle_count : piece->point_count;
  while (!queue->is_cut[kind] && queue->received[kind] < queue->seen[kind]) {
    size_t count = 0;
    for (; count < most && queue->received[kind] < queue->seen[kind]; count++) {
      parcel *made = task.parcels[count] = new_parcel(
          own, kind,
          (uint32_t)isoslab_min(queue->seen[kind] - queue->received[kind], PARCEL_ELEMENTS));
      if (!made)
        return own->context->fault.status;
      made->first = queue->received[kind];
      queue->received[kind] += made->count;
      *(queue->last[kind] ? &queue->last[kind]->next : &queue->first[kind]) = made;
      queue->last[kind] = made;
    }
    isoslab_parallel_for(isoslab_team_of(own), count, 1, fill_parcels, &task);
    if (waits)
      keep_below_ceiling(own, queue);
  }
  return ISOSLAB_OK;
}

void isoslab_rewind_queues(isoslab_finisher *own) {
  own->front.ceiling = INFINITY;
  for (isoslab_queue_pair *queue = own->queues;
       queue && queue < own->queues + own->options.isovalue_count; queue++)
    for (int kind = 0; kind < 2; kind++) {
      queue->seen[kind] = 0;
      queue->is_cut[kind] = false;
    }
}

/* ---- Taking a band ---- */

/* The part of a parcel that a band takes, and where it goes. */
typedef struct share {
  const parcel *from;
  uint32_t begin, count, at, surface;
  int kind;
  /* For triangles: the surface's first point of this band, and its id in the store. */
  uint32_t first_point, first_id;
} share;

typedef struct band {
  isoslab_finisher *own;
  share *shares;
  size_t share_count;
  uint64_t counts[2];
  atomic_bool is_torn;
} band;

static bool is_within(const isoslab_finisher *own, const parcel *from, int kind, uint32_t index,
                      double bound) {
  if (kind == 0)
    return isoslab_height_of(own, from->data, index) < bound;
  const uint32_t *ids = (const uint32_t *)from->data + 3 * (size_t)index,
                 low = (uint32_t)(uint64_t)bound;
  return ((ids[0] - low) & (ids[1] - low) & (ids[2] - low)) >> 31;
}

/* Lists the shares of a surface's elements up to the first whose key reaches the bound. */
static uint64_t list_shares(band *task, share model, double bound) {
  const isoslab_finisher *own = task->own;
  const isoslab_queue_pair *queue = &own->queues[model.surface];
  const int kind = model.kind;
  uint64_t taken = queue->taken[kind];
  for (const parcel *from = queue->first[kind]; from; from = from->next) {
    uint32_t end = model.begin = (uint32_t)(taken - from->first);
    if (from->greatest_key < bound || bound == INFINITY)
      end = from->count;
    while (end < from->count && is_within(own, from, kind, end, bound))
      end++;
    model.from = from;
    model.count = end - model.begin;
    model.at = (uint32_t)(own->store.counts[kind] + task->counts[kind]);
    if (model.count > 0)
      task->shares[task->share_count++] = model;
    task->counts[kind] += model.count;
    taken += model.count;
    if (end < from->count)
      break;
  }
  return taken;
}

/* A triangle's points are in this band or in the one before. */
static void store_ids(band *task, const share *part, const uint32_t *from, uint32_t *to) {
  const isoslab_queue_pair *queue = &task->own->queues[part->surface];
  const uint32_t first_point = part->first_point, first_id = part->first_id;
  for (size_t i = 0; i < 3 * (size_t)part->count; i++) {
    const uint32_t ahead = from[i] - first_point;
    if (ahead >> 31 == 0)
      to[i] = first_id + ahead;
    else if (-ahead <= queue->band_count)
      to[i] = task->own->band_points[queue->band_start + queue->band_count + ahead];
    else
      atomic_store(&task->is_torn, true);
  }
}

static void store_column(band *task, const share *part, size_t index, const char *from,
                         size_t size) {
  const isoslab_column *column = &task->own->store.columns[index];
  const size_t stride = column->element_size;
  char *to = column->data + part->at * stride;
  if (index == ISOSLAB_STORED_TRIANGLES)
    store_ids(task, part, (const uint32_t *)from, (uint32_t *)to);
  else if (index == ISOSLAB_STORED_RAW_PLACES || index == ISOSLAB_STORED_RAW_TRIANGLES)
    memcpy(to, column[-1].data + part->at * stride, part->count * stride);
  else if (index == ISOSLAB_STORED_POINT_SURFACES || index == ISOSLAB_STORED_SURFACES)
    for (uint32_t i = 0; i < part->count; i++)
      ((uint32_t *)to)[i] = part->surface;
  else if (size == 0)
    memset(to, index == ISOSLAB_STORED_NUMBERS ? 0xff : 0, part->count * stride);
  else if (size == stride)
    memcpy(to, from, part->count * size);
  else
    for (size_t i = 0; i < part->count * (size_t)2; i++) /* for both sides */
      memcpy(to + i * size, from + i / 2 * size, size);
}

static void store_shares(void *user, uint64_t begin, uint64_t end) {
  band *task = user;
  const isoslab_finisher *own = task->own;
  for (const share *part = task->shares + begin; part < task->shares + end; part++) {
    const char *from = (const char *)part->from->data;
    for (size_t i = 0, member; i < own->column_count; i++) {
      if (own->store.columns[i].kind != part->kind || own->store.columns[i].element_size == 0)
        continue;
      const size_t size = size_in_piece(own, i, &member);
      store_column(task, part, i, from + part->begin * size, size);
      from += part->from->count * size;
    }
  }
}

static isoslab_status list_band_points(isoslab_finisher *own, uint32_t count) {
  if (count > own->band_point_room) {
    ISOSLAB_TRY(isoslab_hold_bytes(own, (count - own->band_point_room) * sizeof(uint32_t), false));
    free(own->band_points);
    own->band_point_room = count;
    if (!(own->band_points = malloc(count * sizeof(uint32_t))))
      return isoslab_out_of_memory(&own->context->fault, count * sizeof(uint32_t));
  }
  own->band_point_count = count;
  for (uint32_t i = 0, first = own->store.counts[0]; i < count; i++)
    own->band_points[i] = first + i;
  return ISOSLAB_OK;
}

static void leave_queues(const band *task) {
  isoslab_finisher *own = task->own;
  for (size_t surface = 0; surface < own->options.isovalue_count; surface++)
    own->queues[surface].band_count = 0;
  for (const share *part = task->shares; part < task->shares + task->share_count; part++) {
    isoslab_queue_pair *queue = &own->queues[part->surface];
    const int kind = part->kind;
    if (kind == 0 && queue->band_count == 0)
      queue->band_start = part->at - own->store.counts[0];
    queue->band_count += kind == 0 ? part->count : 0;
    queue->taken[kind] += part->count;
    parcel *old = queue->first[kind];
    if (part->begin + part->count < old->count)
      continue;
    if (!(queue->first[kind] = old->next))
      queue->last[kind] = NULL;
    retire_parcel(own, kind, old);
  }
}

static isoslab_status store_band(band *task) {
  isoslab_finisher *own = task->own;
  for (uint32_t surface = 0; surface < own->options.isovalue_count; surface++) {
    share model = {.surface = surface,
                   .first_point = (uint32_t)own->queues[surface].taken[0],
                   .first_id = (uint32_t)(own->store.counts[0] + task->counts[0])};
    const uint64_t point_count = list_shares(task, model, own->front.cut + 0.5);
    model.kind = 1;
    list_shares(task, model, (double)point_count);
  }
  ISOSLAB_TRY(isoslab_widen_store(own, &own->store, task->counts));
  isoslab_parallel_for(isoslab_team_of(own), task->share_count, 1, store_shares, task);
  if (task->is_torn)
    return ISOSLAB_FAIL(&own->context->fault, ISOSLAB_ERROR_IO,
                        "the samples changed while they were being contoured");
  leave_queues(task);
  ISOSLAB_TRY(list_band_points(own, own->front.cut < INFINITY ? (uint32_t)task->counts[0] : 0));
  for (int kind = 0; kind < 2; kind++) {
    own->store.counts[kind] += (uint32_t)task->counts[kind];
    own->front.counts_before[kind] += task->counts[kind];
  }
  own->front.new_point_count += task->counts[0];
  return ISOSLAB_OK;
}

isoslab_status isoslab_take_band(isoslab_finisher *own) {
  const uint32_t firsts[2] = {own->store.counts[0], own->store.counts[1]};
  size_t size = sizeof(share);
  for (size_t i = 0; i < 2 * own->options.isovalue_count; i++)
    for (const parcel *next = own->queues[i / 2].first[i % 2]; next; next = next->next)
      size += sizeof(share);
  band task = {.own = own, .shares = malloc(size)};
  const isoslab_status status =
      task.shares ? store_band(&task) : isoslab_out_of_memory(&own->context->fault, size);
  free(task.shares);
  return status == ISOSLAB_OK && own->sides > 1 ? isoslab_join_labels(own, firsts) : status;
}
