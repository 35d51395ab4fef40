/* The stages that a mesh passes through between its algorithm and the builder's ends.
 *
 * A stage gets each surface part by part, in order and one part at a time, where the part was made:
 * in host memory or on a GPU. Parts of several surfaces take turns.
 *
 * Where the parts are cut depends on the budgets, and a job may start again with other cuts or on
 * another device. So a stage's result must depend neither on the cuts nor on how often it has met a
 * triangle. */
#ifndef ISOSLAB_MESH_STAGE_H
#define ISOSLAB_MESH_STAGE_H

#include "mesh/builder.h"
#include "mesh/part.h"
#include "runtime/planner.h"

typedef struct isoslab_mesh_part {
  isoslab_builder *builder;
  isoslab_worker *worker;
  size_t surface;
  isoslab_gpu *gpu; /* NULL if the part is in host memory */
  void *memory;     /* that GPU's buffer, or a host address */
  isoslab_part_layout layout;
  isoslab_block *const *blocks; /* the worker's */
} isoslab_mesh_part;

typedef struct isoslab_mesh_stage {
  /* On a GPU, it queues its work on ISOSLAB_KERNELS. It leaves a failure in worker->fault. */
  isoslab_status (*run)(const isoslab_mesh_part *part);

  /* These two may be NULL. The first adds buffers or blocks of the stage's own to a worker's needs.
   * They last until the second is called, after the worker's last part under that plan or after its
   * failure. It may queue work on the GPU. */
  void (*state_lasting_needs)(const isoslab_builder *builder, bool is_on_gpu, isoslab_needs *needs);
  void (*end)(isoslab_builder *builder, isoslab_worker *worker);
} isoslab_mesh_stage;

/* ---- stage_list.c ---- */

/* Lists in a new builder the stages that its options ask for. */
void isoslab_choose_stages(isoslab_builder *builder);

/* ---- drawing.c ---- */

struct isoslab_drawn_mesh;

/* Draws into builder->canvas, which the first function makes. It takes one worker. */
extern const isoslab_mesh_stage isoslab_drawing_stage;
isoslab_status isoslab_start_drawing(isoslab_builder *builder);
/* Draws triangles that pass no stage. `work` has isoslab_host_work_size(). */
isoslab_status isoslab_draw_from_host(const isoslab_builder *builder, isoslab_worker *worker,
                                      const struct isoslab_drawn_mesh *mesh, size_t surface,
                                      uint64_t first_id, void *work);
isoslab_status isoslab_finish_drawing(const isoslab_builder *builder,
                                      struct isoslab_images **images);

/* ---- stages.c ---- */

/* Adds to a worker's needs what parts of up to so many points and triangles take, if the builder
 * has stages. They use the worker's last buffer and its last two blocks. */
void isoslab_state_stage_needs(const isoslab_builder *builder, const uint64_t counts[2],
                               bool is_on_gpu, isoslab_needs *needs);
/* Takes a batch through the builder's stages, and on to its ends. */
isoslab_status isoslab_run_stages(isoslab_builder *builder, isoslab_worker *worker,
                                  const isoslab_mesh_batch *batch);

/* Call at the end of each worker's work on parts, whatever the outcome. */
void isoslab_end_stages(isoslab_builder *builder, isoslab_worker *worker);

/* ---- part_output.c ---- */

/* The `emit` of a batch whose user is a part. */
void isoslab_emit_part(void *user, int kind, const isoslab_element_range *run);

/* The array of a part that holds one of the columns that an algorithm makes on its device. */
static inline size_t isoslab_part_array_of(size_t column) {
  return column == ISOSLAB_COLUMN_TRIANGLES ? ISOSLAB_PART_TRIANGLES : ISOSLAB_PART_POINTS + column;
}

#endif
