/* The first reading of an input. What is in a log cannot be retyped or reordered, so the types and
 * the order of the ticks are found out first: from all of a file, and from a pipe's first tick
 * and what follows at once. No value is kept. */
#ifndef CLI_SURVEY_H
#define CLI_SURVEY_H

#include "input.h"

/* Settles the types that the survey could see, says what was chosen, and leaves the input before
 * its first row in tick order. `alone` says that it is the only input, and `is_checked` that the
 * merge will check it first. */
bool survey_input(struct append_input *input, bool alone, bool is_checked);

/* Sorts an input that stands before its first row, and says so. */
bool survey_sort(struct append_input *input);

#endif
