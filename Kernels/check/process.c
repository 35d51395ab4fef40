/* Starts isoslab-try-driver, which lies beside the library. */
#include "check/trials.h"

#include "platform/libraries.h"
#include "platform/process.h"

#include <stdio.h>

static char folder[FILENAME_MAX];

/* The library's name may be relative to a working directory that changes later. */
__attribute__((constructor)) static void find_folder(void) {
  if (!isoslab_find_code_folder(folder, folder, sizeof folder))
    folder[0] = '\0';
}

isoslab_outcome isoslab_run_trial_apart(const isoslab_device_info *device, const char *program) {
  if (!folder[0])
    return ISOSLAB_TRIAL_UNDECIDED;
  char path[sizeof folder + 32];
  snprintf(path, sizeof path, "%s/isoslab-try-driver", folder);
  int code =
      isoslab_run_program((const char *[]){path, device->name, device->description, program, NULL});
  if (code == ISOSLAB_PROGRAM_CRASHED)
    return ISOSLAB_TRIAL_CRASHED;
  return code == ISOSLAB_TRIAL_PASSED || code == ISOSLAB_TRIAL_DIFFERED ? (isoslab_outcome)code
                                                                        : ISOSLAB_TRIAL_UNDECIDED;
}
