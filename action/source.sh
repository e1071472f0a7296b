# shellcheck shell=bash
# Names the source of skillvet that lies around this file. The other scripts load it.

source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Everything that goes into the program.
parts=(Cargo.toml Cargo.lock build.rs src rules prompts dashboard/src schema)

# Of standard input.
sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}

source_key() (
    cd "$source" || exit
    find "${parts[@]}" -type f | LC_ALL=C sort | while IFS= read -r file; do
        printf '%s\0' "$file"
        cat "$file"
    done | sha256
)

release_tag() { sed -n '1,/^$/s/^version = "\(.*\)"$/v\1/p' "$source/Cargo.toml"; }

# The name of the release for one target, without `.tar.gz`.
release_name() { echo "skillvet-$(release_tag)-$1"; }
