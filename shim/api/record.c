#include "api/record.h"

#include "api/fortran.h"
#include "engine/json.h"

static void append_string(struct buffer *out, const char *string, char after) {
    buffer_append_byte(out, '"');
    json_append_escaped(out, text_of(string));
    buffer_append_byte(out, '"');
    buffer_append_byte(out, after);
}

static void write_header_start(struct record_header *header) {
    buffer_clear(&header->json);
    buffer_append_byte(&header->json, '[');
    append_string(&header->json, header->library, ',');
    append_string(&header->json, STREAM_NAMES[header->stream], ',');
    append_string(&header->json, header->level != LEVEL_NONE ? LEVEL_NAMES[header->level] : "",
                  ',');
    append_string(&header->json, header->rule->tally->name, ',');
    buffer_append_byte(&header->json, '{');
}

static void append_fields(const struct engine *engine, const struct record *record,
                          struct buffer *out) {
    struct buffer saved = {0};
    format_save_values(engine, &FORMAT_JSON, record, SIZE_MAX, &saved);
    if (saved.length == 0) {
        return;
    }
    // Names and values come by turns, each ending in a NUL.
    for (size_t at = 0, count = 0; at < saved.length && !saved.failed; count++) {
        append_string(out, saved.bytes + at, count % 2 == 0 ? ':' : ',');
        at += strlen(saved.bytes + at) + 1;
    }
    out->failed |= saved.failed;
    out->length--; // the last comma
    buffer_free(&saved);
}

// The text needs no escaping, which would be most of the cost, because '\r' always ends a line.
struct text record_describe(const struct engine *engine, const struct record *record,
                            struct record_header *last) {
    const enum level level = record->level ?: record->subject->own_level;
    const char *library = fortran_is_flushing() ? "" : record_library(engine, record);
    if (last->rule != record->rule || last->library != library || last->level != level ||
        last->stream != record->stream || last->json.failed) {
        *last = (struct record_header){record->rule, library, level, record->stream, last->json};
        write_header_start(last);
    }
    struct buffer *out = &engine->workspace->output;
    buffer_clear(out);
    buffer_append(out, buffer_text(&last->json));
    append_fields(engine, record, out);
    buffer_append(out, text_of("}]\r"));
    format_append_field(engine, record, FIELD_MESSAGE);
    buffer_append_byte(out, '\r');
    return out->failed || last->json.failed ? text_of("") : buffer_text(out);
}

struct replay_text {
    struct buffer lines;
    uint64_t count;
};

static void append_replayed(void *context, const struct replayed *message) {
    struct replay_text *text = context;
    buffer_append(&text->lines, message->bytes);
    buffer_append_string(&text->lines, text_ends_with(message->bytes, '\n') ? "" : "\n");
    text->count++;
}

size_t record_take_replay(struct replay *replay, char *out, size_t size) {
    struct replay_text text = {0};
    const uint64_t hidden = replay_read(replay, append_replayed, &text);
    struct buffer all = {0};
    buffer_append_string(&all, "quiet: the last ");
    buffer_append_number(&all, text.count);
    buffer_append_string(&all, " of ");
    buffer_append_number(&all, hidden);
    buffer_append_string(&all, " hidden messages:\n");
    buffer_append(&all, buffer_text(&text.lines));
    const size_t length = text.count == 0 ? 0 : all.length < size ? all.length : size;
    if (length > 0) {
        memcpy(out, all.bytes, length);
    }
    buffer_free(&all);
    buffer_free(&text.lines);
    return length;
}
