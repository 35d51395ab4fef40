target_sources(isoslab_base PRIVATE
  drafts.c
  files.c
  folders.c
  launchers.c
  libraries.c
  machine.c
  memory.c
  process.c
  text.c
  threads.c)
