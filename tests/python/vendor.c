// A Python extension that prints. It holds the GIL, unless it is called through ctypes.
#include <Python.h>

#include <pthread.h>

void print_lines(int count, int width) {
    for (int i = 0; i < count; i++) {
        printf("line %-*d\n", width - (int)strlen("line \n"), i);
    }
    fflush(stdout);
}

void print_and_abort(const char *text) {
    fprintf(stderr, "%s\n", text);
    abort();
}

static PyObject *print_to(FILE *stream, PyObject *bytes_or_text, const char *end) {
    const char *text = PyBytes_Check(bytes_or_text) ? PyBytes_AsString(bytes_or_text)
                                                    : PyUnicode_AsUTF8(bytes_or_text);
    fprintf(stream, "%s%s", text, end);
    Py_RETURN_NONE;
}

static PyObject *unflushed(PyObject *Py_UNUSED(module), PyObject *text) {
    return print_to(stdout, text, "");
}

static PyObject *out(PyObject *Py_UNUSED(module), PyObject *text) {
    PyObject *none = print_to(stdout, text, "\n");
    fflush(stdout);
    return none;
}

static PyObject *err(PyObject *Py_UNUSED(module), PyObject *text) {
    return print_to(stderr, text, "\n");
}

static void *print_line(void *text) {
    fprintf(stderr, "%s\n", (const char *)text);
    return NULL;
}

static PyObject *in_thread(PyObject *Py_UNUSED(module), PyObject *text) {
    pthread_t thread;
    pthread_create(&thread, NULL, print_line, (void *)PyUnicode_AsUTF8(text));
    pthread_join(thread, NULL);
    Py_RETURN_NONE;
}

static PyObject *call_back(PyObject *Py_UNUSED(module), PyObject *function) {
    PyObject *result = PyObject_CallNoArgs(function);
    fputs("called back\n", stderr);
    return result;
}

// As RDKit logs.
static PyObject *sys_err(PyObject *Py_UNUSED(module), PyObject *text) {
    PySys_FormatStderr("%U", text);
    Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_vendor(void) {
    static PyMethodDef methods[] = {
        {"unflushed", unflushed, METH_O, NULL},
        {"out", out, METH_O, NULL},
        {"err", err, METH_O, NULL},
        {"in_thread", in_thread, METH_O, NULL},
        {"call_back", call_back, METH_O, NULL},
        {"sys_err", sys_err, METH_O, NULL},
        {0},
    };
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "vendor", .m_methods = methods};
    return PyModule_Create(&module);
}
