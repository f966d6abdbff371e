import json
import pickle
from pathlib import Path

import pytest
from support.every_task import TASKS, task_model

from treegen.errors import ModelError
from treegen.model.rules.numbering import numbered_after
from treegen.model.storage import from_json, to_json


def saved(model):
    return to_json(model, Path())


@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_saved_whole(task):
    for seed in range(40):
        model, records = task_model(seed, task, awkward=seed % 4 > 1)
        model = numbered_after(model, task_model(seed + 1, task)[0])
        text = saved(model)
        loaded = from_json(text, Path(), "m")
        assert saved(loaded) == text and json.loads(text)["treegen_model"] == 3
        assert (loaded.task, loaded.policy, str(loaded)) == (model.task, model.policy, str(model))
        assert list(map(loaded.predict, records)) == list(map(model.predict, records))
        assert pickle.loads(pickle.dumps(model)) == loaded


@pytest.mark.parametrize(
    "task,change,message",
    [
        ("ranking", lambda m: m["trees"][-1][-1].pop("score"), "have a score"),
        ("ranking", lambda m: m["trees"][-1][-1].update(score=1.5), "score"),
        ("ranking", lambda m: m["task"].update(positive="zzz"), "does not fit its classes"),
        ("ranking", lambda m: m["task"].update(name="survival"), "task is unknown"),
        ("regression", lambda m: m["trees"][-1][-1].update(label="inf"), "must be a number"),
        ("regression", lambda m: m["trees"][0][0]["all"][0].update({"if": "z"}), "not a feature"),
        ("regression", lambda m: m["trees"][0][0]["all"].clear(), "length"),
        ("classification", lambda m: m["trees"][0][-1].update(label=m["classes"][0]), "pinned"),
        ("classification", lambda m: m["trees"][-1][-1].update(rule=1), "number of its own"),
    ],
)
def test_a_damaged_file_is_refused(task, change, message):
    raw = json.loads(saved(task_model(1, task)[0]))
    change(raw)
    with pytest.raises(ModelError, match=message):
        from_json(json.dumps(raw), Path(), "m")
