/* Shared libraries that are loaded at run time, and where the running code lies on disk. */
#ifndef ISOSLAB_PLATFORM_LIBRARIES_H
#define ISOSLAB_PLATFORM_LIBRARIES_H

#include <stdbool.h>
#include <stddef.h>

/* The library stays loaded. After a failure, returns NULL and sets `reason`, which is valid until
 * the thread's next call. */
void *isoslab_load_library(const char *name, const char **reason);
/* NULL if the library lacks it. */
void *isoslab_find_symbol(void *library, const char *name);
/* Looks in the loaded library that holds `address`, and in those that it depends on. */
void *isoslab_find_symbol_near(const void *address, const char *name);

/* Writes the absolute path of the folder whose library holds `address`. With NULL, it is the folder
 * of the running program. Returns false and sets errno after a failure. */
bool isoslab_find_code_folder(const void *address, char *folder, size_t size);

#endif
