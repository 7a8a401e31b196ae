/* Loading a stream: its segments are replayed like a log's, and the ticks copied to a writer. */
#include "codebook.h"
#include "copy.h"
#include "decode.h"
#include "stream.h"

#include <inttypes.h>

struct loader {
    struct stream stream;
    logctl_codebook codebook;
    struct world world;
    struct view view;
    struct decoder decoder;
    struct copier copier;
    uint64_t link;
    bool has_ticks;
    uint64_t last_tick;
};

static logctl_status load_codebook(struct loader *loader) {
    logctl_str contents;
    TRY(lc_record_unwrap(loader->stream.record.data, &contents));
    TRY(lc_codebook_read(&loader->codebook, contents.data, contents.size));
    return lc_world_declare(&loader->world, &loader->codebook);
}

static logctl_status load_segment(struct loader *loader) {
    const struct record_header *header = loader->stream.record.data;
    struct decoder *decoder = &loader->decoder;
    for (size_t i = 0; i < header->section_count; i++) {
        if (!lc_decoder_needs(&loader->world, record_entries(header)[i].section)) {
            return FAIL(LOGCTL_E_DAMAGED, "a segment uses a key that the stream has not declared");
        }
    }
    TRY(lc_decoder_open(decoder, header, &loader->world));
    while (decoder->applied < header->tick_count) {
        uint64_t tick = decoder_ticks(decoder)[decoder->applied];
        TRY(lc_decoder_apply(decoder, &loader->world));
        TRY(lc_copier_tick(&loader->copier, &loader->world, &loader->view, tick));
        loader->has_ticks = true;
        loader->last_tick = tick;
    }
    loader->link = header->checksum;
    return LOGCTL_OK;
}

/* Streams may follow one another, as `cat` joins them. */
static void begin_stream(struct loader *loader) {
    lc_world_free(&loader->world);
    lc_view_free(&loader->view);
    lc_codebook_free(&loader->codebook);
    loader->codebook = (logctl_codebook){0};
    loader->copier.revision = loader->link = 0;
    loader->copier.in_step = false;
}

static logctl_status load(struct loader *loader) {
    for (bool ended = false;;) {
        logctl_status status = lc_stream_next(&loader->stream);
        if (status == LOGCTL_END) {
            return ended ? LOGCTL_OK
                         : FAIL(LOGCTL_E_DAMAGED, "the stream stops without its end record; its "
                                                  "writer died, or it was cut short");
        }
        TRY(status);
        const struct record_header *header = loader->stream.record.data;
        ended = header->kind == RECORD_END;
        if ((ended || header->kind == RECORD_SEGMENT) && header->previous != loader->link) {
            return FAIL(LOGCTL_E_DAMAGED, "a segment is missing");
        }
        if (header->kind == RECORD_CODEBOOK) {
            TRY(load_codebook(loader));
        } else if (header->kind == RECORD_SEGMENT) {
            TRY(load_segment(loader));
        } else if (ended) {
            TRY(lc_copier_declare(&loader->copier));
            begin_stream(loader);
        }
    }
}

logctl_status logctl_copy_stream(logctl_read read, void *source, const char *name,
                                 logctl_writer *writer, const logctl_copy_options *options) {
    struct loader loader = {.stream = {.read = read, .source = source}, .copier.writer = writer};
    loader.copier.codebook = &loader.codebook;
    TRY(lc_options_read(&loader.copier.options, sizeof loader.copier.options, options));
    logctl_status status = load(&loader);
    if (status == LOGCTL_E_DAMAGED && loader.has_ticks) {
        lc_error_prefix("%s: byte %" PRIu64 ", after tick %" PRIu64, name, loader.stream.offset,
                        loader.last_tick);
    } else if (status < 0) {
        lc_error_prefix("%s: byte %" PRIu64, name, loader.stream.offset);
    }
    begin_stream(&loader);
    lc_buffer_free(&loader.stream.record);
    lc_decoder_free(&loader.decoder);
    lc_copier_free(&loader.copier);
    return status;
}
