# Stacks of pictures, and TIFF volumes.
isoslab_add_sources(bmp.c locate.c natural_order.c picture.c picture_stack.c stack_names.c)

# 4.5 is the first libtiff whose messages can be caught without taking over the whole process's.
find_package(TIFF 4.5 QUIET)
isoslab_use_library(TIFF "${TIFF_FOUND}" LIBRARIES TIFF::TIFF
                    SOURCES imagej.c tiff.c tiff_decode.c tiff_file.c tiff_page.c)
find_package(PNG 1.6 QUIET)
isoslab_use_library(PNG "${PNG_FOUND}" LIBRARIES PNG::PNG SOURCES png.c)
