// Which lines have a level of their own. The lines are in the styles of real libraries.
#include "engine/level.h"
#include "random.h"
#include "unit.h"

#include <stdlib.h>

static const char *const ERRORS[] = {
    // Words.
    "ERROR 4: missing.tif: No such file or directory",
    "ERROR: In ./IO/Geometry/vtkSTLReader.cxx, line 106",
    "error: XDG_RUNTIME_DIR not set in the environment.",
    "fatal: not a git repository",
    "panic: runtime error: index out of range",
    "libpng error: Not enough image data",
    "Syntax Error (1234): Illegal character '>'",
    "Command Line Error: Wrong page range given",
    "I/O Error: Couldn't open file 'a.pdf'",
    "a.xml:3: parser error : Opening and ending tag mismatch",
    "a.xml:3: element b: Schemas validity error : Element 'b': not expected",
    "[0]PETSC ERROR: Unable to open file",
    "Error in <TFile::TFile>: file a.root does not exist",
    "SysError in <TFile::Flush>: error flushing file",
    "Fatal in <TBuffer::Expand>: too large",
    "HDF5-DIAG: Error detected in HDF5 (1.10.8) thread 1:",
    "(process:7849): GLib-GObject-CRITICAL **: 17:21:42.490: g_object_unref: assertion failed",
    "** (app:25741): ERROR **: out of memory",
    "[2026-03-01 10:00:00.123] [vendor] [error] disk is full",
    "[2026-03-01 10:00:00.123] [critical] disk is full",
    "[2026-03-01 10:00:00.1] [0x00007f3a] [fatal]   disk is full",
    "[1798274276.492108] [node1:20525:0]     ucp_ep.c:1908 UCX  ERROR no route",
    "[20860:20890:1226/083802.894659:ERROR:dbus/bus.cc:405] Failed to connect",
    "[ERROR:0@0.021] global cap.cpp:164 open VIDEOIO(CV_IMAGES): raised",
    "[libprotobuf FATAL google/protobuf/stubs/common.cc:83] wrong version",
    "[Open3D Error] (void Read()) no such file",
    "2026-12-26 08:37:55.398 (   1.075s) [    39F862C0]  vtkSTLReader.cxx:106    ERR| not found",
    "**** ERR StepFile : Undefined Parsing: Line 3: Incorrect syntax    ****",
    "2026-03-01 10:00:00,123 [main] ERROR com.vendor.Store - disk is full",
    "2026-03-01 10:00:00,123 - store - error - disk is full",
    "2026-03-01T10:00:00.123Z\terror\tstore/disk.go:12\tdisk is full",
    "2026-03-01 10:00:00 | Critical | disk is full",
    "Mar  1 10:00:00 node1 store ERROR disk is full",
    "[2026-03-01T10:00:00Z ERROR store::disk] disk is full",
    "[Sun Mar 01 10:00:00 2026] [core:error] [pid 1] disk is full",
    "[2026-03-01 10:00:00] production.ERROR: disk is full",
    "ERRO[0000] disk is full",
    "ERROR:root:disk is full",
    "SEVERE: disk is full",
    "<error> disk is full",
    "a.c:1:2: error: expected ';'",
    "a.c:1:2: fatal error: b.h: No such file or directory",
    "src/debug/info.c:12: error: 1.5 is not a whole number",
    "\"my file.c\", line 3: error: bad token",
    "a.cpp(12): error C2065: 'x': undeclared identifier",
    "error[E0308]: mismatched types",
    "ERROR: 0:12: 'x' : syntax error",
    "==123==ERROR: AddressSanitizer: heap-use-after-free",
    "40F7A1:error:0A00010B:SSL routines::wrong version number",
    "0024:err:module:import_dll Library not found",
    "OMP: Error #15: Initializing libiomp5.so, but found libomp.so",
    "Intel MKL ERROR: Parameter 4 was incorrect on entry to DGEMM.",
    "Fortran runtime error: End of file",
    "CUDA error: 2",
    "CUDA error 2 at ggml-cuda.cu:123: out of memory",
    "MIOpen(HIP): Error [BuildOcl] comgr status = INVALID_ARGUMENT (2)",
    "libusb: error [get_usbfs_fd] no permission",
    "Svt[error]: bad preset",
    "x264 [error]: bad width",
    "X Error of failed request:  BadWindow",
    "*** Error in `./app': double free or corruption",
    "Error opening zip file or JAR manifest missing",
    "[h264 @ 0x55a4c0] error while decoding MB 3 4",
    "ALSA lib pcm.c:2722:(snd_pcm_open_noupdate) [error.pcm] Unknown PCM default",
    "qhull internal error (qh_settemppop): pop from an empty stack",
    "GDBus.Error:org.freedesktop.DBus.Error.Failed: no service",
    "syntax error near line 3",
    "ValueError: bad shape",
    "*** G4Exception : GeomNav0003",
    "[LOG_ERR] disk is full",
    "[10:00:00] [Server thread/ERROR]: disk is full",
    "onednn_verbose,v1,primitive,error,ocl,errcode -5",
    "CUDA error at a.cu:12 code=2",
    "Process 3 on host node1 ERROR: disk is full",
    "Exception in thread \"main\" java.lang.Error",
    "ASSERT: \"x\" in file a.cpp, line 3",
    "forrtl: severe (174): SIGSEGV",
    "[10:00:00|E|store] disk is full",
    "\xe2\x9d\x8c Error: disk is full",
    "*** Open Babel Error  in ReadMolecule",
    "b3Error[btMultiBody.cpp,12]: bad link",
    "UVM_ERROR @ 0: bad state",
    "2026-03-01 10:00:00,1:123(0x7f):ZOO_ERROR@check_events@1758: no route",
    "xml_error: bad token",
    "%Error-WIDTH: a.v:12: too wide",
    "GPL Ghostscript 10.0: Unrecoverable error, exit code 1",
    "error: 10% of the blocks are corrupt",
    "[EROR] disk is full",
    "[FAILED] disk is full",
    "FAILURE: disk is full",
    "ABORT: disk is full",
    "app: a.c:12: main: Assertion `x' failed.",
    "terminate called after throwing an instance of 'std::bad_alloc'",
    "thread 'main' panicked at src/main.rs:2:5:",
    "Traceback (most recent call last):",
    // Letters.
    "E0301 10:00:00.123456  4606 cuda_dnn.cc:8310] Unable to register",
    "F20260301 10:00:00.123456 4606 main.cc:8] Check failed: x",
    "2025-03-10 15:55:25.484407: E external/xla/cuda_fft.cc:477] Unable to register",
    "E tensorflow/core/a.cc:12] Unable to register",
    "2026-06-07 12:21:15.5696341 [E:onnxruntime:, executor.cc:572 Run] Non-zero status",
    "[E::hts_open_format] Failed to open file",
    "[E1226 08:43:57.732526746 socket.cpp:1028] [c10d] timed out",
    "[E312 09:15:02.120000 store.cpp:12] timed out",
    "[C 09:15:02.120 Store] disk is full",
    "09:15:02 [e] disk is full",
    "03-12 09:15:02.120  77  78 A Store: bad pointer",
    "1772446542 2026.03.02 R02-M1-N0 RAS KERNEL FATAL bad pointer",
    "[E ProcessGroupNCCL.cpp:455] timed out",
    "[03/01/2026-10:00:00] [TRT] [E] out of memory",
    "[10:00:00.123] [store] [C] disk is full",
    "0.00.100.000 E llama_init: failed to allocate",
    "E/Camera( 123): no device",
    "03-01 10:00:00.123  123  456 F libc    : bad pointer",
    "E (123) wifi: no memory",
    "E: [pulseaudio] main.c: Daemon startup failed.",
    "[ALSOFT] (EE) Failed to connect",
    "[2026-03-01 10:00:00,123 C 1234 1234] core_worker.cc:12: Check failed",
    "E [01/Mar/2026:10:00:00 +0000] Unable to open listen socket",
    "E 2026-03-01 10:00:00 disk is full",
    "E! CuDNN (v8005) function cudnnCreate() called:",
    "10:00:00.1/123*E:SRT.cn: no route",
    "-E- disk is full",
    "[ E ] disk is full",
    "[E1234] disk is full",
    "Coin6001E Unable to open file",
    // Records and priorities.
    "time=2026-03-01T10:00:00Z level=ERROR msg=\"disk is full\"",
    "msg=\"info: one of the disks is now full\" lvl=err",
    "{\"msg\":\"[info] \\\"level\\\":\\\"info\\\"\",\"level\":\"error\"}",
    "{\"severity\": \"CRITICAL\", \"message\": \"disk is full\"}",
    "{\"level\":50,\"msg\":\"disk is full\"}",
    "{\"PRIORITY\":\"3\"}",
    "{\"severity_text\":\"ERROR\"}",
    "<3>disk is full",
    "<131>Mar  1 10:00:00 node1 store: disk is full",
    "%3|1690000000.123|FAIL|rdkafka#producer-1| Connection refused",
    NULL,
};

static const char *const WARNINGS[] = {
    "Warning 1: TIFFReadDirectory: tags are not sorted",
    "libpng warning: iCCP: CRC error",
    "TIFFReadDirectory: Warning, Unknown field with tag 33550",
    "Syntax Warning: Invalid Font Weight",
    "I/O warning : failed to load external entity \"a.xml\"",
    "Warning in <TClass::Init>: no dictionary",
    "OpenJDK 64-Bit Server VM warning: Ignoring option",
    "OpenBLAS Warning : Detect OpenMP Loop",
    "(gimp:7842): Gtk-WARNING **: 22:53:40.935: Error loading theme",
    "node1:23142:23142 [0] init.cc:2955 NCCL WARN Cuda failure",
    "[ WARN:0@0.320] global loadsave.cpp:275 findDecoder error: none",
    "[LightGBM] [Warning] No further splits",
    "[0.001s][warning][pagesize] UseLargePages disabled",
    "WARNING: error: the first marker wins",
    "error.c:12: warning: unused variable",
    "[error.cc:12] WARN low on memory",
    "a.py:3: DeprecationWarning: old",
    "W0301 10:00:00.1 12 a.cc:1] ERROR: retrying",
    "[W NNPACK.cpp:64] Could not initialize NNPACK!",
    "[W::hts_idx_load3] The index file is older than the data file",
    "W, [2026-03-01T10:00:00 #1]  WARN -- : low on memory",
    "qhull warning (qh_memsize): the table is full",
    "level=warning msg=\"error: none\" err=\"timed out\"",
    "{\"error\":\"timed out\",\"level\":\"warn\"}",
    "b3Warning[BulletUrdfImporter.cpp,126]: No inertial data",
    "Clp3002W Empty problem",
    "<4>low on memory",
    NULL,
};

static const char *const INFOS[] = {
    "INFO: Created TensorFlow Lite XNNPACK delegate for CPU.",
    "Info in <TCanvas::Print>: file a.png has been created",
    "libva info: VA-API version 1.17.0",
    "OMP: Info #276: omp_set_nested routine deprecated",
    "node1:1:1 [0] NCCL INFO Failed to open libibverbs.so",
    "Gtk-Message: 17:58:17.515: error: no module",
    "Note: Trying to resync...",
    "[INFO/MainProcess] child started",
    "2026-03-01T10:00:00Z  INFO store::disk: ERROR count is 0",
    "2026-03-01 10:00:00 info started",
    "10:00AM INF started",
    "I0000 00:00:1798274640.315262   10493 ssl.cc:1665] Handshake failed with error SSL_ERROR_SSL",
    "I/ActivityManager: started",
    "{\"level\":30,\"msg\":\"ERROR\"}",
    "[2026-03-01 10:00:00,123 I 1234 1234] io_service.cc:35: started",
    "<6>started",
    NULL,
};

static const char *const DEBUGS[] = {
    "debug1: Reading configuration data",  "libEGL debug: using driver", "[debug] error: none",
    "(app:1): GLib-GIO-DEBUG: 10:00:00.1", "D/Camera( 123): opened",     NULL,
};

static const char *const TRACES[] = {
    "[2026-03-01 10:00:00.123] [trace] entered",
    "[1:2:0301/100000.1:VERBOSE1:a.cc(12)] entered",
    "[03/01/2026-10:00:00] [V] [TRT] entered",
    NULL,
};

static const char *const UNMARKED[] = {
    "",
    "failed to open the cache",
    "Cannot connect to server socket err = No such file or directory",
    "Failed: the cache is cold",
    "cache lookup FAILED",
    "FAILED to open the cache",
    "[100]\tvalid_0's binary_error: 0.01",
    "test error: 12% on 500 samples",
    "MAX_ERROR = 3",
    "F16: 12 tensors",
    "0 errors, 0 warnings",
    "done: 0 error(s), 2 warning(s)",
    "Errors: 0",
    "Fatal errors: 0",
    "test error: 12%",
    "residual error: 1.2e-5 after 10 iterations",
    "no error",
    "status: NO ERROR",
    "finished without error: 12 files",
    "error rate 0.1",
    "Error estimate: 3",
    "Error correction is enabled",
    "Standard Error 0.25",
    "mean squared error: 0.0312",
    "iteration 3, error: 1e-09, step 2",
    "Overall NLP error.......:   2.5059035596802450e-09",
    "MAX ERROR = 3",
    "last error: none",
    "maxError: 0.5",
    "iter   error   time",
    "error=0 error_count=0",
    "error-free run",
    "wrote /var/log/error.log",
    "opened logs/ERROR",
    "terror: a film",
    "Error::what() was called",
    "the log level is set to ERROR",
    "log level: 3",
    "set NCCL_DEBUG=INFO for more",
    "compression level=3",
    "level=2 cells=400",
    "loading \"error: a story\"",
    "loading 'ERROR'",
    "this sentence has gone on for too long to hold an ERROR: marker",
    "print_info: file format = GGUF V3 (latest)",
    "Stack trace:",
    "Message: the file is missing",
    "Debug symbols loaded",
    "Information about the mesh follows",
    "critical path: 3 ns",
    "best gain: -inf",
    "I/O threads: 4",
    "I am ready",
    "A new client",
    "A width/height ratio of 2",
    "E = -76.4",
    "E: -76.4",
    "power [W] 12",
    "x[i] is 3",
    "[A] first choice",
    "C: 12 atoms",
    "size = 0.12 MiB, K (f16): 0.06 MiB, V (f16): 0.06 MiB",
    "F1 score 0.9",
    "10:00:00 core at 104 F now",
    "2026-03-01T10:00:00Z stderr F started",
    "array<3> is ready",
    "{\"msg\":\"ERROR: text\",\"error\":null}",
    NULL,
};

static const char *const *const LINES[LEVEL_COUNT] = {
    [LEVEL_NONE] = UNMARKED, [LEVEL_ERROR] = ERRORS, [LEVEL_WARN] = WARNINGS,
    [LEVEL_INFO] = INFOS,    [LEVEL_DEBUG] = DEBUGS, [LEVEL_TRACE] = TRACES,
};

// The copy has no byte to spare, so that the sanitizer sees a read outside the line.
static enum level level_of_copy(struct text line) {
    char *copy = malloc(line.length > 0 ? line.length : 1);
    memcpy(copy, line.bytes, line.length);
    const enum level level = level_of_line((struct text){copy, line.length});
    free(copy);
    return level;
}

static size_t count_wrong_levels(const char *prefix, const char *suffix) {
    size_t wrong = 0;
    struct buffer text = {0};
    for (enum level expected = LEVEL_NONE; expected < LEVEL_COUNT; expected++) {
        for (const char *const *line = LINES[expected]; *line != NULL; line++) {
            buffer_clear(&text);
            buffer_printf(&text, "%s%s%s", prefix, *line, suffix);
            const enum level level = level_of_copy(buffer_text(&text));
            if (level != expected) {
                print_error("%s, not %s: %s\n", LEVEL_NAMES[level], LEVEL_NAMES[expected],
                            buffer_string(&text));
                wrong++;
            }
        }
    }
    buffer_free(&text);
    return wrong;
}

static void each_style_has_its_level(void **state) {
    (void)state;
    assert_int_equal(count_wrong_levels("", "") + count_wrong_levels("", "\r\n"), 0);
}

static void a_launchers_prefix_changes_nothing(void **state) {
    (void)state;
    static const char *const PREFIXES[] = {"[rank0]:", "[1,0]<stderr>:", "3: ", "[12] "};
    size_t wrong = 0;
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
        wrong += count_wrong_levels(PREFIXES[i], "");
    }
    assert_int_equal(wrong, 0);
}

static void an_indented_detail_has_no_level(void **state) {
    (void)state;
    assert_int_equal(level_of_copy(text_of("  Debug: Off")), LEVEL_NONE);
    assert_int_equal(level_of_copy(text_of("\tnote: declared here")), LEVEL_NONE);
    assert_int_equal(level_of_copy(text_of("  INFO started")), LEVEL_INFO);
    assert_int_equal(level_of_copy(text_of("\tError: disk is full")), LEVEL_ERROR);
}

static void a_line_in_quotes_is_read_like_any_other(void **state) {
    (void)state;
    assert_int_equal(level_of_copy(text_of("\"Error: disk is full\"")), LEVEL_ERROR);
}

static void the_marker_is_found_in_its_line(void **state) {
    (void)state;
    assert_texts_equal(level_marker_of_line(text_of("[10:00] [warn] x")).text, text_of("warn"));
    assert_texts_equal(level_marker_of_line(text_of("{\"level\": 50}")).text, text_of("50"));
    assert_texts_equal(level_marker_of_line(text_of("no marker")).text, text_of(""));
}

static void a_records_level_may_follow_a_long_message(void **state) {
    (void)state;
    struct buffer record = {0};
    buffer_printf(&record, "{\"msg\":\"%3000s\",\"level\":\"error\"}", "");
    assert_int_equal(level_of_copy(buffer_text(&record)), LEVEL_ERROR);
    buffer_free(&record);
}

// Random pieces of markers reach every test of a token's surroundings, at both ends of a line.
static void the_first_marker_wins_whatever_follows(void **state) {
    (void)state;
    static const char *const PIECES[] = {
        "error", "WARN", "Info", "E", "W0301", "level", "Error", "10:00", "3", "0.5",  "e-9",
        " ",     " ",    ":",    "[", "]",     "<",     ">",     "\"",    "=", "/",    "\\",
        "(",     ")",    "_",    "-", ".",     "{",     "%",     "|",     "x", "\xff", NULL};
    struct random random = {1};
    struct buffer line = {0};
    size_t marked = 0;
    for (size_t round = 0; round < 50000; round++) {
        buffer_clear(&line);
        buffer_append_string(&line, "[debug] ");
        const size_t marker_length = line.length;
        for (size_t count = random_below(&random, 10); count > 0; count--) {
            buffer_append_string(&line, random_choice(&random, PIECES));
        }
        assert_int_equal(level_of_copy(buffer_text(&line)), LEVEL_DEBUG);
        const enum level level = level_of_copy(text_from(buffer_text(&line), marker_length));
        assert_in_range(level, LEVEL_NONE, LEVEL_TRACE);
        marked += level != LEVEL_NONE;
    }
    assert_in_range(marked, 1000, 25000);
    buffer_free(&line);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_style_has_its_level),
        cmocka_unit_test(a_launchers_prefix_changes_nothing),
        cmocka_unit_test(an_indented_detail_has_no_level),
        cmocka_unit_test(a_line_in_quotes_is_read_like_any_other),
        cmocka_unit_test(the_marker_is_found_in_its_line),
        cmocka_unit_test(a_records_level_may_follow_a_long_message),
        cmocka_unit_test(the_first_marker_wins_whatever_follows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
