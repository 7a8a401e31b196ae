/* A batch as a grid of fields: the tick, the rid, and then the columns. */
#ifndef CLI_OUT_CELL_H
#define CLI_OUT_CELL_H

#include "export.h"

enum { FIELD_TICK, FIELD_RID, FIELD_COLUMNS };

struct field {
    const char *name;
    logctl_type type;
};

static inline struct field field_of(const struct export_request *request,
                                    const struct export_table *table, size_t field) {
    if (field == FIELD_TICK) {
        return (struct field){"tick", LOGCTL_U64};
    }
    if (field == FIELD_RID) {
        bool strings = (table->info->flags & LOGCTL_STRING_RIDS) != 0;
        return (struct field){"rid", strings ? LOGCTL_STR : LOGCTL_U64};
    }
    const logctl_key_info *key =
        logctl_key_at(logctl_log_codebook(request->log), table->keys[field - FIELD_COLUMNS]);
    return (struct field){key->column, key->type};
}

static inline logctl_value cell_u64(uint64_t number) {
    return (logctl_value){LOGCTL_U64, true, {.bits = number}};
}

static inline logctl_value cell_at(const logctl_batch *batch, size_t field, size_t row) {
    if (field >= FIELD_COLUMNS) {
        return logctl_column_value(batch->columns[field - FIELD_COLUMNS], row);
    }
    if (field == FIELD_RID && batch->rows->names != NULL) {
        return (logctl_value){LOGCTL_STR, true, {.str = batch->rows->names[row]}};
    }
    return cell_u64(field == FIELD_RID ? batch->rows->rids[row] : batch->row_ticks[row]);
}

static inline bool type_is_real(logctl_type type) {
    return type == LOGCTL_F32 || type == LOGCTL_F64;
}

/* A float's value; 0 for any other type. */
static inline double cell_real(logctl_value value) {
    if (value.type == LOGCTL_F32) {
        return (union {
                   uint32_t bits;
                   float real;
               }){(uint32_t)value.as.bits}
            .real;
    }
    return value.type == LOGCTL_F64 ? (union {
                                          uint64_t bits;
                                          double real;
                                      }){value.as.bits}
                                          .real
                                    : 0;
}

#endif
