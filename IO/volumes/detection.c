#include "volumes/detection.h"

#include "common/paths.h"
#include "platform/extensions.h"
#include "volumes/bytes.h"
#include "volumes/file_start.h"

#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

static bool is_hidden(const char *path) {
  return *path_name(path) == '.';
}

bool format_names_picture(const char *path) {
  const file_format *format = format_by_extension(path);
  return !is_hidden(path) && format->kind == FORMAT_PICTURE && !format->is_preview;
}

bool format_names_preview(const char *path) {
  return !is_hidden(path) && format_by_extension(path)->is_preview;
}

const char *format_of_foreign_slice(const char *path) {
  const file_format *format = format_by_extension(path);
  const bool is_foreign = format->kind == FORMAT_FOREIGN || format->kind == FORMAT_RAW;
  return is_foreign && !is_hidden(path) ? format->name : NULL;
}

/* `least_size` is that of the signatures which count. */
static bool is_signed_as(const file_start *start, const file_format *format, size_t least_size) {
  for (size_t i = 0; i < IO_COUNT(format->signatures); ++i) {
    const format_signature *signature = &format->signatures[i];
    if (signature->size >= least_size &&
        file_start_has(start, signature->offset, signature->bytes, signature->size))
      return true;
  }
  return false;
}

/* NULL if none fits. A signature that is not at the very start is weaker, and is tried apart. */
static const file_format *by_signature(const file_start *start, size_t least_size, bool is_inner) {
  for (const file_format *format = file_formats; format->name; ++format)
    if ((format->signatures[0].offset > 0) == is_inner && is_signed_as(start, format, least_size))
      return format;
  return NULL;
}

/* An old DICOM file has no signature, and starts with an early element of group 2 or 8. */
static bool is_bare_dicom(const file_start *start) {
  const bool big_endian = !start->bytes[0];
  const uint64_t group = bytes_to_unsigned(start->bytes, 2, big_endian);
  const uint64_t length = bytes_to_unsigned(start->bytes + 4, 4, big_endian);
  const uint64_t element = bytes_to_unsigned(start->bytes + 2, 2, big_endian);
  return start->size > 132 && (group == 2 || group == 8) && element <= 0x16 &&
         (file_start_has(start, 4, "UL", 2) || file_start_has(start, 4, "CS", 2) ||
          file_start_has(start, 4, "OB", 2) || (length >= 4 && length < 128 && length % 2 == 0));
}

/* The preamble of a DICOM file may make it a TIFF file too. Then its name decides. */
static bool is_dicom(const char *path, const file_start *start) {
  const file_format *named = format_by_extension(path), *dicom = format_by_extension(".dcm");
  if (is_signed_as(start, dicom, 1))
    return named == dicom || !is_signed_as(start, named, 1);
  return (!named->name || named == dicom) && is_bare_dicom(start);
}

/* NULL unless the file is of a format that may be packed, whether or not it is. */
static const file_format *by_content(const char *path, file_start start) {
  isoslab_fault ignored;
  file_start_unpack(path, &start, &ignored);
  char name[ISOSLAB_PATH_SIZE];
  const size_t cut =
      text_is_one_of(path_extension(path), "gz|bz2") ? strlen(path_extension(path)) + 1 : 0;
  snprintf(name, sizeof name, "%.*s", (int)(strlen(path) - cut), path);
  const file_format *format = by_signature(&start, 1, true);
  format = format ? format : format_by_extension(name);
  return format->may_be_packed ? format : NULL;
}

static const file_format *by_keyword(const input_file *file) {
  char text[256];
  input_read_start(file, text, sizeof text);
  const char *start = text_trim(text);
  for (const file_format *format = file_formats; format->name; ++format) {
    for (size_t i = 0; i < IO_COUNT(format->keywords); ++i)
      if (format->keywords[i] && text_starts_with(start, format->keywords[i]))
        return format;
  }
  return NULL;
}

/* A user block of 512 bytes or a higher power of two may come first, as in MATLAB's files. */
static bool is_hdf5(const input_file *file) {
  char bytes[sizeof HDF5_SIGNATURE - 1];
  for (uint64_t offset = 0; isoslab_read_at(file->handle, offset, bytes, sizeof bytes);
       offset = offset ? 2 * offset : 512)
    if (!memcmp(bytes, HDF5_SIGNATURE, sizeof bytes))
      return true;
  return false;
}

/* Returns NULL unless the file has a format that some build of Isoslab can read. */
static const file_format *recognise(const input_file *file, const file_start *start) {
  const file_format *named = format_by_extension(file->path);
  if (is_dicom(file->path, start))
    return format_by_extension(".dcm");
  /* Raw samples match a signature of two bytes too easily. */
  const file_format *format = by_signature(start, named->kind == FORMAT_RAW ? 3 : 1, false);
  if (format && format->kind < FORMAT_FOREIGN &&
      !(format->is_preview && named->kind == FORMAT_RAW) &&
      !(named->may_be_packed && format->signatures[0].size < 3))
    return format;
  format = by_keyword(file);
  if (format || named->keywords[0])
    return format ? format : named;
  if (is_hdf5(file))
    return named->may_be_hdf5 ? named : format_by_extension(".h5");
  return by_content(file->path, *start);
}

static isoslab_status refuse_unknown(const input_file *file, const file_start *start,
                                     isoslab_fault *fault) {
  const file_format *named = format_by_extension(file->path),
                    *signed_as = by_signature(start, 1, false);
  if (!file->size)
    return FAIL_FILE(fault, file->path, "truncated: the file is empty");
  if (named->kind == FORMAT_RAW)
    return FAIL_ARGUMENT(fault, file->path,
                         "raw data has no header, so give its dimensions and type, or open the "
                         ".mhd, .nhdr, .vgi or .pcr file that describes it");
  const file_format *known = named->kind >= FORMAT_FOREIGN ? named : signed_as;
  if (known)
    return FAIL_FILE(fault, file->path, "it is %s, which Isoslab does not read; %s", known->name,
                     known->advice ? known->advice : "save it as TIFF or PNG");
  if (named->mesh_id)
    return FAIL_FILE(fault, file->path, "it is a mesh in %s, not a volume", named->name);
  if (named->kind != FORMAT_NO_VOLUME)
    return FAIL_FILE(fault, file->path, "damaged or truncated: it does not start as a .%s file",
                     path_extension(file->path));
  return FAIL_FILE(fault, file->path,
                   "unknown format; this Isoslab reads %s. If it is raw, give its dimensions and "
                   "type",
                   isoslab_source_formats());
}

isoslab_status format_of_file(const input_file *file, const file_format **format,
                              isoslab_fault *fault) {
  file_start start;
  ISOSLAB_TRY(file_start_read(file, &start, fault));
  *format = start.size ? recognise(file, &start) : NULL;
  if (!*format)
    return refuse_unknown(file, &start, fault);
  if (!(*format)->codec && !(*format)->open_volume)
    return FAIL_ABSENT(fault, file->path, (*format)->name, (*format)->library);
  return ISOSLAB_OK;
}

/* `format` may be NULL. */
static bool start_of(const char *path, file_start *start, const file_format **format) {
  isoslab_fault ignored;
  input_file file;
  if (input_open(&file, path, &ignored))
    return false;
  const bool is_read = !file_start_read(&file, start, &ignored);
  if (format)
    *format = is_read ? recognise(&file, start) : NULL;
  input_close(&file);
  return is_read;
}

const file_format *format_of_path(const char *path) {
  file_start start;
  const file_format *format = NULL;
  if (start_of(path, &start, &format) && format && format->open_volume == legacy_vtk_open &&
      !isoslab_memmem(start.bytes, start.size, "STRUCTURED_POINTS", strlen("STRUCTURED_POINTS")))
    return NULL; /* Most .vtk files are meshes. */
  return format;
}

bool format_is_dicom(const char *path) {
  file_start start;
  return start_of(path, &start, NULL) && is_dicom(path, &start);
}
