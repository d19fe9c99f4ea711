/* Dot products of bytes, on each kind of processor.
 *
 * Every lane of `dot` adds four weights times four inputs to its sum. A weight is stored with an offset where the
 * instruction wants it unsigned, and the sums start from a value that cancels the offset.
 */
#pragma once
#include "vectors.h"

#if defined(__AVX2__)
#define BYTE_OFFSET 128
#else
#define BYTE_OFFSET 0
#endif

#if LANES == 16
#define TILE 6 /* rows whose sums fit in the registers together */
INLINE Ints dot(Ints sums, Bits weights, Ints inputs) {
    return (Ints)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)weights, (__m512i)inputs);
}
#elif defined(__AVXVNNI__)
#define TILE 5
INLINE Ints dot(Ints sums, Bits weights, Ints inputs) {
    return (Ints)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)weights, (__m256i)inputs);
}
#elif defined(__AVX2__)
#define TILE 4
#define SUMS_IN_16_BITS
INLINE Ints dot(Ints sums, Bits weights, Ints inputs) {
    __m256i added = _mm256_add_epi16((__m256i)sums, _mm256_maddubs_epi16((__m256i)weights, (__m256i)inputs));
    __asm__("" : "+x"(added)); /* stops the compiler from regrouping the additions, which spills them to memory */
    return (Ints)added;
}
#elif defined(__aarch64__)
#include <arm_neon.h>
#define TILE 6
INLINE Ints dot(Ints sums, Bits weights, Ints inputs) {
    int8x16_t left = (int8x16_t)weights, right = (int8x16_t)inputs;
#if defined(__ARM_FEATURE_DOTPROD)
    return (Ints)vdotq_s32((int32x4_t)sums, left, right);
#else
    int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)), vmull_high_s8(left, right));
    return (Ints)vpadalq_s16((int32x4_t)sums, pairs);
#endif
}
#else
#error "These kernels need AVX2 or 64-bit ARM."
#endif

#if defined(SUMS_IN_16_BITS)
/* Widening every pair of products takes a second multiplication, so each half of a lane sums its 32 products of a
 * block first. That cannot overflow: the scales keep those inputs within a length of 128 and those weights within 255,
 * and a dot product is at most the product of the two lengths. Rounding can add sqrt(32) / 2, hence the margins. */
#define INPUT_LENGTH 125.0f
#define WEIGHT_LENGTH 252.0f
#define INPUT_PEAK 63.0f /* the instruction saturates on a pair of products */
INLINE int32_t first_sums(int lower, int upper) { return (uint16_t)lower | (uint32_t)upper << 16; }
INLINE Ints widened(Ints sums) { return (Ints)_mm256_madd_epi16((__m256i)sums, _mm256_set1_epi16(1)); }
#else
#define INPUT_LENGTH 1e9f
#define WEIGHT_LENGTH 1e9f
#define INPUT_PEAK 127.0f
INLINE int32_t first_sums(int lower, int upper) { return lower + upper; }
INLINE Ints widened(Ints sums) { return sums; }
#endif
