/* Rids as arguments. */
#include "cli.h"
#include "show.h"

#include <errno.h>
#include <stdlib.h>

/* Reads digits of that base, and moves past them. */
static bool read_number(const char **text, int base, uint64_t *number) {
    const size_t size = strspn(*text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789");
    char *end = NULL;
    errno = 0;
    *number = strtoull(*text, &end, base);
    *text += size;
    return size > 0 && end == *text && errno == 0;
}

static bool read_hex(const char *text, uint64_t *rid) {
    if (text[0] != '0' || (text[1] != 'x' && text[1] != 'X')) {
        return false;
    }
    text += 2;
    return read_number(&text, 16, rid) && *text == '\0';
}

static bool read_coordinates(const logctl_table_info *table, const char *text, uint64_t *rid) {
    const size_t name_size = strlen(table->name);
    text += strncmp(text, table->name, name_size) == 0 && text[name_size] == '[' ? name_size : 0;
    const bool bracketed = *text == '[';
    text += bracketed;
    *rid = 0;
    for (uint32_t axis = 0; axis < table->rank; axis++) {
        if (axis > 0 && *text++ != ',') {
            return false;
        }
        text += strspn(text, " ");
        uint64_t coordinate = 0;
        if (!read_number(&text, 10, &coordinate) || coordinate >= table->shape[axis]) {
            return false;
        }
        *rid = *rid * table->shape[axis] + coordinate;
    }
    return table->rank > 0 && strcmp(text, bracketed ? "]" : "") == 0;
}

bool cli_read_rid(const logctl_table_info *table, const char *text, logctl_value *rid) {
    *rid = (logctl_value){LOGCTL_STR, true, {.str = str_of(text)}};
    if (table->flags & LOGCTL_STRING_RIDS) {
        return true;
    }
    rid->type = LOGCTL_U64;
    return cli_parse_u64(text, &rid->as.bits) || read_hex(text, &rid->as.bits) ||
           read_coordinates(table, text, &rid->as.bits);
}

bool cli_parse_rid(const char *option, const logctl_table_info *table, const char *text,
                   logctl_value *rid) {
    if (cli_read_rid(table, text, rid)) {
        return true;
    }
    if (table->rank == 0) {
        return cli_refuse("%s: the rids of table %s are whole numbers, and \"%s\" is not one",
                          option, table->name, text);
    }
    const logctl_str last =
        rid_text(table, (logctl_value){LOGCTL_U64, true, {.bits = SHAPE_SIZE(table) - 1}});
    return cli_refuse(
        "%s: \"%s\" is not a row of the grid %s; give a rid, or coordinates up to %.*s", option,
        text, table->name, (int)last.size, last.data);
}
