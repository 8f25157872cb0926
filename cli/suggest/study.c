#include "cli/suggest/study.h"

#include "cli/report.h"
#include "loader/builtin.h"

#include <stdlib.h>

static struct ruleset *load_presets(const char *list) {
    struct ruleset *rules = load_rules(&(struct load_request){.config = list});
    require_memory(rules != NULL);
    return rules;
}

// Not so those that would apply to any log, as they move or cap whatever is printed.
static bool knows_noise(const char *entry) {
    struct ruleset *rules = load_presets(entry);
    bool drops = false;
    bool routes = false;
    for (size_t i = 0; i < rules->count; i++) {
        drops |= rules->rules[i].action == ACTION_DROP;
        routes |= rules->rules[i].action == ACTION_ROUTE;
    }
    ruleset_free(rules);
    return drops && !routes;
}

void study_begin(struct study *study, struct ruleset *given, bool mixes_errors) {
    struct buffer list = {0};
    for (size_t i = 0; i < builtin_preset_count; i++) {
        char *entry = NULL;
        require_memory(asprintf(&entry, "%c%s", PRESET_MARK, builtin_presets[i].name) >= 0);
        if (knows_noise(entry)) {
            buffer_append_string(&list, list.length > 0 ? ":" : "");
            buffer_append_string(&list, entry);
        }
        free(entry);
    }
    require_memory(buffer_append_byte(&list, '\0') && !list.failed);
    study->given = given;
    study->presets = load_presets(list.bytes);
    study->preset_uses = calloc(builtin_preset_count + 1, sizeof *study->preset_uses);
    require_memory(study->preset_uses != NULL);
    study->template_table.mixes_errors = mixes_errors;
    buffer_free(&list);
}

void study_free(struct study *study) {
    ruleset_free(study->given);
    ruleset_free(study->presets);
    free(study->preset_uses);
    template_table_free(&study->template_table);
}

static void after_presets(void *context, const struct ruling *ruling) {
    struct study_linebuf *linebuf = context;
    if (ruling->rule == NULL) {
        messages_add(&linebuf->messages, ruling->origin, ruling->line);
        return;
    }
    // The lines before and after this one are not one message.
    messages_finish(&linebuf->messages);
    const bool is_dropped = ruling->verdict == VERDICT_DROP;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (ruling->rule->file == builtin_presets[i].name) {
            linebuf->study->preset_uses[i].applies |= is_dropped || ruling->rule->first > 0;
            linebuf->study->preset_uses[i].lines += is_dropped && ruling->ends_line;
        }
    }
}

static void after_given_rules(void *context, const struct ruling *ruling) {
    struct study_linebuf *linebuf = context;
    if (ruling->rule == NULL) {
        ruling->origin->printer->lines += origin_shows_library(ruling->origin);
        filter_run_lines(&linebuf->presets, ruling->origin, ruling->line);
        return;
    }
    linebuf->study->given_lines += ruling->ends_line;
    filter_run_finish(&linebuf->presets);
    messages_finish(&linebuf->messages);
}

struct study_linebuf *study_open_linebuf(struct study *study, enum stream stream) {
    struct study_linebuf *linebuf = calloc(1, sizeof *linebuf);
    require_memory(linebuf != NULL);
    linebuf->study = study;
    linebuf->messages.template_table = &study->template_table;
    filter_run_begin(&linebuf->given, study->given, stream, after_given_rules, linebuf);
    filter_run_begin(&linebuf->presets, study->presets, stream, after_presets, linebuf);
    return linebuf;
}

void study_add(struct study_linebuf *linebuf, const struct origin *origin, struct text line) {
    linebuf->study->lines++;
    // No rule could take a longer one.
    if (line.length < LINE_LIMIT) {
        filter_run_lines(&linebuf->given, origin, line);
    }
}

void study_close_linebuf(struct study_linebuf *linebuf) {
    filter_run_finish(&linebuf->given);
    filter_run_finish(&linebuf->presets);
    messages_finish(&linebuf->messages);
    filter_run_free(&linebuf->given);
    filter_run_free(&linebuf->presets);
    free(linebuf);
}
