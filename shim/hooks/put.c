// fwrite, puts and putc, and their variants.
#include "hooks/draft.h"
#include "hooks/export.h"
#include "output/startup.h"
#include "output/stdio.h"

#include <limits.h>

__attribute__((noinline)) static size_t put_items(const void *items, size_t size, size_t count,
                                                  FILE *file, uintptr_t from,
                                                  enum locking locking) {
    if (!is_watched_file(file)) {
        return (locking == LOCKING ? real()->fwrite : real()->fwrite_unlocked)(items, size, count,
                                                                               file);
    }
    const size_t length = size * count;
    const size_t written = stdio_write(file, (struct text){items, length}, from, locking);
    if (written == length) {
        return length > 0 ? count : 0;
    }
    return written / size;
}

static int put_string(const char *string, FILE *file, uintptr_t from, enum locking locking) {
    if (!is_watched_file(file)) {
        return (locking == LOCKING ? real()->fputs : real()->fputs_unlocked)(string, file);
    }
    const struct text text = text_of(string);
    return stdio_write(file, text, from, locking) == text.length ? 1 : EOF;
}

__attribute__((noinline)) static int put_character(int character, FILE *file, uintptr_t from,
                                                   enum locking locking) {
    if (!is_watched_file(file)) {
        return (locking == LOCKING ? real()->fputc : real()->fputc_unlocked)(character, file);
    }
    const char byte = (char)character;
    return stdio_write(file, (struct text){&byte, 1}, from, locking) == 1 ? (unsigned char)byte
                                                                          : EOF;
}

// Each << on cout comes here.
__attribute__((flatten)) size_t fwrite(const void *items, size_t size, size_t count, FILE *file) {
    if (stdio_grow_piece_alone(file, (struct text){items, size * count})) {
        return count;
    }
    return put_items(items, size, count, file, RETURN_ADDRESS, LOCKING);
}

size_t fwrite_unlocked(const void *items, size_t size, size_t count, FILE *file) {
    return put_items(items, size, count, file, RETURN_ADDRESS, NOT_LOCKING);
}

int putw(int word, FILE *file) {
    return put_items(&word, sizeof word, 1, file, RETURN_ADDRESS, LOCKING) == 1 ? 0 : EOF;
}

int fputs(const char *string, FILE *file) {
    return put_string(string, file, RETURN_ADDRESS, LOCKING);
}

int fputs_unlocked(const char *string, FILE *file) {
    return put_string(string, file, RETURN_ADDRESS, NOT_LOCKING);
}

int puts(const char *string) {
    if (!is_watched_file(stdout)) {
        return real()->puts(string);
    }
    const uintptr_t from = RETURN_ADDRESS;
    struct draft line;
    draft_begin(&line);
    draft_add(&line, string);
    draft_add(&line, "\n");
    const bool written = line.failed
                             ? put_string(string, stdout, from, LOCKING) != EOF &&
                                   put_character('\n', stdout, from, LOCKING) != EOF
                             : stdio_write(stdout, draft_text(&line), from, LOCKING) == line.length;
    const size_t length = line.failed ? strlen(string) + 1 : line.length;
    draft_end(&line);
    if (!written) {
        return EOF;
    }
    return length < INT_MAX ? (int)length : INT_MAX;
}

__attribute__((flatten)) int fputc(int character, FILE *file) {
    const char byte = (char)character;
    if (stdio_grow_piece_alone(file, (struct text){&byte, 1})) {
        return (unsigned char)byte;
    }
    return put_character(character, file, RETURN_ADDRESS, LOCKING);
}

int putc(int character, FILE *file) SAME_AS(fputc);
int _IO_putc(int character, FILE *file) SAME_AS(fputc);

int putchar(int character) {
    return put_character(character, stdout, RETURN_ADDRESS, LOCKING);
}

int fputc_unlocked(int character, FILE *file) {
    return put_character(character, file, RETURN_ADDRESS, NOT_LOCKING);
}

int putc_unlocked(int character, FILE *file) SAME_AS(fputc_unlocked);

int putchar_unlocked(int character) {
    return put_character(character, stdout, RETURN_ADDRESS, NOT_LOCKING);
}

// Inline putc_unlocked comes here when the buffer is full, and for every byte of a line-buffered
// FILE. EOF asks for a flush.
int __overflow(FILE *file, int character) {
    if (character == EOF || !is_watched_file(file)) {
        return real()->__overflow(file, character);
    }
    stdio_filter_inline_text(file, AT_OVERFLOW);
    return put_character(character, file, RETURN_ADDRESS, NOT_LOCKING);
}
