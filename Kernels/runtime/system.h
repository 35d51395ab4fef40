/* What all parts of the core use: the machine, threads, arithmetic on sizes, and a digest. */
#ifndef ISOSLAB_SYSTEM_H
#define ISOSLAB_SYSTEM_H

#include "isoslab.h"

#include "platform/machine.h"
#include "platform/sizes.h"
#include "platform/threads.h"

/* FNV-1a. */
#define ISOSLAB_DIGEST_START UINT64_C(0xCBF29CE484222325)
static inline uint64_t isoslab_digest(uint64_t digest, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it cannot follow an object as bytes */
    digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
  return digest;
}

#endif
