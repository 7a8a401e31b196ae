/* The facts of a logctl_build, one by one. */
#ifndef REPLAY_FACTS_H
#define REPLAY_FACTS_H

#include "logctl.h"

#include <string.h>

struct fact {
    char name[LOGCTL_MAX_NAME_BYTES + 1];
    logctl_str value;
};

/* Takes the first off `facts`. False if none is left. */
static inline bool next_fact(logctl_str *facts, struct fact *fact) {
    const char *end = memchr(facts->data, ';', facts->size);
    const char *equals = end ? memchr(facts->data, '=', (size_t)(end - facts->data)) : NULL;
    if (equals == NULL || (size_t)(equals - facts->data) >= sizeof fact->name) {
        return false;
    }
    memcpy(fact->name, facts->data, (size_t)(equals - facts->data));
    fact->name[equals - facts->data] = '\0';
    fact->value = (logctl_str){equals + 1, (size_t)(end - equals - 1)};
    *facts = (logctl_str){end + 1, facts->size - (size_t)(end + 1 - facts->data)};
    return true;
}

#endif
