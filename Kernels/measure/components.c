#include "measure/components.h"

#include <inttypes.h>

/* The number of names is known only at the end, so they get a fixed share of the budget: one
 * part in this many. */
#define NAME_SHARE 4

static bool is_reference(const isoslab_worker *worker) {
  return worker->device->kind == ISOSLAB_DEVICE_REFERENCE;
}

static void state_needs(void *user, const isoslab_worker *worker, uint64_t slice_count,
                        isoslab_needs *needs) {
  const isoslab_component_search *search = user;
  const isoslab_pore_rule *pore_rule = &search->segmenter.pore_rule;
  needs->is_impossible |=
      !isoslab_can_segment(pore_rule, isoslab_held_slices(pore_rule, slice_count));
  needs->blocks[ISOSLAB_SEARCH_JOINER] = isoslab_joiner_size(search, slice_count);
  if (is_reference(worker))
    isoslab_state_flood_needs(search, slice_count, needs);
  else
    isoslab_state_labelling_needs(search, worker->gpu != NULL, slice_count, needs);
}

void isoslab_release_search(isoslab_component_search *search) {
  isoslab_paged_list_clear(&search->names);
  isoslab_paged_list_clear(&search->notes);
  isoslab_paged_list_clear(&search->seams.nodes);
  isoslab_paged_list_clear(&search->seams.low_runs);
  isoslab_paged_list_clear(&search->seams.high_runs);
  search->seams.low_count = 0;
  search->page_budget.wanted_bytes = 0;
  search->page_budget.is_out_of_memory = false;
}

static isoslab_status visit(void *user, const isoslab_slab_visit *visited) {
  isoslab_component_search *search = user;
  if (visited->is_first) {
    isoslab_release_search(search);
    memset(&search->sums, 0, sizeof search->sums);
    search->open_count = 0;
    if (search->has_names)
      isoslab_paged_list_append(&search->names, 0);
  }
  return is_reference(visited->worker) ? isoslab_flood_slab(search, visited)
                                       : isoslab_label_batches(search, visited);
}

isoslab_status isoslab_refuse_components(isoslab_context *context, uint64_t needed_bytes) {
  context->report.needed_host_bytes = needed_bytes;
  return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_BUDGET,
                      "the host memory budget is too small for this many components: it takes "
                      "about %" PRIu64 " MiB (%" PRIu64 " bytes)",
                      isoslab_divide_up(needed_bytes, ISOSLAB_MIB), needed_bytes);
}

static isoslab_status check_page_budget(isoslab_context *context,
                                        const isoslab_page_budget *page_budget) {
  if (page_budget->is_out_of_memory)
    return isoslab_out_of_memory(&context->fault, page_budget->wanted_bytes);
  if (page_budget->wanted_bytes <= page_budget->limit)
    return ISOSLAB_OK;
  /* Another budget gives other slabs, which can need a few more names, so a quarter is added. */
  return isoslab_refuse_components(
      context, NAME_SHARE * (page_budget->wanted_bytes + page_budget->wanted_bytes / 4));
}

isoslab_status isoslab_find_components(isoslab_context *context, const isoslab_recipe *recipe,
                                       isoslab_component_search *search) {
  search->has_names = search->take_names || context->ranks;
  search->own = isoslab_own_range(context, search->segmenter.pore_rule.nz);
  search->page_budget = (isoslab_page_budget){
      .pool = context->pool, .limit = search->has_names ? context->host_allowance / NAME_SHARE : 0};
  search->names.page_budget = search->notes.page_budget = search->seams.nodes.page_budget =
      search->seams.low_runs.page_budget = search->seams.high_runs.page_budget =
          &search->page_budget;
  isoslab_walk walk = {.program = &isoslab_measure_program,
                       .needs_float64 = recipe->result.type == ISOSLAB_FLOAT64,
                       .halo_below = 1,
                       .slice_limit = search->slice_limit,
                       .held_host_bytes = search->page_budget.limit,
                       .progress_from = search->progress_from,
                       .progress_to = search->progress_to,
                       .state_needs = state_needs,
                       .visit = visit,
                       .user = search};
  isoslab_status status = isoslab_walk_slices(context, recipe, &walk);
  if (status == ISOSLAB_ERROR_BUDGET && search->has_names && context->report.needed_host_bytes) {
    /* The names' share grows with the budget, so state the budget whose remainder is enough. */
    uint64_t rest = context->report.needed_host_bytes - walk.held_host_bytes;
    isoslab_clear_fault(&context->fault);
    return isoslab_refuse_budgets(context, rest + (rest - 1) / (NAME_SHARE - 1),
                                  context->report.needed_device_bytes);
  }
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(check_page_budget(context, &search->page_budget));
  return context->ranks ? isoslab_join_ranks(context, search) : ISOSLAB_OK;
}

static bool is_wanted(const isoslab_component_search *search, uint64_t word) {
  return !(word & ISOSLAB_ALIAS) && word >= search->smallest_named &&
         (!search->names_only_largest || word == search->sums.largest);
}

isoslab_status isoslab_label_names(isoslab_context *context, isoslab_component_search *search,
                                   uint64_t *label_count) {
  isoslab_paged_list *names = &search->names;
  uint64_t own_count = 0, label = 0;
  for (uint64_t name = 1; name < names->length; name++)
    own_count += is_wanted(search, *isoslab_paged_list_at(names, name));
  ISOSLAB_TRY(isoslab_scan_ranks(context, own_count, &label, label_count));
  if (search->names_only_largest) /* Of equals, the first is kept. */
    *label_count = isoslab_min(*label_count, 1);
  for (uint64_t name = 1; name < names->length; name++) {
    uint64_t *word = isoslab_paged_list_at(names, name);
    if (!(*word & ISOSLAB_ALIAS))
      *word = is_wanted(search, *word) && label < *label_count ? ++label : 0;
  }
  if (context->ranks)
    ISOSLAB_TRY(isoslab_share_labels(context, search));
  for (uint64_t name = 1; name < names->length; name++) {
    uint64_t *word = isoslab_paged_list_at(names, name);
    if (*word & ISOSLAB_ALIAS) /* An alias always leads to an earlier name. */
      *word = *isoslab_paged_list_at(names, *word & ~ISOSLAB_ALIAS);
  }
  return ISOSLAB_OK;
}
