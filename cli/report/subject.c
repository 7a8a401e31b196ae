#include "subject.h"
#include "allocate.h"
#include "cli.h"
#include "show.h"

enum { TITLE_LABELS = 6 };

static bool names_vector(const char *text, const logctl_key_info *key) {
    return key->vector != NULL && key->component == 0 &&
           (strcmp(text, key->vector) == 0 || strcmp(text, vector_column(key)) == 0);
}

bool subject_find_key(const logctl_log *log, const struct subject_words *words, logctl_key *key) {
    const logctl_codebook *codebook = logctl_log_codebook(log);
    const logctl_key_info *found = NULL;
    for (logctl_key at = 0; at < logctl_key_count(codebook); at++) {
        const logctl_key_info *info = logctl_key_at(codebook, at);
        if (words->table &&
            strcmp(words->table, logctl_table_at(codebook, info->table)->name) != 0) {
            continue;
        }
        if (strcmp(words->key, info->name) == 0) {
            *key = at;
            return true;
        }
        if ((found == NULL || info->table < found->table) &&
            (strcmp(words->key, info->column) == 0 || names_vector(words->key, info))) {
            found = info;
            *key = at;
        }
    }
    return found != NULL;
}

int subject_choose(const struct subject_words *words, struct subject *subject, size_t *components) {
    const logctl_codebook *codebook = logctl_log_codebook(subject->log);
    const char *path = logctl_info(subject->log)->path;
    *components = 0;
    if (logctl_table_count(codebook) == 0) {
        return cli_fail("%s has no tables to plot", path);
    }
    if (words->table && logctl_find_table(codebook, words->table, &subject->table) != LOGCTL_OK) {
        return cli_fail("%s has no table \"%s\"; logctl info lists the tables", path, words->table);
    }
    if (words->key == NULL) {
        return words->rid ? cli_fail("--rid needs --key, to say which value to draw") : EXIT_OK;
    }
    if (!subject_find_key(subject->log, words, &subject->key)) {
        return cli_fail("%s has no key \"%s\"%s%s; logctl info lists the keys", path, words->key,
                        words->table ? " in table " : "", words->table ? words->table : "");
    }
    const logctl_key_info *key = logctl_key_at(codebook, subject->key);
    if (key->type == LOGCTL_STR) {
        return cli_fail("%s holds %s, which cannot be drawn; logctl materialize lists them",
                        words->key, key->is_binary ? "bytes" : "strings");
    }
    *components = names_vector(words->key, key) ? SHAPE_SIZE(key) : 0;
    subject->has_key = true;
    subject->table = key->table;
    bool ok = !words->rid || cli_parse_rid("--rid", logctl_table_at(codebook, key->table),
                                           words->rid, &subject->rid);
    return ok ? EXIT_OK : EXIT_ERROR;
}

/* An enum is drawn by its numbers, so the title gives the first few labels. */
static void add_labels(struct bytes *title, const logctl_key_info *key) {
    for (size_t i = 0; i < key->label_count && i <= TITLE_LABELS; i++) {
        char number[NUMBER_TEXT_BYTES];
        char *text = i == TITLE_LABELS
                         ? allocate_text(", ...")
                         : allocate_text("%s %s %s", i == 0 ? ":" : ",",
                                         label_number(key, i, number), key->labels[i].name);
        bytes_append(title, text, strlen(text));
        free(text);
    }
}

char *subject_title(const struct subject *subject, const char *typed_rid, bool is_vector,
                    bool is_mean) {
    const logctl_codebook *codebook = logctl_log_codebook(subject->log);
    const logctl_table_info *table = logctl_table_at(codebook, subject->table);
    if (!subject->has_key) {
        return allocate_text("rows of %s", table->name);
    }
    const logctl_key_info *key = logctl_key_at(codebook, subject->key);
    const char *kind = key->type == LOGCTL_TAG ? "rows with " : is_mean ? "mean of " : "";
    const bool is_cell = typed_rid && in_grid(table, subject->rid);
    const logctl_str rid = !typed_rid                 ? str_of("")
                           : is_cell || show_hex_rids ? rid_text(table, subject->rid)
                                                      : str_of(typed_rid);
    char *text = allocate_text("%s%s%s%s%.*s", kind, is_vector ? key->vector : key->name,
                               typed_rid ? ", " : "",
                               is_cell     ? table->name
                               : typed_rid ? "rid "
                                           : "",
                               (int)rid.size, rid.data);
    struct bytes title = {text, strlen(text), strlen(text) + 1};
    add_labels(&title, key);
    bytes_append(&title, "", 1);
    return title.data;
}
