/* Kills a writer at random moments, and holds the log that is left against the model.
 *
 * The victim works through a seeded list of operations. It keeps, in memory that outlives it, the
 * bounds that the calls which have returned put on the log. On entering a chosen operation it sets
 * a timer that kills it, so that short operations get their share.
 *
 * KILLS says how many, and KILL_SEED the first seed; a failure names seed-N.log. */
#include "doom.h"
#include "scenario.h"
#include "scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef enum phase { CREATE, APPEND, FLUSH, REWIND, CLOSE, TRUNCATE, PRUNE, REOPEN, PHASES } phase;

static const char *const phase_names[PHASES] = {"create", "append",   "flush", "rewind",
                                                "close",  "truncate", "prune", "reopen"};

/* Ticks are counted by their place in the model's history. */
typedef struct bounds {
    phase phase;
    bool created;
    size_t least_first, most_first;
    size_t least_end, most_end;
    size_t branch; /* if not 0, the ticks from here on are a wrong branch */
} bounds;

typedef struct victim {
    char path[4096];
    uint64_t seed, random;
    volatile bounds bounds;
    phase fatal;
    uint64_t spared; /* times that the fatal phase is entered before the timer is set */
    logctl_writer_options options;
    logctl_writer *writer;
    scenario *scenario;
} victim;

static scenario *scenario_at(uint64_t seed, size_t ticks) {
    scenario *s = scenario_new((scenario_shape)(model_mix(seed) % SCENARIO_SHAPES), seed);
    scenario_run(s, NULL, ticks);
    return s;
}

static bool is_in_memory(const victim *v) {
    return v->seed / PHASES % 3 == 1;
}

static void must(logctl_status status) {
    if (status != LOGCTL_OK) {
        fprintf(stderr, "the victim failed: %s\n", logctl_error());
        _exit(1);
    }
}

static uint64_t below(victim *v, uint64_t limit) {
    return model_random(&v->random) % limit;
}

static void enter(victim *v, phase next) {
    v->bounds.phase = next;
    if (next == v->fatal && v->spared-- == 0) {
        doom_after(1 + (long)below(v, UINT64_C(100000) << below(v, 7)));
    }
}

static void expect_ticks(victim *v, size_t count) {
    volatile bounds *b = &v->bounds;
    b->most_end += count;
    if (v->options.keep_ticks > 0 && b->most_end > b->most_first + v->options.keep_ticks) {
        b->most_first = b->most_end - v->options.keep_ticks;
    }
}

static void append(victim *v) {
    size_t count = 1 + below(v, 6);
    enter(v, APPEND);
    expect_ticks(v, count);
    scenario_run(v->scenario, v->writer, count);
}

static void flush(victim *v) {
    enter(v, FLUSH);
    must(logctl_flush(v->writer));
    v->bounds.least_end = v->bounds.most_end;
}

/* The wrong branch empties one table after another. */
static void stray_and_rewind(victim *v) {
    const model *m = scenario_model(v->scenario);
    uint64_t last = m->history[m->tick_count - 1].tick;
    v->bounds.branch = m->tick_count;
    expect_ticks(v, 3);
    for (uint32_t i = 0; i < 3; i++) {
        must(i < m->table_count ? logctl_clear(v->writer, i) : LOGCTL_OK);
        must(logctl_end_tick(v->writer, last + 1 + i));
    }
    enter(v, REWIND);
    must(logctl_rewind(v->writer, last));
    v->bounds.least_end = v->bounds.most_end = m->tick_count;
    v->bounds.branch = 0;
}

static void stray_in_model(model *m, size_t count) {
    for (uint32_t i = 0; i < count; i++) {
        model_clear(m, i);
        model_end_tick(m, m->history[m->tick_count - 1].tick + 1);
    }
}

static void shorten(victim *v) {
    volatile bounds *b = &v->bounds;
    enter(v, CLOSE);
    must(logctl_writer_close(v->writer));
    b->least_end = b->most_end;
    size_t cut = b->most_first + below(v, b->most_end - b->most_first);
    uint64_t tick = scenario_model(v->scenario)->history[cut].tick;
    if (below(v, 2) == 0) {
        scenario_free(v->scenario);
        v->scenario = scenario_at(v->seed, cut + 1);
        b->least_end = cut + 1;
        enter(v, TRUNCATE);
        must(logctl_truncate(v->path, tick));
        b->most_end = cut + 1;
    } else {
        b->most_first = cut;
        enter(v, PRUNE);
        must(logctl_prune(v->path, tick));
        b->least_first = cut;
    }
    enter(v, REOPEN);
    must(logctl_writer_open(v->path, &v->options, &v->writer));
}

static void live_and_die(void *shared) {
    victim *v = shared;
    static void (*const operations[])(victim *) = {flush, stray_and_rewind, shorten, shorten};
    v->fatal = (phase)(v->seed % PHASES);
    v->spared = v->fatal == CREATE ? 0 : below(v, 3);
    v->options = scenario_options(v->seed);
    v->options.flush_ms = below(v, 2) ? 1 : v->options.flush_ms;
    v->options.keep_ticks = below(v, 4) ? 0 : 4 + below(v, 8);
    v->options.keep_hashes = v->options.in_memory = is_in_memory(v);
    v->options.keep_ticks = v->options.in_memory ? 4 + below(v, 8) : v->options.keep_ticks;
    v->scenario = scenario_at(v->seed, 0);
    enter(v, CREATE);
    must(logctl_writer_open(v->path, &v->options, &v->writer));
    v->bounds.created = true;
    for (;;) {
        append(v);
        operations[below(v, 4)](v);
    }
}

/* Finds which ticks of the history the log claims to hold. */
static void locate(const victim *v, const bounds *b, size_t *first, size_t *end) {
    logctl_log *log = NULL;
    assert_ok(logctl_verify(v->path, NULL));
    assert_ok(logctl_open(v->path, &log));
    const logctl_log_info *info = logctl_info(log);
    cr_assert_neq(info->writer, LOGCTL_WRITER_LIVE, "%s", v->path);
    if (b->phase == APPEND && b->least_first == 0 && b->least_end == 0) {
        cr_assert_eq(info->writer, LOGCTL_WRITER_DIED, "%s", v->path);
    }
    scenario *s = scenario_at(v->seed, b->most_first + 1);
    const model_world *history = scenario_model(s)->history;
    while (info->tick_count > 0 && history[*first].tick != info->first_tick) {
        cr_assert_leq(++*first, b->most_first, "%s has lost its first ticks", v->path);
    }
    *end = *first + info->tick_count;
    scenario_free(s);
    logctl_close(log);
}

/* The trail must have every tick from the first, with the model's hashes. Then what it has beyond
 * the cells is cut off, so that the log can be resumed. */
static void check_trail(const victim *v, const bounds *b) {
    logctl_log *log = NULL;
    logctl_hasher *hasher = NULL;
    assert_ok(logctl_verify(v->path, NULL));
    assert_ok(logctl_open(v->path, &log));
    assert_ok(logctl_hasher_open(log, NULL, &hasher));
    const size_t right = b->branch > 0 ? b->branch : b->most_end;
    scenario *s = scenario_at(v->seed, right);
    size_t count = 0;
    for (const logctl_hashes *run; logctl_hasher_next(hasher, &run) == LOGCTL_OK;) {
        for (size_t i = 0; i < run->count && count < right; i++, count++) {
            const model_world *world = &scenario_model(s)->history[count];
            cr_assert(run->ticks[i] == world->tick && run->hashes[i] == world->hash, "%s", v->path);
        }
    }
    cr_assert_geq(count, b->least_end, "%s has a short trail", v->path);
    const logctl_log_info *info = logctl_info(log);
    if (info->tick_count > 0) {
        assert_ok(logctl_truncate(v->path, info->last_tick));
    } else {
        unlink(v->path);
    }
    scenario_free(s);
    logctl_hasher_close(hasher);
    logctl_close(log);
}

static void check_and_resume(const victim *v, const bounds *b) {
    size_t first = 0;
    size_t end = 0;
    bool exists = b->created || access(v->path, F_OK) == 0;
    if (exists && is_in_memory(v)) {
        check_trail(v, b);
        exists = access(v->path, F_OK) == 0;
    }
    if (exists) {
        locate(v, b, &first, &end);
    }
    cr_assert(first >= b->least_first && end >= b->least_end && end <= b->most_end,
              "%s, killed in %s, holds ticks %zu to %zu", v->path, phase_names[b->phase], first,
              end);
    size_t right = b->branch > 0 && b->branch < end ? b->branch : end;
    if (end > 0) {
        scenario *s = scenario_at(v->seed, right);
        stray_in_model((model *)scenario_model(s), end - right);
        model_check_log(scenario_model(s), v->path, first, end - first);
        scenario_free(s);
    }
    scenario *s = scenario_at(v->seed, right);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(v->path, NULL, &writer));
    if (right < end) {
        assert_ok(logctl_rewind(writer, scenario_model(s)->history[right - 1].tick));
    }
    scenario_run(s, writer, 3);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(v->path, NULL));
    model_check_log(scenario_model(s), v->path, first, right + 3 - first);
    scenario_free(s);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

TestSuite(kills, .fini = scratch_remove);

Test(kills, leave_a_log_that_verifies_matches_and_resumes) {
    victim *v = doom_share(sizeof *v);
    cr_assert_not_null(v);
    unsigned deaths[PHASES] = {0};
    uint64_t first_seed = setting("KILL_SEED", 0);
    for (uint64_t seed = first_seed; seed < first_seed + setting("KILLS", 16); seed++) {
        char name[40];
        snprintf(name, sizeof name, "seed-%" PRIu64 ".log", seed);
        *v = (victim){.seed = seed, .random = seed};
        snprintf(v->path, sizeof v->path, "%s", scratch_path(name));
        bool was_killed = doom_run(live_and_die, v);
        bounds b = v->bounds;
        cr_assert(was_killed, "%s: the victim failed in %s", name, phase_names[b.phase]);
        deaths[b.phase]++;
        check_and_resume(v, &b);
        unlink(v->path);
    }
    for (int i = 0; i < PHASES; i++) {
        printf("killed in %s: %u\n", phase_names[i], deaths[i]);
    }
    fflush(stdout);
}
