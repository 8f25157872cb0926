#include "loader/document.h"

#include "base/memory.h"
#include "loader/destination.h"
#include "loader/files.h"
#include "loader/libconfig_support.h"
#include "loader/prepare.h"
#include "loader/rule.h"
#include "loader/settings.h"
#include "loader/template.h"

enum {
    MAX_PRESETS = 255,
    MAX_INCLUDED_BYTES = 8 * RULE_FILE_MAX_BYTES
};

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

void request_preset(struct loading *loading, unsigned line, const char *name) {
    const struct builtin_file *preset = builtin_preset_named(name);
    if (preset == NULL) {
        fail_on_preset(loading, line, name);
        return;
    }
    const int index = (int)(preset - builtin_presets);
    const struct text requested = buffer_text(&loading->presets.indexes);
    if (memchr(requested.bytes, index, requested.length) == NULL) {
        buffer_append_byte(&loading->presets.indexes, (char)index);
    }
}

static void read_presets(struct loading *loading, const config_setting_t *list) {
    if (is_list_of_strings(loading, list)) {
        for (int i = 0; i < config_setting_length(list); i++) {
            request_preset(loading, line_of(list), config_setting_get_string_elem(list, i));
        }
    }
}

void load_requested_presets(struct loading *loading) {
    size_t rules = 0;
    for (size_t i = loading->presets.loaded; i < loading->presets.indexes.length; i++) {
        // A rule is a group, with an action and nearly always a name and a pattern.
        rules +=
            builtin_presets[(unsigned char)loading->presets.indexes.bytes[i]].setting_count / 4;
    }
    reserve_rules(loading, rules);
    while (loading->presets.loaded < loading->presets.indexes.length) {
        const char index = loading->presets.indexes.bytes[loading->presets.loaded++];
        const struct builtin_file *preset = &builtin_presets[(unsigned char)index];
        if (strcmp(preset->name, FLOODS) == 0) {
            loading->presets.has_floods = true;
        } else if (strcmp(preset->name, JSON_WRAP) == 0) {
            loading->presets.has_json_wrap = true;
        } else {
            load_builtin(loading, preset);
        }
    }
}

// Each of the two presets would take all lines from the other. So the rule of floods moves ahead of
// the last of json-wrap, which wraps lines, and wraps those that it lets through.
static void wrap_floods(struct rule *wrap, struct rule *floods) {
    floods->except_json = wrap->except_json;
    floods->format = wrap->format;
    floods->level = wrap->level;
    floods->has_auto_level = wrap->has_auto_level;
    const struct rule last = *wrap;
    *wrap = *floods;
    *floods = last;
}

void load_fallback_presets(struct loading *loading) {
    struct ruleset *set = loading->set;
    const size_t first = set->count;
    if (loading->presets.has_json_wrap) {
        load_builtin(loading, builtin_preset_named(JSON_WRAP));
    }
    if (loading->presets.has_floods) {
        load_builtin(loading, builtin_preset_named(FLOODS));
    }
    if (loading->presets.has_json_wrap && loading->presets.has_floods && loading->errors == 0) {
        wrap_floods(&set->rules[set->count - 2], &set->rules[set->count - 1]);
    }
    for (size_t i = first; i < set->count; i++) {
        set->rules[i].is_fallback = true;
    }
}

// The presets that it names stand in its place, even those that the including file names too.
static void load_included(struct loading *loading, unsigned line, const char *name,
                          const config_setting_t *text, const struct inherited_keys *keys) {
    const struct source_file outer = loading->source;
    const struct preset_requests outer_presets = loading->presets;
    loading->presets = (struct preset_requests){0};
    loading->inherited = keys;
    const char *path = *name == '/' ? name : loading_join(loading, outer.folder, name);
    if (text != NULL) {
        // Errors that show only after the parse still quote it.
        const char *copy = loading_join(loading, config_setting_get_string(text), "");
        read_document(loading,
                      (struct source_file){path, folder_of(loading, path), text_of(copy), false});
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
    enum {
        INCLUDE,
        TEXT,
        VIA,
        EXCEPT_LIBRARY,
        DROPPED,
        DROPPED_FORMAT,
        LEVEL,
        EXCEPT_LEVEL,
        REPLAY,
        KEY_COUNT
    };
    static const char *const KEYS[] = {
        "include",        "text",  "via",          "except_library", "dropped",
        "dropped_format", "level", "except_level", "replay",         NULL};
    const config_setting_t *found[KEY_COUNT] = {0};
    read_keys(loading, group, "key beside include", KEYS, found);
    struct inherited_keys keys = {
        .via = read_pattern(loading, found[VIA]),
        .except_library = read_one_or_more(loading, found[EXCEPT_LIBRARY]),
        .dropped = read_destination(loading, found[DROPPED]),
        .dropped_format = read_shared_format(loading, found[DROPPED_FORMAT]),
        .except_level = read_level(loading, found[EXCEPT_LEVEL]),
        .replay = read_choice(loading, found[REPLAY]),
    };
    keys.level = read_level_or_auto(loading, found[LEVEL], &keys.has_auto_level);
    const char *name = read_string(loading, found[INCLUDE]);
    const unsigned line = line_of(found[INCLUDE]);
    if (loading->inherited != NULL) {
        load_fail(loading, line,
                  "an included file cannot include another; move this to the outer file");
    } else if (found[TEXT] != NULL && config_setting_get_string(found[TEXT]) == NULL) {
        load_fail(loading, line_of(found[TEXT]), "text takes one string; write text = \"...\";");
    } else if (name != NULL && loading->included_bytes <= MAX_INCLUDED_BYTES) {
        load_included(loading, line, name, found[TEXT], &keys);
        if (loading->included_bytes > MAX_INCLUDED_BYTES) {
            load_fail(loading, line, "more than 8 MiB are included; include fewer files");
        }
    }
}

// No built-in file includes another.
static bool is_include(const struct loading *loading, const config_setting_t *rule) {
    return !loading->source.is_trusted && config_setting_get_member(rule, "include") != NULL;
}

static void read_rules(struct loading *loading, const config_setting_t *list) {
    static const char FIX[] = "write rules = ( { match = \"...\"; action = \"drop\"; } );";
    if (list == NULL) {
        return;
    }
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
            load_fail(loading, line_of(rule), "a rule stands in braces; %s", FIX);
        } else if (is_include(loading, rule)) {
            read_include(loading, rule);
        } else {
            read_rule(loading, rule);
        }
    }
}

static void read_root(struct loading *loading, const config_setting_t *root) {
    const struct lists lists = read_settings(loading, root);
    read_presets(loading, lists.presets);
    read_rules(loading, lists.rules);
}

static void fail_on_syntax(struct loading *loading, const config_t *config,
                           const struct prepared *prepared) {
    const unsigned line = (unsigned)config_error_line(config);
    const char *error = config_error_text(config) != NULL ? config_error_text(config) : "error";
    if (prepared->first_long_string != 0 && prepared->first_long_string <= line) {
        fail_on_open_string(loading, prepared->first_long_string);
    } else if (strstr(error, "duplicate") != NULL) {
        load_fail(loading, line,
                  "a duplicate key; keep one of the two, and put all rules in one list");
    } else {
        load_fail(loading, line,
                  "%s; settings read key = value; and rules read "
                  "rules = ( { match = \"...\"; action = \"drop\"; }, { ... } );",
                  error);
    }
}

static void parse(struct loading *loading, const struct prepared *prepared) {
    config_t config;
    const enum parse_result result = libconfig_parse(&config, prepared->text.bytes);
    if (result == PARSED) {
        read_root(loading, config_root_setting(&config));
    } else if (result == PARSE_REFUSED) {
        fail_on_syntax(loading, &config, prepared);
    } else {
        checked(loading, NULL);
    }
    // This frees every parse, so an included file leaves it to the outer one.
    if (loading->inherited == NULL) {
        libconfig_finish();
    }
}

void read_document(struct loading *loading, struct source_file source) {
    loading_enter(loading, source);
    loading->included_bytes += loading->inherited != NULL ? source.text.length : 0;
    struct prepared prepared = {0};
    if (source.text.length > RULE_FILE_MAX_BYTES) {
        load_fail(loading, 0, "the file is larger than 1 MiB; is it a rule file? If so, split it");
    } else if (prepare_text(loading, &prepared)) {
        parse(loading, &prepared);
    }
    buffer_free(&prepared.text);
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
    if (loading->request->with_examples) {
        read_document(loading, (struct source_file){file->name, "", file->text, false});
    } else {
        loading_enter(loading, (struct source_file){file->name, "", file->text, true});
        config_setting_t *root = checked(loading, builtin_tree_create(file));
        if (root != NULL) {
            read_root(loading, root);
        }
        memory_free(root);
    }
    loading->file_rules = users_rules;
}
