#include "schedule.h"

#include "terminal.h"

outcome schedule_open(step_schedule *schedule, const queue_job *job, size_t worker_count) {
  const char *path = job->manifest_path;
  *schedule = (step_schedule){.mutex = ISOSLAB_MUTEX_INIT,
                              .records = job->records,
                              .step_count = job->step_count,
                              .worker_count = worker_count,
                              .manifest_path = path};
  outcome result = SUCCEEDED;
  if (path)
    result = manifest_open(&schedule->manifest, path, job->records, job->outputs, job->step_count);
  for (size_t step = 0; step < job->step_count && result == SUCCEEDED; ++step) {
    schedule->unclaimed_count += !job->records[step].is_done;
    if (job->check && !job->records[step].is_done)
      result = job->check(job->user, step);
  }
  if (path && result == SUCCEEDED)
    result = manifest_rewrite(&schedule->manifest, path, job->records, job->step_count);
  if (result != SUCCEEDED)
    return result;
  progress_start((double)schedule->unclaimed_count);
  return SUCCEEDED;
}

static int64_t hand_out(step_schedule *schedule, int is_early) {
  /* Near the end, a step claimed early could wait while another worker stands idle. */
  if (schedule->result != SUCCEEDED ||
      schedule->unclaimed_count < (is_early ? schedule->worker_count : 1))
    return SCHEDULE_NOTHING;
  while (schedule->records[schedule->next_step].is_done)
    ++schedule->next_step;
  --schedule->unclaimed_count;
  return (int64_t)schedule->next_step++;
}

static int64_t take_report(step_schedule *schedule, const schedule_question *report) {
  outcome result = report->result;
  if (result == SUCCEEDED) {
    step_record *record = &schedule->records[report->step];
    const uint64_t fingerprint = record->fingerprint;
    *record = report->record;
    record->fingerprint = fingerprint;
    record->is_done = 1;
    progress_advance(1.0 - report->progress_shown);
    if (schedule->manifest)
      result = manifest_add(schedule->manifest, schedule->manifest_path, report->step, record);
  }
  if (schedule->result == SUCCEEDED)
    schedule->result = result;
  return schedule->result == SUCCEEDED ? 0 : SCHEDULE_NOTHING;
}

int64_t schedule_answer(void *schedule, const void *question) {
  step_schedule *self = schedule;
  const schedule_question *asked = question;
  isoslab_lock(&self->mutex);
  const int64_t answer = asked->topic == SCHEDULE_REPORT
                             ? take_report(self, asked)
                             : hand_out(self, asked->topic == SCHEDULE_CLAIM_EARLY);
  isoslab_unlock(&self->mutex);
  return answer;
}

void schedule_close(step_schedule *schedule) {
  progress_stop();
  manifest_close(schedule->manifest, schedule->manifest_path);
}
