// Whether text speaks of an error.
#pragma once

#include "base/text.h"

// The first words that do, or an empty text. In doubt, all of it.
struct text error_words_in(struct text text);
