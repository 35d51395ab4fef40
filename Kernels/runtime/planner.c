#include "runtime/planner.h"

#include "runtime/spare.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct plan_cost {
  uint64_t host_bytes;
  uint64_t device_bytes;       /* the device budget that would do */
  const char *short_device;    /* a device whose budget is too small */
  const char *outgrown_device; /* one that cannot hold some buffer at all */
  bool is_impossible;
} plan_cost;

/* Gives the needs of worker `index`. The index worker_count stands for what all share. */
static isoslab_needs needs_of(const isoslab_context *context, const isoslab_workload *workload,
                              size_t index, isoslab_plan plan) {
  isoslab_needs needs = {0};
  workload->state_needs(workload->user,
                        index < context->worker_count ? &context->workers[index] : NULL, plan,
                        &needs);
  return needs;
}

static uint64_t ring_cost(isoslab_plan plan) {
  return isoslab_working_cost(ISOSLAB_RING_LENGTH * plan.chunk_size);
}

/* An automatic budget is a share of the free memory. A shared array that exists takes none of it.
 */
static uint64_t device_budget_for(const isoslab_worker *worker, const isoslab_needs *needs) {
  if (worker->context->device_budget > 0)
    return worker->device_budget;
  return worker->device_budget +
         isoslab_gpu_held_by_others(worker->gpu, needs->buffers, needs->keys);
}

static uint64_t device_cost(const isoslab_needs *needs, isoslab_plan plan) {
  uint64_t bytes = ISOSLAB_RING_LENGTH * plan.chunk_size;
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS; i++)
    bytes += needs->buffers[i];
  return bytes;
}

static void add_gpu_cost(const isoslab_worker *worker, const isoslab_needs *needs,
                         isoslab_plan plan, plan_cost *result) {
  uint64_t bytes = device_cost(needs, plan);
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS; i++)
    if (needs->buffers[i] > worker->device->largest_buffer)
      result->outgrown_device = worker->device->name;
  if (bytes > device_budget_for(worker, needs))
    result->short_device = worker->device->name;
  result->device_bytes = isoslab_max(result->device_bytes, bytes * worker->device_share);
  result->host_bytes += ring_cost(plan);
}

static plan_cost cost_of(const isoslab_context *context, const isoslab_workload *workload,
                         isoslab_plan plan) {
  plan_cost result = {.host_bytes = workload->held_host_bytes};
  for (size_t index = 0; index <= context->worker_count; index++) {
    isoslab_needs needs = needs_of(context, workload, index, plan);
    result.is_impossible |= needs.is_impossible;
    for (size_t i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
      result.host_bytes += needs.blocks[i] ? isoslab_working_cost(needs.blocks[i]) : 0;
    if (index < context->worker_count && context->workers[index].gpu)
      add_gpu_cost(&context->workers[index], &needs, plan, &result);
  }
  return result;
}

static bool fits(const isoslab_context *context, const isoslab_workload *workload,
                 isoslab_plan plan) {
  plan_cost result = cost_of(context, workload, plan);
  return !result.is_impossible && !result.short_device && !result.outgrown_device &&
         result.host_bytes <= context->host_allowance;
}

/* Gives the most units that fit with this chunk size, or 0 if none does. */
static uint64_t most_units(const isoslab_context *context, const isoslab_workload *workload,
                           uint64_t chunk_size) {
  uint64_t low = 0, high = isoslab_min(workload->unit_limit, workload->unit_count);
  if (fits(context, workload, (isoslab_plan){high, chunk_size}))
    return high;
  while (low + 1 < high) {
    uint64_t middle = low + (high - low) / 2;
    if (fits(context, workload, (isoslab_plan){middle, chunk_size}))
      low = middle;
    else
      high = middle;
  }
  return low;
}

static void describe_shortfall(char *text, size_t size, const char *budget_name, uint64_t bytes) {
  if (bytes > 0)
    snprintf(text, size,
             "the %s memory budget is too small: the smallest that works is %" PRIu64
             " MiB (%" PRIu64 " bytes)",
             budget_name, isoslab_divide_up(bytes, ISOSLAB_MIB), bytes);
}

isoslab_status isoslab_refuse_budgets(isoslab_context *context, uint64_t host_bytes,
                                      uint64_t device_bytes) {
  char device_text[160] = "", host_text[160] = "";
  context->report.needed_device_bytes = device_bytes;
  context->report.needed_host_bytes = host_bytes;
  describe_shortfall(device_text, sizeof device_text, "device", device_bytes);
  describe_shortfall(host_text, sizeof host_text, "host", host_bytes);
  return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_BUDGET, "%s%s%s", device_text,
                      *device_text && *host_text ? "; " : "", host_text);
}

isoslab_status isoslab_defer_refusal(isoslab_context *context, isoslab_status status) {
  const uint64_t host_bytes = context->report.needed_host_bytes;
  const uint64_t device_bytes = context->report.needed_device_bytes;
  /* A user's read or write function may return this status too, and states no needs. */
  if (status != ISOSLAB_ERROR_BUDGET || !(context->is_planning || host_bytes || device_bytes))
    return status;
  context->is_planning = true;
  context->deferred_host_bytes = isoslab_max(context->deferred_host_bytes, host_bytes);
  context->deferred_device_bytes = isoslab_max(context->deferred_device_bytes, device_bytes);
  isoslab_clear_fault(&context->fault);
  return ISOSLAB_OK;
}

static isoslab_status refuse(isoslab_context *context, const isoslab_workload *workload) {
  plan_cost least = cost_of(context, workload, (isoslab_plan){1, workload->smallest_chunk});
  if (workload->unit_limit >= workload->unit_count) {
    /* All at once needs no second set of buffers, which can be less for a thin job. */
    plan_cost whole =
        cost_of(context, workload, (isoslab_plan){workload->unit_count, workload->smallest_chunk});
    if (!whole.is_impossible && !whole.outgrown_device &&
        (least.short_device ? whole.device_bytes < least.device_bytes
                            : !whole.short_device && whole.host_bytes < least.host_bytes))
      least = whole;
  }
  if (least.outgrown_device)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_DEVICE,
                        "device %s cannot hold even the thinnest slab in one buffer",
                        least.outgrown_device);
  return isoslab_refuse_budgets(context,
                                least.host_bytes > context->host_allowance ? least.host_bytes : 0,
                                least.short_device ? least.device_bytes : 0);
}

static isoslab_status make_plan(isoslab_context *context, const isoslab_workload *workload,
                                isoslab_plan *plan) {
  if (context->is_planning)
    return refuse(context, workload);
  /* Large chunks serve the bus, but must leave most of each budget to the slabs. */
  uint64_t share = context->host_allowance / 16 / context->worker_count;
  for (size_t i = 0; i < context->worker_count; i++)
    if (context->workers[i].gpu)
      share = isoslab_min(share, context->workers[i].device_budget / 16);
  for (uint64_t chunk = workload->largest_chunk; chunk >= workload->smallest_chunk; chunk /= 2) {
    if (chunk > share && chunk > workload->smallest_chunk)
      continue;
    uint64_t unit_count = most_units(context, workload, chunk);
    if (unit_count > 0) {
      *plan = (isoslab_plan){unit_count, chunk};
      return ISOSLAB_OK;
    }
  }
  return refuse(context, workload);
}

static isoslab_status provide_gpu(isoslab_worker *worker, const isoslab_needs *needs,
                                  isoslab_plan plan) {
  isoslab_context *context = worker->context;
  isoslab_gpu *gpu = worker->gpu;
  gpu->chunk_size = plan.chunk_size;
  ISOSLAB_TRY(isoslab_working_block(context->pool, ISOSLAB_RING_LENGTH * plan.chunk_size,
                                    &gpu->ring, &context->fault));
  isoslab_gpu_name_buffers(gpu, needs->buffers, needs->keys);
  uint64_t budget = device_budget_for(worker, needs);
  budget -= isoslab_fit_kept_arrays(worker, budget - isoslab_min(device_cost(needs, plan), budget));
  isoslab_gpu_reserve(gpu, needs->buffers, plan.chunk_size, budget);
  isoslab_block_pin(gpu->ring, worker->device, worker->team);
  return isoslab_forward_fault(&context->fault, &gpu->fault);
}

isoslab_status isoslab_provide(isoslab_context *context, const isoslab_workload *workload,
                               isoslab_provision *provision) {
  memset(provision, 0, sizeof *provision);
  ISOSLAB_TRY(make_plan(context, workload, &provision->plan));
  for (size_t index = 0; index <= context->worker_count; index++) {
    isoslab_needs needs = needs_of(context, workload, index, provision->plan);
    if (index < context->worker_count && context->workers[index].gpu)
      ISOSLAB_TRY(provide_gpu(&context->workers[index], &needs, provision->plan));
    for (size_t i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
      ISOSLAB_TRY(isoslab_working_block(context->pool, needs.blocks[i],
                                        &provision->blocks[index][i], &context->fault));
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_budgeted_block(isoslab_context *context, uint64_t size, uint64_t held_bytes,
                                      isoslab_block **block) {
  uint64_t bytes = held_bytes + isoslab_working_cost(size);
  bool is_over_budget = bytes > context->host_allowance;
  if (is_over_budget || context->is_planning)
    return isoslab_refuse_budgets(context, is_over_budget ? bytes : 0, 0);
  return isoslab_working_block(context->pool, size, block, &context->fault);
}

static uint64_t device_bytes_in_use(const isoslab_context *context, const isoslab_device *device) {
  uint64_t total = 0;
  for (size_t i = 0; i < context->worker_count; i++)
    if (context->workers[i].device == device)
      total += isoslab_gpu_held(context->workers[i].gpu);
  return total;
}

void isoslab_release_provision(isoslab_context *context, isoslab_provision *provision) {
  isoslab_report *report = &context->report;
  for (size_t index = 0; index < context->worker_count; index++) {
    isoslab_gpu *gpu = context->workers[index].gpu;
    if (!gpu || !gpu->ring)
      continue;
    isoslab_gpu_share_buffers(gpu);
    report->peak_device_bytes =
        isoslab_max(report->peak_device_bytes, device_bytes_in_use(context, gpu->link.device));
    report->uploaded_bytes += gpu->uploaded_bytes;
    gpu->uploaded_bytes = 0;
    isoslab_block_release(gpu->ring);
    gpu->ring = NULL;
  }
  for (size_t index = 0; index <= context->worker_count; index++)
    for (size_t i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
      isoslab_block_release(provision->blocks[index][i]);
}
