#include "kv/entropy.h"

#include "base/half.h"
#include "base/number.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum {
    ODDS_BITS = 12,
    TOTAL = 1 << ODDS_BITS, /* of a table's frequencies */
    REACH = 20,             /* a table has the numbers from -REACH to REACH, and an escape */
    ESCAPE = 2 * REACH + 1,
    BYTE = 8, /* an escaped number follows, as two of these */
    UNIT_BITS = 12,
    MEMORY_BITS = 5, /* an activity is a fixed-point mean of about 32 numbers */
    LEAST_BITS = 6,  /* the first table is for activities below 1.5 * 2^6 */
    N_TABLES = 16,   /* two to an octave. Beyond them, a number's low bits are stored raw */
    WORD = 16,
    LOWEST_STATE = 1 << WORD
};

typedef struct {
    uint16_t start, frequency;
} span;

typedef struct {
    span spans[ESCAPE + 1];
    uint8_t symbol_at[TOTAL];
} table;

static table tables[N_TABLES];

/* ---- The tables. They are part of the format, so they are made by exact arithmetic alone. ---- */

/* Student's t with 15 degrees of freedom, rounded. Returns the mean size of its numbers. */
static double weigh(double width, double shares[REACH + 1])
{
    enum { N_POINTS = 4 };
    double total = 0, size = 0;
    for (int n = 0; n <= REACH; n++) {
        shares[n] = 0;
        for (int point = 0; point < N_POINTS; point++) {
            double x = (n - 0.5 + (point + 0.5) / N_POINTS) / width, y = 1 / (1 + x * x / 15);
            for (int squarings = 0; squarings < 3; squarings++) y *= y;
            shares[n] += y;
        }
        total += n > 0 ? 2 * shares[n] : shares[n];
        size += 2 * n * shares[n];
    }
    for (int n = 0; n <= REACH; n++) shares[n] /= total;
    return size / total;
}

static void fill(table *t, double mean_size)
{
    double shares[REACH + 1], width = 4;
    for (int halvings = 1; halvings <= 12; halvings++)
        width += (weigh(width, shares) < mean_size ? 4.0 : -4.0) / (1 << halvings);

    unsigned left = TOTAL;
    for (int symbol = 0; symbol <= ESCAPE; symbol++) {
        double share = symbol == ESCAPE ? 0 : shares[abs(symbol - REACH)];
        t->spans[symbol].frequency = (uint16_t)engram_max((size_t)(share * (TOTAL - REACH)), 1);
        left -= t->spans[symbol].frequency;
    }
    t->spans[REACH].frequency = (uint16_t)(t->spans[REACH].frequency + left);
    for (unsigned symbol = 0, start = 0; symbol <= ESCAPE; start += t->spans[symbol++].frequency) {
        t->spans[symbol].start = (uint16_t)start;
        memset(t->symbol_at + start, (int)symbol, t->spans[symbol].frequency);
    }
}

static void fill_tables(void)
{
    for (unsigned i = 0; i < N_TABLES; i++)
        fill(&tables[i], (i % 2 ? 1.75 : 1.25) * (1 << (LEAST_BITS + i / 2)) / (1 << UNIT_BITS));
}

static void need_tables(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

/* ---- Activities ---- */

uint32_t engram_activity_of(float deviation)
{
    /* Rounding leaves a narrow one nearly all zeros. */
    float d = fminf(fabsf(deviation), ENGRAM_ENTROPY_MAX), fourth = d * d * (d * d);
    return (uint32_t)(0.8F * d * (fourth / (fourth + 0.012F)) * (1 << UNIT_BITS));
}

static inline const table *choose(uint32_t activity, uint32_t *n_raw)
{
    uint32_t at_least = activity > 1 << LEAST_BITS ? activity : 1 << LEAST_BITS;
    uint32_t octave = 31 - (uint32_t)__builtin_clz(at_least);
    uint32_t rank = 2 * (octave - LEAST_BITS) + (at_least >> (octave - 1) & 1);
    *n_raw = rank < N_TABLES ? 0 : (rank - N_TABLES) / 2 + 1;
    if (*n_raw <= ODDS_BITS) return &tables[rank - 2 * *n_raw];
    *n_raw = ODDS_BITS;
    return &tables[N_TABLES - 1];
}

static inline void adapt(uint32_t *activity, int32_t number)
{
    *activity += ((uint32_t)abs(number) << (UNIT_BITS - MEMORY_BITS)) - (*activity >> MEMORY_BITS);
}

/* ---- Writing ---- */

/* Each step belongs to a state, and channel i's are all in state i % WAYS. */
typedef struct {
    span span;
    uint32_t way;
} step;

static span raw(uint32_t bits, uint32_t n_bits)
{
    uint32_t spare = ODDS_BITS - n_bits;
    return (span){(uint16_t)((bits & ((1U << n_bits) - 1)) << spare), (uint16_t)(1U << spare)};
}

void engram_entropy_note(engram_buffer *notes, const int32_t *numbers, uint32_t *activities,
                         size_t n)
{
    enum { MAX_STEPS = 4 };
    need_tables();
    step *next = engram_buffer_extend(notes, n * MAX_STEPS * sizeof *next);
    if (!next) return;
    for (size_t i = 0; i < n; i++) {
        uint32_t n_raw = 0, way = i % ENGRAM_ENTROPY_WAYS;
        const table *t = choose(activities[i], &n_raw);
        int32_t rounded = numbers[i] + (1 << n_raw) / 2, high = rounded >> n_raw;
        bool escapes = abs(high) > REACH;
        *next++ = (step){t->spans[escapes ? ESCAPE : high + REACH], way};
        if (escapes) {
            *next++ = (step){raw((uint32_t)numbers[i], BYTE), way};
            *next++ = (step){raw((uint32_t)numbers[i] >> BYTE, BYTE), way};
        } else if (n_raw > 0) {
            *next++ = (step){raw((uint32_t)rounded, n_raw), way};
        }
        adapt(&activities[i], numbers[i]);
    }
    engram_buffer_truncate(notes, (size_t)(next - (step *)notes->data) * sizeof *next);
}

/* rANS is a stack, so the steps are taken backwards. Words overwrite the steps that are done. */
void engram_entropy_write(engram_buffer *notes, engram_buffer *out)
{
    uint32_t states[ENGRAM_ENTROPY_WAYS];
    for (size_t i = 0; i < ENGRAM_ENTROPY_WAYS; i++) states[i] = LOWEST_STATE;
    uint8_t *bytes = notes->data;
    size_t first = notes->size;
    for (size_t at = notes->size; at > 0; at -= sizeof(step)) {
        step s;
        memcpy(&s, bytes + at - sizeof s, sizeof s);
        uint32_t x = states[s.way], full = x >> (32 - ODDS_BITS) >= s.span.frequency;
        memcpy(bytes + first - sizeof(uint16_t), &x, sizeof(uint16_t));
        first -= full * sizeof(uint16_t);
        x >>= full * WORD;
        states[s.way] = (x / s.span.frequency << ODDS_BITS) + x % s.span.frequency + s.span.start;
    }
    engram_buffer_put(out, states, sizeof states);
    if (first < notes->size) engram_buffer_put(out, bytes + first, notes->size - first);
    out->failed |= notes->failed;
    engram_buffer_truncate(notes, 0);
}

/* ---- Reading ---- */

engram_entropy_reader engram_entropy_open(const uint8_t *bytes, size_t size)
{
    need_tables();
    engram_entropy_reader r = {0};
    size_t n = engram_min(size, sizeof r.states);
    memcpy(r.states, bytes, n);
    r.next = bytes + n;
    r.end = r.next + (size - n) / 2 * 2;
    return r;
}

/* Whether a state needs a word is a toss-up, so that is not a branch. */
static inline uint32_t advance(engram_entropy_reader *r, uint32_t x, span s)
{
    x = s.frequency * (x >> ODDS_BITS) + x % TOTAL - s.start;
    if (r->next == r->end) return x;
    uint16_t word;
    memcpy(&word, r->next, sizeof word);
    uint32_t low = x < LOWEST_STATE;
    r->next += low * sizeof word;
    return x << (low * WORD) | (word & -low);
}

static inline uint32_t read_raw(engram_entropy_reader *r, uint32_t *x, uint32_t n_bits)
{
    uint32_t bits = *x % TOTAL >> (ODDS_BITS - n_bits);
    *x = advance(r, *x, raw(bits, n_bits));
    return bits;
}

static inline int32_t read_one(engram_entropy_reader *r, uint32_t *x, uint32_t activity)
{
    uint32_t n_raw = 0;
    const table *t = choose(activity, &n_raw);
    int32_t symbol = t->symbol_at[*x % TOTAL];
    *x = advance(r, *x, t->spans[symbol]);
    if (symbol == ESCAPE) {
        uint32_t low = read_raw(r, x, BYTE);
        return (int16_t)(read_raw(r, x, BYTE) << BYTE | low);
    }
    if (n_raw == 0) return symbol - REACH;
    return (symbol - REACH) * (1 << n_raw) + (int32_t)read_raw(r, x, n_raw) - (1 << n_raw) / 2;
}

void engram_entropy_read(engram_entropy_reader *r, int32_t *numbers, uint32_t *activities, size_t n)
{
    engram_entropy_reader own = *r; /* which the stores below cannot touch */
    for (size_t i = 0; i < n; i++)
        numbers[i] = read_one(&own, &own.states[i % ENGRAM_ENTROPY_WAYS], activities[i]);
    for (size_t i = 0; i < n; i++) adapt(&activities[i], numbers[i]);
    *r = own;
}
