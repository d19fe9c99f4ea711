/* Matrix products with 8-bit inputs, and weights of 8, 5 or 4 bits.
 *
 * Inputs and weights are both rotated in blocks, which leaves their product as it was and spreads an outlying channel
 * over its block. Each block has a scale of its own.
 *
 * The weights of a panel of outputs lie together, a block after another. A block is a vector of scales (two bfloat16 to
 * a lane), and then for every four inputs a left and a right vector of weights. With fewer than 8 bits, the two share
 * one vector of nibbles, and any fifth bits follow, eight vectors' in one.
 */
#include "dots.h"

#define BLOCK 64
#define STEPS (BLOCK / 4)
#define PANEL (2 * LANES)
#define PREFETCH_BYTES 4096

enum { PLAIN, NORMALISED, GATED }; /* what is done to the inputs first */

typedef struct {
    int8_t values[BLOCK];
    int32_t first_sums;
    float scale;
} Block;

INLINE int block_vectors(int bits) { return 1 + 2 * STEPS * bits / 8; }
INLINE int offset_of(int bits) { return bits == 8 ? BYTE_OFFSET : 1 << (bits - 1); }

int64_t packed_bytes(int64_t outputs, int64_t inputs, int64_t bits) {
    return ceiling(outputs, PANEL) * ceiling(inputs, BLOCK) * block_vectors(bits) * sizeof(Bits);
}

/* A Walsh-Hadamard transform, in place. It lengthens the block eight times. */
INLINE void rotate(float *block) {
    float other[BLOCK];
#pragma GCC unroll 6
    for (int pass = 0; pass < 6; pass++) {
        float *from = pass % 2 ? other : block, *to = pass % 2 ? block : other;
#pragma omp simd
        for (int i = 0; i < BLOCK / 2; i++) {
            to[i] = from[2 * i] + from[2 * i + 1];
            to[i + BLOCK / 2] = from[2 * i] - from[2 * i + 1];
        }
    }
}

INLINE void load_block(float *block, const float *row, int64_t start, int64_t inputs) {
    if (start + BLOCK <= inputs) {
        memcpy(block, row + start, BLOCK * sizeof(float));
    } else {
        memset(block, 0, BLOCK * sizeof(float));
        memcpy(block, row + start, (inputs - start) * sizeof(float));
    }
}

/* The smallest step that keeps every value within the peak, and each half of a lane within the length. */
INLINE float step_for(const float *block, float peak, float length) {
    float largest = 1e-12f, lower = 0, upper = 0;
#pragma omp simd reduction(max : largest) reduction(+ : lower, upper)
    for (int i = 0; i < BLOCK; i++) {
        largest = fmaxf(largest, fabsf(block[i]));
        lower += i & 2 ? 0 : block[i] * block[i];
        upper += i & 2 ? block[i] * block[i] : 0;
    }
    return fmaxf(largest / peak, sqrtf(fmaxf(lower, upper)) / length);
}

INLINE float rounded(float value, float lowest, float highest) { return fminf(fmaxf(rintf(value), lowest), highest); }

/* With few bits it pays to clip the largest weight a little. There is one more level below zero than above, so a
 * negative step may suit the block better. */
INLINE float least_harmful_step(const float *block, float highest) {
    float widest = step_for(block, highest + 1, 1e9f), best = widest, least = 1e30f;
    for (int trial = 0; trial < 16; trial++) {
        float step = widest * (1.06f - 0.035f * (trial / 2)) * (trial % 2 ? -1 : 1), per_step = 1 / step, error = 0;
#pragma omp simd reduction(+ : error)
        for (int i = 0; i < BLOCK; i++) {
            float miss = block[i] - step * rounded(block[i] * per_step, -highest - 1, highest);
            error += miss * miss;
        }
        if (error < least) {
            least = error;
            best = step;
        }
    }
    return best;
}

INLINE void pack_block(float *block, Bits *to, int output, int bits) {
    const int side = output / LANES, lane = output % LANES, highest = (1 << (bits - 1)) - 1;
    rotate(block);
    /* The margin allows for the rounding of the step itself. */
    float exact_step =
        bits == 8 ? 1.004f * step_for(block, highest, WEIGHT_LENGTH) : least_harmful_step(block, highest);
    Brain step = to_brain(exact_step);
    float per_step = 1 / from_brain(step);
    union {
        uint8_t bytes[BLOCK];
        uint32_t fours[STEPS];
    } codes;
    for (int i = 0; i < BLOCK; i++)
        codes.bytes[i] = (int)rounded(block[i] * per_step, -highest - 1, highest) + offset_of(bits);
    to[0][lane] |= (uint32_t)step << 16 * side;
    for (int i = 0; i < STEPS; i++) {
        if (bits == 8) to[1 + 2 * i + side][lane] = codes.fours[i];
        if (bits < 8) to[1 + i][lane] |= (codes.fours[i] & 0x0f0f0f0f) << 4 * side;
        if (bits == 5) to[1 + STEPS + i / 4][lane] |= (codes.fours[i] >> 4 & 0x01010101) << (i % 4 * 2 + side);
    }
}

/* `packed` must start as zeros. */
void pack(const float *weights, int64_t outputs, int64_t inputs, int64_t bits, Bits *packed, int64_t threads) {
    const int64_t blocks = ceiling(inputs, BLOCK);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t first = 0; first < outputs; first += PANEL)
        for (int64_t b = 0; b < blocks; b++)
            for (int output = 0; output < MIN(PANEL, outputs - first); output++) {
                float block[BLOCK];
                load_block(block, weights + (first + output) * inputs, b * BLOCK, inputs);
                pack_block(block, packed + (first / PANEL * blocks + b) * block_vectors(bits), output, bits);
            }
}

INLINE void round_block(float *block, float factor, int bits, Block *to) {
    rotate(block);
    float step = step_for(block, INPUT_PEAK, INPUT_LENGTH), per_step = 1 / step;
    int lower = 0, upper = 0;
#pragma omp simd reduction(+ : lower, upper)
    for (int i = 0; i < BLOCK; i++) {
        int value = (int)rintf(block[i] * per_step);
        to->values[i] = value;
        lower += i & 2 ? 0 : value;
        upper += i & 2 ? value : 0;
    }
    to->first_sums = first_sums(-offset_of(bits) * lower, -offset_of(bits) * upper);
    to->scale = step * factor / BLOCK; /* undoes both rotations' lengthening */
}

INLINE void scale_block(Floats *block, const float *gains, int64_t start, int64_t inputs) {
    Floats each[BLOCK / LANES];
    load_block((float *)each, gains, start, inputs);
    for (int i = 0; i < BLOCK / LANES; i++) block[i] *= each[i];
}

/* A gated row has its gates first, and then as many values. */
static void round_row(const float *row, int64_t inputs, int form, const float *gains, float epsilon,
                      const float *evening, int bits, Block *to) {
    float factor = 1, squares = 0;
    if (form == NORMALISED) {
#pragma omp simd reduction(+ : squares)
        for (int64_t i = 0; i < inputs; i++) squares += row[i] * row[i];
        factor = 1 / sqrtf(squares / inputs + epsilon);
    }
    for (int64_t start = 0; start < inputs; start += BLOCK) {
        Floats block[BLOCK / LANES];
        load_block((float *)block, row, start, inputs);
        for (int i = 0; form == GATED && i < BLOCK / LANES; i++) block[i] /= 1 + exponential(-block[i]);
        if (form != PLAIN) scale_block(block, form == GATED ? row + inputs : gains, start, inputs);
        if (evening) scale_block(block, evening, start, inputs);
        round_block((float *)block, factor, bits, to + start / BLOCK);
    }
}

/* The weights that meet the step's four inputs, for the panel's left or right half. */
INLINE Bits weights_at(const Bits *block, int bits, int step, int side) {
    if (bits == 8) return block[1 + 2 * step + side];
    Bits nibbles = block[1 + step] >> 4 * side & 0x0f0f0f0f;
    if (bits == 4) return nibbles;
    const int place = step % 4 * 2 + side;
    Bits fifths = block[1 + STEPS + step / 4];
    return nibbles | ((place < 4 ? fifths << (4 - place) : fifths >> (place - 4)) & 0x10101010);
}

/* Where many rows will use a panel, its weights are spread into bytes once. */
INLINE void spread_panel(const Bits *from, int64_t blocks, int bits, Bits *to) {
    for (int64_t b = 0; b < blocks; b++, from += block_vectors(bits)) {
        *to++ = from[0];
#pragma GCC unroll 32
        for (int i = 0; i < 2 * STEPS; i++) *to++ = weights_at(from, bits, i / 2, i % 2);
    }
}

typedef struct {
    const Block *inputs; /* of the tile's first row */
    int64_t blocks;      /* in a row */
    const Bits *panel;
    const char *ahead; /* the part of the next panel to fetch meanwhile */
    Floats totals[TILE][2];
} Tile;

/* Returns how many rows it did. In the only pass over a panel, the time goes on waiting for the weights. */
INLINE int multiply_tile(const int rows, const int bits, const int is_only_pass, Tile *tile) {
    Floats totals[TILE][2] = {0};
    const Bits *weights = tile->panel;
    for (int64_t b = 0; b < tile->blocks; b++, weights += block_vectors(bits)) {
        const Block *inputs = tile->inputs + b;
        Ints sums[TILE][2];
        for (int row = 0; row < rows; row++)
            sums[row][0] = sums[row][1] = (Ints){0} + inputs[row * tile->blocks].first_sums;
        for (int line = 0; !is_only_pass && line < 2; line++)
            __builtin_prefetch(tile->ahead + 64 * (2 * b + line), 0, 2);
#pragma GCC unroll 64
        for (int byte = 0; byte < is_only_pass * block_vectors(bits) * (int)sizeof(Bits); byte += 64)
            __builtin_prefetch((const char *)weights + PREFETCH_BYTES + byte);
#pragma GCC unroll 16
        for (int step = 0; step < STEPS; step++) {
            Bits left = weights_at(weights, bits, step, 0), right = weights_at(weights, bits, step, 1);
            for (int row = 0; row < rows; row++) {
                Ints four = (Ints){0} + ((const int32_t *)inputs[row * tile->blocks].values)[step];
                sums[row][0] = dot(sums[row][0], left, four);
                sums[row][1] = dot(sums[row][1], right, four);
            }
        }
        Floats steps[2] = {lower_brains(weights[0]), upper_brains(weights[0])};
        for (int row = 0; row < rows; row++)
            for (int side = 0; side < 2; side++)
                totals[row][side] += __builtin_convertvector(widened(sums[row][side]), Floats) *
                                     (steps[side] * inputs[row * tile->blocks].scale);
    }
    memcpy(tile->totals, totals, rows * sizeof totals[0]);
    return rows;
}

/* The compiler keeps the sums in registers only if it knows the counts. Tiles of other heights are made up of these. */
INLINE int multiply_rows(int64_t rows, const int bits, const int is_only_pass, Tile *tile) {
    if (rows >= TILE) return multiply_tile(TILE, bits, is_only_pass, tile);
    if (rows >= 4) return multiply_tile(4, bits, is_only_pass, tile);
    if (rows >= 2) return multiply_tile(2, bits, is_only_pass, tile);
    return multiply_tile(1, bits, is_only_pass, tile);
}

INLINE void store(const Floats *totals, float *to, int64_t count, int is_added) {
    const float *from = (const float *)totals;
    if (count < PANEL)
        for (int i = 0; i < count; i++) to[i] = from[i] + (is_added ? to[i] : 0);
    else if (is_added)
        for (int side = 0; side < 2; side++) ((Floats *)to)[side] += totals[side];
    else memcpy(to, totals, PANEL * sizeof(float));
}

/* `evening`, if it is given, has a factor for each input by which the packed weights were divided. */
void multiply(const float *in, int64_t rows, int64_t inputs, int64_t form, const float *gains, double epsilon,
              const float *evening, const Bits *packed, int64_t bits, float *out, int64_t outputs, int64_t is_added,
              int64_t threads) {
    const int64_t width = form == GATED ? 2 * inputs : inputs;
    const int64_t blocks = ceiling(inputs, BLOCK), panel_vectors = blocks * block_vectors(bits);
    const int is_spread = rows > TILE && bits < 8;
    Block *rounded_rows = malloc(rows * blocks * sizeof(Block));
#pragma omp parallel num_threads(threads)
    {
        Bits *spread = is_spread ? aligned_alloc(sizeof(Bits), blocks * block_vectors(8) * sizeof(Bits)) : NULL;
#pragma omp for
        for (int64_t row = 0; row < rows; row++)
            round_row(in + row * width, inputs, form, gains, epsilon, evening, bits, rounded_rows + row * blocks);
#pragma omp for schedule(guided, 2) nowait
        for (int64_t first = 0; first < outputs; first += PANEL) {
            Tile tile = {.blocks = blocks, .panel = packed + first / PANEL * panel_vectors};
            tile.ahead = (const char *)(tile.panel + panel_vectors);
            if (is_spread) {
                if (bits == 5) spread_panel(tile.panel, blocks, 5, spread);
                else spread_panel(tile.panel, blocks, 4, spread);
                tile.panel = spread;
            }
            for (int64_t row = 0, done; row < rows; row += done, tile.ahead += 128 * blocks) {
                tile.inputs = rounded_rows + row * blocks;
                if (rows > TILE) done = multiply_rows(rows - row, 8, 0, &tile);
                else if (bits == 8) done = multiply_rows(rows - row, 8, 1, &tile);
                else if (bits == 5) done = multiply_rows(rows - row, 5, 1, &tile);
                else done = multiply_rows(rows - row, 4, 1, &tile);
                for (int i = 0; i < done; i++)
                    store(tile.totals[i], out + (row + i) * outputs + first, outputs - first, is_added);
            }
        }
        free(spread);
    }
    free(rounded_rows);
}
