#include "network.h"

#include "cli.h"

#include <sys/vfs.h>

/* FUSE is left out: its number does not tell a remote filesystem from a local one. */
static const struct {
    uint32_t magic;
    const char *name;
} remote[] = {
    {0x6969, "NFS"},      {0x517b, "SMB"},        {0xff534d42, "SMB"},    {0xfe534d42, "SMB"},
    {0x5346414f, "AFS"},  {0x6b414653, "AFS"},    {0x01021997, "9P"},     {0x00c36400, "Ceph"},
    {0x47504653, "GPFS"}, {0x0bd00bd0, "Lustre"}, {0x19830326, "BeeGFS"},
};

void network_warn(const char *log) {
    struct statfs about;
    if (statfs(log, &about) != 0) {
        return;
    }
    for (size_t i = 0; i < sizeof remote / sizeof *remote; i++) {
        if ((uint32_t)about.f_type == remote[i].magic) {
            cli_note("%s is on a network filesystem (%s), where a crash or a second writer can "
                     "damage it; record on a local disk, and copy the finished log",
                     log, remote[i].name);
        }
    }
}
