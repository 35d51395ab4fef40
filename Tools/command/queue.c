#include "queue.h"

#include "platform/extensions.h"
#include "ranks.h"
#include "schedule.h"
#include "terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct worker_thread {
  const queue_job *job;
  step_schedule *schedule; /* NULL away from rank 0 */
  void *worker;
  isoslab_thread thread;
  int is_started;
} worker_thread;

typedef struct early_load {
  const worker_thread *owner;
  int slot;
  int64_t step;
} early_load;

int queue_task_progress(void *user, double fraction) {
  queue_task *task = user;
  /* Only rank 0 has a bar; it learns of other ranks' steps when they are done. */
  if (rank_index() == 0 && fraction > task->progress_shown) {
    progress_advance(fraction - task->progress_shown);
    task->progress_shown = fraction;
  }
  return !isoslab_is_interrupted() && !ranks_have_failed();
}

static int64_t ask(const worker_thread *self, const schedule_question *question) {
  return self->schedule ? schedule_answer(self->schedule, question)
                        : ranks_ask(question, sizeof *question);
}

static int64_t claim(const worker_thread *self, schedule_topic topic) {
  return ask(self, &(schedule_question){.topic = topic});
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
  outcome result = isoslab_is_interrupted() ? FAILED : job->run(self->worker, &task);
  if (result == SUCCEEDED && job->manifest_path &&
      !step_record_stamp(&task.record, job->outputs[step]))
    result = complain(FAILED, "%s is gone: %s", job->outputs[step], strerror(errno));
  const schedule_question report = {SCHEDULE_REPORT, step, result, task.record,
                                    task.progress_shown};
  return ask(self, &report) != SCHEDULE_NOTHING;
}

static void *work(void *user) {
  const worker_thread *self = user;
  int64_t step = claim(self, SCHEDULE_CLAIM);
  for (int slot = 0, is_loaded = 0; step != SCHEDULE_NOTHING; slot = (slot + 1) % QUEUE_SLOTS) {
    if (!is_loaded)
      self->job->load(self->worker, slot, step, 0);
    early_load next = {self, (slot + 1) % QUEUE_SLOTS, claim(self, SCHEDULE_CLAIM_EARLY)};
    isoslab_thread loader;
    is_loaded = next.step != SCHEDULE_NOTHING && isoslab_start_thread(&loader, load_early, &next);
    const int goes_on = run_and_report(self, step, slot);
    if (is_loaded)
      isoslab_join_thread(loader);
    if (!goes_on)
      break;
    step = next.step != SCHEDULE_NOTHING ? next.step : claim(self, SCHEDULE_CLAIM);
  }
  return NULL;
}

/* The main thread stays free to answer other ranks. */
static void run_workers(const queue_job *job, step_schedule *schedule) {
  worker_thread *threads = calloc(job->worker_count + 1, sizeof *threads);
  int all_started = threads != NULL;
  for (size_t i = 0; threads && i < job->worker_count; ++i) {
    worker_thread *each = &threads[i];
    *each = (worker_thread){
        .job = job, .schedule = schedule, .worker = (char *)job->workers + i * job->worker_size};
    each->is_started = isoslab_start_thread(&each->thread, work, each);
    all_started &= each->is_started;
  }
  if (!all_started)
    ask(&(worker_thread){.schedule = schedule},
        &(schedule_question){.topic = SCHEDULE_REPORT,
                             .result = complain(FAILED, "out of memory or threads")});
  schedule_question question;
  if (schedule)
    ranks_serve(schedule_answer, schedule, &question, sizeof question);
  for (size_t i = 0; threads && i < job->worker_count; ++i)
    if (threads[i].is_started)
      isoslab_join_thread(threads[i].thread);
  if (!schedule)
    ranks_disconnect();
  free(threads);
}

outcome queue_run(const queue_job *job, size_t *resumed_count) {
  const size_t worker_count = ranks_sum((int64_t)job->worker_count);
  step_schedule schedule = {.result = SUCCEEDED};
  outcome result = SUCCEEDED;
  if (rank_index() == 0)
    result = schedule_open(&schedule, job, worker_count);
  *resumed_count = job->step_count - schedule.unclaimed_count;
  result = ranks_agree(result);
  if (result == SUCCEEDED) {
    isoslab_catch_interrupts();
    run_workers(job, rank_index() == 0 ? &schedule : NULL);
    if (rank_index() == 0 && schedule.result == SUCCEEDED && job->finish)
      schedule.result = job->finish(job->user);
    result = ranks_agree(schedule.result);
  }
  schedule_close(&schedule);
  if (result != SUCCEEDED && isoslab_is_interrupted())
    say("error", "interrupted%s", job->manifest_path ? "; the same command resumes" : "");
  return result;
}

void queue_merge_devices(char *list, size_t size, const char *names) {
  for (const char *name = names, *end = name; *end; name = end + 1) {
    end = isoslab_strchrnul(name, ',');
    const size_t length = end - name;
    const char *found = list;
    while (*found && (strcspn(found, ",") != length || strncmp(found, name, length) != 0))
      found += strcspn(found, ",") + (strchr(found, ',') != NULL);
    const size_t used = strlen(list);
    if (!*found)
      snprintf(list + used, size - used, "%s%.*s", used ? "," : "", (int)length, name);
  }
}
