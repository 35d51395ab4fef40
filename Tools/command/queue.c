#include "queue.h"

#include "interrupt.h"
#include "ledger.h"
#include "ranks.h"
#include "terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker_thread {
  const queue_job *job;
  ledger *book; /* NULL away from rank 0 */
  void *worker;
  isoslab_thread thread;
  int is_started;
} worker_thread;

typedef struct early_load {
  const worker_thread *owner;
  int slot;
  int64_t step;
} early_load;

int queue_task_progress(queue_task *task, double fraction) {
  /* Only rank 0 has a bar; it learns of other ranks' steps when they are done. */
  if (rank_index() == 0 && fraction > task->progress_shown) {
    progress_advance(fraction - task->progress_shown);
    task->progress_shown = fraction;
  }
  return !interrupt_is_pending();
}

static int64_t ask(const worker_thread *self, const ledger_question *question) {
  return self->book ? ledger_answer(self->book, question) : ranks_ask(question, sizeof *question);
}

static int64_t claim(const worker_thread *self, ledger_topic topic) {
  return ask(self, &(ledger_question){.topic = topic});
}

static void *load_early(void *user) {
  const early_load *next = user;
  next->owner->job->load(next->owner->worker, next->slot, next->step, 1);
  return NULL;
}

/* Returns whether the job goes on. */
static int run_and_report(const worker_thread *self, size_t step, int slot) {
  const queue_job *job = self->job;
  queue_task task = {.step = step, .slot = slot};
  outcome result = interrupt_is_pending() ? FAILED : job->run(self->worker, &task);
  if (result == SUCCEEDED && job->manifest_path &&
      !step_record_stamp(&task.record, job->outputs[step]))
    result = complain(FAILED, "%s is gone: %s", job->outputs[step], strerror(errno));
  const ledger_question report = {LEDGER_REPORT, step, result, task.record, task.progress_shown};
  return ask(self, &report) != LEDGER_NOTHING;
}

static void *work(void *user) {
  const worker_thread *self = user;
  int64_t step = claim(self, LEDGER_CLAIM);
  for (int slot = 0, is_loaded = 0; step != LEDGER_NOTHING; slot = (slot + 1) % QUEUE_SLOTS) {
    if (!is_loaded)
      self->job->load(self->worker, slot, step, 0);
    early_load next = {self, (slot + 1) % QUEUE_SLOTS, claim(self, LEDGER_CLAIM_EARLY)};
    isoslab_thread loader;
    is_loaded = next.step != LEDGER_NOTHING && isoslab_start_thread(&loader, load_early, &next);
    const int goes_on = run_and_report(self, step, slot);
    if (is_loaded)
      isoslab_join_thread(loader);
    if (!goes_on)
      break;
    step = next.step != LEDGER_NOTHING ? next.step : claim(self, LEDGER_CLAIM);
  }
  return NULL;
}

/* The main thread stays free to answer other ranks. */
static void run_workers(const queue_job *job, ledger *book) {
  worker_thread *threads = calloc(job->worker_count + 1, sizeof *threads);
  int all_started = threads != NULL;
  for (size_t i = 0; threads && i < job->worker_count; ++i) {
    worker_thread *each = &threads[i];
    *each = (worker_thread){
        .job = job, .book = book, .worker = (char *)job->workers + i * job->worker_size};
    each->is_started = isoslab_start_thread(&each->thread, work, each);
    all_started &= each->is_started;
  }
  if (!all_started)
    ask(&(worker_thread){.book = book},
        &(ledger_question){.topic = LEDGER_REPORT,
                           .result = complain(FAILED, "out of memory or threads")});
  ledger_question question;
  if (book)
    ranks_serve(ledger_answer, book, &question, sizeof question);
  for (size_t i = 0; threads && i < job->worker_count; ++i)
    if (threads[i].is_started)
      isoslab_join_thread(threads[i].thread);
  if (!book)
    ranks_hang_up();
  free(threads);
}

outcome queue_run(const queue_job *job, size_t *resumed_count) {
  const size_t worker_count = ranks_sum(job->worker_count);
  ledger book = {.result = SUCCEEDED};
  outcome result = SUCCEEDED;
  if (rank_index() == 0)
    result = ledger_open(&book, job, worker_count);
  *resumed_count = job->step_count - book.unclaimed_count;
  result = ranks_agree(result);
  if (result == SUCCEEDED) {
    interrupt_catch();
    run_workers(job, rank_index() == 0 ? &book : NULL);
    if (rank_index() == 0 && book.result == SUCCEEDED && job->finish)
      book.result = job->finish(job->user);
    result = ranks_agree(book.result);
  }
  ledger_close(&book);
  if (result != SUCCEEDED && interrupt_is_pending())
    say("error", "interrupted%s", job->manifest_path ? "; the same command resumes" : "");
  return result;
}

void queue_merge_devices(char *list, size_t size, const char *names) {
  for (const char *name = names, *end = name; *end; name = end + 1) {
    end = strchrnul(name, ',');
    const size_t length = end - name;
    const char *found = list;
    while (*found && (strcspn(found, ",") != length || strncmp(found, name, length) != 0))
      found += strcspn(found, ",") + (strchr(found, ',') != NULL);
    const size_t used = strlen(list);
    if (!*found)
      snprintf(list + used, size - used, "%s%.*s", used ? "," : "", (int)length, name);
  }
}
