#include "markup.h"
#include "quote.h"
#include "utf8.h"

void markup_string(struct output *output, logctl_str text) {
    for (size_t at = 0, start = 0; at < text.size; start = at) {
        const uint32_t code = utf8_next(text, &at);
        if (code == '&' || code == '<' || code == '>' || code == '"') {
            output_format(output, "&%s;",
                          code == '&'   ? "amp"
                          : code == '<' ? "lt"
                          : code == '>' ? "gt"
                                        : "quot");
        } else if (code == 0xfffe || code == 0xffff) {
            output_format(output, "\\u%04x", code); /* an XML parser refuses a file with either */
        } else {
            plain_string(output, (logctl_str){text.data + start, at - start});
        }
    }
}
