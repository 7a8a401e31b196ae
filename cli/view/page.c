#include "page.h"
#include "quote.h"
#include "text.h"

static const char marker[] = "<!--HEAD-->";

void base64_write(struct output *output, logctl_str bytes) {
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    for (size_t at = 0; at < bytes.size; at += 3) {
        const size_t count = bytes.size - at < 3 ? bytes.size - at : 3;
        uint32_t group = 0;
        for (size_t i = 0; i < count; i++) {
            group |= (uint32_t)(uint8_t)bytes.data[at + i] << (16 - 8 * i);
        }
        for (size_t i = 0; i < 4; i++) {
            output_char(output, digits[i <= count ? group >> (18 - 6 * i) & 63 : 64]);
        }
    }
}

static const char *text_of_file(const char *name) {
    const struct page_file *file = page_files;
    while (file->name != NULL && strcmp(file->name, name) != 0) {
        file++;
    }
    return file->name != NULL ? file->text : marker;
}

/* Modules import each other as "logctl/NAME.js", which this maps to their text. */
static void write_modules(struct output *output) {
    const char *before = "\n";
    output_text(output, "<script type=\"importmap\">{\"imports\":{");
    for (const struct page_file *file = page_files; file->name != NULL; file++) {
        if (strcmp(strrchr(file->name, '.'), ".js") == 0) {
            output_format(output, "%s\"logctl/%s\":\"data:text/javascript;base64,", before,
                          file->name);
            base64_write(output, str_of(file->text));
            output_char(output, '"');
            before = ",\n";
        }
    }
    output_text(output,
                "}}</script>\n<script type=\"module\">import \"logctl/main.js\";</script>\n");
}

/* JSON has "<" only inside strings, where it could end the element. */
static void write_recorded(struct output *output, logctl_str json) {
    output_text(output, "<script type=\"application/json\" id=\"recorded\">");
    for (size_t i = 0; i < json.size; i++) {
        if (json.data[i] == '<') {
            output_text(output, "\\u003c");
        } else {
            output_char(output, json.data[i]);
        }
    }
    output_text(output, "</script>\n");
}

void page_write(struct output *output, const logctl_str *recorded) {
    const char *html = text_of_file("index.html");
    const char *head = strstr(html, marker);
    assert(head != NULL);
    output_bytes(output, html, (size_t)(head - html));
    output_format(output,
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; img-src data:; "
                  "connect-src %s; base-uri 'none'; form-action 'none'\">\n<style>\n%s</style>\n",
                  recorded != NULL ? "data:" : "'self'", text_of_file("style.css"));
    write_modules(output);
    if (recorded != NULL) {
        write_recorded(output, *recorded);
    }
    output_text(output, head + strlen(marker));
}
