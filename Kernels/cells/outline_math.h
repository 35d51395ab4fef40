/* The arithmetic of outline.h, which includes it once for each REAL. OF(name) appends that type. */
#ifdef REAL
#define OF(name) ISOSLAB_PASTE(isoslab_##name, REAL)

/* Whether a face's longest segment is shorter if its inside corners are joined. Both of its cells
 * get the same bits, since nothing here depends on where the face starts or which way it runs. */
ISOSLAB_INLINE bool OF(is_shorter_joined)(ISOSLAB_PASS_PARAMETERS, const isoslab_other_cell *other,
                                          isoslab_cell_face face, uint32_t entering) {
  OF(vector) last = {0, 0, 0};
  REAL apart = 0, joined = 0;
  ISOSLAB_NO_UNROLL
  for (uint32_t step = 0, i = entering; step <= face.end - face.first; step++) {
    uint32_t next = isoslab_next_in(face, i);
    bool leaves = isoslab_starts_inside(pass, arrays, other, i);
    if (leaves != isoslab_starts_inside(pass, arrays, other, next)) {
      uint64_t inside = ISOSLAB_TAIL_PLACE(leaves ? i : next),
               outside = ISOSLAB_TAIL_PLACE(leaves ? next : i);
      OF(vector)
      point = OF(blend)(OF(position)(pass, arrays, inside), OF(position)(pass, arrays, outside),
                        OF(edge_weight)(pass, arrays, inside, outside));
      REAL length = step > 0 ? OF(largest_part)(OF(minus)(point, last)) : 0;
      if (leaves)
        apart = OF(larger)(apart, length);
      else
        joined = OF(larger)(joined, length);
      last = point;
    }
    i = next;
  }
  return joined < apart;
}

#undef OF
#undef REAL
#endif
