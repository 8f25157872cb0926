#include "cli/suggest/unsafe_reason.h"

#include <ctype.h>
#include <stdio.h>

// A value with this many letters, such as "core.12", counts as a word.
enum {
    FEWEST_LETTERS = 3
};

static bool looks_like_error(struct group *group) {
    if (group->error_sign[0] == '\0') {
        const struct text words = error_words_in(group->example);
        snprintf(group->error_sign, sizeof group->error_sign, "%.*s", (int)words.length,
                 words.bytes);
    }
    return group->error_sign[0] != '\0';
}

// An indented line belongs to the one above it. Any other may follow an error by chance.
static bool follows_error(const struct group *group) {
    const bool is_indented = group->columns[0].token.gap > 0;
    return group->after_errors > (is_indented ? 0 : group->own_count / 2);
}

static enum unsafe_reason unsafe_origin(const struct origin *origin) {
    switch (origin->emitter->kind) {
    case EMITTER_UNKNOWN:
        return FROM_UNKNOWN_CODE;
    case EMITTER_APPLICATION:
        return FROM_APPLICATION;
    default:
        return emitter_is_launcher(origin->emitter) ? FROM_LAUNCHER : SAFE;
    }
}

static bool is_json_object(const struct group *group) {
    return token_is_mark(group->example, &group->columns[0].token, "{") &&
           token_is_mark(group->example, &group->columns[1].token, "\"");
}

// Solvers print their results themselves, or have the application's callback do it.
static bool looks_like_result(const struct group *group) {
    bool has_figure = group->origin->emitter->kind == EMITTER_CALLBACK;
    for (size_t i = 1; i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (column[-1].token.label == LABEL_LEVEL) {
            return false;
        }
        const bool is_assigned = token_is_mark(group->example, &column[-1].token, "=");
        const bool is_measured =
            column->has_fraction &&
            (column->has_varied || token_is_mark(group->example, &column[-1].token, ":"));
        has_figure |= column->token.form == FORM_NUMBER && column->token.label == LABEL_NONE &&
                      (is_assigned || is_measured);
    }
    return has_figure && group->origin->stream == STREAM_STDOUT;
}

static size_t count_letters(struct text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += isalpha((unsigned char)text.bytes[i]) != 0;
    }
    return count;
}

static enum unsafe_reason unsafe_pattern(const struct group *group) {
    bool has_word = false;
    bool has_value = false;
    for (size_t i = 0; i < group->column_count; i++) {
        const struct column *column = &group->columns[i];
        if (column_is_status(column) && column->has_too_many) {
            return HAS_OPEN_STATUS;
        }
        const bool is_spelt =
            column->token.form == FORM_WORD ||
            (!origin_shows_library(group->origin) &&
             count_letters(token_text(group->example, &column->token)) >= FEWEST_LETTERS);
        has_word |= is_spelt && !column->letters_varied && column->token.label == LABEL_NONE;
        has_value |= token_is_value(&column->token) || column->has_varied;
    }
    // A library's line of marks alone, such as a closing brace, is matched exactly.
    return has_word || (!has_value && origin_shows_library(group->origin)) ? SAFE : TOO_BROAD;
}

enum unsafe_reason unsafe_reason_for(struct group *group, bool from_command) {
    if (looks_like_error(group)) {
        return LOOKS_LIKE_ERROR;
    }
    if (from_command && unsafe_origin(group->origin) != SAFE) {
        return unsafe_origin(group->origin);
    }
    if (follows_error(group)) {
        return FOLLOWS_ERROR;
    }
    if (is_json_object(group) && (!from_command || group->origin->stream == STREAM_STDOUT)) {
        return LOOKS_LIKE_RECORD;
    }
    if (from_command && looks_like_result(group)) {
        return LOOKS_LIKE_RESULT;
    }
    return unsafe_pattern(group);
}
