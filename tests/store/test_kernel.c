/* Promises that a test needs Linux to check: by its users, counters and filters of system calls. */
#include "scenario.h"
#include "scratch.h"

#include <libgen.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(kernel, .fini = scratch_remove);

Test(kernel, a_log_in_a_read_only_folder_opens) {
    enum { NOBODY = 65534 };
    const char *path = scratch_path("archive.log");
    char *copy = strdup(path);
    const char *folder = dirname(copy);
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(path, NULL, &writer));
    scenario *s = scenario_new(SCENARIO_CHAOS, 0);
    scenario_run(s, writer, 10);
    assert_ok(logctl_writer_close(writer));
    cr_assert(chmod(path, 0444) == 0 && chmod(folder, 0555) == 0);
    uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0) {
        cr_skip_test("root may write anywhere, and cannot become another user here");
    }
    assert_error(logctl_writer_open(path, NULL, &writer), LOGCTL_E_IO, "Permission denied");
    assert_ok(logctl_verify(path, NULL));
    model_check_log(scenario_model(s), path, 0, 10);
    cr_assert(seteuid(user) == 0 && chmod(folder, 0700) == 0);
    scenario_free(s);
    free(copy);
}

static uint64_t reads_so_far(void) {
    char text[256] = {0};
    FILE *file = fopen("/proc/self/io", "r");
    if (file == NULL) {
        cr_skip_test("this kernel does not count reads");
    }
    cr_assert(fread(text, 1, sizeof text - 1, file) > 0);
    fclose(file);
    return strtoull(strstr(text, "syscr:") + strlen("syscr:"), NULL, 10);
}

Test(kernel, a_flight_recorder_reads_no_more_at_a_late_commit_than_at_an_early_one) {
    logctl_writer_options options = {
        .size = sizeof options, .keep_ticks = 5, .keyframe_spacing = UINT32_MAX};
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path("quiet.log"), &options, &writer));
    uint64_t reads[4];
    for (uint64_t round = 0, tick = 0; round < 4; round++) {
        uint64_t before = reads_so_far();
        for (; tick < 25 * (round + 1); tick++) {
            assert_ok(logctl_end_tick(writer, tick));
            assert_ok(logctl_flush(writer));
        }
        reads[round] = reads_so_far() - before;
    }
    assert_ok(logctl_writer_close(writer));
    cr_assert_lt(reads[3], 2 * reads[0]);
}

Test(kernel, a_rewind_inside_the_window_makes_no_system_call) {
    enum { UNSUPPORTED = 77 };
    struct sock_filter only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    logctl_writer_options options = {.size = sizeof options, .rollback_ticks = 8};
    const char *path = scratch_path("run.log");
    pid_t child = fork();
    if (child == 0) {
        logctl_writer *writer = NULL;
        bool failed = logctl_writer_open(path, &options, &writer) != LOGCTL_OK;
        for (uint64_t tick = 0; !failed && tick <= 20; tick++) {
            failed = logctl_end_tick(writer, tick) != LOGCTL_OK;
        }
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, only_exit}) != 0) {
            _exit(UNSUPPORTED);
        }
        syscall(SYS_exit_group, failed || logctl_rewind(writer, 19) || logctl_rewind(writer, 12));
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == UNSUPPORTED) {
        cr_skip_test("system calls cannot be filtered here");
    }
    cr_assert_eq(status, 0);
}
