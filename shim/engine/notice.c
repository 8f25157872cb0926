#include "engine/notice.h"

#include "base/memory.h"
#include "base/utf8.h"

// Of a sample's text, and of each of its values. Every key may have a sample.
enum {
    MAX_SAMPLE_BYTES = 400
};

struct sample {
    struct record record; // its bytes are the text that the notice quotes
    char bytes[];
};

static _Atomic bool has_held_back;

bool notices_may_be_pending(void) {
    return atomic_load_explicit(&has_held_back, memory_order_relaxed);
}

// A template without the message would hide the count.
static const struct format *notice_format(const struct engine *engine, const struct rule *rule) {
    if (rule->format == NULL && rule->action == ACTION_KEEP && engine->rules->writes_json) {
        return &FORMAT_JSON;
    }
    if (rule->format == NULL || format_has_field(rule->format, FIELD_MESSAGE)) {
        return rule->format;
    }
    return format_imitates_json(rule->format) ? &FORMAT_JSON : NULL;
}

// A block may start with a blank line.
static struct text first_text(const struct engine *engine, struct text rest) {
    struct text text = text_of("");
    while (text.length == 0 && rest.length > 0) {
        const struct line line = line_first(rest);
        text = line_text(line, &engine->workspace->other_text);
        rest = text_from(rest, line.bytes.length);
    }
    return text;
}

static struct sample *take_sample(const struct engine *engine, const struct record *record) {
    struct buffer *draft = &engine->workspace->output;
    const struct text text = first_text(engine, record->bytes);
    buffer_clear(draft);
    buffer_append(draft, utf8_cut(text, MAX_SAMPLE_BYTES));
    buffer_append_string(draft, text.length > MAX_SAMPLE_BYTES ? "..." : "");
    const size_t text_length = draft->length;
    const struct format *format = notice_format(engine, record->rule);
    if (format != NULL) {
        format_save_values(engine, format, record, MAX_SAMPLE_BYTES, draft);
    }
    struct sample *sample = draft->failed ? NULL : memory_allocate(sizeof *sample + draft->length);
    if (sample == NULL) {
        return NULL;
    }
    memcpy(sample->bytes, buffer_text(draft).bytes, draft->length);
    sample->record = (struct record){
        .rule = record->rule,
        .bytes = {sample->bytes, text_length},
        .level = record->level,
        .stream = record->stream,
        .library = record->rule->needs_caller ? record_library(engine, record) : "",
        .saved_values = {sample->bytes + text_length, draft->length - text_length},
    };
    return sample;
}

void notice_count(struct engine *engine, const struct record *record, uint64_t key) {
    struct repeats *repeats = record->rule->repeats;
    if (repeats_hold_back(repeats, key, NULL)) {
        return;
    }
    has_held_back = true;
    struct sample *sample = take_sample(engine, record);
    if (repeats_hold_back(repeats, key, sample)) {
        return;
    }
    // Meanwhile another thread has given the key a sample, or has made it forgotten.
    if (repeats_hold_back(repeats, key, NULL)) {
        memory_free(sample);
    } else {
        notice_send(engine, (struct held_back){sample, 1});
    }
}

static void write_to_own_stream(struct engine *engine, const struct record *record,
                                struct text bytes) {
    if (engine->linebuf != NULL && engine->linebuf->stream == record->stream) {
        engine_emit(engine, bytes);
        return;
    }
    const struct message message = {
        .bytes = bytes,
        .original = record->bytes,
        .rule = record->rule->tally->name,
        .level = LEVEL_INFO,
        .stream = record->stream,
        .library = "",
        .stays = true,
    };
    engine->callbacks->send(engine->context, record->rule->set->streams[record->stream], &message);
}

// As with any message, a failure leaves it unformatted on the stream that its lines were printed
// on.
static void deliver(struct engine *engine, const struct record *notice) {
    const struct rule *rule = notice->rule;
    const struct format *format = notice_format(engine, rule);
    if (engine->callbacks->observe_notice != NULL) {
        engine->callbacks->observe_notice(engine->context, rule, notice->bytes);
    }
    if (rule->action == ACTION_ROUTE && send_record(engine, rule->to, format, notice)) {
        return;
    }
    const bool formatted =
        rule->action == ACTION_KEEP && format != NULL && format_record(engine, format, notice);
    write_to_own_stream(engine, notice,
                        formatted ? buffer_text(&engine->workspace->output) : notice->bytes);
}

void notice_send(struct engine *engine, struct held_back held) {
    if (held.sample == NULL) {
        return;
    }
    struct record notice = held.sample->record;
    struct buffer line = {0};
    buffer_append_string(&line, "quiet: ");
    buffer_append_string(&line, notice.rule->tally->name);
    buffer_append_string(&line, ": ");
    buffer_append_number(&line, held.count);
    buffer_append_string(&line, " more like: ");
    buffer_append(&line, notice.bytes);
    buffer_append_byte(&line, '\n');
    notice.bytes = buffer_text(&line);
    if (!line.failed) {
        deliver(engine, &notice);
    }
    buffer_free(&line);
    memory_free(held.sample);
}

void notice_send_closed(struct engine *engine, struct repeats *repeats, int64_t now_ms) {
    size_t position = 0;
    struct held_back held;
    do {
        held = repeats_take_closed(repeats, now_ms, &position);
        notice_send(engine, held);
    } while (held.sample != NULL);
}

static void send_all(const struct engine *engine, bool only_retired) {
    const struct ruleset *rules = engine->rules;
    struct engine without_linebuf = *engine;
    without_linebuf.linebuf = NULL;
    for (size_t i = 0; notices_may_be_pending() && i < rules->layer_count; i++) {
        if (only_retired && !rules->layers[i]->is_retired) {
            continue;
        }
        for (struct repeats *each = rules->layers[i]->repeats; each != NULL; each = each->next) {
            notice_send_closed(&without_linebuf, each, INT64_MAX);
        }
    }
}

void engine_send_notices(const struct engine *engine) {
    send_all(engine, false);
}

void engine_send_retired_notices(const struct engine *engine) {
    send_all(engine, true);
}
