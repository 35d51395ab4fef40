/* A list of words that grows in pages of working memory, up to a limit. Beyond that it only counts,
 * so that an error can tell what would have been needed. */
#ifndef ISOSLAB_TAPE_H
#define ISOSLAB_TAPE_H

#include "runtime/pool.h"

#define ISOSLAB_PAGE_WORDS 1024

/* What several tapes share. */
typedef struct isoslab_shelf {
  isoslab_pool *pool;
  uint64_t limit, wanted_bytes;
  bool is_out_of_memory;
} isoslab_shelf;

typedef struct isoslab_tape {
  isoslab_shelf *shelf;
  uint64_t length;
  isoslab_block **pages;
  size_t page_count;
  uint64_t spare; /* stands in for the words that there was no room for */
} isoslab_tape;

static inline uint64_t *isoslab_tape_at(isoslab_tape *tape, uint64_t index) {
  return index / ISOSLAB_PAGE_WORDS < tape->page_count
             ? (uint64_t *)tape->pages[index / ISOSLAB_PAGE_WORDS]->data +
                   index % ISOSLAB_PAGE_WORDS
             : &tape->spare;
}

void isoslab_tape_append(isoslab_tape *tape, uint64_t word);
/* Leaves it empty and usable. */
void isoslab_tape_clear(isoslab_tape *tape);

#endif
