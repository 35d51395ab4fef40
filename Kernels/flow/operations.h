/* All arithmetic on the unknowns. An operation does one item, and returns its term of a sum.
 *
 * Item 0 of every vector is zero, and a missing neighbour is item 0, so nothing branches. Lengths
 * are in units of the finest spacing, and every equation is divided by a voxel's volume. */
#ifndef ISOSLAB_FLOW_OPERATIONS_H
#define ISOSLAB_FLOW_OPERATIONS_H

#include "runtime/dialect.h"

/* A voxel's `faces` has two bits for each side, in the order -x, +x, -y, +y, -z, +z. They hold the
 * side's conductance: 0 for a wall, 1 towards a pore, and 2 for an end face, which is half as far.
 *
 * A voxel owns the velocities on its three low sides. Those on the image's high faces belong to
 * phantom voxels beyond them, which lack FLOW_IS_PORE, and whose pressure stays zero. */
#define FLOW_END_FACE 2
#define FLOW_IS_PORE (1 << 12)
#define FLOW_SIDE(faces, side) ((int32_t)((faces) >> 2 * (side)) & 3)

/* Rows of a coarse level are padded with item 0 to these lengths, which few of them exceed. */
#define FLOW_LEAST_EDGES 6
#define FLOW_LEAST_CHILDREN 4
/* The nodes of the level that is solved by its inverse are padded to a multiple of this. */
#define FLOW_DENSE_STEP 8

/* The items of one launch: `count` from `first` on, and with two colours also `to_black` further.
 */
typedef struct flow_step {
  int32_t first, count, to_black, colour_count;
  int32_t axis;
  float slopes[3], weights[3]; /* 1 / spacing, and its square; 0 across a plane image */
  float a, b, c;
} flow_step;

typedef ISOSLAB_GLOBAL const float *flow_in;
typedef ISOSLAB_GLOBAL float *flow_out;
typedef ISOSLAB_GLOBAL const int32_t *flow_items;
typedef ISOSLAB_GLOBAL const uint32_t *flow_words;
typedef ISOSLAB_GLOBAL const uint16_t *flow_faces;

ISOSLAB_INLINE int32_t flow_link(const flow_step *s, flow_items links, int side, int32_t i) {
  return (links + (int64_t)side * 2 * s->to_black)[i];
}

ISOSLAB_INLINE float flow_divide(float value, float divisor) {
  const float quotient = value / (divisor > 0 ? divisor : 1.0F);
  return divisor > 0 ? quotient : 0.0F;
}

/* ---- Vectors ---- */

ISOSLAB_INLINE float flow_clear(const flow_step *s, int32_t i, flow_out x) {
  (void)s;
  x[i] = 0;
  return 0;
}

ISOSLAB_INLINE float flow_combine(const flow_step *s, int32_t i, flow_in x, flow_out y) {
  y[i] = s->a * x[i] + s->b * y[i];
  return 0;
}

ISOSLAB_INLINE float flow_combine_three(const flow_step *s, int32_t i, flow_in x, flow_in y,
                                        flow_out z) {
  z[i] = s->a * x[i] + s->b * y[i] + s->c * z[i];
  return 0;
}

ISOSLAB_INLINE float flow_dot(const flow_step *s, int32_t i, flow_in x, flow_in y) {
  (void)s;
  return x[i] * y[i];
}

/* ---- Laplace's equation on the voxels ---- */

ISOSLAB_INLINE int32_t flow_pore_faces(int32_t faces) {
  return faces & FLOW_IS_PORE ? faces : 0;
}

/* The potential is `a` on the inlet. Stores the net inflow, and sums the dissipation. Differences
 * come first, so that rounding errors are small beside the currents and not just the potentials. */
ISOSLAB_INLINE float flow_conduct(const flow_step *s, int32_t i, flow_items links, flow_faces faces,
                                  flow_in x, flow_out inflow) {
  const int32_t open = flow_pore_faces(faces[i]);
  float net = 0, power = 0;
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int32_t low = FLOW_SIDE(open, 2 * axis), high = FLOW_SIDE(open, 2 * axis + 1);
    const float before = x[flow_link(s, links, 2 * axis, i)] + (float)(low >> 1) * s->a - x[i];
    const float after = x[flow_link(s, links, 2 * axis + 1, i)] - x[i];
    net += s->weights[axis] * ((float)low * before + (float)high * after);
    power += s->weights[axis] * ((float)low * before * before + (float)(high & 2) * after * after);
  }
  inflow[i] = net;
  return power;
}

ISOSLAB_INLINE float flow_diagonal(const flow_step *s, int32_t faces) {
  const int32_t open = flow_pore_faces(faces);
  float sum = 0;
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++)
    sum += s->weights[axis] * (float)(FLOW_SIDE(open, 2 * axis) + FLOW_SIDE(open, 2 * axis + 1));
  return sum;
}

ISOSLAB_INLINE float flow_around(const flow_step *s, int32_t i, flow_items links, flow_in x) {
  float sum = 0;
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++)
    sum += s->weights[axis] *
           (x[flow_link(s, links, 2 * axis, i)] + x[flow_link(s, links, 2 * axis + 1, i)]);
  return sum;
}

ISOSLAB_INLINE float flow_start_voxel(const flow_step *s, int32_t i, flow_faces faces, flow_in rhs,
                                      flow_out x) {
  x[i] = flow_divide(rhs[i], flow_diagonal(s, faces[i]));
  return 0;
}

ISOSLAB_INLINE float flow_relax_voxel(const flow_step *s, int32_t i, flow_items links,
                                      flow_faces faces, flow_in rhs, flow_out x) {
  x[i] = flow_divide(rhs[i] + flow_around(s, i, links, x), flow_diagonal(s, faces[i]));
  return 0;
}

/* For a voxel that has only been started. */
ISOSLAB_INLINE float flow_voxel_residual(const flow_step *s, int32_t i, flow_items links, flow_in x,
                                         flow_out residual) {
  residual[i] = flow_around(s, i, links, x);
  return 0;
}

/* ---- Laplace's equation on a coarse level. `ground` is a node's conductance to the ends. ---- */

/* Gives the inflow from a node's neighbours and the ends, and stores its total conductance. */
ISOSLAB_INLINE float flow_gather(int32_t i, float own, flow_words rows, flow_items edges,
                                 flow_in weights, flow_in ground, flow_in x, float *diagonal) {
  const uint32_t first = rows[i], end = rows[i + 1];
  float sum = -(ground[i] * own);
  *diagonal = ground[i];
  ISOSLAB_UNROLL
  for (int k = 0; k < FLOW_LEAST_EDGES; k++) {
    sum += (weights + first)[k] * (x[(edges + first)[k]] - own);
    *diagonal += (weights + first)[k];
  }
  for (uint32_t edge = first + FLOW_LEAST_EDGES; edge < end; edge++) {
    sum += weights[edge] * (x[edges[edge]] - own);
    *diagonal += weights[edge];
  }
  return sum;
}

ISOSLAB_INLINE float flow_relax_node(const flow_step *s, int32_t i, flow_words rows,
                                     flow_items edges, flow_in weights, flow_in ground, flow_in rhs,
                                     flow_out x) {
  (void)s;
  float diagonal;
  const float inflow = flow_gather(i, x[i], rows, edges, weights, ground, x, &diagonal);
  x[i] += flow_divide(rhs[i] + inflow, diagonal);
  return 0;
}

ISOSLAB_INLINE float flow_node_residual(const flow_step *s, int32_t i, flow_words rows,
                                        flow_items edges, flow_in weights, flow_in ground,
                                        flow_in rhs, flow_in x, flow_out residual) {
  (void)s;
  float diagonal;
  residual[i] = rhs[i] + flow_gather(i, x[i], rows, edges, weights, ground, x, &diagonal);
  return 0;
}

/* Sums the residuals of a node's red children, since the black ones have none. It also starts the
 * node's solution: a red one is relaxed from zero, and `starts` is zero for a black one. */
ISOSLAB_INLINE float flow_coarsen(const flow_step *s, int32_t i, flow_words rows,
                                  flow_items children, flow_in residual, flow_in starts,
                                  flow_out rhs, flow_out x) {
  (void)s;
  const uint32_t first = rows[i], end = rows[i + 1];
  float sum = 0;
  ISOSLAB_UNROLL
  for (int k = 0; k < FLOW_LEAST_CHILDREN; k++)
    sum += residual[(children + first)[k]];
  for (uint32_t child = first + FLOW_LEAST_CHILDREN; child < end; child++)
    sum += residual[children[child]];
  rhs[i] = sum;
  x[i] = sum * starts[i];
  return 0;
}

ISOSLAB_INLINE float flow_start_node(const flow_step *s, int32_t i, flow_in starts, flow_in rhs,
                                     flow_out x) {
  (void)s;
  x[i] = rhs[i] * starts[i];
  return 0;
}

ISOSLAB_INLINE float flow_prolong(const flow_step *s, int32_t i, flow_items parents, flow_in coarse,
                                  flow_out x) {
  x[i] += s->a * coarse[parents[i]];
  return 0;
}

/* The inverse is symmetric, so a GPU reads its columns and the host its rows. */
ISOSLAB_INLINE float flow_invert(const flow_step *s, int32_t i, flow_in inverse, flow_in rhs,
                                 flow_out x) {
  const int32_t count = 2 * s->to_black;
  float sums[FLOW_DENSE_STEP] = {0};
  for (int32_t j = 0; j < count; j += FLOW_DENSE_STEP) {
    ISOSLAB_UNROLL
    for (int32_t k = 0; k < FLOW_DENSE_STEP; k++)
      sums[k] += inverse[ISOSLAB_ON_GPU ? (j + k) * count + i : i * count + j + k] * rhs[j + k];
  }
  x[i] = ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
  return 0;
}

/* ---- Stokes' equations ---- */

/* A voxel's `walls` has a byte for each velocity: the conductance of its face in two bits, and then
 * in three bits for each of the other axes, how often it counts itself in the viscous term. The top
 * byte is 1 for a pore. */
ISOSLAB_INLINE float flow_find_walls(const flow_step *s, int32_t i, flow_items links,
                                     flow_faces faces, ISOSLAB_GLOBAL uint32_t *walls) {
  const int32_t own = faces[i];
  int32_t found = own & FLOW_IS_PORE ? 1 << 24 : 0, around[6];
  ISOSLAB_UNROLL
  for (int side = 0; side < 6; side++)
    around[side] = faces[flow_link(s, links, side, i)];
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    found += FLOW_SIDE(own, 2 * axis) << 8 * axis;
    ISOSLAB_UNROLL
    for (int k = 0; k < 4; k++) {
      const int side = (2 * axis + 2 + k) % 6;
      const int32_t count = FLOW_SIDE(own, side) == FLOW_END_FACE ? 0
                            : FLOW_SIDE(around[side], 2 * axis)   ? 1
                                                                  : 2;
      found += count << (8 * axis + 2 + k / 2 * 3);
    }
  }
  walls[i] = (uint32_t)found;
  return 0;
}

ISOSLAB_INLINE float flow_bits(uint32_t word, int shift, int32_t mask) {
  return (float)((int32_t)(word >> shift) & mask);
}

/* An end face has half a control volume. */
ISOSLAB_INLINE float flow_volume(uint32_t walls, int axis) {
  return 1.5F - 0.5F * flow_bits(walls, 8 * axis, 3);
}

/* Adds the force of a pressure along s->axis, which is `a` on the inlet, and sums the square. */
ISOSLAB_INLINE float flow_push(const flow_step *s, int32_t i, flow_items links, flow_words walls,
                               flow_in p, flow_out u) {
  const int shift = 8 * s->axis;
  const float inlet = flow_bits(walls[i], shift + 1, 1) * flow_bits(walls[i], 24, 1) * s->a;
  const float drop = p[flow_link(s, links, 2 * s->axis, i)] + inlet - p[i];
  const float pushed = u[i] + flow_bits(walls[i], shift, 3) * s->b * drop;
  u[i] = pushed;
  return flow_volume(walls[i], s->axis) * pushed * pushed;
}

ISOSLAB_INLINE float flow_net_inflow(const flow_step *s, int32_t i, flow_items links,
                                     uint32_t walls, flow_in u, flow_in v, flow_in w) {
  return flow_bits(walls, 24, 1) * (s->slopes[0] * (u[i] - u[flow_link(s, links, 1, i)]) +
                                    s->slopes[1] * (v[i] - v[flow_link(s, links, 3, i)]) +
                                    s->slopes[2] * (w[i] - w[flow_link(s, links, 5, i)]));
}

ISOSLAB_INLINE float flow_find_inflow(const flow_step *s, int32_t i, flow_items links,
                                      flow_words walls, flow_in u, flow_in v, flow_in w,
                                      flow_out inflow) {
  inflow[i] = flow_net_inflow(s, i, links, walls[i], u, v, w);
  return 0;
}

/* The drag on one velocity at the viscosity `c`, less the force of the pressure, for each volume.
 */
ISOSLAB_INLINE float flow_momentum(const flow_step *s, int32_t i, int axis, flow_items links,
                                   uint32_t walls, flow_in u, flow_in p) {
  const int32_t before = flow_link(s, links, 2 * axis, i);
  const float open = flow_bits(walls, 8 * axis, 3), own = u[i];
  float drag =
      s->weights[axis] * (2 * own - open * (u[before] + u[flow_link(s, links, 2 * axis + 1, i)]));
  ISOSLAB_UNROLL
  for (int k = 0; k < 2; k++) {
    const int other = (axis + 1 + k) % 3;
    drag += s->weights[other] *
            (flow_bits(walls, 8 * axis + 2 + 3 * k, 7) * own -
             (u[flow_link(s, links, 2 * other, i)] + u[flow_link(s, links, 2 * other + 1, i)]));
  }
  const float force = s->c * drag + open * s->slopes[axis] * (p[i] - p[before]);
  return open > 0 ? force : 0.0F;
}

/* The first half of a Lanczos step: next = a K (u, v, w, p) + b next. Sums their product. */
ISOSLAB_INLINE float flow_stokes(const flow_step *s, int32_t i, flow_items links, flow_words walls,
                                 flow_in u, flow_in v, flow_in w, flow_in p, flow_out next_u,
                                 flow_out next_v, flow_out next_w, flow_out next_inflow) {
  const uint32_t own = walls[i];
  const float x = s->a * flow_momentum(s, i, 0, links, own, u, p) + s->b * next_u[i];
  const float y = s->a * flow_momentum(s, i, 1, links, own, v, p) + s->b * next_v[i];
  const float z = s->a * flow_momentum(s, i, 2, links, own, w, p) + s->b * next_w[i];
  const float inflow = s->a * flow_net_inflow(s, i, links, own, u, v, w) + s->b * next_inflow[i];
  const float product = flow_volume(own, 0) * x * u[i] + flow_volume(own, 1) * y * v[i] +
                        flow_volume(own, 2) * z * w[i] + inflow * p[i];
  next_u[i] = x;
  next_v[i] = y;
  next_w[i] = z;
  next_inflow[i] = inflow;
  return product;
}

/* The second half: next += a (u, v, w, inflow). Sums the square of its velocities. */
ISOSLAB_INLINE float flow_orthogonalise(const flow_step *s, int32_t i, flow_words walls, flow_in u,
                                        flow_in v, flow_in w, flow_in inflow, flow_out next_u,
                                        flow_out next_v, flow_out next_w, flow_out next_inflow) {
  const float x = next_u[i] + s->a * u[i], y = next_v[i] + s->a * v[i];
  const float z = next_w[i] + s->a * w[i];
  next_u[i] = x;
  next_v[i] = y;
  next_w[i] = z;
  next_inflow[i] += s->a * inflow[i];
  return flow_volume(walls[i], 0) * x * x + flow_volume(walls[i], 1) * y * y +
         flow_volume(walls[i], 2) * z * z;
}

/* ---- The pores' width, in voxels ---- */

ISOSLAB_INLINE float flow_least(float a, float b) {
  return a < b ? a : b;
}

ISOSLAB_INLINE float flow_fill_pores(const flow_step *s, int32_t i, flow_faces faces, flow_out x) {
  x[i] = faces[i] & FLOW_IS_PORE ? s->a : 0.0F;
  return 0;
}

/* Beyond an end face the pore goes on as it is. */
ISOSLAB_INLINE float flow_beyond(const flow_step *s, int32_t i, int side, flow_items links,
                                 int32_t faces, flow_in x) {
  const float next = x[flow_link(s, links, side, i)], own = x[i];
  return FLOW_SIDE(faces, side) == FLOW_END_FACE ? own : next;
}

/* With a = 1, 3, 5 and so on along each axis in turn, this gives exact squared distances. */
ISOSLAB_INLINE float flow_erode(const flow_step *s, int32_t i, flow_items links, flow_faces faces,
                                flow_in x, flow_out y) {
  const float nearest = flow_least(flow_beyond(s, i, 2 * s->axis, links, faces[i], x),
                                   flow_beyond(s, i, 2 * s->axis + 1, links, faces[i], x));
  y[i] = flow_least(x[i], nearest + s->a);
  return 0;
}

/* A ball about the voxel's centre is twice its distance less 1 wide. If along each axis a neighbour
 * is as far from the walls, the ball has room to grow by 1 between them. */
ISOSLAB_INLINE float flow_find_width(const flow_step *s, int32_t i, flow_items links,
                                     flow_faces faces, flow_in x, flow_out width) {
  float room = x[i];
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const float low = flow_beyond(s, i, 2 * axis, links, faces[i], x);
    const float high = flow_beyond(s, i, 2 * axis + 1, links, faces[i], x);
    const float limited = flow_least(room, low > high ? low : high);
    room = s->weights[axis] > 0 ? limited : room;
  }
  width[i] = isoslab_sqrt_float(x[i]) + isoslab_sqrt_float(room);
  return 0;
}

/* ---- Sums ----
 *
 * A group's terms go into FLOW_LANES partial sums in turn, which are then added in order. No group
 * spans two slices. A slice's groups are summed in the same way, and the slices in double. */
#define FLOW_LANES 16

/* X(name, the number of its arrays, whether it has a sum) */
#define FLOW_OPERATIONS(X)                                                                         \
  X(clear, 1, 0)                                                                                   \
  X(combine, 2, 0)                                                                                 \
  X(combine_three, 3, 0)                                                                           \
  X(dot, 2, 1)                                                                                     \
  X(conduct, 4, 1)                                                                                 \
  X(start_voxel, 3, 0)                                                                             \
  X(relax_voxel, 4, 0)                                                                             \
  X(voxel_residual, 3, 0)                                                                          \
  X(relax_node, 6, 0)                                                                              \
  X(node_residual, 7, 0)                                                                           \
  X(coarsen, 6, 0)                                                                                 \
  X(start_node, 3, 0)                                                                              \
  X(prolong, 3, 0)                                                                                 \
  X(invert, 3, 0)                                                                                  \
  X(find_walls, 3, 0)                                                                              \
  X(push, 4, 1)                                                                                    \
  X(find_inflow, 6, 0)                                                                             \
  X(stokes, 10, 1)                                                                                 \
  X(orthogonalise, 9, 1)                                                                           \
  X(fill_pores, 2, 0)                                                                              \
  X(erode, 4, 0)                                                                                   \
  X(find_width, 4, 0)

#define FLOW_MOST_ARRAYS 10
/* Lists X(0) to X(n - 1). */
#define FLOW_LIST_1(X) X(0)
#define FLOW_LIST_2(X) FLOW_LIST_1(X), X(1)
#define FLOW_LIST_3(X) FLOW_LIST_2(X), X(2)
#define FLOW_LIST_4(X) FLOW_LIST_3(X), X(3)
#define FLOW_LIST_6(X) FLOW_LIST_4(X), X(4), X(5)
#define FLOW_LIST_7(X) FLOW_LIST_6(X), X(6)
#define FLOW_LIST_9(X) FLOW_LIST_7(X), X(7), X(8)
#define FLOW_LIST_10(X) FLOW_LIST_9(X), X(9)

/* The offset of a group's first item from the first of its colour. Colours take turns, so that a
 * voxel's neighbours are at work at the same time. */
ISOSLAB_INLINE int32_t flow_group_offset(const flow_step *s, uint32_t group) {
  return (int32_t)(group >> (s->colour_count - 1)) * ISOSLAB_GROUP;
}

ISOSLAB_INLINE int32_t flow_group_base(const flow_step *s, uint32_t group) {
  return s->first + ((int32_t)group & (s->colour_count - 1)) * s->to_black;
}

/* One lane's share of the sum over a slice's groups. `starts` has the slices' first items. */
ISOSLAB_INLINE float flow_slice_term(flow_items starts, int32_t slice, int32_t lane, flow_in sums) {
  const int32_t end = (starts[slice + 1] - starts[0]) / (ISOSLAB_GROUP / 2);
  float sum = 0;
  for (int32_t group = (starts[slice] - starts[0]) / (ISOSLAB_GROUP / 2) + lane; group < end;
       group += ISOSLAB_GROUP)
    sum += sums[group];
  return sum;
}

#endif
