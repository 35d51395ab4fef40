/* Starts isoslab-try-driver, which lies beside the library. */
#include "check/trials.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static char helper[PATH_MAX + 32];

/* The library's name may be relative to a working directory that changes later. */
__attribute__((constructor)) static void find_helper(void) {
  Dl_info library;
  char path[PATH_MAX];
  if (dladdr(helper, &library) && realpath(library.dli_fname, path))
    snprintf(helper, sizeof helper, "%.*s/isoslab-try-driver", (int)(strrchr(path, '/') - path),
             path);
}

/* Other signals come from a user, a scheduler or a lack of memory, and say nothing of the driver.
 */
static bool is_crash(int number) {
  return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL ||
         number == SIGFPE || number == SIGTRAP;
}

isoslab_outcome isoslab_run_trial_apart(const isoslab_device_info *device, const char *program) {
  char *const arguments[] = {helper, (char *)device->name, (char *)device->description,
                             (char *)program, NULL};
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0)
    return ISOSLAB_TRIAL_UNDECIDED;
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
    posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
  pid_t child;
  int error = posix_spawn(&child, helper, &actions, NULL, arguments, environ), status = 0;
  posix_spawn_file_actions_destroy(&actions);
  while (error == 0 && waitpid(child, &status, 0) < 0)
    error = errno == EINTR ? 0 : errno;
  if (error == 0 && WIFSIGNALED(status) && is_crash(WTERMSIG(status)))
    return ISOSLAB_TRIAL_CRASHED;
  int code = error == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  return code == ISOSLAB_TRIAL_PASSED || code == ISOSLAB_TRIAL_DIFFERED ? (isoslab_outcome)code
                                                                        : ISOSLAB_TRIAL_UNDECIDED;
}
