/* The subcommands, and the results that all parts of the command pass up. */
#ifndef ISOSLAB_COMMAND_H
#define ISOSLAB_COMMAND_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The first three are exit codes. A function that returns a failure has already printed its cause.
 */
typedef enum outcome { SUCCEEDED = 0, FAILED = 1, MISUSED = 2, SHOWED_HELP = 3 } outcome;

typedef struct subcommand {
  const char *name;
  const char *summary;
  const char *usage;       /* after the name */
  const char *description; /* before the flags in its help */
  const char *examples;
  outcome (*run)(int argument_count, char **arguments);
} subcommand;

extern const subcommand devices_command, info_command, contour_command;

/* FNV-1a, for fingerprints. Manifests hold its results, so it must not change. */
#define HASH_START UINT64_C(0xCBF29CE484222325)
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
  for (size_t i = 0; i < size; ++i)
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it cannot follow an object as bytes */
    hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001B3);
  return hash;
}

/* With its end, so that neighbours cannot run together. NULL counts as "". */
static inline uint64_t hash_text(uint64_t hash, const char *text) {
  return hash_bytes(hash, text ? text : "", text ? strlen(text) + 1 : 1);
}

#endif
