/* Turns the caller's matrices into a projection, and boxes into pixels. All of it is in double. */
#include "draw/canvas.h"

#include <math.h>

/* More than the relative error of projecting a point in floats. */
#define ROUNDING 1e-6

isoslab_status isoslab_check_matrix(const double matrix[16], const char *name,
                                    isoslab_fault *fault) {
  for (int i = 0; i < 16; i++)
    if (!isfinite(matrix[i]))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the matrix %s is not finite", name);
  return ISOSLAB_OK;
}

static void multiply(const double a[16], const double b[16], double product[16]) {
  for (size_t i = 0; i < 16; i++) {
    product[i] = 0;
    for (size_t k = 0; k < 4; k++)
      product[i] += a[i / 4 * 4 + k] * b[4 * k + i % 4];
  }
}

static double apply(const double row[4], const double point[3]) {
  return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
}

/* Of the first three columns of three rows. Returns their determinant. */
static double find_cofactors(const double *const rows[3], double cofactors[3][3]) {
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      const double *a = rows[(i + 1) % 3], *b = rows[(i + 2) % 3];
      cofactors[i][j] = a[(j + 1) % 3] * b[(j + 2) % 3] - a[(j + 2) % 3] * b[(j + 1) % 3];
    }
  return rows[0][0] * cofactors[0][0] + rows[0][1] * cofactors[0][1] + rows[0][2] * cofactors[0][2];
}

/* Where the line through the image's middle meets a plane. False if it does not. */
static bool meet_plane(const double to_clip[16], const double plane[4], double point[3]) {
  const double *const rows[3] = {to_clip, to_clip + 4, plane};
  double cofactors[3][3], determinant = find_cofactors(rows, cofactors);
  for (int j = 0; j < 3; j++)
    point[j] = -(cofactors[0][j] * rows[0][3] + cofactors[1][j] * rows[1][3] +
                 cofactors[2][j] * rows[2][3]) /
               determinant;
  return isfinite((float)point[0]) && isfinite((float)point[1]) && isfinite((float)point[2]);
}

/* The origin is the visible point on that line that is nearest to the eye. It does not depend on
 * the points, so that pieces of a mesh agree on those that they share. A mesh that its matrix
 * flattens has no such point, and keeps its own origin. */
static void find_origin(const double to_eye[16], const double to_clip[16], double origin[3]) {
  if (meet_plane(to_clip, to_eye + 8, origin) &&
      fabs(apply(to_clip + 8, origin)) < apply(to_clip + 12, origin))
    return;
  double near_plane[4];
  for (int j = 0; j < 4; j++)
    near_plane[j] = to_clip[8 + j] + to_clip[12 + j];
  if (!meet_plane(to_clip, near_plane, origin))
    origin[0] = origin[1] = origin[2] = 0;
}

static void set_rows(isoslab_projection *view, const double to_clip[16], double origin[3]) {
  /* With w near 1, no product overflows, whatever the unit of length. */
  double w = fabs(apply(to_clip + 12, origin)), scale = isnormal(w) ? 1 / w : 1;
  for (int axis = 0; axis < 3; axis++) {
    view->origin[axis] = (float)origin[axis];
    if (!view->has_double_points)
      origin[axis] = view->origin[axis];
    view->origin_bits[axis] = isoslab_bits_of_double(origin[axis]);
  }
  const double half = ISOSLAB_SUBPIXELS / 2.0;
  for (size_t j = 0; j < 4; j++) {
    double clip[4];
    for (size_t i = 0; i < 4; i++)
      clip[i] = scale * (j < 3 ? to_clip[4 * i + j] : apply(to_clip + 4 * i, origin));
    view->rows[0][j] = (float)(half * (view->width * (clip[0] + clip[3]) - clip[3]));
    view->rows[1][j] = (float)(half * (view->height * (clip[1] + clip[3]) - clip[3]));
    view->rows[2][j] = (float)((clip[2] + clip[3]) / 2);
    view->rows[3][j] = (float)clip[3];
  }
}

/* Cofactors point as the inverse's transpose does, and need no inverse. */
static void set_normal_rows(isoslab_projection *view, const double to_eye[16]) {
  double cofactors[3][3], largest = 0;
  double determinant =
      find_cofactors((const double *[]){to_eye, to_eye + 4, to_eye + 8}, cofactors);
  for (int i = 0; i < 9; i++)
    largest = fmax(largest, fabs(cofactors[i / 3][i % 3]));
  for (int i = 0; i < 9; i++)
    view->normal_rows[i / 3][i % 3] =
        (float)(cofactors[i / 3][i % 3] / (determinant < 0 ? -largest : largest));
}

isoslab_drawn_piece isoslab_piece_of(const isoslab_canvas *canvas, const isoslab_drawn_mesh *mesh,
                                     size_t mesh_number) {
  const isoslab_view *view = &canvas->view;
  isoslab_drawn_piece piece = {
      .view = {.width = view->width,
               .height = view->height,
               .culled_sides = (view->culling == ISOSLAB_CULL_FRONT ? 1 : 0) |
                               (view->culling == ISOSLAB_CULL_BACK ? 2 : 0),
               .has_double_points = mesh->point_type == ISOSLAB_FLOAT64},
      .mesh_number = (uint32_t)mesh_number,
      .has_normals = mesh->normals != NULL,
      .has_cell_normals = mesh->has_cell_normals != 0,
      .has_values = mesh->values != NULL,
      .has_cell_values = mesh->has_cell_values != 0,
      .has_colours = mesh->value_rule == ISOSLAB_VALUE_COLOUR};
  double to_eye[16], to_clip[16], origin[3];
  multiply(view->world_to_eye, mesh->model_to_world, to_eye);
  multiply(view->eye_to_clip, to_eye, to_clip);
  find_origin(to_eye, to_clip, origin);
  for (int j = 0; j < 4 && view->depth_offsets; j++)
    to_clip[8 + j] += 2 * view->depth_offsets[mesh_number] * to_clip[12 + j];
  set_rows(&piece.view, to_clip, origin);
  set_normal_rows(&piece.view, to_eye);
  return piece;
}

/* ---- Boxes ---- */

static int32_t pixel_within(double subpixel, int32_t side) {
  double pixel = ceil(subpixel / ISOSLAB_SUBPIXELS);
  return pixel > 0 ? (pixel < side ? (int32_t)pixel : side) : 0;
}

isoslab_rectangle isoslab_bound_box(const isoslab_projection *view, const isoslab_box *box,
                                    uint32_t *rank) {
  /* For each row: its terms at the box's two ends, their least and greatest sum, and its error. */
  double terms[4][3][2], least[4], greatest[4], errors[4];
  for (int i = 0; i < 4; i++) {
    least[i] = greatest[i] = view->rows[i][3];
    errors[i] = ROUNDING * fabs(least[i]);
    for (int axis = 0; axis < 3; axis++) {
      double origin = isoslab_double_from_bits(view->origin_bits[axis]);
      double a = terms[i][axis][0] = view->rows[i][axis] * (box->low[axis] - origin);
      double b = terms[i][axis][1] = view->rows[i][axis] * (box->high[axis] - origin);
      least[i] += a < b ? a : b;
      greatest[i] += a < b ? b : a;
      errors[i] += ROUNDING * (fabs(a) + fabs(b));
    }
  }
  *rank = 0;
  if (greatest[2] + errors[2] < 0)
    return (isoslab_rectangle){0};
  const double w = least[3] - errors[3];
  if (!(w > 0 && least[2] > errors[2] && errors[0] + errors[1] < INFINITY))
    return (isoslab_rectangle){0, view->width, 0, view->height};

  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (int corner = 0; corner < 8; corner++) {
    double clip[4];
    for (int i = 0; i < 4; i++)
      clip[i] = view->rows[i][3] + terms[i][0][corner & 1] + terms[i][1][corner >> 1 & 1] +
                terms[i][2][corner >> 2];
    for (int i = 0; i < 3; i++) {
      double value = clip[i] / clip[3];
      low[i] = value < low[i] ? value : low[i];
      high[i] = value > high[i] ? value : high[i];
    }
  }
  for (int i = 0; i < 3; i++) {
    double size = fabs(low[i]) + fabs(high[i]);
    double margin = (errors[i] + size * errors[3]) / w + ROUNDING * size + (i < 2 ? 2 : 0);
    low[i] -= margin;
    high[i] += margin;
  }
  if (low[2] > 1)
    return (isoslab_rectangle){0};
  *rank = isoslab_rank(low[2] > 0 ? (float)low[2] : 0, 0);
  return (isoslab_rectangle){pixel_within(low[0], view->width), pixel_within(high[0], view->width),
                             pixel_within(low[1], view->height),
                             pixel_within(high[1], view->height)};
}
