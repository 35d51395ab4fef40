#include "volume/classify.h"

#include "volume/grid.h"

#include <math.h>
#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Each instruction set gives `compare`, which turns one vector of samples into that many bits, and
 * may note NaN in `nans`. This makes a function over whole words from it. */
#define DEFINE_WORDS(target, name, T, lanes, compare)                                              \
  target static bool name(const T *samples, uint64_t word_count, T limit, uint64_t *plane) {       \
    uint64_t nans = 0;                                                                             \
    for (uint64_t w = 0; w < word_count; w++) {                                                    \
      uint64_t word = 0;                                                                           \
      ISOSLAB_UNROLL                                                                               \
      for (unsigned bit = 0; bit < 64; bit += (lanes)) {                                           \
        const T *at = samples + 64 * w + bit;                                                      \
        if (bit * sizeof(T) % 64 == 0) /* hardware prefetch stops at the end of a page */          \
          __builtin_prefetch((const void *)((uintptr_t)at + 2048));                                \
        word |= (uint64_t)(compare) << bit;                                                        \
      }                                                                                            \
      plane[w] = word;                                                                             \
    }                                                                                              \
    return nans != 0;                                                                              \
  }

#define DEFINE_PLAIN(code, T)                                                                      \
  static bool plain_##T(const T *samples, uint64_t count, T limit, uint64_t *plane) {              \
    bool found_nan = false;                                                                        \
    for (uint64_t first = 0; first < count; first += 64) {                                         \
      uint64_t word = 0;                                                                           \
      for (uint64_t bit = 0; bit < 64 && first + bit < count; bit++) {                             \
        word |= (uint64_t)(samples[first + bit] >= limit) << bit;                                  \
        found_nan |= (code) >= ISOSLAB_FLOAT32 && isnan((double)samples[first + bit]);             \
      }                                                                                            \
      plane[first / 64] = word;                                                                    \
    }                                                                                              \
    return found_nan;                                                                              \
  }
ISOSLAB_ALL_TYPES(DEFINE_PLAIN)

#if defined(__x86_64__)

#define AVX512_INTEGER(T, bits, sign)                                                              \
  DEFINE_WORDS(                                                                                    \
      ISOSLAB_TARGET_AVX512, avx512_##T, T, 512 / (bits),                                          \
      _mm512_cmpge_ep##sign##bits##_mask(_mm512_loadu_si512(at), _mm512_set1_epi##bits(limit)))
#define AVX512_FLOAT(T, kind)                                                                      \
  DEFINE_WORDS(                                                                                    \
      ISOSLAB_TARGET_AVX512, avx512_##T, T, 64 / sizeof(T),                                        \
      (nans |=                                                                                     \
       _mm512_cmp_##kind##_mask(_mm512_loadu_##kind(at), _mm512_loadu_##kind(at), _CMP_UNORD_Q),   \
       _mm512_cmp_##kind##_mask(_mm512_loadu_##kind(at), _mm512_set1_##kind(limit), _CMP_GE_OQ)))
AVX512_INTEGER(int8_t, 8, i)
AVX512_INTEGER(uint8_t, 8, u)
AVX512_INTEGER(int16_t, 16, i)
AVX512_INTEGER(uint16_t, 16, u)
AVX512_INTEGER(int32_t, 32, i)
AVX512_INTEGER(uint32_t, 32, u)
AVX512_INTEGER(int64_t, 64, i)
AVX512_INTEGER(uint64_t, 64, u)
AVX512_FLOAT(float, ps)
AVX512_FLOAT(double, pd)

/* AVX2 only has signed "greater than". Unsigned values get their top bit flipped first. */
#define AVX2_SET(bits, value)                                                                      \
  ((bits) == 8    ? _mm256_set1_epi8((char)(value))                                                \
   : (bits) == 16 ? _mm256_set1_epi16((short)(value))                                              \
   : (bits) == 32 ? _mm256_set1_epi32((int)(value))                                                \
                  : _mm256_set1_epi64x((long long)(value)))
#define AVX2_OUTSIDE(bits, flip, from)                                                             \
  _mm256_cmpgt_epi##bits(                                                                          \
      AVX2_SET(bits, (uint64_t)limit ^ (flip)),                                                    \
      _mm256_xor_si256(_mm256_loadu_si256((const __m256i *)(from)), AVX2_SET(bits, flip)))
#define AVX2_MASK_8(flip) (uint32_t) ~_mm256_movemask_epi8(AVX2_OUTSIDE(8, flip, at))
#define AVX2_MASK_16(flip)                                                                         \
  (uint32_t) ~_mm256_movemask_epi8(_mm256_permute4x64_epi64(                                       \
      _mm256_packs_epi16(AVX2_OUTSIDE(16, flip, at), AVX2_OUTSIDE(16, flip, at + 16)), 0xd8))
#define AVX2_MASK_32(flip)                                                                         \
  _mm256_movemask_ps(_mm256_castsi256_ps(AVX2_OUTSIDE(32, flip, at))) ^ 0xff
#define AVX2_MASK_64(flip) _mm256_movemask_pd(_mm256_castsi256_pd(AVX2_OUTSIDE(64, flip, at))) ^ 0xf
#define AVX2_INTEGERS(bits, lanes)                                                                 \
  DEFINE_WORDS(ISOSLAB_TARGET_AVX2, avx2_int##bits##_t, int##bits##_t, lanes, AVX2_MASK_##bits(0)) \
  DEFINE_WORDS(ISOSLAB_TARGET_AVX2, avx2_uint##bits##_t, uint##bits##_t, lanes,                    \
               AVX2_MASK_##bits(UINT64_C(1) << ((bits)-1)))
#define AVX2_FLOAT(T, kind)                                                                        \
  DEFINE_WORDS(ISOSLAB_TARGET_AVX2, avx2_##T, T, 32 / sizeof(T),                                   \
               (nans |= (unsigned)_mm256_movemask_##kind(_mm256_cmp_##kind(                        \
                    _mm256_loadu_##kind(at), _mm256_loadu_##kind(at), _CMP_UNORD_Q)),              \
                _mm256_movemask_##kind(_mm256_cmp_##kind(_mm256_loadu_##kind(at),                  \
                                                         _mm256_set1_##kind(limit), _CMP_GE_OQ))))
AVX2_INTEGERS(8, 32)
AVX2_INTEGERS(16, 32)
AVX2_INTEGERS(32, 8)
AVX2_INTEGERS(64, 4)
AVX2_FLOAT(float, ps)
AVX2_FLOAT(double, pd)

#define VECTOR_WORDS(T) (simd == ISOSLAB_SIMD_AVX512 ? avx512_##T : avx2_##T)

#elif defined(__aarch64__)

/* NEON has no "move mask": each lane keeps its own bit, and a sum across lanes collects them. */
static const uint8_t lane_bits_8[8] = {1, 2, 4, 8, 16, 32, 64, 128};
static const uint16_t lane_bits_16[8] = {1, 2, 4, 8, 16, 32, 64, 128};
static const uint32_t lane_bits_32[4] = {1, 2, 4, 8};
static const uint64_t lane_bits_64[2] = {1, 2};
#define NEON_MASK(q, bits, lanes)                                                                  \
  vaddv##q##_u##bits(vand##q##_u##bits(lanes, vld1##q##_u##bits(lane_bits_##bits)))
#define NEON_INSIDE(q, kind, bits)                                                                 \
  NEON_MASK(q, bits,                                                                               \
            vcge##q##_##kind##bits(vld1##q##_##kind##bits(at), vdup##q##_n_##kind##bits(limit)))
#define NEON_INTEGERS(q, bits, lanes)                                                              \
  DEFINE_WORDS(, neon_int##bits##_t, int##bits##_t, lanes, NEON_INSIDE(q, s, bits))                \
  DEFINE_WORDS(, neon_uint##bits##_t, uint##bits##_t, lanes, NEON_INSIDE(q, u, bits))
#define NEON_FLOAT(T, bits, lanes)                                                                 \
  DEFINE_WORDS(, neon_##T, T, lanes,                                                               \
               (nans |= NEON_MASK(q, bits, vceqq_f##bits(vld1q_f##bits(at), vld1q_f##bits(at))) ^  \
                        ((1u << (lanes)) - 1),                                                     \
                NEON_INSIDE(q, f, bits)))
NEON_INTEGERS(, 8, 8)
NEON_INTEGERS(q, 16, 8)
NEON_INTEGERS(q, 32, 4)
NEON_INTEGERS(q, 64, 2)
NEON_FLOAT(float, 32, 4)
NEON_FLOAT(double, 64, 2)

#define VECTOR_WORDS(T) neon_##T

#else
#define VECTOR_WORDS(T) plain_##T /* never called: the level is plain */
#endif

bool isoslab_classify(isoslab_simd simd, isoslab_type type, const void *samples, uint64_t count,
                      uint64_t threshold, uint64_t *plane) {
  uint64_t words = simd == ISOSLAB_SIMD_PLAIN ? 0 : count / 64;
#define CLASSIFY_CASE(code, T)                                                                     \
  case code: {                                                                                     \
    T limit = isoslab_threshold_##T(threshold);                                                    \
    bool found_nan = words > 0 && VECTOR_WORDS(T)(samples, words, limit, plane);                   \
    return plain_##T((const T *)samples + 64 * words, count - 64 * words, limit, plane + words) || \
           found_nan;                                                                              \
  }
  switch (type) { ISOSLAB_ALL_TYPES(CLASSIFY_CASE) }
  return false;
}

uint64_t isoslab_number_threshold(isoslab_type type) {
  return type == ISOSLAB_FLOAT32 ? isoslab_bits_of_float(-INFINITY)
                                 : isoslab_bits_of_double(-INFINITY);
}
