// Showing bytes that came from a log or a rule file.
#pragma once

#include "base/text.h"

#include <stdio.h>

// The length of the printable UTF-8 character that starts the text, or 0 if none does.
size_t printable_length(struct text text);
bool printable_throughout(struct text text);

// Every other byte but a tab is written as \xNN.
void printable_write(FILE *file, struct text text);

// The same, but it cuts a long text short with "...", and adds a newline.
void printable_write_line(FILE *file, struct text text);
