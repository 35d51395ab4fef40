#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int caught;

static void note_signal(int number) {
  atomic_store(&caught, number);
}

void interrupt_catch(void) {
  const struct sigaction action = {.sa_handler = note_signal,
                                   .sa_flags = SA_RESTART | SA_RESETHAND};
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  struct sigaction on_hangup;
  if (sigaction(SIGHUP, NULL, &on_hangup) == 0 && on_hangup.sa_handler != SIG_IGN) /* nohup */
    sigaction(SIGHUP, &action, NULL);
}

int interrupt_is_pending(void) {
  return atomic_load(&caught) != 0;
}

void interrupt_pass_on(void) {
  if (interrupt_is_pending())
    raise(atomic_load(&caught));
}
