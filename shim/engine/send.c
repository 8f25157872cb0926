#include "engine/send.h"

struct text act_with_newline(const struct engine *engine, struct text bytes) {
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
                                : act_with_newline(engine, record->bytes),
        .original = record->bytes,
        .rule = record->rule->tally->name,
        .level = record->level ? record->level : LEVEL_INFO,
        .stream = record->stream,
        .library = to->kind == TO_JOURNAL ? record_library(engine, record) : "",
    };
    return message.bytes.bytes != NULL && engine->callbacks->send(engine->context, to, &message);
}
