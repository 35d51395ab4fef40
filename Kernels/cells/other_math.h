/* The arithmetic of other.h, which includes it once for each REAL. OF(name) appends that type. */
#ifdef REAL
#define OF(name) ISOSLAB_PASTE(isoslab_##name, REAL)
#define VECTOR OF(vector)

/* Corners are measured from one of them, in a unit near the cell's size. The faces choose
 * which, since VTK lists a polyhedron's points in another order in each piece of a grid. */
typedef struct OF(cell_frame) {
  uint64_t base_place;
  VECTOR base;
  REAL scale;
} OF(cell_frame);

ISOSLAB_INLINE VECTOR OF(framed)(ISOSLAB_PASS_PARAMETERS, const OF(cell_frame) * frame,
                                 uint64_t place) {
  return OF(times)(OF(minus)(OF(position)(pass, arrays, place), frame->base), frame->scale);
}

ISOSLAB_INLINE OF(cell_frame)
    OF(cell_frame_of)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other) {
  uint64_t base_place = ISOSLAB_TAIL_PLACE(0);
  OF(cell_frame) frame = {base_place, OF(position)(pass, arrays, base_place), 1};
  REAL size = 0;
  ISOSLAB_NO_UNROLL
  for (uint32_t corner = 0; corner < other->point_count; corner++) {
    uint64_t place = isoslab_corner_place(pass, arrays, other->cell, corner);
    size = OF(larger)(size, OF(largest_part)(OF(framed)(pass, arrays, &frame, place)));
  }
  frame.scale = OF(unit_scale)(OF(make)(size, 0, 0));
  return frame;
}

/* Six times the integral of the sample over a face, along its normal. */
ISOSLAB_INLINE VECTOR OF(face_flux)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                    const OF(cell_frame) * frame, isoslab_cell_face face,
                                    VECTOR centre) {
  VECTOR flux = {0, 0, 0}, area = flux, last = flux;
  REAL last_rise = 0, sum = 0;
  ISOSLAB_NO_UNROLL
  for (uint32_t i = face.first; i <= face.end; i++) {
    uint64_t place = ISOSLAB_TAIL_PLACE(i < face.end ? i : face.first);
    VECTOR spoke = OF(minus)(OF(framed)(pass, arrays, frame, place), centre);
    VECTOR span = OF(cross)(last, spoke);
    REAL rise = OF(sample_rise)(pass, arrays, frame->base_place, place);
    flux = OF(plus)(flux, OF(times)(span, last_rise + rise));
    area = OF(plus)(area, span);
    sum += last_rise;
    last = spoke;
    last_rise = rise;
  }
  return OF(plus)(flux, OF(times)(area, sum / (REAL)(face.end - face.first)));
}

/* Whether the faces are wound inwards, by the sign of the volume that they enclose. Each is a fan
 * around its centre, so that two warped faces of a thin cell do not pass through each other. The
 * gradient, if wanted, is as in isoslab_is_inverted(). */
ISOSLAB_INLINE bool OF(faces_inwards)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                      const OF(cell_frame) * frame,
                                      isoslab_vector_float *gradient) {
  REAL volume = 0, noise = 0;
  VECTOR flux = {0, 0, 0};
  ISOSLAB_NO_UNROLL
  for (isoslab_cell_face face = {0, 0}; face.end < other->outline.count;) {
    face = isoslab_face_of(other->outline, face.end);
    VECTOR start = OF(framed)(pass, arrays, frame, ISOSLAB_TAIL_PLACE(face.first));
    VECTOR area = {0, 0, 0}, sum = area, last = area;
    ISOSLAB_NO_UNROLL
    for (uint32_t i = face.first + 1; i < face.end; i++) {
      VECTOR spoke = OF(minus)(OF(framed)(pass, arrays, frame, ISOSLAB_TAIL_PLACE(i)), start);
      area = OF(plus)(area, OF(cross)(last, spoke));
      sum = OF(plus)(sum, spoke);
      last = spoke;
    }
    VECTOR centre = OF(plus)(start, OF(times)(sum, 1 / (REAL)(face.end - face.first)));
    volume += OF(dot)(centre, area);
    noise += REAL_NOISE * OF(dot)(OF(magnitudes)(centre), OF(magnitudes)(area));
    if (arrays->gradients)
      flux = OF(plus)(flux, OF(face_flux)(pass, arrays, other, frame, face, centre));
  }
  volume = volume > noise || volume < -noise ? volume : 0;
  if (arrays->gradients) {
    VECTOR v = OF(times)(OF(times)(flux, 1 / volume), frame->scale);
    *gradient = isoslab_make_float((float)v.x, (float)v.y, (float)v.z);
  }
  return volume < 0;
}

ISOSLAB_INLINE void OF(place_loop)(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell, OF(cell_frame) frame,
                                   const isoslab_loop *loop, isoslab_polygon *polygon) {
  ISOSLAB_NO_UNROLL
  for (uint32_t i = 0; i < loop->length; i++) {
    uint64_t inside = isoslab_corner_place(pass, arrays, cell, loop->corners[i] >> 16),
             outside = isoslab_corner_place(pass, arrays, cell, loop->corners[i] & 0xffff);
    VECTOR v = OF(blend)(OF(framed)(pass, arrays, &frame, inside),
                         OF(framed)(pass, arrays, &frame, outside),
                         OF(edge_weight)(pass, arrays, inside, outside));
    polygon->places[i] = isoslab_make_float((float)v.x, (float)v.y, (float)v.z);
  }
  isoslab_find_mean_normal(loop, polygon);
}

/* Stores triangle number `triangle`, which has a pair of corners for each of its points. */
ISOSLAB_INLINE void OF(store_ear)(ISOSLAB_PASS_PARAMETERS, isoslab_cell cell, const uint32_t *pairs,
                                  uint32_t triangle) {
  uint64_t insides[3], outsides[3];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    insides[i] = isoslab_corner_place(pass, arrays, cell, pairs[i] >> 16);
    outsides[i] = isoslab_corner_place(pass, arrays, cell, pairs[i] & 0xffff);
    arrays->edges[3 * triangle + i] = isoslab_edge_between(pass, arrays, cell, pairs[i]);
  }
  if (arrays->normals)
    arrays->normals[triangle] = OF(normal_across)(pass, arrays, insides, outsides);
}

/* Stores triangles [first, end). A loop's points wait in those triangles' share of the weld's
 * arrays, which is always enough, so a loop may be of any length. */
ISOSLAB_INLINE void OF(fill_loops)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                   OF(cell_frame) frame, bool is_inverted, uint32_t first,
                                   uint32_t end) {
  uint64_t use = 3 * (uint64_t)first;
  isoslab_loop loop = {
      arrays->sorted_uses + use, arrays->numbers + use, 3 * (end - first), 0, {0, 0}, {0, 0}};
  isoslab_polygon polygon = {
      (ISOSLAB_GLOBAL isoslab_vector_float *)((ISOSLAB_GLOBAL float *)arrays->scratch + 2 * use),
      {0, 0, 0}};
  uint32_t next = 0;
  while (first < end && isoslab_next_loop(pass, arrays, other, &next, &loop) &&
         loop.length - 2 <= end - first) {
    if (loop.length > 3)
      OF(place_loop)(pass, arrays, other->cell, frame, &loop, &polygon);
    ISOSLAB_NO_UNROLL
    for (uint32_t tip = 0, stop = first + loop.length - 2; first < stop; first++) {
      tip = loop.length > 3 ? isoslab_choose_ear(&loop, &polygon, tip < loop.length ? tip : 0) : 1;
      uint32_t from = loop.corners[isoslab_before(&loop, tip)],
               to = loop.corners[isoslab_after(&loop, tip)];
      uint32_t pairs[3] = {is_inverted ? to : from, loop.corners[tip], is_inverted ? from : to};
      OF(store_ear)(pass, arrays, other->cell, pairs, first);
      if (loop.length > 3)
        isoslab_clip_ear(&loop, &polygon, tip);
    }
  }
}

/* Stores the edges, normals and gradients of the triangles of crossed cell `number`. All parts are
 * wound as the whole cell is, even one that a curved edge has turned inside out. */
ISOSLAB_INLINE void OF(cut_other)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                  uint64_t number) {
  uint32_t first = arrays->first_triangles[number] - pass->triangle_base,
           end = arrays->first_triangles[number + 1] - pass->triangle_base;
  isoslab_vector_float gradient = {0, 0, 0};
  isoslab_cell corners = other->cell;
  corners.type = isoslab_cell_layout_of(arrays, other->cell.type)->corner_type;
  bool is_inverted = corners.type && OF(is_inverted)(pass, arrays, corners, &gradient);
  for (uint32_t parts = isoslab_crossed_parts(pass, arrays, other); parts; parts &= parts - 1) {
    isoslab_cell part = isoslab_cell_part(arrays, other, parts);
    if (arrays->gradients)
      OF(is_inverted)(pass, arrays, part, &gradient);
    first += OF(store_triangles)(pass, arrays, part, is_inverted, gradient, first);
  }
  if (first >= end)
    return;
  OF(cell_frame) frame = OF(cell_frame_of)(pass, arrays, other);
  if (!corners.type || arrays->gradients) {
    bool faces_inwards = OF(faces_inwards)(pass, arrays, other, &frame, &gradient);
    is_inverted = corners.type ? is_inverted : faces_inwards;
  }
  ISOSLAB_NO_UNROLL
  for (uint32_t triangle = first; triangle < end && arrays->gradients; triangle++)
    arrays->gradients[triangle] = gradient;
  OF(fill_loops)(pass, arrays, other, frame, is_inverted, first, end);
}

#undef VECTOR
#undef OF
#undef REAL
#undef REAL_NOISE
#endif
