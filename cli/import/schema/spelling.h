/* What a cell's text means under the conventions of its input: decimal commas, grouped thousands
 * and words for an absent value. */
#ifndef CLI_SPELLING_H
#define CLI_SPELLING_H

#include "cli.h"
#include "value.h"

enum { NULL_WORD_BYTES = 4 }; /* the longest word for an absent value */

struct spelling {
    struct cli_list nulls; /* from --null */
    char decimal;          /* from --decimal, or 0 */
    bool commas;           /* commas do not separate the fields, so one may be a decimal mark */
    bool semicolons;       /* semicolons do, so a comma probably is one */
    bool gapless;          /* the format has no word for a gap, so NA is probably a name */
};

typedef char respelling_room[128];

/* Respells a number as value.h reads it, in `room`. Text that is no number stays none. */
struct field spelling_plain(const struct spelling *spelling, struct field text,
                            respelling_room room);

/* Whether the text is a finite number under any convention. */
bool spelling_is_number(struct field text);

/* value_classify under the input's conventions; an empty field is allowed. */
unsigned spelling_classify(const struct spelling *spelling, struct field text);

/* NA, null and the like, which are absent unless the column is text. */
bool spelling_is_null_word(struct field text);

/* Whether no option changes what a plain number means, so that it can be read directly. */
static inline bool spelling_is_default(const struct spelling *spelling) {
    return !spelling->decimal && spelling->nulls.count == 0;
}

static inline bool spelling_is_given_null(const struct spelling *spelling, struct field text) {
    for (size_t i = 0; i < spelling->nulls.count; i++) {
        if (field_is(text, spelling->nulls.items[i])) {
            return true;
        }
    }
    return false;
}

#endif
