/* Builds the coarse levels. A node's edges are the sums of its children's. The levels go on until
 * every component has shrunk to one node, so they also tell which pores are joined.
 *
 * Each layer is made by one thread, in an order that does not depend on the ranks. */
#include "flow/flow_job.h"

#include "runtime/counts.h"

/* Some edges lead to item 0 or to a phantom, which have no parent. */
typedef struct edge_list {
  const int32_t *targets;
  const float *weights;
  int64_t count;
} edge_list;

ISOSLAB_INLINE edge_list edges_of(const flow_level *level, int32_t node) {
  const uint32_t *row = (const uint32_t *)level->rows.host + node;
  return (edge_list){(const int32_t *)level->edges.host + *row,
                     (const float *)level->weights.host + *row, row[1] - row[0]};
}

/* Gives the node that takes this one into its parent, or 0. Of a lone pair, the red one does. */
static int32_t adopter_of(int index, const flow_level *finer, int32_t node) {
  if (!flow_adopts_scraps(index))
    return 0;
  const int32_t *targets = edges_of(finer, node).targets;
  if (!targets[0] || targets[1])
    return 0;
  return node < finer->half && !edges_of(finer, targets[0]).targets[1] ? 0 : targets[0];
}

static bool needs_parent(const flow_job *job, int index, int32_t node) {
  const flow_level *finer = &job->levels[index - 1];
  if (index == 1)
    return ((const uint16_t *)job->faces.host)[node] & FLOW_IS_PORE;
  const edge_list edges = edges_of(finer, node);
  int32_t any = 0;
  for (int k = 0; k < FLOW_LEAST_EDGES; k++)
    any |= edges.targets[k];
  return any && !adopter_of(index, finer, node);
}

static int32_t find_root(int32_t *parents, int32_t node) {
  while (parents[node] != node)
    node = parents[node] = parents[parents[node]];
  return node;
}

/* Joins the finer nodes within each block of a layer. They are left with 1 + twice their part's
 * number among those of its colour in the layer, plus that colour. */
static void find_parts(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *finer = &job->levels[index - 1];
  const uint32_t *places = finer->places.host;
  int32_t *parents = finer->parents.host;
  const uint32_t within = (1U << index) - 1, x_mask = (1U << job->x_bits) - 1;
  const uint32_t block_bits = ~((within & x_mask) | within << job->x_bits);
  const int32_t first = flow_layer_start(finer, 2 * layer);
  const uint32_t count = flow_layer_start(finer, 2 * layer + 2) - first;
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2)
  parents[node] = needs_parent(job, index, node) ? node : 0;
  for (int32_t red = first; red < first + (int32_t)count; red++) {
    int32_t inner[3];
    const bool is_upper = red >= flow_layer_start(finer, 2 * layer + 1);
    for (int axis = 0; axis < 3 && index == 1; axis++)
      inner[axis] = flow_links(job, flow_outer_side(job, places[red], is_upper, axis) ^ 1)[red];
    const edge_list edges = index == 1 ? (edge_list){inner, NULL, 3} : edges_of(finer, red);
    for (int64_t k = 0; k < edges.count && parents[red]; k++) {
      const int32_t black = edges.targets[k];
      if (((uint32_t)(black - finer->half - first) >= count) |
              (((places[red] ^ places[black]) & block_bits) != 0) ||
          !parents[black])
        continue;
      const int32_t a = find_root(parents, red), b = find_root(parents, black);
      parents[a > b ? a : b] = a > b ? b : a;
    }
  }
  int32_t part_counts[2] = {0, 0};
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2) {
    const int colour = (int)((((places[node] & x_mask) >> index) +
                              (places[node] >> job->x_bits >> index) + layer) &
                             1);
    const bool is_root = parents[node] == node;
    parents[node] = is_root ? 1 + 2 * part_counts[colour] + colour : parents[parents[node]];
    part_counts[colour] += is_root;
  }
  for (int colour = 0; colour < 2; colour++)
    ((int64_t *)job->words.host)[2 * layer + colour] = part_counts[colour];
}

static void name_parents(flow_job *job, int index, int64_t finer_layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index];
  int32_t *parents = level[-1].parents.host;
  const int32_t first = flow_layer_start(level, finer_layer / 2);
  FLOW_FOR_NODES(node, &level[-1], finer_layer, finer_layer + 1) {
    const int32_t part = parents[node] - 1;
    parents[node] = part < 0 ? 0 : first + part / 2 + part % 2 * level->half;
  }
}

static void adopt_scraps(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *finer = &job->levels[index - 1];
  int32_t *parents = finer->parents.host;
  uint32_t *places = finer->places.host;
  FLOW_FOR_NODES(node, finer, 2 * layer, 2 * layer + 2) {
    const int32_t adopter = adopter_of(index, finer, node);
    parents[node] = adopter ? parents[adopter] : parents[node];
    places[node] = adopter ? places[adopter] : places[node];
  }
}

typedef struct level_builder {
  flow_array first_children, next_children; /* int32: linked lists */
  /* uint32: for each node, where the row that met it last has it. Layers that are at work together
   * and share neighbours use different ones of the three planes. Level 1 has its own use for it. */
  flow_array marks;
} level_builder;

static uint32_t *marks_for(const level_builder *own, const flow_level *level, int64_t layer) {
  return (uint32_t *)own->marks.host + layer % 3 * flow_node_count(level);
}

static void list_children(flow_job *job, int index, int64_t layer, void *user) {
  const level_builder *own = user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host;
  int32_t *heads = own->first_children.host, *next = own->next_children.host;
  uint32_t *child_rows = level->child_rows.host;
  for (int32_t base = finer->half; base >= 0; base -= finer->half)
    for (int32_t child = base + flow_layer_start(finer, 2 * layer + 2),
                 first = base + flow_layer_start(finer, 2 * layer);
         child-- > first;)
      if (parents[child]) {
        next[child] = heads[parents[child]];
        heads[parents[child]] = child;
        child_rows[parents[child]] += base == 0;
      }
}

static void count_rows(flow_job *job, int index, int64_t layer, void *user) {
  const level_builder *own = user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host;
  const int32_t *heads = own->first_children.host, *next = own->next_children.host;
  uint32_t *rows = level->rows.host, *marks = marks_for(own, level, layer);
  FLOW_FOR_NODES(node, level, layer, layer + 1) {
    uint32_t count = 0;
    ((uint32_t *)level->places.host)[node] = ((const uint32_t *)finer->places.host)[heads[node]];
    marks[node] = node;
    for (int32_t child = heads[node]; child; child = next[child]) {
      const edge_list edges = edges_of(finer, child);
      for (int64_t k = 0; k < edges.count; k++) {
        const int32_t parent = parents[edges.targets[k]];
        const int32_t other = parent ? parent : node;
        count += marks[other] != (uint32_t)node;
        marks[other] = node;
      }
    }
    rows[node] = count;
  }
}

static void pad_rows(flow_job *job, int index, int64_t layer, void *user) {
  (void)user;
  const flow_level *level = &job->levels[index];
  uint32_t *rows = level->rows.host, *child_rows = level->child_rows.host;
  FLOW_FOR_NODES(node, level, layer, layer + 1) {
    rows[node] = index == 1 ? FLOW_LEAST_EDGES + rows[node]
                            : (uint32_t)isoslab_max(rows[node], FLOW_LEAST_EDGES);
    child_rows[node] = (uint32_t)isoslab_max(child_rows[node], FLOW_LEAST_CHILDREN);
  }
}

static void fill_rows(flow_job *job, int index, int64_t layer, void *user) {
  const level_builder *own = user;
  const flow_level *level = &job->levels[index], *finer = level - 1;
  const int32_t *parents = finer->parents.host, *next = own->next_children.host;
  int32_t *targets = level->edges.host;
  float *weights = level->weights.host;
  uint32_t *marks = marks_for(own, level, layer);
  FLOW_FOR_NODES(node, level, layer, layer + 1) {
    const uint32_t first = ((const uint32_t *)level->rows.host)[node];
    int32_t *children =
        (int32_t *)level->children.host + ((const uint32_t *)level->child_rows.host)[node];
    uint32_t end = first;
    for (int32_t child = ((const int32_t *)own->first_children.host)[node]; child;
         child = next[child]) {
      if (child < finer->half)
        *children++ = child;
      const edge_list edges = edges_of(finer, child);
      for (int64_t k = 0; k < edges.count; k++) {
        const int32_t other = parents[edges.targets[k]];
        if ((other == 0) | (other == node))
          continue;
        const bool is_known = marks[other] - first < end - first && targets[marks[other]] == other;
        const uint32_t at = marks[other] = is_known ? marks[other] : end;
        end += !is_known;
        targets[at] = other;
        weights[at] += edges.weights[k];
      }
    }
  }
}

static isoslab_status connect(flow_job *job, int index, level_builder *own) {
  flow_level *level = &job->levels[index];
  const uint64_t count = flow_node_count(level), size = count * sizeof(int32_t);
  if (index > 1) {
    flow_take(job, &own->first_children, size, true);
    flow_take(job, &own->next_children, flow_node_count(level - 1) * sizeof(int32_t), false);
  }
  flow_take(job, &own->marks, (index == 1 ? FLOW_LEAST_EDGES : 3) * size, true);
  flow_take(job, &level->places, size, true);
  flow_take(job, &level->rows, size + sizeof(uint32_t), true);
  flow_take(job, &level->child_rows, size + sizeof(uint32_t), true);
  ISOSLAB_TRY(flow_agree(job));
  if (index == 1) {
    flow_for_made_layers(job, index, flow_count_further_edges, own->marks.host);
  } else {
    flow_for_made_layers(job, index, list_children, own);
    flow_for_made_layers(job, index, count_rows, own);
  }
  flow_join(job, level, &level->places);
  flow_join(job, level, &level->rows);
  flow_for_layers(job, index, level->first, level->end, pad_rows, NULL);
  isoslab_team *team = job->worker->team;
  const uint64_t edge_count = isoslab_scan_counts(team, level->rows.host, count);
  const uint64_t child_count = isoslab_scan_counts(team, level->child_rows.host, count);
  if (isoslab_max(edge_count, child_count) > UINT32_MAX)
    isoslab_record_fault(job->fault, ISOSLAB_ERROR_LIMIT,
                         "the pores are in too many pieces for one process; crop the scan, filter "
                         "it, or share it among more MPI ranks");
  flow_take(job, &level->edges, edge_count * sizeof(int32_t), true);
  flow_take(job, &level->weights, edge_count * sizeof(float), true);
  flow_take(job, &level->children, child_count * sizeof(int32_t), true);
  ISOSLAB_TRY(flow_agree(job));
  flow_for_made_layers(job, index, index == 1 ? flow_fill_first_rows : fill_rows, own);
  flow_join(job, level, &level->edges);
  flow_join(job, level, &level->weights);
  return ISOSLAB_OK;
}

static isoslab_status build_level(flow_job *job, int index) {
  flow_level *level = &job->levels[index], *finer = level - 1;
  level->layer_count = (finer->layer_count + 1) / 2;
  level->first = (finer->first + 1) / 2;
  level->end = (finer->end + 1) / 2;
  memset(job->words.host, 0, job->words.size);
  flow_take(job, &finer->parents, flow_node_count(finer) * sizeof(int32_t), true);
  flow_for_made_layers(job, index, find_parts, NULL);
  ISOSLAB_TRY(flow_lay_out(job, index));
  flow_exchange_on_host(job, finer, &finer->parents, sizeof(int32_t));
  flow_for_layers(job, index, 0, finer->layer_count, name_parents, NULL);
  if (flow_adopts_scraps(index))
    flow_for_made_layers(job, index, adopt_scraps, NULL);

  level_builder own = {0};
  const isoslab_status status = connect(job, index, &own);
  flow_drop(job, &own.first_children);
  flow_drop(job, &own.next_children);
  flow_drop(job, &own.marks);
  ISOSLAB_TRY(status);
  if (index > 1)
    flow_drop(job, &finer->places);
  const uint64_t count = flow_node_count(level);
  flow_take(job, &level->reach, count, true);
  if (job->dense_level == 0 || index == job->dense_level) {
    flow_take(job, &level->ground, count * sizeof(float), true);
    flow_take(job, &level->start_factors, count * sizeof(float), true);
    flow_take(job, &level->rhs, count * sizeof(float), true);
  }
  flow_progress(job, 1 - 1.0 / (index + 2));
  return flow_agree(job);
}

isoslab_status flow_build_levels(flow_job *job) {
  job->level_count = 1;
  for (bool is_empty = false; !is_empty; job->level_count++) {
    const flow_level *level = &job->levels[job->level_count];
    ISOSLAB_TRY(build_level(job, job->level_count));
    is_empty = job->dense_level > 0 && flow_layer_start(level, 0) == level->half;
  }
  const uint64_t count = flow_node_count(&job->levels[job->dense_level]);
  flow_take(job, &job->inverse, count * count * sizeof(float), true);
  flow_take(job, &job->matrix, count * count * sizeof(double), false);
  return flow_agree(job);
}
