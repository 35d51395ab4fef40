/* A union-find that any number of threads share without locks: Playne and Hawick, IEEE TPDS 29,
 * 2018. A parent always precedes its child, so a set's root is its first member, whatever the order
 * of the joins. */
#ifndef ISOSLAB_UNION_FIND_H
#define ISOSLAB_UNION_FIND_H

#include "runtime/dialect.h"

#if !ISOSLAB_ON_GPU
#define isoslab_peek(word) __atomic_load_n(word, __ATOMIC_RELAXED)
ISOSLAB_INLINE uint32_t isoslab_lower(uint32_t *word, uint32_t value) {
  uint32_t old = isoslab_peek(word);
  while (value < old && !__atomic_compare_exchange_n(word, &old, value, true, __ATOMIC_RELAXED,
                                                     __ATOMIC_RELAXED)) {
  }
  return old;
}
#else
#define isoslab_lower isoslab_atomic_min
/* An outdated parent is still an ancestor, so a plain read is enough. But Oclgrind would report
 * it as a race. */
#ifdef ISOSLAB_ONLY_ATOMIC_SHARING
#define isoslab_peek(word) isoslab_atomic_or(word, 0u)
#else
#define isoslab_peek(word) (*(ISOSLAB_GLOBAL volatile uint32_t *)(word))
#endif
#endif

/* Halves the path as it goes. */
ISOSLAB_INLINE uint32_t isoslab_find_root(ISOSLAB_GLOBAL uint32_t *parents, uint32_t run) {
  for (;;) {
    uint32_t parent = isoslab_peek(&parents[run]);
    uint32_t ancestor = isoslab_peek(&parents[parent]);
    if (ancestor == parent)
      return parent;
    isoslab_lower(&parents[run], ancestor);
    run = ancestor;
  }
}

ISOSLAB_INLINE void isoslab_unite(ISOSLAB_GLOBAL uint32_t *parents, uint32_t a, uint32_t b) {
  for (;;) {
    a = isoslab_find_root(parents, a);
    b = isoslab_find_root(parents, b);
    if (a == b)
      return;
    uint32_t later = a > b ? a : b;
    b = a > b ? b : a;
    /* If another thread gave this root a parent first, that parent must still be joined. */
    if ((a = isoslab_lower(&parents[later], b)) == later)
      return;
  }
}

#endif
