/* All of a scan's HDF5 file but its images. */
#include "wire/handles.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FAIL_SCAN(source, ...) FAIL_FILE(&(source)->fault, (source)->scan_path, __VA_ARGS__)

enum { NAME_SIZE = WIRE_TEXT_SIZE + 32, MOST_ENTRIES = ISOSLAB_MAX_SCAN_IMAGES + 2 };

static bool exists(hid_t file, const char *name) {
  SCOPED_ID object = H5Oopen(file, name, H5P_DEFAULT);
  return object >= 0;
}

static const char *wire_group(hid_t file) {
  return exists(file, "entry1/wire") ? "entry1/wire" : "entry1";
}

/* The number of elements; -1 if there is no such dataset. */
static int64_t length_of(hid_t file, const char *name) {
  SCOPED_ID dataset = H5Dopen2(file, name, H5P_DEFAULT);
  SCOPED_ID space = H5Dget_space(dataset);
  return dataset < 0 ? -1 : H5Sget_simple_extent_npoints(space);
}

static int64_t wire_length_of(hid_t file, int axis, char name[NAME_SIZE]) {
  snprintf(name, NAME_SIZE, "%s/wire%c", wire_group(file), "XYZ"[axis]);
  return length_of(file, name);
}

static int64_t longest_wire_vector(hid_t file) {
  int64_t longest = -1;
  char name[NAME_SIZE];
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t length = wire_length_of(file, axis, name);
    longest = IO_MAX(longest, length);
  }
  return longest;
}

static bool has_layout(const char *path) {
  SCOPED_ID file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
  return file >= 0 && exists(file, WIRE_IMAGES) && longest_wire_vector(file) > 1;
}

bool wire_has_scan_layout(const char *path) {
  input_file file;
  isoslab_fault ignored;
  if (input_open(&file, path, &ignored) != ISOSLAB_OK)
    return false;
  input_close(&file);
  hdf5_enter();
  const bool result = has_layout(path);
  hdf5_leave();
  return result;
}

static isoslab_status read_numbers(isoslab_wire_source *source, hid_t file, const char *name,
                                   double *values) {
  SCOPED_ID dataset = H5Dopen2(file, name, H5P_DEFAULT);
  if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
    return FAIL_SCAN(source, "/%s cannot be read as numbers: %s", name, hdf5_last_cause().text);
  return ISOSLAB_OK;
}

/* Leaves *value alone if there is no such dataset. A value that was recorded with every image
 * counts if it never changes. */
static isoslab_status read_single(isoslab_wire_source *source, hid_t file, const char *name,
                                  double *value) {
  const int64_t length = length_of(file, name);
  if (length < 1)
    return ISOSLAB_OK;
  double *values = length <= MOST_ENTRIES ? calloc((size_t)length, sizeof *values) : NULL;
  isoslab_status status =
      values ? read_numbers(source, file, name, values)
             : FAIL_SCAN(source, "/%s has %" PRId64 " values instead of one", name, length);
  for (int64_t i = 1; i < length && status == ISOSLAB_OK; ++i)
    if (values[i] != values[0])
      status = FAIL_SCAN(source, "/%s changes during the scan", name);
  if (status == ISOSLAB_OK)
    *value = values[0];
  free(values);
  return status;
}

static isoslab_status read_wire_axis(isoslab_wire_source *source, hid_t file, int axis,
                                     double *values) {
  const int64_t count = (int64_t)source->scan.wire_position_count;
  char name[NAME_SIZE], base_name[NAME_SIZE];
  const int64_t length = wire_length_of(file, axis, name);
  snprintf(base_name, sizeof base_name, "%s/wirebase%c", wire_group(file), "XYZ"[axis]);
  double base = 0;
  if (length > 0)
    ISOSLAB_TRY(read_numbers(source, file, name, values));
  if (length < count)
    ISOSLAB_TRY(read_single(source, file, base_name, &base));
  /* The last entry belongs to no image. */
  if (length > 0 && length < count - 1)
    text_list_add(&source->notes,
                  "/%s has %" PRId64 " of %" PRId64 " entries; the rest count as %g", name, length,
                  count, base);
  for (int64_t i = 0; i < count; ++i)
    source->wire_positions[3 * i + axis] = i < length ? values[i] : base;
  return ISOSLAB_OK;
}

static isoslab_status read_wire(isoslab_wire_source *source, hid_t file) {
  const int64_t count = longest_wire_vector(file), image_count = source->scan.dims[2];
  if (count < 0)
    return FAIL_SCAN(source, "it has no wire positions: /entry1/wire lacks the datasets wireX, "
                             "wireY and wireZ");
  if (count != image_count + 2)
    return FAIL_SCAN(source,
                     "the wire positions do not match the images: %" PRId64 " images need %" PRId64
                     " positions, and the longest of wireX, wireY and wireZ has %" PRId64,
                     image_count, image_count + 2, count);
  /* With room for one axis at the end. */
  if (!(source->wire_positions = calloc(4 * (size_t)count, sizeof(double))))
    return FAIL_MEMORY(&source->fault, source->scan_path);
  source->scan.wire_positions = source->wire_positions;
  source->scan.wire_position_count = (uint64_t)count;
  for (int axis = 0; axis < 3; ++axis)
    ISOSLAB_TRY(read_wire_axis(source, file, axis, source->wire_positions + 3 * count));
  return ISOSLAB_OK;
}

static isoslab_status read_monitor(isoslab_wire_source *source, hid_t file) {
  static const char *const groups[] = {"entry1/", "entry1/wire/", "entry1/monitor/", ""};
  const char *wanted = source->monitor_name;
  char name[NAME_SIZE];
  int64_t length = -1;
  for (size_t i = 0; i < IO_COUNT(groups) && length < 0; ++i) {
    snprintf(name, sizeof name, "%s%s", *wanted == '/' ? "" : groups[i], wanted + (*wanted == '/'));
    length = length_of(file, name);
  }
  if (length < 0)
    return FAIL_SCAN(source, "it has no dataset \"%s\" to normalise by", wanted);
  if (length <= source->scan.dims[2] || length > MOST_ENTRIES)
    return FAIL_SCAN(source,
                     "the monitor does not match the images: %" PRId64 " images need %" PRId64
                     " values, and /%s has %" PRId64,
                     source->scan.dims[2], source->scan.dims[2] + 2, name, length);
  if (!(source->monitor = calloc((size_t)length, sizeof(double))))
    return FAIL_MEMORY(&source->fault, source->scan_path);
  source->scan.monitor = source->monitor;
  source->scan.monitor_count = (uint64_t)length;
  return read_numbers(source, file, name, source->monitor);
}

/* Gives `least` if there is no such dataset. */
static isoslab_status read_pixel_count(isoslab_wire_source *source, hid_t file, const char *name,
                                       int least, int64_t *value) {
  double number = least;
  ISOSLAB_TRY(read_single(source, file, name, &number));
  if (!(number >= least && number < ISOSLAB_MAX_DETECTOR_LENGTH && number == floor(number)))
    return FAIL_SCAN(source, "/%s is %g; it must be a whole number from %d to %d", name, number,
                     least, ISOSLAB_MAX_DETECTOR_LENGTH - 1);
  *value = (int64_t)number;
  return ISOSLAB_OK;
}

static isoslab_status read_region(isoslab_wire_source *source, hid_t file, int axis) {
  static const struct {
    const char *start, *binning, *end;
  } names[] = {{"entry1/detector/startx", "entry1/detector/binx", "entry1/detector/endx"},
               {"entry1/detector/starty", "entry1/detector/biny", "entry1/detector/endy"}};
  isoslab_wire_scan *scan = &source->scan;
  double end = NAN;
  ISOSLAB_TRY(read_pixel_count(source, file, names[axis].start, 0, &scan->roi_start[axis]));
  ISOSLAB_TRY(read_pixel_count(source, file, names[axis].binning, 1, &scan->binning[axis]));
  ISOSLAB_TRY(read_single(source, file, names[axis].end, &end));
  const double length =
      floor((end - (double)scan->roi_start[axis] + 1) / (double)scan->binning[axis]);
  if (!isnan(length) && length != (double)scan->dims[axis])
    text_list_add(&source->notes,
                  "the region of interest has %g binned pixels in %c, but the images have %" PRId64
                  "; its start and binning are used",
                  length, 'x' + axis, scan->dims[axis]);
  return ISOSLAB_OK;
}

/* Only the summary has these, so they cannot fail. */
static void read_extras(isoslab_wire_source *source, hid_t file) {
  static const char *const names[] = {"entry1/sample/sampleX", "entry1/sample/sampleY",
                                      "entry1/sample/sampleZ", "entry1/scanNum"};
  for (size_t i = 0; i < IO_COUNT(names); ++i) {
    double *value = i < 3 ? &source->sample_position[i] : &source->scan_number;
    *value = NAN;
    if (read_single(source, file, names[i], value) != ISOSLAB_OK)
      isoslab_clear_fault(&source->fault);
  }
}

static void check_date(isoslab_wire_source *source, hid_t file) {
  SCOPED_ID attribute = H5Aopen(file, "file_time", H5P_DEFAULT);
  SCOPED_ID space = H5Aget_space(attribute);
  SCOPED_ID type = H5Aget_type(attribute);
  if (H5Sget_simple_extent_npoints(space) != 1 || H5Tget_class(type) != H5T_STRING)
    return;
  char date[WIRE_TEXT_SIZE] = "", *held = NULL;
  if (H5Tis_variable_str(type) > 0 && H5Aread(attribute, type, &held) >= 0 && held)
    snprintf(date, sizeof date, "%s", held);
  else if (H5Tis_variable_str(type) == 0 && H5Tget_size(type) < sizeof date)
    H5Aread(attribute, type, date);
  H5free_memory(held);
  if (strncmp(date, "2006-05", 7) >= 0 && strncmp(date, "2009-09", 7) <= 0)
    text_list_add(&source->notes,
                  "the scan dates from May 2006 to September 2009, when the wire's positioner was "
                  "off by up to 1 micrometre; the beamline's correction for that is not applied");
}

static isoslab_status read_shape(isoslab_wire_source *source, hid_t images) {
  SCOPED_ID space = H5Dget_space(images);
  hsize_t dims[H5S_MAX_RANK] = {0};
  const int rank = H5Sget_simple_extent_dims(space, dims, NULL);
  if (rank == 2 || (rank == 3 && dims[0] < 3))
    return FAIL_SCAN(source, "too few images: it has %d, and at least 3 are needed",
                     rank == 2 ? 1 : (int)dims[0]);
  if (rank != 3)
    return FAIL_SCAN(source, "/" WIRE_IMAGES " has %d dimensions, not image, row and column", rank);
  if (dims[0] > ISOSLAB_MAX_SCAN_IMAGES || IO_MAX(dims[1], dims[2]) > ISOSLAB_MAX_DETECTOR_LENGTH)
    return FAIL_LIMIT(&source->fault, source->scan_path,
                      "the limits are %d images and %d pixels a side", ISOSLAB_MAX_SCAN_IMAGES,
                      ISOSLAB_MAX_DETECTOR_LENGTH);
  for (int axis = 0; axis < 3; ++axis)
    source->scan.dims[axis] = (int64_t)dims[2 - axis];
  return ISOSLAB_OK;
}

static isoslab_status read_file(isoslab_wire_source *source, wire_storage *storage) {
  SCOPED_ID file = H5Fopen(source->scan_path, H5F_ACC_RDONLY, H5P_DEFAULT);
  if (file < 0)
    return FAIL_SCAN(source, "HDF5 cannot read it: %s", hdf5_last_cause().text);
  SCOPED_ID images = H5Dopen2(file, WIRE_IMAGES, H5P_DEFAULT);
  if (images < 0)
    return FAIL_SCAN(source, "it has no dataset /" WIRE_IMAGES ", which holds a scan's images");
  ISOSLAB_TRY(read_shape(source, images));
  ISOSLAB_TRY(read_wire(source, file));
  if (*source->monitor_name)
    ISOSLAB_TRY(read_monitor(source, file));
  for (int axis = 0; axis < 2; ++axis)
    ISOSLAB_TRY(read_region(source, file, axis));
  read_extras(source, file);
  check_date(source, file);
  return wire_find_images(source, images, storage);
}

isoslab_status wire_open_scan(isoslab_wire_source *source) {
  input_file file; /* says more plainly than HDF5 why a file cannot be opened */
  ISOSLAB_TRY(input_open(&file, source->scan_path, &source->fault));
  input_close(&file);
  isoslab_file_info stamp;
  ISOSLAB_TRY(stamp_take(source->scan_path, &stamp, &source->fault));
  source->scan = isoslab_wire_scan_defaults();
  wire_storage storage = {0};
  hdf5_enter();
  const isoslab_status status = read_file(source, &storage);
  hdf5_leave();
  ISOSLAB_TRY(status);
  ISOSLAB_TRY(wire_open_images(source, &storage));
  return stamp_check(source->scan_path, &stamp, &source->fault);
}
