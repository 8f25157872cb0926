// printf for the formats of most log lines: %s, %c, %% and integers, which may have a width.
// vsnprintf alone costs more than libc's whole printf to a FILE, and more than filtering the line.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Returns the length, with no NUL added. -1 if the format holds anything else or the text does not
// fit. `arguments` is left unused.
ptrdiff_t plain_format(char *out, size_t room, const char *format, va_list arguments);

// The application has given a conversion letter a meaning of its own.
void plain_format_note_redefined(int letter);
