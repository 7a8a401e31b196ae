#include "series.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

uint64_t series_string(model *m, uint64_t number) {
    static const logctl_str awkward[] = {
        {"", 0}, {"\0", 1}, {"a", 1}, {"a\0b", 3}, {"\xff\xfe", 2}, {"a\0", 2}, {"\"x\",\n", 5},
    };
    if (number < COUNT(awkward)) {
        return model_string(m, awkward[number].data, awkward[number].size);
    }
    char text[400];
    int width = number % 31 == 0 ? 300 : 1; /* some share a long prefix */
    return model_string(m, text,
                        (size_t)snprintf(text, sizeof text, "car%0*" PRIu64, width, number));
}

enum { ROW_STRIDE = 128 };

static uint64_t from_real(logctl_type type, double real) {
    uint64_t bits = 0;
    if (type == LOGCTL_F32) {
        float narrow = (float)real;
        memcpy(&bits, &narrow, sizeof narrow);
    } else if (type == LOGCTL_F64) {
        memcpy(&bits, &real, sizeof real);
    } else {
        bits = (uint64_t)(int64_t)real;
    }
    return bits;
}

static uint64_t edge(logctl_type type, uint64_t random) {
    static const double reals[] = {INFINITY, -INFINITY, NAN,    0.1 + 0.2, 1e-30,     16777217.0,
                                   -1e22,    0x1p53,    0x1p63, -0x1p31,   1.0 / 3.0, 3e38};
    if (type == LOGCTL_STR || type == LOGCTL_TAG) {
        return random % 10;
    }
    if ((type == LOGCTL_F32 || type == LOGCTL_F64) && (random >> 32) % 2 == 0) {
        return from_real(type, reals[random % COUNT(reals)]);
    }
    /* As floats: both zeros, a subnormal, quiet NaNs of both signs, and a signalling one. */
    uint64_t sign = UINT64_C(1) << (8 * logctl_type_size(type) - 1);
    uint64_t signalling = type == LOGCTL_F32 ? 0x7f800123 : 0x7ff0000000000123;
    const uint64_t patterns[] = {0, sign, 1, sign - 1, UINT64_MAX, signalling, sign + 1};
    return patterns[random % COUNT(patterns)];
}

static uint64_t polynomial(unsigned degree, uint64_t identity, uint64_t age) {
    uint64_t sum = 0;
    for (unsigned i = 0; i <= degree; i++) {
        sum = sum * age + (model_random(&identity) >> (i == degree ? 0 : 52));
    }
    return sum;
}

static double wave(uint64_t identity, uint64_t age) {
    double centre = (double)(identity % 2000) - 300;
    double speed = (double)(identity >> 16 & 63) / 1000;
    return centre + 90 * sin((double)(identity >> 32 & 255) + speed * (double)age);
}

static uint64_t raw_value(const series *s, logctl_type type, uint64_t identity, uint64_t age,
                          uint64_t random) {
    static const double scales[] = {100, 10, 1, 1000, 100, 1e4, 1e6, 1e9, 10};
    if (s->kind == SERIES_EDGES || (random >> 40) % 1000 < s->exceptions) {
        return edge(type, random);
    }
    switch (s->kind) {
    case SERIES_STEADY:
        return model_mix(identity + (age + identity % 20) / 20) % 50;
    case SERIES_POLYNOMIAL:
        return polynomial(s->degree, identity, age);
    case SERIES_WAVE:
        return from_real(type, wave(identity, age));
    case SERIES_DECIMAL:
        return from_real(type, round(wave(identity, age) * scales[s->degree]) / scales[s->degree]);
    default:
        return random;
    }
}

uint64_t series_value(const series *s, model *m, logctl_key key, uint64_t row, uint64_t age,
                      uint64_t *random) {
    logctl_type type = m->keys[key].type;
    uint64_t raw = raw_value(s, type, model_mix(row * ROW_STRIDE + key), age, model_random(random));
    switch (type) {
    case LOGCTL_TAG:
        return 0;
    case LOGCTL_BOOL:
        return raw & 1;
    case LOGCTL_STR:
        return series_string(m, raw);
    default:
        return raw & UINT64_MAX >> (64 - 8 * logctl_type_size(type));
    }
}
