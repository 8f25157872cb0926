#include "loader/document.h"

#include "base/memory.h"
#include "loader/files.h"
#include "loader/rule.h"
#include "loader/syntax.h"
#include "loader/template.h"

enum {
    MAX_PRESETS = 255,
    MAX_INCLUDED_BYTES = 8 * RULE_FILE_MAX_BYTES,
    MAX_HOLD_MS = 24 * 60 * 60 * 1000
};

// Presets

static const char FLOODS[] = "floods";
static const char JSON_WRAP[] = "json-wrap";

__attribute__((cold)) static void fail_on_preset(struct loading *loading, unsigned line,
                                                 const char *name) {
    const char *names[MAX_PRESETS + 1] = {0};
    for (size_t i = 0; i < builtin_preset_count && i < MAX_PRESETS; i++) {
        names[i] = builtin_presets[i].name;
    }
    fail_on_unknown(loading, line, "preset", name, names);
}

static bool is_requested(const struct loading *loading, const struct builtin_file *preset) {
    return text_contains(buffer_text(&loading->presets.indexes), (char)(preset - builtin_presets));
}

void request_preset(struct loading *loading, unsigned line, const char *name) {
    const struct builtin_file *preset = builtin_preset_named(name);
    if (preset == NULL) {
        fail_on_preset(loading, line, name);
    } else if (!is_requested(loading, preset)) {
        const char index = (char)(preset - builtin_presets);
        loading_append(loading, &loading->presets.indexes, &index, 1);
    }
}

void load_requested_presets(struct loading *loading) {
    struct preset_requests *requests = &loading->presets;
    const unsigned char *indexes = (const unsigned char *)requests->indexes.bytes;
    size_t settings = 0;
    for (size_t i = requests->loaded; i < requests->indexes.length; i++) {
        settings += builtin_presets[indexes[i]].setting_count;
    }
    // A rule is a group, with an action and nearly always a name and a pattern.
    reserve_rules(loading, settings / 4);
    while (requests->loaded < requests->indexes.length) {
        const unsigned char index = (unsigned char)requests->indexes.bytes[requests->loaded++];
        const struct builtin_file *preset = &builtin_presets[index];
        if (strcmp(preset->name, FLOODS) != 0 && strcmp(preset->name, JSON_WRAP) != 0) {
            load_builtin(loading, preset);
        }
    }
}

static bool load_if_requested(struct loading *loading, const char *name) {
    const struct builtin_file *preset = builtin_preset_named(name);
    if (!is_requested(loading, preset)) {
        return false;
    }
    load_builtin(loading, preset);
    return true;
}

// json-wrap never sees a line that an earlier rule keeps, so the presets' rules that show only some
// of their lines must wrap those themselves.
static void wrap_what_presets_keep(struct ruleset *set) {
    for (size_t i = 0; i < set->count; i++) {
        struct rule *rule = &set->rules[i];
        if (!rule->is_from_preset || rule->action != ACTION_KEEP) {
            continue;
        }
        if (rule->first > 0) {
            rule->except_json = rule->has_auto_level = true;
            rule->level = LEVEL_INFO;
        }
        if (rule->level != LEVEL_NONE) {
            rule->format = &FORMAT_JSON;
        }
    }
}

void load_fallback_presets(struct loading *loading) {
    struct ruleset *set = loading->set;
    const size_t first = set->count;
    const bool has_json_wrap = load_if_requested(loading, JSON_WRAP);
    const bool has_floods = load_if_requested(loading, FLOODS);
    if (has_json_wrap) {
        wrap_what_presets_keep(set);
    }
    // The last rule of json-wrap would take all lines from the rule of floods, so they change
    // places.
    if (has_json_wrap && has_floods && loading->errors == 0) {
        const struct rule floods = set->rules[set->count - 1];
        set->rules[set->count - 1] = set->rules[set->count - 2];
        set->rules[set->count - 2] = floods;
    }
    for (size_t i = first; i < set->count; i++) {
        set->rules[i].is_fallback = true;
    }
}

// Rules

// The presets that it names stand in its place, even those that the including file names too.
static void load_included(struct loading *loading, unsigned line, const char *name,
                          const config_setting_t *text, const struct rule *keys) {
    const struct source_file outer = loading->source;
    const struct preset_requests outer_presets = loading->presets;
    loading->presets = (struct preset_requests){0};
    loading->inherited = keys;
    const char *path = *name == '/' ? name : loading_join(loading, outer.folder, name);
    if (text != NULL) {
        // The text is copied, since errors that show only after the parse quote it.
        const char *copy = loading_copy(loading, text_of(config_setting_get_string(text)));
        const char *folder = folder_of(loading, path);
        read_document(loading, (struct source_file){path, folder, .text = text_of(copy)});
    } else if (*name == PRESET_MARK) {
        request_preset(loading, line, name + 1);
    } else {
        load_file(loading, path);
    }
    load_requested_presets(loading);
    load_fallback_presets(loading);
    buffer_free(&loading->presets.indexes);
    loading->presets = outer_presets;
    loading->inherited = NULL;
    loading_enter(loading, outer);
}

static void read_include(struct loading *loading, const config_setting_t *group) {
    const struct rule keys = read_keys_beside_include(loading, group);
    const config_setting_t *text = member(group, "text");
    const char *name = read_string(loading, member(group, "include"));
    const unsigned line = line_of(member(group, "include"));
    if (loading->inherited != NULL) {
        load_fail(loading, line,
                  "an included file cannot include another; move this to the outer file");
    } else if (text != NULL && config_setting_get_string(text) == NULL) {
        load_fail(loading, line_of(text), "text takes one string; write text = \"...\";");
    } else if (name != NULL && loading->included_bytes <= MAX_INCLUDED_BYTES) {
        load_included(loading, line, name, text, &keys);
        if (loading->included_bytes > MAX_INCLUDED_BYTES) {
            load_fail(loading, line, "more than 8 MiB are included; include fewer files");
        }
    }
}

static void read_rules(struct loading *loading, const config_setting_t *list) {
    static const char FIX[] = "write rules = ( { match = \"...\"; action = \"drop\"; } );";
    if (!config_setting_is_list(list) && !config_setting_is_array(list)) {
        load_fail(loading, line_of(list), "rules takes a list in round brackets; %s", FIX);
        return;
    }
    const unsigned count = (unsigned)config_setting_length(list);
    if (count > MAX_RULES - loading->file_rules) {
        load_fail(loading, line_of(list), "more than 10,000 rules; merge or remove some");
        return;
    }
    loading->file_rules += count;
    reserve_rules(loading, count);
    for (unsigned i = 0; i < count; i++) {
        const config_setting_t *rule = config_setting_get_elem(list, i);
        if (!config_setting_is_group(rule)) {
            load_fail(loading, line_of(rule), "put each rule in braces; %s", FIX);
        } else if (!loading->source.is_trusted && member(rule, "include") != NULL) {
            read_include(loading, rule);
        } else {
            read_rule(loading, rule);
        }
    }
}

// Settings

bool is_service_name(const char *name) {
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@";
    const size_t length = strlen(name);
    return length > 0 && length <= MAX_SERVICE_NAME_LENGTH && strspn(name, ALLOWED) == length &&
           strspn(name, "-.") == 0;
}

void check_service_name(struct loading *loading, unsigned line, const char *name) {
    if (!is_service_name(name)) {
        load_fail(loading, line,
                  "\"%.80s\" cannot name a service; use up to %d letters, digits and _-.@, "
                  "and do not start with - or .",
                  name, MAX_SERVICE_NAME_LENGTH);
    }
}

static void read_setting(struct loading *loading, enum setting which,
                         const config_setting_t *value) {
    static const char *const SCOPES[] = {"log", "all", NULL};
    // The first file to give a setting wins. A later file's value is only checked.
    struct ruleset overruled;
    struct ruleset *set = ruleset_gives(loading->set, which) ? &overruled : loading->set;
    loading->set->given_settings |= 1U << which;
    switch (which) {
    case SETTING_MAX_LEVEL:
        set->max_level = (enum level)read_word(loading, value, LEVEL_NAMES, LEVEL_INFO);
        break;
    case SETTING_DROPPED:
        set->dropped = read_destination(loading, value);
        break;
    case SETTING_DROPPED_FORMAT:
        set->dropped_format = read_shared_format(loading, value);
        if (set != &overruled) {
            loading->dropped_format_source = loading->source;
            loading->dropped_format_line = line_of(value);
        }
        break;
    case SETTING_SUMMARY:
        set->summary = read_destination(loading, value);
        break;
    case SETTING_SCOPE:
        set->scope_all = read_word(loading, value, SCOPES, 0) == 1;
        break;
    case SETTING_HOLD_MS:
        set->hold_ms = read_integer(loading, value, 0, MAX_HOLD_MS, 0);
        break;
    case SETTING_WHOLE_LINES:
        set->whole_lines = read_switch(loading, value);
        break;
    case SETTING_SERVICE:
        set->service = read_string(loading, value);
        if (set->service != NULL) {
            check_service_name(loading, line_of(value), set->service);
        }
        break;
    case SETTING_REPLAY:
        set->replay = read_choice(loading, value);
        break;
    default: // a list, to which every file adds
        break;
    }
}

void check_dropped_format(struct loading *loading) {
    const struct ruleset *set = loading->set;
    bool is_used = set->dropped != NULL;
    for (size_t i = 0; i < set->count; i++) {
        is_used |= set->rules[i].dropped != NULL;
    }
    if (set->dropped_format != NULL && !is_used && loading->errors == 0) {
        loading_enter(loading, loading->dropped_format_source);
        load_fail(loading, loading->dropped_format_line,
                  "dropped_format only goes with dropped; add a destination, such as "
                  "dropped = \"file:dropped.log\";");
    }
}

// Whole files

static void read_root(struct loading *loading, const config_setting_t *root) {
    // In the order of enum setting.
    static const char *const KEYS[] = {
        "rules",   "presets",     "max_level", "dropped", "dropped_format", "summary", "scope",
        "hold_ms", "whole_lines", "service",   "mute",    "replay",         NULL,
    };
    const config_setting_t *found[SETTING_COUNT] = {0};
    read_keys(loading, root, "setting", KEYS, found);
    for (enum setting which = 0; which < SETTING_COUNT; which++) {
        if (found[which] != NULL) {
            read_setting(loading, which, found[which]);
        }
    }
    const struct string_list mutes = read_one_or_more(loading, found[SETTING_MUTE]);
    for (size_t i = 0; i < mutes.count; i++) {
        request_mutes(loading, line_of(found[SETTING_MUTE]), mutes.items[i]);
    }
    const struct string_list presets = read_strings(loading, found[SETTING_PRESETS]);
    for (size_t i = 0; i < presets.count; i++) {
        request_preset(loading, line_of(found[SETTING_PRESETS]), presets.items[i]);
    }
    if (found[SETTING_RULES] != NULL) {
        read_rules(loading, found[SETTING_RULES]);
    }
}

void read_document(struct loading *loading, struct source_file source) {
    loading_enter(loading, source);
    loading->included_bytes += loading->inherited != NULL ? source.text.length : 0;
    config_t config;
    if (source.text.length > RULE_FILE_MAX_BYTES) {
        load_fail(loading, 0, "the file is larger than 1 MiB; is it a rule file? If so, split it");
    } else if (parse_source(loading, &config)) {
        read_root(loading, config_root_setting(&config));
    }
    // This frees every parse, so an included file leaves it to the outer one.
    if (loading->inherited == NULL) {
        libconfig_finish();
    }
}

void load_file(struct loading *loading, const char *path) {
    struct source_file source;
    if (read_rule_file(loading, path, &source)) {
        read_document(loading, source);
    }
}

void load_builtin(struct loading *loading, const struct builtin_file *file) {
    const unsigned users_rules = loading->file_rules; // the limit is only on those
    loading->file_rules = 0;
    const struct source_file source = {
        .name = file->name,
        .folder = "",
        .text = file->text,
        .is_trusted = !loading->request->with_examples, // only the text has the examples
        .is_preset = file != &builtin_default,
    };
    if (source.is_trusted) {
        loading_enter(loading, source);
        config_setting_t *root = builtin_tree_create(file);
        if (check_memory(loading, root != NULL)) {
            read_root(loading, root);
        }
        memory_free(root);
    } else {
        read_document(loading, source);
    }
    loading->file_rules = users_rules;
}
