/* One context's use of a GPU: queues, buffers and kernels, over any back end.
 *
 * Calls queue their work and return. A failure is kept in `fault`, and later calls do nothing;
 * isoslab_gpu_finish() reports it. */
#ifndef ISOSLAB_GPU_H
#define ISOSLAB_GPU_H

#include "runtime/device_array.h"
#include "runtime/pool.h"

#define ISOSLAB_MAX_BUFFERS 36
/* Chunks in the host's staging ring, and output pieces on the device. */
#define ISOSLAB_RING_LENGTH 4

typedef enum isoslab_queue {
  ISOSLAB_UPLOADS,
  ISOSLAB_KERNELS,
  ISOSLAB_DOWNLOADS,
  ISOSLAB_QUEUE_COUNT
} isoslab_queue;

typedef struct isoslab_unpacking {
  /* Takes elements [begin, end) of the download. `elements` points at element 0. */
  void (*unpack)(const struct isoslab_unpacking *self, const void *elements, uint64_t begin,
                 uint64_t end);
  uint64_t count;
  size_t element_size;
  /* For `unpack` to use as it likes. */
  const void *user;
  uint64_t destination, source;
} isoslab_unpacking;

typedef struct isoslab_packing {
  /* Makes elements [begin, end) of the upload. `elements` points at element `begin`. */
  void (*pack)(void *user, void *elements, uint64_t begin, uint64_t end);
  uint64_t count;
  size_t element_size;
  void *user;
} isoslab_packing;

typedef struct isoslab_buffer {
  isoslab_device_array *array;
  void *handle; /* the array's, or NULL */
  /* The key names the contents that the running job wants, and the buffer is filled once it holds
   * them. Nobody writes to a filled buffer, since other contexts may be reading it. */
  isoslab_key key;
  bool is_filled;
} isoslab_buffer;

typedef struct isoslab_gpu {
  const isoslab_backend *backend;
  isoslab_link link;
  isoslab_fault fault;
  isoslab_team *team;
  void *queues[ISOSLAB_QUEUE_COUNT];
  void *marks[ISOSLAB_QUEUE_COUNT];

  void *module; /* of the running algorithm */
  size_t kernel_count;
  struct {
    void *module, *handle;
    const char *name;
  } kernels[128];

  /* The algorithm's buffers, then the output pieces. */
  isoslab_buffer buffers[ISOSLAB_MAX_BUFFERS + ISOSLAB_RING_LENGTH];
  void *piece_sent[ISOSLAB_RING_LENGTH];
  size_t piece_index;

  /* What earlier jobs have learned about their input. */
  isoslab_handle latest_volume;
  uint64_t latest_grid[8]; /* see cells/resident.c */

  isoslab_block *ring;
  size_t chunk_size, chunk_index;
  struct {
    void *event;
    bool in_flight;
    isoslab_unpacking pending;
  } chunks[ISOSLAB_RING_LENGTH];
  uint64_t uploaded_bytes;
} isoslab_gpu;

/* ---- gpu.c ---- */

/* The device must be open. NULL if out of memory. */
isoslab_gpu *isoslab_gpu_create(isoslab_device *device);
void isoslab_gpu_destroy(isoslab_gpu *gpu);
/* The bytes in all its buffers, shared or not. */
uint64_t isoslab_gpu_held(const isoslab_gpu *gpu);
/* The bytes in those that no other context holds. */
uint64_t isoslab_gpu_held_alone(const isoslab_gpu *gpu);
/* The bytes in the arrays with these keys that other contexts hold. They need no new memory. */
uint64_t isoslab_gpu_held_by_others(const isoslab_gpu *gpu,
                                    const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                                    const isoslab_key keys[ISOSLAB_MAX_BUFFERS]);

/* Gives the buffers their keys. Each takes the shared array with its key, if there is one, and is
 * then filled. All other buffers become writable. */
void isoslab_gpu_name_buffers(isoslab_gpu *gpu, const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                              const isoslab_key keys[ISOSLAB_MAX_BUFFERS]);
/* Gives the buffers at least these sizes and the pieces `piece_size`. Together with the device's
 * idle arrays they stay within `budget`. */
void isoslab_gpu_reserve(isoslab_gpu *gpu, const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                         uint64_t piece_size, uint64_t budget);
/* Call when all writes to a buffer are queued. A buffer without a key never counts as filled. */
static inline void isoslab_gpu_mark_filled(isoslab_gpu *gpu, size_t index) {
  gpu->buffers[index].is_filled = gpu->buffers[index].key.handle != 0;
}
/* Offers the filled buffers to later jobs and other contexts. The queues must be finished. */
void isoslab_gpu_share_buffers(isoslab_gpu *gpu);

/* Runs at least `item_count` work items, in whole groups. `name` must be a literal. */
void isoslab_gpu_launch(isoslab_gpu *gpu, const char *name, uint64_t item_count,
                        const isoslab_argument *arguments, size_t argument_count);
#define ISOSLAB_LAUNCH(gpu, name, item_count, ...)                                                 \
  isoslab_gpu_launch(gpu, name, item_count, (const isoslab_argument[]){__VA_ARGS__},               \
                     sizeof((const isoslab_argument[]){__VA_ARGS__}) / sizeof(isoslab_argument))

/* Work queued on `then` from now on waits for what `first` holds now. */
void isoslab_gpu_order(isoslab_gpu *gpu, isoslab_queue first, isoslab_queue then);

/* Replaces `count` 64-bit values by their exclusive prefix sums. The buffer needs this size. */
void isoslab_gpu_scan(isoslab_gpu *gpu, void *buffer, uint64_t count);
uint64_t isoslab_scan_buffer_size(uint64_t count);

/* A buffer of the piece size for the next kernel's output. Call isoslab_gpu_piece_sent() when its
 * downloads are queued; they overlap the following pieces' kernels. */
void *isoslab_gpu_next_piece(isoslab_gpu *gpu);
void isoslab_gpu_piece_sent(isoslab_gpu *gpu);

/* ---- transfer.c ---- */

/* Packs `count` elements that lie `stride` elements apart into a buffer. Pinned memory is read
 * later and in place; other memory has been copied when this returns. */
void isoslab_gpu_upload(isoslab_gpu *gpu, void *buffer, uint64_t offset, const void *host,
                        uint64_t count, size_t element_size, size_t stride);
/* Uploads a table in order with the kernels. The report does not count it as input. */
void isoslab_gpu_send_table(isoslab_gpu *gpu, void *buffer, const void *host, uint64_t size);
/* Uploads elements [first, first + count) that a function makes on the team's threads, to the
 * buffer from `offset` on. */
void isoslab_gpu_pack(isoslab_gpu *gpu, void *buffer, uint64_t offset, uint64_t first,
                      isoslab_packing packing);
/* The data is there after isoslab_gpu_finish(). */
void isoslab_gpu_download(isoslab_gpu *gpu, void *host, void *buffer, uint64_t offset,
                          uint64_t size);
/* Downloads at most one chunk, and hands it to a function on the team's threads. */
void isoslab_gpu_unpack(isoslab_gpu *gpu, void *buffer, uint64_t offset,
                        isoslab_unpacking unpacking);
/* Reads a few bytes after the kernels queued so far, and waits for them alone. */
isoslab_status isoslab_gpu_fetch(isoslab_gpu *gpu, void *host, void *buffer, uint64_t offset,
                                 size_t size);
/* Waits for everything, also after a failure, so that host memory may be released. */
isoslab_status isoslab_gpu_finish(isoslab_gpu *gpu);

#endif
