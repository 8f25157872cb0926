#include "libc/real.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct real_functions real_table;
_Atomic bool real_table_is_filled;

static const struct {
    const char *name;
    void *place;
} FUNCTIONS[] = {
#define FORWARDING(name) {#name, &real_table.name},
#define HOOK(name)
#define VERSIONED(name) FORWARDING(name)
#include "libc/hook_list.h"
};

__attribute__((cold, noinline)) void real_fill_table(void) {
    const int hosts_errno = errno;
    for (size_t i = 0; i < sizeof FUNCTIONS / sizeof *FUNCTIONS; i++) {
        void *function = dlsym(RTLD_NEXT, FUNCTIONS[i].name);
        memcpy(FUNCTIONS[i].place, &function, sizeof function);
    }
    real_table_is_filled = true;
    errno = hosts_errno;
}
