/* Contours a small field with the C library. Build it with CMake, or with:
 * cc paraboloid.c $(pkg-config --cflags --libs isoslab) */
#include <isoslab.h>

#include <inttypes.h>
#include <stdio.h>

int main(void) {
  static float samples[21][21][21];
  for (int z = -10; z <= 10; z++)
    for (int y = -10; y <= 10; y++)
      for (int x = -10; x <= 10; x++)
        samples[z + 10][y + 10][x + 10] = (float)(100 - x * x - y * y - z * z);

  isoslab_context *context = isoslab_context_create();

  isoslab_volume volume = isoslab_volume_defaults();
  volume.samples = samples;
  volume.type = ISOSLAB_FLOAT32;
  volume.dims[0] = volume.dims[1] = volume.dims[2] = 21;
  volume.handle = isoslab_new_handle();

  double isovalue = 75.5;
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &isovalue;
  options.isovalue_count = 1;

  isoslab_mesh *mesh;
  isoslab_status status = isoslab_contour(context, &volume, &options, &mesh);
  if (status == ISOSLAB_OK)
    printf("%" PRIu64 " points and %" PRIu64 " triangles on %s\n", mesh->point_count,
           mesh->triangle_count, isoslab_last_report(context)->device);
  else
    fprintf(stderr, "%s\n", isoslab_error(context));
  isoslab_mesh_destroy(mesh);
  isoslab_context_destroy(context);
  return status != ISOSLAB_OK;
}
