#include "command.h"
#include "ranks.h"
#include "terminal.h"

#include <isoslab_source.h>

extern const subcommand devices_command, info_command, contour_command, prepare_command,
    simplify_command, measure_command, flow_command, distance_command, depth_command,
    paraview_plugin_command;
static const subcommand *const subcommands[] = {
    &devices_command, &info_command,           &contour_command, &simplify_command,
    &prepare_command, &measure_command,        &flow_command,    &distance_command,
    &depth_command,   &paraview_plugin_command};

static void print_help(FILE *stream) {
  fputs("Usage: isoslab COMMAND [ARGUMENTS]\n\n"
        "Surfaces from volumes of any size, on CPUs and GPUs.\n\nCommands:\n",
        stream);
  for (size_t i = 0; i < COUNT_OF(subcommands); ++i)
    fprintf(stream, "  %-17s%s\n", subcommands[i]->name, subcommands[i]->summary);
  fputs("\nOptions:\n"
        "  -h, --help  this text; after a command, that command's flags\n"
        "  --version   the version, and what this build can read\n\nExamples:\n",
        stream);
  for (size_t i = 0; i < COUNT_OF(subcommands); ++i) {
    const char *examples = subcommands[i]->examples;
    fprintf(stream, "%.*s\n", (int)strcspn(examples, "\n"), examples);
  }
}

static outcome dispatch(int argument_count, char **arguments) {
  if (argument_count < 1) {
    print_help(stderr);
    return MISUSED;
  }
  const char *name = arguments[0];
  for (size_t i = 0; i < COUNT_OF(subcommands); ++i)
    if (strcmp(name, subcommands[i]->name) == 0)
      return subcommands[i]->run(argument_count - 1, arguments + 1);
  if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
    print_help(stdout);
  else if (strcmp(name, "--version") == 0)
    printf("isoslab %s\nreads: %s\nMPI: %s\n", isoslab_version(), isoslab_source_formats(),
           ranks_are_supported() ? "yes" : "no");
  else
    return complain(MISUSED, "there is no command '%s'; see 'isoslab --help'", name);
  return SUCCEEDED;
}

int main(int argc, char **argv) {
  isoslab_survive_file_size_limit();
  outcome result = dispatch(argc - 1, argv + 1);
  if (result == SHOWED_HELP)
    result = SUCCEEDED;
  if ((fflush(stdout) != 0 || ferror(stdout)) && result == SUCCEEDED)
    result = complain(FAILED, "cannot write to standard output");
  ranks_stop();
  if (result != SUCCEEDED)
    isoslab_pass_on_interrupt();
  return (int)result;
}
