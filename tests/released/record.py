"""Have an installed release write what later ones are held to.

    RELEASE_ENV/bin/python tests/released/record.py tests/released/VERSION

That environment needs the `semantic` extra, `onnx`, and an engine. Only the release's public
interface is used, apart from reading the options of its commands.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections import Counter
from importlib.resources import files
from pathlib import Path

import click
import numpy as np

import classificoogle
from classificoogle.cli import main

STARTER = Path(str(files("classificoogle") / "starter/pages"))
METHODS = ("centroid", "kmeans", "linear", "semantic")
COMMAND = [sys.executable, "-P", "-m", "classificoogle"]
# Few, so that the model files are small and most starter pages are new to them.
TRAINING_PAGES = [
    page
    for category in ("Linux", "Robotics", "Security")
    for page in sorted((STARTER / category).glob("*.html"))[:5]
]


def starter_inputs():
    """Every starter page by name, as the arguments of `classify`, in turn in each of its forms."""
    for number, path in enumerate(sorted(STARTER.rglob("*.html"))):
        name, html = path.relative_to(STARTER).as_posix(), path.read_bytes()
        text = re.sub("<[^>]*>", " ", html.decode(errors="replace"))
        url = f"https://www.site{number}.example/{name}?page=2"
        other = [{"html": html, "url": url}, {"text": text}, {"text": text, "url": url}]
        yield name, {"html": html}
        yield f"{name} as {' and '.join(other[number % 3])}", other[number % 3]


def answer(model, arguments):
    result = model.classify(**arguments, explain=True)
    return {
        "category": result.category,
        "uncertain": bool(result.uncertain),
        "scores": {each.category: round(each.score, 5) for each in result.scores},
        "evidence": [
            [each.term, each.where, round(each.weight, 5)] for each in result.evidence[:1]
        ],
    }


def command_line(command=main, path=""):
    """By command, each option and argument with all that a script may depend on."""
    context = click.Context(command)
    found = {path: {}}
    for place, each in enumerate(command.params):
        about = each.to_info_dict()
        name = each.opts[0] if isinstance(each, click.Option) else f"argument {place}"
        found[path][name] = {
            **{key: about.get(key) for key in ("default", "required", "nargs", "multiple")},
            "is_flag": about.get("is_flag"),
            "type": {key: value for key, value in about["type"].items() if key != "name"},
        }
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        found |= command_line(command.get_command(context, name), f"{path} {name}".strip())
    return json.loads(json.dumps(found))


def write_encoder(folder):
    """A random vector for each common word: no language model, but it runs as one does."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    words = Counter(re.findall("[a-z]+", " ".join(p.read_text().lower() for p in TRAINING_PAGES)))
    tokens = ["[UNK]", "[CLS]", "[SEP]", *(word for word, _ in words.most_common(400))]
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": token, "special": True, **flags}
            for number, token in enumerate(tokens[:3])
        ],
        "normalizer": {
            "type": "BertNormalizer",
            **dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase"), True),
            "strip_accents": None,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": {token: number for number, token in enumerate(tokens)},
        },
    }
    table = np.random.default_rng(0).normal(size=(len(tokens), 16)).astype(np.float32)
    table[:3] /= 10
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["vectors"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, ["texts", "tokens", 16])],
        [numpy_helper.from_array(table, "table")],
    )
    folder.mkdir()
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.save(network, folder / "model.onnx")
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


def run(*arguments):
    subprocess.run([*COMMAND, *map(str, arguments)], check=True)


def write_models(folder):
    os.environ["CLASSIFICOOGLE_PREFIX"] = f"record-{os.getpid()}"
    write_encoder(folder / "tiny-encoder")
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as pages:
        for page in TRAINING_PAGES:
            url = f"https://www.{page.stem}.example/{page.parent.name}/{page.name}"
            record = {"html": page.read_text(), "url": url, "category": page.parent.name}
            print(json.dumps(record), file=pages, flush=True)
        run("load", "sample", pages.name)
    for method in METHODS:
        extra = ["--encoder", folder / "tiny-encoder"] if method == "semantic" else []
        run("train", "sample", "--method", method, "--output", folder / f"{method}.model", *extra)
    run("delete", "corpus", "sample", "--yes")
    run("delete", "model", "sample", "--yes")


def routes(model_file):
    command = [*COMMAND, "serve", model_file, "--port=0", "--workers=1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        url = next(line for line in service.stderr if line.startswith("Serving on")).split()[-1]
        with urllib.request.urlopen(f"{url}/openapi.json") as reply:
            document = json.load(reply)
        service.terminate()
    return document


def write_json(path, entries):
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record(folder):
    folder.mkdir()
    write_models(folder)
    for method in METHODS:
        model = classificoogle.load_model(folder / f"{method}.model")
        answers = {name: answer(model, arguments) for name, arguments in starter_inputs()}
        write_json(folder / f"{method}.json", answers)
    write_json(folder / "commands.json", command_line())
    write_json(folder / "openapi.json", routes(folder / "linear.model"))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
