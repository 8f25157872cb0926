// A command's options and operands.
#pragma once

#include "loader/loader.h"

enum {
    TAKES_RULES = 1,
    TAKES_RELAY = 2,
    TAKES_ORIGIN = 4,
    TAKES_ONLY_A_COMMAND = 8, // the first operand ends the options, even without "--"
    TAKES_LOGS_OR_A_COMMAND = 16,
    TAKES_STATUS = 32,
    TAKES_FOLLOW = 64,
    TAKES_REPLAY = 128,
    TAKES_AUDIT = 256,
};

// The kinds of finding that make an audit fail.
enum {
    FAIL_ON_NEW = 1,
    FAIL_ON_UNUSED = 2,
};

struct syntax {
    const char *command;
    const char *usage;
    const char *purpose;
    unsigned takes;
};

struct options {
    struct buffer config;       // from -c and -p, as QUIET_CONFIG would hold them
    const char *drop;           // as QUIET_DROP would hold them, or NULL
    struct buffer drop_regexes; // where `drop` lies
    struct buffer drop_library;
    struct buffer mute;
    const char *pid; // as it was typed, or NULL
    const char *library;
    const char *program;
    enum stream stream;
    bool explain;
    bool relay;
    uint64_t min_count; // 0 if it is not given
    bool all;
    struct string_list only;
    unsigned fail_on;
    const char *json_file;
    bool json;
    bool prometheus;
    bool follow;
    bool help;

    char **operands; // ends in NULL
    bool after_dashes;
};

// False after reporting wrong usage. argv[0] is the command's name.
// --mute, --drop-library, --replay and --service set their variables, which the loader and the
// command's children both read.
bool options_parse(const struct syntax *syntax, int argc, char **argv, struct options *options);
void options_print_help(const struct syntax *syntax);

// Adds a rule file or a preset to `config`. False after reporting a name that cannot go there.
bool options_add_source(struct options *options, bool is_preset, const char *name);

// The environment's request, overridden by the options. Errors are reported on stderr.
struct load_request options_request(const struct options *options);

// The operands, or "-" for stdin if there are none.
char *const *options_logs(const struct options *options);
