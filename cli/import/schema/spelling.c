#include "spelling.h"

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

/* Makes `decimal` a point, drops `group` between thousands, and makes U+2212 a hyphen. */
static struct field respell(struct field text, char decimal, char group, respelling_room room) {
    if (text.size == 0 || text.size > sizeof(respelling_room)) {
        return text;
    }
    uint32_t size = 0;
    const uint32_t sign = sizeof minus_sign - 1;
    if (text.size > sign && memcmp(text.data, minus_sign, sign) == 0) {
        room[size++] = '-';
        text = (struct field){text.data + sign, text.size - sign, text.quoted};
    }
    size_t grouped = group ? grouped_length(text, group) : 0;
    for (size_t i = 0; i < text.size; i++) {
        if (i >= grouped || text.data[i] != group) {
            room[size++] = (char)(text.data[i] == decimal ? '.' : text.data[i]);
        }
    }
    return (struct field){room, size, text.quoted};
}

struct field spelling_plain(const struct spelling *spelling, struct field text,
                            respelling_room room) {
    if (spelling->decimal) {
        return respell(text, spelling->decimal, spelling->decimal == ',' ? '.' : ',', room);
    }
    return respell(text, spelling->commas ? ',' : '.', '\0', room);
}

bool spelling_is_number(struct field text) {
    respelling_room room;
    union number number;
    if (text.size == 0) {
        return false;
    }
    text = respell(text, ',', '.', room);
    char last = text.data[text.size - 1];
    return (is_digit(last) || last == '.') && value_parse(text, LOGCTL_F64, &number) != FIT_NONE;
}

bool spelling_is_null_word(struct field text) {
    static const char *const words[] = {"na", "n/a", "#n/a", "<na>", "null", "none", NULL};
    return text.size <= NULL_WORD_BYTES && field_is_among(text, words);
}

/* What a number shows about the meaning of commas and points, when --decimal is not given. */
static unsigned classify_marks(struct field text) {
    if (!memchr(text.data, ',', text.size)) {
        return grouped_length(text, '.') == text.size ? SAW_POINT_GROUP : 0;
    }
    return grouped_length(text, ',') == text.size ? SAW_COMMA : SAW_COMMA | SAW_DECIMAL_COMMA;
}

static bool needs_decimal_option(struct field text) {
    respelling_room room;
    return memchr(text.data, ',', text.size) &&
           (spelling_is_number(text) || spelling_is_number(respell(text, '.', ',', room)));
}

unsigned spelling_classify(const struct spelling *spelling, struct field text) {
    if (spelling_is_given_null(spelling, text)) {
        return 0;
    }
    if (text.size == 0) {
        return text.quoted ? SAW_EMPTY_STRING : 0;
    }
    const bool given = spelling->decimal != 0;
    unsigned evidence = given ? SAW_TEXT : value_classify_any(text);
    if (evidence == SAW_TEXT) {
        /* A quoted NA counts as "" does, and so does sodium: only among numbers is it a gap. */
        if (spelling_is_null_word(text)) {
            return text.quoted || spelling->gapless || field_is(text, "Na") ? SAW_EMPTY_STRING : 0;
        }
        respelling_room room;
        evidence = value_classify_any(spelling_plain(spelling, text, room));
    }
    if (evidence == SAW_TEXT && !given && needs_decimal_option(text)) {
        return SAW_TEXT | SAW_GROUPED_TEXT;
    }
    if (evidence == SAW_REAL && spelling->commas && !given) {
        evidence |= classify_marks(text);
    }
    return evidence;
}
