#include "loader/rule.h"

#include "base/decimal.h"
#include "base/glob.h"
#include "base/memory.h"
#include "engine/remember.h"
#include "loader/advice.h"
#include "loader/template.h"

enum key {
    NAME,
    MATCH,
    CONTAINS,
    STREAM,
    PROGRAM,
    LIBRARY,
    VIA,
    EXCEPT_LIBRARY,
    EXCEPT_LEVEL,
    EXCEPT_JSON,
    AFTER,
    ACTION,
    TO,
    COPY,
    FORMAT,
    LEVEL,
    FIRST,
    PER,
    BY,
    DROPPED,
    DROPPED_FORMAT,
    REPLAY,
    SPLIT,
    FRAME,
    BLOCK,
    EXAMPLES,
    COUNTEREXAMPLES,
    KEY_COUNT,
};

static const char *const KEYS[] = {
    "name",  "match",          "contains",        "stream",      "program", "library",
    "via",   "except_library", "except_level",    "except_json", "after",   "action",
    "to",    "copy",           "format",          "level",       "first",   "per",
    "by",    "dropped",        "dropped_format",  "replay",      "split",   "frame",
    "block", "examples",       "counterexamples", NULL,
};

enum {
    MAX_COUNT = 999999999
};

bool reserve_rules(struct loading *loading, size_t extra) {
    struct ruleset *set = loading->set;
    if (set->count + extra <= loading->rule_capacity) {
        return true;
    }
    const size_t capacity = set->count * 2 + extra;
    struct rule *more = memory_resize(set->rules, capacity * sizeof *more);
    if (check_memory(loading, more != NULL)) {
        set->rules = more;
        loading->rule_capacity = capacity;
    }
    return more != NULL;
}

// A rule of the current source for both streams, with no other key.
static struct rule blank_rule(const struct loading *loading, unsigned line) {
    return (struct rule){.set = loading->set,
                         .file = loading->source.name,
                         .line = line,
                         .is_from_preset = loading->source.is_preset,
                         .on_stream = {true, true}};
}

// NULL if memory ran out.
static struct rule *add_rule(struct loading *loading, struct rule rule) {
    if (!reserve_rules(loading, 1)) {
        return NULL;
    }
    struct rule *added = &loading->set->rules[loading->set->count++];
    *added = rule;
    return added;
}

// Names

static struct tally *add_tally(struct loading *loading, const char *name) {
    struct tally *tally = loading_allocate(loading, sizeof *tally);
    if (tally == NULL || !check_memory(loading, tally_init(tally))) {
        return NULL;
    }
    tally->name = name;
    *loading->next_tally = tally;
    loading->next_tally = &tally->next;
    return tally;
}

// Rules of one name share the result. NULL if memory ran out.
static struct tally *tally_named(struct loading *loading, const char *name) {
    struct buffer *index = &loading->named_tallies;
    const size_t entry = sizeof(struct tally *);
    if (!check_memory(loading, buffer_reserve(index, entry))) {
        return NULL;
    }
    struct tally **sorted = (struct tally **)index->bytes;
    size_t low = 0;
    size_t high = index->length / entry;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const int order = strcmp(name, sorted[middle]->name);
        if (order == 0) {
            return sorted[middle];
        }
        low = order > 0 ? middle + 1 : low;
        high = order < 0 ? middle : high;
    }
    struct tally *tally = add_tally(loading, name);
    if (tally != NULL) {
        memmove(sorted + low + 1, sorted + low, index->length - low * entry);
        sorted[low] = tally;
        index->length += entry;
    }
    return tally;
}

// A rule without a name is called FILE:LINE. Two on one line are still counted apart.
static struct tally *tally_for_line(struct loading *loading, unsigned line) {
    char suffix[MAX_DECIMAL_DIGITS + 2] = "";
    char *start = decimal_put_before(suffix + sizeof suffix - 1, line) - 1;
    *start = ':';
    return add_tally(loading, loading_join(loading, basename(loading->source.name), start));
}

// Rules of one name share the counts of `by` too.
static struct repeats *repeats_for(struct loading *loading, const struct tally *tally) {
    struct ruleset *set = loading->set;
    struct repeats **link = &set->repeats;
    while (*link != NULL && (*link)->name != tally->name) {
        link = &(*link)->next;
    }
    if (*link == NULL && (*link = loading_allocate(loading, sizeof **link)) != NULL) {
        (*link)->name = tally->name;
    }
    set->streams[STREAM_STDOUT] =
        add_destination(loading, (struct destination){TO_STDOUT, "stdout", "", .path = ""});
    set->streams[STREAM_STDERR] =
        add_destination(loading, (struct destination){TO_STDERR, "stderr", "", .path = ""});
    return *link;
}

// Checks

static bool can_drop(const struct rule *rule) {
    return rule->action == ACTION_DROP || rule->first > 0 ||
           (rule->action == ACTION_KEEP && (rule->level != LEVEL_NONE || rule->has_level_group));
}

static void check_combinations(struct loading *loading, const struct rule *rule,
                               const config_setting_t *const *found) {
    const bool shows = rule->action == ACTION_KEEP || rule->action == ACTION_ROUTE;
    const bool remembers = rule->action == ACTION_REMEMBER;
    const struct {
        enum key key;
        bool is_wrong;
        const char *message;
    } checks[] = {
        {CONTAINS, found[MATCH] != NULL, "match and contains do not go together; keep one"},
        {ACTION, rule->action == ACTION_ROUTE && found[TO] == NULL,
         "route needs a destination; add one, such as to = \"stderr\";"},
        {TO, rule->action != ACTION_ROUTE,
         "to only goes with action = \"route\"; change the action, or remove it"},
        {COPY, rule->copy && rule->action != ACTION_ROUTE,
         "copy only goes with route; change the action, or remove it"},
        {COPY, rule->copy && (rule->split || rule->first > 0),
         "copy does not go with split or first; remove those"},
        {FORMAT, !shows, "format only goes with keep or route; change the action, or remove it"},
        {FIRST, !shows,
         "first only goes with keep or route; to show a few and drop the rest, use keep"},
        {PER, found[FIRST] == NULL, "per only goes with first; add first, or remove it"},
        {BY, found[FIRST] == NULL, "by only goes with first; add first, or remove it"},
        {REPLAY, rule->replay == CHOICE_ON && !can_drop(rule),
         "replay only goes with a rule that can drop; change the action, or remove it"},
        {SPLIT, rule->split && found[BLOCK] != NULL,
         "split and block do not go together; keep one"},
        {SPLIT, rule->split && found[MATCH] == NULL && found[CONTAINS] == NULL,
         "split needs the text to cut out; add match or contains"},
        {SPLIT, rule->split && remembers, "split does not go with remember; remove it"},
        {BLOCK, remembers, "block does not go with remember; remove it"},
        {FRAME, rule->frame && rule->action != ACTION_KEEP,
         "frame only goes with keep; change the action, or remove it"},
        {FRAME, rule->frame && (rule->pattern == NULL || regex_group_count(rule->pattern) == 0),
         "frame needs the body's length; put ( ) round its digits in match"},
        {FRAME,
         rule->frame &&
             (rule->split || found[BLOCK] || found[FORMAT] || found[FIRST] || found[LEVEL]),
         "frame does not go with split, block, format, first or level; remove those"},
    };
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        if (found[checks[i].key] != NULL && checks[i].is_wrong) {
            load_fail(loading, line_of(found[checks[i].key]), "%s", checks[i].message);
        }
    }
}

// `noise|` is a typing error that would hide the whole log.
static void check_not_everything(struct loading *loading, const struct rule *rule, unsigned line) {
    const struct text probe = text_of("x");
    if (regex_needs_text(rule->pattern) ||
        regex_match(rule->pattern, probe, &loading->scratch) != REGEX_MATCH ||
        regex_group(&loading->scratch, probe, 0).length > 0) {
        return;
    }
    load_fail(loading, line,
              "the regex \"%.80s\" matches an empty string, so it would drop every line; "
              "remove a stray |, or use + for *",
              regex_pattern(rule->pattern));
}

static void check_group_names(struct loading *loading, struct rule *rule, unsigned line) {
    for (uint32_t i = 0; i < regex_name_count(rule->pattern); i++) {
        const char *name = regex_name(rule->pattern, i);
        const enum field field = format_field_named(name);
        if (field == FIELD_LEVEL && rule->action != ACTION_REMEMBER) {
            rule->has_level_group = true;
        } else if (field != FIELD_NAMED) {
            load_fail(loading, line, "the group name \"%s\" is a built-in field; rename the group",
                      name);
        }
    }
}

static void add_remembered_names(struct loading *loading, const struct regex *pattern) {
    struct ruleset *set = loading->set;
    for (uint32_t i = 0; i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        if (remember_index_of(set, name) < set->remembered_count) {
            continue;
        }
        const size_t size = (set->remembered_count + 1) * sizeof *set->remembered;
        struct remembered *more = memory_resize(set->remembered, size);
        if (check_memory(loading, more != NULL)) {
            more[set->remembered_count++] = (struct remembered){.name = name};
            set->remembered = more;
            set->has_remembered = true;
        }
    }
}

static void examine_pattern(struct loading *loading, struct rule *rule, unsigned line) {
    if (rule->pattern == NULL) {
        return;
    }
    check_group_names(loading, rule, line);
    if (rule->action == ACTION_DROP && !loading->source.is_trusted) {
        check_not_everything(loading, rule, line);
    } else if (rule->action == ACTION_REMEMBER) {
        add_remembered_names(loading, rule->pattern);
    }
}

// Keys

static void inherit(struct rule *rule, const struct rule *keys) {
    // A library that logs through the application's callback has the application as its printer.
    if (rule->except_library.count == 0 && rule->via == NULL) {
        rule->except_library = keys->except_library;
    }
    rule->via = rule->via ?: keys->via;
    rule->dropped = rule->dropped ?: keys->dropped;
    rule->dropped_format = rule->dropped_format ?: keys->dropped_format;
    rule->replay = rule->replay ?: keys->replay;
    // A `keep` rule protects its lines from later rules, and either level could end that.
    if (rule->action != ACTION_KEEP) {
        rule->except_level = rule->except_level ?: keys->except_level;
        rule->has_auto_level |= rule->level == LEVEL_NONE && keys->has_auto_level;
        rule->level = rule->level ?: keys->level;
    }
}

static void read_level_or_auto(struct loading *loading, const config_setting_t *setting,
                               struct rule *rule) {
    // The levels have their places of enum level, and "auto" that of LEVEL_NONE.
    static const char *const WORDS[] = {"auto", "error", "warn", "info", "debug", "trace", NULL};
    if (setting != NULL) {
        const enum level level = (enum level)read_word(loading, setting, WORDS, LEVEL_INFO);
        rule->has_auto_level = level == LEVEL_NONE;
        rule->level = level ?: LEVEL_INFO;
    }
}

struct rule read_keys_beside_include(struct loading *loading, const config_setting_t *group) {
    static const char *const INCLUDE_KEYS[] = {
        "include",        "text",  "via",          "except_library", "dropped",
        "dropped_format", "level", "except_level", "replay",         NULL};
    read_keys(loading, group, "key beside include", INCLUDE_KEYS, NULL);
    struct rule keys = {
        .via = read_pattern(loading, member(group, "via")),
        .except_library = read_one_or_more(loading, member(group, "except_library")),
        .dropped = read_destination(loading, member(group, "dropped")),
        .dropped_format = read_shared_format(loading, member(group, "dropped_format")),
        .except_level = read_level(loading, member(group, "except_level")),
        .replay = read_choice(loading, member(group, "replay")),
    };
    read_level_or_auto(loading, member(group, "level"), &keys);
    return keys;
}

static void read_block(struct loading *loading, const config_setting_t *group,
                       struct block_rule *block) {
    static const char *const BLOCK_KEYS[] = {"lines",  "until",  "while", "open",
                                             "having", "ending", NULL};
    if (!config_setting_is_group(group)) {
        load_fail(loading, line_of(group), "block takes braces; write block = { lines = 3; };");
        return;
    }
    const size_t errors = loading->errors;
    read_keys(loading, group, "block key", BLOCK_KEYS, NULL);
    const config_setting_t *lines = member(group, "lines");
    const config_setting_t *until = member(group, "until");
    const config_setting_t *during = member(group, "while");
    const config_setting_t *open = member(group, "open");
    const int ends = (lines != NULL) + (until != NULL) + (during != NULL);
    if (ends > 1) {
        load_fail(loading, line_of(group), "lines, until and while do not go together; keep one");
    } else if (ends == 0 && loading->errors == errors) {
        load_fail(loading, line_of(group), "the block has no end; add lines, until or while");
    } else if (ends == 1 && open != NULL && until == NULL) {
        load_fail(loading, line_of(open), "open only goes with until; remove it, or use until");
    }
    block->kind = until != NULL ? BLOCK_UNTIL : (during != NULL ? BLOCK_WHILE : BLOCK_LINES);
    block->lines = (uint32_t)read_integer(loading, lines, 1, MAX_COUNT, 1);
    block->boundary = read_regex(loading, until ?: during, false);
    block->open = read_regex(loading, open, false);
    block->having = read_regex(loading, member(group, "having"), false);
    block->ending = read_regex(loading, member(group, "ending"), false);
}

static void read_selectors(struct loading *loading, struct rule *rule,
                           const config_setting_t *const *found) {
    const char *name = read_string(loading, found[NAME]);
    if (name != NULL && !loading->source.is_trusted && strpbrk(name, "\r\n") != NULL) {
        load_fail(loading, line_of(found[NAME]), "name contains a line break; remove it");
    }
    rule->tally = name != NULL ? tally_named(loading, name) : tally_for_line(loading, rule->line);
    rule->pattern = found[MATCH] != NULL ? read_regex(loading, found[MATCH], false)
                                         : read_regex(loading, found[CONTAINS], true);
    const int stream = read_word(loading, found[STREAM], STREAM_NAMES, -1);
    rule->on_stream[STREAM_STDOUT] = stream != STREAM_STDERR;
    rule->on_stream[STREAM_STDERR] = stream != STREAM_STDOUT;
    rule->program = read_pattern(loading, found[PROGRAM]);
    rule->library = read_pattern(loading, found[LIBRARY]);
    rule->via = read_pattern(loading, found[VIA]);
    rule->except_library = read_one_or_more(loading, found[EXCEPT_LIBRARY]);
    rule->except_level = read_level(loading, found[EXCEPT_LEVEL]);
    rule->except_json = read_switch(loading, found[EXCEPT_JSON]);
    rule->after = read_pattern(loading, found[AFTER]);
}

static void read_effects(struct loading *loading, struct rule *rule,
                         const config_setting_t *const *found) {
    rule->action = (enum action)read_word(loading, found[ACTION], ACTION_NAMES, ACTION_COUNT);
    rule->to = read_destination(loading, found[TO]);
    rule->copy = read_switch(loading, found[COPY]);
    // A format's groups cannot be checked against a regex that did not compile.
    if (rule->pattern != NULL || found[MATCH] == NULL) {
        rule->format = read_format(loading, found[FORMAT], rule->pattern);
        rule->dropped_format = read_format(loading, found[DROPPED_FORMAT], rule->pattern);
        rule->by = read_by(loading, found[BY], rule->pattern);
    }
    if (found[BY] != NULL && rule->tally != NULL) {
        rule->repeats = repeats_for(loading, rule->tally);
    }
    rule->dropped = read_destination(loading, found[DROPPED]);
    rule->replay = read_choice(loading, found[REPLAY]);
    read_level_or_auto(loading, found[LEVEL], rule);
    rule->first = (uint32_t)read_integer(loading, found[FIRST], 1, MAX_COUNT, 0);
    rule->per_ms = read_seconds_as_ms(loading, found[PER]);
    rule->split = read_switch(loading, found[SPLIT]);
    rule->frame = read_switch(loading, found[FRAME]);
    if (found[BLOCK] != NULL) {
        read_block(loading, found[BLOCK], &rule->block);
    }
}

void read_rule(struct loading *loading, const config_setting_t *group) {
    struct rule *rule = add_rule(loading, blank_rule(loading, line_of(group)));
    if (rule == NULL) {
        return;
    }
    const size_t errors = loading->errors;
    const config_setting_t *found[KEY_COUNT] = {0};
    read_keys(loading, group, "rule key", KEYS, found);
    const bool keys_are_known = loading->errors == errors;
    read_selectors(loading, rule, found);
    read_effects(loading, rule, found);
    if (loading->request->with_examples) {
        rule->examples = read_strings(loading, found[EXAMPLES]);
        rule->counterexamples = read_strings(loading, found[COUNTEREXAMPLES]);
    }
    if (loading->inherited != NULL) {
        inherit(rule, loading->inherited);
    }

    examine_pattern(loading, rule, found[MATCH] != NULL ? line_of(found[MATCH]) : rule->line);
    if (keys_are_known && found[ACTION] == NULL) {
        load_fail(loading, rule->line,
                  "the rule has no action; add action = \"drop\"; or keep, route or remember");
    } else if (keys_are_known && rule->action != ACTION_COUNT && !loading->source.is_trusted) {
        check_combinations(loading, rule, found);
    }
    if (rule->action == ACTION_REMEMBER) {
        // Counted over all loads, as their sets may become layers of one stack.
        static unsigned remember_rules;
        rule->remember_bit = (uint64_t)1 << remember_rules++ % 64;
    }
}

static bool names_library(const struct destination *to, const struct format *format) {
    return (to != NULL && to->kind == TO_JOURNAL) || format_has_field(format, FIELD_LIBRARY);
}

// QUIET_REPLAY=0 and the setting `replay = false` switch it off for every rule.
static bool wants_replay(const struct rule *rule, enum choice setting) {
    if (!can_drop(rule) || setting == CHOICE_OFF || rule->replay == CHOICE_OFF) {
        return false;
    }
    return setting == CHOICE_ON || rule->replay == CHOICE_ON || rule->mute != NULL;
}

void complete_rule(struct rule *rule) {
    const struct ruleset *set = rule->set;
    rule->replay = wants_replay(rule, set->replay) ? CHOICE_ON : CHOICE_OFF;
    rule->dropped = can_drop(rule) ? rule->dropped ?: set->dropped : NULL;
    rule->dropped_format =
        rule->dropped != NULL ? rule->dropped_format ?: set->dropped_format : NULL;
    rule->needs_whole_stack = rule->via != NULL || set->recording != NULL ||
                              format_has_field(rule->format, FIELD_STACK) ||
                              format_has_field(rule->by, FIELD_STACK) ||
                              format_has_field(rule->dropped_format, FIELD_STACK);
    rule->needs_caller = rule_selects_by_caller(rule) || rule->needs_whole_stack ||
                         names_library(rule->to, rule->format) || names_library(NULL, rule->by) ||
                         names_library(rule->dropped, rule->dropped_format);
}

// Rules that variables and `mute` stand for

static struct rule *add_rule_of_variable(struct loading *loading, const char *variable) {
    loading_enter(loading, (struct source_file){.name = variable});
    struct rule rule = blank_rule(loading, 0);
    rule.tally = tally_named(loading, variable);
    rule.action = ACTION_DROP;
    return add_rule(loading, rule);
}

void add_drop_rule(struct loading *loading, struct text regex) {
    struct rule *rule = add_rule_of_variable(loading, "QUIET_DROP");
    if (rule != NULL) {
        const char *pattern = loading_copy(loading, regex);
        warn_of_invisible_characters(loading, 0, "the regex", pattern);
        rule->pattern = compile_or_fail(loading, 0, rule->file, pattern, false);
        examine_pattern(loading, rule, 0);
    }
}

// Libraries are known by their file names, but a shell completes a whole path.
static const char *library_glob(struct loading *loading, unsigned line, const char *typed) {
    warn_of_invisible_characters(loading, line, "the glob", typed);
    return basename(typed + strspn(typed, " "));
}

void add_library_drop_rules(struct loading *loading, const char *globs) {
    for (struct text glob; glob_list_next(&globs, &glob);) {
        struct rule *rule = add_rule_of_variable(loading, "QUIET_DROP_LIBRARY");
        if (rule != NULL) {
            rule->library = library_glob(loading, 0, loading_copy(loading, glob));
        }
    }
}

void request_mutes(struct loading *loading, unsigned line, const char *values) {
    static const char PREFIX[] = "via:";
    for (struct text value; glob_list_next(&values, &value);) {
        struct rule rule = blank_rule(loading, line);
        rule.mute = loading_copy(loading, value);
        rule.action = ACTION_DROP;
        rule.except_level = LEVEL_ERROR;
        const bool is_via = text_starts_with(text_of(rule.mute), PREFIX);
        const char *glob = library_glob(loading, line, rule.mute + (is_via ? strlen(PREFIX) : 0));
        if (is_via) {
            rule.via = glob;
        } else {
            rule.library = glob;
            rule.only_libraries = strcmp(glob, "*") == 0;
        }
        if (*glob == '\0') {
            load_fail(loading, line,
                      "\"%.80s\" names no library; write a glob such as libfoo* or via:libfoo*",
                      rule.mute);
        }
        loading_append(loading, &loading->mutes, &rule, sizeof rule);
    }
}

void add_mute_rules(struct loading *loading) {
    struct rule *mutes = (struct rule *)loading->mutes.bytes;
    for (size_t i = 0; i < loading->mutes.length / sizeof *mutes; i++) {
        mutes[i].tally = tally_named(loading, "mute");
        add_rule(loading, mutes[i]);
    }
}

struct tally *unlisted_tally(struct loading *loading, const char *name) {
    struct tally *tally = loading_allocate(loading, sizeof *tally);
    if (tally != NULL) {
        tally->name = name;
    }
    return tally;
}

void add_recording_rule(struct loading *loading, const char *path) {
    loading_enter(loading, (struct source_file){.name = "QUIET_RECORD"});
    struct rule rule = blank_rule(loading, 0);
    rule.tally = unlisted_tally(loading, rule.file);
    rule.action = ACTION_KEEP;
    rule.is_fallback = true;
    add_rule(loading, rule);
    // The path is given as the folder, in which {pid} is not expanded.
    const char *copy = loading_copy(loading, text_of(path));
    loading->set->recording =
        add_destination(loading, (struct destination){TO_FILE, copy, copy, .path = ""});
}
