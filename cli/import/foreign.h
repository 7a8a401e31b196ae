/* Formats that `append` does not read, but knows by their first bytes. */
#ifndef CLI_IN_FOREIGN_H
#define CLI_IN_FOREIGN_H

#include <stddef.h>

/* What the input is and how to convert it, as a message; NULL if it may be text that we read. */
const char *foreign_advice(const char *data, size_t size);

#endif
