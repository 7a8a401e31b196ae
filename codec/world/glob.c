/* Globs, as POSIX's fnmatch reads them with no flags, but the same on every system and in every
 * locale: a character is one of UTF-8, ranges go by code point, and classes hold ASCII alone. */
#include "logctl.h"

#include <string.h>

/* Takes one character. Its bytes, as one number, sort as its code point does. */
static uint32_t take(const char **text) {
    uint32_t character = (uint8_t) * (*text)++;
    while (character >= 0xc0 && character < 1 << 24 && (**text & 0xc0) == 0x80) {
        character = character << 8 | (uint8_t) * (*text)++;
    }
    return character;
}

static uint32_t take_escaped(const char **glob) {
    *glob += (*glob)[0] == '\\' && (*glob)[1] != '\0';
    return take(glob);
}

/* Takes a class such as [:digit:], if one comes next. */
static bool take_class(const char **glob, uint32_t character, bool *found) {
    static const struct {
        const char *name, *ranges;
    } classes[] = {
        {"[:alnum:]", "09AZaz"},   {"[:alpha:]", "AZaz"},
        {"[:blank:]", "\t\t  "},   {"[:cntrl:]", "\1\37\177\177"},
        {"[:digit:]", "09"},       {"[:graph:]", "!~"},
        {"[:lower:]", "az"},       {"[:print:]", " ~"},
        {"[:punct:]", "!/:@[`{~"}, {"[:space:]", "\t\r  "},
        {"[:upper:]", "AZ"},       {"[:xdigit:]", "09AFaf"},
    };
    for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
        if (strncmp(*glob, classes[i].name, strlen(classes[i].name)) == 0) {
            for (const char *range = classes[i].ranges; *range != '\0'; range += 2) {
                *found |= character >= (uint8_t)range[0] && character <= (uint8_t)range[1];
            }
            *glob += strlen(classes[i].name);
            return true;
        }
    }
    return false;
}

/* Takes a set in brackets, if one comes next. A bracket that is never closed is no set. */
static bool take_set(const char **glob, uint32_t character, bool *matches) {
    if (**glob != '[') {
        return false;
    }
    bool negated = (*glob)[1] == '!' || (*glob)[1] == '^';
    bool found = false;
    const char *first = *glob + 1 + negated;
    const char *at = first;
    while (at == first || *at != ']') {
        if (*at == '\0') {
            return false;
        }
        if (!take_class(&at, character, &found)) {
            uint32_t low = take_escaped(&at);
            uint32_t high = low;
            if (at[0] == '-' && at[1] != ']' && at[1] != '\0') {
                at++;
                high = take_escaped(&at);
            }
            found |= character >= low && character <= high;
        }
    }
    *glob = at + 1;
    *matches = found != negated;
    return true;
}

/* Takes what stands for one character from the glob, and one character from the name. */
static bool take_match(const char **glob, const char **name) {
    uint32_t character = take(name);
    bool matches = true;
    if (**glob == '?') {
        ++*glob;
    } else if (!take_set(glob, character, &matches)) {
        matches = **glob != '\0' && take_escaped(glob) == character;
    }
    return matches;
}

/* A name also matches itself, so that "pos[0]" needs no escapes. */
static bool name_matches(const char *glob, const char *name) {
    if (strcmp(glob, name) == 0) {
        return true;
    }
    const char *after_star = NULL; /* only the last star need ever take more of the name */
    const char *star_end = NULL;
    while (*name != '\0') {
        if (*glob == '*') {
            after_star = ++glob;
            star_end = name;
        } else if (!take_match(&glob, &name)) {
            if (after_star == NULL) {
                return false;
            }
            take(&star_end);
            glob = after_star;
            name = star_end;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

bool logctl_key_matches(const logctl_key_info *key, const char *glob) {
    return name_matches(glob, key->name) || name_matches(glob, key->column) ||
           (key->vector != NULL && (name_matches(glob, key->vector) ||
                                    name_matches(glob, key->vector + (key->column - key->name))));
}
