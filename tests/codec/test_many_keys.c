/* Logs and streams with many tables and keys. */
#include "scratch.h"

#include <stdio.h>

TestSuite(many_keys, .fini = scratch_remove);

static ptrdiff_t read_file(void *source, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, source);
}

/* Each tick has a new key in one of two tables, and now and then renames an old key's system. */
static void write_new_keys(logctl_writer *writer, uint32_t count) {
    for (uint32_t tick = 0; tick < count; tick++) {
        char name[32];
        logctl_key key;
        snprintf(name, sizeof name, "t%u.column%u", tick % 2, tick);
        assert_ok(logctl_declare_key(writer, name, LOGCTL_U32, &key));
        assert_ok(logctl_set_uint(writer, key, tick % 3, tick));
        assert_ok(logctl_set_meta(writer, "latest", name));
        assert_ok(tick % 100 == 99 ? logctl_declare_system(writer, key - 5, name, tick)
                                   : LOGCTL_OK);
        assert_ok(logctl_end_tick(writer, tick));
        assert_ok(logctl_flush(writer));
    }
    assert_ok(logctl_writer_close(writer));
}

Test(many_keys, a_stream_with_a_new_key_at_each_flush_stays_small) {
    enum { TICKS = 400 };
    FILE *stream = fopen(scratch_path("new.stream"), "w+b");
    cr_assert_not_null(stream);
    logctl_writer *writer;
    assert_ok(logctl_writer_open_stream(fileno(stream), NULL, &writer));
    write_new_keys(writer, TICKS);
    cr_assert_eq(fseek(stream, 0, SEEK_END), 0);
    cr_assert_lt(ftell(stream), 600 * TICKS);

    cr_assert_eq(fseek(stream, 0, SEEK_SET), 0);
    assert_ok(logctl_writer_open(scratch_path("new.log"), NULL, &writer));
    assert_ok(logctl_copy_stream(read_file, stream, "stream", writer, NULL));
    const logctl_codebook *codebook = logctl_writer_codebook(writer);
    cr_assert_eq(logctl_key_count(codebook), TICKS);
    cr_assert_str_eq(logctl_key_at(codebook, 394)->system, "t1.column399");
    cr_assert_str_eq(logctl_meta(codebook, "latest"), "t1.column399");
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(fclose(stream), 0);
}

Test(many_keys, a_window_gives_each_part_its_own_rows_and_keys) {
    logctl_writer *writer;
    assert_ok(logctl_writer_open(scratch_path("parts.log"), NULL, &writer));
    write_new_keys(writer, 6);
    logctl_log *log;
    assert_ok(logctl_open(scratch_path("parts.log"), &log));
    logctl_window_options one = {.size = sizeof one, .keys = &(logctl_key){3}, .key_count = 1};
    const logctl_window_part parts[] = {{0, NULL}, {1, &one}};
    logctl_window *window;
    cr_assert_eq(logctl_window_open_parts(log, parts, 0, 0, 9, &window), LOGCTL_E_INVALID);
    assert_ok(logctl_window_open_parts(log, parts, 2, 4, 4, &window));
    const logctl_batch *batch;
    assert_ok(logctl_window_next(window, &batch));
    cr_assert(batch->column_count == 3 && batch->rows->count == 3);
    batch = logctl_window_batch(window, 1);
    cr_assert(batch->column_count == 1 && batch->rows->count == 2);
    cr_assert_eq(logctl_column_value(batch->columns[0], 0).as.bits, 3);
    cr_assert_null(logctl_window_batch(window, 2));
    cr_assert_eq(logctl_window_next(window, &batch), LOGCTL_END);
    logctl_window_close(window);
    logctl_close(log);
}
