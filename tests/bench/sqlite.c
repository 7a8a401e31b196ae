/* The SQLite peer at its fastest: one wide row per insert, no index, WAL, a transaction per tick,
 * and syncs only at checkpoints, of which closing is one. */
#include "driver.h"

#include <sqlite3.h>
#include <string.h>
#include <unistd.h>

static void expect(sqlite3 *database, int status, int expected) {
    if (status != expected) {
        fail("SQLite: %s", sqlite3_errmsg(database));
    }
}

static void execute(sqlite3 *database, const char *sql) {
    expect(database, sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3_stmt *create_table(sqlite3 *database, const table *data) {
    sqlite3_str *create = sqlite3_str_new(database);
    sqlite3_str *insert = sqlite3_str_new(database);
    sqlite3_str_appendf(create, "CREATE TABLE \"%w\"(tick, id", data->name);
    sqlite3_str_appendf(insert, "INSERT INTO \"%w\" VALUES(?, ?", data->name);
    for (size_t i = 0; i < data->column_count; i++) {
        sqlite3_str_appendf(create, ", \"%w\"", strchr(data->columns[i].key, '.') + 1);
        sqlite3_str_appendall(insert, ", ?");
    }
    sqlite3_str_appendall(create, ")");
    sqlite3_str_appendall(insert, ")");
    execute(database, sqlite3_str_value(create));
    sqlite3_stmt *statement = NULL;
    expect(database, sqlite3_prepare_v2(database, sqlite3_str_value(insert), -1, &statement, NULL),
           SQLITE_OK);
    sqlite3_free(sqlite3_str_finish(create));
    sqlite3_free(sqlite3_str_finish(insert));
    return statement;
}

static void bind_value(sqlite3_stmt *statement, int place, logctl_type type, const void *value) {
    const logctl_str *text = value;
    switch (type) {
    case LOGCTL_I32:
        sqlite3_bind_int(statement, place, *(const int32_t *)value);
        break;
    case LOGCTL_U64:
        sqlite3_bind_int64(statement, place, *(const int64_t *)value);
        break;
    case LOGCTL_F32:
        sqlite3_bind_double(statement, place, *(const float *)value);
        break;
    case LOGCTL_F64:
        sqlite3_bind_double(statement, place, *(const double *)value);
        break;
    case LOGCTL_STR:
        sqlite3_bind_text(statement, place, text->data, (int)text->size, SQLITE_STATIC);
        break;
    default:
        fail("the SQLite peer does not take %s columns", logctl_type_name(type));
    }
}

static void insert_tick(sqlite3 *database, sqlite3_stmt *insert, const table *data, size_t index,
                        uint64_t tick) {
    execute(database, "BEGIN");
    bind_value(insert, 1, LOGCTL_U64, &tick);
    for (size_t row = data->starts[index]; row < data->starts[index + 1]; row++) {
        if (data->names) {
            bind_value(insert, 2, LOGCTL_STR, &data->names[row]);
        } else {
            bind_value(insert, 2, LOGCTL_U64, &data->rids[row]);
        }
        for (size_t i = 0; i < data->column_count; i++) {
            bind_value(insert, (int)i + 3, data->columns[i].type, cell(&data->columns[i], row));
        }
        expect(database, sqlite3_step(insert), SQLITE_DONE);
        sqlite3_reset(insert);
    }
    execute(database, "COMMIT");
}

void run_sqlite(const job *task) {
    const table *data = &task->data.tables[0];
    if (!data->rids && !data->names) {
        fail("the SQLite peer needs a table with ids, as herd has");
    }
    unlink(task->path);
    instant start = instant_now();
    sqlite3 *database = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int status = sqlite3_open_v2(task->path, &database, flags, NULL);
    expect(database, status, SQLITE_OK);
    execute(database, "PRAGMA page_size = 65536; PRAGMA journal_mode = WAL;"
                      "PRAGMA synchronous = NORMAL");
    sqlite3_stmt *insert = create_table(database, data);
    for (size_t i = 0; i < task->data.tick_count; i++) {
        insert_tick(database, insert, data, i, task->data.ticks[i]);
    }
    sqlite3_finalize(insert);
    expect(database, sqlite3_close(database), SQLITE_OK);
    report_since(start);
}
