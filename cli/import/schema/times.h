/* Times as text: exact decimals, ISO 8601 dates, and their division into ticks. A double will not
 * do, because it holds only 16 of the 19 digits of a time in nanoseconds since 1970. */
#ifndef CLI_TIMES_H
#define CLI_TIMES_H

#include "field.h"

/* Holds any tick, either side of 0. */
__extension__ typedef __int128 wide_int;

/* digits * 10^exponent */
struct exact_time {
    wide_int digits;
    int exponent;
};

/* The time per tick, as the fraction over / under. Both are positive. */
struct time_step {
    struct exact_time over, under;
};

/* Reads a finite number. Digits after the 30th are dropped. */
bool time_parse_number(struct field text, struct exact_time *time);

/* Reads 2026-01-01 or 2026-01-01T10:30:25.5+01:00 as seconds since 1970. No zone means UTC. */
bool time_parse_date(struct field text, struct exact_time *time);

/* Whether the text looks like a date or a time of day, in any spelling. */
bool time_is_date_like(struct field text);

double time_to_double(struct exact_time time);

/* `text` is a positive number, or a fraction of two. */
struct time_step time_step_of(const char *text);

/* The nearest whole number of steps, with a half rounded up, and how many steps away that is. False
 * if it is far beyond the range of ticks. */
bool time_divide(struct exact_time time, const struct time_step *step, wide_int *steps,
                 double *distance);

#endif
