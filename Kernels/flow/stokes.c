/* Stokes' equations by MINRES. The velocities are preconditioned by their control volumes, and the
 * pressures by one cycle for the Laplacian of conduction.
 *
 * The pressure starts as the potential. Its force f on the fluid then carries no net inflow, and
 * the flux is f.u for the solution u. MINRES's u gives 2 f.u - u.Ku instead, whose error is the
 * square of u's. That needs only the scalars of Lanczos's recurrence, so u itself is formed only
 * when the fields are wanted. */
#include "flow/flow_job.h"

#include <math.h>
#include <stdlib.h>

typedef struct rotation {
  double cosine, sine;
} rotation;

typedef struct minres {
  int step_count, limit;
  bool has_fields;
  /* The present Lanczos vector and the one before, each as long as its norm. */
  flow_array *velocity[2], *inflow[2], *pressure;
  /* One value for each step, but one more norm. */
  double *norms, *alphas, *projections, *estimates, *scratch;
  flow_column *columns; /* of R, in the QR factors of Lanczos's matrix */
  rotation rotations[2];
  double residual;
} minres;

/* It balances the two blocks of the preconditioner. */
float flow_viscosity(const flow_job *job) {
  const float *weights = job->constants.weights;
  return 1 / (weights[0] + weights[1] + weights[2]);
}

void flow_add_force(flow_job *job, flow_array *pressure, float inlet, int axis,
                    flow_array *velocity) {
  flow_step step = flow_voxel_step(job, inlet, job->constants.slopes[axis], 0);
  step.axis = axis;
  FLOW_RUN(job, push, step, &job->links, &job->walls, pressure, velocity);
  flow_exchange(job, job->levels, velocity, FLOW_BOTH);
}

static isoslab_status start(flow_job *job, minres *own) {
  double square = 0;
  FLOW_RUN(job, find_walls, flow_voxel_step(job, 0, 0, 0), &job->links, &job->faces, &job->walls);
  for (int axis = 0; axis < 3; axis++) {
    double part;
    flow_zero(job, &job->scalars[axis]);
    flow_zero(job, &own->velocity[0][axis]);
    if (own->has_fields)
      flow_zero(job, &job->solution[axis]);
    flow_add_force(job, &job->potential, 1, axis, &own->velocity[0][axis]);
    ISOSLAB_TRY(flow_total(job, &part));
    square += part;
  }
  own->residual = own->norms[0] = sqrt(square);
  return ISOSLAB_OK;
}

/* The search direction, before it is divided by R's diagonal. That is known only after the cycle
 * has overwritten the pressure. */
static void turn_direction(flow_job *job, const minres *own) {
  const int k = own->step_count;
  const flow_column *column = &own->columns[k];
  const flow_step step =
      flow_voxel_step(job, 1 / own->norms[k], k > 0 ? -column->above / column[-1].diagonal : 0,
                      k > 1 ? -column->top / column[-2].diagonal : 0);
  for (int part = 0; part < 4; part++)
    FLOW_RUN(job, combine_three, step, part < 3 ? &own->velocity[0][part] : own->pressure,
             &job->directions[(k + 1) % 2][part], &job->directions[k % 2][part]);
}

static void advance_solution(flow_job *job, const minres *own) {
  const int k = own->step_count;
  const flow_step step = flow_voxel_step(job, own->projections[k] / own->columns[k].diagonal, 1, 0);
  for (int part = 0; part < 4; part++)
    FLOW_RUN(job, combine, step, &job->directions[k % 2][part],
             part < 3 ? &job->solution[part] : &job->potential);
}

/* Applies the last two rotations to the new column of Lanczos's matrix. */
static flow_column rotate_column(const minres *own) {
  const int k = own->step_count;
  const rotation last = own->rotations[0], earlier = own->rotations[1];
  const double beta = k > 0 ? own->norms[k] : 0, turned = earlier.cosine * beta;
  return (flow_column){last.cosine * own->alphas[k] - last.sine * turned,
                       last.cosine * turned + last.sine * own->alphas[k], earlier.sine * beta};
}

static void finish_column(minres *own) {
  const int k = own->step_count;
  const double along = own->columns[k].diagonal, across = own->norms[k + 1];
  const double length = own->columns[k].diagonal = sqrt(along * along + across * across);
  own->rotations[1] = own->rotations[0];
  own->rotations[0] = (rotation){along / length, across / length};
  own->projections[k] = along / length * own->residual;
  own->residual *= -across / length;
}

static isoslab_status take_step(flow_job *job, minres *own) {
  const int k = own->step_count;
  flow_array *u = own->velocity[0], *next = own->velocity[1];
  flow_array *inflow = own->inflow[0], *next_inflow = own->inflow[1];
  const double norm = own->norms[k];
  double product, velocity_square, pressure_square;
  FLOW_RUN(
      job, stokes,
      flow_voxel_step(job, 1 / norm, k > 0 ? -norm / own->norms[k - 1] : 0, flow_viscosity(job)),
      &job->links, &job->walls, &u[0], &u[1], &u[2], own->pressure, &next[0], &next[1], &next[2],
      next_inflow);
  ISOSLAB_TRY(flow_total(job, &product));
  own->alphas[k] = product / norm;
  own->columns[k] = rotate_column(own);
  if (own->has_fields)
    turn_direction(job, own);
  FLOW_RUN(job, orthogonalise, flow_voxel_step(job, -own->alphas[k] / norm, 0, 0), &job->walls,
           &u[0], &u[1], &u[2], inflow, &next[0], &next[1], &next[2], next_inflow);
  ISOSLAB_TRY(flow_total(job, &velocity_square));
  for (int axis = 0; axis < 3; axis++)
    flow_exchange(job, job->levels, &next[axis], FLOW_BOTH);
  flow_cycle(job, next_inflow, own->pressure);
  FLOW_RUN(job, dot, flow_voxel_step(job, 0, 0, 0), next_inflow, own->pressure);
  ISOSLAB_TRY(flow_total(job, &pressure_square));
  own->norms[k + 1] = sqrt(velocity_square + fabs(pressure_square));
  finish_column(own);
  if (own->has_fields)
    advance_solution(job, own);
  own->velocity[0] = next;
  own->velocity[1] = u;
  own->inflow[0] = next_inflow;
  own->inflow[1] = inflow;
  own->step_count++;
  return ISOSLAB_OK;
}

/* Both errors are relative, and on the safe side. */
typedef struct judgement {
  double flux, error;
  double field_error; /* of the velocities as they stand */
} judgement;

static judgement judge(const flow_job *job, minres *own) {
  const int count = own->step_count;
  double *y = memcpy(own->scratch, own->projections, count * sizeof(double));
  flow_substitute(own->columns, count, y);
  double work = 0;
  for (int k = 0; k < count; k++)
    work += y[k] * (own->alphas[k] * y[k] + (k > 0 ? 2 * own->norms[k] * y[k - 1] : 0));
  const double carried = own->norms[0] * y[0];
  judgement verdict = {.flux = own->estimates[count - 1] = 2 * carried - work};
  /* The error is at most the residual's square over the least eigenvalue. Those of wide pores show
   * late: behind a narrow throat, the error can be three times what the steps so far suggest. The
   * flux creeps up meanwhile, so it must also have stood still over the last third of the steps,
   * unless the residual is all but gone. */
  const double least =
      fmin(flow_least_singular_value(own->columns, count, y), job->cycle_quality / 2);
  const double bound = fabs(own->residual * own->residual / least / verdict.flux);
  double drift = 0;
  for (int k = count - 1 - (int)fmax(count / 3.0, 4); k < count; k++)
    drift = fmax(drift, k < 0 ? 1 : fabs(own->estimates[k] / verdict.flux - 1));
  verdict.error = fmax(4 * bound, fmin(1.5 * drift, 1e4 * bound));
  verdict.field_error = fmax(fabs(carried / verdict.flux - 1), fabs(own->residual) / own->norms[0]);
  return verdict;
}

static isoslab_status iterate_until(flow_job *job, minres *own, bool is_for_fields,
                                    judgement *verdict) {
  const double tolerance = job->options.tolerance;
  for (;;) {
    const double error = is_for_fields ? verdict->field_error : verdict->error;
    if (error <= tolerance && verdict->flux > 0)
      return ISOSLAB_OK;
    if (own->step_count == own->limit || !(own->norms[own->step_count] > 0))
      return flow_fail_to_converge(job, is_for_fields ? "the velocity field" : "Stokes flow",
                                   own->step_count);
    flow_show_convergence(job, is_for_fields ? 20 * tolerance : 1, error, tolerance);
    ISOSLAB_TRY(take_step(job, own));
    *verdict = judge(job, own);
  }
}

static isoslab_status solve(flow_job *job, minres *own, flow_stokes_outcome *outcome) {
  const double end = job->progress_to;
  judgement verdict = {0, INFINITY, INFINITY};
  ISOSLAB_TRY(flow_agree(job));
  ISOSLAB_TRY(start(job, own));
  if (own->has_fields)
    job->progress_to = (job->progress_from + end) / 2;
  ISOSLAB_TRY(iterate_until(job, own, false, &verdict));
  outcome->iteration_count = own->step_count;
  outcome->fluxes = malloc(own->step_count * sizeof(double));
  if (!outcome->fluxes)
    isoslab_out_of_memory(job->fault, own->step_count * sizeof(double));
  for (int k = 0; k < own->step_count && outcome->fluxes; k++)
    outcome->fluxes[k] = own->estimates[k] * flow_viscosity(job);
  ISOSLAB_TRY(flow_agree(job));
  if (!own->has_fields)
    return ISOSLAB_OK;
  job->progress_from = job->progress_to;
  job->progress_to = end;
  ISOSLAB_TRY(iterate_until(job, own, true, &verdict));
  const double size = verdict.flux / own->norms[0];
  return flow_remove_inflow(job, job->solution, &job->directions[0][3], size * size);
}

isoslab_status flow_solve_stokes(flow_job *job, flow_stokes_outcome *outcome) {
  const size_t room = flow_iteration_limit(job) + 1;
  double *values = malloc(5 * room * sizeof *values);
  minres own = {.limit = flow_iteration_limit(job),
                .has_fields = flow_wants_stokes_fields(job, job->axis),
                .velocity = {job->velocities[0], job->velocities[1]},
                .inflow = {&job->scalars[0], &job->scalars[1]},
                .pressure = &job->scalars[2],
                .columns = malloc(room * sizeof(flow_column)),
                .rotations = {{1, 0}, {1, 0}}};
  double **const lists[] = {&own.norms, &own.alphas, &own.projections, &own.estimates,
                            &own.scratch};
  for (size_t i = 0; i < 5 && values; i++)
    *lists[i] = values + i * room;
  if (!values || !own.columns)
    isoslab_out_of_memory(job->fault, 5 * room * sizeof *values);
  const isoslab_status status = values && own.columns ? solve(job, &own, outcome) : flow_agree(job);
  free(values);
  free(own.columns);
  return status;
}
