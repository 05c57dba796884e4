"""A card whose chart takes a while to make."""

from collections.abc import Callable, Hashable

from robustlab.progress import Progress
from robustlab.report.charts import Chart

from ...charts.cards import ChartCard
from ...charts.view import ChartView
from ...widgets.frames import EmptyState
from ...worker import Job, Outcome, Worker


class PendingChart(ChartCard):
    """A sentence stands in for the chart, so that a stale one is never shown."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(None, ChartView())
        self._worker = worker
        self._job: Job | None = None
        self._subject: Hashable = None
        self.notice = EmptyState()
        self.body.addWidget(self.notice, 1)
        self.view.hide()

    def say(self, sentence: str, retry: Callable[[], object] | None = None) -> None:
        self._worker.cancel(self)
        self._job = self._subject = None
        self.view.hide()
        self.notice.say(sentence, "Try again" if retry else "", retry)
        self.notice.show()

    def make(self, subject: Hashable, work: Callable[[Progress], Chart], waiting: str) -> None:
        """Nothing is done if the chart of this `subject` is there, or on its way."""

        def offer_again() -> None:
            if self._job is job and job.outcome is Outcome.CANCELLED:
                self.say("This was cancelled.", lambda: self.make(subject, work, waiting))

        if subject != self._subject:
            self.say(waiting)
            self._subject = subject
            self._job = job = self._worker.submit(
                work,
                self._accept,
                key=self,
                on_error=lambda error: self.say(str(error)),
                on_end=offer_again,
            )

    def _accept(self, chart: Chart) -> None:
        self.notice.hide()
        self.view.show()
        self.view.set_chart(chart, chart.title.partition(" · ")[0])
