/* A child process that is killed without warning. doom.c implements this with fork, and
 * tests/windows/doom.c without. */
#ifndef TESTS_DOOM_H
#define TESTS_DOOM_H

#include <stdbool.h>
#include <stddef.h>

/* The one block of memory that a child shares, perhaps at another address; NULL on failure. */
void *doom_share(size_t size);

/* Runs `life` on that block in a child, and waits. True if doom_after ended it. */
bool doom_run(void (*life)(void *shared), void *shared);

/* In the child: has it killed so much later, whatever it is doing then. */
void doom_after(long ns);

#endif
