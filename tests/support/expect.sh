# shellcheck shell=bash
# Sourced by the tests that are shell scripts.

fail() {
  echo "FAILED: $*"
  exit 1
}

# expect PATTERN TEXT
expect() { grep -qE -- "$1" <<<"$2" || fail "expected $1 in: $2"; }
