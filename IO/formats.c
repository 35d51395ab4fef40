/* The table of file formats, and the public questions that it answers. */
#include "common/formats.h"

#include "common/paths.h"
#include "meshes/reading/reader.h"
#include "meshes/writing/mesh_file.h"
#include "volumes/fields/field.h"
#include "volumes/picture.h"

#define SIGNATURE(bytes)                                                                           \
  { bytes, sizeof(bytes) - 1 }

/* The build defines each ISOSLAB_WITH_<LIBRARY> as 1 or 0. */
const file_format file_formats[] = {
    {
        .name = "BMP",
        .extensions = "bmp|dib",
        .kind = FORMAT_PICTURE,
        .signatures = {SIGNATURE("BM")},
        .codec = &bmp_codec,
    },
    {
        .name = "TIFF",
        .extensions = "tif|tiff|btf|tf8",
        .kind = FORMAT_PICTURE,
        .signatures = {SIGNATURE("II*\0"), SIGNATURE("MM\0*"), SIGNATURE("II+\0"),
                       SIGNATURE("MM\0+")},
        .library = "libtiff",
#if ISOSLAB_WITH_TIFF
        .codec = &tiff_codec,
        .open_volume = tiff_volume_open,
#endif
    },
    {
        .name = "PNG",
        .extensions = "png",
        .kind = FORMAT_PICTURE,
        .signatures = {SIGNATURE("\x89PNG")},
        .codec = &png_codec,
    },
    {
        .name = "raw",
        .extensions = "raw|bin|vol|dat|img",
        .kind = FORMAT_RAW,
        .open_volume = raw_open,
    },
    {
        .name = "MetaImage",
        .extensions = "mhd|mha",
        .kind = FORMAT_VOLUME,
        .keywords = {"ObjectType", "NDims"},
        .open_volume = metaimage_open,
    },
    {
        .name = "NRRD",
        .extensions = "nrrd|nhdr",
        .kind = FORMAT_VOLUME,
        .keywords = {"NRRD"},
        .open_volume = nrrd_open,
        .field_id = ISOSLAB_FIELD_NRRD,
        .write_field = write_nrrd,
    },
    {
        .name = "HDF5",
        .extensions = "h5|hdf5",
        .kind = FORMAT_VOLUME,
        .may_be_hdf5 = true,
        .library = "libhdf5",
#if ISOSLAB_WITH_HDF5
        .open_volume = hdf5_open,
#endif
    },
    {
        .name = "NetCDF",
        .extensions = "nc|nc4|cdf|netcdf",
        .kind = FORMAT_VOLUME,
        .signatures = {SIGNATURE("CDF\1"), SIGNATURE("CDF\2"), SIGNATURE("CDF\5")},
        .may_be_hdf5 = true,
        .library = "libnetcdf",
#if ISOSLAB_WITH_NETCDF
        .open_volume = netcdf_open,
#endif
        .field_id = ISOSLAB_FIELD_NETCDF,
        .write_field = write_netcdf,
    },
    {.name = "Zarr", .extensions = "zarr", .open_volume = zarr_open}, /* a folder */
    {.name = "VTI", .extensions = "vti", .field_id = ISOSLAB_FIELD_VTI, .write_field = write_vti},

    {.name = "PLY",
     .extensions = "ply",
     .mesh_id = ISOSLAB_MESH_PLY,
     .read_mesh = read_ply,
     .mesh_encoder = &ply_encoder},
    {.name = "STL",
     .extensions = "stl",
     .mesh_id = ISOSLAB_MESH_STL,
     .read_mesh = read_stl,
     .mesh_encoder = &stl_encoder},
    {.name = "OBJ",
     .extensions = "obj",
     .mesh_id = ISOSLAB_MESH_OBJ,
     .read_mesh = read_obj,
     .mesh_encoder = &obj_encoder},
    {.name = "VTP", .extensions = "vtp", .mesh_id = ISOSLAB_MESH_VTP, .mesh_encoder = &vtp_encoder},
    {.name = "glTF",
     .extensions = "glb",
     .mesh_id = ISOSLAB_MESH_GLB,
     .mesh_encoder = &glb_encoder},
    {
        .name = "3MF",
        .extensions = "3mf",
        .library = "zlib",
        .mesh_id = ISOSLAB_MESH_3MF,
#if ISOSLAB_WITH_ZLIB
        .mesh_encoder = &three_mf_encoder,
#endif
    },

    {.name = "JPEG",
     .extensions = "jpg|jpeg|jpe|jfif",
     .kind = FORMAT_FOREIGN,
     .signatures = {SIGNATURE("\xff\xd8\xff")}},
    {.name = "JPEG 2000", .extensions = "jp2|j2k", .kind = FORMAT_FOREIGN},
    {.name = "GIF", .extensions = "gif", .kind = FORMAT_FOREIGN},
    {.name = "WebP", .extensions = "webp", .kind = FORMAT_FOREIGN},
    {.name = "Netpbm", .extensions = "pbm|pgm|ppm", .kind = FORMAT_FOREIGN},
    {.name = "DICOM", .extensions = "dcm|dicom|ima", .kind = FORMAT_FOREIGN},
    {.name = NULL}};

const file_format *format_by_extension(const char *path) {
  const char *extension = path ? path_extension(path) : NULL;
  const file_format *format = file_formats;
  while (format->name && !text_is_one_of(extension, format->extensions))
    ++format;
  return format;
}

const file_format *format_by_mesh_id(isoslab_mesh_format id) {
  const file_format *format = file_formats;
  while (format->name && !(id != ISOSLAB_MESH_UNKNOWN && format->mesh_id == id))
    ++format;
  return format;
}

const file_format *format_by_field_id(isoslab_field_format id) {
  const file_format *format = file_formats;
  while (format->name && !(format->write_field && format->field_id == id))
    ++format;
  return format;
}

static const file_format *format_to_write(const char *path) {
  const file_format *format = format_by_extension(path);
  if (!format->name)
    return format;
  const char *extension = path_extension(path);
  const bool is_first = strlen(extension) == strcspn(format->extensions, "|") &&
                        text_starts_with(format->extensions, extension);
  return is_first ? format : format_by_extension(NULL);
}

isoslab_mesh_format isoslab_mesh_format_of(const char *path) {
  return format_to_write(path)->mesh_id;
}

isoslab_field_format isoslab_field_format_of(const char *path) {
  return format_to_write(path)->field_id;
}

int isoslab_path_names_mesh(const char *path) {
  return format_by_extension(path)->read_mesh != NULL;
}

static char source_formats[256];

static void list_source_formats(void) {
  for (const file_format *format = file_formats; format->name; ++format) {
    const size_t used = strlen(source_formats);
    if (format->codec || format->open_volume)
      snprintf(source_formats + used, sizeof source_formats - used, "%s%s", used ? ", " : "",
               format->name);
  }
}

const char *isoslab_source_formats(void) {
  static isoslab_once once = ISOSLAB_ONCE_INIT;
  isoslab_call_once(&once, list_source_formats);
  return source_formats;
}
