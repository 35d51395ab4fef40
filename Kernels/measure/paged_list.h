/* A list of words that grows in pages of working memory, up to a limit. Beyond that it only counts,
 * so that an error can tell what would have been needed. */
#ifndef ISOSLAB_PAGED_LIST_H
#define ISOSLAB_PAGED_LIST_H

#include "runtime/pool.h"

#define ISOSLAB_PAGE_WORDS 1024

/* The limit that several lists share, and the bytes that they have asked for. */
typedef struct isoslab_page_budget {
  isoslab_pool *pool;
  uint64_t limit, wanted_bytes;
  bool is_out_of_memory;
} isoslab_page_budget;

typedef struct isoslab_paged_list {
  isoslab_page_budget *page_budget;
  uint64_t length;
  isoslab_block **pages;
  size_t page_count;
  uint64_t spare; /* stands in for the words that there was no room for */
} isoslab_paged_list;

static inline uint64_t *isoslab_paged_list_at(isoslab_paged_list *list, uint64_t index) {
  return index / ISOSLAB_PAGE_WORDS < list->page_count
             ? (uint64_t *)list->pages[index / ISOSLAB_PAGE_WORDS]->data +
                   index % ISOSLAB_PAGE_WORDS
             : &list->spare;
}

void isoslab_paged_list_append(isoslab_paged_list *list, uint64_t word);
/* Leaves it empty and usable. */
void isoslab_paged_list_clear(isoslab_paged_list *list);

#endif
