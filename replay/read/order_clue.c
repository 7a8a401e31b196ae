#include "order_clue.h"

#include "order_scan.h"

struct order_search {
    struct order_scan scans[2];
    struct slots partners[2]; /* each table's number in the other log, or NOT_FOUND to pass over */
    uint64_t offset;
};

static logctl_status pair_tables(struct order_search *search,
                                 bool (*counts)(void *context, const char *table), void *context) {
    for (size_t side = 0; side < 2; side++) {
        const logctl_codebook *own = &search->scans[side].log->codebook;
        for (logctl_table table = 0; table < logctl_table_count(own); table++) {
            const char *name = logctl_table_at(own, table)->name;
            logctl_table partner = NOT_FOUND;
            if (counts == NULL || counts(context, name)) {
                (void)logctl_find_table(&search->scans[!side].log->codebook, name, &partner);
            }
            TRY(slots_add(&search->partners[side], partner));
        }
    }
    return LOGCTL_OK;
}

/* Moves both to the first tick from `from` on that both recorded. */
static logctl_status next_common(struct order_search *search, uint64_t from, bool *has_skipped) {
    struct order_scan *a = &search->scans[0];
    struct order_scan *b = &search->scans[1];
    for (*has_skipped = false;; *has_skipped = true) {
        logctl_status status =
            a->has_tick && a->tick >= from ? LOGCTL_OK : lc_order_scan_next(a, from);
        if (status == LOGCTL_OK && !(b->has_tick && b->tick >= from + search->offset)) {
            status = lc_order_scan_next(b, from + search->offset);
        }
        if (status != LOGCTL_OK || a->tick + search->offset == b->tick) {
            return status;
        }
        from = max_size(a->tick, b->tick - search->offset);
    }
}

static uint32_t order_of(const struct order_search *search, size_t side, logctl_table table) {
    return lc_order_scan_of(&search->scans[side], table);
}

/* The next change to that table in the scan's tick, or NULL. */
static const struct order_change *change_to(const struct order_scan *scan, logctl_table table,
                                            const struct order_change *from) {
    for (; from != NULL && (const void *)from < buffer_end(&scan->changes); from++) {
        if (from->table == table) {
            return from;
        }
    }
    return NULL;
}

/* The first of one side's changes to a table that the other side does not share. The runs may pass
 * through other orders within a tick, so the whole series counts, unless only the `ends` do. */
static const struct order_change *first_unshared(const struct order_search *search, size_t side,
                                                 logctl_table table, bool ends) {
    const struct order_scan *own = &search->scans[side];
    const struct order_scan *other = &search->scans[!side];
    logctl_table partner = slots_data(&search->partners[side])[table];
    if (partner == NOT_FOUND || order_of(search, side, table) == ORDER_UNKNOWN ||
        order_of(search, !side, partner) == ORDER_UNKNOWN ||
        (ends && order_of(search, side, table) == order_of(search, !side, partner))) {
        return NULL;
    }
    const struct order_change *mine = change_to(own, table, own->changes.data);
    const struct order_change *theirs = change_to(other, partner, other->changes.data);
    while (mine != NULL && theirs != NULL && mine->order == theirs->order) {
        mine = change_to(own, table, mine + 1);
        theirs = change_to(other, partner, theirs + 1);
    }
    return mine;
}

/* A log's first phase writes what came before it too, and a pruned log's first tick is one phase.
 */
static void pass_over_different(struct order_search *search) {
    for (size_t side = 0; side < 2; side++) {
        struct order_change *changes = search->scans[side].changes.data;
        for (size_t i = 0; i < search->scans[side].changes.size / sizeof *changes; i++) {
            changes[i].table = changes[i].step == 0 ? NOT_FOUND : changes[i].table;
        }
    }
    for (logctl_table table = 0; table < slots_count(&search->partners[0]); table++) {
        logctl_table partner = slots_data(&search->partners[0])[table];
        if (partner != NOT_FOUND && (order_of(search, 0, table) != order_of(search, 1, partner) ||
                                     (first_unshared(search, 0, table, false) &&
                                      first_unshared(search, 1, partner, false)))) {
            slots_data(&search->partners[0])[table] = NOT_FOUND;
            slots_data(&search->partners[1])[partner] = NOT_FOUND;
        }
    }
}

static bool same_changes(const struct order_search *search) {
    const struct order_change *a = search->scans[0].changes.data;
    const struct order_change *b = search->scans[1].changes.data;
    bool same = search->scans[0].changes.size == search->scans[1].changes.size;
    for (size_t i = 0; same && i < search->scans[0].changes.size / sizeof *a; i++) {
        logctl_table partner = slots_data(&search->partners[0])[a[i].table];
        same = partner == NOT_FOUND ? slots_data(&search->partners[1])[b[i].table] == NOT_FOUND
                                    : partner == b[i].table && a[i].order == b[i].order;
    }
    return same;
}

static bool find_in_tick(const struct order_search *search, bool ends, struct order_clue *clue) {
    *clue = (struct order_clue){.step = NOT_FOUND};
    for (size_t side = 0; side < 2; side++) {
        const struct order_scan *scan = &search->scans[side];
        const struct order_change *changes = scan->changes.data;
        for (size_t i = 0; i < scan->changes.size / sizeof *changes; i++) {
            const struct order_change *own = first_unshared(search, side, changes[i].table, ends);
            if (own != NULL && own->step < clue->step) {
                *clue = (struct order_clue){logctl_table_at(&scan->log->codebook, own->table)->name,
                                            own->phase, search->scans[0].tick, own->step, side};
            }
        }
    }
    return clue->table != NULL;
}

/* Goes on from the scans' tick. */
static logctl_status find_onward(struct order_search *search, uint64_t to,
                                 struct order_clue *clue) {
    const struct order_scan *scans = search->scans;
    logctl_status status = LOGCTL_OK;
    while (status == LOGCTL_OK && scans[0].tick < to) {
        bool has_skipped;
        uint64_t from = min_size(lc_order_scan_quiet_until(&scans[0]),
                                 lc_order_scan_quiet_until(&scans[1]) - search->offset);
        status = next_common(search, from, &has_skipped);
        if (status == LOGCTL_OK && scans[0].tick <= to && !same_changes(search) &&
            find_in_tick(search, has_skipped, clue)) {
            return LOGCTL_OK;
        }
    }
    return status < 0 ? status : LOGCTL_END;
}

static logctl_status start_at(struct order_search *search, uint64_t from) {
    lc_order_scan_restart(&search->scans[0]);
    lc_order_scan_restart(&search->scans[1]);
    return next_common(search, from, &(bool){false});
}

static bool orders_agree(const struct order_search *search) {
    for (logctl_table table = 0; table < slots_count(&search->partners[0]); table++) {
        logctl_table partner = slots_data(&search->partners[0])[table];
        uint32_t a = order_of(search, 0, table);
        uint32_t b = partner == NOT_FOUND ? a : order_of(search, 1, partner);
        if (a != b && a != ORDER_UNKNOWN && b != ORDER_UNKNOWN) {
            return false;
        }
    }
    return true;
}

/* Reading orders costs several times as much as reading hashes. So the search begins near `to`, and
 * begins again further back until the orders agree through the first half of its ticks. */
static logctl_status find(struct order_search *search, uint64_t from, uint64_t to,
                          struct order_clue *clue) {
    enum { NEAR_TICKS = 256, WIDENING = 4 };
    logctl_status status = start_at(search, from);
    if (status != LOGCTL_OK) {
        return status;
    }
    pass_over_different(search);
    for (uint64_t span = NEAR_TICKS; span < (to - from) / WIDENING; span *= WIDENING) {
        status = start_at(search, to - span);
        TRY(status);
        if (status == LOGCTL_OK && search->scans[0].tick < to - span / 2 && orders_agree(search)) {
            status = find_onward(search, to, clue);
            if (status != LOGCTL_OK || clue->tick >= to - span / 2) {
                return status;
            }
        }
    }
    TRY(start_at(search, from));
    return find_onward(search, to, clue);
}

logctl_status lc_find_order_clue(logctl_log *a, logctl_log *b, uint64_t from, uint64_t to,
                                 int64_t offset, bool (*counts)(void *context, const char *table),
                                 void *context, struct order_clue *clue) {
    if (a->parts != NULL || b->parts != NULL) { /* each part has an order of its own */
        return LOGCTL_END;
    }
    struct order_search search = {{{.log = a}, {.log = b}}, .offset = (uint64_t)offset};
    logctl_status status = pair_tables(&search, counts, context);
    status = status < 0 ? status : find(&search, from, to, clue);
    for (size_t side = 0; side < 2; side++) {
        lc_order_scan_free(&search.scans[side]);
        lc_buffer_free(&search.partners[side].buffer);
    }
    return status;
}
