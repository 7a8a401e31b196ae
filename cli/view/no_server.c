/* Stands in for server.c in a build without libmicrohttpd. */
#include "viewer.h"

int viewer_serve(struct viewer *viewer, uint16_t port) {
    (void)viewer;
    (void)port;
    return cli_fail("this logctl was built without libmicrohttpd, so it cannot serve the viewer; "
                    "write it to a file with -o page.html");
}
