/* Reads and checks the faces of polyhedra, in either of VTK's layouts. Nothing in them is trusted.
 */
#include "cells/cell_job.h"
#include "cells/id_lists.h"

#include <inttypes.h>
#include <math.h>

/* How far from an edge a point that hangs on it may lie, as a share of the edge's length. */
#define HANGING_DISTANCE 0.02

#define REFUSE(reader, format, ...)                                                                \
  ISOSLAB_FAIL((reader)->fault, ISOSLAB_ERROR_ARGUMENT,                                            \
               "cell %" PRIu64 " is a polyhedron " format, (reader)->index, __VA_ARGS__)

typedef struct face_reader {
  const isoslab_cell_job *job;
  uint64_t index;
  isoslab_fault *fault;
  uint64_t face_count; /* still to be read */
  uint64_t next;       /* in the stream, or among the cell's faces */
} face_reader;

static inline isoslab_status start_faces(face_reader *reader) {
  const isoslab_unstructured *grid = &reader->job->grid;
  if (grid->face_stream && reader->index < grid->face_location_count) {
    uint64_t location = (uint64_t)grid->face_locations[reader->index];
    if (location >= grid->face_stream_count)
      return REFUSE(reader, "whose faces are at %" PRId64 ", in a stream of length %" PRIu64,
                    (int64_t)location, grid->face_stream_count);
    reader->face_count = (uint64_t)grid->face_stream[location];
    reader->next = location + 1;
  } else if (!grid->face_stream && reader->index < grid->cell_faces.list_count) {
    isoslab_id_list faces;
    if (!isoslab_find_list(&grid->cell_faces, reader->index, &faces))
      return REFUSE(reader, "whose faces are from %" PRId64 " to %" PRId64 " in a list of %" PRIu64,
                    (int64_t)faces.first, (int64_t)faces.end, grid->cell_faces.id_count);
    reader->face_count = faces.end - faces.first;
    reader->next = faces.first;
  }
  if ((int64_t)reader->face_count <= 0)
    return REFUSE(reader, "with %" PRId64 " faces", (int64_t)reader->face_count);
  return ISOSLAB_OK;
}

static inline isoslab_status next_face(face_reader *reader, isoslab_id_list *face) {
  const isoslab_unstructured *grid = &reader->job->grid;
  reader->face_count--;
  if (grid->face_stream) {
    uint64_t left = grid->face_stream_count - reader->next;
    if (left == 0 || grid->face_stream[reader->next] >= (int64_t)left)
      return REFUSE(reader, "whose faces run past the end of the stream, of length %" PRIu64,
                    grid->face_stream_count);
    uint64_t first = reader->next + 1;
    reader->next = first + (uint64_t)grid->face_stream[reader->next];
    *face = (isoslab_id_list){grid->face_stream, true, first, reader->next};
  } else {
    uint64_t id = isoslab_id_at(grid->cell_faces.ids, grid->cell_faces.index_type == ISOSLAB_INT64,
                                reader->next++);
    if (id >= grid->faces.list_count)
      return REFUSE(reader, "with face %" PRId64 ", and the grid has %" PRIu64 " faces",
                    (int64_t)id, grid->faces.list_count);
    if (!isoslab_find_list(&grid->faces, id, face))
      return REFUSE(reader, "with a face from %" PRId64 " to %" PRId64 " in a list of %" PRIu64,
                    (int64_t)face->first, (int64_t)face->end, grid->faces.id_count);
  }
  if ((int64_t)(face->end - face->first) < 3)
    return REFUSE(reader, "with a face of %" PRId64 " points", (int64_t)(face->end - face->first));
  return ISOSLAB_OK;
}

static isoslab_status refuse_size(const face_reader *reader) {
  return ISOSLAB_FAIL(reader->fault, ISOSLAB_ERROR_LIMIT,
                      "cell %" PRIu64 " is a polyhedron beyond the limit of %d points, counted "
                      "once for each face that they are on",
                      reader->index, ISOSLAB_MOST_HALF_EDGES);
}

/* A hash table from a point's id to its first place among the cell's points. */
typedef struct corner_table {
  isoslab_id_list points;
  uint16_t *slots;
  uint32_t shift;
} corner_table;

static inline uint64_t id_of(isoslab_id_list points, uint32_t corner) {
  return isoslab_id_at(points.ids, points.is_wide, points.first + corner);
}

static inline uint16_t *slot_of(const corner_table *table, uint64_t id) {
  uint32_t at = (uint32_t)id * 0x9e3779b1U >> table->shift;
  while (table->slots[at] != UINT16_MAX && id_of(table->points, table->slots[at]) != id)
    at = (at + 1) & UINT32_MAX >> table->shift;
  return table->slots + at;
}

static isoslab_status read_faces(face_reader *reader, isoslab_id_list points,
                                 isoslab_face_list *list) {
  corner_table table = {points, list->scratch, 26};
  while (table.shift > 17 && UINT32_MAX >> table.shift < 4 * list->point_count)
    table.shift--;
  memset(table.slots, 0xff, sizeof *table.slots << (32 - table.shift));
  for (uint32_t corner = list->point_count; corner-- > 0;) {
    uint64_t id = id_of(points, corner);
    if (id >= reader->job->grid.point_count)
      return isoslab_refuse_point_id(reader->job, reader->index, id, reader->fault);
    *slot_of(&table, id) = (uint16_t)corner;
  }
  ISOSLAB_TRY(start_faces(reader));
  while (reader->face_count > 0) {
    isoslab_id_list face = {0};
    ISOSLAB_TRY(next_face(reader, &face));
    uint32_t first = list->count, count = first;
    if (face.end - face.first > ISOSLAB_MOST_HALF_EDGES - first)
      return refuse_size(reader);
    for (uint64_t at = face.first; at < face.end; at++) {
      uint64_t id = isoslab_id_at(face.ids, face.is_wide, at);
      uint16_t corner = *slot_of(&table, id);
      if (corner == UINT16_MAX && id >= reader->job->grid.point_count)
        return isoslab_refuse_point_id(reader->job, reader->index, id, reader->fault);
      if (corner == UINT16_MAX)
        return REFUSE(reader, "with a face on point %" PRIu64 ", which is not among its points",
                      id);
      list->starts[count++] = corner;
    }
    list->count = count;
    isoslab_end_face(list, first);
  }
  return ISOSLAB_OK;
}

typedef struct mender {
  const isoslab_cell_job *job;
  isoslab_id_list points;
  const isoslab_face_list *list;
} mender;

static isoslab_vector_double position_of(const mender *task, uint32_t corner) {
  return isoslab_position_double(&task->job->pass, &task->job->arrays, id_of(task->points, corner));
}

/* The corner nearest to the open half-edge `edge` that another open one joins to `from`, further
 * along it. UINT32_MAX if there is none. */
static uint32_t next_on_edge(const mender *task, uint32_t edge, uint32_t from) {
  isoslab_cell_outline outline = isoslab_outline_in(task->list);
  uint32_t last = isoslab_head(outline, edge), best = UINT32_MAX;
  isoslab_vector_double start = position_of(task, isoslab_tail(outline, edge));
  isoslab_vector_double way = isoslab_minus_double(position_of(task, last), start);
  double length = isoslab_dot_double(way, way), nearest = HANGING_DISTANCE * length;
  double done = isoslab_dot_double(way, isoslab_minus_double(position_of(task, from), start));
  for (uint32_t i = 0; i < outline.count; i++) {
    if (i == edge || task->list->twins[i] != ISOSLAB_NO_TWIN)
      continue;
    uint32_t a = isoslab_tail(outline, i), b = isoslab_head(outline, i);
    if (a != from && b != from)
      continue;
    uint32_t corner = a == from ? b : a;
    isoslab_vector_double offset = isoslab_minus_double(position_of(task, corner), start);
    isoslab_vector_double across = isoslab_cross_double(way, offset);
    double along = isoslab_dot_double(way, offset), away = sqrt(isoslab_dot_double(across, across));
    if (along > done && (along < length || corner == last) && away < nearest) {
      best = corner;
      nearest = away;
    }
  }
  return best;
}

/* Some writers list a hanging node only in the small faces around it, and not in the face on whose
 * edge it lies. This puts it there. False if that makes too many half-edges. */
static bool add_hanging_nodes(const mender *task, isoslab_face_list *list) {
  isoslab_cell_outline outline = isoslab_outline_in(list);
  uint32_t count = 0;
  for (uint32_t i = 0; i < outline.count; i++) {
    uint32_t first = count, last = isoslab_head(outline, i);
    uint32_t corner = isoslab_tail(outline, i);
    do {
      if (count == ISOSLAB_MOST_HALF_EDGES)
        return false;
      list->starts[count++] = (uint16_t)corner;
      corner = list->twins[i] == ISOSLAB_NO_TWIN ? next_on_edge(task, i, corner) : last;
    } while (corner != last && corner != UINT32_MAX);
    count = corner == last ? count : first + 1;
    list->starts[first] |= outline.half_edges[i] & ISOSLAB_STARTS_FACE;
    list->starts[count - 1] |= outline.half_edges[i] & ISOSLAB_ENDS_FACE;
  }
  list->count = count;
  return true;
}

static isoslab_status close_faces(const face_reader *reader, isoslab_id_list points,
                                  isoslab_face_list *list) {
  isoslab_closure closure = isoslab_link_faces(list);
  if (closure == ISOSLAB_OPEN) {
    if (!add_hanging_nodes(&(mender){reader->job, points, list}, list))
      return refuse_size(reader);
    closure = isoslab_link_faces(list);
  }
  if (closure == ISOSLAB_ONE_SIDED)
    return REFUSE(reader, "whose faces %s", "cannot all be wound the same way");
  if (closure == ISOSLAB_CLOSED)
    return ISOSLAB_OK;
  uint32_t open = 0;
  while (list->twins[open] != ISOSLAB_NO_TWIN)
    open++;
  isoslab_cell_outline outline = isoslab_outline_in(list);
  return REFUSE(reader, "whose faces do not close, at the edge from point %" PRIu64 " to %" PRIu64,
                id_of(points, isoslab_tail(outline, open)),
                id_of(points, isoslab_head(outline, open)));
}

isoslab_status isoslab_read_polyhedron(const isoslab_cell_job *job, uint64_t index,
                                       isoslab_face_list *list, isoslab_fault *fault) {
  face_reader reader = {job, index, fault, 0, 0};
  isoslab_id_list points = {job->arrays.connectivity, job->pass.has_wide_indices,
                            isoslab_cell_start(&job->pass, &job->arrays, index),
                            isoslab_cell_start(&job->pass, &job->arrays, index + 1)};
  list->count = list->point_count = 0;
  if (points.end - points.first > ISOSLAB_MOST_HALF_EDGES)
    return refuse_size(&reader);
  list->point_count = (uint32_t)(points.end - points.first);
  isoslab_status status = read_faces(&reader, points, list);
  if (status == ISOSLAB_OK)
    status = close_faces(&reader, points, list);
  if (status != ISOSLAB_OK)
    list->count = list->point_count = 0;
  return status;
}

uint32_t isoslab_count_face_points(const isoslab_cell_job *job, uint64_t index,
                                   isoslab_fault *fault) {
  face_reader reader = {job, index, fault, 0, 0};
  uint64_t count = 0;
  if (start_faces(&reader) != ISOSLAB_OK)
    return 0;
  for (isoslab_id_list face = {0}; reader.face_count > 0; count += face.end - face.first)
    if (count > ISOSLAB_MOST_HALF_EDGES || next_face(&reader, &face) != ISOSLAB_OK)
      return 0;
  return (uint32_t)isoslab_min(count, ISOSLAB_MOST_HALF_EDGES);
}
