/* Stands in for npz.c in a build without libzip. */
#include "export_formats.h"

bool export_npz(struct export_table *tables) {
    (void)tables;
    return cli_refuse("this logctl was built without libzip, so it cannot write npz; choose "
                      "--format sqlite or csv");
}
