/* The parser of conditions, a line at a time, for a key of each type. A refusal must show a place.
 */
#include "codebook.h"
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static void must(bool holds) {
    if (!holds) {
        abort();
    }
}

static void declare(logctl_codebook *codebook) {
    logctl_key key;
    for (logctl_type type = LOGCTL_BOOL; type <= LOGCTL_TAG; type++) {
        char name[16];
        snprintf(name, sizeof name, "a.%s", logctl_type_name(type));
        must(lc_codebook_key(codebook, name, type, &key) == LOGCTL_OK);
    }
    must(lc_codebook_key(codebook, "b.f32", LOGCTL_F32, &key) == LOGCTL_OK);
    must(lc_codebook_key(codebook, "b.bytes", LOGCTL_STR, &key) == LOGCTL_OK);
    must(lc_codebook_attribute(codebook, (struct owner){false, key}, ATTRIBUTE_BINARY,
                               (logctl_str){"", 0}) == LOGCTL_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    logctl_codebook codebook = {0};
    declare(&codebook);
    for (size_t at = 0, length; at < size; at += length + 1) {
        const uint8_t *end = memchr(data + at, '\n', size - at);
        length = end != NULL ? (size_t)(end - data) - at : size - at;
        char *line = strndup((const char *)data + at, length);
        logctl_table table;
        uint32_t count;
        must(logctl_condition_table(&codebook, line, &table, &count) == LOGCTL_OK
                 ? count > 0 && table + count <= logctl_table_count(&codebook)
                 : strstr(logctl_error(), "[HERE]") != NULL);
        free(line);
    }
    lc_codebook_free(&codebook);
    return 0;
}
