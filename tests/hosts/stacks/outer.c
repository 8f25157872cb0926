// A library that stands further out on the stack than the frames under test.
typedef void Print(const char *text);
typedef void Through(Print *print, const char *text);

void call_through(Through *through, Print *print, const char *text) {
    through(print, text);
    __asm__ volatile("");
}
