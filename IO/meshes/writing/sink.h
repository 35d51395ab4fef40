/* The members of a mesh sink. */
#ifndef ISOSLAB_IO_SINK_H
#define ISOSLAB_IO_SINK_H

#include "meshes/writing/mesh_file.h"

struct isoslab_sink {
  isoslab_output *output;
  mesh_file file; /* open while it has an encoder */
  /* What isoslab_sink_writer() was given. */
  const char *chain_path;
  isoslab_sink_options chain_options;
};

#endif
