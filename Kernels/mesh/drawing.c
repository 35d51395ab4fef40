/* The stage that draws a mesh as it is made. Parts in host memory are drawn straight into the
 * images. A GPU has a canvas of its own, which is merged into them when its work ends. */
#include "draw/canvas.h"
#include "mesh/stage.h"

#include <stdlib.h>

enum { CANVAS_BUFFER = ISOSLAB_MAX_BUFFERS - 6, KEYS_BLOCK = ISOSLAB_MAX_BLOCKS - 5 };

isoslab_status isoslab_start_drawing(isoslab_builder *builder) {
  isoslab_fault *fault = &builder->context->fault;
  if (!(builder->canvas = malloc(sizeof *builder->canvas)))
    return isoslab_out_of_memory(fault, sizeof *builder->canvas);
  ISOSLAB_TRY(isoslab_canvas_init(builder->canvas, builder->options->view,
                                  builder->options->isovalue_count, fault));
  builder->canvas->has_image[ISOSLAB_IMAGE_MESHES] |= builder->options->isovalue_count > 1;
  return ISOSLAB_OK;
}

static isoslab_status need_images(const isoslab_builder *builder, isoslab_team *team,
                                  isoslab_fault *fault) {
  if (builder->canvas->planes.depths)
    return ISOSLAB_OK;
  ISOSLAB_TRY(isoslab_allocate_images(builder->canvas, builder->context->pool, team, fault));
  isoslab_clear_images(builder->canvas, team);
  return ISOSLAB_OK;
}

isoslab_status isoslab_finish_drawing(const isoslab_builder *builder, isoslab_images **images) {
  isoslab_fault *fault = &builder->context->fault;
  /* A job with no parts may have had no workers either. */
  isoslab_team *team = isoslab_team_create(1);
  isoslab_status status =
      team ? need_images(builder, team, fault) : isoslab_out_of_memory(fault, sizeof(void *));
  isoslab_team_destroy(team);
  return status == ISOSLAB_OK ? isoslab_lend_images(builder->canvas, images, fault) : status;
}

isoslab_status isoslab_draw_from_host(const isoslab_builder *builder, isoslab_worker *worker,
                                      const isoslab_drawn_mesh *mesh, size_t surface,
                                      uint64_t first_id, void *work) {
  ISOSLAB_TRY(need_images(builder, worker->team, &worker->fault));
  return isoslab_draw_on_host(builder->canvas, worker,
                              &(isoslab_host_drawing){.mesh = mesh,
                                                      .mesh_number = surface,
                                                      .first_id = first_id,
                                                      .work = work,
                                                      .progress_from = ISOSLAB_POLL,
                                                      .progress_to = ISOSLAB_POLL});
}

static uint32_t list_length(const isoslab_canvas *canvas) {
  return 8192 + canvas->pixel_count / 8;
}

static void state_lasting_needs(const isoslab_builder *builder, bool is_on_gpu,
                                isoslab_needs *needs) {
  const isoslab_canvas *canvas = builder->canvas;
  if (is_on_gpu)
    needs->buffers[CANVAS_BUFFER] = isoslab_gpu_canvas_size(canvas, list_length(canvas));
  else
    needs->blocks[KEYS_BLOCK] = isoslab_host_work_size(canvas);
}

static isoslab_status draw_on_gpu(const isoslab_mesh_part *part, const isoslab_drawn_mesh *mesh,
                                  uint64_t first_id) {
  isoslab_canvas *canvas = part->builder->canvas;
  isoslab_gpu *gpu = part->gpu;
  void *algorithm = gpu->module;
  void *module = isoslab_device_module(gpu->link.device, &isoslab_draw_program, &gpu->fault);
  if (!module)
    return isoslab_forward_fault(&part->worker->fault, &gpu->fault);
  gpu->module = module;
  if (!canvas->buffer)
    isoslab_open_gpu_canvas(canvas, gpu, gpu->buffers[CANVAS_BUFFER].handle, list_length(canvas),
                            true);
  isoslab_drawn_piece piece = isoslab_piece_of(canvas, mesh, part->surface);
  piece.first_id = first_id;
  piece.triangle_count = part->layout.triangle_count;
  piece.has_normals = part->builder->columns[ISOSLAB_COLUMN_NORMALS].element_size > 0;
  const uint64_t *starts = part->layout.starts;
  isoslab_draw_on_gpu(canvas, gpu, &piece,
                      (void *[]){part->memory, part->memory, part->memory, part->memory},
                      (uint64_t[]){starts[ISOSLAB_PART_POINTS], starts[ISOSLAB_PART_TRIANGLES],
                                   starts[ISOSLAB_PART_NORMALS], 0});
  gpu->module = algorithm;
  return ISOSLAB_OK;
}

static isoslab_status run(const isoslab_mesh_part *part) {
  const isoslab_builder *builder = part->builder;
  const uint64_t first_id = builder->surfaces[part->surface].counts[1];
  isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
  mesh.point_type = builder->point_type;
  ISOSLAB_TRY(need_images(builder, part->worker->team, &part->worker->fault));
  if (part->gpu)
    return draw_on_gpu(part, &mesh, first_id);
  const isoslab_column *columns = builder->part_columns;
  mesh.point_count = part->layout.point_count;
  mesh.triangle_count = part->layout.triangle_count;
  mesh.points = columns[ISOSLAB_COLUMN_POINTS].data;
  mesh.triangles = columns[ISOSLAB_COLUMN_TRIANGLES].data;
  if (columns[ISOSLAB_COLUMN_NORMALS].element_size > 0)
    mesh.normals = (const void *)columns[ISOSLAB_COLUMN_NORMALS].data;
  return isoslab_draw_from_host(builder, part->worker, &mesh, part->surface, first_id,
                                part->blocks[KEYS_BLOCK]->data);
}

static void end(isoslab_builder *builder, isoslab_worker *worker) {
  if (builder->canvas->buffer && worker->fault.status == ISOSLAB_OK)
    isoslab_merge_images(builder->canvas, worker->gpu);
  builder->canvas->buffer = NULL;
}

const isoslab_mesh_stage isoslab_drawing_stage = {
    .state_lasting_needs = state_lasting_needs, .run = run, .end = end};
