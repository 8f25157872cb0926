// fwrite, puts and putc, and their kin.
#include "hooks/draft.h"
#include "hooks/export.h"
#include "output/stdio.h"
#include "output/fast_path.h"
#include "output/startup.h"

#include <limits.h>

static size_t put_items(const void *items, size_t size, size_t count, FILE *file) {
    const size_t length = size * count;
    const size_t written = buffered_write(file, (struct text){items, length});
    if (written == length) {
        return length > 0 ? count : 0;
    }
    return written / size;
}

static int put_string(const char *string, FILE *file) {
    const struct text text = text_of(string);
    return buffered_write(file, text) == text.length ? 1 : EOF;
}

static int put_byte(int character, FILE *file) {
    const char byte = (char)character;
    return buffered_write(file, (struct text){&byte, 1}) == 1 ? (unsigned char)byte : EOF;
}

__attribute__((noinline)) static int put_character_in_full(int character, FILE *file) {
    return is_watched_file(file) ? put_byte(character, file) : real()->fputc(character, file);
}

static int put_character(int character, FILE *file) {
    const char byte = (char)character;
    return fast_path_continue_alone(file, (struct text){&byte, 1})
               ? (unsigned char)byte
               : put_character_in_full(character, file);
}

static int put_character_unlocked(int character, FILE *file) {
    return is_watched_file(file) ? put_byte(character, file)
                                 : real()->fputc_unlocked(character, file);
}

__attribute__((noinline)) static size_t write_items(const void *items, size_t size, size_t count,
                                                    FILE *file) {
    return is_watched_file(file) ? put_items(items, size, count, file)
                                 : real()->fwrite(items, size, count, file);
}

// Each << on cout comes here.
size_t fwrite(const void *items, size_t size, size_t count, FILE *file) {
    return fast_path_continue_alone(file, (struct text){items, size * count})
               ? count
               : write_items(items, size, count, file);
}

size_t fwrite_unlocked(const void *items, size_t size, size_t count, FILE *file) {
    return is_watched_file(file) ? put_items(items, size, count, file)
                                 : real()->fwrite_unlocked(items, size, count, file);
}

int putw(int word, FILE *file) {
    const size_t written = is_watched_file(file) ? put_items(&word, sizeof word, 1, file)
                                                 : real()->fwrite(&word, sizeof word, 1, file);
    return written == 1 ? 0 : EOF;
}

int fputs(const char *string, FILE *file) {
    return is_watched_file(file) ? put_string(string, file) : real()->fputs(string, file);
}

int fputs_unlocked(const char *string, FILE *file) {
    return is_watched_file(file) ? put_string(string, file) : real()->fputs_unlocked(string, file);
}

int puts(const char *string) {
    if (!is_watched_file(stdout)) {
        return real()->puts(string);
    }
    struct draft line;
    draft_begin(&line);
    draft_add(&line, string);
    draft_add(&line, "\n");
    const bool written = line.failed
                             ? put_string(string, stdout) != EOF && put_byte('\n', stdout) != EOF
                             : buffered_write(stdout, draft_text(&line)) == line.length;
    const size_t length = line.failed ? strlen(string) + 1 : line.length;
    draft_end(&line);
    if (!written) {
        return EOF;
    }
    return length < INT_MAX ? (int)length : INT_MAX;
}

int fputc(int character, FILE *file) {
    return put_character(character, file);
}

int putc(int character, FILE *file) {
    return put_character(character, file);
}

int _IO_putc(int character, FILE *file) {
    return put_character(character, file);
}

int putchar(int character) {
    return put_character(character, stdout);
}

int fputc_unlocked(int character, FILE *file) {
    return put_character_unlocked(character, file);
}

int putc_unlocked(int character, FILE *file) {
    return put_character_unlocked(character, file);
}

int putchar_unlocked(int character) {
    return put_character_unlocked(character, stdout);
}

// Inline putc_unlocked comes here when the buffer is full, and for every byte of a line-buffered
// FILE. EOF asks for a flush.
int __overflow(FILE *file, int character) {
    if (character == EOF || !is_watched_file(file)) {
        return real()->__overflow(file, character);
    }
    buffered_catch_up(file, true);
    return put_byte(character, file);
}
