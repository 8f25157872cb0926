// Takes SIZE bytes of the room that glibc keeps for libraries with initial-exec TLS.
#ifndef SIZE
#define SIZE 1
#endif

static _Thread_local char taken[SIZE] __attribute__((tls_model("initial-exec"), aligned(1)));

char *taken_bytes(void) {
    return taken;
}
