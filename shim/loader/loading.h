// The state of one load, and the reporting of its errors. Internal to the loader.
#pragma once

#include "loader/request.h"

// The file that is being read.
struct source_file {
    const char *name;   // for messages; lives as long as the ruleset
    const char *folder; // where relative paths start
    struct text text;
    bool is_trusted; // built in: its regexes are valid, and its strings are never freed
    bool is_preset;
};

// Indexes into builtin_presets, a byte each, in order of mention.
struct preset_requests {
    struct buffer indexes;
    size_t loaded;
};

struct loading {
    const struct load_request *request;
    struct ruleset *set;
    struct source_file source;
    size_t errors;
    size_t rule_capacity;
    unsigned file_rules;
    struct regex_scratch scratch;
    struct preset_requests presets;
    struct buffer mutes;          // rules that wait to be added after the presets
    const struct rule *inherited; // the keys beside `include`, while an included file is read
    size_t included_bytes;
    struct source_file dropped_format_source; // of the setting that takes effect
    unsigned dropped_format_line;
    struct tally **next_tally;
    struct buffer named_tallies; // pointers, sorted by name
    struct buffer templates;     // those whose names are still to be checked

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

// The same for a warning, which does not make the load fail.
__attribute__((format(printf, 3, 4), cold)) void load_warn(struct loading *loading, unsigned line,
                                                           const char *format, ...);

// Reports that `word` is not a known `what`, and suggests the nearest of `words`, which end in
// NULL.
bool fail_on_unknown(struct loading *loading, unsigned line, const char *what, const char *word,
                     const char *const *words);

// Reports a lack of memory unless `has_worked`, which it returns.
static inline bool check_memory(struct loading *loading, bool has_worked) {
    if (!has_worked) {
        load_fail(loading, 0, "out of memory while reading the rules");
    }
    return has_worked;
}

// The results of these live as long as the ruleset. After reporting a lack of memory, the first
// returns NULL, and the others "".
void *loading_allocate(struct loading *loading, size_t size);
const char *loading_copy(struct loading *loading, struct text text);
const char *loading_join(struct loading *loading, const char *first, const char *second);

// Appends an item to a buffer that serves as an array.
void loading_append(struct loading *loading, struct buffer *array, const void *item, size_t size);

// The index of `word` among `words`, ignoring ASCII case, or -1.
int find_word(const char *word, const char *const *words);

// `word` is in lower case.
static inline bool is_word(const char *typed, const char *word) {
    return find_word(typed, (const char *const[]){word, NULL}) == 0;
}
