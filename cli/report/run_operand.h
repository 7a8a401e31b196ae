/* What an operand of bisect, diff or view names, and the scratch folder for those that are no logs.
 */
#ifndef CLI_RUN_OPERAND_H
#define CLI_RUN_OPERAND_H

#include "cli.h"

/* Opens a log or a list of hashes, and leaves *files empty. Otherwise it lists the inputs of append
 * that the operand stands for, with a NULL after the last; a pipe is first copied to the scratch
 * folder. `is_text` says that options for text were given. Reports a failure. */
bool operand_open(logctl_run *run, const char *path, bool is_text, struct cli_list *files);
void operand_free(struct cli_list *files);

/* A new path in the scratch folder, to be freed; NULL after a failure, which it reports. Interrupts
 * are then caught until the folder is removed, which exit also does. */
char *scratch_path(void);
void scratch_remove(void);

#endif
