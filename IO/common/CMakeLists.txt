target_sources(isoslab_io PRIVATE
  decimal.c
  errors.c
  escape.c
  file_stamp.c
  frame.c
  input_file.c
  length_unit.c
  natural_order.c
  output.c
  paths.c
  picture_url.c
  png_writer.c
  text.c)

# The GNU C library has iconv() built in. Where a libiconv is installed, as by conda, its header
# comes first.
find_library(ISOSLAB_ICONV_LIBRARY iconv)
if(ISOSLAB_ICONV_LIBRARY)
  target_link_libraries(isoslab_io PRIVATE "${ISOSLAB_ICONV_LIBRARY}")
endif()
