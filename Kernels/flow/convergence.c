/* What both solvers use to judge and to show their convergence. */
#include "flow/flow_job.h"

#include <math.h>

void flow_substitute(const flow_column *columns, int count, double *x) {
  for (int k = count; k-- > 0;) {
    x[k] /= columns[k].diagonal;
    if (k > 0)
      x[k - 1] -= columns[k].above * x[k];
    if (k > 1)
      x[k - 2] -= columns[k].top * x[k];
  }
}

static double normalise(double *x, int count) {
  double square = 0;
  for (int k = 0; k < count; k++)
    square += x[k] * x[k];
  const double length = sqrt(square);
  for (int k = 0; k < count; k++)
    x[k] /= length;
  return length;
}

/* By inverse iteration. */
double flow_least_singular_value(const flow_column *columns, int count, double *x) {
  double growth = normalise(x, count);
  for (int turn = 0; turn < 4; turn++) {
    for (int k = 0; k < count; k++)
      x[k] = (x[k] - (k > 0 ? columns[k].above * x[k - 1] : 0) -
              (k > 1 ? columns[k].top * x[k - 2] : 0)) /
             columns[k].diagonal;
    flow_substitute(columns, count, x);
    growth = normalise(x, count);
  }
  return 1 / sqrt(growth);
}

/* Errors fall about evenly on a logarithmic scale. */
void flow_show_convergence(flow_job *job, double first, double error, double goal) {
  flow_progress(job, error < first && goal < first ? fmin(log(first / error) / log(first / goal), 1)
                                                   : 0);
}

/* The count grows with the pores' width in voxels, and with unequal spacing. */
int flow_iteration_limit(const flow_job *job) {
  double longest = 0;
  for (int axis = 0; axis < 3; axis++)
    if (flow_has_axis(job, axis))
      longest = fmax(longest, (double)job->dims[axis] / job->constants.slopes[axis]);
  return job->options.maximum_iterations ? job->options.maximum_iterations
                                         : (int)fmin(2000 + 20 * longest, 50000);
}

isoslab_status flow_fail_to_converge(flow_job *job, const char *problem, int iteration_count) {
  isoslab_record_fault(job->fault, ISOSLAB_ERROR_NOT_CONVERGED,
                       "%s along %c did not converge to a tolerance of %g in %d iteration%s",
                       problem, 'x' + job->axis, job->options.tolerance, iteration_count,
                       iteration_count == 1 ? "" : "s");
  return flow_agree(job);
}
