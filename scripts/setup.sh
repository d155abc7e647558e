# The set-up that scripts/start and scripts/test share. Each step does nothing if its work is done.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { echo "centroidal: $*" >&2; }
fail() { say "$@"; exit 1; }

on_path() {
    local program
    for program; do
        if command -v "$program" >/dev/null; then return 0; fi
    done
    return 1
}

announced() {
    say "running: $*"
    "$@" >&2
}

as_root() {
    if [ "$(id -u)" = 0 ]; then announced "$@"; elif on_path sudo; then announced sudo "$@"; else return 1; fi
}

# Takes the package's names for apt, dnf, pacman and Homebrew. Each manager's failure is the function's.
install_package() {
    if on_path apt-get; then
        as_root apt-get update -qq || true # One broken source needn't stop the rest.
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
    elif on_path dnf; then as_root dnf install -y "$2"
    elif on_path pacman; then as_root pacman -S --needed --noconfirm "$3"
    elif on_path brew; then announced brew install "$4"
    else return 1
    fi
}

need_redis() {
    if on_path redis-server valkey-server; then return; fi
    say "no Redis server is on PATH, so the system's package manager installs one."
    say "Centroidal runs a private copy. If the package starts a system service too, you may disable that."
    install_package redis-server redis valkey redis ||
        fail "that failed. Install redis-server or valkey-server, and run this again."
}

need_chromium() {
    if on_path chromium chromium-browser google-chrome; then return; fi
    say "no Chromium is on PATH, so the system's package manager installs it for the browser tests."
    install_package chromium chromium chromium chromium || fail "that failed. Install chromium, and run this again."
}

find_python() {
    local candidate
    for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    fail "Python 3.11 or newer is needed. Put it on PATH, or name it in PYTHON."
}

# uv does the same as pip, several times faster.
pip_install() {
    if on_path uv; then
        uv pip install --quiet --compile-bytecode --python "$venv/bin/python" "$@"
        return
    fi
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1 && ! "$venv/bin/python" -m ensurepip >/dev/null 2>&1; then
        say "this Python comes without pip, so the system's package manager installs it."
        install_package "$("$venv/bin/python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')" \
            python3-pip python-pip python || fail "that failed. Install Python's venv module or uv, and run this again."
        "$venv/bin/python" -m ensurepip >/dev/null
    fi
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
}

# Takes the name of a lock file. A stamp records what was installed, and for which checkout.
need_environment() {
    local lock=requirements/$1.txt stamp=$venv/.installed-$1 wanted python
    wanted="$root $(cat "$root/$lock" "$root/pyproject.toml" "$root/client/pyproject.toml" | cksum)"
    if [ ! -x "$venv/bin/python" ]; then
        python=$(find_python)
        say "making .venv with $("$python" --version)"
        "$python" -m venv --clear --without-pip "$venv"
    fi
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        say "installing $lock into .venv"
        pip_install --no-deps --requirement "$root/$lock"
        pip_install --no-deps --no-build-isolation --editable "$root" --editable "$root/client"
        echo "$wanted" >"$stamp"
    fi
}
