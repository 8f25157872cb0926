// A loaded object, as dl_iterate_phdr shows it, and changing a word in it.
#pragma once

#include "libc/symbols.h"

struct symbols object_symbols(const struct dl_phdr_info *object);

// Stores `value` if the word still holds `expected`, also where the loader has made it read-only
// after relocating. A word among the code is left alone. Returns 0 or an errno value.
int object_replace_word(const struct dl_phdr_info *object, uintptr_t address, uintptr_t expected,
                        uintptr_t value);
