/* What Windows does about the file that a writer holds. test_harm.c is the like for Linux. */
#include "os.h"
#include "scenario.h"
#include "scratch.h"
#include "system.h"

#include <unistd.h>
#include <windows.h>

TestSuite(held, .fini = scratch_remove);

Test(held, a_log_keeps_its_name_and_its_one_writer_until_it_is_closed) {
    scenario *s = scenario_new(SCENARIO_CHAOS, 1);
    logctl_writer *writer = NULL;
    logctl_writer *second = NULL;
    logctl_log *log = NULL;
    cr_assert_eq(chdir(scratch_path("")), 0);
    assert_ok(logctl_writer_open("run.log", NULL, &writer));
    scenario_run(s, writer, 10);
    assert_ok(logctl_flush(writer));
    cr_assert(unlink("run.log") != 0 && rename("run.log", "moved.log") != 0);
    assert_status(logctl_writer_open("run.log", NULL, &second), LOGCTL_E_BUSY);
    assert_ok(logctl_open("run.log", &log));
    cr_assert_eq(logctl_info(log)->writer, LOGCTL_WRITER_LIVE);

    cr_assert_eq(chdir(".."), 0);
    assert_ok(logctl_rewind(writer, scenario_model(s)->history[4].tick));
    assert_ok(logctl_writer_close(writer));
    cr_assert_eq(rename(scratch_path("run.log"), scratch_path("moved.log")), 0);
    assert_ok(logctl_refresh(log));
    cr_assert(logctl_info(log)->writer != LOGCTL_WRITER_LIVE && logctl_info(log)->tick_count == 5);
    model_check_log(scenario_model(s), scratch_path("moved.log"), 0, 5);
    logctl_close(log);
    scenario_free(s);
}

static void *close_soon(void *file) {
    Sleep(100);
    CloseHandle(file);
    return NULL;
}

/* As a virus scanner would. */
static HANDLE hold(const char *path) {
    HANDLE file = CreateFileA(path, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_ALWAYS, 0, NULL);
    cr_assert(file != INVALID_HANDLE_VALUE);
    return file;
}

Test(held, a_rename_outlasts_a_scanner) {
    struct os_thread scanner;
    cr_assert_eq(chdir(scratch_path("")), 0);
    HANDLE file = hold("new.log");
    cr_assert_neq(lc_os_rename_new("new.log", "run.log"), 0);
    cr_assert_eq(lc_os_thread_start(&scanner, "scanner", close_soon, file), 0);
    cr_assert_eq(lc_os_rename_new("new.log", "run.log"), 0);
    lc_os_thread_join(&scanner);

    CloseHandle(hold("old.log"));
    cr_assert_eq(lc_os_thread_start(&scanner, "scanner", close_soon, hold("run.log")), 0);
    cr_assert(system_replace("run.log", "old.log"));
    lc_os_thread_join(&scanner);
    cr_assert_eq(chdir(".."), 0);
}

Test(held, a_writer_outlasts_the_lock_of_a_dead_one) {
    struct os_thread system;
    struct os_lock lingering;
    struct os_lock lock;
    int dead;
    int next;
    cr_assert_eq(lc_os_open(scratch_path("run.log"), OS_CREATE, &dead), 0);
    cr_assert_eq(lc_os_open(scratch_path("run.log"), OS_WRITE, &next), 0);
    cr_assert_eq(lc_os_lock(dead, &lingering), 0);
    cr_assert_eq(lc_os_thread_start(&system, "system", close_soon, LongToHandle(dead)), 0);
    cr_assert_eq(lc_os_lock(next, &lock), 0);
    lc_os_thread_join(&system);
    lc_os_unlock(&lock);
    lc_os_close(next);
}
