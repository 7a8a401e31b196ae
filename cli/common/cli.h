/* What every command shares: exit codes, messages, arguments and progress. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "allocate.h"
#include "logctl.h"
#include "system.h"

/* ---- Commands: argv[0] is the command's name, and the result is the exit code --------------- */

enum { EXIT_OK = 0, EXIT_DIFFERENT = 1, EXIT_NOT_FOUND = 1, EXIT_ERROR = 2 };

int append_command(int argc, char **argv);
int bisect_command(int argc, char **argv);
int changes_command(int argc, char **argv);
int check_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int record_runs_command(int argc, char **argv);
int dump_command(int argc, char **argv);
int find_command(int argc, char **argv);
int hash_command(int argc, char **argv);
int history_command(int argc, char **argv);
int info_command(int argc, char **argv);
int materialize_command(int argc, char **argv);
int plot_command(int argc, char **argv);
int prune_command(int argc, char **argv);
int salvage_command(int argc, char **argv);
int slice_command(int argc, char **argv);
int truncate_command(int argc, char **argv);
int verify_command(int argc, char **argv);
int view_command(int argc, char **argv);

/* ---- Messages: one line on stderr, after "logctl: " ----------------------------------------- */

void cli_note(const char *format, ...) FORMATS(1);

/* From now on this thread's latest message is kept in *kept, to be freed, and none is printed. NULL
 * ends that. */
void cli_keep_notes(char **kept);

/* From now on this thread's messages are added to *held, each with its NUL, and none is printed.
 * Returns what held them before, which may be NULL; pass that to end it. */
struct bytes *cli_hold_notes(struct bytes *held);

/* Both are EXIT_ERROR. The second reports the library's latest failure. */
#define cli_fail(...) (cli_note(__VA_ARGS__), EXIT_ERROR)
#define cli_fail_library() cli_fail("%s", logctl_error())

/* The same, for functions that return a bool: this is false. */
#define cli_refuse(...) (cli_note(__VA_ARGS__), false)

/* For library_ok. */
void cli_note_library(logctl_status status);

/* Reports the library's failure if `status` is one. */
static inline bool library_ok(logctl_status status) {
    return status >= 0 || (cli_note_library(status), false);
}

/* The latest that library_ok has reported on this thread; LOGCTL_OK if there is none. */
logctl_status cli_library_failure(void);

/* Whether the failure is the machine's, and not of what was asked. */
static inline bool library_lacks_means(logctl_status status) {
    return status == LOGCTL_E_IO || status == LOGCTL_E_MEMORY;
}

/* ---- Arguments ------------------------------------------------------------------------------ */

struct cli_number {
    bool given;
    uint64_t value; /* keeps the caller's default unless given */
};

/* Comma-separated items from every use of an option; "\," is a comma inside an item, as is one
 * in coordinates such as [3,4]. The items point into argv. Release the array with free(list.items).
 */
struct cli_list {
    char **items;
    size_t count;
};

/* Adds the items of one use, and cuts `text` up to do so. */
void cli_list_extend(struct cli_list *list, char *text);

/* Set exactly one of the four targets; it decides how the option is read. */
struct cli_option {
    const char *name;     /* "from" for --from */
    const char *argument; /* "T", shown in the help; NULL for a flag */
    const char *help;
    char letter; /* 'o' for -o, or 0 */
    bool *flag;
    const char **text;
    struct cli_number *number;
    struct cli_list *list;
};

struct cli_usage {
    const char *operands;             /* "LOG [FILE]" */
    const char *description;          /* may span lines; no final newline */
    const char *examples;             /* one command a line; no final newline */
    const struct cli_option *options; /* ends with {0} */
    int min_operands;                 /* each is 1 unless it is set */
    int max_operands;
    bool options_first; /* the operands are a command: they end the options, and stay as they are */
};

/* Reads options (--name VALUE, --name=VALUE, -o VALUE) from before and after the operands, up to
 * "--". Makes *words the command and its operands, with wildcards expanded, and returns their
 * number. Does not return after --help (exit 0) or a mistake (exit 2), so call it before acquiring
 * anything. */
int cli_parse(const struct cli_usage *usage, int argc, char ***words);

/* Decimal digits alone, within 64 bits. */
bool cli_parse_u64(const char *text, uint64_t *value);

/* Reads a rid of the table: a number in decimal or as 0x1f, or in a grid 3,4 or [3,4] or
 * TABLE[3,4]. A string rid borrows the text. */
bool cli_read_rid(const logctl_table_info *table, const char *text, logctl_value *rid);

/* The same for the value of `option`, and reports a mistake. */
bool cli_parse_rid(const char *option, const logctl_table_info *table, const char *text,
                   logctl_value *rid);

/* ---- Progress: one line on stderr, if it is a terminal and the work has lasted a while ------ */

/* A logctl_progress whose context is the activity, such as "recording". Always true. It reads the
 * clock, so call it per tick or per block, not per value. */
bool cli_progress(void *activity, uint64_t tick);

/* The same with any text. */
void cli_progress_line(const char *format, ...) FORMATS(1);

/* Erases the line. Messages and the end of a command do so by themselves. */
void cli_progress_clear(void);

/* Milliseconds on a clock that never goes back. */
int64_t cli_now_ms(void);

#endif
