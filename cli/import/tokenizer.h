/* Splits a source into records of fields. Fields point into the source's window; only a field with
 * a doubled quote is copied. Quoting follows RFC 4180, and blanks around a field are dropped. */
#ifndef CLI_IN_TOKENIZER_H
#define CLI_IN_TOKENIZER_H

#include "array.h"
#include "source.h"

struct field {
    const char *data;
    uint32_t size;
    uint32_t quoted; /* a whole word: a field is copied, and just-stored padding would stall that */
};

/* The arguments of "%.*s" for a field, cut to a length that suits a message. */
#define FIELD_TEXT(field) (int)((field).size < 60 ? (field).size : 60), (field).data

bool field_is(struct field field, const char *text);
bool field_is_any_case(struct field field, const char *text);
/* `names` ends with NULL, and case is ignored. */
bool field_is_among(struct field field, const char *const *names);
struct field field_of(const char *text);

struct tokenizer {
    struct source *source;
    char separator; /* ' ' for runs of spaces and tabs */
    char comment;   /* lines that start with it are skipped; 0 for none */
    bool returns;   /* lines end in a lone carriage return */

    /* The latest record, valid until the next. */
    struct field *fields;
    size_t count;
    uint64_t line;
    const char *problem;

    uint64_t lines_read;
    size_t capacity;
    struct bytes unescaped;
};

enum read_result { READ_OK, READ_END, READ_FAILED };

/* Reads the next record that is not a blank line, and waits for no byte beyond it. A failure is
 * final, and `problem` describes it. */
enum read_result tokenizer_next(struct tokenizer *tokenizer);

/* Whether a line starts a comment. One that starts with a spreadsheet's error, such as #N/A, is a
 * damaged row, and must not vanish. The text ends in a line feed. */
bool tokenizer_is_comment(const char *text, char mark);

/* Sets `returns` if the unread bytes have such lines and no others. */
void tokenizer_detect_returns(struct tokenizer *tokenizer);

/* source_fill, after which every line ends in a line feed. */
bool tokenizer_fill(struct tokenizer *tokenizer);

void tokenizer_free(struct tokenizer *tokenizer);

#endif
