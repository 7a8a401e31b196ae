#include "small_run.h"

#include <stdio.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

logctl_writer *small_run_open(const char *name, logctl_writer_options options) {
    logctl_writer *writer = NULL;
    assert_ok(logctl_writer_open(scratch_path(name), &options, &writer));
    return writer;
}

void small_run_frame(logctl_writer *writer, const char *table, int seed, uint64_t tick,
                     uint64_t first, uint64_t last) {
    char name[64];
    logctl_key key = 0;
    snprintf(name, sizeof name, "%s.x", table);
    assert_ok(logctl_declare_key(writer, name, LOGCTL_I64, &key));
    assert_ok(logctl_clear(writer, logctl_key_at(logctl_writer_codebook(writer), key)->table));
    for (uint64_t rid = first; rid <= last; rid++) {
        assert_ok(logctl_set_uint(writer, key, rid, (uint64_t)seed * tick + rid));
    }
}

logctl_status small_run_ticks(logctl_writer *writer, const char *table, int seed, uint64_t from,
                              uint64_t to) {
    logctl_status status = LOGCTL_OK;
    for (uint64_t tick = from; status >= 0 && tick <= to; tick++) {
        small_run_frame(writer, table, seed, tick, 0, 3);
        status = logctl_end_tick(writer, tick);
    }
    return status;
}

void small_run_record(const char *name, int seed, uint64_t last) {
    logctl_writer *writer = OPEN_WRITER(name, .segment_values = 500);
    assert_ok(logctl_set_meta(writer, "seed", (char[]){(char)('0' + seed), '\0'}));
    assert_ok(small_run_ticks(writer, "t", seed, 0, last));
    assert_ok(logctl_writer_close(writer));
}

uint64_t small_run_digest(const char *name) {
    logctl_log *log = NULL;
    logctl_hasher *hasher = NULL;
    assert_ok(logctl_verify(scratch_path(name), NULL));
    assert_ok(logctl_open(scratch_path(name), &log));
    assert_ok(logctl_hasher_open(log, NULL, &hasher));
    const logctl_codebook *codebook = logctl_log_codebook(log);
    uint64_t digest = logctl_info(log)->first_tick << 32 | logctl_key_count(codebook);
    for (const logctl_hashes *run; logctl_hasher_next(hasher, &run) == LOGCTL_OK;) {
        for (size_t i = 0; i < run->count; i++) {
            digest = XXH3_64bits_withSeed((uint64_t[]){run->ticks[i], run->hashes[i]}, 16, digest);
        }
    }
    for (uint32_t i = 0; logctl_meta_name(codebook, i) != NULL; i++) {
        const char *value = logctl_meta(codebook, logctl_meta_name(codebook, i));
        digest = XXH3_64bits_withSeed(value, strlen(value), digest);
    }
    logctl_hasher_close(hasher);
    logctl_close(log);
    return digest;
}

logctl_log_info small_run_info(const char *name) {
    static char refusal[300];
    logctl_log *log = NULL;
    assert_ok(logctl_open(scratch_path(name), &log));
    logctl_log_info info = *logctl_info(log);
    if (info.refusal != NULL) {
        snprintf(refusal, sizeof refusal, "%s", info.refusal);
        info.refusal = refusal;
    }
    logctl_close(log);
    return info;
}
