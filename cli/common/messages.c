#include "cli.h"
#include "escape.h"
#include "text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 12 << 10 }; /* room for two whole paths; a longer message is cut */

static _Thread_local char **keeping;

void cli_keep_notes(char **kept) {
    keeping = kept;
}

static _Thread_local struct bytes *holding;

struct bytes *cli_hold_notes(struct bytes *held) {
    struct bytes *before = holding;
    holding = held;
    return before;
}

/* Messages quote names and values from any file, and are read by people even when they pass through
 * a pipe. So each is escaped as a whole, wherever it goes. */
void cli_note(const char *format, ...) {
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (holding != NULL) {
        bytes_append(holding, message, strlen(message) + 1);
        return;
    }
    if (keeping != NULL) {
        free(*keeping);
        *keeping = strdup(message);
        return;
    }
    const logctl_str text = {message, strlen(message)};
    char escaped[sizeof "logctl: " + MESSAGE_BYTES * ESCAPE_BYTES];
    char *end = put_text(escaped, "logctl: ");
    for (size_t at = 0, width = 0; at < text.size;) {
        end = escape_next(end, text, &at, ESCAPE_LAYOUT, &width);
    }
    *end++ = '\n';
    cli_progress_clear();
    system_write(STDERR_FILENO, escaped, (size_t)(end - escaped));
}

static _Thread_local logctl_status latest_failure;

void cli_note_library(logctl_status status) {
    latest_failure = status;
    cli_note("%s", logctl_error());
}

logctl_status cli_library_failure(void) {
    return latest_failure;
}
