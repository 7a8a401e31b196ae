#include "default_floats.h"
#include "format.h"

void lc_output_formatted(struct output *output, const char *format, va_list arguments) {
    for (int tries = 0; tries < 2; tries++, output_flush(output)) {
        const size_t room = OUTPUT_BYTES - (size_t)(output->end - output->buffer);
        va_list copy;
        va_copy(copy, arguments);
        const int size = vsnprintf(output->end, room, format, copy);
        va_end(copy);
        if ((size_t)size < room) {
            output->end += size;
            return;
        }
    }
    output->error = EOVERFLOW;
}

void lc_output_format(struct output *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    lc_output_formatted(output, format, arguments);
    va_end(arguments);
}

void lc_output_rounded(struct output *output, const char *before, int width, int digits,
                       double value) {
    char text[2 * NUMBER_TEXT_BYTES];
    struct callers_floats callers;
    default_floats_begin(&callers);
    snprintf(text, sizeof text, "%.*g", digits, value);
    default_floats_end(&callers);
    char *point = text + strspn(text, "0123456789+-einfa");
    if (*point != '\0') { /* the locale's own may take several bytes */
        const char *rest = point + strcspn(point, "0123456789");
        memmove(point + 1, rest, strlen(rest) + 1);
        *point = '.';
    }
    lc_output_format(output, "%s%*s", before, width, text);
}

static bool is_ordinary(char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

size_t lc_output_escaped(struct output *output, logctl_str text, int flags) {
    size_t width = 0;
    flags |= output->terminal ? ESCAPE_LAYOUT : 0;
    for (size_t at = 0, start = 0; at < text.size; start = at) {
        while (at < text.size && is_ordinary(text.data[at])) {
            at++;
        }
        output_bytes(output, text.data + start, at - start);
        width += at - start;
        if (at < text.size) {
            output->end = escape_next(output_room(output, ESCAPE_BYTES), text, &at, flags, &width);
        }
    }
    return width;
}
