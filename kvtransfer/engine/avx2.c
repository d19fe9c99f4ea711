/* Int8 matrix multiplication for processors that have AVX2 and no VNNI.
 *
 * Library kernels widen each pair of products to 32 bits, which takes a second multiplication. This one sums 32
 * products in each 16-bit lane before it widens them. That cannot overflow: the scales keep a lane's inputs within a
 * length of 128 and its weights within 255, and a dot product is at most the product of the two lengths.
 */
#include <immintrin.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#define BLOCK 64 /* inputs that share a rotation and a scale */
#define PANEL 16 /* outputs whose weights are interleaved, four inputs at a time */
#define TILE 4   /* rows whose sums fit in the registers together */

/* Rounding can lengthen a lane by up to sqrt(32) / 2, hence the margins. */
#define INPUT_LENGTH 125.0f
#define WEIGHT_LENGTH 252.0f
/* The instruction saturates on a pair of products, so with 8-bit weights the inputs get 7 bits. */
#define INPUT_PEAK 63.0f
#define WEIGHT_PEAK 127.0f
#define WEIGHT_OFFSET 128 /* it also wants one unsigned operand */

typedef struct {
    int8_t values[BLOCK];
    int16_t first_sums[2]; /* cancel WEIGHT_OFFSET in an output's two lanes, modulo 2^16 */
    float scale;
} Block;

const int64_t block_bytes = sizeof(Block);

static inline int lane_of(int input) { return input >> 1 & 1; }

/* A Walsh-Hadamard transform spreads an outlying channel over its block. Returns the step to round it with. */
static inline float rotate(const float *from, float *to, float peak, float length) {
    __m256 v[8];
    for (int i = 0; i < 8; i++) {
        __m256 x = _mm256_loadu_ps(from + 8 * i) * 0.125f;
        x = _mm256_fmadd_ps(x, (__m256){1, -1, 1, -1, 1, -1, 1, -1}, _mm256_permute_ps(x, 0xb1));
        x = _mm256_fmadd_ps(x, (__m256){1, 1, -1, -1, 1, 1, -1, -1}, _mm256_permute_ps(x, 0x4e));
        v[i] = _mm256_fmadd_ps(x, (__m256){1, 1, 1, 1, -1, -1, -1, -1}, _mm256_permute2f128_ps(x, x, 1));
    }
    for (int span = 1; span < 8; span *= 2)
        for (int i = 0; i < 8; i++)
            if (!(i & span)) {
                __m256 sum = v[i] + v[i + span];
                v[i + span] = v[i] - v[i + span];
                v[i] = sum;
            }
    __m256 squares = {0}, peaks = {0};
    for (int i = 0; i < 8; i++) {
        _mm256_storeu_ps(to + 8 * i, v[i]);
        squares += v[i] * v[i];
        peaks = _mm256_max_ps(peaks, v[i] * v[i]);
    }
    float lanes[2] = {0, 0}, largest = 1e-24f;
    for (int i = 0; i < 8; i++) {
        lanes[lane_of(i)] += squares[i];
        largest = fmaxf(largest, peaks[i]);
    }
    return fmaxf(sqrtf(largest) / peak, sqrtf(fmaxf(lanes[0], lanes[1])) / length);
}

void pack(const float *weights, int64_t outputs, int64_t inputs, uint8_t *packed, float *scales, int threads) {
#pragma omp parallel for num_threads(threads)
    for (int64_t output = 0; output < outputs; output++) {
        const float *row = weights + output * inputs;
        uint8_t *column = packed + output / PANEL * PANEL * inputs + output % PANEL * 4;
        float rotated[BLOCK], scale = 0;
        uint8_t rounded[BLOCK];
        for (int64_t start = 0; start < inputs; start += BLOCK)
            scale = fmaxf(scale, rotate(row + start, rotated, WEIGHT_PEAK, WEIGHT_LENGTH));
        for (int64_t start = 0; start < inputs; start += BLOCK) {
            rotate(row + start, rotated, WEIGHT_PEAK, WEIGHT_LENGTH);
            for (int i = 0; i < BLOCK; i++) rounded[i] = (int)rintf(rotated[i] / scale) + WEIGHT_OFFSET;
            for (int i = 0; i < BLOCK; i += 4) memcpy(column + (start + i) * PANEL, rounded + i, 4);
        }
        scales[output] = scale;
    }
}

static inline void quantise(const float *inputs, Block *block) {
    float rotated[BLOCK];
    int sums[4] = {0};
    float scale = block->scale = rotate(inputs, rotated, INPUT_PEAK, INPUT_LENGTH);
    for (int i = 0; i < BLOCK; i++) block->values[i] = (int)rintf(rotated[i] / scale);
    for (int i = 0; i < BLOCK; i += 4)
        for (int j = 0; j < 4; j++) sums[j] += block->values[i + j];
    for (int lane = 0; lane < 2; lane++) block->first_sums[lane] = -WEIGHT_OFFSET * (sums[2 * lane] + sums[2 * lane + 1]);
}

static inline __m256i spread(const void *four_bytes) { return _mm256_castps_si256(_mm256_broadcast_ss(four_bytes)); }

static inline __attribute__((always_inline)) void multiply_tile(
    const int rows, const Block *blocks, int64_t per_row, const uint8_t *panel, const float *scales, float *out,
    int64_t outputs) {
    __m256 totals[TILE][2] = {0};
    for (int64_t b = 0; b < per_row; b++) {
        __m256i sums[TILE][2];
        for (int row = 0; row < rows; row++) sums[row][0] = sums[row][1] = spread(blocks[row * per_row + b].first_sums);
#pragma GCC unroll 16
        for (int i = 0; i < BLOCK; i += 4, panel += 4 * PANEL) {
            __m256i left = _mm256_loadu_si256((const __m256i *)panel);
            __m256i right = _mm256_loadu_si256((const __m256i *)panel + 1);
            __builtin_prefetch(panel + 2048);
            for (int row = 0; row < rows; row++) {
                __m256i values = spread(blocks[row * per_row + b].values + i);
                sums[row][0] = _mm256_add_epi16(sums[row][0], _mm256_maddubs_epi16(left, values));
                sums[row][1] = _mm256_add_epi16(sums[row][1], _mm256_maddubs_epi16(right, values));
                /* Stops the compiler from regrouping the additions, which spills every product to memory. */
                __asm__("" : "+x"(sums[row][0]), "+x"(sums[row][1]));
            }
        }
        for (int row = 0; row < rows; row++)
            for (int half = 0; half < 2; half++)
                totals[row][half] += _mm256_cvtepi32_ps(_mm256_madd_epi16(sums[row][half], _mm256_set1_epi16(1))) *
                                     blocks[row * per_row + b].scale;
    }
    for (int row = 0; row < rows; row++)
        for (int half = 0; half < 2; half++)
            _mm256_storeu_ps(out + row * outputs + 8 * half, totals[row][half] * _mm256_loadu_ps(scales + 8 * half));
}

void multiply(const float *in, int64_t rows, int64_t inputs, const uint8_t *packed, const float *scales,
              int64_t outputs, Block *blocks, float *out, int threads) {
    int64_t per_row = inputs / BLOCK;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for
        for (int64_t b = 0; b < rows * per_row; b++) quantise(in + b * BLOCK, blocks + b);
#pragma omp for schedule(guided, 4)
        for (int64_t output = 0; output < outputs; output += PANEL)
            for (int64_t row = 0; row < rows; row += TILE) {
#define TILE_OF(count)                                                                                      \
    multiply_tile(count, blocks + row * per_row, per_row, packed + output * inputs, scales + output, \
                  out + row * outputs + output, outputs)
                switch (rows - row) {
                case 1: TILE_OF(1); break;
                case 2: TILE_OF(2); break;
                case 3: TILE_OF(3); break;
                default: TILE_OF(TILE);
                }
            }
    }
}
