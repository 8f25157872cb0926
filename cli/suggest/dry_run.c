#include "cli/suggest/dry_run.h"

#include "cli/report.h"

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    const struct dry_run *dry_run = context;
    // A rule that only copies a line, or that takes any line as floods does, says nothing about it.
    const bool is_left = rule == NULL || verdict == VERDICT_PASS || rule->copy || rule->is_fallback;
    while (bytes.length > 0) {
        const struct line line = line_first(bytes);
        const struct decision decision = {dry_run->origin, text_slice(bytes, 0, line.body),
                                          line.body < line.bytes.length, is_left ? NULL : rule,
                                          verdict};
        dry_run->handle(dry_run->context, &decision);
        bytes = text_from(bytes, line.bytes.length);
    }
}

// The only warning is about a slow regex, which here is a rule that takes nothing.
static void ignore_warning(void *context, struct text warning) {
    (void)context;
    (void)warning;
}

void dry_run_begin(struct dry_run *dry_run, struct ruleset *rules, enum stream stream,
                   decision_handler *handle, void *context) {
    *dry_run =
        (struct dry_run){.callbacks = OFFLINE_CALLBACKS, .handle = handle, .context = context};
    dry_run->callbacks.observe = observe;
    dry_run->callbacks.warn = ignore_warning;
    offline_begin(&dry_run->offline, rules, &dry_run->callbacks, stream, NULL);
}

void dry_run_lines(struct dry_run *dry_run, const struct origin *origin, struct text lines) {
    if (dry_run->origin != NULL && !origins_are_alike(origin, dry_run->origin)) {
        dry_run_finish(dry_run);
    }
    dry_run->origin = origin;
    dry_run->offline.caller = origin->is_forwarded ? (struct caller){0} : origin->caller;
    buffer_clear(&dry_run->input);
    buffer_append(&dry_run->input, lines);
    buffer_append_byte(&dry_run->input, '\n');
    require_memory(!dry_run->input.failed);
    engine_feed(&dry_run->offline.engine, buffer_text(&dry_run->input));
}

void dry_run_finish(struct dry_run *dry_run) {
    engine_finish(&dry_run->offline.engine);
}

void dry_run_free(struct dry_run *dry_run) {
    offline_free(&dry_run->offline);
    buffer_free(&dry_run->input);
}
