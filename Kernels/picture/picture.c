#include "picture/picture.h"

#include "platform/memory.h"
#include "runtime/system.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ROWS_A_TASK = 4, TASKS_BETWEEN_POLLS = 16 /* for each thread */ };

isoslab_status isoslab_adopt_picture_options(isoslab_picture_options *own,
                                             const isoslab_picture_options *given,
                                             isoslab_fault *fault) {
  *own = isoslab_picture_defaults();
  if (given)
    ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, given,
                                     ISOSLAB_SIZE_THROUGH(isoslab_picture_options, colour),
                                     "picture's options", fault));
  const bool is_too_large = isoslab_max(own->width, own->height) > ISOSLAB_MAX_PICTURE_LENGTH;
  if (is_too_large || own->width == 0 || own->height == 0)
    return ISOSLAB_FAIL(fault, is_too_large ? ISOSLAB_ERROR_LIMIT : ISOSLAB_ERROR_ARGUMENT,
                        "the picture is %" PRIu32 " by %" PRIu32
                        " pixels; each side must be from 1 to %d",
                        own->width, own->height, ISOSLAB_MAX_PICTURE_LENGTH);
  if (!isfinite(own->azimuth) || !isfinite(own->elevation))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the azimuth is %g and the elevation %g; both must be finite", own->azimuth,
                        own->elevation);
  return ISOSLAB_OK;
}

static size_t count_pixels(const isoslab_picture_options *options) {
  return (size_t)options->width * options->height;
}

static size_t work_size(const isoslab_picture_options *options) {
  return count_pixels(options) * (sizeof(float) + sizeof(isoslab_exposure));
}

uint64_t isoslab_picture_bytes(const isoslab_picture_options *options, size_t name_size) {
  const size_t across = (size_t)isoslab_samples_across(options);
  const size_t sample_size = sizeof(float) + sizeof(uint32_t) + name_size;
  return work_size(options) + count_pixels(options) * (3 + across * across * sample_size);
}

typedef struct band {
  isoslab_range_fn step;
  isoslab_scene *scene;
  uint64_t first_row;
} band;

static void take_rows(void *user, uint64_t begin, uint64_t end) {
  const band *rows = user;
  rows->step(rows->scene, rows->first_row + begin, rows->first_row + end);
}

static isoslab_status take_steps(isoslab_calls *calls, isoslab_team *team, isoslab_scene *scene) {
  const isoslab_range_fn steps[] = {
      isoslab_find_distances, isoslab_exposure_loop(isoslab_simd_level()), isoslab_shade_rows};
  const size_t step_count = sizeof steps / sizeof steps[0];
  const uint64_t height = scene->options->height;
  const uint64_t band_height =
      (uint64_t)isoslab_thread_count(calls->context) * ROWS_A_TASK * TASKS_BETWEEN_POLLS;
  for (size_t step = 0; step < step_count; step++)
    for (uint64_t row = 0; row < height; row += band_height) {
      if (!isoslab_relay_progress(calls,
                                  (double)(step * height + row) / (double)(step_count * height)))
        return ISOSLAB_FAIL(&calls->fault, ISOSLAB_CANCELLED, "cancelled");
      isoslab_parallel_for(team, isoslab_min(band_height, height - row), ROWS_A_TASK, take_rows,
                           &(band){steps[step], scene, row});
    }
  return ISOSLAB_OK;
}

isoslab_status isoslab_finish_picture(isoslab_calls *calls, isoslab_scene scene,
                                      isoslab_picture **picture) {
  const isoslab_picture_options *options = scene.options;
  const size_t size = sizeof **picture + 3 * count_pixels(options);
  isoslab_picture *made = malloc(size);
  /* Mapped, because malloc() may keep what it is given back, beyond the budget. */
  scene.distances = isoslab_map_memory(work_size(options));
  /* The context's own teams are divided among its devices. */
  isoslab_team *team = isoslab_team_create(isoslab_thread_count(calls->context));
  isoslab_status status = ISOSLAB_ERROR_MEMORY;
  if (made && scene.distances && team) {
    *made = (isoslab_picture){options->width, options->height, (uint8_t *)(made + 1)};
    scene.exposures = (isoslab_exposure *)(scene.distances + count_pixels(options));
    scene.pixels = made->pixels;
    status = take_steps(calls, team, &scene);
  } else {
    isoslab_out_of_memory(&calls->fault, size + work_size(options));
  }
  isoslab_team_destroy(team);
  isoslab_unmap_memory(scene.distances, work_size(options));
  if (status == ISOSLAB_OK)
    *picture = made;
  else
    free(made);
  return status;
}

void isoslab_picture_destroy(isoslab_picture *picture) {
  free(picture);
}
