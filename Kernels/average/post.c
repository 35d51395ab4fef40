/* Lists that grow within the host budget, and their delivery to other ranks. */
#include "average/average_job.h"

#include <inttypes.h>

#define LARGEST_MESSAGE (UINT64_C(1) << 30)

static void release(isoslab_average_job *job, isoslab_block *block) {
  job->held_bytes -= block ? isoslab_working_cost(block->size) : 0;
  isoslab_block_release(block);
}

/* How much the seams will take shows only as they are found, so the error states a lower bound. */
bool isoslab_reserve(isoslab_average_job *job, isoslab_list *list, uint64_t count) {
  isoslab_context *context = job->context;
  uint64_t size = count * list->element_size, former = list->block ? list->block->size : 0;
  if (context->fault.status != ISOSLAB_OK || size <= former)
    return context->fault.status == ISOSLAB_OK;
  size = isoslab_max(size, 2 * former);
  uint64_t bytes = job->held_bytes + isoslab_working_cost(size);
  if (bytes > context->host_allowance) {
    context->report.needed_host_bytes = bytes;
    isoslab_record_fault(&context->fault, ISOSLAB_ERROR_BUDGET,
                         "the host memory budget is too small: the seams between the blocks take "
                         "at least %" PRIu64 " MiB",
                         isoslab_divide_up(bytes, ISOSLAB_MIB));
    return false;
  }
  isoslab_block *block = NULL;
  if (isoslab_working_block(context->pool, size, &block, &context->fault) != ISOSLAB_OK)
    return false;
  job->held_bytes += isoslab_working_cost(block->size);
  if (list->block)
    memcpy(block->data, list->block->data, list->count * list->element_size);
  release(job, list->block);
  list->block = block;
  return true;
}

void isoslab_append(isoslab_average_job *job, isoslab_list *list, const void *element) {
  if (isoslab_reserve(job, list, list->count + 1))
    memcpy(isoslab_list_at(list, list->count++), element, list->element_size);
}

void isoslab_clear_list(isoslab_average_job *job, isoslab_list *list) {
  release(job, list->block);
  list->block = NULL;
  list->count = 0;
}

void isoslab_post(isoslab_average_job *job, uint32_t rank, const void *element, size_t size) {
  job->outboxes[rank].element_size = size;
  isoslab_append(job, &job->outboxes[rank], element);
}

static isoslab_status check_link(isoslab_average_job *job, isoslab_status status) {
  if (status == ISOSLAB_OK)
    return ISOSLAB_OK;
  job->is_over = true;
  return ISOSLAB_FAIL(&job->context->fault, status,
                      "the averages of rank %d could not be exchanged", job->ranks.rank);
}

isoslab_status isoslab_agree_on_failure(isoslab_average_job *job) {
  isoslab_fault *fault = &job->context->fault;
  if (job->is_over || job->ranks.rank_count == 1)
    return fault->status;
  int64_t first =
      fault->status == ISOSLAB_OK ? INT64_MAX : (int64_t)job->ranks.rank << 8 | fault->status;
  ISOSLAB_TRY(check_link(job, job->ranks.minimum(job->ranks.user, &first, 1)));
  job->is_over = first != INT64_MAX;
  if (job->is_over)
    isoslab_record_fault(fault, (isoslab_status)(first & 255),
                         "rank %d could not average its cells", (int)(first >> 8));
  return fault->status;
}

/* With the ranks that are `step` ahead and behind. */
static isoslab_status exchange(isoslab_average_job *job, int step, const char *sent,
                               uint64_t sent_size, char *received, uint64_t received_size) {
  const isoslab_ranks *ranks = &job->ranks;
  int to = (ranks->rank + step) % ranks->rank_count;
  int from = (ranks->rank + ranks->rank_count - step) % ranks->rank_count;
  for (uint64_t done = 0; done < isoslab_max(sent_size, received_size); done += LARGEST_MESSAGE) {
    size_t out = done < sent_size ? isoslab_min(sent_size - done, LARGEST_MESSAGE) : 0;
    size_t in = done < received_size ? isoslab_min(received_size - done, LARGEST_MESSAGE) : 0;
    ISOSLAB_TRY(
        check_link(job, ranks->exchange(ranks->user, out ? to : -1, out ? sent + done : NULL, out,
                                        in ? from : -1, in ? received + done : NULL, in)));
  }
  return ISOSLAB_OK;
}

static isoslab_list *outbox_of(const isoslab_average_job *job, int step) {
  return &job->outboxes[(job->ranks.rank + step) % job->ranks.rank_count];
}

/* All counts come first, so that a rank that has no room fails before anything is sent. */
static isoslab_status exchange_all(isoslab_average_job *job, isoslab_list *inbox,
                                   isoslab_list *counts) {
  int rank_count = job->ranks.rank_count;
  isoslab_reserve(job, counts, (uint64_t)rank_count);
  ISOSLAB_TRY(isoslab_agree_on_failure(job));
  uint64_t *incoming = isoslab_list_at(counts, 0), total = inbox->count;
  for (int step = 1; step < rank_count; step++) {
    ISOSLAB_TRY(exchange(job, step, (const char *)&outbox_of(job, step)->count, sizeof(uint64_t),
                         (char *)&incoming[step], sizeof(uint64_t)));
    total += incoming[step];
  }
  isoslab_reserve(job, inbox, total);
  ISOSLAB_TRY(isoslab_agree_on_failure(job));
  for (int step = 1; step < rank_count; step++) {
    const isoslab_list *outbox = outbox_of(job, step);
    ISOSLAB_TRY(exchange(job, step, isoslab_block_data(outbox->block),
                         outbox->count * inbox->element_size,
                         incoming[step] ? isoslab_list_at(inbox, inbox->count) : NULL,
                         incoming[step] * inbox->element_size));
    inbox->count += incoming[step];
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_deliver(isoslab_average_job *job, isoslab_list *inbox) {
  isoslab_list *own = outbox_of(job, 0), counts = ISOSLAB_LIST_OF(uint64_t);
  inbox->block = own->block;
  inbox->count = own->count;
  *own = (isoslab_list){0};
  isoslab_status status = exchange_all(job, inbox, &counts);
  isoslab_clear_list(job, &counts);
  for (int rank = 0; rank < job->ranks.rank_count; rank++)
    isoslab_clear_list(job, &job->outboxes[rank]);
  return status;
}
