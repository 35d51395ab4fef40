/* The two layouts of the output, as HDF5 files that lack only their numbers. */
#include "wire/copy_scan.h"
#include "wire/result.h"

typedef struct template_builder {
  const wire_result *result;
  wire_template *template_file;
  hid_t file;
  bool has_failed;
  hdf5_cause cause;
} template_builder;

/* HDF5's results are negative for a failure. */
static hid_t checked(template_builder *self, hid_t result) {
  if (result < 0 && !self->has_failed)
    self->cause = hdf5_last_cause();
  self->has_failed |= result < 0;
  return result;
}

/* Gives the offset of its values, which are left out if NULL. Without times, the bytes of a result
 * do not depend on when it was made. */
static uint64_t add_dataset(template_builder *self, const char *name, hid_t type, int rank,
                            const hsize_t *dims, const void *values) {
  SCOPED_ID links = H5Pcreate(H5P_LINK_CREATE);
  SCOPED_ID properties = H5Pcreate(H5P_DATASET_CREATE);
  SCOPED_ID space = H5Screate_simple(rank, dims, NULL);
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_alloc_time(properties, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(properties, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(properties, false);
  SCOPED_ID dataset =
      checked(self, H5Dcreate2(self->file, name, type, space, links, properties, H5P_DEFAULT));
  if (values)
    checked(self, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  const haddr_t offset = H5Dget_offset(dataset);
  checked(self, offset == HADDR_UNDEF ? -1 : 0);
  return offset;
}

static uint64_t add_single(template_builder *self, const char *name, hid_t type,
                           const void *value) {
  return add_dataset(self, name, type, 1, &(hsize_t){1}, value);
}

static void add_attribute(template_builder *self, const char *object, const char *name, hid_t type,
                          const void *value) {
  SCOPED_ID space = H5Screate(H5S_SCALAR);
  SCOPED_ID owner = H5Oopen(self->file, object, H5P_DEFAULT);
  SCOPED_ID attribute =
      checked(self, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(self, H5Awrite(attribute, type, value));
}

static void mark_as_depth(template_builder *self, const char *object) {
  static const char unit[] = "micron";
  SCOPED_ID text = H5Tcopy(H5T_C_S1);
  H5Tset_size(text, sizeof unit);
  add_attribute(self, object, "units", text, unit);
}

static void add_images(template_builder *self, const char *name) {
  const wire_result *result = self->result;
  const int64_t *lengths = result->source->scan.dims;
  const hsize_t dims[] = {result->is_stack ? result->depth_count : 1, lengths[1], lengths[0]};
  const isoslab_type type = result->options.output_type;
  self->template_file->images_offset = add_dataset(
      self, name, hdf5_native_type(type), 2 + result->is_stack, dims + !result->is_stack, NULL);
  add_attribute(self, name, "signal", H5T_NATIVE_INT32, &(int32_t){1});
}

static void lay_out_stack(template_builder *self) {
  const hsize_t count = (hsize_t)self->result->depth_count;
  self->template_file->depth_offset =
      add_dataset(self, "depth", H5T_NATIVE_DOUBLE, 1, &count, NULL);
  mark_as_depth(self, "depth");
  self->template_file->profile_offset =
      add_dataset(self, "profile", H5T_NATIVE_DOUBLE, 1, &count, NULL);
  add_images(self, "data");
}

static void lay_out_depth(template_builder *self) {
  const isoslab_depth_options *options = &self->result->options;
  wire_template *template_file = self->template_file;
  const hid_t real = H5T_NATIVE_DOUBLE;
  template_file->depth_offset = add_single(self, "entry1/depth", real, NULL);
  mark_as_depth(self, "entry1/depth");
  if (options->exponent > 0) {
    add_single(self, "entry1/microDiffraction/norm_exponent", real, &options->exponent);
    template_file->threshold_offset =
        add_single(self, "entry1/microDiffraction/norm_threshold", real, NULL);
    template_file->rescale_offset =
        add_single(self, "entry1/microDiffraction/norm_rescale", real, NULL);
  }
  if (options->remove_cosmic_rays)
    add_single(self, "entry1/microDiffraction/cosmic_filter", H5T_NATIVE_INT32, &(int32_t){1});
  add_images(self, WIRE_IMAGES);
  SCOPED_ID scan =
      checked(self, H5Fopen(self->result->source->scan_path, H5F_ACC_RDONLY, H5P_DEFAULT));
  self->has_failed = self->has_failed || !wire_copy_scan(scan, self->file, &self->cause);
}

static void fill(template_builder *self, const char *path) {
  SCOPED_ID creation = H5Pcreate(H5P_FILE_CREATE);
  SCOPED_ID access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_obj_track_times(creation, false);
  H5Pset_alignment(access, 64 * 1024, 4096); /* images start on a page */
  H5Pset_fapl_stdio(access);                 /* the usual driver would want a real name */
  self->file = checked(self, H5Fcreate(path, H5F_ACC_TRUNC, creation, access));
  if (self->has_failed)
    return;
  if (self->result->is_stack)
    lay_out_stack(self);
  else
    lay_out_depth(self);
  checked(self, H5Fclose(self->file));
}

isoslab_status wire_make_template(const wire_result *result, wire_template *template_file,
                                  isoslab_fault *fault) {
  /* HDF5 does not survive a write that fails, so it gets a sparse file in memory, and no file that
   * could come near the limit on size. */
  const int64_t *dims = result->source->scan.dims;
  *template_file = (wire_template){
      .handle = isoslab_open_in_memory(),
      .images_size = (uint64_t)(dims[0] * dims[1] * (result->is_stack ? result->depth_count : 1)) *
                     isoslab_type_size(result->options.output_type)};
  if (template_file->handle == ISOSLAB_NO_FILE ||
      !isoslab_resize_file(template_file->handle, template_file->images_size + (1 << 20)) ||
      !isoslab_resize_file(template_file->handle, 0))
    return FAIL_FILE(fault, NULL, "cannot write %s: %s", result->output, strerror(errno));
  char path[32];
  isoslab_path_of_file(template_file->handle, path);
  template_builder self = {.result = result, .template_file = template_file};
  hdf5_enter();
  fill(&self, path);
  hdf5_leave();
  isoslab_file_info info;
  if (self.has_failed || !isoslab_describe_file(template_file->handle, &info))
    return FAIL_FILE(fault, NULL, "cannot write %s: %s", result->output, self.cause.text);
  template_file->size = info.size;
  return ISOSLAB_OK;
}
