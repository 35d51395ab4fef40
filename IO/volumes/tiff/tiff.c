/* TIFF files as slices and as volumes, by what their first page's description says of them. */
#include "volumes/tiff/imagej.h"
#include "volumes/tiff/ome.h"
#include "volumes/tiff/tiff_resolution.h"
#include "volumes/tiff/tiff_shaped.h"
#include "volumes/tiff/tiff_volume.h"

typedef enum tiff_writer { WRITER_OTHER, WRITER_IMAGEJ, WRITER_OME, WRITER_TIFFFILE } tiff_writer;
static const char *const format_names[] = {"TIFF", "ImageJ TIFF", "OME-TIFF", "TIFF"};

#if !ISOSLAB_WITH_EXPAT
#define FAIL_OME(file) FAIL_ABSENT((file)->fault, (file)->input->path, "OME-TIFF", "expat")
#define ome_is_in_set(file, is_in_set) FAIL_OME(file)
#define ome_calibrate(source, file) FAIL_OME(file)
#define ome_open(source, file) FAIL_OME(file)
#endif

static tiff_writer writer_of(const tiff_file *file) {
  const char *description = tiff_text(file, TIFFTAG_IMAGEDESCRIPTION);
  if (imagej_wrote(description))
    return WRITER_IMAGEJ;
  if (shaped_wrote(description))
    return WRITER_TIFFFILE;
  return strstr(description, "</OME>") || strstr(description, ":OME>") ||
                 strstr(description, "<OME ")
             ? WRITER_OME
             : WRITER_OTHER;
}

static isoslab_status open_first_page(tiff_file *file, input_file *input, isoslab_fault *fault) {
  ISOSLAB_TRY(tiff_open(file, input, 0, fault));
  const tiff_writer writer = writer_of(file);
  if (writer == WRITER_IMAGEJ)
    file->style = imagej_style(tiff_text(file, TIFFTAG_IMAGEDESCRIPTION));
  file->style.ignores_palette |= writer == WRITER_OME;
  return ISOSLAB_OK;
}

/* `source` is NULL for a file that is only inspected. Clear the channels' names afterwards. */
static isoslab_status read_axes(isoslab_source *source, tiff_file *file, tiff_page *first,
                                tiff_axes *axes) {
  const tiff_writer writer = writer_of(file);
  *axes = tiff_axes_start(NULL);
  ISOSLAB_TRY(tiff_describe_page(file, TIFF_WHOLE_PAGE, first));
  first->picture.format = format_names[writer];
  if (writer == WRITER_IMAGEJ)
    return imagej_read_axes(file, first, axes);
  return writer == WRITER_TIFFFILE ? shaped_read_axes(source, file, first, axes) : ISOSLAB_OK;
}

static isoslab_status calibrate(input_file *input, isoslab_source *source) {
  tiff_file file;
  ISOSLAB_TRY(open_first_page(&file, input, &source->fault));
  const tiff_writer writer = writer_of(&file);
  isoslab_status status = ISOSLAB_OK;
  if (writer == WRITER_IMAGEJ) {
    imagej_calibrate(source, &file);
  } else if (writer == WRITER_TIFFFILE) {
    shaped_calibrate(source, &file);
  } else if (writer == WRITER_OME) {
    status = ome_calibrate(source, &file);
  } else {
    const voxel_size voxel = tiff_resolution(&file);
    voxel_size_apply(source, &voxel);
  }
  tiff_close(&file);
  return status;
}

/* ---- As a slice ---- */

static isoslab_status inspect_pages(tiff_file *file, picture_info *picture) {
  tiff_page first;
  tiff_axes axes;
  const isoslab_status status = read_axes(NULL, file, &first, &axes);
  text_list_clear(&axes.channel_names);
  ISOSLAB_TRY(status);
  *picture = first.picture;
  if (writer_of(file) == WRITER_OME)
    ISOSLAB_TRY(ome_is_in_set(file, &picture->is_in_set));
  ISOSLAB_TRY(axes.is_run ? ISOSLAB_OK : tiff_next_page(file, picture, &picture->has_pages));
  picture->has_pages |=
      (axes.is_run && axes.plane_count > 1) || axes.samples_are_planes || first.depth > 1;
  return ISOSLAB_OK;
}

static isoslab_status inspect(input_file *input, picture_info *picture, isoslab_fault *fault) {
  tiff_file file;
  ISOSLAB_TRY(open_first_page(&file, input, fault));
  const isoslab_status status = inspect_pages(&file, picture);
  tiff_close(&file);
  return status;
}

static isoslab_status decode(input_file *input, const picture_info *expected,
                             const source_region *slice, isoslab_fault *fault) {
  tiff_file file;
  ISOSLAB_TRY(open_first_page(&file, input, fault));
  const tiff_part part = {expected->has_channel ? expected->channel : TIFF_ALL, 0};
  const isoslab_status status = tiff_decode_page(&file, part, expected, slice);
  tiff_close(&file);
  return status;
}

const picture_codec tiff_codec = {inspect, decode, calibrate};

/* ---- As a volume ---- */

static isoslab_status open_pages(isoslab_source *source, tiff_file *file, tiff_axes *axes) {
  tiff_page first;
  ISOSLAB_TRY(read_axes(source, file, &first, axes));
  if (axes->is_run && writer_of(file) == WRITER_TIFFFILE && !TIFFLastDirectory(file->tiff))
    return FAIL_FILE(file->fault, file->input->path,
                     "it holds a truncated array and further ones; save each on its own");
  ISOSLAB_TRY(tiff_volume_start(source, axes, file->style));
  bool found = true;
  for (int64_t page = 0; found; ++page) {
    ISOSLAB_TRY(tiff_volume_add_page(source, file, 0, page));
    found = false;
    ISOSLAB_TRY(axes->is_run ? tiff_volume_make_run(source, file->input, axes->plane_count)
                             : tiff_next_page(file, &first.picture, &found));
  }
  ISOSLAB_TRY(tiff_axes_fit(source, axes, tiff_volume_plane_count(source)));
  ISOSLAB_TRY(tiff_axes_settle(source, axes));
  ISOSLAB_TRY(tiff_volume_finish(source, axes, first.picture.format));
  return calibrate(file->input, source);
}

isoslab_status tiff_volume_open(isoslab_source *source) {
  input_file input;
  tiff_file file;
  ISOSLAB_TRY(input_open(&input, source->files.items[0], &source->fault));
  isoslab_status status = open_first_page(&file, &input, &source->fault);
  if (!status) {
    tiff_axes axes = {0};
    status =
        writer_of(&file) == WRITER_OME ? ome_open(source, &file) : open_pages(source, &file, &axes);
    text_list_clear(&axes.channel_names);
    tiff_close(&file);
  }
  input_close(&input);
  return status;
}
