/* isoslab distance: each rank's slices and memory, the call to the core, and the summary. */
#include "job.h"

#include "ranks.h"
#include "terminal.h"

#include <inttypes.h>
#include <sys/mman.h>

static void choose_slices(distance_job *job) {
  isoslab_ranks *ranks = &job->ranks;
  const int64_t *dims = job->grid.dims;
  const int64_t each = dims[2] / ranks->rank_count, extra = dims[2] % ranks->rank_count;
  ranks->first_slice = ranks->rank * each + (ranks->rank < extra ? ranks->rank : extra);
  ranks->slice_count = each + (ranks->rank < extra);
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
  job->field = map_memory(field_size(job));
  return job->field ? SUCCEEDED : out_of_memory();
}

static int show_progress(void *shown, double fraction) {
  progress_advance(fraction - *(double *)shown);
  *(double *)shown = fraction;
  return 1;
}

/* A source keeps its share, or what one thread takes if that is more. */
static uint64_t core_bytes(const void *user, uint64_t host_bytes) {
  const distance_job *job = user;
  const uint64_t share = decoding_share(host_bytes);
  uint64_t taken = 0;
  for (int which = 0; which < SOURCE_COUNT; ++which) {
    const uint64_t decoding = isoslab_source_working_bytes(job->sources[which]);
    if (job->sources[which])
      taken += decoding > share ? decoding : share;
  }
  return budget_left(host_bytes, taken);
}

static outcome explain(const distance_job *job, isoslab_status status) {
  const isoslab_context *context = job->share->context;
  for (int which = 0; which < SOURCE_COUNT; ++which)
    if (job->sources[which] && *isoslab_source_error(job->sources[which]))
      return complain(FAILED, "%s", isoslab_source_error(job->sources[which]));
  const uint64_t need = isoslab_last_report(context)->needed_host_bytes;
  if (status == ISOSLAB_ERROR_BUDGET && need > 0)
    return complain_of_host_memory(need, core_bytes, job, 1);
  const bool may_be_open = job->settings->is_mesh && !job->options.is_unsigned &&
                           strstr(isoslab_error(context), "unsigned");
  return complain(FAILED, "%s%s", isoslab_error(context), may_be_open ? " (--unsigned)" : "");
}

static outcome find_isovalue(distance_job *job) {
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, core_bytes(job, job->share->host_bytes));
  const isoslab_status status =
      isoslab_find_threshold(context, &job->grid, job->settings->rule, &job->options.isovalue);
  return status == ISOSLAB_OK ? SUCCEEDED : explain(job, status);
}

static outcome solve(distance_job *job) {
  isoslab_context *context = job->share->context;
  isoslab_set_host_budget(context, core_bytes(job, job->share->host_bytes));
  double shown = 0;
  isoslab_set_progress(context, show_progress, &shown);
  progress_start(rank_index() == 0);
  const isoslab_status status = isoslab_distance(context, &job->grid, &job->options, job->field);
  progress_stop();
  isoslab_set_progress(context, NULL, NULL);
  if (*isoslab_warning(context))
    warn("%s", isoslab_warning(context));
  return status == ISOSLAB_OK ? SUCCEEDED : explain(job, status);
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
  uint64_t unreached = 0;
  for (size_t i = 0; i < job->node_count; ++i) {
    int32_t bits;
    memcpy(&bits, job->field + i, sizeof bits);
    const int32_t key = sorting_key(bits), is_finite = (bits & INT32_MAX) < infinity;
    low = is_finite && key < low ? key : low;
    high = is_finite && key > high ? key : high;
    unreached += !is_finite;
  }
  int64_t keys[2] = {low, -(int64_t)high};
  if (rank_count() > 1)
    job->ranks.minimum(job->ranks.user, keys, 2);
  const int32_t ends[2] = {sorting_key((int32_t)keys[0]), sorting_key((int32_t)-keys[1])};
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
  printf("{\"dims\": [%" PRId64 ", %" PRId64 ", %" PRId64 "]", grid->dims[0], grid->dims[1],
         grid->dims[2]);
  print_json_numbers("origin", grid->origin, 3);
  print_json_numbers("spacing", grid->spacing, 3);
  if (has_found_isovalue) {
    printf(", \"threshold\": ");
    print_json_number(job->options.isovalue);
  }
  printf(", \"measured_from\": \"%s\", \"minimum\": ", measured_from(job));
  print_json_number(summary->minimum);
  printf(", \"maximum\": ");
  print_json_number(summary->maximum);
  printf(", \"unreached\": %" PRIu64 ", \"device\": ", summary->unreached_count);
  print_json_string(report->device);
  printf(", \"ranks\": %d, \"slabs\": %" PRIu64 ", \"seconds\": %.6f}\n", rank_count(),
         report->slab_count, seconds);
}

static outcome carry_out(distance_job *job, double start) {
  ranks_connect(&job->ranks);
  outcome result = ranks_agree(distance_open_inputs(job));
  if (result == SUCCEEDED)
    result = distance_check_output(job);
  if (result != SUCCEEDED)
    return result;
  if (job->settings->rule != ISOSLAB_THRESHOLD_GIVEN) {
    if (ranks_agree(rank_index() == 0 ? find_isovalue(job) : SUCCEEDED) != SUCCEEDED)
      return FAILED;
    ranks_broadcast(&job->options.isovalue, sizeof job->options.isovalue);
  }
  choose_slices(job);
  result = ranks_agree(allocate_field(job));
  if (result == SUCCEEDED)
    result = ranks_agree(solve(job));
  if (result == SUCCEEDED)
    result = distance_write_output(job);
  if (result != SUCCEEDED)
    return result;
  const field_summary summary = summarise(job);
  if (rank_index() == 0)
    print_summary(job, &summary, seconds_now() - start);
  return SUCCEEDED;
}

static outcome run(int count, char **arguments) {
  static distance_settings settings; /* too large for a stack */
  worker_shares shares = {.count = 0};
  distance_job job = {.settings = &settings, .share = &shares.of[0]};
  outcome result = ranks_start();
  const double start = seconds_now();
  result = ranks_agree(result == SUCCEEDED ? distance_parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = ranks_check_match(distance_hash(&settings), "inputs, flags and output");
  if (result == SUCCEEDED)
    result = ranks_agree(resources_divide(&settings.resources, 1, &shares));
  if (result == SUCCEEDED)
    result = carry_out(&job, start);
  if (job.field)
    munmap(job.field, field_size(&job));
  distance_close_inputs(&job);
  resources_free(&shares);
  return result;
}

const subcommand distance_command = {
    .name = "distance",
    .summary = "write the distance or travel time from a surface, a mask or points",
    .usage = " INPUT (--iso V|auto | --mask) -o OUT.{nrrd,nc,vti} [FLAGS]\n"
             "       isoslab distance MESH.{stl,ply,obj} --dims X,Y,Z -o OUT [FLAGS]\n"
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
