target_sources(isoslab_objects PRIVATE check/process.c check/trials.c check/verdict.c)
