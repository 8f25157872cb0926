#include "api/filter.h"

#include "base/clock.h"
#include "base/signals.h"
#include "output/thread.h"
#include "rules/current.h"
#include "stack/stack.h"

#include <stdlib.h>

enum {
    MAX_NAMES = 64
};

// The context of the engine's callbacks.
struct filter_run {
    struct active_rules *rules;
    struct caller caller;
    struct buffer *kept;
};

void filter_list_stack(struct buffer *names) {
    const struct caller *caller = stack_caller(true);
    for (size_t i = 0; caller != NULL && i < caller->count_with_outer; i++) {
        buffer_append_string(names, i > 0 ? "/" : "");
        buffer_append_string(names, caller->objects[i]);
    }
}

static bool has_via_for(const struct ruleset *rules, const struct caller *caller) {
    for (size_t layer = 0; layer < rules->layer_count; layer++) {
        const struct ruleset *set = rules->layers[layer];
        for (size_t i = 0; i < set->count; i++) {
            const struct rule *rule = &set->rules[i];
            if (rule->via != NULL && decide_by_caller(rule, caller)) {
                return true;
            }
        }
    }
    return false;
}

static bool emit(void *run, struct text text) {
    return buffer_append(((struct filter_run *)run)->kept, text);
}

static size_t pass(void *run, struct text input) {
    return emit(run, input) ? input.length : 0;
}

static void keep_warning(void *run, struct text line) {
    emit(run, line);
}

static bool send_message(void *context, const struct destination *to,
                         const struct message *message) {
    struct filter_run *run = context;
    return message->stays ? emit(run, message->bytes)
                          : sinks_send(run->rules->sinks, to, message, NULL);
}

static struct stamp stamp(void *run) {
    (void)run;
    return (struct stamp){clock_wall_ms(), getpid(), gettid()};
}

static int64_t monotonic_ms(void *run) {
    (void)run;
    return clock_monotonic_ms();
}

static const struct caller *caller_of(void *run) {
    return &((struct filter_run *)run)->caller;
}

static const struct engine_callbacks CALLBACKS = {
    .pass = pass,
    .emit = emit,
    .send = send_message,
    .warn = keep_warning,
    .stamp = stamp,
    .monotonic_ms = monotonic_ms,
    .caller = caller_of,
};

// Signals are blocked because a handler that prints would use the same workspace.
static void run_engine(struct filter_run *run, enum stream stream, struct text text) {
    struct linebuf linebuf = {.stream = stream};
    struct engine engine = {
        .rules = run->rules->rules,
        .workspace = thread_workspace(),
        .linebuf = &linebuf,
        .callbacks = &CALLBACKS,
        .context = run,
    };
    sigset_t previous;
    signals_block_all(&previous);
    engine_feed(&engine, text);
    engine_finish(&engine);
    signals_restore(&previous);
    linebuf_free(&linebuf);
}

bool filter_text(int descriptor, const char *stack, const char *text, struct buffer *kept) {
    // The names serve only `via`. The printer stays unknown, so `library` never takes the text.
    const char *names[MAX_NAMES];
    struct filter_run run = {.rules = current_rules_ref(), .caller.objects = names, .kept = kept};
    char *copy = strdup(stack);
    for (char *rest = copy;
         rest != NULL && *rest != '\0' && run.caller.count_with_outer < MAX_NAMES;) {
        names[run.caller.count_with_outer++] = strsep(&rest, "/");
    }
    run.caller.has_library = run.caller.count_with_outer > 0;
    const bool applies = run.rules != NULL && thread_workspace() != NULL &&
                         has_via_for(run.rules->rules, &run.caller);
    if (applies) {
        run_engine(&run, descriptor == STDOUT_FILENO ? STREAM_STDOUT : STREAM_STDERR,
                   text_of(text));
    }
    free(copy);
    active_rules_unref(run.rules);
    return applies;
}
