/* isoslab-try-driver DEVICE DESCRIPTION PROGRAM runs one trial for the library, and exits with its
 * outcome. */
#include "check/trials.h"

#include "platform/process.h"

#include <stdlib.h>

int main(int count, char **arguments) {
  isoslab_outcome outcome = ISOSLAB_TRIAL_UNDECIDED;
  isoslab_forbid_core_dumps();
  isoslab_set_variable("ISOSLAB_TRUST_OPENCL", "1");
  isoslab_context *context = isoslab_context_create();
  for (size_t i = 0; count == 4 && context && i < isoslab_device_count(); i++) {
    const isoslab_device_info *device = isoslab_device_at(i);
    if (strcmp(device->name, arguments[1]) == 0 && strcmp(device->description, arguments[2]) == 0)
      outcome = isoslab_run_trial(context, device, arguments[3]);
  }
  _Exit((int)outcome); /* how the driver shuts down is not on trial */
}
