/* isoslab depth: runs its batch and reports on it. */
#include "depth/worker.h"
#include "json_output.h"
#include "platform/files.h"
#include "ranks.h"
#include "terminal.h"

#include <inttypes.h>

static double depth_at(const depth_batch *batch, uint64_t index) {
  return isoslab_depth_at(&batch->settings->options, (int64_t)index);
}

/* Twelve digits hide the rounding of a depth that is a sum of steps. */
static json_object *json_length(double microns) {
  return json_rounded(microns, 12);
}

static void print_json(const depth_batch *batch, const char *devices, size_t resumed_count,
                       double seconds) {
  const depth_settings *settings = batch->settings;
  json_object *scans = json_list();
  uint64_t chunk_count = 0;
  for (size_t step = 0; step < settings->scan_count; ++step) {
    const uint64_t *results = batch->records[step].results;
    chunk_count += results[RESULT_CHUNKS];
    json_object *scan = json_map();
    json_add(scan, "scan", json_text(settings->scans[step]));
    json_add(scan, "output", json_text(batch->outputs[step]));
    json_add(scan, "pixels", json_count(results[RESULT_PIXELS]));
    json_add(scan, "peak_depth", json_length(depth_at(batch, results[RESULT_PEAK])));
    json_append(scans, scan);
  }
  json_object *map = json_map();
  json_add(map, "depths", json_count(batch->depth_count));
  json_add(map, "start", json_length(depth_at(batch, 0)));
  json_add(map, "end", json_length(depth_at(batch, batch->depth_count - 1)));
  json_add(map, "resolution", json_length(settings->options.resolution));
  json_add(map, "scans", scans);
  json_add(map, "resumed", json_count(resumed_count));
  json_add(map, "device", json_text(devices));
  json_add(map, "chunks", json_count(chunk_count));
  json_add(map, "seconds", json_rounded(seconds, 6));
  json_print(map);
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
    printf(", the brightest at %g um", depth_at(batch, batch->records[0].results[RESULT_PEAK]));
  if (resumed_count > 0)
    printf(", %zu of them already done", resumed_count);
  printf(" (%s, %.2f s)\n", devices, seconds);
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
  isoslab_raise_open_file_limit(); /* All of a scan's files are open at once. */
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
    print_report(batch, resumed_count, isoslab_now() - start);
  return result;
}

static outcome run(int count, char **arguments) {
  static depth_settings settings; /* too large for a stack */
  depth_batch batch = {.settings = &settings};
  worker_shares shares = {.count = 0};
  outcome result = ranks_start();
  const double start = isoslab_now();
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
