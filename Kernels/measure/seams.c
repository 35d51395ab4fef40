/* Joins components across the ranks.
 *
 * A rank's search starts with the last slice of the rank before, so both know the runs of that
 * seam. A node is a component as one rank sees it, if it reaches a seam. Each rank links its nodes
 * to those of the rank before, and then all get all nodes with their links, and find the same
 * components. */
#include "measure/components.h"
#include "measure/runs.h"
#include "runtime/ranks.h"

#define MOST_SEAM_RUNS (UINT64_C(1) << 28) /* their nodes fill the largest message */

typedef struct node {
  isoslab_part part;
  uint64_t name;
  uint64_t links[2]; /* as its own rank sees it, and as the next one does; each is 1 more */
} node;

/* The words of a node in the search's list. Once they are joined, the first is its root instead. */
enum { NODE_ROOT, NODE_NAME = 3, NODE_WORDS = ISOSLAB_NODE_WORDS };

typedef struct joining {
  isoslab_context *context;
  isoslab_component_search *search;
  uint64_t first, count; /* of this rank's nodes */
  node *nodes;           /* of all ranks */
  uint32_t *parents, *sent, *received;
} joining;

static uint64_t *word_of(isoslab_component_search *search, uint64_t index, uint64_t word) {
  return isoslab_paged_list_at(&search->seams.nodes, NODE_WORDS * index + word);
}

static uint64_t own_node_count(const isoslab_component_search *search) {
  return search->seams.nodes.length / NODE_WORDS;
}

uint32_t isoslab_note_seam_node(isoslab_component_search *search, uint32_t name,
                                isoslab_part part) {
  const uint64_t index = isoslab_is_on_low_seam(search, name) ? name - 1 : own_node_count(search);
  while (own_node_count(search) == index)
    isoslab_paged_list_append(&search->seams.nodes, 0);
  const uint64_t words[NODE_WORDS] = {part.voxels, part.areas.mesh, part.areas.estimate, name};
  for (uint64_t word = 0; word < NODE_WORDS; word++)
    *word_of(search, index, word) = words[word];
  return (uint32_t)index;
}

static isoslab_status take_block(isoslab_context *context, const isoslab_component_search *search,
                                 uint64_t size, isoslab_block **block) {
  const uint64_t needed = search->page_budget.wanted_bytes + isoslab_working_cost(size);
  if (needed > context->host_allowance) {
    isoslab_refuse_components(context, 2 * needed);
    return ISOSLAB_ERROR_BUDGET;
  }
  ISOSLAB_TRY(isoslab_working_block(context->pool, size, block, &context->fault));
  memset((*block)->data, 0, size);
  return ISOSLAB_OK;
}

/* The ranks may have been given different copies of a volume. */
static isoslab_status check_seams(isoslab_context *context, const isoslab_seams_of_rank *seams) {
  uint64_t sent_before, received_before, total;
  ISOSLAB_TRY(isoslab_scan_ranks(context, seams->high_runs.length, &sent_before, &total));
  ISOSLAB_TRY(isoslab_scan_ranks(context, seams->low_runs.length, &received_before, &total));
  if (sent_before != received_before + seams->low_runs.length)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_IO,
                        "two ranks have read different samples for the same slice");
  if (seams->low_runs.length > MOST_SEAM_RUNS || seams->high_runs.length > MOST_SEAM_RUNS)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "a slice between two ranks has more than 2^28 runs of one phase");
  return ISOSLAB_OK;
}

static void reset_parents(const joining *task) {
  for (uint32_t i = 0; i < task->search->seams.node_count; i++)
    task->parents[i] = i;
}

static isoslab_status link_own_nodes(const joining *task) {
  isoslab_component_search *search = task->search;
  isoslab_seams_of_rank *seams = &search->seams;
  const uint32_t first = (uint32_t)task->first;
  for (uint64_t run = 0; run < seams->high_runs.length; run++)
    task->sent[run] = first + (uint32_t)*isoslab_paged_list_at(&seams->high_runs, run);
  ISOSLAB_TRY(isoslab_pass_to_next_rank(task->context, task->sent,
                                        seams->high_runs.length * sizeof(uint32_t), task->received,
                                        seams->low_runs.length * sizeof(uint32_t)));
  reset_parents(task);
  for (uint64_t run = 0; run < seams->low_runs.length; run++)
    isoslab_unite(task->parents, task->received[run],
                  first + (uint32_t)*isoslab_paged_list_at(&seams->low_runs, run));
  for (uint32_t name = 1; name <= seams->low_count; name++) {
    const uint64_t word = *isoslab_paged_list_at(&search->names, name);
    if (word & ISOSLAB_ALIAS)
      isoslab_unite(task->parents, first + name - 1, first + (uint32_t)word - 1);
  }
  for (uint32_t i = 0; i < task->first + task->count; i++)
    if (task->parents[i] != i)
      task->nodes[i].links[i < first] = task->parents[i] + UINT64_C(1);
  for (uint64_t i = 0; i < task->count; i++) {
    node *own = &task->nodes[first + i];
    own->part =
        (isoslab_part){*word_of(search, i, 0), {*word_of(search, i, 1), *word_of(search, i, 2)}};
    own->name = *word_of(search, i, NODE_NAME);
  }
  return ISOSLAB_OK;
}

/* A root is on the rank that has its component's first voxel, and gets the earliest name there. */
static void sum_components(const joining *task) {
  const uint64_t node_count = task->search->seams.node_count;
  reset_parents(task);
  for (uint32_t i = 0; i < node_count; i++)
    for (int side = 0; side < 2; side++)
      if (task->nodes[i].links[side])
        isoslab_unite(task->parents, i, (uint32_t)task->nodes[i].links[side] - 1);
  for (uint32_t i = 0; i < node_count; i++) {
    const uint32_t root = task->parents[i] = task->parents[task->parents[i]];
    if (root != i)
      isoslab_add_part(&task->nodes[root].part, task->nodes[i].part);
    if (root >= task->first && i < task->first + task->count)
      task->nodes[root].name = isoslab_min(task->nodes[root].name, task->nodes[i].name);
  }
}

static void take_own_components(const joining *task) {
  isoslab_component_search *search = task->search;
  for (uint64_t i = 0; i < task->count; i++) {
    const uint32_t root = task->parents[task->first + i];
    const node whole = task->nodes[root];
    const uint64_t name = *word_of(search, i, NODE_NAME);
    *word_of(search, i, NODE_ROOT) = root;
    if (root == task->first + i)
      isoslab_count_component(&search->sums, whole.part);
    if (search->take_names && name != 0)
      *isoslab_paged_list_at(&search->names, name) = root < task->first ? ISOSLAB_ALIAS
                                                     : name != whole.name
                                                         ? ISOSLAB_ALIAS | whole.name
                                                         : isoslab_named_size(search, whole.part);
  }
}

static isoslab_status join(joining *task, void *memory) {
  const isoslab_seams_of_rank *seams = &task->search->seams;
  task->nodes = memory;
  task->parents = (uint32_t *)(task->nodes + seams->node_count);
  task->sent = task->parents + seams->node_count;
  task->received = task->sent + seams->high_runs.length;
  ISOSLAB_TRY(link_own_nodes(task));
  ISOSLAB_TRY(isoslab_sum_over_ranks(task->context, memory,
                                     seams->node_count * sizeof(node) / sizeof(uint64_t)));
  sum_components(task);
  take_own_components(task);
  return ISOSLAB_OK;
}

static isoslab_status sum_counts(isoslab_context *context, isoslab_component_search *search) {
  uint64_t largest = search->sums.largest;
  ISOSLAB_TRY(isoslab_most_of_ranks(context, &largest));
  ISOSLAB_TRY(isoslab_sum_over_ranks(context, (uint64_t *)&search->sums,
                                     sizeof search->sums / sizeof(uint64_t)));
  search->sums.largest = largest;
  uint64_t *const by_slice[] = {search->slice_counted, search->slice_pores, search->slice_runs};
  for (size_t i = 0; i < sizeof by_slice / sizeof *by_slice; i++)
    if (by_slice[i])
      ISOSLAB_TRY(isoslab_sum_over_ranks(context, by_slice[i], search->segmenter.pore_rule.nz));
  return ISOSLAB_OK;
}

isoslab_status isoslab_join_ranks(isoslab_context *context, isoslab_component_search *search) {
  isoslab_seams_of_rank *seams = &search->seams;
  joining task = {context, search, .count = own_node_count(search)};
  ISOSLAB_TRY(check_seams(context, seams));
  ISOSLAB_TRY(isoslab_scan_ranks(context, task.count, &seams->first_node, &seams->node_count));
  task.first = seams->first_node;
  if (seams->node_count >= UINT32_MAX)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_LIMIT,
                        "there are too many components between the ranks to number in 32 bits");
  const uint64_t id_count = seams->node_count + seams->high_runs.length + seams->low_runs.length;
  isoslab_block *block = NULL;
  ISOSLAB_TRY(take_block(context, search,
                         seams->node_count * sizeof(node) + (id_count + 1) * sizeof(uint32_t),
                         &block));
  const isoslab_status status = join(&task, block->data);
  isoslab_block_release(block);
  return status == ISOSLAB_OK ? sum_counts(context, search) : status;
}

static void offer_labels(isoslab_component_search *search, uint64_t *labels) {
  for (uint64_t i = 0; i < own_node_count(search); i++) {
    const uint64_t name = *word_of(search, i, NODE_NAME);
    const uint64_t word = *isoslab_paged_list_at(&search->names, name);
    if (name != 0 && !(word & ISOSLAB_ALIAS))
      labels[*word_of(search, i, NODE_ROOT)] = word;
  }
}

static void take_earlier_labels(isoslab_component_search *search, const uint64_t *labels) {
  for (uint64_t i = 0; i < own_node_count(search); i++) {
    const uint64_t root = *word_of(search, i, NODE_ROOT), name = *word_of(search, i, NODE_NAME);
    if (name != 0 && root < search->seams.first_node)
      *isoslab_paged_list_at(&search->names, name) = labels[root];
  }
}

isoslab_status isoslab_share_labels(isoslab_context *context, isoslab_component_search *search) {
  const uint64_t node_count = search->seams.node_count;
  isoslab_block *block = NULL;
  ISOSLAB_TRY(take_block(context, search, (node_count + 1) * sizeof(uint64_t), &block));
  uint64_t *labels = (uint64_t *)block->data;
  offer_labels(search, labels);
  const isoslab_status status = isoslab_sum_over_ranks(context, labels, node_count);
  if (status == ISOSLAB_OK)
    take_earlier_labels(search, labels);
  isoslab_block_release(block);
  return status;
}
