import io
import threading

from keras_nli import console


class Log(io.StringIO):
    def __init__(self):
        super().__init__()
        self.changed = threading.Condition()

    def write(self, text):
        with self.changed:
            self.changed.notify_all()
            return super().write(text)

    def gets(self, text):
        with self.changed:
            return self.changed.wait_for(lambda: text in self.getvalue(), timeout=60)


def test_a_log_hears_of_the_innermost_task_even_while_it_makes_no_progress(monkeypatch):
    monkeypatch.setattr(console, "_SECONDS_BETWEEN_LOG_LINES", 0.01)
    monkeypatch.setattr(console.stderr, "_file", log := Log())
    with console.stage("Fitting"):
        with console.progress("Photos", 2000) as advance:
            advance(1500, "[bold]")
            assert log.gets("Photos: 1,500 of 2,000 [bold]\n")
        log.truncate(0)
        assert log.gets("s so far\n") and "Fitting: " in log.getvalue()


def test_a_terminal_gets_a_bar_for_each_task(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    log = Log()
    monkeypatch.setattr(console, "stderr", console._Console(file=log, force_terminal=True))
    with console.stage("Fitting"), console.progress("Photos", 8) as advance:
        advance(3)
        assert log.gets("3 of 8") and log.gets("Fitting")
