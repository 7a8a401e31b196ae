/* Writing a log through LMDB: the one writer's lock, atomic creation and replacement, and
 * transactions.
 *
 * Only the writer opens LMDB (see lmdb_read.h), and its claim (claim.h) excludes any other,
 * in this process too. So LMDB runs without its lock file, and no two envs ever share a file. */
#ifndef STORE_LMDB_WRITE_H
#define STORE_LMDB_WRITE_H

#include "claim.h"
#include "logfile.h"
#include "truncations.h"

#include <lmdb.h>

#define DRAFT_SUFFIX ".logctl-new"

struct trail;

struct lmdb_writer {
    struct lmdb_reader file;
    struct claim claim;
    MDB_env *lmdb;
    struct head head;
    bool created;     /* by this writer */
    bool keeps_trail; /* pruning does, even in a log that has none so far */
    /* Makes the trail of some of the file's ticks. That may take a replay, which is a later room's.
     */
    logctl_status (*make_trail)(int fd, uint64_t first, uint64_t last, struct trail *trail);
    struct meta_page newest; /* as this writer last left or found it; zero in a new file */
    bool may_spend; /* of the records given, only the headers are read after their commit */
    /* While it postpones, a commit only moves `head`, and its edits wait for the first real one. */
    bool postpones;
    struct buffer postponed; /* struct edit, each with a record of its own */
    struct truncation cut;   /* the latest that is not stored yet */
    /* A draft is a new log that has another name until it is published. */
    struct buffer draft, target; /* their paths; `draft` is empty if there is none */
    struct claim old_claim;      /* on the log that it will replace */
};

/* Puts a record under its kind and last tick; with no record, deletes a kind's ticks from..to. */
struct edit {
    const struct record_header *record;
    enum record_kind kind;
    uint64_t from, to;
};

/* lmdb_write.c */

/* Opens LMDB on the file that is held, which `path` must name. */
logctl_status lc_lmdb_map(struct lmdb_writer *env, const char *path);

/* On Windows, a file cannot be renamed, removed or shortened while LMDB has it open. */
void lc_lmdb_unmap(struct lmdb_writer *env);

/* Makes the edits and the new head durable in one transaction, or changes nothing. */
logctl_status lc_lmdb_commit(struct lmdb_writer *env, struct head head, const struct edit *edits,
                             size_t count);

/* Fails if the file has been deleted, or if another program has written over it. */
logctl_status lc_lmdb_check_file(const struct lmdb_writer *env);

void lc_lmdb_forget_postponed(struct lmdb_writer *env);

/* lmdb_open.c */

/* Locks the log and checks its tree. If it is missing, it is created or is LOGCTL_E_MISSING. */
logctl_status lc_lmdb_open(struct lmdb_writer *env, const char *path, bool create);

/* Starts a draft. If there is a log at `path` it is locked or, unless `overwrite`, refused. */
logctl_status lc_lmdb_open_draft(struct lmdb_writer *env, const char *path, bool overwrite);

/* Gives a draft its name. */
logctl_status lc_lmdb_publish(struct lmdb_writer *env);

/* Whether a draft of the log at `path` is being written. */
bool lc_lmdb_has_draft(const char *path);

/* Removes the log if this writer created it, it has no ticks, and `path` still leads to it. */
void lc_lmdb_remove_unused(struct lmdb_writer *env, const char *path);

/* Also removes a draft. */
void lc_lmdb_close(struct lmdb_writer *env);

#endif
