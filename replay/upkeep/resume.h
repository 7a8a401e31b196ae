/* Resuming: the ticks that a writer is given again are checked against its log, and skipped. */
#ifndef REPLAY_RESUME_H
#define REPLAY_RESUME_H

#include "writer.h"

/* Gives the writer a resumer, unless it has one or has no ticks. */
logctl_status lc_resume_begin(struct writer *writer);

/* Ends a resumer that only a copy asked for. */
static inline void lc_resume_end_copy(struct writer *writer) {
    if (writer->resumer != NULL && !writer->revolver.options.resume) {
        writer->resumer->end(writer->resumer);
    }
}

#endif
