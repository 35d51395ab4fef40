/* isoslab paraview-plugin */
#include "flags.h"
#include "platform/files.h"
#include "platform/libraries.h"
#include "terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

extern const subcommand paraview_plugin_command;

static outcome run(int count, char **arguments) {
  static const flag flags[] = {
      {"--folder", NULL, NULL, "print its folder instead, for PV_PLUGIN_PATH", .take = take_switch},
      {0}};
  int wants_folder = 0;
  const flag_group group = {"Flags", flags, &wants_folder};
  const outcome result = flags_parse(&paraview_plugin_command, &group, 1, &count, arguments);
  if (result != SUCCEEDED)
    return result;
  if (count > 0)
    return complain(MISUSED, "'isoslab paraview-plugin' takes no argument, but got '%s'",
                    arguments[0]);

  char path[ISOSLAB_PATH_SIZE], expected[ISOSLAB_PATH_SIZE + sizeof PLUGIN_FROM_COMMAND];
  if (!isoslab_find_code_folder(NULL, path, sizeof path))
    return complain(FAILED, "cannot find this program's own file: %s", strerror(errno));
  snprintf(expected, sizeof expected, "%s/%s", path, PLUGIN_FROM_COMMAND);
  if (!isoslab_absolute_path(expected, path))
    return complain(FAILED, "the plugin comes with the Python package, and %s is missing",
                    expected);
  printf("%.*s\n", (int)(wants_folder ? strrchr(path, '/') - path : ISOSLAB_PATH_SIZE), path);
  return SUCCEEDED;
}

const subcommand paraview_plugin_command = {
    .name = "paraview-plugin",
    .summary = "locate the plugin that loads in any ParaView",
    .usage = " [--folder]",
    .description = "Prints the path of the script plugin, which offers the readers and filters in\n"
                   "any ParaView from 5.11 on. Load it in Tools > Manage Plugins.\n",
    .examples = "  isoslab paraview-plugin\n"
                "  PV_PLUGIN_PATH=$(isoslab paraview-plugin --folder) paraview\n",
    .run = run};
