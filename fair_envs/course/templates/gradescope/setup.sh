#!/usr/bin/env bash
# Gradescope runs this once, when it builds the autograder's image.
set -euo pipefail
cd "${AUTOGRADER:-/autograder}"
if [ ! -f source/{{wheel}} ]; then
    echo "This zip lacks {{wheel}}. Put it in the assignment's folder, and run fair-envs assignment --gradescope again." >&2
    exit 1
fi
python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
# uv fetches a newer Python if the image's is too old.
python3 -m pip install --target source/uv uv
source/uv/bin/uv venv --python ">=3.11" source/venv
source/uv/bin/uv pip install --python source/venv source/{{wheel}}
source/venv/bin/python -m fair_envs.course.gradescope {{assignment}} --set-up
