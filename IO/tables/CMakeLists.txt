target_sources(isoslab_io PRIVATE flow_table.c measure_tables.c table.c)
