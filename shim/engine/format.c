#include "engine/format.h"

#include "base/clock.h"
#include "base/utf8.h"
#include "engine/json.h"
#include "engine/remember.h"

const char *const FIELD_NAMES[] = {
    "time", "level", "rule", "stream", "program", "pid", "tid", "library", "message", NULL,
};

// Escaping can make a block of 16 MiB six times as large.
enum {
    OUTPUT_LIMIT = 20 * 1024 * 1024
};

const struct format FORMAT_JSON = {.json = true};

struct writer {
    const struct engine *engine;
    const struct record *record;
    struct stamp stamp;
    struct buffer *out;
    bool escapes;     // the output is inside a JSON string
    size_t max_saved; // of each value
};

enum field format_field_named(const char *name) {
    for (enum field field = FIELD_TIME; field <= FIELD_MESSAGE; field++) {
        if (strcmp(name, FIELD_NAMES[field]) == 0) {
            return field;
        }
    }
    return FIELD_NAMED;
}

bool format_has_field(const struct format *format, enum field field) {
    bool has = format != NULL && format->json && field <= FIELD_MESSAGE;
    for (size_t i = 0; format != NULL && i < format->count; i++) {
        has |= format->parts[i].field == field;
    }
    return has;
}

bool format_imitates_json(const struct format *format) {
    bool is_open = false;
    for (size_t i = 0; i < format->count && format->parts[i].field == FIELD_FIXED_TEXT; i++) {
        const char *text = format->parts[i].text;
        const size_t opening = strspn(text, "{[ \t\n");
        is_open |= strcspn(text, "{[") < opening;
        if (text[opening] != '\0') {
            return is_open && text[opening] == '"';
        }
    }
    return false;
}

static void write_value(const struct writer *writer, struct text value) {
    if (writer->out->length > OUTPUT_LIMIT) {
        writer->out->failed = true;
    } else if (writer->escapes && value.length > 0) {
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
    struct text rest = writer->record->bytes;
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
    const struct record *record = writer->record;
    switch (field) {
    case FIELD_TIME:
        write_time(writer->out, writer->stamp.wall_ms);
        break;
    case FIELD_LEVEL:
        write_value(writer, text_of(LEVEL_NAMES[record->level ? record->level : LEVEL_INFO]));
        break;
    case FIELD_RULE:
        write_value(writer, text_of(record->rule->tally->name));
        break;
    case FIELD_STREAM:
        write_value(writer, text_of(STREAM_NAMES[record->stream]));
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
        write_value(writer, text_of(record_library(writer->engine, record)));
        break;
    default:
        write_lines(writer);
        break;
    }
}

static struct text own_group(const struct writer *writer, const char *name) {
    const struct record *record = writer->record;
    if (record->rule->pattern == NULL) {
        return (struct text){NULL, 0};
    }
    return regex_named_group(record->rule->pattern, &writer->engine->workspace->regex,
                             record->subject->text, name);
}

// `dropped_format` serves every rule, whatever groups it has.
static struct text numbered_group(const struct writer *writer, uint32_t group) {
    const struct record *record = writer->record;
    if (record->rule->pattern == NULL || group > regex_group_count(record->rule->pattern)) {
        return (struct text){NULL, 0};
    }
    return regex_group(&writer->engine->workspace->regex, record->subject->text, group);
}

// Saved values are names and values by turns, each ending in a NUL.
static bool next_saved(struct text *rest, const char **name, struct text *value) {
    if (rest->length == 0) {
        return false;
    }
    *name = rest->bytes;
    const size_t name_size = strlen(*name) + 1;
    *value = text_of(*name + name_size);
    *rest = text_from(*rest, name_size + value->length + 1);
    return true;
}

static struct text saved_value(struct text saved, const char *wanted) {
    const char *name = NULL;
    struct text value;
    while (next_saved(&saved, &name, &value)) {
        if (strcmp(name, wanted) == 0) {
            return value;
        }
    }
    return (struct text){NULL, 0};
}

static bool is_a_value(const struct format_part *part) {
    return part->field > FIELD_MESSAGE && part->field != FIELD_FIXED_TEXT;
}

// It uses the workspace's other_text.
static struct text objects_on_stack(const struct writer *writer) {
    const struct caller *caller = subject_caller(writer->engine, writer->record->subject);
    struct buffer *names = &writer->engine->workspace->other_text;
    buffer_clear(names);
    for (size_t i = 0; caller != NULL && (i < caller->count || i < caller->count_with_outer); i++) {
        buffer_append_string(names, i > 0 ? "/" : "");
        buffer_append_string(names, caller->objects[i]);
    }
    return buffer_text(names);
}

static struct text value_of(const struct writer *writer, const struct format_part *part) {
    if (writer->record->subject == NULL) {
        return saved_value(writer->record->saved_values, part->text);
    }
    if (part->field == FIELD_STACK) {
        return objects_on_stack(writer);
    }
    if (part->field == FIELD_NUMBERED_GROUP) {
        return numbered_group(writer, part->group);
    }
    const struct text own =
        part->field == FIELD_NAMED ? own_group(writer, part->text) : (struct text){NULL, 0};
    return own.bytes != NULL ? own : remember_lookup(writer->engine, part->text);
}

static void write_part(struct writer *writer, const struct format_part *part) {
    const char *quote = part->as_json ? "\"" : "";
    writer->escapes = part->as_json;
    buffer_append_string(writer->out, quote);
    if (part->field == FIELD_FIXED_TEXT) {
        write_value(writer, text_of(part->text));
    } else if (is_a_value(part)) {
        write_value(writer, value_of(writer, part));
    } else {
        write_built_in(writer, part->field);
    }
    buffer_append_string(writer->out, quote);
}

static void write_template(struct writer *writer, const struct format *format) {
    for (size_t i = 0; i < format->count; i++) {
        write_part(writer, &format->parts[i]);
    }
    const bool ends_line = format->parts[format->count - 1].field == FIELD_FIXED_TEXT &&
                           text_ends_with(buffer_text(writer->out), '\n');
    if (!ends_line) {
        buffer_append_byte(writer->out, '\n');
    }
}

// The value's bytes are NULL if it is not set.
typedef void member_visitor(const struct writer *writer, const char *name, struct text value);

static void visit_own_groups(const struct writer *writer, member_visitor *visit) {
    const struct regex *pattern = writer->record->rule->pattern;
    const char *previous = "";
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        if (strcmp(name, previous) != 0 && strcmp(name, FIELD_NAMES[FIELD_LEVEL]) != 0) {
            visit(writer, name, own_group(writer, name));
        }
        previous = name;
    }
}

static void visit_unless_a_group(const struct writer *writer, member_visitor *visit,
                                 const char *name) {
    if (own_group(writer, name).bytes == NULL) {
        visit(writer, name, remember_lookup(writer->engine, name));
    }
}

// What a JSON record holds beside the built-in fields.
static void visit_members(const struct writer *writer, member_visitor *visit) {
    visit_own_groups(writer, visit);
    const struct ruleset *rules = writer->engine->rules;
    for (size_t i = 0; i < rules->remembered_count; i++) {
        visit_unless_a_group(writer, visit, rules->remembered[i].name);
    }
    const struct workspace *workspace = writer->engine->workspace;
    for (size_t i = 0; i < workspace->value_count; i++) {
        const struct own_value *own = &workspace->values[i];
        if (own->from_application &&
            remember_index_of(rules, own->name.bytes) == rules->remembered_count) {
            visit_unless_a_group(writer, visit, own->name.bytes);
        }
    }
}

static void write_key(const struct writer *writer, const char *name) {
    buffer_append_string(writer->out, writer->out->length == 0 ? "{\"" : ",\"");
    write_value(writer, text_of(name));
    buffer_append_string(writer->out, "\":");
}

static void write_member(const struct writer *writer, const char *name, struct text value) {
    if (value.bytes != NULL) {
        write_key(writer, name);
        buffer_append_byte(writer->out, '"');
        write_value(writer, value);
        buffer_append_byte(writer->out, '"');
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
    if (writer->record->subject != NULL) {
        visit_members(writer, write_member);
    }
    struct text saved = writer->record->saved_values;
    const char *name = NULL;
    for (struct text value; next_saved(&saved, &name, &value);) {
        write_member(writer, name, value);
    }
    buffer_append_string(writer->out, "}\n");
}

bool format_record(const struct engine *engine, const struct format *format,
                   const struct record *record) {
    struct writer writer = {
        .engine = engine,
        .record = record,
        .out = &engine->workspace->output,
        .escapes = format->json,
    };
    // A stamp takes system calls.
    if (format_has_field(format, FIELD_TIME) || format_has_field(format, FIELD_PID) ||
        format_has_field(format, FIELD_TID)) {
        writer.stamp = engine->callbacks->stamp(engine->context);
    }
    buffer_clear(writer.out);
    if (format->json) {
        write_json(&writer);
    } else {
        write_template(&writer, format);
    }
    return !writer.out->failed;
}

static void save_value(const struct writer *writer, const char *name, struct text value) {
    if (value.bytes != NULL) {
        value = utf8_cut(value, writer->max_saved);
        buffer_append(writer->out, (struct text){name, strlen(name) + 1});
        buffer_append(writer->out, (struct text){value.bytes, strnlen(value.bytes, value.length)});
        buffer_append_byte(writer->out, '\0');
    }
}

void format_save_values(const struct engine *engine, const struct format *format,
                        const struct record *record, size_t max_bytes, struct buffer *saved) {
    const struct writer writer = {
        .engine = engine, .record = record, .out = saved, .max_saved = max_bytes};
    if (format->json) {
        visit_members(&writer, save_value);
    }
    for (const struct format_part *part = format->parts; part < format->parts + format->count;
         part++) {
        if (is_a_value(part)) {
            save_value(&writer, part->text, value_of(&writer, part));
        }
    }
}
