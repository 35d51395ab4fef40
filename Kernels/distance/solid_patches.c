/* Welds a mesh's vertices, folds the copies of a face into one, and joins faces into patches. */
#include "distance/solid.h"

#include <stdlib.h>

/* Twins (see fold_twin()) are not looked for at an edge with more faces than this. */
#define MOST_TWINS 16

/* The finaliser of SplitMix64. */
static uint64_t mix(uint64_t bits) {
  bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
  return bits ^ bits >> 31;
}

/* Returns the size of the hash table for welding. It keeps free slots even if no two corners
 * meet. */
static uint64_t slot_count(const isoslab_distance_job *job) {
  return isoslab_min(2 * job->options.point_count, 7 * job->options.triangle_count / 2 + 1);
}

static uint64_t patches_size(uint64_t count) {
  return count * (sizeof(isoslab_patch) + sizeof(isoslab_shell));
}

/* A mesh can have as many patches as faces, but a large one hardly ever does. */
static uint64_t planned_patches(const isoslab_distance_job *job) {
  uint64_t count = job->options.triangle_count;
  return isoslab_min(count, isoslab_max(count / 16, 65536));
}

void isoslab_state_solid_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  uint64_t count = job->options.triangle_count, point_count = job->options.point_count;
  needs->blocks[ISOSLAB_DISTANCE_FACES] = count * (sizeof(isoslab_face) + sizeof(uint32_t));
  /* The half-edges reuse the memory of the table for welding, and the patches that of a list by
   * vertex. */
  needs->blocks[ISOSLAB_DISTANCE_HALF_EDGES] =
      isoslab_max(3 * count, slot_count(job)) * sizeof(isoslab_half_edge);
  needs->blocks[ISOSLAB_DISTANCE_PATCHES] =
      isoslab_max(patches_size(planned_patches(job)), (point_count + 1) * sizeof(uint64_t));
}

/* ---- Vertices ---- */

/* A vertex's rounded position, with its number plus 1. It is as large as a half-edge. */
typedef struct slot {
  int32_t position[3];
  uint32_t number;
} slot;

/* Welds the vertices by position, since formats such as STL do not share them. Returns their
 * count. */
static uint32_t weld(isoslab_solid *solid) {
  const isoslab_distance_job *job = solid->job;
  const uint64_t corner_count = 3 * job->options.triangle_count;
  const uint64_t capacity = slot_count(job);
  slot *slots = memset(solid->half_edges, 0, capacity * sizeof *slots);
  uint32_t *numbers = memset(solid->patches, 0, job->options.point_count * sizeof *numbers);
  uint32_t count = 0;
  for (uint64_t corner = 0; corner < corner_count; corner++) {
    uint64_t id = (uint64_t)isoslab_corner_id(job, corner), at = 1;
    if (!numbers[id]) {
      double index[3];
      slot own = {{0}, count + 1};
      isoslab_locate_point(job, id, index);
      for (int axis = 0; axis < 3; axis++) {
        own.position[axis] = (int32_t)llrint(index[axis] * ISOSLAB_SUBCELLS);
        at = mix(at + (uint64_t)own.position[axis]) + 1;
      }
      at %= capacity;
      while (slots[at].number && memcmp(slots[at].position, own.position, sizeof own.position) != 0)
        at = at + 1 < capacity ? at + 1 : 0;
      if (!slots[at].number) {
        slots[at] = own;
        count++;
      }
      numbers[id] = slots[at].number;
    }
    solid->faces[corner / 3].vertices[corner % 3] = numbers[id] - 1;
  }
  return count;
}

/* ---- Edges ---- */

static int compare_half_edges(const void *left, const void *right) {
  const isoslab_half_edge *a = left, *b = right;
  if (a->high != b->high)
    return a->high < b->high ? -1 : 1;
  if (a->rank != b->rank)
    return a->rank < b->rank ? -1 : 1;
  return (a->face > b->face) - (a->face < b->face);
}

/* All of these half-edges have the same low vertex, so there are usually only a few. */
void isoslab_sort_half_edges(isoslab_half_edge *half_edges, uint64_t count) {
  if (count > 24) {
    qsort(half_edges, count, sizeof *half_edges, compare_half_edges);
    return;
  }
  for (uint64_t i = 1, at; i < count; i++) {
    isoslab_half_edge held = half_edges[i];
    for (at = i; at > 0 && compare_half_edges(&held, &half_edges[at - 1]) < 0; at--)
      half_edges[at] = half_edges[at - 1];
    half_edges[at] = held;
  }
}

static isoslab_half_edge half_edge_of(const isoslab_solid *solid, uint64_t corner) {
  const uint32_t *vertices = solid->faces[corner / 3].vertices;
  uint32_t from = vertices[corner % 3], to = vertices[(corner + 1) % 3];
  return (isoslab_half_edge){from < to ? from : to, from < to ? to : from,
                             vertices[(corner + 2) % 3], (uint32_t)(corner / 3)};
}

static void sort_vertices(void *user, uint64_t begin, uint64_t end) {
  const isoslab_solid *solid = user;
  const uint64_t *ends = (const void *)solid->patches;
  for (uint64_t vertex = begin; vertex < end; vertex++) {
    uint64_t first = vertex ? ends[vertex - 1] : 0;
    isoslab_sort_half_edges(solid->half_edges + first, ends[vertex] - first);
  }
}

static void list_half_edges(isoslab_solid *solid, uint32_t vertex_count) {
  const uint64_t face_count = solid->job->options.triangle_count;
  uint64_t *starts = memset(solid->patches, 0, (vertex_count + UINT64_C(1)) * sizeof *starts);
  for (uint64_t i = 0; i < face_count; i++) {
    const uint32_t a = solid->faces[i].vertices[0], b = solid->faces[i].vertices[1],
                   c = solid->faces[i].vertices[2];
    bool is_spare = a == b || b == c || c == a;
    solid->faces[i] = (isoslab_face){.vertices = {a, b, c},
                                     .copies = 1,
                                     .state = is_spare ? ISOSLAB_FACE_SPARE : ISOSLAB_FACE_EXPOSED};
    for (uint64_t corner = 3 * i; corner < 3 * i + 3 && !is_spare; corner++)
      starts[half_edge_of(solid, corner).low + UINT64_C(1)]++;
  }
  for (uint64_t vertex = 0; vertex < vertex_count; vertex++)
    starts[vertex + 1] += starts[vertex];
  solid->half_edge_count = starts[vertex_count];
  for (uint64_t corner = 0; corner < 3 * face_count; corner++) {
    isoslab_half_edge half_edge = half_edge_of(solid, corner);
    if (solid->faces[half_edge.face].state != ISOSLAB_FACE_SPARE)
      solid->half_edges[starts[half_edge.low]++] = half_edge;
  }
  isoslab_parallel_for(solid->job->worker->team, vertex_count, 4096, sort_vertices, solid);
}

static void fold_copies(isoslab_solid *solid) {
  const isoslab_half_edge *kept = solid->half_edges, *end = kept + solid->half_edge_count;
  for (const isoslab_half_edge *half_edge = kept + 1; half_edge < end; half_edge++) {
    if (half_edge->low != kept->low || half_edge->high != kept->high ||
        half_edge->rank != kept->rank) {
      kept = half_edge;
    } else if (solid->faces[half_edge->face].state != ISOSLAB_FACE_SPARE) {
      solid->faces[half_edge->face].state = ISOSLAB_FACE_SPARE;
      solid->faces[kept->face].copies +=
          isoslab_half_edge_direction(solid, half_edge) * isoslab_half_edge_direction(solid, kept);
    }
  }
}

/* Also drops the half-edges of spare faces. */
static void find_neighbours(isoslab_solid *solid) {
  uint64_t count = 0;
  for (uint64_t i = 0; i < solid->half_edge_count; i++)
    if (solid->faces[solid->half_edges[i].face].state != ISOSLAB_FACE_SPARE)
      solid->half_edges[count++] = solid->half_edges[i];
  solid->half_edge_count = count;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    for (uint64_t i = first; i < end; i++) {
      isoslab_face *face = &solid->faces[solid->half_edges[i].face];
      int opposite = 0;
      while (face->vertices[opposite] != solid->half_edges[i].rank)
        opposite++;
      face->neighbours[opposite] =
          end - first == 2 ? solid->half_edges[2 * first + 1 - i].face : ISOSLAB_NO_FACE;
      face->patch = ISOSLAB_NO_FACE;
    }
  }
}

/* ---- Patches ---- */

/* Appends the patch of a face to `order`, and gives the new length. */
static uint32_t grow_patch(isoslab_solid *solid, uint32_t start, uint32_t length) {
  solid->faces[start].patch = solid->patch_count;
  solid->faces[start].turn = 1;
  solid->order[length++] = start;
  for (uint32_t at = length - 1; at < length; at++) {
    const uint32_t own = solid->order[at];
    for (int opposite = 0; opposite < 3; opposite++) {
      uint32_t other = solid->faces[own].neighbours[opposite];
      if (other == ISOSLAB_NO_FACE || solid->faces[other].patch != ISOSLAB_NO_FACE)
        continue;
      isoslab_half_edge half_edge = half_edge_of(solid, UINT64_C(3) * own + (opposite + 1) % 3);
      int direction = isoslab_patch_direction(solid, &half_edge);
      half_edge.face = other;
      solid->faces[other].turn =
          (int8_t)(-direction * isoslab_half_edge_direction(solid, &half_edge));
      solid->faces[other].patch = solid->patch_count;
      solid->order[length++] = other;
    }
  }
  solid->patch_count++;
  return length;
}

static isoslab_status make_room(isoslab_solid *solid) {
  const isoslab_distance_job *job = solid->job;
  if (solid->patch_count > planned_patches(job) && !solid->more_room) {
    const isoslab_gpu *gpu = job->worker->gpu;
    uint64_t held = gpu ? isoslab_working_cost(gpu->ring->size) : 0;
    for (int i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
      held +=
          job->provision.blocks[0][i] ? isoslab_working_cost(job->provision.blocks[0][i]->size) : 0;
    if (isoslab_budgeted_block(job->context, patches_size(solid->patch_count), held,
                               &solid->more_room) != ISOSLAB_OK)
      return isoslab_forward_fault(&job->worker->fault, &job->context->fault);
    solid->patches = (void *)solid->more_room->data;
  }
  solid->shells = (void *)(solid->patches + solid->patch_count);
  memset(solid->patches, 0, solid->patch_count * sizeof *solid->patches);
  return ISOSLAB_OK;
}

static void add_face(const isoslab_solid *solid, uint32_t index) {
  const isoslab_face *face = &solid->faces[index];
  isoslab_patch *patch = &solid->patches[face->patch];
  double corners[3][3], vector[3];
  isoslab_locate_corners(solid->job, index, corners);
  double area = isoslab_area_vector(corners, vector);
  patch->area += area;
  patch->vote += area * face->turn * face->copies;
  patch->volume += face->turn * isoslab_dot(vector, corners[0]) / 3;
  for (int axis = 0; axis < 3; axis++)
    patch->vector[axis] += face->turn * vector[axis];
  patch->count++;
}

static isoslab_status join_faces(isoslab_solid *solid) {
  const uint64_t face_count = solid->job->options.triangle_count;
  find_neighbours(solid);
  solid->patch_count = 0;
  for (uint32_t i = 0, length = 0; i < face_count; i++)
    if (solid->faces[i].state != ISOSLAB_FACE_SPARE && solid->faces[i].patch == ISOSLAB_NO_FACE)
      length = grow_patch(solid, i, length);
  ISOSLAB_TRY(make_room(solid));
  for (uint32_t i = 0; i < face_count; i++)
    if (solid->faces[i].state != ISOSLAB_FACE_SPARE)
      add_face(solid, i);
  for (uint32_t i = 1; i < solid->patch_count; i++)
    solid->patches[i].first = solid->patches[i - 1].first + solid->patches[i - 1].count;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    uint64_t hash =
        mix(((uint64_t)solid->half_edges[first].low << 32) + solid->half_edges[first].high);
    for (uint64_t i = first; i < end; i++) {
      isoslab_patch *patch = isoslab_patch_at(solid, i);
      patch->rim += end - first != 2 ? hash : 0;
      patch->balance += isoslab_patch_direction(solid, &solid->half_edges[i]) > 0 ? hash : 0 - hash;
    }
  }
  return isoslab_progress(solid->job->worker, ISOSLAB_POLL);
}

/* Twins are two copies of one flat polygon that were cut into triangles in different ways.
 * Returns true if it found twins and folded them into one. */
static bool fold_twin(isoslab_solid *solid, uint64_t kept_half_edge, uint64_t twin_half_edge) {
  isoslab_patch *kept = isoslab_patch_at(solid, kept_half_edge);
  isoslab_patch *twin = isoslab_patch_at(solid, twin_half_edge);
  if (kept == twin || !kept->count || !twin->count || kept->rim != twin->rim ||
      !isoslab_is_flat(kept) || !isoslab_is_flat(twin) || !(twin->area > 0))
    return false;
  int32_t copies = (int32_t)lround(twin->vote / twin->area) *
                   isoslab_patch_direction(solid, &solid->half_edges[kept_half_edge]) *
                   isoslab_patch_direction(solid, &solid->half_edges[twin_half_edge]);
  for (uint32_t i = 0; i < kept->count; i++) {
    isoslab_face *face = &solid->faces[solid->order[kept->first + i]];
    face->copies += copies * face->turn;
  }
  for (; twin->count > 0; twin->count--)
    solid->faces[solid->order[twin->first + twin->count - 1]].state = ISOSLAB_FACE_SPARE;
  return true;
}

isoslab_status isoslab_find_patches(isoslab_solid *solid) {
  isoslab_distance_job *job = solid->job;
  solid->faces = isoslab_faces_of(job);
  solid->order = (uint32_t *)(solid->faces + job->options.triangle_count);
  solid->half_edges = isoslab_distance_block(job, ISOSLAB_DISTANCE_HALF_EDGES);
  solid->patches = isoslab_distance_block(job, ISOSLAB_DISTANCE_PATCHES);
  uint32_t vertex_count = weld(solid);
  ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
  list_half_edges(solid, vertex_count);
  fold_copies(solid);
  ISOSLAB_TRY(join_faces(solid));
  bool has_twins = false;
  ISOSLAB_FOR_EACH_EDGE(solid, first, end) {
    for (uint64_t kept = first; kept < end && end - first > 2 && end - first <= MOST_TWINS; kept++)
      for (uint64_t twin = kept + 1; twin < end; twin++)
        has_twins |= fold_twin(solid, kept, twin);
  }
  if (has_twins)
    ISOSLAB_TRY(join_faces(solid));
  uint64_t count = 0;
  for (uint64_t i = 0; i < solid->half_edge_count; i++)
    if (isoslab_patch_at(solid, i)->balance != 0)
      solid->half_edges[count++] = solid->half_edges[i];
  solid->half_edge_count = count;
  return ISOSLAB_OK;
}
