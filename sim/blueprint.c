#include "blueprint.h"

#include "fatal.h"
#include "settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BYTES = 1 << 16, SECTION_BYTES = 64 };

const char blueprint_default[] = "[kind grazer]\n"
                                 "share = 3    ; of the first creatures, against other kinds\n"
                                 "speed = 4    ; distance per second\n"
                                 "burn = 0.45  ; energy per second\n"
                                 "split = 14   ; the energy at which it splits in two\n"
                                 "\n"
                                 "[kind runner]\n"
                                 "share = 1\n"
                                 "speed = 6\n"
                                 "burn = 0.65\n"
                                 "split = 14\n"
                                 "\n"
                                 "[spawner meadow]\n"
                                 "x = 0.5      ; the centre, as a fraction of the world's side\n"
                                 "y = 0.5\n"
                                 "reach = 0.5  ; from the centre to the edge of its square\n"
                                 "rate = 0.07  ; food per second, for each of --creatures\n"
                                 "energy = 6   ; in one piece\n"
                                 "\n"
                                 "[spawner orchard]\n"
                                 "x = 0.25\n"
                                 "y = 0.25\n"
                                 "reach = 0.2\n"
                                 "rate = 0.01\n"
                                 "energy = 8\n";

typedef struct eco_field {
    const char *section, *name;
    size_t offset;
    float low, high;
} field;

static const field fields[] = {
    {"kind ", "share", offsetof(kind, share), 0.001F, 1000},
    {"kind ", "speed", offsetof(kind, speed), 0, 20},
    {"kind ", "burn", offsetof(kind, burn), 0.001F, 10},
    {"kind ", "split", offsetof(kind, split), 12, 1000},
    {"spawner ", "x", offsetof(spawner, x), 0, 1},
    {"spawner ", "y", offsetof(spawner, y), 0, 1},
    {"spawner ", "reach", offsetof(spawner, reach), 0, 0.5F},
    {"spawner ", "rate", offsetof(spawner, rate), 0, 10},
    {"spawner ", "energy", offsetof(spawner, energy), 0, 1000},
};
enum { FIELD_COUNT = sizeof fields / sizeof *fields };

typedef struct parser {
    blueprint result;
    const char *name;
    char section[SECTION_BYTES];
    char *entry;      /* the kind or spawner being filled */
    unsigned missing; /* its fields still to come, a bit each */
} parser;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void end_section(const parser *p) {
    if (p->missing) {
        die("%s: [%s] lacks \"%s\"; see ecosim --print-blueprint", p->name, p->section,
            fields[__builtin_ctz(p->missing)].name);
    }
}

static void begin_section(parser *p, const char *section) {
    blueprint *b = &p->result;
    end_section(p);
    snprintf(p->section, sizeof p->section, "%s", section);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        p->missing |= (unsigned)starts_with(section, fields[i].section) << i;
    }
    if (!p->missing) {
        die("%s: [%s] is neither [kind NAME] nor [spawner NAME]", p->name, section);
    }
    bool is_kind = starts_with(section, "kind ");
    if ((is_kind ? b->kind_count : b->spawner_count) == BLUEPRINT_MAX) {
        die("%s: [%s] is one too many; the limit is %d", p->name, section, BLUEPRINT_MAX);
    }
    p->entry =
        is_kind ? (char *)&b->kinds[b->kind_count++] : (char *)&b->spawners[b->spawner_count++];
}

static int take_setting(void *context, const char *section, const char *name, const char *text) {
    parser *p = context;
    if (!p->entry || strcmp(section, p->section) != 0) {
        begin_section(p, section);
    }
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        const field *f = &fields[i];
        if ((p->missing >> i & 1) && strcmp(name, f->name) == 0) {
            char *end = NULL;
            float value = strtof(text, &end);
            if (end == text || *end || !(value >= f->low && value <= f->high)) {
                die("%s: [%s] %s needs a number from %g to %g, not \"%s\"", p->name, section, name,
                    f->low, f->high, text);
            }
            memcpy(p->entry + f->offset, &value, sizeof value);
            p->missing &= ~(1U << i);
            return 1;
        }
    }
    die("%s: [%s] \"%s\" is unknown or repeated; see ecosim --print-blueprint", p->name, section,
        name);
}

blueprint blueprint_parse(const char *text, const char *name) {
    parser p = {.name = name};
    settings_read(text, name, take_setting, &p);
    end_section(&p);
    if (p.result.kind_count == 0) {
        die("%s: there is no [kind NAME]; see ecosim --print-blueprint", name);
    }
    return p.result;
}

char *blueprint_read(const char *path) {
    char *text = allocate(MAX_BYTES + 1, 1);
    FILE *file = fopen(path, "r");
    size_t size = file ? fread(text, 1, MAX_BYTES, file) : 0;
    if (!file || ferror(file)) {
        die("%s: %s", path, strerror(errno));
    }
    if (size == MAX_BYTES || strlen(text) != size) {
        die("%s: a blueprint is text of under %d bytes", path, MAX_BYTES);
    }
    fclose(file);
    return text;
}
