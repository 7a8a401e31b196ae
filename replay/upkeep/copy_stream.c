/* Loading a stream. Its segments are replayed like a log's. Into a new log, each record is then
 * stored as it is. Into any other, the ticks are copied. Either way each must come to its hash. */
#include "checked_replay.h"
#include "reopen.h"
#include "resume.h"
#include "stream.h"

#include <inttypes.h>
#include <stdio.h>

struct loader {
    struct stream stream;
    logctl_codebook codebook;
    struct world world;
    struct decoder decoder;
    struct copier copier;
    struct worker_pool workers;
    bool stores_records;
    bool has_stored; /* so the writer lacks the world */
    bool world_is_sound;
    uint64_t link;
    bool has_ticks;
    uint64_t last_tick;
    struct notes notes;
    bool has_kept; /* a trail, up to */
    uint64_t last_kept;
};

static logctl_status load_codebook(struct loader *loader) {
    logctl_str contents;
    const struct record_header *header = loader->stream.record.data;
    TRY(lc_record_unwrap(header, &contents));
    TRY(header->kind == RECORD_ADDITION
            ? lc_codebook_read_addition(&loader->codebook, contents.data, contents.size)
            : lc_codebook_read(&loader->codebook, contents.data, contents.size));
    return lc_world_declare(&loader->world, &loader->codebook);
}

static logctl_status stop_storing(struct loader *loader) {
    struct writer *writer = loader->copier.writer->owner;
    bool has_stored = loader->has_stored;
    loader->stores_records = loader->has_stored = false;
    return has_stored ? lc_writer_reopen(writer) : LOGCTL_OK;
}

/* The same when the stream's world is no longer needed, which spares the writer a replay. The
 * world will not do if it has keys that the writer lacks. */
static logctl_status hand_world_over(struct loader *loader) {
    bool is_declared = loader->copier.revision == loader->codebook.revision + 1;
    if (loader->has_stored && loader->world_is_sound && is_declared) {
        loader->has_stored = false;
        TRY(lc_writer_resume(loader->copier.writer->owner, &loader->world));
    }
    return stop_storing(loader);
}

/* The codebook must be stored before a record that uses it. */
static logctl_status declare_for_storing(struct loader *loader) {
    struct copier *copier = &loader->copier;
    if (!loader->stores_records || copier->revision == loader->codebook.revision + 1) {
        return LOGCTL_OK;
    }
    TRY(lc_copier_declare(copier));
    TRY(lc_copier_take_builds(copier));
    return lc_copier_changes_nothing(copier) ? lc_revolver_flush(&copier->writer->owner->revolver)
                                             : stop_storing(loader);
}

/* The stream's offset stays at a record that is not whole, for the message. */
static logctl_status store_record(struct loader *loader, bool is_whole) {
    loader->stream.offset += is_whole ? loader->stream.record.size : 0;
    logctl_status status = lc_writer_store(loader->copier.writer->owner, &loader->stream.record);
    loader->has_stored = true;
    loader->world_is_sound &= status == LOGCTL_OK;
    return status;
}

/* If a tick fails or the caller stops, the segment is stored as one that ends at the last sound
 * tick. */
static logctl_status store_segment(struct loader *loader) {
    struct record_header *header = loader->stream.record.data;
    struct decoder *decoder = &loader->decoder;
    const logctl_copy_options *options = &loader->copier.options;
    logctl_status status = LOGCTL_OK;
    uint32_t sound = 0;
    while (status == LOGCTL_OK && sound < header->tick_count) {
        status = lc_decoder_apply(decoder, &loader->world, &loader->workers.workers);
        loader->world_is_sound = status == LOGCTL_OK;
        if (loader->world_is_sound) {
            loader->last_tick = decoder_ticks(decoder)[sound++];
            if (options->progress && !options->progress(options->context, loader->last_tick)) {
                status = FAIL(LOGCTL_E_STOPPED, "stopped after tick %" PRIu64, loader->last_tick);
            }
        }
    }
    if (sound > 0) {
        copier_note_tick(&loader->copier, header->first_tick);
        header->tick_count = sound;
        header->last_tick = loader->last_tick;
        loader->has_ticks = true;
        TRY(store_record(loader, status == LOGCTL_OK));
    }
    return status;
}

/* A damaged keyframe only repeats what the segments gave, so it is left out. */
static logctl_status store_keyframe(struct loader *loader) {
    const struct record_header *header = loader->stream.record.data;
    if (!loader->has_stored || header->previous != loader->link ||
        header->last_tick != loader->last_tick || header->tick_count != 1) {
        return LOGCTL_OK;
    }
    logctl_status status = lc_check_keyframe(header, &loader->world, &loader->codebook,
                                             &loader->decoder, &loader->workers.workers);
    return status == LOGCTL_OK          ? store_record(loader, true)
           : status == LOGCTL_E_DAMAGED ? LOGCTL_OK
                                        : status;
}

static logctl_status load_segment(struct loader *loader) {
    const struct record_header *header = loader->stream.record.data;
    struct decoder *decoder = &loader->decoder;
    for (size_t i = 0; i < header->section_count; i++) {
        if (!lc_decoder_needs(&loader->world, record_entries(header)[i].section)) {
            return FAIL(LOGCTL_E_DAMAGED, "a segment uses a key that the stream has not declared");
        }
    }
    TRY(lc_copier_write_trail(&loader->copier, true));
    TRY(lc_decoder_open(decoder, header, &loader->world, &loader->workers.workers));
    TRY(declare_for_storing(loader));
    TRY(loader->has_ticks && header->first_tick <= loader->last_tick ? stop_storing(loader)
                                                                     : LOGCTL_OK);
    loader->link = header->checksum;
    if (loader->stores_records) {
        return store_segment(loader);
    }
    while (decoder->applied < header->tick_count) {
        uint64_t tick = decoder_ticks(decoder)[decoder->applied];
        TRY(lc_copier_apply(&loader->copier, decoder, &loader->world, &loader->workers.workers));
        loader->has_ticks = true;
        loader->last_tick = tick;
    }
    return LOGCTL_OK;
}

static logctl_status load_trail(struct loader *loader) {
    const struct record_header *header = loader->stream.record.data;
    if (loader->has_ticks && loader->link != 0 && header->first_tick <= loader->last_tick) {
        return FAIL(LOGCTL_E_DAMAGED, "its trail does not follow its ticks");
    }
    TRY(lc_notes_open(&loader->notes, header));
    TRY(loader->has_stored ? hand_world_over(loader) : declare_for_storing(loader));
    loader->has_kept = true;
    loader->last_kept = header->last_tick;
    return lc_copier_take_trail(&loader->copier, &loader->notes, UINT64_MAX);
}

/* Streams may follow one another, as `cat` joins them. */
static void begin_stream(struct loader *loader) {
    lc_world_free(&loader->world);
    loader->world.hashed = true;
    lc_codebook_free(&loader->codebook);
    loader->codebook = (logctl_codebook){0};
    loader->copier.revision = loader->link = 0;
    loader->copier.in_step = loader->has_kept = false;
}

static logctl_status load(struct loader *loader) {
    struct writer *writer = loader->copier.writer->owner;
    bool resumes = loader->copier.options.resume || writer->revolver.options.resume;
    TRY(resumes ? lc_resume_begin(writer) : LOGCTL_OK);
    for (bool ended = false;;) {
        logctl_status status = lc_stream_next(&loader->stream);
        if (status == LOGCTL_END) {
            return ended ? LOGCTL_OK
                         : FAIL(LOGCTL_E_DAMAGED, "the stream stops without its end record; its "
                                                  "writer died, or it was cut short");
        }
        TRY(status);
        const struct record_header *header = loader->stream.record.data;
        if (ended && resumes) { /* another stream, which may go back again */
            if (writer->resumer != NULL) {
                writer->resumer->end(writer->resumer);
            }
            TRY(lc_resume_begin(writer));
        }
        ended = header->kind == RECORD_END;
        if ((ended || header->kind == RECORD_SEGMENT) && header->previous != loader->link) {
            return FAIL(LOGCTL_E_DAMAGED, "a segment is missing");
        }
        if (loader->has_kept && header->tick_count > 0 && header->first_tick <= loader->last_kept) {
            return FAIL(LOGCTL_E_DAMAGED, "its ticks do not follow its trail");
        }
        if (record_is_codebook(header)) {
            TRY(load_codebook(loader));
        } else if (header->kind == RECORD_SEGMENT) {
            TRY(load_segment(loader));
        } else if (header->kind == RECORD_KEYFRAME) {
            TRY(store_keyframe(loader));
        } else if (header->kind == RECORD_TRAIL) {
            TRY(load_trail(loader));
        } else if (ended) {
            TRY(hand_world_over(loader));
            TRY(lc_copier_finish(&loader->copier));
            begin_stream(loader);
        }
    }
}

logctl_status logctl_copy_stream(logctl_read read, void *source, const char *name,
                                 logctl_writer *writer, const logctl_copy_options *options) {
    struct loader loader = {.stream = {.read = read, .source = source}, .copier.writer = writer};
    loader.copier.codebook = &loader.codebook;
    TRY(lc_options_read(&loader.copier.options, sizeof loader.copier.options, options));
    const struct writer *owner = writer->owner;
    loader.world.hashed = true;
    loader.stores_records = writer->index == 0 && !owner->has_ticks && owner->lane_count == 1 &&
                            writer->at == writer->start &&
                            !sink_is_stream(&owner->revolver.committer.sink) &&
                            !owner->revolver.options.in_memory;
    lc_worker_pool_init(&loader.workers, owner->revolver.options.workers);
    logctl_status status = load(&loader);
    if (status == LOGCTL_E_DAMAGED && loader.has_ticks) {
        lc_error_prefix("%s: byte %" PRIu64 ", after tick %" PRIu64, name, loader.stream.offset,
                        loader.last_tick);
    } else if (status < 0) {
        lc_error_prefix("%s: byte %" PRIu64, name, loader.stream.offset);
    }
    char message[ERROR_BYTES];
    snprintf(message, sizeof message, "%s", logctl_error());
    logctl_status resumed = hand_world_over(&loader);
    resumed = resumed < 0 ? resumed : lc_copier_write_trail(&loader.copier, true);
    status = status < 0 ? FAIL(status, "%s", message) : resumed;
    begin_stream(&loader);
    status = lc_resume_end_copy(writer->owner, status);
    lc_worker_pool_free(&loader.workers);
    lc_buffer_free(&loader.stream.record);
    lc_decoder_free(&loader.decoder);
    lc_notes_free(&loader.notes);
    lc_copier_free(&loader.copier);
    return writer_note(writer, status);
}
