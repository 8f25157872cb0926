#include "cli/suggest/rule_name.h"

#include <ctype.h>

enum {
    NAME_BYTES = 36,
    FEWEST_WORDS = 2,
    TAG_WORDS = 2,
    LONGEST_PATH = 16,
};

// After the time, the level and the "[thread]" or "program[7]" that come with them. Of several
// lines, the first is then mostly a heading.
static size_t end_of_header(const struct group *group) {
    size_t end = 0;
    size_t words = 0; // since then
    for (size_t i = 0; i < group->column_count; i++) {
        const struct token *token = &group->columns[i].token;
        if (token_ends_line(token)) {
            return end > 0 && group->line_count > 1 ? i : end;
        }
        const bool closes_tag = end > 0 && token_is_mark(group->example, token, "]");
        if ((token->label == LABEL_PER_RUN && words == 0) ||
            ((token->label == LABEL_LEVEL || closes_tag) && words <= TAG_WORDS)) {
            end = i + 1;
            words = 0;
        } else {
            words += token->form == FORM_WORD;
        }
    }
    return end;
}

// False if the name is full.
static bool append_word(struct text word, struct buffer *name) {
    if (name->length > 0 && name->length + word.length >= NAME_BYTES) {
        return false;
    }
    bool needs_dash = true;
    for (size_t i = 0; i < word.length && name->length < NAME_BYTES; i++) {
        const unsigned char byte = (unsigned char)word.bytes[i];
        if (isalnum(byte)) {
            buffer_append_string(name, needs_dash && name->length > 0 ? "-" : "");
            buffer_append_byte(name, (char)tolower(byte));
        }
        needs_dash = !isalnum(byte);
    }
    return true;
}

static bool is_telling(const struct group *group, const struct column *column) {
    const struct text word = token_text(group->example, &column->token);
    if (column->token.form == FORM_PATH) {
        return !column->has_varied && word.bytes[0] == '/' && word.length <= LONGEST_PATH;
    }
    const bool is_class =
        memchr(word.bytes, '.', word.length) != memrchr(word.bytes, '.', word.length);
    return column->token.form == FORM_WORD && !column->has_varied && word.length > 2 && !is_class &&
           column->token.meaning != MEANS_GRAMMAR && column->token.meaning != MEANS_FILLER &&
           !text_equals(word, "for") && !text_equals(word, "from");
}

// False if there are too few to tell the message by.
static bool append_words(const struct group *group, size_t start, struct buffer *name) {
    size_t words = 0;
    for (const struct column *column = group->columns + start;
         column < group->columns + group->column_count; column++) {
        if (is_telling(group, column)) {
            if (!append_word(token_text(group->example, &column->token), name)) {
                return true;
            }
            words++;
        }
    }
    return words >= FEWEST_WORDS;
}

void rule_name_write(const struct group *group, struct buffer *name) {
    if (!append_words(group, end_of_header(group), name)) {
        buffer_clear(name);
        append_words(group, 0, name);
    }
    buffer_append_string(name, name->length == 0 ? "line" : "");
}
