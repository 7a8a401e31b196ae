/* The command line. */
#ifndef ECOSIM_OPTIONS_H
#define ECOSIM_OPTIONS_H

#include "fault.h"

/* The settings that define a run. They are its log's metadata, and come back from there. */
enum { SEED, CREATURE_COUNT, BLUEPRINT, TICKS, FAULT, SETTING_COUNT };

typedef struct options {
    char *settings[SETTING_COUNT]; /* as text; NULL until known */
    const char *blueprint_name;
    const char *log; /* NULL: none; "-": the stream, on stdout */
    const char *replay_inputs;
    size_t threads;
    bool resume, planner, timing;

    /* From options_settle. */
    uint64_t seed, creatures, ticks;
    fault fault;
    blueprint blueprint;
} options;

options options_parse(int argc, char **argv);
void options_free(options *o);

/* Takes the settings of the run in a log. Only its length and fault may be overridden. */
void options_inherit(options *o, const logctl_codebook *codebook, const char *path);

/* Gives defaults to the settings that are still unknown, and reads them all. */
void options_settle(options *o);

void options_record(const options *o, logctl_writer *writer);

#endif
