#include "measure/paged_list.h"

#include <stdlib.h>

#define PAGE_SIZE (ISOSLAB_PAGE_WORDS * sizeof(uint64_t))

static bool add_page(isoslab_paged_list *list) {
  size_t count = list->page_count;
  if ((count & (count - 1)) == 0) {
    isoslab_block **pages = realloc(list->pages, (count ? 2 * count : 1) * sizeof(void *));
    if (!pages)
      return false;
    list->pages = pages;
  }
  isoslab_fault ignored = {0};
  if (isoslab_working_block(list->page_budget->pool, PAGE_SIZE, &list->pages[count], &ignored))
    return false;
  list->page_count++;
  return true;
}

void isoslab_paged_list_append(isoslab_paged_list *list, uint64_t word) {
  isoslab_page_budget *page_budget = list->page_budget;
  if (list->length % ISOSLAB_PAGE_WORDS == 0 &&
      (page_budget->wanted_bytes += PAGE_SIZE) <= page_budget->limit &&
      !page_budget->is_out_of_memory)
    page_budget->is_out_of_memory = !add_page(list);
  *isoslab_paged_list_at(list, list->length++) = word;
}

void isoslab_paged_list_clear(isoslab_paged_list *list) {
  for (size_t i = 0; i < list->page_count; i++)
    isoslab_block_release(list->pages[i]);
  free(list->pages);
  *list = (isoslab_paged_list){.page_budget = list->page_budget};
}
