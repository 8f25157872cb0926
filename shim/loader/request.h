// What a load is asked for, and how it reports errors.
#pragma once

#include "engine/rules.h"

enum {
    RULE_FILE_MAX_BYTES = 1024 * 1024,
    MAX_RULES = 10000,
    MAX_NESTING = 32,
    MAX_SERVICE_NAME_LENGTH = 64
};

// In a list of rule files, an entry such as "@alsa" names a preset.
enum {
    PRESET_MARK = '@'
};

// In QUIET_DROP, this stands between regexes that are each a rule of their own. No regex can hold
// it.
#define DROP_SEPARATOR "(*OR)"

#define SYSTEM_RULE_FILE "/etc/quiet/quiet.conf"

struct load_error {
    const char *file;    // as it was named, or the name of a variable
    unsigned line;       // 0 when it is about the whole file
    const char *message; // what is wrong, and the fix; one line, without control characters
    struct text source;  // the offending line of the file, or empty
};

typedef void load_error_handler(void *context, const struct load_error *load_error);

struct rule_file {
    const char *path; // absolute
    struct text text;
};

struct load_request {
    // Each is NULL when unset. See the variable of the same name.
    const char *config;
    const char *drop;
    const char *drop_library;
    const char *mute;
    const char *replay;
    const char *record; // private to the command: see send_to_recording
    const char *level;
    const char *show;
    const char *service;
    const char *home;
    const char *config_home; // XDG_CONFIG_HOME

    const char *program; // see ruleset_select_program
    const char *folder;  // absolute and ending in '/', in place of the working folder; or NULL

    // When its bytes are not NULL, this is read as a rule file named "text". Its rules, and then
    // its presets, come ahead of all others.
    struct text text;
    // The user's, the system's or the built-in file stands in when no variable names rules.
    // With `text`, it does so only if this is set.
    bool defaults_after_text;
    bool with_examples;

    // A file that is among these is taken from here, and the disk is not looked at.
    const struct rule_file *files;
    size_t file_count;
    bool only_supplied_files; // any other is missing

    // These are optional, and their arguments last only for the call.
    load_error_handler *report;    // each error that can be found
    load_error_handler *load_warn; // each warning, which stops nothing
    void (*note_file)(void *context, const struct rule_file *file); // each that is read
    void *context;
};

static inline bool load_request_names_rules(const struct load_request *request) {
    return request->config != NULL || request->drop != NULL || request->drop_library != NULL ||
           request->mute != NULL;
}

static inline bool load_request_wants_default(const struct load_request *request) {
    return !load_request_names_rules(request) &&
           (request->text.bytes == NULL || request->defaults_after_text);
}

// Appends "quiet: FILE:LINE: message\n".
void load_error_describe(const struct load_error *load_error, struct buffer *line);

bool is_service_name(const char *name);
