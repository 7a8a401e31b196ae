#include "floats.h"

#include <cstring>
#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

template <typename Float> static shortest find_shortest(uint64_t bits) {
    Float value;
    std::memcpy(&value, &bits, sizeof value);
    auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}

shortest floats_shortest(uint64_t bits, int width) {
    return width == 32 ? find_shortest<float>(bits) : find_shortest<double>(bits);
}

template <typename Float> static bool parse(const char *first, const char *last, Float *value) {
    auto result = fast_float::from_chars(first, last, *value);
    return result.ptr == last && result.ec != std::errc::invalid_argument;
}

bool floats_parse_f32(const char *first, const char *last, float *value) {
    return parse(first, last, value);
}

bool floats_parse_f64(const char *first, const char *last, double *value) {
    return parse(first, last, value);
}
