/* Reads a condition: first its words, and then the keys that they name. */
#include "condition.h"

#include <stdio.h>

#define SPACES " \t\r\n"
#define OPERATOR_SIGNS "<>=!"

enum { MOST_COMPARISONS = 64, QUOTED_BYTES = 60 };

struct word {
    const char *at;   /* in the condition */
    const char *text; /* without its quotes */
};

struct comparison {
    struct word key, value;
    unsigned accepts;
};

struct condition_parser {
    const logctl_codebook *codebook;
    const char *text, *at;
    char *room; /* for the next word's text */
    size_t count;
    struct comparison comparisons[MOST_COMPARISONS];
};

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

/* Puts in front of the message the text around `at`, with a mark there. */
static logctl_status point_at(const struct condition_parser *parser, const char *at,
                              logctl_status status) {
    size_t column = 1;
    for (const char *byte = parser->text; byte < at; byte++) {
        column += !continues_character(*byte);
    }
    const char *first = at - min_size((size_t)(at - parser->text), QUOTED_BYTES);
    const char *end = at + strnlen(at, QUOTED_BYTES);
    for (; first < at && continues_character(*first); first++) {
    }
    for (; end > at && continues_character(*end); end--) {
    }
    return FAIL_AT(status, "condition \"%s%.*s[HERE]%.*s%s\", column %zu",
                   first > parser->text ? "..." : "", (int)(at - first), first, (int)(end - at), at,
                   *end != '\0' ? "..." : "", column);
}

#define REFUSE(parser, at, status, ...) point_at(parser, at, FAIL(status, __VA_ARGS__))

/* ---- Words ---------------------------------------------------------------------------------- */

static const char *skip_spaces(struct condition_parser *parser) {
    return parser->at += strspn(parser->at, SPACES);
}

static logctl_status read_quoted(struct condition_parser *parser) {
    const char *opening = parser->at++;
    for (; *parser->at != *opening; *parser->room++ = *parser->at++) {
        if (*parser->at == '\0') {
            return REFUSE(parser, opening, LOGCTL_E_INVALID, "this quote is never closed");
        }
        parser->at += parser->at[0] == '\\' && (parser->at[1] == *opening || parser->at[1] == '\\');
    }
    parser->at++;
    return LOGCTL_OK;
}

static logctl_status read_word(struct condition_parser *parser, const char *expected,
                               struct word *word) {
    *word = (struct word){skip_spaces(parser), parser->room};
    size_t size = strcspn(word->at, SPACES OPERATOR_SIGNS "&|");
    if (*word->at == '"' || *word->at == '\'') {
        TRY(read_quoted(parser));
    } else if (size == 0) {
        return REFUSE(parser, word->at, LOGCTL_E_INVALID, "expected %s", expected);
    } else {
        memcpy(parser->room, word->at, size);
        parser->room += size;
        parser->at += size;
    }
    *parser->room++ = '\0';
    return LOGCTL_OK;
}

static logctl_status read_operator(struct condition_parser *parser, unsigned *accepts) {
    static const char *const operators[] = {
        [IS_LESS] = "<",     [IS_LESS | IS_EQUAL] = "<=",    [IS_EQUAL] = "==",
        [IS_UNEQUAL] = "!=", [IS_GREATER | IS_EQUAL] = ">=", [IS_GREATER] = ">"};
    size_t size = strspn(skip_spaces(parser), OPERATOR_SIGNS);
    for (*accepts = IS_LESS; *accepts < sizeof operators / sizeof *operators; ++*accepts) {
        if (strlen(operators[*accepts]) == size &&
            memcmp(operators[*accepts], parser->at, size) == 0) {
            parser->at += size;
            return LOGCTL_OK;
        }
    }
    return REFUSE(parser, parser->at, LOGCTL_E_INVALID, "expected one of < <= == != >= >");
}

static logctl_status read_comparisons(struct condition_parser *parser) {
    for (;; parser->at += strlen("and")) {
        if (parser->count == MOST_COMPARISONS) {
            return REFUSE(parser, skip_spaces(parser), LOGCTL_E_LIMIT,
                          "a condition has at most %d comparisons", MOST_COMPARISONS);
        }
        struct comparison *comparison = &parser->comparisons[parser->count++];
        TRY(read_word(parser, "a key, as in energy < 0", &comparison->key));
        TRY(read_operator(parser, &comparison->accepts));
        TRY(read_word(parser, "a value", &comparison->value));
        if (*skip_spaces(parser) == '\0') {
            return LOGCTL_OK;
        }
        if (strncasecmp(parser->at, "and", 3) != 0 || strcspn(parser->at, SPACES) != 3) {
            return REFUSE(parser, parser->at, LOGCTL_E_INVALID,
                          "expected \"and\" or the end; a condition is KEY OP VALUE, joined by "
                          "\"and\" alone, and a value with spaces needs quotes");
        }
    }
}

/* ---- Keys ----------------------------------------------------------------------------------- */

static const logctl_table_info *table_at(const struct condition_parser *parser,
                                         logctl_table table) {
    return logctl_table_at(parser->codebook, table);
}

/* The key with that whole name, or else that column of the table. NULL if there is neither. */
static const logctl_key_info *find_key(const struct condition_parser *parser, logctl_table table,
                                       const char *name, logctl_key *key) {
    char whole[2 * NAME_ROOM];
    snprintf(whole, sizeof whole, "%s.%s", table_at(parser, table)->name, name);
    return logctl_find_key(parser->codebook, name, key) == LOGCTL_OK ||
                   logctl_find_key(parser->codebook, whole, key) == LOGCTL_OK
               ? logctl_key_at(parser->codebook, *key)
               : NULL;
}

static logctl_status refuse_key(const struct condition_parser *parser, struct word name) {
    for (logctl_key number = 0; number < logctl_key_count(parser->codebook); number++) {
        const logctl_key_info *key = logctl_key_at(parser->codebook, number);
        if (strcmp(key->column, name.text) == 0) {
            return REFUSE(parser, name.at, LOGCTL_E_MISSING,
                          "that is a column of another table; write %s to join it by rid",
                          key->name);
        }
        if (key->vector != NULL && (strcmp(key->vector, name.text) == 0 ||
                                    strcmp(strchr(key->vector, '.') + 1, name.text) == 0)) {
            return REFUSE(parser, name.at, LOGCTL_E_INVALID,
                          "%s is a vector; name one component, such as %s", key->vector, key->name);
        }
    }
    return REFUSE(parser, name.at, LOGCTL_E_MISSING,
                  "the log has no key \"%.*s\"; logctl info lists the keys", QUOTED_BYTES,
                  name.text);
}

/* 0 unless the table has the first key. More if it has more of the others, and then for state. */
static size_t fitness(const struct condition_parser *parser, logctl_table table) {
    size_t count = 0;
    for (size_t i = 0; i < parser->count && count >= min_size(i, 1); i++) {
        logctl_key key;
        const logctl_key_info *info =
            find_key(parser, table, parser->comparisons[i].key.text, &key);
        count += info != NULL && info->table == table;
    }
    return count == 0 ? 0 : 2 * count + !(table_at(parser, table)->flags & LOGCTL_EVENTS);
}

static logctl_status choose_tables(const struct condition_parser *parser, struct slots *tables) {
    size_t best = 1;
    for (logctl_table table = 0; table < logctl_table_count(parser->codebook); table++) {
        size_t fit = fitness(parser, table);
        tables->buffer.size = fit > best ? 0 : tables->buffer.size;
        TRY(fit >= best ? slots_add(tables, table) : LOGCTL_OK);
        best = max_size(best, fit);
    }
    return slots_count(tables) > 0 ? LOGCTL_OK : refuse_key(parser, parser->comparisons[0].key);
}

static logctl_status add_test(const struct condition_parser *parser,
                              const struct comparison *comparison, struct condition *condition) {
    logctl_key number;
    const logctl_key_info *key = find_key(parser, condition->table, comparison->key.text, &number);
    if (key == NULL) {
        return refuse_key(parser, comparison->key);
    }
    const logctl_table_info *rows = table_at(parser, condition->table);
    if (key->table != condition->table &&
        (table_at(parser, key->table)->flags != rows->flags || (rows->flags & LOGCTL_EVENTS))) {
        return REFUSE(parser, comparison->key.at, LOGCTL_E_INVALID,
                      "%s cannot select rows of %s: both tables need the same kind of rid, and "
                      "neither may hold events",
                      key->name, rows->name);
    }
    TRY(buffer_append(&condition->tests, &(struct test){.key = number}, sizeof(struct test)));
    logctl_status status = lc_test_make(condition_test(condition, condition_size(condition) - 1),
                                        key, comparison->accepts, comparison->value.text);
    return status < 0 ? point_at(parser, comparison->value.at, status) : status;
}

static logctl_status begin(struct condition_parser *parser, struct buffer *words) {
    TRY(buffer_reserve(words, strlen(parser->text) + 2 * (size_t)MOST_COMPARISONS));
    parser->at = parser->text;
    parser->room = words->data;
    return read_comparisons(parser);
}

logctl_status lc_condition_tables(const logctl_codebook *codebook, const char *text,
                                  struct slots *tables) {
    struct condition_parser parser = {codebook, .text = text};
    struct buffer words = {0};
    logctl_status status = begin(&parser, &words);
    status = status < 0 ? status : choose_tables(&parser, tables);
    lc_buffer_free(&words);
    return status;
}

logctl_status lc_condition_parse(struct condition *condition, const logctl_codebook *codebook,
                                 const char *text, logctl_table table) {
    struct condition_parser parser = {codebook, .text = text};
    struct buffer words = {0};
    logctl_status status = begin(&parser, &words);
    condition->table = table;
    for (size_t i = 0; status >= 0 && i < parser.count; i++) {
        status = add_test(&parser, &parser.comparisons[i], condition);
    }
    lc_buffer_free(&words);
    return status;
}

logctl_status logctl_condition_table(const logctl_codebook *codebook, const char *text,
                                     logctl_table *table, uint32_t *count) {
    struct slots tables = {0};
    struct condition condition = {0};
    logctl_status status = lc_condition_tables(codebook, text, &tables);
    if (status >= 0) {
        *table = slots_data(&tables)[0];
        *count = (uint32_t)slots_count(&tables);
        status = lc_condition_parse(&condition, codebook, text, *table);
    }
    lc_condition_free(&condition);
    lc_buffer_free(&tables.buffer);
    return status;
}
