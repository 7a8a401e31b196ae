/* JSON Lines: one flat object for each wide row or triple. */
#ifndef CLI_IN_JSONL_H
#define CLI_IN_JSONL_H

#include "input.h"

extern const struct format jsonl_format;

/* NULL is allowed. */
void jsonl_free(struct jsonl *jsonl);

#endif
