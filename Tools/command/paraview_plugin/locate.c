/* isoslab paraview-plugin */
#include "flags.h"
#include "terminal.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

extern const subcommand paraview_plugin_command;

static outcome run(int count, char **arguments) {
  static const flag flags[] = {
      {"--folder", NULL, NULL, "print its folder instead, for PV_PLUGIN_PATH", take_switch}, {0}};
  int wants_folder = 0;
  const flag_group group = {"Flags", flags, &wants_folder};
  const outcome result = flags_parse(&paraview_plugin_command, &group, 1, &count, arguments);
  if (result != SUCCEEDED)
    return result;
  if (count > 0)
    return complain(MISUSED, "'isoslab paraview-plugin' takes no argument, but got '%s'",
                    arguments[0]);

  char path[PATH_MAX], expected[PATH_MAX + sizeof PLUGIN_FROM_COMMAND];
  if (!realpath("/proc/self/exe", path))
    return complain(FAILED, "cannot find this program's own file: %s", strerror(errno));
  snprintf(expected, sizeof expected, "%s/%s", dirname(path), PLUGIN_FROM_COMMAND);
  if (!realpath(expected, path))
    return complain(FAILED, "the plugin comes with the Python package, and %s is missing",
                    expected);
  puts(wants_folder ? dirname(path) : path);
  return SUCCEEDED;
}

const subcommand paraview_plugin_command = {
    .name = "paraview-plugin",
    .summary = "locate the plugin that loads in any ParaView",
    .usage = " [--folder]",
    .description =
        "Prints the path of the script plugin, which offers Isoslab Contour for images in\n"
        "any ParaView from 5.11 on. Load it in Tools > Manage Plugins.\n",
    .examples = "  isoslab paraview-plugin\n"
                "  PV_PLUGIN_PATH=$(isoslab paraview-plugin --folder) paraview\n",
    .run = run};
