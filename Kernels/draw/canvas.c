/* The view, and the images in host memory. */
#include "draw/canvas.h"

#include "runtime/system.h"

#include <math.h>
#include <stdlib.h>

/* The pool tells the images from a mesh's arrays by this. */
#define FIRST_IMAGE_ROLE (1 << 20)
#define CLEAR_GRAIN 65536

isoslab_status isoslab_canvas_init(isoslab_canvas *canvas, const isoslab_view *view,
                                   size_t mesh_count, isoslab_fault *fault) {
  *canvas = (isoslab_canvas){.view = isoslab_view_defaults()};
  isoslab_view *own = &canvas->view;
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, view,
                                   ISOSLAB_SIZE_THROUGH(isoslab_view, with_triangle_ids), "view",
                                   fault));
  bool is_empty = own->width < 1 || own->height < 1;
  if (is_empty || own->width > ISOSLAB_MAX_IMAGE_SIDE || own->height > ISOSLAB_MAX_IMAGE_SIDE)
    return ISOSLAB_FAIL(fault, is_empty ? ISOSLAB_ERROR_ARGUMENT : ISOSLAB_ERROR_LIMIT,
                        "the view has %d x %d pixels; each side must be from 1 to %d", own->width,
                        own->height, ISOSLAB_MAX_IMAGE_SIDE);
  if ((unsigned)own->culling > ISOSLAB_CULL_FRONT)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%d is not a kind of culling",
                        (int)own->culling);
  ISOSLAB_TRY(isoslab_check_matrix(own->world_to_eye, "world_to_eye", fault));
  ISOSLAB_TRY(isoslab_check_matrix(own->eye_to_clip, "eye_to_clip", fault));
  for (size_t i = 0; i < mesh_count && own->depth_offsets; i++)
    if (!isfinite(own->depth_offsets[i]))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "depth offset %zu is not finite", i);
  canvas->pixel_count = (uint32_t)own->width * (uint32_t)own->height;
  canvas->has_image[ISOSLAB_IMAGE_DEPTHS] = canvas->has_image[ISOSLAB_IMAGE_NORMALS] = true;
  canvas->has_image[ISOSLAB_IMAGE_MESHES] = own->with_mesh_numbers;
  canvas->has_image[ISOSLAB_IMAGE_TRIANGLES] = own->with_triangle_ids;
  return ISOSLAB_OK;
}

void isoslab_canvas_destroy(isoslab_canvas *canvas) {
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++)
    isoslab_block_release(canvas->images[i]);
}

isoslab_status isoslab_allocate_images(isoslab_canvas *canvas, isoslab_pool *pool,
                                       isoslab_team *team, isoslab_fault *fault) {
  void *data[ISOSLAB_IMAGE_COUNT];
  for (int i = 0; i < ISOSLAB_IMAGE_COUNT; i++) {
    size_t size = canvas->has_image[i] ? canvas->pixel_count * isoslab_pixel_size(i) : 0;
    ISOSLAB_TRY(isoslab_grow_array(pool, &canvas->images[i], FIRST_IMAGE_ROLE + i, size, 0, fault));
    isoslab_block_touch(canvas->images[i], team);
    data[i] = isoslab_block_data(canvas->images[i]);
  }
  canvas->planes = (isoslab_planes){data[0], data[1], data[2], data[3], data[4]};
  return ISOSLAB_OK;
}

static void clear_range(void *user, uint64_t begin, uint64_t end) {
  const isoslab_canvas *canvas = user;
  for (uint64_t pixel = begin; pixel < end; pixel++)
    canvas->planes.depths[pixel] = 1;
  for (size_t i = ISOSLAB_IMAGE_NORMALS; i < ISOSLAB_IMAGE_COUNT; i++)
    if (canvas->images[i])
      memset(canvas->images[i]->data + begin * isoslab_pixel_size(i), 0,
             (end - begin) * isoslab_pixel_size(i));
}

void isoslab_clear_images(const isoslab_canvas *canvas, isoslab_team *team) {
  isoslab_parallel_for(team, canvas->pixel_count, CLEAR_GRAIN, clear_range, (void *)canvas);
}

isoslab_status isoslab_lend_images(isoslab_canvas *canvas, isoslab_images **images,
                                   isoslab_fault *fault) {
  if (!(*images = malloc(sizeof **images)))
    return isoslab_out_of_memory(fault, sizeof **images);
  void *data[ISOSLAB_IMAGE_COUNT];
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++) {
    data[i] = isoslab_lend_array(canvas->images[i]);
    canvas->images[i] = NULL;
  }
  **images = (isoslab_images){
      canvas->view.width, canvas->view.height, data[0], data[1], data[2], data[3], data[4]};
  return ISOSLAB_OK;
}

void isoslab_images_destroy(isoslab_images *images) {
  if (!images)
    return;
  isoslab_free(images->depths);
  isoslab_free(images->normals);
  isoslab_free(images->values);
  isoslab_free(images->mesh_numbers);
  isoslab_free(images->triangle_ids);
  free(images);
}
