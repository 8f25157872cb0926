#include "api/calls.h"

#include "api/fortran.h"
#include "api/layers.h"
#include "api/results.h"
#include "attach/attach.h"
#include "engine/format.h"
#include "output/finish.h"
#include "output/startup.h"
#include "output/thread.h"
#include "process/process.h"
#include "rules/sources.h"
#include "sinks/host.h"

#include <errno.h>
#include <quiet.h>

static int fail(const char *why) {
    return result_fail(text_of(why));
}

static bool is_active(void) {
    return startup_is_done && process.is_active;
}

void calls_flush(void) {
    if (is_active()) {
        fortran_flush();
        barrier_all();
    }
}

// Returns 0, or -1 with the reason noted.
static int prepare_for(const char *rules) {
    if (rules == NULL) {
        return fail("quiet: the rules are NULL; pass the text of a rule file");
    }
    if (!startup_await()) {
        return fail("quiet: the library cannot start yet; call it from main or later");
    }
    host_open();
    return 0;
}

static bool attach_or_explain(struct buffer *why) {
    const int error = attach();
    if (error != 0) {
        buffer_append_string(why, "quiet: cannot attach to this process: ");
        buffer_append_string(why, strerrordesc_np(error));
        buffer_append_string(why, "; preload the library instead");
    }
    return error == 0;
}

static int fail_with(struct buffer *why) {
    result_fail(buffer_text(why));
    buffer_free(why);
    return -1;
}

int calls_push(const char *rules, unsigned flags) {
    const unsigned known =
        QUIET_THIS_THREAD | QUIET_BEHIND | QUIET_TEMPORARY | QUIET_COLLECT | QUIET_OWN_REPLAY;
    if ((flags & ~known) != 0) {
        return fail("quiet: unknown flag; use those of quiet.h, or upgrade the library");
    }
    if (prepare_for(rules) != 0) {
        return -1;
    }
    if (!process.is_active) {
        return 1; // QUIET_OFF leaves the process as it is
    }
    fortran_flush();
    struct buffer why = {0};
    const int handle = layer_push(rules, flags, &why);
    if (handle > 0 && attach_or_explain(&why)) {
        return handle;
    }
    layer_pop(handle);
    return fail_with(&why);
}

void calls_pop(int layer) {
    if (is_active()) {
        fortran_flush();
        layer_pop(layer);
    }
}

int calls_start(const char *rules) {
    if (prepare_for(rules) != 0) {
        return -1;
    }
    if (!process.is_active) {
        return 0;
    }
    calls_flush();
    struct buffer why = {0};
    if (!sources_set_text(rules, &why)) {
        return fail_with(&why);
    }
    if (!attach_or_explain(&why)) {
        calls_stop();
        return fail_with(&why);
    }
    return 0;
}

void calls_stop(void) {
    if (is_active()) {
        struct buffer why = {0};
        calls_flush();
        sources_set_text(NULL, &why);
        buffer_free(&why);
    }
}

void calls_attach_if_possible(void) {
    const int saved_errno = errno;
    if (startup_ensure() && process.is_active) {
        attach();
    }
    errno = saved_errno;
}

// What a regex allows for a group, so that a template can name it.
static bool is_name(const char *name) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name != NULL && strspn(name, ALLOWED) == strlen(name) &&
           strspn(name, "0123456789") == 0 && *name != '\0';
}

int calls_set(const char *name, const char *value) {
    if (!is_name(name)) {
        return fail("quiet: not a name; use ASCII letters, digits and _, and no digit first");
    }
    if (format_field_named(name) != FIELD_NAMED) {
        return fail("quiet: that is the name of a built-in field; choose another");
    }
    struct workspace *workspace = startup_await() ? thread_workspace() : NULL;
    if (workspace == NULL) {
        return 0; // the shim is off, and no message will ask
    }
    if (value == NULL) {
        workspace_clear_value(workspace, name);
        return 0;
    }
    return workspace_set_value(workspace, name, text_of(value), true)
               ? 0
               : fail("quiet: out of memory");
}
