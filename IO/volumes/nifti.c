/* NIfTI 1 and 2, as one file or as a .hdr and an .img. The NIfTI library knows the headers. The
 * samples are a stored array, since the library can read no less than a whole volume. */
#include "volumes/companions.h"
#include "volumes/file_start.h"
#include "volumes/stored_array.h"

#include <nifti2_io.h>

static void widen(const nifti_1_header *old, nifti_2_header *header) {
  *header = (nifti_2_header){.datatype = old->datatype,
                             .scl_slope = old->scl_slope,
                             .scl_inter = old->scl_inter,
                             .toffset = old->toffset,
                             .qform_code = old->qform_code,
                             .sform_code = old->sform_code,
                             .quatern_b = old->quatern_b,
                             .quatern_c = old->quatern_c,
                             .quatern_d = old->quatern_d,
                             .qoffset_x = old->qoffset_x,
                             .qoffset_y = old->qoffset_y,
                             .qoffset_z = old->qoffset_z,
                             .xyzt_units = (uint8_t)old->xyzt_units,
                             .intent_code = old->intent_code};
  header->vox_offset = fabsf(old->vox_offset) < 0x1p48f ? (int64_t)old->vox_offset : -1;
  memcpy(header->magic, old->magic, sizeof old->magic);
  for (int i = 0; i < 8; ++i) {
    header->dim[i] = old->dim[i];
    header->pixdim[i] = old->pixdim[i];
  }
  for (int i = 0; i < 4; ++i) {
    header->srow_x[i] = old->srow_x[i];
    header->srow_y[i] = old->srow_y[i];
    header->srow_z[i] = old->srow_z[i];
  }
}

/* A header starts with its own size, which tells the version and the byte order. */
static isoslab_status read_header(const char *path, nifti_2_header *header, array_layout *layout,
                                  isoslab_fault *fault) {
  file_start start;
  nifti_1_header old;
  ISOSLAB_TRY(file_start_of(path, sizeof old, &start, fault));
  memcpy(&old, start.bytes, sizeof old);
  const bool is_swapped = (uint32_t)old.sizeof_hdr > UINT16_MAX;
  const size_t size = is_swapped ? __builtin_bswap32(old.sizeof_hdr) : (uint32_t)old.sizeof_hdr;
  if (size != sizeof old && size != sizeof *header)
    return FAIL_FILE(fault, path, "damaged, or of another format: it has no NIfTI header");
  if (start.size < size)
    return FAIL_FILE(fault, path, "truncated: it ends within its header");
  if (size == sizeof old) {
    if (is_swapped)
      nifti_swap_as_nifti1(&old);
    widen(&old, header);
  } else {
    memcpy(header, start.bytes, sizeof *header);
    if (is_swapped)
      nifti_swap_as_nifti2(header);
  }
  if (!NIFTI_VERSION(*header))
    return FAIL_FILE(fault, path,
                     "it is Analyze 7.5, which does not tell left from right and which Isoslab "
                     "does not read; save it as NIfTI, or open its .img file as raw data");
  if (header->vox_offset < 0 || header->vox_offset > ISOSLAB_MAX_SAMPLES)
    return FAIL_FILE(fault, path, "damaged: the offset of its samples is out of range");
  /* Four bytes after the header tell whether extensions follow. */
  const int64_t least_offset = NIFTI_ONEFILE(*header) ? (int64_t)size + 4 : 0;
  *layout = (array_layout){.codec = start.codec,
                           .big_endian = is_swapped != ISOSLAB_IS_BIG_ENDIAN,
                           .skipped_bytes = IO_MAX(header->vox_offset, least_offset),
                           .may_have_more = true};
  return ISOSLAB_OK;
}

static isoslab_status read_shape(isoslab_source *source, const nifti_2_header *header,
                                 array_channels *channels) {
  static const int codes[] = {DT_INT8,   DT_UINT8, DT_INT16,  DT_UINT16,  DT_INT32,
                              DT_UINT32, DT_INT64, DT_UINT64, DT_FLOAT32, DT_FLOAT64};
  static const char *const colours[] = {"red", "green", "blue", "alpha"};
  const char *path = source->files.items[0];
  const int colour_count = header->datatype == DT_RGB24 ? 3 : header->datatype == DT_RGBA32 ? 4 : 0;
  size_t type = colour_count ? ISOSLAB_UINT8 : ISOSLAB_INT8;
  while (!colour_count && codes[type] != header->datatype)
    if (++type == IO_COUNT(codes))
      return FAIL_FILE(&source->fault, path, "its samples are of type %d (%s), not real numbers",
                       header->datatype, nifti_datatype_string(header->datatype));
  const int64_t rank = header->dim[0];
  if (rank < 1 || rank > 7)
    return FAIL_FILE(&source->fault, path, "damaged: it has %" PRId64 " axes", rank);
  int64_t lengths[7];
  for (int axis = 0; axis < 7; ++axis)
    lengths[axis] = axis < rank ? header->dim[axis + 1] : 1;
  if (lengths[4] < 1 || lengths[5] != 1 || lengths[6] != 1 || (colour_count && lengths[4] > 1))
    return FAIL_FILE(&source->fault, path,
                     "only x, y, z, time and one axis of channels can be read, and it has others");
  *channels = (array_channels){.count = colour_count ? colour_count : lengths[4],
                               .place = colour_count ? 0 : 4};
  ISOSLAB_TRY(source_choose_channel(source, path, channels->count, colour_count ? colours : NULL,
                                    &channels->chosen));
  return source_set_shape(source, path, (isoslab_type)type, lengths);
}

static void read_grid(isoslab_source *source, const nifti_2_header *header) {
  double pixel[3], steps[3][3] = {{0}};
  for (int axis = 0; axis < 3; ++axis) {
    const double length = fabs(header->pixdim[axis + 1]);
    steps[axis][axis] = pixel[axis] = isnormal(length) ? length : 1;
  }
  nifti_dmat44 matrix = nifti_quatern_to_dmat44(
      header->quatern_b, header->quatern_c, header->quatern_d, header->qoffset_x, header->qoffset_y,
      header->qoffset_z, pixel[0], pixel[1], pixel[2], header->pixdim[0] < 0 ? -1 : 1);
  for (int i = 0; i < 4 && header->sform_code > 0; ++i) {
    matrix.m[0][i] = header->srow_x[i];
    matrix.m[1][i] = header->srow_y[i];
    matrix.m[2][i] = header->srow_z[i];
  }
  if (header->sform_code > 0 || header->qform_code > 0) {
    snprintf(source->space, sizeof source->space, "right-anterior-superior");
    for (int row = 0; row < 3; ++row) {
      source->info.origin[row] = matrix.m[row][3];
      for (int axis = 0; axis < 3; ++axis)
        steps[axis][row] = matrix.m[row][axis];
    }
  } else {
    text_list_add(&source->notes, "It has neither sform nor qform, so its orientation is unknown.");
  }
  for (int axis = 0; axis < 3; ++axis)
    source_set_step(source, axis, steps[axis]);
}

static void read_units(isoslab_source *source, const nifti_2_header *header) {
  static const char *const names[8] = {
      [NIFTI_UNITS_METER] = "m", [NIFTI_UNITS_MM] = "mm", [NIFTI_UNITS_MICRON] = "µm"};
  const char *unit = names[XYZT_TO_SPACE(header->xyzt_units)];
  source_set_unit(source, unit ? unit : "");
  const int code = XYZT_TO_TIME(header->xyzt_units);
  const double per_second = code == NIFTI_UNITS_MSEC ? 1e3 : code == NIFTI_UNITS_USEC ? 1e6 : 1;
  if (source->info.time_step_count > 1)
    source_set_even_times(source, header->toffset / per_second, header->pixdim[4] / per_second);
}

isoslab_status nifti_open(isoslab_source *source) {
  nifti_2_header header;
  array_layout layout;
  source->info.format = "NIfTI";
  ISOSLAB_TRY(read_header(source->files.items[0], &header, &layout, &source->fault));
  ISOSLAB_TRY(read_shape(source, &header, &layout.channels));
  read_grid(source, &header);
  read_units(source, &header);
  const bool is_colour = layout.channels.place == 0;
  if (isfinite(header.scl_slope) && !is_colour)
    layout.scale =
        (sample_scale){header.scl_slope, isfinite(header.scl_inter) ? header.scl_inter : 0};
  if (!NIFTI_ONEFILE(header)) {
    const char *path = source->files.items[0];
    if (!companion_add(path, "img|img.gz", &source->files))
      return FAIL_FILE(&source->fault, path, "its samples, an .img file of its name, are missing");
    layout.first_file = 1;
    layout.codec = companion_is_packed(source->files.items[1]) ? &deflate_codec : NULL;
  }
  return stored_array_open(source, &layout);
}
