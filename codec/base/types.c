/* The public facts about types, values and the library itself. */
#include "bits.h"
#include "error.h"

static const struct {
    const char *name;
    size_t size;
} types[] = {
    [LOGCTL_BOOL] = {"bool", 1}, [LOGCTL_I8] = {"i8", 1},
    [LOGCTL_I16] = {"i16", 2},   [LOGCTL_I32] = {"i32", 4},
    [LOGCTL_I64] = {"i64", 8},   [LOGCTL_U8] = {"u8", 1},
    [LOGCTL_U16] = {"u16", 2},   [LOGCTL_U32] = {"u32", 4},
    [LOGCTL_U64] = {"u64", 8},   [LOGCTL_F32] = {"f32", 4},
    [LOGCTL_F64] = {"f64", 8},   [LOGCTL_STR] = {"str", sizeof(logctl_str)},
    [LOGCTL_TAG] = {"tag", 0},
};

static bool is_type(logctl_type type) {
    return type >= LOGCTL_BOOL && type <= LOGCTL_TAG;
}

const char *logctl_type_name(logctl_type type) {
    return is_type(type) ? types[type].name : NULL;
}

size_t logctl_type_size(logctl_type type) {
    return is_type(type) ? types[type].size : 0;
}

logctl_status logctl_type_parse(const char *name, logctl_type *type) {
    for (logctl_type each = LOGCTL_BOOL; is_type(each); each++) {
        if (strcmp(name, types[each].name) == 0) {
            *type = each;
            return LOGCTL_OK;
        }
    }
    return FAIL(LOGCTL_E_INVALID,
                "\"%s\" is no type; use bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, str "
                "or tag",
                name);
}

logctl_value logctl_column_value(const logctl_column *column, size_t row) {
    logctl_value value = {.type = column->type, .present = logctl_mask_get(column->mask, row)};
    if (column->type == LOGCTL_STR) {
        value.as.str = ((const logctl_str *)column->values)[row];
    } else {
        value.as.bits = value_load(column->values, types[column->type].size, row);
    }
    return value;
}

const char *logctl_version(void) {
    return LOGCTL_VERSION;
}
