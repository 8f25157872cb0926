#include "api/calls.h"

#include "api/failure.h"
#include "api/fortran.h"
#include "attach/attach.h"
#include "engine/format.h"
#include "output/finish.h"
#include "output/startup.h"
#include "output/thread.h"
#include "process/process.h"
#include "rules/sources.h"
#include "sinks/host.h"

#include <errno.h>

static int fail(const char *why) {
    return failure_note(text_of(why));
}

void calls_flush(void) {
    if (startup_is_done && process.is_active) {
        fortran_flush();
        barrier_all();
    }
}

static bool apply(const char *rules, struct buffer *why) {
    calls_flush();
    if (!sources_set_text(rules, why)) {
        return false;
    }
    const int error = attach();
    if (error != 0) {
        sources_set_text(NULL, why);
        buffer_append_string(why, "quiet: cannot attach to this process: ");
        buffer_append_string(why, strerrordesc_np(error));
        buffer_append_string(why, "; preload the library instead");
    }
    return error == 0;
}

int calls_start(const char *rules) {
    if (rules == NULL) {
        return fail("quiet: the rules are NULL; pass the text of a rule file");
    }
    if (!startup_await()) {
        return fail("quiet: the library cannot start yet; call it from main or later");
    }
    if (!process.is_active) {
        return 0; // QUIET_OFF leaves the process as it is
    }
    host_queue_open();
    struct buffer why = {0};
    const int result = apply(rules, &why) ? 0 : failure_note(buffer_text(&why));
    buffer_free(&why);
    return result;
}

void calls_stop(void) {
    if (startup_is_done && process.is_active) {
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
