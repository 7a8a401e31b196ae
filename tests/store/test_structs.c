/* Vectors, grids, enums and bytes; strided columns; and arrays of structs. */
#include "scratch.h"

typedef struct unit {
    uint32_t id;
    float pos[3];
    double mass;
    int16_t state;
    bool awake;
    uint8_t genome[5];
    uint8_t glow;
    int unlisted;
} unit;

/* A field whose type the compiler does not check. */
#define UNCHECKED(member, type, flags)                                                             \
    { LOGCTL_MEMBER(unit, member), type, flags, NULL, 0 }

static const logctl_label states[] = {{-1, "DEAD"}, {2, "FLEE"}};
static const logctl_field fields[] = {
    LOGCTL_VECTOR(unit, pos, LOGCTL_F32),
    LOGCTL_FIELD(unit, mass, LOGCTL_F64),
    LOGCTL_ENUM(unit, state, LOGCTL_I16, states),
    LOGCTL_FIELD(unit, awake, LOGCTL_BOOL),
    LOGCTL_BYTES(unit, genome),
    LOGCTL_FIELD_AS(unit, glow, LOGCTL_U8, LOGCTL_AS_COSMETIC),
    LOGCTL_RID(unit, id, LOGCTL_U32),
};
static const logctl_struct with_rid = LOGCTL_STRUCT("unit", unit, fields);

enum { POS, MASS = 3, STATE, AWAKE, GENOME, GLOW, KEYS, COUNT = 1500 };

static logctl_writer *writer;
static const logctl_layout *layout;
static logctl_log *reader;
static logctl_cursor *cursor;
static unit units[COUNT], back[COUNT];

static void open_writer(void) {
    logctl_writer_options options = {.size = sizeof options, .buffer_bytes = 65536};
    assert_ok(logctl_writer_open(scratch_path("run.log"), &options, &writer));
    assert_ok(logctl_declare_struct(writer, &with_rid, &layout));
    for (uint32_t i = 0; i < COUNT; i++) {
        unit *u = &units[i];
        u->id = 3 * i + 1;
        for (int axis = 0; axis < 3; axis++) {
            u->pos[axis] = (float)i + (float)axis / 4;
        }
        u->mass = 1.0 / (i + 1);
        u->state = (int16_t)(i % 4 - 1);
        u->awake = i % 3 == 0;
        memcpy(u->genome + 1, &i, sizeof i);
        u->glow = (uint8_t)i;
    }
}

static void close_all(void) {
    logctl_cursor_close(cursor);
    logctl_close(reader);
    logctl_writer_close(writer);
    scratch_remove();
}

TestSuite(structs, .init = open_writer, .fini = close_all);

/* Ends the tick, and puts the cursor on it. */
static void finish(uint64_t tick) {
    assert_ok(logctl_end_tick(writer, tick));
    assert_ok(logctl_flush(writer));
    logctl_cursor_close(cursor);
    logctl_close(reader);
    assert_ok(logctl_open(scratch_path("run.log"), &reader));
    assert_ok(logctl_cursor_open(reader, NULL, &cursor));
    assert_ok(logctl_cursor_seek(cursor, tick));
}

/* The table must hold every `step`th unit, and no other. */
static void expect(const logctl_struct *description, size_t step, size_t count) {
    size_t found = 0;
    memset(back, 0, sizeof back);
    assert_ok(logctl_cursor_structs(cursor, description, back, sizeof(unit), COUNT, &found));
    cr_assert_eq(found, count);
    for (size_t i = 0; i < count; i++) {
        back[i].id = description == &with_rid ? back[i].id : units[i * step].id;
        cr_assert_arr_eq(&back[i], &units[i * step], sizeof(unit), "row %zu", i);
    }
}

Test(structs, hash_like_the_same_cells_set_one_by_one) {
    assert_ok(logctl_set_structs(writer, layout, NULL, units, sizeof(unit), COUNT));
    finish(0);
    expect(&with_rid, 1, COUNT);
    uint64_t hash = logctl_cursor_hash(cursor);
    assert_ok(logctl_clear(writer, 0));
    for (const unit *u = units; u < units + COUNT; u++) {
        for (logctl_key axis = 0; axis < 3; axis++) {
            assert_ok(logctl_set_f32(writer, POS + axis, u->id, u->pos[axis]));
        }
        assert_ok(logctl_set_f64(writer, MASS, u->id, u->mass));
        assert_ok(logctl_set_int(writer, STATE, u->id, u->state));
        assert_ok(logctl_set_int(writer, AWAKE, u->id, u->awake));
        assert_ok(logctl_set_str(writer, GENOME, u->id, (const char *)u->genome, 5));
        assert_ok(logctl_set_int(writer, GLOW, u->id, 7));
    }
    finish(1);
    cr_assert_eq(logctl_cursor_hash(cursor), hash);
}

Test(structs, go_on_lanes_and_replace_rows_with_any_stride) {
    logctl_writer *lane = NULL;
    assert_ok(logctl_lane(writer, 1, &lane));
    assert_ok(logctl_set_structs(lane, layout, NULL, units, sizeof(unit), 700));
    assert_ok(logctl_set_structs(writer, layout, NULL, units + 700, sizeof(unit), COUNT - 700));
    finish(0);
    expect(&with_rid, 1, COUNT);
    for (uint64_t tick = 1; tick < 9; tick++) { /* some of these fill the chamber */
        assert_ok(logctl_set_structs(writer, layout, NULL, units, 2 * sizeof(unit), COUNT / 2));
        assert_ok(logctl_replace_structs(writer, layout, NULL, units, 2 * sizeof(unit), COUNT / 2));
        assert_ok(logctl_end_tick(writer, tick));
    }
    finish(9);
    expect(&with_rid, 2, COUNT / 2);
    assert_ok(logctl_replace_structs(writer, layout, NULL, NULL, sizeof(unit), 0));
    finish(10);
    expect(&with_rid, 1, 0);
}

Test(structs, are_emitted_as_events) {
    logctl_struct hit = {"hit", sizeof(unit), fields, with_rid.field_count};
    assert_ok(logctl_declare_table(writer, "hit", LOGCTL_EVENTS, NULL));
    assert_error(logctl_declare_struct(writer, &hit, &layout), LOGCTL_E_INVALID,
                 "cannot be the rid");
    hit.field_count--;
    assert_ok(logctl_declare_struct(writer, &hit, &layout));
    assert_ok(logctl_set_structs(writer, layout, NULL, units + 9, sizeof(unit), 4));
    assert_ok(logctl_replace_structs(writer, layout, NULL, units, sizeof(unit), 2));
    assert_ok(logctl_set_structs(writer, layout, NULL, units + 2, sizeof(unit), 3));
    assert_error(logctl_replace_structs(writer, layout, (uint64_t[]){0}, units, sizeof(unit), 1),
                 LOGCTL_E_INVALID, "logctl_emit");
    finish(0);
    expect(&hit, 1, 5);
    finish(1);
    expect(&hit, 1, 0);
}

Test(structs, a_bad_description_declares_nothing) {
    const struct {
        logctl_field field;
        const char *words;
    } bad[] = {
        {UNCHECKED(mass, LOGCTL_F32, 0), "has 8 bytes, but one f32 has 4"},
        {UNCHECKED(genome, LOGCTL_U16, LOGCTL_AS_VECTOR), "has 5 bytes"},
        {UNCHECKED(awake, LOGCTL_TAG, 0), "must be a number"},
        {LOGCTL_RID(unit, mass, LOGCTL_F64), "plain integer"},
        {LOGCTL_ENUM(unit, glow, LOGCTL_U8, states), "does not fit u8"},
        {UNCHECKED(state, LOGCTL_U16, 0), "already declared"},
        {UNCHECKED(pos, LOGCTL_I32, LOGCTL_AS_VECTOR), "already declared"},
        {LOGCTL_FIELD(unit, unlisted, LOGCTL_I32), "listed twice"},
        {{"far", sizeof(unit) - 3, 4, LOGCTL_I32, 0, NULL, 0}, "do not lie in"},
        {{"far", SIZE_MAX, 4, LOGCTL_I32, 0, NULL, 0}, "do not lie in"},
        {{"near", offsetof(unit, unlisted) - 1, 2, LOGCTL_I16, 0, NULL, 0}, "overlaps unlisted"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        logctl_field pair[] = {LOGCTL_FIELD(unit, unlisted, LOGCTL_I32), bad[i].field};
        logctl_struct description = LOGCTL_STRUCT("unit", unit, pair);
        assert_error(logctl_declare_struct(writer, &description, &layout), LOGCTL_E_INVALID,
                     bad[i].words);
    }
    cr_assert_eq(logctl_key_count(logctl_writer_codebook(writer)), KEYS);
}

Test(structs, a_refused_call_changes_nothing) {
    assert_ok(logctl_set_structs(writer, layout, NULL, units, sizeof(unit), 9));
    assert_error(logctl_replace_structs(writer, layout, NULL, units, 4, 2), LOGCTL_E_INVALID,
                 "4 is no stride");
    assert_error(logctl_replace_structs(writer, layout, (uint64_t[]){1}, units, sizeof(unit), 1),
                 LOGCTL_E_INVALID, "a member is the rid");
    assert_error(logctl_replace_structs(writer, NULL, NULL, units, sizeof(unit), 1),
                 LOGCTL_E_INVALID, "layout");
    assert_error(logctl_set_strided(writer, MASS, NULL, units, -4, NULL, 2), LOGCTL_E_INVALID,
                 "-4 is no stride");
    finish(0);
    size_t count = 0;
    assert_error(logctl_cursor_structs(cursor, &with_rid, back, sizeof(unit), 8, &count),
                 LOGCTL_E_LIMIT, "room for 8");
    cr_assert_eq(count, 9);
    logctl_field pair[] = {fields[0], UNCHECKED(mass, LOGCTL_I64, 0)};
    logctl_struct other = LOGCTL_STRUCT("unit", unit, pair);
    assert_error(logctl_cursor_structs(cursor, &other, back, sizeof(unit), 9, &count),
                 LOGCTL_E_INVALID, "f64 in the log");
    cr_assert_eq(back[1].pos[0], 0);
    expect(&with_rid, 1, 9);
}

Test(structs, a_strided_column_may_run_backwards_and_have_a_mask) {
    const double matrix[3][2] = {{1, 2}, {3, 4}, {5, 6}};
    const logctl_str texts[3][2] = {{{"a", 1}}, {{"bc", 2}}, {{"d", 1}}};
    assert_ok(logctl_set_strided(writer, MASS, NULL, &matrix[2][1], -16, (uint8_t[]){3}, 3));
    assert_ok(logctl_set_strided(writer, GENOME, LOGCTL_SAME_ROWS, texts, sizeof *texts, NULL, 3));
    finish(0);
    const logctl_column *column = NULL;
    assert_ok(logctl_cursor_column(cursor, MASS, &column));
    cr_assert_arr_eq(column->values, ((double[]){6, 4, 0}), 3 * sizeof(double));
    assert_ok(logctl_cursor_column(cursor, GENOME, &column));
    cr_assert_arr_eq(logctl_column_value(column, 1).as.str.data, "bc", 2);
    assert_error(logctl_cursor_structs(cursor, &with_rid, back, sizeof(unit), 3, &(size_t){0}),
                 LOGCTL_E_INVALID, "1 bytes in the log, but 5");
}

Test(structs, a_copy_keeps_vectors_grids_enums_and_bytes) {
    const uint64_t shape[] = {2, 3};
    logctl_key first = 0;
    assert_ok(logctl_set_precisions(writer, (logctl_precision[]){{"map.*", 1}, {"m", 0.5}}, 2));
    assert_ok(logctl_declare_vector(writer, "map.m", LOGCTL_F64, shape, 2, &first));
    assert_ok(logctl_declare_grid(writer, 1, shape, 2));
    finish(0);
    logctl_writer *copy = NULL;
    assert_ok(logctl_writer_open(scratch_path("copy.log"), NULL, &copy));
    assert_ok(logctl_copy(reader, 0, 0, copy, NULL));
    const logctl_codebook *codebook = logctl_writer_codebook(copy);
    const logctl_key_info *last = logctl_key_at(codebook, first + 5);
    cr_assert_str_eq(last->name, "map.m[5]");
    cr_assert_str_eq(last->vector, "map.m");
    cr_assert(last->component == 5 && last->rank == 2 && last->precision == 0.5);
    cr_assert_arr_eq(last->shape, shape, sizeof shape);
    cr_assert_eq(logctl_table_at(codebook, 1)->rank, 2);
    cr_assert_arr_eq(logctl_table_at(codebook, 1)->shape, shape, sizeof shape);
    const logctl_key_info *state = logctl_key_at(codebook, STATE);
    cr_assert(state->label_count == 2 && state->labels[0].value == -1 && state->vector == NULL);
    cr_assert_str_eq(state->labels[1].name, "FLEE");
    cr_assert(logctl_key_at(codebook, GENOME)->is_binary);
    assert_ok(logctl_writer_close(copy));
}

Test(structs, a_bad_attribute_declares_nothing) {
    assert_ok(logctl_declare_key(writer, "unit.late[1]", LOGCTL_F32, NULL));
    const char *taken[] = {"unit.pos", "unit.late"};
    for (size_t i = 0; i < 2; i++) {
        assert_error(logctl_declare_vector(writer, taken[i], LOGCTL_F32, (uint64_t[]){4}, 1, NULL),
                     LOGCTL_E_INVALID, "already declared");
    }
    assert_error(logctl_declare_vector(writer, "t.v", LOGCTL_F32, (uint64_t[]){256, 256}, 2, NULL),
                 LOGCTL_E_LIMIT, "no room");
    assert_error(logctl_declare_grid(writer, 0, (uint64_t[]){UINT64_MAX, 2}, 2), LOGCTL_E_LIMIT,
                 "elements");
    assert_error(logctl_declare_grid(writer, 0, (uint64_t[]){0}, 1), LOGCTL_E_INVALID, "may be 0");
    assert_error(logctl_declare_labels(writer, MASS, states, 2), LOGCTL_E_INVALID,
                 "only an integer");
    assert_error(logctl_declare_labels(writer, STATE, states, 1), LOGCTL_E_INVALID, "already");
    assert_error(logctl_declare_binary(writer, MASS), LOGCTL_E_INVALID, "only a str");
    cr_assert_eq(logctl_key_count(logctl_writer_codebook(writer)), KEYS + 1);
}
