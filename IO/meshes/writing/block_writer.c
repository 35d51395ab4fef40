#include "meshes/writing/block_writer.h"
#include "platform/memory.h"

#include <stdlib.h>

#define FOLLOWS UINT64_MAX

typedef struct block {
  isoslab_condition emptied;
  uint64_t offset; /* or FOLLOWS */
  size_t size;
  int is_full;
} block;

/* Block numbers only rise, and block n uses slot n % block_count. */
struct block_writer {
  isoslab_output *output;
  isoslab_file handle;
  isoslab_team *team;
  char *memory;
  block_ring ring;
  uint64_t posted_count;
  uint64_t next_offset;
  isoslab_thread thread;
  isoslab_mutex mutex; /* guards what follows */
  isoslab_condition filled;
  uint64_t written_count;
  int closing;
  block blocks[SINK_MAX_BLOCKS];
};

typedef struct encoding {
  block_writer *writer;
  block_encode_fn encode;
  const void *user;
  uint64_t first;
  uint64_t count;
  size_t items_per_block;
} encoding;

static void *write_blocks(void *user) {
  block_writer *writer = user;
  uint64_t offset = 0;
  isoslab_lock(&writer->mutex);
  for (;;) {
    const size_t slot = writer->written_count % writer->ring.block_count;
    block *next = &writer->blocks[slot];
    while (!next->is_full && !writer->closing)
      isoslab_wait(&writer->filled, &writer->mutex);
    if (!next->is_full)
      break;
    isoslab_unlock(&writer->mutex);
    if (next->offset != FOLLOWS)
      offset = next->offset;
    output_write_to(writer->output, writer->handle, offset,
                    writer->memory + slot * writer->ring.block_size, next->size);
    offset += next->size;
    isoslab_lock(&writer->mutex);
    next->is_full = 0;
    ++writer->written_count;
    isoslab_wake_all(&next->emptied);
  }
  isoslab_unlock(&writer->mutex);
  return NULL;
}

static void free_writer(block_writer *writer) {
  isoslab_unmap_memory(writer->memory, writer->ring.block_count * writer->ring.block_size);
  free(writer);
}

block_writer *block_writer_create(isoslab_output *output, isoslab_file handle, isoslab_team *team,
                                  block_ring ring) {
  block_writer *writer = malloc(sizeof *writer);
  if (writer) {
    *writer = (block_writer){.output = output,
                             .handle = handle,
                             .team = team,
                             .memory = isoslab_map_memory(ring.block_count * ring.block_size),
                             .ring = ring,
                             .mutex = ISOSLAB_MUTEX_INIT,
                             .filled = ISOSLAB_CONDITION_INIT};
    for (size_t i = 0; i < ring.block_count; ++i)
      isoslab_condition_init(&writer->blocks[i].emptied);
    if (writer->memory && isoslab_start_thread(&writer->thread, write_blocks, writer))
      return writer;
    free_writer(writer);
  }
  output_fail(output, ISOSLAB_ERROR_MEMORY, "out of memory or threads");
  return NULL;
}

void block_writer_destroy(block_writer *writer) {
  if (!writer)
    return;
  isoslab_lock(&writer->mutex);
  writer->closing = 1;
  isoslab_wake_one(&writer->filled);
  isoslab_unlock(&writer->mutex);
  isoslab_join_thread(writer->thread);
  free_writer(writer);
}

void block_writer_seek(block_writer *writer, uint64_t offset) {
  writer->next_offset = offset;
}

static isoslab_status fill_block(void *user, int64_t job, isoslab_fault *unused) {
  (void)unused; /* failures go to the output */
  const encoding *work = user;
  block_writer *writer = work->writer;
  const uint64_t number = writer->posted_count + job;
  const size_t slot = number % writer->ring.block_count;
  block *mine = &writer->blocks[slot];

  isoslab_lock(&writer->mutex);
  while (number >= writer->written_count + writer->ring.block_count)
    isoslab_wait(&mine->emptied, &writer->mutex);
  isoslab_unlock(&writer->mutex);

  const uint64_t skipped = (uint64_t)job * work->items_per_block;
  const uint64_t left = work->count - skipped;
  const size_t count = left < work->items_per_block ? left : work->items_per_block;
  char *start = writer->memory + slot * writer->ring.block_size;
  mine->offset = job == 0 ? writer->next_offset : FOLLOWS;
  mine->size = output_status(writer->output) == ISOSLAB_OK
                   ? work->encode(work->user, work->first + skipped, count, start) - start
                   : 0;

  isoslab_lock(&writer->mutex);
  mine->is_full = 1;
  if (number == writer->written_count)
    isoslab_wake_one(&writer->filled);
  isoslab_unlock(&writer->mutex);
  return ISOSLAB_OK;
}

void block_writer_encode(block_writer *writer, block_encode_fn encode, const void *user,
                         uint64_t first, uint64_t count, size_t item_size) {
  if (count == 0)
    return;
  encoding work = {writer, encode, user, first, count, writer->ring.block_size / item_size};
  const size_t job_count = (count - 1) / work.items_per_block + 1;
  isoslab_run_tasks(writer->team, SINK_MAX_BLOCKS, (int64_t)job_count, fill_block, &work, NULL);
  writer->posted_count += job_count;
  writer->next_offset = FOLLOWS;
}

static char *copy_bytes(const void *data, uint64_t first, size_t count, char *out) {
  memcpy(out, (const char *)data + first, count);
  return out + count;
}

void block_writer_copy(block_writer *writer, const void *data, uint64_t size) {
  block_writer_encode(writer, copy_bytes, data, 0, size, 1);
}
