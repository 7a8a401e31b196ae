/* A SQLite database with one table for each of the log's. Names are quoted and values are bound,
 * so neither is ever read as SQL. */
#include "census.h"
#include "export_formats.h"
#include "late_library.h"
#include "names.h"
#include "utf8.h"

#include <limits.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

// clang-format off
#define FUNCTIONS(X) \
    X(sqlite3_bind_blob) X(sqlite3_bind_double) X(sqlite3_bind_int64) X(sqlite3_bind_null) \
    X(sqlite3_bind_text) X(sqlite3_close) X(sqlite3_errmsg) X(sqlite3_exec) X(sqlite3_finalize) \
    X(sqlite3_free) X(sqlite3_limit) X(sqlite3_open) X(sqlite3_prepare_v2) X(sqlite3_reset) \
    X(sqlite3_step) X(sqlite3_str_appendf) X(sqlite3_str_finish) X(sqlite3_str_new) \
    X(sqlite3_db_config)
// clang-format on

static struct { FUNCTIONS(LATE_POINTER) } lib;

enum {
    SET_ASIDE_EVERY = 64, /* tables */
    MANY_ROWS = 4096,     /* a table with so many is indexed after it is filled */
};

struct database {
    struct output *output;
    sqlite3 *db;
    struct taken_names tables;
};

static bool check(const struct database *database, int result) {
    return result == SQLITE_OK || result == SQLITE_DONE ||
           cli_refuse("cannot write %s: %s", output_file(database->output)->name,
                      lib.sqlite3_errmsg(database->db));
}

static bool run(const struct database *database, const char *sql) {
    return check(database, lib.sqlite3_exec(database->db, sql, NULL, NULL, NULL));
}

/* Frees `sql`. */
static bool run_built(const struct database *database, sqlite3_str *sql) {
    char *text = allocated(lib.sqlite3_str_finish(sql));
    bool ok = run(database, text);
    lib.sqlite3_free(text);
    return ok;
}

/* SQLite visits its whole catalogue for each CREATE, which is quadratic over many tables. So the
 * catalogue's rows are set aside now and then, and put back in order once all tables are made. */
static bool set_catalogue_aside(const struct database *database) {
    return run(database, "PRAGMA writable_schema = ON;"
                         "CREATE TEMP TABLE IF NOT EXISTS \".aside\" (a, b, c, d, e);"
                         "INSERT INTO \".aside\" SELECT * FROM main.sqlite_master;"
                         "DELETE FROM main.sqlite_master;"
                         "PRAGMA writable_schema = RESET");
}

static bool restore_catalogue(const struct database *database) {
    return set_catalogue_aside(database) &&
           run(database, "PRAGMA writable_schema = ON;"
                         "INSERT INTO main.sqlite_master SELECT * FROM \".aside\" ORDER BY rowid;"
                         "PRAGMA writable_schema = RESET");
}

/* A declared type converts what is stored: INTEGER rounds long digits to a real, and REAL drops the
 * sign of zero. So a column with such values, or with labels, declares no type. */
static const char *declared_type(struct export_field field, const struct census *census) {
    if (census->beyond_i64 || census->negative_zero || (field.key && field.key->label_count > 0)) {
        return "";
    }
    if (field.type == LOGCTL_STR) {
        return field.key && field.key->is_binary ? " BLOB" : " TEXT";
    }
    return type_is_real(field.type) ? " REAL" : " INTEGER";
}

static void note_exceptions(const char *table, const char *column, const struct census *census) {
    if (census->nan) {
        cli_note("%s.%s has NaNs, which SQLite lacks; they are NULL, and the table \"%s.nan\" "
                 "lists them",
                 table, column, table);
    }
    if (census->beyond_i64) {
        cli_note("%s.%s has integers beyond SQLite's range; they are stored as text", table,
                 column);
    }
    if (census->negative_zero) {
        cli_note("%s.%s has -0.0; to keep the sign, it is not declared REAL", table, column);
    }
    if (census->not_text) {
        cli_note("%s.%s has strings that are not text; they are stored as blobs", table, column);
    }
}

struct database_table {
    const char *name;
    struct taken_names columns;
    const char **column_names; /* by field */
    sqlite3_stmt *insert;
    sqlite3_stmt *insert_nan;
    bool has_nan;
    bool is_indexed;
};

static bool create_table(struct database *database, const struct export_table *table,
                         struct database_table *made, const struct census *census) {
    const char *name = made->name;
    made->columns.ignore_case = true;
    made->column_names = allocate(FIELD_COLUMNS + table->key_count, sizeof *made->column_names);
    sqlite3_str *sql = lib.sqlite3_str_new(database->db);
    lib.sqlite3_str_appendf(sql, "CREATE TABLE \"%w\" (", name);
    for (size_t i = 0; i < FIELD_COLUMNS + table->key_count; i++) {
        struct export_field field = export_field(table, i);
        made->column_names[i] = names_claim(&made->columns, allocate_text("%s", field.name));
        made->has_nan |= census[i].nan;
        lib.sqlite3_str_appendf(sql, "%s\"%w\"%s%s", i > 0 ? ", " : "", made->column_names[i],
                                declared_type(field, &census[i]),
                                i < FIELD_COLUMNS ? " NOT NULL" : "");
        note_exceptions(name, field.name, &census[i]);
    }
    const logctl_table_info *info = table->info;
    for (unsigned axis = 0; axis < info->rank; axis++) {
        lib.sqlite3_str_appendf(
            sql, ", \"%w\" INTEGER AS (CASE WHEN rid < %llu THEN rid / %llu %% %llu END)",
            names_claim(&made->columns, allocate_text("rid[%u]", axis)),
            (sqlite3_uint64)SHAPE_SIZE(info),
            (sqlite3_uint64)shape_size(info->shape + axis + 1, info->rank - axis - 1),
            (sqlite3_uint64)info->shape[axis]);
    }
    lib.sqlite3_str_appendf(sql, ")");
    /* As text in its own column, a NaN would count as 0 in sums, and above every number in tests.
     */
    if (made->has_nan) {
        lib.sqlite3_str_appendf(sql, "; CREATE TABLE \"%w.nan\" (tick, rid, key TEXT, val TEXT)",
                                name);
    }
    return run_built(database, sql);
}

static int bind_as_text(sqlite3_stmt *insert, int place, logctl_value value) {
    char text[NUMBER_TEXT_BYTES];
    int size = (int)(scalar_text(text, value.type, value.as.bits) - text);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLite's own constant */
    return lib.sqlite3_bind_text(insert, place, text, size, SQLITE_TRANSIENT);
}

static int bind_value(sqlite3_stmt *insert, int place, const logctl_key_info *key,
                      logctl_value value) {
    const bool is_binary = key != NULL && key->is_binary;
    value = key != NULL && key->label_count > 0 ? shown_value(key, value) : value;
    if (!value.present || isnan(cell_real(value))) {
        return lib.sqlite3_bind_null(insert, place);
    }
    if (value.type == LOGCTL_STR) {
        logctl_str text = value.as.str.size > 0 ? value.as.str : str_of("");
        return !is_binary && utf8_is_text(text)
                   ? lib.sqlite3_bind_text(insert, place, text.data, (int)text.size, SQLITE_STATIC)
                   : lib.sqlite3_bind_blob(insert, place, text.data, (int)text.size, SQLITE_STATIC);
    }
    uint64_t bits = value.type == LOGCTL_TAG ? 1 : value.as.bits;
    if (value.type == LOGCTL_U64 && bits > INT64_MAX) {
        return bind_as_text(insert, place, value);
    }
    if (type_is_real(value.type)) {
        return lib.sqlite3_bind_double(insert, place, cell_real(value));
    }
    if (value.type >= LOGCTL_I8 && value.type <= LOGCTL_I64) {
        uint64_t sign = UINT64_C(1) << (8 * logctl_type_size(value.type) - 1);
        bits = (bits ^ sign) - sign;
    }
    return lib.sqlite3_bind_int64(insert, place, (int64_t)bits);
}

static bool step(const struct database *database, sqlite3_stmt *insert) {
    return check(database, lib.sqlite3_step(insert)) && check(database, lib.sqlite3_reset(insert));
}

static bool insert_nan(const struct database *database, const struct database_table *made,
                       const logctl_batch *batch, size_t field, size_t row) {
    sqlite3_stmt *insert = made->insert_nan;
    return check(database, bind_value(insert, 1, NULL, cell_at(batch, FIELD_TICK, row))) &&
           check(database, bind_value(insert, 2, NULL, cell_at(batch, FIELD_RID, row))) &&
           check(database,
                 lib.sqlite3_bind_text(insert, 3, made->column_names[field], -1, SQLITE_STATIC)) &&
           check(database, bind_as_text(insert, 4, cell_at(batch, field, row))) &&
           step(database, insert);
}

static bool insert_batch(struct database *database, const struct database_table *made,
                         const struct export_table *table, const logctl_batch *batch) {
    bool ok = true;
    for (size_t row = 0; ok && row < batch->rows->count; row++) {
        for (size_t i = 0; ok && i < FIELD_COLUMNS + batch->column_count; i++) {
            const logctl_value value = cell_at(batch, i, row);
            ok = check(database,
                       bind_value(made->insert, (int)i + 1, export_field(table, i).key, value)) &&
                 (!made->has_nan || !isnan(cell_real(value)) ||
                  insert_nan(database, made, batch, i, row));
        }
        ok = ok && step(database, made->insert);
    }
    return ok;
}

static bool prepare_insert(struct database *database, const char *name, const char *suffix,
                           size_t key_count, sqlite3_stmt **insert) {
    sqlite3_str *sql = lib.sqlite3_str_new(database->db);
    lib.sqlite3_str_appendf(sql, "INSERT INTO \"%w%s\" VALUES (?, ?", name, suffix);
    for (size_t i = 0; i < key_count; i++) {
        lib.sqlite3_str_appendf(sql, ", ?");
    }
    lib.sqlite3_str_appendf(sql, ")");
    char *text = allocated(lib.sqlite3_str_finish(sql));
    bool ok = check(database, lib.sqlite3_prepare_v2(database->db, text, -1, insert, NULL));
    lib.sqlite3_free(text);
    return ok;
}

static bool fill_tables(struct database *database, struct export_table *tables,
                        struct database_table *made, size_t count) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        ok = prepare_insert(database, made[i].name, "", tables[i].key_count, &made[i].insert) &&
             (!made[i].has_nan ||
              prepare_insert(database, made[i].name, ".nan", 2, &made[i].insert_nan));
    }
    ok = ok && export_open_all(tables, count, 0);
    while (ok && export_next(tables)) {
        for (size_t i = 0; ok && i < count; i++) {
            ok = insert_batch(database, &made[i], &tables[i], export_batch(tables, i));
        }
    }
    for (size_t i = 0; i < count; i++) {
        lib.sqlite3_finalize(made[i].insert);
        lib.sqlite3_finalize(made[i].insert_nan);
    }
    export_close(tables);
    return ok && !tables->failed;
}

/* NULL after a failure. */
static const char *name_table(struct database *database, const struct export_table *table) {
    int room = lib.sqlite3_limit(database->db, SQLITE_LIMIT_COLUMN, -1) - FIELD_COLUMNS -
               (int)table->info->rank;
    if (table->key_count > (size_t)room) {
        cli_note("table %s has %zu columns, and SQLite takes %d; choose some with --keys",
                 table->info->name, table->key_count, room);
        return NULL;
    }
    bool reserved = strncasecmp(table->info->name, "sqlite_", strlen("sqlite_")) == 0;
    const char *name = names_claim(&database->tables,
                                   allocate_text("%s%s", reserved ? "_" : "", table->info->name));
    if (reserved) {
        cli_note("SQLite reserves the name %s, so this output has %s", table->info->name, name);
    }
    return name;
}

static bool index_table(struct database *database, const char *name) {
    /* No table has a dot in its name, so these names are free. */
    sqlite3_str *sql = lib.sqlite3_str_new(database->db);
    lib.sqlite3_str_appendf(sql, "CREATE INDEX \"%w.tick\" ON \"%w\" (tick, rid);", name, name);
    lib.sqlite3_str_appendf(sql, "CREATE INDEX \"%w.rid\" ON \"%w\" (rid, tick);", name, name);
    return run_built(database, sql);
}

/* Replays the log twice, however many tables it has. */
static bool write_tables(struct database *database, struct export_table *tables) {
    const size_t count = export_count(tables);
    struct database_table *made = allocate(count, sizeof *made);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        made[i].name = name_table(database, &tables[i]);
        ok = made[i].name != NULL;
    }
    struct census *census = ok ? census_take(tables, count) : NULL;
    ok = ok && !tables->failed && run(database, "BEGIN");
    for (size_t i = 0, field = 0; ok && i < count; field += FIELD_COLUMNS + tables[i++].key_count) {
        made[i].is_indexed = census[field].rows < MANY_ROWS;
        ok = create_table(database, &tables[i], &made[i], census + field) &&
             (!made[i].is_indexed || index_table(database, made[i].name)) &&
             ((i + 1) % SET_ASIDE_EVERY != 0 || set_catalogue_aside(database));
    }
    ok = ok && (count < SET_ASIDE_EVERY || restore_catalogue(database)) &&
         fill_tables(database, tables, made, count);
    for (size_t i = 0; ok && i < count; i++) {
        ok = made[i].is_indexed || index_table(database, made[i].name);
    }
    for (size_t i = 0; i < count; i++) {
        names_free(&made[i].columns);
        free(made[i].column_names);
    }
    free(census);
    free(made);
    return ok && run(database, "COMMIT");
}

/* SQLite would apply the journal of the database that we replace to the new one. */
static bool check_journals(const char *destination) {
    static const char *const suffixes[] = {"-wal", "-journal"};
    for (size_t i = 0; destination != NULL && i < sizeof suffixes / sizeof suffixes[0]; i++) {
        char path[PATH_BYTES];
        snprintf(path, sizeof path, "%s%s", destination, suffixes[i]);
        if (access(path, F_OK) == 0) {
            return cli_refuse(
                "%s exists, so that database may be in use; close it, or choose another name",
                path);
        }
    }
    return true;
}

bool export_sqlite(struct export_table *tables) {
    const struct late_library library = {"sqlite3", 0, 0};
    static const char *const functions[] = {FUNCTIONS(LATE_NAME) NULL};
    struct database database = {tables->request->output, .tables = {.ignore_case = true}};
    bool ok = late_library_load(library, functions, &lib) &&
              check_journals(output_file(database.output)->destination);
    const char *staged = ok ? output_stage(database.output) : NULL;
    if (staged == NULL) {
        return false;
    }
    char path[PATH_BYTES + sizeof "./"]; /* a path that began with file: would be read as a URI */
    snprintf(path, sizeof path, "%s%s", strncmp(staged, "file:", 5) == 0 ? "./" : "", staged);
    /* A failure removes the file, so there is nothing to roll back. */
    ok = check(&database, lib.sqlite3_open(path, &database.db)) &&
         /* macOS's SQLite starts defensive, which forbids setting tables aside. */
         check(&database, lib.sqlite3_db_config(database.db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL)) &&
         run(&database, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF") &&
         write_tables(&database, tables);
    lib.sqlite3_close(database.db);
    names_free(&database.tables);
    return ok;
}
