/* What the readers of simulators' own formats share: lines of words without quoting, and columns
 * whose names the simulator chose, so that the user cannot be asked to rename them. */
#ifndef CLI_WORDS_H
#define CLI_WORDS_H

#include "header.h"

#define BLANKS " \t\r\n"

/* Each of these takes something off the front of `text`, and returns it. */
struct field words_take_while(struct field *text, const char *characters);
struct field words_take_until(struct field *text, const char *characters);

/* Splits at runs of the delimiters. Gives no more than MAX_FIELDS words. */
void words_split(struct field_list *words, struct field text, const char *delimiters);

/* Infinities and NaN count. The word may be empty. */
bool words_is_number(struct field word);

/* Starts a header of the table anew, with no fields, and so no tick or rid. */
void words_begin_header(struct header *header, struct import_table *table);

/* Adds a field that is no column, and returns its number. */
ptrdiff_t words_add_field(struct header *header);

/* Adds a column. A name that the header already has becomes NAME_2, NAME_3 and so on. */
bool words_add_column(struct header *header, struct field name, logctl_type type);

/* Adds the columns of a vector, or one plain column if `size` is 1. */
bool words_add_vector(struct header *header, struct field name, uint64_t size, logctl_type type);

/* The same in `rows` rows, which divide `size`; or with 0, in one dimension. */
bool words_add_matrix(struct header *header, struct field name, uint64_t size, uint64_t rows,
                      logctl_type type);

#endif
