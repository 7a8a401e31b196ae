/* What a cell's text means under the conventions of its input: decimal commas, grouped thousands
 * and words for an absent value. */
#ifndef CLI_IN_SPELLING_H
#define CLI_IN_SPELLING_H

#include "input.h"

enum { NULL_WORD_BYTES = 4 }; /* the longest word for an absent value */

struct spelling {
    char text[128];
};

/* A number as value.h reads it, in `room` if it had to change. Other text stays text. */
struct field spelling_plain(const struct input *input, struct field text, struct spelling *room);

/* Whether it is a finite number under any convention. */
bool spelling_is_number(struct field text);

/* value_classify under the input's conventions; an empty field is allowed. */
unsigned spelling_classify(const struct input *input, struct field text);

/* NA, null and the like, which are absent unless the column is text. */
bool spelling_is_null_word(struct field text);

/* Whether no option changes what a plain number means, so that it can be read directly. */
static inline bool spelling_is_default(const struct input *input) {
    return !input->options->decimal && input->options->nulls.count == 0;
}

/* Whether --null names it. */
static inline bool spelling_is_given_null(const struct input *input, struct field text) {
    const struct cli_list *nulls = &input->options->nulls;
    for (size_t i = 0; i < nulls->count; i++) {
        if (field_is(text, nulls->items[i])) {
            return true;
        }
    }
    return false;
}

/* After the survey: refuses an input in which 1,234 or 1.234 could be either of two numbers. */
bool spelling_check_marks(const struct input *input);

#endif
