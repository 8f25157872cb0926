// Puts the hooks in the place of glibc's functions in a running process, for all code that is
// loaded or will be. It is never undone: with no rules, the hooks only forward.
#pragma once

// Returns 0 or an errno value. Any thread may call it, also from a library's constructor, and once
// it has succeeded it costs nothing.
int attach(void);
