target_sources(isoslab_io PRIVATE measure_tables.c table.c)
