/* The meshes of one drawing on a GPU: whole, where they stay for the next, or else in pieces. */
#ifndef ISOSLAB_DRAW_RESIDENT_H
#define ISOSLAB_DRAW_RESIDENT_H

#include "draw/canvas.h"

typedef struct isoslab_listed_mesh {
  isoslab_drawn_mesh mesh;
  isoslab_device_array *arrays[ISOSLAB_DRAWN_ARRAYS];
  bool is_filled[ISOSLAB_DRAWN_ARRAYS];
  bool is_whole; /* it has all its arrays on the GPU */
} isoslab_listed_mesh;

/* Under which a GPU holds one of a mesh's arrays. Ids are held as 32 bits, and are in range. */
isoslab_key isoslab_drawn_key(const isoslab_drawn_mesh *mesh, size_t array);

/* Holds the arrays that the GPU has already, and lets go of all else that the context kept. */
void isoslab_find_resident_arrays(isoslab_worker *worker, isoslab_listed_mesh *meshes,
                                  size_t mesh_count);
/* Once the plan is provided: allocates the missing arrays of those meshes that the budget holds. */
void isoslab_place_meshes(isoslab_worker *worker, isoslab_listed_mesh *meshes, size_t mesh_count);
/* Uploads what is missing, and queues the drawing. Leaves a failure in worker->fault. */
isoslab_status isoslab_draw_listed_mesh(isoslab_canvas *canvas, isoslab_worker *worker,
                                        isoslab_listed_mesh *listed, size_t mesh_number);
/* The worker must be drained. Keeps the filled arrays that have a handle, and releases the rest. */
void isoslab_keep_resident_arrays(isoslab_worker *worker, isoslab_listed_mesh *meshes,
                                  size_t mesh_count);

#endif
