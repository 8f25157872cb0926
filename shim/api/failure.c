#include "api/failure.h"

#include <pthread.h>
#include <stdlib.h>

// A key and not a thread-local array, which every thread of every application would pay for.
static pthread_key_t key;
static bool has_key;

static void create_key(void) {
    has_key = pthread_key_create(&key, free) == 0;
}

static bool key_exists(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    return has_key;
}

int failure_note(struct text why) {
    if (key_exists()) {
        free(pthread_getspecific(key));
        pthread_setspecific(key, strndup(why.bytes, why.length - text_ends_with(why, '\n')));
    }
    return -1;
}

const char *failure_latest(void) {
    const char *why = key_exists() ? pthread_getspecific(key) : NULL;
    return why != NULL ? why : "";
}
