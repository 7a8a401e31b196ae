#include "markup.h"
#include "quote.h"

static const struct {
    const char *bytes;
    const char *replacement;
} escapes[] = {
    {"&", "&amp;"},
    {"<", "&lt;"},
    {">", "&gt;"},
    {"\"", "&quot;"},
    /* Good UTF-8, but an XML parser refuses the whole file for either. */
    {"\xef\xbf\xbe", "\\ufffe"},
    {"\xef\xbf\xbf", "\\uffff"},
};

void markup_string(struct output *output, logctl_str text) {
    size_t written = 0;
    for (size_t at = 0; at < text.size; at++) {
        for (size_t i = 0; i < sizeof escapes / sizeof escapes[0]; i++) {
            size_t size = strlen(escapes[i].bytes);
            if (size <= text.size - at && memcmp(text.data + at, escapes[i].bytes, size) == 0) {
                plain_string(output, (logctl_str){text.data + written, at - written});
                output_text(output, escapes[i].replacement);
                written = at + size;
            }
        }
    }
    if (written < text.size) {
        plain_string(output, (logctl_str){text.data + written, text.size - written});
    }
}
