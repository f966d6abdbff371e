import sys

from support.runners import run_with_json

KINDS = ("number", "category", "text")
READS_RAW = True

DRIVER = """
import json, runpy, sys

def result(function, record):
    try:
        return function(record)
    except (KeyError, ValueError) as error:
        return {"error": error.args[0]}

def found(module):
    return module.get(name) or module["predict"]

name, work = json.load(sys.stdin)
functions = [(found(runpy.run_path(path)), records) for path, records in work]
json.dump([[result(function, r) for r in records] for function, records in functions], sys.stdout)
"""


def run(batches, folder, function="classify", options=None, python=sys.executable):
    command = [python, "-I", "-S", "-W", "error", "-c", DRIVER]
    return run_with_json(command, "python", batches, folder, function, options)
