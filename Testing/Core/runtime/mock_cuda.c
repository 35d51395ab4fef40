/* A CUDA driver that lists cards and opens them, but runs nothing. Name it in ISOSLAB_CUDA_LIBRARY.
 *
 *   MOCK_CUDA_CARDS    a letter for each card: 'o' is too old for any build, and 'n' is new enough
 *   MOCK_CUDA_VERSION  the driver's version, if it is too old for any build
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_BINARY_FOR_GPU = 209, COMPUTE_CAPABILITY_MAJOR = 75 };

int mock_cuda_opened_count;
static _Thread_local const char *current_card;

static const char *cards(void) {
  const char *letters = getenv("MOCK_CUDA_CARDS");
  return letters ? letters : "";
}

int cuDriverGetVersion(int *version) {
  const char *old = getenv("MOCK_CUDA_VERSION");
  *version = old ? (int)strtol(old, NULL, 10) : 99000;
  return 0;
}

int cuGetErrorString(int result, const char **text) {
  *text = result == NO_BINARY_FOR_GPU ? "no kernel image is available" : "unknown error";
  return 0;
}

int cuDeviceGetCount(int *count) {
  *count = (int)strlen(cards());
  return 0;
}

int cuDeviceGet(int *device, int index) {
  *device = index;
  return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
  snprintf(name, (size_t)size, "NVIDIA %s", cards()[device] == 'o' ? "Old" : "New");
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  *value = attribute != COMPUTE_CAPABILITY_MAJOR ? 0 : cards()[device] == 'o' ? 2 : 50;
  return 0;
}

int cuDevicePrimaryCtxRetain(const char **context, int device) {
  mock_cuda_opened_count++;
  *context = cards() + device;
  return 0;
}

int cuCtxPushCurrent_v2(const char *context) {
  current_card = context;
  return 0;
}

int cuModuleLoadData(const void **module, const void *image) {
  if (*current_card == 'o' || getenv("MOCK_CUDA_VERSION"))
    return NO_BINARY_FOR_GPU;
  *module = image;
  return 0;
}

/* clang-format off */
#define IDLE(name) int name(void) { return 0; }
IDLE(cuInit) IDLE(cuDeviceTotalMem_v2) IDLE(cuDevicePrimaryCtxRelease_v2) IDLE(cuCtxPopCurrent_v2)
IDLE(cuMemGetInfo_v2) IDLE(cuModuleGetFunction) IDLE(cuStreamCreate) IDLE(cuStreamDestroy_v2)
IDLE(cuStreamSynchronize) IDLE(cuStreamWaitEvent) IDLE(cuMemAlloc_v2) IDLE(cuMemFree_v2)
IDLE(cuMemHostRegister_v2) IDLE(cuMemHostUnregister) IDLE(cuMemcpyHtoDAsync_v2)
IDLE(cuMemcpyDtoHAsync_v2) IDLE(cuMemcpyDtoDAsync_v2) IDLE(cuLaunchKernel) IDLE(cuEventCreate)
IDLE(cuEventRecord) IDLE(cuEventSynchronize) IDLE(cuEventDestroy_v2) IDLE(cuPointerGetAttributes)
IDLE(cuCtxSynchronize)
    /* clang-format on */
