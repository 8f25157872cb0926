// The engine outside the shim, for text that has already been printed.
#pragma once

#include "engine/engine.h"

struct offline {
    struct engine engine;
    struct workspace workspace;
    struct linebuf linebuf;
    const char *library;
    struct caller caller;
    int64_t pid;
};

// Writes and sends nothing. A copy can replace any part; the context is always the `offline`.
extern const struct engine_callbacks OFFLINE_CALLBACKS;
void offline_warn(void *context, struct text line);

// `library` may be NULL. The `offline` must stay where it is from here on.
void offline_begin(struct offline *offline, struct ruleset *rules,
                   const struct engine_callbacks *callbacks, enum stream stream,
                   const char *library);
void offline_free(struct offline *offline);
