/* Numbers as text that reads back to the same bits. */
#ifndef CLI_NUMBER_TEXT_H
#define CLI_NUMBER_TEXT_H

#include "logctl.h"

/* The room that `to` must have; bytes past the end of the text may be overwritten. */
enum { NUMBER_TEXT_BYTES = 40 };

/* Each returns the end of its text, and adds no NUL. */
char *u64_text(char *to, uint64_t value);
char *hash_text(char *to, uint64_t hash);

/* Any type but str. `bits` is as in a logctl_value. */
char *scalar_text(char *to, logctl_type type, uint64_t bits);

#endif
