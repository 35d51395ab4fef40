target_sources(isoslab_base PRIVATE
  drafts.c
  files.c
  threads.c)
