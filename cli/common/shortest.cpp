/* Dragonbox is twice as fast as the standard library and needs nothing at run time, but older
 * distributions do not package it. The two choose the same digits. */
#include "shortest.h"

#if __has_include(<dragonbox/dragonbox.h>)
#include <dragonbox/dragonbox.h>
#define HAVE_DRAGONBOX
#elif __has_include(<dragonbox-1.1.3/dragonbox/dragonbox.h>)
#include <dragonbox-1.1.3/dragonbox/dragonbox.h>
#define HAVE_DRAGONBOX
#else
#include <charconv>
#include <cstdlib>
#endif

template <typename Float> static shortest find_shortest(Float value) {
#ifdef HAVE_DRAGONBOX
    auto decimal = jkj::dragonbox::to_decimal(value, jkj::dragonbox::policy::sign::ignore);
    return {decimal.significand, decimal.exponent};
#else
    char text[32] = {};
    std::to_chars(text, text + sizeof text - 1, value, std::chars_format::scientific);
    shortest result = {0, 1};
    const char *at = text;
    for (; *at != 'e'; at++) {
        if (*at != '.') {
            result.digits = result.digits * 10 + static_cast<uint64_t>(*at - '0');
            result.exponent--;
        }
    }
    result.exponent += static_cast<int>(std::strtol(at + 1, nullptr, 10));
    return result;
#endif
}

shortest shortest_f32(float value) {
    return find_shortest(value);
}

shortest shortest_f64(double value) {
    return find_shortest(value);
}
