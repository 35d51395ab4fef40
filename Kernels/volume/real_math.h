/* The body of reals.h, which includes it once for each REAL. OF(name) appends that type. */
#ifdef REAL
#define OF(name) ISOSLAB_PASTE(isoslab_##name, REAL)

typedef struct {
  REAL x, y, z;
} OF(vector);
#define VECTOR OF(vector)

/* Float samples: the isovalue is high + low. Integers: it is the threshold + low. */
typedef struct {
  REAL high, low;
} OF(level);

ISOSLAB_INLINE VECTOR OF(make)(REAL x, REAL y, REAL z) {
  VECTOR v = {x, y, z};
  return v;
}

ISOSLAB_INLINE VECTOR OF(plus)(VECTOR a, VECTOR b) {
  return OF(make)(a.x + b.x, a.y + b.y, a.z + b.z);
}

ISOSLAB_INLINE VECTOR OF(minus)(VECTOR a, VECTOR b) {
  return OF(make)(a.x - b.x, a.y - b.y, a.z - b.z);
}

ISOSLAB_INLINE VECTOR OF(times)(VECTOR v, REAL factor) {
  return OF(make)(v.x * factor, v.y * factor, v.z * factor);
}

ISOSLAB_INLINE VECTOR OF(blend)(VECTOR a, VECTOR b, REAL t) {
  return OF(plus)(a, OF(times)(OF(minus)(b, a), t));
}

ISOSLAB_INLINE VECTOR OF(combine)(const VECTOR *basis, VECTOR v) {
  return OF(plus)(OF(plus)(OF(times)(basis[0], v.x), OF(times)(basis[1], v.y)),
                  OF(times)(basis[2], v.z));
}

ISOSLAB_INLINE REAL OF(dot)(VECTOR a, VECTOR b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

ISOSLAB_INLINE VECTOR OF(cross)(VECTOR a, VECTOR b) {
  return OF(make)(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

ISOSLAB_INLINE bool OF(is_finite)(REAL value) {
  return (value >= -REAL_MAX) & (value <= REAL_MAX);
}

ISOSLAB_INLINE REAL OF(larger)(REAL a, REAL b) {
  return a > b ? a : b;
}

ISOSLAB_INLINE REAL OF(smaller)(REAL a, REAL b) {
  return a < b ? a : b;
}

ISOSLAB_INLINE REAL OF(largest_part)(VECTOR v) {
  REAL x = v.x < 0 ? -v.x : v.x, y = v.y < 0 ? -v.y : v.y, z = v.z < 0 ? -v.z : v.z;
  return x > y ? (x > z ? x : z) : (y > z ? y : z);
}

/* Whether the vector's squares are far from underflow and overflow. */
ISOSLAB_INLINE bool OF(is_moderate)(VECTOR v) {
  REAL square = OF(dot)(v, v);
  return (square > (REAL)1e-30f) & (square < (REAL)1e30f);
}

ISOSLAB_INLINE VECTOR OF(moderate_to_unit)(VECTOR v) {
  return OF(times)(v, 1 / OF(sqrt)(OF(dot)(v, v)));
}

/* False, and no change, for a vector that is zero or not finite. */
ISOSLAB_INLINE bool OF(normalize)(VECTOR *unit) {
  VECTOR v = *unit;
  if (!OF(is_moderate)(v)) {
    REAL largest = OF(largest_part)(v);
    if (!OF(is_finite)(v.x) || !OF(is_finite)(v.y) || !OF(is_finite)(v.z) || largest == 0)
      return false;
    v = OF(make)(v.x / largest, v.y / largest, v.z / largest);
  }
  *unit = OF(moderate_to_unit)(v);
  return true;
}

/* ---- Samples. Integers are subtracted before rounding, so large ones lose nothing. ---- */

/* For ends whose difference is finite. */
ISOSLAB_INLINE REAL OF(finite_weight)(OF(level) level, REAL a, REAL b) {
  return ((level.high - a) + level.low) / (b - a);
}

ISOSLAB_INLINE REAL OF(clamp_weight)(REAL weight) {
  weight = weight > 0 ? weight : 0;
  return weight < 1 ? weight : 1;
}

ISOSLAB_INLINE REAL OF(float_weight)(OF(level) level, REAL a, REAL b) {
  if (OF(is_finite)(b - a))
    return OF(finite_weight)(level, a, b);
  if (OF(is_finite)(a) && OF(is_finite)(b))
    return (level.high / 2 - a / 2) / (b / 2 - a / 2);
  /* The limit as one end grows without bound is the other end. */
  return OF(is_finite)(a) ? 0 : OF(is_finite)(b) ? 1 : (REAL)0.5f;
}

#define ISOSLAB_DEFINE_INTEGER_SAMPLES(code, T)                                                    \
  ISOSLAB_INLINE REAL OF(rise_##T)(T from, T to) {                                                 \
    if (sizeof(T) < 4)                                                                             \
      return (REAL)((int32_t)to - (int32_t)from);                                                  \
    if (sizeof(T) < 8)                                                                             \
      return (REAL)((int64_t)to - (int64_t)from);                                                  \
    return to >= from ? (REAL)((uint64_t)to - (uint64_t)from)                                      \
                      : -(REAL)((uint64_t)from - (uint64_t)to);                                    \
  }                                                                                                \
  ISOSLAB_INLINE REAL OF(weight_##T)(uint64_t threshold, OF(level) level, T a, T b) {              \
    return (OF(rise_##T)(a, (T)threshold) + level.low) / OF(rise_##T)(a, b);                       \
  }
#define ISOSLAB_DEFINE_FLOAT_SAMPLES(code, T)                                                      \
  ISOSLAB_INLINE REAL OF(rise_##T)(T from, T to) {                                                 \
    return (REAL)to - (REAL)from;                                                                  \
  }                                                                                                \
  ISOSLAB_INLINE REAL OF(weight_##T)(uint64_t threshold, OF(level) level, T a, T b) {              \
    (void)threshold;                                                                               \
    return OF(float_weight)(level, (REAL)a, (REAL)b);                                              \
  }
ISOSLAB_INTEGER_TYPES(ISOSLAB_DEFINE_INTEGER_SAMPLES)
ISOSLAB_FLOAT_TYPES(ISOSLAB_DEFINE_FLOAT_SAMPLES)

/* ---- Margins; see reals.h ---- */

ISOSLAB_INLINE REAL OF(within_margin)(REAL weight, REAL margin) {
  return OF(smaller)(OF(larger)(weight, margin), 1 - margin);
}

/* The larger magnitude of a coordinate at an edge's ends, or 0 if it does not change. */
ISOSLAB_INLINE REAL OF(moving_reach)(REAL from, REAL to) {
  return from == to ? 0 : OF(larger)(OF(larger)(from, -from), OF(larger)(to, -to));
}

/* The share of a length that rounding can hide, in a blend of coordinates up to `reach`. */
ISOSLAB_INLINE REAL OF(rounded_share)(REAL reach, REAL length, bool has_double_points) {
  REAL share = length > 0 ? ISOSLAB_FLOAT_STEP * (reach / length + 2) : 0;
  return has_double_points && share > ISOSLAB_SLIGHT_MARGIN ? share / ISOSLAB_DOUBLE_STEPS : share;
}

/* The point at a weight on an edge of any direction. Its margin depends on the ends alone, so that
 * pieces of a grid agree. Edges that leave a node at a narrow angle need many steps of a float to
 * part: they get 32 where that is slight, and at least 3. */
ISOSLAB_INLINE VECTOR OF(point_between)(VECTOR start, VECTOR end, REAL weight,
                                        bool has_double_points) {
  REAL reach =
      OF(larger)(OF(larger)(OF(moving_reach)(start.x, end.x), OF(moving_reach)(start.y, end.y)),
                 OF(moving_reach)(start.z, end.z));
  REAL share = OF(rounded_share)(reach, OF(largest_part)(OF(minus)(end, start)), has_double_points);
  REAL margin = OF(larger)(3 * share, OF(smaller)(32 * share, ISOSLAB_SLIGHT_MARGIN));
  return OF(blend)(start, end,
                   OF(within_margin)(weight, OF(smaller)(margin, ISOSLAB_WIDEST_MARGIN)));
}

/* A slice's point keeps no margin, and equals the end that the plane passes through. */
ISOSLAB_INLINE VECTOR OF(exact_point_between)(VECTOR start, VECTOR end, REAL weight) {
  return weight < 1 ? OF(blend)(start, end, weight) : end;
}

/* ---- Output ---- */

ISOSLAB_INLINE void OF(store_floats)(ISOSLAB_GLOBAL float *array, uint64_t index, VECTOR v) {
  array[3 * index] = (float)v.x;
  array[3 * index + 1] = (float)v.y;
  array[3 * index + 2] = (float)v.z;
}

ISOSLAB_INLINE REAL OF(float_or_zero)(REAL value) {
  return isoslab_is_finite_float((float)value) ? value : 0;
}

#undef VECTOR
#undef OF
#endif
