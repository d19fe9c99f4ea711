/* Attention over a cache that is kept in bfloat16, [keys and values, heads, capacity, head_dim]. */
#include "vectors.h"

#define WIDEST_HEAD 256
#define FEW_QUERIES 4              /* more than this are worth a lane each */
#define GROUP (LANES == 8 ? 2 : 4) /* vectors of queries that are worked on together */
#define QUERIES (GROUP * LANES)
#define KEYS 64       /* slots that are worked on together */
#define HIDDEN -1e20f /* a mask below this hides its slot */

INLINE void turn(const float *head, const float *cos, const float *sin, int64_t size, float scale, float *restrict to) {
    const int64_t half = size / 2;
    for (int64_t i = 0; i < half; i++) to[i] = scale * (head[i] * cos[i] + head[i + half] * sin[i]);
    for (int64_t i = half; i < size; i++) to[i] = scale * (head[i] * cos[i] + head[i - half] * sin[i]);
}

/* Keys are turned to their positions on the way in. */
void remember(const float *keys, int64_t key_stride, const float *values, int64_t value_stride, int64_t tokens,
              const int64_t *slots, const float *cos, const float *sin, Brain *memory, int64_t heads, int64_t capacity,
              int64_t size, int64_t threads) {
#pragma omp parallel for num_threads(threads) if (tokens > FEW_QUERIES)
    for (int64_t head = 0; head < heads; head++)
        for (int64_t token = 0; token < tokens; token++) {
            float turned[WIDEST_HEAD];
            Brain *key = memory + (head * capacity + slots[token]) * size, *value = key + heads * capacity * size;
            turn(keys + token * key_stride + head * size, cos + token * size, sin + token * size, size, 1, turned);
            for (int64_t i = 0; i < size; i++) key[i] = to_brain(turned[i]);
            for (int64_t i = 0; i < size; i++) value[i] = to_brain(values[token * value_stride + head * size + i]);
        }
}

/* One head's share of the work. */
typedef struct {
    const float *queries, *cos, *sin, *mask;
    const Brain *keys, *values;
    float *out;
    int64_t tokens, slots, size, stride, mask_stride;
} Head;

INLINE void load_query(const Head *head, int64_t token, float *to) {
    const int64_t size = head->size;
    turn(head->queries + token * head->stride, head->cos + token * size, head->sin + token * size, size,
         1 / sqrtf(size), to);
}

/* A vector of a key's or value's numbers, two to a lane: an even one in the lower half, and the next in the upper. */
INLINE Bits pairs_at(const Brain *numbers, int64_t vector, int64_t size) {
    Bits pairs = {0};
    __builtin_prefetch(numbers + vector * 2 * LANES + 1024);
    memcpy(&pairs, numbers + vector * 2 * LANES, MIN(2 * LANES, size - vector * 2 * LANES) * sizeof(Brain));
    return pairs;
}

INLINE void attend_one(const Head *head, int64_t token, const int64_t size) {
    const int64_t vectors = ceiling(size, 2 * LANES), score_vectors = ceiling(head->slots, LANES);
    float turned[WIDEST_HEAD] = {0}, *scores = calloc(score_vectors, sizeof(Floats)), best = HIDDEN, total = 0;
    Floats query[WIDEST_HEAD / LANES / 2][2], read[WIDEST_HEAD / LANES / 2][2] = {0};
    load_query(head, token, turned);
    for (int64_t i = 0; i < vectors * 2 * LANES; i++) query[i / 2 / LANES][i % 2][i / 2 % LANES] = turned[i];
    for (int64_t slot = 0; slot < head->slots; slot++) {
        Floats products = {0};
        for (int64_t v = 0; v < vectors; v++) {
            Bits key = pairs_at(head->keys + slot * size, v, size);
            products += query[v][0] * lower_brains(key) + query[v][1] * upper_brains(key);
        }
        scores[slot] = sum_of(products) + head->mask[slot * head->mask_stride + token];
        best = fmaxf(best, scores[slot]);
    }
    for (int64_t v = 0; v < score_vectors; v++) ((Floats *)scores)[v] = exponential(((Floats *)scores)[v] - best);
    for (int64_t slot = 0; slot < head->slots; slot++) {
        total += scores[slot];
        for (int64_t v = 0; v < vectors; v++) {
            Bits value = pairs_at(head->values + slot * size, v, size);
            read[v][0] += scores[slot] * lower_brains(value);
            read[v][1] += scores[slot] * upper_brains(value);
        }
    }
    for (int64_t i = 0; i < size; i++)
        head->out[token * head->stride + i] = read[i / 2 / LANES][i % 2][i / 2 % LANES] / total;
    free(scores);
}

/* sums[row] += the sum over k of numbers[row, k] × vectors[k], for four rows. Scores and reading are both of this form.
 */
INLINE void accumulate(Floats (*sums)[GROUP], const float *numbers, int64_t row_stride, int64_t k_stride,
                       Floats (*vectors)[GROUP], int64_t count, const int group) {
    Floats held[4][GROUP];
    for (int row = 0; row < 4; row++)
        for (int g = 0; g < group; g++) held[row][g] = sums[row][g];
    for (int64_t k = 0; k < count; k++)
        for (int row = 0; row < 4; row++)
            for (int g = 0; g < group; g++) held[row][g] += numbers[row * row_stride + k * k_stride] * vectors[k][g];
    for (int row = 0; row < 4; row++)
        for (int g = 0; g < group; g++) sums[row][g] = held[row][g];
}

/* Starts each slot's scores from its mask, leaving out the slots that no query sees. Returns how many there are. */
INLINE int gather_slots(const Head *head, int64_t first, int64_t *next, Floats (*scores)[GROUP], float *keys,
                        float *values, const int group) {
    const int64_t size = head->size;
    int count = 0;
    for (; *next < head->slots && count < KEYS; ++*next) {
        const float *mask = head->mask + *next * head->mask_stride + first;
        float most = HIDDEN;
#pragma omp simd reduction(max : most)
        for (int i = 0; i < group * LANES; i++) most = fmaxf(most, mask[i]);
        if (most <= HIDDEN) continue;
        for (int g = 0; g < group; g++) scores[count][g] = ((const Floats *)mask)[g];
        for (int64_t i = 0; i < size; i++) keys[count * size + i] = from_brain(head->keys[*next * size + i]);
        for (int64_t i = 0; i < size; i++) values[count * size + i] = from_brain(head->values[*next * size + i]);
        count++;
    }
    return count;
}

/* Each query has a lane, so the softmax needs no sum across lanes. It is rescaled as larger scores turn up. */
INLINE void attend_many(const Head *head, int64_t first, const int group) {
    const int64_t size = head->size, tokens = MIN(group * LANES, head->tokens - first);
    _Alignas(64) Floats queries[size][GROUP], read[size][GROUP], scores[KEYS][GROUP], best[GROUP], total[GROUP] = {0};
    _Alignas(64) float keys[KEYS * size], values[KEYS * size], query[size];
    memset(queries, 0, sizeof queries);
    memset(read, 0, sizeof read);
    memset(keys, 0, sizeof keys);
    memset(scores, 0, sizeof scores);
    for (int token = 0; token < tokens; token++) {
        load_query(head, first + token, query);
        for (int64_t i = 0; i < size; i++) ((float *)queries[i])[token] = query[i];
    }
    for (int g = 0; g < group; g++) best[g] = (Floats){0} + HIDDEN;
    for (int64_t next = 0; next < head->slots;) {
        const int count = gather_slots(head, first, &next, scores, keys, values, group);
        for (int key = 0; key < count; key += 4)
            accumulate(scores + key, keys + key * size, size, 1, queries, size, group);
        for (int g = 0; g < group; g++) {
            Floats before = best[g];
            for (int key = 0; key < count; key++) best[g] = larger(best[g], scores[key][g]);
            Floats kept = exponential(before - best[g]);
            total[g] *= kept;
            for (int64_t i = 0; i < size; i++) read[i][g] *= kept;
            for (int key = 0; key < count; key++) total[g] += scores[key][g] = exponential(scores[key][g] - best[g]);
        }
        for (int64_t i = 0; i < size; i += 4) accumulate(read + i, values + i, 1, size, scores, count, group);
    }
    for (int token = 0; token < tokens; token++)
        for (int64_t i = 0; i < size; i++)
            head->out[(first + token) * head->stride + i] = ((float *)read[i])[token] / ((float *)total)[token];
}

static void attend_head(const Head *head) {
    for (int64_t token = 0; head->tokens <= FEW_QUERIES && token < head->tokens; token++) {
        /* The usual sizes are spelt out so that the compiler unrolls their loops. */
        if (head->size == 64) attend_one(head, token, 64);
        else if (head->size == 128) attend_one(head, token, 128);
        else attend_one(head, token, head->size);
    }
    for (int64_t first = 0; head->tokens > FEW_QUERIES && first < head->tokens; first += QUERIES) {
        if (head->tokens - first <= QUERIES / 2) attend_many(head, first, GROUP / 2);
        else attend_many(head, first, GROUP);
    }
}

/* The mask is [slots, mask_stride], with a column for each token. */
void attend(const float *queries, int64_t tokens, int64_t heads, const float *cos, const float *sin, const float *mask,
            int64_t slots, int64_t mask_stride, const Brain *memory, int64_t kv_heads, int64_t capacity, int64_t size,
            float *out, int64_t threads) {
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t number = 0; number < heads; number++) {
        const Brain *keys = memory + number / (heads / kv_heads) * capacity * size;
        attend_head(&(Head){
            .queries = queries + number * size,
            .out = out + number * size,
            .stride = heads * size,
            .tokens = tokens,
            .slots = slots,
            .size = size,
            .cos = cos,
            .sin = sin,
            .mask = mask,
            .mask_stride = mask_stride,
            .keys = keys,
            .values = keys + kv_heads * capacity * size,
        });
    }
}
