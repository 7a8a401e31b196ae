/* A process and all that it starts are one job, which ends when its handle is closed. */
#include "process.h"

#include <direct.h>
#include <errno.h>
#include <io.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { LINE_BYTES = 32768, END_MS = 3000, POLL_MS = 10 };

struct system_means system_means(void) {
    static const char why[] = "that needs Linux";
    struct system_means means = {why, why, why, .core = GetCurrentProcessorNumber()};
    DWORD_PTR own = 1;
    GetProcessAffinityMask(GetCurrentProcess(), &own, &(DWORD_PTR){0});
    for (; own != 0; own &= own - 1) {
        means.core_count++;
    }
    return means;
}

/* ---- Command lines -------------------------------------------------------------------------- */

const char *const system_shell[] = {"cmd.exe", "/d", "/s", "/c", NULL};

static void put_text(system_put *put, void *sink, const char *text) {
    put(sink, text, strlen(text));
}

/* Backslashes are doubled only before a quote, as the C library reads them. */
void system_show_word(const char *word, system_put *put, void *sink) {
    if (word[0] != '\0' && strpbrk(word, " \t\n\"&|<>^()") == NULL) {
        put_text(put, sink, word);
        return;
    }
    put_text(put, sink, "\"");
    while (*word != '\0') {
        const size_t slashes = strspn(word, "\\");
        put(sink, word, slashes);
        if (word[slashes] == '"' || word[slashes] == '\0') {
            put(sink, word, slashes);
        }
        word += slashes;
        if (*word != '\0') {
            put(sink, "\"", *word == '"');
            put(sink, word++, 1);
        }
    }
    put_text(put, sink, "\"");
}

/* The shell takes its command line as it is, between two quotes. */
static void show_words(char *const *words, system_put *put, void *sink) {
    size_t alike = 0; /* words so far that are the shell's */
    for (size_t i = 0; words[i] != NULL; i++) {
        put(sink, " ", i > 0);
        if (alike == i && system_shell[i] == NULL) {
            put_text(put, sink, "\"");
            put_text(put, sink, words[i]);
            put_text(put, sink, "\"");
        } else {
            alike += alike == i && strcmp(words[i], system_shell[i]) == 0;
            system_show_word(words[i], put, sink);
        }
    }
}

void system_show_launch(const struct system_launch *launch, system_put *put, void *sink) {
    if (launch->folder != NULL) {
        put_text(put, sink, "mkdir \"");
        put_text(put, sink, launch->folder);
        put_text(put, sink, "\" & ");
    }
    for (char **variable = launch->variables; *variable != NULL; variable++) {
        put_text(put, sink, "set \"");
        put_text(put, sink, *variable);
        put_text(put, sink, "\" & ");
    }
    if (launch->on_one_core) {
        char text[64];
        snprintf(text, sizeof text, "start \"\" /b /wait /affinity %llx ", 1ULL << launch->core);
        put_text(put, sink, text);
    }
    show_words(launch->words, put, sink);
    if (launch->output != NULL) {
        put_text(put, sink, " > ");
        system_show_word(launch->output, put, sink);
    }
}

struct command_line {
    char text[LINE_BYTES];
    size_t size; /* may pass the room */
};

static void add_to_line(void *sink, const char *text, size_t size) {
    struct command_line *line = sink;
    if (line->size + size < LINE_BYTES) {
        memcpy(line->text + line->size, text, size);
    }
    line->size += size;
}

/* ---- Processes ------------------------------------------------------------------------------ */

static HANDLE job, child;
static int64_t input_start; /* negative unless standard input is a file */

/* Sets the variables, starts the process, and puts them back. */
static bool create(char **variables, char *line, STARTUPINFOA *start, PROCESS_INFORMATION *made) {
    if (*variables == NULL) {
        const bool ok =
            CreateProcessA(NULL, line, NULL, NULL, TRUE,
                           CREATE_SUSPENDED | CREATE_NEW_PROCESS_GROUP, NULL, NULL, start, made);
        const DWORD error = GetLastError();
        errno = error == ERROR_FILE_NOT_FOUND || error == ERROR_PATH_NOT_FOUND ? ENOENT
                : error == ERROR_ACCESS_DENIED                                 ? EACCES
                                                                               : ENOEXEC;
        return ok;
    }
    char name[PATH_BYTES];
    char before[LINE_BYTES];
    const size_t size = strcspn(*variables, "=");
    snprintf(name, sizeof name, "%.*s", (int)size, *variables);
    const bool was_set = GetEnvironmentVariableA(name, before, sizeof before) > 0;
    SetEnvironmentVariableA(name, *variables + size + 1);
    const bool ok = create(variables + 1, line, start, made);
    SetEnvironmentVariableA(name, was_set ? before : NULL);
    return ok;
}

static HANDLE open_for_child(const char *path, DWORD access) {
    SECURITY_ATTRIBUTES inherited = {sizeof inherited, NULL, TRUE};
    return CreateFileA(path, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                       &inherited, OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
}

static bool join_job(const struct system_launch *launch) {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {0};
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                              JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION |
                                              (launch->on_one_core ? JOB_OBJECT_LIMIT_AFFINITY : 0);
    limits.BasicLimitInformation.Affinity = (ULONG_PTR)1 << launch->core;
    job = CreateJobObjectA(NULL, NULL);
    return job != NULL &&
           SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits,
                                   sizeof limits) &&
           AssignProcessToJobObject(job, child);
}

bool system_process_start(const struct system_launch *launch) {
    struct command_line line = {0};
    show_words(launch->words, add_to_line, &line);
    if (line.size >= LINE_BYTES) {
        errno = E2BIG;
        return false;
    }
    struct system_file input;
    input_start = system_describe(0, &input) && input.kind == FILE_REGULAR ? _telli64(0) : -1;
    HANDLE nothing = open_for_child(system_null_device, GENERIC_READ);
    STARTUPINFOA start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdInput = input_start >= 0 ? GetStdHandle(STD_INPUT_HANDLE) : nothing,
        .hStdOutput = open_for_child(launch->output, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES),
        .hStdError = open_for_child(launch->errors, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES)};
    PROCESS_INFORMATION made;
    bool ok = create(launch->variables, line.text, &start, &made);
    CloseHandle(nothing);
    CloseHandle(start.hStdOutput);
    CloseHandle(start.hStdError);
    if (!ok) {
        return false;
    }
    child = made.hProcess;
    ok = join_job(launch) && ResumeThread(made.hThread) != (DWORD)-1;
    CloseHandle(made.hThread);
    if (!ok) {
        TerminateProcess(child, 1);
        system_process_end();
        errno = EPERM;
    }
    return ok;
}

bool system_process_wait(int timeout_ms, struct system_ending *ending) {
    static const DWORD exceptions = 0xc0000000;
    DWORD code = 0;
    if (WaitForSingleObject(child, (DWORD)timeout_ms) != WAIT_OBJECT_0) {
        return false;
    }
    GetExitCodeProcess(child, &code);
    *ending = (struct system_ending){
        (int)code, .crash = code == EXCEPTION_ACCESS_VIOLATION ? "Access violation"
                            : code >> 28 == exceptions >> 28   ? "Unhandled exception"
                                                               : NULL};
    return true;
}

/* Files cannot be moved until the processes that hold them have gone. */
void system_process_end(void) {
    TerminateJobObject(job, 1);
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION about;
    for (int waited = 0; waited < END_MS &&
                         QueryInformationJobObject(job, JobObjectBasicAccountingInformation, &about,
                                                   sizeof about, NULL) &&
                         about.ActiveProcesses > 0;
         waited += POLL_MS) {
        Sleep(POLL_MS);
    }
    WaitForSingleObject(child, END_MS);
    CloseHandle(child);
    CloseHandle(job);
    if (input_start >= 0) {
        _lseeki64(0, input_start, SEEK_SET);
    }
}

static atomic_int interruption;

static BOOL WINAPI note_interrupt(DWORD event) {
    interruption = 130;
    Sleep(event == CTRL_CLOSE_EVENT ? INFINITE : 0);
    return TRUE;
}

/* The handler that was added last is asked first. */
void system_note_interrupts(void) {
    SetConsoleCtrlHandler(note_interrupt, FALSE);
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

int system_interruption(void) {
    return interruption;
}

/* ---- Folders -------------------------------------------------------------------------------- */

const char *system_folder_for_scripts(const char *wish) {
    return wish;
}

bool system_is_linked(const char *path) {
    (void)path;
    return false;
}

bool system_create_folder(const char *path) {
    return _mkdir(path) == 0;
}

bool system_list_folder(const char *path, system_visit *visit, void *context) {
    char pattern[PATH_BYTES];
    WCHAR wide[PATH_BYTES];
    snprintf(pattern, sizeof pattern, "%s\\*", path);
    MultiByteToWideChar(CP_UTF8, 0, pattern, -1, wide, PATH_BYTES);
    WIN32_FIND_DATAW entry;
    HANDLE search = FindFirstFileW(wide, &entry);
    if (search == INVALID_HANDLE_VALUE) {
        errno = ENOENT;
        return false;
    }
    do {
        char name[3 * MAX_PATH];
        WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL);
        const DWORD kind = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            visit(context, name, (entry.dwFileAttributes & kind) == FILE_ATTRIBUTE_DIRECTORY);
        }
    } while (FindNextFileW(search, &entry));
    FindClose(search);
    return true;
}

/* Only tracing needs helpers, and that needs Linux. */
int system_helper_start(const struct system_launch *launch) {
    (void)launch;
    errno = ENOSYS;
    return 0;
}

bool system_helper_has_ended(int helper) {
    (void)helper;
    return true;
}
