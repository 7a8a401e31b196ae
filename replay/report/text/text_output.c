#include "quote.h"
#include "escape.h"
#include "text.h"

static int escapes_for(const struct output *output) {
    return output->terminal ? ESCAPE_LAYOUT : 0;
}

static size_t escape(struct output *output, logctl_str text, int flags) {
    size_t width = 0;
    flags |= escapes_for(output);
    for (size_t at = 0; at < text.size;) {
        output->end = escape_next(output_room(output, ESCAPE_BYTES), text, &at, flags, &width);
    }
    return width;
}

void json_string(struct output *output, logctl_str text) {
    output_char(output, '"');
    escape(output, text, ESCAPE_QUOTES);
    output_char(output, '"');
}

size_t plain_string(struct output *output, logctl_str text) {
    return escape(output, text, 0);
}

size_t plain_width(const struct output *output, logctl_str text) {
    char discarded[ESCAPE_BYTES];
    size_t width = 0;
    for (size_t at = 0; at < text.size;) {
        escape_next(discarded, text, &at, escapes_for(output), &width);
    }
    return width;
}

void json_value(struct output *output, const logctl_value *value) {
    char text[NUMBER_TEXT_BYTES];
    if (value->present) {
        json_string(output, value_text(value, text));
    } else {
        output_text(output, "null");
    }
}
