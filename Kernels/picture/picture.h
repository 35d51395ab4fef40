/* Turns drawn images into a picture, for a mesh in memory and for a chain alike. */
#ifndef ISOSLAB_PICTURE_PICTURE_H
#define ISOSLAB_PICTURE_PICTURE_H

#include "picture/scene.h"
#include "runtime/calls.h"

/* Copies the caller's options, which may be NULL for the defaults, and checks them. */
isoslab_status isoslab_adopt_picture_options(isoslab_picture_options *own,
                                             const isoslab_picture_options *given,
                                             isoslab_fault *fault);

/* What a picture takes beside the drawing's working memory. `name_size` is the bytes of a sample
 * that tell its surface. */
uint64_t isoslab_picture_bytes(const isoslab_picture_options *options, size_t name_size);

/* Fill in the scene as far as surface_ends. This stands in the place of one of the calls, and
 * leaves a failure in calls->fault. */
isoslab_status isoslab_finish_picture(isoslab_calls *calls, isoslab_scene scene,
                                      isoslab_picture **picture);

#endif
