#include "cli/filter/stream_filter.h"

#include "base/clock.h"
#include "cli/filter/encoding.h"
#include "cli/filter/outbox.h"
#include "cli/report.h"

static size_t pass(void *context, struct text input) {
    const struct stream_filter *filter = context;
    outbox_add(filter->output, input);
    return input.length;
}

static bool emit(void *context, struct text text) {
    pass(context, text);
    return true;
}

static bool send(void *context, const struct destination *to, const struct message *message) {
    const struct stream_filter *filter = context;
    if (message->stays) {
        const bool is_own = message->stream == filter->offline.linebuf.stream;
        outbox_add_line(is_own ? filter->output : message->stream, message->bytes);
        return true;
    }
    return sinks_send(filter->sinks, to, message, context);
}

// Written at once, since the message stays on its own stream if this fails.
static int write_stream(void *context, enum stream stream, struct text bytes) {
    (void)context;
    outbox_add(stream, bytes);
    outbox_flush();
    return outbox_error(stream);
}

const struct sinks_callbacks STREAM_FILTER_SINKS = {.write_stream = write_stream,
                                                    .warn = offline_warn};

void stream_filter_conclude(struct stream_filter *filter) {
    engine_send_notices(&filter->offline.engine);
    outbox_flush();
    sinks_send_summary(filter->sinks, NULL);
}

void stream_filter_begin(struct stream_filter *filter, struct ruleset *rules, struct sinks *sinks,
                         enum stream stream, const char *library) {
    *filter =
        (struct stream_filter){.callbacks = OFFLINE_CALLBACKS, .sinks = sinks, .output = stream};
    filter->callbacks.pass = pass;
    filter->callbacks.emit = emit;
    filter->callbacks.send = send;
    offline_begin(&filter->offline, rules, &filter->callbacks, stream, library);
}

// Returns what is left to filter.
static struct text take_start(struct stream_filter *filter, struct text start) {
    if (is_utf16(start)) {
        report_note(UTF16_ADVICE);
        filter->sniffer.binary = true;
    }
    const size_t mark = utf8_mark_length(start);
    pass(filter, text_slice(start, 0, mark));
    return text_from(start, mark);
}

static void count_time(struct stream_filter *filter) {
    const int hold_ms = filter->offline.engine.rules->hold_ms;
    const int64_t now_ms = clock_monotonic_ms();
    const int64_t elapsed_ms = now_ms - filter->counted_until_ms;
    const int tick_ms = elapsed_ms < INT32_MAX ? (int)elapsed_ms : INT32_MAX;
    filter->counted_until_ms = now_ms;
    policy_add_tick(&filter->waiting.line_ms, tick_ms, hold_ms);
    policy_add_tick(&filter->waiting.idle_ms, tick_ms, hold_ms);
}

static void feed(struct stream_filter *filter, struct text bytes) {
    struct engine *engine = &filter->offline.engine;
    engine_feed(engine, bytes);
    count_time(filter);
    filter->waiting.idle_ms = 0;
    if (linebuf_unfinished_length(engine->linebuf) <= bytes.length) {
        filter->waiting.line_ms = 0;
    }
}

static bool take(void *context, struct text bytes) {
    struct stream_filter *filter = context;
    struct engine *engine = &filter->offline.engine;
    if (!filter->has_begun) {
        filter->has_begun = true;
        bytes = take_start(filter, bytes);
    }
    if (engine->linebuf->stream == STREAM_STDOUT) {
        binary_sniff(&filter->sniffer, bytes);
    }
    if (engine->rules == NULL) {
        pass(filter, bytes);
    } else if (filter->sniffer.binary) {
        engine_release(engine);
        pass(filter, bytes);
    } else {
        feed(filter, bytes);
    }
    outbox_flush();
    return outbox_error(filter->output) == 0;
}

static void end(void *context) {
    struct stream_filter *filter = context;
    if (filter->offline.engine.rules != NULL) {
        engine_finish(&filter->offline.engine);
    }
    outbox_flush();
    filter->sniffer = (struct binary_sniffer){0};
    filter->has_begun = false;
}

static int idle(void *context) {
    struct stream_filter *filter = context;
    struct engine *engine = &filter->offline.engine;
    struct waiting *waiting = &filter->waiting;
    waiting->has_line = linebuf_unfinished_length(engine->linebuf) > 0;
    waiting->has_block = linebuf_has_block(engine->linebuf);
    if (!waiting->has_line && !waiting->has_block) {
        return -1;
    }
    count_time(filter);
    // A pipe shows only what was flushed, and all its writers as one.
    waiting->may_be_prompt = true;
    waiting->quiet_ms = waiting->idle_ms;
    const enum ending due = policy_due(waiting, engine->rules->hold_ms);
    if (due == RELEASE && filter->may_prompt) {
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
