#include "engine/send.h"

struct text send_with_newline(const struct engine *engine, struct text bytes) {
    if (text_ends_with(bytes, '\n')) {
        return bytes;
    }
    struct buffer *copy = &engine->workspace->output;
    buffer_clear(copy);
    buffer_append(copy, bytes);
    buffer_append_byte(copy, '\n');
    return copy->failed ? (struct text){NULL, 0} : buffer_text(copy);
}

bool send_record(const struct engine *engine, const struct destination *to,
                 const struct format *format, const struct record *record) {
    if (format != NULL && !format_record(engine, format, record)) {
        return false;
    }
    const struct message message = {
        .bytes = format != NULL ? buffer_text(&engine->workspace->output)
                                : send_with_newline(engine, record->bytes),
        .original = record->bytes,
        .rule = record->rule->tally->name,
        .level = record->level ? record->level : LEVEL_INFO,
        .stream = record->stream,
        .library = to->kind == TO_JOURNAL ? record_library(engine, record) : "",
    };
    return message.bytes.bytes != NULL && engine->callbacks->send(engine->context, to, &message);
}

void send_to_recording(const struct engine *engine, const struct rule *rule,
                       struct subject *subject, struct text bytes) {
    const struct ruleset *base = engine->rules->layers[engine->rules->layer_count - 1];
    const struct record record = {
        .rule = rule, .bytes = bytes, .stream = engine->linebuf->stream, .subject = subject};
    struct buffer *out = &engine->workspace->output;
    buffer_clear(out);
    format_append_field(engine, &record, FIELD_PID);
    buffer_append_byte(out, ' ');
    format_append_field(engine, &record, FIELD_STREAM);
    buffer_append_byte(out, ' ');
    buffer_append_number(out,
                         base->count - (rule->set == base ? (size_t)(rule - base->rules) + 1 : 0));
    buffer_append_byte(out, ' ');
    format_append_field(engine, &record, FIELD_STACK);
    buffer_append_string(out, "//");
    format_append_field(engine, &record, FIELD_MESSAGE);
    buffer_append_string(out, "\r\n");
    const struct message message = {.bytes = buffer_text(out), .rule = "", .library = ""};
    if (!out->failed) {
        engine->callbacks->send(engine->context, engine->rules->recording, &message);
    }
}
