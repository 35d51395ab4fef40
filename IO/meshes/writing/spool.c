#include "meshes/writing/spool.h"
#include "platform/memory.h"

#include <stdlib.h>

enum {
  FIRST_EXTENT_SIZE = 4096,
  COPY_JOB_SIZE = 2 << 20 /* a huge page, so that threads seldom wait for each other's faults */
};

typedef struct spool_extent {
  char *memory; /* NULL in the spill file */
  uint64_t offset;
} spool_extent;

/* The part of a byte range that lies in one extent. */
typedef struct span {
  int extent;
  uint64_t start;
  uint64_t size;
} span;

typedef struct copying {
  char *to;
  const char *from;
  uint64_t size;
} copying;

static uint64_t extent_size(int extent) {
  return (uint64_t)FIRST_EXTENT_SIZE << extent;
}

static span first_span(uint64_t offset, uint64_t size) {
  const int extent = 63 - __builtin_clzll(offset / FIRST_EXTENT_SIZE + 1);
  const uint64_t start = offset - (extent_size(extent) - FIRST_EXTENT_SIZE);
  const uint64_t room = extent_size(extent) - start;
  return (span){extent, start, size < room ? size : room};
}

static int open_spill(spool_space *space) {
  if (space->spill == ISOSLAB_NO_FILE)
    space->spill = output_open_scratch(space->output);
  if (space->spill != ISOSLAB_NO_FILE && !space->writer)
    space->writer = block_writer_create(space->output, space->spill, space->team, space->ring);
  return space->writer != NULL;
}

static int add_extent(spool_space *space, spool *target) {
  const uint64_t size = extent_size(target->extent_count);
  spool_extent *extents = realloc(target->extents, (target->extent_count + 1) * sizeof *extents);
  if (!extents) {
    output_fail(space->output, ISOSLAB_ERROR_MEMORY, "out of memory");
    return 0;
  }
  target->extents = extents;
  char *memory = size <= space->memory_left ? isoslab_map_memory(size) : NULL;
  if (!memory && !open_spill(space))
    return 0;
  extents[target->extent_count++] = (spool_extent){memory, space->spill_size};
  if (memory)
    space->memory_left -= size;
  else
    space->spill_size += size;
  return 1;
}

static isoslab_status copy_part(void *user, int64_t job, isoslab_fault *unused) {
  (void)unused;
  const copying *work = user;
  const uint64_t start = (uint64_t)job * COPY_JOB_SIZE;
  const uint64_t left = work->size - start;
  memcpy(work->to + start, work->from + start, left < COPY_JOB_SIZE ? left : COPY_JOB_SIZE);
  return ISOSLAB_OK;
}

void spool_append(spool_space *space, spool *target, const void *data, uint64_t size) {
  for (const char *from = data; size > 0;) {
    const span part = first_span(target->size, size);
    if (part.extent == target->extent_count && !add_extent(space, target))
      return;
    const spool_extent *extent = &target->extents[part.extent];
    if (extent->memory) {
      copying work = {extent->memory + part.start, from, part.size};
      isoslab_run_tasks(space->team, SINK_MAX_BLOCKS,
                        (int64_t)((part.size - 1) / COPY_JOB_SIZE + 1), copy_part, &work, NULL);
    } else {
      block_writer_seek(space->writer, extent->offset + part.start);
      block_writer_copy(space->writer, from, part.size);
    }
    from += part.size;
    size -= part.size;
    target->size += part.size;
  }
}

void spool_space_seal(spool_space *space) {
  block_writer_destroy(space->writer);
  space->writer = NULL;
}

void spool_read(const spool_space *space, const spool *source, uint64_t offset, size_t size,
                void *data) {
  for (char *to = data; size > 0;) {
    const span part = first_span(offset, size);
    const spool_extent *extent = &source->extents[part.extent];
    if (extent->memory)
      memcpy(to, extent->memory + part.start, part.size);
    else if (output_read_from(space->output, space->spill, extent->offset + part.start, to,
                              part.size) != ISOSLAB_OK)
      memset(to, 0, part.size);
    to += part.size;
    offset += part.size;
    size -= part.size;
  }
}

void spool_free(spool *unwanted) {
  for (int i = 0; i < unwanted->extent_count; ++i)
    isoslab_unmap_memory(unwanted->extents[i].memory, extent_size(i));
  free(unwanted->extents);
}

void spool_space_close(spool_space *space) {
  spool_space_seal(space);
  isoslab_close_file(space->spill);
}
