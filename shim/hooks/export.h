// Everything is hidden but the names of hook_list.h and those marked with EXPORT.
#pragma once

#include "libc/real.h"

#define EXPORT __attribute__((visibility("default")))

// Declares a second name for a hook of the same file.
#define SAME_AS(hook) __attribute__((alias(#hook)))
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmissing-attributes"  // glibc's headers differ in them
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized" // they call poll's array write-only
#endif

// Where the hook was called from, which usually tells who is printing without a walk of the stack.
#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#define HOOK(name) EXPORT extern __typeof__(name)(name);
#define FORWARDING(name) HOOK(name)
#define VERSIONED(name) HOOK(hook_##name)
#include "libc/hook_list.h"
#pragma GCC diagnostic pop
