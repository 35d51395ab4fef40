#include "picture/camera.h"

#include <math.h>
#include <stdlib.h>

/* The tangent of half the angle of view along the longer side. It is that of a mild telephoto lens,
 * which shows depth without distorting shapes. */
#define LONGER_SLOPE 0.2
/* The part of the picture that the points take, which leaves a margin. */
#define FILL 0.94
/* A picture is good enough if it shows the points at this part of the best size, and if their
 * middle is off its own by at most this part of its half side. */
#define LEAST_SCALE 0.85
#define MOST_SHIFT 0.08
/* A step in depth that exceeds the error of corners that are rounded to subpixels, and all steps.
 */
#define DEPTH_STEP 2e-4
#define ALL_DEPTH_STEPS 0.01

enum { FRONT = 4, BACK = 5, MOST_PIXELS_WITH_THREE_SAMPLES = 1 << 20 };

static double radians(double degrees) {
  return fmod(degrees, 360) * (M_PI / 180);
}

isoslab_frame isoslab_start_frame(const isoslab_picture_options *options) {
  const double azimuth = radians(options->azimuth), elevation = radians(options->elevation);
  const double across[2] = {cos(azimuth), sin(azimuth)}, rise[2] = {cos(elevation), sin(elevation)};
  const double pixel_slope = LONGER_SLOPE / fmax(options->width, options->height);
  isoslab_frame frame = {.axes = {{across[0], across[1], 0},
                                  {-across[1] * rise[1], across[0] * rise[1], rise[0]},
                                  {across[1] * rise[0], -across[0] * rise[0], rise[1]}},
                         .slopes = {pixel_slope * options->width, pixel_slope * options->height}};
  for (int side = 0; side < ISOSLAB_FRAME_SIDES; side++)
    frame.reaches[side] = -INFINITY;
  return frame;
}

static inline double larger(double a, double b) {
  return a > b ? a : b;
}

static inline void take_point(isoslab_frame *frame, double x, double y, double z) {
  double along[3];
  for (int axis = 0; axis < 3; axis++)
    along[axis] = frame->axes[axis][0] * x + frame->axes[axis][1] * y + frame->axes[axis][2] * z;
  if (!isfinite(along[2]))
    return;
  for (size_t axis = 0; axis < 3; axis++) {
    const double lean = axis < 2 ? FILL * frame->slopes[axis] * along[2] : 0;
    frame->reaches[2 * axis] = larger(frame->reaches[2 * axis], lean + along[axis]);
    frame->reaches[2 * axis + 1] = larger(frame->reaches[2 * axis + 1], lean - along[axis]);
  }
}

void isoslab_frame_points(isoslab_frame *frame, const void *points, isoslab_type type,
                          uint64_t first, uint64_t end) {
  isoslab_frame own = *frame; /* so that it can stay in registers */
  const float *singles = points;
  const double *doubles = points;
  for (uint64_t i = 3 * first; i < 3 * end; i += 3)
    if (type == ISOSLAB_FLOAT32)
      take_point(&own, singles[i], singles[i + 1], singles[i + 2]);
    else
      take_point(&own, doubles[i], doubles[i + 1], doubles[i + 2]);
  *frame = own;
}

void isoslab_frame_image(isoslab_frame *frame, const isoslab_volume *image) {
  for (int corner = 0; corner < 8; corner++) {
    double point[3] = {image->origin[0], image->origin[1], image->origin[2]};
    for (int axis = 0; axis < 3; axis++) {
      const double index =
          (double)image->start[axis] + (corner >> axis & 1 ? (double)image->dims[axis] - 1 : 0);
      for (int row = 0; row < 3; row++)
        point[row] += image->direction[3 * row + axis] * image->spacing[axis] * index;
    }
    take_point(frame, point[0], point[1], point[2]);
  }
}

void isoslab_join_frames(isoslab_frame *frame, const isoslab_frame *other) {
  for (int side = 0; side < ISOSLAB_FRAME_SIDES; side++)
    frame->reaches[side] = larger(frame->reaches[side], other->reaches[side]);
}

static bool is_empty(const isoslab_frame *frame) {
  return frame->reaches[FRONT] == -INFINITY;
}

/* Along the frame's axes. */
typedef struct placement {
  double eye[3];
  double front, back, middle;
} placement;

static placement place_eye(const isoslab_frame *frame) {
  const double *reaches = frame->reaches;
  if (is_empty(frame))
    return (placement){.eye = {0, 0, 1}};
  placement place = {.front = reaches[FRONT], .back = -reaches[BACK]};
  place.middle = place.front / 2 + place.back / 2;
  /* The eye keeps clear of something long that points at it. */
  place.eye[2] = place.front + (place.front - place.middle);
  for (size_t axis = 0; axis < 2; axis++) {
    const double high = reaches[2 * axis] / 2, low = reaches[2 * axis + 1] / 2;
    place.eye[axis] = high - low;
    place.eye[2] = larger(place.eye[2], (high + low) / (FILL * frame->slopes[axis]));
  }
  if (place.eye[2] <= place.front) /* All points coincide. */
    place.eye[2] = place.front + larger(1, fabs(place.front));
  return place;
}

bool isoslab_frame_suits(const isoslab_frame *outer, const isoslab_frame *inner) {
  if (is_empty(outer) || is_empty(inner))
    return is_empty(inner);
  const placement given = place_eye(outer), best = place_eye(inner);
  const double distance = given.eye[2] - best.middle;
  bool suits = best.eye[2] - best.middle >= LEAST_SCALE * distance;
  for (int axis = 0; axis < 2; axis++)
    suits &= fabs(best.eye[axis] - given.eye[axis]) <= MOST_SHIFT * outer->slopes[axis] * distance;
  return suits;
}

int isoslab_samples_across(const isoslab_picture_options *options) {
  return options->width * options->height <= MOST_PIXELS_WITH_THREE_SAMPLES ? 3 : 2;
}

isoslab_camera isoslab_place_camera(const isoslab_frame *frame,
                                    const isoslab_picture_options *options) {
  const placement place = place_eye(frame);
  const double scale = 1 / (place.eye[2] - place.middle);
  isoslab_camera camera = {.view = isoslab_view_defaults(),
                           .samples = isoslab_samples_across(options),
                           .slopes = {(float)frame->slopes[0], (float)frame->slopes[1]},
                           .near_distance = (float)(0.98 * scale * (place.eye[2] - place.front)),
                           .far_distance = (float)(1.02 * scale * (place.eye[2] - place.back))};
  isoslab_view *view = &camera.view;
  view->width = camera.samples * (int)options->width;
  view->height = camera.samples * (int)options->height;
  for (size_t row = 0; row < 3; row++) {
    for (size_t column = 0; column < 3; column++)
      view->world_to_eye[4 * row + column] = scale * frame->axes[row][column];
    view->world_to_eye[4 * row + 3] = -scale * place.eye[row];
  }
  const double nearest = camera.near_distance, farthest = camera.far_distance;
  double *lens = view->eye_to_clip;
  lens[0] = 1 / frame->slopes[0];
  lens[5] = 1 / frame->slopes[1];
  lens[10] = (farthest + nearest) / (nearest - farthest);
  lens[11] = 2 * farthest * nearest / (nearest - farthest);
  lens[14] = -1;
  lens[15] = 0;
  return camera;
}

static int compare_levels(const void *a, const void *b) {
  const double first = **(const double *const *)a, second = **(const double *const *)b;
  return (first > second) - (first < second);
}

double *isoslab_offset_levels(const double *levels, size_t count, int sign) {
  double *offsets = malloc(count * (sizeof *offsets + sizeof levels));
  if (!offsets)
    return NULL;
  const double **rising = (const double **)(offsets + count);
  for (size_t i = 0; i < count; i++)
    rising[i] = levels + i;
  qsort((void *)rising, count, sizeof *rising, compare_levels);
  const double step = fmin(DEPTH_STEP, ALL_DEPTH_STEPS / (double)count);
  for (size_t rank = 0; rank < count; rank++)
    offsets[rising[rank] - levels] = step * (double)(sign > 0 ? count - 1 - rank : rank);
  return offsets;
}
