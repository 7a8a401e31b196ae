/* Serves the page and its answers to this machine alone.
 *
 * Other users of the machine cannot guess the token in the address. A web site that points its own
 * name at the loopback address is turned away by the Host header. */
#include "late_library.h"
#include "page.h"
#include "viewer.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#define FUNCTIONS(X)                                                                               \
    X(MHD_start_daemon)                                                                            \
    X(MHD_stop_daemon)                                                                             \
    X(MHD_lookup_connection_value)                                                                 \
    X(MHD_get_connection_values_n)                                                                 \
    X(MHD_get_connection_info)                                                                     \
    X(MHD_create_response_from_buffer)                                                             \
    X(MHD_add_response_header) X(MHD_queue_response) X(MHD_destroy_response)

static struct { FUNCTIONS(LATE_POINTER) } lib;

enum { TOKEN_DIGITS = 32, MOST_CONNECTIONS = 64, IDLE_SECONDS = 120, REQUEST_BYTES = 256 << 10 };

struct server {
    struct viewer *viewer;
    char token[TOKEN_DIGITS + 1];
};

/* Takes over the body. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const char *type,
                             struct bytes body, const char *location) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Allow", "GET, HEAD"},
        {"Location", location},
    };
    struct MHD_Response *response =
        allocated(lib.MHD_create_response_from_buffer(body.size, body.data, MHD_RESPMEM_MUST_FREE));
    for (size_t i = 0; i < sizeof headers / sizeof headers[0] && headers[i][1] != NULL; i++) {
        lib.MHD_add_response_header(response, headers[i][0], headers[i][1]);
    }
    enum MHD_Result result = lib.MHD_queue_response(connection, code, response);
    lib.MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why) {
    struct bytes body = {0};
    answer_failure(&body, why);
    return reply(connection, code, "application/json", body, NULL);
}

/* Any port will do, since a tunnel may have another. */
static bool is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host != NULL && i < sizeof names / sizeof names[0]; i++) {
        const size_t size = strlen(names[i]);
        if (strncasecmp(host, names[i], size) == 0 &&
            (host[size] == '\0' ||
             (host[size] == ':' && cli_parse_u64(host + size + 1, &(uint64_t){0})))) {
            return true;
        }
    }
    return false;
}

/* What follows the token, or NULL. The time taken does not tell how much of it was right. */
static const char *after_token(const struct server *server, const char *path) {
    if (path[0] != '/' || strcspn(path + 1, "/") != TOKEN_DIGITS) {
        return NULL;
    }
    unsigned wrong = 0;
    for (size_t i = 0; i < TOKEN_DIGITS; i++) {
        wrong |= (unsigned)(path[1 + i] ^ server->token[i]);
    }
    return wrong == 0 ? path + 1 + TOKEN_DIGITS : NULL;
}

static enum MHD_Result add_parameter(void *question, enum MHD_ValueKind kind, const char *name,
                                     size_t name_size, const char *value, size_t size) {
    (void)kind;
    (void)name_size;
    question_add_bytes(question, name, (logctl_str){value != NULL ? value : "", size});
    return MHD_YES;
}

/* Stopping the server shuts its sockets down, so this ends long work then too. */
static bool hung_up(void *socket) {
    struct pollfd watched = {.fd = *(const int *)socket, .events = POLLIN};
    return poll(&watched, 1, 0) > 0 &&
           ((watched.revents & POLLHUP) != 0 || recv(watched.fd, &(char){0}, 1, MSG_PEEK) <= 0);
}

static enum MHD_Result answer(struct viewer *viewer, struct MHD_Connection *connection,
                              const char *topic) {
    int socket =
        lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    struct question question = {.abandoned = hung_up, .asker = &socket};
    lib.MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &question);
    struct bytes body = {0};
    const logctl_status status = viewer_ask(viewer, topic, &question, &body);
    question_free(&question);
    const bool binary = status >= 0 && strcmp(topic, "frame") == 0;
    return reply(connection,
                 status >= 0                  ? MHD_HTTP_OK
                 : status == LOGCTL_E_MISSING ? MHD_HTTP_NOT_FOUND
                 : status == LOGCTL_E_INVALID || status == LOGCTL_E_RANGE
                     ? MHD_HTTP_BAD_REQUEST
                     : MHD_HTTP_INTERNAL_SERVER_ERROR,
                 binary ? "application/octet-stream" : "application/json", body, NULL);
}

static enum MHD_Result send_page(struct MHD_Connection *connection) {
    struct bytes body = {0};
    struct output output;
    output_open_memory(&output, &body);
    page_write(&output, NULL);
    output_close(&output, EXIT_OK);
    return reply(connection, MHD_HTTP_OK, "text/html; charset=utf-8", body, NULL);
}

static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state) {
    (void)version;
    (void)upload;
    const struct server *server = context;
    const char *rest = after_token(server, path);
    if (!is_loopback(lib.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host"))) {
        return refuse(connection, MHD_HTTP_FORBIDDEN, "the viewer answers at 127.0.0.1 only");
    }
    if (rest == NULL) {
        return refuse(connection, MHD_HTTP_FORBIDDEN, "open the address that logctl view printed");
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "the viewer only reads");
    }
    /* A reply to the first call, which comes before any body, would close the connection. */
    if (*state == NULL || *upload_size > 0) {
        *state = connection;
        *upload_size = 0;
        return MHD_YES;
    }
    if (rest[0] == '\0') {
        char location[TOKEN_DIGITS + sizeof "//"];
        snprintf(location, sizeof location, "/%s/", server->token);
        return reply(connection, MHD_HTTP_FOUND, "text/plain", (struct bytes){0}, location);
    }
    return rest[1] == '\0' ? send_page(connection) : answer(server->viewer, connection, rest + 1);
}

/* Gives the socket and its port, or -1 after reporting why not. */
static int listen_on(uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) != 0 ||
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 || listen(fd, MOST_CONNECTIONS) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        cli_note("cannot listen on port %u: %s; choose another with --port, or write the page to a "
                 "file with -o",
                 *port, strerror(errno));
        if (fd >= 0) {
            close(fd);
        }
        return -1;
    }
    *port = ntohs(address.sin_port);
    return fd;
}

static bool make_token(char token[TOKEN_DIGITS + 1]) {
    uint64_t bits[2];
    if (!system_random(bits, sizeof bits)) {
        return cli_refuse("cannot make a random address: %s", strerror(errno));
    }
    snprintf(token, TOKEN_DIGITS + 1, "%016jx%016jx", (uintmax_t)bits[0], (uintmax_t)bits[1]);
    return true;
}

int viewer_serve(struct viewer *viewer, uint16_t port) {
    const struct late_library library = {"microhttpd", 12, 12};
    static const char *const functions[] = {FUNCTIONS(LATE_NAME) NULL};
    const char *missing = late_library_try(library, functions, &lib);
    if (missing != NULL) {
        return cli_fail("serving the viewer needs a library: %s; install it, or write the page to "
                        "a file with -o page.html",
                        missing);
    }
    struct server server = {.viewer = viewer};
    const int fd = make_token(server.token) ? listen_on(&port) : -1;
    if (fd < 0) {
        return EXIT_ERROR;
    }
    /* With a heap for each connection's thread, each would keep a frame's worth of freed memory. */
    system_share_heap();
    /* The server's threads inherit the mask, so these signals come to sigwait. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    struct MHD_Daemon *daemon = lib.MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        handle, &server, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)REQUEST_BYTES, MHD_OPTION_END);
    if (daemon == NULL) {
        return cli_fail("cannot start the server: %s", strerror(errno));
    }
    printf("http://127.0.0.1:%u/%s/\n", port, server.token);
    fflush(stdout);
    if (system_is_terminal(STDERR_FILENO)) {
        cli_note("open that address in a browser; Ctrl-C ends the viewer");
    }
    sigwait(&endings, &(int){0});
    lib.MHD_stop_daemon(daemon);
    return EXIT_OK;
}
