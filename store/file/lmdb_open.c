/* Taking a log's lock, and giving a new log its name. */
#include "lmdb_write.h"

#include <errno.h>

/* It is fixed, so that the next try reuses what a kill left behind. */

/* From 0.9.90 on, LMDB lays its pages out in another way, which no reader of logs knows. */
static logctl_status check_version(void) {
    int major;
    int minor;
    int patch;
    mdb_version(&major, &minor, &patch);
    if (major == 0 && minor == 9 && patch < 90) {
        return LOGCTL_OK;
    }
    return FAIL(LOGCTL_E_VERSION,
                "LMDB %d.%d.%d cannot write a log; run logctl with an LMDB 0.9 before 0.9.90",
                major, minor, patch);
}

static logctl_status commit_empty(struct lmdb_writer *env) {
    static const uint8_t no_entries[3];
    struct buffer codebook = {0};
    logctl_status status = lc_record_wrap(
        &codebook, (struct record_header){.kind = RECORD_CODEBOOK}, no_entries, sizeof no_entries);
    if (status == LOGCTL_OK) {
        status = lc_lmdb_commit(env, (struct head){.open = HEAD_OPEN},
                                &(struct edit){.record = codebook.data}, 1);
    }
    lc_buffer_free(&codebook);
    return status;
}

static logctl_status cannot_create(int error) {
    return FAIL(LOGCTL_E_IO, "cannot create: %s", strerror(error));
}

static bool is_named(int fd, const char *path) {
    struct os_file_info held;
    struct os_file_info named;
    return lc_os_describe(fd, &held) == 0 && lc_os_describe_path(path, &named) == 0 &&
           os_same_file(&held, &named);
}

static logctl_status name_draft(const char *path, struct buffer *draft) {
    TRY(buffer_assign(draft, path, strlen(path)));
    return buffer_append(draft, DRAFT_SUFFIX, sizeof DRAFT_SUFFIX);
}

/* LOGCTL_END means that someone else has published theirs meanwhile. */
static logctl_status make_draft(struct lmdb_writer *env, const char *path) {
    struct os_file_info held;
    TRY(buffer_assign(&env->target, path, strlen(path) + 1));
    TRY(name_draft(path, &env->draft));
    const char *draft = env->draft.data;
    int error = lc_os_open(draft, OS_CREATE, &env->file.fd);
    TRY(error == 0 ? lc_claim_take(&env->claim, env->file.fd) : cannot_create(error));
    if (!is_named(env->file.fd, draft) || lc_os_describe(env->file.fd, &held) != 0) {
        return LOGCTL_END;
    }
    if (held.links > 1) { /* killed between link and unlink: this is some log's data */
        return FAIL(LOGCTL_E_IO, "cannot create: %s was in the way; try again", draft);
    }
    error = held.size > 0 ? lc_os_resize(env->file.fd, 0) : 0;
    TRY(error == 0 ? lc_lmdb_map(env, draft) : cannot_create(error));
    return commit_empty(env);
}

static void release_old_log(struct lmdb_writer *env) {
    bool is_held = env->old_claim.lock.held;
    lc_claim_release(&env->old_claim);
    if (is_held) {
        lc_os_close(env->old_claim.lock.fd);
    }
}

/* LOGCTL_END if a file that it may not replace has the name by now. */
static logctl_status publish(struct lmdb_writer *env) {
    const char *path = env->target.data;
    lc_lmdb_unmap(env);
    int error = env->old_claim.lock.held ? lc_os_rename_over(env->draft.data, path)
                                         : lc_os_rename_new(env->draft.data, path);
    if (error != 0) {
        return error == EEXIST ? LOGCTL_END : cannot_create(error);
    }
    env->draft.size = 0;
    env->created = !env->old_claim.lock.held;
    release_old_log(env);
    error = lc_os_sync_name(path);
    return error == 0 ? lc_lmdb_map(env, path)
                      : FAIL(LOGCTL_E_IO, "cannot sync its folder: %s", strerror(error));
}

static logctl_status refuse_existing(void) {
    return FAIL(LOGCTL_E_INVALID,
                "it already exists; choose another name, or overwrite it (--overwrite)");
}

logctl_status lc_lmdb_publish(struct lmdb_writer *env) {
    logctl_status status = publish(env);
    return status == LOGCTL_END ? refuse_existing() : status;
}

logctl_status lc_lmdb_open(struct lmdb_writer *env, const char *path, bool create) {
    TRY(check_version());
    logctl_status status = lc_logfile_open(&env->file, path, true);
    if (status == LOGCTL_E_MISSING && create) {
        status = make_draft(env, path);
        status = status == LOGCTL_OK ? publish(env) : status;
        if (status != LOGCTL_END) {
            return status;
        }
        lc_lmdb_close(env);
        status = lc_logfile_open(&env->file, path, true);
    }
    TRY(status);
    TRY(lc_claim_take(&env->claim, env->file.fd));
    TRY(lc_logfile_head(&env->file, &env->head, NULL));
    TRY(lc_lmdb_check(&env->file));
    env->newest = env->file.meta;
    return lc_lmdb_map(env, path);
}

/* A damaged log and an empty file may be overwritten, but no other kind of file. */
static logctl_status lock_old_log(struct lmdb_writer *env, const char *path) {
    struct lmdb_reader old = {0};
    struct os_file_info about;
    logctl_status status = lc_logfile_open(&old, path, true);
    if (status == LOGCTL_E_FORMAT) {
        bool is_empty = lc_os_describe(old.fd, &about) == 0 && about.is_regular && about.size == 0;
        status = is_empty ? LOGCTL_OK : FAIL(status, "not a logctl log, so it is not overwritten");
    }
    if (status == LOGCTL_OK || status == LOGCTL_E_DAMAGED) {
        status = lc_claim_take(&env->old_claim, old.fd);
    }
    old.fd = env->old_claim.lock.held ? -1 : old.fd;
    lc_logfile_close(&old);
    return status;
}

logctl_status lc_lmdb_open_draft(struct lmdb_writer *env, const char *path, bool overwrite) {
    TRY(check_version());
    char real[OS_PATH_BYTES]; /* the program may change its folder before the draft is published */
    int error = lc_os_real_path(path, real);
    TRY(error == 0 ? LOGCTL_OK : cannot_create(error));
    if (lc_os_describe_path(real, &(struct os_file_info){0}) == 0) {
        TRY(overwrite ? lock_old_log(env, real) : refuse_existing());
    }
    logctl_status status = make_draft(env, real);
    TRY(status);
    if (status == LOGCTL_END ||
        (env->old_claim.lock.held && !is_named(env->old_claim.lock.fd, real))) {
        return FAIL(LOGCTL_E_BUSY, "another writer has just made this log; try again");
    }
    error =
        env->old_claim.lock.held ? lc_os_copy_permissions(env->old_claim.lock.fd, env->file.fd) : 0;
    return error == 0 ? LOGCTL_OK : cannot_create(error);
}

bool lc_lmdb_has_draft(const char *path) {
    char real[OS_PATH_BYTES];
    struct buffer draft = {0};
    int fd;
    bool found = lc_os_real_path(path, real) == 0 && name_draft(real, &draft) == LOGCTL_OK &&
                 lc_os_open(draft.data, OS_READ, &fd) == 0;
    if (found) {
        found = lc_has_writer(&(struct lmdb_reader){.fd = fd, .is_shared = lc_os_is_shared(fd)});
        lc_os_close(fd);
    }
    lc_buffer_free(&draft);
    return found;
}

static void remove_own(struct lmdb_writer *env, const char *path) {
    if (env->claim.lock.held && is_named(env->file.fd, path)) {
        lc_lmdb_unmap(env);
        lc_os_remove(path);
    }
}

void lc_lmdb_remove_unused(struct lmdb_writer *env, const char *path) {
    if (env->created && env->head.tick_count == 0 && env->head.trail_end == 0) {
        remove_own(env, path);
    }
}

/* On Windows, LMDB makes the file as long as its map. This cuts off what no commit has reached,
 * if the file is as this writer last knew it. It leaves logctl_error() alone. */
static void trim(const struct lmdb_writer *env) {
    const struct meta_page *newest = &env->newest;
    struct meta_page metas[2];
    struct os_file_info about;
    uint64_t page_size = newest->free.page_size;
    uint64_t used = (newest->last_page + 1) * page_size;
    if (lc_os_describe(env->file.fd, &about) != 0 || about.size <= used) {
        return;
    }
    for (size_t i = 0; i < 2; i++) {
        size_t got;
        if (lc_os_read_at(env->file.fd, &metas[i], sizeof *metas, i * page_size, &got) != 0 ||
            got != sizeof *metas || metas[i].last_page > newest->last_page) {
            return;
        }
    }
    if (memcmp(&metas[newest->header.number], newest, sizeof *newest) == 0) {
        (void)lc_os_resize(env->file.fd, used);
    }
}

void lc_lmdb_close(struct lmdb_writer *env) {
    lc_lmdb_unmap(env);
    if (env->draft.size > 0) {
        remove_own(env, env->draft.data);
    } else if (env->claim.lock.held && env->newest.magic != 0) {
        trim(env);
    }
    release_old_log(env);
    lc_claim_release(&env->claim);
    lc_logfile_close(&env->file);
    lc_lmdb_forget_postponed(env);
    lc_buffer_free(&env->draft);
    lc_buffer_free(&env->target);
    *env = (struct lmdb_writer){.file.fd = -1};
}
