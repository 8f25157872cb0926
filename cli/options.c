#include "cli/options.h"

#include "base/glob.h"
#include "cli/report.h"
#include "loader/builtin.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DROP_LIBRARY = UCHAR_MAX + 1,
    MUTE,
    REPLAY,
    NO_REPLAY,
    SERVICE,
    RELAY,
    STREAM,
    LIBRARY,
    PROGRAM,
    EXPLAIN,
    MIN_COUNT,
    ALL,
    ONLY,
    FAIL_ON,
    JSON_FILE,
    JSON,
    PROMETHEUS,
    PID,
};

#define RULE_COMMANDS "run audit suggest check filter"

static const struct known_option {
    const char *name;
    int key;              // its letter, if it has one
    const char *commands; // those that take it, or NULL for all
    const char *value;
    const char *help;
} KNOWN[] = {
    {"mute", MUTE, RULE_COMMANDS, "GLOB", "hide what a library prints, except its errors"},
    {"drop-library", DROP_LIBRARY, RULE_COMMANDS, "GLOB", "like --mute, but hide errors too"},
    {"drop", 'd', RULE_COMMANDS, "REGEX", "hide the lines that match"},
    {"preset", 'p', RULE_COMMANDS, "NAME", "use a built-in rule set; see `quiet presets`"},
    {"config", 'c', RULE_COMMANDS, "FILE", "use a rule file"},
    {"replay", REPLAY, "run audit", NULL, "if CMD fails, show the last hidden messages"},
    {"no-replay", NO_REPLAY, "run audit", NULL, "do not show them, even with --mute"},
    {"service", SERVICE, "run", "NAME", "make CMD a service, for `quiet status` and `reload`"},
    {"relay", RELAY, "run", NULL, "filter through pipes instead of inside CMD"},
    {"stream", STREAM, "filter", "NAME", "treat the log as stdout (the default) or stderr"},
    {"library", LIBRARY, "filter", "NAME", "treat it as printed by this library"},
    {"program", PROGRAM, "filter", "NAME", "treat it as printed by this program"},
    {"explain", EXPLAIN, "filter", NULL, "show each line with its rule and outcome instead"},
    {"only", ONLY, "suggest", "TEXT", "write rules only for messages with TEXT, even errors"},
    {"min-count", MIN_COUNT, "suggest", "N", "skip messages seen under N times (3; libraries: 1)"},
    {"all", ALL, "suggest", NULL, "make every rule active, even if it hides errors"},
    {"fail-on", FAIL_ON, "audit", "LIST", "fail on new (the default), unused, new,unused or none"},
    {"json", JSON_FILE, "audit", "FILE", "also write the report to FILE as JSON"},
    {"json", JSON, "status", NULL, "print JSON"},
    {"prometheus", PROMETHEUS, "status", NULL, "print Prometheus's text format"},
    {"pid", PID, "status", "PID", "show whether this process is filtered, and how"},
    {"follow", 'f', "tail", NULL, "keep showing new messages"},
    {"help", 'h', NULL, NULL, "show this help"},
};

enum {
    KNOWN_COUNT = sizeof KNOWN / sizeof *KNOWN,
    HELP_COLUMN = 27,
};

// For getopt. With "+", the first operand ends the options.
#define LETTERS ":c:p:d:fh"
#define LETTERS_UNTIL_AN_OPERAND "+" LETTERS

// No command's name is part of another's, so a search for the text is enough.
static bool is_among(const char *command, const char *commands) {
    return commands == NULL || strstr(commands, command) != NULL;
}

void options_print_help(const char *command) {
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (is_among(command, option->commands)) {
            int width =
                option->key <= UCHAR_MAX ? printf("  -%c, ", option->key) : printf("      ");
            width += printf("--%s %s", option->name, option->value != NULL ? option->value : "");
            printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
        }
    }
    if (is_among(command, RULE_COMMANDS)) {
        puts("\nGLOB matches a library's whole file name, as in 'libfoo*'. For a library that\n"
             "logs through the application's callback, use --mute 'via:libfoo*'.\n"
             "The first five options can be repeated.");
    }
}

// Returns the list as a string.
static const char *append_to_list(struct buffer *list, const char *separator, const char *item) {
    if (list->length > 0) {
        list->length--; // the NUL
        buffer_append_string(list, separator);
    }
    buffer_append(list, (struct text){item, strlen(item) + 1});
    require_memory(!list->failed);
    return list->bytes;
}

// Adds a hint to the error that the loader will report for this name.
static void note_mix_up(bool given_as_preset, const char *name) {
    const bool is_preset = builtin_preset_named(name) != NULL;
    const bool is_file = access(name, F_OK) == 0;
    if (given_as_preset && is_file && !is_preset) {
        report_note("%s is a file, not a preset; use -c %s", name, name);
    } else if (!given_as_preset && is_preset && !is_file) {
        report_note("%s is a preset, not a file; use -p %s", name, name);
    }
}

bool options_add_source(struct options *options, bool is_preset, const char *name) {
    if (strchr(name, ':') != NULL) {
        report_error("\"%s\": QUIET_CONFIG cannot hold a name with ':'; rename it", name);
        return false;
    }
    note_mix_up(is_preset, name);
    const char mark[] = {PRESET_MARK, '\0'};
    const char *prefix = is_preset ? mark : "";
    if (!is_preset && *name == PRESET_MARK) {
        prefix = "./"; // or the file would be taken for a preset
    }
    append_to_list(&options->config, ":", prefix);
    append_to_list(&options->config, "", name);
    return true;
}

static bool set_stream(struct options *options, const char *name) {
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        if (strcasecmp(name, STREAM_NAMES[stream]) == 0) {
            options->stream = stream;
            return true;
        }
    }
    report_error("unknown stream \"%s\"; use stdout or stderr", name);
    return false;
}

static bool set_min_count(struct options *options, const char *number) {
    char *end = NULL;
    options->min_count = strtoull(number, &end, 10);
    if (*number < '0' || *number > '9' || *end != '\0' || options->min_count == 0) {
        report_error("--min-count takes a whole number from 1 on, not \"%s\"", number);
        return false;
    }
    return true;
}

static bool set_fail_on(struct options *options, const char *list) {
    options->fail_on = 0;
    const char *rest = list;
    for (struct text word; glob_list_next(&rest, &word);) {
        if (text_equals(word, "new")) {
            options->fail_on |= FAIL_ON_NEW;
        } else if (text_equals(word, "unused")) {
            options->fail_on |= FAIL_ON_UNUSED;
        } else if (!text_equals(word, "none")) {
            report_error("--fail-on takes new, unused, new,unused or none, not \"%s\"", list);
            return false;
        }
    }
    return true;
}

static void append_string(struct string_list *list, const char *item) {
    list->items = reallocarray(list->items, list->count + 1, sizeof *list->items);
    require_memory(list->items != NULL);
    list->items[list->count++] = item;
}

static bool set_variable(const char *name, const char *value) {
    require_memory(setenv(name, value, 1) == 0);
    return true;
}

// As "libpng" is, of libpng16.so.16.
static bool is_only_start_of_a_name(struct text glob) {
    if (text_starts_with(glob, "via:")) {
        glob = text_from(glob, strlen("via:"));
    }
    return text_starts_with(glob, "lib") && strcspn(glob.bytes, "*?[.") >= glob.length;
}

// Warns of the usual reasons why a glob matches no library.
static bool add_globs(const char *variable, struct buffer *list, const char *globs) {
    const char *rest = globs;
    for (struct text glob; glob_list_next(&rest, &glob);) {
        const int length = (int)glob.length;
        const bool leaves_a_bracket_open =
            text_contains(glob, '{') || (text_contains(glob, '[') && !text_contains(glob, ']'));
        if (*rest != '\0' && leaves_a_bracket_open) {
            report_warning("a comma separates globs, also in brackets, so \"%s\" starts with "
                           "\"%.*s\"; write each name out",
                           globs, length, glob.bytes);
        } else if (is_only_start_of_a_name(glob)) {
            report_warning("a glob must match a library's whole file name; for %.*s, write '%.*s*'",
                           length, glob.bytes, length, glob.bytes);
        }
    }
    return set_variable(variable, append_to_list(list, ",", globs));
}

static bool apply(struct options *options, int key, const char *value) {
    switch (key) {
    case 'c':
    case 'p':
        return options_add_source(options, key == 'p', value);
    case 'd':
        options->drop = append_to_list(&options->drop_regexes, DROP_SEPARATOR, value);
        break;
    case DROP_LIBRARY:
        return add_globs("QUIET_DROP_LIBRARY", &options->drop_library, value);
    case MUTE:
        return add_globs("QUIET_MUTE", &options->mute, value);
    case REPLAY:
    case NO_REPLAY:
        return set_variable("QUIET_REPLAY", key == REPLAY ? "1" : "0");
    case PID:
        options->pid = value;
        break;
    case ONLY:
        append_string(&options->only, value);
        break;
    case FAIL_ON:
        return set_fail_on(options, value);
    case JSON_FILE:
        options->json_file = value;
        break;
    case MIN_COUNT:
        return set_min_count(options, value);
    case SERVICE:
        return set_variable("QUIET_SERVICE", value);
    case STREAM:
        return set_stream(options, value);
    case LIBRARY:
        options->library = basename(value);
        break;
    case PROGRAM:
        options->program = basename(value);
        break;
    default:
        options->relay |= key == RELAY;
        options->explain |= key == EXPLAIN;
        options->all |= key == ALL;
        options->json |= key == JSON;
        options->prometheus |= key == PROMETHEUS;
        options->follow |= key == 'f';
        options->help |= key == 'h';
    }
    return true;
}

static const struct known_option *find(const char *command, int key) {
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (option->key == key && is_among(command, option->commands)) {
            return option;
        }
    }
    return NULL;
}

// Reports an option that is unknown, or whose value is missing or unwanted.
static bool refuse(const char *command, int key, const char *word) {
    const struct known_option *option = find(command, key);
    const char letter[] = {'-', (char)key, '\0'};
    const char *spelling = key > 0 && key <= UCHAR_MAX ? letter : word;
    if (option != NULL && option->value != NULL) {
        report_error("--%s needs a %s", option->name, option->value);
    } else if (option != NULL) {
        report_error("--%s takes no value", option->name);
    } else if (strcmp(command, "suggest") == 0) {
        report_error("unknown option \"%s\"; to run a command, use `quiet %s -- CMD [ARG...]`",
                     spelling, command);
    } else {
        report_error("unknown option \"%s\"; see `quiet %s --help`", spelling, command);
    }
    return false;
}

// getopt knows only this command's options, so it never takes an argument for another's.
static void list_for_getopt(const char *command, struct option *names) {
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (is_among(command, option->commands)) {
            const int argument = option->value != NULL ? required_argument : no_argument;
            *names++ = (struct option){option->name, argument, NULL, option->key};
        }
    }
}

// This needs a pass of its own, because getopt moves operands behind a later "--".
static bool has_dashes_before_operands(int argc, char **argv, const struct option *names) {
    int after_options = 1;
    while (getopt_long(argc, argv, LETTERS_UNTIL_AN_OPERAND, names, NULL) != -1) {
        after_options = optind;
    }
    const bool skipped_dashes = optind > after_options;
    optind = 0; // starts getopt afresh
    return skipped_dashes;
}

bool options_parse(int argc, char **argv, struct options *options) {
    const char *command = argv[0];
    struct option names[KNOWN_COUNT + 1] = {0};
    list_for_getopt(command, names);
    // Options after the application's name are its own, even without "--".
    const char *letters = is_among(command, "run audit") ? LETTERS_UNTIL_AN_OPERAND : LETTERS;
    int key = 0;
    options->fail_on = FAIL_ON_NEW;
    options->after_dashes = has_dashes_before_operands(argc, argv, names);
    while ((key = getopt_long(argc, argv, letters, names, NULL)) != -1) {
        const struct known_option *option = find(command, key);
        if (option == NULL || (option->value != NULL && *optarg == '\0')) {
            return refuse(command, key == '?' || key == ':' ? optopt : key, argv[optind - 1]);
        }
        if (!apply(options, key, optarg)) {
            return false;
        }
    }
    options->operands = argv + optind;
    return true;
}

struct load_request options_request(const struct options *options) {
    struct load_request request = load_request_from_environment();
    request.config = options->config.length > 0 ? options->config.bytes : request.config;
    request.drop = options->drop != NULL ? options->drop : request.drop;
    request.program = options->program;
    request.report = report_load_error;
    return request;
}

char *const *options_logs(const struct options *options) {
    static char *const only_stdin[] = {"-", NULL};
    return options->operands[0] != NULL ? options->operands : only_stdin;
}
