/* The body of points.h, which includes it once for each REAL. OF(name) appends that type. */
#ifdef REAL
#define OF(name) ISOSLAB_PASTE(isoslab_##name, REAL)

#define VECTOR OF(vector)

/* An image's geometry, and the isovalue. */
typedef struct {
  VECTOR origin;   /* of the whole volume's first sample */
  VECTOR steps[3]; /* along each index axis */
  VECTOR duals[3]; /* the gradient of each index, divided by dual_scale to be about 1 */
  VECTOR margins;  /* along each index axis; see volume/reals.h */
  REAL dual_scale;
  OF(level) level;
} OF(frame);

ISOSLAB_INLINE VECTOR OF(of_step)(uint32_t step, REAL length) {
  return OF(make)(step & 1 ? length : 0, step & 2 ? length : 0, step & 4 ? length : 0);
}

/* What the samples say about an edge. */
typedef struct {
  REAL weight; /* from 0 at its start to 1 at its end */
  bool is_falling;
  VECTOR slopes[2]; /* change per index at each end */
} OF(crossing);

#define ISOSLAB_SLOPE(T, at, stencil, axis)                                                        \
  (OF(rise_##T)(ISOSLAB_AT(T, field->samples, (at) - (stencil).back[axis]),                        \
                ISOSLAB_AT(T, field->samples, (at) + (stencil).ahead[axis])) *                     \
   ((stencil).back[axis] && (stencil).ahead[axis] ? (REAL)0.5f : 1))
#define ISOSLAB_SLOPES(T, at, stencil)                                                             \
  OF(make)                                                                                         \
  (ISOSLAB_SLOPE(T, at, stencil, 0), ISOSLAB_SLOPE(T, at, stencil, 1),                             \
   ISOSLAB_SLOPE(T, at, stencil, 2))
#define ISOSLAB_CROSSING_CASE(code, T)                                                             \
  case code: {                                                                                     \
    T a = ISOSLAB_AT(T, field->samples, start), b = ISOSLAB_AT(T, field->samples, end);            \
    crossing.weight = OF(weight_##T)(grid->threshold, frame->level, a, b);                         \
    crossing.is_falling = a > b;                                                                   \
    if (with_slopes) {                                                                             \
      crossing.slopes[0] = ISOSLAB_SLOPES(T, start, here);                                         \
      crossing.slopes[1] = ISOSLAB_SLOPES(T, end, there);                                          \
    }                                                                                              \
    break;                                                                                         \
  }

ISOSLAB_INLINE OF(crossing)
    OF(cross_edge)(const isoslab_grid *grid, const OF(frame) * frame, const isoslab_field *field,
                   uint32_t x, uint32_t y, uint32_t z, uint32_t step, bool with_slopes) {
  OF(crossing) crossing = {0, false, {{0, 0, 0}, {0, 0, 0}}};
  uint64_t start = isoslab_sample_index(grid, x, y, z),
           end = start + isoslab_step_offset(grid, step);
  isoslab_stencil here = isoslab_stencil_at(grid, x, y, z);
  isoslab_stencil there =
      isoslab_stencil_at(grid, x + (step & 1), y + (step >> 1 & 1), z + (step >> 2));
  switch (grid->type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_CROSSING_CASE)
  default: break;
  }
  crossing.weight = OF(clamp_weight)(crossing.weight);
  return crossing;
}

/* ---- Rectilinear and curvilinear grids ---- */

ISOSLAB_INLINE REAL OF(coordinate)(const isoslab_grid *grid, ISOSLAB_GLOBAL const void *values,
                                   uint64_t at) {
#if ISOSLAB_HAS_DOUBLE
  if (grid->position_type == ISOSLAB_TYPE_DOUBLE)
    return (REAL)ISOSLAB_AT(double, values, at);
#endif
  return ISOSLAB_AT(float, values, at);
}

/* The position of corner `corner` of the cell at (x, y, z). */
ISOSLAB_INLINE VECTOR OF(node)(const isoslab_grid *grid, const isoslab_field *field, uint32_t x,
                               uint32_t y, uint32_t z, uint32_t corner) {
  x += corner & 1;
  y += corner >> 1 & 1;
  z += corner >> 2;
  bool by_axis = grid->layout == ISOSLAB_LAYOUT_RECTILINEAR;
  uint64_t at = 3 * isoslab_sample_index(grid, x, y, z);
  return OF(make)(
      OF(coordinate)(grid, field->axes[0], by_axis ? x : at),
      OF(coordinate)(grid, by_axis ? field->axes[1] : field->axes[0], by_axis ? y : at + 1),
      OF(coordinate)(grid, by_axis ? field->axes[2] : field->axes[0], by_axis ? z : at + 2));
}

/* The gradient in space at a sample, from its slopes and the same differences of the positions.
 * That is exact for a linear field on any grid. */
ISOSLAB_INLINE VECTOR OF(node_gradient)(const isoslab_grid *grid, const isoslab_field *field,
                                        uint32_t x, uint32_t y, uint32_t z, VECTOR slopes) {
  isoslab_stencil stencil = isoslab_stencil_at(grid, x, y, z);
  VECTOR tangents[3];
  REAL scales[3];
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    uint32_t back = (uint32_t)(stencil.back[axis] != 0) << axis;
    uint32_t ahead = (uint32_t)(stencil.ahead[axis] != 0) << axis;
    VECTOR tangent =
        OF(minus)(OF(node)(grid, field, x, y, z, ahead),
                  OF(node)(grid, field, x - (back & 1), y - (back >> 1 & 1), z - (back >> 2), 0));
    REAL inverse = 1 / OF(largest_part)(tangent); /* keeps the determinant in range */
    tangents[axis] = OF(times)(tangent, inverse);
    scales[axis] = back && ahead ? 2 * inverse : inverse;
  }
  VECTOR duals[3] = {OF(cross)(tangents[1], tangents[2]), OF(cross)(tangents[2], tangents[0]),
                     OF(cross)(tangents[0], tangents[1])};
  VECTOR scaled = OF(make)(slopes.x * scales[0], slopes.y * scales[1], slopes.z * scales[2]);
  return OF(times)(OF(combine)(duals, scaled), 1 / OF(dot)(tangents[0], duals[0]));
}

/* By the cell's mean edges, which a collapsed edge or face does not spoil. */
ISOSLAB_INLINE bool OF(is_left_handed)(const isoslab_grid *grid, const isoslab_field *field,
                                       uint32_t x, uint32_t y, uint32_t z) {
  VECTOR base = OF(node)(grid, field, x, y, z, 0), edges[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  for (uint32_t corner = 1; corner < 8; corner++) {
    VECTOR offset = OF(minus)(OF(node)(grid, field, x, y, z, corner), base);
    ISOSLAB_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++)
      edges[axis] = OF(plus)(edges[axis], OF(times)(offset, corner >> axis & 1 ? 1 : -1));
  }
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++)
    OF(normalize)(&edges[axis]);
  return OF(dot)(edges[0], OF(cross)(edges[1], edges[2])) < 0;
}

/* ---- Normals from faces ---- */

/* The case of a cell, or 256 if it is beyond the slab, hidden or has a NaN corner. */
ISOSLAB_INLINE uint32_t OF(shown_case)(const isoslab_grid *grid, const isoslab_field *field,
                                       uint32_t x, uint32_t y, uint32_t z) {
  if (x >= grid->nx - 1 || y >= grid->ny - 1 || z >= grid->nz - 1)
    return 256;
  uint64_t at = isoslab_sample_index(grid, x, y, z);
  if (grid->has_flags && !(field->shown[at / 8] >> at % 8 & 1))
    return 256;
  uint32_t inside = 0;
  for (uint32_t corner = 0; corner < 8; corner++) {
    int side = isoslab_side(grid, field, at + isoslab_step_offset(grid, corner));
    if (side < 0)
      return 256;
    inside |= (uint32_t)side << corner;
  }
  return inside;
}

/* The point with this code, from the cell's lowest corner: by index on an image, else in space. */
ISOSLAB_INLINE VECTOR OF(point_in_cell)(const isoslab_grid *grid, const OF(frame) * frame,
                                        const isoslab_field *field, uint32_t x, uint32_t y,
                                        uint32_t z, uint32_t code) {
  uint32_t corner = code >> 3, step = isoslab_edge_step(code & 7);
  REAL t = OF(cross_edge)(grid, frame, field, x + (corner & 1), y + (corner >> 1 & 1),
                          z + (corner >> 2), step, false)
               .weight;
  if (grid->layout == ISOSLAB_LAYOUT_IMAGE)
    return OF(plus)(OF(of_step)(corner, 1), OF(of_step)(step, t));
  VECTOR base = OF(node)(grid, field, x, y, z, 0);
  return OF(blend)(OF(minus)(OF(node)(grid, field, x, y, z, corner), base),
                   OF(minus)(OF(node)(grid, field, x, y, z, corner | step), base), t);
}

/* Adds to `sum` the unit normals of those of a cell's triangles that have the point `own`. */
ISOSLAB_INLINE VECTOR OF(add_faces)(const isoslab_grid *grid, const OF(frame) * frame,
                                    const isoslab_field *field, uint32_t x, uint32_t y, uint32_t z,
                                    ISOSLAB_GLOBAL const uint8_t *codes, uint32_t count,
                                    uint32_t own, VECTOR sum) {
  for (; count > 0; count--, codes += 3) {
    if (codes[0] != own && codes[1] != own && codes[2] != own)
      continue;
    VECTOR a = {0, 0, 0}, b = a, c = a;
    for (uint32_t i = 0; i < 3; i++) {
      a = b;
      b = c;
      c = OF(point_in_cell)(grid, frame, field, x, y, z, codes[i]);
    }
    b = OF(minus)(b, a);
    c = OF(minus)(c, a);
    if (!OF(normalize)(&b) || !OF(normalize)(&c))
      continue;
    VECTOR normal = OF(cross)(b, c);
    if (grid->layout == ISOSLAB_LAYOUT_IMAGE)
      normal = OF(combine)(frame->duals, normal);
    else if (OF(is_left_handed)(grid, field, x, y, z))
      normal = OF(times)(normal, -1);
    if (OF(normalize)(&normal))
      sum = OF(plus)(sum, normal);
  }
  return sum;
}

/* Adds up the unit normals of the triangles at a point, in their order in the mesh. They are made
 * again from the samples, so a seam between slabs or ranks makes no difference. */
ISOSLAB_INLINE VECTOR OF(sum_faces)(const isoslab_grid *grid, const OF(frame) * frame,
                                    const isoslab_field *field, uint32_t x, uint32_t y, uint32_t z,
                                    uint32_t rank, uint32_t gaps) {
  VECTOR sum = {0, 0, 0};
  for (uint32_t corner = 8; corner-- > 0;) {
    if (corner & isoslab_edge_step(rank))
      continue;
    uint32_t cx = x - (corner & 1), cy = y - (corner >> 1 & 1), cz = z - (corner >> 2);
    uint32_t inside = OF(shown_case)(grid, field, cx, cy, cz);
    /* The surface, and then the caps on the three faces that have this corner. */
    for (uint32_t part = 0; part < (gaps ? 4u : 1u) && inside < 256; part++) {
      uint32_t axis = part - 1, count_at = inside, codes_at = isoslab_case_start(inside);
      if (part > 0) {
        if (!(gaps >> (corner ^ 1u << axis) & 1))
          continue;
        count_at = isoslab_cap_start(grid->caps_below, 2 * axis + (corner >> axis & 1), inside);
        codes_at = count_at + 1;
      }
      sum = OF(add_faces)(grid, frame, field, cx, cy, cz, field->table + codes_at,
                          field->table[count_at], 8 * corner + rank, sum);
    }
  }
  return sum;
}

/* ---- Normals on caps ---- */

/* The sum of the outward unit normals of the open faces that have the edge with this step. */
ISOSLAB_INLINE VECTOR OF(outward)(const isoslab_grid *grid, const OF(frame) * frame,
                                  const isoslab_field *field, uint32_t x, uint32_t y, uint32_t z,
                                  uint32_t step, uint32_t gaps) {
  VECTOR sum = {0, 0, 0};
  const uint32_t ahead = 0x0f3355; /* for each axis, the cells that do not lie back along it */
  for (uint32_t axis = 0; axis < 3; axis++)
    gaps &= step >> axis & 1 ? ahead >> 8 * axis : 0xff;
  for (uint32_t axis = 0; axis < 3; axis++) {
    int32_t count = step >> axis & 1 ? 0
                                     : 2 * (int32_t)isoslab_popcount(gaps & ahead >> 8 * axis) -
                                           (int32_t)isoslab_popcount(gaps);
    if (count == 0)
      continue;
    VECTOR slopes = OF(of_step)(1u << axis, 1);
    VECTOR across = grid->layout == ISOSLAB_LAYOUT_IMAGE
                        ? OF(combine)(frame->duals, slopes)
                        : OF(node_gradient)(grid, field, x, y, z, slopes);
    if (OF(normalize)(&across))
      sum = OF(plus)(sum, OF(times)(across, (REAL)count));
  }
  return sum;
}

/* A point where a cap meets the surface faces halfway between them, and so out of both. */
ISOSLAB_INLINE VECTOR OF(bend_normal)(VECTOR normal, VECTOR outward, bool is_on_surface) {
  if (!OF(normalize)(&outward))
    return normal;
  VECTOR halfway = OF(plus)(normal, outward);
  return is_on_surface && OF(normalize)(&halfway) ? halfway : outward;
}

/* ---- The point ---- */

/* An edge takes the widest margin of the axes that it runs along. */
ISOSLAB_INLINE VECTOR OF(image_position)(const isoslab_grid *grid, const OF(frame) * frame,
                                         uint32_t x, uint32_t y, uint32_t z, uint32_t step,
                                         REAL t) {
  VECTOR margins = frame->margins;
  t = OF(within_margin)(t,
                        OF(larger)(OF(larger)(step & 1 ? margins.x : 0, step & 2 ? margins.y : 0),
                                   step & 4 ? margins.z : 0));
  VECTOR start = OF(make)((REAL)(int32_t)(x + grid->ox), (REAL)(int32_t)(y + grid->oy),
                          (REAL)(int32_t)(z + grid->oz));
  return OF(plus)(frame->origin, OF(combine)(frame->steps, OF(plus)(start, OF(of_step)(step, t))));
}

ISOSLAB_INLINE REAL OF(axis_margin)(const isoslab_grid *grid, REAL from, REAL to) {
  return OF(rounded_share)(OF(moving_reach)(from, to), OF(larger)(to - from, from - to),
                           grid->has_double_points);
}

/* On a rectilinear grid, points differ if each coordinate that changes stays between its ends. */
ISOSLAB_INLINE VECTOR OF(grid_position)(const isoslab_grid *grid, VECTOR start, VECTOR end,
                                        REAL t) {
  if (grid->keeps_no_margin)
    return OF(exact_point_between)(start, end, t);
  if (grid->layout != ISOSLAB_LAYOUT_RECTILINEAR)
    return OF(point_between)(start, end, t, grid->has_double_points);
  REAL margin = OF(larger)(
      OF(larger)(OF(axis_margin)(grid, start.x, end.x), OF(axis_margin)(grid, start.y, end.y)),
      OF(axis_margin)(grid, start.z, end.z));
  return OF(blend)(start, end, OF(within_margin)(t, OF(smaller)(margin, ISOSLAB_WIDEST_MARGIN)));
}

/* Divided by dual_scale. */
ISOSLAB_INLINE VECTOR OF(image_gradient)(const OF(frame) * frame, VECTOR start_slopes,
                                         VECTOR end_slopes, REAL t) {
  return OF(combine)(frame->duals, OF(blend)(start_slopes, end_slopes, t));
}

/* Stores the point on the edge of a rank at sample (x, y, z) as element `index` of the outputs.
 * `gaps` is from isoslab_gaps_around() with caps, and else 0. is_plain is a constant that promises
 * an image with no face normals or caps, and so drops their code. */
ISOSLAB_INLINE void OF(emit_point)(const isoslab_grid *grid, const OF(frame) * frame,
                                   const isoslab_field *field, bool is_plain, uint32_t x,
                                   uint32_t y, uint32_t z, uint32_t rank, uint32_t gaps,
                                   const isoslab_point_outputs *outputs, uint64_t index) {
  uint32_t step = isoslab_edge_step(rank);
  bool is_image = is_plain || grid->layout == ISOSLAB_LAYOUT_IMAGE;
  bool by_faces = !is_plain && grid->has_face_normals;
  bool with_slopes = outputs->gradients || (outputs->normals && !by_faces);
  OF(crossing) crossing = OF(cross_edge)(grid, frame, field, x, y, z, step, with_slopes);
  REAL t = crossing.weight;

  VECTOR position, gradient = {0, 0, 0};
  if (is_image) {
    position = OF(image_position)(grid, frame, x, y, z, step, t);
    gradient = OF(image_gradient)(frame, crossing.slopes[0], crossing.slopes[1], t);
  } else {
    position = OF(grid_position)(grid, OF(node)(grid, field, x, y, z, 0),
                                 OF(node)(grid, field, x, y, z, step), t);
    if (with_slopes)
      gradient = OF(blend)(OF(node_gradient)(grid, field, x, y, z, crossing.slopes[0]),
                           OF(node_gradient)(grid, field, x + (step & 1), y + (step >> 1 & 1),
                                             z + (step >> 2), crossing.slopes[1]),
                           t);
  }
  if (sizeof(REAL) == 8 && grid->has_double_points)
    ((ISOSLAB_GLOBAL VECTOR *)outputs->points)[index] = position;
  else
    OF(store_floats)((ISOSLAB_GLOBAL float *)outputs->points, index, position);

  if (outputs->normals) {
    VECTOR normal =
        by_faces ? OF(sum_faces)(grid, frame, field, x, y, z, rank, gaps) : OF(times)(gradient, -1);
    bool has_direction = OF(normalize)(&normal);
    if (!has_direction) {
      normal = is_image ? OF(combine)(frame->steps, OF(of_step)(step, 1))
                        : OF(minus)(OF(node)(grid, field, x, y, z, step),
                                    OF(node)(grid, field, x, y, z, 0));
      normal = OF(times)(normal, crossing.is_falling ? 1 : -1);
      if (!OF(normalize)(&normal))
        normal = OF(make)(0, 0, 1); /* the edge has no length */
    }
    if (!is_plain && grid->caps_below)
      normal = OF(times)(normal, -1);
    if (!is_plain && gaps && !(by_faces && has_direction))
      normal = OF(bend_normal)(normal, OF(outward)(grid, frame, field, x, y, z, step, gaps),
                               rank != ISOSLAB_CAP_RANK);
    OF(store_floats)(outputs->normals, index, normal);
  }
  if (outputs->gradients) {
    gradient = OF(times)(gradient, is_image ? frame->dual_scale : 1);
    OF(store_floats)
    (outputs->gradients, index,
     OF(make)(OF(float_or_zero)(gradient.x), OF(float_or_zero)(gradient.y),
              OF(float_or_zero)(gradient.z)));
  }
  if (outputs->origins) {
    outputs->origins[index].edge = 8 * isoslab_sample_index(grid, x, y, z) + step;
    outputs->origins[index].weight = OF(bits_of)(t);
  }
}

#undef VECTOR
#undef OF
#endif
