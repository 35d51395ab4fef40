/* Joins what lies in one place: the seams of a mesh, and the two copies of a wall between shells.
 * The first of several equal points or triangles stands for them, so threads do not show. */
#ifndef ISOSLAB_SIMPLIFY_JOINS_H
#define ISOSLAB_SIMPLIFY_JOINS_H

#include "simplify/simplify.h"

typedef struct isoslab_host_mesh {
  const void *points;
  bool has_double_points;
  uint32_t point_count, triangle_count;
  uint32_t *triangles; /* any may have gone */
  uint8_t *locks;
  isoslab_team *team;
  uint32_t *firsts;  /* for each point, the first in its place */
  uint32_t *scratch; /* isoslab_join_words() of them */
} isoslab_host_mesh;

static inline double isoslab_host_coordinate(const isoslab_host_mesh *mesh, uint64_t point,
                                             int axis) {
  return mesh->has_double_points ? ((const double *)mesh->points)[3 * point + axis]
                                 : ((const float *)mesh->points)[3 * point + axis];
}

/* ---- joins.c ---- */

uint64_t isoslab_join_words(uint64_t point_count, uint64_t triangle_count);
/* Sets `firsts`, and returns whether any two points are in one place. */
bool isoslab_find_equal_points(const isoslab_host_mesh *mesh);
/* Has the triangles use the first of equal points on open borders. It then does as the function
 * before, without the points that it has replaced. */
bool isoslab_weld_borders(const isoslab_host_mesh *mesh);

static inline uint32_t isoslab_scramble(uint64_t key) {
  key = (key ^ key >> 31) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint32_t)((key ^ key >> 29) * UINT64_C(0xd6e8feb86659fd93) >> 32);
}

/* ---- walls.c ---- */

/* Shells that touch become one mesh, with each wall once. It branches where a wall ends. */
typedef struct isoslab_walls {
  uint32_t *shells;      /* for each point, the first of its shell */
  uint32_t *next_copies; /* for each point, the next in its place, or ISOSLAB_GONE */
  uint32_t *twins;       /* for each triangle, the other copy that it stands for, or ISOSLAB_GONE */
  uint32_t *owners;      /* each triangle's shell */
  uint8_t *doubled;      /* whether it has a twin */
  const uint8_t *patches; /* these two may be NULL */
  const uint32_t *groups;
} isoslab_walls;

uint64_t isoslab_walls_size(uint64_t point_count, uint64_t triangle_count);
/* `firsts` must be set, and stay until the walls are parted. It adds to the locks. */
void isoslab_join_walls(const isoslab_host_mesh *mesh, void *memory, isoslab_walls *walls);
/* Gives each shell its own points again, and each wall its twin. `points` may be NULL, or are moved
 * positions, which each point gets from its first. */
void isoslab_part_walls(const isoslab_host_mesh *mesh, const isoslab_walls *walls, void *points);

#endif
