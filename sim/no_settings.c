/* Stands in for settings.c in a build without inih. It reads the default blueprint alone. */
#include "settings.h"

#include "blueprint.h"
#include "fatal.h"

#include <stdio.h>
#include <string.h>

void settings_read(const char *text, const char *name, settings_taker *take, void *context) {
    if (strcmp(text, blueprint_default) != 0) {
        die("cannot read %s: this ecosim was built without inih, so it has only the default "
            "blueprint",
            name);
    }
    char section[32] = "";
    char setting[32];
    char value[32];
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        if (sscanf(line, "[%31[^]]", section) != 1 &&
            sscanf(line, "%31[a-z] = %31s", setting, value) == 2) {
            take(context, section, setting, value);
        }
    }
}
