/* The first reading of an input. What is in the log cannot be retyped or reordered, so the types
 * and the order of the ticks are found out first: from all of a file, and from as much of a pipe as
 * arrives at once. No value is kept. */
#ifndef CLI_IN_SURVEY_H
#define CLI_IN_SURVEY_H

#include "input.h"

/* Settles the types that the survey could see, says what was chosen, and leaves the input at its
 * first row in tick order. */
bool survey_input(struct input *input);

/* What one rid shows about their type; 0 if nothing. */
unsigned survey_rid(struct field text);

#endif
