/* What the command cannot show of cosmetic keys and kept hashes: their timing in a live writer. */
#include "logctl.h"
#include "scratch.h"

#include <criterion/criterion.h>

TestSuite(hashes, .fini = scratch_remove);

static logctl_writer *open_writer(const char *name, logctl_writer_options options) {
    logctl_writer *writer;
    options.size = sizeof options;
    assert_ok(logctl_writer_open(scratch_path(name), &options, &writer));
    return writer;
}

static logctl_key declare(logctl_writer *writer, const char *name) {
    logctl_key key;
    assert_ok(logctl_declare_key(writer, name, LOGCTL_U64, &key));
    return key;
}

static uint64_t last_hash(logctl_hasher *hasher) {
    const logctl_hashes *run;
    assert_ok(logctl_hasher_next(hasher, &run));
    return run->hashes[run->count - 1];
}

Test(hashes, a_key_may_be_stored_before_it_is_declared_cosmetic) {
    logctl_writer *writer = open_writer("a.log", (logctl_writer_options){0});
    logctl_key x = declare(writer, "t.x");
    assert_ok(logctl_set_uint(writer, x, 1, 7));
    assert_ok(logctl_end_tick(writer, 0));
    logctl_key tint = declare(writer, "t.tint");
    assert_ok(logctl_set_uint(writer, tint, 2, 9));
    assert_ok(logctl_flush(writer));

    logctl_log *log;
    logctl_hasher *hasher;
    logctl_hasher_options all = {
        .size = sizeof all, .keys = (const char *const[]){"*"}, .key_count = 1};
    assert_ok(logctl_open(scratch_path("a.log"), &log));
    cr_assert_eq(logctl_key_count(logctl_log_codebook(log)), 2);
    assert_ok(logctl_hasher_open(log, &all, &hasher));
    uint64_t before = last_hash(hasher);

    assert_error(logctl_declare_cosmetic(writer, x), LOGCTL_E_INVALID, "cannot become cosmetic");
    assert_error(logctl_declare_cosmetic(writer, 99), LOGCTL_E_INVALID, "not declared");
    assert_ok(logctl_declare_cosmetic(writer, tint));
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_declare_cosmetic(writer, tint));
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_refresh(log));
    cr_assert_eq(last_hash(hasher), before);
    assert_ok(logctl_verify(scratch_path("a.log"), NULL));
    logctl_hasher_close(hasher);
    logctl_close(log);
}

Test(hashes, a_followed_recorder_may_prune_and_rewind) {
    logctl_writer *writers[] = {
        open_writer("a.log", (logctl_writer_options){0}),
        open_writer("b.log", (logctl_writer_options){
                                 .keep_ticks = 8, .keep_hashes = true, .keyframe_spacing = 2})};
    logctl_log *logs[2];
    logctl_comparison *comparison = NULL;
    logctl_compare_options options = {.size = sizeof options, .follow = true};
    const logctl_divergence *divergence;
    for (uint64_t tick = 0; tick < 200; tick++) {
        for (int side = 0; side < 2; side++) {
            logctl_key x = declare(writers[side], "t.x");
            assert_ok(logctl_set_uint(writers[side], x, 1, tick + (side == 1 && tick == 160)));
            assert_ok(logctl_end_tick(writers[side], tick));
        }
        if (tick == 40) {
            assert_ok(logctl_end_tick(writers[1], 41));
            assert_ok(logctl_rewind(writers[1], 40));
        }
        if (tick % 50 != 49) {
            continue;
        }
        for (int side = 0; side < 2; side++) {
            assert_ok(logctl_flush(writers[side]));
            assert_ok(comparison
                          ? logctl_refresh(logs[side])
                          : logctl_open(scratch_path(side ? "b.log" : "a.log"), &logs[side]));
        }
        if (comparison == NULL) {
            assert_ok(logctl_compare_open(logs[0], logs[1], &options, &comparison));
        }
        assert_status(logctl_compare_next(comparison, &divergence),
                      tick < 160 ? LOGCTL_AGAIN : LOGCTL_OK);
    }
    cr_assert_gt(logctl_info(logs[1])->first_tick, 160);
    cr_assert_eq(divergence->tick, 160);
    cr_assert_eq(logctl_compare_info(comparison)->tick_count, 161);
    logctl_compare_close(comparison);
    for (int side = 0; side < 2; side++) {
        logctl_close(logs[side]);
        assert_ok(logctl_writer_close(writers[side]));
    }
    assert_ok(logctl_verify(scratch_path("b.log"), NULL));
}

Test(hashes, a_rewind_leaves_a_new_key_free_to_become_cosmetic_or_rounded) {
    const char *path = scratch_path("run.log");
    logctl_writer *writer;
    logctl_key x;
    logctl_key tint;
    uint64_t before;
    uint64_t after;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F32, &x));
    assert_ok(logctl_set_f32(writer, x, 0, 1));
    assert_ok(logctl_end_tick(writer, 0));
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_declare_key(writer, "t.tint", LOGCTL_F32, &tint));
    assert_ok(logctl_flush(writer));
    assert_ok(logctl_rewind(writer, 0));
    assert_error(logctl_declare_cosmetic(writer, x), LOGCTL_E_INVALID, "cannot become cosmetic");
    assert_ok(logctl_declare_cosmetic(writer, tint));
    assert_ok(logctl_declare_precision(writer, tint, 0.5));
    assert_ok(logctl_set_f32(writer, tint, 0, 0.7F));
    assert_ok(logctl_end_tick(writer, 1));
    assert_ok(logctl_writer_hash(writer, 0, true, &before));
    assert_ok(logctl_writer_hash(writer, 1, true, &after));
    cr_assert_eq(after, before);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));

    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_error(logctl_declare_cosmetic(writer, x), LOGCTL_E_INVALID, "cannot become cosmetic");
    assert_ok(logctl_rewind_before(writer, 0));
    assert_ok(logctl_declare_cosmetic(writer, x));
    assert_ok(logctl_end_tick(writer, 0));
    assert_ok(logctl_writer_close(writer));
}
