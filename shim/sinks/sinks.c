#include "sinks/sinks.h"

#include "base/memory.h"
#include "sinks/host.h"
#include "sinks/sink.h"

#include <errno.h>

struct sinks {
    const struct ruleset *rules;
    const struct sinks_callbacks *callbacks;
    struct sink each[];
};

struct sinks *sinks_create(const struct ruleset *rules, const struct sinks_callbacks *callbacks) {
    struct sinks *sinks =
        memory_allocate_zeroed(1, sizeof *sinks + rules->destination_count * sizeof(struct sink));
    if (sinks == NULL) {
        return NULL;
    }
    sinks->rules = rules;
    sinks->callbacks = callbacks;
    for (struct destination *to = rules->destinations; to != NULL; to = to->next) {
        to->sink = &sinks->each[to->index];
        to->sink->destination = to;
        to->sink->program = rules->program;
    }
    return sinks;
}

static bool same_string(const char *one, const char *other) {
    return strcmp(one ?: "", other ?: "") == 0;
}

static bool same_place(const struct destination *one, const struct destination *other) {
    return one->kind == other->kind && same_string(one->folder, other->folder) &&
           same_string(one->path, other->path);
}

static void take_over(struct sink *next, struct sink *old) {
    next->warned = old->warned;
    if (!lock_acquire(&old->lock, LOCK_TIMEOUT_MS)) {
        return;
    }
    if (descriptor_is_ours(&old->descriptor)) {
        descriptor_copy(&next->descriptor, &old->descriptor);
    }
    next->is_stalled = old->is_stalled;
    next->is_stream = old->is_stream;
    next->is_short_of_room = old->is_short_of_room;
    next->ends_mid_line = old->ends_mid_line;
    lock_release(&old->lock);
}

void sinks_take_over(struct sinks *next, struct sinks *old) {
    for (const struct destination *to = next->rules->destinations; to != NULL; to = to->next) {
        const struct destination *same = old->rules->destinations;
        while (same != NULL && !same_place(same, to)) {
            same = same->next;
        }
        if (same != NULL) {
            take_over(&next->each[to->index], &old->each[same->index]);
        }
    }
}

void sinks_free(struct sinks *sinks) {
    for (size_t i = 0; sinks != NULL && i < sinks->rules->destination_count; i++) {
        descriptor_close(&sinks->each[i].descriptor);
        buffer_free(&sinks->each[i].scratch);
    }
    memory_free(sinks);
}

static int deliver(const struct sinks *sinks, struct sink *sink, const struct message *message,
                   void *context) {
    const enum destination_kind kind = sink->destination->kind;
    if (kind == TO_STDOUT || kind == TO_STDERR) {
        const enum stream stream = kind == TO_STDOUT ? STREAM_STDOUT : STREAM_STDERR;
        return sinks->callbacks->write_stream(context, stream, message->bytes);
    }
    if (kind == TO_HOST) {
        return host_send(sink->destination, message);
    }
    if (!lock_acquire(&sink->lock, LOCK_TIMEOUT_MS)) {
        return EAGAIN;
    }
    int error = 0;
    if (kind == TO_FILE) {
        error = file_send(sink, message);
    } else {
        error = kind == TO_SYSLOG ? syslog_send(sink, message) : journal_send(sink, message);
    }
    buffer_trim(&sink->scratch);
    lock_release(&sink->lock);
    return error;
}

static const char *reason_for(const struct sink *sink, int error) {
    if (error == EAGAIN) {
        return "it is full, or its reader is not keeping up";
    }
    if (error == EBADF && sink->destination->kind == TO_STDOUT) {
        return "this process's stdout is closed or is not the log";
    }
    if (error == ENOTCONN && sink->destination->kind == TO_HOST) {
        return "only a program that has loaded the library can read it";
    }
    // Unlike strerror, this neither translates nor allocates.
    const char *description = strerrordesc_np(error);
    return description != NULL ? description : "unknown error";
}

static void warn_once(const struct sinks *sinks, struct sink *sink, int error, void *context) {
    if (atomic_exchange(&sink->warned, true)) {
        return;
    }
    struct buffer line = {0};
    buffer_append_string(&line, "quiet: cannot write to ");
    buffer_append_string(&line, sink->destination->name);
    buffer_append_string(&line, ": ");
    buffer_append_string(&line, reason_for(sink, error));
    buffer_append_string(&line, "; such messages stay on their own stream\n");
    if (!line.failed) {
        sinks->callbacks->warn(context, buffer_text(&line));
    }
    buffer_free(&line);
}

bool sinks_send(struct sinks *sinks, const struct destination *to, const struct message *message,
                void *context) {
    struct sink *sink = to->sink;
    const int error = deliver(sinks, sink, message, context);
    if (error != 0) {
        warn_once(sinks, sink, error, context);
    }
    return error == 0;
}

void sinks_send_summary(struct sinks *sinks, void *context) {
    if (sinks->rules->summary == NULL) {
        return;
    }
    struct buffer lines = {0};
    for (size_t i = 0; i < sinks->rules->layer_count; i++) {
        engine_summarize(sinks->rules->layers[i], &lines);
    }
    struct text rest = lines.failed ? text_of("") : buffer_text(&lines);
    while (rest.length > 0) {
        const char *end = memchr(rest.bytes, '\n', rest.length);
        const struct message message = {
            .bytes = text_slice(rest, 0, (size_t)(end - rest.bytes) + 1),
            .rule = "",
            .level = LEVEL_INFO,
            .stream = STREAM_STDERR,
            .library = "",
        };
        if (!sinks_send(sinks, sinks->rules->summary, &message, context)) {
            sinks->callbacks->warn(context, message.bytes);
        }
        rest = text_from(rest, message.bytes.length);
    }
    buffer_free(&lines);
}

void sinks_after_fork(struct sinks *sinks) {
    host_queue_after_fork();
    for (size_t i = 0; i < sinks->rules->destination_count; i++) {
        struct sink *sink = &sinks->each[i];
        lock_reset(&sink->lock);
        // The parent's file must not be taken for a rotated one of the child's.
        if (sink->destination->kind == TO_FILE && strstr(sink->destination->path, "{pid}")) {
            descriptor_close(&sink->descriptor);
        }
    }
}
