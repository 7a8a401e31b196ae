#include "repack.h"

#include "copy.h"
#include "cursor.h"
#include "writer.h"

/* A cut is left as it is if it wastes less than this share of the segment, or these bytes. */
enum { WASTED_SHARE = 8, WASTED_BYTES = 1024 };

struct repack {
    logctl_log *log;
    logctl_cursor *cursor;
    struct writer *writer;
    struct copier copier;
    struct buffer *segment;
};

/* Starts a writer of one segment, from the world that the segment at `first` applies to. */
static logctl_status start_writer(struct repack *repack, uint64_t first, bool at_origin) {
    logctl_writer_options options = {.size = sizeof options,
                                     .flush_ms = UINT32_MAX,
                                     .keyframe_spacing = UINT32_MAX,
                                     .segment_values = UINT64_MAX};
    TRY(lc_writer_new(repack->log->path, &options, &repack->writer));
    struct revolver *revolver = &repack->writer->revolver;
    struct head head;
    revolver->committer.sink.memory = repack->segment;
    TRY(lc_logfile_head(&repack->log->file, &head, &revolver->codebook));
    TRY(lc_logfile_head(&repack->log->file, &head, &revolver->flusher.codebook));
    revolver->flusher.stored_revision = revolver->flusher.codebook.revision;
    logctl_cursor *cursor;
    TRY(logctl_cursor_open(repack->log, NULL, &cursor));
    logctl_status status = at_origin ? LOGCTL_OK : logctl_cursor_seek(cursor, first - 1);
    if (status == LOGCTL_OK) {
        lc_world_start_hashing(&cursor->world);
        status = lc_writer_start(repack->writer, &cursor->world, 0);
    }
    logctl_cursor_close(cursor);
    return status;
}

/* Whether the new segment has just these ticks and hashes. */
static logctl_status check_same(const struct repack *repack, const logctl_hashes *run,
                                size_t count) {
    const struct record_header *header = repack->segment->data;
    if (repack->segment->size == 0 || header->tick_count != count) {
        return LOGCTL_END;
    }
    struct decoder decoder = {0};
    logctl_status status = lc_decoder_open(&decoder, header, NULL, NULL);
    if (status == LOGCTL_OK &&
        (memcmp(decoder_ticks(&decoder), run->ticks, count * sizeof *run->ticks) != 0 ||
         memcmp(decoder_hashes(&decoder), run->hashes, count * sizeof *run->hashes) != 0)) {
        status = LOGCTL_END;
    }
    lc_decoder_free(&decoder);
    return status;
}

/* LOGCTL_END means that the segment is best left as it is. */
static logctl_status encode_kept(struct repack *repack, uint64_t tick) {
    logctl_log *log = repack->log;
    const logctl_hashes *run;
    logctl_status status = logctl_read_hashes(log, tick, &run);
    if (status != LOGCTL_OK) {
        return status;
    }
    struct record_header cut = log->decoder.header;
    size_t kept = decoder_ticks_before(&log->decoder, tick + 1);
    uint64_t wasted = (uint64_t)cut.size * (cut.tick_count - kept) / cut.tick_count;
    bool follows_pruned = log->head.first_ordinal > 0 && cut.first_tick <= log->head.first_tick;
    if (kept == 0 || wasted < max_size(WASTED_BYTES, cut.size / WASTED_SHARE) || follows_pruned) {
        return LOGCTL_END;
    }
    TRY(logctl_read_hashes(log, cut.first_tick, &run));
    TRY(start_writer(repack, cut.first_tick, cut.ordinal == 0));
    repack->copier = (struct copier){.writer = &repack->writer->main, .codebook = &log->codebook};
    TRY(logctl_cursor_open(log, NULL, &repack->cursor));
    TRY(lc_copier_run(&repack->copier, repack->cursor, cut.first_tick, run->ticks[kept - 1]));
    TRY(logctl_flush(&repack->writer->main));
    status = check_same(repack, run, kept);
    return status == LOGCTL_OK && repack->segment->size >= cut.size ? LOGCTL_END : status;
}

logctl_status lc_repack(const struct sink *sink, uint64_t tick, struct buffer *segment) {
    struct repack repack = {.segment = segment};
    logctl_status status = lc_log_adopt(sink->env.file.fd, sink->name, &repack.log);
    TRY(status);
    status = encode_kept(&repack, tick);
    if (repack.writer != NULL) {
        logctl_writer_close(&repack.writer->main);
    }
    lc_copier_free(&repack.copier);
    logctl_cursor_close(repack.cursor);
    lc_log_close_keeping_file(repack.log);
    segment->size = status == LOGCTL_OK ? segment->size : 0;
    return status < 0 ? status : LOGCTL_OK;
}
