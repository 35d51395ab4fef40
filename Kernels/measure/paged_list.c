#include "measure/paged_list.h"

#include <stdlib.h>

#define PAGE_SIZE (ISOSLAB_PAGE_WORDS * sizeof(uint64_t))

static bool add_page(isoslab_tape *tape) {
  size_t count = tape->page_count;
  if ((count & (count - 1)) == 0) {
    isoslab_block **pages = realloc(tape->pages, (count ? 2 * count : 1) * sizeof(void *));
    if (!pages)
      return false;
    tape->pages = pages;
  }
  isoslab_fault ignored = {0};
  if (isoslab_working_block(tape->shelf->pool, PAGE_SIZE, &tape->pages[count], &ignored))
    return false;
  tape->page_count++;
  return true;
}

void isoslab_tape_append(isoslab_tape *tape, uint64_t word) {
  isoslab_shelf *shelf = tape->shelf;
  if (tape->length % ISOSLAB_PAGE_WORDS == 0 &&
      (shelf->wanted_bytes += PAGE_SIZE) <= shelf->limit && !shelf->is_out_of_memory)
    shelf->is_out_of_memory = !add_page(tape);
  *isoslab_tape_at(tape, tape->length++) = word;
}

void isoslab_tape_clear(isoslab_tape *tape) {
  for (size_t i = 0; i < tape->page_count; i++)
    isoslab_block_release(tape->pages[i]);
  free(tape->pages);
  *tape = (isoslab_tape){.shelf = tape->shelf};
}
