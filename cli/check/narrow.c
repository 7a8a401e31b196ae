/* The search for causes. A condition is blamed only if the run differs with it again and again, and
 * is as before in the trials between. Whatever does not fit that is a failure to repeat. */
#include "check.h"

#include <time.h>
#include <unistd.h>

enum {
    LEAST_CONFIRMATIONS = 1,
    MOST_CONFIRMATIONS = 8, /* for a program so quick that the check is within the next */
    CHEAP_MS = 2000,
    ADDRESS_MISSES = 4, /* shuffled addresses may by chance give the order of fixed ones */
    CLOCK_POLL_MS = 10,
};

struct cause_search {
    struct check *check;
    struct trial *base; /* the trial that others are held against */
    unsigned seed;
    int64_t start_ms;
    bool is_over; /* by a failure to repeat, or */
    bool has_failed;
};

static struct trial *launch(struct cause_search *search, struct setting setting,
                            struct trial *reference) {
    struct trial *trial =
        search->is_over ? NULL : trial_run(search->check, setting, reference, NULL);
    if (trial == NULL && !search->is_over) {
        search->is_over = search->has_failed = true;
    }
    return trial;
}

/* False once the search is over. */
static bool differ(struct cause_search *search, struct trial *a, struct trial *b) {
    struct contrast contrast = {0};
    if (!search->is_over && !contrast_open(search->check, a, b, &contrast)) {
        search->is_over = search->has_failed = true;
    }
    const bool differs = contrast.differ && !search->is_over;
    contrast_close(&contrast);
    return differs;
}

static void add_cause(struct cause_search *search, const char *name, unsigned conditions,
                      struct trial *a, struct trial *b) {
    struct check *check = search->check;
    if (!search->is_over) {
        check->causes[check->cause_count++] = (struct cause){name, conditions, .sides = {a, b}};
    }
}

/* It takes the place of all other causes, whose evidence it spoils. */
static void blame_repeat(struct cause_search *search, struct trial *a, struct trial *b) {
    if (!search->is_over) {
        search->check->cause_count = 0;
        add_cause(search, "repeat", 0, a, b);
        search->is_over = true;
    }
}

/* Runs a trial's setting again, and blames `repeat` if the result is another. */
static void repeat(struct cause_search *search, struct trial *trial, struct trial *reference) {
    struct trial *again = launch(search, trial->setting, reference);
    /* One that was stopped might have gone on to fail as the other did. */
    const bool is_open = again != NULL && trial_has_run(trial) != trial_has_run(again) &&
                         (trial->end == TRIAL_PARTIAL || again->end == TRIAL_PARTIAL) &&
                         reference != trial;
    if (!is_open && differ(search, trial, again)) {
        blame_repeat(search, trial, again);
    } else if (again != NULL) {
        trial_discard(again);
    }
}

/* The base's setting, with these conditions the other way. */
static struct setting flipped(const struct cause_search *search, unsigned set) {
    const struct setting base = search->base->setting;
    return (struct setting){base.varied ^ set, base.loose & ~set, .seed = search->seed};
}

/* Gives a new trial with these conditions flipped, if it differs from the base. */
static struct trial *provoke(struct cause_search *search, unsigned set) {
    struct trial *trial = launch(search, flipped(search, set), search->base);
    if (differ(search, search->base, trial)) {
        return trial;
    }
    if (trial != NULL) {
        trial_discard(trial);
    }
    return NULL;
}

/* ---- Narrowing ------------------------------------------------------------------------------ */

/* Addresses come last, so that as few trials as possible depend on chance. */
static unsigned first_of(unsigned set, int count) {
    unsigned first = 0;
    for (; count > 0; count--) {
        const unsigned steady = set & ~first & ~ONLY(ADDRESSES);
        first |= steady != 0 ? steady & -steady : set;
    }
    return first;
}

/* Narrows `*set`, under which `*witness` differs, to conditions that are all needed. It seeks the
 * shortest start of the list that differs, whose last condition is needed; and so on. */
static void narrow(struct cause_search *search, unsigned *set, struct trial **witness) {
    unsigned needed = 0;
    while (needed != *set && !search->is_over) {
        const unsigned others = *set & ~needed;
        int same = 0;
        int differs = __builtin_popcount(others);
        while (differs - same > 1) {
            const int middle = (same + differs) / 2;
            struct trial *trial = provoke(search, needed | first_of(others, middle));
            *(trial != NULL ? &differs : &same) = middle;
            *witness = trial != NULL ? trial : *witness;
        }
        *set = needed | first_of(others, differs);
        needed = *set & ~first_of(others, same);
        for (int tries = needed & ONLY(ADDRESSES) ? ADDRESS_MISSES : 1; tries > 0 && needed != *set;
             tries--) {
            struct trial *trial = provoke(search, needed);
            *witness = trial != NULL ? trial : *witness;
            *set = trial != NULL ? needed : *set;
        }
    }
}

static bool wants_more(const struct cause_search *search, uint64_t confirmations) {
    const uint64_t runs = search->check->runs.value;
    return !search->is_over &&
           (confirmations < LEAST_CONFIRMATIONS || confirmations + 2 < runs ||
            (confirmations < MOST_CONFIRMATIONS && cli_now_ms() - search->start_ms < CHEAP_MS));
}

/* The base comes last, so that a clock that has moved on shows. */
static void confirm_steady(struct cause_search *search, struct trial *witness) {
    for (uint64_t count = 0; wants_more(search, count); count++) {
        repeat(search, witness, search->base);
        repeat(search, search->base, search->base);
    }
}

/* Runs with shuffled addresses need not agree. So they must differ from the base often, while the
 * same setting with fixed addresses never does. Each miss asks for one more hit. */
static void confirm_shuffled(struct cause_search *search, unsigned set, struct trial *witness) {
    const unsigned others = set & ~ONLY(ADDRESSES);
    uint64_t hits = 0;
    uint64_t misses = 0;
    while (wants_more(search, hits) || (!search->is_over && hits <= misses / 2)) {
        struct trial *hit = provoke(search, set);
        *(hit != NULL ? &hits : &misses) += 1;
        if (hit != NULL) {
            trial_discard(hit);
        }
        struct trial *control = provoke(search, others);
        if (control != NULL || misses >= ADDRESS_MISSES + 2 * hits) {
            blame_repeat(search, search->base, control != NULL ? control : witness);
        }
    }
}

/* Whether two trials first leave the base in one key or, if they are no tables, at one line. */
static bool differ_alike(struct cause_search *search, struct trial *a, struct trial *b) {
    struct contrast found[2] = {0};
    bool alike = !search->is_over && contrast_open(search->check, search->base, a, &found[0]) &&
                 contrast_open(search->check, search->base, b, &found[1]);
    const logctl_verdict *x = found[0].verdict;
    const logctl_verdict *y = found[1].verdict;
    alike = alike && x != NULL && y != NULL && x->largest != NULL && y->largest != NULL &&
            strcmp(x->largest->key->name, y->largest->key->name) == 0 &&
            (!found[0].by_line || x->tick == y->tick);
    contrast_close(&found[0]);
    contrast_close(&found[1]);
    return alike;
}

/* More threads or variables move a program's memory, even where addresses are fixed. So a condition
 * that changes what addresses change is no cause of its own. The heap's fill moves nothing. */
static void drop_echoes(struct cause_search *search, struct cause *addresses) {
    struct check *check = search->check;
    size_t count = 0;
    for (const struct cause *cause = check->causes; cause < check->causes + check->cause_count;
         cause++) {
        if (!(cause->conditions & ONLY(HEAP)) &&
            differ_alike(search, cause->sides[1], addresses->sides[1])) {
            addresses->has_echoes = true;
        } else {
            check->causes[count++] = *cause;
        }
    }
    check->cause_count = count;
}

/* If shuffled addresses alone change the run, they take the place of the set. */
static void prefer_addresses(struct cause_search *search, unsigned *set, struct trial **witness) {
    struct trial *shuffled = provoke(search, ONLY(ADDRESSES));
    if (shuffled != NULL) {
        *set = ONLY(ADDRESSES);
        *witness = shuffled;
    }
}

/* `witness` has all the suspects flipped, and differs from the base. */
static void find_causes(struct cause_search *search, unsigned suspects, struct trial *witness) {
    struct check *check = search->check;
    struct cause addresses = {0};
    while (witness != NULL && !search->is_over) {
        unsigned set = suspects;
        /* What was found so far may be the echo of addresses, and so may all the rest. */
        if (check->cause_count > 0 && (set & ONLY(ADDRESSES))) {
            prefer_addresses(search, &set, &witness);
        }
        narrow(search, &set, &witness);
        /* Threads that allocate side by side shuffle addresses too, and would pass for a race. */
        if ((set & ONLY(CORES)) && (suspects & ONLY(ADDRESSES))) {
            prefer_addresses(search, &set, &witness);
        }
        if ((set & ONLY(ADDRESSES)) && (set & ONLY(CORES))) {
            /* That is how a rare race looks. */
            blame_repeat(search, search->base, witness);
        } else if (set & ONLY(ADDRESSES)) {
            confirm_shuffled(search, set, witness);
        } else {
            confirm_steady(search, witness);
        }
        if (set == ONLY(ADDRESSES)) {
            addresses = (struct cause){.conditions = set, .sides = {search->base, witness}};
        } else {
            add_cause(search, NULL, set, search->base, witness);
        }
        suspects &= ~set;
        witness = suspects != 0 ? provoke(search, suspects) : NULL;
        if (witness != NULL && addresses.conditions != 0 && suspects != ONLY(HEAP) &&
            differ_alike(search, witness, addresses.sides[1])) {
            addresses.has_echoes = true;
            suspects &= ONLY(HEAP);
            witness = suspects != 0 ? provoke(search, suspects) : NULL;
        }
    }
    if (addresses.conditions != 0 && !search->is_over) {
        drop_echoes(search, &addresses);
        check->causes[check->cause_count++] = addresses;
    }
}

/* ---- The three kinds of check --------------------------------------------------------------- */

static void refuse_program(struct cause_search *search, const struct trial *trial) {
    if (search->is_over) {
        return;
    }
    char *failure = trial_failure(search->check, trial);
    char *output = trial_last_output(trial);
    cli_note("the command%s %s%s", trial->setting.is_against ? " of --against" : "", failure,
             *output != '\0' ? ". Its last output:" : "");
    for (char *rest = *output != '\0' ? output : NULL; rest != NULL;) {
        cli_note("  %s", cut_at(&rest, '\n'));
    }
    free(failure);
    free(output);
    search->is_over = search->has_failed = true;
}

/* Seeks a setting under which the program works. A pointer in freed memory is spoilt by any fill,
 * so the last to be tried is a heap that is left alone. */
static void explain_failure(struct cause_search *search, struct trial *failed) {
    const unsigned variable = search->check->conditions.variable;
    const struct setting settings[] = {
        {.varied = variable & ~ONLY(ADDRESSES), .seed = 1},
        {.varied = variable & ONLY(HEAP), .loose = ONLY(HEAP), .seed = 1}};
    const size_t count = failed->end == TRIAL_FAILED ? 2 : 1;
    for (size_t i = 0; i < count; i++) {
        search->base = settings[i].varied != 0 ? launch(search, settings[i], NULL) : NULL;
        if (search->base != NULL && trial_has_run(search->base)) {
            find_causes(search, settings[i].varied, failed);
            return;
        }
    }
    refuse_program(search, failed);
}

/* A program that is seeded by the time of day gives the same run for a whole second. A coarse clock
 * may show the new second a little late. */
static void await_next_second(time_t second) {
    if (time(NULL) == second) {
        while (time(NULL) == second && check_interruption() == 0) {
            usleep(CLOCK_POLL_MS * 1000);
        }
        usleep(CLOCK_POLL_MS * 1000);
    }
}

/* If every varied run is the pinned one, the program also repeats, and does so on all cores. */
static void check_conditions(struct cause_search *search) {
    const struct check *check = search->check;
    search->base = launch(search, (struct setting){.seed = 1}, NULL);
    if (search->base == NULL) {
        return;
    }
    if (!trial_has_run(search->base)) {
        explain_failure(search, search->base);
        return;
    }
    const time_t second = time(NULL);
    struct trial *witness = NULL;
    for (uint64_t run = 2; witness == NULL && !search->is_over && run <= check->runs.value; run++) {
        if (run == check->runs.value) {
            await_next_second(second);
        }
        search->seed = (unsigned)(run - 1);
        witness = provoke(search, check->conditions.variable);
    }
    if (witness != NULL && check->conditions.variable == 0) {
        blame_repeat(search, search->base, witness);
    }
    find_causes(search, check->conditions.variable, witness);
}

/* NULL unless the program works. */
static struct trial *launch_sound(struct cause_search *search, struct setting setting,
                                  struct trial *reference) {
    struct trial *trial = launch(search, setting, reference);
    if (trial != NULL && !trial_has_run(trial)) {
        refuse_program(search, trial);
    }
    return search->is_over ? NULL : trial;
}

static uint64_t attempts(const struct check *check) {
    return check->runs.given ? check->runs.value - 1 : 1;
}

/* The second command may well roll back, so it is never stopped early. */
static void check_against(struct cause_search *search) {
    struct trial *own = launch_sound(search, (struct setting){.loose = ONLY(CORES)}, NULL);
    for (uint64_t i = 0; !search->is_over && i < attempts(search->check); i++) {
        struct trial *other =
            launch_sound(search, (struct setting){.loose = ONLY(CORES), .is_against = true}, NULL);
        if (own != NULL && other != NULL && differ(search, own, other)) {
            for (uint64_t count = 0; wants_more(search, count); count++) {
                repeat(search, other, NULL);
                repeat(search, own, own);
            }
            add_cause(search, "against", 0, own, other);
            return;
        }
    }
}

/* The golden run was made with nothing pinned, and so is this one. If the program does not even
 * agree with itself, that is the finding. */
static void check_golden(struct cause_search *search) {
    struct check *check = search->check;
    struct trial *golden = trial_of_golden(check);
    search->is_over = search->has_failed = golden == NULL;
    for (uint64_t i = 0; !search->is_over && i < attempts(check); i++) {
        struct trial *own = launch_sound(search, (struct setting){.loose = ~0U}, golden);
        if (own != NULL && differ(search, golden, own)) {
            repeat(search, own, golden);
            add_cause(search, "golden", 0, golden, own);
            return;
        }
    }
}

bool check_search(struct check *check) {
    struct cause_search search = {check, .seed = 1, .start_ms = cli_now_ms()};
    (check->golden ? check_golden : check->against ? check_against : check_conditions)(&search);
    bool ok = !search.has_failed && check_interruption() == 0;
    for (size_t i = 0; ok && i < check->cause_count; i++) {
        struct cause *cause = &check->causes[i];
        ok = contrast_open(check, cause->sides[0], cause->sides[1], &cause->contrast);
    }
    return ok;
}
