#include "recorder.h"

#include <stdio.h>
#include <stdlib.h>

const struct caller FROM_VENDOR = {.count = 1, .objects = (const char *const[]){"libvendor.so.1"}};
const struct caller FROM_OTHER = {.count = 1, .objects = (const char *const[]){"libother.so"}};
const struct caller FROM_PROGRAM = {
    .count = 1, .objects = (const char *const[]){"app"}, .starts_in_program = true};
const struct caller FROM_PYTHON = {
    .count = 1, .objects = (const char *const[]){"libpython3.11.so"}, .starts_in_language = true};
const struct caller FROM_CALLBACK = {.count = 1,
                                     .objects = (const char *const[]){"app", "libvendor.so.1"},
                                     .count_with_outer = 2,
                                     .starts_in_program = true,
                                     .has_library = true};

static size_t record_passed(void *context, struct text input) {
    struct recorder *recorder = context;
    const size_t taken = input.length < recorder->room ? input.length : recorder->room;
    recorder->room -= taken;
    buffer_append(&recorder->stream, text_slice(input, 0, taken));
    return taken;
}

static bool record_emitted(void *context, struct text text) {
    struct recorder *recorder = context;
    return buffer_append(&recorder->stream, text);
}

static bool record_sent(void *context, const struct destination *to,
                        const struct message *message) {
    struct recorder *recorder = context;
    if (recorder->destinations_fail) {
        return false;
    }
    recorder->last_message = *message;
    recorder->last_message.bytes = text_of("");
    if (to == recorder->engine.rules->dropped) {
        recorder->dropped_messages++;
        return buffer_append(&recorder->dropped, message->bytes);
    }
    return buffer_append(&recorder->routed, message->bytes);
}

static void record_warning(void *context, struct text line) {
    struct recorder *recorder = context;
    buffer_append(&recorder->warnings, line);
}

static void record_verdict(void *context, const struct rule *rule, enum verdict verdict,
                           struct text bytes) {
    (void)rule;
    struct recorder *recorder = context;
    buffer_append(&recorder->observed[verdict], bytes);
}

static struct stamp tell_stamp(void *context) {
    const struct recorder *recorder = context;
    return recorder->stamp;
}

static int64_t tell_time(void *context) {
    const struct recorder *recorder = context;
    return recorder->monotonic_ms;
}

static const struct caller *tell_caller(void *context) {
    const struct recorder *recorder = context;
    return recorder->caller;
}

static bool tell_if_filtered(void *context, struct text line) {
    const struct recorder *recorder = context;
    return recorder->filtered_before != NULL && text_equals(line, recorder->filtered_before);
}

static const struct engine_callbacks CALLBACKS = {
    .pass = record_passed,
    .emit = record_emitted,
    .send = record_sent,
    .warn = record_warning,
    .stamp = tell_stamp,
    .monotonic_ms = tell_time,
    .caller = tell_caller,
    .was_filtered = tell_if_filtered,
    .observe = record_verdict,
};

static void abort_on_error(void *context, const struct load_error *load_error) {
    (void)context;
    fprintf(stderr, "The test's own rules are wrong: %s:%u: %s\n%.*s\n", load_error->file,
            load_error->line, load_error->message, (int)load_error->source.length,
            load_error->source.bytes);
    abort();
}

struct ruleset *rules_from_request(struct load_request request) {
    request.report = abort_on_error;
    return load_rules(&request);
}

struct ruleset *rules_from_text(const char *text) {
    return rules_from_request((struct load_request){.text = text_of(text), .program = "app"});
}

void recorder_start(struct recorder *recorder, struct ruleset *rules) {
    *recorder = (struct recorder){
        .engine = {.rules = rules,
                   .workspace = &recorder->workspace,
                   .linebuf = &recorder->linebuf,
                   .callbacks = &CALLBACKS,
                   .context = recorder},
        .stamp = {.wall_ms = 0, .pid = 41, .tid = 42},
        .room = SIZE_MAX,
    };
}

void recorder_free(struct recorder *recorder) {
    linebuf_free(&recorder->linebuf);
    workspace_free(&recorder->workspace);
    buffer_free(&recorder->stream);
    buffer_free(&recorder->dropped);
    buffer_free(&recorder->routed);
    buffer_free(&recorder->warnings);
    for (size_t verdict = 0; verdict <= VERDICT_ROUTE; verdict++) {
        buffer_free(&recorder->observed[verdict]);
    }
}

size_t recorder_feed(struct recorder *recorder, struct text input) {
    // A copy of the exact size, so that a sanitizer sees a read past its end or after the call.
    char *copy = malloc(input.length > 0 ? input.length : 1);
    if (copy == NULL) {
        abort();
    }
    memcpy(copy, input.bytes, input.length);
    const size_t taken = engine_feed(&recorder->engine, (struct text){copy, input.length});
    free(copy);
    return taken;
}
