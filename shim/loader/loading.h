// The state of one load, and the reporting of its errors. Internal to the loader.
#pragma once

#include "loader/request.h"

// The file that is being read.
struct source_file {
    const char *name;   // for messages; lives as long as the ruleset
    const char *folder; // where relative paths start
    struct text text;
    bool is_trusted; // built in: its regexes are right, and its strings last for good
};

// The keys beside an `include`, for the included rules that lack them.
struct inherited_keys {
    const char *via;
    struct string_list except_library;
    const struct destination *dropped;
    const struct format *dropped_format;
    enum level level;
    bool has_auto_level;
    enum level except_level;
    enum choice replay;
};

// A value of `mute`, whose rule is added after the presets.
struct pending_mute {
    const char *value;
    const char *file;
    unsigned line;
};

struct preset_requests {
    struct buffer indexes; // into builtin_presets, a byte each, in order of mention
    size_t loaded;
    bool has_floods; // these two wait for load_fallback_presets
    bool has_json_wrap;
};

struct loading {
    const struct load_request *request;
    struct ruleset *set;
    struct source_file source;
    size_t errors;
    size_t rule_capacity;
    unsigned file_rules;
    struct regex_scratch scratch;
    uint32_t settings_seen; // a bit for each top-level key: the first file to set one wins
    struct preset_requests presets;
    struct buffer mutes;                    // each is a pending_mute
    enum choice replay;                     // the setting
    const struct inherited_keys *inherited; // NULL outside an included file
    size_t included_bytes;
    struct source_file dropped_format_source; // of the setting that takes effect
    unsigned dropped_format_line;
    struct tally **next_tally;
    struct buffer named_tallies; // pointers, sorted by name
    struct buffer templates;     // those whose names are still to be checked
    struct buffer files;         // the buffers that hold the files' texts

    // Where the previous error's line started: errors mostly come in the file's order.
    unsigned known_line;
    size_t known_offset;
};

void loading_enter(struct loading *loading, struct source_file source);

// Without its ending. Empty if the current file has no such line.
struct text loading_source_line(struct loading *loading, unsigned line);

// Reports an error at a line of the current file. Always returns false.
__attribute__((format(printf, 3, 4), cold)) bool load_fail(struct loading *loading, unsigned line,
                                                           const char *format, ...);

// Warns of something there that is no error.
__attribute__((format(printf, 3, 4), cold)) void load_warn(struct loading *loading, unsigned line,
                                                           const char *format, ...);

// Reports that `word` is not a known `what`, and suggests the nearest of `words`, which end in
// NULL.
bool fail_on_unknown(struct loading *loading, unsigned line, const char *what, const char *word,
                     const char *const *words);

// Reports NULL as a lack of memory, and returns its argument.
void *checked(struct loading *loading, void *allocated);

// The two strings as one, which lives as long as the ruleset. "" if memory ran out.
const char *loading_join(struct loading *loading, const char *first, const char *second);

// The index of `word` among `words`, ignoring ASCII case, or -1.
int find_word(const char *word, const char *const *words);

// `word` is in lower case.
static inline bool is_word(const char *typed, const char *word) {
    return find_word(typed, (const char *const[]){word, NULL}) == 0;
}
