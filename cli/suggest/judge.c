#include "cli/suggest/judge.h"

#include "cli/report.h"

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    const struct judge *judge = context;
    // A rule that copies lines, or caps any line at all, has not said that they are wanted.
    const bool is_left = rule == NULL || verdict == VERDICT_PASS || rule->copy ||
                         (rule->first > 0 && rule->pattern == NULL);
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const struct ruling ruling = {judge->origin, text_slice(bytes, 0, line.body),
                                      line.body < line.bytes.length, is_left ? NULL : rule,
                                      verdict};
        judge->handle(judge->context, &ruling);
        bytes = text_from(bytes, line.bytes.length);
    }
}

void judge_begin(struct judge *judge, struct ruleset *rules, enum stream stream,
                 ruling_handler *handle, void *context) {
    *judge = (struct judge){.callbacks = OFFLINE_CALLBACKS, .handle = handle, .context = context};
    judge->callbacks.observe = observe;
    offline_begin(&judge->offline, rules, &judge->callbacks, stream, NULL);
}

void judge_lines(struct judge *judge, const struct origin *origin, struct text lines) {
    if (judge->origin != NULL && !origins_are_alike(origin, judge->origin)) {
        judge_finish(judge);
    }
    judge->origin = origin;
    judge->offline.caller = origin->is_forwarded ? (struct caller){0} : origin->caller;
    buffer_clear(&judge->input);
    buffer_append(&judge->input, lines);
    buffer_append_byte(&judge->input, '\n');
    require_memory(!judge->input.failed);
    if (judge->offline.engine.rules == NULL) {
        observe(judge, NULL, VERDICT_PASS, buffer_text(&judge->input));
    } else {
        engine_feed(&judge->offline.engine, buffer_text(&judge->input));
    }
}

void judge_finish(struct judge *judge) {
    if (judge->offline.engine.rules != NULL) {
        engine_finish(&judge->offline.engine);
    }
}

void judge_free(struct judge *judge) {
    offline_free(&judge->offline);
    buffer_free(&judge->input);
}
