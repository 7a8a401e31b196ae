/* JSON Lines: one flat object for each wide row or triple. */
#ifndef CLI_IN_JSONL_H
#define CLI_IN_JSONL_H

#include "input.h"

extern const struct format jsonl_format;

/* Whether the rest of the line is a # or // comment, or the fence of a Markdown block. */
static inline bool opens_comment(const char *text) {
    return text[0] == '#' || ((text[0] == '/' || text[0] == '`') && text[1] == text[0]);
}

/* NULL is allowed. */
void jsonl_free(struct jsonl *jsonl);

#endif
