#include "quote.h"
#include "number_text.h"

/* The length of the well-formed UTF-8 character at `at`, or 0. */
static size_t character_bytes(const uint8_t *at, size_t left) {
    if (at[0] < 0x80) {
        return 1;
    }
    size_t size = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    if (at[0] < 0xc2 || at[0] > 0xf4 || size > left) {
        return 0;
    }
    uint32_t code = at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (at[i] & 0x3f);
    }
    bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
    return overlong || (code >= 0xd800 && code < 0xe000) || code > 0x10ffff ? 0 : size;
}

static size_t escape(struct output *output, logctl_str text, bool quoted) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    size_t width = 0;
    for (size_t i = 0; i < text.size;) {
        size_t size = character_bytes(bytes + i, text.size - i);
        bool control = bytes[i] < 0x20 || bytes[i] == 0x7f ||
                       (size == 2 && bytes[i] == 0xc2 && bytes[i + 1] < 0xa0);
        if (bytes[i] == '\n' || (quoted && (bytes[i] == '"' || bytes[i] == '\\'))) {
            output_format(output, "\\%c", bytes[i] == '\n' ? 'n' : bytes[i]);
            width += 2;
        } else if (size == 0 || control) {
            output_format(output, "\\u%04x", size == 0 ? 0xdc00 + bytes[i] : bytes[i + size - 1]);
            width += 6;
        } else {
            output_bytes(output, text.data + i, size);
            width++;
        }
        i += size > 0 ? size : 1;
    }
    return width;
}

void json_string(struct output *output, logctl_str text) {
    output_char(output, '"');
    escape(output, text, true);
    output_char(output, '"');
}

size_t plain_string(struct output *output, logctl_str text) {
    return escape(output, text, false);
}

static logctl_str value_text(const logctl_value *value, char text[NUMBER_TEXT_BYTES]) {
    if (value->type == LOGCTL_STR) {
        return value->as.str;
    }
    return (logctl_str){text, (size_t)(scalar_text(text, value->type, value->as.bits) - text)};
}

void json_value(struct output *output, const logctl_value *value) {
    char text[NUMBER_TEXT_BYTES];
    if (value->present) {
        json_string(output, value_text(value, text));
    } else {
        output_text(output, "null");
    }
}

void plain_value(struct output *output, const logctl_value *value) {
    char text[NUMBER_TEXT_BYTES];
    if (!value->present) {
        output_text(output, "absent");
    } else if (value->type == LOGCTL_STR) {
        json_string(output, value->as.str);
    } else {
        plain_string(output, value_text(value, text));
    }
}
