/* How an input's times become ticks. A log remembers --dt and --tick-offset in its metadata, so
 * that every later append counts as the first did:
 *
 *   tick_offset   what is added to every tick
 *   dt            the time per tick, by which a column named like a time is divided
 *   dt.COLUMN     what that column is divided by instead, or "none" if it holds ticks
 *
 * The last is stored only where `dt` and the column's name would give another answer.
 *
 * With --tick-by-line, each file may pass its own offset. */
#ifndef CLI_CLOCK_H
#define CLI_CLOCK_H

#include "feed.h"

/* The value of a step such as 0.1 or 1/60; 0 unless it is positive and finite. */
double clock_parse_step(const char *text);

/* Before any input is read: completes the options from the writer's log, or refuses those that
 * contradict it. What --meta is about to set counts as the log's, which is how to overrule it. */
bool clock_recall(struct import_options *options, const logctl_writer *writer);

/* Sets the feed's step, once its format has named the tick column. */
bool clock_choose_step(struct feed *feed);

/* Says what was taken from the log, and stores what a later append will need. Call it after --meta
 * has been set. */
bool clock_remember(const struct feed *feed);

#endif
