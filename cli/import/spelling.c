#include "spelling.h"

#include "value.h"

static const char minus_sign[] = "\xe2\x88\x92"; /* U+2212 */

/* The length of a leading 1,234 or -12,345,678 whose groups `mark` divides; 0 if there is none. */
static size_t grouped_length(struct field text, char mark) {
    const size_t first = text.data[0] == '-' || text.data[0] == '+';
    size_t i = first;
    while (i < text.size && is_digit(text.data[i])) {
        i++;
    }
    if (i == first || i - first > 3 || text.data[first] == '0') {
        return 0;
    }
    const size_t lead = i;
    uint64_t group;
    while (i + 4 <= text.size && text.data[i] == mark &&
           digits_parse_whole(text.data + i + 1, text.data + i + 4, &group)) {
        i += 4;
    }
    return i > lead && (i == text.size || !is_digit(text.data[i])) ? i : 0;
}

static struct field respell(struct field text, char decimal, char group, struct spelling *room) {
    if (text.size == 0 || text.size > sizeof room->text) {
        return text;
    }
    uint32_t size = 0;
    const uint32_t sign = sizeof minus_sign - 1;
    if (text.size > sign && memcmp(text.data, minus_sign, sign) == 0) {
        room->text[size++] = '-';
        text = (struct field){text.data + sign, text.size - sign, text.quoted};
    }
    size_t grouped = group ? grouped_length(text, group) : 0;
    for (size_t i = 0; i < text.size; i++) {
        if (i >= grouped || text.data[i] != group) {
            room->text[size++] = (char)(text.data[i] == decimal ? '.' : text.data[i]);
        }
    }
    return (struct field){room->text, size, text.quoted};
}

struct field spelling_plain(const struct input *input, struct field text, struct spelling *room) {
    const char *given = input->options->decimal;
    if (given) {
        return respell(text, *given, *given == ',' ? '.' : ',', room);
    }
    return respell(text, input->dialect.commas ? ',' : '.', '\0', room);
}

bool spelling_is_number(struct field text) {
    struct spelling room;
    union number number;
    if (text.size == 0) {
        return false;
    }
    text = respell(text, ',', '.', &room);
    char last = text.data[text.size - 1];
    return (is_digit(last) || last == '.') && value_parse(text, LOGCTL_F64, &number) != FIT_NONE;
}

bool spelling_is_null_word(struct field text) {
    static const char *const words[] = {"na", "n/a", "#n/a", "<na>", "null", "none", NULL};
    return text.size <= NULL_WORD_BYTES && field_is_among(text, words);
}

/* What a number shows about the marks, where --decimal has not settled them. */
static unsigned classify_marks(struct field text) {
    if (!memchr(text.data, ',', text.size)) {
        return grouped_length(text, '.') == text.size ? SAW_POINT_GROUP : 0;
    }
    return grouped_length(text, ',') == text.size ? SAW_COMMA : SAW_COMMA | SAW_DECIMAL_COMMA;
}

static bool is_number_once_told(struct field text) {
    struct spelling room;
    return memchr(text.data, ',', text.size) &&
           (spelling_is_number(text) || spelling_is_number(respell(text, '.', ',', &room)));
}

unsigned spelling_classify(const struct input *input, struct field text) {
    if (spelling_is_given_null(input, text)) {
        return 0;
    }
    if (text.size == 0) {
        return text.quoted ? SAW_EMPTY_STRING : 0;
    }
    const bool given = input->options->decimal != NULL;
    unsigned evidence = given ? SAW_TEXT : value_classify(text);
    if (evidence == SAW_TEXT) {
        /* In quotes and with no number beside it, NA is as much a string as "" is. */
        if (spelling_is_null_word(text)) {
            return text.quoted ? SAW_EMPTY_STRING : 0;
        }
        struct spelling room;
        evidence = value_classify(spelling_plain(input, text, &room));
    }
    if (evidence == SAW_TEXT && !given && is_number_once_told(text)) {
        return SAW_TEXT | SAW_GROUPED_TEXT;
    }
    if (evidence == SAW_REAL && input->dialect.commas && !given) {
        evidence |= classify_marks(text);
    }
    return evidence;
}

static const struct column *find_numbers(const struct input *input, unsigned evidence) {
    for (const struct table *table = input->schema->tables; table; table = table->next) {
        for (const struct column *column = table->columns; column; column = column->next) {
            if (table->input == input && column->type != LOGCTL_STR &&
                (column->evidence & evidence)) {
                return column;
            }
        }
    }
    return NULL;
}

bool spelling_check_marks(const struct input *input) {
    const struct column *comma = find_numbers(input, SAW_COMMA);
    const struct column *point = find_numbers(input, SAW_POINT_GROUP);
    if (comma && point) {
        cli_note("%s: %s has numbers with a comma and %s some like 1.234; pass --decimal , if "
                 "the points group thousands, or --decimal . if the commas do",
                 input->name, comma->name, point->name);
    } else if (comma && input->tokenizer.separator != ';' &&
               !find_numbers(input, SAW_DECIMAL_COMMA)) {
        cli_note("%s: %s has numbers like 1,234; pass --decimal , if those are fractions, or "
                 "--decimal . if the commas group thousands",
                 input->name, comma->name);
    } else {
        return true;
    }
    return false;
}
