#include "pore_picture.h"

#include "runtime/fault.h"

#include <isoslab_pipeline.h>

#include <math.h>

enum { MOST_VOXELS_ACROSS = 200, WIDTH = 600, HEIGHT = 540 };
static const uint8_t pore_blue[3] = {104, 170, 242};

/* Narrows the preparation to the box in the middle of the prepared image, or of its cylinder. */
static void crop_to_centre(isoslab_preparation *steps, const isoslab_volume *source,
                           const isoslab_volume *image, int64_t dims[3]) {
  steps->has_crop = 1;
  for (int axis = 0; axis < 3; ++axis) {
    dims[axis] = image->dims[axis] < MOST_VOXELS_ACROSS ? image->dims[axis] : MOST_VOXELS_ACROSS;
    const double middle =
        axis < 2 && steps->cylinder != ISOSLAB_CYLINDER_NONE
            ? (steps->cylinder_centre[axis] - (double)source->start[axis]) / steps->downsample
            : (double)image->dims[axis] / 2;
    const int64_t margin = (int64_t)fmin(fmax(middle - (double)dims[axis] / 2, 0),
                                         (double)(image->dims[axis] - dims[axis]));
    steps->crop_start[axis] = source->start[axis] + margin * steps->downsample;
    steps->crop_dims[axis] = dims[axis] * steps->downsample;
  }
}

isoslab_status pore_picture_draw(pore_picture *drawn, isoslab_context *context,
                                 const step_reader *reader, const findings *found) {
  isoslab_volume volume = reader->volume;
  isoslab_preparation steps =
      volume.preparation ? *volume.preparation : isoslab_preparation_defaults();
  crop_to_centre(&steps, &volume, &found->image, drawn->dims);
  volume.preparation = &steps;

  isoslab_contour_options contour = isoslab_contour_defaults();
  contour.isovalues = &found->measures->threshold;
  contour.isovalue_count = 1;
  contour.cap = pores_are_above(found) ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_BELOW;
  contour.connectivity = found->options.connectivity;
  contour.count_only = 1;
  isoslab_picture_options picture = isoslab_picture_defaults();
  picture.width = WIDTH;
  picture.height = HEIGHT;
  picture.frames_volume = 1;
  memcpy(picture.colour, pore_blue, sizeof picture.colour);
  isoslab_reader decoding = isoslab_reader_defaults();
  isoslab_source_reader(reader->source, &decoding);

  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume;
  chain.reader = &decoding;
  chain.contour = &contour;
  chain.picture = &picture;
  isoslab_result *result = NULL;
  ISOSLAB_TRY(isoslab_run(context, &chain, &result));
  drawn->is_empty = result->mesh->triangle_count == 0;
  drawn->picture = result->picture;
  result->picture = NULL;
  isoslab_result_destroy(result);
  return ISOSLAB_OK;
}
