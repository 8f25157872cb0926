// A loaded set of rules, and the counts and remembered values that all threads share.
#pragma once

#include "base/buffer.h"
#include "base/lock.h"
#include "engine/repeats.h"
#include "engine/tally.h"
#include "match/prefilter.h"
#include "match/regex.h"

enum stream {
    STREAM_STDOUT,
    STREAM_STDERR,
    STREAM_COUNT
};

// In order of growing verbosity. A rule without a level has LEVEL_NONE.
enum level {
    LEVEL_NONE,
    LEVEL_ERROR,
    LEVEL_WARN,
    LEVEL_INFO,
    LEVEL_DEBUG,
    LEVEL_TRACE,
    LEVEL_COUNT,
};

enum action {
    ACTION_DROP,
    ACTION_KEEP,
    ACTION_ROUTE,
    ACTION_REMEMBER,
    ACTION_COUNT
};

// The words of a rule file for these. Each list ends in NULL.
extern const char *const STREAM_NAMES[];
extern const char *const LEVEL_NAMES[];
extern const char *const ACTION_NAMES[];

enum destination_kind {
    TO_STDOUT,
    TO_STDERR,
    TO_FILE,
    TO_SYSLOG,
    TO_JOURNAL,
    TO_HOST
};

struct destination {
    enum destination_kind kind;
    const char *name;   // as written
    const char *folder; // absolute, ending in '/', where `path` starts; "" if `path` is absolute
    const char *path;   // of the file, with {pid} and {program} unexpanded, or of the socket, or
                        // application's tag
    size_t index;       // among the ruleset's different destinations
    struct destination *next;
};

enum block_kind {
    BLOCK_NONE,
    BLOCK_LINES,
    BLOCK_UNTIL,
    BLOCK_WHILE
};

struct block_rule {
    enum block_kind kind;
    uint32_t lines;
    struct regex *boundary; // `until` or `while`
    struct regex *open;
    struct regex *having;
    struct regex *ending;
};

struct string_list {
    size_t count;
    const char **items;
};

struct format;

struct rule {
    struct tally *tally; // holds the name
    const char *file;
    unsigned line;

    struct regex *pattern; // NULL matches every line
    bool on_stream[STREAM_COUNT];
    const char *program;
    const char *library;
    const char *via;
    struct string_list except_library;
    const char *after;
    bool for_other_program; // see ruleset_select_program

    enum action action;
    const struct destination *to;
    const struct format *format; // NULL for the original bytes
    enum level level;
    uint32_t first;                      // 0 for no limit
    int64_t per_ms;                      // 0 for no window
    struct repeats *repeats;             // NULL without `by`
    const struct format *by;             // NULL for the shape
    const struct destination *dropped;   // the rule's own, or else the set's
    const struct format *dropped_format; // the same
    bool copy;
    bool split;
    bool frame;
    struct block_rule block;

    bool shown; // by QUIET_SHOW
    bool has_level_group;
    bool needs_caller;
    bool needs_whole_stack;
    _Atomic bool warned_of_slowness;
    uint64_t remember_bit; // tells `remember` rules apart

    // Only loaded on request.
    struct string_list examples;
    struct string_list counterexamples;
};

static inline bool rule_is_in_force(const struct rule *rule, enum stream stream) {
    return rule->on_stream[stream] && !rule->for_other_program;
}

struct remembered {
    const char *name;
    struct buffer value;
    bool is_set;
};

struct ruleset {
    size_t count;
    struct rule *rules;
    struct prefilter *prefilter;
    struct tally *tallies;
    struct repeats *repeats;

    enum level max_level;
    const struct destination *dropped;
    const struct format *dropped_format;
    const struct destination *summary;
    bool scope_all;
    int hold_ms;
    bool whole_lines;
    const char *service; // NULL for none

    // While this points at anything but 0, every rule acts as if QUIET_SHOW named it.
    const _Atomic uint32_t *paused;

    const char *program;
    bool needs_caller;
    bool needs_whole_stack;                 // a rule with `via` or {stack} is in force
    bool spares_callers;                    // and one with `except_library`
    bool any_start_can_match[STREAM_COUNT]; // a rule in force there is not anchored
    size_t destination_count;
    struct destination *destinations;
    const struct destination *streams[STREAM_COUNT]; // for the notices of `by`

    // Kept only if some rule has `after`: which rule took each stream's previous line, or NULL.
    bool needs_previous;
    const struct rule *_Atomic previous[STREAM_COUNT];

    // What rules without a literal could do to a line, by its first byte: see glance.c. 0 is
    // unknown.
    _Atomic uint8_t fast_results[STREAM_COUNT][UINT8_MAX + 1];

    size_t remembered_count;
    struct remembered *remembered; // the process's latest values

    struct lock lock; // over remembered values and the tallies' windows

    struct owned_block *owned;
};

// An empty set with the default settings, or NULL.
struct ruleset *ruleset_create(void);
void ruleset_free(struct ruleset *set);

// Does now what is otherwise left to the first line that needs it, and takes system calls then.
// For an application that is about to confine itself.
void ruleset_prepare(struct ruleset *set);

// Zeroed memory that lives as long as the set, or NULL.
void *ruleset_allocate(struct ruleset *set, size_t size);
char *ruleset_copy(struct ruleset *set, struct text text);

// Names the program that `program` keys are compared with. With NULL, such rules never apply.
// The name must outlive the set.
void ruleset_select_program(struct ruleset *set, const char *program);

static inline bool ruleset_is_paused(const struct ruleset *set) {
    return set->paused != NULL && atomic_load_explicit(set->paused, memory_order_relaxed) != 0;
}

// Counts and limits are per process.
void ruleset_after_fork(struct ruleset *set);
