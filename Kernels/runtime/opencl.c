/* The OpenCL back end. It needs OpenCL 1.2, whose library is loaded at run time. */
#include "runtime/devices.h"
#include "runtime/program_cache.h"
#include "runtime/system.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

/* clang-format off */
#define OPENCL_CALLS(X) \
  X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
  X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram) \
  X(clCreateKernel) X(clReleaseKernel) X(clCreateCommandQueue) X(clReleaseCommandQueue) \
  X(clCreateBuffer) X(clReleaseMemObject) X(clSetMemObjectDestructorCallback) \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueCopyBuffer) X(clSetKernelArg) \
  X(clEnqueueNDRangeKernel) X(clEnqueueMarkerWithWaitList) X(clRetainEvent) X(clWaitForEvents) \
  X(clReleaseEvent) X(clFlush) X(clFinish) X(clCreateProgramWithBinary) X(clGetProgramInfo)
/* clang-format on */

/* Written once, under the lock that guards discovery. */
#define DECLARE(name) __typeof__(name) *(name);
static struct { OPENCL_CALLS(DECLARE) } driver;

enum { MAX_PLATFORMS = 16, NVIDIA_VENDOR_ID = 0x10DE };
/* Properties from cl_nv_device_attribute_query and cl_khr_pci_bus_info. */
enum { NVIDIA_COMPUTE_CAPABILITY = 0x4000, PCI_BUS_INFO = 0x410F };

static const char *explain(cl_int result) {
  switch (result) {
  case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
  case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
  case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "out of device memory";
  case CL_OUT_OF_RESOURCES: return "out of resources";
  case CL_OUT_OF_HOST_MEMORY: return "out of host memory";
  default: return "OpenCL error";
  }
}

static bool check(isoslab_link link, const char *call, cl_int result) {
  if (result != CL_SUCCESS)
    isoslab_record_fault(link.fault, ISOSLAB_ERROR_DEVICE, "device %s failed in %s: %s (%d)",
                         link.device->name, call, explain(result), (int)result);
  return result == CL_SUCCESS;
}

#define CALL_ALWAYS(name, ...) check(link, #name, driver.name(__VA_ARGS__))
#define CALL(name, ...) (void)(link.fault->status == ISOSLAB_OK && CALL_ALWAYS(name, __VA_ARGS__))

/* For the calls that return an object, and their status through a last argument. */
#define CREATE(object, name, ...)                                                                  \
  do {                                                                                             \
    cl_int result = CL_SUCCESS;                                                                    \
    (object) = link.fault->status == ISOSLAB_OK ? driver.name(__VA_ARGS__, &result) : NULL;        \
    check(link, #name, result);                                                                    \
  } while (0)

/* Any property of up to 64 bits, on a little-endian host; 0 if the driver does not know it. */
static cl_ulong property(cl_device_id id, cl_device_info name) {
  cl_ulong value = 0;
  driver.clGetDeviceInfo(id, name, sizeof value, &value, NULL);
  return value;
}

static const char *caveat(cl_device_id id) {
  cl_ulong single = property(id, CL_DEVICE_SINGLE_FP_CONFIG);
  if (!(single & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT))
    return "division and square root are not correctly rounded, so last bits may differ";
  if (!(single & CL_FP_DENORM))
    return "it flushes denormal numbers to zero, so results near 1e-38 may differ";
  return NULL;
}

static uint64_t driver_digest(cl_device_id id) {
  char versions[2][256] = {"", ""};
  driver.clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof *versions, versions[0], NULL);
  driver.clGetDeviceInfo(id, CL_DEVICE_VERSION, sizeof *versions, versions[1], NULL);
  return isoslab_digest(ISOSLAB_DIGEST_START, versions, sizeof versions);
}

static void describe(isoslab_device *device, cl_platform_id platform, cl_device_id id) {
  device->handle = id;
  device->platform = platform;
  driver.clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof device->model - 1, device->model, NULL);
  cl_uint address[4];
  if (driver.clGetDeviceInfo(id, PCI_BUS_INFO, sizeof address, address, NULL) == CL_SUCCESS)
    device->bus_address = isoslab_digest(ISOSLAB_DIGEST_START, address, sizeof address);
  device->driver_digest = driver_digest(id);
  device->is_integrated = property(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  device->is_nvidia = property(id, CL_DEVICE_VENDOR_ID) == NVIDIA_VENDOR_ID;
  device->largest_buffer = property(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device->info.memory_bytes = property(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  device->info.is_gpu = (property(id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
  device->info.has_float64 = property(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  device->info.caveat = caveat(id);
}

/* The OpenCL library of the CUDA toolkit cuts this variable at each colon, in place. Child
 * processes would then lose their GPUs, so the variable is restored. */
static cl_int list_platforms(cl_platform_id *platforms, cl_uint *count) {
  char *drivers = getenv("OCL_ICD_FILENAMES");
  size_t length = drivers ? strlen(drivers) : 0;
  cl_int result = driver.clGetPlatformIDs(MAX_PLATFORMS, platforms, count);
  for (size_t i = 0; i < length; i++)
    if (drivers[i] == '\0')
      drivers[i] = ':';
  return result;
}

static size_t discover(isoslab_device *devices, size_t capacity, isoslab_fault *fault) {
#define SYMBOL(name) {#name, &driver.name, false},
  const isoslab_symbol symbols[] = {OPENCL_CALLS(SYMBOL)};
  if (!isoslab_load_driver("ISOSLAB_OPENCL_LIBRARY", "libOpenCL.so.1", symbols,
                           sizeof symbols / sizeof *symbols, fault))
    return 0;
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  if (list_platforms(platforms, &platform_count) != CL_SUCCESS) {
    isoslab_record_fault(fault, ISOSLAB_ERROR_DEVICE, "no OpenCL platform is installed");
    return 0;
  }
  size_t count = 0;
  for (int want_gpus = 1; want_gpus >= 0; want_gpus--) {
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
      cl_device_id ids[ISOSLAB_MAX_DEVICES];
      cl_uint listed = 0;
      if (driver.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, ISOSLAB_MAX_DEVICES, ids,
                                &listed) != CL_SUCCESS)
        continue;
      for (cl_uint i = 0; i < listed && i < ISOSLAB_MAX_DEVICES && count < capacity; i++)
        if (((property(ids[i], CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0) == want_gpus)
          describe(&devices[count++], platforms[p], ids[i]);
    }
  }
  return count;
}

static void open_device(isoslab_link link) {
  isoslab_device *device = link.device;
  cl_device_id id = device->handle;
  if (!property(id, CL_DEVICE_ENDIAN_LITTLE) ||
      property(id, CL_DEVICE_MAX_WORK_GROUP_SIZE) < ISOSLAB_GROUP_SIZE)
    isoslab_record_fault(link.fault, ISOSLAB_ERROR_DEVICE,
                         "device %s is big-endian or cannot run groups of %d work items",
                         device->name, ISOSLAB_GROUP_SIZE);
  CREATE(device->context, clCreateContext, NULL, 1, &id, NULL, NULL);
}

/* OpenCL does not tell what is free, so this leaves room for other programs. */
static uint64_t free_memory(isoslab_link link) {
  const isoslab_device *device = link.device;
  uint64_t usable = device->info.memory_bytes / 4 * 3;
  uint64_t room = usable - isoslab_min(usable, atomic_load(&link.device->allocated_bytes));
  if (device->is_integrated)
    room = isoslab_min(room, isoslab_available_memory() / 4);
  return room;
}

static void report_build_log(isoslab_link link, cl_program module, const char *name) {
  size_t size = 0;
  driver.clGetProgramBuildInfo(module, link.device->handle, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (log)
    driver.clGetProgramBuildInfo(module, link.device->handle, CL_PROGRAM_BUILD_LOG, size, log,
                                 NULL);
  isoslab_record_fault(link.fault, ISOSLAB_ERROR_DEVICE,
                       "device %s could not compile the %s kernels: %s", link.device->name, name,
                       log ? log : "");
  free(log);
}

static cl_program compile(isoslab_link link, const isoslab_program *program, const char *options) {
  const char *source = program->opencl_source;
  cl_device_id id = link.device->handle;
  cl_program module;
  CREATE(module, clCreateProgramWithSource, link.device->context, 1, &source, NULL);
  if (!module || driver.clBuildProgram(module, 1, &id, options, NULL, NULL) == CL_SUCCESS)
    return module;
  report_build_log(link, module, program->name);
  driver.clReleaseProgram(module);
  return NULL;
}

static uint64_t cache_key(const isoslab_device *device, const char *source, const char *options) {
  return isoslab_digest(isoslab_digest(device->driver_digest, options, strlen(options)), source,
                        strlen(source));
}

static cl_program load_module(const isoslab_device *device, const isoslab_cache_entry *entry,
                              const char *options) {
  cl_device_id id = device->handle;
  size_t size;
  unsigned char *binary = isoslab_load_cached(entry, &size);
  if (!binary)
    return NULL;
  cl_int result;
  cl_program module = driver.clCreateProgramWithBinary(
      device->context, 1, &id, &size, (const unsigned char **)&binary, NULL, &result);
  free(binary);
  if (!module || driver.clBuildProgram(module, 1, &id, options, NULL, NULL) == CL_SUCCESS)
    return module;
  driver.clReleaseProgram(module);
  return NULL;
}

static void store_module(cl_program module, const isoslab_cache_entry *entry) {
  size_t size = 0;
  driver.clGetProgramInfo(module, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  unsigned char *binary = size ? malloc(size) : NULL;
  if (binary && driver.clGetProgramInfo(module, CL_PROGRAM_BINARIES, sizeof binary, &binary,
                                        NULL) == CL_SUCCESS)
    isoslab_store_cached(entry, binary, size);
  free(binary);
}

static void *build(isoslab_link link, const isoslab_program *program) {
  if (link.fault->status != ISOSLAB_OK)
    return NULL;
  cl_device_id id = link.device->handle;
  bool can_round = property(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  char options[128]; /* -w, since some drivers print a count of warnings */
  snprintf(options, sizeof options, "-cl-std=CL1.2 -w -DISOSLAB_HAS_DOUBLE=%d%s",
           link.device->info.has_float64,
           can_round ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
  isoslab_cache_entry entry;
  /* PoCL has a cache of its own, and takes three times as long to make a whole binary. */
  if (!isoslab_find_cache_entry(&entry, program->name, link.device->model, link.device->info.is_gpu,
                                cache_key(link.device, program->opencl_source, options)))
    return compile(link, program, options);
  cl_program module = load_module(link.device, &entry, options);
  if (!module && (module = compile(link, program, options)))
    store_module(module, &entry);
  return module;
}

static void *create_kernel(isoslab_link link, void *module, const char *name) {
  cl_kernel kernel;
  CREATE(kernel, clCreateKernel, module, name);
  return kernel;
}

static void release_kernel(isoslab_link link, void *kernel) {
  CALL_ALWAYS(clReleaseKernel, kernel);
}

static void *allocate(isoslab_link link, size_t size) {
  cl_mem buffer;
  CREATE(buffer, clCreateBuffer, link.device->context, CL_MEM_READ_WRITE, size, NULL);
  return buffer;
}

static void release_buffer(isoslab_link link, void *buffer) {
  CALL_ALWAYS(clReleaseMemObject, buffer);
}

/* Its address marks memory that Isoslab has not pinned. The driver may pin that for each
 * transfer. */
static char left_to_driver;

/* NVIDIA's driver pins the memory under such a buffer, and uses DMA for any transfer that meets it.
 * The buffer is never used or mapped, or the driver would mirror it on the device. OpenCL lets a
 * driver do that at once, outside the budget, and Intel's does; so no other gets such a buffer. */
static void *pin(isoslab_link link, void *host, size_t size) {
  if (!link.device->is_nvidia || !property(link.device->handle, NVIDIA_COMPUTE_CAPABILITY))
    return &left_to_driver;
  cl_mem buffer;
  CREATE(buffer, clCreateBuffer, link.device->context, CL_MEM_USE_HOST_PTR, size, host);
  return buffer;
}

static isoslab_mutex release_mutex = ISOSLAB_MUTEX_INIT;
static isoslab_condition release_announced = ISOSLAB_CONDITION_INIT;

static void CL_CALLBACK announce_release(cl_mem buffer, void *is_released) {
  (void)buffer;
  isoslab_lock(&release_mutex);
  *(bool *)is_released = true;
  isoslab_wake_all(&release_announced);
  isoslab_unlock(&release_mutex);
}

/* A driver may finish releasing later, and the address must not be reused before it has. */
static void unpin(isoslab_link link, void *pinned) {
  if (pinned == &left_to_driver)
    return;
  bool is_released = false;
  bool is_announced =
      CALL_ALWAYS(clSetMemObjectDestructorCallback, pinned, announce_release, &is_released);
  if (!CALL_ALWAYS(clReleaseMemObject, pinned) || !is_announced)
    return;
  isoslab_lock(&release_mutex);
  while (!is_released)
    isoslab_wait(&release_announced, &release_mutex);
  isoslab_unlock(&release_mutex);
}

/* Commands carry their own events and waits. With markers and barriers between them instead,
 * NVIDIA's driver does not run an upload beside a download. */
typedef struct command_queue {
  cl_command_queue handle;
  cl_event last;
  cl_uint wait_count;
  cl_event waits[4]; /* for the next command */
} command_queue;

static void release_event(isoslab_link link, void *event) {
  CALL_ALWAYS(clReleaseEvent, event);
}

/* Notes the event of a command, or NULL, and drops what that command waited for. */
static void advance(isoslab_link link, command_queue *queue, cl_event latest) {
  while (queue->wait_count > 0)
    release_event(link, queue->waits[--queue->wait_count]);
  if (queue->last)
    release_event(link, queue->last);
  queue->last = latest;
}

#define ENQUEUE(queue, ...)                                                                        \
  do {                                                                                             \
    if (link.fault->status != ISOSLAB_OK)                                                          \
      break;                                                                                       \
    command_queue *own = (queue);                                                                  \
    cl_event latest = NULL;                                                                        \
    CALL_ALWAYS(__VA_ARGS__, own->wait_count, own->wait_count ? own->waits : NULL, &latest);       \
    advance(link, own, latest);                                                                    \
  } while (0)

static void *create_queue(isoslab_link link) {
  command_queue *queue = calloc(1, sizeof *queue);
  if (!queue) {
    isoslab_out_of_memory(link.fault, sizeof *queue);
    return NULL;
  }
  CREATE(queue->handle, clCreateCommandQueue, link.device->context, link.device->handle, 0);
  if (queue->handle)
    return queue;
  free(queue);
  return NULL;
}

static void release_queue(isoslab_link link, void *queue) {
  advance(link, queue, NULL);
  CALL_ALWAYS(clReleaseCommandQueue, ((command_queue *)queue)->handle);
  free(queue);
}

static void write_buffer(isoslab_link link, void *queue, void *buffer, size_t offset,
                         const void *host, size_t size) {
  ENQUEUE(queue, clEnqueueWriteBuffer, own->handle, buffer, CL_FALSE, offset, size, host);
}

static void read_buffer(isoslab_link link, void *queue, void *host, void *buffer, size_t offset,
                        size_t size) {
  ENQUEUE(queue, clEnqueueReadBuffer, own->handle, buffer, CL_FALSE, offset, size, host);
}

static void copy_buffer(isoslab_link link, void *queue, void *to, size_t to_offset, void *from,
                        size_t from_offset, size_t size) {
  ENQUEUE(queue, clEnqueueCopyBuffer, own->handle, from, to, from_offset, to_offset, size);
}

static void launch(isoslab_link link, void *queue, void *kernel, size_t group_count,
                   const isoslab_argument *arguments, size_t argument_count) {
  size_t local = ISOSLAB_GROUP_SIZE, global = group_count * local;
  for (size_t i = 0; i < argument_count; i++)
    CALL(clSetKernelArg, kernel, (cl_uint)i, arguments[i].size, arguments[i].value);
  ENQUEUE(queue, clEnqueueNDRangeKernel, own->handle, kernel, 1, NULL, &global, &local);
}

static bool retain(isoslab_link link, cl_event event) {
  return link.fault->status == ISOSLAB_OK && CALL_ALWAYS(clRetainEvent, event);
}

static void record(isoslab_link link, void *opaque, void **event) {
  command_queue *queue = opaque;
  if (link.fault->status != ISOSLAB_OK)
    return;
  if (queue->wait_count > 0 || !queue->last)
    ENQUEUE(queue, clEnqueueMarkerWithWaitList, own->handle);
  CALL(clFlush, queue->handle); /* another queue may only wait for work that was submitted */
  if (*event)
    release_event(link, *event);
  *event = retain(link, queue->last) ? queue->last : NULL;
}

static void queue_wait(isoslab_link link, void *opaque, void *event) {
  command_queue *queue = opaque;
  if (link.fault->status == ISOSLAB_OK &&
      queue->wait_count == sizeof queue->waits / sizeof(cl_event))
    ENQUEUE(queue, clEnqueueMarkerWithWaitList, own->handle);
  if (retain(link, event))
    queue->waits[queue->wait_count++] = event;
}

static void host_wait(isoslab_link link, void *event) {
  cl_event awaited = event;
  CALL_ALWAYS(clWaitForEvents, 1, &awaited);
}

static void finish(isoslab_link link, void *queue) {
  CALL_ALWAYS(clFinish, ((command_queue *)queue)->handle);
}

const isoslab_backend isoslab_opencl_backend = {.discover = discover,
                                                .open = open_device,
                                                .free_memory = free_memory,
                                                .build = build,
                                                .create_kernel = create_kernel,
                                                .release_kernel = release_kernel,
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
                                                .release_event = release_event};
