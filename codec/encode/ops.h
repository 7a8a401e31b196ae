/* What the sim thread copies into the revolver, and the encoder reads: ops of 24 bytes, some with a
 * payload behind them, padded to 8 bytes. A tick's ops refer to nothing outside the tick, and can
 * be moved as a whole. They are never stored. */
#ifndef CODEC_OPS_H
#define CODEC_OPS_H

#include <stddef.h>
#include <stdint.h>

enum op_kind {
    OP_SET,     /* key id, rid a, bits b */
    OP_UNSET,   /* key id, rid a */
    OP_DELETE,  /* table id, rid a */
    OP_CLEAR,   /* table id */
    OP_EMIT,    /* table id gains b records, whose rids start at a */
    OP_ORDER,   /* table id counts as written in the order a */
    OP_RANGE,   /* rows for columns: b rids from a on */
    OP_AGAIN,   /* the OP_COLUMN that lies a bytes back, once more */
    OP_BARRIER, /* the next lane begins: string and event rids start afresh */
    OP_PHASE,   /* phase id is finished */
    OP_TICK,    /* tick a is finished */
    /* From here on, b is the size of a payload. */
    OP_SET_STR, /* key id, rid a; the string */
    OP_NAME,    /* rid a stands for the string */
    OP_RIDS,    /* rows for columns: these rids */
    /* Key id, for the rows whose op lies a / 2 bytes back. Mask words if a is odd; then values, or
     * u32 sizes and then text. */
    OP_COLUMN,
};

struct op {
    uint32_t kind;
    uint32_t id;
    uint64_t a, b;
};

static inline size_t padded(size_t size) {
    return (size + 7) & ~(size_t)7;
}

static inline const struct op *op_next(const struct op *op) {
    return (const struct op *)((const char *)(op + 1) +
                               (op->kind >= OP_SET_STR ? padded(op->b) : 0));
}

static inline const struct op *op_rows(const struct op *column) {
    return (const struct op *)((const char *)column - column->a / 2);
}

static inline const struct op *op_repeated(const struct op *again) {
    return (const struct op *)((const char *)again - again->a);
}

/* How many rows an OP_RANGE or OP_RIDS has. */
static inline size_t op_row_count(const struct op *rows) {
    return rows->kind == OP_RANGE ? rows->b : rows->b / sizeof(uint64_t);
}

#endif
