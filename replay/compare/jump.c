/* Round-off begins in the last digits, and chaos multiplies it by a like factor at each step. So
 * each key's error is held against what was to be expected of it: its own largest so far, or the
 * largest relative error of any key, since keys feed each other. It leaps if it loses a large share
 * of the digits that still agreed, beyond the growth of the steps around.
 *
 * Round-off also tips thresholds, such as whether two bodies touch. The chance of that is about the
 * sum of the relative errors of all cells so far, and it begins in a few rows. */
#include "jump.h"

#include <math.h>
#include <stdlib.h>

static const double digits_lost = 0.4;  /* by a leap, of those that agreed */
static const double least_leap = 100;   /* as a factor, where few agreed */
static const double rate_memory = 0.75; /* the share of a rate that outlasts a step */
static const double fair_chance = 1e-3; /* of a threshold being tipped */
static const double rows_tipped = 8;    /* by one threshold in one tick, at most */
static const double thresholds = 10;    /* that one cell may have */
static const double fastest_chaos = 10; /* as a factor in one tick */
static const double saturated = 0.1;    /* a level that has no room to grow */

/* In f64 a bug has many more digits in which to show, so a smaller chance is doubt enough. */
static const double f64_doubt = 30;

enum { MOST_SUSPECTS = 16 };

/* One tick that differs. */
struct jump_step {
    bool has_previous; /* the cells of an earlier tick were compared */
    uint64_t previous;
    double gap;
    double allowance; /* the growth that the steps before lead one to expect */
    double level, growth, exposure;
};

static struct key_course *course_of(const struct jump_search *search, const struct key_tally *key) {
    return (struct key_course *)search->courses.data + key->spread_place - 1;
}

static bool has_type(const struct key_pair *pair, logctl_type type) {
    return pair->infos[SIDE_A]->type == type || pair->infos[SIDE_B]->type == type;
}

/* The error that the key could have without anything new having happened. Errors within a tolerance
 * are not seen, so they may have grown up to it. */
static double expected_error(const struct key_course *course, const struct key_pair *pair,
                             double level) {
    const double *most = pair->bounds.most;
    double relative = fmax(fmax(level, most[LOGCTL_TOLERANCE_REL]),
                           course->unit * fmax(1, 2 * most[LOGCTL_TOLERANCE_ULP]));
    double rounded = fmax(pair->infos[SIDE_A]->precision, pair->infos[SIDE_B]->precision);
    double least = fmax(fmax(course->grain, rounded), most[LOGCTL_TOLERANCE_ABS]);
    return fmax(fmax(fmax(course->worst, least), relative * course->scale), 0x1p-1074);
}

static double leap_factor(double relative_error) {
    return fmax(least_leap, pow(relative_error, -digits_lost));
}

/* The power of ten that lies midway between two errors, or else the lower. */
static double tolerance_between(double low, double high) {
    double exponent = round((log10(low) + log10(high)) / 2);
    double power = exponent < 0 ? 1 / pow(10, -exponent) : pow(10, exponent);
    return power > low && power < high ? power : low;
}

static logctl_status follow_floats(struct jump_search *search, const struct tally *tally,
                                   struct key_tally *key, struct jump_step *step) {
    struct key_course *course = course_of(search, key);
    const struct errors *errors = &key->cells.errors;
    if (course->unit == 0) {
        course->unit = key->pair->bounds.is_half         ? 0x1p-11
                       : has_type(key->pair, LOGCTL_F32) ? 0x1p-24
                                                         : 0x1p-53;
    }
    course->scale = fmax(course->scale, errors->size);
    double expected = expected_error(course, key->pair, search->level);
    if (errors->largest > expected * least_leap) {
        lc_course_refine(course, tally, key, search->level);
        expected = expected_error(course, key->pair, search->level);
    }
    double ratio = errors->largest / expected;
    double excess = ratio > least_leap ? ratio / leap_factor(expected / course->scale) : 0;
    if (excess > step->allowance) {
        struct suspect suspect = {key, course->worst, tolerance_between(expected, errors->largest),
                                  ratio, excess};
        TRY(buffer_append(&search->suspects, &suspect, sizeof suspect));
    }
    course->worst = fmax(course->worst, errors->largest);
    step->growth = fmax(step->growth, ratio);
    step->level = fmax(step->level, errors->largest / course->scale);
    step->exposure += fmin(errors->sum / course->scale, 2 * (double)key->cells.count) *
                      (course->unit == 0x1p-53 ? f64_doubt : 1);
    return LOGCTL_OK;
}

static logctl_status follow_key(struct jump_search *search, const struct tally *tally,
                                struct key_tally *key, struct jump_step *step) {
    size_t size = key->spread_place * sizeof(struct key_course);
    TRY(buffer_resize(&search->courses, max_size(search->courses.size, size)));
    struct key_course *course = course_of(search, key);
    bool is_float = has_type(key->pair, LOGCTL_F32) || has_type(key->pair, LOGCTL_F64);
    bool flips = !is_float || key->cells.errors.unsized != 0 || pair_clashes(key->pair) ||
                 has_type(key->pair, LOGCTL_STR) || has_type(key->pair, LOGCTL_TAG);
    if (flips && !course->has_flipped) {
        double most = fmax(course->worst, key->pair->bounds.most[LOGCTL_TOLERANCE_ABS]);
        double tolerance = course->worst > 0 ? tolerance_between(most, most * least_leap) : most;
        struct suspect suspect = {key, course->worst, tolerance, INFINITY, INFINITY};
        TRY(buffer_append(&search->suspects, &suspect, sizeof suspect));
        course->has_flipped = true;
    }
    return is_float && key->cells.errors.largest > 0 ? follow_floats(search, tally, key, step)
                                                     : LOGCTL_OK;
}

static int strongest_first(const void *left, const void *right) {
    const struct suspect *a = left;
    const struct suspect *b = right;
    if (a->ratio != b->ratio) {
        return a->ratio > b->ratio ? -1 : 1;
    }
    return (a->key > b->key) - (a->key < b->key);
}

/* Whether the round-off so far may well have tipped a threshold, and so have done this. An integer
 * that was rounded from a float has a threshold at each of its values. */
static bool may_be_tipped(const struct jump_search *search, const struct tally *tally,
                          const struct suspect *suspect, const struct jump_step *step) {
    const struct errors *errors = &suspect->key->cells.errors;
    bool is_rounded = isinf(suspect->ratio) && errors->unsized == 0 && errors->largest > 0;
    double density = is_rounded ? fmax(1, errors->size / errors->largest) : 1;
    double in_gap = search->tick_exposure * step->gap * step->allowance;
    double rows = (double)lc_cells_beyond(tally, suspect->key, suspect->tolerance);
    return search->level >= fair_chance ||
           ((search->exposure + in_gap) * density >= fair_chance &&
            rows <= rows_tipped * step->gap * (1 + thresholds * search->tick_exposure * density));
}

/* A leap outranks a doubt, and otherwise the first stands. */
static void conclude(struct jump_search *search, logctl_growth growth) {
    if (growth == LOGCTL_GROWTH_LEAP || search->growth == LOGCTL_GROWTH_ROUND_OFF) {
        lc_leap_free(&search->found);
        search->found = search->waiting;
        search->found.lent.rids = search->found.rids;
        search->found.lent.box_from = search->found.box[0];
        search->found.lent.box_to = search->found.box[1];
        search->waiting = (struct leap){0};
        search->growth = growth;
    }
    search->is_waiting = false;
}

void lc_jump_rest(struct jump_search *search) {
    if (search->is_waiting) {
        conclude(search, LOGCTL_GROWTH_LEAP);
    }
}

/* The step after a waiting leap shows how fast errors grow here, unless they have no room to. */
static void judge_waiting(struct jump_search *search, const struct jump_step *step) {
    if (pow(step->growth, search->gap / step->gap) >= search->excess) {
        search->is_waiting = false;
    } else {
        conclude(search, search->may_be_chaos && step->level >= saturated ? LOGCTL_GROWTH_UNKNOWN
                                                                          : LOGCTL_GROWTH_LEAP);
    }
}

static bool starts_both_runs(const logctl_comparison *comparison) {
    bool starts = true;
    for (int side = 0; side < SIDES; side++) {
        const logctl_run *run = &comparison->runs[side];
        starts &= lc_hashed_span(run).first ==
                  comparison->divergence.tick + side_shift(&comparison->options, side);
    }
    return starts;
}

/* Puts first the suspects that no threshold explains, and gives their number. */
static size_t sift(struct jump_search *search, const struct tally *tally,
                   const struct jump_step *step) {
    struct suspect *suspects = search->suspects.data;
    size_t count = search->suspects.size / sizeof *suspects;
    qsort(suspects, count, sizeof *suspects, strongest_first);
    if (isinf(suspects[count - 1].ratio) && step->gap > 1) { /* no float leaps in the gap */
        search->level = fmax(search->level, step->level);
        search->tick_exposure = fmax(search->tick_exposure, step->exposure);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MOST_SUSPECTS; i++) {
        if (!may_be_tipped(search, tally, &suspects[i], step)) {
            struct suspect other = suspects[kept];
            suspects[kept++] = suspects[i];
            suspects[i] = other;
        }
    }
    return kept;
}

static logctl_status judge(struct jump_search *search, logctl_comparison *comparison,
                           const struct jump_step *step) {
    const struct tally *tally = &comparison->worlds.tally;
    const struct suspect *suspects = search->suspects.data;
    size_t count = sift(search, tally, step);
    bool is_seen = step->has_previous || starts_both_runs(comparison);
    if ((count == 0 || !is_seen) && search->growth != LOGCTL_GROWTH_ROUND_OFF) {
        return LOGCTL_OK;
    }
    lc_leap_free(&search->waiting);
    TRY(lc_leap_place(&search->waiting, comparison, suspects, max_size(count, 1)));
    search->waiting.lent.has_previous = step->has_previous;
    search->waiting.lent.previous_tick = step->previous;
    const struct suspect *sized = suspects;
    for (; sized < suspects + count && isinf(sized->ratio); sized++) {
    }
    if (!is_seen || count == 0) {
        conclude(search, is_seen ? LOGCTL_GROWTH_THRESHOLD : LOGCTL_GROWTH_UNKNOWN);
    } else if (step->gap == 1 || sized == suspects + count) {
        conclude(search, LOGCTL_GROWTH_LEAP);
    } else {
        /* Round-off begins at once, and on its way up it reaches most rows. */
        search->may_be_chaos = search->steps == 0 && comparison->info.tick_count <= 3 &&
                               sized->ratio <= pow(fastest_chaos, step->gap) &&
                               2 * sized->key->cells.count > lc_tally_cell_count(tally, sized->key);
        search->excess = sized->excess;
        search->gap = step->gap;
        search->is_waiting = true;
        if (search->may_be_chaos && step->level >= saturated) {
            conclude(search, LOGCTL_GROWTH_UNKNOWN);
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_jump_take(struct jump_search *search, logctl_comparison *comparison,
                           const struct slots *keys) {
    if (search->growth == LOGCTL_GROWTH_LEAP) {
        return LOGCTL_OK;
    }
    search->growth = search->has_last ? search->growth : LOGCTL_GROWTH_ROUND_OFF;
    const logctl_comparison_info *info = &comparison->info;
    const struct tally *tally = &comparison->worlds.tally;
    uint64_t tick = comparison->divergence.tick;
    struct jump_step step = {.has_previous = info->equal_count > 0 || search->has_last,
                             .previous =
                                 info->equal_count > 0 ? info->last_equal : search->last_tick,
                             .growth = 1};
    /* A tick of which only the hashes are known may have differed by anything. */
    step.has_previous &= search->has_last || info->undecided_count == 0;
    step.gap = step.has_previous ? (double)(tick - step.previous) : 1;
    step.allowance = search->rate > 0 ? exp(search->rate * step.gap) : 1;
    search->suspects.size = 0;
    for (size_t i = 0; i < slots_count(keys); i++) {
        TRY(follow_key(search, tally, tally_key(tally, slots_data(keys)[i]), &step));
    }
    if (search->is_waiting) {
        judge_waiting(search, &step);
    }
    if (search->suspects.size > 0 && search->growth != LOGCTL_GROWTH_LEAP) {
        TRY(judge(search, comparison, &step));
    }
    double rate = step.has_previous && step.growth > 1 ? log(step.growth) / step.gap : 0;
    search->rate = fmax(search->rate * rate_memory, rate);
    search->level = fmax(search->level, step.level);
    search->tick_exposure = step.exposure;
    search->exposure += step.exposure * step.gap;
    search->steps += step.has_previous;
    search->last_tick = tick;
    search->has_last = true;
    return LOGCTL_OK;
}

void lc_jump_free(struct jump_search *search) {
    lc_leap_free(&search->found);
    lc_leap_free(&search->waiting);
    lc_buffer_free(&search->courses);
    lc_buffer_free(&search->suspects);
}
