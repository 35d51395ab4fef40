/* isoslab simplify: reads a mesh, has the core finish it, and writes it with its arrays. */
#include "finishing.h"
#include "platform/files.h"
#include "resources.h"

#include <isoslab_finish.h>
#include <isoslab_mesh_reader.h>
#include <isoslab_patches.h>

#include <stdlib.h>

extern const subcommand simplify_command;

typedef struct simplify_job {
  isoslab_finish_options options;
  const char *input, *output, *unit;
  resource_settings resources;
  int json;

  worker_shares shares;
  isoslab_mesh_reader *reader;
  const isoslab_mesh_contents *contents;
  isoslab_array *arrays;
  uint32_t *groups;
  isoslab_sink *sink;
  isoslab_mesh *result;
} simplify_job;

/* ---- Flags ---- */

TAKE_AS(take_no_weld, simplify_job, options.welds, 0)

static const char *take_unit(void *job, const char *value) {
  ((simplify_job *)job)->unit = value;
  return *value ? NULL : "a unit of length, such as um or mm";
}

static const char *take_output(void *job, const char *value) {
  ((simplify_job *)job)->output = value;
  return isoslab_mesh_format_of(value) ? NULL
                                       : "a name that ends in .ply, .stl, .obj, .vtp, .glb or .3mf";
}

static outcome parse(simplify_job *job, int count, char **arguments) {
  static const flag flags[] = {SIMPLIFY_FLAGS(simplify_job, options.), {0}};
  job->options = isoslab_finish_defaults();
  job->options.welds = 1;
  const flag_group groups[] = {
      {"Mesh", flags, job}, resource_flag_group(&job->resources), json_flag_group(&job->json)};
  const outcome result =
      flags_parse(&simplify_command, groups, COUNT_OF(groups), &count, arguments);
  if (result != SUCCEEDED)
    return result;
  if (count != 1 || !job->output)
    return complain(MISUSED, "give one mesh, and the name of the result with -o");
  job->input = arguments[0];
  isoslab_file_info in, out;
  if (isoslab_describe_path(job->input, &in) && isoslab_describe_path(job->output, &out) &&
      in.device == out.device && in.inode == out.inode)
    return complain(MISUSED, "the output %s is also the input", job->output);
  return SUCCEEDED;
}

/* ---- The work ---- */

static bool holds_arrays(isoslab_mesh_format format) {
  return format == ISOSLAB_MESH_PLY || format == ISOSLAB_MESH_VTP;
}

static void warn_of_lost_arrays(const simplify_job *job) {
  const isoslab_sink_options *own = &job->contents->options;
  const isoslab_mesh_format format = isoslab_mesh_format_of(job->output);
  const bool has_facet_labels = own->cell_array_count > 0 && own->group_count == 0 &&
                                !job->options.with_patches && format == ISOSLAB_MESH_STL &&
                                isoslab_mesh_format_of(job->input) == format;
  if (own->point_array_count + own->cell_array_count > 0 && !holds_arrays(format) &&
      !has_facet_labels)
    warn("%s has no place for arrays such as %s; .ply and .vtp keep them", job->output,
         (own->point_array_count ? own->point_arrays : own->cell_arrays)->name);
}

/* Opens the file before the work, so that one that cannot be written shows at once. */
static outcome open_sink(simplify_job *job) {
  isoslab_sink_options options = job->contents->options;
  const isoslab_mesh_format format = isoslab_mesh_format_of(job->output);
  if (job->options.with_patches && options.group_count > 0 && !job->contents->has_patches)
    return complain(MISUSED, "%s has groups of its own, such as %s, which --patches would replace",
                    job->input, options.group_names[0]);
  for (size_t i = 0; i < options.cell_array_count && job->options.with_patches; ++i)
    if (strcmp(options.cell_arrays[i].name, "Patch") == 0)
      return complain(MISUSED, "%s has an array Patch of its own, which --patches would replace",
                      job->input);
  warn_of_lost_arrays(job);
  if (job->options.with_patches) {
    options.group_names = isoslab_patch_names();
    options.group_count = ISOSLAB_PATCH_COUNT;
  }
  options.with_normals = job->options.with_normals =
      job->contents->has_normals && format != ISOSLAB_MESH_STL && format != ISOSLAB_MESH_3MF;
  options.unit = job->unit ? job->unit : options.unit;
  options.thread_count = job->shares.of[0].thread_count;
  options.memory_bytes = isoslab_max(job->shares.of[0].host_bytes / ISOSLAB_WRITER_SHARE,
                                     isoslab_sink_minimum_bytes(options.group_count + 1));
  isoslab_set_host_budget(job->shares.of[0].context,
                          budget_left(job->shares.of[0].host_bytes, options.memory_bytes));
  return isoslab_sink_open(job->sink, job->output, &options) == ISOSLAB_OK
             ? SUCCEEDED
             : complain(FAILED, "%s", isoslab_sink_error(job->sink));
}

static void describe_arrays(isoslab_array *arrays, const isoslab_array_info *infos,
                            void *const *data, size_t count, uint64_t tuple_count) {
  for (size_t i = 0; i < count; ++i) {
    arrays[i] = isoslab_array_defaults();
    arrays[i].data = data[i];
    arrays[i].type = infos[i].type;
    arrays[i].component_count = infos[i].component_count;
    arrays[i].tuple_count = tuple_count;
  }
}

/* The file's groups go through the core as its last cell array, and their borders are kept. */
static outcome describe_groups(simplify_job *job, isoslab_triangle_mesh *mesh) {
  const isoslab_sink_options *own = &job->contents->options;
  void *const *data = job->contents->mesh->cell_arrays + own->cell_array_count;
  const isoslab_array_info info = {"", own->group_count > 256 ? ISOSLAB_UINT16 : ISOSLAB_UINT8, 1};
  describe_arrays(job->arrays + mesh->point_array_count + mesh->cell_array_count++, &info, data, 1,
                  mesh->triangle_count);
  if (job->contents->has_patches) {
    mesh->patches = *data;
    return SUCCEEDED;
  }
  if (!(mesh->groups = job->groups = malloc(mesh->triangle_count * sizeof *job->groups)))
    return out_of_memory();
  for (uint64_t i = 0; i < mesh->triangle_count; ++i)
    job->groups[i] =
        info.type == ISOSLAB_UINT8 ? ((const uint8_t *)*data)[i] : ((const uint16_t *)*data)[i];
  return SUCCEEDED;
}

static outcome describe_mesh(simplify_job *job, isoslab_triangle_mesh *mesh) {
  const isoslab_mesh *read = job->contents->mesh;
  const isoslab_sink_options *own = &job->contents->options;
  job->arrays = calloc(own->point_array_count + own->cell_array_count + 1, sizeof *job->arrays);
  if (!job->arrays)
    return out_of_memory();
  isoslab_array *on_cells = job->arrays + own->point_array_count;
  describe_arrays(job->arrays, own->point_arrays, read->point_arrays, own->point_array_count,
                  read->point_count);
  describe_arrays(on_cells, own->cell_arrays, read->cell_arrays, own->cell_array_count,
                  read->triangle_count);
  *mesh = (isoslab_triangle_mesh){.struct_size = sizeof *mesh,
                                  .point_count = read->point_count,
                                  .triangle_count = read->triangle_count,
                                  .points = read->points,
                                  .point_type = read->point_type,
                                  .triangles = read->triangles,
                                  .index_type = read->index_type,
                                  .point_arrays = job->arrays,
                                  .point_array_count = own->point_array_count,
                                  .cell_arrays = on_cells,
                                  .cell_array_count = own->cell_array_count};
  return own->group_count > 0 ? describe_groups(job, mesh) : SUCCEEDED;
}

/* Rounding to an STL file's float32 may add a tenth to the tolerance. */
static outcome check_rounding(const simplify_job *job, const isoslab_triangle_mesh *mesh) {
  if (mesh->point_type != ISOSLAB_FLOAT64 || job->options.simplify == 0 ||
      isoslab_mesh_format_of(job->output) != ISOSLAB_MESH_STL)
    return SUCCEEDED;
  const double *points = mesh->points;
  double largest = 0;
  for (uint64_t i = 0; i < 3 * mesh->point_count; ++i)
    largest = fmax(largest, fabs(points[i] - (float)points[i]));
  return largest * sqrt(3) <= job->options.simplify / 10
             ? SUCCEEDED
             : complain(
                   FAILED,
                   "STL holds float32, which would move the points of %s by %.2g, too much for "
                   "a tolerance of %g; write .ply, .obj or .vtp, which keep float64",
                   job->input, largest, job->options.simplify);
}

static outcome finish(simplify_job *job, const isoslab_triangle_mesh *mesh) {
  const worker_share *share = &job->shares.of[0];
  double shown = 0;
  isoslab_set_progress(share->context, progress_follow, &shown);
  progress_start(1);
  const isoslab_status status =
      isoslab_finish_mesh(share->context, mesh, &job->options, &job->result);
  progress_stop();
  isoslab_set_progress(share->context, NULL, NULL);
  show_warning(share->context);
  const uint64_t need = isoslab_last_report(share->context)->needed_host_bytes;
  if (status == ISOSLAB_ERROR_BUDGET && need > 0) {
    const uint64_t least =
        isoslab_sink_minimum_bytes(job->contents->options.group_count + ISOSLAB_PATCH_COUNT + 1);
    return complain_of_host_memory(
        need + isoslab_max(isoslab_divide_up(need, ISOSLAB_WRITER_SHARE - 1), least), 1);
  }
  if (status != ISOSLAB_OK)
    return complain(FAILED, "%s: %s", job->input, isoslab_error(share->context));
  isoslab_sink_write(job->sink, 0, job->result);
  return isoslab_sink_finish(job->sink) == ISOSLAB_OK
             ? SUCCEEDED
             : complain(FAILED, "%s", isoslab_sink_error(job->sink));
}

static void print_summary(const simplify_job *job, double seconds) {
  const isoslab_report *report = isoslab_last_report(job->shares.of[0].context);
  const isoslab_mesh *mesh = job->result;
  if (job->json) {
    json_object *summary = json_map();
    json_add(summary, "points", json_count(mesh->point_count));
    json_add(summary, "triangles", json_count(mesh->triangle_count));
    json_add(summary, "device", json_text(report->device));
    json_add(summary, "seconds", json_rounded(seconds, 6));
    finishing_add_to_json(summary, report);
    json_print(summary);
    return;
  }
  printf("%s: %s points, %s triangles", job->output, count_for_people(mesh->point_count).text,
         count_for_people(mesh->triangle_count).text);
  if (job->options.simplify > 0 || job->options.target_triangles > 0)
    finishing_print(report, job->unit ? job->unit : job->contents->options.unit);
  printf(" (%s, %.2f s)\n", report->device, seconds);
}

static outcome carry_out(simplify_job *job) {
  const double start = isoslab_now();
  if (!(job->reader = isoslab_mesh_reader_create()) || !(job->sink = isoslab_sink_create()))
    return out_of_memory();
  if (isoslab_mesh_reader_read_all(job->reader, job->input, &job->contents) != ISOSLAB_OK)
    return complain(FAILED, "%s", isoslab_mesh_reader_error(job->reader));
  isoslab_triangle_mesh mesh = {0};
  outcome result = open_sink(job);
  if (result == SUCCEEDED)
    result = describe_mesh(job, &mesh);
  if (result == SUCCEEDED) {
    isoslab_apply_default_tolerance(&mesh, &job->options);
    result = check_rounding(job, &mesh);
  }
  if (result == SUCCEEDED)
    result = finish(job, &mesh);
  if (result == SUCCEEDED)
    print_summary(job, isoslab_now() - start);
  return result;
}

static outcome run(int count, char **arguments) {
  simplify_job job = {.json = 0};
  outcome result = parse(&job, count, arguments);
  /* Under a launcher, the first process does it alone. */
  if (result != SUCCEEDED || isoslab_task_index() > 0)
    return result;
  result = resources_divide(&job.resources, 1, &job.shares);
  if (result == SUCCEEDED)
    result = carry_out(&job);
  isoslab_mesh_destroy(job.result);
  isoslab_sink_destroy(job.sink);
  free(job.groups);
  free(job.arrays);
  isoslab_mesh_reader_destroy(job.reader);
  resources_free(&job.shares);
  return result;
}

const subcommand simplify_command = {
    .name = "simplify",
    .summary = "make a mesh smaller, within a distance and with the same topology",
    .usage = " MESH.{stl,ply,obj,vtp} -o OUT [--simplify E] [--target-triangles N] [FLAGS]",
    .description =
        "Keeps the components, the Euler number and closed surfaces. No triangle flips or comes "
        "to\n"
        "cross another. Groups, named solids and the arrays of PLY and VTP are carried along.\n\n"
        "The mesh has to fit in memory, beside --host-memory. 'isoslab contour' takes the same\n"
        "flags, and streams a scan of any size.\n",
    .examples = "  isoslab simplify part.stl --simplify 0.05 -o small.stl\n"
                "  isoslab simplify scan.ply --target-triangles 100000 --unit mm -o scan.glb\n",
    .run = run};
