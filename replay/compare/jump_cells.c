/* What a key's cells say about a leap: how finely they were rounded, and where it is. */
#include "blame.h"
#include "jump.h"
#include "sight.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>

/* ---- How finely values were rounded --------------------------------------------------------- */

/* 0 unless it is a finite float. */
static double real_of(logctl_value value) {
    double wide = 0;
    if (value.present && value.type == LOGCTL_F32) {
        uint32_t bits = (uint32_t)value.as.bits;
        float narrow;
        memcpy(&narrow, &bits, sizeof narrow);
        wide = narrow;
    } else if (value.present && value.type == LOGCTL_F64) {
        memcpy(&wide, &value.as.bits, sizeof wide);
    }
    return isfinite(wide) ? wide : 0;
}

/* Within a factor of two, and leaving out zeros. A few huge values, as for "none", do not move it.
 */
static double median_size(const struct sight *sight) {
    enum { LOWEST = DBL_MIN_EXP - DBL_MANT_DIG };
    uint32_t counts[DBL_MAX_EXP - LOWEST] = {0};
    size_t count = 0;
    int least = DBL_MAX_EXP;
    for (uint32_t slot = 0; slot < sight->tables[SIDE_A]->slot_count; slot++) {
        double value = real_of(value_at(sight, SIDE_A, slot));
        if (value != 0) {
            int exponent = ilogb(value);
            least = exponent < least ? exponent : least;
            counts[exponent - LOWEST]++;
            count++;
        }
    }
    if (count == 0) {
        return 0;
    }
    for (size_t seen = counts[least - LOWEST]; 2 * seen < count;) {
        seen += counts[++least - LOWEST];
    }
    return ldexp(1, least);
}

/* The largest power of two that divides the value. */
static double lowest_bit(double value) {
    int exponent = 0;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), DBL_MANT_DIG);
    return digits != 0 ? ldexp(1, exponent - DBL_MANT_DIG + (int)bits_lowest(digits)) : INFINITY;
}

/* Whether it has about the digits of an f32, and so was most likely computed as one. */
static bool was_narrow(double value) {
    double steps = fabs(value) / lowest_bit(value);
    return steps >= 0x1p19 && steps < 0x1p24 && lowest_bit(value) < 0.25;
}

static bool is_multiple(double value, double step, double unit) {
    double steps = value / step;
    double slack = 8 * unit * fabs(steps);
    return fabs(steps - round(steps)) <= fmin(slack, 0.05);
}

/* The last place of two values that seem to have been printed to it, and differ only about there.
 * Else 0. A round number, such as 100, was not cut short by printing, nor was a count. */
static double last_place(const double values[SIDES], const struct key_course *course) {
    double error = fabs(values[SIDE_A] - values[SIDE_B]);
    double first = pow(10, floor(log10(1.01 * error)));
    for (int tried = 0; tried < 2; tried++) {
        double place = tried ? first / 10 : first;
        double share = error > 1.5 * place ? 1e-5
                       : place < 2e-3      ? 1e-3
                                           : 1e-4; /* of the scale, at most */
        bool fits = place <= share * course->scale && place != 1;
        for (int side = 0; side < SIDES; side++) {
            fits &= is_multiple(values[side], place, course->unit) &&
                    (!is_multiple(values[side], 1000 * place, course->unit) ||
                     (values[side] == 0 && place < 1e-4 && fabs(values[!side]) < 1.5 * place));
        }
        if (fits && !(is_multiple(values[SIDE_A], 10 * place, course->unit) &&
                      is_multiple(values[SIDE_B], 10 * place, course->unit))) {
            return place;
        }
    }
    return 0;
}

/* A small difference of large numbers keeps their error. It shows in trailing zeros. Where it was
 * scaled afterwards, it shows only as an error like that of numbers near 1, in values that are all
 * error, such as a total momentum, or in a lone value beside keys that already differ. */
static double size_of_operands(const double values[SIDES], const struct key_course *course,
                               bool is_lone, double level) {
    double error = fabs(values[SIDE_A] - values[SIDE_B]);
    double bit = fmin(lowest_bit(values[SIDE_A]), lowest_bit(values[SIDE_B]));
    double unit = fmax(course->unit, is_lone ? level : 0);
    bool is_noise =
        course->scale <= fmin(0x1p12 * course->unit, 0x1p-14) && error >= 0x1p-10 * course->scale;
    bool is_drift = is_lone && error <= 0x1p6 * unit;
    if (course->worst == 0 && error >= 0x1p-12 * course->unit && (is_noise || is_drift)) {
        return is_noise ? course->scale / course->unit : error / unit;
    }
    return bit <= fmin(0x1p20 * course->unit, 0x1p-14) ? bit / course->unit / 2 : 0;
}

void lc_course_refine(struct key_course *course, const struct tally *tally, struct key_tally *key,
                      double level) {
    struct sight sight = look_at(tally, key);
    assert(sight.tables[SIDE_A] != NULL && sight.columns[SIDE_A] != NULL); /* it has an error */
    double values[SIDES] = {0, 0};
    for (struct cell_walk walk = walk_cells(tally, key); next_cell(&walk);) {
        struct weight weight = walked_weight(&walk);
        if (weight.kind == WEIGHT_NUMBER && weight.size == key->cells.errors.largest) {
            values[SIDE_A] = real_of(walk.values[SIDE_A]);
            values[SIDE_B] = real_of(walk.values[SIDE_B]);
        }
    }
    course->scale = fmax(course->scale, median_size(&sight));
    if (values[SIDE_A] == values[SIDE_B]) {
        return;
    }
    bool is_lone = sight.columns[SIDE_A]->present_count == 1 && tally->differing_count > 1;
    double operands = size_of_operands(values, course, is_lone, level);
    if (operands > 0x1p10 * course->scale) {
        course->scale = operands;
    } else if (was_narrow(values[SIDE_A]) || was_narrow(values[SIDE_B])) {
        course->unit = fmax(course->unit, 0x1p-24);
    } else {
        course->grain = fmax(course->grain, last_place(values, course));
    }
}

/* ---- Where a leap is ------------------------------------------------------------------------ */

static bool is_beyond(const struct cell_walk *walk, double tolerance) {
    struct weight weight = walked_weight(walk);
    return pair_clashes(walk->sight.key->pair) ||
           (weight.kind == WEIGHT_NUMBER ? weight.size > tolerance : weight.kind != WEIGHT_NONE);
}

uint64_t lc_cells_beyond(const struct tally *tally, struct key_tally *key, double tolerance) {
    uint64_t count = 0;
    for (struct cell_walk walk = walk_cells(tally, key); next_cell(&walk);) {
        count += is_beyond(&walk, tolerance);
    }
    return count;
}

/* Widens the box, or drops it if the row is not one of the grid's. */
static void add_to_box(struct leap *leap, logctl_value rid) {
    const logctl_table_info *table = leap->lent.table;
    uint64_t rest = rid.type == LOGCTL_U64 ? rid.as.bits : 0;
    for (uint32_t axis = leap->lent.rank; axis-- > 0; rest /= table->shape[axis]) {
        uint64_t at = rest % table->shape[axis];
        leap->box[0][axis] = leap->lent.rows == 0 ? at : min_size(leap->box[0][axis], at);
        leap->box[1][axis] = max_size(leap->box[1][axis], at);
    }
    leap->lent.rank = rid.type == LOGCTL_U64 && rest == 0 ? leap->lent.rank : 0;
}

static logctl_status find_rows(struct leap *leap, const struct tally *tally,
                               struct key_tally *key) {
    struct ranking ranking = {.limit = JUMP_RIDS};
    logctl_status status = LOGCTL_OK;
    for (struct cell_walk walk = walk_cells(tally, key); status == LOGCTL_OK && next_cell(&walk);) {
        if (is_beyond(&walk, leap->lent.tolerance)) {
            logctl_value rid = walked_rid(&walk);
            add_to_box(leap, rid);
            leap->lent.rows++;
            status =
                lc_ranking_offer(&ranking, &(struct ranked_cell){walked_weight(&walk), 0, rid, 0});
        }
    }
    lc_ranking_settle(&ranking);
    for (size_t i = 0; status == LOGCTL_OK && i < ranking.cells.size / sizeof(struct ranked_cell);
         i++) {
        leap->rids[leap->lent.listed++] = ((const struct ranked_cell *)ranking.cells.data)[i].rid;
        status = lc_values_keep((logctl_value *[]){&leap->rids[i]}, 1);
    }
    lc_buffer_free(&ranking.cells);
    return status;
}

/* A glob for just this name, with no comma or control character, so that a command can take it. */
static char *glob_of(const char *name) {
    char *glob = malloc(2 * strlen(name) + 1);
    char *end = glob;
    for (; glob != NULL && *name != '\0'; name++) {
        if (strchr("*?[\\", *name) != NULL) {
            *end++ = '\\';
        }
        *end++ = (char)(*name == ',' || (unsigned char)*name < ' ' ? '?' : *name);
    }
    if (glob != NULL) {
        *end = '\0';
    }
    return glob;
}

/* Bisects this one tick, with only the suspects, each under its tolerance. */
static logctl_status open_probe(const logctl_comparison *comparison, const struct suspect *suspects,
                                size_t count, logctl_comparison **probe) {
    logctl_compare_options options = comparison->options;
    char **globs = (char **)calloc(count, sizeof *globs);
    struct buffer tolerances = {0};
    logctl_status status = globs != NULL
                               ? buffer_append(&tolerances, options.tolerances,
                                               options.tolerance_count * sizeof(logctl_tolerance))
                               : FAIL_MEMORY();
    for (size_t i = 0; globs != NULL && status == LOGCTL_OK && i < count; i++) {
        globs[i] = glob_of(suspects[i].key->pair->shown->name);
        logctl_tolerance tolerance = {globs[i], LOGCTL_TOLERANCE_ABS, suspects[i].tolerance};
        status =
            globs[i] ? buffer_append(&tolerances, &tolerance, sizeof tolerance) : FAIL_MEMORY();
    }
    options.from = options.to = comparison->divergence.tick;
    options.has_to = true;
    options.follow = false;
    options.progress = NULL;
    options.keys = (const char *const *)globs;
    options.key_count = count;
    options.tolerances = tolerances.data;
    options.tolerance_count += count;
    if (status == LOGCTL_OK) {
        status = logctl_compare_open_runs(&comparison->runs[SIDE_A], &comparison->runs[SIDE_B],
                                          &options, probe);
    }
    for (size_t i = 0; globs != NULL && i < count; i++) {
        free(globs[i]);
    }
    free((void *)globs);
    lc_buffer_free(&tolerances);
    return status;
}

static bool lists_key(const logctl_divergence *divergence, const logctl_key_info *key) {
    for (size_t i = 0; i < divergence->key_count; i++) {
        if (divergence->keys[i]->key == key) {
            return true;
        }
    }
    return false;
}

/* Moves *chosen on to the first suspect that differs after the phase that is to blame. */
static logctl_status find_phase(struct leap *leap, const logctl_comparison *comparison,
                                const struct suspect **chosen, size_t count) {
    const struct suspect *last = *chosen + count - 1;
    logctl_comparison *probe = NULL;
    struct blame blame = {0};
    logctl_status status = open_probe(comparison, *chosen, count, &probe);
    status = status < 0 ? status : lc_compare_walk(probe);
    status = status != LOGCTL_OK ? status : lc_blame_find(&blame, probe);
    if (status == LOGCTL_OK && blame.lent.divergence != NULL) {
        leap->lent.phase = blame.lent.name;
        leap->lent.occurrence = blame.lent.occurrence;
        leap->lent.occurrences = blame.lent.occurrences;
        while (*chosen < last && !lists_key(blame.lent.divergence, (*chosen)->key->pair->shown)) {
            ++*chosen;
        }
    }
    lc_worlds_free(&blame.worlds);
    logctl_compare_close(probe);
    return status < 0 ? status : LOGCTL_OK;
}

/* A lone value that leaps with a few rows of a table most likely sums them up, as an energy does.
 * Were it their cause, most rows would leap. */
static const struct suspect *most_telling(const struct tally *tally, const struct suspect *suspects,
                                          size_t count) {
    for (size_t i = 1; i < count && lc_tally_cell_count(tally, suspects->key) == 1; i++) {
        const struct suspect *other = &suspects[i];
        if (2 * lc_cells_beyond(tally, other->key, other->tolerance) <
            lc_tally_cell_count(tally, other->key)) {
            return other;
        }
    }
    return suspects;
}

logctl_status lc_leap_place(struct leap *leap, logctl_comparison *comparison,
                            const struct suspect *suspects, size_t count) {
    const logctl_codebook *books[SIDES] = {logctl_log_codebook(comparison->runs[SIDE_A].log),
                                           logctl_log_codebook(comparison->runs[SIDE_B].log)};
    const struct suspect *chosen = suspects;
    if (logctl_phase_name(books[SIDE_A], 0) && logctl_phase_name(books[SIDE_B], 0)) {
        TRY(find_phase(leap, comparison, &chosen, count));
    }
    if (leap->lent.phase == NULL && chosen == suspects && isfinite(chosen->ratio)) {
        chosen = most_telling(&comparison->worlds.tally, suspects, count);
    }
    const struct key_pair *pair = chosen->key->pair;
    const struct errors *errors = &chosen->key->cells.errors;
    const logctl_divergence *divergence = &comparison->divergence;
    int side = pair->has_key[SIDE_A] ? SIDE_A : SIDE_B;
    const logctl_table_info *table = logctl_table_at(books[side], pair->tables[side]);
    leap->glob = glob_of(pair->shown->name);
    leap->lent =
        (logctl_jump){.tick = divergence->tick,
                      .key = pair->shown,
                      .phase = leap->lent.phase,
                      .occurrence = leap->lent.occurrence,
                      .occurrences = leap->lent.occurrences,
                      .before = chosen->before,
                      .after = errors->largest > chosen->tolerance ? errors->largest : 0,
                      .unsized = errors->unsized,
                      .glob = leap->glob,
                      .tolerance = chosen->tolerance,
                      .recorded_in_both = divergence->recorded_in_a && divergence->recorded_in_b,
                      .table = table,
                      .rank = table->rank};
    return leap->glob ? find_rows(leap, &comparison->worlds.tally, chosen->key) : FAIL_MEMORY();
}

void lc_leap_free(struct leap *leap) {
    for (size_t i = 0; i < leap->lent.listed; i++) {
        lc_value_free(&leap->rids[i]);
    }
    free(leap->glob);
    *leap = (struct leap){0};
}
