#include "volumes/tiff/ome.h"

#include "common/growing_array.h"
#include "common/paths.h"
#include "volumes/tiff/ome_xml.h"
#include "volumes/tiff/tiff_resolution.h"
#include "volumes/tiff/tiff_volume.h"

#include <stdio.h>

/* A file of the set. Its pages are listed when a plane first needs it. */
typedef struct set_file {
  const char *name;
  size_t index; /* among the source's files */
  uint64_t *directories;
  size_t page_count;
} set_file;

typedef struct ome_set {
  isoslab_source *source;
  const char *named; /* the path that was opened */
  ome_document document;
  bool has_companion; /* the document is a file of its own */
  set_file *files;
  size_t file_count;
  ome_block *blocks; /* the chosen image's, in order of plane */
  size_t block_count;
} ome_set;

static isoslab_status parse_description(const tiff_file *file, ome_document *document) {
  const char *xml = tiff_text(file, TIFFTAG_IMAGEDESCRIPTION);
  return ome_parse(xml, strlen(xml), file->input->path, document, file->fault);
}

static int by_file(const void *left, const void *right) {
  const char *l = ((const ome_block *)left)->file_name, *r = ((const ome_block *)right)->file_name;
  return strcmp(l ? l : "", r ? r : "");
}

/* If a document names only one file, it means the file that holds it, even if that has been
 * renamed. */
static bool names_several_files(const ome_document *document) {
  for (size_t i = 1; i < document->block_count; ++i)
    if (by_file(&document->blocks[i], document->blocks))
      return true;
  return false;
}

isoslab_status ome_is_in_set(const tiff_file *file, bool *is_in_set) {
  ome_document document;
  const isoslab_status status = parse_description(file, &document);
  *is_in_set = document.metadata_file || names_several_files(&document);
  ome_clear(&document);
  return status;
}

/* If Bio-Formats knows no voxel size, it writes a default into the resolution tags. */
static void calibrate(isoslab_source *source, const tiff_file *file, const ome_image *image) {
  voxel_size voxel = image->voxel;
  if (voxel.lengths[0] == 0 && !text_starts_with(tiff_text(file, TIFFTAG_SOFTWARE), "OME Bio")) {
    voxel = tiff_resolution(file);
    voxel_size_set(&voxel, 2, image->voxel.lengths[2], image->voxel.units[2]);
  }
  voxel_size_apply(source, &voxel);
}

isoslab_status ome_calibrate(isoslab_source *source, const tiff_file *file) {
  ome_document document;
  const isoslab_status status = parse_description(file, &document);
  if (!status && document.image_count) {
    calibrate(source, file, document.images);
    if (source->files.count == 1 && document.images->lengths[AXIS_Z] > 1)
      text_list_add(&source->notes,
                    "Its OME description counts %" PRId64 " slices, but the file holds one.",
                    document.images->lengths[AXIS_Z]);
  }
  ome_clear(&document);
  return status;
}

/* ---- The document and its files ---- */

static isoslab_status parse_metadata_file(ome_set *set, input_file *input) {
  isoslab_fault *fault = &set->source->fault;
  set->has_companion = text_is_one_of(path_extension(input->path), "ome|xml");
  if (!set->has_companion) {
    tiff_file file;
    ISOSLAB_TRY(tiff_open(&file, input, 0, fault));
    const isoslab_status status = parse_description(&file, &set->document);
    tiff_close(&file);
    return status;
  }
  const size_t size = IO_MIN(input->size, ISOSLAB_MAX_HEADER_BYTES + 1);
  char *xml = malloc(size + 1);
  if (!xml)
    return FAIL_MEMORY(fault, input->path);
  isoslab_status status = input_read(input, 0, size, xml, fault);
  if (!status)
    status = ome_parse(xml, size, input->path, &set->document, fault);
  free(xml);
  return status;
}

/* Makes the file that holds the document the source's first. */
static isoslab_status read_document(ome_set *set, const tiff_file *file) {
  isoslab_source *source = set->source;
  ISOSLAB_TRY(parse_description(file, &set->document));
  if (!set->document.metadata_file) {
    text_list_add(&source->files, "%s", set->named);
    return source->files.count ? ISOSLAB_OK : FAIL_MEMORY(&source->fault, set->named);
  }
  ISOSLAB_TRY(
      paths_add_named(set->named, set->document.metadata_file, &source->files, &source->fault));
  ome_clear(&set->document);
  input_file input;
  ISOSLAB_TRY(input_open(&input, source->files.items[0], &source->fault));
  const isoslab_status status = parse_metadata_file(set, &input);
  input_close(&input);
  return status;
}

static isoslab_status number_files(ome_set *set) {
  ome_document *document = &set->document;
  /* With no TiffData, the planes are the file's pages. */
  if (!document->block_count && (document->blocks = malloc(sizeof *document->blocks)))
    document->blocks[document->block_count++] = (ome_block){.count = INT64_MAX};
  set->files = calloc(document->block_count + 1, sizeof *set->files);
  if (!set->files || !document->blocks)
    return FAIL_MEMORY(&set->source->fault, set->named);
  ome_block *blocks = document->blocks;
  qsort(blocks, document->block_count, sizeof *blocks, by_file);
  const bool has_others = set->has_companion || names_several_files(document);
  for (size_t i = 0; i < document->block_count; ++i) {
    if (!i || by_file(&blocks[i - 1], &blocks[i]))
      set->files[set->file_count++].name = has_others && blocks[i].file_name
                                               ? blocks[i].file_name
                                               : path_name(set->source->files.items[0]);
    blocks[i].file = set->file_count - 1;
  }
  return ISOSLAB_OK;
}

static isoslab_status list_directories(tiff_file *file, set_file *member) {
  for (;;) {
    uint64_t *offsets = array_with_room(member->directories, member->page_count, sizeof *offsets);
    if (!offsets)
      return FAIL_MEMORY(file->fault, file->input->path);
    member->directories = offsets;
    offsets[member->page_count++] = TIFFCurrentDirOffset(file->tiff);
    if (TIFFLastDirectory(file->tiff))
      return ISOSLAB_OK;
    file->complaint[0] = '\0';
    if (!TIFFReadDirectory(file->tiff))
      return FAIL_TIFF(file);
  }
}

/* Adds a page of a file to the volume. With TIFF_ALL it lists the file's pages instead. */
static isoslab_status visit(isoslab_source *source, set_file *member, int64_t page) {
  input_file input;
  tiff_file file;
  ISOSLAB_TRY(input_open(&input, source->files.items[member->index], &source->fault));
  isoslab_status status =
      tiff_open(&file, &input, page == TIFF_ALL ? 0 : member->directories[page], &source->fault);
  if (!status) {
    status = page == TIFF_ALL ? list_directories(&file, member)
                              : tiff_volume_add_page(source, &file, member->index, page);
    tiff_close(&file);
  }
  input_close(&input);
  return status;
}

static isoslab_status load_file(isoslab_source *source, set_file *member) {
  const char *first = source->files.items[0];
  if (strcmp(member->name, path_name(first)) != 0) {
    member->index = source->files.count;
    ISOSLAB_TRY(paths_add_named(first, member->name, &source->files, &source->fault));
  }
  return visit(source, member, TIFF_ALL);
}

/* ---- The image ---- */

/* A program that writes one slice after another makes each slice an image of its own. Those are
 * joined into one. */
static void join_single_planes(ome_set *set) {
  ome_document *document = &set->document;
  ome_image *first = document->images;
  for (const ome_image *image = first; image < first + document->image_count; ++image)
    if (image->width != first->width || image->height != first->height ||
        image->lengths[AXIS_Z] > 1 || image->lengths[AXIS_TIME] > 1 ||
        image->lengths[AXIS_CHANNEL] > IO_MAX(image->samples_a_pixel, 1))
      return;
  first->lengths[AXIS_Z] = (int64_t)document->image_count;
  for (ome_block *block = document->blocks; block < document->blocks + document->block_count;
       ++block) {
    block->first[AXIS_Z] = (int64_t)block->image;
    block->count = IO_MIN(block->count, 1);
    block->image = 0;
  }
  text_list_add(&set->source->notes, "Its OME images have one plane each, and are read as slices.");
}

/* The only image with planes in the file that was opened; otherwise SIZE_MAX. */
static size_t image_of_named_file(const ome_set *set) {
  const ome_document *document = &set->document;
  size_t image = SIZE_MAX;
  for (const ome_block *block = document->blocks; block < document->blocks + document->block_count;
       ++block) {
    if (set->file_count > 1 && !text_equal(set->files[block->file].name, path_name(set->named)))
      continue;
    if (image != SIZE_MAX && image != block->image)
      return SIZE_MAX;
    image = block->image;
  }
  return image;
}

static size_t image_called(const text_list *names, const char *wanted) {
  size_t image = SIZE_MAX, match_count = 0;
  for (size_t i = 0; i < names->count; ++i)
    if (!strcmp(names->items[i], wanted) && !match_count++)
      image = i;
  int64_t number;
  if (text_to_integer(wanted, &number) && number >= 0 && (size_t)number < names->count)
    return (size_t)number;
  return match_count == 1 ? image : SIZE_MAX;
}

static isoslab_status choose_image(ome_set *set, size_t *image) {
  isoslab_source *source = set->source;
  const text_list *names = &set->document.image_names;
  const char *wanted = source->options.dataset;
  *image = 0;
  if (names->count == 1)
    return ISOSLAB_OK;
  if (!wanted)
    join_single_planes(set);
  *image = wanted ? image_called(names, wanted) : image_of_named_file(set);
  if (*image != SIZE_MAX) {
    /* The name sets one image's fingerprint apart from another's. */
    if (wanted)
      snprintf(source->array_name, sizeof source->array_name, "Image %zu", *image);
    return ISOSLAB_OK;
  }
  char choices[2048];
  text_list list = {0};
  for (size_t i = 0; i < names->count && i < sizeof choices; ++i)
    text_list_add(&list, "%zu (%s)", i, *names->items[i] ? names->items[i] : "no name");
  text_list_join(&list, choices, sizeof choices);
  text_list_clear(&list);
  return FAIL_ARGUMENT(&source->fault, set->named,
                       "it has %zu images; give as the dataset one of: %s", names->count, choices);
}

/* SizeC also counts the samples of a pixel, which share a plane. */
static tiff_axes axes_of(const ome_image *image, int64_t page_samples) {
  const int64_t samples = image->samples_a_pixel ? image->samples_a_pixel : page_samples;
  tiff_axes axes = tiff_axes_start("OME");
  for (int i = 0; i < AXIS_COUNT; ++i) {
    const tiff_axis axis = image->order[i];
    const int64_t length = image->lengths[axis];
    tiff_axes_add(&axes, axis,
                  axis == AXIS_CHANNEL && length % samples == 0 ? length / samples : length);
  }
  axes.channel_names = image->channel_names; /* borrowed */
  axes.interval = image->interval;
  return axes;
}

static int by_plane(const void *left, const void *right) {
  const ome_block *l = left, *r = right;
  return (l->plane > r->plane) - (l->plane < r->plane);
}

/* Blocks of other images, and empty ones, go to the end. */
static void order_blocks(ome_set *set, size_t image, const tiff_axes *axes) {
  set->blocks = set->document.blocks;
  for (ome_block *block = set->blocks; block < set->blocks + set->document.block_count; ++block) {
    bool is_used = block->image == image && block->count > 0;
    for (int axis = 0; axis < AXIS_COUNT; ++axis)
      is_used &= block->first[axis] < axes->lengths[axis];
    block->plane = is_used ? 0 : INT64_MAX;
    for (int axis = 0; axis < AXIS_COUNT && is_used; ++axis)
      block->plane += block->first[axis] * axes->strides[axis];
    set->block_count += is_used;
  }
  qsort(set->blocks, set->document.block_count, sizeof *set->blocks, by_plane);
}

/* The last block that starts at or before the plane, if it reaches that far. */
static const ome_block *block_of(const ome_set *set, int64_t plane) {
  size_t low = 0;
  for (size_t high = set->block_count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (set->blocks[middle].plane <= plane)
      low = middle + 1;
    else
      high = middle;
  }
  const ome_block *block = low ? &set->blocks[low - 1] : NULL;
  return block && plane - block->plane < block->count ? block : NULL;
}

static isoslab_status add_slice(ome_set *set, const tiff_axes *axes, int64_t z, int64_t time) {
  const int64_t plane = tiff_axes_plane(axes, z, time);
  const ome_block *block = block_of(set, plane);
  if (block) {
    set_file *member = &set->files[block->file];
    const int64_t page = block->page + plane - block->plane;
    if (!member->page_count)
      ISOSLAB_TRY(load_file(set->source, member));
    if (page < (int64_t)member->page_count)
      return visit(set->source, member, page);
  }
  return FAIL_FILE(&set->source->fault, set->named,
                   "this OME-TIFF is incomplete: no page holds slice %" PRId64 " of %" PRId64
                   " at time step %" PRId64,
                   z, axes->lengths[AXIS_Z], time);
}

static isoslab_status add_slices(ome_set *set, const tiff_axes *axes, tiff_style style) {
  isoslab_source *source = set->source;
  ISOSLAB_TRY(tiff_volume_start(source, axes, style));
  /* The volume holds only the chosen channel's pages, in the order in which they are read. */
  tiff_axes added = tiff_axes_start(axes->writer);
  tiff_axes_add(&added, AXIS_Z, axes->lengths[AXIS_Z]);
  tiff_axes_add(&added, AXIS_TIME, axes->lengths[AXIS_TIME]);
  added.interval = axes->interval;
  for (int64_t time = 0; time < axes->lengths[AXIS_TIME]; ++time)
    for (int64_t z = 0; z < axes->lengths[AXIS_Z]; ++z)
      ISOSLAB_TRY(add_slice(set, axes, z, time));
  if (tiff_volume_plane_count(source) != added.plane_count)
    return FAIL_FILE(&source->fault, set->named, "its pages have layers, which OME does not allow");
  return tiff_volume_finish(source, &added, "OME-TIFF");
}

static isoslab_status open_set(ome_set *set, tiff_file *file) {
  isoslab_source *source = set->source;
  ISOSLAB_TRY(read_document(set, file));
  if (!set->document.image_count)
    return FAIL_FILE(&source->fault, source->files.items[0], "its OME-XML describes no image");
  if (set->document.folds_axis_into_z)
    return FAIL_FILE(&source->fault, set->named,
                     "its OME-XML folds another axis into z (ModuloAlongZ); save one stack alone");
  ISOSLAB_TRY(number_files(set));
  size_t index;
  ISOSLAB_TRY(choose_image(set, &index));
  const ome_image *image = &set->document.images[index];
  uint16_t page_samples = 1;
  TIFFGetField(file->tiff, TIFFTAG_SAMPLESPERPIXEL, &page_samples);
  const tiff_axes stored = axes_of(image, page_samples);
  tiff_axes axes = stored;
  ISOSLAB_TRY(tiff_axes_settle(source, &axes));
  order_blocks(set, index, &stored);
  ISOSLAB_TRY(add_slices(set, &axes, file->style));
  const int64_t *dims = source->info.dims;
  if (dims[0] != image->width || dims[1] != image->height)
    return FAIL_FILE(&source->fault, set->named,
                     "its OME-XML describes slices of %" PRId64 " x %" PRId64
                     ", but its pages are %" PRId64 " x %" PRId64,
                     image->width, image->height, dims[0], dims[1]);
  calibrate(source, file, image);
  for (size_t i = 0; i < set->file_count; ++i)
    if (!set->files[i].page_count)
      text_list_add(&source->skipped_files, "%s", set->files[i].name);
  return ISOSLAB_OK;
}

isoslab_status ome_open(isoslab_source *source, tiff_file *file) {
  text_list opened = source->files;
  source->files = (text_list){0};
  ome_set set = {.source = source, .named = opened.items[0]};
  const isoslab_status status = open_set(&set, file);
  for (size_t i = 0; i < set.file_count; ++i)
    free(set.files[i].directories);
  free(set.files);
  ome_clear(&set.document);
  text_list_clear(&opened);
  return status;
}
