"""via, except_level, threads, start and stop, mute and as_warnings."""

import signal

import pytest
from conftest import BUILD


def test_version_and_availability(python, run):
    script = "print('quiet', libquiet.__version__, libquiet.available()); vendor.err('shown')"
    version = run(BUILD / "quiet", "--version")[0].strip()
    assert python(script) == (f"{version} True\n", "shown\n")
    assert python(script, QUIET_OFF="1")[0] == f"{version} False\n"


def test_via_takes_a_callbacks_prints_though_python_buffers_them(python):
    script = """
        with libquiet.capture(via="vendor*") as messages:
            print("mine")
            vendor.call_back(lambda: print("logged"))
            vendor.call_back(lambda: print("flushed", flush=True))
            print("also mine")
        assert "write" not in vars(sys.stdout)
        print([message.text for message in messages if message.stream == "stdout"])
    """
    assert python(script) == ("mine\nalso mine\n['logged', 'flushed']\n", "")


def test_via_leaves_the_applications_unfinished_lines(python):
    script = """
        with libquiet.silence(via="vendor*"):
            print("loading ", end="")
            vendor.call_back(lambda: print("noise"))
            print("done")
            vendor.call_back(lambda: print("...", end=""))
            print("mine")
    """
    out, err = python(script)
    assert (out.replace("noise\n", ""), err) == ("loading done\nmine\n", "")


def test_via_reaches_streams_that_are_no_descriptors(python):
    script = r"""
        import contextlib, io
        cell = io.StringIO()
        with contextlib.redirect_stderr(cell):
            handler = logging.StreamHandler()
            with libquiet.silence():
                vendor.sys_err("bare\n")
            with libquiet.capture(via="vendor*", except_level="error") as messages:
                for piece in ("in ", "pieces\nERROR: k\xe9pt\nsecond ", "line\n"):
                    vendor.sys_err(piece)
                print("mine", file=sys.stderr)
                vendor.call_back(lambda: handler.handle(logging.makeLogRecord({"msg": "logged"})))
                vendor.sys_err("unfinished")
            vendor.sys_err("after\n")
            libquiet.install(presets="lightgbm")
            vendor.sys_err("[LightGBM] [Info] Total Bins 1\n")
            libquiet.uninstall()
        assert vars(cell) == {}
        print(ascii(cell.getvalue()), [message.text for message in messages])
    """
    assert python(script) == (
        r"'bare\nERROR: k\xe9pt\nmine\nafter\n[LightGBM] [Info] Total Bins 1\n' "
        "['in pieces', 'second line', 'logged', 'called back', 'unfinished']\n",
        "",
    )


def test_preset_with_via_reaches_a_notebooks_stream(python):
    script = """
        import contextlib, io, shutil
        library = ctypes.PyDLL(shutil.copy(vendor.__file__, "./lib_lightgbm.so"))
        library.PyInit_vendor.restype = ctypes.py_object
        lightgbm = library.PyInit_vendor()
        with contextlib.redirect_stderr(io.StringIO()) as cell:
            with libquiet.silence(presets="lightgbm"):
                lightgbm.sys_err("[LightGBM] [Info] Auto-choosing row-wise multi-threading, x\\n"
                                 "You can set `force_row_wise=true`")
                lightgbm.sys_err("\\n")  # apart, as from `print`
                lightgbm.sys_err("[LightGBM] [Info] Total Bins 18\\n[LightGBM] [Fatal] no data\\n")
        print(cell.getvalue(), end="")
    """
    assert python(script) == ("[LightGBM] [Fatal] no data\n", "")


def test_except_level_spares_marked_lines_also_of_presets(python):
    script = """
        with libquiet.capture(except_level="error") as messages:
            for text in ("failed", "Warning: low", "ERROR 4: no file"):
                vendor.err(text)
        with libquiet.silence(presets="libpng", except_level="warning"):
            vendor.err("libpng warning: iCCP: known incorrect sRGB profile")
        print([(message.text, message.level) for message in messages])
    """
    assert python(script) == (
        "[('failed', 'warn'), ('Warning: low', 'warn')]\n",
        "ERROR 4: no file\nlibpng warning: iCCP: known incorrect sRGB profile\n",
    )


def test_match_takes_compiled_patterns_with_their_flags(python):
    script = r"""
        import re
        patterns = [re.compile("^noise", re.I), re.compile(r"a \d # one", re.X), re.compile(b"b2")]
        with libquiet.silence(match=patterns), libquiet.silence(match=re.compile("caf\xe9$")):
            for text in ("NOISE", "a1", "b2", "B2", "caf\xe9"):
                vendor.err(text)
    """
    assert python(script) == ("", "B2\n")


def test_block_for_the_current_thread_leaves_others_alone(python):
    script = """
        def other():
            vendor.err("other thread")
            with libquiet.capture(threads="current") as own:
                vendor.err("its own")
            print([message.text for message in own])

        with libquiet.capture(threads="current") as messages:
            thread = threading.Thread(target=other)
            thread.start()
            thread.join()
            vendor.in_thread("native thread")
            vendor.err("main")
        print([message.text for message in messages])
    """
    assert python(script) == ("['its own']\n['main']\n", "other thread\nnative thread\n")


def test_started_block_lasts_until_stop_and_leaves_install_alone(python):
    script = """
        import contextlib, gc
        libquiet.install(drop="^app")
        libquiet.silence(match="^forever").start()
        block = libquiet.capture(match="^own")
        block.stop()
        messages = block.start()
        gc.collect()
        for text in ("app", "own 1", "forever"):
            vendor.err(text)
        block.stop()
        block.stop()
        with contextlib.ExitStack() as stack:
            stacked = stack.enter_context(block)
            vendor.err("own 2")
        by_hand = block.__enter__()
        vendor.err("own 3")
        block.__exit__(None, None, None)
        vendor.err("app")
        vendor.err("own 4")
        print([message.text for message in messages + stacked + by_hand])
    """
    assert python(script) == ("['own 1', 'own 2', 'own 3']\n", "own 4\n")


def test_messages_are_ordinary_dataclasses(python):
    script = """
        import copy, dataclasses, pickle
        with libquiet.capture() as messages:
            for _ in range(3):
                vendor.err("x")
        expected = libquiet.Message("x", "vendor.so", "stderr", "warn", "capture", {})
        messages[0].fields["own"] = "only here"
        copy.copy(messages[2]).level = messages[0].level = "error"
        assert (messages[0].level, messages[0].fields) == ("error", {"own": "only here"})
        assert pickle.loads(pickle.dumps(messages[1])) == copy.deepcopy(expected)
        assert dataclasses.asdict(messages[2]) == dataclasses.asdict(expected)
    """
    assert python(script) == ("", "")


def test_any_text_and_label_arrive_unchanged(python):
    script = r"""
        texts = ["", '["a"]', " indented", "\u2028\x0b", "same", "same"]
        block = ["[LightGBM] [Info] Auto-choosing row-wise multi-threading, x",
                 "You can set `force_row_wise=true`"]
        with libquiet.capture(match=["^$", "."]) as messages:
            for text in texts:
                print(text, flush=True)
            with libquiet.context(label='\r["\n['):
                print("bar\r[50%]", flush=True)
            print("unlabelled", flush=True)
        assert [m.text for m in messages] == [*texts, "bar", "[50%]", "unlabelled"], messages
        assert [m.fields for m in messages[-2:]] == [{"label": '\r["\n['}, {}]
        with libquiet.capture(presets="lightgbm") as messages:
            vendor.out("\n".join(block))
        assert [m.text for m in messages] == ["\n".join(block)], messages
    """
    assert python(script) == ("", "")


def test_mute_keeps_errors_and_print_and_forgets_the_rest(python):
    script = """
        with libquiet.mute():
            vendor.err("chatter")
            vendor.err("ERROR: disk")
            vendor.call_back(lambda: print("mine", flush=True))
        with libquiet.mute("other*"):
            vendor.err("not muted")
        with libquiet.mute(vendor.__file__):
            vendor.err("named by its path")
        with libquiet.mute(via="vendor*"):
            vendor.call_back(lambda: print("logged"))
            ctypes.CDLL(None).puts(b"another library")
        sys.exit(1)
    """
    assert python(script, status=1) == ("mine\nanother library\n", "ERROR: disk\nnot muted\n")


def test_exception_gets_what_mute_hid_as_a_note(python):
    script = """
        with libquiet.mute():
            vendor.err("forgotten")
        try:
            with libquiet.mute():
                ctypes.CDLL(vendor.__file__).print_lines(300, 7)
                raise KeyError
        except KeyError as error:
            (note,) = error.__notes__
            print(note)
        try:
            with libquiet.mute():
                raise KeyError
        except KeyError as error:
            assert not hasattr(error, "__notes__")
    """
    lines = "".join(f"line {i}\n" for i in range(100, 300))
    assert python(script) == (f"quiet: the last 200 of 300 hidden messages:\n{lines}", "")


@pytest.mark.parametrize("replay", ["1", "0"])
def test_crash_inside_mute_shows_what_it_hid(python, replay):
    script = """
        with libquiet.mute():
            ctypes.CDLL(vendor.__file__).print_and_abort(b"last words")
    """
    _, err = python(script, status=-signal.SIGABRT, QUIET_REPLAY=replay)
    assert err.splitlines()[1:] == (["last words"] if replay == "1" else [])


def test_warnings_point_at_the_caller_and_obey_filters(python):
    script = """
        import warnings
        warnings.showwarning = lambda text, kind, file, line, *_: print(text, kind, file[-9:], line)
        warnings.filterwarnings("ignore", "known", libquiet.NativeWarning)
        print(sys._getframe().f_lineno + 1)
        with libquiet.as_warnings():
            vendor.err("known")
            vendor.err("100%s new")

        warnings.simplefilter("error")
        for raised in (None, KeyError()):
            try:
                with libquiet.as_warnings():
                    vendor.err("a")
                    vendor.err("b")
                    if raised:
                        raise raised
            except Exception as error:
                vendor.err(f"{error!r} {error.__notes__}")
    """
    out, err = python(script)
    line, warning = out.splitlines()
    assert warning == f"100%s new <class 'libquiet.NativeWarning'> script.py {line}"
    assert err == "NativeWarning('a') ['b']\nKeyError() ['a', 'b']\n"


def test_decorator_covers_an_async_generator_and_passes_values_on(python):
    script = """
        import asyncio

        @libquiet.silence()
        async def echo():
            try:
                sent = yield 1
                vendor.err("noise")
                yield sent
            except KeyError:
                yield "caught"
            finally:
                vendor.err("noise")

        async def main():
            each = echo()
            print(await each.asend(None), await each.asend(2), await each.athrow(KeyError()))
            await each.aclose()
            print([item async for item in echo()])
            vendor.err("after")

        asyncio.run(main())
    """
    assert python(script) == ("1 2 caught\n[1, None]\n", "after\n")
