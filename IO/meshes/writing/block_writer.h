/* A ring of blocks that a team fills in any order and one thread writes in file order. More writers
 * would not help: Linux takes a lock on the file for each buffered write. */
#ifndef ISOSLAB_IO_BLOCK_WRITER_H
#define ISOSLAB_IO_BLOCK_WRITER_H

#include "common/output.h"
#include "runtime/team.h"

#include "platform/threads.h"

enum { SINK_MAX_BLOCKS = 32 };

typedef struct block_ring {
  size_t block_count;
  size_t block_size;
} block_ring;

typedef struct block_writer block_writer;

/* Encodes items first to first + count - 1 at `out`, and returns the end. Called from many
 * threads. Failures go to the output. */
typedef char *(*block_encode_fn)(const void *user, uint64_t first, size_t count, char *out);

/* NULL after a failure. */
block_writer *block_writer_create(isoslab_output *output, isoslab_file handle, isoslab_team *team,
                                  block_ring ring);
/* Writes what is queued first, unless the output has failed. Accepts NULL. */
void block_writer_destroy(block_writer *writer);

/* Where the next bytes go. Otherwise they follow the previous ones. */
void block_writer_seek(block_writer *writer, uint64_t offset);
/* Returns once the items are encoded, which is before they are written. No item may take more than
 * `item_size` bytes. */
void block_writer_encode(block_writer *writer, block_encode_fn encode, const void *user,
                         uint64_t first, uint64_t count, size_t item_size);
void block_writer_copy(block_writer *writer, const void *data, uint64_t size);

#endif
