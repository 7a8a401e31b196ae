/* Finding the weights of a linear predictor from a tuner's samples. Wraps and collisions are
 * outliers, so every fit here is a robust one, and each is judged by the bits that it would leave.
 */
#include "chunk.h"
#include "tuner.h"

#include <math.h>

#define NO_FIT 1e9

enum { FEW_RATIOS = 15, MOST_EQUATIONS = 256, EQUATIONS_PER_WEIGHT = 8, REWEIGHINGS = 5 };
enum { GAIN_OF_EXACT_WEIGHT = 5 }; /* bits a value, at most, over one that was estimated */

/* Cases to try a predictor on, laid out as a chunk is. */
struct cases {
    size_t count, width;
    union scratch levels[MAX_ORDER], source, next;
};

static double as_double(uint64_t bits, size_t width) {
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 4 ? narrow : wide;
}

/* `values` ends with the value to predict, and has `order` before it. */
static void add_case(struct cases *cases, const uint64_t *values, unsigned order, uint64_t source) {
    size_t i = cases->count++;
    uint64_t latest = values[order - 1];
    for (unsigned level = 0; level < order; level++) {
        value_store(&cases->levels[level], cases->width, i,
                    level == 0 ? latest : latest - values[order - 1 - level]);
    }
    value_store(&cases->source, cases->width, i, source);
    value_store(&cases->next, cases->width, i, values[order]);
}

static double cost_of(const struct cases *cases, const struct predictor *predictor) {
    union scratch levels[MAX_ORDER];
    union scratch residuals;
    uint64_t bits = 0;
    for (unsigned level = 0; level < predictor->order; level++) {
        memcpy(&levels[level], &cases->levels[level], cases->count * cases->width);
    }
    struct levels moved = {
        levels,           (char *)&levels[1],  sizeof *levels,
        predictor->order, &predictor->weights, predictor->linked ? &cases->source : NULL};
    kernels_for(cases->width)->encode(&residuals, &moved, &cases->next, cases->count);
    for (size_t i = 0; i < cases->count; i++) {
        bits += zigzag_cost(value_load(&residuals, cases->width, i));
    }
    return (double)bits / (double)cases->count;
}

/* ---- One key from another: x = an earlier x + weight * source ------------------------------- */

struct link_data {
    const uint64_t *samples;
    size_t count, sample_size, source, width;
    unsigned order; /* x is stepped from its value so many updates back */
};

static bool read_step(const struct link_data *data, size_t i, double *step, double *source) {
    const uint64_t *sample = data->samples + i * data->sample_size;
    *step =
        as_double(sample[SAMPLE_NEXT], data->width) - as_double(sample[data->order], data->width);
    *source = as_double(sample[data->source], data->width);
    return *step != 0 && *source != 0 && isfinite(*step / *source);
}

/* The median ratio of step to source, if half of the first few ratios are close to it; else 0. */
static double typical_ratio(const struct link_data *data) {
    double ratios[FEW_RATIOS];
    size_t count = 0;
    for (size_t i = 0; i < data->count && count < FEW_RATIOS; i++) {
        double step;
        double source;
        if (read_step(data, i, &step, &source)) {
            size_t at = count++;
            for (; at > 0 && ratios[at - 1] > step / source; at--) {
                ratios[at] = ratios[at - 1];
            }
            ratios[at] = step / source;
        }
    }
    double median = count >= 3 ? ratios[count / 2] : 0;
    size_t close = 0;
    for (size_t i = 0; i < count; i++) {
        close += fabs(ratios[i] - median) <= fabs(median) / 16;
    }
    return 2 * close > count ? median : 0;
}

/* Each sample counts by how little the rounding of x, or a miss, blurs what it says. */
static double refine_ratio(const struct link_data *data, double ratio) {
    double epsilon = data->width == 4 ? 0x1p-23 : 0x1p-52;
    for (int pass = 0; pass < REWEIGHINGS; pass++) {
        double sum = 0;
        double total = 0;
        for (size_t i = 0; i < data->count; i++) {
            double step;
            double source;
            if (read_step(data, i, &step, &source)) {
                double x = as_double(data->samples[i * data->sample_size], data->width);
                double miss = step - ratio * source;
                double weight = source / (miss * miss + x * x * epsilon * epsilon + 0x1p-900);
                sum += weight * miss;
                total += weight * source;
            }
        }
        ratio += isfinite(sum / total) ? sum / total : 0;
    }
    return ratio;
}

static double rounded(double number) {
    return fabs(number) < 0x1p51 ? number + 0x1.8p52 - 0x1.8p52 : number;
}

/* The weight is a time step, and the prediction is exact only if it is the very same number. People
 * write one as a short decimal or as 1 / n, often as an f32. */
static double choose_weight(const struct cases *cases, double ratio, double to_beat,
                            struct predictor *predictor) {
    double weights[16] = {ratio, 1 / rounded(1 / ratio)};
    double power = 1;
    while (fabs(ratio) * power < 1 && power < 1e15) {
        power *= 10;
    }
    for (size_t i = 2; i < 8; i++) {
        weights[i] = rounded(ratio * power) / power;
        power *= 10;
    }
    double best = NO_FIT;
    struct predictor tried = *predictor;
    for (size_t i = 0; i < (cases->width == 4 ? 8 : 16); i++) {
        tried.weights.source = i < 8 ? weights[i] : (float)weights[i - 8];
        double cost = isfinite(tried.weights.source) ? cost_of(cases, &tried) : NO_FIT;
        if (cost <= best) {
            best = cost;
            *predictor = tried;
        }
        if (best > to_beat + GAIN_OF_EXACT_WEIGHT) {
            break;
        }
    }
    return best;
}

double lc_fit_link(const uint64_t *samples, size_t count, size_t sample_size, size_t source,
                   size_t width, double to_beat, struct predictor *predictor) {
    double best = NO_FIT;
    *predictor = (struct predictor){.order = 1};
    for (unsigned order = SAMPLE_LATEST; order <= SAMPLE_EARLIER; order++) {
        struct link_data data = {samples, count, sample_size, source, width, order};
        double ratio = typical_ratio(&data);
        if (ratio == 0) {
            continue;
        }
        struct cases cases;
        cases.count = 0;
        cases.width = width;
        for (const uint64_t *sample = samples; cases.count < count; sample += sample_size) {
            uint64_t values[] = {sample[SAMPLE_EARLIER], sample[SAMPLE_LATEST],
                                 sample[SAMPLE_NEXT]};
            add_case(&cases, values + 2 - order, order, sample[source]);
        }
        struct predictor link = {.order = order, .linear = true, .linked = true};
        link.weights.past[order - 1] = 1;
        link.weights.source = ratio;
        if (cost_of(&cases, &link) > to_beat + GAIN_OF_EXACT_WEIGHT) {
            continue;
        }
        double cost = choose_weight(&cases, refine_ratio(&data, ratio), to_beat, &link);
        if (cost < best) {
            best = cost;
            *predictor = link;
        }
    }
    return best;
}

/* ---- A key from its own past ---------------------------------------------------------------- */

/* The unknowns weigh a cell's latest value and its differences of each order, because those are far
 * less alike than the values themselves. The last number is the next difference of the top order.
 */
typedef double equation[MAX_ORDER + 1];

static bool make_equation(equation row, const uint64_t *values, unsigned order, size_t width) {
    double differences[MAX_ORDER + 1];
    for (unsigned i = 0; i <= order; i++) {
        differences[i] = as_double(values[i], width);
    }
    for (unsigned level = 0; level < order; level++) {
        row[level] = differences[order - 1];
        for (unsigned i = order; i > level; i--) {
            differences[i] -= differences[i - 1];
        }
    }
    row[order] = differences[order];
    return isfinite(row[order]) && values[order] != values[order - 1];
}

/* Gaussian elimination. The matrix is positive, so it needs no pivoting; and symmetric, so only its
 * upper half is kept. */
static bool solve(equation *matrix, unsigned order, double *unknowns) {
    for (unsigned i = 0; i < order; i++) {
        for (unsigned j = i + 1; j < order; j++) {
            double factor = matrix[i][j] / matrix[i][i];
            for (unsigned k = j; k <= order; k++) {
                matrix[j][k] -= factor * matrix[i][k];
            }
        }
    }
    for (unsigned i = order; i-- > 0;) {
        double rest = matrix[i][order];
        for (unsigned k = i + 1; k < order; k++) {
            rest -= matrix[i][k] * unknowns[k];
        }
        unknowns[i] = rest / matrix[i][i];
    }
    return isfinite(unknowns[0]);
}

/* Least squares, again and again, with each equation weighed by its last miss. That comes near to
 * the least sum of the misses' logarithms, which is what they cost. */
static ALWAYS_INLINE bool fit_order(equation *rows, size_t count, unsigned order, size_t width,
                                    double *unknowns) {
    double epsilon = width == 4 ? 0x1p-23 : 0x1p-52;
    for (int pass = 0; pass < REWEIGHINGS; pass++) {
        equation matrix[MAX_ORDER] = {{0}};
        for (size_t n = 0; n < count; n++) {
            const double *row = rows[n];
            double miss = row[order];
            for (unsigned i = 0; i < order; i++) {
                miss -= unknowns[i] * row[i];
            }
            double blur =
                fabs(row[0]) * epsilon + (pass == 0 ? fabs(row[order - 1]) : fabs(row[order]) / 64);
            double weight = 1 / (miss * miss + blur * blur + 0x1p-900);
            UNROLL(8)
            for (unsigned i = 0; i < order; i++) {
                UNROLL(8)
                for (unsigned k = i; k <= order; k++) {
                    matrix[i][k] += weight * row[i] * row[k];
                }
            }
        }
        if (!solve(matrix, order, unknowns)) {
            return false;
        }
    }
    return true;
}

/* A constant order keeps the sums in registers. */
static bool fit(equation *rows, size_t count, unsigned order, size_t width, double *unknowns) {
    return order == 1   ? fit_order(rows, count, 1, width, unknowns)
           : order == 3 ? fit_order(rows, count, 3, width, unknowns)
                        : fit_order(rows, count, order, width, unknowns);
}

double lc_fit_own_past(const struct probe *probes, size_t count, size_t width, unsigned order,
                       struct predictor *predictor) {
    equation rows[MOST_EQUATIONS];
    struct cases cases;
    size_t row_count = 0;
    cases.count = 0;
    cases.width = width;
    for (size_t back = 1; back <= TUNER_WINDOW; back++) {
        for (const struct probe *probe = probes; probe < probes + count && cases.count < CHUNK;
             probe++) {
            if (probe->count >= back + order) {
                const uint64_t *values = probe->values + probe->count - back - order;
                add_case(&cases, values, order, 0);
                row_count += back % 2 == 1 && row_count < MOST_EQUATIONS &&
                             make_equation(rows[row_count], values, order, width);
            }
        }
    }
    double unknowns[MAX_ORDER] = {0};
    *predictor = (struct predictor){.order = order, .linear = true};
    if (row_count < order * (size_t)EQUATIONS_PER_WEIGHT ||
        !fit(rows, row_count, order, width, unknowns)) {
        return NO_FIT;
    }
    /* A difference of order k weighs the values by binomials of alternating sign. */
    for (unsigned level = 0; level < order; level++) {
        double binomial = 1;
        for (unsigned back = 0; back <= level; back++) {
            predictor->weights.past[back] += (1 + unknowns[level]) * binomial;
            binomial = -binomial * (level - back) / (back + 1);
        }
    }
    return cost_of(&cases, predictor);
}
