/* Noting which build recorded which ticks. See MARK_BUILDS in codebook.h. */
#include "writer.h"

#include "os.h"

#include <inttypes.h>

/* A log that very many builds took turns at forgets the oldest. */
enum { MOST_BYTES = 16 << 10 };

/* The architecture, and the features by which libraries choose their arithmetic. */
static void describe_cpu(char *text, size_t size) {
#if defined(__x86_64__)
    snprintf(text, size, "cpu=x86-64%s%s%s%s%s;", CPU_HAS("sse4.1") ? " sse4.1" : "",
             CPU_HAS("avx") ? " avx" : "", CPU_HAS("avx2") ? " avx2" : "",
             CPU_HAS("fma") ? " fma" : "", CPU_HAS("avx512f") ? " avx512f" : "");
#elif defined(__aarch64__)
    snprintf(text, size, "cpu=aarch64;");
#else
    snprintf(text, size, "cpu=other;");
#endif
}

static bool is_facts(const char *text) {
    for (const char *at = text; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~') {
            return false;
        }
    }
    for (; *text != '\0'; text = strchr(text, ';') + 1) {
        size_t name = strcspn(text, "=;");
        if (name == 0 || text[name] != '=' || strchr(text, ';') == NULL) {
            return false;
        }
    }
    return true;
}

logctl_status lc_writer_set_build(struct writer *writer, const char *facts) {
    if (facts == NULL) {
        return LOGCTL_OK;
    }
    if (strlen(facts) > LOGCTL_MAX_NAME_BYTES || !is_facts(facts)) {
        return FAIL(LOGCTL_E_INVALID,
                    "a build's facts must each be \"name=value;\", in at most %d bytes of "
                    "printable ASCII",
                    LOGCTL_MAX_NAME_BYTES);
    }
    char library[64];
    char cpu[64];
    lc_os_describe_c_library(library, sizeof library);
    describe_cpu(cpu, sizeof cpu);
    const bool is_known = library[0] != '\0';
    snprintf(writer->build, sizeof writer->build, "%s%s%s%s%s", facts, is_known ? "libc=" : "",
             library, is_known ? ";" : "", cpu);
    return LOGCTL_OK;
}

/* A clue is not worth a tick, so a log with no room for more metadata goes without. */
logctl_status lc_writer_store_builds(struct writer *writer, const char *text) {
    const struct declaration declaration = {DECLARE_META, lc_mark_entries[MARK_BUILDS],
                                            .value = {text, strlen(text) + 1}};
    logctl_status status = lc_revolver_declare(&writer->revolver, &declaration, &(uint32_t){0});
    return status == LOGCTL_E_LIMIT ? LOGCTL_OK : status;
}

/* Marks after the last tick are left from dropped ticks, and go. */
static logctl_status mark_build(struct writer *writer, uint64_t tick, logctl_str facts) {
    const char *text = lc_mark_text(&writer->revolver.codebook, MARK_BUILDS);
    const char *end = text;
    logctl_str latest = {"", 0};
    logctl_build build;
    for (const char *at = text;
         writer->has_ticks && lc_builds_next(&at, &build) && build.first <= writer->last_tick;) {
        end = at;
        latest = build.facts;
    }
    const bool is_new = !str_equal(latest, facts);
    if (*end == '\0' && !is_new) {
        return LOGCTL_OK;
    }
    while (end - text > MOST_BYTES) {
        lc_builds_next(&text, &build);
    }
    struct buffer marks = {0};
    logctl_status status = buffer_append(&marks, text, (size_t)(end - text));
    if (is_new) {
        char number[24];
        snprintf(number, sizeof number, "%" PRIu64 " ", tick);
        status = status < 0 ? status : buffer_append(&marks, number, strlen(number));
        status = status < 0 ? status : buffer_append(&marks, facts.data, facts.size);
        status = status < 0 ? status : buffer_append(&marks, "\n", 1);
    }
    status = status < 0 ? status : buffer_append(&marks, "", 1);
    status = status < 0 ? status : lc_writer_store_builds(writer, marks.data);
    lc_buffer_free(&marks);
    return status;
}

logctl_status lc_writer_mark_build(struct writer *writer, uint64_t tick) {
    logctl_build build = {.facts = {writer->build, strlen(writer->build)}};
    if (writer->source != NULL) {
        logctl_find_build(writer->source, tick, &build);
    }
    TRY(mark_build(writer, tick, build.facts));
    writer->build_is_marked = writer->source == NULL;
    return LOGCTL_OK;
}
