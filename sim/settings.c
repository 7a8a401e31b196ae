#include "settings.h"

#include "fatal.h"

#include <ini.h>

static int pass_over(void *context, const char *section, const char *name, const char *value) {
    (void)context, (void)section, (void)name, (void)value;
    return 1;
}

void settings_read(const char *text, const char *name, settings_taker *take, void *context) {
    /* Syntax first, so that a broken line is not reported as a missing setting. */
    int line = ini_parse_string(text, pass_over, NULL);
    if (line != 0) {
        die("%s:%d: expected [section] or name = value", name, line);
    }
    ini_parse_string(text, take, context);
}
