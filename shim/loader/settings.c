#include "loader/settings.h"

#include "loader/destination.h"
#include "loader/mute.h"
#include "loader/template.h"

enum key {
    RULES,
    PRESETS,
    MAX_LEVEL,
    DROPPED,
    DROPPED_FORMAT,
    SUMMARY,
    SCOPE,
    HOLD_MS,
    WHOLE_LINES,
    SERVICE,
    MUTE,
    REPLAY,
    KEY_COUNT
};

static const char *const KEYS[] = {
    "rules",   "presets",     "max_level", "dropped", "dropped_format", "summary", "scope",
    "hold_ms", "whole_lines", "service",   "mute",    "replay",         NULL,
};
static const char *const SCOPES[] = {"log", "all", NULL};

enum {
    MAX_HOLD_MS = 24 * 60 * 60 * 1000
};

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

// A later file's settings are checked, but the first file to give one wins.
static bool takes_effect(struct loading *loading, const config_setting_t *const *found,
                         enum key key) {
    const bool first = found[key] != NULL && (loading->settings_seen & 1U << key) == 0;
    loading->settings_seen |= first ? 1U << key : 0;
    return first;
}

static void read_destinations(struct loading *loading, const config_setting_t *const *found) {
    struct ruleset *set = loading->set;
    const struct destination *dropped = read_destination(loading, found[DROPPED]);
    const struct format *dropped_format = read_shared_format(loading, found[DROPPED_FORMAT]);
    const struct destination *summary = read_destination(loading, found[SUMMARY]);
    if (takes_effect(loading, found, DROPPED)) {
        set->dropped = dropped;
    }
    if (takes_effect(loading, found, DROPPED_FORMAT)) {
        set->dropped_format = dropped_format;
        loading->dropped_format_source = loading->source;
        loading->dropped_format_line = line_of(found[DROPPED_FORMAT]);
    }
    if (takes_effect(loading, found, SUMMARY)) {
        set->summary = summary;
    }
}

static void read_behaviour(struct loading *loading, const config_setting_t *const *found) {
    struct ruleset *set = loading->set;
    const int max_level = read_word(loading, found[MAX_LEVEL], LEVEL_NAMES, LEVEL_INFO);
    const bool scope_all = read_word(loading, found[SCOPE], SCOPES, 0) == 1;
    const int hold_ms = read_integer(loading, found[HOLD_MS], 0, MAX_HOLD_MS, 0);
    const bool whole_lines = read_switch(loading, found[WHOLE_LINES]);
    const char *service = read_string(loading, found[SERVICE]);
    if (service != NULL) {
        check_service_name(loading, line_of(found[SERVICE]), service);
    }
    if (takes_effect(loading, found, MAX_LEVEL)) {
        set->max_level = (enum level)max_level;
        set->given_settings |= GIVES_MAX_LEVEL;
    }
    if (takes_effect(loading, found, SCOPE)) {
        set->scope_all = scope_all;
        set->given_settings |= GIVES_SCOPE;
    }
    if (takes_effect(loading, found, HOLD_MS)) {
        set->hold_ms = hold_ms;
        set->given_settings |= GIVES_HOLD_MS;
    }
    if (takes_effect(loading, found, WHOLE_LINES)) {
        set->whole_lines = whole_lines;
        set->given_settings |= GIVES_WHOLE_LINES;
    }
    if (takes_effect(loading, found, SERVICE)) {
        set->service = service;
    }
}

static void read_mute_and_replay(struct loading *loading, const config_setting_t *const *found) {
    const struct string_list values = read_one_or_more(loading, found[MUTE]);
    for (size_t i = 0; i < values.count; i++) {
        request_mute(loading, line_of(found[MUTE]), values.items[i]);
    }
    const enum choice replay = read_choice(loading, found[REPLAY]);
    if (takes_effect(loading, found, REPLAY)) {
        loading->replay = replay;
    }
}

struct lists read_settings(struct loading *loading, const config_setting_t *root) {
    const config_setting_t *found[KEY_COUNT] = {0};
    read_keys(loading, root, "setting", KEYS, found);
    read_destinations(loading, found);
    read_behaviour(loading, found);
    read_mute_and_replay(loading, found);
    return (struct lists){found[RULES], found[PRESETS]};
}

void check_settings(struct loading *loading) {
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
