#include "ingest.h"

int append_command(int argc, char **argv) {
    struct append_request request = {0};
    const struct cli_option options[] = {
        READING_OPTIONS(request),
        {"precision", "GLOB=STEP,...", "round these float keys to multiples of STEP",
         .list = &request.precision},
        {"cosmetic", "GLOB,...", "record these keys, but leave them out of the hashes",
         .list = &request.schema.cosmetic},
        {"reference", "GLOB[=TABLE],...", "these keys hold the rids of rows",
         .list = &request.references},
        {"fixed", "GLOB=SCALE,...",
         "these integers are fixed-point; SCALE means 1, as 2^16 or 1000", .list = &request.fixed},
        {"resume", NULL, "skip the ticks that the log has, if they are the same",
         .flag = &request.resume},
        {"overwrite", NULL, "start a new log in place of an old one", .flag = &request.overwrite},
        {"sort", NULL, "a file whose ticks go back is only out of order: sort it",
         .flag = &request.text.sort},
        {"dry-run", NULL, "show the columns, types and mode, and write nothing",
         .flag = &request.dry_run},
        {"meta", "NAME=VALUE,...", "set metadata, such as seed=7", .list = &request.text.metadata},
        {"flush-ms", "MS", "store finished ticks within this time (default: 1000)",
         .number = &request.flush_ms},
        {"keep-ticks", "N", "keep only the last N ticks, so that the file stops growing",
         .number = &request.keep_ticks},
        {"keep-hashes", NULL, "but keep the trail of the dropped ticks, for bisect",
         .flag = &request.keep_hashes},
        {"in-memory", NULL,
         "store only the trail as the input comes, and the kept ticks at its end",
         .flag = &request.in_memory},
        {"keep-until", "T", "the same, but keep the last N ticks up to tick T",
         .number = &request.keep_until},
        {0}};
    const struct cli_usage usage = {
        .operands = "LOG [FILE | TABLE=FILE...]",
        .description = "Record FILE, or standard input, into LOG, creating it or continuing it.\n"
                       "Reads wide CSV (tick,id,x,y), triples CSV (tick,rid,key,val), JSON\n"
                       "Lines, LAMMPS dumps and logs, XYZ, GROMACS xvg and logctl streams,\n"
                       "also in gzip or zstd. Several files are merged by tick.",
        .examples = "some_sim | logctl append run.log\n"
                    "logctl append run.log changes.csv --mode delta --type wealth=i32,price=f32\n"
                    "logctl append run.log creature=a.csv food=b.csv --dt 0.1",
        .options = options,
        .max_operands = argc};
    cli_parse(&usage, argc, &argv);
    request.log = argv[1];
    request.operands = argv + 2;
    bool ok = request_prepare(&request) && ingest(&request);
    request_free(&request);
    return ok ? EXIT_OK : EXIT_ERROR;
}
