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
  text.c)
