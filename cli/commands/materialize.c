#include "export_formats.h"

int materialize_command(int argc, char **argv) {
    struct export_request request = {0};
    const char *format = NULL;
    const char *path = NULL;
    const struct cli_option options[] = {
        RANGE_OPTIONS(request.range),
        {"at", "T", "the world at tick T alone, recorded or not", .number = &request.at},
        {"every", "N", "the first tick and every Nth recorded one after it",
         .number = &request.every},
        {"table", "NAME", "this table (default: the first; npz, sqlite and triples: all)",
         .text = &request.table},
        {"keys", "GLOB,...", "these columns only", .list = &request.keys},
        {"rids", "RID,...", "these rows only: 17, 0x11, or [3,4] in a grid", .list = &request.rids},
        {"with", "KEY", "only rows that have this cell; may be repeated", .list = &request.with},
        {"without", "KEY", "only rows that lack this cell; may be repeated",
         .list = &request.without},
        {"where", "CONDITION", "only rows that meet it, as in 'hp < 5 and state == FLEE'",
         .text = &request.where},
        {"typed", NULL, "name types in the header (x:f32), for append to read back",
         .flag = &request.typed},
        {"raw", NULL, "put no ' before text that a spreadsheet would run; nor does --typed",
         .flag = &request.raw},
        {"spreadsheet", NULL, "put ' before -inf and -nan too, and in typed CSV and triples",
         .flag = &request.spreadsheet},
        HEX_OPTION,
        {"follow", NULL, "go on as the log grows, until its writer closes or dies",
         .flag = &request.follow},
        {"format", "FORMAT", EXPORT_FORMAT_NAMES " (default: by -o, else csv)", .text = &format},
        {"output", "FILE", "write to FILE, which appears only when complete", 'o', .text = &path},
        {0},
    };
    const struct cli_usage usage = {
        .operands = "LOG",
        .description = "Write every live row at every recorded tick of a window, by tick\n"
                       "and then by rid. State from before the window is carried in.",
        .examples = "logctl materialize run.log --from 100 --to 200\n"
                    "logctl materialize run.log --at 150 --keys 'pos_*,energy' -o tick150.csv\n"
                    "logctl materialize run.log --where 'energy < 0'\n"
                    "logctl materialize run.log --every 10 -o run.npz",
        .options = options,
    };
    cli_parse(&usage, argc, &argv);

    struct range wanted = request.at.given ? (struct range){request.at, request.at} : request.range;
    int code = logctl_open(argv[1], &request.log) < 0 ? cli_fail_library()
                                                      : range_hold(&wanted, request.log);
    code = code == EXIT_OK ? export_write(request, format, path) : code;
    logctl_close(request.log);
    free(request.keys.items);
    free(request.rids.items);
    free(request.with.items);
    free(request.without.items);
    return code;
}
