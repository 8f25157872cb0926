// The requests for which allocator.c does something unusual.
#pragma once

enum {
    SIZE_THAT_PRINTS = 200000,
    SIZE_THAT_IS_INTERRUPTED = 300000, // by SIGUSR1
};
