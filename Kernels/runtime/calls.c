#include "runtime/calls.h"

#include "runtime/system.h"

#include <math.h>

int isoslab_relay_progress(void *user, double fraction) {
  isoslab_calls *calls = user;
  double reached =
      calls->progress_to - (1 - fraction) * (calls->progress_to - calls->progress_from);
  calls->fraction = fmin(fmax(calls->fraction, reached), 1);
  if (calls->progress && !calls->is_cancelled)
    calls->is_cancelled = !calls->progress(calls->progress_user, calls->fraction);
  return !calls->is_cancelled;
}

isoslab_status isoslab_begin_calls(isoslab_calls *calls, isoslab_context *context) {
  /* This checks that the context is idle, and resolves its budget. */
  ISOSLAB_TRY(isoslab_begin_call(context));
  context->is_busy = false;
  *calls = (isoslab_calls){.context = context,
                           .host_bytes = context->host_allowance,
                           .chosen_host_budget = context->host_budget,
                           .progress = context->progress,
                           .progress_user = context->progress_user,
                           .start_time = context->start_time};
  isoslab_set_progress(context, calls->progress ? isoslab_relay_progress : NULL, calls);
  return ISOSLAB_OK;
}

isoslab_context *isoslab_next_call(isoslab_calls *calls, double progress_to, uint64_t held_bytes) {
  calls->progress_from = calls->progress_to;
  calls->progress_to = progress_to;
  calls->held_bytes = held_bytes;
  calls->context->is_planning = calls->is_planning;
  /* A budget of 0 would be automatic. The call itself brings the pool under the new budget. */
  if (held_bytes > 0 || calls->is_planning)
    calls->context->host_budget =
        calls->host_bytes > held_bytes ? calls->host_bytes - held_bytes : 1;
  return calls->context;
}

static void add_warning(isoslab_calls *calls, const isoslab_fault *warning) {
  if (!strstr(calls->warning.message, warning->message))
    isoslab_extend_fault(&calls->warning, warning->status, "%s", warning->message);
}

static void add_times(isoslab_report *all, const isoslab_report *call) {
  all->open_seconds += call->open_seconds;
  all->upload_seconds += call->upload_seconds;
  all->classify_seconds += call->classify_seconds;
  all->count_seconds += call->count_seconds;
  all->cut_seconds += call->cut_seconds;
  all->weld_seconds += call->weld_seconds;
  all->emit_seconds += call->emit_seconds;
  all->download_seconds += call->download_seconds;
  all->finish_seconds += call->finish_seconds;
}

isoslab_status isoslab_note_call(isoslab_calls *calls, isoslab_status status) {
  const isoslab_context *context = calls->context;
  const isoslab_report *call = &context->report;
  isoslab_report *all = &calls->report;
  if (*call->device)
    memcpy(calls->device_names, context->device_names, sizeof calls->device_names);
  all->point_count += call->point_count;
  all->triangle_count += call->triangle_count;
  if (call->triangle_count_before > 0) { /* A second pass for a picture makes the same mesh. */
    all->error_bound = call->error_bound;
    all->point_count_before = call->point_count_before;
    all->triangle_count_before = call->triangle_count_before;
  }
  all->slab_count = isoslab_max(all->slab_count, call->slab_count);
  all->peak_device_bytes = isoslab_max(all->peak_device_bytes, call->peak_device_bytes);
  all->peak_host_bytes =
      isoslab_max(all->peak_host_bytes, call->peak_host_bytes + calls->held_bytes);
  all->uploaded_bytes += call->uploaded_bytes;
  all->needed_host_bytes = call->needed_host_bytes;
  all->needed_device_bytes = call->needed_device_bytes;
  add_times(all, call);
  add_warning(calls, &context->warning);
  if (status != ISOSLAB_OK)
    isoslab_record_fault(&calls->fault, status, "%s", context->fault.message);
  return status;
}

isoslab_status isoslab_end_calls(isoslab_calls *calls) {
  isoslab_context *context = calls->context;
  isoslab_set_host_budget(context, calls->chosen_host_budget);
  context->is_planning = false;
  isoslab_set_progress(context, calls->progress, calls->progress_user);
  if (calls->fault.status == ISOSLAB_OK && calls->progress && calls->fraction < 1)
    calls->progress(calls->progress_user, 1.0); /* It is too late to cancel. */
  context->fault = calls->fault;
  context->warning = calls->warning;
  memcpy(context->device_names, calls->device_names, sizeof calls->device_names);
  context->report = calls->report;
  context->report.device = context->device_names;
  context->report.total_seconds = isoslab_now() - calls->start_time;
  return calls->fault.status;
}
