/* One multigrid cycle for Laplace's equation on the pores: a W-cycle with red-black Gauss-Seidel.
 * It relaxes red and black before the coarse correction, and black and red after it, so it is a
 * symmetric operator, as both solvers need. Level 1 is visited only once: a second visit would save
 * fewer iterations than it costs. */
#include "flow/flow_job.h"

/* A constant on each node makes smooth errors look stiffer than they are, so corrections are
 * scaled up. Below 2, a W-cycle stays positive definite. */
#define OVERCORRECTION 1.6F

static void relax(flow_job *job, flow_level *level, flow_colours colour, flow_array *rhs,
                  flow_array *x) {
  const flow_step step = flow_step_over(job, level, colour);
  if (level == job->levels)
    FLOW_RUN(job, relax_voxel, step, &job->links, &job->faces, rhs, x);
  else
    FLOW_RUN(job, relax_node, step, &level->rows, &level->edges, &level->weights, &level->ground,
             rhs, x);
  flow_exchange(job, level, x, colour);
}

/* Gives a level its right-hand side from the finer one's residual, and relaxes its red nodes. */
static void descend(flow_job *job, flow_level *level) {
  const flow_step all = flow_step_over(job, level, FLOW_BOTH);
  FLOW_RUN(job, coarsen, all, &level->child_rows, &level->children, &job->residual,
           &level->start_factors, &level->rhs, &level->x);
  if (flow_is_joined(level)) {
    if (job->gpu)
      flow_download(job, &level->rhs, 0, level->rhs.host, level->rhs.size);
    flow_join(job, level, &level->rhs);
    flow_publish(job, &level->rhs);
    FLOW_RUN(job, start_node, all, &level->start_factors, &level->rhs, &level->x);
  }
  flow_exchange(job, level, &level->x, FLOW_RED);
}

/* The black nodes are relaxed next, so only the red ones need the correction. */
static void correct(flow_job *job, flow_level *level, flow_array *x) {
  flow_step held = flow_step_over(job, level, FLOW_RED);
  held.first = flow_layer_start(level, 0);
  held.count = level->half - held.first;
  held.a = OVERCORRECTION;
  FLOW_RUN(job, prolong, held, &level->parents, &level[1].x, x);
}

/* The red nodes have just been relaxed. NOLINTNEXTLINE(misc-no-recursion): once for each level */
static void visit(flow_job *job, flow_level *level, flow_array *rhs, flow_array *x) {
  flow_level *coarse = level + 1;
  relax(job, level, FLOW_BLACK, rhs, x);
  const flow_step red = flow_step_over(job, level, FLOW_RED);
  if (level == job->levels)
    FLOW_RUN(job, voxel_residual, red, &job->links, x, &job->residual);
  else
    FLOW_RUN(job, node_residual, red, &level->rows, &level->edges, &level->weights, &level->ground,
             rhs, x, &job->residual);
  descend(job, coarse);
  if (coarse == &job->levels[job->dense_level])
    FLOW_RUN(job, invert, flow_step_over(job, coarse, FLOW_BOTH), &job->inverse, &coarse->rhs,
             &coarse->x);
  else
    for (int turn = level == job->levels ? 1 : 0; turn < 2; turn++)
      visit(job, coarse, &coarse->rhs, &coarse->x);
  correct(job, level, x);
  relax(job, level, FLOW_BLACK, rhs, x);
  relax(job, level, FLOW_RED, rhs, x);
}

void flow_cycle(flow_job *job, flow_array *rhs, flow_array *x) {
  FLOW_RUN(job, start_voxel, flow_step_over(job, job->levels, FLOW_RED), &job->faces, rhs, x);
  flow_exchange(job, job->levels, x, FLOW_RED);
  visit(job, job->levels, rhs, x);
}
