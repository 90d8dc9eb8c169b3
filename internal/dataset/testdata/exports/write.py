"""Writes the files beside it with the tools' own packages. It needs no server and no model.

pip install inspect-ai datasets pyarrow argilla langfuse langsmith && python write.py
"""

import datetime
import decimal
import json
import os
import shutil
import tempfile
import uuid
from pathlib import Path

NORWAY, ORDER = "Do you ship to Norway?", "Where is order 12?"
NOON = datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.timezone.utc)
ANA, BEN, DATASET, RUN = (uuid.UUID(int=n) for n in range(1, 5))


def write_lines(name, lines):
    Path(name).write_text("".join(line + "\n" for line in lines))


def write_inspect():
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import choice
    from inspect_ai.solver import multiple_choice

    def reply(*_):
        output = ModelOutput.from_content("mockllm/model", "It grows on trees.\n\nANSWER: B")
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    for form in "json", "eval":
        samples = [
            Sample("Which is a fruit?", choices=["granite", "quince"], target="B", id="fruit"),
            Sample("Which is a rock?", choices=["granite", "quince"], target="A", id="rock"),
        ]
        task = inspect_ai.Task(dataset=samples, solver=multiple_choice(), scorer=choice())
        model = get_model("mockllm/model", custom_outputs=reply)
        log = inspect_ai.eval(
            task, model=model, log_dir="logs", log_format=form, display="none", max_samples=1
        )[0]
        shutil.move(log.location, f"inspect.{form}")


def write_hugging_face():
    import datasets

    rows = {"question": ["Which is a fruit?"], "choices": [["granite", "quince"]], "answer": [1]}
    quiz = datasets.Dataset.from_dict(rows).cast_column("answer", datasets.ClassLabel(names=["A", "B"]))
    quiz.to_parquet("huggingface-quiz.parquet")
    quiz.to_json("huggingface-quiz.jsonl")
    rows = {"text": ["My card is lost.", "Refund me."], "label": [1, 0]}
    intents = datasets.Dataset.from_dict(rows).cast_column(
        "label", datasets.ClassLabel(names=["refund", "card"])
    )
    intents.to_parquet("huggingface-intents.parquet")


def write_pyarrow():
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {
        "input": [[{"role": "system", "content": "Be brief."}, {"role": "user", "content": NORWAY}]] * 3,
        "id": [1, 2, 3],
        "expected": [
            {"label": "no", "must_mention": ["EU", "only"]},
            {"label": None, "must_mention": []},
            None,
        ],
        "grid": [[[1, None], [], None, [2]], [], None],
        "price": [decimal.Decimal("-12.50"), None, None],
        "score": [0.25, float("nan"), None],
        "seen": [NOON, None, None],
        "day": [NOON.date(), None, None],
        "sure": [True, False, None],
        "sizes": pa.array([[("s", 1), ("m", 2)], [], None], pa.map_(pa.string(), pa.int8())),
    }
    pq.write_table(pa.table(columns), "pyarrow.parquet", row_group_size=2, compression="zstd")


def write_argilla():
    import argilla as rg
    import datasets
    from argilla.records._io import GenericIO, JsonIO

    votes = [
        rg.Response("task_resolution", word, user_id=user) for user, word in [(ANA, "pass"), (BEN, "fail")]
    ]
    record = rg.Record(id="a", fields={"question": NORWAY, "answer": "Yes."}, responses=votes)
    JsonIO.to_json([record], "argilla.json")
    datasets.Dataset.from_dict(GenericIO.to_dict([record], flatten=True)).to_parquet("argilla.parquet")


def write_langsmith():
    from langsmith import schemas

    example = schemas.Example(
        id=ANA, dataset_id=DATASET, inputs={"question": NORWAY}, outputs={"answer": "No."}
    )
    write_lines("langsmith-examples.jsonl", [example.model_dump_json()])
    run = {"name": "app", "start_time": NOON, "trace_id": RUN, "inputs": {"question": NORWAY}}
    root = schemas.Run(id=RUN, run_type="chain", outputs={"output": "Yes."}, **run)
    inner = schemas.Run(id=BEN, run_type="llm", outputs={"output": "Hm."}, parent_run_id=RUN, **run)
    write_lines("langsmith-runs.jsonl", [root.model_dump_json(), inner.model_dump_json()])
    source = schemas.FeedbackSourceBase(type="app", user_name="ana")
    feedback = schemas.Feedback(
        id=BEN,
        created_at=NOON,
        modified_at=NOON,
        run_id=RUN,
        trace_id=RUN,
        key="task_resolution",
        score=0,
        feedback_source=source,
    )
    write_lines("langsmith-feedback.jsonl", [feedback.model_dump_json()])


def write_langfuse():
    from langfuse import api

    times = {"created_at": NOON, "updated_at": NOON}
    item = {"dataset_id": "d", "dataset_name": "shop", "metadata": None, "media_references": [], **times}
    items = [
        api.DatasetItem(id="a", status="ACTIVE", input={"query": NORWAY}, expected_output="No.", **item),
        api.DatasetItem(id="b", status="ARCHIVED", input=ORDER, expected_output="Lost.", **item),
    ]
    write_lines("langfuse-items.jsonl", [item.json() for item in items])
    span = {"trace_id": "t1", "project_id": "p", "start_time": NOON, "type": "SPAN"}
    asked = json.dumps({"args": [NORWAY], "kwargs": {}})
    root = api.ObservationV2(id="o1", input=asked, output="Yes.", **span)
    inner = api.ObservationV2(id="o2", parent_observation_id="o1", input="Norway", output="Hm.", **span)
    write_lines("langfuse-observations.jsonl", [root.json(), inner.json()])
    score = {
        "name": "task_resolution",
        "timestamp": NOON,
        "environment": "default",
        "project_id": "p",
        **times,
    }
    person = {"source": "ANNOTATION", "author_user_id": "ana"}
    trace, step = api.ScoreSubjectV3_Trace(id="t1"), api.ScoreSubjectV3_Observation(id="o2", trace_id="t1")
    scores = [
        api.ScoreV3_Boolean(id="s1", subject=trace, value=False, **person, **score),
        api.ScoreV3_Numeric(id="s2", subject=trace, value=1, source="EVAL", **score),
        api.ScoreV3_Numeric(id="s3", subject=trace, value=0.83, source="API", **score),
        api.ScoreV3_Numeric(id="s4", subject=step, value=1, **person, **score),
    ]
    write_lines("langfuse-scores.jsonl", [score.json() for score in scores])


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    # Inspect records the folder and the repository that it runs in.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for write in (
            write_pyarrow,
            write_hugging_face,
            write_argilla,
            write_langsmith,
            write_langfuse,
            write_inspect,
        ):
            write()
        for path in Path().glob("*.*"):
            shutil.copy(path, here)
