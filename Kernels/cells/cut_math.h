/* The body of cut.h, which includes it once for each REAL. OF(name) appends that type. */
#ifdef REAL
#define OF(name) ISOSLAB_PASTE(isoslab_##name, REAL)
#define VECTOR OF(vector)

ISOSLAB_INLINE VECTOR OF(position)(ISOSLAB_PASS_PARAMETERS, uint64_t place) {
#define ISOSLAB_POSITION(T)                                                                        \
  OF(make)                                                                                         \
  ((REAL)ISOSLAB_AT(T, arrays->positions, 3 * place),                                              \
   (REAL)ISOSLAB_AT(T, arrays->positions, 3 * place + 1),                                          \
   (REAL)ISOSLAB_AT(T, arrays->positions, 3 * place + 2))
#if ISOSLAB_HAS_DOUBLE
  if (sizeof(REAL) == 8 && pass->has_double_positions)
    return ISOSLAB_POSITION(double);
#endif
  (void)pass;
  return ISOSLAB_POSITION(float);
}

#define ISOSLAB_SAMPLE(T, place) ISOSLAB_AT(T, arrays->samples, (place)*pass->sample_stride)

/* From 0 at the inside end to 1 at the outside end. */
ISOSLAB_INLINE REAL OF(edge_weight)(ISOSLAB_PASS_PARAMETERS, uint64_t inside, uint64_t outside) {
  OF(level) level = {REAL_FROM_BITS(pass->level_bits[0]), REAL_FROM_BITS(pass->level_bits[1])};
  REAL weight = 0;
#define ISOSLAB_WEIGHT_CASE(code, T)                                                               \
  case code:                                                                                       \
    weight = OF(weight_##T)(pass->threshold, level, ISOSLAB_SAMPLE(T, inside),                     \
                            ISOSLAB_SAMPLE(T, outside));                                           \
    break;
  switch (pass->type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_WEIGHT_CASE)
  default: break;
  }
  return weight > 0 ? (weight < 1 ? weight : 1) : 0;
}

ISOSLAB_INLINE REAL OF(sample_rise)(ISOSLAB_PASS_PARAMETERS, uint64_t from, uint64_t to) {
#define ISOSLAB_RISE_CASE(code, T)                                                                 \
  case code: return OF(rise_##T)(ISOSLAB_SAMPLE(T, from), ISOSLAB_SAMPLE(T, to));
  switch (pass->type) {
    ISOSLAB_ALL_TYPES(ISOSLAB_RISE_CASE)
  default: return 0;
  }
}

/* The power of two that brings a vector's largest part to between 1 and 2. Scaling by it keeps
 * products in range whatever the unit of length, and rounds nothing. */
ISOSLAB_INLINE REAL OF(unit_scale)(VECTOR v) {
  REAL_BITS x = OF(bits_of)(v.x) & REAL_EXPONENT, y = OF(bits_of)(v.y) & REAL_EXPONENT,
            z = OF(bits_of)(v.z) & REAL_EXPONENT;
  x = x > y ? x : y;
  return REAL_FROM_BITS(2 * (REAL_BITS)OF(bits_of)((REAL)1) - (x > z ? x : z));
}

ISOSLAB_INLINE VECTOR OF(magnitudes)(VECTOR v) {
  return OF(make)(v.x < 0 ? -v.x : v.x, v.y < 0 ? -v.y : v.y, v.z < 0 ? -v.z : v.z);
}

/* The sum of the magnitudes of a determinant's terms. */
ISOSLAB_INLINE REAL OF(permanent)(const VECTOR *rows) {
  VECTOR a = OF(magnitudes)(rows[1]), b = OF(magnitudes)(rows[2]);
  return OF(dot)(OF(magnitudes)(rows[0]),
                 OF(make)(a.y * b.z + a.z * b.y, a.z * b.x + a.x * b.z, a.x * b.y + a.y * b.x));
}

/* Whether a cell is left-handed, by its mean edges, which a collapsed edge or face does not spoil.
 * A flat cell is taken to be in VTK's order. The gradient, if wanted, is exact for a linear field,
 * and is not finite for a flat cell. */
ISOSLAB_INLINE bool OF(is_inverted)(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                    isoslab_vector_float *gradient) {
  ISOSLAB_GLOBAL const isoslab_shape *shape = arrays->shapes + (cell.type - ISOSLAB_FIRST_SHAPE);
  uint64_t base_place = isoslab_corner_place(pass, arrays, cell, 0);
  VECTOR base = OF(position)(pass, arrays, base_place), axes[3] = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  REAL rises[3] = {0, 0, 0};
  for (uint32_t corner = 1; corner < isoslab_corner_count(cell.type); corner++) {
    uint64_t place = isoslab_corner_place(pass, arrays, cell, corner);
    VECTOR offset = OF(minus)(OF(position)(pass, arrays, place), base);
    REAL rise = arrays->gradients ? OF(sample_rise)(pass, arrays, base_place, place) : 0;
    ISOSLAB_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
      REAL weight = shape->weights[corner][axis];
      axes[axis] = OF(plus)(axes[axis], OF(times)(offset, weight));
      rises[axis] += rise * weight;
    }
  }
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    REAL scale = OF(unit_scale)(axes[axis]);
    axes[axis] = OF(times)(axes[axis], scale);
    rises[axis] *= scale;
  }
  VECTOR duals[3] = {OF(cross)(axes[1], axes[2]), OF(cross)(axes[2], axes[0]),
                     OF(cross)(axes[0], axes[1])};
  REAL volume = OF(dot)(axes[0], duals[0]);
  if (volume * volume < REAL_NOISE) { /* no larger one can be noise, after the scaling */
    REAL noise = REAL_NOISE * OF(permanent)(axes);
    volume = volume > noise || volume < -noise ? volume : 0;
  }
  if (arrays->gradients) {
    VECTOR v = OF(times)(OF(combine)(duals, OF(make)(rises[0], rises[1], rises[2])), 1 / volume);
    *gradient = isoslab_make_float((float)v.x, (float)v.y, (float)v.z);
  }
  return volume < 0;
}

/* Zero for a triangle without area. Its points are taken from one of the cell's corners, so that a
 * small cell far from the origin keeps its digits. */
ISOSLAB_INLINE isoslab_fixed_vector OF(normal_across)(ISOSLAB_PASS_PARAMETERS,
                                                      const uint64_t *insides,
                                                      const uint64_t *outsides) {
  VECTOR base = {0, 0, 0}, a = base, b = base, c = base;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    uint64_t inside = insides[i], outside = outsides[i];
    VECTOR start = OF(position)(pass, arrays, inside);
    base = i == 0 ? start : base;
    a = b;
    b = c;
    c = OF(blend)(OF(minus)(start, base), OF(minus)(OF(position)(pass, arrays, outside), base),
                  OF(edge_weight)(pass, arrays, inside, outside));
  }
  b = OF(minus)(b, a);
  c = OF(minus)(c, a);
  VECTOR normal = OF(cross)(OF(times)(b, OF(unit_scale)(b)), OF(times)(c, OF(unit_scale)(c)));
  normal = OF(normalize)(&normal) ? OF(times)(normal, ISOSLAB_FIXED_ONE) : OF(make)(0, 0, 0);
  isoslab_fixed_vector fixed = {(int32_t)normal.x, (int32_t)normal.y, (int32_t)normal.z};
  return fixed;
}

ISOSLAB_INLINE isoslab_fixed_vector OF(triangle_normal)(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                                        uint32_t triangle) {
  uint64_t insides[3], outsides[3];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    insides[i] = isoslab_corner_place(pass, arrays, cell, isoslab_inside_corner(triangle, i));
    outsides[i] = isoslab_corner_place(pass, arrays, cell, isoslab_outside_corner(triangle, i));
  }
  return OF(normal_across)(pass, arrays, insides, outsides);
}

/* Stores the edges, normals and gradients of a linear cell's triangles, from triangle `first` on,
 * and counts them. */
ISOSLAB_INLINE uint32_t OF(store_triangles)(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell,
                                            bool is_inverted, isoslab_vector_float gradient,
                                            uint32_t first) {
  uint32_t triangles[ISOSLAB_MOST_SPLIT_TRIANGLES];
  uint32_t count = isoslab_cell_triangles(pass, arrays, cell, triangles);
  for (uint32_t t = 0; t < count; t++) {
    uint32_t triangle = triangles[t];
    if (is_inverted)
      triangle = (triangle & 0xff) << 16 | (triangle & 0xff00) | triangle >> 16;
    if (arrays->normals)
      arrays->normals[first + t] = OF(triangle_normal)(pass, arrays, cell, triangle);
    if (arrays->gradients)
      arrays->gradients[first + t] = gradient;
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < 3; i++)
      arrays->edges[3 * (first + t) + i] = isoslab_edge_of(pass, arrays, cell, triangle, i);
  }
  return count;
}

ISOSLAB_INLINE void OF(cut_crossed)(ISOSLAB_PASS_PARAMETERS, uint64_t number) {
  uint32_t first = arrays->first_triangles[number];
  isoslab_cell cell = isoslab_crossed_cell(pass, arrays, (uint32_t)number);
  if (arrays->first_triangles[number + 1] == first || isoslab_corner_count(cell.type) == 0)
    return;
  isoslab_vector_float gradient = {0, 0, 0};
  bool is_inverted = OF(is_inverted)(pass, arrays, cell, &gradient);
  OF(store_triangles)(pass, arrays, cell, is_inverted, gradient, first - pass->triangle_base);
}

/* Stores a mesh point as element `index` of the outputs. */
ISOSLAB_INLINE void OF(emit_edge_point)(ISOSLAB_PASS_PARAMETERS, uint64_t point,
                                        const isoslab_edge_outputs *outputs, uint64_t index) {
  uint32_t slot = isoslab_point_slots(pass, arrays)[point];
  isoslab_edge edge = arrays->edges[arrays->sorted_uses[slot]];
  isoslab_surroundings sums = isoslab_surround(pass, arrays, slot, edge);
  REAL weight = OF(edge_weight)(pass, arrays, edge.inside, edge.outside);
  VECTOR start = OF(position)(pass, arrays, edge.inside),
         end = OF(position)(pass, arrays, edge.outside);
  VECTOR position = pass->keeps_no_margin
                        ? OF(exact_point_between)(start, end, weight)
                        : OF(point_between)(start, end, weight, pass->has_double_points);
  if (sizeof(REAL) == 8 && pass->has_double_points)
    ((ISOSLAB_GLOBAL VECTOR *)outputs->points)[index] = position;
  else
    OF(store_floats)((ISOSLAB_GLOBAL float *)outputs->points, index, position);

  if (outputs->normals) {
    VECTOR normal = OF(make)(sums.normal.x, sums.normal.y, sums.normal.z);
    if (!OF(normalize)(&normal)) {
      normal = OF(minus)(end, start);
      if (!OF(normalize)(&normal))
        normal = OF(make)(0, 0, 1); /* the edge has no length */
    }
    OF(store_floats)(outputs->normals, index, normal);
  }
  if (outputs->gradients)
    isoslab_store_floats_float(outputs->gradients, index, sums.gradient);
  if (outputs->origins) {
    outputs->origins[index].edge = edge;
    outputs->origins[index].weight = OF(bits_of)(weight);
  }
}

#undef VECTOR
#undef OF
#undef REAL
#undef REAL_BITS
#undef REAL_FROM_BITS
#undef REAL_EXPONENT
#undef REAL_NOISE
#endif
