#include "transcoder.h"
#include "allocate.h"
#include "text.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include <utf8proc.h>
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WINDOW = MAX_WBITS + 16 }; /* zlib's way to ask for the gzip wrapper */

/* In a signature, ? stands for any byte but zero. The first that fits is taken. */
static const struct coding {
    const char *signature;
    size_t size;
    enum { METHOD_GZIP, METHOD_ZSTD, METHOD_TEXT } method;
    int unit; /* of text: the bytes in a code unit, negative if the highest comes first */
} codings[] = {
    {"\x1f\x8b", 2, METHOD_GZIP, 0},      {"\x28\xb5\x2f\xfd", 4, METHOD_ZSTD, 0},
    {"?\x2a\x4d\x18", 4, METHOD_ZSTD, 0}, /* a skippable frame, of any of the sixteen kinds */
    {"\xff\xfe\0\0", 4, METHOD_TEXT, 4},  {"\0\0\xfe\xff", 4, METHOD_TEXT, -4},
    {"\xff\xfe", 2, METHOD_TEXT, 2},      {"\xfe\xff", 2, METHOD_TEXT, -2},
    {"?\0?\0?\0", 6, METHOD_TEXT, 2},     {"\0?\0?\0?", 6, METHOD_TEXT, -2},
};

struct transcoder {
    const struct coding *coding;
    bool whole;
    z_stream gzip;
    ZSTD_DStream *zstd;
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
    while ((coding->method == METHOD_TEXT) != (layer == LAYER_CHARSET) ||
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
    }
    return transcoder;
}

void transcoder_free(struct transcoder *transcoder) {
    if (transcoder->coding->method == METHOD_GZIP) {
        inflateEnd(&transcoder->gzip);
    } else if (transcoder->coding->method == METHOD_ZSTD) {
        ZSTD_freeDStream(transcoder->zstd);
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

static uint32_t read_unit(const uint8_t *at, int unit) {
    if (abs(unit) == 2) {
        return unit > 0 ? at[0] | at[1] << 8 : at[1] | at[0] << 8;
    }
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return unit > 0 ? value : __builtin_bswap32(value);
}

static const char *step_text(int unit, struct transfer *transfer) {
    enum { HIGH_HALF = 0xd800, LOW_HALF = 0xdc00, HALF_BITS = 10 };
    const uint8_t *in = (const uint8_t *)transfer->in;
    const uint8_t *const end = in + transfer->in_size;
    char *out = transfer->out;
    const char *const out_end = out + transfer->out_size;
    bool valid = true;
    while (end - in >= abs(unit) && out < out_end) {
        uint32_t code = read_unit(in, unit);
        if (code < 0x80) {
            *out++ = (char)code;
            in += abs(unit);
            continue;
        }
        const bool paired = abs(unit) == 2 && code >= HIGH_HALF && code < LOW_HALF;
        if (paired && end - in < 4) {
            break;
        }
        const uint32_t low = paired ? read_unit(in + 2, unit) - LOW_HALF : UINT32_MAX;
        code = low >> HALF_BITS == 0 ? 0x10000 + ((code - HIGH_HALF) << HALF_BITS | low) : code;
        valid = utf8proc_codepoint_valid((int32_t)code);
        uint8_t bytes[4];
        const ptrdiff_t size = valid ? utf8proc_encode_char((int32_t)code, bytes) : 0;
        if (!valid || size > out_end - out) {
            break;
        }
        out = put_bytes(out, bytes, (size_t)size);
        in += paired ? 4 : abs(unit);
    }
    transfer->in_size = (size_t)(end - in);
    transfer->out_size = (size_t)(out_end - out);
    transfer->whole = in == end;
    return valid ? NULL : "the text starts as UTF-16 or UTF-32, but holds an invalid character";
}

const char *transcoder_step(struct transcoder *transcoder, struct transfer *transfer) {
    transfer->whole = transcoder->whole;
    if (transfer->whole && transfer->in_size == 0) {
        return NULL;
    }
    const int method = transcoder->coding->method;
    const char *problem = method == METHOD_GZIP   ? step_gzip(&transcoder->gzip, transfer)
                          : method == METHOD_ZSTD ? step_zstd(transcoder->zstd, transfer)
                                                  : step_text(transcoder->coding->unit, transfer);
    transcoder->whole = transfer->whole;
    return problem;
}
