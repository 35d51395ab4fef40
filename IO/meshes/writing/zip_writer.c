#include "meshes/writing/zip_writer.h"

#include "platform/extensions.h"

#include <zlib.h>

/* These settings keep zlib's state within 100 KiB, and a chunk that does not shrink within its
 * room. */
enum { LEVEL = 1, WINDOW_BITS = 13, MEMORY_LEVEL = 6, PACKED_ROOM = 32 << 10 };
enum { ROUND_CHUNKS = 1024, RECORD_ROOM = 256 };

typedef struct packed_chunk {
  uint32_t crc, size, packed_size;
} packed_chunk;

typedef struct packing {
  isoslab_output *output;
  zip_chunk_fn make;
  const void *user;
  packed_chunk *chunks; /* of this round */
} packing;

/* ---- Data ---- */

/* A flush ends each chunk on a whole byte, so that the chunks together are one stream. */
static char *pack_chunks(const void *user, uint64_t first, size_t count, char *out) {
  const packing *work = user;
  z_stream stream = {0};
  int status =
      deflateInit2(&stream, LEVEL, Z_DEFLATED, -WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
  for (uint64_t chunk = first; chunk < first + count && status == Z_OK; ++chunk) {
    char text[ZIP_CHUNK_SIZE];
    const uint32_t size = (uint32_t)(work->make(work->user, chunk, text) - text);
    deflateReset(&stream);
    stream.next_in = (Bytef *)text;
    stream.avail_in = size;
    stream.next_out = (Bytef *)out;
    stream.avail_out = PACKED_ROOM;
    status = deflate(&stream, Z_SYNC_FLUSH);
    work->chunks[chunk % ROUND_CHUNKS] = (packed_chunk){
        (uint32_t)crc32(0, (const Bytef *)text, size), size, PACKED_ROOM - stream.avail_out};
    out = (char *)stream.next_out;
  }
  deflateEnd(&stream);
  if (status != Z_OK)
    output_fail(work->output, ISOSLAB_ERROR_MEMORY, "cannot deflate: %s", zError(status));
  return out;
}

static void note_chunk(zip_writer *zip, packed_chunk chunk) {
  zip_entry *entry = &zip->entries[zip->entry_count - 1];
  entry->crc = (uint32_t)crc32_combine(entry->crc, chunk.crc, chunk.size);
  entry->size += chunk.size;
  entry->packed_size += chunk.packed_size;
  zip->offset += chunk.packed_size;
}

void zip_put_chunks(zip_writer *zip, zip_chunk_fn make, const void *user, uint64_t chunk_count) {
  packed_chunk chunks[ROUND_CHUNKS] = {{0}};
  const packing work = {zip->file->output, make, user, chunks};
  for (uint64_t done = 0; done < chunk_count; done += ROUND_CHUNKS) {
    const size_t count = IO_MIN(chunk_count - done, ROUND_CHUNKS);
    mesh_file_put_items(zip->file, pack_chunks, &work, done, count, PACKED_ROOM);
    for (size_t i = 0; i < count; ++i)
      note_chunk(zip, chunks[i]);
  }
}

typedef struct text_span {
  const char *text;
  size_t size;
} text_span;

static char *copy_text(const void *user, uint64_t chunk, char *out) {
  (void)chunk;
  const text_span *span = user;
  return isoslab_mempcpy(out, span->text, span->size);
}

void zip_put_text(zip_writer *zip, const char *text, size_t size) {
  packed_chunk chunk = {0};
  const text_span span = {text, size};
  const packing work = {zip->file->output, copy_text, &span, &chunk};
  block_writer_encode(zip->file->writer, pack_chunks, &work, 0, 1, PACKED_ROOM);
  note_chunk(zip, chunk);
}

/* ---- Records ---- */

static char *put_number(char *out, uint64_t value, size_t size) {
  return isoslab_mempcpy(out, &value, size);
}

static int version_needed(const zip_writer *zip) {
  return zip->is_wide ? 45 : 20;
}

/* An entry's own header, or its record in the directory. Its time is the earliest, 1 January 1980.
 */
static size_t make_record(const zip_writer *zip, const zip_entry *entry, bool is_central,
                          char *start) {
  char *out = put_number(start, is_central ? 0x02014B50 : 0x04034B50, 4);
  if (is_central)
    out = put_number(out, version_needed(zip), 2);
  out = put_number(out, version_needed(zip), 2);
  out = put_number(out, 0, 2); /* flags */
  out = put_number(out, Z_DEFLATED, 2);
  out = put_number(out, 0x00210000, 4);
  out = put_number(out, entry->crc, 4);
  out = put_number(out, zip->is_wide ? UINT32_MAX : entry->packed_size, 4);
  out = put_number(out, zip->is_wide ? UINT32_MAX : entry->size, 4);
  out = put_number(out, strlen(entry->name), 2);
  out = put_number(out, zip->is_wide ? 20 : 0, 2);
  if (is_central) {
    out = put_number(out, 0, 6); /* the comment's length, the disk and the inner attributes */
    out = put_number(out, 0, 4); /* the outer attributes */
    out = put_number(out, entry->offset, 4);
  }
  out = isoslab_mempcpy(out, entry->name, strlen(entry->name));
  if (zip->is_wide) {
    out = put_number(out, 1, 2); /* the Zip64 field, of 16 bytes */
    out = put_number(out, 16, 2);
    out = put_number(out, entry->size, 8);
    out = put_number(out, entry->packed_size, 8);
  }
  return out - start;
}

static void append(zip_writer *zip, const void *bytes, size_t size) {
  block_writer_seek(zip->file->writer, zip->offset);
  block_writer_copy(zip->file->writer, bytes, size);
  zip->offset += size;
}

static void end_entry(zip_writer *zip) {
  static const char last_block[] = {3, 0};
  zip_entry *entry = &zip->entries[zip->entry_count - 1];
  append(zip, last_block, sizeof last_block);
  entry->packed_size += sizeof last_block;
  char record[RECORD_ROOM];
  block_writer_seek(zip->file->writer, entry->offset);
  block_writer_copy(zip->file->writer, record, make_record(zip, entry, false, record));
}

void zip_start_entry(zip_writer *zip, const char *name) {
  if (zip->entry_count > 0)
    end_entry(zip);
  zip_entry *entry = &zip->entries[zip->entry_count++];
  *entry = (zip_entry){.name = name, .offset = zip->offset};
  char record[RECORD_ROOM];
  append(zip, record, make_record(zip, entry, false, record));
}

/* The Zip64 record that ends the directory, and the one that locates it. */
static char *put_wide_end(const zip_writer *zip, uint64_t directory, char *out) {
  out = put_number(out, 0x06064B50, 4);
  out = put_number(out, 44, 8); /* what follows of this record */
  out = put_number(out, version_needed(zip), 2);
  out = put_number(out, version_needed(zip), 2);
  out = put_number(out, 0, 8); /* disks */
  out = put_number(out, zip->entry_count, 8);
  out = put_number(out, zip->entry_count, 8);
  out = put_number(out, zip->offset - directory, 8);
  out = put_number(out, directory, 8);
  out = put_number(out, 0x07064B50, 8);
  out = put_number(out, zip->offset, 8);
  return put_number(out, 1, 4);
}

void zip_finish(zip_writer *zip) {
  end_entry(zip);
  const uint64_t directory = zip->offset;
  char record[RECORD_ROOM];
  for (size_t i = 0; i < zip->entry_count; ++i)
    append(zip, record, make_record(zip, &zip->entries[i], true, record));
  char *out = zip->is_wide ? put_wide_end(zip, directory, record) : record;
  out = put_number(out, 0x06054B50, 8); /* with the disks */
  out = put_number(out, zip->entry_count, 2);
  out = put_number(out, zip->entry_count, 2);
  out = put_number(out, zip->offset - directory, 4);
  out = put_number(out, zip->is_wide ? UINT32_MAX : directory, 4);
  out = put_number(out, 0, 2); /* the comment's length */
  append(zip, record, out - record);
}
