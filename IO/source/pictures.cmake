# Stacks of pictures, and TIFF volumes.
isoslab_add_sources(bmp.c locate.c natural_order.c picture.c picture_stack.c skyscan_log.c
                    slice_numbers.c stack_names.c voxel_size.c)

find_package(json-c CONFIG REQUIRED)
target_link_libraries(isoslab_io PRIVATE json-c::json-c)

# 4.5 is the first libtiff whose messages can be caught without taking over the whole process's.
find_package(TIFF 4.5 QUIET)
isoslab_use_library(TIFF "${TIFF_FOUND}" LIBRARIES TIFF::TIFF
                    SOURCES imagej.c tiff.c tiff_axes.c tiff_decode.c tiff_file.c tiff_page.c
                            tiff_resolution.c tiff_shaped.c tiff_tags.c tiff_volume.c)
find_package(EXPAT QUIET)
isoslab_use_library(EXPAT "${EXPAT_FOUND}" LIBRARIES EXPAT::EXPAT)
get_target_property(picture_libraries isoslab_io ISOSLAB_LIBRARIES)
if(TIFF IN_LIST picture_libraries AND EXPAT IN_LIST picture_libraries)
  isoslab_add_sources(ome.c ome_xml.c)
endif()
find_package(PNG 1.6 QUIET)
isoslab_use_library(PNG "${PNG_FOUND}" LIBRARIES PNG::PNG SOURCES png.c)
