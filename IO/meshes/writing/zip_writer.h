/* A ZIP archive of a few entries, whose text is made and deflated on all threads. Each chunk is
 * deflated by itself, so the bytes depend on the chunks alone. Failures go to the output. */
#ifndef ISOSLAB_IO_ZIP_WRITER_H
#define ISOSLAB_IO_ZIP_WRITER_H

#include "meshes/writing/mesh_file.h"

enum { ZIP_MAX_ENTRIES = 3, ZIP_CHUNK_SIZE = 30 << 10 };

typedef struct zip_entry {
  const char *name;
  uint64_t offset, size, packed_size;
  uint32_t crc;
} zip_entry;

/* Starts with all but the first two members as zeros. */
typedef struct zip_writer {
  mesh_file *file;
  bool is_wide; /* Zip64, which the last entry needs from 4 GiB on */
  zip_entry entries[ZIP_MAX_ENTRIES];
  size_t entry_count;
  uint64_t offset;
} zip_writer;

/* Makes chunk number `chunk` at `out`, within ZIP_CHUNK_SIZE, and returns its end. */
typedef char *(*zip_chunk_fn)(const void *user, uint64_t chunk, char *out);

/* Ends the entry before it. The name must last. */
void zip_start_entry(zip_writer *zip, const char *name);
/* Each chunk counts as one of the file's items, for the progress. */
void zip_put_chunks(zip_writer *zip, zip_chunk_fn make, const void *user, uint64_t chunk_count);
/* The text must fit a chunk. */
void zip_put_text(zip_writer *zip, const char *text, size_t size);
void zip_finish(zip_writer *zip);

#endif
