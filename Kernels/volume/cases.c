/* Marching cubes: Lorensen and Cline, SIGGRAPH 1987. Marching tetrahedra: Doi and Koide, 1991.
 * The surface's outline is traced over the cell's faces, and each loop is then filled. Tables that
 * follow a connectivity: Lachaud and Montanvert, Graphical Models 62, 2000. */
#include "volume/cases.h"

#include "volume/grid.h"

#include "platform/threads.h"
#include <math.h>

enum { MAX_LOOP = 12 };

/* Which corners a cell joins, besides those of one phase that share an edge. */
typedef enum cut_rule {
  JOIN_OUTSIDE_ON_FACES, /* across a face's diagonal, as classic marching cubes does */
  JOIN_ALL_OUTSIDE,      /* across the cell's diagonal too */
  JOIN_ALL_INSIDE,
  JOIN_IN_TETRAHEDRA,
  RULE_COUNT
} cut_rule;

typedef struct segment {
  isoslab_cut_point from, to;
} segment;

typedef struct loop {
  const isoslab_cell_shape *shape;
  int length;
  bool is_reversed; /* the points run against the triangles' winding */
  isoslab_cut_point points[MAX_LOOP];
  int apex[MAX_LOOP][MAX_LOOP]; /* the third point of the triangle on the chord from i to j */
} loop;

static isoslab_cut_point between(int a, int b) {
  return (isoslab_cut_point){(uint8_t)(a < b ? a : b), (uint8_t)(a < b ? b : a)};
}

static bool same_point(isoslab_cut_point a, isoslab_cut_point b) {
  return a.low == b.low && a.high == b.high;
}

static int face_length(const int face[4]) {
  return face[3] < 0 ? 3 : 4;
}

/* One segment for each run of inside corners, from the edge that enters it to the one that leaves.
 * To join the runs, it goes to the edge that leaves the run before. */
static int trace_faces(const isoslab_cell_shape *shape, unsigned inside, bool joins_inside,
                       segment *segments) {
  int count = 0;
  for (int f = 0; f < shape->face_count; f++) {
    const int *face = shape->faces[f];
    int length = face_length(face);
    for (int i = 0; i < length; i++) {
      int last = (i + 1) % length;
      if (inside >> face[i] & 1 || !(inside >> face[last] & 1))
        continue;
      segments[count].from = between(face[i], face[last]);
      if (joins_inside)
        for (last = i; !(inside >> face[last] & 1);)
          last = (last + length - 1) % length;
      while (inside >> face[(last + 1) % length] & 1)
        last = (last + 1) % length;
      segments[count++].to = between(face[last], face[(last + 1) % length]);
    }
  }
  return count;
}

static bool share_face(const isoslab_cell_shape *shape, isoslab_cut_point a, isoslab_cut_point b) {
  unsigned ends = 1u << a.low | 1u << a.high | 1u << b.low | 1u << b.high;
  for (int f = 0; f < shape->face_count; f++) {
    unsigned corners = 0;
    for (int i = 0; i < face_length(shape->faces[f]); i++)
      corners |= 1u << shape->faces[f][i];
    if ((ends & ~corners) == 0)
      return true;
  }
  return false;
}

static double chord_cost(const loop *outline, int i, int j) {
  if (j == i + 1 || (i == 0 && j == outline->length - 1))
    return 0;
  isoslab_cut_point a = outline->points[i], b = outline->points[j];
  const double(*corners)[3] = outline->shape->corners;
  double square = 0;
  for (int axis = 0; axis < 3; axis++) {
    double step =
        corners[a.low][axis] + corners[a.high][axis] - corners[b.low][axis] - corners[b.high][axis];
    square += step * step;
  }
  /* The neighbour could lay the same chord, and that edge would have four triangles. */
  return share_face(outline->shape, a, b) ? 1e6 : square;
}

/* The triangulation with the shortest chords, by dynamic programming over spans of the loop. */
static void choose_chords(loop *outline) {
  double cost[MAX_LOOP][MAX_LOOP] = {{0}};
  for (int span = 2; span < outline->length; span++) {
    for (int i = 0, j = span; j < outline->length; i++, j++) {
      cost[i][j] = INFINITY;
      for (int k = i + 1; k < j; k++) {
        double total = cost[i][k] + cost[k][j] + chord_cost(outline, i, j);
        if (total < cost[i][j]) {
          cost[i][j] = total;
          outline->apex[i][j] = k;
        }
      }
    }
  }
}

/* Orders points by the middles of their edges: along z, then y, then x. */
static bool comes_before(const loop *outline, int i, int j) {
  isoslab_cut_point a = outline->points[i], b = outline->points[j];
  const double(*corners)[3] = outline->shape->corners;
  for (int axis = 2; axis >= 0; axis--) {
    double own = corners[a.low][axis] + corners[a.high][axis];
    double other = corners[b.low][axis] + corners[b.high][axis];
    if (own != other)
      return own < other;
  }
  return false;
}

/* Lists a loop from its first point towards the earlier of that point's neighbours. Equally short
 * chords are then chosen alike from both sides, so two labels have the same triangles on a wall. */
static loop in_standard_order(const loop *outline) {
  const int length = outline->length;
  int first = 0;
  for (int i = 1; i < length; i++)
    first = comes_before(outline, i, first) ? i : first;
  loop ordered = *outline;
  ordered.is_reversed = comes_before(outline, (first + length - 1) % length, (first + 1) % length);
  for (int i = 0; i < length; i++)
    ordered.points[i] = outline->points[(first + (ordered.is_reversed ? length - i : i)) % length];
  return ordered;
}

static size_t fill(const loop *outline, int i, int j, isoslab_cut_point (*triangles)[3]) {
  if (j - i < 2)
    return 0;
  int k = outline->apex[i][j];
  triangles[0][0] = outline->points[i];
  triangles[0][1 + outline->is_reversed] = outline->points[k];
  triangles[0][2 - outline->is_reversed] = outline->points[j];
  size_t count = 1 + fill(outline, i, k, triangles + 1);
  return count + fill(outline, k, j, triangles + count);
}

static size_t fill_loops(const isoslab_cell_shape *shape, unsigned inside, bool joins_inside,
                         isoslab_cut_point (*triangles)[3]) {
  segment segments[MAX_LOOP];
  int unused = trace_faces(shape, inside, joins_inside, segments);
  size_t count = 0;
  while (unused > 0) {
    loop outline = {.shape = shape};
    isoslab_cut_point next = segments[0].from;
    for (int i = 0; i < unused; i++) {
      if (!same_point(segments[i].from, next))
        continue;
      outline.points[outline.length++] = next;
      next = segments[i].to;
      segments[i] = segments[--unused];
      i = -1;
    }
    if (shape->is_two_sided)
      outline = in_standard_order(&outline);
    choose_chords(&outline);
    count += fill(&outline, 0, outline.length - 1, triangles + count);
  }
  return count;
}

size_t isoslab_cut_cell(const isoslab_cell_shape *shape, unsigned inside,
                        isoslab_cut_point (*triangles)[3]) {
  return fill_loops(shape, inside, false, triangles);
}

/* Corner c of the cube lies at (c & 1, c >> 1 & 1, c >> 2). */
static isoslab_cell_shape shape_on_cube(int face_count, const int (*faces)[4], bool is_capped) {
  isoslab_cell_shape shape = {.face_count = face_count, .is_two_sided = is_capped};
  memcpy(shape.faces, faces, face_count * sizeof *faces);
  for (int corner = 0; corner < 8; corner++)
    for (int axis = 0; axis < 3; axis++)
      shape.corners[corner][axis] = corner >> axis & 1;
  return shape;
}

/* The low and the high face along z, y and x. Each starts at its lowest corner. */
static const int cube_faces[6][4] = {{0, 2, 3, 1}, {4, 5, 7, 6}, {0, 1, 5, 4},
                                     {2, 6, 7, 3}, {0, 4, 6, 2}, {1, 3, 7, 5}};

static bool are_opposite_corners(unsigned corners) {
  return corners == 0x81 || corners == 0x42 || corners == 0x24 || corners == 0x18;
}

/* Joins the loops around two opposite corners. Each segment cuts off its corner on one face, and
 * makes a triangle with the point on the other corner's edge that runs across that face. */
static size_t lay_tube(const isoslab_cell_shape *cube, unsigned inside,
                       isoslab_cut_point (*triangles)[3]) {
  segment segments[MAX_LOOP];
  int count = trace_faces(cube, inside, false, segments);
  for (int i = 0; i < count; i++) {
    isoslab_cut_point from = segments[i].from, to = segments[i].to;
    int corner = from.low == to.low || from.low == to.high ? from.low : from.high;
    int along_face = (from.low ^ from.high) | (to.low ^ to.high);
    triangles[i][0] = from;
    triangles[i][1] = to;
    triangles[i][2] = between(corner ^ along_face, corner ^ 7);
  }
  return (size_t)count;
}

static size_t cut_cube(cut_rule rule, bool is_capped, unsigned inside,
                       isoslab_cut_point (*triangles)[3]) {
  isoslab_cell_shape cube = shape_on_cube(6, cube_faces, is_capped);
  bool joins_inside = rule == JOIN_ALL_INSIDE;
  if (rule != JOIN_OUTSIDE_ON_FACES && are_opposite_corners(joins_inside ? inside : inside ^ 0xff))
    return lay_tube(&cube, inside, triangles);
  return fill_loops(&cube, inside, joins_inside, triangles);
}

/* The six tetrahedra fan around the diagonal from corner 0 to corner 7. */
static size_t cut_tetrahedra(bool is_capped, unsigned inside, isoslab_cut_point (*triangles)[3]) {
  static const int ring[7] = {1, 3, 2, 6, 4, 5, 1};
  size_t count = 0;
  for (int i = 0; i < 6; i++) {
    int a = ring[i], b = ring[i + 1];
    const int faces[4][4] = {{0, b, a, -1}, {0, a, 7, -1}, {a, b, 7, -1}, {0, 7, b, -1}};
    isoslab_cell_shape tetrahedron = shape_on_cube(4, faces, is_capped);
    count += isoslab_cut_cell(&tetrahedron, inside, triangles + count);
  }
  return count;
}

static uint8_t edge_code(isoslab_cut_point point) {
  uint32_t rank = 0;
  while (isoslab_edge_step(rank) != (uint32_t)(point.low ^ point.high))
    rank++;
  return (uint8_t)(point.low * 8 + rank);
}

/* Appends a fan over a convex outline to a cap's entry. Like the surface, it faces lower values. */
static void add_fan(uint8_t *entry, const uint8_t *outline, int length, bool is_below) {
  for (int i = 1, apex = length / 2; i + 1 < length; i++) {
    uint8_t *codes = entry + 1 + 3 * entry[0]++;
    codes[0] = outline[apex];
    codes[1 + is_below] = outline[(apex + i) % length];
    codes[2 - is_below] = outline[(apex + i + 1) % length];
  }
}

/* Covers one phase of a face: in one piece if the rule joins that phase, else run by run. */
static void cap_face(uint8_t *entry, const int face[4], cut_rule rule, unsigned inside,
                     bool is_below) {
  bool is_joined = is_below != (rule == JOIN_ALL_INSIDE);
  unsigned closed = is_below ? ~inside : inside;
  int corner_count = face_length(face), start = 0, length = 0;
  while (start + 1 < corner_count && closed >> face[start] & 1)
    start++;
  uint8_t outline[6];
  for (int i = start; i < start + corner_count; i++) {
    int from = face[i % corner_count], to = face[(i + 1) % corner_count];
    if ((closed >> from ^ closed >> to) & 1)
      outline[length++] = edge_code(between(from, to));
    if (closed >> to & 1) {
      outline[length++] = edge_code(between(to, to));
    } else if (!is_joined) {
      add_fan(entry, outline, length, is_below);
      length = 0;
    }
  }
  add_fan(entry, outline, length, is_below);
}

static void add_caps(uint8_t *table, cut_rule rule, unsigned inside, bool is_below) {
  for (uint32_t face = 0; face < 6; face++) {
    const int *square = cube_faces[4 - face / 2 * 2 + face % 2];
    uint8_t *entry = table + isoslab_cap_start(is_below, face, inside);
    entry[0] = 0;
    if (rule != JOIN_IN_TETRAHEDRA)
      cap_face(entry, square, rule, inside, is_below);
    for (int half = 1; half <= 2 && rule == JOIN_IN_TETRAHEDRA; half++)
      cap_face(entry, (const int[]){square[0], square[half], square[half + 1], -1}, rule, inside,
               is_below);
  }
}

static void generate_table(uint8_t *table, cut_rule rule, bool is_capped) {
  for (unsigned inside = 0; inside < 256; inside++) {
    isoslab_cut_point triangles[ISOSLAB_MAX_CELL_TRIANGLES][3];
    size_t count = rule == JOIN_IN_TETRAHEDRA ? cut_tetrahedra(is_capped, inside, triangles)
                                              : cut_cube(rule, is_capped, inside, triangles);
    table[inside] = (uint8_t)count;
    for (size_t i = 0; i < 3 * count; i++)
      table[isoslab_case_start(inside) + i] = edge_code(triangles[i / 3][i % 3]);
    add_caps(table, rule, inside, false);
    add_caps(table, rule, inside, true);
  }
}

/* Each table is made when it is first wanted. */
static const uint8_t *table_of(cut_rule rule, bool is_capped) {
  static isoslab_mutex mutex = ISOSLAB_MUTEX_INIT;
  static uint8_t tables[RULE_COUNT][2][ISOSLAB_TABLE_SIZE];
  static bool is_made[RULE_COUNT][2];
  if (!__atomic_load_n(&is_made[rule][is_capped], __ATOMIC_ACQUIRE)) {
    isoslab_lock(&mutex);
    if (!is_made[rule][is_capped]) {
      generate_table(tables[rule][is_capped], rule, is_capped);
      __atomic_store_n(&is_made[rule][is_capped], true, __ATOMIC_RELEASE);
    }
    isoslab_unlock(&mutex);
  }
  return tables[rule][is_capped];
}

const uint8_t *isoslab_case_table(isoslab_method method) {
  return table_of(method == ISOSLAB_MARCHING_CUBES ? JOIN_OUTSIDE_ON_FACES : JOIN_IN_TETRAHEDRA,
                  false);
}

const uint8_t *isoslab_contour_table(const isoslab_contour_options *options) {
  if (options->cap == ISOSLAB_CAP_NONE)
    return isoslab_case_table(options->method);
  if (options->method != ISOSLAB_MARCHING_CUBES)
    return table_of(JOIN_IN_TETRAHEDRA, true);
  bool joins_inside = (options->cap == ISOSLAB_CAP_ABOVE) == (options->connectivity == 26);
  return table_of(joins_inside ? JOIN_ALL_INSIDE : JOIN_ALL_OUTSIDE, true);
}
