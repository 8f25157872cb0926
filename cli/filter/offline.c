#include "cli/filter/offline.h"

#include "base/clock.h"
#include "cli/filter/outbox.h"
#include "engine/runtimes.h"

#include <unistd.h>

static size_t pass(void *context, struct text input) {
    (void)context;
    return input.length;
}

static bool emit(void *context, struct text text) {
    (void)context;
    (void)text;
    return true;
}

static bool send(void *context, const struct destination *to, const struct message *message) {
    (void)context;
    (void)to;
    (void)message;
    return true;
}

void offline_warn(void *context, struct text line) {
    (void)context;
    outbox_add(STREAM_STDERR, line);
    outbox_flush();
}

static struct stamp stamp(void *context) {
    const struct offline *offline = context;
    return (struct stamp){clock_wall_ms(), offline->pid, offline->pid};
}

static int64_t monotonic_ms(void *context) {
    (void)context;
    return clock_monotonic_ms();
}

static const struct caller *caller(void *context) {
    const struct offline *offline = context;
    return &offline->caller;
}

const struct engine_callbacks OFFLINE_CALLBACKS = {
    .pass = pass,
    .emit = emit,
    .send = send,
    .warn = offline_warn,
    .stamp = stamp,
    .monotonic_ms = monotonic_ms,
    .caller = caller,
};

void offline_begin(struct offline *offline, struct ruleset *rules,
                   const struct engine_callbacks *callbacks, enum stream stream,
                   const char *library) {
    *offline = (struct offline){
        .engine = {.rules = rules,
                   .workspace = &offline->workspace,
                   .linebuf = &offline->linebuf,
                   .callbacks = callbacks,
                   .context = offline},
        .linebuf.stream = stream,
        .library = library,
        .caller = {.count = library != NULL ? 1 : 0, .objects = &offline->library},
        .pid = getpid(),
    };
    if (library != NULL) {
        offline->caller.starts_in_language = object_kind_of(library) == OBJECT_LANGUAGE;
        offline->caller.has_library = !offline->caller.starts_in_language;
    }
}

void offline_free(struct offline *offline) {
    linebuf_free(&offline->linebuf);
    workspace_free(&offline->workspace);
}
