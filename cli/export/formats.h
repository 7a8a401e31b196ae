/* The formats of materialize. Each returns an exit code, having reported any failure. */
#ifndef CLI_OUT_FORMATS_H
#define CLI_OUT_FORMATS_H

#include "export.h"

int export_aligned(const struct export_request *request, struct output *output);
int export_csv(const struct export_request *request, struct output *output);
int export_jsonl(const struct export_request *request, struct output *output);
int export_npz(const struct export_request *request, struct output *output);
int export_sqlite(const struct export_request *request, struct output *output);
int export_triples(const struct export_request *request, struct output *output);

#endif
