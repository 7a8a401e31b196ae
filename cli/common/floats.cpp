#include "floats.h"

#include <dragonbox/dragonbox.h>
#include <fast_float/fast_float.h>

template <typename Float> static shortest find_shortest(Float value) {
    auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
}

shortest shortest_f32(float value) {
    return find_shortest(value);
}

shortest shortest_f64(double value) {
    return find_shortest(value);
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
