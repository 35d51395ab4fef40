/* The table of file formats, and the public questions that it answers. */
#include "common/formats.h"

#include "common/paths.h"
#include "meshes/reading/reader.h"
#include "meshes/writing/mesh_file.h"
#include "volumes/fields/field.h"
#include "volumes/picture.h"

#define SIGNATURE(bytes)                                                                           \
  { bytes, sizeof(bytes) - 1, 0 }
#define SIGNATURE_AT(offset, bytes)                                                                \
  { bytes, sizeof(bytes) - 1, offset }
#define UNREAD(title, endings, way_on)                                                             \
  .name = (title), .extensions = (endings), .kind = FORMAT_UNREAD, .advice = (way_on)

#define BY_BIO_FORMATS "convert it to OME-TIFF, as Bio-Formats does"
#define BY_EXPORT "export it as TIFF slices, DICOM or raw data"
#define BY_NIFTI "convert it to NIfTI"
#define BY_PARAVIEW "open it with ParaView's own reader"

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
    {
        .name = "VTI",
        .extensions = "vti|pvti",
        .kind = FORMAT_VOLUME,
        .keywords = {"<VTKFile type=\"ImageData"},
        .library = "expat",
#if ISOSLAB_WITH_EXPAT
        .open_volume = vti_open,
#endif
        .field_id = ISOSLAB_FIELD_VTI,
        .write_field = write_vti,
    },
    {
        .name = "VTK",
        .extensions = "vtk",
        .kind = FORMAT_VOLUME,
        .keywords = {"# vtk DataFile"},
        .open_volume = legacy_vtk_open,
    },
    {
        .name = "JPEG",
        .extensions = "jpg|jpeg|jpe|jfif",
        .kind = FORMAT_PICTURE,
        .is_preview = true,
        .signatures = {SIGNATURE("\xff\xd8\xff")},
        .library = "libjpeg",
#if ISOSLAB_WITH_JPEG
        .codec = &jpeg_codec,
#endif
    },
    {
        .name = "DICOM",
        .extensions = "dcm|dicom|ima|dic",
        .kind = FORMAT_VOLUME,
        .signatures = {SIGNATURE_AT(128, "DICM")},
        .open_volume = dicom_open,
    },
    {
        .name = "NIfTI",
        .extensions = "nii|hdr",
        .kind = FORMAT_VOLUME,
        .may_be_packed = true,
        .signatures = {SIGNATURE_AT(344, "n+1\0"), SIGNATURE_AT(344, "ni1\0"),
                       SIGNATURE_AT(4, "n+2\0"), SIGNATURE_AT(4, "ni2\0")},
        .library = "libnifti2",
#if ISOSLAB_WITH_NIFTI
        .open_volume = nifti_open,
#endif
    },
    {
        .name = "MRC",
        .extensions = "mrc|map|ccp4|mrcs|rec",
        .kind = FORMAT_VOLUME,
        .may_be_packed = true,
        .signatures = {SIGNATURE_AT(208, "MAP ")},
        .open_volume = mrc_open,
    },
    {
        .name = "NumPy",
        .extensions = "npy",
        .kind = FORMAT_VOLUME,
        .signatures = {SIGNATURE("\x93NUMPY")},
        .open_volume = npy_open,
    },
    {
        .name = "Amira",
        .extensions = "am|amiramesh",
        .kind = FORMAT_VOLUME,
        .keywords = {"# AmiraMesh", "# Avizo"},
        .open_volume = amira_open,
    },
    {
        .name = "VGI",
        .extensions = "vgi",
        .kind = FORMAT_VOLUME,
        .keywords = {"{volume1}"},
        .open_volume = vgi_open,
    },
    {
        .name = "Nikon XTekCT",
        .extensions = "xtekct",
        .kind = FORMAT_VOLUME,
        .keywords = {"[XTekCT]"},
        .open_volume = xtekct_open,
    },
    {
        .name = "Phoenix PCR",
        .extensions = "pcr",
        .kind = FORMAT_VOLUME,
        .keywords = {"[VolumeData]"},
        .open_volume = pcr_open,
    },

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
    {
        .name = "VTP",
        .extensions = "vtp",
        .library = "expat",
        .mesh_id = ISOSLAB_MESH_VTP,
#if ISOSLAB_WITH_EXPAT
        .read_mesh = read_vtp,
#endif
        .mesh_encoder = &vtp_encoder,
    },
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

    {.name = "JPEG 2000", .extensions = "jp2|j2k", .kind = FORMAT_FOREIGN},
    {.name = "GIF", .extensions = "gif", .kind = FORMAT_FOREIGN},
    {.name = "WebP", .extensions = "webp", .kind = FORMAT_FOREIGN},
    {.name = "Netpbm", .extensions = "pbm|pgm|ppm", .kind = FORMAT_FOREIGN},

    {UNREAD("Zeiss CZI", "czi", BY_BIO_FORMATS), .signatures = {SIGNATURE("ZISRAWFILE")}},
    {UNREAD("Leica LIF", "lif|lof|xlef", BY_BIO_FORMATS)},
    {UNREAD("Nikon ND2", "nd2", BY_BIO_FORMATS), .signatures = {SIGNATURE("\xda\xce\xbe\x0a")}},
    {UNREAD("Olympus OIB, OIF, OIR or VSI", "oib|oif|oir|vsi", BY_BIO_FORMATS)},
    {UNREAD("DeltaVision", "dv|r3d", BY_BIO_FORMATS)},
    {UNREAD("Gatan DigitalMicrograph", "dm3|dm4", BY_BIO_FORMATS)},
    {UNREAD("Image Cytometry Standard", "ics|ids", BY_BIO_FORMATS)},
    {UNREAD("FITS", "fits|fts", BY_BIO_FORMATS), .signatures = {SIGNATURE("SIMPLE  =")}},
    {UNREAD("Zeiss Xradia TXM", "txm|txrm|xrm", BY_EXPORT)},
    {UNREAD("Scanco ISQ or AIM", "isq|aim", BY_EXPORT), .signatures = {SIGNATURE("CTDATA-HEADER")}},
    {UNREAD("a VGStudio project", "vgl", BY_EXPORT)},
    {UNREAD("Fraunhofer REK", "rek", BY_EXPORT)},
    {UNREAD("a Phoenix scan's settings", "pca", "open the .pcr file of its reconstruction")},
    {UNREAD("FreeSurfer MGH", "mgh|mgz", BY_NIFTI)},
    {UNREAD("Philips PAR/REC", "par", BY_NIFTI)},
    {UNREAD("AFNI", "brik|head", BY_NIFTI)},
    {UNREAD("GIPL", "gipl", BY_NIFTI)},
    {UNREAD("SLC", "slc", BY_PARAVIEW)},
    {UNREAD("SEG-Y", "sgy|segy", BY_PARAVIEW)},
    {UNREAD("OpenVDB", "vdb", BY_PARAVIEW)},
    {UNREAD("a VTK grid that is no image", "vtr|vts|vtu|vtm|pvtr|pvts|pvtu", BY_PARAVIEW)},
    {UNREAD("a MATLAB file before version 7.3", "mat", "save it with -v7.3")},
    {UNREAD("a NumPy archive", "npz", "unpack it, and open one of its .npy files")},
    {UNREAD("an archive", "zip|tar|tgz|7z|rar", "unpack it"), .signatures = {SIGNATURE("PK\3\4")}},
    {UNREAD("a compressed file", "gz|bz2|xz|zst", "unpack it")},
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
  const file_format *format = format_by_extension(path);
  return format->read_mesh || format->mesh_id == ISOSLAB_MESH_VTP;
}

static char source_formats[512];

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
