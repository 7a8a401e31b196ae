/* A finder that jumps by the records' bounds, against a window with the same condition, which
 * replays every tick. The values keep to a narrow band, but for a few that stay a while. */
#include "logfile.h"
#include "model.h"
#include "scratch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(outlook, .fini = scratch_remove);

enum { ROWS = 700, TICKS = 160, STRIDE = 2, LAST = (TICKS - 1) * STRIDE };
enum { BUSY, QUIET, FLAG, NOISE };

static const double oddities[] = {0,    -0.0, 1,   49,  60,  60,   58,      127,
                                  -128, -1,   200, 255, NAN, -NAN, INFINITY};

static uint64_t bits_of(logctl_type type, double number) {
    uint64_t bits = isfinite(number) ? (uint64_t)(int64_t)number : UINT64_MAX >> isnan(number) % 2;
    if (type >= LOGCTL_F32) {
        memcpy(&bits, type == LOGCTL_F32 ? (void *)&(float){(float)number} : &number,
               logctl_type_size(type));
    }
    return bits;
}

static void write_band(logctl_writer *writer, logctl_key key, logctl_type type, bool has_mask,
                       uint64_t *random) {
    char values[ROWS * 8];
    uint8_t mask[ROWS / 8 + 1];
    for (size_t i = 0; i < ROWS; i++) {
        uint64_t bits = bits_of(
            type, (double)(59 - model_random(random) % (key == QUIET && type % 2 ? 1 : 10)));
        memcpy(values + i * logctl_type_size(type), &bits, logctl_type_size(type));
        mask[i / 8] = (uint8_t)model_random(random);
    }
    assert_ok(logctl_set_column(writer, key, NULL, values, has_mask ? mask : NULL, ROWS));
}

static void write_tick(logctl_writer *writer, logctl_type type, uint64_t index, uint64_t *random) {
    uint64_t noise[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        noise[i] = model_random(random);
    }
    assert_ok(logctl_set_column(writer, NOISE, NULL, noise, NULL, ROWS));
    write_band(writer, BUSY, type, index / 30 % 2, random);
    if (index % 50 == 0) {
        write_band(writer, QUIET, type, true, random);
    }
    uint64_t rid = model_random(random) % 3 + (index % 2 ? ROWS - 1 : 0);
    uint64_t odd = bits_of(type, oddities[model_random(random) % (sizeof oddities / 8)]);
    uint64_t choice = model_random(random) % 40;
    assert_ok(choice < 4    ? logctl_set(writer, choice % 2, rid, &odd)
              : choice < 10 ? logctl_delete(writer, 0, rid)
              : choice < 11 ? logctl_set(writer, FLAG, rid, NULL)
                            : LOGCTL_OK);
    assert_ok(logctl_end_tick(writer, index * STRIDE));
}

static logctl_writer *record(const char *path, logctl_type type, uint64_t seed) {
    logctl_writer_options options = {sizeof options, .flush_ms = 3600 * 1000, .overwrite = true,
                                     .keyframe_spacing = 5 + seed % 3 * 10,
                                     .segment_values = seed % 2 ? 8000 : 20000};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, &options, &writer));
    assert_ok(logctl_declare_key(writer, "t.busy", type, NULL));
    assert_ok(logctl_declare_key(writer, "t.quiet", type, NULL));
    assert_ok(logctl_declare_key(writer, "t.flag", LOGCTL_TAG, NULL));
    assert_ok(logctl_declare_key(writer, "t.noise", LOGCTL_U64, NULL));
    for (uint64_t index = 0; index < TICKS; index++) {
        write_tick(writer, type, index, &seed);
    }
    assert_ok(logctl_flush(writer));
    return writer;
}

static logctl_finder *open_finder(logctl_log *log, const char *text, uint64_t from, uint64_t to) {
    logctl_finder_options options = {sizeof options, .condition = text};
    logctl_finder *finder = NULL;
    assert_ok(logctl_finder_open(log, from, to, &options, &finder));
    return finder;
}

/* Returns the number of ticks found. */
static size_t check(logctl_log *log, const char *text, uint64_t from, uint64_t to) {
    logctl_window_options options = {sizeof options, &(logctl_key){0}, .where = text};
    logctl_finder *finder = open_finder(log, text, from, to);
    logctl_window *window = NULL;
    const logctl_batch *batch = NULL;
    const logctl_finding *found = NULL;
    size_t ticks = 0;
    assert_ok(logctl_window_open(log, 0, from, to, &options, &window));
    while (logctl_window_next(window, &batch) == LOGCTL_OK) {
        for (size_t i = 0; i < batch->tick_count; i++) {
            size_t count = batch->offsets[i + 1] - batch->offsets[i];
            if (count > 0 &&
                (logctl_finder_next(finder, &found) != LOGCTL_OK ||
                 found->tick != batch->ticks[i] || found->row_count != count ||
                 memcmp(found->tables->rows.rids, batch->rows->rids + batch->offsets[i],
                        count * sizeof(uint64_t)) != 0)) {
                cr_assert_fail("%s, from %" PRIu64 ", at %" PRIu64, text, from, batch->ticks[i]);
            }
            ticks += count > 0;
        }
    }
    assert_status(logctl_finder_next(finder, &found), LOGCTL_END);
    logctl_window_close(window);
    logctl_finder_close(finder);
    return ticks;
}

static const char *any_comparison(logctl_type type, uint64_t *random) {
    static const char *const comparisons[] = {
        "> 59",   ">= 60",  "< 50",   "<= 49", "== 0",  "== 1",   "< 0",   "<= -128", "> 127",
        "== 255", "> 1e18", "!= 300", "!= 59", "== 55", ">= inf", "> inf", "== nan",  "!= nan"};
    return comparisons[model_random(random) % (type >= LOGCTL_F32 ? 18 : 16)];
}

Test(outlook, misses_no_row) {
    const char *path = scratch_path("run.log");
    const char *more = getenv("OUTLOOK_SEEDS");
    size_t rare = 0;
    for (uint64_t seed = 0; seed < (more ? strtoull(more, NULL, 10) : 10); seed++) {
        logctl_type type = LOGCTL_I8 + seed % 10;
        logctl_log *log = NULL;
        assert_ok(logctl_writer_close(record(path, type, seed)));
        assert_ok(seed % 3 == 1 ? logctl_prune(path, 91) : LOGCTL_OK);
        assert_ok(seed % 4 == 2 ? logctl_truncate(path, 251) : LOGCTL_OK);
        assert_ok(logctl_open(path, &log));
        for (uint64_t n = 0, random = seed; n < 90; n++) {
            char text[100];
            int size = snprintf(text, sizeof text, "%s %s", n % 2 ? "busy" : "quiet",
                                any_comparison(type, &random));
            if (n % 3 == 0) {
                snprintf(text + size, sizeof text - (size_t)size, " and %s %s",
                         n % 4 ? "quiet" : "flag ==",
                         n % 4   ? any_comparison(type, &random)
                         : n % 8 ? "true"
                                 : "false");
            }
            uint64_t from = n % 5 < 2 ? 0 : model_random(&random) % LAST;
            size_t ticks = check(log, text, from, n % 7 ? UINT64_MAX : from + 100);
            rare += ticks > 0 && ticks < 20;
        }
        logctl_close(log);
    }
    cr_assert_gt(rare, 50);
}

/* Flips a bit of a record: of section 0, or else of the last section, which is the noise's. */
static void damage(const char *path, enum record_kind kind, uint64_t tick, bool in_ticks) {
    struct lmdb_reader file = {0};
    struct place place;
    size_t size = 0;
    assert_ok(lc_logfile_open(&file, path, false));
    assert_ok(lc_lmdb_find(&file, kind, tick, 1, &place));
    lc_logfile_close(&file);
    char *bytes = scratch_read(path, &size);
    bytes[place.offset +
          (in_ticks ? record_body_at((void *)(bytes + place.offset)) : place.size - 1)] ^= 1;
    scratch_write(path, bytes, size);
    free(bytes);
}

static logctl_status search(const char *path, const char *text, uint64_t from) {
    logctl_log *log = NULL;
    assert_ok(logctl_open(path, &log));
    logctl_finder *finder = open_finder(log, text, from, UINT64_MAX);
    logctl_status status = logctl_finder_next(finder, &(const logctl_finding *){0});
    logctl_finder_close(finder);
    logctl_close(log);
    return status;
}

Test(outlook, reads_only_the_bounds_and_trusts_no_damaged_ones) {
    const char *path = scratch_path("run.log");
    const char *never = "busy > 1000 and noise == 9e18";
    assert_ok(logctl_writer_close(record(path, LOGCTL_I32, 1)));
    damage(path, RECORD_SEGMENT, 100, false);
    damage(path, RECORD_KEYFRAME, 200, true);
    assert_status(search(path, "noise == 9e18", 0), LOGCTL_E_DAMAGED);
    for (uint64_t from = 0; from < LAST; from += 10) {
        assert_status(search(path, never, from), LOGCTL_END);
    }
    damage(path, RECORD_SEGMENT, 150, true);
    assert_error(search(path, never, 0), LOGCTL_E_DAMAGED, "are damaged");
}

Test(outlook, goes_on_after_a_refresh_unless_its_ticks_were_dropped) {
    const char *path = scratch_path("run.log");
    const logctl_finding *found = NULL;
    logctl_log *log = NULL;
    logctl_writer *writer = record(path, LOGCTL_I32, 1);
    assert_ok(logctl_open(path, &log));
    logctl_finder *finders[2];
    for (size_t i = 0; i < 2; i++) {
        finders[i] = open_finder(log, "quiet > 1000", 0, UINT64_MAX);
        assert_status(logctl_finder_next(finders[i], &found), LOGCTL_END);
        assert_status(logctl_finder_next(finders[i], &found), LOGCTL_END);
    }
    assert_ok(logctl_set_int(writer, QUIET, 5, 1001));
    assert_ok(logctl_end_tick(writer, LAST + 7));
    assert_ok(logctl_flush(writer));
    assert_ok(logctl_refresh(log));
    assert_ok(logctl_finder_next(finders[0], &found));
    cr_assert(found->tick == LAST + 7 && found->row_count == 1);

    assert_ok(logctl_rewind(writer, 100));
    assert_ok(logctl_set_int(writer, QUIET, 5, 1001));
    assert_ok(logctl_end_tick(writer, 101));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_refresh(log));
    assert_error(logctl_finder_next(finders[1], &found), LOGCTL_E_CHANGED, "truncated");
    logctl_finder_close(finders[0]);
    logctl_finder_close(finders[1]);
    logctl_close(log);
}
