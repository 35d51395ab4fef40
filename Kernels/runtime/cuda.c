/* The CUDA back end, over the driver API, which is loaded at run time. */
#include "runtime/devices.h"

#include <cuda.h>
#include <stdio.h>

/* clang-format off */
#define CUDA_CALLS(X) \
  X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName) \
  X(cuDeviceTotalMem_v2) X(cuDevicePrimaryCtxRetain) X(cuCtxPushCurrent_v2) \
  X(cuCtxPopCurrent_v2) X(cuMemGetInfo_v2) X(cuModuleLoadData) X(cuModuleGetFunction) \
  X(cuStreamCreate) X(cuStreamDestroy_v2) X(cuStreamSynchronize) X(cuStreamWaitEvent) \
  X(cuMemAlloc_v2) X(cuMemFree_v2) X(cuMemHostRegister_v2) X(cuMemHostUnregister) \
  X(cuMemcpyHtoDAsync_v2) X(cuMemcpyDtoHAsync_v2) X(cuMemcpyDtoDAsync_v2) X(cuLaunchKernel) \
  X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) X(cuEventDestroy_v2) \
  X(cuPointerGetAttributes) X(cuCtxSynchronize)
/* clang-format on */

/* Written once, under the lock that guards discovery. */
#define DECLARE(name) __typeof__(name) *(name);
static struct { CUDA_CALLS(DECLARE) } driver;

enum { MAX_ARGUMENTS = 32 };

static const char *explain(CUresult result) {
  const char *text = NULL;
  return driver.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown error";
}

static bool check(isoslab_link link, const char *call, CUresult result) {
  if (result != CUDA_SUCCESS)
    isoslab_record_fault(link.fault, ISOSLAB_ERROR_DEVICE, "device %s failed in %s: %s (%d)",
                         link.device->name, call, explain(result), (int)result);
  return result == CUDA_SUCCESS;
}

/* The context is current for one call only, so that the application's own CUDA state is left as it
 * was and any thread may call. */
#define CALL_ALWAYS(name, ...)                                                                     \
  do {                                                                                             \
    CUcontext popped;                                                                              \
    if (check(link, "cuCtxPushCurrent", driver.cuCtxPushCurrent_v2(link.device->context))) {       \
      check(link, #name, driver.name(__VA_ARGS__));                                                \
      driver.cuCtxPopCurrent_v2(&popped);                                                          \
    }                                                                                              \
  } while (0)

#define CALL(name, ...)                                                                            \
  do {                                                                                             \
    if (link.fault->status == ISOSLAB_OK)                                                          \
      CALL_ALWAYS(name, __VA_ARGS__);                                                              \
  } while (0)

static size_t discover(isoslab_device *devices, size_t capacity, isoslab_fault *fault) {
#define SYMBOL(name) {#name, &driver.name},
  const isoslab_symbol symbols[] = {CUDA_CALLS(SYMBOL)};
  if (!isoslab_load_driver("ISOSLAB_CUDA_LIBRARY", "libcuda.so.1", symbols,
                           sizeof symbols / sizeof *symbols, fault))
    return 0;
  int listed = 0;
  CUresult result = driver.cuInit(0);
  if (result == CUDA_SUCCESS)
    result = driver.cuDeviceGetCount(&listed);
  size_t count = 0;
  for (; result == CUDA_SUCCESS && count < (size_t)listed && count < capacity; count++) {
    isoslab_device *device = &devices[count];
    size_t memory = 0;
    if ((result = driver.cuDeviceGet(&device->ordinal, (int)count)) != CUDA_SUCCESS)
      break;
    driver.cuDeviceGetName(device->description, sizeof device->description, device->ordinal);
    driver.cuDeviceTotalMem_v2(&memory, device->ordinal);
    device->largest_buffer = device->info.memory_bytes = memory;
    device->info.is_gpu = device->info.has_float64 = 1;
  }
  if (result != CUDA_SUCCESS)
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "the driver did not start: %s (%d)",
                         explain(result), (int)result);
  return count;
}

static void open_device(isoslab_link link) {
  CUcontext context = NULL;
  check(link, "cuDevicePrimaryCtxRetain",
        driver.cuDevicePrimaryCtxRetain(&context, link.device->ordinal));
  link.device->context = context;
}

static uint64_t free_memory(isoslab_link link) {
  size_t free_size = 0, total_size = 0;
  CALL(cuMemGetInfo_v2, &free_size, &total_size);
  return free_size;
}

static void *build(isoslab_link link, const isoslab_program *program) {
  CUmodule module = NULL;
  CALL(cuModuleLoadData, &module, program->cuda_image);
  return module;
}

static void *create_kernel(isoslab_link link, void *module, const char *name) {
  CUfunction kernel = NULL;
  CALL(cuModuleGetFunction, &kernel, module, name);
  return kernel;
}

static void *create_queue(isoslab_link link) {
  CUstream stream = NULL;
  CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  return stream;
}

static void release_queue(isoslab_link link, void *queue) {
  CALL_ALWAYS(cuStreamDestroy_v2, queue);
}

static void *allocate(isoslab_link link, size_t size) {
  CUdeviceptr buffer = 0;
  CALL(cuMemAlloc_v2, &buffer, size);
  return (void *)buffer;
}

static void release_buffer(isoslab_link link, void *buffer) {
  CALL_ALWAYS(cuMemFree_v2, (CUdeviceptr)buffer);
}

static void *pin(isoslab_link link, void *host, size_t size) {
  CALL(cuMemHostRegister_v2, host, size, CU_MEMHOSTREGISTER_PORTABLE);
  return link.fault->status == ISOSLAB_OK ? host : NULL;
}

static void unpin(isoslab_link link, void *host) {
  CALL_ALWAYS(cuMemHostUnregister, host);
}

static void write_buffer(isoslab_link link, void *queue, void *buffer, size_t offset,
                         const void *host, size_t size) {
  CALL(cuMemcpyHtoDAsync_v2, (CUdeviceptr)buffer + offset, host, size, queue);
}

static void read_buffer(isoslab_link link, void *queue, void *host, void *buffer, size_t offset,
                        size_t size) {
  CALL(cuMemcpyDtoHAsync_v2, host, (CUdeviceptr)buffer + offset, size, queue);
}

static void copy_buffer(isoslab_link link, void *queue, void *to, size_t to_offset, void *from,
                        size_t from_offset, size_t size) {
  CALL(cuMemcpyDtoDAsync_v2, (CUdeviceptr)to + to_offset, (CUdeviceptr)from + from_offset, size,
       queue);
}

static void launch(isoslab_link link, void *queue, void *kernel, size_t group_count,
                   const isoslab_argument *arguments, size_t argument_count) {
  void *values[MAX_ARGUMENTS];
  if (argument_count > MAX_ARGUMENTS || group_count > INT32_MAX)
    check(link, "cuLaunchKernel", CUDA_ERROR_INVALID_VALUE);
  for (size_t i = 0; i < argument_count && i < MAX_ARGUMENTS; i++)
    values[i] = (void *)arguments[i].value;
  CALL(cuLaunchKernel, kernel, (unsigned)group_count, 1, 1, ISOSLAB_GROUP_SIZE, 1, 1, 0, queue,
       values, NULL);
}

static void record(isoslab_link link, void *queue, void **event) {
  CUevent own = *event;
  if (!own)
    CALL(cuEventCreate, &own, CU_EVENT_DISABLE_TIMING);
  *event = own;
  CALL(cuEventRecord, own, queue);
}

static void queue_wait(isoslab_link link, void *queue, void *event) {
  CALL(cuStreamWaitEvent, queue, event, 0);
}

static void host_wait(isoslab_link link, void *event) {
  CALL_ALWAYS(cuEventSynchronize, event);
}

static void finish(isoslab_link link, void *queue) {
  CALL_ALWAYS(cuStreamSynchronize, queue);
}

static void release_event(isoslab_link link, void *event) {
  CALL_ALWAYS(cuEventDestroy_v2, event);
}

static int locate(const void *address) {
  /* Asked for one attribute alone, the driver takes a host address for an error. */
  CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned memory_type = 0;
  int ordinal = -1;
  CUresult result = driver.cuPointerGetAttributes(2, names, (void *[]){&memory_type, &ordinal},
                                                  (CUdeviceptr)address);
  return result == CUDA_SUCCESS && memory_type != 0 ? ordinal : -1;
}

static void finish_all(isoslab_link link) {
  CALL_ALWAYS(cuCtxSynchronize, );
}

const isoslab_backend isoslab_cuda_backend = {.discover = discover,
                                              .open = open_device,
                                              .free_memory = free_memory,
                                              .build = build,
                                              .create_kernel = create_kernel,
                                              .release_kernel = NULL, /* its module owns it */
                                              .create_queue = create_queue,
                                              .release_queue = release_queue,
                                              .allocate = allocate,
                                              .release_buffer = release_buffer,
                                              .pin = pin,
                                              .unpin = unpin,
                                              .write = write_buffer,
                                              .read = read_buffer,
                                              .copy = copy_buffer,
                                              .launch = launch,
                                              .record = record,
                                              .queue_wait = queue_wait,
                                              .host_wait = host_wait,
                                              .finish = finish,
                                              .release_event = release_event,
                                              .locate = locate,
                                              .finish_all = finish_all};
