/* Finds where a camera must stand so that some points just fill its picture.
 *
 * The direction and the angle of view are given, and so are the slopes of the frustum's sides. Each
 * side is pushed in until it touches a point. That takes one maximum a side, so points may come in
 * pieces and in any order, and need not be kept. */
#ifndef ISOSLAB_PICTURE_CAMERA_H
#define ISOSLAB_PICTURE_CAMERA_H

#include "isoslab_picture.h"

#include <stdbool.h>

enum { ISOSLAB_FRAME_SIDES = 6 };

typedef struct isoslab_frame {
  double axes[3][3]; /* to the right, up, and towards the camera */
  double slopes[2];  /* of the picture's edges from the line of sight, across and up */
  /* How far the points reach to the right and left, up and down, and to the front and back. */
  double reaches[ISOSLAB_FRAME_SIDES];
} isoslab_frame;

/* It holds no points yet. */
isoslab_frame isoslab_start_frame(const isoslab_picture_options *options);
/* Passes over points that are not finite. */
void isoslab_frame_points(isoslab_frame *frame, const void *points, isoslab_type type,
                          uint64_t first, uint64_t end);
/* Takes the corners of an image's box. */
void isoslab_frame_image(isoslab_frame *frame, const isoslab_volume *image);
void isoslab_join_frames(isoslab_frame *frame, const isoslab_frame *other);

/* Whether the points of `inner` fill most of the picture that `outer` gives, and lie in its middle.
 * If there are none, any picture does. */
bool isoslab_frame_suits(const isoslab_frame *outer, const isoslab_frame *inner);

/* Lengths in eye coordinates are scaled, so that the middle of the points is at a distance of 1. */
typedef struct isoslab_camera {
  isoslab_view view;
  int samples; /* of the view, along each side of a pixel */
  float slopes[2];
  float near_distance, far_distance;
} isoslab_camera;

int isoslab_samples_across(const isoslab_picture_options *options);
isoslab_camera isoslab_place_camera(const isoslab_frame *frame,
                                    const isoslab_picture_options *options);

/* The caps of nested surfaces lie in one plane. These depth_offsets for a view move each surface a
 * little behind those whose levels are higher, or with a sign of -1 lower. Release them with
 * free(). NULL if out of memory. */
double *isoslab_offset_levels(const double *levels, size_t count, int sign);

/* How far in front of the eye a depth of its images lies. */
static inline float isoslab_distance_at(const isoslab_camera *camera, float depth) {
  const float span = camera->far_distance - camera->near_distance;
  return camera->near_distance * camera->far_distance / (camera->far_distance - depth * span);
}

#endif
