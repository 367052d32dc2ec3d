"""What the driver is given when later jobs depend on the results of earlier ones."""

from routelab.harness.execution.batch import Batch, Job


class Campaign(Batch):
    """It learns of results through `Job.then`, and has no `ids` or `jobs` beforehand."""

    def next_job(self) -> Job | None:
        """None if there is none for now. The campaign ends once none is under way either."""
        raise NotImplementedError

    def progress(self) -> tuple[int, int]:
        """How many of what `noun` names are done, and how many there are in all."""
        raise NotImplementedError
