/* The solid that a mesh encloses, however its triangles were written. Each face gets a weight, so
 * that the weighted winding number is not zero just within the solid. Lengths are in indices. */
#ifndef ISOSLAB_DISTANCE_SOLID_H
#define ISOSLAB_DISTANCE_SOLID_H

#include "distance/mesh.h"

#define ISOSLAB_NO_FACE UINT32_MAX
/* Surfaces that are nearer than this touch. */
#define ISOSLAB_CONTACT (3.0 / ISOSLAB_SUBCELLS)

typedef enum isoslab_face_state {
  ISOSLAB_FACE_EXPOSED,
  ISOSLAB_FACE_SPARE,  /* it has no area, or another face stands for it */
  ISOSLAB_FACE_BURIED, /* the solid lies on both sides */
  ISOSLAB_FACE_MIXED   /* it may be buried in part */
} isoslab_face_state;

typedef struct isoslab_face {
  uint32_t vertices[3];   /* equal for equal positions */
  uint32_t neighbours[3]; /* across the edges that have just two faces */
  uint32_t patch;
  int32_t copies; /* its copies that have its orientation, less the opposite ones */
  int32_t weight;
  int8_t turn;  /* -1 if it turns against its patch */
  int8_t given; /* the weight's sign, as most of its shell was written; 0 if that is undecided */
  uint8_t state;
  bool is_grouped;
} isoslab_face;

/* One face's side of an edge. Half-edges are sorted, so those of one edge follow each other. */
typedef struct isoslab_half_edge {
  uint32_t low, high; /* vertices */
  uint32_t rank;      /* the third vertex, and later the angle around the edge */
  uint32_t face;
} isoslab_half_edge;

/* The space beside one side of a patch. The sums are valid at the root. */
typedef struct isoslab_cell {
  uint64_t parent;
  double volume, area, vote;
  bool is_beside_outside;
} isoslab_cell;

/* A patch is a set of faces that are joined as neighbours and have one orientation. A shell is a
 * closed patch, or several open ones that share edges. A shell's first patch stores its
 * properties. */
typedef struct isoslab_patch {
  uint32_t first, count; /* in `order` */
  double area, vector[3], volume;
  double vote;      /* the area, counted once for each of a face's copies */
  uint64_t rim;     /* a hash of the edges at which it ends */
  uint64_t balance; /* a hash of its edges in which opposite ones cancel; 0 if it is closed */
  int32_t weight;
  uint32_t shell, next;  /* the next patch of the shell */
  isoslab_cell cells[2]; /* in front and behind */
  bool is_unbalanced, has_holes, wants_cells;
  int8_t given; /* 1 if the shell was written facing out, -1 if in, else 0 */
} isoslab_patch;

typedef struct isoslab_shell {
  double volume;
  uint32_t patch;
} isoslab_shell;

typedef struct isoslab_solid {
  isoslab_distance_job *job;
  isoslab_face *faces;
  uint32_t *order; /* the faces, patch by patch */
  isoslab_half_edge *half_edges;
  uint64_t half_edge_count;
  isoslab_patch *patches;
  isoslab_shell *shells;
  uint32_t patch_count;
  isoslab_block *more_room; /* for patches beyond those that the plan allows for */
} isoslab_solid;

static inline isoslab_face *isoslab_faces_of(const isoslab_distance_job *job) {
  return isoslab_distance_block(job, ISOSLAB_DISTANCE_FACES);
}

/* Where the half-edges of the edge that starts at `first` end. */
static inline uint64_t isoslab_edge_end(const isoslab_solid *solid, uint64_t first) {
  const isoslab_half_edge *half_edges = solid->half_edges;
  uint64_t end = first + 1;
  while (end < solid->half_edge_count && half_edges[end].low == half_edges[first].low &&
         half_edges[end].high == half_edges[first].high)
    end++;
  return end;
}

#define ISOSLAB_FOR_EACH_EDGE(solid, first, end)                                                   \
  for (uint64_t first = 0, (end) = 0;                                                              \
       (first) < (solid)->half_edge_count && ((end) = isoslab_edge_end(solid, first));             \
       (first) = (end))

/* 1 if the face, as written, goes along the edge from low to high, else -1. */
static inline int isoslab_half_edge_direction(const isoslab_solid *solid,
                                              const isoslab_half_edge *half_edge) {
  const uint32_t *vertices = solid->faces[half_edge->face].vertices;
  int at = vertices[0] == half_edge->low ? 0 : vertices[1] == half_edge->low ? 1 : 2;
  return vertices[(at + 1) % 3] == half_edge->high ? 1 : -1;
}

/* The same for the face as its patch turns it. */
static inline int isoslab_patch_direction(const isoslab_solid *solid,
                                          const isoslab_half_edge *half_edge) {
  return isoslab_half_edge_direction(solid, half_edge) * solid->faces[half_edge->face].turn;
}

static inline isoslab_patch *isoslab_patch_at(const isoslab_solid *solid, uint64_t half_edge) {
  return &solid->patches[solid->faces[solid->half_edges[half_edge].face].patch];
}

static inline bool isoslab_is_flat(const isoslab_patch *patch) {
  return sqrt(isoslab_dot(patch->vector, patch->vector)) >= 0.9 * patch->area;
}

#define ISOSLAB_FOR_EACH_PATCH(solid, shell, patch)                                                \
  for (isoslab_patch * (patch) = (shell); patch;                                                   \
       (patch) = (patch)->next ? (solid)->patches + (patch)->next : NULL)

/* ---- solid_patches.c ---- */

void isoslab_state_solid_needs(const isoslab_distance_job *job, isoslab_needs *needs);
/* Only solid->job must be set; the rest must be zero. Afterwards only the half-edges of open
 * patches are left. Release more_room whatever the outcome. */
isoslab_status isoslab_find_patches(isoslab_solid *solid);
void isoslab_sort_half_edges(isoslab_half_edge *half_edges, uint64_t count);

/* ---- solid_cells.c ---- */

/* Sets the weights of the shells that want cells, where those can be told apart, and clears their
 * is_unbalanced. */
void isoslab_weigh_by_cells(isoslab_solid *solid);

/* ---- solid_shells.c ---- */

/* Weighs the faces and finds those that are buried. It needs the tree. */
isoslab_status isoslab_find_solid(isoslab_distance_job *job);

/* ---- solid_burial.c ---- */

/* Returns the weighted winding number at a point. *given gets the winding number with the faces'
 * `given` as weights. */
int64_t isoslab_winding_at(const isoslab_distance_job *job, const double point[3], int64_t *given);
/* A point just in front of a face's centre, or for side -1 behind it. False if it has no area. */
bool isoslab_point_beside(const isoslab_distance_job *job, uint32_t face, int side,
                          double point[3]);
isoslab_status isoslab_find_buried_faces(isoslab_solid *solid);

typedef struct isoslab_carving {
  /* May be NULL. Returns false if no part of this triangle matters, so that it is not cut
   * further. */
  bool (*wants)(void *user, const isoslab_triangle *part);
  void (*take)(void *user, const isoslab_triangle *part, bool is_buried);
  void *user;
} isoslab_carving;

/* Gives a face in parts, each wholly exposed or wholly buried. Any thread may call it. */
void isoslab_carve_face(const isoslab_distance_job *job, uint32_t face,
                        const isoslab_carving *carving);

#endif
