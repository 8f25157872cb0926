#include "cli/suggest/analysis.h"

#include "cli/report.h"
#include "loader/builtin.h"

#include <stdlib.h>

static void after_presets(void *context, const struct decision *decision) {
    struct stream_analysis *stream = context;
    if (decision->rule == NULL) {
        messages_add(&stream->messages, decision->origin, decision->line);
        return;
    }
    // The lines before and after this one are not one message.
    messages_finish(&stream->messages);
    const bool is_dropped = decision->verdict == VERDICT_DROP;
    stream->analysis->preset_lines += is_dropped && decision->ends_line;
    for (size_t i = 0; i < builtin_preset_count; i++) {
        if (decision->rule->file == builtin_presets[i].name) {
            stream->analysis->preset_applies[i] |= is_dropped || decision->rule->first > 0;
        }
    }
}

static void after_given_rules(void *context, const struct decision *decision) {
    struct stream_analysis *stream = context;
    if (decision->rule == NULL) {
        decision->origin->emitter->lines += origin_shows_library(decision->origin);
        dry_run_lines(&stream->presets, decision->origin, decision->line);
        return;
    }
    stream->analysis->given_lines += decision->ends_line;
    dry_run_finish(&stream->presets);
    messages_finish(&stream->messages);
}

struct analysis *analysis_create(const struct options *options, struct ruleset *given,
                                 struct ruleset *presets) {
    struct analysis *analysis = calloc(1, sizeof *analysis);
    bool *preset_applies = calloc(builtin_preset_count, sizeof *preset_applies);
    require_memory(analysis != NULL && preset_applies != NULL);
    analysis->options = options;
    analysis->given = given;
    analysis->presets = presets;
    analysis->preset_applies = preset_applies;
    analysis->table.mixes_errors = options->all;
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        struct stream_analysis *stream = &analysis->streams[i];
        stream->analysis = analysis;
        stream->messages.table = &analysis->table;
        stream->messages.only = options->only;
        dry_run_begin(&stream->given, given, i, after_given_rules, stream);
        dry_run_begin(&stream->presets, presets, i, after_presets, stream);
    }
    return analysis;
}

void analysis_free(struct analysis *analysis) {
    for (enum stream i = STREAM_STDOUT; i < STREAM_COUNT; i++) {
        dry_run_free(&analysis->streams[i].given);
        dry_run_free(&analysis->streams[i].presets);
    }
    ruleset_free(analysis->given);
    ruleset_free(analysis->presets);
    free(analysis->preset_applies);
    template_table_free(&analysis->table);
    free(analysis);
}

void analysis_add(struct analysis *analysis, enum stream stream, const struct origin *origin,
                  struct text line) {
    analysis->lines++;
    // No rule could take a longer line.
    if (line.length < LINE_LIMIT) {
        dry_run_lines(&analysis->streams[stream].given, origin, line);
    }
}

void analysis_end_stream(struct analysis *analysis, enum stream stream) {
    dry_run_finish(&analysis->streams[stream].given);
    dry_run_finish(&analysis->streams[stream].presets);
    messages_finish(&analysis->streams[stream].messages);
}
