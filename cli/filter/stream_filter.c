#include "cli/filter/stream_filter.h"

#include "base/clock.h"
#include "cli/filter/encoding.h"
#include "cli/filter/outbox.h"
#include "cli/report.h"

static size_t pass(void *context, struct text input) {
    const struct sieve *sieve = context;
    outbox_add(sieve->output, input);
    return input.length;
}

static bool emit(void *context, struct text text) {
    pass(context, text);
    return true;
}

static bool send(void *context, const struct destination *to, const struct message *message) {
    const struct sieve *sieve = context;
    if (message->stays) {
        const bool is_own = message->stream == sieve->offline.linebuf.stream;
        outbox_add_line(is_own ? sieve->output : message->stream, message->bytes);
        return true;
    }
    return sinks_send(sieve->sinks, to, message, context);
}

// Written at once, since the message stays on its own stream if this fails.
static int write_stream(void *context, enum stream stream, struct text bytes) {
    (void)context;
    outbox_add(stream, bytes);
    outbox_flush();
    return outbox_error(stream);
}

const struct sinks_callbacks *sieve_sinks_callbacks(void) {
    static struct sinks_callbacks callbacks;
    callbacks =
        (struct sinks_callbacks){.write_stream = write_stream, .warn = OFFLINE_CALLBACKS.warn};
    return &callbacks;
}

struct sinks *sieve_create_sinks(const struct ruleset *rules) {
    struct sinks *sinks = sinks_create(rules, sieve_sinks_callbacks());
    require_memory(sinks != NULL);
    return sinks;
}

void sieve_conclude(struct sieve *sieve) {
    engine_send_notices(&sieve->offline.engine);
    outbox_flush();
    sinks_send_summary(sieve->sinks, NULL);
}

void sieve_begin(struct sieve *sieve, struct ruleset *rules, struct sinks *sinks,
                 enum stream stream, const char *library) {
    *sieve = (struct sieve){.callbacks = OFFLINE_CALLBACKS, .sinks = sinks, .output = stream};
    sieve->callbacks.pass = pass;
    sieve->callbacks.emit = emit;
    sieve->callbacks.send = send;
    offline_begin(&sieve->offline, rules, &sieve->callbacks, stream, library);
}

// Returns what is left to filter.
static struct text take_start(struct sieve *sieve, struct text start) {
    if (is_utf16(start)) {
        report_note(UTF16_ADVICE);
        sieve->sniffer.binary = true;
    }
    const size_t mark = utf8_mark_length(start);
    pass(sieve, text_slice(start, 0, mark));
    return text_from(start, mark);
}

static void count_time(struct sieve *sieve) {
    const int hold_ms = sieve->offline.engine.rules->hold_ms;
    const int64_t now_ms = clock_monotonic_ms();
    const int64_t elapsed_ms = now_ms - sieve->counted_until_ms;
    const int tick_ms = elapsed_ms < INT32_MAX ? (int)elapsed_ms : INT32_MAX;
    sieve->counted_until_ms = now_ms;
    policy_add_tick(&sieve->waiting.line_ms, tick_ms, hold_ms);
    policy_add_tick(&sieve->waiting.idle_ms, tick_ms, hold_ms);
}

static void filter(struct sieve *sieve, struct text bytes) {
    struct engine *engine = &sieve->offline.engine;
    engine_feed(engine, bytes);
    count_time(sieve);
    sieve->waiting.idle_ms = 0;
    if (linebuf_unfinished_length(engine->linebuf) <= bytes.length) {
        sieve->waiting.line_ms = 0;
    }
}

static bool take(void *context, struct text bytes) {
    struct sieve *sieve = context;
    struct engine *engine = &sieve->offline.engine;
    if (!sieve->has_begun) {
        sieve->has_begun = true;
        bytes = take_start(sieve, bytes);
    }
    if (engine->linebuf->stream == STREAM_STDOUT) {
        binary_sniff(&sieve->sniffer, bytes);
    }
    if (engine->rules == NULL) {
        pass(sieve, bytes);
    } else if (sieve->sniffer.binary) {
        engine_release(engine);
        pass(sieve, bytes);
    } else {
        filter(sieve, bytes);
    }
    outbox_flush();
    return outbox_error(sieve->output) == 0;
}

static void end(void *context) {
    struct sieve *sieve = context;
    if (sieve->offline.engine.rules != NULL) {
        engine_finish(&sieve->offline.engine);
    }
    outbox_flush();
    sieve->sniffer = (struct binary_sniffer){0};
    sieve->has_begun = false;
}

static int idle(void *context) {
    struct sieve *sieve = context;
    struct engine *engine = &sieve->offline.engine;
    struct waiting *waiting = &sieve->waiting;
    waiting->has_line = linebuf_unfinished_length(engine->linebuf) > 0;
    waiting->has_block = linebuf_has_block(engine->linebuf);
    if (!waiting->has_line && !waiting->has_block) {
        return -1;
    }
    count_time(sieve);
    // A pipe shows only what was flushed, and all its writers as one.
    waiting->may_be_prompt = true;
    waiting->quiet_ms = waiting->idle_ms;
    const enum ending due = policy_due(waiting, engine->rules->hold_ms);
    if (due == RELEASE) {
        engine_release(engine);
    } else if (due == CUT_BLOCK) {
        engine_cut_block(engine);
    }
    outbox_flush();
    return policy_tick_ms(engine->rules->hold_ms);
}

const struct consumer SIEVE_CONSUMER = {.take = take, .end = end, .idle = idle};
