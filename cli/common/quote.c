#include "quote.h"
#include "number_text.h"
#include "utf8.h"

static size_t escape(struct output *output, logctl_str text, bool quoted) {
    size_t width = 0;
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        uint32_t code = utf8_next(text, &at);
        bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
        if (code == '\n' || (quoted && (code == '"' || code == '\\'))) {
            output_format(output, "\\%c", code == '\n' ? 'n' : (int)code);
            width += 2;
        } else if (control || (code & ~0xffU) == UTF8_ESCAPE) {
            output_format(output, "\\u%04x", code);
            width += 6;
        } else {
            output_bytes(output, text.data + start, at - start);
            width++;
        }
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
