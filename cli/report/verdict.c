/* Asks the library for what surrounds a divergence: the time, the inputs and the row's past. */
#include "verdict.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* How many recorded ticks a story looks back: a few, and more if the row was quiet in those. A
 * bound keeps the cost of a bisect apart from the length of the log. */
enum { NEAR_TICKS = 8, FAR_TICKS = 256 };

static const logctl_codebook *codebook_of(const logctl_run *run) {
    return logctl_log_codebook(run->log);
}

/* ---- Metadata and labels -------------------------------------------------------------------- */

static double stated_dt(const logctl_run *run) {
    const char *text = run->log ? logctl_meta(codebook_of(run), "dt") : NULL;
    if (text == NULL) {
        return 0;
    }
    char *end = NULL;
    double dt = strtod(text, &end);
    return dt > 0 && *end == '\0' && isfinite(dt * 0x1p64) ? dt : 0;
}

/* The search runs through A's entries, and then through those that only B has. */
bool verdict_next_meta(const struct verdict *verdict, struct meta_difference *meta) {
    if (verdict->a->log == NULL || verdict->b->log == NULL) {
        return false;
    }
    const logctl_codebook *a = codebook_of(verdict->a);
    const logctl_codebook *b = codebook_of(verdict->b);
    for (;;) {
        bool in_a = meta->place < LOGCTL_MAX_KEYS;
        meta->name = logctl_meta_name(in_a ? a : b, meta->place++ - (in_a ? 0 : LOGCTL_MAX_KEYS));
        if (meta->name == NULL && !in_a) {
            return false;
        }
        if (meta->name == NULL) {
            meta->place = LOGCTL_MAX_KEYS;
            continue;
        }
        meta->a = logctl_meta(a, meta->name);
        meta->b = logctl_meta(b, meta->name);
        if (meta->a == NULL || (in_a && (meta->b == NULL || strcmp(meta->a, meta->b) != 0))) {
            return true;
        }
    }
}

static bool is_nan(const logctl_value *value) {
    return (value->type == LOGCTL_F32 && (value->as.bits & INT32_MAX) > 0x7f800000) ||
           (value->type == LOGCTL_F64 && (value->as.bits & INT64_MAX) > 0x7ff0000000000000);
}

const char *difference_label(const logctl_difference *difference) {
    if (difference->row_in_a != difference->row_in_b) {
        return difference->row_in_a ? "row only in A" : "row only in B";
    }
    if (difference->has_ulp && difference->ulp == 0) {
        return "signed zero";
    }
    bool both = difference->a.present && difference->b.present;
    return both && is_nan(&difference->a) && is_nan(&difference->b) ? "NaN payload" : NULL;
}

void write_bits(struct output *output, const logctl_value *value) {
    output_format(output, "0x%0*" PRIx64, 2 * (int)logctl_type_size(value->type), value->as.bits);
}

/* ---- Inputs --------------------------------------------------------------------------------- */

static bool logs_inputs(const logctl_run *run) {
    logctl_table table = 0;
    if (logctl_find_table(codebook_of(run), "input", &table) != LOGCTL_OK) {
        return false;
    }
    const logctl_table_info *info = logctl_table_at(codebook_of(run), table);
    return (info->flags & LOGCTL_EVENTS) != 0 && info->key_count > 0;
}

/* Globs and tolerances may have hidden a difference in the inputs, so these are compared apart. */
static int compare_inputs(struct verdict *verdict) {
    logctl_compare_options options = *verdict->options;
    options.keys = (const char *const[]){"input.*"};
    options.key_count = 1;
    options.ignore_count = options.tolerance_count = 0;
    options.to = verdict->divergence->tick;
    options.has_to = true;
    logctl_comparison *comparison = NULL;
    if (logctl_compare_open_runs(verdict->a, verdict->b, &options, &comparison) < 0) {
        return cli_fail_library();
    }
    const logctl_divergence *found = NULL;
    logctl_status status = logctl_compare_next(comparison, &found);
    if (status == LOGCTL_OK) {
        verdict->inputs = INPUTS_DIFFER;
        verdict->input_tick = found->tick;
    }
    int code = status < 0 ? cli_fail_library() : EXIT_OK;
    logctl_compare_close(comparison);
    return code;
}

static int gather_inputs(struct verdict *verdict) {
    const logctl_compare_options *options = verdict->options;
    if (!logs_inputs(verdict->a) && !logs_inputs(verdict->b)) {
        return EXIT_OK;
    }
    verdict->inputs = INPUTS_SAME;
    if (options->key_count > 0 || options->ignore_count > 0 || options->tolerance_count > 0) {
        return compare_inputs(verdict);
    }
    for (size_t i = 0; i < verdict->divergence->key_count; i++) {
        if (strncmp(verdict->divergence->keys[i]->key->name, "input.", strlen("input.")) == 0) {
            verdict->inputs = INPUTS_DIFFER;
            verdict->input_tick = verdict->divergence->tick;
        }
    }
    return EXIT_OK;
}

/* ---- The row's story ------------------------------------------------------------------------ */

static bool own_string(logctl_value *value) {
    if (value->type != LOGCTL_STR) {
        return true;
    }
    char *copy = malloc(value->as.str.size + 1);
    if (copy != NULL && value->as.str.size > 0) {
        memcpy(copy, value->as.str.data, value->as.str.size);
    }
    value->as.str.data = copy;
    return copy != NULL;
}

static void forget(struct story *story, size_t index) {
    logctl_change *change = &story->changes[index];
    if (change->before.type == LOGCTL_STR) {
        free((void *)change->before.as.str.data);
        free((void *)change->after.as.str.data);
    }
    memmove(change, change + 1, (--story->count - index) * sizeof *change);
}

static bool is_of_the_cell(const struct story *story, const logctl_change *change) {
    const logctl_key_info *key = logctl_key_at(codebook_of(story->run), change->key);
    return strcmp(key->name, story->cell->key->name) == 0;
}

/* Two shares, so that positions that change at every tick do not crowd out the key that differs. */
static bool remember(struct story *story, const logctl_change *change) {
    size_t alike = 0;
    for (size_t i = story->count; i-- > 0;) {
        if (is_of_the_cell(story, &story->changes[i]) == is_of_the_cell(story, change) &&
            ++alike == STORY_SHARE) {
            forget(story, i);
        }
    }
    logctl_change *kept = &story->changes[story->count++];
    *kept = *change;
    bool owned = own_string(&kept->before);
    return own_string(&kept->after) && owned;
}

static int read_story(struct story *story, logctl_table table, uint64_t to) {
    logctl_history *history = NULL;
    if (logctl_history_open(story->run->log, table, story->cell->rid, story->from, to, NULL,
                            &history) < 0) {
        return cli_fail_library();
    }
    while (story->count > 0) {
        forget(story, 0);
    }
    const logctl_change *change = NULL;
    logctl_status status = LOGCTL_OK;
    int code = EXIT_OK;
    while (code == EXIT_OK && (status = logctl_history_next(history, &change)) == LOGCTL_OK) {
        code = remember(story, change) ? EXIT_OK : cli_fail("out of memory");
    }
    code = status < 0 ? cli_fail_library() : code;
    logctl_history_close(history);
    return code;
}

/* The tick about `count` recorded ticks before `tick`. */
static uint64_t look_back(const logctl_log_info *log, uint64_t tick, uint64_t count) {
    uint64_t spacing = (log->last_tick - log->first_tick) / (log->tick_count - 1);
    return (tick - log->first_tick) / spacing >= count ? tick - count * spacing : log->first_tick;
}

/* The story is of the near ticks if they have a share of changes, and else of the far ones. Replay
 * starts at a keyframe anyway, so the first reading goes back to it, and is often the only one. */
static int read_far_enough(struct story *story, logctl_table table, uint64_t tick) {
    logctl_log *log = story->run->log;
    uint64_t near = look_back(logctl_info(log), tick, NEAR_TICKS);
    uint64_t far = look_back(logctl_info(log), tick, FAR_TICKS);
    uint64_t keyframe = 0;
    bool stops_short = near > far && logctl_find_keyframe(log, near - 1, &keyframe) == LOGCTL_OK &&
                       keyframe >= far;
    story->from = stops_short ? keyframe + 1 : far;
    if (read_story(story, table, tick - 1) != EXIT_OK) {
        return EXIT_ERROR;
    }
    if (story->count >= STORY_SHARE && story->changes[story->count - STORY_SHARE].tick >= near) {
        story->from = near;
        while (story->changes[0].tick < near) {
            forget(story, 0);
        }
        return EXIT_OK;
    }
    story->from = far;
    return stops_short ? read_story(story, table, tick - 1) : EXIT_OK;
}

/* `tick` is the story's run's own. */
static int tell_story(struct story *story, uint64_t tick) {
    const logctl_key_info *key = story->cell->key;
    char name[LOGCTL_MAX_NAME_BYTES + 1] = {0};
    memcpy(name, key->name, strcspn(key->name, "."));
    logctl_table table = 0;
    if (logctl_find_table(codebook_of(story->run), name, &table) < 0) {
        return cli_fail_library();
    }
    story->table = logctl_table_at(codebook_of(story->run), table)->name;
    return read_far_enough(story, table, tick);
}

static int gather_story(struct verdict *verdict) {
    const logctl_divergence *divergence = verdict->divergence;
    size_t first = 0;
    while (first < divergence->key_count && divergence->keys[first]->is_event) {
        first++;
    }
    if (first == divergence->key_count || verdict->limit == 0) {
        return EXIT_OK;
    }
    const logctl_difference *cell = divergence->keys[first]->differences[0];
    const logctl_run *run = cell->row_in_a ? verdict->a : verdict->b;
    uint64_t tick = divergence->tick + (cell->row_in_a ? 0 : (uint64_t)verdict->options->offset);
    if (tick == run_first_tick(run)) {
        return EXIT_OK;
    }
    verdict->story = (struct story){.cell = cell, .run = run};
    return tell_story(&verdict->story, tick);
}

int verdict_gather(struct verdict *verdict) {
    double in_a = stated_dt(verdict->a);
    verdict->dt = in_a > 0 ? in_a : stated_dt(verdict->b);
    if (!verdict_has_cells(verdict)) {
        return EXIT_OK;
    }
    return gather_inputs(verdict) == EXIT_OK ? gather_story(verdict) : EXIT_ERROR;
}

void verdict_free(struct verdict *verdict) {
    while (verdict->story.count > 0) {
        forget(&verdict->story, 0);
    }
}
