"""A plugin's decoder with no agent and no pipe, on a clock that is turned by hand."""

from hooks.plugin.decoder import Result
from scenes.messages import Answer, Ask, Cue, Receipt, Report, Stop, Withdraw
from scenes.model import Ending


class Plugin:
    def __init__(self, decoder_type):
        self.decoder = decoder_type(self)
        self.calls, self.news, self.troubles, self.front = [], [], [], None
        self._jobs, self._now = [], 0.0

    def call(self, method, argument, then):
        self.calls.append((method, argument, then))

    def later(self, seconds, job):
        self._jobs.append((self._now + seconds, job))

    def say(self, conversation, news):
        self.news.append(news)

    def real_path(self, path):
        return path

    def bring_forward(self, conversation):
        self.front = conversation

    show = bring_forward

    def complain(self, trouble):
        self.troubles.append(trouble)

    def hear(self, event):
        self.decoder.hear(event)
        self.decoder.publish()

    def wait(self, seconds=1.0):
        self._now += seconds
        due, self._jobs = (
            [job for at, job in self._jobs if at <= self._now],
            [(at, job) for at, job in self._jobs if at > self._now],
        )
        for job in due:
            job()
        self.decoder.publish()

    def reply(self, value=None, error=""):
        """To every call so far. Returns what they were."""
        calls, self.calls = self.calls, []
        for _, _, then in calls:
            then(Result(value, error))
        self.decoder.publish()
        return [(method, argument) for method, argument, _ in calls]

    def press(self, request_id, index, receipt=1, **fields):
        self.decoder.obey("s", Answer(request_id, Ending.CHOSEN, receipt, index, **fields))

    def stop(self):
        self.decoder.obey("s", Stop(self.report.stop, 9))

    def cue(self, text="Go on"):
        self.decoder.obey("s", Cue(self.report.cue, 7, text))

    def told(self, kind):
        return [each for each in self.news if isinstance(each, kind)]

    @property
    def report(self):
        return self.told(Report)[-1]

    @property
    def receipts(self):
        return self.told(Receipt)

    @property
    def requests(self):
        shown = {}
        for news in self.news:
            if isinstance(news, Ask):
                shown[news.request.id] = news.request
            elif isinstance(news, Withdraw):
                shown.pop(news.id, None)
        return shown
