// PCRE2's JIT compiler, used only where it cannot harm the application.
#pragma once

#include <pcre2.h>
#include <stdbool.h>

// Adds machine code to `code`, if that is allowed and works. Call it on a large stack.
bool regex_jit_compile(pcre2_code *code);
// False once it is known that regex_jit_compile will not work.
bool regex_jit_is_possible(void);
// Waits for a compilation that is under way. Machine code that exists stays in use.
void regex_jit_forbid(void);

// pcre2_code_free, for code that may have been given to regex_jit_compile.
void regex_jit_free(pcre2_code *code);
