/* A mock OpenCL loader. It passes calls on to the real one, calls every device a GPU (so "auto"
 * takes it), and fails on demand. Point ISOSLAB_OPENCL_LIBRARY at it before OpenCL is first used.
 *
 * These variables are read at each call, so a test can set and clear them as it goes:
 *   FAULTY_OPENCL_CALL   the function that fails, such as clCreateBuffer; "pin" is that with
 *                        a host pointer
 *   FAULTY_OPENCL_AFTER  how many calls of it succeed first, counted from the last change of either
 *   FAULTY_OPENCL_SLOW   if set, a build takes a second; an exit handler meanwhile gives status 3
 *   FAULTY_OPENCL_WEAK   if set when devices are listed: no fp64 and no correctly rounded division
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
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
STATUS_CALL(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), a, b, c, d, e)
STATUS_CALL(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_program_build_info c, size_t d, void *e, size_t *f), a, b, c, d, e, f)
STATUS_CALL(clGetProgramInfo, (cl_program a, cl_program_info b, size_t c, void *d, size_t *e), a, b, c, d, e)
STATUS_CALL(clReleaseProgram, (cl_program a), a)
STATUS_CALL(clReleaseKernel, (cl_kernel a), a)
STATUS_CALL(clReleaseCommandQueue, (cl_command_queue a), a)
STATUS_CALL(clReleaseMemObject, (cl_mem a), a)
STATUS_CALL(clSetMemObjectDestructorCallback, (cl_mem a, void (*b)(cl_mem, void *), void *c), a, b, c)
STATUS_CALL(clReleaseEvent, (cl_event a), a)
STATUS_CALL(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clEnqueueCopyBuffer, (cl_command_queue a, cl_mem b, cl_mem c, size_t d, size_t e, size_t f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), a, b, c, d)
STATUS_CALL(clEnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, const size_t *f, EVENTS), a, b, c, d, e, f, n, list, event)
STATUS_CALL(clEnqueueMarkerWithWaitList, (cl_command_queue a, EVENTS), a, n, list, event)
STATUS_CALL(clRetainEvent, (cl_event a), a)
STATUS_CALL(clWaitForEvents, (cl_uint a, const cl_event *b), a, b)
STATUS_CALL(clFlush, (cl_command_queue a), a)
STATUS_CALL(clFinish, (cl_command_queue a), a)
OBJECT_CALL(cl_context, clCreateContext, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *status), a, b, c, d, e)
OBJECT_CALL(cl_program, clCreateProgramWithSource, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *status), a, b, c, d)
OBJECT_CALL(cl_program, clCreateProgramWithBinary, (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e, cl_int *f, cl_int *status), a, b, c, d, e, f)
OBJECT_CALL(cl_kernel, clCreateKernel, (cl_program a, const char *b, cl_int *status), a, b)
OBJECT_CALL(cl_command_queue, clCreateCommandQueue, (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *status), a, b, c)
/* clang-format on */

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
  return must_fail("clBuildProgram")
             ? CL_OUT_OF_RESOURCES
             : REAL(clBuildProgram)(program, count, devices, options, notify, user);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *status) {
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return must_fail(host ? "pin" : "clCreateBuffer")
             ? NULL
             : created(REAL(clCreateBuffer)(context, flags, size, host, status));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *written) {
  cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, written);
  if (value && name == CL_DEVICE_TYPE)
    *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
  if (value && name == CL_DEVICE_DOUBLE_FP_CONFIG && getenv("FAULTY_OPENCL_WEAK"))
    *(cl_device_fp_config *)value = 0;
  if (value && name == CL_DEVICE_SINGLE_FP_CONFIG && getenv("FAULTY_OPENCL_WEAK"))
    *(cl_device_fp_config *)value &= ~CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  return status;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
