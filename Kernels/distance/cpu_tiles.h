/* The CPU's work on single tiles, which both of its orders of visiting them share. */
#ifndef ISOSLAB_DISTANCE_CPU_TILES_H
#define ISOSLAB_DISTANCE_CPU_TILES_H

#include "distance/eikonal.h"

/* The most tiles in one batch. */
#define ISOSLAB_TILE_LANES 16
/* Fewer tiles than this are swept one by one, since most vector lanes would be idle. */
#define ISOSLAB_FEWEST_IN_BATCH 5
/* A tile that wakes itself also sets bit ISOSLAB_TURN_SHIFT + a for each axis a along which a node
 * behind the sweep may now fall. */
#define ISOSLAB_TURN_SHIFT 8

typedef struct isoslab_tile {
  int32_t index[3];
  /* A visit sets these: which tiles it woke (see update.h), and the least time that woke any. */
  uint32_t wakes;
  float earliest;
} isoslab_tile;

static inline uint64_t isoslab_tile_count(const isoslab_box *box) {
  return isoslab_layer_tiles(box) * (uint64_t)box->tiles[2];
}

/* Numbers the tiles with x fastest. */
static inline uint64_t isoslab_tile_number(const isoslab_box *box, isoslab_tile at) {
  return (uint64_t)(((int64_t)at.index[2] * box->tiles[1] + at.index[1]) * box->tiles[0] +
                    at.index[0]);
}

/* Sweeps one batch on the calling thread. Tiles that are swept at the same time, on any thread,
 * must not share a face. */
void isoslab_visit_tiles(const isoslab_solver *solver, isoslab_tile *tiles, uint64_t count,
                         uint32_t backwards);

#endif
