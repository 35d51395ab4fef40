#include "ledger.h"

#include "terminal.h"

outcome ledger_open(ledger *book, const queue_job *job, size_t worker_count) {
  const char *path = job->manifest_path;
  *book = (ledger){.mutex = ISOSLAB_MUTEX_INIT,
                   .records = job->records,
                   .step_count = job->step_count,
                   .worker_count = worker_count,
                   .manifest_path = path};
  outcome result = SUCCEEDED;
  if (path)
    result = manifest_open(&book->manifest, path, job->records, job->outputs, job->step_count);
  for (size_t step = 0; step < job->step_count && result == SUCCEEDED; ++step) {
    book->unclaimed_count += !job->records[step].is_done;
    if (job->check && !job->records[step].is_done)
      result = job->check(job->user, step);
  }
  if (path && result == SUCCEEDED)
    result = manifest_rewrite(&book->manifest, path, job->records, job->step_count);
  if (result != SUCCEEDED)
    return result;
  progress_start((double)book->unclaimed_count);
  return SUCCEEDED;
}

static int64_t hand_out(ledger *book, int is_early) {
  /* Near the end, a step claimed early could wait while another worker stands idle. */
  if (book->result != SUCCEEDED || book->unclaimed_count < (is_early ? book->worker_count : 1))
    return LEDGER_NOTHING;
  while (book->records[book->next_step].is_done)
    ++book->next_step;
  --book->unclaimed_count;
  return (int64_t)book->next_step++;
}

static int64_t take_report(ledger *book, const ledger_question *report) {
  outcome result = report->result;
  if (result == SUCCEEDED) {
    step_record *record = &book->records[report->step];
    const uint64_t fingerprint = record->fingerprint;
    *record = report->record;
    record->fingerprint = fingerprint;
    record->is_done = 1;
    progress_advance(1.0 - report->progress_shown);
    if (book->manifest)
      result = manifest_add(book->manifest, book->manifest_path, report->step, record);
  }
  if (book->result == SUCCEEDED)
    book->result = result;
  return book->result == SUCCEEDED ? 0 : LEDGER_NOTHING;
}

int64_t ledger_answer(void *book, const void *question) {
  ledger *self = book;
  const ledger_question *asked = question;
  isoslab_lock(&self->mutex);
  const int64_t answer = asked->topic == LEDGER_REPORT
                             ? take_report(self, asked)
                             : hand_out(self, asked->topic == LEDGER_CLAIM_EARLY);
  isoslab_unlock(&self->mutex);
  return answer;
}

void ledger_close(ledger *book) {
  progress_stop();
  manifest_close(book->manifest, book->manifest_path);
}
