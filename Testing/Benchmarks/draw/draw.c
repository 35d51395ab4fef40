/* Times the way from an isovalue to images, and the frames of an orbit, at 1920 x 1080.
 * Usage: isoslab_draw_benchmark SCALE DEVICE...
 * SCALE shrinks the volumes and the image. It fails if two devices give different images. */
#include "../noise.h"
#include "isoslab_draw.h"
#include "runtime/system.h"
#include "runtime/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 9 };

typedef struct benchmark_case {
  const char *name;
  isoslab_type type;
  int dims[3];
  double isovalue;
} benchmark_case;

static const benchmark_case cases[] = {{"small", ISOSLAB_UINT16, {256, 256, 256}, 1365.5},
                                       {"rock", ISOSLAB_UINT8, {1000, 1000, 570}, 85.5}};

/* A filter's context and a mapper's, with what each made last. */
typedef struct scene {
  isoslab_volume volume;
  double scale;
  isoslab_context *contouring, *drawing;
  isoslab_mesh *mesh;
  isoslab_handle mesh_handle;
  isoslab_images *images;
} scene;

static void require(isoslab_status status, const isoslab_context *context) {
  if (status != ISOSLAB_OK) {
    fprintf(stderr, "%s\n", isoslab_error(context));
    exit(1);
  }
}

static void fill_rows(void *user, uint64_t begin, uint64_t end) {
  const isoslab_volume *volume = user;
  const uint32_t nx = (uint32_t)volume->dims[0], ny = (uint32_t)volume->dims[1];
  float row[1000];
  for (uint64_t i = begin; i < end; i++) {
    noise_row(row, nx, (uint32_t)(i % ny), (uint32_t)(i / ny));
    for (uint32_t x = 0; x < nx; x++)
      if (volume->type == ISOSLAB_UINT8)
        ((uint8_t *)volume->samples)[i * nx + x] = (uint8_t)(255 * row[x]);
      else
        ((uint16_t *)volume->samples)[i * nx + x] = (uint16_t)(4095 * row[x]);
  }
}

/* ParaView's camera after a reset, turned about the volume's middle and then zoomed. */
static isoslab_view view_of(const scene *own, double azimuth, double elevation, double zoom) {
  const int64_t *dims = own->volume.dims;
  const double half[3] = {(double)dims[0] / 2, (double)dims[1] / 2, (double)dims[2] / 2};
  const double radius = hypot(half[0], hypot(half[1], half[2])), distance = radius / sin(M_PI / 12);
  const double a = azimuth * M_PI / 180, e = elevation * M_PI / 180;
  const double axes[3][3] = {{cos(a), 0, -sin(a)},
                             {-sin(a) * sin(e), cos(e), -cos(a) * sin(e)},
                             {sin(a) * cos(e), sin(e), cos(a) * cos(e)}};
  isoslab_view view = isoslab_view_defaults();
  view.width = (int)(1920 * own->scale);
  view.height = (int)(1080 * own->scale);
  view.world_to_eye[11] = -distance;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      view.world_to_eye[4 * i + j] = axes[i][j];
      view.world_to_eye[4 * i + 3] -= axes[i][j] * half[j];
    }
  view.eye_to_clip[5] = zoom / tan(M_PI / 12);
  view.eye_to_clip[0] = view.eye_to_clip[5] * view.height / view.width;
  view.eye_to_clip[10] = -distance / radius;
  view.eye_to_clip[11] = radius - distance * distance / radius;
  view.eye_to_clip[14] = -1;
  view.eye_to_clip[15] = 0;
  return view;
}

/* These three return seconds. */
static double contour(scene *own, double isovalue, bool keeps_mesh) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &isovalue;
  options.isovalue_count = 1;
  options.with_offsets = 1;
  options.mesh_handle = own->mesh_handle = keeps_mesh ? isoslab_new_handle() : 0;
  isoslab_mesh_destroy(own->mesh);
  require(isoslab_contour(own->contouring, &own->volume, &options, &own->mesh), own->contouring);
  return isoslab_last_report(own->contouring)->total_seconds;
}

static double draw(scene *own, isoslab_view view) {
  isoslab_drawn_mesh mesh = isoslab_drawn_mesh_defaults();
  mesh.point_count = own->mesh->point_count;
  mesh.triangle_count = own->mesh->triangle_count;
  mesh.points = own->mesh->points;
  mesh.triangles = own->mesh->triangles;
  mesh.normals = own->mesh->normals;
  mesh.points_handle = mesh.triangles_handle = mesh.normals_handle = own->mesh_handle;
  isoslab_images_destroy(own->images);
  require(isoslab_draw(own->drawing, &view, &mesh, 1, &own->images), own->drawing);
  return isoslab_last_report(own->drawing)->total_seconds;
}

static double stream(scene *own, double isovalue, isoslab_view view) {
  isoslab_contour_options options = isoslab_contour_defaults();
  options.isovalues = &isovalue;
  options.isovalue_count = 1;
  options.count_only = 1;
  options.view = &view;
  isoslab_mesh *counted;
  require(isoslab_contour(own->contouring, &own->volume, &options, &counted), own->contouring);
  isoslab_mesh_destroy(counted);
  return isoslab_last_report(own->contouring)->total_seconds;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_median(const char *what, double *seconds, size_t count) {
  qsort(seconds, count, sizeof *seconds, compare);
  printf("  %-34s %8.2f ms\n", what, 1000 * seconds[count / 2]);
}

/* Returns a checksum of the orbits' last images. */
static uint64_t time_device(scene *own, const benchmark_case *input, const char *device) {
  double plain[RUNS], kept[RUNS], first[RUNS], frames[RUNS];
  own->contouring = isoslab_context_create();
  own->drawing = isoslab_context_create();
  require(isoslab_set_device(own->contouring, device), own->contouring);
  require(isoslab_set_device(own->drawing, device), own->drawing);
  require(isoslab_open_devices(own->contouring), own->contouring);
  double slowest = 0;
  for (int run = 0; run < RUNS; run++) {
    plain[run] = contour(own, input->isovalue + run % 2, false);
    slowest = run > 0 ? fmax(slowest, plain[run]) : 0;
  }
  for (int run = 0; run < RUNS; run++) {
    kept[run] = contour(own, input->isovalue + run % 2, true);
    first[run] = draw(own, view_of(own, 30, 20, 1));
  }
  const isoslab_report *report = isoslab_last_report(own->drawing);
  printf("%s on %s: %llu triangles, %llu bytes uploaded to draw them\n", input->name,
         report->device, (unsigned long long)report->triangle_count,
         (unsigned long long)report->uploaded_bytes);
  print_median("contour", plain, RUNS);
  print_median("the slowest after the first", &slowest, 1);
  print_median("contour that keeps its mesh", kept, RUNS);
  print_median("its first frame", first, RUNS);
  const struct {
    const char *name;
    double azimuth, elevation, step, zoom;
  } orbits[] = {{"a frame from the front", 0, 0, 0, 1},
                {"a frame of an orbit", 30, 20, 40, 1},
                {"the same at 8 times the zoom", 30, 20, 40, 8},
                {"the same at 64 times the zoom", 30, 20, 40, 64}};
  uint64_t sum = 0;
  for (size_t i = 0; i < sizeof orbits / sizeof *orbits; i++) {
    for (int run = 0; run < RUNS; run++)
      frames[run] = draw(own, view_of(own, orbits[i].azimuth + run * orbits[i].step,
                                      orbits[i].elevation, orbits[i].zoom));
    print_median(orbits[i].name, frames, RUNS);
    const uint64_t size = sizeof(float) * own->images->width * own->images->height;
    sum += isoslab_checksum(own->drawing, own->images->depths, size) +
           isoslab_checksum(own->drawing, own->images->normals, size);
  }
  for (int run = 0; run < 3; run++)
    frames[run] = stream(own, input->isovalue, view_of(own, 30, 20, 1));
  print_median("contour drawn without a mesh", frames, 3);
  isoslab_context_destroy(own->contouring);
  isoslab_context_destroy(own->drawing);
  return sum;
}

int main(int count, char **arguments) {
  const double scale = count > 2 ? strtod(arguments[1], NULL) : 0;
  if (!(scale >= 0.01 && scale <= 1)) {
    fputs("usage: isoslab_draw_benchmark SCALE DEVICE...   (SCALE is from 0.01 to 1)\n", stderr);
    return 2;
  }
  bool differs = false;
  for (const benchmark_case *input = cases; input < cases + sizeof cases / sizeof *cases; input++) {
    scene own = {.volume = isoslab_volume_defaults(), .scale = scale};
    int64_t *dims = own.volume.dims;
    for (int axis = 0; axis < 3; axis++)
      dims[axis] = (int64_t)(input->dims[axis] * scale);
    own.volume.type = input->type;
    own.volume.handle = isoslab_new_handle();
    own.volume.samples = malloc(dims[0] * dims[1] * dims[2] * isoslab_type_size(input->type));
    isoslab_team *team = isoslab_team_create(isoslab_core_count());
    isoslab_parallel_for(team, dims[1] * dims[2], 1024, fill_rows, &own.volume);
    isoslab_team_destroy(team);
    const uint64_t expected = time_device(&own, input, arguments[2]);
    for (int i = 3; i < count; i++)
      differs |= time_device(&own, input, arguments[i]) != expected;
    isoslab_mesh_destroy(own.mesh);
    isoslab_images_destroy(own.images);
    free((void *)own.volume.samples);
  }
  puts(differs ? "The devices' images differ." : "All devices gave the same images.");
  return differs;
}
