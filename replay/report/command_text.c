/* Options as the command takes them, and whole commands for a Unix shell. */
#include "report.h"

void lc_word_text(struct output *output, const char *before, logctl_str word, bool in_command) {
    bool is_plain = word.size > 0;
    for (size_t i = 0; i < word.size; i++) {
        unsigned letter = (unsigned char)word.data[i] | 0x20U;
        is_plain &= (letter >= 'a' && letter <= 'z') ||
                    (word.data[i] != '\0' && strchr("0123456789_-+,./:", word.data[i]) != NULL);
    }
    output_text(output, before);
    if (is_plain || !in_command) {
        plain_string(output, word);
        return;
    }
    output_char(output, '\'');
    for (const char *quote; (quote = memchr(word.data, '\'', word.size)) != NULL;) {
        size_t size = (size_t)(quote - word.data);
        plain_string(output, (logctl_str){word.data, size});
        output_text(output, "'\\''");
        word = (logctl_str){quote + 1, word.size - size - 1};
    }
    plain_string(output, word);
    output_char(output, '\'');
}

static void write_globs(struct output *output, const char *option, const char *const *globs,
                        size_t count, bool in_command) {
    for (size_t i = 0; i < count; i++) {
        lc_word_text(output, i == 0 ? option : ",", str_of(globs[i]), in_command);
    }
}

/* The command gives a rid once for each kind of table that may have it. */
static void write_rids(struct output *output, const logctl_compare_options *options,
                       bool in_command) {
    char rooms[2][RID_TEXT_BYTES];
    logctl_value previous = {0};
    for (size_t i = 0; i < options->rid_count; i++) {
        const logctl_value text = {
            LOGCTL_STR,
            true,
            {.str = lc_rid_text(NULL, options->rids[i], output->hex_rids && !in_command,
                                rooms[i % 2])}};
        if (!same_rid(text, previous)) {
            lc_word_text(output, i == 0 ? " --rids " : ",", text.as.str, in_command);
        }
        previous = text;
    }
}

void lc_tolerance_text(struct output *output, const logctl_tolerance *tolerance, bool in_command) {
    static const char *const kinds[] = {"abs", "rel", "ulp"};
    lc_output_format(output, " --%s ", kinds[tolerance->kind]);
    if (tolerance->keys != NULL) {
        lc_word_text(output, "", str_of(tolerance->keys), in_command);
        output_char(output, '=');
    }
    output_real(output, tolerance->bound);
}

void lc_options_text(struct output *output, const logctl_compare_options *options,
                     bool in_command) {
    write_globs(output, " --keys ", options->keys, options->key_count, in_command);
    write_globs(output, " --ignore ", options->ignore, options->ignore_count, in_command);
    write_rids(output, options, in_command);
    for (size_t i = 0; i < options->tolerance_count; i++) {
        lc_tolerance_text(output, &options->tolerances[i], in_command);
    }
    if (options->offset != 0) {
        lc_output_format(output, " --offset %" PRId64, options->offset);
    }
}

void lc_path_text(struct output *output, const logctl_run_info *run) {
    lc_word_text(output, run->name[0] == '-' ? " ./" : " ", str_of(run->name), true);
}

void lc_command_text(struct output *output, const char *verb, const logctl_run_info *a,
                     const logctl_run_info *b, const logctl_compare_options *options) {
    lc_output_format(output, ":\n  logctl %s", verb);
    lc_path_text(output, a);
    lc_path_text(output, b);
    for (const char *const *word = output->reading; word != NULL && *word != NULL; word++) {
        lc_word_text(output, " ", str_of(*word), true);
    }
    lc_options_text(output, options, true);
    if (options->from > 0) {
        lc_output_format(output, " --from %" PRIu64, options->from);
    }
    output_text(output, options->cosmetic ? " --cosmetic" : "");
    output_text(output, options->common_ticks ? " --common-ticks" : "");
    output_text(output, options->overlap ? " --overlap" : "");
}
