#include "engine/recording.h"

#include "engine/format.h"

void recording_send(const struct engine *engine, const struct rule *rule, struct subject *subject,
                    struct text bytes) {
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
