#ifndef CLI_NETWORK_H
#define CLI_NETWORK_H

/* Warns if the log is on a network filesystem, where locks, syncs and maps cannot be relied on. */
void network_warn(const char *log);

#endif
