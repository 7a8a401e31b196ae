/* What the commands that check, copy or shorten a log share. */
#ifndef CLI_UPKEEP_H
#define CLI_UPKEEP_H

#include "cli.h"
#include "output.h"

struct damage_listing {
    struct output output;
    bool as_json;
    struct json json;
    bool has_loss;
    char *activity; /* for the progress line */
};

/* Options that list each piece of damage as it is found, with the ticks that it costs. */
logctl_check_options damage_check_options(struct damage_listing *listing);

/* Ends the JSON, or else writes the sentence that `status` calls for. Returns an exit code. */
int damage_finish(struct damage_listing *listing, logctl_status status, const char *sound,
                  const char *damaged);

struct new_log {
    const char *path;
    bool overwrite;
};

/* clang-format off */
#define NEW_LOG_OPTIONS(log) \
    {"output", "FILE", "the new log (required)", 'o', .text = &(log).path}, \
    {"overwrite", NULL, "replace a log of that name", .flag = &(log).overwrite}
/* clang-format on */

/* The log appears when it is ended with any code but EXIT_ERROR. Both return an exit code. */
int new_log_begin(const struct new_log *log, logctl_writer **writer);
int new_log_end(logctl_writer *writer, int code);

/* Cuts the log at the tick that `option` gave, and says which ticks are left. Returns an exit code.
 */
int shorten(const char *path, const char *option, struct cli_number tick,
            logctl_status (*cut)(const char *, uint64_t));

#endif
