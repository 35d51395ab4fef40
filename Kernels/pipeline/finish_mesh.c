#include "isoslab_finish.h"
#include "runtime/context.h"

isoslab_status isoslab_finish_mesh(isoslab_context *context, const isoslab_triangle_mesh *mesh,
                                   const isoslab_finish_options *options, isoslab_mesh **result) {
  (void)mesh;
  (void)options;
  if (result)
    *result = NULL;
  return isoslab_refuse_call(context, "this build cannot finish meshes");
}
