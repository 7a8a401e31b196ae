#include "conditions.h"

#include <string.h>

static const struct run_condition built_in[BUILT_IN_CONDITIONS] = {
    [HEAP] = {"heap", "uninitialised heap memory",
              .advice = "Look for memory that is read before it is set, or after it is freed."},
    [HASH_SEED] = {"hash-seed", "Python's hash seed",
                   .advice = "Look for a loop over a set, or a use of hash(); sort the set first."},
    [CPU] = {"cpu", "the processor's features",
             .advice =
                 "Look for a call such as sin, exp or a matrix product, whose last bits differ "
                 "between machines."},
    [CORES] = {"cores", "the number of cores",
               .advice = "Look for a sum or a random stream that is divided among the threads."},
    [ADDRESSES] = {"addresses", "memory addresses",
                   .advice = "Look for pointers that are sorted, hashed or recorded, as in a set "
                             "of objects, and for "
                             "variables on the stack that are never set."},
};

void word_list_add(struct word_list *list, char *word) {
    RESERVE(list->items, list->capacity, list->count + 2);
    list->items[list->count++] = word;
}

void word_list_free(struct word_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i]);
    }
    free((void *)list->items);
    *list = (struct word_list){0};
}

bool words_mention(char *const *words, const char *text) {
    while (*words != NULL && strstr(*words, text) == NULL) {
        words++;
    }
    return *words != NULL;
}

/* ---- Which there are ------------------------------------------------------------------------ */

static const char *why_not_cpu(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("fma") ? NULL : "this processor has no FMA to turn off";
#else
    return "that needs an x86-64 processor";
#endif
}

static void ask_system(struct conditions *conditions) {
    const struct system_means *means = &conditions->means;
    struct run_condition *at = conditions->at;
    at[HEAP].not_varied = means->cannot_fill_heap;
    at[CPU].not_varied = why_not_cpu();
    at[CORES].not_varied = means->cannot_choose_core ? means->cannot_choose_core
                           : means->core_count < 2   ? "there is only one core"
                                                     : NULL;
    at[ADDRESSES].not_varied =
        means->cannot_fix_addresses ? means->cannot_fix_addresses : means->cannot_shuffle_addresses;
    for (unsigned i = 0; i < BUILT_IN_CONDITIONS; i++) {
        conditions->loose |= at[i].not_varied != NULL ? ONLY(i) : 0;
    }
}

static unsigned find(const struct conditions *conditions, const char *name) {
    unsigned i = 0;
    while (i < conditions->count && strcmp(conditions->at[i].name, name) != 0) {
        i++;
    }
    return i;
}

/* Its items come in pairs: NAME=A, and B. */
static bool read_vary(struct conditions *conditions, const struct cli_list *vary) {
    for (size_t i = 0; i < vary->count; i += 2) {
        char *name = vary->items[i];
        char *equals = strchr(name, '=');
        if (equals == NULL || equals == name || i + 1 == vary->count) {
            return cli_refuse("--vary takes a name and two values, such as ranks=1,2; \"%s\" does "
                              "not fit that. Write a comma inside a value as \\,",
                              name);
        }
        *equals = '\0';
        if (find(conditions, name) < conditions->count || strcmp(name, "repeat") == 0) {
            return cli_refuse("--vary: there is a condition called %s already; choose another name",
                              name);
        }
        if (conditions->count == MOST_CONDITIONS) {
            return cli_refuse("--vary may be given at most %d times",
                              MOST_CONDITIONS - BUILT_IN_CONDITIONS);
        }
        conditions->at[conditions->count++] =
            (struct run_condition){name, name, .values = {equals + 1, vary->items[i + 1]}};
    }
    return true;
}

/* A skipped condition stays pinned, or it would show as a failure to repeat. But the cores are
 * steady by themselves, and a race needs them all. */
static bool read_skip(struct conditions *conditions, const char *name) {
    const unsigned i = find(conditions, name);
    if (strcmp(name, "repeat") == 0) {
        return cli_refuse("repeat cannot be skipped, since no other cause can be told from chance "
                          "without it; leave out what differs with --ignore or --ignore-lines");
    }
    if (i == conditions->count) {
        return cli_refuse("--skip takes heap, hash-seed, cpu, cores or addresses, not \"%s\"",
                          name);
    }
    conditions->at[i].not_varied = "it was skipped";
    conditions->loose |= i == CORES ? ONLY(CORES) : 0;
    return true;
}

bool conditions_read(struct conditions *conditions, const struct cli_list *vary,
                     const struct cli_list *skip) {
    *conditions = (struct conditions){.count = BUILT_IN_CONDITIONS, .means = system_means()};
    memcpy(conditions->at, built_in, sizeof built_in);
    ask_system(conditions);
    bool ok = read_vary(conditions, vary);
    for (size_t i = 0; ok && i < skip->count; i++) {
        ok = read_skip(conditions, skip->items[i]);
    }
    for (unsigned i = 0; i < conditions->count; i++) {
        conditions->variable |= conditions->at[i].not_varied == NULL ? ONLY(i) : 0;
    }
    return ok;
}

/* ---- Putting them into effect --------------------------------------------------------------- */

static void add_tunables(struct word_list *variables, bool fills_heap, bool lacks_fma) {
    const char *own = getenv("GLIBC_TUNABLES");
    /* Blocks that pass through glibc's cache for each thread are not filled. */
    char *all = allocate_text("%s%s%s%s", own && *own ? ":" : "", own ? own : "",
                              fills_heap ? ":glibc.malloc.tcache_count=0" : "",
                              lacks_fma ? ":glibc.cpu.hwcaps=-FMA,-AVX2,-FMA4" : "");
    if (fills_heap || lacks_fma) {
        word_list_add(variables, allocate_text("GLIBC_TUNABLES=%s", all + 1));
    }
    free(all);
}

static void add_without_fma(struct word_list *variables) {
    static const char *const all[] = {
        ("NPY_DISABLE_CPU_FEATURES=AVX2,FMA3,AVX512F,AVX512CD,AVX512_SKX,AVX512_CLX,AVX512_CNL,"
         "AVX512_ICL,AVX512_SPR,X86_V3,X86_V4"),
        "OPENBLAS_CORETYPE=Nehalem", "MKL_ENABLE_INSTRUCTIONS=SSE4_2"};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        word_list_add(variables, allocate_text("%s", all[i]));
    }
}

static void add_threads(struct word_list *variables, unsigned count) {
    static const char *const users[] = {"OMP", "OPENBLAS", "MKL"};
    for (size_t i = 0; i < sizeof users / sizeof *users; i++) {
        word_list_add(variables, allocate_text("%s_NUM_THREADS=%u", users[i], count));
    }
}

static const char *value_of(const struct conditions *conditions, struct setting setting,
                            unsigned i) {
    return conditions->at[i].values[(setting.varied & ONLY(i)) != 0];
}

/* The brace that closes a mark such as {NAME} at this place in a word, or NULL if none starts
 * there.
 * ${NAME} is a shell's, and reads the variable. */
static const char *mark_end(const char *word, const char *at) {
    return *at == '{' && (at == word || at[-1] != '$') ? strchr(at, '}') : NULL;
}

static bool is_mark_of(const char *at, const char *end, const char *name) {
    return end == at + 1 + strlen(name) && memcmp(at + 1, name, strlen(name)) == 0;
}

static bool has_mark(char *const *words, const char *name) {
    for (; *words != NULL; words++) {
        for (const char *at = *words; *at != '\0'; at++) {
            const char *end = mark_end(*words, at);
            if (end != NULL && is_mark_of(at, end, name)) {
                return true;
            }
        }
    }
    return false;
}

void conditions_apply(const struct conditions *conditions, struct setting setting,
                      char *const *command, struct system_launch *launch,
                      struct word_list *variables) {
    const unsigned held = ~(setting.loose | conditions->loose);
    const unsigned varied = setting.varied & held;
    if (held & ONLY(HEAP)) {
        /* Freed memory gets this byte, and new memory its complement: 0, or 0x55. */
        word_list_add(variables,
                      allocate_text("MALLOC_PERTURB_=%d", varied & ONLY(HEAP) ? 0xaa : 0xff));
    }
    add_tunables(variables, held & ONLY(HEAP), varied & ONLY(CPU));
    if (varied & ONLY(CPU)) {
        add_without_fma(variables);
    }
    if (held & ONLY(HASH_SEED)) {
        word_list_add(variables, allocate_text("PYTHONHASHSEED=%u",
                                               varied & ONLY(HASH_SEED) ? setting.seed : 0));
    }
    if (held & ONLY(CORES)) {
        launch->on_one_core = !(varied & ONLY(CORES));
        launch->core = conditions->means.core;
        add_threads(variables, launch->on_one_core ? 1 : conditions->means.core_count);
    }
    if (held & ONLY(ADDRESSES)) {
        launch->addresses = varied & ONLY(ADDRESSES) ? ADDRESSES_SHUFFLED : ADDRESSES_FIXED;
    }
    for (unsigned i = BUILT_IN_CONDITIONS; i < conditions->count; i++) {
        if (!has_mark(command, conditions->at[i].name)) {
            word_list_add(variables, allocate_text("%s=%s", conditions->at[i].name,
                                                   value_of(conditions, setting, i)));
        }
    }
}

char *conditions_fill(const struct conditions *conditions, struct setting setting, const char *word,
                      const char *path) {
    struct bytes filled = {0};
    for (const char *at = word; *at != '\0'; at++) {
        const char *end = mark_end(word, at);
        const char *value = end != NULL && end - at == 1 ? path : NULL;
        for (unsigned i = BUILT_IN_CONDITIONS; end != NULL && i < conditions->count; i++) {
            value = is_mark_of(at, end, conditions->at[i].name) ? value_of(conditions, setting, i)
                                                                : value;
        }
        bytes_append(&filled, value ? value : at, value ? strlen(value) : 1);
        at = value ? end : at;
    }
    bytes_append(&filled, "", 1);
    return filled.data;
}

/* ---- In words ------------------------------------------------------------------------------- */

char *conditions_names(const struct conditions *conditions, unsigned set) {
    struct bytes names = {0};
    for (unsigned i = 0; i < conditions->count; i++) {
        if (set & ONLY(i)) {
            set &= ~ONLY(i);
            const char *before = names.size == 0 ? "" : set == 0 ? " and " : ", ";
            bytes_append(&names, before, strlen(before));
            bytes_append(&names, conditions->at[i].name, strlen(conditions->at[i].name));
        }
    }
    bytes_append(&names, "", 1);
    return names.data;
}

char *conditions_describe(const struct conditions *conditions, struct setting setting) {
    const unsigned varied = setting.varied & ~setting.loose;
    if (setting.is_against || (setting.loose & ONLY(CORES))) {
        return allocate_text("the command%s", setting.is_against ? " of --against" : "");
    }
    if (varied == 0) {
        return allocate_text("all%s pinned", setting.loose & ONLY(HEAP) ? " but heap" : "");
    }
    if (varied == conditions->variable) {
        return allocate_text("all varied");
    }
    char *names = conditions_names(conditions, varied);
    char *text = allocate_text("%s varied", names);
    free(names);
    return text;
}
