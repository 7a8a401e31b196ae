#include "lmdb_write.h"

#include "bits.h"
#include "large_pages.h"
#include "piece.h"
#include "truncations.h"

#include <errno.h>

#include <stdio.h>

enum { MAP_STEP = 16 << 20, COPY_STEP = 2 << 20, MAX_VALUE_BYTES = 1 << 30 };

/* LMDB calls a short write EIO, or ENOSPC in a new file. Writing on at the end of the file brings
 * out the true cause. */
static int true_cause(const struct lmdb_writer *env, int error) {
    static const char page[4096];
    struct os_file_info about;
    if ((error != EIO && error != ENOSPC) || lc_os_describe(env->file.fd, &about) != 0) {
        return error;
    }
    int cause = lc_os_write_at(env->file.fd, page, sizeof page, about.size);
    return cause != 0 ? cause : error;
}

/* LMDB's own errors are negative, and the rest are the system's. */
static int from_lmdb(int error) {
    return error > 0 ? lc_os_errno(error) : error;
}

static logctl_status lmdb_failure(const struct lmdb_writer *env, const char *doing, int error) {
    error = true_cause(env, error);
    const char *remedy = "";
    if (lc_os_is_out_of_room(error)) {
        remedy = "; the stored ticks are safe, and appending can go on once there is room";
    }
    return FAIL(error == ENOMEM ? LOGCTL_E_MEMORY : LOGCTL_E_IO, "cannot %s: %s%s", doing,
                error < 0 ? mdb_strerror(error) : strerror(error), remedy);
}

struct lmdb_opening {
    MDB_env *lmdb;
    const char *path;
};

static int open_files(void *context) {
    const struct lmdb_opening *opening = context;
    return mdb_env_open(opening->lmdb, opening->path, MDB_NOSUBDIR | MDB_NOLOCK, 0666);
}

/* Left to itself, LMDB gives a new file the machine's size of page, and before 0.9.30 it may fail
 * to split a page of more than 4 KiB. But it keeps to the size that a file has. So a new log begins
 * with the two pages that LMDB would write on a machine with the smallest. */
static int write_first_pages(int fd) {
    struct {
        struct meta_page meta;
        char rest[MIN_PAGE - sizeof(struct meta_page)];
    } pages[2] = {0};
    for (uint64_t number = 0; number < 2; number++) {
        pages[number].meta = (struct meta_page){
            .header = {.number = number, .flags = PAGE_META},
            .magic = LMDB_MAGIC,
            .version = 1,
            .map_size = MAP_STEP,
            .free = {.page_size = MIN_PAGE,
                     .flags = MDB_NOSUBDIR | MDB_INTEGERKEY,
                     .page = UINT64_MAX},
            .main = {.page = UINT64_MAX},
            .last_page = 1,
        };
    }
    return lc_os_write_at(fd, pages, sizeof pages, 0);
}

/* An earlier release may have made the log on a machine with larger pages. */
static logctl_status check_page_size(uint32_t page_size) {
    int patch;
    mdb_version(&(int){0}, &(int){0}, &patch);
    if (page_size <= MIN_PAGE || patch >= 30) {
        return LOGCTL_OK;
    }
    return FAIL(LOGCTL_E_VERSION,
                "its pages have %u KiB, which LMDB 0.9.%d can fail to write; go on in the copy "
                "that `logctl slice LOG -o NEW` makes, or use LMDB 0.9.30 or later",
                (unsigned)(page_size / 1024), patch);
}

/* LMDB can only open a file by its path, which may lead to another file by now. */
logctl_status lc_lmdb_map(struct lmdb_writer *env, const char *path) {
    mdb_filehandle_t handle;
    struct os_file_info held;
    struct os_file_info opened = {0};
    TRY(check_page_size(env->newest.free.page_size));
    int error = lc_os_describe(env->file.fd, &held);
    error = error || held.size > 0 ? error : write_first_pages(env->file.fd);
    if (error != 0) {
        return lmdb_failure(env, "open", error);
    }
    error = mdb_env_create(&env->lmdb);
    error = error ? error : mdb_env_set_mapsize(env->lmdb, MAP_STEP); /* or the size in use */
    error = error ? error
                  : lc_os_open_above_standard(open_files, &(struct lmdb_opening){env->lmdb, path});
    error = error ? error : mdb_env_get_fd(env->lmdb, &handle);
    error = error ? from_lmdb(error) : lc_os_adopt((intptr_t)handle, &opened);
    if (error != 0) {
        return lmdb_failure(env, "open", error);
    }
    return os_same_file(&held, &opened)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_CHANGED,
                      "the file was replaced while it was being opened; try again");
}

void lc_lmdb_unmap(struct lmdb_writer *env) {
    if (env->lmdb != NULL) {
        mdb_env_close(env->lmdb);
        env->lmdb = NULL;
    }
}

/* To spend a record is to discard all but its header while LMDB gets its copy. */
static bool is_spent(const struct lmdb_writer *env, const struct record_header *record) {
    return env->may_spend && record->size > HUGE_RECORD_BYTES;
}

static int put_piece(MDB_txn *txn, MDB_dbi dbi, const struct record_header *record, size_t index,
                     bool spends) {
    char *from = (char *)record + index * PIECE_BYTES;
    size_t size = min_size(record->size - index * PIECE_BYTES, PIECE_BYTES);
    struct record_header header = index == 0 ? *record : lc_piece_header(record, index);
    size_t before = index == 0 ? 0 : sizeof header;
    uint8_t key[KEY_BYTES];
    key_make(key, header.kind, record->last_tick);
    MDB_val value = {before + size, NULL};
    int error = mdb_put(txn, dbi, &(MDB_val){sizeof key, key}, &value, MDB_RESERVE);
    if (error != 0) {
        return error;
    }
    if (spends) {
        memory_will_fill(value.mv_data, value.mv_size);
    } else {
        lc_os_fetch_pages(value.mv_data, value.mv_size);
    }
    memcpy(value.mv_data, &header, before);
    for (size_t at = 0; at < size; at += COPY_STEP) {
        size_t end = min_size(at + COPY_STEP, size);
        memcpy((char *)value.mv_data + before + at, from + at, end - at);
        if (spends) {
            lc_os_discard_pages(from + sizeof header, end - min_size(end, sizeof header));
        }
    }
    return 0;
}

static int put(MDB_txn *txn, MDB_dbi dbi, const struct record_header *record, bool spends) {
    bool twice = record->kind == RECORD_HEAD || record_is_codebook(record);
    int error = twice && record->size > MAX_VALUE_BYTES ? MDB_BAD_VALSIZE : 0;
    for (uint64_t copy = 0; twice && copy < 2 && error == 0; copy++) {
        uint8_t key[KEY_BYTES];
        key_make(key, record->kind, copy);
        error = mdb_put(txn, dbi, &(MDB_val){sizeof key, key},
                        &(MDB_val){record->size, (void *)record}, 0);
    }
    for (size_t index = 0; !twice && error == 0 && index * PIECE_BYTES < record->size; index++) {
        error = put_piece(txn, dbi, record, index, spends);
    }
    return error;
}

static int delete_kind(MDB_cursor *cursor, uint8_t kind, const struct edit *edit, bool *deleted) {
    for (*deleted = false;; *deleted = true) {
        uint8_t from[KEY_BYTES];
        key_make(from, kind, edit->from);
        MDB_val key = {sizeof from, from};
        MDB_val value;
        int error = mdb_cursor_get(cursor, &key, &value, MDB_SET_RANGE);
        if (error == MDB_NOTFOUND || (error == 0 && (*(const uint8_t *)key.mv_data != kind ||
                                                     key_tick(key.mv_data) > edit->to))) {
            return 0;
        }
        error = error ? error : mdb_cursor_del(cursor, 0);
        if (error != 0) {
            return error;
        }
    }
}

static int delete_range(MDB_txn *txn, MDB_dbi dbi, const struct edit *edit) {
    MDB_cursor *cursor; /* the transaction's end frees it */
    int error = mdb_cursor_open(txn, dbi, &cursor);
    bool deleted = true;
    size_t pieces = edit->kind == RECORD_SEGMENT || edit->kind == RECORD_KEYFRAME ? MAX_PIECES : 1;
    for (size_t index = 0; error == 0 && deleted && index < pieces; index++) {
        error = delete_kind(cursor, piece_kind(edit->kind, index), edit, &deleted);
    }
    return error;
}

static int transact(const struct lmdb_writer *env, const struct record_header *head,
                    const struct edit *edits, size_t count) {
    MDB_txn *txn;
    MDB_dbi dbi;
    int error = mdb_txn_begin(env->lmdb, NULL, 0, &txn);
    if (error != 0) {
        return error;
    }
    error = mdb_dbi_open(txn, NULL, 0, &dbi);
    for (size_t i = 0; i < count && error == 0; i++) {
        error = edits[i].record ? put(txn, dbi, edits[i].record, is_spent(env, edits[i].record))
                                : delete_range(txn, dbi, &edits[i]);
    }
    error = error ? error : put(txn, dbi, head, false);
    if (error != 0) {
        mdb_txn_abort(txn);
        return error;
    }
    error = mdb_txn_commit(txn);
    return error == 0 && OS_MUST_SYNC_AFTER_LMDB ? lc_os_sync(env->file.fd) : error;
}

static int grow_map(struct lmdb_writer *env, size_t beyond) {
    int error = mdb_env_set_mapsize(env->lmdb, (beyond / MAP_STEP * 5 / 4 + 2) * MAP_STEP);
    if (error != 0) { /* the old map is gone too */
        lc_lmdb_unmap(env);
    }
    return error;
}

/* A transaction that fills the map is made again in a larger one. One that spends a record cannot
 * be, so it first gets room for all its records, and for a quarter of the log besides. */
static int transact_in_room(struct lmdb_writer *env, const struct record_header *head,
                            const struct edit *edits, size_t count) {
    MDB_envinfo info;
    MDB_stat tree;
    mdb_env_info(env->lmdb, &info);
    mdb_env_stat(env->lmdb, &tree);
    size_t needed = (info.me_last_pgno + 1) * tree.ms_psize;
    bool spends = false;
    for (size_t i = 0; i < count; i++) {
        const struct record_header *record = edits[i].record;
        if (record != NULL) {
            needed += (record->size + (size_t)tree.ms_psize) * (record_is_codebook(record) ? 2 : 1);
            spends |= is_spent(env, record);
        }
    }
    int error = spends ? grow_map(env, needed) : 0;
    error = error ? error : transact(env, head, edits, count);
    while (error == MDB_MAP_FULL && !spends) {
        mdb_env_info(env->lmdb, &info);
        error = grow_map(env, max_size(info.me_mapsize, needed));
        error = error ? error : transact(env, head, edits, count);
    }
    return error;
}

/* When the write of a meta page fails, LMDB leaves the new roots there under the old transaction's
 * number, which readers must take for damage. The pages of the old roots are still intact. */
static void restore_meta(const struct lmdb_writer *env, const struct meta_page *older) {
    uint64_t offset = older->header.number * older->free.page_size;
    if (!lc_lmdb_is_current(&(struct lmdb_reader){.fd = env->file.fd, .meta = *older}) &&
        lc_os_write_at(env->file.fd, older, sizeof *older, offset) == 0) {
        (void)lc_os_sync(env->file.fd);
    }
}

logctl_status lc_lmdb_check_file(const struct lmdb_writer *env) {
    struct os_file_info about;
    struct meta_page metas[2];
    TRY(lc_claim_check(&env->claim));
    if (lc_os_describe(env->file.fd, &about) == 0 && about.links == 0) {
        return FAIL(LOGCTL_E_IO, "the log was deleted or replaced while it was being written, so "
                                 "its ticks are lost; record it again");
    }
    logctl_status status = lc_lmdb_metas(env->file.fd, metas);
    if (status == LOGCTL_E_IO || env->newest.magic == 0) {
        return status;
    }
    if (status < 0 || memcmp(&metas[0], &env->newest, sizeof metas[0]) != 0) {
        return FAIL(LOGCTL_E_IO, "another program wrote over the log while it was being written, "
                                 "so its ticks are lost; record it again");
    }
    return LOGCTL_OK;
}

static logctl_status commit(struct lmdb_writer *env, struct head head, const struct edit *edits,
                            size_t count) {
    if (env->lmdb == NULL) {
        return FAIL(LOGCTL_E_MEMORY, "cannot write: the log could not be mapped");
    }
    assert(env->claim.lock.held);
    struct meta_page metas[2];
    TRY(lc_lmdb_check_file(env));
    TRY(lc_lmdb_metas(env->file.fd, metas));
    struct buffer record = {0};
    head.serial = env->head.serial + 1;
    /* The head has the newest format of any record, so that an older reader refuses the log whole.
     */
    for (size_t i = 0; i < count; i++) {
        env->file.version =
            (unsigned)max_size(env->file.version, edits[i].record ? edits[i].record->version : 0);
    }
    logctl_status status = lc_record_wrap(
        &record,
        (struct record_header){.version = (uint16_t)env->file.version, .kind = RECORD_HEAD}, &head,
        sizeof head);
    int error = status < 0 ? 0 : transact_in_room(env, record.data, edits, count);
    lc_buffer_free(&record);
    if (error != 0) {
        restore_meta(env, &metas[1]);
    }
    TRY(error == 0 ? status : lmdb_failure(env, "write", from_lmdb(error)));
    env->head = head;
    /* The commit stands even if this read fails; the next check then has nothing to compare. */
    env->newest =
        lc_lmdb_metas(env->file.fd, metas) == LOGCTL_OK ? metas[0] : (struct meta_page){0};
    return LOGCTL_OK;
}

static logctl_status postpone(struct lmdb_writer *env, const struct edit *edits, size_t count) {
    TRY(buffer_reserve(&env->postponed, env->postponed.size + count * sizeof *edits));
    for (size_t i = 0; i < count; i++) {
        struct edit edit = edits[i];
        struct buffer copy = {0};
        TRY(edit.record == NULL ? LOGCTL_OK : buffer_assign(&copy, edit.record, edit.record->size));
        edit.record = copy.data;
        TRY(buffer_append(&env->postponed, &edit, sizeof edit));
    }
    return LOGCTL_OK;
}

void lc_lmdb_forget_postponed(struct lmdb_writer *env) {
    const struct edit *edits = env->postponed.data;
    for (size_t i = 0; i < env->postponed.size / sizeof *edits; i++) {
        lc_buffer_free(&(struct buffer){.data = (void *)edits[i].record});
    }
    lc_buffer_free(&env->postponed);
}

logctl_status lc_lmdb_commit(struct lmdb_writer *env, struct head head, const struct edit *edits,
                             size_t count) {
    if (head.generation != env->head.generation) {
        env->cut = (struct truncation){head.generation, head_end(&head)};
    }
    if (env->postpones || env->postponed.size > 0) {
        TRY(postpone(env, edits, count));
        edits = env->postponed.data;
        count = env->postponed.size / sizeof *edits;
    }
    if (env->postpones) {
        env->head = head;
        return LOGCTL_OK;
    }
    logctl_status status = commit(env, head, edits, count);
    lc_lmdb_forget_postponed(env);
    bool has_cut = status == LOGCTL_OK && env->cut.generation != 0;
    int error = has_cut ? lc_truncations_note(env->file.fd, env->cut) : 0;
    env->cut.generation = 0;
    return error == 0 ? status : lmdb_failure(env, "write", error);
}
