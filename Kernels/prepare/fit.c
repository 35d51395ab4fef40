#include "prepare/fit.h"

#include "prepare/slice_reader.h"
#include "prepare/steps.h"
#include "runtime/planner.h"
#include "runtime/reading.h"
#include "runtime/system.h"

#include <math.h>

enum { SAMPLED_SLICES = 32, MOST_PROBES = 1 << 15, GLIMPSED_SLICES = 4 };

/* What is kept of the sampled slices. Positions count from the crop's corner. */
typedef struct sample {
  const isoslab_volume *source;
  const int64_t *corner, *size; /* of the crop */
  float *sums;                  /* of the slices; NULL if the cylinder is given */
  isoslab_probe *probes;
  size_t probe_count, probe_limit;
  int64_t low[2], dims[2]; /* the box that is probed */
  uint32_t sequence[2];
} sample;

static float value_at(const sample *taken, const isoslab_conversion *how, const void *slice,
                      int64_t x, int64_t y) {
  const isoslab_volume *source = taken->source;
  int64_t index = (taken->corner[1] - source->start[1] + y) * source->dims[0] + taken->corner[0] -
                  source->start[0] + x;
  return isoslab_source_value(how, slice, (uint64_t)index * how->stride);
}

static void add_slice(sample *taken, const isoslab_conversion *how, const void *slice) {
  float *sum = taken->sums;
  for (int64_t y = 0; y < taken->size[1]; y++) {
    for (int64_t x = 0; x < taken->size[0]; x++) {
      float value = value_at(taken, how, slice, x, y);
      *sum++ += isfinite(value) ? value : 0;
    }
  }
}

static void probe_slice(sample *taken, const isoslab_conversion *how, const void *slice,
                        size_t count) {
  for (size_t n = 0; n < count; n++) {
    /* Steps of 1/g and 1/g^2, for the plastic number g, cover a square evenly. */
    int64_t x = taken->low[0] + ((taken->sequence[0] += 0xC13FA9A9u) * taken->dims[0] >> 32);
    int64_t y = taken->low[1] + ((taken->sequence[1] += 0x91E10DA5u) * taken->dims[1] >> 32);
    float value = value_at(taken, how, slice, x, y);
    if (isfinite(value))
      taken->probes[taken->probe_count++] = (isoslab_probe){(float)x, (float)y, value};
  }
}

static size_t slice_size(const isoslab_volume *source) {
  return (size_t)(source->dims[0] * source->dims[1]) * isoslab_type_size(source->type);
}

/* Downloads a slice from the one CUDA device that the context is set to. */
static isoslab_status download(isoslab_context *context, void *to, const void *from, size_t size) {
  isoslab_link link = {isoslab_find_device(context->choice.names[0], &context->fault),
                       &context->fault};
  if (!link.device || !isoslab_device_module(link.device, &isoslab_prepare_program, link.fault))
    return ISOSLAB_ERROR_DEVICE;
  link.device->backend->finish_all(link);
  link.device->backend->read(link, NULL, to, (void *)from, 0, size);
  link.device->backend->finish_all(link);
  return context->fault.status;
}

static isoslab_status sample_slices(isoslab_context *context, const isoslab_preparation *steps,
                                    sample *taken, void *buffer) {
  const isoslab_volume *source = taken->source;
  isoslab_conversion how = {.type = source->type, .stride = isoslab_sample_stride(source)};
  int64_t length = steps->crop_dims[2], count = (int64_t)isoslab_min(length, SAMPLED_SLICES);
  isoslab_worker caller = {.context = context};
  isoslab_slice_reader in_memory = {.volume = source};
  atomic_store(&context->is_stopping, false);
  for (int64_t n = 0, one = 1; n < count; n++) {
    int64_t z = steps->crop_start[2] - source->start[2] + (2 * n + 1) * length / (2 * count);
    const char *slice = buffer;
    if (isoslab_progress(&caller, ISOSLAB_POLL) != ISOSLAB_OK)
      return isoslab_forward_fault(&context->fault, &caller.fault);
    ISOSLAB_TRY(source->read ? isoslab_read_slices(source, z, 1, buffer, &context->fault)
                             : isoslab_slice_reader_get(&in_memory, &caller, z, &one, &slice));
    if (source->is_on_device) {
      ISOSLAB_TRY(download(context, buffer, slice, slice_size(source)));
      slice = buffer;
    }
    if (taken->sums)
      add_slice(taken, &how, slice);
    probe_slice(taken, &how, slice, taken->probe_limit / (size_t)count);
  }
  return ISOSLAB_OK;
}

static isoslab_circle given_circle(const isoslab_preparation *steps) {
  return (isoslab_circle){steps->cylinder_centre[0] - (double)steps->crop_start[0],
                          steps->cylinder_centre[1] - (double)steps->crop_start[1],
                          steps->cylinder == ISOSLAB_CYLINDER_GIVEN ? steps->cylinder_radius : 0};
}

static void choose_probed_box(sample *taken, const isoslab_preparation *steps) {
  isoslab_circle plug = given_circle(steps);
  for (int axis = 0; axis < 2; axis++) {
    double low = 0, high = (double)steps->crop_dims[axis] - 1, centre = axis ? plug.y : plug.x;
    if (plug.radius > 0) {
      low = fmax(low, floor(centre - plug.radius));
      high = fmin(high, ceil(centre + plug.radius));
    }
    taken->low[axis] = (int64_t)low;
    taken->dims[axis] = (int64_t)(high - low) + 1;
  }
}

static isoslab_status fit_cupping(sample *taken, isoslab_circle plug, isoslab_cupping *cupping,
                                  isoslab_fault *fault) {
  size_t count = 0;
  for (const isoslab_probe *probe = taken->probes; probe < taken->probes + taken->probe_count;
       probe++) {
    double dx = probe->x - plug.x, dy = probe->y - plug.y;
    if (plug.radius == 0 || dx * dx + dy * dy <= plug.radius * plug.radius)
      taken->probes[count++] = *probe;
  }
  const char *problem = isoslab_fit_cupping(taken->probes, count, plug, taken->size,
                                            (float *)(taken->probes + taken->probe_limit), cupping);
  if (problem)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the volume's beam hardening cannot be fitted: %s", problem);
  for (int axis = 0; axis < 2; axis++)
    cupping->axis[axis] += (double)taken->corner[axis];
  return ISOSLAB_OK;
}

static isoslab_status fit_sample(sample *taken, isoslab_preparation *steps, isoslab_fault *fault) {
  isoslab_circle plug = given_circle(steps), found;
  /* Even where there is to be no mask, the cupping is fitted within the plug. */
  if (taken->sums && isoslab_find_circle(taken->sums, taken->size[0], taken->size[1], &found))
    plug = (isoslab_circle){found.x, found.y, found.radius - 0.5}; /* clear of mixed samples */
  if (steps->cylinder == ISOSLAB_CYLINDER_AUTO) {
    if (plug.radius < steps->downsample)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "no cylinder was found: the slices show no round outline about z; give "
                          "its centre and radius");
    steps->cylinder = ISOSLAB_CYLINDER_GIVEN;
    steps->cylinder_centre[0] = plug.x + (double)steps->crop_start[0];
    steps->cylinder_centre[1] = plug.y + (double)steps->crop_start[1];
    steps->cylinder_radius = plug.radius;
  }
  return taken->probe_limit ? fit_cupping(taken, plug, &steps->cupping, fault) : ISOSLAB_OK;
}

static size_t sums_size_of(const isoslab_preparation *steps) {
  return isoslab_round_up((size_t)(steps->crop_dims[0] * steps->crop_dims[1]) * sizeof(float), 64);
}

static size_t buffer_size_of(const isoslab_volume *source) {
  return source->read || source->is_on_device ? slice_size(source) : 0;
}

static bool is_whole(const isoslab_volume *source) {
  return memcmp(source->dims, source->whole_dims, sizeof source->dims) == 0;
}

/* A plug may lean a little, but it does not taper as a ball does. */
static bool is_same_plug(isoslab_circle a, isoslab_circle b) {
  return fabs(a.radius - b.radius) < 0.3 + 0.015 * a.radius &&
         hypot(a.x - b.x, a.y - b.y) < 0.1 * a.radius;
}

isoslab_status isoslab_look_for_plug(isoslab_context *context, const isoslab_volume *source,
                                     const isoslab_preparation *steps, isoslab_circle *plug) {
  *plug = (isoslab_circle){0};
  size_t sums_size = sums_size_of(steps), size = sums_size + buffer_size_of(source);
  if (!is_whole(source) || isoslab_working_cost(size) > context->host_allowance)
    return ISOSLAB_OK;
  isoslab_block *block = NULL;
  ISOSLAB_TRY(isoslab_budgeted_block(context, size, 0, &block));
  const int64_t *dims = steps->crop_dims;
  sample taken = {source, steps->crop_start, dims, .sums = (float *)block->data};
  isoslab_preparation stretch = *steps;
  stretch.crop_dims[2] = (int64_t)isoslab_min(GLIMPSED_SLICES, dims[2] / 4 + 1);
  for (int quarter = 1; quarter <= 3; quarter++) {
    stretch.crop_start[2] = steps->crop_start[2] + (dims[2] - stretch.crop_dims[2]) * quarter / 4;
    memset(taken.sums, 0, sums_size);
    isoslab_circle found;
    if (sample_slices(context, &stretch, &taken, block->data + sums_size) != ISOSLAB_OK ||
        !isoslab_find_circle(taken.sums, dims[0], dims[1], &found) ||
        4 * found.radius < (double)isoslab_min(dims[0], dims[1]) ||
        (quarter > 1 && !is_same_plug(*plug, found))) {
      plug->radius = 0;
      break;
    }
    *plug = found;
  }
  isoslab_block_release(block);
  return context->fault.status;
}

isoslab_status isoslab_fit_steps(isoslab_context *context, const isoslab_volume *source,
                                 isoslab_preparation *steps) {
  bool needs_cupping = steps->beam_hardening && steps->cupping.radius == 0;
  if (!needs_cupping && steps->cylinder != ISOSLAB_CYLINDER_AUTO)
    return ISOSLAB_OK;
  if (!is_whole(source))
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "a cylinder or cupping cannot be fitted to a piece of a volume: call "
                        "isoslab_fit_preparation() on the whole");
  sample taken = {.source = source,
                  .corner = steps->crop_start,
                  .size = steps->crop_dims,
                  .probe_limit = needs_cupping ? MOST_PROBES : 0};
  choose_probed_box(&taken, steps);
  size_t probes_size = taken.probe_limit * (sizeof(isoslab_probe) + sizeof(float));
  size_t sums_size = steps->cylinder == ISOSLAB_CYLINDER_GIVEN ? 0 : sums_size_of(steps);
  size_t buffer_size = buffer_size_of(source);
  isoslab_block *block = NULL;
  ISOSLAB_TRY(isoslab_budgeted_block(context, probes_size + sums_size + buffer_size, 0, &block));
  memset(block->data + probes_size, 0, sums_size);
  taken.probes = (isoslab_probe *)block->data;
  taken.sums = sums_size ? (float *)(block->data + probes_size) : NULL;
  isoslab_status status =
      sample_slices(context, steps, &taken, block->data + probes_size + sums_size);
  if (status == ISOSLAB_OK)
    status = fit_sample(&taken, steps, &context->fault);
  isoslab_block_release(block);
  return status;
}
