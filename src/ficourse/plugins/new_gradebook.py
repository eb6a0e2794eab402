"""To learn its own schema's version for a new gradebook, nbgrader starts a program, which takes seconds."""

from nbgrader import api, dbutil


def mend_new_gradebook() -> None:
    api.get_alembic_version = _schema_version


def _schema_version() -> str | None:
    # Imported here, since only a course's first command needs it.
    from alembic.script import ScriptDirectory

    return ScriptDirectory(dbutil.ALEMBIC_DIR).get_current_head()
