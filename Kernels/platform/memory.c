#include "platform/memory.h"

#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

size_t isoslab_page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

static char *map(size_t size, int flags) {
  void *start =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (start == MAP_FAILED)
    return NULL;
  isoslab_prefer_huge_pages(start, size);
  return start;
}

void *isoslab_map_memory(size_t size) {
  return map(size, 0);
}

void *isoslab_reserve_memory(size_t size) {
  char *start = map(size + ISOSLAB_HUGE_PAGE, MAP_NORESERVE);
  if (!start)
    return NULL;
  size_t lead = -(uintptr_t)start % ISOSLAB_HUGE_PAGE;
  if (lead)
    munmap(start, lead);
  munmap(start + lead + size, ISOSLAB_HUGE_PAGE - lead);
  return start + lead;
}

void isoslab_unmap_memory(void *memory, size_t size) {
  if (memory)
    munmap(memory, size);
}

bool isoslab_move_pages(void *from, size_t from_size, void *to, size_t to_size) {
  return mremap(from, from_size, to_size, MREMAP_MAYMOVE | MREMAP_FIXED, to) != MAP_FAILED;
}

void isoslab_discard_pages(void *start, size_t size) {
  madvise(start, size, MADV_DONTNEED);
}

void isoslab_prefer_huge_pages(void *start, size_t size) {
  madvise(start, size, MADV_HUGEPAGE);
}

bool isoslab_address_space_is_limited(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}
