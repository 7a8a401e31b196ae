#include "ingest.h"
#include "process.h"

#include <errno.h>

/* Gives the operands, after the command's name. */
static char **parse(struct append_request *request, int argc, char **argv) {
    const struct cli_option options[] = {
        READING_OPTIONS(*request),
        {"precision", "GLOB=STEP,...", "round these float keys to multiples of STEP",
         .list = &request->precision},
        {"cosmetic", "GLOB,...", "record these keys, but leave them out of the hashes",
         .list = &request->schema.cosmetic},
        {"reference", "GLOB[=TABLE],...", "these keys hold the rids of rows",
         .list = &request->references},
        {"fixed", "GLOB=SCALE,...",
         "these integers are fixed-point; SCALE means 1, as 2^16 or 1000", .list = &request->fixed},
        {"resume", NULL, "skip the ticks that the log has, if they are the same",
         .flag = &request->resume},
        {"overwrite", NULL, "start a new log in place of an old one", .flag = &request->overwrite},
        {"sort", NULL, "a file whose ticks go back is only out of order: sort it",
         .flag = &request->text.sort},
        {"dry-run", NULL, "show the columns, types and mode, and write nothing",
         .flag = &request->dry_run},
        {"meta", "NAME=VALUE,...", "set metadata, such as seed=7", .list = &request->text.metadata},
        {"flush-ms", "MS", "store finished ticks within this time (default: 1000)",
         .number = &request->flush_ms},
        {"keep-ticks", "N", "keep only the last N ticks, so that the file stops growing",
         .number = &request->keep_ticks},
        {"keep-hashes", NULL, "but keep the trail of the dropped ticks, for bisect",
         .flag = &request->keep_hashes},
        {"in-memory", NULL,
         "store only the trail as the input comes, and the kept ticks at its end",
         .flag = &request->in_memory},
        {"keep-until", "T", "the same, but keep the last N ticks up to tick T",
         .number = &request->keep_until},
        {0}};
    const struct cli_usage usage = {
        .operands = "LOG [FILE | TABLE=FILE...]",
        .description = "Record FILE, or standard input, into LOG, creating it or continuing it.\n"
                       "Reads wide CSV (tick,id,x,y), triples CSV (tick,rid,key,val), JSON\n"
                       "Lines, LAMMPS dumps and logs, XYZ, GROMACS xvg, OpenFOAM and logctl\n"
                       "streams, also in gzip or zstd; and NetCDF. Several files are merged by\n"
                       "tick. But if LOG ends in /, it is a folder, and each file becomes one\n"
                       "part of the run.",
        .examples = "some_sim | logctl append run.log\n"
                    "logctl append run.log changes.csv --mode delta --type wealth=i32,price=f32\n"
                    "logctl append run.log creature=a.csv food=b.csv --dt 0.1",
        .options = options,
        .max_operands = argc};
    cli_parse(&usage, argc, &argv);
    return argv + 1;
}

static bool record(struct append_request *request) {
    const bool ok = request_prepare(request) && ingest(request);
    request_free(request);
    return ok;
}

/* A request cuts up the words that it was parsed from. This is one block, with the words' text. */
static char **copy_words(int count, char **words) {
    size_t size = ((size_t)count + 1) * sizeof(char *);
    for (int i = 0; i < count; i++) {
        size += strlen(words[i]) + 1;
    }
    char **copy = (char **)allocate(size, 1);
    char *text = (char *)(copy + count + 1);
    for (int i = 0; i < count; text += strlen(words[i++]) + 1) {
        copy[i] = memcpy(text, words[i], strlen(words[i]) + 1);
    }
    return copy;
}

/* The first part is recorded last, so that a folder is not taken for whole after a failure. */
static bool record_parts(int argc, char **words, char **operands, bool is_dry) {
    size_t count = 0;
    while (operands[1 + count] != NULL) {
        count++;
    }
    bool ok = count > 0 || cli_refuse("%s is a folder; name a file for each part", operands[0]);
    struct system_file about;
    ok = ok && (is_dry || system_describe_path(operands[0], &about) ||
                system_create_folder(operands[0]) ||
                cli_refuse("cannot make %s: %s", operands[0], strerror(errno)));
    for (; ok && count > 0; count--) {
        const char *file = operands[count];
        char *log = allocate_text("%s%s.log", operands[0], file + system_folder_size(file));
        char **copy = copy_words(argc, words);
        struct append_request request = {.log = log, .text.omits_box = count > 1};
        char *inputs[] = {parse(&request, argc, copy)[count], NULL};
        request.operands = inputs;
        ok = record(&request);
        free((void *)copy);
        free(log);
    }
    logctl_log *run = NULL;
    ok = ok && (is_dry || library_ok(logctl_open(operands[0], &run)));
    logctl_close(run);
    return ok;
}

int append_command(int argc, char **argv) {
    struct append_request request = {0};
    char **words = copy_words(argc, argv);
    char **operands = parse(&request, argc, argv);
    request.log = operands[0];
    request.operands = operands + 1;
    bool ok = false;
    if (*request.log != '\0' && system_folder_size(request.log) == strlen(request.log)) {
        ok = record_parts(argc, words, operands, request.dry_run);
        request_free(&request);
    } else {
        ok = record(&request);
    }
    free((void *)words);
    return ok ? EXIT_OK : EXIT_ERROR;
}
