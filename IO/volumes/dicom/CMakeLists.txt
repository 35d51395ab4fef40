target_sources(isoslab_io PRIVATE
  dicom_codecs.c
  dicom_file.c
  dicom_grid.c
  dicom_header.c
  dicom_input.c
  dicom_pixels.c
  dicom_series.c)

isoslab_find_library(CHARLS charls charls/charls.h)
if(with_CHARLS)
  target_sources(isoslab_io PRIVATE jpeg_ls.c)
endif()

isoslab_find_library(OPENJPEG openjp2 openjpeg.h openjpeg-2.5 openjpeg-2.4)
if(with_OPENJPEG)
  target_sources(isoslab_io PRIVATE jpeg_2000.c)
endif()

# GDCM's own CMake package fails unless all its tools and wrappers are installed.
find_path(ISOSLAB_GDCM_INCLUDE_DIR gdcmjpeg/16/jpeglib.h PATH_SUFFIXES gdcm-3.2 gdcm-3.1 gdcm-3.0)
set(gdcm_found "${ISOSLAB_GDCM_INCLUDE_DIR}")
set(gdcm_libraries "")
foreach(bits 8 12 16)
  find_library(ISOSLAB_GDCM_jpeg${bits}_LIBRARY gdcmjpeg${bits})
  list(APPEND gdcm_libraries "${ISOSLAB_GDCM_jpeg${bits}_LIBRARY}")
  if(NOT ISOSLAB_GDCM_jpeg${bits}_LIBRARY)
    set(gdcm_found FALSE)
  endif()
endforeach()
isoslab_use_library(GDCM "${gdcm_found}" LIBRARIES ${gdcm_libraries})
if(NOT with_GDCM)
  return()
endif()

foreach(bits 8 12 16)
  set(part isoslab_gdcm_jpeg${bits})
  add_library(${part} OBJECT gdcm_jpeg.c)
  isoslab_target_defaults(${part})
  set_target_properties(${part} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(${part} SYSTEM PRIVATE "${ISOSLAB_GDCM_INCLUDE_DIR}/gdcmjpeg/${bits}")
  target_compile_definitions(${part} PRIVATE GDCM_JPEG_FUNCTION=decode_jpeg${bits})
  target_sources(isoslab_io PRIVATE $<TARGET_OBJECTS:${part}>)
endforeach()
