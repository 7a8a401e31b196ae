/* The options that bisect and diff share, and their translation for the library. */
#ifndef CLI_COMPARE_OPTIONS_H
#define CLI_COMPARE_OPTIONS_H

#include "range.h"
#include "show.h"

/* Starts as all zeros. */
struct compare_request {
    struct range range;
    struct cli_list keys;
    struct cli_list ignore;
    struct cli_list rids;
    const char *sort;
    struct cli_list bounds[LOGCTL_TOLERANCE_ULP + 1];
    const char *offset;
    struct cli_number limit; /* may be 0, which to the library would mean its default */
    bool cosmetic;
    bool overlap;
    bool common_ticks;
    logctl_tolerance *tolerances;
    logctl_value *rid_values;
};

/* Entries for a table of options. */
/* clang-format off */
#define COMPARE_OPTIONS(request)                                                                   \
    {"keys", "GLOB,...", "compare only these keys", .list = &(request).keys},                      \
    {"ignore", "GLOB,...", "leave these keys out", .list = &(request).ignore},                     \
    {"cosmetic", NULL, "compare cosmetic keys too", .flag = &(request).cosmetic},                  \
    {"rids", "R,...", "compare only these rows, in every table", .list = &(request).rids},         \
    {"abs", "[GLOB=]X", "allow |a - b| up to X, in all keys or in these",                          \
     .list = &(request).bounds[LOGCTL_TOLERANCE_ABS]},                                             \
    {"rel", "[GLOB=]X", "allow |a - b| up to X times the larger magnitude",                        \
     .list = &(request).bounds[LOGCTL_TOLERANCE_REL]},                                             \
    {"ulp", "[GLOB=]N", "allow floats to be N representable steps apart",                          \
     .list = &(request).bounds[LOGCTL_TOLERANCE_ULP]},                                             \
    RANGE_OPTIONS((request).range),                                                                \
    {"overlap", NULL, "do not require the logs to span the same ticks",                            \
     .flag = &(request).overlap},                                                                  \
    {"common-ticks", NULL, "compare only at ticks that both logs recorded",                        \
     .flag = &(request).common_ticks},                                                             \
    HEX_OPTION,                                                                                    \
    {"offset", "N", "compare A's tick T with B's tick T+N; N may be negative",                     \
     .text = &(request).offset},                                                                   \
    {"sort", "key|error", "list cells by system and key (default), or largest error first",        \
     .text = &(request).sort},                                                                     \
    {"limit", "N", "list at most N differing cells (default: 20; 8 in bisect's text)", .number = &(request).limit}
/* clang-format on */

/* Call once, after cli_parse. Fills in `options`, which point into the request, and gives
 * limit.value its default. Returns an exit code; free the request either way. */
int compare_request_read(struct compare_request *request, logctl_compare_options *options);

/* Then adds the rids, whose meaning depends on the logs' tables. A list of hashes is a NULL log. */
int compare_request_read_rids(struct compare_request *request, logctl_compare_options *options,
                              const logctl_log *a, const logctl_log *b);
void compare_request_free(struct compare_request *request);

#endif
