/* The one header that knows the compiler. Code over it builds as C, CUDA and OpenCL C.
 *
 * Equal bits on all three need IEEE arithmetic with no contraction. Use only + - * / and
 * sqrt, comparisons and conversions; library functions such as fmax differ in corner cases. */
#ifndef ISOSLAB_DIALECT_H
#define ISOSLAB_DIALECT_H

/* Work items in a group. Equals ISOSLAB_GROUP_SIZE in backend.h. */
#define ISOSLAB_GROUP 128

#if defined(__OPENCL_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
#if ISOSLAB_HAS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
/* OpenCL 1.2 promises no 64-bit atomics. They are used where doubles are too. */
#if ISOSLAB_HAS_DOUBLE && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define ISOSLAB_HAS_WIDE_ATOMICS 1
#define isoslab_atomic_wide_min(word, value) atom_min(word, value)
#else
#define ISOSLAB_HAS_WIDE_ATOMICS 0
#endif
typedef char int8_t;
typedef uchar uint8_t;
typedef short int16_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define ISOSLAB_ON_GPU 1
#define ISOSLAB_INLINE static inline __attribute__((always_inline))
#define ISOSLAB_KERNEL __kernel __attribute__((reqd_work_group_size(ISOSLAB_GROUP, 1, 1)))
#define ISOSLAB_GLOBAL __global
#define ISOSLAB_SHARED __local
#define ISOSLAB_IN_SHARED __local
#define ISOSLAB_UNROLL _Pragma("unroll")
#define isoslab_lane() ((uint32_t)get_local_id(0))
#define isoslab_group() ((uint32_t)get_group_id(0))
#define isoslab_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define isoslab_global_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define isoslab_atomic_increment(counter) atomic_inc(counter)
#define isoslab_atomic_or(word, bits) atomic_or(word, bits)
#define isoslab_atomic_add(word, value) atomic_add(word, value)
#define isoslab_atomic_min(word, value) atomic_min(word, value)
#define isoslab_atomic_max(word, value) atomic_max(word, value)
#define isoslab_atomic_exchange(word, value) atomic_xchg(word, value)
#define isoslab_highest_bit(bits) (31 - clz((uint32_t)(bits)))
#define isoslab_popcount(bits) ((uint32_t)popcount(bits))
#define isoslab_lowest_bit(bits) (31 - clz((bits) & -(bits)))
#define isoslab_sqrt_float sqrt
#define isoslab_sqrt_double sqrt
#define isoslab_rough_sqrt native_sqrt
#define isoslab_rough_divide native_divide
#define isoslab_float_from_bits(bits) as_float((uint32_t)(bits))
#define isoslab_double_from_bits as_double
#define isoslab_bits_of_float as_uint
#define isoslab_bits_of_double as_ulong

#elif defined(__CUDACC__)

#include <stdint.h>
#define ISOSLAB_ON_GPU 1
#define ISOSLAB_HAS_DOUBLE 1
#define ISOSLAB_INLINE static __device__ __forceinline__
#define ISOSLAB_KERNEL extern "C" __global__ __launch_bounds__(ISOSLAB_GROUP)
#define ISOSLAB_GLOBAL
#define ISOSLAB_SHARED __shared__
#define ISOSLAB_IN_SHARED
#define ISOSLAB_UNROLL _Pragma("unroll")
#define isoslab_lane() threadIdx.x
#define isoslab_group() blockIdx.x
#define isoslab_barrier() __syncthreads()
#define isoslab_global_barrier() __syncthreads()
#define isoslab_atomic_increment(counter) atomicAdd(counter, 1u)
#define isoslab_atomic_or(word, bits) atomicOr(word, bits)
#define isoslab_atomic_add(word, value) atomicAdd(word, value)
#define isoslab_atomic_min(word, value) atomicMin(word, value)
#define ISOSLAB_HAS_WIDE_ATOMICS 1
#define isoslab_atomic_wide_min(word, value)                                                       \
  atomicMin((unsigned long long *)(word), (unsigned long long)(value))
#define isoslab_atomic_max(word, value) atomicMax(word, value)
#define isoslab_atomic_exchange(word, value) atomicExch(word, value)
#define isoslab_highest_bit(bits) (31 - (uint32_t)__clz(bits))
#define isoslab_popcount(bits) ((uint32_t)__popc(bits))
#define isoslab_lowest_bit(bits) ((uint32_t)__ffs(bits) - 1)
#define isoslab_sqrt_float __fsqrt_rn
#define isoslab_sqrt_double __dsqrt_rn
#define isoslab_rough_sqrt(positive) ((positive)*rsqrtf(positive))
#define isoslab_rough_divide __fdividef
#define isoslab_float_from_bits(bits) __uint_as_float((uint32_t)(bits))
#define isoslab_double_from_bits __longlong_as_double
#define isoslab_bits_of_float __float_as_uint
#define isoslab_bits_of_double __double_as_longlong

#else

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#define ISOSLAB_ON_GPU 0
#define ISOSLAB_HAS_DOUBLE 1
#define ISOSLAB_INLINE static inline __attribute__((always_inline))
#define ISOSLAB_GLOBAL
#define ISOSLAB_UNROLL _Pragma("GCC unroll 8")
#define isoslab_atomic_increment(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
#define isoslab_atomic_or(word, bits) __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)
#define isoslab_atomic_add(word, value) __atomic_fetch_add(word, value, __ATOMIC_RELAXED)
#define isoslab_atomic_exchange(word, value) __atomic_exchange_n(word, value, __ATOMIC_RELAXED)
#define ISOSLAB_HAS_WIDE_ATOMICS 1
/* NOLINTNEXTLINE(readability-non-const-parameter): it does not see the exchange write */
ISOSLAB_INLINE void isoslab_atomic_wide_min(uint64_t *word, uint64_t value) {
  uint64_t held = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (value < held && !__atomic_compare_exchange_n(word, &held, value, true, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) {
  }
}
#define isoslab_highest_bit(bits) (63 - (uint32_t)__builtin_clzll(bits))
#define isoslab_popcount(bits) ((uint32_t)__builtin_popcountll(bits))
#define isoslab_lowest_bit(bits) ((uint32_t)__builtin_ctzll(bits))
#define isoslab_sqrt_float __builtin_sqrtf
#define isoslab_sqrt_double __builtin_sqrt
/* On a GPU these two are inexact: they are for guesses that are corrected afterwards. */
#define isoslab_rough_sqrt __builtin_sqrtf
#define isoslab_rough_divide(a, b) ((a) / (b))
#define ISOSLAB_REINTERPRET(name, to_type, from_type)                                              \
  ISOSLAB_INLINE to_type name(from_type from) {                                                    \
    to_type to;                                                                                    \
    memcpy(&to, &from, sizeof to);                                                                 \
    return to;                                                                                     \
  }
ISOSLAB_REINTERPRET(isoslab_float_from_bits, float, uint32_t)
ISOSLAB_REINTERPRET(isoslab_double_from_bits, double, uint64_t)
ISOSLAB_REINTERPRET(isoslab_bits_of_float, uint32_t, float)
ISOSLAB_REINTERPRET(isoslab_bits_of_double, uint64_t, double)

#endif

#define isoslab_item() ((uint64_t)isoslab_group() * ISOSLAB_GROUP + isoslab_lane())
#define ISOSLAB_PASTE_NOW(a, b) a##_##b
#define ISOSLAB_PASTE(a, b) ISOSLAB_PASTE_NOW(a, b)
/* Element `index` of an untyped array. */
#define ISOSLAB_AT(type, array, index) (((ISOSLAB_GLOBAL const type *)(array))[index])

/* X(value of isoslab_type, C type), for kernels, which cannot see the public header. */
#define ISOSLAB_INTEGER_TYPES(X)                                                                   \
  X(0, int8_t)                                                                                     \
  X(1, uint8_t)                                                                                    \
  X(2, int16_t) X(3, uint16_t) X(4, int32_t) X(5, uint32_t) X(6, int64_t) X(7, uint64_t)
#define ISOSLAB_TYPE_FLOAT 8
#define ISOSLAB_TYPE_DOUBLE 9
#if ISOSLAB_HAS_DOUBLE
#define ISOSLAB_FLOAT_TYPES(X) X(8, float) X(9, double)
#else
#define ISOSLAB_FLOAT_TYPES(X) X(8, float)
#endif
#define ISOSLAB_ALL_TYPES(X) ISOSLAB_INTEGER_TYPES(X) ISOSLAB_FLOAT_TYPES(X)

#endif
