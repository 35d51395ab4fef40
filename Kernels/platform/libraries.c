#include "platform/libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

void *isoslab_load_library(const char *name, const char **reason) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!library)
    *reason = dlerror();
  return library;
}

void *isoslab_find_symbol(void *library, const char *name) {
  return dlsym(library, name);
}

static const char *file_holding(const void *address) {
  Dl_info info;
  return dladdr(address, &info) ? info.dli_fname : NULL;
}

void *isoslab_find_symbol_near(const void *address, const char *name) {
  const char *file = file_holding(address);
  void *library = file ? dlopen(file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!library)
    return NULL;
  void *symbol = dlsym(library, name);
  dlclose(library);
  return symbol;
}

bool isoslab_find_code_folder(const void *address, char *folder, size_t size) {
  const char *file = address ? file_holding(address) : "/proc/self/exe";
  char path[PATH_MAX];
  if (!realpath(file ? file : "", path))
    return false;
  if ((size_t)snprintf(folder, size, "%s", dirname(path)) < size)
    return true;
  errno = ENAMETOOLONG;
  return false;
}
