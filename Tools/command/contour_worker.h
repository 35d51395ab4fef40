/* Takes one step from its files, through the core, to its mesh file and its picture. */
#ifndef ISOSLAB_COMMAND_CONTOUR_WORKER_H
#define ISOSLAB_COMMAND_CONTOUR_WORKER_H

#include "contour_flags.h"
#include "outputs.h"
#include "picture_flags.h"
#include "queue.h"
#include "resources.h"
#include "step_reader.h"

/* Their order is part of the manifest. */
enum {
  RESULT_POINTS,
  RESULT_TRIANGLES,
  RESULT_SLABS,
  RESULT_FOUND, /* the bits of the threshold that was found, or the number of labels */
  RESULT_POINTS_BEFORE,
  RESULT_TRIANGLES_BEFORE,
  RESULT_ERROR_BOUND /* its bits */
};

typedef struct contour_plan {
  surface_choice surface;
  picture_choice picture;
  isoslab_preparation preparation;
  input_set inputs;
  output_set outputs, pictures;
  worker_shares shares;
} contour_plan;

typedef struct contour_worker {
  const contour_plan *plan;
  const worker_share *share;
  step_reader readers[QUEUE_SLOTS];
  queue_task *task;
  double circle[3]; /* the latest automatic cylinder; its radius is 0 before */
  int is_flat;      /* the latest volume has an axis of one sample */
} contour_worker;

void contour_worker_open(contour_worker *worker, const contour_plan *plan, size_t index);
void contour_worker_close(contour_worker *worker);

/* For a queue_job. */
void contour_worker_load(void *worker, int slot, size_t step, int is_early);
outcome contour_worker_run(void *worker, queue_task *task);

#endif
