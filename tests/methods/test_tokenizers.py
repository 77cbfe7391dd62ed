"""The encoder under both major versions of `tokenizers`."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.corpora import ROOT

pytestmark = pytest.mark.slow
pytest.importorskip("tokenizers", reason="needs the semantic extra")

# Each token of this encoder has a vector of its own, so equal vectors mean equal ids.
ENCODE = """
import json, sys
from pathlib import Path
import tokenizers
from classificoogle.methods.encoders.encoder import Encoder, EncoderFiles

network, tokenizer = (Path(sys.argv[1], name) for name in ("model.onnx", "tokenizer.json"))
# As published encoders have them. Ours must replace both.
settings = json.loads(tokenizer.read_text()) | {
    "truncation": {"direction": "Right", "max_length": 9, "strategy": "LongestFirst", "stride": 0},
    "padding": {"strategy": {"Fixed": 200}, "direction": "Right", "pad_to_multiple_of": None,
                "pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"},
}
encoder = Encoder(EncoderFiles("tiny", network.read_bytes(), json.dumps(settings).encode()))
texts = ["", "Linux robot", "Robôt, 机器人 [SEP]", "linux " * 126 + "robot " * 200]
vectors = [encoder.token_vectors(text).tolist() for text in texts]
print(json.dumps([tokenizers.__version__, list(map(encoder.count_tokens, texts)), vectors]))
"""


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("other", ["0.21.0", "1.0.0"])
def test_another_version_gives_the_same_tokens(other, tmp_path):
    python("-m", "pip", "install", "--no-deps", "--target", tmp_path, f"tokenizers=={other}")
    encode = ("-c", ENCODE, ROOT / "tests/released/1.0.0/tiny-encoder")
    _, counts, vectors = json.loads(python(*encode))
    assert counts == [0, 2, 6, 326]
    assert list(map(len, vectors)) == [2, 4, 8, 128]
    assert json.loads(python(*encode, PYTHONPATH=str(tmp_path))) == [other, counts, vectors]
