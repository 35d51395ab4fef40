/* A mock OpenCL loader. It passes calls on to the real one, calls every device a GPU (so "auto"
 * takes it), and fails on demand. Point ISOSLAB_OPENCL_LIBRARY at it before OpenCL is first used.
 *
 * These variables are read at each call, so a test can set and clear them as it goes:
 *   FAULTY_OPENCL_CALL   the function that fails, such as clCreateBuffer; "pin" is that with
 *                        a host pointer
 *   FAULTY_OPENCL_AFTER  how many calls of it succeed first, counted from the last change of either
 *   FAULTY_OPENCL_SLOW   if set, a build takes a second; an exit handler meanwhile gives status 3
 *   FAULTY_OPENCL_WEAK   if set when devices are listed: no fp64 and no correctly rounded division
 *   FAULTY_OPENCL_CARDS  up to 8 models with commas between, which the first device poses as. One
 *                        with "NVIDIA" in its name has that driver; one with "UHD" is integrated
 *   FAULTY_OPENCL_DRIVER the driver's version
 *   FAULTY_OPENCL_SKIP   a kernel whose launches succeed and do nothing
 *   FAULTY_OPENCL_CRASH  a kernel on which the compiler aborts
 *   FAULTY_OPENCL_MEMORY the most bytes that all buffers together may have
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool must_fail(const char *name) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  static char armed[128];
  static long call_count;
  const char *call = getenv("FAULTY_OPENCL_CALL"), *after = getenv("FAULTY_OPENCL_AFTER");
  char setting[sizeof armed];
  snprintf(setting, sizeof setting, "%s %s", call ? call : "", after ? after : "");
  pthread_mutex_lock(&mutex);
  if (strcmp(setting, armed) != 0)
    call_count = 0;
  memcpy(armed, setting, sizeof armed);
  bool fails =
      call && strcmp(call, name) == 0 && call_count++ >= (after ? strtol(after, NULL, 10) : 0);
  pthread_mutex_unlock(&mutex);
  return fails;
}

/* References taken less references released, for tests to look up. Each command has an event. */
_Atomic long faulty_opencl_live_objects;

static void *created(void *object) {
  faulty_opencl_live_objects += object != NULL;
  return object;
}

static cl_int counted(const char *name, cl_int status) {
  if (status == CL_SUCCESS)
    faulty_opencl_live_objects +=
        (strstr(name, "Enqueue") || strstr(name, "Retain")) - (strstr(name, "Release") != NULL);
  return status;
}

static void *real_symbol(const char *name) {
  return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL), name);
}

#define REAL(name) ((__typeof__(name) *)real_symbol(#name))

/* A card is the real device, with its number in the handle's low bits. */
static cl_device_id real_device(cl_device_id card) {
  return (cl_device_id)((uintptr_t)card & ~(uintptr_t)7);
}

static bool find_model(size_t index, char model[64]) {
  const char *next = getenv("FAULTY_OPENCL_CARDS");
  for (; next && index > 0; index--)
    next = strchr(next, ',') ? strchr(next, ',') + 1 : NULL;
  if (next)
    snprintf(model, 64, "%.*s", (int)strcspn(next, ","), next);
  return next;
}

static bool is_named_in(const char *variable, const char *kernel) {
  const char *name = getenv(variable);
  return name && strcmp(name, kernel) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
#define STATUS_CALL(name, parameters, ...)                                                         \
  cl_int name parameters {                                                                         \
    return must_fail(#name) ? CL_OUT_OF_RESOURCES : counted(#name, REAL(name)(__VA_ARGS__));       \
  }
#define OBJECT_CALL(type, name, parameters, ...)                                                   \
  type name parameters {                                                                           \
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;                                                    \
    return must_fail(#name) ? NULL : created(REAL(name)(__VA_ARGS__, status));                     \
  }
#define EVENTS cl_uint n, const cl_event *list, cl_event *event

/* clang-format off */
STATUS_CALL(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_program_build_info c, size_t d, void *e, size_t *f), a, real_device(b), c, d, e, f)
STATUS_CALL(clGetProgramInfo, (cl_program a, cl_program_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
STATUS_CALL(clReleaseProgram, (cl_program a), a)
STATUS_CALL(clReleaseKernel, (cl_kernel a), a)
STATUS_CALL(clReleaseCommandQueue, (cl_command_queue a), a)
STATUS_CALL(clSetMemObjectDestructorCallback, (cl_mem a, void (*b)(cl_mem, void *), void *c), a, b, c)
STATUS_CALL(clReleaseEvent, (cl_event a), a)
STATUS_CALL(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clEnqueueCopyBuffer, (cl_command_queue a, cl_mem b, cl_mem c, size_t d, size_t e, size_t f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), a, b, c, d)
STATUS_CALL(clEnqueueMarkerWithWaitList, (cl_command_queue a, EVENTS), a, n, list, event)
STATUS_CALL(clRetainEvent, (cl_event a), a)
STATUS_CALL(clWaitForEvents, (cl_uint a, const cl_event *b), a, b)
STATUS_CALL(clFlush, (cl_command_queue a), a)
STATUS_CALL(clFinish, (cl_command_queue a), a)
OBJECT_CALL(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *status), a, b, (cl_device_id[]){real_device(*c)}, d, e)
OBJECT_CALL(cl_program, clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *status), a, b, c, d)
OBJECT_CALL(cl_program, clCreateProgramWithBinary, (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e, cl_int *f, cl_int *status), a, b, (cl_device_id[]){real_device(*c)}, d, e, f)
OBJECT_CALL(cl_command_queue, clCreateCommandQueue, (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *status), a, real_device(b), c)
/* clang-format on */

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count) {
  cl_int status = REAL(clGetDeviceIDs)(platform, type, capacity, devices, count);
  char model[64];
  for (cl_uint i = 0; status == CL_SUCCESS && i < capacity && find_model(i, model); *count = ++i)
    devices[i] = (cl_device_id)((uintptr_t)devices[0] + i);
  return status;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
  if (is_named_in("FAULTY_OPENCL_CRASH", name))
    abort();
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return must_fail(__func__) ? NULL : created(REAL(clCreateKernel)(program, name, status));
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *global, const size_t *local,
                              EVENTS) {
  char name[64] = "";
  REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  if (is_named_in("FAULTY_OPENCL_SKIP", name))
    return clEnqueueMarkerWithWaitList(queue, n, list, event);
  return must_fail(__func__)
             ? CL_OUT_OF_RESOURCES
             : counted(__func__, REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global,
                                                              local, n, list, event));
}

/* It damages the variable as CUDA's loader does. */
cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
  char *drivers = getenv("OCL_ICD_FILENAMES");
  if (drivers)
    drivers[strcspn(drivers, ":")] = '\0';
  return REAL(clGetPlatformIDs)(capacity, platforms, count);
}

_Atomic bool faulty_opencl_is_building;

/* Stands for the destructor of a static object that a compiler makes on first use. */
static void destroy_compiler(void) {
  if (faulty_opencl_is_building)
    _exit(3);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user) {
  if (getenv("FAULTY_OPENCL_SLOW")) {
    atexit(destroy_compiler);
    faulty_opencl_is_building = true;
    sleep(1);
    faulty_opencl_is_building = false;
  }
  cl_device_id device = real_device(*devices);
  return must_fail("clBuildProgram")
             ? CL_OUT_OF_RESOURCES
             : REAL(clBuildProgram)(program, count, &device, options, notify, user);
}

/* Of all buffers over host memory so far, which a driver may copy to the card. */
_Atomic size_t faulty_opencl_wrapped_bytes;

/* For buffers in the device's own memory: how many were ever made, and the bytes of the live ones.
 */
_Atomic size_t faulty_opencl_buffer_count, faulty_opencl_buffer_bytes;

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status) {
  const char *memory = getenv("FAULTY_OPENCL_MEMORY");
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  faulty_opencl_wrapped_bytes += host ? size : 0;
  if (must_fail(host ? "pin" : "clCreateBuffer") ||
      (!host && memory && faulty_opencl_buffer_bytes + size > strtoull(memory, NULL, 10)))
    return NULL;
  cl_mem buffer = created(REAL(clCreateBuffer)(context, flags, size, host, status));
  if (buffer && !host) {
    faulty_opencl_buffer_count++;
    faulty_opencl_buffer_bytes += size;
  }
  return buffer;
}

cl_int clReleaseMemObject(cl_mem buffer) {
  if (must_fail(__func__))
    return CL_OUT_OF_RESOURCES;
  size_t size = 0;
  cl_mem_flags flags = 0;
  REAL(clGetMemObjectInfo)(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
  REAL(clGetMemObjectInfo)(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  faulty_opencl_buffer_bytes -= flags & CL_MEM_USE_HOST_PTR ? 0 : size;
  return counted(__func__, REAL(clReleaseMemObject)(buffer));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *written) {
  enum { NVIDIA_COMPUTE_CAPABILITY = 0x4000 };
  cl_int status = REAL(clGetDeviceInfo)(real_device(device), name, size, value, written);
  char model[64];
  if (value && find_model((uintptr_t)device & 7, model)) {
    bool is_nvidia = strstr(model, "NVIDIA");
    if (name == CL_DEVICE_NAME)
      snprintf(value, size, "%s", model);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY)
      *(cl_bool *)value = strstr(model, "UHD") != NULL;
    if (is_nvidia && (name == CL_DEVICE_VENDOR_ID || name == NVIDIA_COMPUTE_CAPABILITY)) {
      *(cl_uint *)value = name == CL_DEVICE_VENDOR_ID ? 0x10DE : 7;
      status = CL_SUCCESS;
    }
  }
  const char *version = getenv("FAULTY_OPENCL_DRIVER");
  if (value && name == CL_DRIVER_VERSION && version)
    snprintf(value, size, "%s", version);
  if (value && name == CL_DEVICE_TYPE)
    *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  if (value && name == CL_DEVICE_DOUBLE_FP_CONFIG && getenv("FAULTY_OPENCL_WEAK"))
    *(cl_device_fp_config *)value = 0;
  if (value && name == CL_DEVICE_SINGLE_FP_CONFIG && getenv("FAULTY_OPENCL_WEAK"))
    *(cl_device_fp_config *)value &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return status;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
