// glib_app [LIBRARY]
// Logs through GLib, and makes GLib warn. With a build of say.c, it only logs in its callback.
#include <dlfcn.h>
#include <glib.h>

typedef void log_function(const char *text);
typedef int say_through_function(log_function *log, const char *text);

static volatile int logged;

static void log_text(const char *text) {
    g_message("%s", text);
    logged++; // a tail call would hide this frame
}

int main(int argc, char **argv) {
    if (argc > 1) {
        say_through_function *say_through =
            (say_through_function *)dlsym(dlopen(argv[1], RTLD_NOW), "say_through");
        return say_through(log_text, "cache is cold") ? 0 : 1;
    }
    log_text("own message");
    g_log_remove_handler("none", 77);
    return 0;
}
