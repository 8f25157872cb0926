#include "cli/filter/stream_filter.h"

#include "base/clock.h"
#include "cli/filter/encoding.h"
#include "cli/filter/outbox.h"
#include "cli/report.h"

static size_t pass(void *context, struct text input) {
    const struct stream_filter *stream_filter = context;
    outbox_add(stream_filter->output, input);
    return input.length;
}

static bool emit(void *context, struct text text) {
    pass(context, text);
    return true;
}

static bool send(void *context, const struct destination *to, const struct message *message) {
    const struct stream_filter *stream_filter = context;
    if (message->stays) {
        const bool is_own = message->stream == stream_filter->offline.linebuf.stream;
        outbox_add_line(is_own ? stream_filter->output : message->stream, message->bytes);
        return true;
    }
    return sinks_send(stream_filter->sinks, to, message, context);
}

// Written at once, since the message stays on its own stream if this fails.
static int write_stream(void *context, enum stream stream, struct text bytes) {
    (void)context;
    outbox_add(stream, bytes);
    outbox_flush();
    return outbox_error(stream);
}

const struct sinks_callbacks *stream_filter_sinks_callbacks(void) {
    static struct sinks_callbacks callbacks;
    callbacks =
        (struct sinks_callbacks){.write_stream = write_stream, .warn = OFFLINE_CALLBACKS.warn};
    return &callbacks;
}

struct sinks *stream_filter_create_sinks(const struct ruleset *rules) {
    struct sinks *sinks = sinks_create(rules, stream_filter_sinks_callbacks());
    require_memory(sinks != NULL);
    return sinks;
}

void stream_filter_conclude(struct stream_filter *stream_filter) {
    engine_send_notices(&stream_filter->offline.engine);
    outbox_flush();
    sinks_send_summary(stream_filter->sinks, NULL);
}

void stream_filter_begin(struct stream_filter *stream_filter, struct ruleset *rules,
                         struct sinks *sinks, enum stream stream, const char *library) {
    *stream_filter =
        (struct stream_filter){.callbacks = OFFLINE_CALLBACKS, .sinks = sinks, .output = stream};
    stream_filter->callbacks.pass = pass;
    stream_filter->callbacks.emit = emit;
    stream_filter->callbacks.send = send;
    offline_begin(&stream_filter->offline, rules, &stream_filter->callbacks, stream, library);
}

// Returns what is left to filter.
static struct text take_start(struct stream_filter *stream_filter, struct text start) {
    if (is_utf16(start)) {
        report_note(UTF16_ADVICE);
        stream_filter->sniffer.binary = true;
    }
    const size_t mark = utf8_mark_length(start);
    pass(stream_filter, text_slice(start, 0, mark));
    return text_from(start, mark);
}

static void count_time(struct stream_filter *stream_filter) {
    const int hold_ms = stream_filter->offline.engine.rules->hold_ms;
    const int64_t now_ms = clock_monotonic_ms();
    const int64_t elapsed_ms = now_ms - stream_filter->counted_until_ms;
    const int tick_ms = elapsed_ms < INT32_MAX ? (int)elapsed_ms : INT32_MAX;
    stream_filter->counted_until_ms = now_ms;
    policy_add_tick(&stream_filter->waiting.line_ms, tick_ms, hold_ms);
    policy_add_tick(&stream_filter->waiting.idle_ms, tick_ms, hold_ms);
}

static void filter(struct stream_filter *stream_filter, struct text bytes) {
    struct engine *engine = &stream_filter->offline.engine;
    engine_feed(engine, bytes);
    count_time(stream_filter);
    stream_filter->waiting.idle_ms = 0;
    if (linebuf_unfinished_length(engine->linebuf) <= bytes.length) {
        stream_filter->waiting.line_ms = 0;
    }
}

static bool take(void *context, struct text bytes) {
    struct stream_filter *stream_filter = context;
    struct engine *engine = &stream_filter->offline.engine;
    if (!stream_filter->has_begun) {
        stream_filter->has_begun = true;
        bytes = take_start(stream_filter, bytes);
    }
    if (engine->linebuf->stream == STREAM_STDOUT) {
        binary_sniff(&stream_filter->sniffer, bytes);
    }
    if (engine->rules == NULL) {
        pass(stream_filter, bytes);
    } else if (stream_filter->sniffer.binary) {
        engine_release(engine);
        pass(stream_filter, bytes);
    } else {
        filter(stream_filter, bytes);
    }
    outbox_flush();
    return outbox_error(stream_filter->output) == 0;
}

static void end(void *context) {
    struct stream_filter *stream_filter = context;
    if (stream_filter->offline.engine.rules != NULL) {
        engine_finish(&stream_filter->offline.engine);
    }
    outbox_flush();
    stream_filter->sniffer = (struct binary_sniffer){0};
    stream_filter->has_begun = false;
}

static int idle(void *context) {
    struct stream_filter *stream_filter = context;
    struct engine *engine = &stream_filter->offline.engine;
    struct waiting *waiting = &stream_filter->waiting;
    waiting->has_line = linebuf_unfinished_length(engine->linebuf) > 0;
    waiting->has_block = linebuf_has_block(engine->linebuf);
    if (!waiting->has_line && !waiting->has_block) {
        return -1;
    }
    count_time(stream_filter);
    // A pipe shows only what was flushed, and all its writers as one.
    waiting->may_be_prompt = true;
    waiting->quiet_ms = waiting->idle_ms;
    const enum ending due = policy_due(waiting, engine->rules->hold_ms);
    if (due == RELEASE && stream_filter->has_user) {
        engine_release_prompt(engine);
    } else if (due == RELEASE && engine_hides_unfinished(engine)) {
        return -1;
    } else if (due == RELEASE) {
        engine_release(engine);
    } else if (due == CUT_BLOCK) {
        engine_cut_block(engine);
    }
    outbox_flush();
    return policy_tick_ms(engine->rules->hold_ms);
}

const struct consumer STREAM_FILTER_CONSUMER = {.take = take, .end = end, .idle = idle};
