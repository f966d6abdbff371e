"""One module for each target of code or SQL engine, named for it, that runs its output for real.

A runner has:

    KINDS      the kinds of feature that the target can test
    READS_RAW  whether it takes raw spellings; if not, the runner converts records itself
    run(batches, folder)
               for each (model, records), the label of each record, in as few processes as it
               can. A record that raises gives {"error": message}. With `function="score"` it
               gives scores. Targets with `--explain` also take `options`, and other functions.

A language whose compiler is slow to start has `run_trials(trials, folder)` in place of `run`.
It builds one program for them all, though each has its own function and options.
"""

import json
import pkgutil
import subprocess
from importlib import import_module

import pytest

from support.features import keys_of
from treegen.emitter.source import emit_source
from treegen.emitter.targets import TARGETS
from treegen.model.recipe import EmitOptions

COMPILED = ("csharp", "go", "java", "rust", "typescript")
SERVICES = ("mysql", "postgres", "spark")


def marked(targets):
    """As parameters, of which those that need a server or a JVM run only under `-m services`."""
    return [pytest.param(t, marks=pytest.mark.services) if t in SERVICES else t for t in targets]


CODE_TARGETS = marked(m.name for m in pkgutil.iter_modules(__path__) if m.name not in COMPILED)


def runner(target):
    return import_module(f"{__name__}.{target}")


def spelling(feature, record):
    """A feature's cell as the record has it, under whichever key."""
    return next((record[key] for key in keys_of(feature) if key in record), None)


def write_sources(models, target, folder, options=None):
    """Emits each model to a file of its own, and gives the paths."""
    paths = [folder / f"rules_{i}{TARGETS[target].extension}" for i in range(len(models))]
    for model, path in zip(models, paths):
        path.write_bytes(emit_source(model, target, options or EmitOptions()).encode())
    return paths


def output_of(*command, stdin="", cwd=None):
    """What a program prints. It must succeed, and its complaints are shown if it does not."""
    done = subprocess.run(
        command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def run_with_json(command, target, batches, folder, function, options):
    """For a driver that reads [function, [[path, records], ...]] and prints the results."""
    paths = write_sources([model for model, _ in batches], target, folder, options)
    work = [[str(path), list(records)] for path, (_, records) in zip(paths, batches)]
    return json.loads(output_of(*command, stdin=json.dumps([function, work])))
