"""The Python of one page. It runs each block that it is sent, in one namespace, and answers with what went wrong."""

import doctest
import importlib.util
import json
import os
import sys
import traceback
import types


def run_session(code, namespace):
    session = doctest.DocTestParser().get_doctest(code, {}, "the block", None, 0)
    session.globs = namespace
    report: list[str] = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    runner.run(session, out=report.append, clear_globs=False)
    return "".join(report)


def answer(language, code, namespace):
    if language == "module":
        return "" if importlib.util.find_spec(code) else "not installed"
    if language == "pycon":
        return run_session(code, namespace)
    try:
        exec(compile(code, "<the block>", "exec"), namespace)
    except (Exception, SystemExit):
        return traceback.format_exc()
    return ""


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    page = sys.modules["page"] = types.ModuleType("page")
    sys.path[0] = ""
    for request in sys.stdin:
        folder, language, code = json.loads(request)
        os.chdir(folder)
        importlib.invalidate_caches()
        print(json.dumps(answer(language, code, vars(page))), file=answers, flush=True)


if __name__ == "__main__":
    main()
