#include "api/record.h"

#include "api/fortran.h"
#include "base/hash.h"
#include "engine/json.h"

static void append_string(struct buffer *out, const char *string) {
    buffer_append_string(out, text_ends_with(buffer_text(out), '[') ? "\"" : ",\"");
    json_append_escaped(out, text_of(string));
    buffer_append_byte(out, '"');
}

// `fields` holds names and values by turns, each ending in a NUL.
static void append_header(struct buffer *out, const struct record_header *header,
                          struct text fields) {
    buffer_append_string(out, "\r[");
    append_string(out, header->library);
    append_string(out, STREAM_NAMES[header->stream]);
    append_string(out, header->level != LEVEL_NONE ? LEVEL_NAMES[header->level] : "");
    append_string(out, header->rule->tally->name);
    for (size_t at = 0; at < fields.length; at += strlen(fields.bytes + at) + 1) {
        append_string(out, fields.bytes + at);
    }
    buffer_append_string(out, "]\n");
}

// The text needs no escaping, which would be most of the cost, because it never holds a '\r'.
static void append_text(struct buffer *out, const struct engine *engine,
                        const struct record *record) {
    const struct subject *subject = record->subject;
    if (record->bytes.length == subject->line.bytes.length && !subject->line.has_escapes) {
        buffer_append(out, subject->text);
    } else {
        for (struct text rest = record->bytes; rest.length > 0;) {
            const struct line line = line_first(rest);
            buffer_append(out, line_text(line, &engine->workspace->other_text));
            out->failed |= engine->workspace->other_text.failed;
            rest = text_from(rest, line.bytes.length);
            buffer_append_string(out, rest.length > 0 ? "\r " : "");
        }
    }
    buffer_append_byte(out, '\n');
}

struct text record_describe(const struct engine *engine, const struct record *record,
                            struct record_header *last) {
    struct buffer fields = {0};
    format_save_values(engine, &FORMAT_JSON, record, SIZE_MAX, &fields);
    const struct record_header header = {
        .rule = record->rule,
        .library = fortran_is_flushing() ? "" : record_library(engine, record),
        .level = record->level ?: record->subject->own_level,
        .stream = record->stream,
        .fields_hash = hash_text(buffer_text(&fields)),
    };
    struct buffer *out = &engine->workspace->output;
    buffer_clear(out);
    if (header.fields_hash != last->fields_hash || header.rule != last->rule ||
        header.library != last->library || header.level != last->level ||
        header.stream != last->stream) {
        append_header(out, &header, fields.failed ? text_of("") : buffer_text(&fields));
        *last = header;
    }
    buffer_free(&fields);
    append_text(out, engine, record);
    return out->failed ? text_of("") : buffer_text(out);
}
