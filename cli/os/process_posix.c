#include "process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A launcher such as mpirun needs this long to end its own processes and remove its files. */
enum { GRACE_MS = 3000, POLL_MS = 2 };

/* ---- What POSIX leaves to each system ------------------------------------------------------- */

#if defined(__linux__) && defined(_GNU_SOURCE) /* not with -Dposix=true */
#include <sched.h>
#include <sys/personality.h>
#include <sys/prctl.h>

enum { ASK_PERSONA = -1, MOST_INHERITED = 256 };

static void read_start(const char *path, char *text, size_t size) {
    const int fd = open(path, O_RDONLY);
    const ssize_t count = fd < 0 ? 0 : read(fd, text, size - 1);
    text[count > 0 ? count : 0] = '\0';
    if (fd >= 0) {
        close(fd);
    }
}

struct system_means system_means(void) {
    struct system_means means = {.core_count = 1};
    const int persona = personality((unsigned)ASK_PERSONA);
    if (persona < 0 || personality((unsigned)persona | ADDR_NO_RANDOMIZE) < 0) {
        means.cannot_fix_addresses = "the personality call is forbidden, as in some containers";
    } else {
        personality((unsigned)persona);
    }
    char level[8];
    read_start("/proc/sys/kernel/randomize_va_space", level, sizeof level);
    if (level[0] == '0') {
        means.cannot_shuffle_addresses = "kernel.randomize_va_space is 0";
    }
#ifndef __GLIBC__
    means.cannot_fill_heap = "that needs glibc";
#endif
    cpu_set_t cores;
    const int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) {
        means.cannot_choose_core = "the system does not say which cores there are";
    } else {
        means.core_count = (unsigned)CPU_COUNT(&cores);
        means.core = (unsigned)core;
    }
    return means;
}

static bool confine(const struct system_launch *launch) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const unsigned persona = (unsigned)personality((unsigned)ASK_PERSONA) & ~ADDR_NO_RANDOMIZE;
    if (launch->addresses != ADDRESSES_AS_THEY_ARE &&
        personality(persona | (launch->addresses == ADDRESSES_FIXED ? ADDR_NO_RANDOMIZE : 0)) < 0) {
        return false;
    }
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(launch->core, &cores);
    return !launch->on_one_core || sched_setaffinity(0, sizeof cores, &cores) == 0;
}

/* The children that a shell left to this process when it became it. They are not ours to end. */
static pid_t inherited[MOST_INHERITED];
static size_t inherited_count;

static bool is_own_child(const char *name) {
    char path[64];
    char about[256];
    snprintf(path, sizeof path, "/proc/%.20s/stat", name);
    read_start(path, about, sizeof about);
    const char *name_end = strrchr(about, ')');
    return name[0] >= '1' && name[0] <= '9' && name_end != NULL &&
           strlen(name_end) > strlen(") S ") &&
           strtol(name_end + strlen(") S "), NULL, 10) == getpid();
}

static void note_inherited(void *context, const char *name, bool is_folder) {
    (void)context;
    if (is_folder && is_own_child(name) && inherited_count < MOST_INHERITED) {
        inherited[inherited_count++] = (pid_t)strtol(name, NULL, 10);
    }
}

static void end_orphan(void *found, const char *name, bool is_folder) {
    const pid_t id = (pid_t)strtol(name, NULL, 10);
    bool is_orphan = is_folder && is_own_child(name);
    for (size_t i = 0; i < inherited_count; i++) {
        is_orphan &= inherited[i] != id;
    }
    if (is_orphan && kill(id, SIGKILL) == 0) {
        waitpid(id, NULL, 0);
        *(bool *)found = true;
    }
}

static bool has_children(void) {
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* A process that leaves its group becomes a child of this one when its parent ends. */
static void adopt_orphans(void) {
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    inherited_count = 0;
    if (has_children()) {
        system_list_folder("/proc", note_inherited, NULL);
    }
}

static void end_orphans(void) {
    for (bool found = true; found && has_children();) {
        found = false;
        system_list_folder("/proc", end_orphan, &found);
    }
}
#else
struct system_means system_means(void) {
    static const char why[] = "that needs Linux";
    return (struct system_means){why, why, why, why, .core_count = 1};
}

static bool confine(const struct system_launch *launch) {
    (void)launch;
    return true;
}

static void adopt_orphans(void) {
}

static void end_orphans(void) {
}
#endif

/* ---- Processes ------------------------------------------------------------------------------ */

const char *const system_shell[] = {"/bin/sh", "-c", NULL};

static pid_t child;
static off_t input_start; /* negative unless standard input is a file */
static FILE *input_decoy; /* stands in for a pipe that holds something, to see if it is read */

/* Negative unless standard input is a file. */
static off_t input_position(void) {
    struct system_file input;
    return system_describe(STDIN_FILENO, &input) && input.kind == FILE_REGULAR
               ? lseek(STDIN_FILENO, 0, SEEK_CUR)
               : -1;
}

/* The pipe itself is left alone: it may be endless, or be meant for the caller's next command. */
static FILE *make_input_decoy(void) {
    struct system_file input;
    struct pollfd waiting = {STDIN_FILENO, .events = POLLIN};
    FILE *decoy = system_describe(STDIN_FILENO, &input) && input.kind == FILE_PIPE &&
                          poll(&waiting, 1, 0) > 0 && (waiting.revents & POLLIN)
                      ? tmpfile()
                      : NULL;
    if (decoy != NULL && pwrite(fileno(decoy), "\n", 1, 0) != 1) {
        fclose(decoy);
        return NULL;
    }
    return decoy;
}

static bool redirect(int to, const char *path, int flags) {
    const int fd = open(path, flags, 0666);
    return fd >= 0 && dup2(fd, to) >= 0 && close(fd) == 0;
}

/* Returns only if it fails. */
static void become(const struct system_launch *launch, pid_t group) {
    setpgid(0, group);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    for (char **variable = launch->variables; *variable != NULL; variable++) {
        putenv(*variable);
    }
    const int flags = O_WRONLY | O_CREAT | O_APPEND;
    const bool has_input =
        input_decoy != NULL
            ? dup2(fileno(input_decoy), STDIN_FILENO) >= 0
            : input_start >= 0 || redirect(STDIN_FILENO, system_null_device, O_RDONLY);
    if (has_input && redirect(STDOUT_FILENO, launch->output, flags) &&
        redirect(STDERR_FILENO, launch->errors, flags) && confine(launch)) {
        execvp(launch->words[0], launch->words);
    }
}

/* Gives 0 if it fails. A `group` of 0 is a new one. */
static pid_t spawn(const struct system_launch *launch, pid_t group) {
    int report[2]; /* carries errno, or is closed by a successful exec */
    if (pipe(report) != 0) {
        return 0;
    }
    fcntl(report[0], F_SETFD, FD_CLOEXEC);
    fcntl(report[1], F_SETFD, FD_CLOEXEC);
    const pid_t id = fork();
    if (id == 0) {
        become(launch, group);
        system_write(report[1], &(int){errno}, sizeof(int));
        _exit(127);
    }
    int error = id < 0 ? errno : 0;
    close(report[1]);
    while (read(report[0], &error, sizeof error) < 0 && errno == EINTR) {
    }
    close(report[0]);
    if (error != 0 && id > 0) {
        waitpid(id, NULL, 0);
    }
    errno = error;
    return error == 0 ? id : 0;
}

bool system_process_start(const struct system_launch *launch) {
    input_start = input_position();
    input_decoy = input_decoy != NULL ? input_decoy : make_input_decoy();
    signal(SIGCHLD, SIG_DFL);
    adopt_orphans();
    child = spawn(launch, 0);
    return child != 0;
}

int system_helper_start(const struct system_launch *launch) {
    return spawn(launch, child);
}

bool system_helper_has_ended(int helper) {
    return waitpid(helper, NULL, WNOHANG) != 0;
}

/* The child is left unreaped, so that its number cannot pass to another group. */
bool system_process_wait(int timeout_ms, struct system_ending *ending) {
    for (int waited = 0;; waited += POLL_MS) {
        siginfo_t about = {0};
        if (waitid(P_PID, (id_t)child, &about, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            about.si_pid != 0) {
            *ending = (struct system_ending){
                about.si_status, about.si_code == CLD_EXITED ? NULL : strsignal(about.si_status),
                input_decoy != NULL && lseek(fileno(input_decoy), 0, SEEK_CUR) > 0};
            return true;
        }
        if (waited >= timeout_ms) {
            return false;
        }
        usleep(POLL_MS * 1000);
    }
}

void system_process_end(void) {
    kill(-child, SIGTERM);
    kill(-child, SIGCONT);
    system_process_wait(GRACE_MS, &(struct system_ending){0});
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    end_orphans();
    if (input_start >= 0) {
        lseek(STDIN_FILENO, input_start, SEEK_SET);
    }
}

static volatile sig_atomic_t interruption;

static void note_interrupt(int number) {
    interruption = 128 + number;
}

/* A signal that the parent has set to be ignored stays so. */
void system_note_interrupts(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = note_interrupt, .sa_flags = SA_RESTART};
            sigaction(numbers[i], &action, NULL);
        }
    }
}

int system_interruption(void) {
    return interruption;
}

/* A control character is spelt out, so that a terminal does not obey it. */
void system_show_word(const char *word, system_put *put, void *sink) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        put(sink, word, strlen(word));
        return;
    }
    put(sink, "'", 1);
    for (const unsigned char *at = (const unsigned char *)word; *at != '\0'; at++) {
        char text[32];
        int size = 0;
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) {
            size = snprintf(text, sizeof text, "'\"$(printf '\\302\\%03o')\"'", *++at);
        } else if ((*at < ' ' && *at != '\n') || *at == 0x7f) {
            size = snprintf(text, sizeof text, "'\"$(printf '\\%03o')\"'", *at);
        } else {
            size = snprintf(text, sizeof text, *at == '\'' ? "'\\%c'" : "%c", *at);
        }
        put(sink, text, (size_t)size);
    }
    put(sink, "'", 1);
}

static void show_words(const char *before, char *const *words, system_put *put, void *sink) {
    put(sink, before, strlen(before));
    for (char *const *word = words; *word != NULL; word++) {
        put(sink, " ", word != words);
        system_show_word(*word, put, sink);
    }
}

void system_show_launch(const struct system_launch *launch, system_put *put, void *sink) {
    if (launch->fresh != NULL) {
        show_words("rm -rf ", (char *[]){(char *)launch->fresh, NULL}, put, sink);
        put(sink, " && ", strlen(" && "));
    }
    if (launch->folder != NULL) {
        show_words("mkdir -p ", (char *[]){(char *)launch->folder, NULL}, put, sink);
        put(sink, " && ", strlen(" && "));
    }
    if (launch->variables[0] != NULL) {
        show_words("env ", launch->variables, put, sink);
        put(sink, " ", 1);
    }
    char before[64];
    const int size = snprintf(before, sizeof before, "%s",
                              launch->addresses == ADDRESSES_FIXED ? "setarch -R " : "");
    if (launch->on_one_core) {
        snprintf(before + size, sizeof before - (size_t)size, "taskset -c %u ", launch->core);
    }
    show_words(before, launch->words, put, sink);
    char *input = input_position() == 0 ? system_real_path("/dev/stdin") : NULL;
    if (input != NULL) {
        show_words(" < ", (char *[]){input, NULL}, put, sink);
    }
    free(input);
    if (launch->output != NULL) {
        show_words(" > ", (char *[]){(char *)launch->output, NULL}, put, sink);
    }
}

/* ---- Folders -------------------------------------------------------------------------------- */

bool system_create_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

const char *system_folder_for_scripts(const char *wish) {
    return strpbrk(wish, " \t\n!\"#$&'()*;<>?[\\]`{|}") == NULL ? wish : "/tmp";
}

bool system_is_linked(const char *path) {
    struct stat about;
    char *real = system_real_path(path);
    const bool is_linked = real != NULL && stat(real, &about) == 0 && S_ISREG(about.st_mode) &&
                           (about.st_nlink > 1 || strcmp(real, path) != 0);
    free(real);
    return is_linked;
}

bool system_list_folder(const char *path, system_visit *visit, void *context) {
    DIR *folder = opendir(path);
    if (folder == NULL) {
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        struct stat about;
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            fstatat(dirfd(folder), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0) {
            visit(context, entry->d_name, S_ISDIR(about.st_mode));
        }
    }
    closedir(folder);
    return true;
}
