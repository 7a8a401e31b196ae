/* The write of a box of a grid. It becomes one column, whose rids are in increasing order however
 * the caller's array lies. */
#include "writes.h"

#include <inttypes.h>

struct block {
    const logctl_table_info *grid;
    const uint64_t *start, *count;
    const char *values;
    ptrdiff_t strides[LOGCTL_MAX_RANK];
    size_t cells;
};

/* A line is the cells of a block that differ only in their last index. */
struct line {
    uint64_t index[LOGCTL_MAX_RANK];
    uint64_t rid;
    const char *values;
};

static void place_line(const struct block *block, struct line *line) {
    line->rid = 0;
    line->values = block->values;
    for (uint32_t axis = 0; axis < block->grid->rank; axis++) {
        line->rid = line->rid * block->grid->shape[axis] + block->start[axis] + line->index[axis];
        line->values += (ptrdiff_t)line->index[axis] * block->strides[axis];
    }
}

static struct line first_line(const struct block *block) {
    struct line line = {0};
    place_line(block, &line);
    return line;
}

static void next_line(const struct block *block, struct line *line) {
    for (uint32_t axis = block->grid->rank - 1;
         axis-- > 0 && ++line->index[axis] == block->count[axis];) {
        line->index[axis] = 0;
    }
    place_line(block, line);
}

static size_t line_size(const struct block *block) {
    return block->count[block->grid->rank - 1];
}

static logctl_status check_box(logctl_writer *lane, const char *name, struct block *block) {
    const logctl_table_info *grid = block->grid;
    if (grid->rank == 0 || block->start == NULL || block->count == NULL) {
        return REFUSE(lane, LOGCTL_E_INVALID,
                      "%s: a block needs a start, a count, and a table that is declared a grid",
                      name);
    }
    block->cells = 1;
    for (uint32_t axis = 0; axis < grid->rank; axis++) {
        const uint64_t start = block->start[axis];
        const uint64_t count = block->count[axis];
        if (start > grid->shape[axis] || count > grid->shape[axis] - start) {
            return REFUSE(lane, LOGCTL_E_INVALID,
                          "%s: %" PRIu64 " cells from index %" PRIu64
                          " do not fit axis %u of the grid, which has %" PRIu64,
                          name, count, start, axis, grid->shape[axis]);
        }
        block->cells *= count;
    }
    return block->cells <= LOGCTL_MAX_ROWS
               ? LOGCTL_OK
               : REFUSE(lane, LOGCTL_E_LIMIT, "%s: more than %d rows", name, LOGCTL_MAX_ROWS);
}

static logctl_status take_strides(logctl_writer *lane, const logctl_key_info *key,
                                  const ptrdiff_t *strides, struct block *block) {
    const size_t width = logctl_type_size(key->type);
    size_t packed = width;
    for (uint32_t axis = block->grid->rank; axis-- > 0; packed *= block->count[axis]) {
        const ptrdiff_t stride = strides == NULL || width == 0 ? (ptrdiff_t)packed : strides[axis];
        const size_t step = stride < 0 ? 0 - (size_t)stride : (size_t)stride;
        if (block->count[axis] > 1 &&
            (step < width || step > PTRDIFF_MAX / LOGCTL_MAX_RANK / block->count[axis])) {
            return REFUSE(lane, LOGCTL_E_INVALID,
                          "%s: %td is no stride for values of %zu bytes; give the bytes from one "
                          "to the next along axis %u",
                          key->name, stride, width, axis);
        }
        block->strides[axis] = stride;
    }
    return LOGCTL_OK;
}

static logctl_status put_rows(logctl_writer *lane, logctl_table table, const struct block *block) {
    struct line line = first_line(block);
    struct line last = {0};
    for (uint32_t axis = 0; axis < block->grid->rank; axis++) {
        last.index[axis] = block->count[axis] - 1;
    }
    place_line(block, &last);
    lane->rows_table = table;
    if (last.rid - line.rid == block->cells - 1) {
        return lc_put_rows_op(lane, (struct op){OP_RANGE, 0, line.rid, block->cells}, NULL);
    }
    const struct op rows = {.kind = OP_RIDS, .b = block->cells * sizeof(uint64_t)};
    TRY(lane_reserve(lane, sizeof rows + rows.b));
    uint64_t *rids = (uint64_t *)(lane->at + sizeof rows);
    for (size_t at = 0, size = line_size(block); at < block->cells; at += size) {
        const uint64_t first = line.rid;
        UNROLL(4)
        for (size_t i = 0; i < size; i++) {
            rids[at + i] = first + i;
        }
        next_line(block, &line);
    }
    return lc_put_rows_op(lane, rows, rids);
}

static void pack(char *out, const struct block *block, logctl_type type) {
    const size_t width = logctl_type_size(type);
    struct line line = first_line(block);
    for (size_t at = 0; width > 0 && at < block->cells; at += line_size(block)) {
        lc_gather(out + at * width, line.values, block->strides[block->grid->rank - 1], type, width,
                  line_size(block));
        next_line(block, &line);
    }
}

static logctl_status put_numbers(logctl_writer *lane, logctl_key key, const struct block *block) {
    const size_t size = block->cells * logctl_type_size(key_type(lane, key));
    TRY(put_rows(lane, key_info(lane, key)->table, block));
    TRY(lane_reserve(lane, sizeof(struct op) + padded(size)));
    char *out = lane->at + sizeof(struct op);
    pack(out, block, key_type(lane, key));
    lc_put_values(lane, key, out, size);
    return LOGCTL_OK;
}

static logctl_status put_strings(logctl_writer *lane, logctl_key key, const struct block *block) {
    struct buffer strings = {0};
    if (buffer_reserve(&strings, block->cells * sizeof(logctl_str)) < 0) {
        return lane->lost = lc_lane_refuse(lane, LOGCTL_E_MEMORY);
    }
    pack(strings.data, block, LOGCTL_STR);
    logctl_status status = put_rows(lane, key_info(lane, key)->table, block);
    if (status == LOGCTL_OK) {
        status = logctl_set_column(lane, key, LOGCTL_SAME_ROWS, strings.data, NULL, block->cells);
    }
    lc_buffer_free(&strings);
    return status;
}

/* A tracer learns where a cell lies from a column with one stride, so each line is one. */
static COLD logctl_status put_traced(logctl_writer *lane, logctl_key key,
                                     const struct block *block) {
    logctl_status status = LOGCTL_OK;
    struct line line = first_line(block);
    lane->rows_table = key_info(lane, key)->table;
    for (size_t at = 0; status == LOGCTL_OK && at < block->cells; at += line_size(block)) {
        TRY(lc_put_rows_op(lane, (struct op){OP_RANGE, 0, line.rid, line_size(block)}, NULL));
        status = logctl_set_strided(lane, key, LOGCTL_SAME_ROWS, line.values,
                                    block->strides[block->grid->rank - 1], NULL, line_size(block));
        next_line(block, &line);
    }
    return status < 0 ? status : put_rows(lane, key_info(lane, key)->table, block);
}

logctl_status logctl_set_block(logctl_writer *writer, logctl_key key, const uint64_t *start,
                               const uint64_t *count, const void *values,
                               const ptrdiff_t *strides) {
    const logctl_type type = key_type(writer, key);
    if (type == 0) {
        return lc_refuse_key(writer, key, "a block");
    }
    const logctl_key_info *info = key_info(writer, key);
    struct block block = {logctl_table_at(logctl_writer_codebook(writer), info->table), start,
                          count, .values = type == LOGCTL_TAG ? "" : values};
    TRY(check_box(writer, info->name, &block));
    if (block.cells == 0) {
        return LOGCTL_OK;
    }
    TRY(block.values == NULL ? lc_refuse_key(writer, key, "NULL")
                             : take_strides(writer, info, strides, &block));
    if (type == LOGCTL_STR) {
        return put_strings(writer, key, &block);
    }
    return (writer->owner->tracing == NULL ? put_numbers : put_traced)(writer, key, &block);
}
