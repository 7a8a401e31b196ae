/* The kernels under a user's worst flags, and the check that a wrong build fails. */
#include "scratch.h"

#include "kernels.h"

extern const struct kernel_set lc_kernels_careless;

TestSuite(arithmetic, .fini = scratch_remove);

Test(arithmetic, no_flag_changes_an_answer) {
#ifdef __x86_64__
    if (!CPU_HAS("avx2") || !CPU_HAS("fma") || !CPU_HAS("bmi2")) {
        cr_skip_test("this CPU cannot run code for Haswell");
    }
#endif
    lc_chosen_kernels = &lc_kernels_careless;
    assert_ok(lc_check_arithmetic());
}

static void unscale_by_reciprocal(void *out, const void *in, double power, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ((double *)out)[i] = (double)((const int64_t *)in)[i] * (1 / power);
    }
}

Test(arithmetic, a_wrong_build_opens_nothing) {
    logctl_writer *writer = NULL;
    logctl_log *log = NULL;
    assert_ok(logctl_writer_open(scratch_path("run.log"), NULL, &writer));
    assert_ok(logctl_writer_close(writer));
    struct kernel_set wrong = *kernel_set();
    struct kernels doubles = *kernels_for(8);
    doubles.unscale = unscale_by_reciprocal;
    wrong.by_width[8] = &doubles;
    lc_chosen_kernels = &wrong;
    assert_error(logctl_open(scratch_path("run.log"), &log), LOGCTL_E_VERSION, "IEEE 754");
    assert_status(logctl_writer_open_stream(1, NULL, &writer), LOGCTL_E_VERSION);
    assert_status(logctl_verify(scratch_path("run.log"), NULL), LOGCTL_E_VERSION);
}
