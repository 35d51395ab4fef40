#include "platform/machine.h"

#include "platform/sizes.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads what follows `key` on the first line of folder/name that starts with it. */
static bool read_field(const char *folder, const char *name, const char *key, char *value,
                       size_t value_size) {
  char line[2 * PATH_MAX];
  snprintf(line, sizeof line, "%s/%s", folder, name);
  FILE *file = fopen(line, "re");
  bool found = false;
  while (file && !found && fgets(line, sizeof line, file)) {
    found = strncmp(line, key, strlen(key)) == 0;
    if (found)
      snprintf(value, value_size, "%.*s", (int)strcspn(line + strlen(key), "\n"),
               line + strlen(key));
  }
  if (file)
    fclose(file);
  return found;
}

static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t absent) {
  char text[64];
  char *end = text;
  uint64_t value = read_field(folder, name, key, text, sizeof text) ? strtoull(text, &end, 10) : 0;
  return end == text ? absent : value;
}

/* Finds this process's group in lines such as "4:cpu,cpuacct:/job". Version 2 names no controller,
 * and `controller` is then "". */
static bool find_group(const char *root, const char *controller, char *group, size_t group_size) {
  char line[2 * PATH_MAX];
  snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
  FILE *file = fopen(line, "re");
  bool found = false;
  while (file && !found && fgets(line, sizeof line, file)) {
    char *path = line;
    strsep(&path, ":");
    char *names = strsep(&path, ":");
    while (path && names && !found)
      found = strcmp(strsep(&names, ","), controller) == 0;
    if (found)
      snprintf(group, group_size, "%.*s", (int)strcspn(path, "\n"), path);
  }
  if (file)
    fclose(file);
  return found;
}

/* The smallest value of `measure` over this process's control group and all groups above it. */
static uint64_t tightest_group(const char *root, const char *controller,
                               uint64_t (*measure)(const char *folder)) {
  char group[PATH_MAX / 2];
  char folder[PATH_MAX];
  uint64_t tightest = UINT64_MAX;
  if (!find_group(root, controller, group, sizeof group))
    return tightest;
  for (;;) {
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controller, group);
    tightest = isoslab_min(tightest, measure(folder));
    char *slash = strrchr(group, '/');
    if (!slash)
      return tightest;
    *slash = '\0';
  }
}

/* Cached file pages count as used, but the kernel gives them up on demand. */
static uint64_t group_room(const char *folder, const char *limit_name, const char *usage_name,
                           const char *active_key, const char *inactive_key) {
  uint64_t limit = read_number(folder, limit_name, "", UINT64_MAX);
  if (limit > UINT64_MAX / 4)
    return UINT64_MAX;
  uint64_t used = read_number(folder, usage_name, "", 0);
  uint64_t cached = read_number(folder, "memory.stat", active_key, 0) +
                    read_number(folder, "memory.stat", inactive_key, 0);
  return limit - isoslab_min(limit, used - isoslab_min(used, cached));
}

static uint64_t room_v1(const char *folder) {
  return group_room(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_active_file ",
                    "total_inactive_file ");
}

static uint64_t room_v2(const char *folder) {
  return group_room(folder, "memory.max", "memory.current", "active_file ", "inactive_file ");
}

uint64_t isoslab_available_memory_under(const char *root) {
  uint64_t free_kib = (uint64_t)sysconf(_SC_AVPHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 1024;
  uint64_t room = read_number(root, "proc/meminfo", "MemAvailable:", free_kib) * ISOSLAB_KIB;
  room = isoslab_min(room, tightest_group(root, "", room_v2));
  return isoslab_min(room, tightest_group(root, "memory", room_v1));
}

uint64_t isoslab_installed_memory(void) {
  return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static uint64_t quota_v1(const char *folder) {
  uint64_t quota = read_number(folder, "cpu.cfs_quota_us", "", 0); /* -1 is none */
  uint64_t period = read_number(folder, "cpu.cfs_period_us", "", 0);
  return quota && quota <= INT64_MAX && period ? isoslab_divide_up(quota, period) : UINT64_MAX;
}

static uint64_t quota_v2(const char *folder) {
  char text[64];
  if (!read_field(folder, "cpu.max", "", text, sizeof text))
    return UINT64_MAX;
  char *end = text;
  uint64_t quota = strtoull(text, &end, 10);
  uint64_t period = strtoull(end, NULL, 10);
  return quota && period ? isoslab_divide_up(quota, period) : UINT64_MAX;
}

uint64_t isoslab_core_quota_under(const char *root) {
  return isoslab_min(tightest_group(root, "", quota_v2), tightest_group(root, "cpu", quota_v1));
}

int isoslab_visible_core_count(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

int isoslab_core_count(void) {
  int cores = isoslab_visible_core_count();
  /* A launcher that binds its ranks has already shared the cores out. */
  int sharers = cores == sysconf(_SC_NPROCESSORS_ONLN) ? isoslab_local_rank_count() : 1;
  uint64_t usable = isoslab_min((uint64_t)cores, isoslab_core_quota_under(""));
  return (int)isoslab_min(isoslab_max(usable / (uint64_t)sharers, 1), ISOSLAB_MAX_CORES);
}

bool isoslab_has_nvidia_driver(void) {
  return access("/dev/nvidiactl", F_OK) == 0;
}

bool isoslab_has_gpu_driver(void) {
  static const char *const nodes[] = {"/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/mali0",
                                      "/dev/nvgpu"};
  bool found = isoslab_has_nvidia_driver();
  for (size_t i = 0; i < sizeof nodes / sizeof *nodes && !found; i++)
    found = access(nodes[i], F_OK) == 0;
  return found;
}

const char *isoslab_simd_name(isoslab_simd level) {
  static const char *const names[] = {"plain", "neon", "avx2", "avx512"};
  return names[level];
}

isoslab_simd isoslab_simd_level(void) {
  const char *cap = getenv("ISOSLAB_SIMD");
  if (cap && strcmp(cap, "plain") == 0)
    return ISOSLAB_SIMD_PLAIN;
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
    return ISOSLAB_SIMD_PLAIN;
  if (!__builtin_cpu_supports("avx512bw") || (cap && strcmp(cap, "avx2") == 0))
    return ISOSLAB_SIMD_AVX2;
  return ISOSLAB_SIMD_AVX512;
#elif defined(__aarch64__)
  return ISOSLAB_SIMD_NEON;
#else
  return ISOSLAB_SIMD_PLAIN;
#endif
}
