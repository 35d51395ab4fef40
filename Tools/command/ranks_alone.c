/* The ranks of a build without MPI: this process, which has nobody to ask or to serve. */
#include "ranks.h"

#include "terminal.h"

int ranks_are_supported(void) {
  return 0;
}

outcome ranks_start(void) {
  if (isoslab_task_count() > 1 && !ranks_are_separate())
    return ranks_refuse_company("this build has no MPI", "build it with ISOSLAB_MPI=ON");
  return SUCCEEDED;
}

void ranks_stop(void) {}

const isoslab_ranks *ranks_world(void) {
  static const isoslab_ranks world = {.struct_size = sizeof world, .rank_count = 1};
  return &world;
}

uint64_t ranks_sum_on_machine(uint64_t value) {
  return value;
}

void ranks_broadcast(void *data, size_t size) {
  (void)data, (void)size;
}

const isoslab_ranks *ranks_watched(void) {
  return ranks_world();
}

isoslab_status ranks_gather(const void *own, size_t offset, size_t size, void *all) {
  (void)own, (void)offset, (void)size, (void)all;
  return ISOSLAB_OK;
}

int ranks_have_failed(void) {
  return 0;
}

int ranks_end_watch(outcome mine) {
  (void)mine;
  return 1;
}

int ranks_were_stopped(void) {
  return 0;
}

void ranks_serve(ranks_answer_fn answer, void *user, void *question_buffer, size_t question_size) {
  (void)answer, (void)user, (void)question_buffer, (void)question_size;
}

int64_t ranks_ask(const void *question, size_t question_size) {
  (void)question, (void)question_size;
  abort();
}

void ranks_disconnect(void) {}
