// The input is a log. Under `by`, every line is either shown or counted in a notice, and
// other digits do not make another shape.
#include "fuzz.h"
#include "match/line.h"
#include "tests/unit/recorder.h"

static const char RULES[] = "rules = ( { name = \"r\"; action = \"keep\"; first = 1; per = 1;"
                            "by = \"shape\"; format = \"> {message}\"; } );";

static struct account {
    size_t shown;
    size_t told; // the sum of the notices
} account;

static void observe(void *context, const struct rule *rule, enum verdict verdict,
                    struct text bytes) {
    (void)context;
    (void)rule;
    (void)bytes;
    account.shown += verdict == VERDICT_KEEP;
}

static void observe_notice(void *context, const struct rule *rule, struct text notice) {
    (void)context;
    (void)rule;
    require(text_count(notice, "\n") == 1, "a notice is one line");
    account.told += strtoul(notice.bytes + strlen("quiet: r: "), NULL, 10);
}

static void feed(struct recorder *recorder, struct text text, bool with_other_digits) {
    struct buffer line = {0};
    for (size_t i = 0; i < text.length; i++) {
        // A 0 may begin "0x".
        const bool changes = with_other_digits && text.bytes[i] > '0' && text.bytes[i] <= '9';
        buffer_append_byte(&line, (char)(changes ? '7' : text.bytes[i]));
    }
    buffer_append_byte(&line, '\n');
    recorder_feed(recorder, buffer_text(&line));
    buffer_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ruleset *rules = rules_from_text(RULES);
    struct recorder recorder;
    recorder_start(&recorder, rules);
    struct engine_callbacks callbacks = *recorder.engine.callbacks;
    callbacks.observe = observe;
    callbacks.observe_notice = observe_notice;
    recorder.engine.callbacks = &callbacks;
    account = (struct account){0};

    size_t fed = 0;
    for (struct text log = {(const char *)data, size}; log.length > 0; fed += 2) {
        const struct line line = line_first(log);
        log = text_from(log, line.bytes.length);
        const struct text text = text_slice(line.bytes, 0, line.body);
        recorder.monotonic_ms += (int64_t)(text.length % 8) * 100;
        feed(&recorder, text, false);
        const size_t shown = account.shown;
        require(shown > 0, "the first line is shown");
        feed(&recorder, text, true);
        require(account.shown == shown, "other digits give the same shape");
    }
    engine_send_notices(&recorder.engine);
    require(account.shown + account.told == fed, "each line is shown, or told of");
    recorder_free(&recorder);
    ruleset_free(rules);
    return 0;
}
