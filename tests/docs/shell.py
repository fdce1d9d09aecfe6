"""Runs a page's shell examples in bash, but each `keras-nli` command in this process.

TensorFlow then starts only once, and the commands see the stand-ins.
"""

import os
import subprocess
from pathlib import Path

# Each handed-over command sends its words through one FIFO, and reads its status from another.
PRELUDE = """
set -eu
trap ': > "$EXCHANGE/request"' EXIT
hand_over() {
    case " $* " in *" - "*) cat ;; esac > "$EXCHANGE/input"
    printf '%s\\0' "$@" > "$EXCHANGE/request"
    read -r status < "$EXCHANGE/reply"
    cat "$EXCHANGE/output"
    return "$status"
}
keras-nli() { hand_over keras-nli "$@"; }
curl() { hand_over curl "$@"; }

# These install or start other programs, or measure speed.
pip() { :; }
make() { :; }
docker() { :; }
tensorboard() { :; }
taskset() { :; }
python() { case "$1" in tools/* | -m) ;; *) "$PYTHON" "$@" ;; esac; }
"""


def run_script(script, commands, exchange: Path, python):
    """Run the script. `commands[NAME](arguments, text)` gives a command's status and output."""
    exchange.mkdir(exist_ok=True)
    request, reply = exchange / "request", exchange / "reply"
    for fifo in (request, reply):
        fifo.unlink(missing_ok=True)
        os.mkfifo(fifo)
    variables = {**os.environ, "EXCHANGE": str(exchange), "PYTHON": python}
    with subprocess.Popen(["bash", "-c", PRELUDE + script], env=variables) as bash:
        try:
            while words := request.read_text(encoding="utf-8").split("\0")[:-1]:
                status, output = commands[words[0]](words[1:], (exchange / "input").read_bytes())
                (exchange / "output").write_bytes(output)
                reply.write_text(f"{status}\n")
        except BaseException:
            bash.kill()
            raise
    return bash.returncode
