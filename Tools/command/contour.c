/* isoslab contour: its flags, its plan and its summary. */
#include "contour_worker.h"
#include "ranks.h"
#include "terminal.h"

#include <isoslab_sink.h>

#include <inttypes.h>
#include <stdlib.h>

typedef struct contour_settings {
  contour_plan plan;
  resource_settings resources;
  const char *output;
  int json;
  double isovalues[ISOSLAB_MAX_ISOVALUES];
} contour_settings;

static const char *take_isovalues(void *settings, const char *value) {
  contour_settings *self = settings;
  size_t *count = &self->plan.options.isovalue_count;
  const size_t added =
      parse_numbers(value, self->isovalues + *count, ISOSLAB_MAX_ISOVALUES - *count);
  *count += added;
  return added ? NULL : "up to 65536 finite numbers between commas";
}

static const char *take_output(void *settings, const char *value) {
  ((contour_settings *)settings)->output = value;
  return isoslab_mesh_format_of(value) != ISOSLAB_MESH_UNKNOWN || has_extension(value, ".pvd")
             ? NULL
             : "a name that ends in .ply, .stl, .obj, .vtp or .pvd";
}

static const char *take_method(void *settings, const char *value) {
  static const char *const names[] = {
      [ISOSLAB_MARCHING_CUBES] = "cubes", [ISOSLAB_MARCHING_TETRAHEDRA] = "tetrahedra"};
  const int method = parse_choice(value, names, COUNT_OF(names));
  ((contour_settings *)settings)->plan.options.method = (isoslab_method)method;
  return method < 0 ? "cubes or tetrahedra" : NULL;
}

static const char *take_normals(void *settings, const char *value) {
  static const char *const names[] = {[ISOSLAB_NORMALS_GRADIENT] = "gradient",
                                      [ISOSLAB_NORMALS_NONE] = "none",
                                      [ISOSLAB_NORMALS_FACES] = "faces"};
  const int normals = parse_choice(value, names, COUNT_OF(names));
  ((contour_settings *)settings)->plan.options.normals = (isoslab_normals)normals;
  return normals < 0 ? "gradient, faces or none" : NULL;
}

static const flag surface_flags[] = {
    {"--iso", NULL, "V[,V...]", "isovalues; samples >= V are inside", take_isovalues},
    {"--output", "-o", "FILE", ".ply, .stl, .obj or .vtp; without it, only count", take_output},
    {"--method", NULL, "cubes|tetrahedra", "marching cubes (default) or tetrahedra", take_method},
    {"--normals", NULL, "gradient|faces|none", "point normals; gradient by default", take_normals},
    {0}};

static outcome parse(contour_settings *settings, int count, char **arguments) {
  isoslab_contour_options *options = &settings->plan.options;
  *options = isoslab_contour_defaults();
  options->isovalues = settings->isovalues;
  const flag_group groups[] = {{"Surface", surface_flags, settings},
                               input_flag_group(&settings->plan.inputs),
                               resource_flag_group(&settings->resources),
                               json_flag_group(&settings->json)};
  outcome result = flags_parse(&contour_command, groups, COUNT_OF(groups), &count, arguments);
  if (result == SUCCEEDED)
    result = inputs_accept(&settings->plan.inputs, arguments, count);
  if (result == SUCCEEDED && options->isovalue_count == 0)
    result = complain(MISUSED, "give an isovalue with --iso");
  if (!settings->output || isoslab_mesh_format_of(settings->output) == ISOSLAB_MESH_STL)
    options->normals = ISOSLAB_NORMALS_NONE; /* nothing would hold them */
  return result;
}

/* Devices, budgets and threads are left out, since they do not change the files. A new option must
 * leave the hash alone while it has its default, or older manifests stop matching. */
static uint64_t hash_options(uint64_t hash, const isoslab_contour_options *options) {
  const uint8_t choices[] = {options->method, options->normals};
  hash = hash_bytes(hash, choices, sizeof choices);
  return hash_bytes(hash, options->isovalues, options->isovalue_count * sizeof(double));
}

static outcome check_ranks_match(const contour_settings *settings) {
  const input_set *inputs = &settings->plan.inputs;
  uint64_t mine = hash_options(HASH_START, &settings->plan.options);
  for (size_t i = 0; i < inputs->path_count; ++i)
    mine = hash_bytes(mine, inputs->paths[i], strlen(inputs->paths[i]) + 1);
  if (settings->output)
    mine = hash_bytes(mine, settings->output, strlen(settings->output));
  uint64_t first = mine;
  ranks_broadcast(&first, sizeof first);
  return ranks_agree(mine == first ? SUCCEEDED
                                   : complain(MISUSED, "ranks share one job, so they need the same "
                                                       "inputs, isovalues and output as rank 0"));
}

static outcome make_plan(contour_settings *settings) {
  contour_plan *plan = &settings->plan;
  outcome result = check_ranks_match(settings);
  if (result == SUCCEEDED)
    result = inputs_survey(&plan->inputs);
  if (result != SUCCEEDED)
    return result;
  const size_t step_count = plan->inputs.step_count;
  if (settings->output)
    result = outputs_name(&plan->outputs, settings->output, ".vtp", &plan->inputs);
  if (result == SUCCEEDED && (step_count > 1 || rank_index() == 0))
    result = resources_divide(&settings->resources, step_count, &plan->shares);
  if (step_count == 1 && rank_index() == 1)
    warn("ranks share the steps of a series, so rank 0 does this one volume alone");
  return ranks_agree(result);
}

/* Appends the names that a comma-separated list lacks. */
static void merge_devices(char *list, size_t size, const char *names) {
  for (const char *name = names, *end = name; *end; name = end + 1) {
    end = strchrnul(name, ',');
    const size_t length = end - name;
    const char *found = list;
    while (*found && (strcspn(found, ",") != length || strncmp(found, name, length) != 0))
      found += strcspn(found, ",") + (strchr(found, ',') != NULL);
    const size_t used = strlen(list);
    if (!*found)
      snprintf(list + used, size - used, "%s%.*s", used ? "," : "", (int)length, name);
  }
}

static void print_summary(const contour_settings *settings, const step_record *records,
                          size_t resumed_count, double seconds) {
  const contour_plan *plan = &settings->plan;
  const size_t step_count = plan->inputs.step_count;
  uint64_t totals[TALLY_COUNT] = {0};
  char merged[1024] = "";
  for (size_t step = 0; step < step_count; ++step) {
    for (int tally = 0; tally < TALLY_COUNT; ++tally)
      totals[tally] += records[step].tallies[tally];
    merge_devices(merged, sizeof merged, records[step].device);
  }
  const char *devices = step_count > 1 ? merged : records[0].device;
  if (settings->json) {
    printf("{\"points\": %" PRIu64 ", \"triangles\": %" PRIu64 ", \"device\": ",
           totals[TALLY_POINTS], totals[TALLY_TRIANGLES]);
    print_json_string(devices);
    printf(", \"slabs\": %" PRIu64 ", \"seconds\": %.6f}\n", totals[TALLY_SLABS], seconds);
    return;
  }
  const output_set *outputs = &plan->outputs;
  if (settings->output)
    printf("%s: ", outputs->series ? outputs->series
                   : outputs->pvd  ? outputs->pvd
                                   : settings->output);
  printf("%s points, %s triangles", count_for_people(totals[TALLY_POINTS]).text,
         count_for_people(totals[TALLY_TRIANGLES]).text);
  if (step_count > 1)
    printf(" in %zu steps", step_count);
  if (resumed_count > 0)
    printf(", %zu of them already done", resumed_count);
  printf(" (%s, %.2f s)\n", devices, seconds);
  if (totals[TALLY_TRIANGLES] == 0)
    warn("the surface is empty: no isovalue lies between two neighbouring samples");
}

static outcome carry_out(const contour_settings *settings, step_record *records, double start) {
  const contour_plan *plan = &settings->plan;
  for (size_t step = 0; step < plan->inputs.step_count; ++step)
    records[step].fingerprint = hash_options(plan->inputs.steps[step].fingerprint, &plan->options);
  contour_worker workers[ISOSLAB_MAX_DEVICES];
  for (size_t i = 0; i < plan->shares.count; ++i)
    contour_worker_open(&workers[i], plan, i);
  const queue_job job = {.step_count = plan->inputs.step_count,
                         .records = records,
                         .outputs = plan->outputs.steps,
                         .manifest_path = plan->outputs.manifest,
                         .workers = workers,
                         .worker_size = sizeof workers[0],
                         .worker_count = plan->shares.count,
                         .load = contour_worker_load,
                         .run = contour_worker_run};
  size_t resumed_count = 0;
  outcome result = queue_run(&job, &resumed_count);
  for (size_t i = 0; i < plan->shares.count; ++i)
    contour_worker_close(&workers[i]);
  if (result == SUCCEEDED && rank_index() == 0)
    result = outputs_write_indices(&plan->outputs, &plan->inputs);
  if (result == SUCCEEDED && rank_index() == 0)
    print_summary(settings, records, resumed_count, seconds_now() - start);
  return ranks_agree(result);
}

static outcome run(int count, char **arguments) {
  static contour_settings settings; /* too large for a stack */
  contour_plan *plan = &settings.plan;
  step_record *records = NULL;
  outcome result = ranks_start();
  const double start = seconds_now();
  result = ranks_agree(result == SUCCEEDED ? parse(&settings, count, arguments) : result);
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
  inputs_free(&plan->inputs);
  return result;
}

const subcommand contour_command = {
    .name = "contour",
    .summary = "write the isosurfaces of a volume or a time series",
    .usage = " INPUT... --iso V[,V...] [-o OUT.{ply,stl,obj,vtp}] [FLAGS]",
    .description =
        "Streams a volume from disk to a mesh; neither has to fit in memory. INPUT is a file, a\n"
        "folder of slices, a glob, or any one slice of a stack.\n\n"
        "Several volumes are a time series: -o out.vtp gives out_0000.vtp, out_0001.vtp... and\n"
        "the index out.pvd. Listed devices and MPI ranks share the steps. A rerun skips finished\n"
        "steps, unless their input or options changed.\n",
    .examples = "  isoslab contour slices/ --iso 127.5 -o rock.ply\n"
                "  isoslab contour head.nhdr --iso 500,1150 -o head.vtp --device cuda\n"
                "  isoslab contour ct.raw --dims 2000,2000,2000 --type uint16 --iso 9000 \\\n"
                "      --host-memory 512M -o ct.stl\n"
                "  mpirun -n 4 isoslab contour run_*.h5 --dataset density --iso 0.5 -o run.vtp\n",
    .run = run};
