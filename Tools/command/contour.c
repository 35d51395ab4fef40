/* isoslab contour: its flags, its plan and its summary. */
#include "contour_worker.h"
#include "finishing.h"
#include "indices.h"
#include "json_output.h"
#include "preparation.h"
#include "ranks.h"
#include "replacing.h"
#include "sharing.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct contour_settings {
  contour_plan plan;
  resource_settings resources;
  int json;
} contour_settings;

static outcome parse(contour_settings *settings, int count, char **arguments) {
  contour_plan *plan = &settings->plan;
  const flag_group groups[] = {surface_flag_group(&plan->surface),
                               picture_flag_group(&plan->picture),
                               preparation_flag_group(&plan->preparation),
                               input_flag_group(&plan->inputs),
                               step_flag_group(&plan->inputs),
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json)};
  outcome result = flags_parse(&contour_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&plan->inputs, arguments, count);
  if (result == SUCCEEDED)
    result = picture_accept(&plan->picture);
  return result == SUCCEEDED ? surface_accept(&plan->surface, plan->picture.path != NULL) : result;
}

/* Devices, budgets and threads are left out, since they do not change the files. */
static uint64_t hash_options(uint64_t hash, const contour_plan *plan) {
  hash = preparation_hash(surface_hash(hash, &plan->surface), &plan->preparation);
  return picture_hash(hash, &plan->picture);
}

static uint64_t hash_job(const contour_plan *plan) {
  const uint64_t hash = inputs_hash(hash_options(HASH_START, plan), &plan->inputs);
  return hash_text(hash_text(hash, plan->surface.output), plan->picture.path);
}

static outcome keep_chosen_step(input_set *inputs) {
  if (inputs->step >= inputs->step_count)
    return complain(MISUSED, "--step takes a number from 0 to %zu", inputs->step_count - 1);
  inputs->steps[0] = inputs->steps[inputs->step];
  inputs->step_count = 1;
  return SUCCEEDED;
}

static outcome make_plan(contour_settings *settings) {
  contour_plan *plan = &settings->plan;
  outcome result = ranks_check_match(hash_job(plan), "inputs, surface, preparation and output");
  if (result == SUCCEEDED)
    result = inputs_survey(&plan->inputs);
  if (result == SUCCEEDED && plan->inputs.has_step)
    result = keep_chosen_step(&plan->inputs);
  if (result != SUCCEEDED)
    return result;
  const size_t step_count = plan->inputs.step_count;
  if (plan->surface.output)
    result = outputs_name(&plan->outputs, plan->surface.output, ".vtp", &plan->inputs);
  if (result == SUCCEEDED && plan->picture.path)
    result = outputs_name(&plan->pictures, plan->picture.path, NULL, &plan->inputs);
  plan->picture.options.frames_volume = step_count > 1; /* so that the camera stands still */
  if (result == SUCCEEDED && rank_index() == 0)
    result = indices_check(&plan->outputs);
  if (result == SUCCEEDED)
    result = resources_divide(&settings->resources, step_count, &plan->shares);
  return ranks_agree(result);
}

static double threshold_of(const step_record *record) {
  double threshold = 0.0;
  memcpy(&threshold, &record->results[RESULT_FOUND], sizeof threshold);
  return threshold;
}

/* `circle` is NULL unless a single volume had an automatic cylinder. */
static void add_findings(json_object *summary, const contour_plan *plan, const step_record *records,
                         const double *circle) {
  const size_t step_count = plan->inputs.step_count;
  if (plan->surface.rule != ISOSLAB_THRESHOLD_GIVEN && step_count == 1) {
    json_add(summary, "threshold", json_number(threshold_of(records)));
  } else if (plan->surface.rule != ISOSLAB_THRESHOLD_GIVEN) {
    json_object *thresholds = json_list();
    for (size_t step = 0; step < step_count; ++step)
      json_append(thresholds, json_number(threshold_of(&records[step])));
    json_add(summary, "thresholds", thresholds);
  }
  if (plan->surface.options.by_label && step_count == 1)
    json_add(summary, "label_count", json_count(records->results[RESULT_FOUND]));
  if (circle)
    json_add(summary, "cylinder", json_numbers(circle, 3));
}

static void print_findings(const contour_plan *plan, const step_record *record,
                           const double *circle) {
  const uint64_t found = record->results[RESULT_FOUND];
  if (plan->surface.rule != ISOSLAB_THRESHOLD_GIVEN)
    printf(" at %g", threshold_of(record));
  if (plan->surface.options.by_label)
    printf(" of %" PRIu64 " label%s", found, found == 1 ? "" : "s");
  if (circle)
    printf(" within the cylinder %.2f,%.2f,%.2f", circle[0], circle[1], circle[2]);
}

static const char *why_empty(const isoslab_contour_options *options, int is_flat) {
  if (is_flat)
    return "the volume is one sample thick, and so has no cells";
  if (options->smallest_component_size > 1)
    return "no component is as large as --min-size";
  if (options->by_label)
    return options->isovalue_count ? "no sample has one of the labels" : "all samples are 0";
  return options->cap == ISOSLAB_CAP_NONE ? "no isovalue lies between two neighbouring samples"
                                          : "no cell holds the phase that --cap names";
}

/* A series has the sums of its steps' counts, and the largest of their bounds. */
static isoslab_report finishing_of(const step_record *records, size_t step_count) {
  isoslab_report all = {.error_bound = 0};
  for (size_t step = 0; step < step_count; ++step) {
    double bound;
    memcpy(&bound, &records[step].results[RESULT_ERROR_BOUND], sizeof bound);
    all.error_bound = bound > all.error_bound ? bound : all.error_bound;
    all.point_count_before += records[step].results[RESULT_POINTS_BEFORE];
    all.triangle_count_before += records[step].results[RESULT_TRIANGLES_BEFORE];
  }
  return all;
}

static void print_files(const contour_plan *plan) {
  const output_set *outputs = &plan->outputs, *pictures = &plan->pictures;
  if (plan->surface.output)
    printf("%s%s",
           outputs->series ? outputs->series
           : outputs->pvd  ? outputs->pvd
                           : plan->surface.output,
           pictures->steps ? ", " : ": ");
  if (pictures->steps && pictures->step_count > 1)
    printf("%s to ", pictures->steps[0]);
  if (pictures->steps)
    printf("%s: ", pictures->steps[pictures->step_count - 1]);
}

static void print_summary(const contour_settings *settings, const step_record *records,
                          const contour_worker *first, size_t resumed_count, double seconds) {
  const contour_plan *plan = &settings->plan;
  const size_t step_count = plan->inputs.step_count;
  const double *circle = step_count == 1 && first->circle[2] > 0.0 ? first->circle : NULL;
  uint64_t totals[RESULT_COUNT] = {0};
  char merged[1024] = "";
  for (size_t step = 0; step < step_count; ++step) {
    for (int result = 0; result < RESULT_COUNT; ++result)
      totals[result] += records[step].results[result];
    queue_merge_devices(merged, sizeof merged, records[step].device);
  }
  const char *devices = step_count > 1 ? merged : records[0].device;
  const isoslab_contour_options *options = &plan->surface.options;
  const bool simplifies = options->simplify > 0 || options->target_triangles > 0;
  const isoslab_report finishing = finishing_of(records, step_count);
  if (settings->json) {
    json_object *summary = json_map();
    json_add(summary, "points", json_count(totals[RESULT_POINTS]));
    json_add(summary, "triangles", json_count(totals[RESULT_TRIANGLES]));
    json_add(summary, "device", json_text(devices));
    json_add(summary, "slabs", json_count(totals[RESULT_SLABS]));
    json_add(summary, "seconds", json_rounded(seconds, 6));
    add_findings(summary, plan, records, circle);
    if (simplifies || options->smooth_steps > 0)
      finishing_add_to_json(summary, &finishing);
    json_print(summary);
    return;
  }
  print_files(plan);
  printf("%s points, %s triangles", count_for_people(totals[RESULT_POINTS]).text,
         count_for_people(totals[RESULT_TRIANGLES]).text);
  if (step_count > 1)
    printf(" in %zu steps", step_count);
  else
    print_findings(plan, records, circle);
  if (simplifies)
    finishing_print(&finishing, "voxels");
  if (resumed_count > 0)
    printf(", %zu of them already done", resumed_count);
  printf(" (%s, %.2f s)\n", devices, seconds);
  if (totals[RESULT_TRIANGLES] == 0)
    warn("the surface is empty: %s", why_empty(&plan->surface.options, first->is_flat));
}

/* A scan's slices can be PNG files too. A series' numbered names may be theirs, and so is the name
 * that a shell makes of `--picture *.png`. */
static outcome check_picture(const contour_plan *plan, const char *path) {
  static const char signature[] = "tEXtSoftware\0Isoslab";
  file_head head;
  file_head_read(&head, path);
  const int may_be_slice =
      plan->inputs.step_count > 1 || has_extension(plan->inputs.paths[0], ".png");
  if (may_be_slice && head.exists &&
      !isoslab_memmem(head.bytes, head.size, signature, sizeof signature - 1))
    return complain(MISUSED,
                    "the picture would replace %s, which Isoslab did not draw; choose another name "
                    "with --picture, or move that file",
                    path);
  return replacing_check_allowed(path);
}

static outcome check_step(const void *user, size_t step) {
  const contour_plan *plan = user;
  const outcome result =
      plan->pictures.steps ? check_picture(plan, plan->pictures.steps[step]) : SUCCEEDED;
  return result == SUCCEEDED && plan->outputs.steps
             ? replacing_check_allowed(plan->outputs.steps[step])
             : result;
}

/* A manifest watches one file a step. That is the picture, which is written last, so a mesh that
 * has changed since is another run's. */
static int has_lost_mesh(const contour_plan *plan, size_t step) {
  step_record mesh, picture;
  return plan->outputs.steps && plan->pictures.steps &&
         (!step_record_stamp(&mesh, plan->outputs.steps[step]) ||
          !step_record_stamp(&picture, plan->pictures.steps[step]) ||
          mesh.output_change_time > picture.output_change_time);
}

/* A worker watches an input only during its step. */
static outcome finish_series(const void *user) {
  const contour_plan *plan = user;
  if (plan->inputs.step_count > 1 && inputs_check_survey(&plan->inputs) != SUCCEEDED)
    return FAILED;
  return indices_write(&plan->outputs, &plan->inputs);
}

/* The ranks share a single volume, where they would share the steps of a series. */
static outcome run_together(const contour_plan *plan, contour_worker *worker, step_record *record) {
  outcome result = ranks_agree(rank_index() == 0 ? check_step(plan, 0) : SUCCEEDED);
  if (result != SUCCEEDED)
    return result;
  queue_task task = {0};
  isoslab_catch_interrupts();
  sharing_begin();
  progress_start(rank_index() == 0);
  contour_worker_load(worker, 0, 0, 0);
  result = contour_worker_run(worker, &task);
  progress_stop();
  if (result != SUCCEEDED && isoslab_is_interrupted())
    say("error", "interrupted");
  result = sharing_end(result, &worker->readers[0]);
  worker->task = NULL;
  *record = task.record;
  return result == SUCCEEDED ? ranks_agree(rank_index() == 0 ? finish_series(plan) : SUCCEEDED)
                             : result;
}

static outcome carry_out(const contour_settings *settings, step_record *records, double start) {
  const contour_plan *plan = &settings->plan;
  for (size_t step = 0; step < plan->inputs.step_count; ++step) {
    records[step].fingerprint = hash_options(plan->inputs.steps[step].fingerprint, plan);
    records[step].must_redo = has_lost_mesh(plan, step);
  }
  contour_worker workers[ISOSLAB_MAX_DEVICES] = {0};
  for (size_t i = 0; i < plan->shares.count; ++i)
    contour_worker_open(&workers[i], plan, i);
  const queue_job job = {.step_count = plan->inputs.step_count,
                         .records = records,
                         .outputs = (plan->picture.path ? &plan->pictures : &plan->outputs)->steps,
                         .manifest_path =
                             (plan->surface.output ? &plan->outputs : &plan->pictures)->manifest,
                         .workers = workers,
                         .worker_size = sizeof workers[0],
                         .worker_count = plan->shares.count,
                         .load = contour_worker_load,
                         .run = contour_worker_run,
                         .check = check_step,
                         .finish = finish_series,
                         .user = plan};
  size_t resumed_count = 0;
  const outcome result = job.step_count == 1 && rank_count() > 1
                             ? run_together(plan, workers, records)
                             : queue_run(&job, &resumed_count);
  for (size_t i = 0; i < plan->shares.count; ++i)
    contour_worker_close(&workers[i]);
  if (result == SUCCEEDED && rank_index() == 0)
    print_summary(settings, records, &workers[0], resumed_count, isoslab_now() - start);
  return result;
}

static outcome run(int count, char **arguments) {
  static contour_settings settings; /* too large for a stack */
  contour_plan *plan = &settings.plan;
  step_record *records = NULL;
  outcome result = ranks_start();
  const double start = isoslab_now();
  sharing_begin();
  result = sharing_agree(result == SUCCEEDED ? parse(&settings, count, arguments) : result);
  if (result == SUCCEEDED)
    result = make_plan(&settings);
  if (result == SUCCEEDED) {
    records = calloc(plan->inputs.step_count, sizeof *records);
    result = ranks_agree(records ? SUCCEEDED : out_of_memory());
  }
  if (result == SUCCEEDED && records)
    result = carry_out(&settings, records, start);
  free(records);
  resources_free(&plan->shares);
  outputs_free(&plan->outputs);
  outputs_free(&plan->pictures);
  inputs_free(&plan->inputs);
  return result;
}

const subcommand contour_command = {
    .name = "contour",
    .summary = "write the isosurfaces of a volume or a time series",
    .usage = " INPUT... --iso V[,V...]|auto|otsu [-o MESH] [--picture OUT.png] [FLAGS]",
    .description =
        "Streams a volume from disk to a mesh or a picture; neither the volume nor the mesh has "
        "to\n"
        "fit in memory. INPUT is a file, a folder of slices, a glob, or any one slice of a "
        "stack.\n\n"
        "Several volumes are a time series: -o out.vtp gives out_0000.vtp, out_0001.vtp... and\n"
        "the index out.pvd. Listed devices and MPI ranks share the steps. A rerun skips finished\n"
        "steps, unless their input or options changed.\n",
    .examples =
        "  isoslab contour slices/ --iso 127.5 -o rock.ply\n"
        "  isoslab contour slices/ --iso auto --cap below --picture pores.png\n"
        "  isoslab contour head.nhdr --iso 500,1150 -o head.vtp --device cuda\n"
        "  isoslab contour plug/ --cylinder auto --smooth 1 --iso auto --cap below \\\n"
        "      --largest -o pores.stl\n"
        "  isoslab contour rock.tif --iso auto --cap below --smooth-mesh 20 --simplify 0.5 \\\n"
        "      --patches -o pores.stl\n"
        "  isoslab contour organs.mhd --labels all -o organs.vtp\n"
        "  isoslab contour ct.raw --dims 2000,2000,2000 --type uint16 --iso 9000 \\\n"
        "      --host-memory 512M -o ct.stl\n"
        "  mpirun -n 4 isoslab contour run_*.h5 --dataset density --iso 0.5 -o run.vtp\n",
    .run = run};
