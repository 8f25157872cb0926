#include "loader/document.h"

#include "loader/builtin.h"
#include "loader/destination.h"
#include "loader/libconfig_support.h"
#include "loader/prepare.h"
#include "loader/rule.h"

enum key {
    RULES,
    PRESETS,
    MAX_LEVEL,
    DROPPED,
    SUMMARY,
    SCOPE,
    HOLD_MS,
    WHOLE_LINES,
    SERVICE,
    KEY_COUNT
};

static const char *const KEYS[] = {
    "rules", "presets", "max_level",   "dropped", "summary",
    "scope", "hold_ms", "whole_lines", "service", NULL,
};
static const char *const SCOPES[] = {"log", "all", NULL};

enum {
    MOST_HOLD_MS = 24 * 60 * 60 * 1000,
    MOST_PRESETS = 255
};

void request_preset(struct loading *loading, unsigned line, const char *name) {
    const char *names[MOST_PRESETS + 1] = {0};
    for (size_t i = 0; i < builtin_preset_count && i < MOST_PRESETS; i++) {
        names[i] = builtin_presets[i].name;
    }
    const int index = find_word(name, names);
    const struct text requested = buffer_text(&loading->presets);
    if (index < 0) {
        complain_of_unknown(loading, line, "preset", name, names);
    } else if (memchr(requested.bytes, index, requested.length) == NULL) {
        buffer_append_byte(&loading->presets, (char)index);
    }
}

void check_service_name(struct loading *loading, unsigned line, const char *name) {
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.@";
    const size_t length = strlen(name);
    if (length > SERVICE_NAME_MOST || strspn(name, ALLOWED) < length || strspn(name, "-.") > 0) {
        complain(loading, line,
                 "\"%.80s\" cannot name a service; use up to %d letters, digits and _-.@, "
                 "and do not start with - or .",
                 name, SERVICE_NAME_MOST);
    }
}

static void read_presets(struct loading *loading, const config_setting_t *list) {
    if (is_list_of_strings(loading, list)) {
        for (int i = 0; i < config_setting_length(list); i++) {
            request_preset(loading, line_of(list), config_setting_get_string_elem(list, i));
        }
    }
}

static void read_rules(struct loading *loading, const config_setting_t *list) {
    static const char MEND[] = "write rules = ( { match = \"...\"; action = \"drop\"; } );";
    if (list == NULL) {
        return;
    }
    if (!config_setting_is_list(list) && !config_setting_is_array(list)) {
        complain(loading, line_of(list), "rules takes a list in round brackets; %s", MEND);
        return;
    }
    const unsigned count = (unsigned)config_setting_length(list);
    if (count > RULES_MOST - loading->file_rules) {
        complain(loading, line_of(list), "more than 10,000 rules; merge or remove some");
        return;
    }
    loading->file_rules += count;
    for (unsigned i = 0; i < count; i++) {
        const config_setting_t *rule = config_setting_get_elem(list, i);
        if (config_setting_is_group(rule)) {
            read_rule(loading, rule);
        } else {
            complain(loading, line_of(rule), "a rule stands in braces; %s", MEND);
        }
    }
}

// A later file's settings are checked, but the first file to give one wins.
static bool takes_effect(struct loading *loading, const config_setting_t *const *found,
                         enum key key) {
    const bool first = found[key] != NULL && (loading->settings_seen & 1U << key) == 0;
    loading->settings_seen |= first ? 1U << key : 0;
    return first;
}

static void read_settings(struct loading *loading, const config_setting_t *const *found) {
    struct ruleset *set = loading->set;
    const int max_level = read_word(loading, found[MAX_LEVEL], LEVEL_NAMES, LEVEL_INFO);
    const struct destination *dropped = read_destination(loading, found[DROPPED]);
    const struct destination *summary = read_destination(loading, found[SUMMARY]);
    const bool scope_all = read_word(loading, found[SCOPE], SCOPES, 0) == 1;
    const int hold_ms = read_integer(loading, found[HOLD_MS], 0, MOST_HOLD_MS, 0);
    const bool whole_lines = read_switch(loading, found[WHOLE_LINES]);
    const char *service = read_string(loading, found[SERVICE]);
    if (service != NULL) {
        check_service_name(loading, line_of(found[SERVICE]), service);
    }
    if (takes_effect(loading, found, MAX_LEVEL)) {
        set->max_level = (enum level)max_level;
    }
    if (takes_effect(loading, found, DROPPED)) {
        set->dropped = dropped;
    }
    if (takes_effect(loading, found, SUMMARY)) {
        set->summary = summary;
    }
    if (takes_effect(loading, found, SCOPE)) {
        set->scope_all = scope_all;
    }
    if (takes_effect(loading, found, HOLD_MS)) {
        set->hold_ms = hold_ms;
    }
    if (takes_effect(loading, found, WHOLE_LINES)) {
        set->whole_lines = whole_lines;
    }
    if (takes_effect(loading, found, SERVICE)) {
        set->service = service;
    }
}

static void complain_of_syntax(struct loading *loading, const config_t *config,
                               const struct prepared *prepared) {
    const unsigned line = (unsigned)config_error_line(config);
    const char *error = config_error_text(config) != NULL ? config_error_text(config) : "error";
    if (prepared->first_long_string != 0 && prepared->first_long_string <= line) {
        complain_of_open_string(loading, prepared->first_long_string);
    } else if (strstr(error, "duplicate") != NULL) {
        complain(loading, line,
                 "a duplicate key; keep one of the two, and put all rules in one list");
    } else {
        complain(loading, line,
                 "%s; settings read key = value; and rules read "
                 "rules = ( { match = \"...\"; action = \"drop\"; }, { ... } );",
                 error);
    }
}

static void parse(struct loading *loading, const struct prepared *prepared) {
    config_t config;
    const enum parse_result result = libconfig_parse(&config, prepared->text.bytes);
    if (result == PARSED) {
        const config_setting_t *found[KEY_COUNT] = {0};
        read_keys(loading, config_root_setting(&config), "setting", KEYS, found);
        read_settings(loading, found);
        read_presets(loading, found[PRESETS]);
        read_rules(loading, found[RULES]);
    } else if (result == PARSE_REFUSED) {
        complain_of_syntax(loading, &config, prepared);
    } else {
        checked(loading, NULL);
    }
    libconfig_finish();
}

void read_document(struct loading *loading, struct source source) {
    loading_enter(loading, source);
    struct prepared prepared = {0};
    if (source.text.length > RULE_FILE_MOST_BYTES) {
        complain(loading, 0, "the file is larger than 1 MiB; is it a rule file? If so, split it");
    } else if (prepare_text(loading, &prepared)) {
        parse(loading, &prepared);
    }
    buffer_free(&prepared.text);
}
