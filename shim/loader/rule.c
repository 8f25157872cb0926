#include "loader/rule.h"

#include "base/memory.h"
#include "engine/remember.h"
#include "loader/advice.h"
#include "loader/block_keys.h"
#include "loader/destination.h"
#include "loader/tally.h"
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
    MAX_FIRST = 999999999
};

bool reserve_rules(struct loading *loading, size_t extra) {
    struct ruleset *set = loading->set;
    if (set->count + extra <= loading->rule_capacity) {
        return true;
    }
    const size_t capacity = set->count * 2 + extra;
    struct rule *more = checked(loading, memory_resize(set->rules, capacity * sizeof *more));
    if (more != NULL) {
        set->rules = more;
        loading->rule_capacity = capacity;
    }
    return more != NULL;
}

struct rule *add_rule(struct loading *loading, unsigned line) {
    struct ruleset *set = loading->set;
    if (!reserve_rules(loading, 1)) {
        return NULL;
    }
    struct rule *rule = &set->rules[set->count++];
    *rule = (struct rule){
        .set = set, .file = loading->source.name, .line = line, .on_stream = {true, true}};
    return rule;
}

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

// `noise|` is a slip of the finger that would hide the whole log.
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
        struct remembered *more = checked(loading, memory_resize(set->remembered, size));
        if (more != NULL) {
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

// Rules of one name share their counts.
static struct repeats *repeats_for(struct loading *loading, const struct tally *tally) {
    struct ruleset *set = loading->set;
    struct repeats **link = &set->repeats;
    while (*link != NULL && (*link)->name != tally->name) {
        link = &(*link)->next;
    }
    if (*link == NULL && (*link = checked(loading, ruleset_allocate(set, sizeof **link))) != NULL) {
        (*link)->name = tally->name;
    }
    for (enum stream stream = STREAM_STDOUT; stream < STREAM_COUNT; stream++) {
        set->streams[stream] = stream_destination(loading, stream);
    }
    return *link;
}

static void inherit(struct rule *rule, const struct inherited_keys *keys) {
    // A library that logs through the application's callback has the application as its printer.
    if (rule->except_library.count == 0 && rule->via == NULL) {
        rule->except_library = keys->except_library;
    }
    rule->via = rule->via ?: keys->via;
    rule->dropped = rule->dropped ?: keys->dropped;
    rule->dropped_format = rule->dropped_format ?: keys->dropped_format;
    rule->replay = rule->replay ?: keys->replay;
    // A `keep` rule is there to protect its lines from later rules, whatever their level.
    if (rule->except_level == LEVEL_NONE && rule->action != ACTION_KEEP) {
        rule->except_level = keys->except_level;
    }
    // With `keep`, a level could hide the rule's lines.
    if (rule->level == LEVEL_NONE && rule->action != ACTION_KEEP) {
        rule->level = keys->level;
        rule->has_auto_level = keys->has_auto_level;
    }
}

static void read_selectors(struct loading *loading, struct rule *rule,
                           const config_setting_t *const *found) {
    const char *name = read_string(loading, found[NAME]);
    if (name != NULL && !loading->source.is_trusted && strpbrk(name, "\r\n") != NULL) {
        load_fail(loading, line_of(found[NAME]), "name holds a line break; remove it");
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
    rule->level = read_level_or_auto(loading, found[LEVEL], &rule->has_auto_level);
    rule->first = (uint32_t)read_integer(loading, found[FIRST], 1, MAX_FIRST, 0);
    rule->per_ms = read_seconds_as_ms(loading, found[PER]);
    rule->split = read_switch(loading, found[SPLIT]);
    rule->frame = read_switch(loading, found[FRAME]);
    read_block(loading, found[BLOCK], &rule->block);
}

void read_rule(struct loading *loading, const config_setting_t *group) {
    struct rule *rule = add_rule(loading, line_of(group));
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
        static unsigned
            remember_rules; // of all loads, as their sets may become layers of one stack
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

void complete_rule(const struct loading *loading, struct rule *rule) {
    const struct ruleset *set = loading->set;
    rule->replay = wants_replay(rule, loading->replay) ? CHOICE_ON : CHOICE_OFF;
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

static struct rule *add_variables_rule(struct loading *loading, const char *variable) {
    loading_enter(loading, (struct source_file){.name = variable});
    struct rule *rule = add_rule(loading, 0);
    if (rule != NULL) {
        rule->tally = tally_named(loading, variable);
        rule->action = ACTION_DROP;
    }
    return rule;
}

void add_drop_rule(struct loading *loading, struct text pattern) {
    struct rule *rule = add_variables_rule(loading, "QUIET_DROP");
    const char *copy = checked(loading, ruleset_copy(loading->set, pattern));
    if (rule != NULL && copy != NULL) {
        advise_on_pattern(loading, 0, "the regex", copy);
        rule->pattern = compile_or_fail(loading, 0, rule->file, copy, false);
        examine_pattern(loading, rule, 0);
    }
}

void add_library_drop_rule(struct loading *loading, const char *glob) {
    struct rule *rule = add_variables_rule(loading, "QUIET_DROP_LIBRARY");
    if (rule != NULL) {
        // Libraries are known by their file names, and a shell completes a whole path.
        rule->library = basename(glob);
        advise_on_pattern(loading, 0, "the glob", glob);
    }
}
