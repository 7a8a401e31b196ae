/* Column calls: LOGCTL_SAME_ROWS, a precision, and the shapes that take paths of their own. */
#include "scratch.h"

#include "bits.h"

#include <math.h>
#include <stdio.h>

enum { X, Y, OTHER }; /* keys: the first two are of one table */

static logctl_writer *writer;

static void open_writer(void) {
    assert_ok(logctl_writer_open(scratch_path("run.log"), NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F64, NULL));
    assert_ok(logctl_declare_key(writer, "t.y", LOGCTL_F64, NULL));
    assert_ok(logctl_declare_key(writer, "u.z", LOGCTL_F64, NULL));
}

static void close_writer(void) {
    logctl_writer_close(writer);
    scratch_remove();
}

TestSuite(columns, .init = open_writer, .fini = close_writer);

/* The last tick's values of a key, in rid order, must have these bits. */
static void expect(logctl_key key, const double *values, size_t count) {
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    const logctl_column *column = NULL;
    assert_ok(logctl_flush(writer));
    assert_ok(logctl_verify(scratch_path("run.log"), NULL));
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, logctl_info(log)->last_tick));
    assert_ok(logctl_cursor_column(cursor, key, &column));
    cr_assert_eq(column->count, count);
    cr_assert_arr_eq(column->values, values, count * sizeof *values);
    logctl_cursor_close(cursor);
    logctl_close(log);
}

static const uint64_t rids[] = {30, 10, 20};
static const double values[] = {3, 1, 2};

static logctl_status same_rows(logctl_writer *lane, logctl_key key, size_t count) {
    return logctl_set_column(lane, key, LOGCTL_SAME_ROWS, values, NULL, count);
}

Test(columns, same_rows_are_the_latest_columns_whatever_comes_between) {
    assert_ok(logctl_set_column(writer, X, (uint64_t[]){10, 30, 20}, values, NULL, 3));
    assert_ok(logctl_set_column(writer, X, rids, values, NULL, 3));
    assert_ok(logctl_set_f64(writer, OTHER, 5, 0));
    assert_ok(logctl_delete(writer, 0, 10));
    assert_ok(same_rows(writer, Y, 3));
    assert_ok(logctl_end_tick(writer, 0));
    expect(X, (double[]){0, 2, 3}, 3);
    expect(Y, (double[]){1, 2, 3}, 3);

    assert_ok(logctl_set_column(writer, X, NULL, values, NULL, 3));
    assert_ok(logctl_clear(writer, 0));
    assert_ok(same_rows(writer, Y, 3));
    assert_ok(logctl_end_tick(writer, 1));
    expect(Y, values, 3);
}

Test(columns, same_rows_are_refused_without_a_like_column_before) {
    static const char words[] = "LOGCTL_SAME_ROWS needs";
    logctl_writer *lane = NULL;
    assert_ok(logctl_lane(writer, 1, &lane));
    assert_error(same_rows(writer, Y, 3), LOGCTL_E_INVALID, words);
    assert_ok(logctl_set_column(writer, X, rids, values, NULL, 3));
    assert_error(same_rows(writer, Y, 2), LOGCTL_E_INVALID, words);
    assert_error(same_rows(writer, OTHER, 3), LOGCTL_E_INVALID, words);
    assert_error(same_rows(lane, Y, 3), LOGCTL_E_INVALID, words);
    assert_ok(logctl_join(writer));
    assert_error(same_rows(writer, Y, 3), LOGCTL_E_INVALID, words);
    assert_ok(logctl_set_column(writer, X, rids, values, NULL, 3));
    logctl_discard_tick(writer);
    assert_error(same_rows(writer, Y, 3), LOGCTL_E_INVALID, words);
    assert_ok(logctl_set_column(writer, X, rids, values, NULL, 3));
    assert_ok(logctl_end_tick(writer, 0));
    assert_error(same_rows(writer, Y, 3), LOGCTL_E_INVALID, words);
    assert_ok(logctl_end_tick(writer, 1));
    expect(Y, (double[]){0, 0, 0}, 3);
}

Test(columns, a_precision_rounds_cells_and_columns_alike) {
    const double given[] = {0.0014, -2.71828, -0.0004, 0.3, 1e300, INFINITY, NAN};
    const double rounded[] = {0.001, -2.718, 0, 0.3, 1e300, INFINITY, NAN};
    enum { COUNT = sizeof given / sizeof *given };
    assert_ok(logctl_declare_precision(writer, X, 0.001));
    assert_ok(logctl_set_precisions(writer, (logctl_precision[]){{"y", 5}, {"t.*", 0.001}}, 2));
    assert_ok(logctl_set_column(writer, X, NULL, given, NULL, COUNT));
    assert_ok(logctl_set_column(writer, OTHER, NULL, given, NULL, COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        assert_ok(logctl_set_f64(writer, Y, i, given[i]));
    }
    assert_ok(logctl_end_tick(writer, 0));
    expect(X, rounded, COUNT);
    expect(Y, rounded, COUNT);
    expect(OTHER, given, COUNT);
}

Test(columns, a_precision_is_refused_where_it_cannot_hold) {
    logctl_key count = 0;
    assert_ok(logctl_declare_key(writer, "t.count", LOGCTL_I32, &count));
    assert_error(logctl_declare_precision(writer, count, 1), LOGCTL_E_INVALID, "only a float");
    assert_error(logctl_declare_precision(writer, 99, 1), LOGCTL_E_INVALID, "not declared");
    const double bad[] = {0, -1, NAN, INFINITY, 1e-31};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_error(logctl_declare_precision(writer, X, bad[i]), LOGCTL_E_INVALID, "must lie");
        assert_error(logctl_set_precisions(writer, &(logctl_precision){"none", bad[i]}, 1),
                     LOGCTL_E_INVALID, "must lie");
    }
    assert_ok(logctl_declare_precision(writer, X, 0.5));
    assert_ok(logctl_end_tick(writer, 0));
    assert_ok(logctl_declare_precision(writer, X, 0.5));
    assert_error(logctl_declare_precision(writer, X, 0.25), LOGCTL_E_INVALID,
                 "has the precision 0.5");
    assert_error(logctl_declare_precision(writer, Y, 0.5), LOGCTL_E_INVALID, "recorded exactly");
}

static ptrdiff_t read_file(void *file, void *buffer, size_t size) {
    return (ptrdiff_t)fread(buffer, 1, size, file);
}

/* The flusher may store the codebook between the two declarations. */
Test(columns, a_copy_keeps_a_precision_that_the_stream_tells_late) {
    FILE *file = fopen(scratch_path("run.stream"), "w+b");
    cr_assert_not_null(file);
    logctl_writer *source = NULL;
    assert_ok(logctl_writer_open_stream(fileno(file), NULL, &source));
    assert_ok(logctl_end_tick(source, 1));
    assert_ok(logctl_declare_key(source, "late.x", LOGCTL_F64, NULL));
    assert_ok(logctl_flush(source));
    assert_ok(logctl_declare_precision(source, 0, 2));
    assert_ok(logctl_set_f64(source, 0, 0, 3.5));
    assert_ok(logctl_end_tick(source, 2));
    assert_ok(logctl_writer_close(source));
    cr_assert_eq(fseek(file, 0, SEEK_SET), 0);
    assert_ok(logctl_copy_stream(read_file, file, "stream", writer, NULL));
    fclose(file);
    cr_assert_eq(logctl_key_at(logctl_writer_codebook(writer), OTHER + 1)->precision, 2);
    expect(OTHER + 1, (double[]){4}, 1);
}

Test(columns, any_length_stride_and_alignment_gives_the_same_cells) {
    enum { MOST = 2100, MOST_STRIDE = 40 };
    static char memory[MOST * MOST_STRIDE + 8];
    static double wanted[MOST];
    uint64_t tick = 0;
    for (size_t stride = sizeof(double); stride <= MOST_STRIDE; stride += 4) {
        for (size_t count = MOST - 9; count <= MOST; count += 3, tick++) {
            char *first = memory + tick % 8;
            for (size_t i = 0; i < count; i++) {
                wanted[i] = (double)(i + tick * MOST) / 7;
                memcpy(first + i * stride, &wanted[i], sizeof *wanted);
            }
            assert_ok(logctl_clear(writer, 0));
            assert_ok(logctl_set_strided(writer, X, NULL, first, (ptrdiff_t)stride, NULL, count));
            assert_ok(logctl_end_tick(writer, tick));
            expect(X, wanted, count);
        }
    }
}

Test(columns, a_change_in_any_byte_of_a_short_string_is_recorded) {
    enum { LONGEST = 20 };
    logctl_key key = 0;
    logctl_str texts[LONGEST];
    char text[] = "abcdefghijklmnopqrst";
    assert_ok(logctl_declare_key(writer, "t.text", LOGCTL_STR, &key));
    for (size_t i = 0; i < LONGEST; i++) {
        texts[i] = (logctl_str){text, i + 1};
    }
    for (size_t tick = 0; tick <= LONGEST; tick++) {
        assert_ok(logctl_set_column(writer, key, NULL, texts, NULL, LONGEST));
        assert_ok(logctl_end_tick(writer, tick));
        text[tick] = '-';
    }
    logctl_log *log = NULL;
    logctl_cursor *cursor = NULL;
    const logctl_column *column = NULL;
    assert_ok(logctl_flush(writer));
    assert_ok(logctl_open(scratch_path("run.log"), &log));
    assert_ok(logctl_cursor_open(log, NULL, &cursor));
    memcpy(text, "abcdefghijklmnopqrst", sizeof text);
    for (size_t tick = 0; tick <= LONGEST; text[tick++] = '-') {
        assert_ok(logctl_cursor_seek(cursor, tick));
        assert_ok(logctl_cursor_column(cursor, key, &column));
        for (size_t i = 0; i < LONGEST; i++) {
            logctl_str found = logctl_column_value(column, i).as.str;
            cr_assert(found.size == i + 1 && memcmp(found.data, text, i + 1) == 0);
        }
    }
    logctl_cursor_close(cursor);
    logctl_close(log);
}

/* The flusher remembers a list of rids, and follows what changes in it. */
Test(columns, rows_may_be_added_left_out_replaced_and_repeated_anywhere_in_a_list) {
    enum { MOST = 3000, TICKS = 300 };
    static uint64_t list[MOST];
    static double given[MOST];
    uint64_t hashes[2][TICKS];
    for (int is_by_cell = 0; is_by_cell < 2; is_by_cell++) {
        uint64_t dice = 1;
        size_t count = 0;
        for (size_t tick = 0; tick < TICKS; tick++) {
            for (size_t edit = 0; edit < (tick == 0 ? 500 : 1 + tick % 12); edit++) {
                dice = dice * 6364136223846793005U + 1442695040888963407U;
                size_t at = (dice >> 32) % (count + 1);
                size_t out = tick == 0 ? 0 : min_size((dice >> 20) % 5, count - at);
                size_t in = min_size((dice >> 26) % 5, MOST - count);
                memmove(list + at + in, list + at + out, (count - at - out) * sizeof *list);
                count += in - out;
                for (size_t i = at; i < at + in; i++) {
                    list[i] = (dice >> 16) % 8 == 0 && i > 0 ? list[i - 1] : (dice >> 44) + i % 3;
                }
            }
            assert_ok(logctl_clear(writer, 0));
            for (size_t i = 0; i < count; i++) {
                given[i] = (double)(tick * MOST + i);
                assert_ok(is_by_cell ? logctl_set_f64(writer, X, list[i], given[i]) : LOGCTL_OK);
            }
            assert_ok(logctl_set_column(writer, X, list, given, NULL, is_by_cell ? 0 : count));
            const uint64_t number = tick + (is_by_cell ? TICKS : 0);
            assert_ok(logctl_end_tick(writer, number));
            assert_ok(logctl_writer_hash(writer, number, true, &hashes[is_by_cell][tick]));
        }
    }
    cr_assert_arr_eq(hashes[0], hashes[1], sizeof hashes[0]);
}
