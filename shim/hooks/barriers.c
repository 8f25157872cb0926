// The hooks that only set a barrier and then call libc's function. libc/hook_list.h describes each.
#include "hooks/export.h"
#include "output/barrier.h"

#define BARRIER(type, name, parameters, arguments, barrier)                                        \
    type name parameters {                                                                         \
        barrier;                                                                                   \
        return real()->name arguments;                                                             \
    }
#define FORWARDING(name)
#define HOOK(name)
#define VERSIONED(name)
#include "libc/hook_list.h"
