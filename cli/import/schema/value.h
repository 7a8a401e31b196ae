/* From text to values, and from the look of a column's text to its type. No field given to these
 * functions is empty.
 *
 * A decimal fraction becomes the nearest float. An integer too long for a float type, or a
 * number so small that it becomes zero, is accepted only where that type was declared, and with
 * a note. */
#ifndef CLI_VALUE_H
#define CLI_VALUE_H

#include "digits.h"
#include "number_text.h"

enum fit {
    FIT_EXACT,   /* for a decimal fraction, the nearest float */
    FIT_ROUNDED, /* an integer that the float type cannot hold, or a tiny number that became 0 */
    FIT_NONE
};

/* The general cases of value_parse and value_parse_rid. */
enum fit value_parse_any(struct field text, logctl_type type, union number *value);
bool value_parse_any_rid(struct field text, uint64_t *rid);

static inline enum fit value_parse(struct field text, logctl_type type, union number *value) {
    if (type == LOGCTL_F32 ? digits_parse_f32(text, &value->f32)
                           : type == LOGCTL_F64 && digits_parse_f64(text, &value->f64)) {
        return FIT_EXACT;
    }
    return value_parse_any(text, type, value);
}

enum whole { WHOLE_OK, WHOLE_FRACTION, WHOLE_TOO_LARGE, WHOLE_NOT_DECIMAL };

/* Reads 100, 100.00 or 1e2 with no rounding on the way. */
enum whole value_parse_whole(struct field text, bool *negative, uint64_t *magnitude);

/* False for text that can only be a string rid: car7, -1, 007, 1.5, 1e3. */
static inline bool value_parse_rid(struct field text, uint64_t *rid) {
    return (text.data[0] != '0' && digits_parse_whole(text.data, text.data + text.size, rid)) ||
           value_parse_any_rid(text, rid);
}

/* Text such as 007 is taken for a name, because as a number it would lose its zeros. */
static inline bool value_has_leading_zero(struct field text) {
    size_t i = text.data[0] == '-' || text.data[0] == '+';
    return text.data[i] == '0' && text.size > i + 1 && is_digit(text.data[i + 1]);
}

/* What has been seen in a column. */
enum evidence {
    SAW_INTEGER = 1,
    SAW_NEGATIVE = 2,
    SAW_BEYOND_F64 = 4,
    SAW_BEYOND_I64 = 8,
    SAW_REAL = 16,
    SAW_BOOL = 32,
    SAW_TEXT = 64,
    SAW_EMPTY_STRING = 128,  /* "", "NA" or Na: text if the column has no other kind of value */
    SAW_COMMA = 256,         /* 1,5 or 1,234 */
    SAW_DECIMAL_COMMA = 512, /* 1,5 */
    SAW_POINT_GROUP = 1024,  /* 1.234 */
    SAW_GROUPED_TEXT = 2048  /* 1,234.5, or 1,5 between commas: text until --decimal */
};

unsigned value_classify_any(struct field text);

__attribute__((always_inline)) static inline unsigned value_classify(struct field text) {
    double real;
    return digits_parse_f64(text, &real) && !value_has_leading_zero(text)
               ? SAW_REAL
               : value_classify_any(text);
}

/* The type that loses nothing of what was seen. */
logctl_type value_infer(unsigned evidence);

/* The type of a table's rids if they are all like this one: u64 or str. */
static inline logctl_type value_rid_type(struct field text) {
    uint64_t rid;
    return value_parse_rid(text, &rid) ? LOGCTL_U64 : LOGCTL_STR;
}

#endif
