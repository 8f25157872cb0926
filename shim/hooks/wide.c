#include "streams/wide.h"
#include "hooks/draft.h"
#include "hooks/export.h"

#include <errno.h>

static int real_print(FILE *file, int fortify, const wchar_t *format, va_list arguments) {
    return fortify == NOT_FORTIFIED ? real()->vfwprintf(file, format, arguments)
                                    : real()->__vfwprintf_chk(file, fortify, format, arguments);
}

// vswprintf does not say how much room it needs, so a memory stream takes the text.
static int print(FILE *file, int fortify, const wchar_t *format, va_list arguments) {
    if (!wide_orient(file)) {
        return real_print(file, fortify, format, arguments);
    }
    wchar_t *text = NULL;
    size_t size = 0;
    FILE *memory = open_wmemstream(&text, &size);
    if (memory == NULL) {
        return -1;
    }
    const int length = real_print(memory, fortify, format, arguments);
    const bool written = real()->fclose(memory) == 0 && wide_write(file, text, size);
    free(text);
    return written ? length : -1;
}

static wint_t put_character(wchar_t character, FILE *file) {
    if (!wide_orient(file)) {
        return real()->fputwc(character, file);
    }
    return wide_write(file, &character, 1) ? (wint_t)character : WEOF;
}

static int put_string(const wchar_t *string, FILE *file) {
    if (!wide_orient(file)) {
        return real()->fputws(string, file);
    }
    return wide_write(file, string, wcslen(string)) ? 1 : EOF;
}

int fwide(FILE *file, int mode) {
    const bool converted = mode > 0 ? wide_orient(file) : wide_is_converted(file);
    return converted ? 1 : real()->fwide(file, mode);
}

wint_t fputwc(wchar_t character, FILE *file) {
    return put_character(character, file);
}

wint_t fputwc_unlocked(wchar_t character, FILE *file) {
    return put_character(character, file);
}

wint_t putwc(wchar_t character, FILE *file) {
    return put_character(character, file);
}

wint_t putwc_unlocked(wchar_t character, FILE *file) {
    return put_character(character, file);
}

wint_t putwchar(wchar_t character) {
    return put_character(character, stdout);
}

wint_t putwchar_unlocked(wchar_t character) {
    return put_character(character, stdout);
}

int fputws(const wchar_t *string, FILE *file) {
    return put_string(string, file);
}

int fputws_unlocked(const wchar_t *string, FILE *file) {
    return put_string(string, file);
}

int wprintf(const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print(stdout, NOT_FORTIFIED, format, arguments);
    va_end(arguments);
    return length;
}

int vwprintf(const wchar_t *format, va_list arguments) {
    return print(stdout, NOT_FORTIFIED, format, arguments);
}

int __wprintf_chk(int flag, const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print(stdout, flag, format, arguments);
    va_end(arguments);
    return length;
}

int __vwprintf_chk(int flag, const wchar_t *format, va_list arguments) {
    return print(stdout, flag, format, arguments);
}

int fwprintf(FILE *file, const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print(file, NOT_FORTIFIED, format, arguments);
    va_end(arguments);
    return length;
}

int vfwprintf(FILE *file, const wchar_t *format, va_list arguments) {
    return print(file, NOT_FORTIFIED, format, arguments);
}

int __fwprintf_chk(FILE *file, int flag, const wchar_t *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print(file, flag, format, arguments);
    va_end(arguments);
    return length;
}

int __vfwprintf_chk(FILE *file, int flag, const wchar_t *format, va_list arguments) {
    return print(file, flag, format, arguments);
}
