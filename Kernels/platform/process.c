#include "platform/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int caught_signal;

int64_t isoslab_process_id(void) {
  return getpid();
}

const char *isoslab_trusted_variable(const char *name) {
  return secure_getenv(name);
}

void isoslab_set_variable(const char *name, const char *value) {
  setenv(name, value, 1);
}

/* The GNU C library's list of thread-local destructors, which exit() runs first. */
int isoslab_at_thread_exit(void (*function)(void *), void *argument,
                           void *address_in_library) __asm__("__cxa_thread_atexit_impl")
    __attribute__((weak));

void isoslab_before_exit_handlers(void (*function)(void *unused)) {
  if (isoslab_at_thread_exit && syscall(SYS_gettid) == getpid())
    isoslab_at_thread_exit(function, NULL, (void *)&caught_signal);
}

static void note_signal(int number) {
  atomic_store(&caught_signal, number);
}

void isoslab_catch_interrupts(void) {
  const struct sigaction action = {.sa_handler = note_signal,
                                   .sa_flags = SA_RESTART | SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  struct sigaction on_hangup;
  if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN) /* nohup */
    sigaction(SIGHUP, &action, NULL);
}

bool isoslab_is_interrupted(void) {
  return atomic_load(&caught_signal) != 0;
}

void isoslab_pass_on_interrupt(void) {
  if (isoslab_is_interrupted())
    raise(atomic_load(&caught_signal));
}

void isoslab_survive_file_size_limit(void) {
  signal(SIGXFSZ, SIG_IGN);
}

void isoslab_forbid_core_dumps(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

bool isoslab_stderr_is_terminal(void) {
  return isatty(STDERR_FILENO);
}

int isoslab_terminal_width(void) {
  struct winsize window;
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

/* Other signals come from a user, a scheduler or a lack of memory, and not from the program. */
static bool is_crash(int number) {
  return number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGILL ||
         number == SIGFPE || number == SIGTRAP;
}

int isoslab_run_program(const char *const *arguments) {
  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0)
    return ISOSLAB_PROGRAM_DID_NOT_FINISH;
  for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
    posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
  pid_t child;
  int error = posix_spawn(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  while (error == 0 && waitpid(child, &status, 0) < 0)
    error = errno == EINTR ? 0 : errno;
  if (error == 0 && WIFSIGNALED(status) && is_crash(WTERMSIG(status)))
    return ISOSLAB_PROGRAM_CRASHED;
  return error == 0 && WIFEXITED(status) ? WEXITSTATUS(status) : ISOSLAB_PROGRAM_DID_NOT_FINISH;
}
