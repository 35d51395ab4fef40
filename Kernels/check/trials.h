/* Tiny jobs that must give the same bytes on a device as on "cpu". They use only public calls. */
#ifndef ISOSLAB_TRIALS_H
#define ISOSLAB_TRIALS_H

#include "isoslab.h"

/* The values are exit codes of isoslab-try-driver, and none is one that a failing library uses. */
typedef enum isoslab_outcome {
  ISOSLAB_TRIAL_PASSED = 40,
  ISOSLAB_TRIAL_DIFFERED,
  ISOSLAB_TRIAL_CRASHED,
  ISOSLAB_TRIAL_UNDECIDED /* it did not run to its end, for a reason that may pass */
} isoslab_outcome;

/* Tries the GPU program of that name. `context` is new, and keeps the error of an undecided trial.
 */
isoslab_outcome isoslab_run_trial(isoslab_context *context, const isoslab_device_info *device,
                                  const char *program);
/* The same in a process of its own, which a crashing driver cannot take the caller down with. */
isoslab_outcome isoslab_run_trial_apart(const isoslab_device_info *device, const char *program);

#endif
