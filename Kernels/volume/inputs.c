#include "volume/inputs.h"

#include <math.h>
#include <stdlib.h>

static isoslab_status check_choice(int value, int last, const char *name, isoslab_fault *fault) {
  if (value < 0 || value > last)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the %s is %d; it must be from 0 to %d",
                        name, value, last);
  return ISOSLAB_OK;
}

static isoslab_status adopt_plane(isoslab_contour_options *own, isoslab_fault *fault) {
  const double *origin = own->plane_origin, *normal = own->plane_normal;
  bool is_finite = true;
  for (int axis = 0; axis < 3; axis++)
    is_finite &= isfinite(origin[axis]) && isfinite(normal[axis]);
  if (!is_finite || (normal[0] == 0 && normal[1] == 0 && normal[2] == 0))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the plane has the origin (%g, %g, %g) and the normal (%g, %g, %g); both "
                        "must be finite, and the normal must not be zero",
                        origin[0], origin[1], origin[2], normal[0], normal[1], normal[2]);
  if (own->cap || isoslab_selects_components(own))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a slice takes no caps, components or labels");
  own->normals = ISOSLAB_NORMALS_NONE;
  own->with_gradients = own->with_scalars = 0;
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_finishing(int smooth_steps, double simplify, isoslab_fault *fault) {
  if (!(simplify >= 0) || isinf(simplify))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the tolerance for simplifying is %g; it must be finite and not negative",
                        simplify);
  return check_choice(smooth_steps, ISOSLAB_MAX_SMOOTH_STEPS, "number of smoothing steps", fault);
}

isoslab_status isoslab_adopt_options(isoslab_contour_options *own,
                                     const isoslab_contour_options *given, isoslab_fault *fault) {
  *own = isoslab_contour_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(own, sizeof *own, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_contour_options, device_buffers),
                                   "options struct", fault));
  ISOSLAB_TRY(check_choice(own->method, ISOSLAB_MARCHING_TETRAHEDRA, "method", fault));
  ISOSLAB_TRY(check_choice(own->normals, ISOSLAB_NORMALS_FACES, "kind of normals", fault));
  ISOSLAB_TRY(check_choice(own->precision, ISOSLAB_PRECISION_DOUBLE, "precision", fault));
  if (own->isovalue_count > ISOSLAB_MAX_ISOVALUES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "there are %zu isovalues; the limit is %d",
                        own->isovalue_count, ISOSLAB_MAX_ISOVALUES);
  /* Callers copy and count the isovalues. Wide labels have the same size, so they can take their
   * place. */
  own->wide_labels = own->by_label ? own->wide_labels : NULL;
  own->isovalues = own->wide_labels ? (const void *)own->wide_labels : own->isovalues;
  size_t double_count = own->wide_labels ? 0 : own->isovalue_count;
  if (double_count > 0 && !own->isovalues)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the isovalues are NULL");
  for (size_t i = 0; i < double_count; i++)
    if (isnan(own->isovalues[i]))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "isovalue %zu of %zu is NaN (not a number)", i + 1, own->isovalue_count);
  ISOSLAB_TRY(check_choice(own->cap, ISOSLAB_CAP_BELOW, "cap", fault));
  if (own->connectivity != 0 && own->connectivity != 6 && own->connectivity != 26)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the connectivity is %d; it must be 6 or 26",
                        own->connectivity);
  for (size_t i = 0; i < double_count && own->by_label; i++)
    if (own->isovalues[i] != floor(own->isovalues[i]) || own->isovalues[i] < -0x1p63 ||
        own->isovalues[i] >= 0x1p64)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "%.17g is no label: labels are whole numbers within 64 bits",
                          own->isovalues[i]);
  ISOSLAB_TRY(isoslab_check_finishing(own->smooth_steps, own->simplify, fault));
  own->cap = own->by_label ? ISOSLAB_CAP_ABOVE : own->cap;
  own->keep_on_device = own->keep_on_device || own->device_buffers;
  return own->by_plane ? adopt_plane(own, fault) : ISOSLAB_OK;
}

isoslab_status isoslab_check_tuples(const void *data, isoslab_type type, int component_count,
                                    const char *name, isoslab_fault *fault) {
  size_t size = isoslab_type_size(type);
  if (size == 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%s: %d is not a type", name, (int)type);
  if (component_count < 1 || component_count > ISOSLAB_MAX_COMPONENTS)
    return ISOSLAB_FAIL(fault, component_count < 1 ? ISOSLAB_ERROR_ARGUMENT : ISOSLAB_ERROR_LIMIT,
                        "%s: there are %d components; there must be from 1 to %d", name,
                        component_count, ISOSLAB_MAX_COMPONENTS);
  if ((uintptr_t)data % size != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%s: the address is not aligned for %s",
                        name, isoslab_type_name(type));
  return ISOSLAB_OK;
}

isoslab_status isoslab_check_component(int component, int component_count, isoslab_fault *fault) {
  if (component < 0 || component >= component_count)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "there is no component %d: the samples have components 0 to %d", component,
                        component_count - 1);
  return ISOSLAB_OK;
}

/* The caller's elements may be shorter than ours, so the list is walked by their own size. */
static isoslab_status adopt_list(isoslab_array *own, const isoslab_array *given, size_t count,
                                 const char *name, isoslab_fault *fault) {
  for (size_t i = 0; i < count; i++) {
    own[i] = isoslab_array_defaults();
    ISOSLAB_TRY(isoslab_adopt_struct(&own[i], sizeof *own, given,
                                     ISOSLAB_SIZE_THROUGH(isoslab_array, tuple_count), name,
                                     fault));
    ISOSLAB_TRY(
        isoslab_check_tuples(own[i].data, own[i].type, own[i].component_count, name, fault));
    if (!own[i].data)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "%s %zu has no data", name, i);
    given = (const isoslab_array *)((const char *)given + own[i].struct_size);
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_arrays(isoslab_array **own, const isoslab_array *point_arrays,
                                    size_t point_array_count, const isoslab_array *cell_arrays,
                                    size_t cell_array_count, isoslab_fault *fault) {
  if (point_array_count > ISOSLAB_MAX_ARRAYS || cell_array_count > ISOSLAB_MAX_ARRAYS)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "there are %zu point arrays and %zu cell arrays; the limit is %d of each",
                        point_array_count, cell_array_count, ISOSLAB_MAX_ARRAYS);
  size_t size = (point_array_count + cell_array_count + 1) * sizeof **own;
  if (!(*own = malloc(size)))
    return isoslab_out_of_memory(fault, size);
  ISOSLAB_TRY(adopt_list(*own, point_arrays, point_array_count, "point array", fault));
  return adopt_list(*own + point_array_count, cell_arrays, cell_array_count, "cell array", fault);
}
