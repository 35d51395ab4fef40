/* isoslab depth: runs its batch and reports on it. */
#include "depth/worker.h"
#include "ranks.h"
#include "terminal.h"

#include <inttypes.h>
#include <sys/resource.h>

static double depth_at(const depth_batch *batch, uint64_t index) {
  return isoslab_depth_at(&batch->settings->options, (int64_t)index);
}

static void print_json(const depth_batch *batch, const char *devices, size_t resumed_count,
                       double seconds) {
  const depth_settings *settings = batch->settings;
  printf("{\"depths\": %" PRId64 ", \"start\": %.12g, \"end\": %.12g, \"resolution\": %.12g, "
         "\"scans\": [",
         batch->depth_count, depth_at(batch, 0), depth_at(batch, batch->depth_count - 1),
         settings->options.resolution);
  uint64_t chunk_count = 0;
  for (size_t step = 0; step < settings->scan_count; ++step) {
    const uint64_t *tallies = batch->records[step].tallies;
    chunk_count += tallies[TALLY_CHUNKS];
    printf("%s{\"scan\": ", step ? ", " : "");
    print_json_string(settings->scans[step]);
    printf(", \"output\": ");
    print_json_string(batch->outputs[step]);
    printf(", \"pixels\": %" PRIu64 ", \"peak_depth\": %.12g}", tallies[TALLY_PIXELS],
           depth_at(batch, tallies[TALLY_PEAK]));
  }
  printf("], \"resumed\": %zu, \"device\": ", resumed_count);
  print_json_string(devices);
  printf(", \"chunks\": %" PRIu64 ", \"seconds\": %.6f}\n", chunk_count, seconds);
}

static void print_report(const depth_batch *batch, size_t resumed_count, double seconds) {
  const depth_settings *settings = batch->settings;
  char devices[1024] = "";
  for (size_t step = 0; step < settings->scan_count; ++step)
    queue_merge_devices(devices, sizeof devices, batch->records[step].device);
  if (settings->json) {
    print_json(batch, devices, resumed_count, seconds);
    return;
  }
  printf("%s%s: %" PRId64 " depths from %g to %g um", settings->output,
         isoslab_depth_output_is_stack(settings->output) ? "" : "*", batch->depth_count,
         depth_at(batch, 0), depth_at(batch, batch->depth_count - 1));
  if (settings->scan_count > 1)
    printf(" for each of %zu scans", settings->scan_count);
  else
    printf(", the brightest at %g um", depth_at(batch, batch->records[0].tallies[TALLY_PEAK]));
  if (resumed_count > 0)
    printf(", %zu of them already done", resumed_count);
  printf(" (%s, %.2f s)\n", devices, seconds);
}

/* All of a scan's files are open at once, and the usual soft limit is low only for select(). */
static void allow_many_files(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

static outcome carry_out(const depth_batch *batch, worker_shares *shares, double start) {
  const size_t scan_count = batch->settings->scan_count;
  outcome result = SUCCEEDED;
  if (scan_count > 1 || rank_index() == 0)
    result = resources_divide(&batch->settings->resources, scan_count, shares);
  if (scan_count == 1 && rank_index() == 1)
    warn("ranks share the scans of a batch, so rank 0 does this one scan alone");
  if ((result = ranks_agree(result)) != SUCCEEDED)
    return result;
  allow_many_files();
  depth_worker workers[ISOSLAB_MAX_DEVICES];
  for (size_t i = 0; i < shares->count; ++i)
    workers[i] =
        (depth_worker){.batch = batch, .share = &shares->of[i], .worker_count = shares->count};
  size_t resumed_count = 0;
  result = queue_run(&(queue_job){.step_count = scan_count,
                                  .records = batch->records,
                                  .outputs = batch->last_files,
                                  .manifest_path = batch->manifest,
                                  .workers = workers,
                                  .worker_size = sizeof workers[0],
                                  .worker_count = shares->count,
                                  .load = depth_worker_load,
                                  .run = depth_worker_run,
                                  .check = depth_batch_check_step,
                                  .finish = depth_batch_finish,
                                  .user = batch},
                     &resumed_count);
  for (size_t i = 0; i < shares->count; ++i)
    depth_worker_close(&workers[i]);
  if (result == SUCCEEDED && rank_index() == 0)
    print_report(batch, resumed_count, seconds_now() - start);
  return result;
}

static outcome run(int count, char **arguments) {
  static depth_settings settings; /* too large for a stack */
  depth_batch batch = {.settings = &settings};
  worker_shares shares = {.count = 0};
  outcome result = ranks_start();
  const double start = seconds_now();
  if (result == SUCCEEDED)
    result = depth_settings_parse(&settings, count, arguments);
  if ((result = ranks_agree(result)) == SUCCEEDED)
    result = depth_batch_plan(&batch);
  if (result == SUCCEEDED && batch.records)
    result = carry_out(&batch, &shares, start);
  resources_free(&shares);
  depth_batch_free(&batch);
  free(settings.scans);
  return result;
}

const subcommand depth_command = {
    .name = "depth",
    .summary = "resolve Laue wire scans into one image for each depth",
    .usage = " SCAN.h5... --geometry geoN.xml --start UM --end UM -o OUT [FLAGS]",
    .description =
        "Sorts the light of a wire scan by the depth that it came from. -o OUT gives OUT0.h5,\n"
        "OUT1.h5... and OUTsummary.txt, as the beamline's program does, in the scan's own type\n"
        "(int32 for both edges). -o NAME.h5 gives one float32 stack, /data, with /depth.\n\n"
        "Several scans are a batch: a.h5 goes to OUTa_0.h5... or to NAME_a.h5. Listed devices and\n"
        "MPI ranks share the scans. A rerun skips finished ones, unless they or the options "
        "changed.\n",
    .examples = "  isoslab depth scan.h5 --geometry geoN.xml --start -40 --end 60 -o stack.h5\n"
                "  isoslab depth -i scan.h5 -o out_ -g geoN.xml -D 0 -s -40 -e 60 --compatible\n"
                "  mpirun -n 4 isoslab depth scan_*.h5 -g geoN.xml -s -40 -e 60 -r 0.5 -o out/\n",
    .run = run};
