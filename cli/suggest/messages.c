#include "cli/suggest/messages.h"

enum {
    SHORTEST_RULER = 10,
    LONGEST_PARAGRAPH = 8,
};

static struct parsed_line *line_at(struct messages *messages, size_t index) {
    return &messages->window[(messages->first + index) % MESSAGES_WINDOW];
}

static bool is_blank(const struct parsed_line *line) {
    return line->tokens[0].form == FORM_END;
}

// A line such as "----------", above a message or on both sides of it.
static bool is_ruler(const struct parsed_line *line) {
    return token_is_mark(line->text, line->tokens, "-=*#") &&
           line->tokens[0].length >= SHORTEST_RULER && line->tokens[1].form == FORM_END;
}

static bool has_header(const struct parsed_line *line) {
    return line->has_time || line->level != LEVEL_NONE;
}

// A logger that pads its level or its time has not indented the line.
static bool is_indented(const struct parsed_line *line) {
    const struct token *first = &line->tokens[0];
    return first->gap > 0 && !is_blank(line) && first->label != LABEL_LEVEL &&
           first->label != LABEL_PER_RUN;
}

// A warning that ends in a colon, or with where it comes from, has yet to say what happened.
static bool is_only_heading(const struct parsed_line *line) {
    if (line->count < 3 || line->level == LEVEL_NONE) {
        return false;
    }
    const struct token *last = &line->tokens[line->count - 2];
    return token_is_mark(line->text, last, ":") ||
           (last->form == FORM_NUMBER && text_equals(token_text(line->text, last - 1), "line")) ||
           matches(SOURCE_FILE "\\d", token_text(line->text, last));
}

// java.util.logging prints "Mar 2, 2026 9:15:02 AM Class method", and then "INFO: text".
static bool is_java_pair(const struct parsed_line *line, const struct parsed_line *next) {
    return line->has_time && line->level == LEVEL_NONE && line->tokens[0].form == FORM_CALENDAR &&
           line->count > 3 && token_is_mark(line->text, &line->tokens[2], ",") &&
           next->tokens[0].label == LABEL_LEVEL;
}

// A single space is often a slip in a format string, and that line may follow any other.
static bool is_indented_below(const struct parsed_line *line, const struct parsed_line *next) {
    if (!is_indented(next)) {
        return false;
    }
    const bool expects_more =
        line->level != LEVEL_NONE || is_indented(line) ||
        (line->count > 1 && token_is_mark(line->text, &line->tokens[line->count - 2], ":,{[("));
    return expects_more || next->tokens[0].gap > 1 || next->text.bytes[0] == '\t';
}

// Parsers quote a line of their input below a message, and point into it with a caret.
static bool is_caret(const struct parsed_line *line) {
    return line->count == 2 && token_is_mark(line->text, line->tokens, "^");
}

static bool is_quoted(const struct parsed_line *line) {
    return line->tokens[0].form == FORM_REST && line->text.length < TOKENS_MAX_BYTES;
}

static bool goes_on(const struct parsed_line *line, const struct parsed_line *next) {
    return is_indented_below(line, next) || is_java_pair(line, next) || is_quoted(next) ||
           is_caret(next) || (!has_header(next) && !is_blank(next) && is_only_heading(line));
}

// Each `end_of` function returns the index after a message that starts at `start`. The first two
// return 0 if the message does not have their form.

// A box lies between two equal rulers. The second ruler heads the next message instead, if the same
// word follows both.
static size_t end_of_box(struct messages *messages, size_t start) {
    const struct parsed_line *top = line_at(messages, start);
    size_t bottom = start + 1;
    while (is_ruler(top) && bottom < messages->count && !line_at(messages, bottom)->has_time &&
           !text_same(line_at(messages, bottom)->text, top->text)) {
        bottom++;
    }
    if (bottom == start + 1 || bottom == messages->count || line_at(messages, bottom)->has_time) {
        return 0;
    }
    const struct parsed_line *first = line_at(messages, start + 1);
    const struct parsed_line *below = line_at(messages, bottom + 1);
    const bool heads_next =
        bottom + 1 < messages->count && !is_blank(first) &&
        text_same(token_text(first->text, first->tokens), token_text(below->text, below->tokens));
    return heads_next ? 0 : bottom + 1;
}

// A paragraph is a line with a level, more lines without one, and a blank line.
static size_t end_of_paragraph(struct messages *messages, size_t start) {
    if (line_at(messages, start)->level == LEVEL_NONE) {
        return 0;
    }
    for (size_t i = start + 1; i < messages->count && i <= start + LONGEST_PARAGRAPH; i++) {
        const struct parsed_line *line = line_at(messages, i);
        if (is_blank(line) || has_header(line)) {
            return is_blank(line) && i > start + 1 ? i + 1 : 0;
        }
    }
    return 0;
}

static size_t end_of_continued_line(struct messages *messages, size_t start) {
    size_t end = start + 1;
    while (end < messages->count && goes_on(line_at(messages, end - 1), line_at(messages, end))) {
        end++;
    }
    return end;
}

static size_t end_of_text(struct messages *messages, size_t start) {
    const size_t box_end = end_of_box(messages, start);
    if (box_end > 0) {
        return box_end;
    }
    const struct parsed_line *next = line_at(messages, start + 1);
    if (is_ruler(line_at(messages, start)) && start + 1 < messages->count && !is_blank(next) &&
        !is_ruler(next) && !next->has_time) {
        start++;
    }
    return end_of_paragraph(messages, start) ?: end_of_continued_line(messages, start);
}

// Blank lines around the text are part of the message where a library is known to have printed
// them. A message that starts with one leaves the last that follows it to the next message.
static size_t length_of_message(struct messages *messages) {
    const bool takes_blanks = origin_shows_library(line_at(messages, 0)->origin);
    const size_t start =
        takes_blanks && messages->count > 1 && is_blank(line_at(messages, 0)) ? 1 : 0;
    if (is_blank(line_at(messages, start)) || (start == 0 && is_indented(line_at(messages, 0)))) {
        return 1;
    }
    size_t end = end_of_text(messages, start);
    const size_t text_end = end;
    while ((takes_blanks || text_end > 1) && end < messages->count &&
           is_blank(line_at(messages, end))) {
        end++;
    }
    if (start > 0 && end > text_end && end < messages->count) {
        end--;
    }
    return end <= MESSAGE_MAX_LINES ? end : 1;
}

// The frames of a long trace and the free text below a logger's error are part of that error.
static bool follows_error(struct messages *messages, const struct parsed_line *line) {
    if (!is_indented(line) && (has_header(line) || !messages->head_has_time)) {
        memcpy(messages->head, line->bytes, line->text.length);
        messages->unsearched_head_length = line->text.length;
        messages->head_has_time = line->has_time;
        messages->head_is_error = line->error_sign[0] != '\0';
        return false;
    }
    if (messages->unsearched_head_length > 0) {
        const struct text head = {messages->head, messages->unsearched_head_length};
        messages->head_is_error |= error_words_in(head).length > 0;
        messages->unsearched_head_length = 0;
    }
    return messages->head_is_error;
}

const char *first_contained(struct string_list texts, struct text line) {
    for (size_t i = 0; i < texts.count; i++) {
        if (memmem(line.bytes, line.length, texts.items[i], strlen(texts.items[i])) != NULL) {
            return texts.items[i];
        }
    }
    return NULL;
}

static void count_first_message(struct messages *messages) {
    const struct parsed_line *lines[MESSAGE_MAX_LINES] = {line_at(messages, 0)};
    struct log_message message = {length_of_message(messages), lines, false};
    bool is_wanted = messages->only.count == 0;
    enum level level = LEVEL_NONE;
    for (size_t i = 0; i < message.count; i++) {
        lines[i] = line_at(messages, i);
        level = level ?: lines[i]->level;
        is_wanted |= first_contained(messages->only, lines[i]->text) != NULL;
    }
    if (is_wanted && (message.count > 1 || !is_blank(lines[0]))) {
        const bool continues_error =
            messages->is_below_error || lines[0]->origin->level == LEVEL_ERROR;
        message.follows_error =
            follows_error(messages, lines[0]) || (level == LEVEL_NONE && continues_error);
        template_table_add(messages->table, &message);
    }
    messages->is_below_error = level == LEVEL_ERROR && origin_shows_library(lines[0]->origin);
    messages->first = (messages->first + message.count) % MESSAGES_WINDOW;
    messages->count -= message.count;
}

void messages_add(struct messages *messages, const struct origin *origin, struct text line) {
    if (messages->count > 0 && !origins_are_alike(origin, line_at(messages, 0)->origin)) {
        messages_finish(messages);
    }
    struct parsed_line *parsed = line_at(messages, messages->count++);
    parse_line(parsed, line);
    parsed->origin = origin;
    // The quoted line above a caret may hold any text.
    if (is_caret(parsed) && messages->count > 2 &&
        !has_header(line_at(messages, messages->count - 2))) {
        struct parsed_line *quoted = line_at(messages, messages->count - 2);
        quoted->tokens[0] = (struct token){.form = FORM_REST};
        quoted->count = 1;
    }
    if (messages->count == MESSAGES_WINDOW) {
        count_first_message(messages);
    }
}

void messages_finish(struct messages *messages) {
    while (messages->count > 0) {
        count_first_message(messages);
    }
    messages->unsearched_head_length = 0;
    messages->head_has_time = false;
    messages->head_is_error = false;
    messages->is_below_error = false;
}
