#include "question.h"
#include "allocate.h"
#include "number_text.h"

#include <string.h>

void question_add_bytes(struct question *question, const char *name, logctl_str value) {
    RESERVE(question->parameters, question->capacity, question->count + 1);
    question->parameters[question->count++] = (struct parameter){
        allocated(strdup(name)), allocate_copy(value.data, value.size), value.size};
}

void question_add(struct question *question, const char *name, const char *value) {
    question_add_bytes(question, name, (logctl_str){value, strlen(value)});
}

void question_add_number(struct question *question, const char *name, uint64_t value) {
    char digits[NUMBER_TEXT_BYTES];
    *u64_text(digits, value) = '\0';
    question_add(question, name, digits);
}

void question_free(struct question *question) {
    for (size_t i = 0; i < question->count; i++) {
        free(question->parameters[i].name);
        free(question->parameters[i].value);
    }
    free(question->parameters);
    *question = (struct question){0};
}

const struct parameter *question_next(const struct question *question, const char *name,
                                      size_t *at) {
    while (*at < question->count) {
        const struct parameter *parameter = &question->parameters[(*at)++];
        if (strcmp(parameter->name, name) == 0) {
            return parameter;
        }
    }
    return NULL;
}

const char *question_text(const struct question *question, const char *name) {
    const struct parameter *first = question_next(question, name, &(size_t){0});
    return first != NULL ? first->value : NULL;
}

bool question_number(const struct question *question, const char *name, struct cli_number *number) {
    const char *text = question_text(question, name);
    number->given |= text != NULL;
    return text == NULL || cli_parse_u64(text, &number->value) ||
           cli_refuse("%s takes a whole number that is not negative, not \"%s\"", name, text);
}

bool question_allows(const struct question *question, const char *name, const char *value) {
    bool any = false;
    size_t at = 0;
    for (const struct parameter *given; (given = question_next(question, name, &at)) != NULL;
         any = true) {
        if (strcmp(given->value, value) == 0) {
            return true;
        }
    }
    return !any;
}

bool parameter_rid(const struct parameter *parameter, const logctl_table_info *table,
                   logctl_value *rid) {
    const bool ok = cli_read_rid(table, parameter->value, rid);
    if (rid->type == LOGCTL_STR) {
        rid->as.str.size = parameter->size;
    }
    return ok;
}
