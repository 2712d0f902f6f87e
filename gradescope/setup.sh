#!/usr/bin/env bash
# Gradescope runs this once, when it builds the autograder. docs/marking.md says what to upload.
set -euo pipefail
root=${AUTOGRADER:-/autograder}

# Gradescope's default image has Python 3.10, which is too old. uv finds or fetches a newer one.
python3 -m pip install --quiet --target "$root/uv" uv
export PATH="$root/uv/bin:$PATH" UV_PYTHON_INSTALL_DIR="$root/python" UV_SYSTEM_CERTS=1
uv venv --quiet --python '>=3.11,<3.15' "$root/env"

# Add any library that your students' engines need, such as scipy, to the end of this line.
uv pip install --quiet --python "$root/env" "$root"/source/stepgrad-*.whl
