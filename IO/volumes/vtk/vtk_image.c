#include "volumes/vtk/vtk_image.h"

isoslab_status vtk_set_grid(isoslab_source *source, const vtk_grid *grid, isoslab_type type,
                            bool of_cells) {
  isoslab_source_info *info = &source->info;
  const char *path = source->files.items[0];
  int64_t lengths[4] = {1, 1, 1, 1};
  memcpy(info->origin, grid->origin, sizeof info->origin);
  memcpy(info->spacing, grid->spacing, sizeof info->spacing);
  memcpy(info->direction, grid->direction, sizeof info->direction);
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t first = grid->extent[2 * axis], last = grid->extent[2 * axis + 1];
    if (IO_MIN(first, last) < INT32_MIN || IO_MAX(first, last) > INT32_MAX)
      return FAIL_LIMIT(&source->fault, path, "its extent exceeds the limit of 32 bits");
    const bool is_between = of_cells && last > first;
    lengths[axis] = last - first + !is_between;
    const double shift = ((double)first + (is_between ? 0.5 : 0)) * grid->spacing[axis];
    for (int row = 0; row < 3; ++row)
      info->origin[row] += grid->direction[3 * row + axis] * shift;
  }
  if (of_cells)
    text_list_add(&source->notes,
                  "The array is one of cells, so its samples lie at their centres.");
  return source_set_shape(source, path, type, lengths);
}
