#include "transcoder.h"
#include "allocate.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include <zlib.h>
#include <zstd.h>

enum { GZIP_WINDOW = MAX_WBITS + 16 }; /* zlib's way to ask for the gzip wrapper */

/* In a signature, ? stands for any byte but zero. The first that fits is taken. */
static const struct coding {
    const char *signature;
    size_t size;
    enum { METHOD_GZIP, METHOD_ZSTD, METHOD_ICONV } method;
    const char *charset;
} codings[] = {
    {"\x1f\x8b", 2, METHOD_GZIP, NULL},
    {"\x28\xb5\x2f\xfd", 4, METHOD_ZSTD, NULL},
    {"?\x2a\x4d\x18", 4, METHOD_ZSTD, NULL}, /* a skippable frame, of any of the sixteen kinds */
    {"\xff\xfe\0\0", 4, METHOD_ICONV, "UTF-32LE"},
    {"\0\0\xfe\xff", 4, METHOD_ICONV, "UTF-32BE"},
    {"\xff\xfe", 2, METHOD_ICONV, "UTF-16LE"},
    {"\xfe\xff", 2, METHOD_ICONV, "UTF-16BE"},
    {"?\0?\0?\0", 6, METHOD_ICONV, "UTF-16LE"},
    {"\0?\0?\0?", 6, METHOD_ICONV, "UTF-16BE"},
};

struct transcoder {
    const struct coding *coding;
    bool whole;
    z_stream gzip;
    ZSTD_DStream *zstd;
    iconv_t text;
};

static bool has_signature(const struct coding *coding, const char *data, size_t size) {
    size_t i = 0;
    while (i < coding->size && i < size &&
           (coding->signature[i] == '?' ? data[i] != 0 : data[i] == coding->signature[i])) {
        i++;
    }
    return i == coding->size;
}

struct transcoder *transcoder_new(enum coding_layer layer, const char *data, size_t size) {
    const struct coding *coding = codings;
    while ((coding->charset != NULL) != (layer == LAYER_CHARSET) ||
           !has_signature(coding, data, size)) {
        if (++coding == codings + sizeof codings / sizeof *codings) {
            return NULL;
        }
    }
    struct transcoder *transcoder = allocate(1, sizeof *transcoder);
    transcoder->coding = coding;
    if (coding->method == METHOD_GZIP) {
        allocated(inflateInit2(&transcoder->gzip, GZIP_WINDOW) == Z_OK ? transcoder : NULL);
    } else if (coding->method == METHOD_ZSTD) {
        transcoder->zstd = allocated(ZSTD_createDStream());
    } else {
        transcoder->text = iconv_open("UTF-8", coding->charset);
    }
    return transcoder;
}

void transcoder_free(struct transcoder *transcoder) {
    if (transcoder->coding->method == METHOD_GZIP) {
        inflateEnd(&transcoder->gzip);
    } else if (transcoder->coding->method == METHOD_ZSTD) {
        ZSTD_freeDStream(transcoder->zstd);
    } else if ((intptr_t)transcoder->text != -1) {
        iconv_close(transcoder->text);
    }
    free(transcoder);
}

static const char *step_gzip(z_stream *stream, struct transfer *transfer) {
    /* Members may follow one another, as after `cat a.gz b.gz`, and zeros may pad a block. */
    if (transfer->whole) {
        for (; transfer->in_size > 0 && *transfer->in == 0; transfer->in_size--) {
            transfer->in++;
        }
        if (transfer->in_size == 0) {
            return NULL;
        }
        inflateReset(stream);
    }
    stream->next_in = (Bytef *)transfer->in;
    stream->avail_in = (uInt)transfer->in_size;
    stream->next_out = (Bytef *)transfer->out;
    stream->avail_out = (uInt)transfer->out_size;
    int status = inflate(stream, Z_NO_FLUSH);
    transfer->in_size = stream->avail_in;
    transfer->out_size = stream->avail_out;
    transfer->whole = status == Z_STREAM_END;
    if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) {
        return NULL;
    }
    return status == Z_MEM_ERROR ? strerror(ENOMEM) : "the gzip data is damaged";
}

static const char *step_zstd(ZSTD_DStream *stream, struct transfer *transfer) {
    ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};
    size_t status = ZSTD_decompressStream(stream, &out, &in);
    if (ZSTD_isError(status)) {
        return "the zstd data is damaged or, if made with --long, needs `zstd -dc --long=31`";
    }
    transfer->in_size -= in.pos;
    transfer->out_size -= out.pos;
    transfer->whole = status == 0;
    return NULL;
}

static const char *step_text(iconv_t text, struct transfer *transfer) {
    if ((intptr_t)text == -1) {
        return "this system's iconv cannot read UTF-16 or UTF-32; save the text as UTF-8";
    }
    size_t status =
        iconv(text, &transfer->in, &transfer->in_size, &transfer->out, &transfer->out_size);
    transfer->whole = transfer->in_size == 0;
    return status == (size_t)-1 && errno == EILSEQ
               ? "the text starts as UTF-16 or UTF-32, but holds an invalid character"
               : NULL;
}

const char *transcoder_step(struct transcoder *transcoder, struct transfer *transfer) {
    transfer->whole = transcoder->whole;
    if (transfer->whole && transfer->in_size == 0) {
        return NULL;
    }
    const int method = transcoder->coding->method;
    const char *problem = method == METHOD_GZIP   ? step_gzip(&transcoder->gzip, transfer)
                          : method == METHOD_ZSTD ? step_zstd(transcoder->zstd, transfer)
                                                  : step_text(transcoder->text, transfer);
    transcoder->whole = transfer->whole;
    return problem;
}
