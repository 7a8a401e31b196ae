/* Resuming: the ticks that a writer is given again are checked against its log, and skipped. */
#ifndef REPLAY_RESUME_H
#define REPLAY_RESUME_H

#include "writer.h"

/* Gives the writer a resumer, unless it has one or has no ticks. */
logctl_status lc_resume_begin(struct writer *writer);

/* Ends a resumer that only a copy asked for, and gives that copy's result. */
static inline logctl_status lc_resume_end_copy(struct writer *writer, logctl_status status) {
    if (writer->resumer != NULL && !writer->revolver.options.resume) {
        status = status < 0 ? status : writer->resumer->conclude(writer->resumer);
        writer->resumer->end(writer->resumer);
    }
    return status;
}

#endif
