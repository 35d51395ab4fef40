#include "formats.h"

#include "paths.h"

#include <stdlib.h>

/* The build defines each ISOSLAB_WITH_<LIBRARY> as 1 or 0. */
#define CHOOSE_1(present, absent) present
#define CHOOSE_0(present, absent) absent
#define CHOOSE_PASTED(flag) CHOOSE_##flag
#define CHOOSE(flag) CHOOSE_PASTED(flag)
#define IF_TIFF CHOOSE(ISOSLAB_WITH_TIFF)
#define IF_PNG CHOOSE(ISOSLAB_WITH_PNG)
#define IF_HDF5 CHOOSE(ISOSLAB_WITH_HDF5)
#define IF_NETCDF CHOOSE(ISOSLAB_WITH_NETCDF)

static const source_format bmp = {"BMP", NULL, &bmp_codec, NULL};
static const source_format tiff = {"TIFF", "libtiff", IF_TIFF(&tiff_codec, NULL),
                                   IF_TIFF(tiff_volume_open, NULL)};
static const source_format png = {"PNG", "libpng", IF_PNG(&png_codec, NULL), NULL};
static const source_format metaimage = {"MetaImage", NULL, NULL, metaimage_open};
static const source_format nrrd = {"NRRD", NULL, NULL, nrrd_open};
static const source_format hdf5 = {"HDF5", "libhdf5", NULL, IF_HDF5(hdf5_open, NULL)};
static const source_format netcdf = {"NetCDF", "libnetcdf", NULL, IF_NETCDF(netcdf_open, NULL)};

const char *isoslab_source_formats(void) {
  return "BMP" IF_TIFF(", TIFF", "")
      IF_PNG(", PNG", "") ", raw, MetaImage, NRRD" IF_HDF5(", HDF5", "") IF_NETCDF(", NetCDF", "");
}

#define RAW_EXTENSIONS "raw|bin|vol|dat|img"
#define HDF5_SIGNATURE "\x89HDF\r\n\x1a\n"

bool format_names_picture(const char *path) {
  return *path_name(path) != '.' &&
         text_is_one_of(path_extension(path), "bmp|dib|png|tif|tiff|btf|tf8");
}

const char *format_of_foreign_slice(const char *path) {
  static const char *const formats[][2] = {{"jpg|jpeg|jpe|jfif", "JPEG"},
                                           {"jp2|j2k", "JPEG 2000"},
                                           {"gif", "GIF"},
                                           {"webp", "WebP"},
                                           {"pbm|pgm|ppm", "Netpbm"},
                                           {"dcm|dicom|ima", "DICOM"},
                                           {RAW_EXTENSIONS, "raw"}};
  for (size_t i = 0; i < SOURCE_COUNT(formats) && *path_name(path) != '.'; ++i)
    if (text_is_one_of(path_extension(path), formats[i][0]))
      return formats[i][1];
  return NULL;
}

typedef struct file_head {
  size_t size;
  char bytes[256];
} file_head;

#define STARTS_WITH(head, signature)                                                               \
  ((head)->size >= sizeof(signature) - 1 &&                                                        \
   !memcmp((head)->bytes, signature, sizeof(signature) - 1))

/* A user block of 512 bytes or a higher power of two may come first, as in MATLAB's files. */
static bool is_hdf5(const input_file *file) {
  source_failure ignored;
  char bytes[sizeof HDF5_SIGNATURE - 1];
  for (uint64_t offset = 0; !input_read(file, offset, sizeof bytes, bytes, &ignored);
       offset = offset ? 2 * offset : 512)
    if (!memcmp(bytes, HDF5_SIGNATURE, sizeof bytes))
      return true;
  return false;
}

static const source_format *text_format(const file_head *head, const char *extension) {
  /* Dropping all but ASCII sees through byte order marks and UTF-16. */
  char text[sizeof head->bytes + 1] = {0};
  for (size_t i = 0, used = 0; i < head->size; ++i)
    if (head->bytes[i] && !(head->bytes[i] & 0x80))
      text[used++] = head->bytes[i];
  const char *start = text_trim(text);
  if (text_starts_with(start, "NRRD") || text_is_one_of(extension, "nrrd|nhdr"))
    return &nrrd;
  if (text_starts_with(start, "ObjectType") || text_starts_with(start, "NDims") ||
      text_is_one_of(extension, "mhd|mha"))
    return &metaimage;
  return NULL;
}

static const source_format *recognise(const input_file *file, const file_head *head) {
  const char *extension = path_extension(file->path);
  if (STARTS_WITH(head, "BM") && !text_is_one_of(extension, RAW_EXTENSIONS))
    return &bmp;
  if (STARTS_WITH(head, "II*\0") || STARTS_WITH(head, "MM\0*") || STARTS_WITH(head, "II+\0") ||
      STARTS_WITH(head, "MM\0+"))
    return &tiff;
  if (STARTS_WITH(head, "\x89PNG"))
    return &png;
  if (STARTS_WITH(head, "CDF\1") || STARTS_WITH(head, "CDF\2") || STARTS_WITH(head, "CDF\5"))
    return &netcdf;
  const source_format *format = text_format(head, extension);
  if (!format && is_hdf5(file))
    return text_is_one_of(extension, "nc|nc4|cdf|netcdf") ? &netcdf : &hdf5;
  return format;
}

static isoslab_status read_head(const input_file *file, file_head *head, source_failure *failure) {
  head->size = SOURCE_MIN(file->size, sizeof head->bytes);
  return input_read(file, 0, head->size, head->bytes, failure);
}

static isoslab_status refuse_unknown(const input_file *file, const file_head *head,
                                     source_failure *failure) {
  const char *extension = path_extension(file->path);
  if (!file->size)
    return FAIL_FILE(failure, file->path, "truncated: the file is empty");
  if (text_is_one_of(extension, RAW_EXTENSIONS))
    return FAIL_ARGUMENT(failure, file->path,
                         "raw data has no header, so give its dimensions and type, or open the "
                         ".mhd or .nhdr file that describes it");
  const char *foreign =
      STARTS_WITH(head, "\xff\xd8\xff") ? "JPEG" : format_of_foreign_slice(file->path);
  if (foreign)
    return FAIL_FILE(failure, file->path,
                     "it is %s, which Isoslab does not read; save it as TIFF or PNG", foreign);
  if (format_names_picture(file->path) || text_is_one_of(extension, "h5|hdf5|nc"))
    return FAIL_FILE(failure, file->path, "damaged or truncated: it does not start as a .%s file",
                     extension);
  return FAIL_FILE(failure, file->path,
                   "unknown format; this Isoslab reads %s. If it is raw, give its dimensions and "
                   "type",
                   isoslab_source_formats());
}

isoslab_status format_of_file(const input_file *file, const source_format **format,
                              source_failure *failure) {
  file_head head;
  SOURCE_TRY(read_head(file, &head, failure));
  *format = head.size ? recognise(file, &head) : NULL;
  if (!*format)
    return refuse_unknown(file, &head, failure);
  if (!(*format)->codec && !(*format)->open)
    return FAIL_ABSENT(failure, file->path, (*format)->name, (*format)->library);
  return ISOSLAB_OK;
}

static bool holds_picture(isoslab_status (*list)(const char *, text_list *, source_failure *),
                          const char *path) {
  text_list paths = {0};
  source_failure ignored;
  bool found = false;
  if (!list(path, &paths, &ignored))
    for (size_t i = 0; i < paths.count && !found; ++i)
      found = format_names_picture(paths.items[i]);
  text_list_clear(&paths);
  return found;
}

int isoslab_source_can_read(const char *path) {
  if (!path)
    return 0;
  if (path_is_folder(path))
    return holds_picture(paths_in_folder, path);
  source_failure ignored;
  input_file file;
  if (input_open(&file, path, &ignored))
    return !path_exists(path) && holds_picture(paths_matching, path);
  file_head head;
  const bool known = !read_head(&file, &head, &ignored) && recognise(&file, &head);
  input_close(&file);
  return known || text_is_one_of(path_extension(path), RAW_EXTENSIONS);
}
