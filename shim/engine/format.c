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

struct formatter {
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

static void write_value(const struct formatter *formatter, struct text value) {
    if (formatter->out->length > OUTPUT_LIMIT) {
        formatter->out->failed = true;
    } else if (formatter->escapes && value.length > 0) {
        json_append_escaped(formatter->out, value);
    } else {
        buffer_append(formatter->out, value);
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

static void write_lines(const struct formatter *formatter) {
    struct buffer *scratch = &formatter->engine->workspace->other_text;
    struct text rest = formatter->record->bytes;
    while (rest.length > 0) {
        const struct line line = line_first(rest);
        write_value(formatter, line_text(line, scratch));
        formatter->out->failed |= scratch->failed;
        rest = text_from(rest, line.bytes.length);
        if (rest.length > 0) {
            write_value(formatter, text_of("\n"));
        }
    }
}

static void write_built_in(const struct formatter *formatter, enum field field) {
    const struct record *record = formatter->record;
    switch (field) {
    case FIELD_TIME:
        write_time(formatter->out, formatter->stamp.wall_ms);
        break;
    case FIELD_LEVEL:
        write_value(formatter, text_of(LEVEL_NAMES[record->level ? record->level : LEVEL_INFO]));
        break;
    case FIELD_RULE:
        write_value(formatter, text_of(record->rule->tally->name));
        break;
    case FIELD_STREAM:
        write_value(formatter, text_of(STREAM_NAMES[record->stream]));
        break;
    case FIELD_PROGRAM:
        write_value(formatter, text_of(formatter->engine->rules->program));
        break;
    case FIELD_PID:
        buffer_append_number(formatter->out, (uint64_t)formatter->stamp.pid);
        break;
    case FIELD_TID:
        buffer_append_number(formatter->out, (uint64_t)formatter->stamp.tid);
        break;
    case FIELD_LIBRARY:
        write_value(formatter, text_of(record_library(formatter->engine, record)));
        break;
    default:
        write_lines(formatter);
        break;
    }
}

static struct text own_group(const struct formatter *formatter, const char *name) {
    const struct record *record = formatter->record;
    if (record->rule->pattern == NULL) {
        return (struct text){NULL, 0};
    }
    return regex_named_group(record->rule->pattern, &formatter->engine->workspace->regex,
                             record->subject->text, name);
}

// `dropped_format` serves every rule, whatever groups it has.
static struct text numbered_group(const struct formatter *formatter, uint32_t group) {
    const struct record *record = formatter->record;
    if (record->rule->pattern == NULL || group > regex_group_count(record->rule->pattern)) {
        return (struct text){NULL, 0};
    }
    return regex_group(&formatter->engine->workspace->regex, record->subject->text, group);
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
static struct text objects_on_stack(const struct formatter *formatter) {
    const struct caller *caller = subject_caller(formatter->engine, formatter->record->subject);
    struct buffer *names = &formatter->engine->workspace->other_text;
    buffer_clear(names);
    for (size_t i = 0; caller != NULL && (i < caller->count || i < caller->count_with_outer); i++) {
        buffer_append_string(names, i > 0 ? "/" : "");
        buffer_append_string(names, caller->objects[i]);
    }
    return buffer_text(names);
}

static struct text value_of(const struct formatter *formatter, const struct format_part *part) {
    if (formatter->record->subject == NULL) {
        return saved_value(formatter->record->saved_values, part->text);
    }
    if (part->field == FIELD_STACK) {
        return objects_on_stack(formatter);
    }
    if (part->field == FIELD_NUMBERED_GROUP) {
        return numbered_group(formatter, part->group);
    }
    const struct text own =
        part->field == FIELD_NAMED ? own_group(formatter, part->text) : (struct text){NULL, 0};
    return own.bytes != NULL ? own : remember_lookup(formatter->engine, part->text);
}

static void write_part(struct formatter *formatter, const struct format_part *part) {
    const char *quote = part->as_json ? "\"" : "";
    formatter->escapes = part->as_json;
    buffer_append_string(formatter->out, quote);
    if (part->field == FIELD_FIXED_TEXT) {
        write_value(formatter, text_of(part->text));
    } else if (is_a_value(part)) {
        write_value(formatter, value_of(formatter, part));
    } else {
        write_built_in(formatter, part->field);
    }
    buffer_append_string(formatter->out, quote);
}

static void write_template(struct formatter *formatter, const struct format *format) {
    for (size_t i = 0; i < format->count; i++) {
        write_part(formatter, &format->parts[i]);
    }
    const bool ends_line = format->parts[format->count - 1].field == FIELD_FIXED_TEXT &&
                           text_ends_with(buffer_text(formatter->out), '\n');
    if (!ends_line) {
        buffer_append_byte(formatter->out, '\n');
    }
}

// The value's bytes are NULL if it is not set.
typedef void member_visitor(const struct formatter *formatter, const char *name, struct text value);

static void visit_own_groups(const struct formatter *formatter, member_visitor *visit) {
    const struct regex *pattern = formatter->record->rule->pattern;
    const char *previous = "";
    for (uint32_t i = 0; pattern != NULL && i < regex_name_count(pattern); i++) {
        const char *name = regex_name(pattern, i);
        if (strcmp(name, previous) != 0 && strcmp(name, FIELD_NAMES[FIELD_LEVEL]) != 0) {
            visit(formatter, name, own_group(formatter, name));
        }
        previous = name;
    }
}

static void visit_unless_a_group(const struct formatter *formatter, member_visitor *visit,
                                 const char *name) {
    if (own_group(formatter, name).bytes == NULL) {
        visit(formatter, name, remember_lookup(formatter->engine, name));
    }
}

// What a JSON record holds beside the built-in fields.
static void visit_members(const struct formatter *formatter, member_visitor *visit) {
    visit_own_groups(formatter, visit);
    const struct ruleset *rules = formatter->engine->rules;
    for (size_t layer = 0; rules->has_remembered && layer < rules->layer_count; layer++) {
        const struct ruleset *set = rules->layers[layer];
        for (size_t i = 0; i < set->remembered_count; i++) {
            if (remember_find(rules, set->remembered[i].name) == &set->remembered[i]) {
                visit_unless_a_group(formatter, visit, set->remembered[i].name);
            }
        }
    }
    const struct workspace *workspace = formatter->engine->workspace;
    for (size_t i = 0; i < workspace->value_count; i++) {
        const struct own_value *own = &workspace->values[i];
        if (own->from_application && remember_find(rules, own->name.bytes) == NULL) {
            visit_unless_a_group(formatter, visit, own->name.bytes);
        }
    }
}

static void write_key(const struct formatter *formatter, const char *name) {
    buffer_append_string(formatter->out, formatter->out->length == 0 ? "{\"" : ",\"");
    write_value(formatter, text_of(name));
    buffer_append_string(formatter->out, "\":");
}

static void write_member(const struct formatter *formatter, const char *name, struct text value) {
    if (value.bytes != NULL) {
        write_key(formatter, name);
        buffer_append_byte(formatter->out, '"');
        write_value(formatter, value);
        buffer_append_byte(formatter->out, '"');
    }
}

static void write_json(const struct formatter *formatter) {
    for (enum field field = FIELD_TIME; field <= FIELD_MESSAGE; field++) {
        const char *quote = field == FIELD_PID || field == FIELD_TID ? "" : "\"";
        write_key(formatter, FIELD_NAMES[field]);
        buffer_append_string(formatter->out, quote);
        write_built_in(formatter, field);
        buffer_append_string(formatter->out, quote);
    }
    if (formatter->record->subject != NULL) {
        visit_members(formatter, write_member);
    }
    struct text saved = formatter->record->saved_values;
    const char *name = NULL;
    for (struct text value; next_saved(&saved, &name, &value);) {
        write_member(formatter, name, value);
    }
    buffer_append_string(formatter->out, "}\n");
}

bool format_record(const struct engine *engine, const struct format *format,
                   const struct record *record) {
    struct formatter formatter = {
        .engine = engine,
        .record = record,
        .out = &engine->workspace->output,
        .escapes = format->json,
    };
    // A stamp takes system calls.
    if (format_has_field(format, FIELD_TIME) || format_has_field(format, FIELD_PID) ||
        format_has_field(format, FIELD_TID)) {
        formatter.stamp = engine->callbacks->stamp(engine->context);
    }
    buffer_clear(formatter.out);
    if (format->json) {
        write_json(&formatter);
    } else {
        write_template(&formatter, format);
    }
    return !formatter.out->failed;
}

static void save_value(const struct formatter *formatter, const char *name, struct text value) {
    if (value.bytes != NULL) {
        value = utf8_cut(value, formatter->max_saved);
        buffer_append(formatter->out, (struct text){name, strlen(name) + 1});
        buffer_append(formatter->out,
                      (struct text){value.bytes, strnlen(value.bytes, value.length)});
        buffer_append_byte(formatter->out, '\0');
    }
}

void format_save_values(const struct engine *engine, const struct format *format,
                        const struct record *record, size_t max_bytes, struct buffer *saved) {
    const struct formatter formatter = {
        .engine = engine, .record = record, .out = saved, .max_saved = max_bytes};
    if (format->json) {
        visit_members(&formatter, save_value);
    }
    for (const struct format_part *part = format->parts; part < format->parts + format->count;
         part++) {
        if (is_a_value(part)) {
            save_value(&formatter, part->text, value_of(&formatter, part));
        }
    }
}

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
                       struct subject *subject, struct text bytes, bool is_piece) {
    const struct ruleset *base = engine->rules->layers[engine->rules->layer_count - 1];
    const struct caller *caller = subject_caller(engine, subject) ?: &(struct caller){0};
    const uint64_t facts[] = {
        base->count - (rule->set == base ? (size_t)(rule - base->rules) + 1 : 0),
        subject->own_level,
        is_piece,
        caller->count,
        caller->has_library,
        caller_is_library(caller),
    };
    const struct record record = {.rule = rule, .bytes = bytes, .subject = subject};
    struct buffer *out = &engine->workspace->output;
    const struct formatter formatter = {.engine = engine, .record = &record, .out = out};
    buffer_clear(out);
    buffer_append_number(out, (uint64_t)engine->callbacks->stamp(engine->context).pid);
    buffer_append_byte(out, ' ');
    buffer_append_string(out, STREAM_NAMES[engine->linebuf->stream]);
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        buffer_append_byte(out, i == 0 ? ' ' : ',');
        buffer_append_number(out, facts[i]);
    }
    buffer_append_byte(out, ' ');
    buffer_append(out, objects_on_stack(&formatter));
    buffer_append_string(out, "//");
    write_lines(&formatter);
    buffer_append_string(out, "\r\n");
    const struct message message = {.bytes = buffer_text(out), .rule = "", .library = ""};
    if (!out->failed) {
        engine->callbacks->send(engine->context, engine->rules->recording, &message);
    }
}
