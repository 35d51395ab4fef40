/* isoslab distance: each rank's slices and memory, the call to the core, and the summary. */
#include "field.h"

#include "json_output.h"
#include "platform/memory.h"
#include "ranks.h"
#include "terminal.h"

#include <inttypes.h>

static void choose_slices(distance_job *job) {
  isoslab_ranks *ranks = &job->ranks;
  const int64_t *dims = job->grid.dims;
  isoslab_divide_slices(ranks, job->grid.start[2], dims[2]);
  job->node_count = dims[0] * dims[1] * ranks->slice_count;
  job->options.ranks = ranks->rank_count > 1 ? ranks : NULL;
}

static size_t field_size(const distance_job *job) {
  return (job->node_count + 1) * sizeof(float); /* a mapping cannot be empty */
}

/* Linux would grant too much, and kill the process once the pages are touched. */
static outcome allocate_field(distance_job *job) {
  const uint64_t available = isoslab_available_memory();
  isoslab_context *context = job->share->context;
  uint64_t own = 0;
  const isoslab_status status =
      isoslab_distance_field_size(context, &job->grid, &job->options, &own);
  const uint64_t needed = ranks_sum_on_machine(own);
  if (status != ISOSLAB_OK)
    return complain(FAILED, "%s", isoslab_error(context));
  if (needed > available)
    return complain(FAILED,
                    "the field needs %s on this machine, which has %s free; use a coarser grid, or "
                    "share it among more machines with mpirun",
                    size_for_people((double)needed).text, size_for_people((double)available).text);
  job->field = isoslab_map_memory(field_size(job));
  return job->field ? SUCCEEDED : out_of_memory();
}

static outcome explain(const distance_job *job, isoslab_status status) {
  const isoslab_context *context = job->share->context;
  for (int which = 0; which < SOURCE_COUNT; ++which)
    if (job->sources[which] && *isoslab_source_error(job->sources[which]))
      return complain(FAILED, "%s", isoslab_source_error(job->sources[which]));
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain_of_host_memory(need, 1);
  const bool may_be_open = job->settings->is_mesh && !job->options.is_unsigned &&
                           strstr(isoslab_error(context), "unsigned");
  return complain(FAILED, "%s%s", isoslab_error(context), may_be_open ? " (--unsigned)" : "");
}

/* Each source is offered the same memory, so the neediest one sets the least for all. */
static uint64_t least_decoding_bytes(const distance_job *job) {
  uint64_t count = 0, most = 0;
  for (int which = 0; which < SOURCE_COUNT; ++which) {
    count += job->sources[which] != NULL;
    most = isoslab_max(most, isoslab_source_working_bytes(job->sources[which]));
  }
  return count * most;
}

/* Without options, it only finds the threshold. */
static outcome run_chain(distance_job *job, isoslab_threshold_rule rule,
                         const isoslab_distance_options *options) {
  isoslab_reader reader = isoslab_reader_defaults();
  reader.least_bytes = least_decoding_bytes(job);
  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &job->grid;
  chain.reader = job->sources[SOURCE_SAMPLES] || job->sources[SOURCE_SPEED] ? &reader : NULL;
  chain.threshold_rule = rule;
  chain.distance = options;
  chain.distances = job->field;
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, job->share->host_bytes);
  double shown = 0;
  isoslab_set_progress(context, progress_follow, &shown);
  progress_start(rank_index() == 0);
  isoslab_result *result = NULL;
  const isoslab_status status = isoslab_run(context, &chain, &result);
  progress_stop();
  isoslab_set_progress(context, NULL, NULL);
  show_warning(context);
  if (status != ISOSLAB_OK)
    return explain(job, status);
  if (rule != ISOSLAB_THRESHOLD_GIVEN)
    job->options.isovalue = result->threshold;
  isoslab_result_destroy(result);
  return SUCCEEDED;
}

/* Among several ranks, only the first reads the whole volume for its threshold. */
static outcome solve(distance_job *job) {
  const isoslab_threshold_rule rule = job->settings->rule;
  if (rule == ISOSLAB_THRESHOLD_GIVEN || rank_count() == 1)
    return run_chain(job, rule, &job->options);
  if (ranks_agree(rank_index() == 0 ? run_chain(job, rule, NULL) : SUCCEEDED) != SUCCEEDED)
    return FAILED;
  ranks_broadcast(&job->options.isovalue, sizeof job->options.isovalue);
  return run_chain(job, ISOSLAB_THRESHOLD_GIVEN, &job->options);
}

/* Over all ranks. The range is that of the finite values. */
typedef struct field_summary {
  float minimum, maximum;
  uint64_t unreached_count;
} field_summary;

/* Floats sort as these keys do, and making a key twice gives the bits back. */
static int32_t sorting_key(int32_t bits) {
  return bits < 0 ? bits ^ INT32_MAX : bits;
}

static field_summary summarise(const distance_job *job) {
  const int32_t infinity = 0x7F800000;
  int32_t low = infinity, high = sorting_key(INT32_MIN | infinity);
  int64_t unreached = 0;
  for (size_t i = 0; i < job->node_count; ++i) {
    int32_t bits;
    memcpy(&bits, job->field + i, sizeof bits);
    const int32_t key = sorting_key(bits), is_finite = (bits & INT32_MAX) < infinity;
    low = is_finite && key < low ? key : low;
    high = is_finite && key > high ? key : high;
    unreached += !is_finite;
  }
  low = (int32_t)ranks_minimum(low);
  high = (int32_t)-ranks_minimum(-(int64_t)high);
  const int32_t ends[2] = {sorting_key(low), sorting_key(high)};
  field_summary summary = {.unreached_count = ranks_sum(unreached)};
  memcpy(&summary.minimum, &ends[0], sizeof(float));
  memcpy(&summary.maximum, &ends[1], sizeof(float));
  return summary;
}

static const char *measured_from(const distance_job *job) {
  const distance_settings *settings = job->settings;
  return settings->options.exact    ? "voxel centres"
         : settings->is_mask        ? "voxel faces"
         : settings->has_isovalue   ? "level set"
         : settings->is_mesh        ? "mesh"
         : settings->seed_count > 0 ? "seed points"
                                    : "given distances";
}

static void print_summary(const distance_job *job, const field_summary *summary, double seconds) {
  const isoslab_volume *grid = &job->grid;
  const isoslab_report *report = isoslab_last_report(job->share->context);
  const bool has_found_isovalue = job->settings->rule != ISOSLAB_THRESHOLD_GIVEN;
  if (!job->settings->json) {
    printf("%s: %" PRId64 " x %" PRId64 " x %" PRId64 " nodes, %g to %g from the %s",
           job->settings->output, grid->dims[0], grid->dims[1], grid->dims[2], summary->minimum,
           summary->maximum, measured_from(job));
    if (has_found_isovalue)
      printf(" at %g", job->options.isovalue);
    if (summary->unreached_count > 0)
      printf(", %s not reached", count_for_people(summary->unreached_count).text);
    printf(" (%s, %.2f s)\n", report->device, seconds);
    return;
  }
  json_object *map = json_map();
  json_add(map, "dims", json_dims(grid->dims));
  json_add(map, "origin", json_numbers(grid->origin, 3));
  json_add(map, "spacing", json_numbers(grid->spacing, 3));
  if (has_found_isovalue)
    json_add(map, "threshold", json_number(job->options.isovalue));
  json_add(map, "measured_from", json_text(measured_from(job)));
  json_add(map, "minimum", json_number(summary->minimum));
  json_add(map, "maximum", json_number(summary->maximum));
  json_add(map, "unreached", json_count(summary->unreached_count));
  json_add(map, "device", json_text(report->device));
  json_add(map, "ranks", json_count(rank_count()));
  json_add(map, "slabs", json_count(report->slab_count));
  json_add(map, "seconds", json_rounded(seconds, 6));
  json_print(map);
}

static outcome carry_out(distance_job *job, double start) {
  job->ranks = *ranks_world();
  outcome result = ranks_agree(distance_open_inputs(job));
  if (result != SUCCEEDED)
    return result;
  choose_slices(job);
  if ((result = distance_check_output(job)) != SUCCEEDED)
    return result;
  result = ranks_agree(allocate_field(job));
  if (result == SUCCEEDED)
    result = ranks_agree(solve(job));
  if (result == SUCCEEDED)
    result = distance_write_output(job);
  if (result != SUCCEEDED)
    return result;
  const field_summary summary = summarise(job);
  if (rank_index() == 0)
    print_summary(job, &summary, isoslab_now() - start);
  return SUCCEEDED;
}

static outcome run(int count, char **arguments) {
  static distance_settings settings; /* too large for a stack */
  worker_shares shares = {.count = 0};
  distance_job job = {.settings = &settings, .share = &shares.of[0]};
  outcome result = ranks_start();
  const double start = isoslab_now();
  result = ranks_agree(result == SUCCEEDED ? distance_parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = ranks_check_match(distance_hash(&settings), "inputs, flags and output");
  if (result == SUCCEEDED)
    result = ranks_agree(resources_divide(&settings.resources, 1, &shares));
  if (result == SUCCEEDED)
    result = carry_out(&job, start);
  isoslab_unmap_memory(job.field, field_size(&job));
  distance_close_inputs(&job);
  resources_free(&shares);
  return result;
}

const subcommand distance_command = {
    .name = "distance",
    .summary = "write the distance or travel time from a surface, a mask or points",
    .usage = " INPUT (--iso V|auto | --mask) -o OUT.{nrrd,tif,nii.gz,zarr,vti,raw,nc} [FLAGS]\n"
             "       isoslab distance MESH.{stl,ply,obj,vtp} --dims X,Y,Z -o OUT [FLAGS]\n"
             "       isoslab distance [INPUT] --seed X,Y,Z [--speed FILE] -o OUT [FLAGS]",
    .description =
        "Writes a float for each node of a grid, negative inside. The grid is that of the volume,\n"
        "else that of the speeds, else one of --dims nodes. Walls, and what they cut off, are\n"
        "infinite. With --exact --unsigned, a voxel gets its distance to the nearest inside "
        "one.\n\n"
        "The field has to fit in memory: 4 bytes a node, or 8 with speeds, beside --host-memory.\n"
        "MPI ranks share it, and each reads and writes its own slices.\n",
    .examples = "  isoslab distance part.stl --dims 256,256,256 -o part.vti\n"
                "  isoslab distance terrain.nrrd --iso 0 --max-distance 50 -o height.nc\n"
                "  isoslab distance slices/ --mask --exact --unsigned -o pores.nrrd\n"
                "  isoslab distance --seed 0,0,0 --speed velocity.nrrd -o arrival.nrrd\n"
                "  mpirun -n 4 isoslab distance terrain.nrrd --iso 0 -o height.nrrd\n",
    .run = run};
