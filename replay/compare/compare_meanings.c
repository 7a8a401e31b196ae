/* Where two logs give equal values different meanings, which no hash shows. A log that declares no
 * shape, labels or scale, such as one read back from CSV, contradicts nothing. */
#include "compare.h"

#include <stdlib.h>

static bool shapes_differ(const uint64_t *a, uint32_t a_rank, const uint64_t *b, uint32_t b_rank) {
    return a_rank > 0 && b_rank > 0 && (a_rank != b_rank || memcmp(a, b, a_rank * sizeof *a) != 0);
}

struct bounds lc_key_bounds(const logctl_key_info *a, const logctl_key_info *b) {
    return (struct bounds){
        .is_half = a->is_half || b->is_half,
        .is_reference = a->is_reference || b->is_reference,
        .scales = {a->scale ? a->scale : b->scale, b->scale ? b->scale : a->scale}};
}

struct listed_label {
    int64_t value;
    size_t place; /* among A's labels and then B's */
    const char *name;
};

static int value_order(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static int label_order(const void *left, const void *right) {
    const struct listed_label *a = left;
    const struct listed_label *b = right;
    return a->value != b->value ? value_order(&a->value, &b->value)
                                : (a->place > b->place) - (a->place < b->place);
}

/* Of a log's labels for one value, the first counts. */
static logctl_status list_relabelled(struct key_pair *pair, struct listed_label *labels,
                                     size_t count) {
    qsort(labels, count, sizeof *labels, label_order);
    for (size_t i = 0; i < count;) {
        int64_t value = labels[i].value;
        const char *names[SIDES] = {NULL, NULL};
        for (; i < count && labels[i].value == value; i++) {
            int side = labels[i].place < pair->infos[SIDE_A]->label_count ? SIDE_A : SIDE_B;
            names[side] = names[side] ? names[side] : labels[i].name;
        }
        if (!names[SIDE_A] || !names[SIDE_B] || strcmp(names[SIDE_A], names[SIDE_B]) != 0) {
            TRY(buffer_append(&pair->relabelled, &value, sizeof value));
        }
    }
    return LOGCTL_OK;
}

logctl_status lc_pair_find_clashes(struct key_pair *pair,
                                   const logctl_codebook *const books[SIDES]) {
    const logctl_key_info *a = pair->infos[SIDE_A];
    const logctl_key_info *b = pair->infos[SIDE_B];
    if (!pair->has_key[SIDE_A] || !pair->has_key[SIDE_B]) {
        return LOGCTL_OK;
    }
    const logctl_table_info *in_a = logctl_table_at(books[SIDE_A], a->table);
    const logctl_table_info *in_b = logctl_table_at(books[SIDE_B], b->table);
    pair->shapes_differ = shapes_differ(a->shape, a->rank, b->shape, b->rank) ||
                          shapes_differ(in_a->shape, in_a->rank, in_b->shape, in_b->rank);
    pair->scales_differ = a->scale != 0 && b->scale != 0 && a->scale != b->scale;
    if (a->label_count == 0 || b->label_count == 0) {
        return LOGCTL_OK;
    }
    size_t count = a->label_count + b->label_count;
    struct listed_label *labels = calloc(count, sizeof *labels);
    if (labels == NULL) {
        return FAIL_MEMORY();
    }
    for (size_t i = 0; i < count; i++) {
        logctl_label label = i < a->label_count ? a->labels[i] : b->labels[i - a->label_count];
        labels[i] = (struct listed_label){label.value, i, label.name};
    }
    logctl_status status = list_relabelled(pair, labels, count);
    free(labels);
    return status;
}

static bool is_relabelled(const struct key_pair *pair, const logctl_value *cell) {
    uint64_t sign =
        cell->type <= LOGCTL_I64 ? UINT64_C(1) << (8 * logctl_type_size(cell->type) - 1) : 0;
    int64_t value = (int64_t)((cell->as.bits ^ sign) - sign);
    return bsearch(&value, pair->relabelled.data, pair->relabelled.size / sizeof value,
                   sizeof value, value_order) != NULL;
}

bool lc_cells_clash(const struct key_pair *pair, const logctl_value *a, const logctl_value *b) {
    return pair_clashes(pair) && a->present && b->present &&
           (pair->shapes_differ || (pair->scales_differ && !pair->bounds.any) ||
            (pair->relabelled.size > 0 && (is_relabelled(pair, a) || is_relabelled(pair, b))));
}
