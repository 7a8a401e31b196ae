/* Fails each allocation, write, sync, read, open and rename of a short run in turn, and runs it
 * under each size limit. Usage: faults SEED STRIDE, where a stride of N tries every Nth call. */
#include "inject.h"
#include "story.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_REACHED = 3, LIMIT_STEP = 1500, HANG_SECONDS = 60 };

static const struct {
    const char *name;
    fault fault;
} trials[] = {
    {"one allocation fails", {.kind = CALL_ALLOCATE, .error = ENOMEM}},
    {"memory runs out", {.kind = CALL_ALLOCATE, .error = ENOMEM, .lasting = true}},
    {"one write fails", {.kind = CALL_WRITE, .error = EIO}},
    {"the disk fills", {.kind = CALL_WRITE, .error = ENOSPC, .lasting = true}},
    {"the disk fills within a write",
     {.kind = CALL_WRITE, .error = ENOSPC, .lasting = true, .partial = true}},
    {"the quota ends within a write",
     {.kind = CALL_WRITE, .error = EDQUOT, .lasting = true, .partial = true}},
    {"a size limit is met", {.kind = CALL_NONE, .error = EFBIG}},
    {"one sync fails", {.kind = CALL_SYNC, .error = EIO}},
    {"one sync finds the disk full", {.kind = CALL_SYNC, .error = ENOSPC}},
    {"one read fails", {.kind = CALL_READ, .error = EIO}},
    {"one open or rename fails", {.kind = CALL_NAME, .error = EMFILE}},
};

static fault current;
static bool reported;

static void check_cause(logctl_status status) {
    bool is_true = current.kind == CALL_ALLOCATE
                       ? status == LOGCTL_E_MEMORY
                       : status == LOGCTL_E_IO && strstr(logctl_error(), strerror(current.error));
    if (!is_true) {
        inject_end();
        story_fail("the wrong cause, status %d: %s", status, logctl_error());
    }
    reported = true;
}

static size_t count_entries(const char *path) {
    size_t count = 0;
    DIR *folder = opendir(path);
    if (folder == NULL) {
        story_fail("cannot list %s", path);
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    return count;
}

static void limit_size(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static int run_with_fault(story *s) {
    alarm(HANG_SECONDS);
    size_t descriptors = count_entries("/proc/self/fd");
    limit_size(current.kind == CALL_NONE ? (rlim_t)current.at * LIMIT_STEP : RLIM_INFINITY);
    inject_begin(current, NULL);
    story_run(s);
    size_t leaked = inject_end();
    limit_size(RLIM_INFINITY);
    if (leaked > 0) {
        story_fail("%zu blocks leaked", leaked);
    }
    if (count_entries("/proc/self/fd") != descriptors) {
        story_fail("a descriptor leaked");
    }
    if (count_entries(".") != (access(story_path, F_OK) == 0)) {
        story_fail("a stray file was left");
    }
    /* The library may do without a block or a read, but never without a write or a sync. */
    bool fired = inject_has_fired();
    if (fired && !reported && (current.kind == CALL_WRITE || current.kind == CALL_SYNC)) {
        story_fail("the failure was not reported");
    }
    story_check(s);
    return fired || reported ? 0 : NOT_REACHED;
}

/* Gives the wait status of a child that makes the run. */
static int try_fault(story *s) {
    int status = -1;
    unlink(story_path);
    pid_t child = fork();
    if (child == 0) {
        _exit(run_with_fault(s));
    }
    if (child < 0 || waitpid(child, &status, 0) != child) {
        story_fail("cannot run a child: %s", strerror(errno));
    }
    return status;
}

int main(int argc, char **argv) {
    enum { TRIALS = sizeof trials / sizeof trials[0], MAX_BROKEN = 40 };
    long seed = argc == 3 ? strtol(argv[1], NULL, 10) : -1;
    long stride = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (seed < 0 || stride < 1) {
        story_fail("usage: faults SEED STRIDE");
    }
    scenario *source = story_scenario(seed);
    story s = {scenario_model(source), story_options(seed), .on_failure = check_cause};
    long broken = 0;
    story_enter_folder();
    for (size_t i = 0; i < TRIALS; i++) {
        current = trials[i].fault;
        bool numerous = current.kind == CALL_ALLOCATE || current.kind == CALL_READ;
        long step = numerous ? stride * (current.lasting ? 10 : 1) : 1 + stride / 50;
        long runs = 0;
        for (; broken < MAX_BROKEN; current.at += step, runs++) {
            int status = try_fault(&s);
            if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_REACHED) {
                break;
            }
            if (status != 0) {
                broken++;
                fprintf(stderr, "  seed %ld, %s, at %ld: wait status %#x\n", seed, trials[i].name,
                        current.at, (unsigned)status);
            }
        }
        printf("%7ld runs in which %s\n", runs, trials[i].name);
        fflush(stdout);
        broken += runs == 0;
    }
    printf("%7ld broke a promise\n", broken);
    story_leave_folder();
    scenario_free(source);
    return broken > 0;
}
