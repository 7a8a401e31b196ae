/* A command's table of options drives both its parsing and its --help. */
#include "allocate.h"
#include "cli.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 24 };

#define REFUSE(command, format, ...)                                                               \
    exit(cli_fail(format "; see logctl %s --help", __VA_ARGS__, command))

bool cli_parse_u64(const char *text, uint64_t *value) {
    uint64_t number = 0;
    for (const char *digit = text; *digit != '\0'; digit++) {
        if (*digit < '0' || *digit > '9' || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *digit - '0', &number)) {
            return false;
        }
    }
    *value = number;
    return *text != '\0';
}

/* Prints the lines of `text`, indenting those after the first. */
static void print_lines(const char *text, int indent) {
    for (; *text != '\0'; text++) {
        putchar(*text);
        if (*text == '\n') {
            printf("%*s", indent, "");
        }
    }
    putchar('\n');
}

static void print_option(const struct cli_option *option) {
    int width = printf("  ");
    if (option->letter != 0) {
        width += printf("-%c, ", option->letter);
    }
    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    printf("%*s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "");
    print_lines(option->help, HELP_COLUMN);
}

static void print_help(const struct cli_usage *usage, const char *command) {
    printf("Usage: logctl %s %s %s\n\n%s\n\nOptions:\n", command,
           usage->options_first ? "[OPTIONS]" : usage->operands,
           usage->options_first ? usage->operands : "[OPTIONS]", usage->description);
    for (const struct cli_option *option = usage->options; option->name != NULL; option++) {
        print_option(option);
    }
    print_option(&(struct cli_option){.name = "help", .letter = 'h', .help = "show this help"});
    printf("\nExample%s:\n  ", strchr(usage->examples, '\n') ? "s" : "");
    print_lines(usage->examples, 2);
}

/* `word` is "-x" or "--name", `length` bytes long. */
static const struct cli_option *find_option(const struct cli_option *option, const char *word,
                                            size_t length) {
    for (; option->name != NULL; option++) {
        bool is_short = length == 2 && word[1] == option->letter;
        bool is_long = word[1] == '-' && strlen(option->name) == length - 2 &&
                       memcmp(option->name, word + 2, length - 2) == 0;
        if (is_short || is_long) {
            return option;
        }
    }
    return NULL;
}

/* The length of the coordinates, as in [3,4], that the text begins with; 0 if it has none. */
static size_t coordinates_size(const char *text) {
    const size_t size = text[0] == '[' ? 1 + strspn(text + 1, "0123456789, ") : 0;
    return text[size] == ']' ? size : 0;
}

/* Splits `text` in place. */
void cli_list_extend(struct cli_list *list, char *text) {
    size_t most = list->count + strlen(text) + 1;
    char **items = list->items =
        (char **)allocated(realloc((void *)list->items, most * sizeof *items));
    items[list->count++] = text;
    char *end = text;
    for (const char *whole_until = text; *text != '\0'; text++) {
        whole_until = text < whole_until ? whole_until : text + coordinates_size(text);
        if (*text == ',' && text >= whole_until) {
            *end++ = '\0';
            items[list->count++] = end;
        } else {
            text += text[0] == '\\' && text[1] == ',';
            *end++ = *text;
        }
    }
    *end = '\0';
}

static void store_value(const struct cli_option *option, char *value, const char *command) {
    if (option->text != NULL) {
        *option->text = value;
    } else if (option->list != NULL) {
        cli_list_extend(option->list, value);
    } else if (cli_parse_u64(value, &option->number->value)) {
        option->number->given = true;
    } else {
        REFUSE(command, "--%s takes a whole number from 0 to 2^64-1, not \"%s\"", option->name,
               value);
    }
}

/* Reads the option `word`, and returns whether `next` was its value. */
static bool read_option(const struct cli_usage *usage, const char *command, char *word,
                        char *next) {
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
        print_help(usage, command);
        exit(EXIT_OK);
    }
    size_t length = strcspn(word, "=");
    char *attached = word[length] == '=' ? word + length + 1 : NULL;
    const struct cli_option *option = find_option(usage->options, word, length);
    if (option == NULL) {
        REFUSE(command, "unknown option %.*s", (int)length, word);
    }
    if (option->flag != NULL) {
        if (attached != NULL) {
            REFUSE(command, "--%s takes no value", option->name);
        }
        *option->flag = true;
        return false;
    }
    char *value = attached ? attached : next;
    if (value == NULL) {
        REFUSE(command, "%s needs a value, %s", word, option->argument);
    }
    store_value(option, value, command);
    return attached == NULL;
}

int cli_parse(const struct cli_usage *usage, int argc, char ***words) {
    char **argv = *words;
    const char *command = argv[0];
    bool options_ended = false;
    int count = 0;
    for (int i = 1; i < argc; i++) {
        char *word = argv[i];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            argv[++count] = word;
            options_ended |= usage->options_first;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (read_option(usage, command, word, i + 1 < argc ? argv[i + 1] : NULL)) {
            i++;
        }
    }
    argv[count + 1] = NULL;
    *words = argv = usage->options_first ? argv : system_expand(argv);
    while (argv[count + 1] != NULL) {
        count++;
    }
    const int most = usage->max_operands > 0 ? usage->max_operands : 1;
    if (count == 0 || count < usage->min_operands) {
        REFUSE(command, "%s needs %s", command, usage->operands);
    }
    if (count > most) {
        REFUSE(command, "%s takes %s, so \"%s\" is one operand too many", command, usage->operands,
               argv[most + 1]);
    }
    return count;
}
