/* Finds the parts of a surface that have the solid on both sides, and so are no boundary.
 *
 * That can change only where another face touches. So neighbours that none touches share one test,
 * and the others are cut into parts along the lines of contact. */
#include "distance/solid.h"

/* A line of contact that is nearer than this to a part's rim does not cut it. */
#define RIM_WIDTH (1.0 / ISOSLAB_SUBCELLS)
#define MOST_CORNERS 12

/* The polygon is convex, and runs counter-clockwise about its normal. */
typedef struct polygon {
  double corners[MOST_CORNERS][3], normal[3];
  int count;
} polygon;

static void subtract(const double a[3], const double b[3], double difference[3]) {
  for (int axis = 0; axis < 3; axis++)
    difference[axis] = a[axis] - b[axis];
}

static void blend(const double a[3], const double b[3], double share, double point[3]) {
  for (int axis = 0; axis < 3; axis++)
    point[axis] = a[axis] + share * (b[axis] - a[axis]);
}

static bool normalize(double vector[3]) {
  double length = sqrt(isoslab_dot(vector, vector));
  for (int axis = 0; axis < 3 && length > 0; axis++)
    vector[axis] /= length;
  return length > 0;
}

/* Returns false for a needle-shaped face, whose normal is only rounding noise. */
static bool load_polygon(const isoslab_distance_job *job, uint32_t face, polygon *own) {
  isoslab_locate_corners(job, face, own->corners);
  own->count = 3;
  return isoslab_area_vector(own->corners, own->normal) > 1e-10 && normalize(own->normal);
}

/* ---- Winding numbers ---- */

typedef struct ray {
  const isoslab_distance_job *job;
  double x;
  int64_t y, z, winding, given;
} ray;

static bool cross_face(void *user, uint32_t index) {
  ray *own = user;
  const isoslab_face *face = &isoslab_faces_of(own->job)[index];
  if (face->weight == 0)
    return false;
  isoslab_projected_triangle projection;
  double x;
  isoslab_cast_projection(own->job, index, &projection);
  int turn = isoslab_cross_projection(&projection, own->y, own->z, &x);
  if (turn && x > own->x) {
    own->winding += (int64_t)turn * face->weight;
    own->given += (int64_t)turn * face->given;
  }
  return false;
}

int64_t isoslab_winding_at(const isoslab_distance_job *job, const double point[3], int64_t *given) {
  ray own = {
      job, point[0], llrint(point[1] * ISOSLAB_SUBCELLS), llrint(point[2] * ISOSLAB_SUBCELLS),
      0,   0};
  const isoslab_bounds box = {{point[0], point[1], point[2]}, {INFINITY, point[1], point[2]}};
  isoslab_search_box(job, &box, 2.0 / ISOSLAB_SUBCELLS, cross_face, &own);
  *given = own.given;
  return own.winding;
}

static void step_aside(const polygon *own, int side, double point[3]) {
  for (int axis = 0; axis < 3; axis++) {
    point[axis] = side * ISOSLAB_CONTACT * own->normal[axis];
    for (int i = 0; i < own->count; i++)
      point[axis] += own->corners[i][axis] / own->count;
  }
}

bool isoslab_point_beside(const isoslab_distance_job *job, uint32_t face, int side,
                          double point[3]) {
  polygon own;
  bool has_area = load_polygon(job, face, &own);
  step_aside(&own, side, point);
  return has_area;
}

static bool is_buried(const isoslab_distance_job *job, uint32_t face, const polygon *part) {
  int outward = isoslab_faces_of(job)[face].weight < 0 ? -1 : 1;
  for (int turn = 0; turn < 2; turn++) {
    double point[3];
    step_aside(part, turn ? -outward : outward, point);
    if (isoslab_winding_at(job, point, &(int64_t){0}) == 0)
      return false;
  }
  return true;
}

/* ---- Lines of contact ---- */

typedef struct contact {
  const isoslab_distance_job *job;
  uint32_t face;
  const polygon *part;
  bool takes_any; /* else only a line that cuts the part */
  double inward[MOST_CORNERS][3];
  double ends[2][3];
} contact;

/* Finds where a face meets the part's plane. Returns false if it does not, or lies in the plane. */
static bool meet_plane(contact *own, uint32_t other) {
  double corners[3][3], heights[3], offset[3];
  isoslab_locate_corners(own->job, other, corners);
  for (int i = 0; i < 3; i++) {
    subtract(corners[i], own->part->corners[0], offset);
    heights[i] = isoslab_dot(offset, own->part->normal);
    heights[i] = fabs(heights[i]) > ISOSLAB_CONTACT ? heights[i] : 0;
  }
  if (heights[0] == 0 && heights[1] == 0 && heights[2] == 0)
    return false;
  int count = 0;
  for (int from = 0; from < 3; from++) {
    int to = (from + 1) % 3;
    if (heights[from] == 0 || heights[from] * heights[to] < 0)
      blend(corners[from], corners[to],
            heights[from] == 0 ? 0 : heights[from] / (heights[from] - heights[to]),
            own->ends[count++]);
  }
  if (count == 1)
    memcpy(own->ends[1], own->ends[0], sizeof *own->ends);
  return count > 0;
}

/* Returns the share of the line that lies more than `depth` inside the part, or a negative
 * number if none does. */
static double share_within(const contact *own, double depth) {
  double low = 0, high = 1, offset[3], depths[2];
  for (int i = 0; i < own->part->count && low <= high; i++) {
    for (int end = 0; end < 2; end++) {
      subtract(own->ends[end], own->part->corners[i], offset);
      depths[end] = isoslab_dot(offset, own->inward[i]) - depth;
    }
    if (depths[0] < 0 && depths[1] < 0)
      return -1;
    if (depths[0] < 0)
      low = fmax(low, depths[0] / (depths[0] - depths[1]));
    else if (depths[1] < 0)
      high = fmin(high, depths[0] / (depths[0] - depths[1]));
  }
  return high - low;
}

static bool touches(void *user, uint32_t other) {
  contact *own = user;
  const isoslab_face *faces = isoslab_faces_of(own->job);
  int shared = 0;
  for (int i = 0; i < 9; i++)
    shared += faces[own->face].vertices[i / 3] == faces[other].vertices[i % 3];
  if (faces[other].weight == 0 || shared > 1 || !meet_plane(own, other))
    return false;
  if (own->takes_any && shared == 0)
    return share_within(own, -ISOSLAB_CONTACT) >= 0;
  double along[3], across[3];
  subtract(own->ends[1], own->ends[0], along);
  isoslab_cross(own->part->normal, along, across);
  return share_within(own, RIM_WIDTH) * sqrt(isoslab_dot(across, across)) > RIM_WIDTH;
}

static bool find_contact(contact *own) {
  const polygon *part = own->part;
  isoslab_bounds box = isoslab_no_bounds();
  for (int i = 0; i < part->count; i++) {
    double edge[3];
    subtract(part->corners[(i + 1) % part->count], part->corners[i], edge);
    isoslab_cross(part->normal, edge, own->inward[i]);
    if (!normalize(own->inward[i]))
      return false;
    isoslab_include_point(&box, part->corners[i]);
  }
  return isoslab_search_box(own->job, &box, ISOSLAB_CONTACT, touches, own);
}

/* ---- Parts of a face ---- */

static void add_corner(polygon *own, const double point[3]) {
  if (own->count < MOST_CORNERS)
    memcpy(own->corners[own->count++], point, sizeof *own->corners);
}

/* Splits a polygon along the line through two points. Each half has at most one corner more than
 * the whole. */
static void split(const polygon *whole, const double from[3], const double to[3],
                  polygon halves[2]) {
  double along[3], across[3], offset[3], heights[MOST_CORNERS];
  subtract(to, from, along);
  isoslab_cross(whole->normal, along, across);
  normalize(across);
  for (int i = 0; i < whole->count; i++) {
    subtract(whole->corners[i], from, offset);
    heights[i] = isoslab_dot(offset, across);
    heights[i] = fabs(heights[i]) > RIM_WIDTH / 4 ? heights[i] : 0;
  }
  for (int side = 0; side < 2; side++) {
    memcpy(halves[side].normal, whole->normal, sizeof whole->normal);
    halves[side].count = 0;
    for (int i = 0; i < whole->count; i++) {
      int next = (i + 1) % whole->count;
      if (side ? heights[i] <= 0 : heights[i] >= 0)
        add_corner(&halves[side], whole->corners[i]);
      if (heights[i] * heights[next] < 0) {
        blend(whole->corners[i], whole->corners[next], heights[i] / (heights[i] - heights[next]),
              offset);
        add_corner(&halves[side], offset);
      }
    }
  }
}

/* Stores triangle `index` of the polygon's fan, from 0 to count - 3, and returns its area. */
static double fan_corners(const polygon *own, int index, double corners[3][3]) {
  for (int i = 0; i < 3; i++)
    memcpy(corners[i], own->corners[i ? index + i : 0], sizeof *corners);
  return isoslab_area_vector(corners, (double[3]){0});
}

static double area_of(const polygon *own) {
  double area = 0, corners[3][3];
  for (int i = 0; i + 2 < own->count; i++)
    area += fan_corners(own, i, corners);
  return area;
}

static isoslab_triangle *fan_triangle(const isoslab_distance_job *job, const polygon *own,
                                      int index, isoslab_triangle *triangle) {
  fan_corners(own, index, triangle->corners);
  isoslab_shape_triangle(job, triangle);
  return triangle;
}

static bool is_wanted(const isoslab_distance_job *job, const polygon *part,
                      const isoslab_carving *carving) {
  isoslab_triangle triangle;
  for (int i = 0; i + 2 < part->count; i++)
    if (!carving->wants || carving->wants(carving->user, fan_triangle(job, part, i, &triangle)))
      return true;
  return false;
}

/* Only the smaller half recurses, which bounds the depth. */
static void carve(const isoslab_distance_job *job, uint32_t face, polygon part,
                  const isoslab_carving *carving) {
  for (;;) {
    if (!is_wanted(job, &part, carving))
      return;
    contact line = {.job = job, .face = face, .part = &part};
    polygon halves[2];
    if (part.count == MOST_CORNERS)
      split(&part, part.corners[0], part.corners[MOST_CORNERS / 2], halves);
    else if (find_contact(&line))
      split(&part, line.ends[0], line.ends[1], halves);
    else
      break;
    const double areas[2] = {area_of(&halves[0]), area_of(&halves[1])};
    if (fmin(areas[0], areas[1]) < RIM_WIDTH * RIM_WIDTH / 16)
      break;
    carve(job, face, halves[areas[1] < areas[0]], carving);
    part = halves[areas[1] >= areas[0]];
  }
  const bool is_part_buried = is_buried(job, face, &part);
  isoslab_triangle triangle;
  for (int i = 0; i + 2 < part.count; i++)
    carving->take(carving->user, fan_triangle(job, &part, i, &triangle), is_part_buried);
}

void isoslab_carve_face(const isoslab_distance_job *job, uint32_t face,
                        const isoslab_carving *carving) {
  uint8_t state = job->is_signed ? isoslab_faces_of(job)[face].state : ISOSLAB_FACE_EXPOSED;
  polygon whole;
  if (state == ISOSLAB_FACE_MIXED && load_polygon(job, face, &whole)) {
    carve(job, face, whole, carving);
  } else if (state == ISOSLAB_FACE_EXPOSED || state == ISOSLAB_FACE_BURIED) {
    isoslab_triangle triangle;
    isoslab_load_triangle(job, face, &triangle);
    carving->take(carving->user, &triangle, state == ISOSLAB_FACE_BURIED);
  }
}

/* ---- All faces ---- */

static void mark_if_touched(isoslab_distance_job *job, uint64_t index) {
  isoslab_face *face = &isoslab_faces_of(job)[index];
  polygon whole;
  contact line = {.job = job, .face = (uint32_t)index, .part = &whole, .takes_any = true};
  if (face->state != ISOSLAB_FACE_SPARE &&
      (!load_polygon(job, line.face, &whole) || find_contact(&line)))
    face->state = ISOSLAB_FACE_MIXED;
}

/* Appends a face to `order`, and all faces that are connected to it through neighbours that no
 * other face touches. Returns the new length. */
static uint32_t grow_group(const isoslab_solid *solid, uint32_t start, uint32_t length) {
  solid->faces[start].is_grouped = true;
  solid->order[length++] = start;
  for (uint32_t at = length - 1; at < length; at++)
    for (int i = 0; i < 3; i++) {
      uint32_t other = solid->faces[solid->order[at]].neighbours[i];
      if (other == ISOSLAB_NO_FACE || solid->faces[other].is_grouped ||
          solid->faces[other].state != ISOSLAB_FACE_EXPOSED)
        continue;
      solid->faces[other].is_grouped = true;
      solid->order[length++] = other;
    }
  return length;
}

/* A group is buried if its first, middle and last face are. If they disagree, as where a gap is
 * barely wider than a contact, each face is tested by itself. */
static void judge_groups(void *user, uint64_t begin, uint64_t end) {
  const isoslab_solid *solid = user;
  const uint32_t *starts = (const void *)solid->half_edges;
  for (uint64_t group = begin; group < end; group++) {
    const uint32_t first = starts[group], last = starts[group + 1] - 1;
    const uint32_t samples[3] = {first, first + (last - first) / 2, last};
    int buried_count = 0;
    for (int i = 0; i < 3; i++) {
      polygon whole;
      load_polygon(solid->job, solid->order[samples[i]], &whole);
      buried_count += is_buried(solid->job, solid->order[samples[i]], &whole);
    }
    for (uint32_t at = first; at <= last && buried_count > 0; at++)
      solid->faces[solid->order[at]].state =
          buried_count == 3 ? ISOSLAB_FACE_BURIED : ISOSLAB_FACE_MIXED;
  }
}

isoslab_status isoslab_find_buried_faces(isoslab_solid *solid) {
  isoslab_distance_job *job = solid->job;
  ISOSLAB_TRY(isoslab_for_triangles(job, mark_if_touched));
  /* the half-edges are no longer needed */
  uint32_t *starts = (void *)solid->half_edges, group_count = 0;
  starts[0] = 0;
  for (uint32_t i = 0; i < job->options.triangle_count; i++)
    if (solid->faces[i].state == ISOSLAB_FACE_EXPOSED && !solid->faces[i].is_grouped) {
      starts[group_count + 1] = grow_group(solid, i, starts[group_count]);
      group_count++;
    }
  isoslab_parallel_for(job->worker->team, group_count, 16, judge_groups, solid);
  return ISOSLAB_OK;
}
