#include "base/plain_format.h"

#include "base/decimal.h"
#include "base/short_text.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

_Static_assert(sizeof(long) == sizeof(long long) && sizeof(long) == sizeof(size_t),
               "l, ll and z are taken to be the same");

enum {
    WIDEST = 32
};

struct space {
    char *next;
    char *end;
};

struct conversion {
    char padding;
    size_t width;
    bool is_long;
    char letter;
};

static _Atomic bool switched_off;

void plain_format_note_redefined(int letter) {
    if (letter > 0 && strchr("diuxsc%", letter) != NULL) {
        switched_off = true;
    }
}

__attribute__((always_inline)) static inline bool add(struct space *space, const char *bytes,
                                                      size_t length) {
    if (length > (size_t)(space->end - space->next)) {
        return false;
    }
    short_text_copy(space->next, (struct text){bytes, length});
    space->next += length;
    return true;
}

// Reads from after the '%' up to and including the letter.
static struct conversion read_conversion(const char **format) {
    const char *at = *format;
    struct conversion conversion = {.padding = *at == '0' ? '0' : ' '};
    for (; *at >= '0' && *at <= '9' && conversion.width <= WIDEST; at++) {
        conversion.width = conversion.width * 10 + (size_t)(*at - '0');
    }
    conversion.is_long = *at == 'l' || *at == 'z';
    at += at[0] == 'l' && at[1] == 'l' ? 2 : conversion.is_long;
    conversion.letter = *at;
    *format = at + 1;
    return conversion;
}

static char *put_hex_before(char *end, unsigned long number) {
    do {
        *--end = "0123456789abcdef"[number % 16];
        number /= 16;
    } while (number != 0);
    return end;
}

// The commonest number needs no padding, so its digits can go straight to their place.
__attribute__((always_inline)) static inline bool add_bare_signed(struct space *space, long value) {
    const unsigned long magnitude = value < 0 ? -(unsigned long)value : (unsigned long)value;
    const size_t length = decimal_length(magnitude) + (value < 0);
    if (length > (size_t)(space->end - space->next)) {
        return false;
    }
    *space->next = '-';
    space->next += length;
    decimal_put_before(space->next, magnitude);
    return true;
}

static bool add_integer(struct space *space, struct conversion conversion, unsigned long magnitude,
                        bool is_negative) {
    char text[WIDEST];
    char *const end = text + sizeof text;
    char *start = conversion.letter == 'x' ? put_hex_before(end, magnitude)
                                           : decimal_put_before(end, magnitude);
    while (conversion.padding == '0' && (size_t)(end - start) + is_negative < conversion.width) {
        *--start = '0';
    }
    if (is_negative) {
        *--start = '-';
    }
    while ((size_t)(end - start) < conversion.width) {
        *--start = ' ';
    }
    return add(space, start, (size_t)(end - start));
}

static bool add_signed(struct space *space, struct conversion conversion, long value) {
    return add_integer(space, conversion, value < 0 ? -(unsigned long)value : (unsigned long)value,
                       value < 0);
}

static bool add_conversion(struct space *space, struct conversion conversion, va_list *arguments) {
    const bool is_bare = conversion.width == 0 && !conversion.is_long;
    if (conversion.width > WIDEST) {
        return false;
    }
    switch (conversion.letter) {
    case 'd':
    case 'i':
        return add_signed(space, conversion,
                          conversion.is_long ? va_arg(*arguments, long) : va_arg(*arguments, int));
    case 'u':
    case 'x':
        return add_integer(space, conversion,
                           conversion.is_long ? va_arg(*arguments, unsigned long)
                                              : va_arg(*arguments, unsigned),
                           false);
    case 'c':
        return is_bare && add(space, &(char){(char)va_arg(*arguments, int)}, 1);
    case '%':
        return is_bare && add(space, "%", 1);
    default:
        return false;
    }
}

// Takes the space by value, so that the common cases can keep theirs in registers. NULL if it
// fails.
__attribute__((noinline)) static char *add_rarer_conversion(struct space space, const char **format,
                                                            va_list *arguments) {
    return add_conversion(&space, read_conversion(format), arguments) ? space.next : NULL;
}

// Returns the rest of the format, or NULL.
static const char *add_next(struct space *space, const char *format, va_list *arguments) {
    if (format[0] != '%') {
        const char *percent = strchrnul(format, '%');
        return add(space, format, (size_t)(percent - format)) ? percent : NULL;
    }
    if (format[1] == 's') {
        const char *string = va_arg(*arguments, const char *);
        return string != NULL && add(space, string, strlen(string)) ? format + 2 : NULL;
    }
    if (format[1] == 'd') {
        return add_bare_signed(space, va_arg(*arguments, int)) ? format + 2 : NULL;
    }
    if (format[1] == 'l' && format[2] == 'd') {
        return add_bare_signed(space, va_arg(*arguments, long)) ? format + 3 : NULL;
    }
    const char *rest = format + 1;
    space->next = add_rarer_conversion(*space, &rest, arguments);
    return space->next != NULL ? rest : NULL;
}

ptrdiff_t plain_format(char *out, size_t room, const char *format, va_list arguments) {
    if (switched_off) {
        return -1;
    }
    struct space space = {out, out + room};
    va_list rest;
    va_copy(rest, arguments);
    while (format != NULL && *format != '\0') {
        format = add_next(&space, format, &rest);
    }
    va_end(rest);
    return format != NULL ? space.next - out : -1;
}
