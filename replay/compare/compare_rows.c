/* Decides which rows are compared, and which of the cells that differ are the largest. */
#include "compare.h"
#include "row_order.h"

#include <stdlib.h>

/* Numbers come before strings. */
static int rid_value_order(const void *left, const void *right) {
    const logctl_value *a = left;
    const logctl_value *b = right;
    if (a->type != b->type) {
        return a->type == LOGCTL_STR ? 1 : -1;
    }
    return a->type == LOGCTL_STR ? str_order(a->as.str, b->as.str)
                                 : rid_order(a->as.bits, b->as.bits);
}

logctl_status lc_rids_init(struct buffer *rids, const logctl_compare_options *options) {
    for (size_t i = 0; i < options->rid_count; i++) {
        if (options->rids[i].type != LOGCTL_U64 && options->rids[i].type != LOGCTL_STR) {
            return FAIL(LOGCTL_E_INVALID, "rid %zu to compare must be a u64 or a str", i);
        }
        TRY(buffer_append(rids, &options->rids[i], sizeof(logctl_value)));
        TRY(lc_values_keep((logctl_value *[]){(logctl_value *)rids->data + i}, 1));
    }
    if (options->rid_count == 0) {
        return LOGCTL_OK;
    }
    logctl_value *values = rids->data;
    qsort(values, options->rid_count, sizeof *values, rid_value_order);
    size_t count = 1;
    for (size_t i = 1; i < options->rid_count; i++) {
        if (rid_value_order(&values[count - 1], &values[i]) == 0) {
            lc_value_free(&values[i]);
        } else {
            values[count++] = values[i];
        }
    }
    rids->size = count * sizeof *values;
    return LOGCTL_OK;
}

bool lc_rids_have(const struct buffer *rids, logctl_value rid) {
    return bsearch(&rid, rids->data, rids->size / sizeof rid, sizeof rid, rid_value_order) != NULL;
}

void lc_rids_free(struct buffer *rids) {
    for (size_t i = 0; i < rids->size / sizeof(logctl_value); i++) {
        lc_value_free((logctl_value *)rids->data + i);
    }
    lc_buffer_free(rids);
}

static int rank_order(const void *left, const void *right) {
    const struct ranked_cell *a = left;
    const struct ranked_cell *b = right;
    if (a->weight.kind != b->weight.kind) {
        return a->weight.kind > b->weight.kind ? -1 : 1;
    }
    if (a->weight.size != b->weight.size) {
        return a->weight.size > b->weight.size ? -1 : 1;
    }
    if (a->weight.rest != b->weight.rest) {
        return a->weight.rest > b->weight.rest ? -1 : 1;
    }
    return a->key != b->key ? rid_order(a->key, b->key) : rid_value_order(&a->rid, &b->rid);
}

void lc_ranking_settle(struct ranking *ranking) {
    size_t count = ranking->cells.size / sizeof(struct ranked_cell);
    if (count > 0) {
        qsort(ranking->cells.data, count, sizeof(struct ranked_cell), rank_order);
    }
    ranking->is_full = count >= ranking->limit;
    ranking->cells.size = min_size(count, ranking->limit) * sizeof(struct ranked_cell);
}

/* Cells gather until there are twice as many as are wanted, and then the lesser half goes. */
logctl_status lc_ranking_offer(struct ranking *ranking, const struct ranked_cell *cell) {
    const struct ranked_cell *cells = ranking->cells.data;
    if (ranking->is_full && rank_order(cell, &cells[ranking->limit - 1]) > 0) {
        return LOGCTL_OK;
    }
    TRY(buffer_append(&ranking->cells, cell, sizeof *cell));
    if (ranking->cells.size / sizeof *cell / 2 >= ranking->limit) {
        lc_ranking_settle(ranking);
    }
    return LOGCTL_OK;
}
