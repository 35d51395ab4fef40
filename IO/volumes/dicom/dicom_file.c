/* Turns a file's header into frames, each with its place in space and in the file. */
#include "volumes/dicom/dicom_header.h"
#include "volumes/vectors.h"

#include <stdlib.h>

static double either(double number, double otherwise) {
  return isnan(number) ? otherwise : number;
}

static const char *find_refusal(const dicom_header *header, dicom_pixels *pixels) {
  const double *numbers = header->numbers;
  const int allocated = (int)either(numbers[DICOM_BITS_ALLOCATED], 0);
  const bool is_real = header->pixels.tag != DICOM_INTEGER_PIXELS;
  const sample_kind kind = is_real                         ? SAMPLE_FLOAT
                           : numbers[DICOM_IS_SIGNED] == 1 ? SAMPLE_SIGNED
                                                           : SAMPLE_UNSIGNED;
  if (header->is_foreign_syntax)
    return "its transfer syntax, such as High-Throughput JPEG 2000, JPEG XL or video, is not one "
           "that Isoslab reads; decompress it first";
  if (header->is_mosaic)
    return "it is a Siemens mosaic, which Isoslab does not read; convert it with dcm2niix";
  if (header->has_table)
    return "its values pass through a Modality LUT, which Isoslab does not apply";
  if (header->is_foreign_colour ||
      pixels->channel_count != (header->file->colours == DICOM_RGB ? 3 : 1) ||
      (pixels->channel_count > 1 && header->coding > DICOM_RLE))
    return "it is in colour, of which only plain or run-length RGB can be read";
  if (allocated % 8 || !source_find_type(kind, (size_t)allocated / 8, &pixels->type))
    return "its samples are single bits, as in a segmentation, or otherwise not whole bytes";
  if (allocated == 8 && pixels->big_endian && !strcmp(header->pixels.representation, "OW"))
    return "its bytes are swapped in pairs; save it as little-endian";
  pixels->bits = is_real ? allocated : (int)either(numbers[DICOM_BITS_STORED], allocated);
  const int end = (int)either(numbers[DICOM_HIGH_BIT], 0) + 1;
  pixels->shift = header->coding <= DICOM_RLE ? IO_MAX(end - pixels->bits, 0) : 0;
  if (pixels->bits < 1 || pixels->bits + pixels->shift > allocated)
    return "damaged: its stored bits do not fit its samples";
  if (header->has_several_indices && !header->own_count && numbers[DICOM_FRAME_COUNT] > 1)
    return "its frames run along several axes at once, and have no positions";
  return NULL;
}

static bool starts_picture(const uint8_t bytes[4]) {
  return !memcmp(bytes, "\xff\xd8\xff", 3) || !memcmp(bytes, "\xff\x4f\xff\x51", 4) ||
         !memcmp(bytes, "\0\0\0\x0c", 4);
}

/* A frame may have several fragments. The table of offsets before them is often empty or wrong,
 * so frames are known by how they start. */
static isoslab_status find_fragments(dicom_header *header, dicom_frame *frames, size_t count) {
  dicom_input *input = &header->input;
  size_t found = 0;
  for (bool is_table = true;; is_table = false) {
    const uint64_t offset = input->position;
    dicom_element item;
    uint8_t start[4] = {1};
    ISOSLAB_TRY(dicom_next(input, &item));
    if (item.tag != DICOM_ITEM)
      break;
    ISOSLAB_TRY(dicom_peek(input, start, IO_MIN(item.length, sizeof start)));
    ISOSLAB_TRY(dicom_skip(input, item.length));
    if (is_table)
      continue;
    if (!found || (count > 1 && (header->coding == DICOM_RLE || starts_picture(start))))
      if (++found <= count)
        frames[found - 1].pixels.offset = offset;
    if (found <= count)
      frames[found - 1].pixels.size = input->position - frames[found - 1].pixels.offset;
  }
  return found == count
             ? ISOSLAB_OK
             : FAIL_DICOM(input, "damaged: it holds %zu of its %zu frames", found, count);
}

/* Frames without positions of their own follow the first along its normal. A file with no position
 * at all is put in order by its number. */
static void place_frame(const dicom_header *header, size_t index, size_t count, double *numbers) {
  static const double upright[] = {1, 0, 0, 0, 1, 0};
  if (isnan(numbers[DICOM_ORIENTATION]))
    memcpy(numbers + DICOM_ORIENTATION, upright, sizeof upright);
  if (index < header->own_count && !isnan(header->own[index].numbers[DICOM_POSITION]))
    return;
  double offset = (double)index * dicom_stated_step(numbers), normal[3];
  if (header->offset_count == count) {
    offset = header->offsets[index] - header->offsets[0];
  } else if (count > 1 && header->numbers[DICOM_FRAME_TIME] > 0 &&
             isnan(numbers[DICOM_SLICE_SPACING])) {
    numbers[DICOM_MILLISECONDS] = (double)index * header->numbers[DICOM_FRAME_TIME];
    offset = 0;
  }
  if (isnan(numbers[DICOM_POSITION])) {
    memset(numbers + DICOM_POSITION, 0, sizeof normal);
    offset = count > 1 ? fabs(offset) : either(numbers[DICOM_INSTANCE], 0);
  }
  vector_cross(numbers + DICOM_ORIENTATION, numbers + DICOM_ORIENTATION + 3, normal);
  for (int row = 0; row < 3; ++row)
    numbers[DICOM_POSITION + row] += offset * normal[row];
}

static void describe_frame(const dicom_header *header, size_t index, size_t count,
                           dicom_frame *frame) {
  double *numbers = frame->numbers;
  for (int i = 0; i < DICOM_FRAME_NUMBER_COUNT; ++i)
    numbers[i] =
        either(index < header->own_count ? header->own[index].numbers[i] : NAN, header->numbers[i]);
  frame->has_position = !isnan(numbers[DICOM_POSITION]);
  frame->is_placed = frame->has_position && !isnan(numbers[DICOM_ORIENTATION]);
  const double slope = either(numbers[DICOM_SLOPE], 1);
  frame->pixels.scale = (sample_scale){slope ? slope : 1, either(numbers[DICOM_INTERCEPT], 0)};
  place_frame(header, index, count, numbers);
}

static isoslab_status list_frames(dicom_header *header) {
  dicom_input *input = &header->input;
  dicom_file *file = header->file;
  const double *numbers = header->numbers, stated_count = either(numbers[DICOM_FRAME_COUNT], 1);
  file->series_number =
      (int64_t)fmax(0, fmin(numbers[DICOM_SERIES], INT32_MAX)) * !isnan(numbers[DICOM_SERIES]);
  file->width = (int64_t)either(numbers[DICOM_COLUMNS], 0);
  file->height = (int64_t)either(numbers[DICOM_ROWS], 0);
  ISOSLAB_TRY(
      source_check_slice(input->cursor.file->path, file->width, file->height, input->fault));
  if (stated_count < 0 || stated_count > DICOM_MOST_FRAMES)
    return FAIL_LIMIT(input->fault, input->cursor.file->path,
                      "it has %.0f frames; the limits are 1 and %d", stated_count,
                      DICOM_MOST_FRAMES);
  dicom_pixels pixels = {.offset = input->position,
                         .stream_start = header->stream_start,
                         .coding = header->coding,
                         .channel_count = (int)either(numbers[DICOM_CHANNELS], 1),
                         .is_planar = numbers[DICOM_IS_PLANAR] == 1,
                         .big_endian = input->big_endian};
  file->refusal = find_refusal(header, &pixels);
  const size_t count = file->refusal ? 1 : (size_t)fmax(stated_count, 1);
  const bool has_fragments = !file->refusal && header->coding >= DICOM_RLE;
  if (!file->refusal) {
    pixels.size =
        file->width * file->height * pixels.channel_count * isoslab_type_size(pixels.type);
    if (has_fragments != (header->pixels.length == DICOM_UNDEFINED_LENGTH))
      return FAIL_DICOM(input, "damaged: its pixels are not stored as its transfer syntax says");
    if (!has_fragments && header->pixels.length < count * pixels.size)
      return FAIL_DICOM(input, "size does not match: its pixels have %u bytes and need %" PRIu64,
                        header->pixels.length, count * pixels.size);
    ISOSLAB_TRY(has_fragments
                    ? input_require(input->cursor.file, pixels.offset, 8 * count, input->fault)
                    : dicom_skip(input, count * pixels.size));
  }
  if (!(file->frames = calloc(count, sizeof *file->frames)))
    return FAIL_MEMORY(input->fault, input->cursor.file->path);
  for (size_t i = 0; i < count; ++i, pixels.offset += pixels.size) {
    file->frames[i].pixels = pixels;
    describe_frame(header, i, count, &file->frames[i]);
  }
  if (has_fragments)
    ISOSLAB_TRY(find_fragments(header, file->frames, count));
  file->frame_count = count;
  return ISOSLAB_OK;
}

isoslab_status dicom_read_file(const char *path, dicom_file *file, isoslab_fault *fault) {
  *file = (dicom_file){.modality = ""};
  input_file input;
  ISOSLAB_TRY(input_open(&input, path, fault));
  dicom_header header = {.input = {.fault = fault}, .file = file};
  cursor_start(&header.input.cursor, &input, 0);
  isoslab_status status = dicom_read_header(&header);
  if (!status && header.pixels.tag)
    status = list_frames(&header);
  stream_close(header.input.inflated);
  free(header.own);
  free(header.offsets);
  input_close(&input);
  return status;
}

bool dicom_has_frames(const char *path) {
  dicom_file file;
  isoslab_fault ignored;
  dicom_read_file(path, &file, &ignored);
  free(file.frames);
  return file.frame_count > 1;
}
