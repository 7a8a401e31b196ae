/* Carries out append: the life of the writer, around the two readings of the inputs. */
#ifndef CLI_INGEST_H
#define CLI_INGEST_H

#include "request.h"

/* The request has been prepared. Reports any failure, and what the log then holds. */
bool ingest(struct append_request *request);

#endif
