// The input is a template on one line, and then a message. JSON is valid and holds the message,
// and a template is accepted and filled in just as a naive expansion says, under each key that
// takes one.
#include "engine/json.h"
#include "fuzz.h"
#include "match/line.h"
#include "tests/unit/json_record.h"
#include "tests/unit/recorder.h"

static void run(struct recorder *recorder, struct ruleset *rules, struct text line) {
    recorder_start(recorder, rules);
    recorder_feed(recorder, line);
    engine_finish(&recorder->engine);
}

static void check_json(struct text line, struct text text) {
    // The group ends at any byte, even within a character.
    struct ruleset *rules = rules_from_text(
        "rules = ( { match = \"^(?<head>.{0,3})\"; action = \"keep\"; format = \"json\"; } );");
    struct recorder recorder;
    struct buffer message = {0};
    run(&recorder, rules, line);
    require(json_record_read(buffer_text(&recorder.stream), "message", &message),
            "the record is valid JSON");
    if (is_utf8(text)) {
        require(texts_equal(buffer_text(&message), text), "the record holds the text");
    } else {
        require(text_count(buffer_text(&message), "\xEF\xBF\xBD") > 0, "bad bytes become U+FFFD");
    }
    buffer_free(&message);
    recorder_free(&recorder);
    ruleset_free(rules);
}

// Its bytes are NULL if there is no such field.
static struct text value_of(struct text name, struct text text) {
    const struct {
        const char *name;
        struct text value;
    } fields[] = {
        {"message", text},
        {"1", text},
        {"all", text},
        {"rule", text_of("fuzz")},
        {"level", text_of("info")},
        {"stream", text_of("stdout")},
        {"time", text_of("1970-01-01T00:00:00.000Z")},
        {"pid", text_of("41")},
        {"tid", text_of("42")},
        {"program", text_of("app")},
        {"library", text_of("")},
        {"stack", text_of("")},
    };
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (text_equals(name, fields[i].name)) {
            return fields[i].value.length > 0 ? fields[i].value : text_of("");
        }
    }
    const bool is_context = text_starts_with(name, "context.") && !text_equals(name, "context.");
    return is_context ? text_of("") : (struct text){NULL, 0};
}

// Expands the field or doubled brace at the start. Returns its length, or 0 if it is neither.
static size_t expand_brace(struct text rest, struct text text, struct buffer *expected) {
    if (text_starts_with(rest, "{{") || text_starts_with(rest, "}}")) {
        buffer_append_byte(expected, rest.bytes[0]);
        return strlen("{{");
    }
    const struct text name = {rest.bytes + 1, strcspn(rest.bytes + 1, "{}:\" ")};
    const struct text after = text_from(rest, 1 + name.length);
    const struct text value = value_of(name, text);
    if (rest.bytes[0] != '{' || value.bytes == NULL) {
        return 0;
    }
    if (text_starts_with(after, ":json}")) {
        buffer_append_byte(expected, '"');
        json_append_escaped(expected, value); // which check_json holds to account
        buffer_append_byte(expected, '"');
        return name.length + strlen("{:json}");
    }
    buffer_append(expected, value);
    return text_starts_with(after, "}") ? name.length + strlen("{}") : 0;
}

// False if the template is an error.
static bool expand(struct text template, struct text text, struct buffer *expected) {
    bool has_field = false;
    while (template.length > 0) {
        size_t length = 1;
        if (template.bytes[0] == '{' || template.bytes[0] == '}') {
            length = expand_brace(template, text, expected);
        } else {
            buffer_append_byte(expected, template.bytes[0]);
        }
        if (length == 0) {
            return false;
        }
        has_field |= length > strlen("{{");
        template = text_from(template, length);
    }
    buffer_append_byte(expected, '\n');
    return has_field;
}

static struct ruleset *load_template(const char *keys, const char *template) {
    struct buffer file = {0};
    buffer_printf(
        &file,
        "dropped = \"stderr\"; rules = ( { name = \"fuzz\"; match = \"^(?<all>.*)\"; %s = \"",
        keys);
    for (const char *at = template; *at != '\0'; at++) {
        if (*at == '\r') {
            buffer_append_string(&file, "\\r");
        } else if (*at == '"' || *at == '\\') {
            buffer_printf(&file, "\\%c", *at);
        } else {
            buffer_append_byte(&file, *at);
        }
    }
    buffer_append_string(&file, "\"; } );");
    struct ruleset *rules =
        load_rules(&(struct load_request){.text = buffer_text(&file), .program = "app"});
    buffer_free(&file);
    return rules;
}

static void check_template(const char *template, struct text line, struct text text) {
    struct buffer expected = {0};
    const bool valid = expand(text_of(template), text, &expected);
    struct recorder recorder;
    const struct {
        const char *keys;
        const struct buffer *result;
    } uses[] = {
        {"action = \"keep\"; format", &recorder.stream},
        {"action = \"drop\"; dropped_format", &recorder.dropped},
        {"action = \"keep\"; first = 1; by", NULL},
    };
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        struct ruleset *rules = load_template(uses[i].keys, template);
        require(valid == (rules != NULL), "just the valid templates are accepted");
        if (rules != NULL) {
            run(&recorder, rules, line);
            require(uses[i].result == NULL || buffers_equal(uses[i].result, &expected),
                    "each field is filled in, once");
            recorder_free(&recorder);
        }
        ruleset_free(rules);
    }
    buffer_free(&expected);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct text input = {(const char *)data, size};
    const struct text first_line = take_line(&input);
    if (input.length == 0) {
        return 0;
    }
    struct buffer template = {0};
    struct buffer scratch = {0};
    buffer_append(&template, first_line);
    const struct line line = line_first(input);
    const struct text text = line_text(line, &scratch);
    check_json(line.bytes, text);
    const char *written = buffer_string(&template);
    if (strcasecmp(written, "json") != 0 && strcasecmp(written, "shape") != 0) {
        check_template(written, line.bytes, text);
    }
    buffer_free(&template);
    buffer_free(&scratch);
    return 0;
}
