/* Byte strings of any length that are appended to, and later read at random.
 *
 * A spool is a row of extents, each twice as long as the one before, so that its index stays tiny.
 * Extents lie in memory while the budget lasts, and then in one sparse file that all spools share.
 */
#ifndef ISOSLAB_IO_SPOOL_H
#define ISOSLAB_IO_SPOOL_H

#include "meshes/writing/block_writer.h"

typedef struct spool_space {
  isoslab_output *output;
  isoslab_team *team;
  uint64_t memory_left;
  block_ring ring;    /* for the spill file's writer */
  isoslab_file spill; /* ISOSLAB_NO_FILE until it is needed */
  uint64_t spill_size;
  block_writer *writer;
} spool_space;

/* Starts as all zeros. */
typedef struct spool {
  struct spool_extent *extents;
  int extent_count;
  uint64_t size;
} spool;

/* Failures go to the space's output. */
void spool_append(spool_space *space, spool *target, const void *data, uint64_t size);
/* Ends appending. After it, any thread may read. */
void spool_space_seal(spool_space *space);
void spool_read(const spool_space *space, const spool *source, uint64_t offset, size_t size,
                void *data);

void spool_free(spool *unwanted);
void spool_space_close(spool_space *space);

#endif
