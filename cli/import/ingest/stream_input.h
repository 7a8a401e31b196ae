/* An input that is a logctl stream. */
#ifndef CLI_STREAM_INPUT_H
#define CLI_STREAM_INPUT_H

#include "request.h"

/* Refuses the options and other inputs that cannot go with it. */
bool stream_input_is_alone(const struct append_request *request, const struct append_input *input);

enum outcome stream_input_copy(struct append_request *request, struct append_input *input);

#endif
