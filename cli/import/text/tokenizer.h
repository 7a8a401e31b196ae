/* Splits lines into fields at a separator. Quoting follows RFC 4180, so a line may go on over line
 * feeds that are inside quotes. Blanks around a field are dropped. */
#ifndef CLI_TOKENIZER_H
#define CLI_TOKENIZER_H

#include "lines.h"

struct tokenizer {
    char separator;      /* ' ' for runs of spaces and tabs */
    char comment;        /* lines that start with it are skipped; 0 for none */
    bool shows_comments; /* such a line is given instead, as one field */

    /* The latest line. Its fields point into the source, except those with a doubled quote. */
    struct field_list fields;
    struct bytes unescaped;
    uint64_t line_count; /* more than 1 if it has line feeds inside quotes */
    const char *problem;
};

/* Reads the next line that is neither blank nor a comment, and waits for no byte beyond it. */
enum read_result tokenizer_next(struct tokenizer *tokenizer, struct line_reader *lines);

/* Splits text from lines_peek, where *end is the line feed. Bad quoting gives no fields. */
void tokenizer_split(struct tokenizer *tokenizer, const char *first, const char *end);

/* Whether the text, which ends in a line feed, starts a comment. A spreadsheet's error such as #N/A
 * does not: such a line is a damaged row, and must not vanish. */
bool tokenizer_is_comment(const char *text, char mark);

void tokenizer_free(struct tokenizer *tokenizer);

#endif
