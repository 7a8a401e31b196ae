/* Starting other programs, and clearing up after them. process_posix.c implements this header, and
 * so does process_windows.c. A function that fails gives false, and sets errno. */
#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include "system.h"

/* ---- What this system can hold still or change ---------------------------------------------- */

struct system_means {
    /* Each is NULL, or else why that cannot be done here. */
    const char *cannot_fix_addresses;
    const char *cannot_shuffle_addresses;
    const char *cannot_fill_heap; /* through glibc's variables */
    const char *cannot_choose_core;
    unsigned core_count; /* that this process may use, */
    unsigned core;       /* and one of them */
};

struct system_means system_means(void);

/* ---- Processes ------------------------------------------------------------------------------ */

struct system_launch {
    char **words;     /* the program, which is sought on the PATH, and its arguments; then NULL */
    char **variables; /* NAME=VALUE, added to the environment in this order; then NULL */
    const char *output, *errors; /* files to create, which may be one */
    enum { ADDRESSES_AS_THEY_ARE, ADDRESSES_FIXED, ADDRESSES_SHUFFLED } addresses;
    bool on_one_core;
    unsigned core;
    /* Only system_show_launch reads these two. Each may be NULL. */
    const char *fresh;  /* a path at which the program must find nothing from an earlier run */
    const char *folder; /* must exist for the program */
};

struct system_ending {
    int status;
    const char *crash; /* what killed it, or NULL */
    bool missed_input; /* it read standard input, and was not given what waits there in a pipe */
};

/* The words before a command line that make the shell run it; then NULL. */
extern const char *const system_shell[];

/* One process runs at a time, with those that it starts. If standard input is a file, each process
 * reads it from the same place; otherwise it reads nothing. */
bool system_process_start(const struct system_launch *launch);

/* False if the process is still running after that time. */
bool system_process_wait(int timeout_ms, struct system_ending *ending);

/* Follows each start. Ends the process if it still runs, and all that it started. */
void system_process_end(void);

/* Starts a helper of that process, such as a debugger, which is ended with it. 0 if it fails. */
int system_helper_start(const struct system_launch *launch);
bool system_helper_has_ended(int helper);

/* From now on a request to stop, such as Ctrl-C, is only noted. The second call gives the exit
 * status that stands for it, or 0 if there has been none. */
void system_note_interrupts(void);
int system_interruption(void);

/* Both give text for this system's shell, piece by piece. */
typedef void system_put(void *sink, const char *text, size_t size);
void system_show_word(const char *word, system_put *put, void *sink);
void system_show_launch(const struct system_launch *launch, system_put *put, void *sink);

/* ---- Folders -------------------------------------------------------------------------------- */

bool system_create_folder(const char *path);

/* `wish`, unless a shell would take that path apart and the system has a folder for the case. */
const char *system_folder_for_scripts(const char *wish);

/* Whether a file has another name, or is reached through a symbolic link. The path is absolute.
 * Always false on Windows. */
bool system_is_linked(const char *path);

/* Visits each entry. A link to a folder is no folder. */
typedef void system_visit(void *context, const char *name, bool is_folder);
bool system_list_folder(const char *path, system_visit *visit, void *context);

#endif
