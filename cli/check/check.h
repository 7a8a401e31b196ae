/* logctl check runs a command under settings of the conditions, and finds those that change its
 * result. Each run of the command is a trial. */
#ifndef CLI_CHECK_H
#define CLI_CHECK_H

#include "compare_options.h"
#include "conditions.h"
#include "request.h"

/* What makes git bisect pass over a commit. */
enum { EXIT_UNTESTABLE = 125 };

/* One file of what a trial wrote, or the logs of one folder. */
struct piece {
    char *name; /* within the run; "" if the file is all of it */
    char *path;
    bool is_no_table;                   /* append has refused it */
    const struct import_format *format; /* in which append has read it, or NULL */
};

enum trial_end {
    TRIAL_DONE,
    TRIAL_PARTIAL, /* still running, or stopped because it had diverged */
    TRIAL_FAILED,  /* it crashed, or its exit status is not 0 */
    TRIAL_HUNG,
    TRIAL_EMPTY /* it wrote no run */
};

struct trial {
    unsigned number; /* from 1; the golden run is 0 */
    struct setting setting;
    enum trial_end end;
    struct system_ending ending;
    int64_t took_ms;
    bool is_printed; /* its run is its standard output */
    char *folder;    /* holds all that it wrote, and the logs that are made of that */
    char *path;      /* of its run */
    char *messages;  /* the file with its standard error, and its output unless that is the run */
    struct piece *pieces; /* in the order of their names */
    size_t piece_count, piece_capacity;
    struct trial *earlier;
};

/* How two trials differ. */
struct contrast {
    bool differ;
    const logctl_verdict *verdict; /* NULL if they differ in how they end, or in their files */
    const struct piece *piece;     /* that the verdict is of, or that only one of them has */
    bool piece_in_a;
    bool by_line;          /* the verdict's ticks are the piece's lines */
    bool has_equal_tables; /* which differ although the piece is a table with equal cells */
    logctl_run runs[2];
    logctl_comparison *comparison;
    const char **ignore; /* these two hold its options, where they are not the check's */
    logctl_tolerance *tolerances;
};

/* What --trace found. */
struct guilty_line {
    char *file, *function; /* NULL if no line is named */
    uint64_t number;
    char *text; /* for people, and escaped already; NULL if there was no trace */
};

struct cause {
    const char *name;    /* "repeat", "against" or "golden"; NULL if it has conditions */
    unsigned conditions; /* more than one if they show only together */
    bool has_echoes;     /* other conditions change the same key, as they may by moving addresses */
    struct trial *sides[2];
    struct contrast contrast; /* open once check_search has succeeded */
    struct guilty_line line;
};

struct check {
    /* As given. */
    char **command;
    const char *against;
    const char *golden;
    struct cli_list vary, skip, ignore_lines;
    struct cli_number runs, timeout;
    bool json, typed, trace;
    struct compare_request request;
    struct append_request reading;

    struct conditions conditions;
    logctl_compare_options options;
    char *folder;         /* temporary */
    struct trial *latest; /* leads to all the others */
    unsigned trial_count;
    bool text_differs; /* two outputs gave equal tables, but are not the same text */
    bool has_refusal;  /* a log may lack part of its run */
    struct cause causes[MOST_CONDITIONS];
    size_t cause_count;
};

/* ---- trial.c -------------------------------------------------------------------------------- */

/* Additions to a launch. */
struct trial_extras {
    char *const *variables;        /* NAME=VALUE; then NULL */
    bool (*attend)(void *context); /* called often while it runs; true stops it */
    void *context;
};

/* Runs the command once; a cause's side is run again by passing its `setting`. The trial is stopped
 * once it diverges from `reference`. That and `extras` may be NULL. The result belongs to the
 * check. It is NULL after a reported failure to start the command, or an interrupt. */
struct trial *trial_run(struct check *check, struct setting setting, struct trial *reference,
                        const struct trial_extras *extras);

/* Stands for the file or folder of --golden. NULL after a reported failure. */
struct trial *trial_of_golden(struct check *check);

static inline bool trial_has_run(const struct trial *trial) {
    return trial->end == TRIAL_DONE || trial->end == TRIAL_PARTIAL;
}

/* These three are to be freed. The first is for a shell, and leaves the run at `path`. The second
 * is like "crashes (Aborted)". The third has the last lines that the program printed. */
char *trial_command(const struct check *check, struct setting setting, const char *path);
char *trial_failure(const struct check *check, const struct trial *trial);
char *trial_last_output(const struct trial *trial);

/* Removes its files. */
void trial_discard(const struct trial *trial);

/* Frees the trials, and removes the files of all but the causes' sides. */
void trials_free(struct check *check);

/* The exit status that stands for a request to stop, or 0 if there has been none. */
int check_interruption(void);

/* ---- pieces.c ------------------------------------------------------------------------------- */

/* Lists the files at the trial's path anew, and returns whether they hold anything. If nothing is
 * there, they are the files beside it, as a command with {}.csv leaves. */
bool pieces_find(struct trial *trial);
void pieces_free(struct trial *trial);

/* Removes a folder and all in it. */
void remove_folder(const char *path);

/* Whether the bytes of `b` are those of `a` or, with `partly`, the first of them. */
bool pieces_are_alike(const struct piece *a, const struct piece *b, bool partly);

/* Open a piece as a table, or as a log with a tick for each line. Both report a failure. */
bool piece_open_table(const struct check *check, const struct trial *trial, struct piece *piece,
                      logctl_run *run);
bool piece_open_lines(const struct check *check, const struct trial *trial,
                      const struct piece *piece, logctl_run *run);

/* ---- contrast.c ----------------------------------------------------------------------------- */

/* False, with a report, if the trials cannot be compared. Close the contrast either way. */
bool contrast_open(struct check *check, struct trial *a, struct trial *b,
                   struct contrast *contrast);
void contrast_close(struct contrast *contrast);

/* ---- narrow.c and findings.c ---------------------------------------------------------------- */

/* Fills in the causes. False after a reported failure, or an interrupt. */
bool check_search(struct check *check);

/* Returns an exit code. */
int check_report(const struct check *check);

#endif
