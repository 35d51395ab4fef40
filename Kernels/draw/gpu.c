/* A canvas in a GPU's buffer: its launches, and its way to the host. */
#include "draw/canvas.h"

#include "runtime/system.h"

#define ALIGNMENT 256
/* The work items that share a list. There are fewer for a small image. */
#define MOST_LIST_ITEMS (UINT64_C(1) << 18)

static uint64_t take(uint64_t *end, uint64_t size) {
  uint64_t start = *end;
  *end += isoslab_round_up(size, ALIGNMENT);
  return size ? start : 0;
}

static uint64_t lay_out(const isoslab_canvas *canvas, uint32_t list_length,
                        isoslab_canvas_layout *layout) {
  uint64_t end = 0, count = canvas->pixel_count;
  *layout = (isoslab_canvas_layout){.pixel_count = canvas->pixel_count};
  take(&end, sizeof(isoslab_canvas_head));
  layout->keys = take(&end, count * sizeof(uint64_t));
  for (int i = 0; i < 2; i++)
    layout->lists[i] = take(&end, list_length * sizeof(uint32_t));
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++)
    layout->images[i] = take(&end, canvas->has_image[i] ? count * isoslab_pixel_size(i) : 0);
  return end;
}

uint64_t isoslab_gpu_canvas_size(const isoslab_canvas *canvas, uint32_t list_length) {
  return lay_out(canvas, list_length, &(isoslab_canvas_layout){0});
}

void isoslab_open_gpu_canvas(isoslab_canvas *canvas, isoslab_gpu *gpu, void *buffer,
                             uint32_t list_length, bool tracks_bands) {
  lay_out(canvas, list_length, &canvas->layout);
  if (tracks_bands)
    canvas->layout.band_length =
        (uint32_t)isoslab_divide_up(canvas->pixel_count, ISOSLAB_BAND_COUNT);
  canvas->buffer = buffer;
  canvas->list_length = list_length;
  ISOSLAB_LAUNCH(gpu, "clear_canvas", canvas->pixel_count, ISOSLAB_ARGUMENT(canvas->layout),
                 ISOSLAB_ARGUMENT(buffer));
  uint32_t needs_second_pass = 0; /* only the driver's compiler knows */
  isoslab_gpu_fetch(gpu, &needs_second_pass, buffer,
                    offsetof(isoslab_canvas_head, needs_second_pass), sizeof needs_second_pass);
  canvas->needs_second_pass = needs_second_pass;
}

void isoslab_draw_on_gpu(isoslab_canvas *canvas, isoslab_gpu *gpu, const isoslab_drawn_piece *piece,
                         void *const buffers[ISOSLAB_DRAWN_ARRAYS],
                         const uint64_t starts[ISOSLAB_DRAWN_ARRAYS]) {
  isoslab_draw_launch launch = {.piece = *piece, .canvas = canvas->layout};
  memcpy(launch.starts, starts, sizeof launch.starts);
  uint32_t crew_count = 0;
  isoslab_argument arguments[6] = {ISOSLAB_ARGUMENT(launch), ISOSLAB_ARGUMENT(canvas->buffer),
                                   ISOSLAB_ARGUMENT(buffers[ISOSLAB_DRAWN_POINTS]),
                                   ISOSLAB_ARGUMENT(buffers[ISOSLAB_DRAWN_TRIANGLES]),
                                   ISOSLAB_ARGUMENT(crew_count)};
  const uint64_t item_count = isoslab_min(canvas->pixel_count / 4 + 1, MOST_LIST_ITEMS);
  for (; launch.is_second_pass <= canvas->needs_second_pass; launch.is_second_pass++)
    for (launch.first = 0; launch.first < piece->triangle_count; launch.first += launch.count) {
      launch.count =
          (uint32_t)isoslab_min(piece->triangle_count - launch.first, canvas->list_length);
      launch.parity = canvas->parity ^= 1;
      isoslab_gpu_launch(gpu, "draw_small", launch.count, arguments, 4);
      for (int list = 0; list < 2; list++) {
        const uint64_t crew_size = list ? ISOSLAB_LARGE_ITEMS : ISOSLAB_MEDIUM_ITEMS;
        crew_count = (uint32_t)isoslab_min(isoslab_divide_up(item_count, crew_size), launch.count);
        isoslab_gpu_launch(gpu, list ? "draw_large" : "draw_medium", crew_count * crew_size,
                           arguments, 5);
      }
    }
  arguments[4] = (isoslab_argument)ISOSLAB_ARGUMENT(buffers[ISOSLAB_DRAWN_NORMALS]);
  arguments[5] = (isoslab_argument)ISOSLAB_ARGUMENT(buffers[ISOSLAB_DRAWN_VALUES]);
  isoslab_gpu_launch(gpu, "store_pixels", canvas->pixel_count, arguments, 6);
}

void isoslab_download_images(const isoslab_canvas *canvas, isoslab_gpu *gpu) {
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++)
    if (canvas->images[i])
      isoslab_gpu_download(gpu, canvas->images[i]->data, canvas->buffer, canvas->layout.images[i],
                           canvas->pixel_count * isoslab_pixel_size(i));
}

/* ---- Merging ---- */

/* A run of pixels crosses the bus as a run of each image, the last image first, which keeps its
 * wider pixels aligned. Returns the size of all. */
static uint64_t lay_out_run(const isoslab_canvas *canvas, uint64_t count,
                            uint64_t starts[ISOSLAB_IMAGE_COUNT]) {
  uint64_t end = 0;
  for (size_t i = ISOSLAB_IMAGE_COUNT; i-- > 0;) {
    starts[i] = end;
    end += canvas->has_image[i] ? count * isoslab_pixel_size(i) : 0;
  }
  return end;
}

static void merge_run(const isoslab_unpacking *self, const void *run, uint64_t begin,
                      uint64_t end) {
  const isoslab_canvas *canvas = self->user;
  const isoslab_planes to = canvas->planes;
  uint64_t starts[ISOSLAB_IMAGE_COUNT];
  lay_out_run(canvas, self->count, starts);
  char *bytes = (char *)run;
  const isoslab_planes from = {(void *)(bytes + starts[0]), (void *)(bytes + starts[1]),
                               (void *)(bytes + starts[2]), (void *)(bytes + starts[3]),
                               (void *)(bytes + starts[4])};
  for (uint32_t i = (uint32_t)begin; i < end; i++) {
    const uint32_t pixel = (uint32_t)self->destination + i;
    if (!isoslab_takes_pixel(&to, pixel, isoslab_rank_in(&from, i), to.meshes ? from.meshes[i] : 0))
      continue;
    to.depths[pixel] = from.depths[i];
    to.normals[pixel] = from.normals[i];
    if (to.values)
      to.values[pixel] = from.values[i];
    if (to.meshes)
      to.meshes[pixel] = from.meshes[i];
    if (to.triangles)
      to.triangles[pixel] = from.triangles[i];
  }
}

static void send_run(const isoslab_canvas *canvas, isoslab_gpu *gpu, isoslab_unpacking run) {
  uint64_t starts[ISOSLAB_IMAGE_COUNT];
  lay_out_run(canvas, run.count, starts);
  void *piece = isoslab_gpu_next_piece(gpu);
  for (size_t i = 0; i < ISOSLAB_IMAGE_COUNT; i++)
    if (canvas->has_image[i])
      gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], piece, starts[i], canvas->buffer,
                         canvas->layout.images[i] + run.destination * isoslab_pixel_size(i),
                         run.count * isoslab_pixel_size(i));
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
  isoslab_gpu_unpack(gpu, piece, 0, run);
  isoslab_gpu_piece_sent(gpu);
}

void isoslab_merge_images(const isoslab_canvas *canvas, isoslab_gpu *gpu) {
  isoslab_canvas_head head = {0};
  isoslab_gpu_fetch(gpu, &head, canvas->buffer, 0, sizeof head);
  isoslab_unpacking run = {.unpack = merge_run,
                           .element_size =
                               lay_out_run(canvas, 1, (uint64_t[ISOSLAB_IMAGE_COUNT]){0}),
                           .user = canvas};
  const uint64_t length = canvas->layout.band_length;
  for (uint64_t first = 0, end; first < ISOSLAB_BAND_COUNT; first = end + 1) {
    for (end = first; end < ISOSLAB_BAND_COUNT && head.is_band_drawn[end];)
      end++;
    const uint64_t stop = isoslab_min(end * length, canvas->pixel_count);
    for (run.destination = first * length; run.destination < stop; run.destination += run.count) {
      run.count = isoslab_min(stop - run.destination, gpu->chunk_size / run.element_size);
      send_run(canvas, gpu, run);
    }
  }
}
