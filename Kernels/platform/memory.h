/* Virtual memory, for large buffers. */
#ifndef ISOSLAB_PLATFORM_MEMORY_H
#define ISOSLAB_PLATFORM_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

#define ISOSLAB_HUGE_PAGE ((size_t)2 << 20)

size_t isoslab_page_size(void);

/* Returns zeroed memory, in huge pages where the system has them, or NULL if it has too little.
 * Pages appear as they are written. */
void *isoslab_map_memory(size_t size);
/* As that, but it starts on a huge page, and the system does not check that it could supply all of
 * it. `size` is a multiple of the page size. */
void *isoslab_reserve_memory(size_t size);
/* Frees either kind. Accepts NULL. */
void isoslab_unmap_memory(void *memory, size_t size);
/* Moves the pages of one reservation to the start of a larger one, without a copy, and frees the
 * first. After a failure, both are still the caller's. */
bool isoslab_move_pages(void *from, size_t from_size, void *to, size_t to_size);
/* Gives the pages back to the system. Their addresses stay usable, and their contents are lost. */
void isoslab_discard_pages(void *start, size_t size);
/* Asks for huge pages in memory that came from elsewhere. `start` lies on a page boundary. */
void isoslab_prefer_huge_pages(void *start, size_t size);
/* Whether the process has a limit on its address space, as "ulimit -v" sets. */
bool isoslab_address_space_is_limited(void);

#endif
