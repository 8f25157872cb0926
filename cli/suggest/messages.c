#include "cli/suggest/messages.h"

#include "cli/suggest/error_words.h"

enum {
    SHORTEST_RULER = 10,
    LONGEST_PARAGRAPH = 8,
};

static const char *const SOURCE_EXTENSIONS[] = {
    ".c:", ".cc:", ".cpp:", ".cxx:", ".h:", ".py:", ".rs:", ".go:", ".js:"};

static const struct parsed_line *line_at(const struct messages *messages, size_t index) {
    return &messages->window[(messages->first + index) % MESSAGES_WINDOW];
}

static bool is_blank(const struct parsed_line *line) {
    return line->tokens[0].form == FORM_END;
}

bool is_ruler(struct text line, const struct token *first) {
    return token_is_mark(line, first, "-=*#") && first->length >= SHORTEST_RULER &&
           (size_t)first->start + first->length == line.length;
}

static bool has_header(const struct parsed_line *line) {
    return line->has_time || line->has_level;
}

// A logger that pads its level or its time has not indented the line.
static bool is_indented(const struct parsed_line *line) {
    const struct token *first = &line->tokens[0];
    return first->gap > 0 && !is_blank(line) && first->label != LABEL_LEVEL &&
           first->label != LABEL_PER_RUN;
}

static bool is_source_place(struct text text) {
    for (size_t i = 0; i < sizeof SOURCE_EXTENSIONS / sizeof *SOURCE_EXTENSIONS; i++) {
        if (memmem(text.bytes, text.length, SOURCE_EXTENSIONS[i], strlen(SOURCE_EXTENSIONS[i]))) {
            return true;
        }
    }
    return false;
}

// A warning that ends in a colon, or with where it comes from, has yet to say what happened.
static bool is_only_heading(const struct parsed_line *line) {
    if (line->count < 3 || !line->has_level) {
        return false;
    }
    const struct token *last = &line->tokens[line->count - 2];
    return token_is_mark(line->text, last, ":") ||
           (last->form == FORM_NUMBER && text_equals(token_text(line->text, last - 1), "line")) ||
           (token_is_value(last) && is_source_place(token_text(line->text, last)));
}

// java.util.logging prints "Mar 2, 2026 9:15:02 AM Class method", and then "INFO: text".
static bool is_java_pair(const struct parsed_line *line, const struct parsed_line *next) {
    return line->has_time && !line->has_level && line->tokens[0].form == FORM_CALENDAR &&
           line->count > 3 && token_is_mark(line->text, &line->tokens[2], ",") &&
           next->tokens[0].label == LABEL_LEVEL;
}

// A single space is often a slip in a format string, and that line may follow any other.
static bool is_indented_below(const struct parsed_line *line, const struct parsed_line *next) {
    if (!is_indented(next)) {
        return false;
    }
    const bool expects_more =
        line->has_level || is_indented(line) ||
        (line->count > 1 && token_is_mark(line->text, &line->tokens[line->count - 2], ":,{[("));
    return expects_more || next->tokens[0].gap > 1 || next->text.bytes[0] == '\t';
}

static bool goes_on(const struct parsed_line *line, const struct parsed_line *next) {
    return is_indented_below(line, next) || is_java_pair(line, next) ||
           (!has_header(next) && !is_blank(next) && is_only_heading(line));
}

// Each of these returns the number of lines in the message that starts the window, or 0.

static size_t length_of_box(const struct messages *messages) {
    const struct parsed_line *top = line_at(messages, 0);
    if (!is_ruler(top->text, top->tokens)) {
        return 0;
    }
    for (size_t i = 1; i < messages->count && i < MESSAGE_MAX_LINES; i++) {
        const struct parsed_line *line = line_at(messages, i);
        if (line->has_time || text_same(line->text, top->text)) {
            return line->has_time || i == 1 ? 0 : i + 1;
        }
    }
    return 0;
}

// A line with a level, more without, and an empty one.
static size_t length_of_paragraph(const struct messages *messages) {
    if (!line_at(messages, 0)->has_level) {
        return 0;
    }
    for (size_t i = 1; i < messages->count && i <= LONGEST_PARAGRAPH; i++) {
        const struct parsed_line *line = line_at(messages, i);
        if (is_blank(line) || has_header(line)) {
            return is_blank(line) && i > 1 ? i + 1 : 0;
        }
    }
    return 0;
}

static size_t length_by_layout(const struct messages *messages) {
    size_t length = 1;
    while (length < messages->count &&
           goes_on(line_at(messages, length - 1), line_at(messages, length))) {
        length++;
    }
    return length <= MESSAGE_MAX_LINES ? length : 0;
}

static size_t length_of_message(const struct messages *messages) {
    if (is_indented(line_at(messages, 0)) || is_blank(line_at(messages, 0))) {
        return 1;
    }
    return length_of_box(messages) ?: length_of_paragraph(messages) ?: length_by_layout(messages) ?: 1;
}

// The frames of a long trace and the free text below a logger's error are part of that error.
static bool follows_error(struct messages *messages, const struct parsed_line *line) {
    const struct parsed_line *head = &messages->head;
    if (!is_indented(line) && (has_header(line) || !head->has_time)) {
        messages->head.text = (struct text){
            memcpy(messages->head.bytes, line->bytes, line->text.length), line->text.length};
        messages->head.has_time = line->has_time;
        messages->head_is_error = line->error_sign[0] != '\0';
        messages->head_is_read = messages->head_is_error;
        return false;
    }
    if (!messages->head_is_read && head->text.length > 0) {
        messages->head_is_error = error_words_in(head->text).length > 0;
        messages->head_is_read = true;
    }
    return messages->head_is_error;
}

static void count_first_message(struct messages *messages) {
    const struct parsed_line *lines[MESSAGE_MAX_LINES] = {line_at(messages, 0)};
    struct log_message message = {messages->origin, length_of_message(messages), lines, false};
    for (size_t i = 1; i < message.count; i++) {
        lines[i] = line_at(messages, i);
    }
    if (!is_blank(lines[0])) {
        message.follows_error = follows_error(messages, lines[0]);
        template_table_add(messages->template_table, &message);
    }
    messages->first = (messages->first + message.count) % MESSAGES_WINDOW;
    messages->count -= message.count;
}

void messages_add(struct messages *messages, const struct origin *origin, struct text line) {
    if (messages->count > 0 && !origins_are_alike(origin, messages->origin)) {
        messages_finish(messages);
    }
    messages->origin = origin;
    parse_line(&messages->window[(messages->first + messages->count++) % MESSAGES_WINDOW], line);
    if (messages->count == MESSAGES_WINDOW) {
        count_first_message(messages);
    }
}

void messages_finish(struct messages *messages) {
    while (messages->count > 0) {
        count_first_message(messages);
    }
    messages->head.text.length = 0;
    messages->head.has_time = false;
    messages->head_is_error = false;
}
