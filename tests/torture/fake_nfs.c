/* Preloaded into a program, it makes every file seem to be on NFS. */
#undef _FILE_OFFSET_BITS

#include <linux/magic.h>
#include <sys/vfs.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int statfs64(const char *path, struct statfs64 *about) {
    (void)path;
    *about = (struct statfs64){.f_type = NFS_SUPER_MAGIC};
    return 0;
}
