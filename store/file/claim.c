#include "claim.h"

#include "kernels.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define SECOND_NS UINT64_C(1000000000)

enum {
    LOOKS_A_SECOND = 10,
    PATIENCE_S = 10,
    FRESH_S = 5, /* a reader believes a claim of this age without watching it */
    OLD_S = 24 * 60 * 60,
    OLD_PATIENCE_S = 3, /* for a claim that seems that old */
    MAX_HEIRS = 4,
    NAME_BYTES = OS_PATH_BYTES + 64
};

/* The contents of a claim. */
struct beat {
    uint64_t writer;  /* tells it from every other */
    uint64_t node;    /* a hash; 0 if it is not known */
    uint64_t process; /* on that node */
    uint64_t uptime;  /* in nanoseconds, by the node's clock that never goes back */
    int64_t date;     /* in seconds since 1970 */
};

struct heartbeat {
    int log;
    struct beat own;
    struct os_mutex renewing;
    struct os_thread thread;
    struct os_event stop;
};

static struct beat own_beat(void) {
    char node[OS_NODE_BYTES];
    struct beat beat = {.process = lc_os_identify(node), .uptime = lc_os_now_ns()};
    beat.node = node[0] ? checksum(node, sizeof node, 0) : 0;
    beat.writer = checksum(&beat, sizeof beat, (uintptr_t)&beat);
    return beat;
}

/* ---- The claim's file ----------------------------------------------------------------------- */

static int name_claim(int log, char name[NAME_BYTES]) {
    struct os_file_info about;
    int error = lc_os_describe(log, &about);
    error = error ? error : lc_os_find_folder(log, name);
    if (error == 0) {
        size_t size = strlen(name);
        snprintf(name + size, NAME_BYTES - size, ".logctl-writer-%" PRIu64, about.inode);
    }
    return error;
}

/* One whose writer has not filled it yet reads as zeros. */
static int read_claim(const char *name, struct beat *beat) {
    int fd;
    *beat = (struct beat){0};
    int error = lc_os_open(name, OS_READ, &fd);
    if (error == 0) {
        error = lc_os_read_at(fd, beat, sizeof *beat, 0, &(size_t){0});
        lc_os_close(fd);
    }
    return error;
}

/* Closing the file sends it to the server. */
static int write_claim(const char *name, enum os_access access, struct beat beat) {
    int fd;
    int error = lc_os_open(name, access, &fd);
    if (error == 0) {
        beat.uptime = lc_os_now_ns();
        beat.date = lc_os_date();
        error = lc_os_write_at(fd, &beat, sizeof beat, 0);
        lc_os_close(fd);
        if (error != 0 && access == OS_CREATE_NEW) {
            lc_os_remove(name);
        }
    }
    return error;
}

/* ---- Judging a claim ------------------------------------------------------------------------ */

/* For some nodes, half of the hash and a second of uptime that has surely passed there. So the
 * claims of a job's many processes need not each be watched. */
static _Atomic uint64_t outlived[256];

static _Atomic uint64_t *outlived_on(const struct beat *beat) {
    return &outlived[beat->node % (sizeof outlived / sizeof *outlived)];
}

static uint64_t moment_of(const struct beat *beat) {
    return (beat->node & ~(uint64_t)UINT32_MAX) | (uint32_t)(beat->uptime / SECOND_NS);
}

static bool is_known_dead(const struct beat *beat) {
    uint64_t known = *outlived_on(beat);
    return beat->node != 0 && ((beat->node == own_beat().node && lc_os_is_gone(beat->process)) ||
                               (known >> 32 == beat->node >> 32 && moment_of(beat) <= known));
}

static uint64_t age_of(const struct beat *beat) {
    uint64_t now = (uint64_t)lc_os_date();
    uint64_t then = (uint64_t)beat->date;
    return now > then ? now - then : then - now;
}

/* Looks are counted and not timed, since a server that stalls holds up the writer too. */
static bool stays_silent(const char *name, const struct beat *beat) {
    struct os_event never = {0};
    unsigned seconds = beat->date != 0 && age_of(beat) > OLD_S ? OLD_PATIENCE_S : PATIENCE_S;
    for (unsigned look = 0; look < seconds * LOOKS_A_SECOND; look++) {
        for (uint64_t until = lc_os_now_ns() + SECOND_NS / LOOKS_A_SECOND;
             lc_os_now_ns() < until;) {
            lc_os_event_wait(&never, 0, until);
        }
        struct beat now;
        if (read_claim(name, &now) != 0 || memcmp(&now, beat, sizeof now) != 0) {
            return false;
        }
    }
    *outlived_on(beat) = moment_of(beat) + seconds / 3;
    return true;
}

/* A claim that cannot be read may be a live one. */
static bool is_claimed(int log) {
    char name[NAME_BYTES];
    struct beat beat;
    int error = name_claim(log, name);
    if (error != 0) {
        return false;
    }
    error = read_claim(name, &beat);
    if (error == 0 &&
        (is_known_dead(&beat) || (age_of(&beat) > FRESH_S && stays_silent(name, &beat)))) {
        return false;
    }
    return (error != 0 ? error : read_claim(name, &beat)) != ENOENT;
}

bool lc_has_writer(const struct lmdb_reader *file) {
    bool found = lc_os_is_locked(file->fd) || (file->is_shared && is_claimed(file->fd));
    lc_lmdb_catch_up(file);
    return found;
}

/* ---- Holding a claim ------------------------------------------------------------------------ */

/* EAGAIN if another writer has it. Only the heir of a dead claim may replace it, and that is
 * whoever holds the claim of the same name with a + after it. */
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_HEIRS deep
static int take(const char *name, const struct beat *own, int heirs) {
    int error = write_claim(name, OS_CREATE_NEW, *own);
    if (error != EEXIST || heirs == MAX_HEIRS) {
        return error;
    }
    struct beat old;
    struct beat now;
    error = read_claim(name, &old);
    if (error != 0 || !(is_known_dead(&old) || stays_silent(name, &old))) {
        error = write_claim(name, OS_CREATE_NEW, *own); /* its writer may just have closed */
        return error == EEXIST ? EAGAIN : error;
    }
    char heir[NAME_BYTES];
    bool fits = snprintf(heir, sizeof heir, "%s+", name) < (int)sizeof heir;
    error = fits ? take(heir, own, heirs + 1) : ENAMETOOLONG;
    if (error != 0) {
        return error;
    }
    bool is_unchanged = read_claim(name, &now) == 0 && memcmp(&now, &old, sizeof now) == 0;
    error = is_unchanged ? lc_os_rename_over(heir, name) : EAGAIN;
    if (error != 0) {
        lc_os_remove(heir);
    }
    return error;
}

/* False if the claim is another writer's. A missing one is made again, as when the log has been
 * moved to another folder. A failure of the disk is left for the log's own writes to report. */
static bool renew(struct heartbeat *heartbeat) {
    char name[NAME_BYTES];
    struct beat found = heartbeat->own;
    lc_os_mutex_lock(&heartbeat->renewing);
    int error = name_claim(heartbeat->log, name);
    error = error ? error : read_claim(name, &found);
    bool is_lost = error == 0 && found.writer != heartbeat->own.writer;
    if (!is_lost && (error == 0 || error == ENOENT)) {
        is_lost = write_claim(name, error ? OS_CREATE_NEW : OS_WRITE, heartbeat->own) == EEXIST;
    }
    lc_os_mutex_unlock(&heartbeat->renewing);
    return !is_lost;
}

static void *keep_beating(void *argument) {
    struct heartbeat *heartbeat = argument;
    for (;;) {
        lc_os_event_wait(&heartbeat->stop, 0, lc_os_now_ns() + SECOND_NS);
        if (heartbeat->stop.count > 0 || !renew(heartbeat)) {
            return NULL;
        }
    }
}

static void remove_claim(const struct heartbeat *heartbeat) {
    char name[NAME_BYTES];
    struct beat found;
    if (name_claim(heartbeat->log, name) == 0 && read_claim(name, &found) == 0 &&
        found.writer == heartbeat->own.writer) {
        lc_os_remove(name);
    }
}

static int start_heartbeat(struct claim *claim, int fd) {
    char name[NAME_BYTES];
    struct heartbeat *heartbeat = calloc(1, sizeof *heartbeat);
    if (heartbeat == NULL) {
        return ENOMEM;
    }
    heartbeat->log = fd;
    heartbeat->own = own_beat();
    int error = name_claim(fd, name);
    error = error ? error : take(name, &heartbeat->own, 0);
    if (error == 0) {
        lc_os_mutex_init(&heartbeat->renewing);
        error = lc_os_thread_start(&heartbeat->thread, "logctl-claim", keep_beating, heartbeat);
        if (error == 0) {
            claim->heartbeat = heartbeat;
            lc_os_forget_cached(fd);
            return 0;
        }
        lc_os_mutex_free(&heartbeat->renewing);
        remove_claim(heartbeat);
    }
    free(heartbeat);
    return error;
}

logctl_status lc_claim_take(struct claim *claim, int fd) {
    bool is_shared = lc_os_is_shared(fd);
    int error = lc_os_lock(fd, &claim->lock);
    if (error == 0 && is_shared) {
        error = start_heartbeat(claim, fd);
    }
    if (error == 0) {
        return LOGCTL_OK;
    }
    lc_os_unlock(&claim->lock);
    return error == EAGAIN
               ? FAIL(LOGCTL_E_BUSY, "another writer has this log open; wait for it to "
                                     "finish, or write to another log")
               : FAIL(LOGCTL_E_IO, "cannot %s: %s",
                      is_shared ? "put a claim in its folder" : "lock", strerror(error));
}

logctl_status lc_claim_check(const struct claim *claim) {
    if (claim->heartbeat == NULL) {
        return LOGCTL_OK;
    }
    lc_os_forget_cached(claim->lock.fd);
    return renew(claim->heartbeat)
               ? LOGCTL_OK
               : FAIL(LOGCTL_E_BUSY,
                      "another writer took the log over while this one stood still, "
                      "so its later ticks are not stored; record them in another log");
}

/* A forked child has neither the lock nor the thread. */
void lc_claim_release(struct claim *claim) {
    struct heartbeat *heartbeat = claim->heartbeat;
    if (heartbeat != NULL && claim->lock.held) {
        lc_os_event_signal(&heartbeat->stop);
        lc_os_thread_join(&heartbeat->thread);
        lc_os_mutex_free(&heartbeat->renewing);
        remove_claim(heartbeat);
    }
    free(heartbeat);
    claim->heartbeat = NULL;
    lc_os_unlock(&claim->lock);
}
