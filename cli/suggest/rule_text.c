#include "cli/suggest/rule_text.h"

#include "cli/printable.h"
#include "cli/suggest/pattern.h"

// Anything unusual becomes a wildcard.
static void write_name_as_glob(struct text name, struct buffer *rule) {
    for (size_t i = 0; i < name.length; i++) {
        const char byte = name.bytes[i];
        const bool is_unusual = byte < ' ' || byte > '~' || is_one_of(byte, "\"\\[*");
        buffer_append(rule, is_unusual ? text_of("?") : text_slice(name, i, i + 1));
    }
}

// The next release may have another number.
static struct text without_version(const char *library) {
    const char *version = strstr(library, ".so.");
    return version != NULL ? (struct text){library, (size_t)(version - library) + strlen(".so")}
                           : text_of(library);
}

static void write_emitter(const struct emitter *emitter, struct buffer *rule) {
    const struct text name = without_version(emitter->name);
    buffer_append_string(rule, emitter->kind == EMITTER_CALLBACK ? " via = \"" : " library = \"");
    write_name_as_glob(name, rule);
    buffer_append_string(rule, name.length < strlen(emitter->name) ? "*\";" : "\";");
}

static void write_string(struct text text, struct buffer *rule) {
    buffer_append_byte(rule, '"');
    for (size_t i = 0; i < text.length; i++) {
        buffer_append_string(rule, is_one_of(text.bytes[i], "\"\\\n") ? "\\" : "");
        buffer_append(rule, text.bytes[i] == '\n' ? text_of("n") : text_slice(text, i, i + 1));
    }
    // An example's last line, if it is empty, needs its own ending.
    buffer_append_string(rule, text_ends_with(text, '\n') ? "\\n\"" : "\"");
}

static void write_regex_key(const char *key, const struct group *group, size_t index,
                            struct buffer *rule) {
    buffer_append_string(rule, key);
    buffer_append_string(rule, " = \"^");
    pattern_write(group_line_at(group, index), rule);
    buffer_append_string(rule, "\";");
}

// The regexes of the lines from the second up to `end`, one below the other.
static void write_later_lines(const struct group *group, size_t end, struct buffer *rule) {
    for (size_t i = 1; i < end; i++) {
        buffer_append_string(rule, i > 1 ? "\"\n      \"|" : "");
        pattern_write(group_line_at(group, i), rule);
    }
    buffer_append_string(rule, ")\";");
}

// Every line is spelt out, so that the block takes no message that only starts and ends alike.
static void write_block(const struct group *group, enum rule_style style, struct buffer *rule) {
    const size_t last = group->line_count - 1;
    buffer_append_string(rule, "\n  block = { ");
    if (group->line_count <= 3) {
        buffer_append_string(rule, "lines = ");
        buffer_append_number(rule, group->line_count);
        buffer_append_byte(rule, ';');
    } else if (style == STYLE_PLAIN) {
        buffer_append_string(rule, "until = \"^(?!");
        write_later_lines(group, last, rule);
    } else {
        buffer_append_string(rule, "while = \"^(?:");
        write_later_lines(group, last + 1, rule);
    }
    if (last > 1) {
        write_regex_key("\n    having", group, last / 2, rule);
    }
    write_regex_key("\n    ending", group, last, rule);
    buffer_append_string(rule, " };");
}

// A rule file's string has no way to spell other bytes.
static bool can_be_spelt(struct text text) {
    for (const char *end; (end = memchr(text.bytes, '\n', text.length)) != NULL;) {
        const size_t length = (size_t)(end - text.bytes);
        if (!printable_throughout(text_slice(text, 0, length))) {
            return false;
        }
        text = text_from(text, length + 1);
    }
    return printable_throughout(text);
}

void rule_text_write(const struct group *group, const char *name, enum rule_style style,
                     struct buffer *rule) {
    buffer_append_string(rule, "{ name = \"");
    buffer_append_string(rule, name);
    buffer_append_string(rule, "\"; action = \"drop\";");
    if (origin_shows_library(group->origin)) {
        write_emitter(group->origin->emitter, rule);
    }
    const struct text telling = pattern_telling_text(group_line_at(group, 0));
    if (style == STYLE_PLAIN && telling.length > 0) {
        buffer_append_string(rule, "\n  contains = ");
        write_string(telling, rule);
        buffer_append_byte(rule, ';');
    } else {
        write_regex_key("\n  match", group, 0, rule);
    }
    if (group->line_count > 1) {
        write_block(group, style, rule);
    }
    if (can_be_spelt(group->example)) {
        buffer_append_string(rule, "\n  examples = [ ");
        write_string(group->example, rule);
        buffer_append_string(rule, " ];");
    }
    buffer_append_string(rule, " },\n");
}

void rule_text_write_for_library(const struct emitter *emitter, struct buffer *rule) {
    buffer_append_string(rule, "{ name = \"all-");
    buffer_append_string(rule, emitter->kind == EMITTER_CALLBACK ? "via-" : "of-");
    write_name_as_glob(without_version(emitter->name), rule);
    buffer_append_string(rule, "\"; action = \"drop\";");
    write_emitter(emitter, rule);
    buffer_append_string(rule, " },\n");
}
