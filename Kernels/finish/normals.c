#include "finish/normals.h"

#include "finish/places.h"

/* A unit normal's length in the sums, which then hold 2^14 triangles. */
#define UNIT 131072.0
#define GRAIN 8192

void isoslab_face_share(const void *points, bool has_double_points, const uint32_t *ids,
                        int32_t share[3]) {
  const isoslab_vector_double first = isoslab_place_of(points, has_double_points, ids[0]);
  isoslab_vector_double normal = isoslab_cross_double(
      isoslab_minus_double(isoslab_place_of(points, has_double_points, ids[1]), first),
      isoslab_minus_double(isoslab_place_of(points, has_double_points, ids[2]), first));
  if (!isoslab_normalize_double(&normal))
    normal = isoslab_make_double(0, 0, 0);
  share[0] = (int32_t)(UNIT * normal.x);
  share[1] = (int32_t)(UNIT * normal.y);
  share[2] = (int32_t)(UNIT * normal.z);
}

void isoslab_sums_to_normal(void *sums) {
  int32_t sum[3];
  memcpy(sum, sums, sizeof sum);
  isoslab_vector normal = ISOSLAB_VECTOR((float)sum[0], (float)sum[1], (float)sum[2]);
  if (!isoslab_normalize_float(&normal))
    normal = ISOSLAB_VECTOR(0, 0, 1);
  memcpy(sums, &normal, sizeof normal);
}

typedef struct whole_mesh {
  const void *points;
  bool has_double_points;
  const uint32_t *triangles;
  uint32_t point_count;
  float *normals;
} whole_mesh;

static void clear_sums(void *user, uint64_t begin, uint64_t end) {
  memset(((const whole_mesh *)user)->normals + 3 * begin, 0, 3 * (end - begin) * sizeof(float));
}

static void add_shares(void *user, uint64_t begin, uint64_t end) {
  const whole_mesh mesh = *(const whole_mesh *)user;
  for (const uint32_t *ids = mesh.triangles + 3 * begin; ids < mesh.triangles + 3 * end; ids += 3) {
    if (ids[0] >= mesh.point_count)
      continue;
    int32_t share[3];
    isoslab_face_share(mesh.points, mesh.has_double_points, ids, share);
    for (int corner = 0; corner < 3; corner++)
      isoslab_add_share(mesh.normals + 3 * (uint64_t)ids[corner], share, 1);
  }
}

static void convert_sums(void *user, uint64_t begin, uint64_t end) {
  for (uint64_t point = begin; point < end; point++)
    isoslab_sums_to_normal(((const whole_mesh *)user)->normals + 3 * point);
}

void isoslab_face_normals(isoslab_team *team, const void *points, bool has_double_points,
                          uint32_t point_count, const uint32_t *triangles, uint32_t triangle_count,
                          float *normals) {
  whole_mesh mesh = {points, has_double_points, triangles, point_count, NULL};
  mesh.normals = normals;
  isoslab_parallel_for(team, point_count, GRAIN, clear_sums, &mesh);
  isoslab_parallel_for(team, triangle_count, GRAIN, add_shares, &mesh);
  isoslab_parallel_for(team, point_count, GRAIN, convert_sums, &mesh);
}
