/* Connects libtiff to a file and to our error messages. */
#include "volumes/tiff/tiff_page.h"

#include <stdio.h>

/* Both handlers return 1, which keeps libtiff from going on to its global ones, which print. */
__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments) {
  tiff_file *file = user;
  (void)tiff;
  (void)module;
  if (!file->complaint[0])
    vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
  return 1;
}

/* Warnings are about odd tags, except those with which a codec makes up the pixels that it lacks.
 */
__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *user, const char *module, const char *format, va_list arguments) {
  const bool from_codec = module && (!strcmp(module, "JPEGLib") || !strncmp(module, "Fax", 3));
  return from_codec ? on_error(tiff, user, module, format, arguments) : 1;
}

static tmsize_t on_read(thandle_t handle, void *bytes, tmsize_t wanted) {
  tiff_file *file = handle;
  const uint64_t start = file->position;
  if (start >= file->input->size)
    return 0;
  const size_t size = IO_MIN((uint64_t)wanted, file->input->size - start);
  if (input_read(file->input, start, size, bytes, file->fault))
    return -1;
  if (start < file->header_size)
    memcpy(bytes, file->header + start, IO_MIN(size, file->header_size - start));
  file->position += size;
  return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *bytes, tmsize_t size) {
  (void)handle;
  (void)bytes;
  (void)size;
  return -1;
}

static toff_t on_size(thandle_t handle) {
  return ((tiff_file *)handle)->input->size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
  tiff_file *file = handle;
  const uint64_t base = whence == SEEK_CUR   ? file->position
                        : whence == SEEK_END ? on_size(file)
                                             : 0;
  return file->position = base + offset;
}

static int on_close(thandle_t handle) {
  (void)handle;
  return 0;
}

/* TIFFSetSubDirectory() follows the whole chain of pages to number the one that it goes to, which
 * makes reading a volume quadratic. So libtiff is shown a header that starts the chain there. */
static isoslab_status redirect_header(tiff_file *file, uint64_t directory) {
  uint8_t *header = file->header;
  ISOSLAB_TRY(input_read(file->input, 0, sizeof file->header, header, file->fault));
  const bool big_endian = header[0] == 'M';
  const size_t offset_size = header[big_endian ? 3 : 2] == TIFF_VERSION_BIG ? 8 : 4;
  file->header_size = 2 * offset_size;
  for (size_t i = 0; i < offset_size; ++i)
    header[offset_size + (big_endian ? offset_size - 1 - i : i)] = (uint8_t)(directory >> 8 * i);
  return ISOSLAB_OK;
}

isoslab_status tiff_open(tiff_file *file, input_file *input, uint64_t directory,
                         isoslab_fault *fault) {
  *file = (tiff_file){.input = input, .fault = fault};
  if (directory)
    ISOSLAB_TRY(redirect_header(file, directory));
  TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
  if (!options)
    return FAIL_MEMORY(fault, input->path);
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
  TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
  /* Not mapped: that would count as resident memory, and a file that shrank would crash. */
  file->tiff = TIFFClientOpenExt("TIFF", "rm", file, on_read, on_write, on_seek, on_close, on_size,
                                 NULL, NULL, options);
  TIFFOpenOptionsFree(options);
  return file->tiff ? ISOSLAB_OK : FAIL_TIFF(file);
}

void tiff_close(tiff_file *file) {
  TIFFClose(file->tiff);
}
