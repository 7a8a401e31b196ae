#include "decoder.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>
#include <zstd.h>

enum method { METHOD_GZIP, METHOD_ZSTD, METHOD_ICONV };
enum { GZIP_WINDOW = MAX_WBITS + 16 }; /* zlib's way to ask for the gzip wrapper */

struct coding {
    enum method method;
    const char *charset;
};

struct decoder {
    enum method method;
    bool whole;
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t text;
};

static bool begins(const char *data, size_t size, const char *magic, size_t magic_size) {
    return size >= magic_size && memcmp(data, magic, magic_size) == 0;
}

const struct coding *coding_of_compression(const char *data, size_t size) {
    static const struct coding gzip = {METHOD_GZIP, NULL};
    static const struct coding zstd = {METHOD_ZSTD, NULL};
    if (begins(data, size, "\x1f\x8b", 2)) {
        return &gzip;
    }
    /* The second is the skippable frame that pzstd starts with. */
    if (begins(data, size, "\x28\xb5\x2f\xfd", 4) || begins(data, size, "\x50\x2a\x4d\x18", 4)) {
        return &zstd;
    }
    return NULL;
}

const struct coding *coding_of_text(const char *data, size_t size) {
    static const struct coding utf16le = {METHOD_ICONV, "UTF-16LE"};
    static const struct coding utf16be = {METHOD_ICONV, "UTF-16BE"};
    static const struct coding utf32le = {METHOD_ICONV, "UTF-32LE"};
    static const struct coding utf32be = {METHOD_ICONV, "UTF-32BE"};
    if (begins(data, size, "\xff\xfe\0\0", 4)) {
        return &utf32le;
    }
    if (begins(data, size, "\0\0\xfe\xff", 4)) {
        return &utf32be;
    }
    /* With no byte order mark, the zero halves of the first three characters give it away. */
    unsigned zeros = 0;
    for (size_t i = 0; size >= 6 && i < 6; i++) {
        zeros |= (unsigned)(data[i] == 0) << i;
    }
    if (begins(data, size, "\xff\xfe", 2) || zeros == 0x2a) {
        return &utf16le;
    }
    return begins(data, size, "\xfe\xff", 2) || zeros == 0x15 ? &utf16be : NULL;
}

struct decoder *decoder_new(const struct coding *coding) {
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (!decoder) {
        return NULL;
    }
    decoder->method = coding->method;
    bool ok;
    if (coding->method == METHOD_GZIP) {
        ok = inflateInit2(&decoder->gzip, GZIP_WINDOW) == Z_OK;
    } else if (coding->method == METHOD_ZSTD) {
        decoder->zstd = ZSTD_createDStream();
        ok = decoder->zstd != NULL;
    } else {
        decoder->text = iconv_open("UTF-8", coding->charset);
        ok = (intptr_t)decoder->text != -1;
    }
    if (ok) {
        return decoder;
    }
    free(decoder);
    return NULL;
}

void decoder_reset(struct decoder *decoder) {
    decoder->whole = false;
    if (decoder->method == METHOD_GZIP) {
        inflateReset(&decoder->gzip);
    } else if (decoder->method == METHOD_ZSTD) {
        ZSTD_DCtx_reset(decoder->zstd, ZSTD_reset_session_only);
    }
}

void decoder_free(struct decoder *decoder) {
    if (decoder->method == METHOD_GZIP) {
        inflateEnd(&decoder->gzip);
    } else if (decoder->method == METHOD_ZSTD) {
        ZSTD_freeDStream(decoder->zstd);
    } else {
        iconv_close(decoder->text);
    }
    free(decoder);
}

static void move_on(struct transfer *transfer, size_t taken, size_t given) {
    transfer->in += taken;
    transfer->in_size -= taken;
    transfer->out += given;
    transfer->out_size -= given;
}

static const char *step_gzip(struct decoder *decoder, struct transfer *transfer) {
    z_stream *stream = &decoder->gzip;
    /* Members may follow one another, as after `cat a.gz b.gz`. */
    if (decoder->whole) {
        decoder_reset(decoder);
    }
    stream->next_in = (Bytef *)transfer->in;
    stream->avail_in = (uInt)transfer->in_size;
    stream->next_out = (Bytef *)transfer->out;
    stream->avail_out = (uInt)transfer->out_size;
    int status = inflate(stream, Z_NO_FLUSH);
    move_on(transfer, transfer->in_size - stream->avail_in, transfer->out_size - stream->avail_out);
    decoder->whole = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) {
        return NULL;
    }
    return status == Z_MEM_ERROR ? strerror(ENOMEM) : "the gzip data is damaged";
}

static const char *step_zstd(struct decoder *decoder, struct transfer *transfer) {
    ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};
    size_t status = ZSTD_decompressStream(decoder->zstd, &out, &in);
    if (ZSTD_isError(status)) {
        return "the zstd data is damaged or, if made with --long, needs `zstd -dc --long=31`";
    }
    move_on(transfer, in.pos, out.pos);
    decoder->whole = status == 0;
    return NULL;
}

static const char *step_text(struct decoder *decoder, struct transfer *transfer) {
    size_t status = iconv(decoder->text, &transfer->in, &transfer->in_size, &transfer->out,
                          &transfer->out_size);
    decoder->whole = transfer->in_size == 0;
    if (status == (size_t)-1 && errno == EILSEQ) {
        return "the text starts as UTF-16 or UTF-32, but holds an invalid character";
    }
    return NULL;
}

const char *decoder_step(struct decoder *decoder, struct transfer *transfer) {
    if (decoder->whole && transfer->in_size == 0) {
        return NULL;
    }
    if (decoder->method == METHOD_GZIP) {
        return step_gzip(decoder, transfer);
    }
    return decoder->method == METHOD_ZSTD ? step_zstd(decoder, transfer)
                                          : step_text(decoder, transfer);
}

bool decoder_is_whole(const struct decoder *decoder) {
    return decoder->whole;
}
