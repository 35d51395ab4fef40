/* Laplace's equation on the pores, by conjugate gradients with one multigrid cycle a step.
 *
 * The conductance is found as the dissipation at a unit drop. That is never too low, and its error
 * is the square of the potential's. */
#include "flow/flow_job.h"

#include <math.h>
#include <stdlib.h>

/* The error is at most the residual's square over the preconditioned matrix's least eigenvalue. The
 * first steps overlook an eigenvalue that belongs to one tight throat, hence this wide margin. */
#define MARGIN 30
/* For the velocities: the square of the relative mass that may be lost. */
#define LEAK_GOAL 1e-11

typedef struct gradient_method {
  flow_array *x, *residual, *direction, *scratch;
  int step_count, limit;
  double square, previous_square; /* of the residual, as the cycle weighs it */
  flow_column *columns;           /* the Cholesky factor of Lanczos's matrix */
  double *guess;
} gradient_method;

static isoslab_status begin(flow_job *job, gradient_method *own, flow_array *x) {
  *own = (gradient_method){x, &job->scalars[0], &job->scalars[1], &job->scalars[2],
                           .limit = flow_iteration_limit(job)};
  own->columns = malloc(own->limit * (sizeof *own->columns + sizeof *own->guess));
  if (own->columns)
    own->guess = (double *)(own->columns + own->limit);
  else
    isoslab_out_of_memory(job->fault, own->limit * sizeof *own->columns);
  return flow_agree(job);
}

static isoslab_status weigh_residual(flow_job *job, gradient_method *own) {
  flow_cycle(job, own->residual, own->scratch);
  FLOW_RUN(job, dot, flow_voxel_step(job, 0, 0, 0), own->residual, own->scratch);
  own->previous_square = own->square;
  return flow_total(job, &own->square);
}

static isoslab_status take_step(flow_job *job, gradient_method *own, const char *problem) {
  const int k = own->step_count;
  if (k == own->limit || !(own->square > 0))
    return flow_fail_to_converge(job, problem, k);
  const double keep = k > 0 ? own->square / own->previous_square : 0;
  double stiffness;
  FLOW_RUN(job, combine, flow_voxel_step(job, 1, keep, 0), own->scratch, own->direction);
  flow_exchange(job, job->levels, own->direction, FLOW_BOTH);
  FLOW_RUN(job, conduct, flow_voxel_step(job, 0, 0, 0), &job->links, &job->faces, own->direction,
           own->scratch);
  ISOSLAB_TRY(flow_total(job, &stiffness));
  const double length = own->square / stiffness;
  FLOW_RUN(job, combine, flow_voxel_step(job, length, 1, 0), own->direction, own->x);
  FLOW_RUN(job, combine, flow_voxel_step(job, length, 1, 0), own->scratch, own->residual);
  flow_exchange(job, job->levels, own->x, FLOW_BOTH);
  own->columns[k] =
      (flow_column){1 / sqrt(length), k > 0 ? -sqrt(keep) * own->columns[k - 1].diagonal : 0, 0};
  own->step_count++;
  return ISOSLAB_OK;
}

static double least_eigenvalue(const gradient_method *own) {
  if (own->step_count == 0)
    return 1e-3;
  for (int k = 0; k < own->step_count; k++)
    own->guess[k] = 1;
  const double root = flow_least_singular_value(own->columns, own->step_count, own->guess);
  return root * root;
}

static isoslab_status conduct(flow_job *job, gradient_method *own, double *conductance) {
  double first_error = 0;
  for (;;) {
    /* After the first step the residual is kept up by recurrence, which rounding does not stall. */
    FLOW_RUN(job, conduct, flow_voxel_step(job, 1, 0, 0), &job->links, &job->faces, own->x,
             own->step_count ? own->scratch : own->residual);
    ISOSLAB_TRY(flow_total(job, conductance));
    ISOSLAB_TRY(weigh_residual(job, own));
    job->cycle_quality = own->step_count ? least_eigenvalue(own) : 1;
    const double error = MARGIN * fabs(own->square) / least_eigenvalue(own) / *conductance;
    if (error <= job->options.tolerance)
      return ISOSLAB_OK;
    first_error = own->step_count > 1 ? first_error : error;
    flow_show_convergence(job, first_error, error, job->options.tolerance);
    ISOSLAB_TRY(take_step(job, own, "conduction"));
  }
}

isoslab_status flow_solve_conduction(flow_job *job, double *conductance, int *iteration_count) {
  gradient_method own;
  isoslab_status status = begin(job, &own, &job->potential);
  if (status == ISOSLAB_OK)
    status = conduct(job, &own, conductance);
  *iteration_count = own.step_count;
  free(own.columns);
  return status;
}

static isoslab_status balance(flow_job *job, gradient_method *own, double goal) {
  for (;;) {
    ISOSLAB_TRY(weigh_residual(job, own));
    if (fabs(own->square) <= goal)
      return ISOSLAB_OK;
    flow_progress(job, 1);
    ISOSLAB_TRY(take_step(job, own, "the balance of mass"));
  }
}

isoslab_status flow_remove_inflow(flow_job *job, flow_array velocity[3], flow_array *scratch,
                                  double square) {
  gradient_method own;
  isoslab_status status = begin(job, &own, scratch);
  for (int axis = 0; axis < 3; axis++)
    flow_exchange(job, job->levels, &velocity[axis], FLOW_BOTH);
  FLOW_RUN(job, find_inflow, flow_voxel_step(job, 0, 0, 0), &job->links, &job->walls, &velocity[0],
           &velocity[1], &velocity[2], own.residual);
  flow_zero(job, scratch);
  if (status == ISOSLAB_OK)
    status = balance(job, &own, LEAK_GOAL * square * job->cycle_quality);
  free(own.columns);
  for (int axis = 0; axis < 3; axis++)
    flow_add_force(job, scratch, 0, axis, &velocity[axis]);
  return status;
}
