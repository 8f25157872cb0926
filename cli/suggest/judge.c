#include "cli/suggest/judge.h"

#include "cli/report.h"

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    const struct filter_run *filter_run = context;
    // A rule that copies lines, or caps any line at all, has not said that they are wanted.
    const bool is_left = rule == NULL || verdict == VERDICT_PASS || rule->copy ||
                         (rule->first > 0 && rule->pattern == NULL);
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const struct ruling ruling = {filter_run->origin, text_slice(bytes, 0, line.body),
                                      line.body < line.bytes.length, is_left ? NULL : rule,
                                      verdict};
        filter_run->handle(filter_run->context, &ruling);
        bytes = text_from(bytes, line.bytes.length);
    }
}

void filter_run_begin(struct filter_run *filter_run, struct ruleset *rules, enum stream stream,
                      ruling_handler *handle, void *context) {
    *filter_run =
        (struct filter_run){.callbacks = OFFLINE_CALLBACKS, .handle = handle, .context = context};
    filter_run->callbacks.observe = observe;
    offline_begin(&filter_run->offline, rules, &filter_run->callbacks, stream, NULL);
}

void filter_run_lines(struct filter_run *filter_run, const struct origin *origin,
                      struct text lines) {
    if (filter_run->origin != NULL && !origins_are_alike(origin, filter_run->origin)) {
        filter_run_finish(filter_run);
    }
    filter_run->origin = origin;
    filter_run->offline.caller = origin->is_forwarded ? (struct caller){0} : origin->caller;
    buffer_clear(&filter_run->input);
    buffer_append(&filter_run->input, lines);
    buffer_append_byte(&filter_run->input, '\n');
    require_memory(!filter_run->input.failed);
    if (filter_run->offline.engine.rules == NULL) {
        observe(filter_run, NULL, VERDICT_PASS, buffer_text(&filter_run->input));
    } else {
        engine_feed(&filter_run->offline.engine, buffer_text(&filter_run->input));
    }
}

void filter_run_finish(struct filter_run *filter_run) {
    if (filter_run->offline.engine.rules != NULL) {
        engine_finish(&filter_run->offline.engine);
    }
}

void filter_run_free(struct filter_run *filter_run) {
    offline_free(&filter_run->offline);
    buffer_free(&filter_run->input);
}
