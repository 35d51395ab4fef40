/* Where the programs that write HDF5 put a volume's geometry and times. */
#include "volumes/hdf5/hdf5_dataset.h"

#include <stdio.h>

enum { MOST_NUMBERS = 16 };

/* Each returns how many numbers it read: 0 if there are none, or more than MOST_NUMBERS. */
static int read_attribute(hid_t object, const char *name, double numbers[MOST_NUMBERS]) {
  SCOPED_ID attribute = H5Aopen(object, name, H5P_DEFAULT);
  SCOPED_ID space = H5Aget_space(attribute);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  return count > 0 && count <= MOST_NUMBERS && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers) >= 0
             ? (int)count
             : 0;
}

static int read_dataset(hid_t group, const char *name, double numbers[MOST_NUMBERS]) {
  SCOPED_ID dataset = H5Dopen2(group, name, H5P_DEFAULT);
  SCOPED_ID space = H5Dget_space(dataset);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  return count > 0 && count <= MOST_NUMBERS &&
                 H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) >= 0
             ? (int)count
             : 0;
}

static hid_t open_group(const isoslab_source *source, hid_t file) {
  char name[sizeof source->array_name + 1];
  const int length = (int)(path_name(source->array_name) - source->array_name);
  snprintf(name, sizeof name, "/%.*s", length, source->array_name);
  return H5Gopen2(file, name, H5P_DEFAULT);
}

/* The number of axes of an image that ITK wrote; 0 for any other dataset. */
static int itk_rank(const isoslab_source *source, hid_t group) {
  double lengths[MOST_NUMBERS];
  const int rank = strcmp(path_name(source->array_name), "VoxelData") == 0
                       ? read_dataset(group, "Dimension", lengths)
                       : 0;
  return rank >= 2 && rank <= 4 ? rank : 0;
}

void hdf5_label_axes(const isoslab_source *source, hdf5_dataset *hdf5) {
  SCOPED_ID group = open_group(source, hdf5->file);
  container_shape *shape = &hdf5->shape;
  const int rank = itk_rank(source, group);
  if (!rank || (shape->rank != rank && shape->rank != rank + 1))
    return;
  for (int axis = 0; axis < shape->rank; ++axis)
    shape->labels[axis] = axis < rank ? LABEL_X + rank - 1 - axis : LABEL_CHANNEL;
}

static void read_itk(isoslab_source *source, hid_t group, int rank) {
  double spacing[MOST_NUMBERS], origin[MOST_NUMBERS], matrix[MOST_NUMBERS];
  if (read_dataset(group, "Spacing", spacing) == rank &&
      read_dataset(group, "Origin", origin) == rank)
    source_set_itk_grid(source, rank, spacing, origin);
  if (read_dataset(group, "Directions", matrix) == rank * rank)
    source_set_itk_directions(source, rank, matrix);
}

/* VTKHDF's origin is that of index 0, where the extent need not start. */
static void read_vtk(isoslab_source *source, hid_t file) {
  SCOPED_ID root = H5Gopen2(file, "VTKHDF", H5P_DEFAULT);
  isoslab_source_info *info = &source->info;
  double numbers[MOST_NUMBERS];
  if (read_attribute(root, "Spacing", numbers) == 3)
    memcpy(info->spacing, numbers, sizeof info->spacing);
  if (read_attribute(root, "Origin", numbers) == 3)
    memcpy(info->origin, numbers, sizeof info->origin);
  if (read_attribute(root, "Direction", numbers) == 9)
    memcpy(info->direction, numbers, sizeof info->direction);
  const double centre = text_starts_with(source->array_name, "VTKHDF/CellData/") ? 0.5 : 0;
  if (read_attribute(root, "WholeExtent", numbers) == 6)
    for (size_t axis = 0; axis < 3; ++axis)
      for (size_t row = 0; row < 3; ++row)
        info->origin[row] +=
            info->direction[3 * row + axis] * info->spacing[axis] * (numbers[2 * axis] + centre);
}

/* Fiji and ilastik record the spacing in this attribute, slowest axis first. */
static void read_element_size(isoslab_source *source, hid_t dataset) {
  double sizes[MOST_NUMBERS];
  const int count = read_attribute(dataset, "element_size_um", sizes);
  if (count != 2 && count != 3)
    return;
  for (int axis = 0; axis < count; ++axis)
    source->info.spacing[axis] = sizes[count - 1 - axis];
  if (count == 2)
    source_assume_z_spacing(source);
  source_set_unit(source, "µm");
}

/* Times are in a dataset beside the volume's, if anywhere. */
static void read_times(isoslab_source *source, hid_t group) {
  static const char *const names[] = {"time", "times", "Time", "t"};
  for (size_t i = 0; i < IO_COUNT(names); ++i) {
    SCOPED_ID dataset = H5Dopen2(group, names[i], H5P_DEFAULT);
    const container_shape shape = hdf5_read_shape(dataset);
    if (shape.rank == 1 && shape.dims[0] == (uint64_t)source->info.time_step_count &&
        H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, source->times) >= 0)
      return;
  }
}

void hdf5_read_geometry(isoslab_source *source, const hdf5_dataset *hdf5) {
  SCOPED_ID group = open_group(source, hdf5->file);
  const int rank = itk_rank(source, group);
  if (rank)
    read_itk(source, group, rank);
  else if (text_starts_with(source->array_name, "VTKHDF/"))
    read_vtk(source, hdf5->file);
  else
    read_element_size(source, hdf5->dataset);
  read_times(source, group);
}
