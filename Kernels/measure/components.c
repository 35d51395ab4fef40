#include "measure/components.h"

#include <inttypes.h>

/* How many names there will be is known only at the end, so they get a share of the budget. */
#define NAME_SHARE 4

static bool is_reference(const isoslab_worker *worker) {
  return worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
}

static void state_needs(void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const isoslab_census *census = user;
  const isoslab_sieve *sieve = &census->sifter.sieve;
  needs->is_impossible |= !isoslab_can_sift(sieve, isoslab_held_slices(sieve, slice_count));
  needs->blocks[ISOSLAB_CENSUS_LEDGER] = isoslab_ledger_size(census, slice_count);
  if (is_reference(worker))
    isoslab_state_flood_needs(census, slice_count, needs);
  else
    isoslab_state_labelling_needs(census, worker->gpu != NULL, slice_count, needs);
}

void isoslab_release_census(isoslab_census *census) {
  isoslab_tape_clear(&census->names);
  isoslab_tape_clear(&census->notes);
  census->shelf.wanted_bytes = 0;
  census->shelf.is_out_of_memory = false;
}

static isoslab_status visit(void *user, const isoslab_stride *stride) {
  isoslab_census *census = user;
  if (census->is_only_planned)
    return ISOSLAB_FAIL(&stride->worker->fault, ISOSLAB_CANCELLED, "cancelled");
  if (stride->begin == 0) {
    isoslab_release_census(census);
    memset(&census->sums, 0, sizeof census->sums);
    census->open_count = 0;
    if (census->take_names)
      isoslab_tape_append(&census->names, 0);
  }
  return is_reference(stride->worker) ? isoslab_flood_slab(census, stride)
                                      : isoslab_label_batches(census, stride);
}

isoslab_status isoslab_refuse_components(isoslab_context *context, uint64_t needed_bytes) {
  context->report.needed_host_bytes = needed_bytes;
  return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_BUDGET,
                      "the host memory budget is too small for this many components: it takes "
                      "about %" PRIu64 " MiB (%" PRIu64 " bytes)",
                      isoslab_divide_up(needed_bytes, ISOSLAB_MIB), needed_bytes);
}

static isoslab_status check_shelf(isoslab_context *context, const isoslab_shelf *shelf) {
  if (shelf->is_out_of_memory)
    return isoslab_out_of_memory(&context->fault, shelf->wanted_bytes);
  if (shelf->wanted_bytes <= shelf->limit)
    return ISOSLAB_OK;
  /* Another budget cuts other slabs, which can take a few more names. */
  return isoslab_refuse_components(context,
                                   NAME_SHARE * (shelf->wanted_bytes + shelf->wanted_bytes / 4));
}

isoslab_status isoslab_take_census(isoslab_context *context, const isoslab_recipe *recipe,
                                   isoslab_census *census) {
  census->shelf =
      (isoslab_shelf){.pool = context->pool,
                      .limit = census->take_names ? context->host_allowance / NAME_SHARE : 0};
  census->names.shelf = census->notes.shelf = &census->shelf;
  isoslab_walk walk = {.program = &isoslab_measure_program,
                       .needs_float64 = recipe->result.type == ISOSLAB_FLOAT64,
                       .halo_below = 1,
                       .slice_limit = census->slice_limit,
                       .held_host_bytes = census->shelf.limit,
                       .progress_from = census->progress_from,
                       .progress_to = census->progress_to,
                       .state_needs = state_needs,
                       .visit = visit,
                       .user = census};
  isoslab_status status = isoslab_walk_slices(context, recipe, &walk);
  if (status == ISOSLAB_ERROR_BUDGET && census->take_names && context->report.needed_host_bytes) {
    /* The share grows with the budget. */
    uint64_t rest = context->report.needed_host_bytes - walk.held_host_bytes;
    isoslab_clear_fault(&context->fault);
    return isoslab_refuse_budgets(context, rest + (rest - 1) / (NAME_SHARE - 1),
                                  context->report.needed_device_bytes);
  }
  return status == ISOSLAB_OK ? check_shelf(context, &census->shelf) : status;
}
