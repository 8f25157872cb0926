#include "playback.h"

#include "random.h"
#include "texts.h"

#include <limits.h>

static void forget_earlier_runs(struct ruleset *rules) {
    for (struct repeats *repeats = rules->repeats; repeats != NULL; repeats = repeats->next) {
        repeats_free(repeats);
    }
    ruleset_after_fork(rules);
    rules->previous[STREAM_STDOUT] = NULL;
    for (size_t i = 0; i < rules->remembered_count; i++) {
        rules->remembered[i].is_set = false;
    }
}

void playback_run(struct playback *playback, struct ruleset *rules, struct text log,
                  struct delivery delivery) {
    struct recorder *recorder = &playback->recorder;
    struct random random = {delivery.seed};
    forget_earlier_runs(rules);
    recorder_start(recorder, rules);
    recorder->caller = &FROM_VENDOR;
    recorder->engine.release_early = delivery.release_early;
    while (log.length > 0) {
        size_t length = 1 + random_below(&random, delivery.longest_call);
        if (delivery.longest_call == 0 || length > log.length) {
            length = log.length;
        }
        if (delivery.short_writes) {
            recorder->room = random_one_in(&random, 3) ? 0 : random_below(&random, 2 * length);
        }
        log = text_from(log, recorder_feed(recorder, text_slice(log, 0, length)));
    }
    engine_finish(&recorder->engine);
    playback->delivery = delivery;
    playback->summary = (struct buffer){0};
    engine_summarize(rules, &playback->summary);
}

void playback_free(struct playback *playback) {
    recorder_free(&playback->recorder);
    buffer_free(&playback->summary);
}

const char *playback_difference(const struct playback *one, const struct playback *other) {
    const struct {
        const struct buffer *one;
        const struct buffer *other;
        const char *fault;
    } pairs[] = {
        {&one->recorder.stream, &other->recorder.stream, "the streams differ"},
        {&one->recorder.routed, &other->recorder.routed, "the routed messages differ"},
        {&one->recorder.dropped, &other->recorder.dropped, "the dropped messages differ"},
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (!buffers_equal(pairs[i].one, pairs[i].other)) {
            text_show("One", buffer_text(pairs[i].one));
            text_show("The other", buffer_text(pairs[i].other));
            return pairs[i].fault;
        }
    }
    // Lines that pass are written together, so after a short write some are matched again.
    const bool counts_are_exact = !one->delivery.short_writes && !other->delivery.short_writes;
    if (counts_are_exact && !buffers_equal(&one->summary, &other->summary)) {
        return "the summaries differ";
    }
    return NULL;
}

// How often each byte occurs. Unlike the bytes' order, routing and splitting leave this unchanged.
struct byte_counts {
    size_t counts[UCHAR_MAX + 1];
};

static void count_bytes(struct byte_counts *byte_counts, struct text text) {
    for (size_t i = 0; i < text.length; i++) {
        byte_counts->counts[(unsigned char)text.bytes[i]]++;
    }
}

static bool every_byte_has_one_verdict(const struct recorder *recorder, struct text log) {
    struct byte_counts given = {0};
    struct byte_counts filtered = {0};
    count_bytes(&given, log);
    for (size_t verdict = 0; verdict <= VERDICT_ROUTE; verdict++) {
        count_bytes(&filtered, buffer_text(&recorder->observed[verdict]));
    }
    return memcmp(&given, &filtered, sizeof given) == 0;
}

static bool every_byte_arrives_once(const struct recorder *recorder, struct text log) {
    struct byte_counts given = {0};
    struct byte_counts arrived = {0};
    count_bytes(&given, log);
    count_bytes(&arrived, buffer_text(&recorder->stream));
    count_bytes(&arrived, buffer_text(&recorder->routed));
    count_bytes(&arrived, buffer_text(&recorder->dropped));
    // A message that is sent gains a newline if it had none.
    if (arrived.counts['\n'] > given.counts['\n']) {
        arrived.counts['\n'] = given.counts['\n'];
    }
    return memcmp(&given, &arrived, sizeof given) == 0;
}

// A format or a notice adds bytes, and a split discards what it leaves without text.
static bool keeps_original_bytes(const struct ruleset *rules) {
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->rules[i].format != NULL || rules->rules[i].split ||
            rules->rules[i].repeats != NULL) {
            return false;
        }
    }
    return true;
}

static uint64_t counted_as_dropped(const struct ruleset *rules) {
    uint64_t count = 0;
    for (const struct tally *tally = rules->tallies; tally != NULL; tally = tally->next) {
        count += tally_read(tally, OUTCOME_DROPPED);
    }
    return count;
}

const char *playback_imbalance(const struct playback *playback, struct text log) {
    const struct recorder *recorder = &playback->recorder;
    const struct ruleset *rules = recorder->engine.rules;
    if (linebuf_held(&recorder->linebuf).length > 0) {
        return "text is still held after the end";
    }
    if (!every_byte_has_one_verdict(recorder, log)) {
        return "a byte has no verdict, or two";
    }
    if (keeps_original_bytes(rules) && !every_byte_arrives_once(recorder, log)) {
        return "a byte is lost, or written twice";
    }
    if (counted_as_dropped(rules) != recorder->dropped_messages) {
        return "the count of dropped messages is not the number that `dropped` got";
    }
    return NULL;
}
