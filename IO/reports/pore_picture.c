#include "reports/pore_picture.h"

#include "common/output.h"

#include <math.h>

enum { MOST_VOXELS_ACROSS = 200, WIDTH = 600, HEIGHT = 540 };
static const uint8_t pore_blue[3] = {104, 170, 242};

/* Narrows the preparation to the box in the middle of the prepared image, or of its cylinder. */
static void crop_to_centre(isoslab_preparation *steps, const report_page *page, int64_t dims[3]) {
  const isoslab_volume *image = &page->image;
  int64_t corner[3];
  page_find_corner(page, corner);
  steps->has_crop = 1;
  for (int axis = 0; axis < 3; ++axis) {
    dims[axis] = image->dims[axis] < MOST_VOXELS_ACROSS ? image->dims[axis] : MOST_VOXELS_ACROSS;
    const double middle =
        axis < 2 && steps->cylinder != ISOSLAB_CYLINDER_NONE
            ? (steps->cylinder_centre[axis] - (double)corner[axis]) / steps->downsample
            : (double)image->dims[axis] / 2;
    const int64_t margin = (int64_t)fmin(fmax(middle - (double)dims[axis] / 2, 0),
                                         (double)(image->dims[axis] - dims[axis]));
    steps->crop_start[axis] = corner[axis] + margin * steps->downsample;
    steps->border[axis] = 0;
    steps->crop_dims[axis] = dims[axis] * steps->downsample;
  }
}

static isoslab_status draw(const report_page *page, const section_style *style, int connectivity,
                           int64_t dims[3], isoslab_result **result) {
  isoslab_volume volume = page->volume;
  isoslab_preparation steps =
      volume.preparation ? *volume.preparation : isoslab_preparation_defaults();
  crop_to_centre(&steps, page, dims);
  volume.preparation = &steps;

  isoslab_contour_options contour = isoslab_contour_defaults();
  contour.isovalues = &style->threshold;
  contour.isovalue_count = 1;
  contour.cap = style->pores_are_above ? ISOSLAB_CAP_ABOVE : ISOSLAB_CAP_BELOW;
  contour.connectivity = connectivity;
  contour.count_only = 1;
  isoslab_picture_options picture = isoslab_picture_defaults();
  picture.width = WIDTH;
  picture.height = HEIGHT;
  picture.frames_volume = 1;
  memcpy(picture.colour, pore_blue, sizeof picture.colour);

  isoslab_chain chain = isoslab_chain_defaults();
  chain.volume = &volume;
  chain.contour = &contour;
  chain.picture = &picture;
  return page_run_chain(page, chain, 0, result);
}

isoslab_status pore_picture_print(const report_page *page, const section_style *style,
                                  int connectivity, char *warning, size_t warning_size) {
  FILE *stream = page->stream;
  int64_t dims[3];
  isoslab_result *result = NULL;
  isoslab_status status = draw(page, style, connectivity, dims, &result);
  if (status == ISOSLAB_ERROR_BUDGET) {
    const char *why = isoslab_error(page->context);
    snprintf(warning, warning_size, "the report has no picture of the pore space: %s", why);
    fputs("<p>The picture of the pore space is left out: ", stream);
    isoslab_print_escaped(stream, why, ISOSLAB_MARKUP_XML);
    fputs(".</p>\n", stream);
    return ISOSLAB_OK;
  }
  ISOSLAB_TRY(page_check(page, status));
  fputs("<h2>Pore space</h2><figure class=\"pores\"><img alt=\"The pores in three dimensions\" "
        "src=\"",
        stream);
  status = isoslab_print_png_url(stream, result->picture);
  fprintf(stream, "\"><figcaption>%s %s ",
          result->mesh->triangle_count ? "The pores of" : "There are no pores in",
          memcmp(dims, page->image.dims, sizeof dims) == 0 ? "all" : "the central");
  page_print_box(page, dims);
  fputs("; z up</figcaption></figure>\n", stream);
  isoslab_result_destroy(result);
  return status == ISOSLAB_OK ? status : output_fail(page->output, status, "out of memory");
}
