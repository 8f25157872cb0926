#include "cli/suggest/rule_text.h"

#include "cli/printable.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/pattern.h"

#include <ctype.h>

enum {
    MAX_NAME_BYTES = 28,
    MAX_TAG_WORDS = 2,
    // `match`, `having` and `ending` can each spell out one line.
    MAX_COUNTED_LINES = 3,
};

// Returns the column after the time, the level and the "[thread]" or "program[7]" beside them.
static size_t end_of_header(const struct group *group) {
    size_t end = 0;
    size_t words = 0; // since `end`
    for (size_t i = 0; !token_ends_line(&group->columns[i].token) && words <= MAX_TAG_WORDS; i++) {
        const struct token *token = &group->columns[i].token;
        if (token->label == LABEL_LEVEL || (token->label == LABEL_PER_RUN && words == 0) ||
            (end > 0 && token_is_mark(group->example, token, "]"))) {
            end = i + 1;
            words = 0;
        } else {
            words += token->form == FORM_WORD;
        }
    }
    return end;
}

static void append_to_name(struct text word, struct buffer *name) {
    bool needs_dash = true;
    for (size_t i = 0; i < word.length; i++) {
        const unsigned char byte = (unsigned char)word.bytes[i];
        if (isalnum(byte)) {
            buffer_append_string(name, needs_dash && name->length > 0 ? "-" : "");
            buffer_append_byte(name, (char)tolower(byte));
        }
        needs_dash = !isalnum(byte);
    }
}

void rule_text_write_name(const struct group *group, struct buffer *name) {
    for (size_t i = end_of_header(group); i < group->column_count; i++) {
        const struct token *token = &group->columns[i].token;
        if (token->form != FORM_WORD || group->columns[i].has_varied || token->length <= 2 ||
            token->meaning == MEANS_FILLER) {
            continue;
        }
        if (name->length + token->length < MAX_NAME_BYTES) {
            append_to_name(token_text(group->example, token), name);
        } else if (name->length > 0) {
            break;
        }
    }
    buffer_append_string(name, name->length == 0 ? "line" : "");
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

// Where a library's name or the text of --only narrows a rule down, its values can all be
// wildcards. The text may lie in such a value, and is then required by a lookahead.
static void write_line(const struct rule_plan *plan, size_t index, struct buffer *rule) {
    const struct line_template line = group_line_at(plan->group, index);
    struct buffer pattern = {0};
    struct buffer required = {0};
    pattern_write(line, origin_shows_library(plan->group->origin) || plan->only.count > 0,
                  &pattern);
    pattern_write_literal(text_of(first_contained(plan->only, line.text) ?: ""), &required);
    if (required.length > 0 && memmem(buffer_text(&pattern).bytes, pattern.length, required.bytes,
                                      required.length) == NULL) {
        buffer_append_string(rule, "(?=.*");
        buffer_append(rule, buffer_text(&required));
        buffer_append_byte(rule, ')');
    }
    buffer_append(rule, buffer_text(&pattern));
    rule->failed |= pattern.failed || required.failed;
    buffer_free(&pattern);
    buffer_free(&required);
}

static void write_regex_key(const struct rule_plan *plan, const char *key, size_t index,
                            struct buffer *rule) {
    buffer_append_string(rule, key);
    buffer_append_string(rule, " = \"^");
    write_line(plan, index, rule);
    buffer_append_string(rule, "\";");
}

// Writes the regexes of the lines from the second up to `end` as alternatives, one below the other.
static void write_later_lines(const struct rule_plan *plan, size_t end, struct buffer *rule) {
    for (size_t i = 1; i < end; i++) {
        buffer_append_string(rule, i > 1 ? "\"\n      \"|" : "");
        write_line(plan, i, rule);
    }
    buffer_append_string(rule, ")\";");
}

// Returns the inner line that a block must have: one with the text of --only, or else the longest.
static size_t most_telling_line(const struct rule_plan *plan) {
    size_t longest = 1;
    for (size_t i = 1; i < plan->group->line_count - 1; i++) {
        const struct text line = group_line_at(plan->group, i).text;
        if (first_contained(plan->only, line) != NULL) {
            return i;
        }
        longest = line.length > group_line_at(plan->group, longest).text.length ? i : longest;
    }
    return longest;
}

// Every line is spelt out, so that the block takes no message that only starts and ends alike.
static void write_block(const struct rule_plan *plan, struct buffer *rule) {
    const size_t count = plan->group->line_count;
    buffer_append_string(rule, "\n  block = { ");
    if (count <= MAX_COUNTED_LINES) {
        buffer_append_string(rule, "lines = ");
        buffer_append_number(rule, count);
        buffer_append_byte(rule, ';');
    } else {
        buffer_append_string(rule, plan->uses_while ? "while = \"^(?:" : "until = \"^(?!");
        write_later_lines(plan, plan->uses_while ? count : count - 1, rule);
    }
    if (count > 2) {
        write_regex_key(plan, count > MAX_COUNTED_LINES ? "\n    having" : " having",
                        most_telling_line(plan), rule);
    }
    write_regex_key(plan, " ending", count - 1, rule);
    buffer_append_string(rule, " };");
}

// A rule file's string has no escapes for bytes that cannot be printed.
static bool has_printable_example(const struct group *group) {
    for (size_t i = 0; i < group->line_count; i++) {
        if (!printable_throughout(group_line_at(group, i).text)) {
            return false;
        }
    }
    return true;
}

// A job may have a hundred rules for its libraries, so those take one line and have no example.
void rule_text_write(const struct rule_plan *plan, struct buffer *rule) {
    const struct group *group = plan->group;
    const struct emitter *emitter = group->origin->emitter;
    const bool has_library = origin_shows_library(group->origin);
    buffer_append_string(rule, "{ name = \"");
    buffer_append_string(rule, plan->name);
    buffer_append_string(rule, "\"; action = \"drop\";");
    if (has_library) {
        buffer_append_string(rule, emitter->kind == EMITTER_CALLBACK ? " via = " : " library = ");
        write_string(text_of(emitter->glob), rule);
        buffer_append_byte(rule, ';');
    }
    write_regex_key(plan, has_library ? " match" : "\n  match", 0, rule);
    if (group->line_count > 1) {
        write_block(plan, rule);
    }
    if (!has_library && has_printable_example(group)) {
        buffer_append_string(rule, "\n  examples = [ ");
        write_string(group->example, rule);
        buffer_append_string(rule, " ];");
    }
    buffer_append_string(rule, " },");
}
