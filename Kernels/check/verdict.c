/* Puts each program on trial before an OpenCL driver first runs it, and keeps the verdicts. */
#include "check/trials.h"
#include "runtime/gpu.h"
#include "runtime/probe.h"
#include "runtime/program_cache.h"
#include "runtime/system.h"

#include <stdio.h>
#include <stdlib.h>

extern const isoslab_program isoslab_contour_program, isoslab_cells_program,
    isoslab_prepare_program, isoslab_measure_program, isoslab_distance_program,
    isoslab_depth_program, isoslab_draw_program, isoslab_average_program, isoslab_thickness_program,
    isoslab_smooth_program, isoslab_simplify_program, isoslab_flow_program;

/* The probe comes before any other. */
static const isoslab_program *const programs[] = {
    &isoslab_probe_program,     &isoslab_contour_program, &isoslab_cells_program,
    &isoslab_prepare_program,   &isoslab_measure_program, &isoslab_distance_program,
    &isoslab_depth_program,     &isoslab_draw_program,    &isoslab_average_program,
    &isoslab_thickness_program, &isoslab_smooth_program,  &isoslab_simplify_program,
    &isoslab_flow_program};
enum { PROBE = 0, PROGRAM_COUNT = sizeof programs / sizeof(void *) };

/* A trial's own calls come back to isoslab_check_driver(), on the same thread. */
static _Thread_local bool is_on_trial;

static bool is_trusted(void) {
  const char *trust = getenv("ISOSLAB_TRUST_OPENCL");
  return trust && strcmp(trust, "1") == 0;
}

static bool find_verdict(isoslab_cache_entry *entry, const isoslab_device *device, size_t index) {
  const char *source = programs[index]->opencl_source;
  char name[64]; /* nodes with different drivers may share a home folder */
  snprintf(name, sizeof name, "verdict-%s-%08x", programs[index]->name,
           (unsigned)device->driver_digest);
  return isoslab_find_cache_entry(entry, name, device->model, true,
                                  isoslab_digest(device->driver_digest, source, strlen(source)));
}

static void apply(isoslab_device *device, size_t index, isoslab_outcome outcome) {
  char reason[256];
  if (outcome == ISOSLAB_TRIAL_PASSED)
    device->passed_trials |= 1U << index;
  if (outcome != ISOSLAB_TRIAL_DIFFERED && outcome != ISOSLAB_TRIAL_CRASHED)
    return;
  snprintf(reason, sizeof reason, "its OpenCL driver %s in a trial of %s%s",
           outcome == ISOSLAB_TRIAL_CRASHED ? "crashed" : "gave other results than cpu",
           index == PROBE ? "a long loop" : programs[index]->name,
           index == PROBE ? "" : " kernels");
  isoslab_refuse_device(device, reason);
}

void isoslab_recall_verdicts(isoslab_device *device) {
  for (size_t index = 0; index < PROGRAM_COUNT && !is_trusted(); index++) {
    isoslab_cache_entry entry;
    size_t size = 0;
    unsigned char *kept =
        find_verdict(&entry, device, index) ? isoslab_load_cached(&entry, &size) : NULL;
    if (kept)
      apply(device, index, (isoslab_outcome)kept[0]);
    free(kept);
  }
}

static isoslab_outcome run_probe(isoslab_device *device, isoslab_fault *fault) {
  void *module = isoslab_device_module(device, &isoslab_probe_program, fault);
  isoslab_gpu *gpu = module ? isoslab_gpu_create(device) : NULL;
  if (!gpu)
    return ISOSLAB_TRIAL_UNDECIDED;
  uint32_t values[ISOSLAB_GROUP] = {0}, turns = ISOSLAB_PROBE_TURNS;
  gpu->module = module;
  isoslab_gpu_reserve(gpu, (uint64_t[ISOSLAB_MAX_BUFFERS]){sizeof values}, 0, sizeof values);
  void *buffer = gpu->buffers[0].handle;
  ISOSLAB_LAUNCH(gpu, "stir", ISOSLAB_GROUP, ISOSLAB_ARGUMENT(buffer), ISOSLAB_ARGUMENT(turns));
  gpu->backend->read(gpu->link, gpu->queues[ISOSLAB_KERNELS], values, buffer, 0, sizeof values);
  isoslab_gpu_finish(gpu);
  isoslab_status status = isoslab_forward_fault(fault, &gpu->fault);
  isoslab_gpu_destroy(gpu);
  if (status != ISOSLAB_OK)
    return ISOSLAB_TRIAL_UNDECIDED;
  return values[ISOSLAB_GROUP - 1] == isoslab_stir(ISOSLAB_GROUP - 1, turns)
             ? ISOSLAB_TRIAL_PASSED
             : ISOSLAB_TRIAL_DIFFERED;
}

/* A card may admit only one process, so an undecided trial is repeated in this one. */
static isoslab_outcome run_trial(isoslab_device *device, const char *program,
                                 isoslab_fault *fault) {
  isoslab_outcome outcome = isoslab_run_trial_apart(&device->info, program);
  isoslab_context *context = outcome == ISOSLAB_TRIAL_UNDECIDED ? isoslab_context_create() : NULL;
  if (context)
    outcome = isoslab_run_trial(context, &device->info, program);
  if (outcome == ISOSLAB_TRIAL_UNDECIDED && *isoslab_error(context))
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "%s", isoslab_error(context));
  isoslab_context_destroy(context);
  return outcome;
}

static isoslab_status judge(isoslab_device *device, size_t index, isoslab_fault *fault) {
  if (!(device->passed_trials >> index & 1) && !isoslab_refusal(device)) {
    isoslab_outcome outcome =
        index == PROBE ? run_probe(device, fault) : run_trial(device, programs[index]->name, fault);
    if (outcome == ISOSLAB_TRIAL_UNDECIDED)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_DEVICE, "the driver of %s could not be tried",
                          device->name);
    isoslab_cache_entry entry;
    if (find_verdict(&entry, device, index))
      isoslab_store_cached(&entry, &(unsigned char){(unsigned char)outcome}, 1);
    apply(device, index, outcome);
  }
  return isoslab_require_usable(device, fault);
}

isoslab_status isoslab_check_driver(isoslab_device *device, const isoslab_program *program,
                                    isoslab_fault *fault) {
  if (is_on_trial || is_trusted())
    return ISOSLAB_OK;
  isoslab_lock(&device->check_mutex);
  is_on_trial = true;
  isoslab_status status = judge(device, PROBE, fault);
  for (size_t index = 0; index < PROGRAM_COUNT && status == ISOSLAB_OK; index++)
    if (programs[index] == program)
      status = judge(device, index, fault);
  is_on_trial = false;
  isoslab_unlock(&device->check_mutex);
  return status;
}
