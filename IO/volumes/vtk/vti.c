/* VTK's XML images, in one piece or several, which a .pvti file has in files of their own. */
#include "common/growing_array.h"
#include "volumes/vtk/vti_data.h"

/* VTK's blocks have 32 KiB. Larger ones than this are decoded once, by one thread. */
#define LARGEST_SHARED_BLOCK (256 * 1024)

typedef struct vti_piece {
  int64_t first[3], count[3]; /* among the volume's samples */
  vti_data data;
} vti_piece;

typedef struct vti_image {
  vti_piece *pieces;
  size_t piece_count;
  int64_t component_count, component;
  vti_cursor kept; /* for data that one thread reads from front to back */
} vti_image;

static void close_image(void *state) {
  vti_image *image = state;
  vti_cursor_close(&image->kept);
  for (size_t i = 0; i < image->piece_count; ++i)
    free(image->pieces[i].data.block_starts);
  free(image->pieces);
  free(image);
}

/* Gives what the region wants of the piece, in the piece's own indices, and where in the region
 * that starts. False if it wants nothing. */
static bool find_overlap(const source_region *region, const vti_piece *piece, source_region *part,
                         int64_t corner[3]) {
  *part = *region;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t first = piece->first[axis];
    corner[axis] = region_count_below(region, axis, first);
    part->count[axis] = region_count_below(region, axis, first + piece->count[axis]) - corner[axis];
    part->first[axis] += corner[axis] * region->rate[axis] - first;
    part->dims[axis] = piece->count[axis];
  }
  return region_sample_count(part) > 0;
}

static isoslab_status read_piece(const vti_image *image, const vti_piece *piece,
                                 const source_region *region, vti_cursor *cursor,
                                 isoslab_fault *fault) {
  source_region part;
  int64_t corner[3];
  if (!find_overlap(region, piece, &part, corner))
    return ISOSLAB_OK;
  ISOSLAB_TRY(vti_cursor_turn(cursor, &piece->data, fault));
  const int64_t row_count = part.count[1], slice_count = part.count[2], first_row = part.first[1];
  /* Only whole rows of the region lie packed in its buffer. */
  part.count[1] = part.count[0] == region->count[0] ? row_count : 1;
  part.count[2] = 1;
  part.first[0] = part.first[0] * image->component_count + image->component;
  part.rate[0] *= image->component_count;
  part.dims[0] *= image->component_count;
  const uint64_t slice_size = part.dims[0] * part.dims[1] * part.sample_size;
  packed_samples stored = {vti_cursor_fetch, cursor, part.first[2] * slice_size,
                           !cursor->text &&
                               piece->data.storage.big_endian != ISOSLAB_IS_BIG_ENDIAN};
  if (cursor->text)
    ISOSLAB_TRY(stream_bookmark(cursor->text, stored.offset, fault));
  for (int64_t z = 0; z < slice_count; ++z, stored.offset += part.rate[2] * slice_size)
    for (int64_t y = 0; y < row_count; y += part.count[1]) {
      const int64_t row = (corner[2] + z) * region->count[1] + corner[1] + y;
      part.samples = region->samples + (row * region->count[0] + corner[0]) * part.sample_size;
      part.first[1] = first_row + y * part.rate[1];
      ISOSLAB_TRY(region_fetch(&part, &stored, fault));
    }
  return ISOSLAB_OK;
}

static isoslab_status read_image(const isoslab_source *source, const source_region *region,
                                 isoslab_fault *fault) {
  vti_image *image = source->reader.state;
  vti_cursor own = {0}, *cursor = source->reader.split == SPLIT_NEVER ? &image->kept : &own;
  isoslab_status status = ISOSLAB_OK;
  for (size_t i = 0; i < image->piece_count && !status; ++i)
    status = read_piece(image, &image->pieces[i], region, cursor, fault);
  if (status || cursor == &own)
    vti_cursor_close(cursor);
  return status;
}

static isoslab_status add_piece(isoslab_source *source, const char *path, const vtk_grid *grid,
                                const vti_array *array) {
  vti_image *image = source->reader.state;
  vti_piece piece = {.data = {path, array->type, isoslab_type_size(array->type), array->storage}};
  if (array->type != source->info.type || array->component_count != image->component_count)
    return FAIL_FILE(&source->fault, path, "its pieces differ in the type of their arrays");
  if (array->is_appended)
    return FAIL_FILE(&source->fault, path, "its appended data is missing");
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t *own = array->extent + 2 * axis, *whole = grid->extent + 2 * axis;
    if (own[1] < own[0])
      return ISOSLAB_OK;
    if (own[0] < whole[0] || own[1] > whole[1])
      return FAIL_FILE(&source->fault, path, "a piece reaches beyond the image's WholeExtent");
    piece.first[axis] = own[0] - whole[0];
    piece.count[axis] = own[1] - own[0] + !(array->of_cells && whole[1] > whole[0]);
    piece.data.size *= piece.count[axis];
  }
  if (!piece.data.size)
    return ISOSLAB_OK;
  if (piece.data.size > (uint64_t)(ISOSLAB_MAX_SAMPLES / array->component_count))
    return FAIL_LIMIT(&source->fault, path, "its components exceed the limit of samples");
  piece.data.size *= array->component_count;
  vti_piece *pieces = array_with_room(image->pieces, image->piece_count, sizeof piece);
  if (!pieces)
    return FAIL_MEMORY(&source->fault, path);
  image->pieces = pieces;
  pieces[image->piece_count] = piece;
  return vti_index_data(&pieces[image->piece_count++].data, &source->fault);
}

static isoslab_status add_pieces(isoslab_source *source, const char *path, const vtk_grid *grid,
                                 const vti_document *document, const vti_array *model) {
  for (size_t i = 0; i < document->array_count; ++i) {
    const vti_array *array = &document->arrays[i];
    if (array->of_cells == model->of_cells && !strcmp(array->name, model->name))
      ISOSLAB_TRY(add_piece(source, path, grid, array));
  }
  return ISOSLAB_OK;
}

static isoslab_status add_file(isoslab_source *source, const char *path, const vtk_grid *grid,
                               const vti_array *model) {
  text_list_add(&source->files, "%s", path);
  if (source->files.out_of_memory)
    return FAIL_MEMORY(&source->fault, path);
  vti_document document;
  isoslab_status status = vti_read_document(path, model->name, &document, &source->fault);
  if (!status)
    status =
        add_pieces(source, source->files.items[source->files.count - 1], grid, &document, model);
  vti_free_document(&document);
  return status;
}

/* The first place after `place` at which a piece starts or ends. */
static int64_t next_edge(const vti_image *image, int axis, int64_t place, int64_t length) {
  for (const vti_piece *piece = image->pieces; piece < image->pieces + image->piece_count;
       ++piece) {
    const int64_t first = piece->first[axis], end = first + piece->count[axis];
    length = IO_MIN(length, first > place ? first : end > place ? end : length);
  }
  return length;
}

/* How far a row is covered from its start. */
static int64_t covered_length(const vti_image *image, int64_t y, int64_t z) {
  for (int64_t end = 0, before;;) {
    before = end;
    for (size_t i = 0; i < image->piece_count; ++i) {
      const int64_t *first = image->pieces[i].first, *count = image->pieces[i].count;
      if (first[0] <= end && y >= first[1] && y < first[1] + count[1] && z >= first[2] &&
          z < first[2] + count[2])
        end = IO_MAX(end, first[0] + count[0]);
    }
    if (end == before)
      return end;
  }
}

static isoslab_status check_cover(isoslab_source *source, const vti_image *image) {
  const int64_t *dims = source->info.dims;
  for (int64_t z = 0; z < dims[2]; z = next_edge(image, 2, z, dims[2]))
    for (int64_t y = 0; y < dims[1]; y = next_edge(image, 1, y, dims[1]))
      if (covered_length(image, y, z) < dims[0])
        return FAIL_FILE(&source->fault, source->files.items[0],
                         "a piece is missing: none has all of row %" PRId64 " of slice %" PRId64, y,
                         z);
  return ISOSLAB_OK;
}

static void plan_reading(isoslab_source *source, const vti_image *image) {
  source_reader *reader = &source->reader;
  for (size_t i = 0; i < image->piece_count; ++i) {
    const vti_data *data = &image->pieces[i].data;
    if (data->storage.encoding == VTI_TEXT || data->block_size > LARGEST_SHARED_BLOCK)
      reader->split = SPLIT_NEVER;
    reader->shared_bytes += sizeof(vti_piece) + data->block_count * sizeof *data->block_starts;
    reader->thread_bytes = IO_MAX(reader->thread_bytes, vti_cursor_bytes(data));
  }
  reader->thread_bytes += region_fetch_bytes(source->info.dims[0] * image->component_count,
                                             isoslab_type_size(source->info.type));
}

/* The first piece's arrays stand for those of all. */
static isoslab_status choose_array(isoslab_source *source, const vti_document *document,
                                   size_t *index) {
  text_list names = {0};
  const vti_array *arrays = document->arrays;
  for (size_t i = 0; i < document->array_count &&
                     !memcmp(arrays[i].extent, arrays->extent, sizeof arrays->extent);
       ++i)
    text_list_add(&names, "%s", arrays[i].name);
  return source_choose_array(source, &names, document->active, index);
}

static isoslab_status open_document(isoslab_source *source, const vti_document *document) {
  const char *path = source->files.items[0];
  vti_image *image = calloc(1, sizeof *image);
  if (!image)
    return FAIL_MEMORY(&source->fault, path);
  source->reader = (source_reader){read_image, close_image, image, SPLIT_ROWS, 0, 0};
  size_t index;
  ISOSLAB_TRY(choose_array(source, document, &index));
  const vti_array *model = &document->arrays[index];
  image->component_count = model->component_count;
  ISOSLAB_TRY(vtk_set_grid(source, &document->grid, model->type, model->of_cells));
  ISOSLAB_TRY(source_choose_channel(source, path, model->component_count, NULL, &image->component));
  if (!document->sources.count)
    ISOSLAB_TRY(add_pieces(source, path, &document->grid, document, model));
  for (size_t i = 0; i < document->sources.count; ++i)
    ISOSLAB_TRY(add_file(source, document->sources.items[i], &document->grid, model));
  plan_reading(source, image);
  return check_cover(source, image);
}

isoslab_status vti_open(isoslab_source *source) {
  vti_document document;
  source->info.format = "VTI";
  isoslab_status status =
      vti_read_document(source->files.items[0], source->options.dataset, &document, &source->fault);
  if (!status)
    status = open_document(source, &document);
  vti_free_document(&document);
  return status;
}
