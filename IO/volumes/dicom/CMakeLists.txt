target_sources(isoslab_io PRIVATE
  dicom_codecs.c
  dicom_file.c
  dicom_grid.c
  dicom_header.c
  dicom_input.c
  dicom_pixels.c
  dicom_series.c)

# GDCM's own CMake package fails unless all its tools and wrappers are installed.
find_path(ISOSLAB_GDCM_INCLUDE_DIR gdcmjpeg/16/jpeglib.h PATH_SUFFIXES gdcm-3.2 gdcm-3.1 gdcm-3.0)
set(gdcm_found "${ISOSLAB_GDCM_INCLUDE_DIR}")
set(gdcm_libraries "")
foreach(part MSFF DSED Common jpeg8 jpeg12 jpeg16)
  find_library(ISOSLAB_GDCM_${part}_LIBRARY gdcm${part})
  list(APPEND gdcm_libraries "${ISOSLAB_GDCM_${part}_LIBRARY}")
  if(NOT ISOSLAB_GDCM_${part}_LIBRARY OR NOT CMAKE_CXX_COMPILER)
    set(gdcm_found FALSE)
  endif()
endforeach()
isoslab_use_library(GDCM "${gdcm_found}")
if(NOT with_GDCM)
  return()
endif()

# Loading GDCM takes 20 ms, which only those who read compressed DICOM should wait for.
add_library(isoslab_gdcm MODULE gdcm_module.cxx)
isoslab_target_defaults(isoslab_gdcm)
set_target_properties(isoslab_gdcm PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_include_directories(isoslab_gdcm SYSTEM PRIVATE "${ISOSLAB_GDCM_INCLUDE_DIR}")
target_link_libraries(isoslab_gdcm PRIVATE ${gdcm_libraries})
foreach(bits 8 12 16)
  set(part isoslab_gdcm_jpeg${bits})
  add_library(${part} OBJECT gdcm_jpeg.c)
  isoslab_target_defaults(${part})
  set_target_properties(${part} PROPERTIES C_VISIBILITY_PRESET hidden)
  target_include_directories(${part} SYSTEM PRIVATE "${ISOSLAB_GDCM_INCLUDE_DIR}/gdcmjpeg/${bits}")
  target_compile_definitions(${part} PRIVATE GDCM_JPEG_FUNCTION=gdcm_decode_jpeg${bits})
  target_link_libraries(isoslab_gdcm PRIVATE ${part})
endforeach()
add_dependencies(isoslab_io isoslab_gdcm)
set_source_files_properties(dicom_codecs.c TARGET_DIRECTORY isoslab_io PROPERTIES
  COMPILE_DEFINITIONS "ISOSLAB_GDCM_MODULE=\"$<TARGET_FILE_NAME:isoslab_gdcm>\"")
install(TARGETS isoslab_gdcm LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
