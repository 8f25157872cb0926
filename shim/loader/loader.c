// Reads the sources of rules in their order, and applies the variables.
#include "loader/loader.h"

#include "base/environment.h"
#include "base/glob.h"
#include "base/memory.h"
#include "loader/document.h"
#include "loader/files.h"
#include "loader/relayed.h"
#include "loader/rule.h"
#include "loader/template.h"

struct load_request load_request_from_environment(void) {
    return (struct load_request){
        .config = environment_get("QUIET_CONFIG"),
        .drop = environment_get("QUIET_DROP"),
        .drop_library = environment_get("QUIET_DROP_LIBRARY"),
        .mute = environment_get("QUIET_MUTE"),
        .replay = environment_get("QUIET_REPLAY"),
        .record = environment_get("QUIET_RECORD"),
        .level = environment_get("QUIET_LEVEL"),
        .show = environment_get("QUIET_SHOW"),
        .service = environment_get("QUIET_SERVICE"),
        .home = environment_get("HOME"),
        .config_home = environment_get("XDG_CONFIG_HOME"),
    };
}

// Colons separate the entries, and empty ones are passed over.
static void load_list(struct loading *loading, const char *list) {
    for (list += strspn(list, ":"); *list != '\0'; list += strspn(list, ":")) {
        const size_t length = strcspn(list, ":");
        const char *entry = loading_copy(loading, (struct text){list, length});
        list += length;
        if (*entry == PRESET_MARK) {
            loading_enter(loading, (struct source_file){.name = entry});
            request_preset(loading, 0, entry + 1);
        } else {
            load_file(loading, entry);
        }
    }
}

static void add_drop_rules(struct loading *loading, const char *regexes) {
    for (const char *end = NULL; (end = strstr(regexes, DROP_SEPARATOR)) != NULL;) {
        add_drop_rule(loading, (struct text){regexes, (size_t)(end - regexes)});
        regexes = end + strlen(DROP_SEPARATOR);
    }
    add_drop_rule(loading, text_of(regexes));
}

static void load_default(struct loading *loading) {
    const char *path = find_default_file(loading);
    if (path != NULL) {
        load_file(loading, path);
    } else {
        load_builtin(loading, &builtin_default);
    }
}

// This is the order in which rules are tried.
static void load_sources(struct loading *loading) {
    const struct load_request *request = loading->request;
    if (request->text.bytes != NULL) {
        const char *folder = folder_of(loading, "");
        read_document(loading, (struct source_file){"text", folder, .text = request->text});
        load_requested_presets(loading);
    }
    if (request->drop != NULL) {
        add_drop_rules(loading, request->drop);
    }
    add_library_drop_rules(loading, request->drop_library ?: "");
    if (request->config != NULL) {
        load_list(loading, request->config);
    } else if (load_request_wants_default(request)) {
        load_default(loading);
    }
    load_requested_presets(loading);
    loading_enter(loading, (struct source_file){.name = "QUIET_MUTE"});
    request_mutes(loading, 0, request->mute ?: "");
    add_mute_rules(loading);
    load_fallback_presets(loading);
    if (request->record != NULL) {
        add_recording_rule(loading, request->record);
    }
}

static void apply_service(struct loading *loading, const char *name) {
    loading_enter(loading, (struct source_file){.name = "QUIET_SERVICE"});
    check_service_name(loading, 0, name);
    loading->set->service = loading_copy(loading, text_of(name));
}

static void apply_level(struct loading *loading, const char *word) {
    const int level = find_word(word, LEVEL_NAMES);
    if (level < 0) {
        loading_enter(loading, (struct source_file){.name = "QUIET_LEVEL"});
        fail_on_unknown(loading, 0, "level", word, LEVEL_NAMES);
    } else {
        loading->set->max_level = (enum level)level;
        loading->set->given_settings |= 1U << SETTING_MAX_LEVEL;
    }
}

static void apply_replay(struct loading *loading, const char *word) {
    static const char *const OFF_AND_ON[] = {"0",   "1",   "false", "true", "no",
                                             "yes", "off", "on",    NULL};
    const int index = find_word(word, OFF_AND_ON);
    if (index < 0) {
        loading_enter(loading, (struct source_file){.name = "QUIET_REPLAY"});
        load_fail(loading, 0, "\"%.80s\" is neither on nor off; use 1 or 0", word);
    }
    loading->set->replay = index % 2 == 1 ? CHOICE_ON : CHOICE_OFF;
}

static void apply_show(struct loading *loading, const char *globs) {
    const struct ruleset *set = loading->set;
    for (struct text item; glob_list_next(&globs, &item);) {
        const char *glob = loading_copy(loading, item);
        for (size_t i = 0; i < set->count; i++) {
            set->rules[i].shown |= glob_matches(glob, set->rules[i].tally->name);
        }
    }
}

static void build_prefilter(struct loading *loading) {
    struct ruleset *set = loading->set;
    struct regex **patterns = memory_allocate_zeroed(set->count, sizeof(struct regex *));
    if (patterns != NULL) {
        for (size_t i = 0; i < set->count; i++) {
            patterns[i] = set->rules[i].pattern;
        }
        set->prefilter = prefilter_create(patterns, set->count);
    }
    check_memory(loading, set->prefilter != NULL);
    memory_free(patterns);
}

static void free_working_memory(struct loading *loading) {
    buffer_free(&loading->presets.indexes);
    buffer_free(&loading->mutes);
    buffer_free(&loading->named_tallies);
    buffer_free(&loading->templates);
    regex_scratch_free(&loading->scratch);
}

struct ruleset *load_rules(const struct load_request *request) {
    struct loading loading = {.request = request, .set = ruleset_create(), .source.name = "rules"};
    if (!check_memory(&loading, loading.set != NULL)) {
        return NULL;
    }
    loading.next_tally = &loading.set->tallies;
    load_sources(&loading);
    check_template_names(&loading);
    check_dropped_format(&loading);
    if (request->level != NULL) {
        apply_level(&loading, request->level);
    }
    if (request->replay != NULL) {
        apply_replay(&loading, request->replay);
    }
    if (request->service != NULL) {
        apply_service(&loading, request->service);
    }
    if (loading.errors == 0) {
        for (size_t i = 0; i < loading.set->count; i++) {
            complete_rule(&loading.set->rules[i]);
        }
        apply_show(&loading, request->show ?: "");
        leave_rules_to_the_relay(&loading);
        build_prefilter(&loading);
        ruleset_select_program(loading.set, request->program);
    }
    free_working_memory(&loading);
    if (loading.errors > 0) {
        ruleset_free(loading.set);
        return NULL;
    }
    return loading.set;
}
