/* The machine, and the share of it that a container and an MPI launcher give this process. */
#ifndef ISOSLAB_PLATFORM_MACHINE_H
#define ISOSLAB_PLATFORM_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

/* ---- Memory and cores ---- */

#define ISOSLAB_MAX_CORES 1024

uint64_t isoslab_installed_memory(void);
/* `root` is the folder that holds proc/ and sys/. Only tests pass another one than "". */
uint64_t isoslab_available_memory_under(const char *root);
/* The cores that control groups allow, rounded up; UINT64_MAX without a quota. */
uint64_t isoslab_core_quota_under(const char *root);
/* The cores on which this process may run. */
int isoslab_visible_core_count(void);
/* The cores that it can keep busy, given the quota and the node's other ranks. */
int isoslab_core_count(void);

/* ---- Launchers such as mpirun and srun ---- */

/* The processes that were started together, and this one's number among them. */
int isoslab_launched_count(void);
int isoslab_launched_index(void);
/* The same, counting only those on this node. */
int isoslab_local_rank_count(void);
int isoslab_local_rank(void);
/* How many of the node's ranks work on each of the GPUs that this process sees. */
int isoslab_ranks_per_gpu(int visible_count);

/* ---- Signs of a GPU that can be read without loading its driver ---- */

bool isoslab_has_gpu_driver(void);
bool isoslab_has_nvidia_driver(void);

/* ---- The processor ---- */

#define ISOSLAB_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline uint32_t isoslab_big_endian_32(uint32_t word) {
  return ISOSLAB_IS_BIG_ENDIAN ? word : __builtin_bswap32(word);
}

static inline uint64_t isoslab_little_endian_64(uint64_t word) {
  return ISOSLAB_IS_BIG_ENDIAN ? __builtin_bswap64(word) : word;
}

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

#endif
