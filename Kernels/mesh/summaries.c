/* Magnitudes and checksums of arrays in host memory, on a context's threads. */
#include "platform/sizes.h"
#include "runtime/context.h"
#include "runtime/dialect.h"

#include <math.h>

/* Returns the context's team, or NULL if there is no memory for one. */
static isoslab_team *awake_team(isoslab_context *context) {
  if (!context->teams[0]) {
    context->teams[0] = isoslab_team_create(isoslab_thread_count(context));
    context->team_shares[0] = 1;
  }
  if (context->teams[0])
    isoslab_team_rest(context->teams[0], false);
  return context->teams[0];
}

static void for_each_part(isoslab_context *context, uint64_t count, isoslab_range_fn body,
                          void *user) {
  isoslab_team *team = count > 1 && context && !context->is_busy ? awake_team(context) : NULL;
  if (team)
    isoslab_parallel_for(team, count, 1, body, user);
  else
    for (uint64_t part = 0; part < count; part++)
      body(user, part, part + 1);
}

/* ---- Magnitudes ---- */

#define TUPLES_WORTH_A_THREAD 65536

typedef struct vectors {
  const void *values;
  uint64_t tuple_count, component_count;
  void *magnitudes;
} vectors;

#define DEFINE_MAGNITUDES(code, T)                                                                 \
  static void magnitudes_of_##T(void *user, uint64_t part, uint64_t next_part) {                   \
    const vectors all = *(const vectors *)user;                                                    \
    const uint64_t end = isoslab_min(next_part * TUPLES_WORTH_A_THREAD, all.tuple_count);          \
    for (uint64_t tuple = part * TUPLES_WORTH_A_THREAD; tuple < end; tuple++) {                    \
      double square = 0;                                                                           \
      for (uint64_t i = 0; i < all.component_count; i++) {                                         \
        const double value = (double)((const T *)all.values)[tuple * all.component_count + i];     \
        square += value * value;                                                                   \
      }                                                                                            \
      if ((code) == ISOSLAB_FLOAT32)                                                               \
        ((float *)all.magnitudes)[tuple] = (float)sqrt(square);                                    \
      else                                                                                         \
        ((double *)all.magnitudes)[tuple] = sqrt(square);                                          \
    }                                                                                              \
  }
ISOSLAB_ALL_TYPES(DEFINE_MAGNITUDES)

int isoslab_find_magnitudes(isoslab_context *context, const void *values, isoslab_type type,
                            uint64_t tuple_count, int component_count, void *magnitudes) {
#define LIST_MAGNITUDES(code, T) [code] = magnitudes_of_##T,
  static const isoslab_range_fn bodies[] = {ISOSLAB_ALL_TYPES(LIST_MAGNITUDES)};
  if ((unsigned)type >= sizeof bodies / sizeof *bodies || component_count < 1 ||
      (tuple_count > 0 && (!values || !magnitudes)))
    return 0;
  vectors all = {values, tuple_count, (uint64_t)component_count, magnitudes};
  for_each_part(context, isoslab_divide_up(tuple_count, TUPLES_WORTH_A_THREAD), bodies[type], &all);
  return 1;
}

/* ---- Checksums ---- */

#define CHUNK_BYTES (UINT64_C(1) << 20)
#define LANES 4

typedef struct checksum {
  const unsigned char *data;
  uint64_t size;
  _Atomic uint64_t sum; /* of the chunks' hashes, so their order of arrival does not matter */
} checksum;

/* Every step can be undone, so a change of one word always changes the result. */
static inline uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ hash >> 32) * UINT64_C(0xbf58476d1ce4e5b9);
  return hash ^ hash >> 29;
}

/* The lanes do not depend on each other, so the processor works on all at once. */
static inline void mix_block(uint64_t lanes[LANES], const unsigned char *bytes, size_t size) {
  uint64_t words[LANES] = {0};
  memcpy(words, bytes, size);
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = mix(lanes[lane], words[lane]);
}

static void hash_chunks(void *user, uint64_t chunk, uint64_t next_chunk) {
  checksum *all = user;
  const uint64_t end = isoslab_min(next_chunk * CHUNK_BYTES, all->size);
  uint64_t at = chunk * CHUNK_BYTES, lanes[LANES] = {1, 2, 3, 4};
  for (; end - at >= sizeof lanes; at += sizeof lanes)
    mix_block(lanes, all->data + at, sizeof lanes);
  mix_block(lanes, all->data + at, end - at);
  uint64_t hash = mix(0, end);
  for (int lane = 0; lane < LANES; lane++)
    hash = mix(hash, lanes[lane]);
  all->sum += hash;
}

uint64_t isoslab_checksum(isoslab_context *context, const void *data, uint64_t size) {
  checksum all = {data, size, 0};
  for_each_part(context, data ? isoslab_divide_up(size, CHUNK_BYTES) : 0, hash_chunks, &all);
  return all.sum;
}
