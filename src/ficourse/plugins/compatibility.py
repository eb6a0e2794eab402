"""Notice a version of nbgrader whose private parts are not those that the plugins lean on."""

import functools
import pkgutil
from typing import Any

import nbgrader
from nbgrader import api, converters, exchange

from ..errors import CourseError

# Each function of nbgrader's, with the names that its code must use for our plugins to take effect.
EXPECTED = {
    "converters.base:BaseConverter.start": {"exporter_class", "convert_notebooks"},
    "converters.base:BaseConverter.init_notebooks": {"glob"},
    "converters.base:BaseConverter.set_permissions": {"chmod"},
    "converters.generate_assignment:GenerateAssignment.start": {"super", "start"},
    "preprocessors.savecells:SaveCells._create_notebook": {"source_cells", "submissions"},
    "api:Gradebook.__init__": {"create_engine", "get_alembic_version"},
    "dbutil:write_alembic_ini": {"ALEMBIC_DIR"},
    "exchange.abc.exchange:Exchange.start": {"copy_files"},
    "exchange.default.exchange:Exchange.start": {"super", "start"},
    "exchange.default.collect:ExchangeCollect.init_src": {"glob", "inbound_path", "src_records"},
    "exchange.default.collect:ExchangeCollect.copy_files": {"do_copy", "src_records"},
    "exchange.default.release_feedback:ExchangeReleaseFeedback.copy_files": {"dest_path", "notebook_hash"},
    "exchange.default.fetch_feedback:ExchangeFetchFeedback.init_src": {"glob"},
    "exchange.default.list:ExchangeList.init_dest": {"glob"},
    "apps.api:NbGraderAPI.get_source_assignments": {"glob"},
    "apps.validateapp:ValidateApp.start": {"glob"},
    "api:Gradebook.update_or_create_assignment": {"utils", "parse_utc"},
    "apps.api:NbGraderAPI.get_submitted_timestamp": {"parse_utc"},
    "exchange.default.collect:ExchangeCollect._path_to_record": {"parse_utc"},
    "coursedir:CourseDirectory.get_existing_timestamp": {"parse_utc"},
}
# Where the commands that delete, grade or hand out files begin.
ENTRY_POINTS = (
    api.Gradebook,
    converters.GenerateAssignment,
    converters.Autograde,
    converters.GenerateFeedback,
    exchange.default.ExchangeReleaseAssignment,
    exchange.default.ExchangeReleaseFeedback,
    exchange.default.ExchangeCollect,
)


# Once, because the mends then replace some of those functions.
@functools.cache
def stop_if_changed() -> bool:
    """Makes those commands refuse. If we raised here, nbgrader would carry on without the configuration."""
    changed = [name for name, uses in EXPECTED.items() if not uses <= _names_used_by(name)]
    if not changed:
        return False

    def refuse(*_: Any, **__: Any) -> None:
        raise CourseError(
            f"ficourse does not work with nbgrader {nbgrader.__version__}, which has changed "
            f"{changed[0].partition(':')[2]}. No file was touched; install nbgrader 0.9.6, or a newer ficourse."
        )

    for kind in ENTRY_POINTS:
        kind.__init__ = refuse
    return True


def _names_used_by(function: str) -> set[str]:
    try:
        return set(pkgutil.resolve_name(f"nbgrader.{function}").__code__.co_names)
    except (ImportError, AttributeError):
        return set()
