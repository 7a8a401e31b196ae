#include "thinning.h"
#include "allocate.h"

#include <math.h>
#include <string.h>

/* Rids often follow a pattern in space, which must not show in the choice. */
static uint64_t scramble(uint64_t bits) {
    for (int round = 0; round < 2; round++) {
        bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U;
    }
    return bits >> 32;
}

static uint64_t scrambled_rid(const logctl_rows *rows, size_t row) {
    if (rows->names == NULL) {
        return scramble(rows->rids[row]);
    }
    uint64_t bits = 0;
    for (size_t i = 0; i < rows->names[row].size; i++) {
        bits = bits * 257 + (uint8_t)rows->names[row].data[i];
    }
    return scramble(bits);
}

static bool on_stride(const logctl_table_info *table, uint64_t rid, uint64_t stride) {
    for (uint32_t axis = table->rank; axis-- > 0; rid /= table->shape[axis]) {
        if (rid % table->shape[axis] % stride != 0) {
            return false;
        }
    }
    return true;
}

/* The share of the table's rows that a factor keeps. */
static double share(const logctl_table_info *table, uint64_t factor) {
    double kept = table->rank > 0 ? 1 : 1 / (double)factor;
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        kept *= ceil((double)table->shape[axis] / (double)factor) / (double)table->shape[axis];
    }
    return kept;
}

uint64_t thinning_factor(const logctl_table_info *table, size_t count, uint64_t most,
                         uint64_t least) {
    uint64_t factor = 1;
    while (factor < LOGCTL_MAX_ROWS &&
           (factor < least || (double)count * share(table, factor) > (double)most)) {
        factor += table->rank > 0 ? 1 + factor / 64 : factor;
    }
    return factor;
}

static int compare_rid(const logctl_rows *rows, size_t row, logctl_value rid) {
    if (rows->names == NULL) {
        return (rows->rids[row] > rid.as.bits) - (rows->rids[row] < rid.as.bits);
    }
    const logctl_str a = rows->names[row];
    const logctl_str b = rid.as.str;
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* A flag for each row, to be freed. */
static bool *named_rows(const logctl_table_info *table, const logctl_rows *rows,
                        const struct question *question) {
    bool *named = allocate(rows->count, sizeof *named);
    const char *text = NULL;
    for (size_t at = 0; (text = question_next(question, "rid", &at)) != NULL;) {
        logctl_value rid;
        size_t low = 0;
        for (size_t high = cli_read_rid(table, text, &rid) ? rows->count : 0; low < high;) {
            const size_t middle = low + (high - low) / 2;
            const int order = compare_rid(rows, middle, rid);
            named[middle] |= order == 0;
            low = order <= 0 ? middle + 1 : low;
            high = order >= 0 ? middle : high;
        }
    }
    return named;
}

struct thinning thin(const logctl_table_info *table, const logctl_rows *rows, uint64_t most,
                     uint64_t least, const struct question *question) {
    struct thinning thinning = {thinning_factor(table, rows->count, most, least), rows->count,
                                NULL};
    if (thinning.factor == 1) {
        return thinning;
    }
    bool *named = named_rows(table, rows, question);
    thinning.rows = allocate(rows->count, sizeof *thinning.rows);
    thinning.count = 0;
    for (size_t row = 0; row < rows->count; row++) {
        thinning.rows[thinning.count] = (uint32_t)row;
        thinning.count +=
            named[row] || (table->rank > 0 ? on_stride(table, rows->rids[row], thinning.factor)
                                           : !(scrambled_rid(rows, row) & (thinning.factor - 1)));
    }
    free(named);
    return thinning;
}
