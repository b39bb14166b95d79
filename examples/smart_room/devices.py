"""A simulated robot and recorder. Each takes words, and gives its reply."""


class Robot:
    def __init__(self) -> None:
        self.status, self.is_near, self._asked = "waiting", False, False

    def respond(self, words: str) -> str:
        asked, self._asked = self._asked, words == "bring me something"
        if self._asked:
            return "What shall I bring?"
        if words.startswith("bring me ") or (asked and words.startswith("the ")):
            self.status = f"fetching {words.removeprefix('bring me ')}"
        elif words in ("come here", "go back"):
            self.is_near = words == "come here"
            self.status = "coming closer" if self.is_near else "going back"
        else:
            return "I cannot do that."
        return f"I am {self.status}."


class Recorder:
    def __init__(self) -> None:
        self.status, self._asked = "stopped", False

    def respond(self, words: str) -> str:
        asked, self._asked = self._asked, words == "start recording"
        if self._asked:
            return "Which channel?"
        if words.startswith("record ") or (asked and words.startswith("channel ")):
            self.status = f"recording {words.removeprefix('record ')}"
        elif words in ("stop recording", "play the movie"):
            self.status = "stopped" if words == "stop recording" else "playing the movie"
        else:
            return "I cannot do that."
        return f"{self.status.capitalize()}."
