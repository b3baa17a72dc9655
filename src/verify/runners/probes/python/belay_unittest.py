"""Listens to the result object of the outermost suite, whichever runner made it: unittest's, Django's or another."""

import os
import re
import sys
import traceback

from belay_report import claim

STATUSES = {
    "addSuccess": "pass",
    "addFailure": "fail",
    "addError": "fail",
    "addUnexpectedSuccess": "fail",
    "addSkip": "skip",
    "addExpectedFailure": "skip",
}


def attach(unittest):
    call_suite = unittest.BaseTestSuite.__call__
    load_tests = unittest.TestProgram.createTests

    def call_suite_and_listen(suite, result, *args, **kwargs):
        report = claim("unittest")
        if report is None:
            return call_suite(suite, result, *args, **kwargs)
        if any(report.wants(file_of(test)) for test in leaves(suite)):
            narrow(suite, report)
        result.failfast = False
        Listener(report).listen(result)
        outcome = call_suite(suite, result, *args, **kwargs)
        if not result.shouldStop:
            report.end()
        return outcome

    def load_tests_and_listen(program, *args, **kwargs):
        """A module named on the command line can end the program while it loads."""
        report = claim("unittest")
        if report is None:
            return load_tests(program, *args, **kwargs)
        try:
            return load_tests(program, *args, **kwargs)
        except BaseException:
            report.add("unloadable", message=traceback.format_exc())
            raise
        finally:
            report.end()

    unittest.BaseTestSuite.__call__ = call_suite_and_listen
    unittest.TestProgram.createTests = load_tests_and_listen


class Listener:
    def __init__(self, report):
        self.report = report
        self.result = None

    def listen(self, result):
        def before(method, listener):
            original = getattr(result, method, None)

            def both(*args, **kwargs):
                listener(*args, *kwargs.values())
                return original(*args, **kwargs)

            if original:
                setattr(result, method, both)

        before("startTest", self.start)
        before("stopTest", self.stop)
        before("addSubTest", lambda test, subtest, error: self.add("fail" if error else "pass", subtest, error))
        for method, status in STATUSES.items():
            before(method, lambda test, detail=None, status=status: self.add(status, test, detail))

    def start(self, test):
        self.result = None
        if not is_placeholder(test):
            self.report.add("start", **place_of(test))

    def stop(self, test):
        if not is_placeholder(test):
            self.report.add("test", **place_of(test), **(self.result or {"status": "pass"}))

    def add(self, status, test, detail):
        result = dict(failure_of(detail) if status == "fail" else {}, status=status)
        if is_placeholder(test):
            if status == "fail":
                self.report.add("unloadable", message=result.get("message", ""), **subject_of(test))
            return
        is_subtest = hasattr(test, "_subDescription")
        if is_subtest:
            self.report.add("test", **place_of(test.test_case), case=" " + test._subDescription(), **result)
        if (self.result or {}).get("status") != "fail" and (status == "fail" or not is_subtest):
            self.result = result


def failure_of(error):
    if error is None:
        return {"message": "It passed, though it is marked as an expected failure."}
    kind, value, trace = error
    frames = [frame for frame, _ in traceback.walk_tb(trace) if "__unittest" not in frame.f_globals]
    headline = "".join(traceback.format_exception_only(kind, value))
    origin = os.path.abspath(frames[-1].f_code.co_filename) if frames else None
    return {"message": headline, "error": headline[:300], "origin": origin}


def is_placeholder(test):
    """unittest makes up a test for a module that did not import, and for a setUpClass or setUpModule that failed."""
    return type(test).__module__ in ("unittest.loader", "unittest.suite")


def subject_of(placeholder):
    fixture = re.match(r"\w+(Class|Module) \((.*)\)", placeholder.id())
    if fixture and fixture.group(1) == "Class":
        module, _, group = fixture.group(2).rpartition(".")
        return {"file": module_file(module), "groups": [group]}
    return {"file": module_file(fixture.group(2) if fixture else getattr(placeholder, "_testMethodName", ""))}


def module_file(name):
    """The file of a module, or the folder of a package, even if it failed to import."""
    loaded = getattr(sys.modules.get(name), "__file__", None)
    if loaded:
        return os.path.abspath(loaded)
    stems = [os.path.join(folder, *name.split(".")) for folder in sys.path]
    return next((os.path.abspath(path) for stem in stems for path in (stem + ".py", stem) if os.path.exists(path)), None)


def file_of(test):
    doctest = getattr(test, "_dt_test", None)
    if doctest:
        return doctest.filename and os.path.abspath(doctest.filename)
    return module_file(type(test).__module__)


def place_of(test):
    if hasattr(test, "_dt_test") or hasattr(test, "_testFunc"):
        return {"file": file_of(test), "groups": [], "name": test.id()}
    name = getattr(test, "_testMethodName", None) or test.id()
    return {"file": file_of(test), "groups": [type(test).__name__], "name": name}


def leaves(suite):
    for test in getattr(suite, "_tests", ()):
        yield from leaves(test) if hasattr(test, "_tests") else [test]


def narrow(suite, report):
    suite._tests = [test for test in suite._tests if hasattr(test, "_tests") or report.wants(file_of(test))]
    for test in suite._tests:
        if hasattr(test, "_tests"):
            narrow(test, report)
