# shellcheck shell=bash
# What the scripts share. Source it; it moves to the repository's root and turns on strict mode.
#
# Each `need_*` installs only what is missing, under target/tools/ (apt aside), and puts it on PATH.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=$ROOT/target/tools
cd "$ROOT"
mkdir -p "$TOOLS"

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# once STAMP WANTED COMMAND…: runs the command unless it has already succeeded for this WANTED.
once() {
  local stamp=$1 wanted=$2
  shift 2
  [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
  "$@" >&2 || die "this install failed: $*"
  printf '%s' "$wanted" >"$stamp"
}

# need_apt PACKAGE…
need_apt() {
  local package missing=() as_root=()
  has dpkg-query || die "this is not Debian. Install your system's equivalent of: $*"
  for package; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *" ok installed" ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    has sudo || die "packages are missing. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=600 "${missing[@]}" >&2
}

# need_command COMMAND PACKAGE…: the apt packages, unless the command is already there.
need_command() {
  has "$1" || need_apt "${@:2}"
}

# need_conda NAME SPEC…: conda-forge packages, in $TOOLS/NAME.
need_conda() {
  local prefix=$TOOLS/$1
  shift
  once "$prefix/.installed" "$*" create_conda "$prefix" "$@"
  PATH=$prefix/bin:$PATH
}

create_conda() {
  has micromamba || die "${*:2} is needed. Put it on PATH, or install micromamba so that this script can."
  rm -rf "$1"
  micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# need_python NAME REQUIREMENT…: a virtual environment in $TOOLS/NAME. Pin each requirement.
need_python() {
  local venv=$TOOLS/$1
  shift
  once "$venv/.installed" "$*" create_venv "$venv" "$@"
  PATH=$venv/bin:$PATH
}

create_venv() {
  need_command python3 python3
  python3 -c 'import ensurepip' 2>/dev/null || need_apt python3-venv
  python3 -m venv --clear "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

# need_node: Node.js 22 or later.
need_node() {
  has node && (($(node -p 'parseInt(process.versions.node)') >= 22)) && return
  need_conda node 'nodejs=22'
}

# need_npm FOLDER: that folder's locked packages, in its node_modules.
need_npm() {
  local modules=$ROOT/$1/node_modules
  need_node
  once "$modules/.installed" "$(cksum <"$1/package-lock.json")" \
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error
  PATH=$modules/.bin:$PATH
}

# need_browser: the browser tests' packages, and Chromium's path in CHROMIUM unless that names one.
need_browser() {
  need_npm tests/browser
  [[ -n ${CHROMIUM:-} ]] && return
  need_command chromium chromium fonts-dejavu-core
  CHROMIUM=$(command -v chromium)
  export CHROMIUM
}

# need_host: builds the host and exports its path as XIVMCP_BIN, unless that names one already.
need_host() {
  [[ -n ${XIVMCP_BIN:-} ]] && return
  cargo build --locked --quiet
  export XIVMCP_BIN=${CARGO_TARGET_DIR:-$ROOT/target}/debug/xivmcp
}

# sources PATTERN…: the project's files that match, one a line, committed or not.
sources() {
  git ls-files --cached --others --exclude-standard -- "$@"
}

PASSED=0
FAILED=()

# check NAME COMMAND…: runs the command and counts it. `summarise` ends the script with the count.
check() {
  say "== $1"
  if "${@:2}"; then PASSED=$((PASSED + 1)); else FAILED+=("$1"); fi
}

summarise() {
  ((${#FAILED[@]} == 0)) || printf 'Failed: %s\n' "${FAILED[@]}" >&2
  echo "$PASSED passed, ${#FAILED[@]} failed"
  exit $((${#FAILED[@]} > 0))
}
