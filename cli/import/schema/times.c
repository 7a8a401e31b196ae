#include "times.h"

#include "value.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#define TEN_TO_15 ((wide_int)1000000000000000)
#define MAX_DIGITS (TEN_TO_15 * TEN_TO_15) /* ten times this is still far from overflow */

enum { MAX_EXPONENT = 1000 /* beyond any double */ };

/* The unread part of a field. */
struct time_text {
    const char *at, *end;
};

static bool take(struct time_text *text, const char *any_of) {
    const bool found = text->at < text->end && *text->at && strchr(any_of, *text->at);
    text->at += found;
    return found;
}

/* Appends a run of digits, from before or after the point. False if there is none. */
static bool take_digits(struct time_text *text, bool fraction, struct exact_time *time) {
    const char *first = text->at;
    for (; text->at < text->end && is_digit(*text->at); text->at++) {
        const bool fits = time->digits < MAX_DIGITS / 10;
        time->digits = fits ? time->digits * 10 + (*text->at - '0') : time->digits;
        time->exponent += !fits - fraction;
    }
    return text->at > first;
}

/* ---- Numbers -------------------------------------------------------------------------------- */

static bool parse_decimal(struct field field, struct exact_time *time) {
    struct time_text text = {field.data, field.data + field.size};
    *time = (struct exact_time){0};
    const bool negative = take(&text, "+-") && text.at[-1] == '-';
    bool ok = take_digits(&text, false, time);
    ok |= take(&text, ".") && take_digits(&text, true, time);
    if (take(&text, "eEdD")) {
        const int sign = take(&text, "+-") && text.at[-1] == '-' ? -1 : 1;
        struct exact_time power = {0};
        ok &= take_digits(&text, false, &power);
        time->exponent += sign * (power.digits < MAX_EXPONENT ? (int)power.digits : MAX_EXPONENT);
    }
    time->digits = negative ? -time->digits : time->digits;
    return ok && text.at == text.end;
}

bool time_parse_number(struct field text, struct exact_time *time) {
    union number number;
    if (value_parse(text, LOGCTL_F64, &number) == FIT_NONE || !isfinite(number.f64)) {
        return false;
    }
    if (parse_decimal(text, time)) {
        return true;
    }
    char usual[32]; /* for a rarer spelling */
    snprintf(usual, sizeof usual, "%.16e", number.f64);
    return parse_decimal(field_of(usual), time);
}

double time_to_double(struct exact_time time) {
    for (; time.exponent < 0 && time.digits % 10 == 0; time.exponent++) {
        time.digits /= 10; /* so that 1.5 and 1.50 are rounded alike */
    }
    return (double)time.digits / pow(10, -time.exponent);
}

/* ---- Dates ---------------------------------------------------------------------------------- */

static bool take_part(struct time_text *text, int width, unsigned most, int *part) {
    uint64_t value;
    if (text->end - text->at < width || !digits_parse_whole(text->at, text->at + width, &value) ||
        value > most) {
        return false;
    }
    text->at += width;
    *part = (int)value;
    return true;
}

/* Reads the rest of the text as a zone, in seconds east of UTC. */
static bool take_zone(struct time_text *text, int *east) {
    int hours = 0;
    int minutes = 0;
    take(text, " ");
    const struct field rest = {text->at, (uint32_t)(text->end - text->at), false};
    *east = 0;
    if (!take(text, "+-")) {
        return field_is_among(rest, (const char *[]){"", "Z", "UTC", NULL});
    }
    const bool ok = take_part(text, 2, 23, &hours) &&
                    ((!take(text, ":") && text->at == text->end) ||
                     (take_part(text, 2, 59, &minutes) && text->at == text->end));
    *east = (rest.data[0] == '-' ? -60 : 60) * (hours * 60 + minutes);
    return ok;
}

static bool take_clock(struct time_text *text, struct tm *date, struct exact_time *fraction) {
    if (!take_part(text, 2, 24, &date->tm_hour) || !take(text, ":") ||
        !take_part(text, 2, 59, &date->tm_min)) {
        return false;
    }
    return !take(text, ":") || (take_part(text, 2, 59, &date->tm_sec) &&
                                (!take(text, ".,") || take_digits(text, true, fraction)));
}

/* Days from 1970 to the first of a month, which may be the 13th. Years are counted from March, so
 * that a leap day comes last, and from 400 years early, so that none is negative. */
static int64_t days_to_month(int year, int month) {
    const int64_t years = year + 400 - (month < 3);
    const int64_t days_in_year = (153 * ((month + 9) % 12) + 2) / 5;
    return years * 365 + years / 4 - years / 100 + years / 400 + days_in_year - 865565;
}

bool time_parse_date(struct field field, struct exact_time *time) {
    enum { MAX_PLACES = 18 };
    struct time_text text = {field.data, field.data + field.size};
    struct tm date = {0};
    int east = 0;
    *time = (struct exact_time){0};
    if (!take_part(&text, 4, 9999, &date.tm_year) || !take(&text, "-") ||
        !take_part(&text, 2, 12, &date.tm_mon) || !take(&text, "-") ||
        !take_part(&text, 2, 31, &date.tm_mday) ||
        (text.at < text.end &&
         !(take(&text, "Tt ") && take_clock(&text, &date, time) && take_zone(&text, &east))) ||
        time->exponent < -MAX_PLACES ||
        (date.tm_hour == 24 && (date.tm_min > 0 || date.tm_sec > 0 || time->digits > 0))) {
        return false;
    }
    const int64_t day = days_to_month(date.tm_year, date.tm_mon) + date.tm_mday - 1;
    wide_int whole = ((day * 24 + date.tm_hour) * 60 + date.tm_min) * 60 + date.tm_sec - east;
    for (int i = time->exponent; i < 0; i++) {
        whole *= 10;
    }
    time->digits += whole;
    return date.tm_mon > 0 && date.tm_mday > 0 &&
           day < days_to_month(date.tm_year, date.tm_mon + 1);
}

bool time_is_date_like(struct field text) {
    static const char *const months[] = {"jan", "feb", "mar", "apr", "may", "jun", "jul",
                                         "aug", "sep", "oct", "nov", "dec", NULL};
    size_t numbers = 0;
    size_t marks = 0; /* between digits; the colon of a clock counts twice */
    bool month = false;
    for (size_t i = 0; i < text.size; i++) {
        const char *p = text.data + i;
        numbers += is_digit(*p) && (i == 0 || !is_digit(p[-1]));
        month |= i + 3 <= text.size && field_is_among((struct field){p, 3, false}, months);
        if (i > 0 && i + 1 < text.size && is_digit(p[-1]) && is_digit(p[1])) {
            marks += *p == ':' ? 2 : *p == '/' || *p == '-' || *p == '.';
        }
    }
    return marks >= 2 || (month && numbers >= 2);
}

/* ---- Division ------------------------------------------------------------------------------- */

struct time_step time_step_of(const char *text) {
    struct time_step step = {.under = {1, 0}};
    const size_t size = strcspn(text, "/");
    time_parse_number((struct field){text, (uint32_t)size, false}, &step.over);
    if (text[size]) {
        time_parse_number(field_of(text + size + 1), &step.under);
    }
    return step;
}

bool time_divide(struct exact_time time, const struct time_step *step, wide_int *steps,
                 double *distance) {
    wide_int dividend;
    while (__builtin_mul_overflow(time.digits, step->under.digits, &dividend)) {
        time = (struct exact_time){time.digits / 10, time.exponent + 1};
    }
    wide_int divisor = step->over.digits;
    int places = time.exponent + step->under.exponent - step->over.exponent;
    for (; places < 0 && divisor < MAX_DIGITS; places++) {
        divisor *= 10;
    }
    for (; places < 0 && dividend != 0; places++) {
        dividend /= 10;
    }
    /* Long division, a decimal place at a time. The rest is never negative. */
    wide_int rest = dividend % divisor;
    *steps = dividend / divisor - (rest < 0);
    rest += rest < 0 ? divisor : 0;
    for (; *steps > -MAX_DIGITS && *steps < MAX_DIGITS; places--) {
        if (places <= 0 || dividend == 0) {
            const bool up = 2 * rest >= divisor;
            *steps += up;
            *distance = (double)(up ? divisor - rest : rest) / (double)divisor;
            return true;
        }
        *steps = *steps * 10 + rest * 10 / divisor;
        rest = rest * 10 % divisor;
    }
    return false;
}
