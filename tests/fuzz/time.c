/* A time or a date, then a space and a --dt. Dividing them never overflows, and the result is the
 * nearest number of steps. */
#include "clock.h"
#include "fuzz.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = allocated(strndup((const char *)data, size));
    const char *space = strrchr(text, ' ');
    if (space && space > text && clock_parse_step(space + 1) > 0) {
        const struct field field = {text, (uint32_t)(space - text), false};
        const struct time_step step = time_step_of(space + 1);
        struct exact_time time;
        wide_int steps;
        double distance;
        time_is_date_like(field);
        if ((time_parse_number(field, &time) || time_parse_date(field, &time)) &&
            time_divide(time, &step, &steps, &distance) && !(distance >= 0 && distance <= 0.5)) {
            abort();
        }
    }
    free(text);
    return 0;
}
