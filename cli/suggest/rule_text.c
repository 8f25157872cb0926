#include "cli/suggest/rule_text.h"

#include "cli/printable.h"
#include "cli/suggest/messages.h"
#include "cli/suggest/pattern.h"

#include <ctype.h>

enum {
    MAX_NAME_LENGTH = 28,
    MAX_TAG_WORDS = 2,
    FEWEST_SENTENCE_WORDS = 5, // a shorter text may well turn up inside another message
    MAX_COUNTED_LINES = 3,     // `match`, `having` and `ending` can each spell out one line
};

// Returns the column after the time, the level and the "[thread]" or "program[7]" beside them.
static size_t end_of_header(const struct group *group) {
    size_t end = 0;
    size_t words = 0; // since `end`
    for (size_t i = 0; !token_ends_line(&group->columns[i].token) && words <= MAX_TAG_WORDS; i++) {
        const struct token *token = &group->columns[i].token;
        words += token->form == FORM_WORD;
        if (token->label == LABEL_LEVEL || (token->label == LABEL_PER_RUN && words == 0) ||
            (end > 0 && group_has_mark(group, i, "]"))) {
            end = i + 1;
            words = 0;
        }
    }
    return end;
}

void rule_text_name(const struct group *group, char name[RULE_NAME_BYTES]) {
    size_t length = 0;
    for (size_t i = end_of_header(group); i < group->column_count; i++) {
        const struct token *token = &group->columns[i].token;
        const struct text word = token_text(group->example, token);
        if (token->form != FORM_WORD || token->meaning == MEANS_FILLER ||
            group->columns[i].has_varied || !matches("^[A-Za-z][\\w-]{2,26}$", word)) {
            continue;
        }
        if (length + word.length > MAX_NAME_LENGTH) {
            break;
        }
        for (size_t at = 0; at < word.length; at++) {
            name[length++] = (char)tolower(word.bytes[at]);
        }
        name[length++] = '-';
    }
    if (length > 0) {
        name[length - 1] = '\0';
    } else {
        snprintf(name, RULE_NAME_BYTES, "line");
    }
}

static void write_string(FILE *out, struct text text) {
    fputc('"', out);
    for (size_t i = 0; i < text.length; i++) {
        fputs(is_one_of(text.bytes[i], "\"\\\n") ? "\\" : "", out);
        fputc(text.bytes[i] == '\n' ? 'n' : text.bytes[i], out);
    }
    // An example's last line, if it is empty, needs its own ending.
    fputs(text_ends_with(text, '\n') ? "\\n\"" : "\"", out);
}

// Where a library's name or the text of --only narrows a rule down, all values can be wildcards.
static bool widens(const struct rule_plan *plan) {
    return origin_shows_library(plan->group->origin) || plan->only.count > 0;
}

// What follows the text of --only is often a name or a title, of any number of words. Returns where
// in the example the regex can stop: after that text, and after any level, status or error word.
static size_t end_of_required(const struct group *group, struct text line, const char *required) {
    const char *found = memmem(line.bytes, line.length, required, strlen(required));
    size_t end = (size_t)(found - group->example.bytes) + strlen(required);
    for (size_t i = 0; i < group->column_count; i++) {
        const struct token *token = &group->columns[i].token;
        const struct text text = token_text(group->example, token);
        if (token->start >= end && text.bytes < line.bytes + line.length &&
            (token->label == LABEL_LEVEL || token->label == LABEL_STATUS ||
             matches("\\b" ERROR_WORD_START, text))) {
            end = (size_t)token->start + token->length;
        }
    }
    return end;
}

// The text of --only gets a lookahead, as a wildcard may stand for a part of it.
static void write_line(FILE *out, const struct rule_plan *plan, size_t index) {
    const struct text line = group_line(plan->group, index);
    const char *required = first_contained(plan->only, line);
    if (required != NULL) {
        fputs("(?=.*", out);
        pattern_write_literal(out, text_of(required));
        fputc(')', out);
    }
    pattern_write(out, plan->group, index, widens(plan),
                  required != NULL ? end_of_required(plan->group, line, required) : SIZE_MAX);
}

static void write_regex_key(FILE *out, const struct rule_plan *plan, const char *key,
                            size_t index) {
    fprintf(out, "%s = \"^", key);
    write_line(out, plan, index);
    fputs("\";", out);
}

// Returns the inner line that a block must have: one with the text of --only, or else the longest.
static size_t most_telling_line(const struct rule_plan *plan) {
    size_t longest = 1;
    for (size_t i = 1; i < plan->group->line_count - 1; i++) {
        const struct text line = group_line(plan->group, i);
        if (first_contained(plan->only, line) != NULL) {
            return i;
        }
        longest = line.length > group_line(plan->group, longest).length ? i : longest;
    }
    return longest;
}

// Such a line would keep a `while` or an `until` from ever ending.
static bool has_line_of_any_text(const struct group *group) {
    for (size_t i = 1; i < group->column_count; i++) {
        if (group->columns[i].token.form == FORM_REST &&
            token_ends_line(&group->columns[i - 1].token)) {
            return true;
        }
    }
    return false;
}

// Every line is spelt out, so that the block takes no message that only starts and ends alike.
static void write_block(FILE *out, const struct rule_plan *plan) {
    const size_t count = plan->group->line_count;
    if (count <= MAX_COUNTED_LINES || has_line_of_any_text(plan->group)) {
        fprintf(out, "\n  block = { lines = %zu;", count);
    } else {
        fprintf(out, "\n  block = { %s", plan->is_second_try ? "while = \"^(?:" : "until = \"^(?!");
        for (size_t i = 1; i < (plan->is_second_try ? count : count - 1); i++) {
            fputs(i > 1 ? "\"\n      \"|" : "", out);
            write_line(out, plan, i);
        }
        fputs(")\";\n   ", out);
    }
    if (count > 2) {
        write_regex_key(out, plan, " having", most_telling_line(plan));
    }
    write_regex_key(out, plan, " ending", count - 1);
    fputs(" };", out);
}

// Returns the line after its time, if that is a fixed sentence with a level; or else an empty text.
// After "Loading the model" or "status 0" there may be more to come, so those are none.
static struct text fixed_sentence(const struct group *group) {
    size_t start = 0;
    while (group->columns[start].token.label == LABEL_PER_RUN) {
        start++;
    }
    size_t words = 0;
    for (const struct column *column = &group->columns[start]; column->token.form != FORM_END;
         column++) {
        if (column->has_varied || column->gap_varied || column->is_optional ||
            column->token.label == LABEL_PER_RUN || column->token.form == FORM_REST) {
            return text_of("");
        }
        words += column->token.form == FORM_WORD;
    }
    const struct text text = text_from(group->example, group->columns[start].token.start);
    const bool is_sentence = group->line_count == 1 && group->level != LEVEL_NONE &&
                             words >= FEWEST_SENTENCE_WORDS && !matches("ing |[^ -~]", text) &&
                             matches("[a-z][.!]?$", text);
    return is_sentence ? text : text_of("");
}

// A rule file's string has no escapes for bytes that cannot be printed.
static bool has_printable_example(const struct group *group) {
    for (size_t i = 0; i < group->line_count; i++) {
        if (!printable_throughout(group_line(group, i))) {
            return false;
        }
    }
    return true;
}

// A job may have a hundred rules for its libraries, so those take one line and have no example.
void rule_text_write(FILE *out, const struct rule_plan *plan) {
    const struct group *group = plan->group;
    const struct emitter *emitter = group->origin->emitter;
    const bool has_library = origin_shows_library(group->origin);
    const struct text sentence = fixed_sentence(group);
    fprintf(out, "{ name = \"%s\"; action = \"drop\";", plan->name);
    if (has_library) {
        fprintf(out, " %s = \"%s\";", emitter->kind == EMITTER_CALLBACK ? "via" : "library",
                emitter->glob);
    }
    if (sentence.length > 0 && !widens(plan) && !plan->is_second_try) {
        fputs("\n  contains = ", out);
        write_string(out, sentence);
        fputc(';', out);
    } else {
        write_regex_key(out, plan, has_library ? " match" : "\n  match", 0);
    }
    if (group->line_count > 1) {
        write_block(out, plan);
    }
    if (!has_library && has_printable_example(group)) {
        fputs("\n  examples = [ ", out);
        write_string(out, group->example);
        fputs(" ];", out);
    }
    fputs(" },", out);
}
