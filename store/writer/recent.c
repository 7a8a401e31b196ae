/* The sim thread's side of the recent ticks: finishing, confirming and dropping them, and asking
 * for their hashes. revolver.h has the protocol. */
#include "revolver.h"

#include <inttypes.h>

static void confirm_before(struct revolver *revolver, uint64_t serial) {
    struct recent *recent = &revolver->recent;
    if (serial <= recent->confirmed) {
        return;
    }
    recent->confirmed = serial;
    if (serial > recent->oldest + LOGCTL_RECENT_HASHES) {
        recent->oldest = serial - LOGCTL_RECENT_HASHES;
    }
    atomic_store_explicit(&revolver_chamber(revolver)->confirmed,
                          recent_mark(recent, serial - 1)->end, memory_order_release);
    if (atomic_load_explicit(&revolver->is_drowsy, memory_order_relaxed)) {
        lc_os_event_signal(&revolver->wake_flusher);
    }
}

static void vouch_before(struct revolver *revolver, uint64_t serial) {
    struct recent *recent = &revolver->recent;
    if (serial > recent->sure) {
        recent->sure = serial;
        uint64_t tick = recent_mark(recent, serial - 1)->tick;
        atomic_store_explicit(&revolver->unsure_from, tick + (tick < UINT64_MAX),
                              memory_order_relaxed);
    }
    confirm_before(revolver, serial);
}

void lc_recent_force(struct revolver *revolver) {
    confirm_before(revolver, revolver->recent.finished);
}

/* Confirms what the flusher has claimed, if anything, and gives the frontier without the claim. */
static size_t accept_claim(struct revolver *revolver) {
    size_t frontier = revolver->frontier;
    if (frontier & FRONTIER_CLAIMED) {
        lc_recent_force(revolver);
        frontier &= ~(size_t)FRONTIER_CLAIMED;
        revolver->frontier = frontier;
    }
    return frontier;
}

bool lc_recent_move_frontier(struct revolver *revolver, uint64_t filling, size_t length) {
    size_t expected =
        atomic_load_explicit(&revolver->frontier, memory_order_relaxed) & ~(size_t)FRONTIER_CLAIMED;
    if (atomic_compare_exchange_strong(&revolver->frontier, &expected,
                                       length | (filling % 2 == 0 ? 0 : FRONTIER_ODD))) {
        return true;
    }
    accept_claim(revolver);
    return false;
}

void lc_recent_finish(struct revolver *revolver, uint64_t tick, size_t end) {
    struct recent *recent = &revolver->recent;
    while (!lc_recent_move_frontier(revolver, revolver->filling, end)) {
    }
    *recent_mark(recent, recent->finished++) = (struct tick_mark){tick, end};
    if (recent->finished > revolver->options.rollback_ticks) {
        vouch_before(revolver, recent->finished - revolver->options.rollback_ticks);
    }
}

/* The serial that follows the remembered ticks up to `tick`. */
static uint64_t serial_after(const struct recent *recent, uint64_t tick) {
    uint64_t low = recent->oldest;
    for (uint64_t high = recent->finished; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (recent_mark(recent, middle)->tick <= tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void lc_recent_confirm(struct revolver *revolver, uint64_t tick) {
    vouch_before(revolver, serial_after(&revolver->recent, tick));
}

bool lc_recent_drop_unconfirmed(struct revolver *revolver, uint64_t tick) {
    struct recent *recent = &revolver->recent;
    uint64_t kept = serial_after(recent, tick);
    while (kept >= recent->confirmed) {
        size_t end = kept > recent->confirmed ? recent_mark(recent, kept - 1)->end
                                              : revolver_chamber(revolver)->confirmed;
        if (lc_recent_move_frontier(revolver, revolver->filling, end)) {
            recent->finished = kept;
            return true;
        }
    }
    return false;
}

void lc_recent_drop_stored(struct revolver *revolver, uint64_t tick) {
    assert(!revolver->running);
    struct recent *recent = &revolver->recent;
    while (!lc_recent_move_frontier(revolver, revolver->filling,
                                    revolver_chamber(revolver)->confirmed)) {
    }
    recent->finished = recent->confirmed = serial_after(recent, tick);
    revolver->flusher.hashed = recent->finished;
    recent->sure = min_size(recent->sure, recent->finished);
    revolver->unsure_from = min_size(revolver->unsure_from, recent->finished > 0 ? tick + 1 : 0);
}

void lc_recent_begin_at(struct revolver *revolver, uint64_t tick, uint64_t hash) {
    struct recent *recent = &revolver->recent;
    if (recent->finished == recent->oldest) {
        recent_mark(recent, recent->finished)->tick = tick;
        recent->hashes[recent->finished & recent->mask] = hash;
        revolver->flusher.hashed = recent->confirmed = ++recent->finished;
        vouch_before(revolver, recent->finished);
    }
}

logctl_status lc_recent_find(struct revolver *revolver, uint64_t tick, uint64_t *serial) {
    const struct recent *recent = &revolver->recent;
    const char *why = NULL;
    accept_claim(revolver);
    uint64_t after = serial_after(recent, tick);
    if (after == recent->oldest && after < recent->finished) {
        return FAIL(LOGCTL_E_RANGE,
                    "%s: tick %" PRIu64 " is before the oldest whose hash the writer has, %" PRIu64
                    "; read earlier hashes from the log",
                    revolver->committer.sink.name, tick, recent_mark(recent, after)->tick);
    }
    if (after == recent->oldest || recent_mark(recent, after - 1)->tick != tick) {
        why = "is not recorded; ask for a tick that was ended";
    } else if (after > recent->confirmed) {
        why = "is not confirmed; ask later, or call logctl_confirm";
    }
    *serial = after - 1;
    return why == NULL ? LOGCTL_OK
                       : FAIL(LOGCTL_E_RANGE, "%s: tick %" PRIu64 " has no hash, since it %s",
                              revolver->committer.sink.name, tick, why);
}
