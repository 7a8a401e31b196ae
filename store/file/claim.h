/* Who writes a log. On a local disk its lock says so. On a disk that machines share, the lock may
 * be missing or unseen, so the writer also keeps a claim: a small file beside the log, which a
 * thread rewrites every second. A claim is dead once it has been watched for ten seconds and has
 * not changed, so no two clocks need agree. It is named after the log's inode, so it goes with a
 * rename and not with a copy. */
#ifndef STORE_CLAIM_H
#define STORE_CLAIM_H

#include "lmdb_read.h"

struct claim {
    struct os_lock lock;
    struct heartbeat *heartbeat; /* NULL on a local disk */
};

/* LOGCTL_E_BUSY if the file has a writer. It may first have to watch the claim of a dead one. */
logctl_status lc_claim_take(struct claim *claim, int fd);

/* Fails if this writer stood still for so long that another has taken its place. */
logctl_status lc_claim_check(const struct claim *claim);

void lc_claim_release(struct claim *claim);

/* It may have to watch a claim too. What is read from the file afterwards is at least as new as the
 * answer. */
bool lc_has_writer(const struct lmdb_reader *file);

#endif
