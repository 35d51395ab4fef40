/* Reads rows of a scan's images.
 *
 * Detectors write each image whole, in a chunk of its own or one after the other. All threads then
 * read straight from the file. A slice source decodes every other kind of storage. */
#include "wire/handles.h"

#include <stdlib.h>

/* HDF5 before 1.14 searches all chunks for each address. */
enum { MOST_LOCATED_CHUNKS = 8192 };

static bool is_native(hid_t images) {
  SCOPED_ID type = H5Dget_type(images);
  for (isoslab_type each = ISOSLAB_INT8; each <= ISOSLAB_FLOAT64; ++each)
    if (H5Tequal(type, hdf5_native_type(each)) > 0)
      return true;
  return false;
}

/* HADDR_UNDEF if it is not known. */
static haddr_t chunk_address(hid_t images, hsize_t first_image) {
  haddr_t address = HADDR_UNDEF;
#if H5_VERSION_GE(1, 10, 5)
  const hsize_t corner[3] = {first_image, 0, 0};
  unsigned skipped_filters = 0;
  hsize_t size = 0;
  if (H5Dget_chunk_info_by_coord(images, corner, &skipped_filters, &address, &size) < 0)
    return HADDR_UNDEF;
#else
  (void)images, (void)first_image;
#endif
  return address;
}

/* Versions of HDF5 differ on whether a chunk's address counts the user block. */
static bool has_user_block(hid_t images) {
  SCOPED_ID file = H5Iget_file_id(images);
  SCOPED_ID properties = H5Fget_create_plist(file);
  hsize_t size = 0;
  return H5Pget_userblock(properties, &size) < 0 || size > 0;
}

/* `chunk` is NULL for contiguous images. */
static bool locate_images(isoslab_wire_source *source, hid_t images, const hsize_t *chunk) {
  SCOPED_ID type = H5Dget_type(images);
  const int64_t *dims = source->scan.dims;
  const uint64_t image_size = (uint64_t)(dims[0] * dims[1]) * H5Tget_size(type);
  const uint64_t count = (uint64_t)dims[2], together = chunk ? chunk[0] : count;
  if (chunk && (chunk[1] != (hsize_t)dims[1] || chunk[2] != (hsize_t)dims[0] ||
                count / together > MOST_LOCATED_CHUNKS || has_user_block(images)))
    return false;
  haddr_t address = HADDR_UNDEF;
  for (uint64_t image = 0; image < count; ++image) {
    if (image % together == 0)
      address = chunk ? chunk_address(images, image) : H5Dget_offset(images);
    if (address == HADDR_UNDEF)
      return false;
    source->image_offsets[image] = address + image % together * image_size;
  }
  return true;
}

static bool lacks_chunks(const isoslab_wire_source *source, hid_t images, const hsize_t *chunk) {
  hsize_t expected = 1, stored = 0;
  for (int axis = 0; axis < 3; ++axis)
    expected *= ((hsize_t)source->scan.dims[2 - axis] + chunk[axis] - 1) / chunk[axis];
#if H5_VERSION_GE(1, 10, 5)
  SCOPED_ID space = H5Dget_space(images);
  return H5Dget_num_chunks(images, space, &stored) >= 0 && stored < expected;
#else
  return H5Dget_storage_size(images) == stored && expected > 0;
#endif
}

isoslab_status wire_find_images(isoslab_wire_source *source, hid_t images, wire_storage *storage) {
  SCOPED_ID properties = H5Dget_create_plist(images);
  const H5D_layout_t layout = H5Pget_layout(properties);
  hsize_t chunk[3] = {0};
  const bool is_chunked = layout == H5D_CHUNKED && H5Pget_chunk(properties, 3, chunk) == 3 &&
                          chunk[0] && chunk[1] && chunk[2];
  const bool is_contiguous = layout == H5D_CONTIGUOUS && H5Pget_external_count(properties) == 0;
  const bool is_unwritten = is_chunked ? lacks_chunks(source, images, chunk)
                                       : is_contiguous && H5Dget_storage_size(images) == 0;
  storage->is_unwritten = is_unwritten;
  storage->is_filtered = H5Pget_nfilters(properties) > 0;
  source->scan.reads_whole_images = storage->is_filtered && chunk[1] > 16;
  if (storage->is_filtered || is_unwritten || !(is_chunked || is_contiguous) ||
      !is_native(images) || H5Fget_name(images, storage->path, sizeof storage->path) <= 0)
    return ISOSLAB_OK;
  if (!(source->image_offsets = calloc((size_t)source->scan.dims[2], sizeof(uint64_t))))
    return FAIL_MEMORY(&source->fault, source->scan_path);
  if (!locate_images(source, images, is_chunked ? chunk : NULL)) {
    free(source->image_offsets);
    source->image_offsets = NULL;
  }
  return ISOSLAB_OK;
}

static isoslab_status from_decoder(isoslab_wire_source *source, isoslab_status status) {
  if (status != ISOSLAB_OK)
    file_fault(&source->fault, status, NULL, "%s", isoslab_source_error(source->decoder));
  return status;
}

isoslab_status wire_check_unchanged(isoslab_wire_source *source) {
  return from_decoder(source, isoslab_source_check_unchanged(source->decoder));
}

typedef struct row_request {
  const isoslab_wire_source *source;
  int64_t first_image;
  uint64_t offset, size; /* within each image */
  char *samples;
} row_request;

static isoslab_status read_from_image(void *user, int64_t task, isoslab_fault *fault) {
  const row_request *request = user;
  const isoslab_wire_source *source = request->source;
  return input_read(&source->file,
                    source->image_offsets[request->first_image + task] + request->offset,
                    request->size, request->samples + (uint64_t)task * request->size, fault);
}

static isoslab_status read_directly(void *user, int64_t first_image, int64_t image_count,
                                    int64_t first_row, int64_t row_count, void *samples) {
  isoslab_wire_source *source = user;
  const uint64_t row_size = (uint64_t)source->scan.dims[0] * isoslab_type_size(source->scan.type);
  row_request request = {source, first_image, (uint64_t)first_row * row_size,
                         (uint64_t)row_count * row_size, samples};
  const isoslab_status status =
      isoslab_run_tasks(source->readers, source->thread_count, image_count, read_from_image,
                        &request, &source->fault);
  ISOSLAB_TRY(wire_check_unchanged(source));
  return status;
}

static isoslab_status read_decoded(void *user, int64_t first_image, int64_t image_count,
                                   int64_t first_row, int64_t row_count, void *samples) {
  isoslab_wire_source *source = user;
  isoslab_selection rows = isoslab_selection_defaults();
  rows.first[1] = first_row;
  rows.last[1] = first_row + row_count - 1;
  ISOSLAB_TRY(from_decoder(source, isoslab_source_select(source->decoder, &rows)));
  return from_decoder(source,
                      isoslab_source_read(source->decoder, first_image, image_count, samples));
}

isoslab_status wire_open_images(isoslab_wire_source *source, const wire_storage *storage) {
  isoslab_source_options options = isoslab_source_defaults();
  options.dataset = WIRE_IMAGES;
  options.thread_count = source->thread_count;
  /* Without a cache, HDF5 reads only the rows that are asked for from a plain chunk. */
  options.memory_bytes = storage->is_filtered ? source->memory_bytes : 1;
  if (!(source->decoder = isoslab_source_create()) ||
      !(source->readers = isoslab_team_create(ISOSLAB_MAX_THREADS)))
    return FAIL_MEMORY(&source->fault, source->scan_path);
  ISOSLAB_TRY(
      from_decoder(source, isoslab_source_open(source->decoder, source->scan_path, &options)));
  ISOSLAB_TRY(
      from_decoder(source, isoslab_source_fingerprint(source->decoder, &source->info.fingerprint)));
  /* Images cannot be selected, so the written ones are only of use if the others read as empty. */
  if (storage->is_unwritten || source->decoder->unwritten.end)
    text_list_add(&source->notes, "some of the images were never written, and count as empty; was "
                                  "the scan cut short?");
  source->decoder->unwritten = (plane_range){0};
  source->scan.type = isoslab_source_describe(source->decoder)->type;
  source->scan.read = source->image_offsets ? read_directly : read_decoded;
  source->scan.read_user = source;
  if (!source->image_offsets) {
    source->info.decoding_bytes = isoslab_source_working_bytes(source->decoder);
    return ISOSLAB_OK;
  }
  memcpy(source->images_path, storage->path, sizeof source->images_path);
  input_file file;
  ISOSLAB_TRY(input_open(&file, source->images_path, &source->fault));
  source->file = file;
  return ISOSLAB_OK;
}
