/* The processor's widest vectors, and the few operations on them that C has no operator for. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#if defined(__AVX2__)
#include <immintrin.h>
#endif

#if defined(__AVX512VNNI__) && defined(__AVX512BW__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#define VECTOR __attribute__((vector_size(4 * LANES), aligned(1), may_alias))
#define INLINE static inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

typedef float Floats VECTOR;
typedef int32_t Ints VECTOR;
typedef uint32_t Bits VECTOR;
typedef uint16_t Brain; /* bfloat16: the upper half of a float */

INLINE int64_t ceiling(int64_t count, int64_t size) { return (count + size - 1) / size; }

INLINE float from_brain(Brain value) {
    return (union {
               uint32_t bits;
               float number;
           }){.bits = (uint32_t)value << 16}
        .number;
}

INLINE Brain to_brain(float value) {
    return ((union {
                float number;
                uint32_t bits;
            }){.number = value}
                .bits +
            0x8000) >>
           16;
}

INLINE Floats lower_brains(Bits pairs) { return (Floats)(pairs << 16); }
INLINE Floats upper_brains(Bits pairs) { return (Floats)(pairs & 0xffff0000); }

INLINE float sum_of(Floats lanes) {
#if LANES == 16
    return _mm512_reduce_add_ps(lanes);
#elif LANES == 8
    __m128 four = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
    return (four[0] + four[2]) + (four[1] + four[3]);
#else
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
#endif
}

INLINE Floats larger(Floats a, Floats b) {
    Ints is_a = a > b;
    return (Floats)((is_a & (Ints)a) | (~is_a & (Ints)b));
}

/* e to a power, within a few parts in a million. Powers beyond 50 either way count as 50: a result much nearer to zero
 * would lead to subnormal numbers, which are slow. */
INLINE Floats exponential(Floats power) {
    const Floats limit = (Floats){0} - 50.0f;
    const float rounder = 0x1.8p23f; /* adding this leaves the nearest whole number in the lowest bits */
    Floats twos = -larger(-larger(power, limit), limit) * 1.44269504f;
    Ints whole = (Ints)(twos + rounder) - (Ints)((Floats){0} + rounder);
    Floats rest = (twos - __builtin_convertvector(whole, Floats)) * 0.69314718f;
    Floats series = 1 + rest * (1 + rest * (0.5f + rest * (1 / 6.0f + rest * (1 / 24.0f + rest * (1 / 120.0f)))));
    return (Floats)((Bits)series + ((Bits)whole << 23));
}
