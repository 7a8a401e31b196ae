/* Rows and columns that a tick has had already. An ECS may record every table after each system,
 * though a system changes few of them. A repeat is not kept, and the flusher need not look at it.
 */
#include "writes.h"

#include "hash.h"

enum { LEAST_REMEMBERED = 64 };

/* Makes room for one more, with open addressing. Growing forgets, which costs only this tick. */
static logctl_status make_room(logctl_writer *lane) {
    size_t size = lane->remembered.size;
    if (2 * lane->remembered_count * sizeof(struct remembered_op) >= size) {
        lane->remembered.size = lane->remembered_count = 0;
        TRY(buffer_resize(&lane->remembered,
                          max_size(2 * size, LEAST_REMEMBERED * sizeof(struct remembered_op))));
    }
    return LOGCTL_OK;
}

/* The place with that name, whose `at` is 0 if it is new; or NULL if there is no memory. */
static struct remembered_op *place_for(logctl_writer *lane, uint64_t name) {
    if (make_room(lane) < 0) {
        return NULL;
    }
    struct remembered_op *places = lane->remembered.data;
    size_t mask = lane->remembered.size / sizeof *places - 1;
    size_t i = hash_mix(name) & mask;
    for (; places[i].at != 0 && places[i].tick == lane->forgotten; i = (i + 1) & mask) {
        if (places[i].name == name) {
            return &places[i];
        }
    }
    lane->remembered_count++;
    places[i] = (struct remembered_op){name, lane->forgotten, 0};
    return &places[i];
}

/* The op at that place in the tick, if it has these contents. */
static const struct op *recall(const logctl_writer *lane, size_t at, struct op op,
                               const void *payload) {
    if (at == 0) {
        return NULL;
    }
    const struct op *earlier = lane_op(lane, at);
    bool is_alike = earlier->kind == op.kind && earlier->id == op.id && earlier->b == op.b &&
                    (op.kind == OP_COLUMN ? op_rows(earlier) == lane_op(lane, lane->rows_at)
                                          : earlier->a == op.a);
    return is_alike && (op.kind == OP_RANGE || memcmp(earlier + 1, payload, op.b) == 0) ? earlier
                                                                                        : NULL;
}

static size_t remember_next(const logctl_writer *lane, struct remembered_op *place) {
    size_t at = (size_t)(lane->at - lane->start) + 1;
    if (place != NULL) {
        place->at = at;
    }
    return at;
}

logctl_status lc_put_rows_op(logctl_writer *lane, struct op rows, const uint64_t *rids) {
    size_t size = rows.kind == OP_RIDS ? rows.b : 0;
    if (recall(lane, lane->rows_at, rows, rids) != NULL) { /* as for all but a table's first key */
        return LOGCTL_OK;
    }
    struct remembered_op *place = place_for(lane, (size > 0 ? *rids : rows.a) + (rows.b << 32));
    size_t at = place != NULL ? place->at : 0;
    if (at == lane->rows_at || recall(lane, at, rows, rids) == NULL) {
        TRY(lane_reserve(lane, sizeof rows + size));
        at = remember_next(lane, place);
        char *payload = lane_put(lane, rows, size);
        if (size > 0 && payload != (const char *)rids) {
            copy_payload(payload, rids, size);
        }
    }
    lane->rows_at = at;
    return LOGCTL_OK;
}

void lc_put_values(logctl_writer *lane, logctl_key key, const void *values, size_t size) {
    bool may_repeat = lane->index == 0 && lane->owner->revolver.codebook.phases.names.count > 0;
    struct remembered_op *place =
        may_repeat ? place_for(lane, ~(key + ((uint64_t)lane->rows_at << 16))) : NULL;
    const struct op *earlier =
        recall(lane, place != NULL ? place->at : 0, (struct op){OP_COLUMN, key, 0, size}, values);
    if (earlier != NULL) {
        size_t back = (size_t)(lane->at - (const char *)earlier);
        lane_put(lane, (struct op){.kind = OP_AGAIN, .a = back}, 0);
        return;
    }
    remember_next(lane, place);
    char *payload = put_column(lane, key, false, size);
    if ((uintptr_t)values - (uintptr_t)payload >= (size_t)(lane->end - payload)) {
        copy_payload(payload, values, size);
    } else if (payload != values) {
        memmove(payload, values, size);
    }
}
