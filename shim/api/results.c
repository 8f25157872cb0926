#include "api/results.h"

#include <pthread.h>
#include <stdlib.h>

// Keys and not thread-local arrays, which every thread of every application would pay for.
static pthread_key_t error_key;
static pthread_key_t string_key;
static bool has_keys;

static void create_keys(void) {
    has_keys =
        pthread_key_create(&error_key, free) == 0 && pthread_key_create(&string_key, free) == 0;
}

static bool keys_exist(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    return has_keys;
}

static const char *store(pthread_key_t key, struct text text) {
    free(pthread_getspecific(key));
    pthread_setspecific(key, strndup(text.bytes, text.length));
    return pthread_getspecific(key);
}

int result_fail(struct text why) {
    if (keys_exist()) {
        store(error_key, text_slice(why, 0, why.length - text_ends_with(why, '\n')));
    }
    return -1;
}

const char *result_error(void) {
    const char *why = keys_exist() ? pthread_getspecific(error_key) : NULL;
    return why != NULL ? why : "";
}

const char *result_string(struct text text) {
    return keys_exist() ? store(string_key, text) : NULL;
}
