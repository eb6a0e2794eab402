"""The course's settings. Both nbgrader and ficourse read this file."""

from pathlib import Path

from ficourse.plugins import mend_nbgrader

c = get_config()  # noqa: F821
root = Path(__file__).resolve().parent

c.CourseDirectory.course_id = "feature_importance"
c.CourseDirectory.root = str(root)

# On a JupyterHub, name a folder that every student can write to.
c.Exchange.root = str(root / "exchange")
(root / "exchange").mkdir(exist_ok=True)

# docs/class.md explains these two, and docs/grading.md lists the limits.
c.LatePolicy.percent_per_day = 0
# c.Grading.timezone = "Europe/Vienna"

# Hand generating, grading and feedback to ficourse: on the command line and in Formgrader.
c.GenerateAssignment.exporter_class = "ficourse.plugins.converters.ProvenRelease"
c.Autograde.exporter_class = "ficourse.plugins.converters.ConfinedGrading"
c.GenerateFeedback.exporter_class = "ficourse.plugins.converters.SafeFeedback"
c.AssignLatePenalties.plugin_class = "ficourse.deadlines.LatePolicy"
c.ExportApp.plugin_class = "ficourse.plugins.export.GradesCsv"
c.ExchangeFactory.collect = "ficourse.plugins.exchange.CollectLinksAsLinks"
c.ExchangeFactory.release_feedback = "ficourse.plugins.exchange.ReleaseToExchangeUsers"
mend_nbgrader(c)
