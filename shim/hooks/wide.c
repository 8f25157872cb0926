// libc converts wide text itself. The hooks see to it that the text is filtered in time.
#include "hooks/draft.h"
#include "hooks/export.h"
#include "libc/file.h"
#include "output/libc_print.h"

static int print(FILE *file, int fortify, const wchar_t *format, va_list arguments) {
    struct libc_print print;
    libc_print_begin(&print, file, LIBC_PRINTS_WIDE_TEXT);
    const int length = fortify == NOT_FORTIFIED
                           ? real()->vfwprintf(file, format, arguments)
                           : real()->__vfwprintf_chk(file, fortify, format, arguments);
    return libc_print_end(&print) ? length : -1;
}

__attribute__((noinline)) static wint_t put_and_filter(wchar_t character, FILE *file,
                                                       enum libc_prints what) {
    struct libc_print print;
    libc_print_begin(&print, file, what);
    const wint_t result =
        (what == LIBC_PRINTS_WIDE_TEXT ? real()->fputwc : real()->fputwc_unlocked)(character, file);
    return libc_print_end(&print) ? result : WEOF;
}

static wint_t put_character(wchar_t character, FILE *file, enum libc_prints what) {
    if (libc_print_can_leave_character(file)) {
        file_append_wide_character(file, character);
        return (wint_t)character;
    }
    return put_and_filter(character, file, what);
}

static int put_string(const wchar_t *string, FILE *file, enum libc_prints what) {
    struct libc_print print;
    libc_print_begin(&print, file, what);
    const int result =
        (what == LIBC_PRINTS_WIDE_TEXT ? real()->fputws : real()->fputws_unlocked)(string, file);
    return libc_print_end(&print) ? result : EOF;
}

wint_t fputwc(wchar_t character, FILE *file) {
    return put_character(character, file, LIBC_PRINTS_WIDE_TEXT);
}

wint_t fputwc_unlocked(wchar_t character, FILE *file) {
    return put_character(character, file, LIBC_PRINTS_WIDE_TEXT_UNLOCKED);
}

wint_t putwc(wchar_t character, FILE *file) SAME_AS(fputwc);
wint_t putwc_unlocked(wchar_t character, FILE *file) SAME_AS(fputwc_unlocked);

wint_t putwchar(wchar_t character) {
    return put_character(character, stdout, LIBC_PRINTS_WIDE_TEXT);
}

wint_t putwchar_unlocked(wchar_t character) {
    return put_character(character, stdout, LIBC_PRINTS_WIDE_TEXT_UNLOCKED);
}

int fputws(const wchar_t *string, FILE *file) {
    return put_string(string, file, LIBC_PRINTS_WIDE_TEXT);
}

int fputws_unlocked(const wchar_t *string, FILE *file) {
    return put_string(string, file, LIBC_PRINTS_WIDE_TEXT_UNLOCKED);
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
