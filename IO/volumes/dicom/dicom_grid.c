/* Puts frames in order of position and time, and finds the grid on which they lie. */
#include "platform/extensions.h"
#include "volumes/dicom/dicom_stack.h"
#include "volumes/vectors.h"

/* Some scanners round positions to a hundredth of a millimetre. */
#define ROUNDING 0.011

typedef struct stack_grid {
  dicom_stack *stack;
  double axes[3][3]; /* along a row, down a column, and their normal */
  double pixel[2];
  int64_t depth, time_count; /* frames are sorted by position, and then by time */
} stack_grid;

static int compare(double left, double right) {
  return (left > right) - (left < right);
}

static double height_of(const stack_grid *grid, const dicom_frame *frame) {
  return vector_dot(frame->numbers + DICOM_POSITION, grid->axes[2]);
}

static int by_time(const void *left, const void *right) {
  const dicom_frame *l = *(dicom_frame *const *)left, *r = *(dicom_frame *const *)right;
  int order = 0;
  for (int i = DICOM_TIME_NUMBER; i <= DICOM_INSTANCE && !order; ++i)
    order = compare(fmax(l->numbers[i], -INFINITY), fmax(r->numbers[i], -INFINITY));
  order = order ? order : compare((double)l->pixels.file, (double)r->pixels.file);
  return order ? order : compare((double)l->pixels.offset, (double)r->pixels.offset);
}

static int by_height(const void *left, const void *right, void *grid) {
  return compare(height_of(grid, *(dicom_frame *const *)left),
                 height_of(grid, *(dicom_frame *const *)right));
}

static const dicom_frame *slice_at(const stack_grid *grid, int64_t z) {
  return grid->stack->frames[z * grid->time_count];
}

static double step_after(const stack_grid *grid, int64_t z) {
  return height_of(grid, slice_at(grid, z + 1)) - height_of(grid, slice_at(grid, z));
}

/* How far a slice may lie from its place on the grid. */
static double tolerance_for(double step) {
  return fmin(fmax(0.02 * step, ROUNDING), 0.1 * step);
}

static isoslab_status find_axes(isoslab_source *source, stack_grid *grid) {
  const double *numbers = grid->stack->frames[0]->numbers;
  for (int axis = 0; axis < 2; ++axis) {
    const double *stated = numbers + DICOM_ORIENTATION + 3 * axis;
    for (int row = 0; row < 3; ++row)
      grid->axes[axis][row] = stated[row] / vector_length(stated);
    grid->pixel[axis] = numbers[DICOM_SPACING] > 0 ? numbers[DICOM_SPACING + 1 - axis] : 1;
  }
  vector_cross(grid->axes[0], grid->axes[1], grid->axes[2]);
  const double length = vector_length(grid->axes[2]);
  for (int row = 0; row < 3; ++row)
    grid->axes[2][row] /= length;
  bool is_usable = length > 0.5 && grid->pixel[0] > 0;
  for (size_t i = 0; i < grid->stack->count; ++i)
    is_usable &= fabs(height_of(grid, grid->stack->frames[i])) < 1e100;
  return is_usable ? ISOSLAB_OK
                   : FAIL_FILE(&source->fault, grid->stack->origin,
                               "damaged: its orientation, spacing or positions make no grid");
}

/* Frames that share a position are time steps, so each position must have equally many. */
static isoslab_status sort_frames(isoslab_source *source, stack_grid *grid) {
  dicom_stack *stack = grid->stack;
  dicom_frame **frames = stack->frames;
  isoslab_qsort_r(frames, stack->count, sizeof(dicom_frame *), by_height, grid);
  const double nearness = 0.01 * fmin(fmin(grid->pixel[0], grid->pixel[1]), 1);
  for (size_t first = 0, end = 0; first < stack->count; first = end, ++grid->depth) {
    while (end < stack->count &&
           height_of(grid, frames[end]) - height_of(grid, frames[first]) <= nearness)
      ++end;
    qsort(frames + first, end - first, sizeof(dicom_frame *), by_time);
    if (first && (int64_t)(end - first) != grid->time_count)
      return FAIL_FILE(&source->fault, stack->origin,
                       "a slice is missing or there twice: position %" PRId64
                       " has %zu, but those before it have %" PRId64
                       " each; give a list or pattern of the files to read",
                       grid->depth, end - first, grid->time_count);
    grid->time_count = (int64_t)(end - first);
  }
  if (!frames[0]->is_placed && grid->time_count > 1 && stack->model->frame_count == 1)
    return FAIL_FILE(&source->fault, stack->origin,
                     "its slices have neither positions nor distinct numbers, so their order is "
                     "unknown");
  if (stack->first >= grid->depth || (stack->last != INT64_MAX && stack->last >= grid->depth))
    return FAIL_ARGUMENT(&source->fault, stack->origin,
                         "series %s has only the slices 0 to %" PRId64, stack->name,
                         grid->depth - 1);
  grid->depth = IO_MIN(stack->last, grid->depth - 1) + 1 - stack->first;
  stack->count = (size_t)(grid->depth * grid->time_count);
  memmove(frames, frames + stack->first * grid->time_count, stack->count * sizeof(dicom_frame *));
  return ISOSLAB_OK;
}

/* Offers the runs of even steps. Two slices alone are a gap rather than a run. */
static isoslab_status refuse_uneven(isoslab_source *source, const stack_grid *grid) {
  const dicom_stack *stack = grid->stack;
  const char *unit = stack->frames[0]->has_position ? " mm" : "";
  text_list runs = {0};
  double least = INFINITY, most = 0;
  for (int64_t first = 0, last = 0; first + 1 < grid->depth; first = last) {
    const double step = step_after(grid, first);
    while (last + 1 < grid->depth && fabs(step_after(grid, last) - step) <= tolerance_for(step))
      ++last;
    least = fmin(least, step);
    most = fmax(most, step);
    if (last - first > 1)
      text_list_add(&runs, "%s:%" PRId64 "-%" PRId64 " (%g%s)", stack->name, stack->first + first,
                    stack->first + last, step, unit);
  }
  char choices[1024];
  text_list_join(&runs, choices, sizeof choices);
  text_list_clear(&runs);
  if (least == most)
    return FAIL_FILE(&source->fault, stack->origin, "its slices do not lie evenly on one line");
  return FAIL_FILE(
      &source->fault, stack->origin,
      "a slice is missing, or the steps are uneven: they range from %g to %g%s%s%s", least, most,
      unit, *choices ? ". To read an even run of slices, name it as the dataset: " : "", choices);
}

static bool fits(const stack_grid *grid, const double step[3]) {
  const double *origin = slice_at(grid, 0)->numbers + DICOM_POSITION;
  const double tolerance = tolerance_for(vector_length(step));
  for (size_t i = 0; i < grid->stack->count; ++i) {
    const double *position = grid->stack->frames[i]->numbers + DICOM_POSITION;
    const int64_t z = (int64_t)i / grid->time_count;
    double miss[3];
    for (int row = 0; row < 3; ++row)
      miss[row] = position[row] - origin[row] - (double)z * step[row];
    if (!(vector_length(miss) <= tolerance))
      return false;
  }
  return true;
}

/* The step is along the normal if the positions allow it. Otherwise the gantry was tilted. */
static isoslab_status find_step(isoslab_source *source, const stack_grid *grid, double step[3]) {
  const dicom_frame *first = slice_at(grid, 0), *last = slice_at(grid, grid->depth - 1);
  const double intervals = (double)(grid->depth - 1),
               stated = fabs(dicom_stated_step(first->numbers));
  const double length =
      intervals > 0 ? (height_of(grid, last) - height_of(grid, first)) / intervals : stated;
  for (int row = 0; row < 3; ++row)
    step[row] = length * grid->axes[2][row];
  if (fits(grid, step)) {
    /* Files that are in order only by their numbers may count in any step. */
    for (int row = 0; row < 3 && !first->has_position && grid->stack->model->frame_count == 1;
         ++row)
      step[row] = stated * grid->axes[2][row];
    return ISOSLAB_OK;
  }
  for (int row = 0; row < 3; ++row)
    step[row] =
        (last->numbers[DICOM_POSITION + row] - first->numbers[DICOM_POSITION + row]) / intervals;
  if (!fits(grid, step))
    return refuse_uneven(source, grid);
  text_list_add(&source->notes, "The slices are tilted by %.1f degrees, so the grid is sheared.",
                acos(fmin(length / vector_length(step), 1)) * (180 / M_PI));
  return ISOSLAB_OK;
}

static void set_geometry(isoslab_source *source, const stack_grid *grid, const double step[3]) {
  isoslab_source_info *info = &source->info;
  const dicom_frame *first = slice_at(grid, 0);
  for (int axis = 0; axis < 2; ++axis) {
    info->spacing[axis] = grid->pixel[axis];
    for (int row = 0; row < 3; ++row)
      info->direction[3 * row + axis] = grid->axes[axis][row];
  }
  source_set_step(source, 2, step);
  if (first->numbers[DICOM_SPACING] > 0)
    source_set_unit(source, "mm");
  else if (!source->options.has_spacing)
    text_list_add(&source->notes, "The file gives no pixel spacing.");
  if (first->has_position)
    memcpy(info->origin, first->numbers + DICOM_POSITION, sizeof info->origin);
  if (first->is_placed)
    snprintf(source->space, sizeof source->space, "left-posterior-superior");
  else
    text_list_add(&source->notes, "The slices have no %s, and the volume may be mirrored.",
                  first->has_position ? "orientation, so they are taken to be axial"
                                      : "positions, so they are in order of number");
}

/* Only this shows that slices are missing at either end. It is no error, since a part of an
 * acquisition is often exported on purpose. */
static void note_missing(isoslab_source *source, const dicom_stack *stack) {
  const double stated = stack->frames[0]->numbers[DICOM_IMAGE_COUNT];
  if (stated > (double)stack->count)
    text_list_add(&source->notes, "The files count %.0f images, of which %zu are in this series.",
                  stated, stack->count);
}

static void set_times(isoslab_source *source, const stack_grid *grid) {
  dicom_frame *const *frames = grid->stack->frames;
  bool do_rise = grid->time_count > 1;
  for (int64_t t = 1; t < grid->time_count; ++t)
    do_rise &= frames[t]->numbers[DICOM_MILLISECONDS] > frames[t - 1]->numbers[DICOM_MILLISECONDS];
  for (int64_t t = 0; t < grid->time_count && do_rise; ++t)
    source->times[t] = frames[t]->numbers[DICOM_MILLISECONDS] / 1000;
  if (grid->time_count > 1)
    text_list_add(&source->notes, "Each position has %" PRId64 " images, which are the time steps.",
                  grid->time_count);
}

isoslab_status dicom_arrange(isoslab_source *source, dicom_stack *stack) {
  stack_grid grid = {.stack = stack};
  double step[3];
  note_missing(source, stack);
  ISOSLAB_TRY(find_axes(source, &grid));
  ISOSLAB_TRY(sort_frames(source, &grid));
  ISOSLAB_TRY(find_step(source, &grid, step));
  const int64_t lengths[] = {stack->model->width, stack->model->height, grid.depth,
                             grid.time_count};
  ISOSLAB_TRY(source_set_shape(source, stack->origin, stack->frames[0]->pixels.type, lengths));
  set_geometry(source, &grid, step);
  set_times(source, &grid);
  dicom_frame **planes = calloc(stack->count, sizeof(dicom_frame *));
  if (!planes)
    return FAIL_MEMORY(&source->fault, stack->origin);
  for (int64_t i = 0; i < (int64_t)stack->count; ++i)
    planes[i] = stack->frames[i % grid.depth * grid.time_count + i / grid.depth];
  free(stack->frames);
  stack->frames = planes;
  return ISOSLAB_OK;
}
