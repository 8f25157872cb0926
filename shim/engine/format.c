#include "engine/format.h"

#include "base/clock.h"
#include "engine/json.h"
#include "engine/remember.h"

const char *const FIELD_NAMES[] = {
    "time", "level", "rule", "stream", "program", "pid", "tid", "library", "message", NULL,
};

// Escaping can make a block of 16 MiB six times as large.
enum {
    OUTPUT_LIMIT = 20 * 1024 * 1024
};

struct writer {
    const struct engine *engine;
    const struct rule *rule;
    struct subject *subject;
    struct text bytes;
    struct stamp stamp;
    struct buffer *out;
};

enum field format_field_named(const char *name) {
    for (enum field field = FIELD_TIME; field <= FIELD_MESSAGE; field++) {
        if (strcmp(name, FIELD_NAMES[field]) == 0) {
            return field;
        }
    }
    return FIELD_NAMED;
}

static void write_value(const struct writer *writer, struct text value) {
    if (writer->out->length > OUTPUT_LIMIT) {
        writer->out->failed = true;
    } else if (writer->rule->format->json) {
        json_append_escaped(writer->out, value);
    } else {
        buffer_append(writer->out, value);
    }
}

static void write_padded(struct buffer *out, int number, int smallest_unpadded, char after) {
    for (int bound = smallest_unpadded; bound > 1 && number < bound; bound /= 10) {
        buffer_append_byte(out, '0');
    }
    buffer_append_number(out, (uint64_t)number);
    buffer_append_byte(out, after);
}

static void write_time(struct buffer *out, int64_t wall_ms) {
    const struct utc_time time = clock_to_utc(wall_ms);
    write_padded(out, time.year, 1000, '-');
    write_padded(out, time.month, 10, '-');
    write_padded(out, time.day, 10, 'T');
    write_padded(out, time.hour, 10, ':');
    write_padded(out, time.minute, 10, ':');
    write_padded(out, time.second, 10, '.');
    write_padded(out, time.millisecond, 100, 'Z');
}

static void write_lines(const struct writer *writer) {
    struct buffer *scratch = &writer->engine->workspace->other_text;
    struct text rest = writer->bytes;
    while (rest.length > 0) {
        const struct line line = line_first(rest);
        write_value(writer, line_text(line, scratch));
        writer->out->failed |= scratch->failed;
        rest = text_from(rest, line.bytes.length);
        if (rest.length > 0) {
            write_value(writer, text_of("\n"));
        }
    }
}

static void write_built_in(const struct writer *writer, enum field field) {
    const struct rule *rule = writer->rule;
    switch (field) {
    case FIELD_TIME:
        write_time(writer->out, writer->stamp.wall_ms);
        break;
    case FIELD_LEVEL:
        write_value(writer, text_of(LEVEL_NAMES[rule->level ? rule->level : LEVEL_INFO]));
        break;
    case FIELD_RULE:
        write_value(writer, text_of(rule->tally->name));
        break;
    case FIELD_STREAM:
        write_value(writer, text_of(STREAM_NAMES[writer->engine->lane->stream]));
        break;
    case FIELD_PROGRAM:
        write_value(writer, text_of(writer->engine->rules->program));
        break;
    case FIELD_PID:
        buffer_append_number(writer->out, (uint64_t)writer->stamp.pid);
        break;
    case FIELD_TID:
        buffer_append_number(writer->out, (uint64_t)writer->stamp.tid);
        break;
    case FIELD_LIBRARY:
        write_value(writer, text_of(subject_library(writer->engine, writer->subject)));
        break;
    default:
        write_lines(writer);
        break;
    }
}

static struct text own_group(const struct writer *writer, const char *name) {
    if (writer->rule->pattern == NULL) {
        return (struct text){NULL, 0};
    }
    return regex_named_group(writer->rule->pattern, &writer->engine->workspace->regex,
                             writer->subject->text, name);
}

static struct text value_named(const struct writer *writer, const char *name) {
    const struct text own = own_group(writer, name);
    return own.bytes != NULL ? own : remember_recall(writer->engine, name);
}

static void write_template(const struct writer *writer) {
    const struct format *format = writer->rule->format;
    for (const struct format_part *part = format->parts; part < format->parts + format->count;
         part++) {
        if (part->field == FIELD_FIXED_TEXT) {
            write_value(writer, text_of(part->text));
        } else if (part->field == FIELD_NAMED) {
            write_value(writer, value_named(writer, part->text));
        } else if (part->field == FIELD_CONTEXT) {
            write_value(writer, remember_recall(writer->engine, part->text));
        } else if (part->field == FIELD_NUMBERED_GROUP) {
            write_value(writer, regex_group(&writer->engine->workspace->regex,
                                            writer->subject->text, part->group));
        } else {
            write_built_in(writer, part->field);
        }
    }
    const bool ends_line = format->parts[format->count - 1].field == FIELD_FIXED_TEXT &&
                           text_ends_with(buffer_text(writer->out), '\n');
    if (!ends_line) {
        buffer_append_byte(writer->out, '\n');
    }
}

static void write_key(const struct writer *writer, const char *name) {
    buffer_append_string(writer->out, writer->out->length == 0 ? "{\"" : ",\"");
    write_value(writer, text_of(name));
    buffer_append_string(writer->out, "\":");
}

static void write_member_if_set(const struct writer *writer, const char *name, struct text value) {
    if (value.bytes != NULL) {
        write_key(writer, name);
        buffer_append_byte(writer->out, '"');
        write_value(writer, value);
        buffer_append_byte(writer->out, '"');
    }
}

static void write_own_groups(const struct writer *writer) {
    const struct regex *pattern = writer->rule->pattern;
    const char *previous = "";
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        if (strcmp(name, previous) != 0) {
            write_member_if_set(writer, name, own_group(writer, name));
        }
        previous = name;
    }
}

static void write_value_unless_a_group(const struct writer *writer, const char *name) {
    if (own_group(writer, name).bytes == NULL) {
        write_member_if_set(writer, name, remember_recall(writer->engine, name));
    }
}

static void write_remembered(const struct writer *writer) {
    const struct ruleset *rules = writer->engine->rules;
    for (size_t i = 0; i < rules->remembered_count; i++) {
        write_value_unless_a_group(writer, rules->remembered[i].name);
    }
    const struct workspace *workspace = writer->engine->workspace;
    for (size_t i = 0; i < workspace->value_count; i++) {
        const struct own_value *own = &workspace->values[i];
        if (own->from_host &&
            remember_index_of(rules, own->name.bytes) == rules->remembered_count) {
            write_value_unless_a_group(writer, own->name.bytes);
        }
    }
}

static void write_json(const struct writer *writer) {
    for (enum field field = FIELD_TIME; field <= FIELD_MESSAGE; field++) {
        const char *quote = field == FIELD_PID || field == FIELD_TID ? "" : "\"";
        write_key(writer, FIELD_NAMES[field]);
        buffer_append_string(writer->out, quote);
        write_built_in(writer, field);
        buffer_append_string(writer->out, quote);
    }
    write_own_groups(writer);
    write_remembered(writer);
    buffer_append_string(writer->out, "}\n");
}

bool format_message(const struct engine *engine, const struct rule *rule, struct subject *subject,
                    struct text bytes) {
    const struct writer writer = {
        .engine = engine,
        .rule = rule,
        .subject = subject,
        .bytes = bytes,
        .stamp = engine->host->stamp(engine->context),
        .out = &engine->workspace->output,
    };
    buffer_clear(writer.out);
    if (rule->format->json) {
        write_json(&writer);
    } else {
        write_template(&writer);
    }
    return !writer.out->failed;
}
