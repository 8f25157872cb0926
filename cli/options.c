#include "cli/options.h"

#include "cli/presets.h"
#include "cli/report.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    DROP_LIBRARY = UCHAR_MAX + 1,
    SERVICE,
    RELAY,
    STREAM,
    LIBRARY,
    PROGRAM,
    EXPLAIN,
};

static const struct known_option {
    const char *name;
    int key; // its letter, if it has one
    unsigned needs;
    const char *value;
    const char *help;
} KNOWN[] = {
    {"config", 'c', TAKES_RULES, "FILE", "a rule file (repeatable; replaces QUIET_CONFIG)"},
    {"preset", 'p', TAKES_RULES, "NAME", "a built-in rule set (repeatable; replaces it too)"},
    {"drop", 'd', TAKES_RULES, "REGEX", "drop the lines that match (replaces QUIET_DROP)"},
    {"drop-library", DROP_LIBRARY, TAKES_RULES, "GLOB",
     "drop all that a library prints (repeatable; replaces QUIET_DROP_LIBRARY)"},
    {"service", SERVICE, TAKES_RELAY, "NAME", "join the service of this name (sets QUIET_SERVICE)"},
    {"relay", RELAY, TAKES_RELAY, NULL, "filter through pipes instead of preloading"},
    {"stream", STREAM, TAKES_ORIGIN, "NAME", "judge the log as stdout (the default) or stderr"},
    {"library", LIBRARY, TAKES_ORIGIN, "NAME", "judge it as printed by this library"},
    {"program", PROGRAM, TAKES_ORIGIN, "NAME", "judge it as printed by this program"},
    {"explain", EXPLAIN, TAKES_ORIGIN, NULL, "show each line's verdict and rule; route nothing"},
    {"help", 'h', 0, NULL, "show this help"},
};

enum {
    KNOWN_COUNT = sizeof KNOWN / sizeof *KNOWN
};

static bool is_taken(const struct syntax *syntax, const struct known_option *option) {
    return (syntax->takes & option->needs) == option->needs;
}

void options_print_help(const struct syntax *syntax) {
    printf("Usage: quiet %s %s\n%s\n\n", syntax->command, syntax->usage, syntax->purpose);
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (is_taken(syntax, option)) {
            int width =
                option->key <= UCHAR_MAX ? printf("  -%c, ", option->key) : printf("      ");
            width += printf("--%s %s", option->name, option->value != NULL ? option->value : "");
            printf("%*s%s\n", 27 - width, "", option->help);
        }
    }
}

// The loader then reports the name as a mistake.
static void note_mix_up(bool given_as_preset, const char *name) {
    const bool is_preset = preset_named(name) != NULL;
    const bool is_file = access(name, F_OK) == 0;
    if (given_as_preset && is_file && !is_preset) {
        report_note("%s is a file, not a preset; use -c %s", name, name);
    } else if (!given_as_preset && is_preset && !is_file) {
        report_note("%s is a preset, not a file; use -p %s", name, name);
    }
}

bool options_add_source(struct options *options, bool is_preset, const char *name) {
    struct buffer *list = &options->config;
    if (strchr(name, ':') != NULL) {
        report_error("\"%s\": QUIET_CONFIG cannot hold a name with ':'; rename it", name);
        return false;
    }
    note_mix_up(is_preset, name);
    if (list->length > 0) {
        list->bytes[list->length - 1] = ':';
    }
    if (is_preset) {
        buffer_append_byte(list, PRESET_MARK);
    } else if (*name == PRESET_MARK) {
        buffer_append_string(list, "./");
    }
    buffer_append(list, (struct text){name, strlen(name) + 1});
    require_memory(!list->failed);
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

static bool set_drop(struct options *options, const char *regex) {
    if (options->drop != NULL) {
        report_error("-d is given twice; join the regexes with '|'");
        return false;
    }
    options->drop = regex;
    return true;
}

static bool set_variable(const char *name, const char *value) {
    require_memory(setenv(name, value, 1) == 0);
    return true;
}

static bool add_drop_library(struct options *options, const char *glob) {
    struct buffer *list = &options->drop_library;
    if (list->length > 0) {
        list->bytes[list->length - 1] = ',';
    }
    require_memory(buffer_append(list, (struct text){glob, strlen(glob) + 1}));
    return set_variable("QUIET_DROP_LIBRARY", list->bytes);
}

static bool apply(struct options *options, int key, const char *value) {
    switch (key) {
    case 'c':
    case 'p':
        return options_add_source(options, key == 'p', value);
    case 'd':
        return set_drop(options, value);
    case DROP_LIBRARY:
        return add_drop_library(options, value);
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
        options->help |= key == 'h';
    }
    return true;
}

static const struct known_option *find(const struct syntax *syntax, int key) {
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (option->key == key && is_taken(syntax, option)) {
            return option;
        }
    }
    return NULL;
}

static bool refuse(const struct syntax *syntax, int key, const char *word) {
    const struct known_option *option = find(syntax, key);
    const char letter[] = {'-', (char)key, '\0'};
    const char *spelling = key > 0 && key <= UCHAR_MAX ? letter : word;
    if (option != NULL && option->value != NULL) {
        report_error("--%s needs a %s", option->name, option->value);
    } else if (option != NULL) {
        report_error("--%s takes no value", option->name);
    } else if ((syntax->takes & TAKES_LOGS_OR_A_COMMAND) != 0) {
        report_error("unknown option \"%s\"; to run a command, use `quiet %s -- CMD [ARG...]`",
                     spelling, syntax->command);
    } else {
        report_error("unknown option \"%s\"; see `quiet %s --help`", spelling, syntax->command);
    }
    return false;
}

// getopt knows only this command's options, so it never takes an argument for another's.
static void list_for_getopt(const struct syntax *syntax, struct option *names) {
    for (const struct known_option *option = KNOWN; option < KNOWN + KNOWN_COUNT; option++) {
        if (is_taken(syntax, option)) {
            const int argument = option->value != NULL ? required_argument : no_argument;
            *names++ = (struct option){option->name, argument, NULL, option->key};
        }
    }
}

bool options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options) {
    struct option names[KNOWN_COUNT + 1] = {0};
    list_for_getopt(syntax, names);
    const char *letters = (syntax->takes & TAKES_ONLY_A_COMMAND) != 0 ? "+:c:p:d:h" : ":c:p:d:h";
    options->after_dashes = argc > 1 && strcmp(argv[1], "--") == 0;
    int key = 0;
    while ((key = getopt_long(argc, argv, letters, names, NULL)) != -1) {
        const struct known_option *option = find(syntax, key);
        if (option == NULL || (option->value != NULL && *optarg == '\0')) {
            return refuse(syntax, key == '?' || key == ':' ? optopt : key, argv[optind - 1]);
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
    request.report = report_mistake;
    return request;
}

char *const *options_logs(const struct options *options) {
    static char *const only_stdin[] = {"-", NULL};
    return options->operands[0] != NULL ? options->operands : only_stdin;
}
