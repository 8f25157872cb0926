// Finds words that tell of an error, such as "failed", in text that has no level marker.
#pragma once

#include "base/text.h"

// Returns the first such words, or an empty text. If the search gives up, it returns all the text.
struct text error_words_in(struct text text);
