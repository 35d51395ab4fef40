// Memory on the first CUDA device, as an application would hold it. The driver must be there.
#pragma once

#include <cstdint>
#include <dlfcn.h>
#include <stdexcept>
#include <string>

class CudaMemory {
public:
  explicit CudaMemory(size_t bytes) : size(bytes) { call("cuMemAlloc_v2", &data, size); }
  CudaMemory(const CudaMemory &) = delete;
  ~CudaMemory() { attempt("cuMemFree_v2", data); }

  // Between any two of the host and the device. It is complete on return.
  static void copy(void *to, const void *from, size_t bytes) {
    call("cuMemcpy", to, from, bytes);
    call("cuCtxSynchronize");
  }

  template <class... Arguments> static void call(const char *name, Arguments... arguments) {
    if (int result = attempt(name, arguments...))
      throw std::runtime_error(std::string(name) + " gave " + std::to_string(result));
  }

  char *data = nullptr;
  size_t size;

private:
  template <class... Arguments> static int attempt(const char *name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver(), name))(arguments...);
  }

  static void *driver() {
    static void *const library = [] {
      void *opened = dlopen("libcuda.so.1", RTLD_NOW), *context = nullptr;
      reinterpret_cast<int (*)(unsigned)>(dlsym(opened, "cuInit"))(0);
      reinterpret_cast<int (*)(void **, int)>(dlsym(opened, "cuDevicePrimaryCtxRetain"))(&context,
                                                                                         0);
      reinterpret_cast<int (*)(void *)>(dlsym(opened, "cuCtxSetCurrent"))(context);
      return opened;
    }();
    return library;
  }
};
