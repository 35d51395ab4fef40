/* What the machine, its container and an MPI launcher allow this process, and size arithmetic. */
#ifndef ISOSLAB_SYSTEM_H
#define ISOSLAB_SYSTEM_H

#include "isoslab.h"
#include "platform/threads.h"

#define ISOSLAB_KIB (UINT64_C(1) << 10)
#define ISOSLAB_MIB (UINT64_C(1) << 20)

/* `root` is "" outside tests: the folder that holds proc/ and sys/. */
uint64_t isoslab_available_memory_under(const char *root);
/* The cores that control groups allow, rounded up; UINT64_MAX without a quota. */
uint64_t isoslab_core_quota_under(const char *root);
int isoslab_core_count(void);
int isoslab_local_rank(void);
int isoslab_local_rank_count(void);
/* How many of the node's ranks work on each of the GPUs that this process sees. */
int isoslab_ranks_per_gpu(int visible_count);

typedef enum isoslab_simd {
  ISOSLAB_SIMD_PLAIN,
  ISOSLAB_SIMD_NEON,
  ISOSLAB_SIMD_AVX2,
  ISOSLAB_SIMD_AVX512
} isoslab_simd;

/* The processor's best level, or the lower one that the variable ISOSLAB_SIMD names. */
isoslab_simd isoslab_simd_level(void);
const char *isoslab_simd_name(isoslab_simd level);

#if defined(__x86_64__)
#define ISOSLAB_TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define ISOSLAB_TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx2,bmi,bmi2,popcnt")))
#endif

/* FNV-1a. */
#define ISOSLAB_DIGEST_START UINT64_C(0xCBF29CE484222325)
static inline uint64_t isoslab_digest(uint64_t digest, const void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    /* NOLINTNEXTLINE(clang-analyzer-core.*): it cannot follow an object as bytes */
    digest = (digest ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
  return digest;
}

static inline uint64_t isoslab_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t isoslab_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline uint64_t isoslab_divide_up(uint64_t value, uint64_t step) {
  return (value + step - 1) / step;
}

static inline uint64_t isoslab_round_up(uint64_t value, uint64_t step) {
  return isoslab_divide_up(value, step) * step;
}

#endif
