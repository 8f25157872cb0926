#include "loader/loading.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    LONGEST_COMPARED = 40
};

void loading_enter(struct loading *loading, struct source_file source) {
    loading->source = source;
    loading->known_line = 0;
}

struct text loading_source_line(struct loading *loading, unsigned line) {
    const struct text text = loading->source.text;
    if (line == 0 || text.length == 0) {
        return text_of("");
    }
    if (loading->known_line == 0) {
        loading->known_line = 1;
        loading->known_offset = 0;
    }
    for (; loading->known_line > line; loading->known_line--) {
        const char *before = memrchr(text.bytes, '\n', loading->known_offset - 1);
        loading->known_offset = before != NULL ? (size_t)(before - text.bytes) + 1 : 0;
    }
    for (;; loading->known_line++) {
        struct text rest = text_from(text, loading->known_offset);
        const char *end = memchr(rest.bytes, '\n', rest.length);
        if (loading->known_line == line) {
            rest.length = end != NULL ? (size_t)(end - rest.bytes) : rest.length;
            rest.length -= text_ends_with(rest, '\r');
            return rest;
        }
        if (end == NULL) {
            return text_of("");
        }
        loading->known_offset = (size_t)(end - text.bytes) + 1;
    }
}

static void mask_controls(char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if ((unsigned char)bytes[i] < ' ' || bytes[i] == '\x7f') {
            bytes[i] = '?';
        }
    }
}

__attribute__((format(printf, 4, 0))) static void call_handler(struct loading *loading,
                                                               load_error_handler *handler,
                                                               unsigned line, const char *format,
                                                               va_list arguments) {
    if (handler == NULL) {
        return;
    }
    char message[512];
    vsnprintf(message, sizeof message, format, arguments);
    mask_controls(message, strlen(message));
    const struct load_error load_error = {
        .file = loading->source.name,
        .line = line,
        .message = message,
        .source = loading_source_line(loading, line),
    };
    handler(loading->request->context, &load_error);
}

bool load_fail(struct loading *loading, unsigned line, const char *format, ...) {
    loading->errors++;
    va_list arguments;
    va_start(arguments, format);
    call_handler(loading, loading->request->report, line, format, arguments);
    va_end(arguments);
    return false;
}

void load_warn(struct loading *loading, unsigned line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    call_handler(loading, loading->request->load_warn, line, format, arguments);
    va_end(arguments);
}

void load_error_describe(const struct load_error *load_error, struct buffer *line) {
    const size_t start = line->length;
    buffer_append_string(line, "quiet: ");
    buffer_append_string(line, load_error->file);
    if (load_error->line != 0) {
        buffer_append_byte(line, ':');
        buffer_append_number(line, load_error->line);
    }
    buffer_append_string(line, ": ");
    buffer_append_string(line, load_error->message);
    if (!line->failed) {
        mask_controls(line->bytes + start, line->length - start);
    }
    buffer_append_byte(line, '\n');
}

void *loading_allocate(struct loading *loading, size_t size) {
    void *block = ruleset_allocate(loading->set, size);
    check_memory(loading, block != NULL);
    return block;
}

const char *loading_copy(struct loading *loading, struct text text) {
    const char *copy = ruleset_copy(loading->set, text);
    return check_memory(loading, copy != NULL) ? copy : "";
}

const char *loading_join(struct loading *loading, const char *first, const char *second) {
    char *joined = loading_allocate(loading, strlen(first) + strlen(second) + 1);
    if (joined == NULL) {
        return "";
    }
    stpcpy(stpcpy(joined, first), second);
    return joined;
}

void loading_append(struct loading *loading, struct buffer *array, const void *item, size_t size) {
    check_memory(loading, buffer_append(array, (struct text){item, size}));
}

// tolower would follow the application's locale.
static int lowered(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

int find_word(const char *word, const char *const *words) {
    for (int index = 0; words[index] != NULL; index++) {
        size_t at = 0;
        while (word[at] != '\0' && lowered(word[at]) == words[index][at]) {
            at++;
        }
        if (word[at] == '\0' && words[index][at] == '\0') {
            return index;
        }
    }
    return -1;
}

static size_t smaller(size_t one, size_t other) {
    return one < other ? one : other;
}

// Insertions, deletions, replacements and swaps of neighbours count one each.
static size_t edit_distance(const char *typed, const char *known) {
    const size_t rows = strnlen(typed, LONGEST_COMPARED);
    const size_t columns = strnlen(known, LONGEST_COMPARED);
    uint8_t table[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t row = 0; row <= rows; row++) {
        for (size_t column = 0; column <= columns; column++) {
            size_t best = row + column;
            if (row > 0 && column > 0) {
                const bool differ = lowered(typed[row - 1]) != lowered(known[column - 1]);
                best = smaller(table[row - 1][column], table[row][column - 1]) + 1;
                best = smaller(best, (size_t)table[row - 1][column - 1] + differ);
            }
            if (row > 1 && column > 1 && typed[row - 1] == known[column - 2] &&
                typed[row - 2] == known[column - 1]) {
                best = smaller(best, (size_t)table[row - 2][column - 2] + 1);
            }
            table[row][column] = (uint8_t)best;
        }
    }
    return table[rows][columns];
}

static const char *nearest(const char *word, const char *const *words) {
    const char *best = NULL;
    size_t best_distance = strnlen(word, LONGEST_COMPARED) / 3 + 2;
    for (; *words != NULL; words++) {
        const bool extends = strlen(*words) > 3 && text_starts_with(text_of(word), *words);
        const size_t distance = smaller(edit_distance(word, *words), extends ? 2 : SIZE_MAX);
        if (distance < best_distance) {
            best = *words;
            best_distance = distance;
        }
    }
    return best;
}

bool fail_on_unknown(struct loading *loading, unsigned line, const char *what, const char *word,
                     const char *const *words) {
    const char *suggestion = nearest(word, words);
    if (suggestion != NULL) {
        return load_fail(loading, line, "unknown %s \"%.60s\"; did you mean \"%s\"?", what, word,
                         suggestion);
    }
    struct buffer list = {0};
    for (size_t i = 0; words[i] != NULL; i++) {
        buffer_append_string(&list, i == 0 ? "" : (words[i + 1] == NULL ? " or " : ", "));
        buffer_append_string(&list, words[i]);
    }
    load_fail(loading, line, "unknown %s \"%.60s\"; use %.*s", what, word, (int)list.length,
              buffer_text(&list).bytes);
    buffer_free(&list);
    return false;
}
