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

// How a rule file spells the values of these enums. Each list ends in NULL.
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
                        // the tag of `host`
    size_t index;       // among the ruleset's different destinations
    struct sink *sink;  // set by sinks_create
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

// A switch that falls back on another when it is not given.
enum choice {
    CHOICE_UNSET,
    CHOICE_OFF,
    CHOICE_ON
};

struct string_list {
    size_t count;
    const char **items;
};

struct caller;
struct engine;
struct format;
struct record;

struct rule {
    struct ruleset *set;
    struct tally *tally; // holds the name
    const char *file;
    unsigned line;
    bool is_from_preset;

    struct regex *pattern; // NULL matches every line
    bool on_stream[STREAM_COUNT];
    const char *program;
    const char *library;
    const char *via;
    struct string_list except_library;
    bool only_libraries;     // the printer is neither the program nor a language's runtime
    enum level except_level; // LEVEL_NONE for no exception
    bool except_json;
    const char *after;
    bool for_other_program; // see ruleset_select_program

    enum action action;
    const struct destination *to;
    const struct format *format; // NULL for the original bytes
    enum level level;
    bool has_auto_level;                 // the message's own level wins over `level`
    uint32_t first;                      // 0 for no limit
    int64_t per_ms;                      // 0 for no window
    struct repeats *repeats;             // NULL without `by`
    const struct format *by;             // NULL for the shape
    const struct destination *dropped;   // the rule's own, or else the set's
    const struct format *dropped_format; // the same
    enum choice replay;                  // CHOICE_ON or CHOICE_OFF once the load is complete
    bool copy;
    bool split;
    bool frame;
    struct block_rule block;

    const char *mute; // the value of `mute` that the rule stands for, or NULL
    bool is_fallback; // it comes after the mutes, and takes whatever they leave
    bool shown;       // by QUIET_SHOW
    bool has_level_group;
    bool needs_caller;
    bool needs_whole_stack;
    _Atomic bool warned_of_slowness;
    const struct caller *_Atomic selected_caller; // the latest lasting one that its keys held for
    uint64_t remember_bit;                        // tells `remember` rules apart

    // Only for `quiet check`.
    struct string_list examples;
    struct string_list counterexamples;
    struct rule **same_pattern; // the rules with this pattern in their order, up to this one
};

static inline bool rule_is_in_force(const struct rule *rule, enum stream stream) {
    return rule->on_stream[stream] && !rule->for_other_program;
}

static inline bool rule_selects_by_caller(const struct rule *rule) {
    return rule->library != NULL || rule->via != NULL || rule->except_library.count > 0;
}

// Whether the rule drops, routes or formats a line whatever its text is, and so can act on the
// start of one.
static inline bool rule_needs_no_text(const struct rule *rule) {
    return rule->pattern == NULL && rule->block.kind == BLOCK_NONE && !rule->copy &&
           (rule->action == ACTION_DROP || rule->action == ACTION_ROUTE || rule->format != NULL);
}

struct remembered {
    const char *name;
    struct buffer value;
    bool is_set;
};

// The top-level keys of a rule file.
enum setting {
    SETTING_RULES,
    SETTING_PRESETS,
    SETTING_MAX_LEVEL,
    SETTING_DROPPED,
    SETTING_DROPPED_FORMAT,
    SETTING_SUMMARY,
    SETTING_SCOPE,
    SETTING_HOLD_MS,
    SETTING_WHOLE_LINES,
    SETTING_SERVICE,
    SETTING_MUTE,
    SETTING_REPLAY,
    SETTING_COUNT
};

enum {
    CACHED_CALLERS = 32
};

// Takes a dropped message. False leaves it to the layers below.
typedef bool message_collector(void *context, const struct engine *engine,
                               const struct record *record);

// Either the rules of one load, or a stack of such sets with no rules of its own: see layers.h.
struct ruleset {
    // The sets whose rules are tried, in order. A loaded set lists only itself.
    size_t layer_count;
    struct ruleset **layers;

    // Settings. A stack takes each from the first layer that gives it.
    unsigned given_settings; // a bit for each enum setting
    bool scope_all;
    int hold_ms;
    bool whole_lines;
    const char *service; // NULL for none
    const char *program;
    // While this points at anything but 0, every rule acts as if QUIET_SHOW named it.
    const _Atomic uint32_t *paused;
    const struct destination *summary;
    const struct destination *recording; // see send_to_recording

    // What holds for some rule in force, in any layer.
    bool needs_caller;
    bool needs_whole_stack; // it has `via` or {stack}
    bool needs_previous;    // it has `after`
    bool needs_level;       // it asks for a message's own level
    bool spares_callers;    // it takes any text of some printers, which must not mix with others'
    bool any_start_can_match[STREAM_COUNT]; // it is not anchored
    bool acts_twice;                        // it would do harm to a line that it has seen before
    bool writes_json;                       // it wraps all that is not JSON
    bool has_destinations;                  // it writes to a file or socket
    bool has_replay;
    bool has_remembered;

    // Caches of fast_match.c. 0 is unknown.
    _Atomic uint8_t fast_results[STREAM_COUNT][UINT8_MAX + 1];
    _Atomic uintptr_t known_callers[CACHED_CALLERS];

    // The rest is unused in a stack.
    size_t count;
    struct rule *rules;
    struct prefilter *prefilter;
    struct tally *tallies;
    struct repeats *repeats;

    enum level max_level;
    enum choice replay;
    const struct destination *dropped;
    const struct format *dropped_format;
    size_t destination_count;
    struct destination *destinations;
    const struct destination *streams[STREAM_COUNT]; // for the notices of `by`

    uint64_t thread;         // the only one that it applies to, by workspace_thread; 0 for all
    _Atomic bool is_retired; // it has been replaced or popped
    message_collector *collect;
    void *collector;

    // Kept only if some rule has `after`: which rule took each stream's previous line, or NULL.
    const struct rule *_Atomic previous[STREAM_COUNT];

    size_t remembered_count;
    struct remembered *remembered; // the process's latest values
    struct lock lock;              // over them

    struct owned_block *owned;
};

static inline bool ruleset_gives(const struct ruleset *set, enum setting setting) {
    return (set->given_settings & 1U << setting) != 0;
}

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

// Whether the program is a launcher such as mpirun, and some rule drops lines by who printed them.
// Only the launcher's children know that.
bool ruleset_leaves_callers_to_children(const struct ruleset *set);

// Hands `collect` each message that a rule without `dropped` drops, while its caller, groups and
// own level can be read. The replay gets none of them. Call it before the set is used.
void ruleset_set_collector(struct ruleset *set, message_collector *collect, void *context);

static inline bool ruleset_is_paused(const struct ruleset *set) {
    return set->paused != NULL && atomic_load_explicit(set->paused, memory_order_relaxed) != 0;
}

// Counts and limits are per process.
void ruleset_after_fork(struct ruleset *set);
