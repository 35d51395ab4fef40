/* Opens devices ahead of time, with the programs that contour. */
#include "cells/cell_job.h"
#include "contour/contour_job.h"

static const isoslab_program *const programs[] = {&isoslab_contour_program, &isoslab_cells_program};

isoslab_status isoslab_open_devices(isoslab_context *context) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  for (size_t i = 0; i < sizeof programs / sizeof(void *) && context->fault.status == ISOSLAB_OK;
       i++)
    isoslab_select_workers(
        context, &(isoslab_task){.program = programs[i], .element_count = UINT64_MAX}, true);
  context->worker_count = 0; /* they did no work */
  return isoslab_end_call(context);
}
