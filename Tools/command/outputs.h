/* The names of the files that a job writes. From -o out.ply, a series gives out_0000.ply and so on,
 * the indices out.pvd and out.ply.series, and out.ply.manifest. */
#ifndef ISOSLAB_COMMAND_OUTPUTS_H
#define ISOSLAB_COMMAND_OUTPUTS_H

#include "inputs.h"

#include <isoslab_sink.h>

/* Zeros are a job that writes nothing. Only a series has what follows step_count. */
typedef struct output_set {
  char **steps;
  size_t step_count;
  char *stem; /* the path without its extension */
  int names_index;
  char *manifest;
  char *pvd;
  char *series; /* NULL for VTK XML steps, which the .pvd serves */
} output_set;

/* `path` has an extension. If that is .pvd, even one volume is a series, with steps that end in
 * `xml_extension`. If that is NULL, a series has no index. Refuses to overwrite an input. Free the
 * set after a failure too. */
outcome outputs_name(output_set *outputs, const char *path, const char *xml_extension,
                     const input_set *inputs);
void outputs_free(output_set *outputs);

/* Opens a file before the work, so that one that cannot be written shows at once. Destroy it after
 * a failure too. */
outcome outputs_open(const char *path, isoslab_output **output);

#define VOLUME_ENDINGS ".tif, .nrrd, .nii.gz, .nii, .zarr, .vti, .raw or .nc"
/* For the `take` of a volume's -o. Returns NULL, or what it expected. */
const char *outputs_take_volume(const char **output, const char *value);
/* Refuses a volume's file or store that is also an input. */
outcome outputs_check_volume(const input_set *inputs, const char *path);
/* What follows the value of -o, or NULL. Call it before the flags are parsed. */
const char *word_after_output(int count, char **arguments);

int has_extension(const char *path, const char *extension);
const char *name_within_folder(const char *path);

#endif
