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
/* These calls tell whether a card needs a trial. If the driver lacks them, every card gets one. */
#define OPTIONAL_CALLS(X) \
  X(cuDriverGetVersion) X(cuDeviceGetAttribute) X(cuDevicePrimaryCtxRelease_v2)
/* clang-format on */

/* Written once, under the lock that guards discovery. */
#define DECLARE(name) __typeof__(name) *(name);
static struct { CUDA_CALLS(DECLARE) OPTIONAL_CALLS(DECLARE) } driver;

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

/* The compute capabilities that the programs are built for, in rising order: 75 is 7.5. */
static const int architectures[] = {ISOSLAB_CUDA_ARCHITECTURES};

static int attribute(const isoslab_device *device, CUdevice_attribute name) {
  int value = 0;
  if (driver.cuDeviceGetAttribute)
    driver.cuDeviceGetAttribute(&value, name, device->ordinal);
  return value;
}

static int capability_of(const isoslab_device *device) {
  return 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

static int driver_version(void) {
  int version = 0;
  if (driver.cuDriverGetVersion)
    driver.cuDriverGetVersion(&version);
  return version;
}

/* Machine code runs on later cards of its generation, under any driver of the toolkit's major
 * version. For a later generation the driver compiles, and must be as new as the toolkit. */
static bool surely_runs(const isoslab_device *device) {
  int capability = capability_of(device), version = driver_version();
  for (size_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
    if (capability >= architectures[i] &&
        version >=
            (capability / 10 == architectures[i] / 10 ? CUDA_VERSION / 1000 * 1000 : CUDA_VERSION))
      return true;
  return false;
}

static void refuse(isoslab_device *device, CUresult result) {
  isoslab_fault reason = {0};
  int capability = capability_of(device), version = driver_version();
  isoslab_record_fault(&reason, ISOSLAB_ERROR_DEVICE,
                       "this build needs compute capability %d.%d and a driver for CUDA %d.%d%s",
                       architectures[0] / 10, architectures[0] % 10, CUDA_VERSION / 1000,
                       CUDA_VERSION % 1000 / 10,
                       CUDA_VERSION / 1000 == 13 ? " (580 or later)" : "");
  if (capability > 0)
    isoslab_extend_fault(&reason, ISOSLAB_ERROR_DEVICE,
                         "the card has %d.%d and the driver is for CUDA %d.%d", capability / 10,
                         capability % 10, version / 1000, version % 1000 / 10);
  isoslab_extend_fault(&reason, ISOSLAB_ERROR_DEVICE, "the driver says: %s", explain(result));
  isoslab_refuse_device(device, reason.message);
}

/* Refuses the device if the image is of no use to it or to its driver. */
static CUresult load_image(isoslab_device *device, CUcontext context, const void *image,
                           CUmodule *module) {
  CUresult result = driver.cuCtxPushCurrent_v2(context);
  if (result != CUDA_SUCCESS)
    return result;
  result = driver.cuModuleLoadData(module, image);
  driver.cuCtxPopCurrent_v2(&context);
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_IMAGE ||
      result == CUDA_ERROR_INVALID_PTX || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
      result == CUDA_ERROR_JIT_COMPILER_NOT_FOUND)
    refuse(device, result);
  return result;
}

/* Creating a context takes a third of a second, so a card is tried only if it may not run the
 * programs. */
static void try_card(isoslab_device *device) {
  CUcontext context = NULL;
  CUmodule module = NULL;
  if (driver.cuDevicePrimaryCtxRetain(&context, device->ordinal) != CUDA_SUCCESS)
    return;
  load_image(device, context, isoslab_probe_program.cuda_image, &module);
  if (driver.cuDevicePrimaryCtxRelease_v2)
    driver.cuDevicePrimaryCtxRelease_v2(device->ordinal);
}

static size_t discover(isoslab_device *devices, size_t capacity, isoslab_fault *fault) {
#define SYMBOL(name) {#name, &driver.name, false},
#define OPTIONAL_SYMBOL(name) {#name, &driver.name, true},
  const isoslab_symbol symbols[] = {CUDA_CALLS(SYMBOL) OPTIONAL_CALLS(OPTIONAL_SYMBOL)};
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
    driver.cuDeviceGetName(device->model, sizeof device->model, device->ordinal);
    driver.cuDeviceTotalMem_v2(&memory, device->ordinal);
    device->largest_buffer = device->info.memory_bytes = memory;
    device->info.is_gpu = device->info.has_float64 = 1;
    device->is_nvidia = true;
    device->is_integrated = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
    if (!surely_runs(device))
      try_card(device);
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
  if (link.fault->status != ISOSLAB_OK)
    return NULL;
  CUresult result = load_image(link.device, link.device->context, program->cuda_image, &module);
  isoslab_require_usable(link.device, link.fault);
  return check(link, "cuModuleLoadData", result) ? module : NULL;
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
  /* The call for a single attribute fails on a host address, so this uses the call for several. */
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
