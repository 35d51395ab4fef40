/* Which devices "auto", "all" and a back end's bare name stand for. */
#include "runtime/devices.h"
#include "runtime/system.h"

typedef enum merit { REFUSED, NO_GPU, INEXACT_GPU, INTEGRATED_GPU, DISCRETE_GPU } merit;

static merit merit_of(isoslab_device *device) {
  if (isoslab_refusal(device))
    return REFUSED;
  if (!device->info.is_gpu)
    return NO_GPU;
  if (device->info.caveat)
    return INEXACT_GPU;
  return device->is_integrated ? INTEGRATED_GPU : DISCRETE_GPU;
}

static bool is_same_card(const isoslab_device *a, const isoslab_device *b) {
  /* Cards of one model either all run CUDA or all do not. */
  if (a->kind != b->kind)
    return strcmp(a->model, b->model) == 0;
  return a->platform != b->platform && a->bus_address && a->bus_address == b->bus_address;
}

static bool holds_card(isoslab_device *const *list, size_t count, const isoslab_device *device) {
  for (size_t i = 0; i < count; i++)
    if (list[i] == device || is_same_card(list[i], device))
      return true;
  return false;
}

/* Lists the devices of a kind that have the highest merit among them, if that is at least
 * `lowest`. */
static size_t best_of(isoslab_device_kind kind, merit lowest,
                      isoslab_device *best[ISOSLAB_MAX_DEVICES]) {
  size_t listed, count = 0;
  isoslab_device *devices = isoslab_devices_of(kind, &listed);
  for (size_t i = 0; i < listed; i++) {
    merit own = merit_of(&devices[i]);
    if (own > lowest) {
      lowest = own;
      count = 0;
    }
    if (own == lowest && !holds_card(best, count, &devices[i]))
      best[count++] = &devices[i];
  }
  return count;
}

isoslab_device *isoslab_default_device(isoslab_device_kind kind) {
  isoslab_device *best[ISOSLAB_MAX_DEVICES];
  size_t count = best_of(kind, REFUSED, best);
  if (count == 0)
    return NULL;
  return best[best[0]->info.is_gpu ? (size_t)isoslab_local_rank() % count : 0];
}

size_t isoslab_best_gpus(isoslab_device *gpus[ISOSLAB_MAX_DEVICES]) {
  size_t count = best_of(ISOSLAB_DEVICE_CUDA, INTEGRATED_GPU, gpus);
  return count ? count : best_of(ISOSLAB_DEVICE_OPENCL, INTEGRATED_GPU, gpus);
}

/* The GPUs of both back ends, CUDA's first. */
static size_t list_gpus(isoslab_device *gpus[2 * ISOSLAB_MAX_DEVICES]) {
  size_t count = 0, listed;
  for (int kind = ISOSLAB_DEVICE_CUDA; kind < ISOSLAB_DEVICE_KINDS; kind++) {
    isoslab_device *devices = isoslab_devices_of(kind, &listed);
    for (size_t i = 0; i < listed; i++)
      if (devices[i].info.is_gpu)
        gpus[count++] = &devices[i];
  }
  return count;
}

void isoslab_explain_refused_gpus(isoslab_fault *problem) {
  isoslab_device *gpus[2 * ISOSLAB_MAX_DEVICES];
  for (size_t i = 0, count = list_gpus(gpus); i < count; i++)
    isoslab_require_usable(gpus[i], problem);
}

void isoslab_pass_over(const isoslab_device *gpu, const char *reason, isoslab_fault *notes) {
  isoslab_extend_fault(notes, ISOSLAB_ERROR_DEVICE, "\"all\" leaves out %s (%s): %s", gpu->name,
                       gpu->model, reason);
}

static const char *shortcoming(isoslab_device *gpu) {
  switch (merit_of(gpu)) {
  case REFUSED: return isoslab_refusal(gpu);
  case INEXACT_GPU: return gpu->info.caveat;
  case INTEGRATED_GPU: return "an integrated GPU would hold up the discrete ones";
  default: return "a job takes no more devices";
  }
}

size_t isoslab_all_gpus(isoslab_device *gpus[ISOSLAB_MAX_DEVICES], isoslab_fault *notes) {
  isoslab_device *found[2 * ISOSLAB_MAX_DEVICES];
  size_t listed = list_gpus(found), count = 0;
  /* OpenCL is needed for NVIDIA's cards only where CUDA fails on one. */
  bool cuda_has_all = listed > 0 && found[0]->kind == ISOSLAB_DEVICE_CUDA, has_nvidia = false;
  merit best = INTEGRATED_GPU;
  for (size_t i = 0; i < listed; i++) {
    cuda_has_all &= found[i]->kind != ISOSLAB_DEVICE_CUDA || !isoslab_refusal(found[i]);
    has_nvidia |= found[i]->is_nvidia;
    if (merit_of(found[i]) > best)
      best = DISCRETE_GPU;
  }
  for (int is_noting = 0; is_noting < 2; is_noting++) {
    for (size_t i = 0; i < listed; i++) {
      isoslab_device *gpu = found[i];
      if ((cuda_has_all && gpu->is_nvidia && gpu->kind != ISOSLAB_DEVICE_CUDA) ||
          holds_card(gpus, count, gpu))
        continue;
      if (is_noting)
        isoslab_pass_over(gpu, shortcoming(gpu), notes);
      else if (merit_of(gpu) == best && count < ISOSLAB_MAX_DEVICES)
        gpus[count++] = gpu;
    }
  }
  if (!has_nvidia && isoslab_has_nvidia_driver())
    isoslab_extend_fault(
        notes, ISOSLAB_ERROR_DEVICE,
        "\"all\" leaves out NVIDIA's GPUs, which neither OpenCL nor CUDA lists: %s",
        isoslab_backend_problem("cuda"));
  return count;
}
