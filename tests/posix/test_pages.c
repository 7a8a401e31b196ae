/* The library on a machine whose pages have 64 KiB, as some Arm and POWER machines' do. */
#include "scratch.h"

#include <lmdb.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(pages, .fini = scratch_remove);

static bool has_large_pages;

// NOLINTBEGIN(*reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
long __sysconf(int name);
long sysconf(int name) {
    return has_large_pages && name == _SC_PAGESIZE ? 65536 : __sysconf(name);
}
// NOLINTEND(*reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)

/* The keyframes of this world lie in the tree's pages and its segments do not, which makes a large
 * page split unevenly: LMDB 0.9.24 fails with MDB_PAGE_FULL. */
static void record(const char *path, uint64_t from, uint64_t to) {
    enum { ROWS = 510 };
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    assert_ok(logctl_declare_key(writer, "t.x", LOGCTL_F32, NULL));
    float values[ROWS];
    unsigned short seed[3] = {1, 2, 3};
    logctl_status status = LOGCTL_OK;
    for (uint64_t tick = from; tick < to && status == LOGCTL_OK; tick++) {
        for (size_t i = 0; i < ROWS; i++) {
            values[i] = (float)erand48(seed);
        }
        status = logctl_set_column(writer, 0, NULL, values, NULL, ROWS);
        status = status < 0 ? status : logctl_end_tick(writer, tick);
    }
    assert_ok(status);
    assert_ok(logctl_writer_close(writer));
    assert_ok(logctl_verify(path, NULL));
}

static MDB_env *open_lmdb(const char *path, unsigned flags, MDB_txn **txn, MDB_dbi *dbi) {
    MDB_env *env = NULL;
    cr_assert_eq(mdb_env_create(&env), 0);
    cr_assert_eq(mdb_env_open(env, path, flags | MDB_NOSUBDIR | MDB_NOLOCK, 0666), 0);
    cr_assert_eq(mdb_txn_begin(env, NULL, flags, txn), 0);
    cr_assert_eq(mdb_dbi_open(*txn, NULL, 0, dbi), 0);
    return env;
}

static unsigned page_size(const char *path) {
    MDB_txn *txn = NULL;
    MDB_dbi dbi;
    MDB_stat about;
    MDB_env *env = open_lmdb(path, MDB_RDONLY, &txn, &dbi);
    mdb_env_stat(env, &about);
    mdb_txn_abort(txn);
    mdb_env_close(env);
    return about.ms_psize;
}

/* Makes the log that release 2 would have: LMDB chooses the size of its pages. */
static void copy_records(const char *from, const char *to) {
    MDB_txn *reading = NULL;
    MDB_txn *writing = NULL;
    MDB_cursor *cursor = NULL;
    MDB_dbi dbi;
    MDB_env *source = open_lmdb(from, MDB_RDONLY, &reading, &dbi);
    MDB_env *copy = open_lmdb(to, 0, &writing, &dbi);
    cr_assert_eq(mdb_cursor_open(reading, dbi, &cursor), 0);
    for (MDB_val key, value; mdb_cursor_get(cursor, &key, &value, MDB_NEXT) == 0;) {
        cr_assert_eq(mdb_put(writing, dbi, &key, &value, 0), 0);
    }
    cr_assert_eq(mdb_txn_commit(writing), 0);
    mdb_cursor_close(cursor);
    mdb_txn_abort(reading);
    mdb_env_close(source);
    mdb_env_close(copy);
}

Test(pages, a_new_log_has_small_pages_and_can_be_continued) {
    const char *path = scratch_path("run.log");
    has_large_pages = true;
    record(path, 0, 10);
    record(path, 10, 80000);
    cr_assert_eq(page_size(path), 4096);
}

Test(pages, an_older_log_with_large_pages_is_read_but_an_old_lmdb_may_not_write_it) {
    const char *path = scratch_path("old.log");
    has_large_pages = true;
    record(scratch_path("run.log"), 0, 10);
    copy_records(scratch_path("run.log"), path);
    cr_assert_eq(page_size(path), 32768);
    assert_ok(logctl_verify(path, NULL));
    int patch;
    mdb_version(NULL, NULL, &patch);
    if (patch >= 30) {
        record(path, 10, 80000);
    } else {
        logctl_writer *writer = NULL;
        assert_error(logctl_writer_open(path, NULL, &writer), LOGCTL_E_VERSION, "logctl slice");
    }
}
