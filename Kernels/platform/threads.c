#include "platform/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

double isoslab_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

bool isoslab_start_thread(isoslab_thread *thread, void *(*body)(void *user), void *user) {
  return pthread_create(thread, NULL, body, user) == 0;
}

bool isoslab_start_thread_without_signals(isoslab_thread *thread, void *(*body)(void *user),
                                          void *user) {
  sigset_t blocked, previous;
  sigfillset(&blocked);
  /* A crash must still reach the program's handler. */
  static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
    sigdelset(&blocked, crashes[i]);
  pthread_sigmask(SIG_BLOCK, &blocked, &previous);
  bool is_started = isoslab_start_thread(thread, body, user);
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return is_started;
}

void isoslab_join_thread(isoslab_thread thread) {
  pthread_join(thread, NULL);
}

void isoslab_detach_thread(isoslab_thread thread) {
  pthread_detach(thread);
}

void isoslab_yield(void) {
  sched_yield();
}

void isoslab_sleep(double seconds) {
  usleep((useconds_t)(seconds * 1e6));
}

void isoslab_wait_at_most(isoslab_condition *condition, isoslab_mutex *mutex, double seconds) {
  struct timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  int64_t nanoseconds = deadline.tv_nsec + (seconds > 0 ? (int64_t)(seconds * 1e9) : 0);
  deadline.tv_sec += nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;
  pthread_cond_timedwait(condition, mutex, &deadline);
}
