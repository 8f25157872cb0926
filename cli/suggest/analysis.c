#include "cli/suggest/analysis.h"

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

void analysis_begin(struct analysis *analysis, struct ruleset *given, bool mixes_errors) {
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
    analysis->given = given;
    analysis->presets = load_presets(list.bytes);
    analysis->preset_uses = calloc(builtin_preset_count + 1, sizeof *analysis->preset_uses);
    require_memory(analysis->preset_uses != NULL);
    analysis->template_table.mixes_errors = mixes_errors;
    buffer_free(&list);
}

void analysis_free(struct analysis *analysis) {
    ruleset_free(analysis->given);
    ruleset_free(analysis->presets);
    free(analysis->preset_uses);
    template_table_free(&analysis->template_table);
}

static void after_presets(void *context, const struct decision *decision) {
    struct stream_analysis *stream_analysis = context;
    if (decision->rule == NULL) {
        messages_add(&stream_analysis->messages, decision->origin, decision->line);
        return;
    }
    // The lines before and after this one are not one message.
    messages_finish(&stream_analysis->messages);
    const bool is_dropped = decision->verdict == VERDICT_DROP;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (decision->rule->file == builtin_presets[i].name) {
            stream_analysis->analysis->preset_uses[i].applies |=
                is_dropped || decision->rule->first > 0;
            stream_analysis->analysis->preset_uses[i].lines += is_dropped && decision->ends_line;
        }
    }
}

static void after_given_rules(void *context, const struct decision *decision) {
    struct stream_analysis *stream_analysis = context;
    if (decision->rule == NULL) {
        decision->origin->emitter->lines += origin_shows_library(decision->origin);
        dry_run_lines(&stream_analysis->presets, decision->origin, decision->line);
        return;
    }
    stream_analysis->analysis->given_lines += decision->ends_line;
    dry_run_finish(&stream_analysis->presets);
    messages_finish(&stream_analysis->messages);
}

struct stream_analysis *analysis_open_stream(struct analysis *analysis, enum stream stream) {
    struct stream_analysis *stream_analysis = calloc(1, sizeof *stream_analysis);
    require_memory(stream_analysis != NULL);
    stream_analysis->analysis = analysis;
    stream_analysis->messages.template_table = &analysis->template_table;
    dry_run_begin(&stream_analysis->given, analysis->given, stream, after_given_rules,
                  stream_analysis);
    dry_run_begin(&stream_analysis->presets, analysis->presets, stream, after_presets,
                  stream_analysis);
    return stream_analysis;
}

void analysis_add(struct stream_analysis *stream_analysis, const struct origin *origin,
                  struct text line) {
    stream_analysis->analysis->lines++;
    // No rule could take a longer one.
    if (line.length < LINE_LIMIT) {
        dry_run_lines(&stream_analysis->given, origin, line);
    }
}

void analysis_close_stream(struct stream_analysis *stream_analysis) {
    dry_run_finish(&stream_analysis->given);
    dry_run_finish(&stream_analysis->presets);
    messages_finish(&stream_analysis->messages);
    dry_run_free(&stream_analysis->given);
    dry_run_free(&stream_analysis->presets);
    free(stream_analysis);
}
