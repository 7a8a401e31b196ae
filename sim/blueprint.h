/* The kinds of creature and the food spawners, from an INI file that a designer edits.
 *
 * It may have 16 [kind NAME] and 16 [spawner NAME] sections, each with all its settings. Memory
 * is allocated once, for about twice --creatures and half as much food as --creatures; at those
 * limits, splitting and spawning pause. */
#ifndef ECOSIM_BLUEPRINT_H
#define ECOSIM_BLUEPRINT_H

#include <stddef.h>

enum { BLUEPRINT_MAX = 16 };

typedef struct kind {
    float share, speed, burn, split;
} kind;

typedef struct spawner {
    float x, y, reach, rate, energy;
} spawner;

typedef struct blueprint {
    kind kinds[BLUEPRINT_MAX];
    size_t kind_count;
    spawner spawners[BLUEPRINT_MAX];
    size_t spawner_count;
} blueprint;

extern const char blueprint_default[];

/* A file's text, for the caller to release. */
char *blueprint_read(const char *path);

/* `name` stands for the text in messages. */
blueprint blueprint_parse(const char *text, const char *name);

#endif
