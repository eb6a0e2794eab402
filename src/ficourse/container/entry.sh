#!/usr/bin/env bash
# Run a ficourse command in the container, in the course folder.
. /opt/ficourse/environment.sh
python -P -c "import sys, ficourse.cli; sys.exit(ficourse.cli.main())" "$@"
status=$?

# On Linux, what root wrote would otherwise stay root's. On macOS and Windows the folder seems to be root's anyway.
if [[ $(stat --format=%u .) != 0 ]]; then
  chown --recursive --no-dereference --from=0 --reference=. .
fi
exit $status
