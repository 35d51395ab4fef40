/* A chain's picture. Where the camera belongs is known only when all points have passed, and none
 * is kept. So the first pass draws from where the volume's box would put it, which suits a scan
 * that fills its box, and frames the points meanwhile. Other surfaces are then drawn in a second
 * pass. */
#include "picture/picture.h"
#include "pipeline/steps.h"

/* Each of the two passes takes this part of the progress that is left to the picture. */
#define PASS_PROGRESS 0.45

typedef struct framing_writer {
  isoslab_frame frame;
  isoslab_write_fn write; /* the caller's, or NULL */
  void *write_user;
} framing_writer;

static isoslab_status frame_and_write(void *user, size_t surface, const isoslab_mesh *piece) {
  framing_writer *writer = user;
  isoslab_frame_points(&writer->frame, piece->points, piece->point_type, 0, piece->point_count);
  return writer->write ? writer->write(writer->write_user, surface, piece) : ISOSLAB_OK;
}

uint64_t isoslab_chain_picture_bytes(const isoslab_chain_run *run) {
  const bool may_be_several = run->contour.by_label || run->contour.isovalue_count > 1;
  return run->chain.picture
             ? isoslab_picture_bytes(&run->picture, may_be_several ? sizeof(uint32_t) : 0)
             : 0;
}

/* Only an image has a box that is known beforehand. */
static bool frame_box(isoslab_chain_run *run, isoslab_frame *frame) {
  isoslab_volume image = isoslab_volume_defaults();
  isoslab_context *context = isoslab_next_step(run, run->calls.progress_to);
  if (run->volume.positions || run->volume.coordinates[0] ||
      isoslab_describe_prepared(context, &run->volume, &image) != ISOSLAB_OK)
    return false;
  isoslab_frame_image(frame, &image);
  return true;
}

/* No back of a closed surface shows from outside, so half of its triangles need no drawing. */
static isoslab_camera place_camera(const isoslab_chain_run *run, const isoslab_frame *frame) {
  isoslab_camera camera = isoslab_place_camera(frame, &run->picture);
  const bool is_whole =
      run->chain.layer_count == 0 && run->volume.whole_dims[0] == 0 && !run->volume.cell_flags;
  if (is_whole && (run->contour.by_label || run->contour.cap != ISOSLAB_CAP_NONE))
    camera.view.culling = ISOSLAB_CULL_BACK;
  camera.view.depth_offsets = run->depth_offsets;
  return camera;
}

/* The mesh's images are replaced, and the report counts its points and triangles once. */
static isoslab_status draw_again(isoslab_chain_run *run, const isoslab_camera *camera,
                                 double progress_to) {
  isoslab_mesh **mesh = &run->result->public.mesh;
  isoslab_mesh_destroy(*mesh);
  *mesh = NULL;
  isoslab_contour_options options = run->contour;
  options.view = &camera->view;
  options.write = NULL;
  options.count_only = 1;
  run->calls.report.point_count = run->calls.report.triangle_count = 0;
  return isoslab_contour_step(run, &options, progress_to);
}

static isoslab_status offset_nested_caps(isoslab_chain_run *run) {
  const isoslab_contour_options *options = &run->contour;
  const size_t count = options->isovalue_count;
  if (options->cap == ISOSLAB_CAP_NONE || options->by_label || !options->isovalues || count < 2 ||
      count > ISOSLAB_MAX_ISOVALUES)
    return ISOSLAB_OK;
  run->depth_offsets =
      isoslab_offset_levels(options->isovalues, count, options->cap == ISOSLAB_CAP_ABOVE ? 1 : -1);
  return run->depth_offsets ? ISOSLAB_OK
                            : isoslab_out_of_memory(&run->calls.fault, count * sizeof(double));
}

isoslab_status isoslab_picture_step(isoslab_chain_run *run, double progress_to) {
  ISOSLAB_TRY(offset_nested_caps(run));
  const double start = run->calls.progress_to, pass = PASS_PROGRESS * (progress_to - start);
  isoslab_frame box = isoslab_start_frame(&run->picture);
  framing_writer writer = {box, run->contour.count_only ? NULL : run->contour.write,
                           run->contour.write_user};
  const bool has_box = frame_box(run, &box), keeps_box = has_box && run->picture.frames_volume;
  isoslab_camera camera = place_camera(run, &box);
  isoslab_contour_options options = run->contour;
  options.view = has_box ? &camera.view : NULL;
  if (!keeps_box) {
    options.write = frame_and_write;
    options.write_user = &writer;
    options.count_only = 0;
  }
  ISOSLAB_TRY(isoslab_contour_step(run, &options, start + (keeps_box ? 2 : 1) * pass));
  if (!has_box || !isoslab_frame_suits(&box, &writer.frame)) {
    camera = place_camera(run, &writer.frame);
    ISOSLAB_TRY(draw_again(run, &camera, start + 2 * pass));
  }
  if (run->calls.is_planning)
    return ISOSLAB_OK;

  isoslab_result *result = &run->result->public;
  isoslab_next_step(run, progress_to);
  isoslab_scene scene = {
      .options = &run->picture, .camera = &camera, .images = result->mesh->images};
  isoslab_surface_sizes(result->mesh, &scene.surface_count); /* A contour may find labels itself. */
  const isoslab_status status = isoslab_finish_picture(&run->calls, scene, &result->picture);
  isoslab_images_destroy(result->mesh->images);
  result->mesh->images = NULL;
  return status;
}
