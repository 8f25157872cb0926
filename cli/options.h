// A command's options and operands.
#pragma once

#include "loader/loader.h"

// The kinds of finding that make an audit fail.
enum {
    FAIL_ON_NEW = 1,
    FAIL_ON_UNUSED = 2,
};

struct options {
    // Each list is a string in the form of its variable, or has no bytes.
    struct buffer config; // from -c and -p
    struct buffer drop_regexes;
    struct buffer drop_library;
    struct buffer mute;
    const char *drop; // the string in `drop_regexes`
    const char *pid;  // as it was typed, or NULL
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

    char **operands;   // ends in NULL
    bool after_dashes; // "--" stood between the options and the operands
};

// False after reporting wrong usage. argv[0] is the command's name.
// --mute, --drop-library, --replay and --service set their variables, which the loader and the
// command's children both read.
bool options_parse(int argc, char **argv, struct options *options);
void options_print_help(const char *command);

// Adds a rule file or a preset to `config`. False after reporting a name that cannot go there.
bool options_add_source(struct options *options, bool is_preset, const char *name);

// The environment's request, overridden by the options. Errors are reported on stderr.
struct load_request options_request(const struct options *options);

// The operands, or "-" for stdin if there are none.
char *const *options_logs(const struct options *options);
