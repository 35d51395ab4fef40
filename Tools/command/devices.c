/* isoslab devices */
#include "flags.h"
#include "terminal.h"

#include <isoslab.h>

static outcome run(int count, char **arguments) {
  const outcome result = flags_parse(&devices_command, NULL, 0, &count, arguments);
  if (result != SUCCEEDED)
    return result;
  if (count > 0)
    return complain(MISUSED, "'isoslab devices' takes no argument, but got '%s'", arguments[0]);

  for (size_t i = 0; i < isoslab_device_count(); ++i) {
    const isoslab_device_info *device = isoslab_device_at(i);
    printf("%-10s %s", device->name, device->description);
    if (device->memory_bytes > 0)
      printf(", %s", size_for_people((double)device->memory_bytes).text);
    printf("%s\n", device->has_float64 ? "" : ", no float64");
    if (device->caveat)
      printf("%-10s its bytes may differ from other devices': %s\n", "", device->caveat);
  }
  static const char *const backends[][2] = {{"cuda", "CUDA"}, {"opencl", "OpenCL"}};
  for (size_t i = 0; i < COUNT_OF(backends); ++i) {
    const char *problem = isoslab_backend_problem(backends[i][0]);
    if (problem)
      printf("No %s device: %s\n", backends[i][1], problem);
  }
  return SUCCEEDED;
}

const subcommand devices_command = {
    .name = "devices",
    .summary = "list the devices that can do the work",
    .usage = "",
    .description = "Lists the names that --device takes, and says why a GPU back end has none.\n",
    .examples = "  isoslab devices\n",
    .run = run};
