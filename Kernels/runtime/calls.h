/* Makes several public calls on one context look like one call to its user. They share its host
 * budget and its progress, and leave one report, all their warnings and the first failure. */
#ifndef ISOSLAB_CALLS_H
#define ISOSLAB_CALLS_H

#include "runtime/context.h"

typedef struct isoslab_calls {
  isoslab_context *context;
  uint64_t host_bytes; /* the budget of all calls, with an automatic one resolved */
  isoslab_fault fault, warning;
  isoslab_report report;
  bool is_planning; /* the calls from here on are only planned; see isoslab_context */

  uint64_t chosen_host_budget, held_bytes;
  isoslab_progress_fn progress;
  void *progress_user;
  double start_time, progress_from, progress_to, fraction;
  bool is_cancelled; /* A request that comes too late for one call stops the next. */
  char device_names[sizeof((isoslab_context *)0)->device_names];
} isoslab_calls;

/* Fails if the context is in use. Otherwise isoslab_end_calls() must follow. */
isoslab_status isoslab_begin_calls(isoslab_calls *calls, isoslab_context *context);
isoslab_status isoslab_end_calls(isoslab_calls *calls);

/* Sets up the context for the next call, and returns it. The call takes the progress up to
 * `progress_to`, and gets the host budget less `held_bytes`. Once above 0, these must stay so. */
isoslab_context *isoslab_next_call(isoslab_calls *calls, double progress_to, uint64_t held_bytes);
/* Takes over the failure, the warning and the report of the call that has just returned. */
isoslab_status isoslab_note_call(isoslab_calls *calls, isoslab_status status);
/* An isoslab_progress_fn whose user is the calls, for a step that makes no call to the core. */
int isoslab_relay_progress(void *user, double fraction);

#endif
